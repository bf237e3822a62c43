"""Find the answer among the options that a reply asserts.

The patterns are over the pieces' kinds (see `Kind`), and linear like those of `grammar`.
"""

import re
from collections.abc import Iterable, Sequence

from scriptgap.matching.grammar import CLAUSE_END, SERIES
from scriptgap.matching.records import Kind, Match, Naming, Piece, chosen, kinds_of

_MARK = re.compile(
    rf"""
    (?P<heading> M[fcV]{{0,4}}+[:\n-] )                                   # Answer:
    | M[fcHVn(]{{0,6}}+(?=[OL])                                           # the answer is cat
    | V[c:]{{1,2}}+f?(?=O)                                                # correct is cat
    | (?P<closing> {SERIES} )\)?[cf(-]{{0,4}}+[MV][MVfc]{{0,3}}+(?=[,.\n()CR]|\Z)  # cat is correct
    """,
    re.VERBOSE,
)
_OPENS_CLAUSE = re.compile(r"(?:^|[\n.?,:CTW-])[fVn]*$")
# With no word or colon between them, a marker and an option may be just a name: "the answer dog".
# They give an answer where a copula ends their clause ("jawab billi hai"), or they are all of it.
_UNLINKED = re.compile(rf"(?<!V)M[n(]{{0,2}}+{SERIES}\)?[fV]{{0,3}}+")
_COPULA_ENDS = re.compile(rf"c[fcV]{{0,3}}+(?:{CLAUSE_END}|[XN]|Bf{{0,2}}X)")
_NOTHING_FOLLOWS = re.compile(r"[.\n]|\Z|,?(?:R|[NB]f{0,2}X)|\(|,O")
# An option right after its marker, with any that are offered beside it.
_DIRECT = re.compile(
    rf"""
    [\n:(fcHn-]{{0,12}}+
    (?P<options> O (?>(?:
        [c)]?[,(]?&[Hfcn]{{0,4}}+O
        | [c)]?[,(.\n-]{{0,2}}+(?:[&H][Hfcn]{{0,4}}+)?O(?=[fc]{{0,4}}+{CLAUSE_END})
    )*) )
    [fcV]{{0,4}}+ (?: {CLAUSE_END} | (?=[NB]f{{0,2}}X) )
    """,
    re.VERBOSE,
)
_SENTENCE = re.compile(r"[^.?\n]++")
_LINE = re.compile(r"[^\n]++")
_BARE = re.compile(r"[-(:n]*+O[-,.()O&]*+")
_NO_OPTION_NAMED = re.compile(r"[fc]{0,3}w{1,3}c?")  # "it is a fox"
_OTHER_ANSWER = re.compile(r"Mcf?w{1,2}(?=[.\n]|\Z)")  # "the answer is fox"
_CONCLUSION = re.compile(rf"T[,:fcH]{{0,8}}+(?P<options>{SERIES})(?=[fc]{{0,4}}+{CLAUSE_END})")
# "Wait, it is a dog", "No, not a cat"
_SECOND_THOUGHT = re.compile(
    rf"(?:[WT]|[.\n][ABNC][,.]|[.\n]&H)[,.:fcHABW-]{{0,8}}+[OX](?=[fcABV]{{0,4}}+{CLAUSE_END})"
)
_ONLY_ASKED = re.compile(r"(?:[fcw]O[fcw]{0,2}|O[fcw]{1,2})\?\n*\Z")  # "Is it a cat?"
_ONLY_TRANSCRIBED = re.compile(r"\n*+w:\n++O[.\n]*+")  # "Text:" and an option below
# An option that ends its clause, or is offered beside another.
_FINAL = re.compile(r"O[cV]{0,2}+(?:[,.?\n:()CR-]|&[Hfn]{0,3}+O|\Z)")
_EXPLANATION = re.compile(r"R(?>(?:[^.?\nC&]|&(?!H))*)")  # "because a dog barks"


