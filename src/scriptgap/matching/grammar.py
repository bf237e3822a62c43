"""Tell the options that a reply asserts from those that it negates or only repeats.

The patterns are over the pieces' kinds (see `Kind`). Every repetition in them is bounded or
possessive, which keeps the time linear in the reply's length.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from scriptgap.matching.folding import Phrase
from scriptgap.matching.options import Options
from scriptgap.matching.records import Kind, Piece, kinds_of

CLAUSE_END = r"(?=[,.?\n:()CR&-]|\Z)"
# "a", "a or b", "a, b or c", "a, b, c". Two with only a comma between them are no list:
# "not a dog, a cat" names the cat.
SERIES = r"O(?>(?:(?>(?:,[fn]?O){0,24}),?&[fnH]{0,2}O|(?>(?:,[fn]?O){2,24})){0,12})"
# The words that describe an option. Chinese links them to it with a filler, as it does a whole
# clause ("the cat that cannot fly"), so that is passed only after an article.
_QUALITIES = r"(?:(?<=f)w{1,3}f?|w{1,2})?"
# What may stand between an option and the verdict on it: "cat, however, is wrong".
_ASIDE = r"\)?(?:,C,)?"
# "but that is wrong", "par eh sahi nahi hai". Not "but it is not in the picture".
_BUT_WRONG = r",?C[fc]{0,2}+V?[ABN]c?f?[VM]?c?(?=[.\n,:R]|\Z)"

_NEGATIONS = [
    re.compile(pattern)
    for pattern in (
        # "not a cat", "not a small black cat", "wrong answer: cat". A copula ends the reach, for
        # "the one that is not shown is the cat" is an answer.
        rf"[NB](?:M[c:]{{1,2}}|[fVHn]{{0,8}}+{_QUALITIES}\(?)(?P<options>{SERIES})",
        # "I cannot tell whether it is a cat"
        rf"D[^,.?\n:CHTRO]{{0,24}}+(?P<options>{SERIES})",
        # "billi nahi hai". Any other word ends the reach: "gajar phal nahi hai" is an answer.
        rf"(?P<options>{SERIES}){_ASIDE}[fcVM]{{0,6}}+A",
        # "nahi billi"
        rf"(?<![^\n.,:])A(?P<options>{SERIES})(?=[.\n]|\Z)",
        # "cat is not the answer", "cat? No."
        rf"(?P<options>{SERIES}){_ASIDE}[fcVM]{{0,6}}+(?:[BD]|[:?(-][AB])[fcVMH]{{0,6}}+{CLAUSE_END}",
        # "The answer horse does not fit". Said of an answer, any negation rejects it.
        rf"(?<!V)M[n(]{{0,2}}+(?P<options>{SERIES})\)?(?:,[Cfw]{{1,4}},|C)?[fwV]{{0,6}}+c?[fV]{{0,2}}+"
        r"(?:[ABD]|N(?=[fwV]))(?![fwn(]{0,4}+X)",
        # "One answer is horse, but that is wrong"
        rf"M[fc]{{0,4}}+(?P<options>{SERIES})\)?c?{_BUT_WRONG}",
        # "Some give horse as the answer, but that is wrong"
        rf"(?P<options>O)[fc]{{0,3}}+Mc?{_BUT_WRONG}",
    )
]
_NEGATES = re.compile("[NABD]")
_NEGATED_MARKER = re.compile(r"[NB][fV]{0,3}+[MV]")
_OFFERED = re.compile(r"O(?>(?:[,&\n]{1,2}+[fH]{0,2}+O)+)")
_LISTS = [
    re.compile(r"O(?>(?:[,&f()n-]{0,4}+O)+)"),
    re.compile(r"O(?>(?:[,.]?\n++[-(n]*+O(?=[,.]?(?:\n|\Z)))+)"),
]


def mark_negations(pieces: Sequence[Piece]) -> None:
    kinds = kinds_of(pieces)
    if not _NEGATES.search(kinds):
        return
    for pattern in _NEGATIONS:
        if spans := [found.span("options") for found in pattern.finditer(kinds)]:
            _mark([piece for start, end in spans for piece in pieces[start:end]], Kind.NEGATED)
            kinds = kinds_of(pieces)
    for found in _NEGATED_MARKER.finditer(kinds):
        pieces[found.end() - 1].kind = Kind.FILLER


def mark_lists(pieces: Sequence[Piece], count: int) -> None:
    """Set aside each recital of all the options, so that an answer beside it can be read."""
    if kinds_of(pieces).count(Kind.OPTION) < count:
        return
    in_order = [(choice,) for choice in range(count)]
    for pattern in _LISTS:
        for found in pattern.finditer(kinds_of(pieces)):
            run = [piece for piece in pieces[slice(*found.span())] if piece.kind == Kind.OPTION]
            choices = [piece.choices for piece in run]
            starts = [at for at in range(len(run)) if choices[at : at + count] == in_order]
            if not starts and len(set(choices)) == count:
                _mark(run, Kind.REPEATED)
            for at in starts:
                _mark(run[at : at + count], Kind.REPEATED)


def quotations(
    pieces: Sequence[Piece], keys: Phrase, options: Options
) -> tuple[list[Piece], list[Piece]]:
    """The options within a quotation of the question to its end, and of another part.

    A part must hold all the options that the question holds: "of the car and the bus" is a
    quotation, but "the bus is bigger" may be the answer.
    """
    if not options.in_question:
        return [], []
    question = [key for key in options.question if key[0].isalnum()]
    if len(question) < 2:
        return [], []
    # The question's last words with the mark after them, which a statement would not have.
    end = max(at for at, key in enumerate(options.question) if key[0].isalnum())
    ending = options.question[end - 1 : end + 2] if end + 1 < len(options.question) else None
    size = min(3, len(question))
    grams = {tuple(question[at : at + size]) for at in range(len(question) - size + 1)}
    places = [at for at, key in enumerate(keys) if key[0].isalnum()]
    words = [keys[at] for at in places]
    named = {piece.at: piece for piece in pieces if piece.kind == Kind.OPTION}

    whole: list[Piece] = []
    partial: list[Piece] = []
    starts = range(len(words) - size + 1)
    for shared, group in groupby(starts, lambda at: tuple(words[at : at + size]) in grams):
        if shared:
            run = list(group)
            span = slice(run[0], run[-1] + size)
            quoted = [named[at] for at in places[span] if at in named]
            if words[span][: len(question)] == question:
                whole += [named[at] for at in places[span][: len(question)] if at in named]
            elif {piece.choices for piece in quoted} >= options.in_question:
                last = places[span][-1]
                (whole if keys[last - 1 : last + 2] == ending else partial).extend(quoted)
    return whole, partial


def english_words(pieces: Sequence[Piece]) -> list[Piece]:
    """The options that may be words of English, unless they are offered beside another."""
    offered = {at for found in _OFFERED.finditer(kinds_of(pieces)) for at in range(*found.span())}
    return [
        piece
        for at, piece in enumerate(pieces)
        if piece.kind == Kind.OPTION and piece.may_be_english and at not in offered
    ]


def _mark(pieces: Sequence[Piece], kind: Kind) -> None:
    for piece in pieces:
        if piece.kind == Kind.OPTION:
            piece.kind = kind
