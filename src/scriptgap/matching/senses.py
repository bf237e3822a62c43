"""Decide whether a piece that is spelt like an option or a label is meant as one.

The patterns are over the kinds (see `Kind`) just before and just after that piece.
"""

import re
from collections.abc import Container, Sequence

from scriptgap.matching.records import Kind, Naming, Piece, kinds_after, kinds_before

# Kinds that a sentence needs for itself, even where an option is spelt the same.
_STRUCTURAL = frozenset("NAB&Cc,.?:-()")
OPENS_ANSWER = re.compile(r"(?:^|[\n.?:,(&MT-])[fcHV]*$|c$")
_CLOSES_ANSWER = re.compile(r"[cV]{0,2}(?:$|[\n.?,:)&R-])")
_ENDS_CLAUSE = re.compile(r"c?(?:$|[\n.,(R])")
_GIVES_ANSWER = re.compile(r"(?:(?:^|[\n.:(T])f*|M[fcHV]*|O[,&])$")
_FOLLOWS_LETTER = re.compile(r"$|[\n.?,:()&cVRABn-]")
# English does not end on its verb, so the "A" of "A changa hai" is no article.
_VERB_LAST = re.compile(r"[fw]{0,2}wc(?:$|[\n.,R])")
_PREDICATE = re.compile(r"wBc(?:$|[\n.])")  # "eh gall galat hai"


def settle(pieces: Sequence[Piece], index: int, labels: Container[str]) -> None:
    """Make the piece an option if it is meant as one."""
    piece = pieces[index]
    is_letter = len(piece.text) == 1 and piece.text.lower() != piece.text.upper()
    in_doubt = piece.guarded or is_letter or piece.text.isnumeric()
    if piece.choices and piece.kind == Kind.WORD and not in_doubt:
        piece.kind = Kind.OPTION
        return
    before, after = kinds_before(pieces, index), kinds_after(pieces, index)

    if before.endswith(Kind.NUMBERING) and (piece.text.isnumeric() or piece.label is not None):
        piece.choices = ()  # "Option 2" gives a place in the list, not the number two.
        meant = piece.label is not None
    elif is_letter or not piece.choices:
        meant = _stands_apart(before, after) or _is_named_letter(piece, before, after)
        is_both = piece.choices and piece.text in labels
        if is_both and _is_given_as_label(pieces, index, before, after):
            piece.choices = ()
    elif piece.kind == Kind.MARKER:
        # One word may mean both "answer" and "north".
        meant = not re.match(r"c?[:-]\n*[^\n]", after)
    elif piece.kind == Kind.COLON and before.endswith(Kind.MARKER):
        meant = False
    elif piece.guarded or piece.kind in _STRUCTURAL:
        meant = _follows_its_label(pieces, index, after) or _is_said_outright(piece, before, after)
    else:
        meant = True

    if meant:
        piece.kind = Kind.OPTION
        if not piece.choices and piece.label is not None:
            piece.choices, piece.source = (piece.label,), Naming.LABEL


def _stands_apart(before: str, after: str) -> bool:
    return bool(OPENS_ANSWER.search(before) and _CLOSES_ANSWER.match(after))


def _is_said_outright(piece: Piece, before: str, after: str) -> bool:
    """Whether a word such as "no" or "one" is the answer, and no part of the sentence."""
    if piece.guarded and (before.endswith(("w-", "w&")) or after.startswith(("-w", "&w"))):
        return False  # "twenty-five"
    if _stands_apart(before, after) or _PREDICATE.match(before[-1:] + piece.kind + after):
        return True
    if before or not piece.text[0].isalpha():
        return False
    # The reply opens with it: "No it is not", "No (it is a dog)".
    is_own_word = not (piece.source & Naming.OTHER_FORM or piece.may_be_english)
    return after.startswith(Kind.OPEN) or (
        is_own_word and (piece.kind == Kind.WORD or after.startswith(Kind.FILLER))
    )


def _label_before(pieces: Sequence[Piece], index: int) -> Piece | None:
    """The "B" of "(B) no", "B. no" or "B no", whether or not the prompt showed it."""
    if index and pieces[index - 1].source == Naming.LABEL:
        return pieces[index - 1]
    if index < 2:
        return None
    first, mark = pieces[index - 2 : index]
    may_be_label = first.kind == Kind.OPTION or mark.kind == Kind.CLOSE
    return first if may_be_label and len(first.text) == 1 and mark.kind in tuple(").:-") else None


def _follows_its_label(pieces: Sequence[Piece], index: int, after: str) -> bool:
    """Whether a word such as "no" is the option's text after a label, and does not negate it."""
    first = _label_before(pieces, index)
    if first is None or not pieces[index].text[0].isalnum():
        return False
    if first.label in pieces[index].choices:
        return not after.startswith((Kind.WORD, Kind.VERDICT))
    return pieces[index - 1].kind == Kind.CLOSE and bool(_ENDS_CLAUSE.match(after))


def _is_given_as_label(pieces: Sequence[Piece], index: int, before: str, after: str) -> bool:
    """Where options are letters too, "Answer: C" gives a label, and "part C" and "A) C" a text."""
    if pieces[index].label is None or _label_before(pieces, index):
        return False
    closes = _CLOSES_ANSWER.match(after) or _ENDS_CLAUSE.match(after) or Kind.MARKER in after[:3]
    return bool(closes and _GIVES_ANSWER.search(before))


def _is_named_letter(piece: Piece, before: str, after: str) -> bool:
    """Whether a letter or a label within a sentence is one: "A cat" and "2 cats" hold none."""
    if piece.kind == Kind.WORD and not piece.text.isdecimal():
        return bool(piece.choices) or not piece.text.islower()
    if piece.text.islower():
        return False
    # An article has no capital in the middle of a sentence, but the pronoun I has.
    inside = before.endswith(Kind.COPULA if piece.choices else tuple("cfwM"))
    if piece.text.isupper() and (inside or _VERB_LAST.match(after)):
        return True
    return bool(_FOLLOWS_LETTER.match(after))