class Reading:
    """One reply's pieces, with its negations and repetitions already marked."""

    def __init__(self, pieces: Sequence[Piece], require_marker: bool) -> None:
        self._pieces = pieces
        self._kinds = kinds_of(pieces)
        self._require_marker = require_marker

    def decide(self) -> Match:
        if Kind.OPTION not in self._kinds:
            return self._no_answer(0)
        for mark in reversed(self._marks()):
            if found := self._marked(mark):
                return found
        return self._unmarked(0)

    def _marks(self) -> list[re.Match[str]]:
        marks = [mark for mark in _MARK.finditer(self._kinds) if not self._is_a_name(mark)]
        endorsed = {self._pieces[mark.start()].choices for mark in marks if mark["closing"]}
        # After "Answer: C", a reply that calls both A and B correct is going through statements.
        if len(endorsed) > 1 and not marks[0]["closing"]:
            return [mark for mark in marks if not mark["closing"]]
        return marks

    def _is_a_name(self, mark: re.Match[str]) -> bool:
        unlinked = _UNLINKED.match(self._kinds, mark.start())
        if unlinked is None or _COPULA_ENDS.match(self._kinds, unlinked.end()):
            return False
        return not (self._opens(mark) and _NOTHING_FOLLOWS.match(self._kinds, unlinked.end()))

    def _opens(self, mark: re.Match[str]) -> bool:
        return bool(_OPENS_CLAUSE.search(self._kinds, max(mark.start() - 8, 0), mark.start()))

    def _marked(self, mark: re.Match[str]) -> Match | None:
        """The answer that a marker gives; None if the word was not used to give one."""
        kinds, start = self._kinds, mark.end()
        if mark["closing"]:
            return self._answer(range(*mark.span("closing")), "marked")
        if direct := _DIRECT.match(kinds, start):
            return self._answer(range(*direct.span("options")), "marked")
        if mark["heading"] and not self._opens(mark):
            return None
        sentence = _SENTENCE.search(kinds, start)
        if sentence is None:
            return None
        if Kind.OPTION in sentence[0]:
            return self._in_prose(*sentence.span(), "marked")
        if _NO_OPTION_NAMED.fullmatch(sentence[0]):
            return self._bare(sentence.end()) or Match(None, "unparsed", "answer_is_no_option")
        # What came before the last marker was only the way there.
        return self._unmarked(start)

    def _unmarked(self, start: int) -> Match:
        kinds = self._kinds
        if Kind.OPTION not in kinds[start:]:
            return self._no_answer(start)
        transcribed = self._require_marker and _ONLY_TRANSCRIBED.fullmatch(kinds)
        if not transcribed and (found := self._bare(start)):
            return found
        if self._require_marker:
            return Match(None, "unparsed", "no_marker")
        if kinds.count(Kind.OPTION) == 1 and _ONLY_ASKED.search(kinds):
            return Match(None, "unparsed", "only_asked")
        last = kinds.rindex(Kind.OPTION)
        if _OTHER_ANSWER.search(kinds, last):
            return Match(None, "unparsed", "answer_is_no_option")
        for conclusion in _CONCLUSION.finditer(kinds, start):
            if conclusion.end() > last:
                return self._answer(range(*conclusion.span("options")), "conclusion")
        return self._in_prose(start, len(kinds), "mention")

    def _bare(self, start: int) -> Match | None:
        """An opening or closing line, or else sentence, that is nothing but an option."""
        kinds = self._kinds
        for unit in (_LINE,) if self._require_marker else (_LINE, _SENTENCE):
            spans = [
                found.span() for found in unit.finditer(kinds, start) if found[0].strip("-,.:()L")
            ]
            bare = [
                span
                for span in spans
                if _BARE.fullmatch(kinds, *span) and not kinds.startswith("?", span[1])
            ]
            if bare and (
                bare[-1] == spans[-1] or (bare[0] == spans[0] and not self._require_marker)
            ):
                if self._require_marker:
                    # An earlier such line may be the transcribed sign, unless they form a list.
                    bare = bare[-2:] if bare[-2:] == spans[-2:] else bare[-1:]
                return self._answer([at for span in bare for at in range(*span)], "alone")
        return None

    def _in_prose(self, start: int, end: int, rule: str) -> Match:
        """The one option that is asserted, not counting those in the reason given for it."""
        kinds = self._kinds
        places: list[int] = []
        for sentence in _SENTENCE.finditer(kinds, start, end):
            at = kinds.find(Kind.OPTION, *sentence.span())
            if at >= 0:
                for explanation in _EXPLANATION.finditer(kinds, at, sentence.end()):
                    places += range(at, explanation.start())
                    at = explanation.end()
                places += range(at, sentence.end())
        found = self._answer(self._without_passing_forms(places), rule)
        if found.choice is not None:
            named = [piece for piece in self._pieces[start:end] if found.choice in piece.choices]
            if named[-1].kind == Kind.NEGATED:
                return Match(None, "unparsed", "negated")
        return found

    def _without_passing_forms(self, places: list[int]) -> list[int]:
        """Where a clause ends on an option as written, another form within a clause is just a word.

        In "2 reda, ukupno četiri" the 2 counts rows, and is not the option "dva".
        """
        named = [at for at in places if self._kinds[at] == Kind.OPTION]
        forms = {at for at in named if Naming.OTHER_FORM in self._pieces[at].source}
        if not forms:
            return named
        final = {at for at in named if _FINAL.match(self._kinds, at)}
        return [at for at in named if at not in forms] if final and not final & forms else named

    def _answer(self, places: Iterable[int], rule: str) -> Match:
        named = [at for at in places if self._kinds[at] == Kind.OPTION]
        choice, *others = {choice for at in named for choice in self._pieces[at].choices}
        if others:
            return Match(None, "ambiguous", "several_options")
        for thought in _SECOND_THOUGHT.finditer(self._kinds, named[-1]):
            piece = self._pieces[thought.end() - 1]
            if (choice in piece.choices) == (piece.kind == Kind.NEGATED):
                return Match(None, "ambiguous", "second_thoughts")
        source = min(
            piece.source
            for piece in self._pieces
            if piece.kind == Kind.OPTION and choice in piece.choices
        )
        return chosen(choice, rule, source)

    def _no_answer(self, start: int) -> Match:
        rest = self._pieces[start:]
        if len({piece.choices for piece in rest if piece.kind == Kind.REPEATED}) > 1:
            return Match(None, "ambiguous", "options_repeated")
        return Match(None, "unparsed", "negated" if Kind.NEGATED in kinds_of(rest) else "no_option")
