"""Guess a word's spelling from a script that does not show all of it.

Each way to read the letters has a cost. The guess is the reading for which that cost, plus the
cost of the word itself, is least. A listed word costs by its frequency, and any other by how
much it looks like the listed ones.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import exp, log
from pathlib import Path
from typing import NamedTuple, Self

import regex
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from scriptgap.errors import InputError
from scriptgap.languages.transliterate.frequencies import WordList, WordSource
from scriptgap.languages.transliterate.letter_model import END, HISTORY, START, LetterModel
from scriptgap.languages.transliterate.rules import Respell, RuleTable, read_toml

# How many unfinished readings are followed, and how much more than the best they may cost.
_BEAM = 24
_MARGIN = 12.0
# An unfinished reading is favoured by so much while a listed word starts like it.
_PROMISE = 2.5
# The chance that a word is in the lists.
_LISTED = 0.8
# Frequencies are raised to this power, as questions hold rarer words than running text does.
_FLATTENING = 0.6
# For a loan, the share of its letters' cost that the model of loans decides.
_LOANS_SAY = 0.6
# How much a reading's cost counts against a word's.
_READING_WEIGHT = 1.5
# The cost of a reading that breaks the rules of the script.
_FAULTY = 20.0
# How many letters back the rules of what cannot be written look.
_CONTEXT = 3
# No word is this long.
_LONGEST = 64
_CACHED = 1 << 18

_Costs = dict[str, FiniteFloat]


class Guess(BaseModel):
    """A table's [guess]. See docs/convert.md."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # Shared readings to start from, as FILE:SCRIPT.
    readings: str | None = Field(default=None, pattern=r"^\w+:\w+$")
    # Each piece of a word, with its readings and their costs.
    letters: dict[str, _Costs] = {}
    # What may follow any piece with nothing to show for it.
    unwritten: _Costs = {}
    # The cost of a reading that the table for the opposite direction spells otherwise.
    not_spelt_back: FiniteFloat = Field(default=0, ge=0)
    # Patterns for what cannot be written. They see the last letters, then |, then the next reading.
    never: list[str] = []
    # A pattern for the part of a reading that no listed word shows.
    ignored: str = "(?!)"

    @model_validator(mode="after")
    def _has_sound_patterns(self) -> Self:
        for pattern in (*self.never, self.ignored):
            try:
                regex.compile(pattern)
            except regex.error as error:
                raise ValueError(f"the pattern {pattern!r} is faulty: {error}") from error
        return self


class _Loans(BaseModel):
    """Words that a pattern shows to be borrowed, and that are spelt by habits of their own."""

    # The language of a wordfreq list in the source script.
    wordfreq: str
    shown_by: str
    # Each reduces a word to what both scripts show of it.
    source_outline: RuleTable
    target_outline: RuleTable

    def letter_model(self, keys: Iterable[str]) -> LetterModel:
        """A model of those among the listed words that are such loans."""
        is_loan = regex.compile(self.shown_by).search
        loans = filter(is_loan, WordSource(wordfreq=self.wordfreq).counts())
        outlines = set(map(self.source_outline.compile(), loans))
        outline = self.target_outline.compile()
        return LetterModel({key: 1 for key in keys if outline(key) in outlines})


class _ScriptGuess(BaseModel):
    loans: _Loans | None = None
    never: list[str] = []
    before: list[tuple[str, str]] = []
    letters: dict[str, _Costs] = {}
    unwritten: _Costs = {}


class _Shared(BaseModel):
    ignored: str = "(?!)"
    never: list[str] = []
    counted: RuleTable = RuleTable()
    written: RuleTable = RuleTable()
    scripts: dict[str, _ScriptGuess] = {}


class _ListedWords:
    """The words of some lists, by their keys: their counted forms, less what is ignored."""

    def __init__(self, lists: Sequence[WordList], shared: _Shared) -> None:
        self._counted, self._written = shared.counted.compile(), shared.written.compile()
        self._ignored = regex.compile(shared.ignored)
        self._chances: dict[str, float] = {}
        weights: dict[str, float] = {}
        spellings: dict[str, tuple[float, str]] = {}
        for each in lists:
            scale = each.weight / sum(count**_FLATTENING for count in each.counts.values())
            for word, count in each.counts.items():
                form, chance = self._counted(word), scale * count**_FLATTENING
                key = self.key(form)
                self._chances[key] = self._chances.get(key, 0) + chance
                weights[key] = max(weights.get(key, 0), each.weight)
                spellings[form] = max(spellings.get(form, (0, "")), (chance, word))
        self._total = sum(self._chances.values())
        self._usual = {form: word for form, (_, word) in spellings.items()}
        self.keys = list(weights)
        self.starts = {START + key[:end] for key in weights for end in range(len(key) + 1)}
        self.letter_cost = lru_cache(_CACHED)(LetterModel(weights).cost)

    def key(self, form: str) -> str:
        return self._ignored.sub("", form)

    def word_cost(self, key: str, letter_cost: float) -> float:
        """The cost of a whole word, given what its letters cost as those of an unlisted one."""
        if key not in self._chances:
            return letter_cost - log(1 - _LISTED)
        return -log(_LISTED * self._chances[key] / self._total + (1 - _LISTED) * exp(-letter_cost))

    def spelling(self, form: str) -> str:
        written = self._written(form)
        return self._written(self._usual.get(self._counted(written), written))


