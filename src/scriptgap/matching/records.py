"""The matcher's result, and the pieces into which it cuts a reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag, StrEnum
from functools import cache
from typing import Literal


@dataclass(frozen=True, slots=True)
class Match:
    """The chosen option's index and the rule that found it, or why there is none."""

    choice: int | None
    outcome: Literal["chosen", "unparsed", "ambiguous", "empty", "refused", "truncated"]
    rule: str
    other_script: bool = False
    # Whether it came as a digit for a number word, in English, or in another romanised spelling.
    other_form: bool = False


class Naming(IntFlag):
    """How a reply names an option. Where it does so in several ways, the lowest counts."""

    OWN = 0
    OTHER_SCRIPT = 1
    OTHER_FORM = 2
    LABEL = 4


@cache
def chosen(choice: int, rule: str, source: Naming = Naming.OWN) -> Match:
    return Match(
        choice=choice,
        outcome="chosen",
        rule="label" if source == Naming.LABEL else rule,
        other_script=Naming.OTHER_SCRIPT in source,
        other_form=Naming.OTHER_FORM in source,
    )


class Kind(StrEnum):
    """What a piece of a reply is.

    Each kind is one character, so a reply becomes a short string in which nothing of its script
    is left: "It is a cat, not a dog." is `fcfO,BfO.`. All later rules are patterns over that.
    """

    OPTION = "O"
    NEGATED = "X"
    REPEATED = "L"  # an option that is only quoted, with the question or the list of options
    MARKER = "M"
    VERDICT = "V"
    NEGATES_NEXT = "N"
    NEGATES_PREVIOUS = "A"
    NEGATES_EITHER = "B"
    DOUBT = "D"
    CONJUNCTION = "&"
    CONTRAST = "C"
    HEDGE = "H"
    REASON = "R"
    CONCLUSION = "T"
    CORRECTION = "W"
    CONDITION = "I"
    NUMBERING = "n"
    COPULA = "c"
    FILLER = "f"
    WORD = "w"
    COMMA = ","
    STOP = "."
    QUESTION = "?"
    COLON = ":"
    DASH = "-"
    OPEN = "("
    CLOSE = ")"
    LINE = "\n"
    NOTHING = ""


@dataclass(slots=True)
class Piece:
    """A word, a phrase or a punctuation mark. `at` is the index of its first token."""

    kind: str
    text: str
    at: int
    # The options that it spells: one, unless the item has two that are written alike.
    choices: tuple[int, ...] = ()
    source: Naming = Naming.OWN
    # Whether it is so common a word that it names its option only where it stands apart.
    guarded: bool = False
    # Whether it may be a word of English instead, as the Turkic "it" (dog) may.
    may_be_english: bool = False
    # The option whose label it would be.
    label: int | None = None
    # Whether it is a label's letter within a name, as in "vitamin C".
    names_a_thing: bool = False


def kinds_of(pieces: Sequence[Piece]) -> str:
    return "".join([piece.kind for piece in pieces])


def kinds_before(pieces: Sequence[Piece], index: int) -> str:
    """The kinds just before a piece. A word stands in for any that are further back."""
    return ("w" if index > 8 else "") + kinds_of(pieces[max(index - 8, 0) : index])


def kinds_after(pieces: Sequence[Piece], index: int) -> str:
    """The kinds just after a piece, with a word that spells an option taken for one."""
    following = pieces[index + 1 : index + 6]
    return "".join(["O" if each.choices and each.kind == "w" else each.kind for each in following])
