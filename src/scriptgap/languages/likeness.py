"""Whether two texts in two scripts are the same words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import permutations, product
from math import inf

from scriptgap.languages.folders import later_languages, presumed_languages
from scriptgap.languages.neutral import reading_of, readings, speller, words
from scriptgap.languages.records import Language, Script
from scriptgap.languages.transliterate.rules import Respell

_CACHED_PAIRS = 1 << 17
# Scripts disagree on where a word ends, so one word may stand for two or three.
_SPANS = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1))
# How many words to pass over in search of the place where two texts agree again.
_REACH = 6
_SKIPS = sorted(product(range(_REACH + 1), repeat=2), key=lambda skip: (max(skip), -min(skip)))[1:]
# No word is this long, and comparing by sound takes the square of the length.
_LONGEST = 48


@dataclass(frozen=True, slots=True)
class Likeness:
    # The stretches that differ, as the words of the first text and of the second.
    differences: tuple[tuple[tuple[str, ...], tuple[str, ...]], ...]
    # How many words the longer text has, and how many of them differ.
    words: int
    different: int
    # Each pair of words adds up to 1 if they are alike, and each word that differs adds 2.
    distance: float


def compare(first: str, second: str, language: Language | None = None) -> Likeness:
    """Align two texts word by word, by what their scripts show of each word's sound."""
    reading = reading_of(language)
    return _compare(first, second, speller(reading), reading is not None)


def compare_converted(first: str, second: str, convert: Respell, *, exact: bool) -> Likeness:
    """Align two texts once the first is in the second's script: letter for letter, or by sound."""
    return _compare(convert(first), second, str if exact else speller(None), exact)


def has_tables(script: Script) -> bool:
    """Whether the tables were made for this script of its language. Others are read roughly."""
    presumed = (own for each in presumed_languages() for own in each.scripts.values())
    if any(script.tag == own.tag for own in presumed):
        return True
    # A user's folder may have a later language's tags and tables of its own, but not its wording.
    later = (own for each in later_languages() for own in each.scripts.values())
    return any((script.tag, script.reasoning) == (own.tag, own.reasoning) for own in later)


@lru_cache(_CACHED_PAIRS)
def _compare(first: str, second: str, spell: Respell, exact: bool) -> Likeness:
    # A text of symbols alone is its own one word.
    one, other = (words(text) or text.split() for text in (first, second))
    aligner = _Aligner(list(map(spell, one)), list(map(spell, other)), exact=exact)
    differences = []
    i = j = different = 0
    distance = 0.0
    while i < len(one) or j < len(other):
        apart, (di, dj) = aligner.step(i, j)
        if apart > 1:
            di, dj = aligner.skip(i, j)
            differences.append((tuple(one[i : i + di]), tuple(other[j : j + dj])))
            different += max(di, dj)
            apart = 2 * max(di, dj)
        i, j, distance = i + di, j + dj, distance + apart
    count = max(len(one), len(other))
    return Likeness(tuple(differences), count, min(different, count), distance)


@dataclass(frozen=True, slots=True)
class _Aligner:
    one: Sequence[str]
    other: Sequence[str]
    exact: bool

    def step(self, i: int, j: int) -> tuple[float, tuple[int, int]]:
        """The best way to pair off the next words, and how far apart they are."""
        apart = self._apart(i, j)
        if apart == 0 or (apart <= 1 and self._agree(i + 1, j + 1)):
            return apart, (1, 1)
        return min((self._apart(i, j, *span), span) for span in _SPANS)

    def skip(self, i: int, j: int) -> tuple[int, int]:
        """The fewest words to leave out, for the texts to agree again."""
        for di, dj in _SKIPS:
            # Beyond the next word, one short word alike may well be chance.
            if self._agree(i + di, j + dj) and (
                max(di, dj) == 1 or self._agree(i + di + 1, j + dj + 1)
            ):
                return di, dj
        return min(_REACH, len(self.one) - i), min(_REACH, len(self.other) - j)

    def _agree(self, i: int, j: int) -> bool:
        return (i, j) == (len(self.one), len(self.other)) or self._apart(i, j) <= 1

    def _apart(self, i: int, j: int, di: int = 1, dj: int = 1) -> float:
        if i + di > len(self.one) or j + dj > len(self.other):
            return inf
        one, other = "".join(self.one[i : i + di]), "".join(self.other[j : j + dj])
        if one == other:
            return 0
        if self.exact or not _is_sound(one) or not _is_sound(other):
            return inf
        # Joined words are held to a short word's standard, lest one swallow an extra word.
        return _cost(one, other) / _allowance(min(len(one), len(other)) if di == dj else 0)


def _is_sound(spelt: str) -> bool:
    return spelt.isascii() and spelt.isalpha() and len(spelt) <= _LONGEST


def _allowance(sounds: int) -> float:
    allowed = readings().sounds.allowed
    return allowed.base + allowed.per_sound * max(sounds - allowed.beyond, 0)


@lru_cache(_CACHED_PAIRS)
def _cost(one: str, other: str) -> float:
    """The cheapest edit of one word's sounds into the other's."""
    alike = _alike()
    missing_across = _missing(other)
    row = [0.0]
    for missing in missing_across:
        row.append(row[-1] + missing)
    for sound, missing_down in zip(one, _missing(one), strict=True):
        standing_for = alike.get(sound, {})
        diagonal, left = row[0], row[0] + missing_down
        row[0] = left
        for column, across in enumerate(other):
            above = row[column + 1]
            swap = 0 if across == sound else standing_for.get(across, inf)
            left = min(diagonal + swap, above + missing_down, left + missing_across[column])
            row[column + 1], diagonal = left, above
    return row[-1]


@lru_cache(_CACHED_PAIRS)
def _missing(word: str) -> list[float]:
    """What it costs to leave out each sound. A doubled one is seldom written in both scripts."""
    costs = readings().sounds.missing
    return [
        0 if sound == previous else costs.get(sound, 1)
        for previous, sound in zip(f" {word}", word, strict=False)
    ]


@cache
def _alike() -> dict[str, dict[str, float]]:
    costs: dict[str, dict[str, float]] = {}
    for sounds, cost in sorted(readings().sounds.alike.items(), key=lambda entry: -entry[1]):
        for one, other in permutations(sounds, 2):
            costs.setdefault(one, {})[other] = cost
    return costs
