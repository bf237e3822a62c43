"""What a log says of one try at one item, whichever tool wrote it."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from scriptgap.errors import InputError
from scriptgap.files import limits
from scriptgap.files.rows import label, quoted, quotes
from scriptgap.models.protocol import Stop

_VERDICTS = {"true": True, "yes": True, "false": False, "no": False, 1.0: True, 0.0: False}
_LETTERED = re.compile(r"^\(?([A-Z])[.):] +(.*\S)", re.M)
_LETTER = re.compile(r"\(?([A-Z])[.)]?")
# The question is only shown on the page, so a long one need not be held whole.
_SHOWN_CHARACTERS = 2_000


@dataclass(slots=True, kw_only=True)
class Sample:
    place: str
    model: str
    # The task's name without its script, and the script if the log names it.
    task: str = ""
    script: str | None = None
    # The item's own id if the log has one, and else its row in the data set.
    id: str | None = None
    row: str | None = None
    repeat: str = ""
    # None where the call failed.
    stop: Stop | None = "stop"
    # None where the log has no raw reply, or no verdict.
    reply: str | None = None
    correct: bool | None = None
    # The name of the score that `correct` comes from.
    metric: str | None = None
    question: str = ""
    # The options, the index of the right one, and whether they were shown with letters.
    options: tuple[str, ...] = ()
    key: int | None = None
    lettered: bool = False
    # Their indices in the order shown, if the tool shuffled them.
    order: tuple[int, ...] = ()
    # The right answer as the log writes it.
    target: str = ""
    group: str | None = None
    concept: str | None = None
    category: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def __post_init__(self) -> None:
        if len(self.options) > limits.OPTIONS:
            raise limits.past_limit(self.place, "there are too many options", limits.OPTIONS)
        if len(self.reply or "") > limits.CELL_CHARACTERS:
            raise limits.past_limit(self.place, "the reply is too long", limits.CELL_CHARACTERS)
        # Half of a surrogate pair, which JSON allows, could not be stored.
        self.question, self.target, *options = (
            text.encode(errors="replace").decode()
            for text in (self.question[-_SHOWN_CHARACTERS:], self.target, *self.options)
        )
        if len(options) > 1 and self.key is not None and 0 <= self.key < len(options):
            self.options = _told_apart(options, self.key)
        else:
            self.options, self.key = (), None


def _told_apart(options: list[str], key: int) -> tuple[str, ...]:
    """A harness asks an item even if its options repeat. Each must still have a name of its own."""
    names = list(map(label, options))
    return tuple(
        f"{option} ({at + 1})" if at != key and names.count(names[at]) > 1 else option
        for at, option in enumerate(options)
    )


@dataclass(frozen=True, kw_only=True)
class LogFormat:
    # As in "the verdicts of Inspect".
    name: str
    recognises: Callable[[Path], bool]
    # Takes the file and the user's --metric.
    read: Callable[[Path, str | None], Iterator[Sample]]


def right_or_wrong(value: object, name: str, place: str) -> bool:
    word: str | float = str(value).strip().lower()
    with suppress(ValueError):
        word = float(word)
    if (verdict := _VERDICTS.get(word)) is None:
        raise InputError(
            f"{place}: {name} is {quoted(str(value))}, which is neither right nor wrong. "
            "Only 1 and 0 (or true, false, yes, no) can be counted."
        )
    return verdict


def chosen_metric(scores: Mapping[str, object], wanted: str | None, place: str) -> str:
    """The score that the user named, or else the first."""
    if wanted is None and scores:
        return next(iter(scores))
    if wanted is None or wanted not in scores:
        named = f" {quoted(wanted)}" if wanted else ""
        raise InputError(f"{place}: there is no score{named}; it has {quotes(scores) or 'none'}.")
    return wanted


def lettered_options(prompt: str) -> tuple[str, ...]:
    """The last list in a prompt whose lines open with A, B, C. Earlier ones are examples."""
    options: list[str] = []
    for letter, text in _LETTERED.findall(prompt):
        if letter == "A":
            options = [text]
        elif ascii_uppercase.index(letter) == len(options):
            options.append(text)
    return tuple(options)


def key_among(options: tuple[str, ...], target: str) -> int | None:
    """The option that a target names, by its letter or else by its text."""
    if found := _LETTER.fullmatch(target.strip()):
        return ascii_uppercase.index(found[1])
    return options.index(target.strip()) if target.strip() in options else None


@contextmanager
def laid_out_as(tool: str, place: str) -> Iterator[None]:
    """A record that lacks what its tool always writes is the file's fault, not a crash."""
    try:
        yield
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        lacking = f": it has no {error}" if isinstance(error, KeyError) else ""
        raise InputError(f"{place}: this is not a record as {tool} writes it{lacking}.") from None
