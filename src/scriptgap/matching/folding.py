"""Fold away differences of spelling, but never one that tells two options apart."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Generic, TypeVar

import regex

from scriptgap.languages.casing import Casing, casing_of
from scriptgap.languages.memo import WordMemo
from scriptgap.languages.records import Language
from scriptgap.languages.text import language_folds, tidy, token_pattern, written_out
from scriptgap.matching.markup import without_markup

Phrase = tuple[str, ...]
Value = TypeVar("Value")

# A fold is named by the character that it changes, but for these two.
_CASE = "case"
_DIGITS = "digits"
_DECORATION = regex.compile(r"[\p{Quotation_Mark}*_`《》]")


class Phrasebook(Generic[Value]):
    """Finds the longest known phrase at a place in a list of tokens."""

    def __init__(self, entries: Mapping[Phrase, Value]) -> None:
        self.entries = entries
        # The lengths of the phrases that begin with each token, longest first.
        self.starts: dict[str, list[int]] = {}
        for phrase in sorted(entries, key=len, reverse=True):
            lengths = self.starts.setdefault(phrase[0], [])
            if len(phrase) not in lengths:
                lengths.append(len(phrase))

    def longest(self, keys: Phrase, at: int) -> Phrase:
        for length in self.starts.get(keys[at], ()):
            if (phrase := keys[at : at + length]) in self.entries:
                return phrase
        return ()


class Folding(WordMemo[str]):
    """Maps a token to the form in which it is compared; decoration maps to nothing."""

    def __init__(self, folds: Mapping[str, str], casing: Casing, withheld: frozenset[str]) -> None:
        super().__init__(self._fold)
        self._table = str.maketrans({a: b for a, b in folds.items() if a not in withheld})
        self._casing = casing
        self.withheld = withheld

    def _fold(self, token: str) -> str:
        key = token if _CASE in self.withheld else self._casing.fold(token)
        if _DECORATION.fullmatch(token) and token not in self.withheld:
            key = ""
        if not key.isascii() and _DIGITS not in self.withheld:
            key = "".join(str(unicodedata.decimal(character, character)) for character in key)
        key = key.translate(self._table)
        # At a word's edge an apostrophe cannot be told from a quote, so it is not compared.
        return key.strip("'") or key

    def phrase(self, tokens: Sequence[str]) -> Phrase:
        return tuple(filter(None, map(self.__getitem__, tokens)))


class Spelling:
    """How one language's text is cut into tokens and folded."""

    def __init__(self, language: Language) -> None:
        pattern = token_pattern(language.scripts.values())
        # No token holds a space, and what stands between two spaces often recurs.
        self._chunks: WordMemo[list[str]] = WordMemo(
            lambda chunk: pattern.findall(written_out(tidy(chunk)))
        )
        self._folds = language_folds(language)
        self.casing = casing_of(language)
        self.folding = lru_cache(256)(lambda withheld: Folding(self._folds, self.casing, withheld))
        self.item_tokens = lru_cache(65_536)(lambda text: tuple(self.tokens(text)))
        self.full: Folding = self.folding(frozenset())
        # English cue words, such as "It", keep their own capitals among Turkic ones.
        either_i = Folding(self._folds | {"ı": "i"}, self.casing, frozenset())
        self.for_cues = either_i if self.casing.turkic else self.full

    def tokens(self, text: str) -> list[str]:
        chunks = without_markup(text).split(" ")
        return list(chain.from_iterable(map(self._chunks.__getitem__, chunks)))

    def folding_for(self, option_lists: Sequence[Sequence[Sequence[str]]]) -> Folding:
        """All the folds under which an item's options, as tokens, stay apart in every script."""

        def distinct(withheld: set[str]) -> int:
            folding = self.folding(frozenset(withheld))
            return sum(len(set(map(folding.phrase, options)) - {()}) for options in option_lists)

        if distinct(set()) == sum(map(len, option_lists)):
            return self.full
        text = "".join(token for options in option_lists for each in options for token in each)
        present = sorted(set(text + self.casing.fold(text)))
        folds = [_CASE, _DIGITS, *(c for c in present if c in self._folds or _DECORATION.match(c))]
        withheld = set(folds)
        unfolded = distinct(withheld)
        for fold in folds:
            if distinct(withheld - {fold}) == unfolded:
                withheld.remove(fold)
        return self.folding(frozenset(withheld))