class _Candidate(NamedTuple):
    form: str
    key: str
    # The cost of reading the source's letters so, and that of the key's own letters.
    read_cost: float
    letter_cost: float = 0.0


class Guesser:
    """The likeliest spelling of a word, found by a beam search over its readings."""

    def __init__(self, guess: Guess, lists: Sequence[WordList], spell_back: Respell) -> None:
        self._spell_back, self._not_spelt_back = spell_back, guess.not_spelt_back
        shared, readings = _Shared(ignored=guess.ignored), _ScriptGuess()
        if guess.readings:
            file, script = guess.readings.split(":")
            shared = read_toml(Path(__file__).parent / "readings" / f"{file}.toml", _Shared)
            if script not in shared.scripts:
                sets = ", ".join(f"{file}:{name}" for name in shared.scripts)
                raise InputError(f"guess.readings: there is no {guess.readings}, only {sets}.")
            readings = shared.scripts[script]
        self._vocabulary = _ListedWords(lists, shared)
        self._prepare = RuleTable(before=readings.before).compile()
        self._pieces = {
            piece: self._keyed(costs) for piece, costs in (readings.letters | guess.letters).items()
        }
        self._unwritten = self._keyed(readings.unwritten | guess.unwritten)
        self._longest_piece = max(map(len, self._pieces), default=1)
        never = regex.compile("|".join([*shared.never, *readings.never, *guess.never]) or "(?!)")
        self._clashes = lru_cache(_CACHED)(lambda last, more: bool(never.search(f"{last}|{more}")))
        loans = readings.loans
        self._is_loan = regex.compile(loans.shown_by if loans else "(?!)").search
        self._loan_letters = loans.letter_model(self._vocabulary.keys) if loans else None
        self.alphabet = set("".join(self._pieces)) - set("^$~")

    def __call__(self, word: str) -> str:
        text = self._prepare(word)
        if len(text) > _LONGEST:
            return word
        # The readings of the text up to each place.
        beams: list[list[_Candidate]] = [[_Candidate("", START, 0)], *([] for _ in text)]
        for at in range(len(text)):
            beam = self._best(beams[at])
            if at:
                beam = self._best(beam + self._extended(beam, self._unwritten))
            for end in range(at + 1, min(at + self._longest_piece, len(text)) + 1):
                readings = self._readings(text, at, end)
                # If no reading may follow, a faulty one is better than none.
                beams[end] += self._extended(beam, readings) or self._extended(
                    beam, readings if end == at + 1 else [], _FAULTY
                )
        loans = self._loan_letters if self._is_loan(word) else None
        costs = [(self._cost(each, loans), each.form) for each in beams[-1] if each.key != START]
        return self._vocabulary.spelling(self._chosen(word, sorted(costs))) if costs else word

    def _chosen(self, word: str, ranked: Sequence[tuple[float, str]]) -> str:
        """The cheapest reading, unless one that costs little more is spelt back as the word."""
        least, cheapest = ranked[0]
        near = (form for cost, form in ranked if cost < least + self._not_spelt_back)
        return next((form for form in near if self._spell_back(form) == word), cheapest)

    def _cost(self, whole: _Candidate, loans: LetterModel | None) -> float:
        key = whole.key[HISTORY:]
        letters = whole.letter_cost + self._vocabulary.letter_cost(whole.key[-HISTORY:], END)
        if loans:
            letters += _LOANS_SAY * (loans.cost(START, key + END) - letters)
        return whole.read_cost + self._vocabulary.word_cost(key, letters)

    def _keyed(self, costs: _Costs) -> list[_Candidate]:
        return [
            _Candidate(form, self._vocabulary.key(form), _READING_WEIGHT * cost)
            for form, cost in costs.items()
        ]

    def _readings(self, text: str, start: int, end: int) -> list[_Candidate]:
        """Those of a piece of the text. An entry for a word's edge replaces the plain one."""
        piece, left, right = text[start:end], "^" * (start == 0), "$" * (end == len(text))
        for entry in (left + piece + right, left + piece, piece + right, piece):
            if entry in self._pieces:
                return self._pieces[entry]
        # An unknown letter stays, for a reviewer to see.
        return [_Candidate(piece, piece, 0)] if len(piece) == 1 else []

    def _extended(
        self, beam: Sequence[_Candidate], readings: Sequence[_Candidate], penalty: float = 0
    ) -> list[_Candidate]:
        letter_cost = self._vocabulary.letter_cost
        return [
            _Candidate(
                form + more.form,
                key + more.key,
                read + more.read_cost + penalty,
                letters + letter_cost(key[-HISTORY:], more.key),
            )
            for form, key, read, letters in beam
            for more in readings
            if penalty or not self._clashes(form[-_CONTEXT:], more.form)
        ]

    def _best(self, readings: Sequence[_Candidate]) -> list[_Candidate]:
        starts = self._vocabulary.starts
        ranked = sorted(
            (each.read_cost + each.letter_cost - _PROMISE * (each.key in starts), each)
            for each in readings
        )
        best: dict[str, _Candidate] = {}
        for cost, each in ranked:
            if len(best) == _BEAM or cost > ranked[0][0] + _MARGIN:
                break
            best.setdefault(each.form, each)
        return list(best.values())
