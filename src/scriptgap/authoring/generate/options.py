"""Sets of options among which exactly one can be right, whatever the script."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import TypeVar

import regex

from scriptgap.languages.lexicon import Word
from scriptgap.languages.wording_tables import Text

OPTIONS = 4

T = TypeVar("T")
Fit = Callable[[T, T], bool]


def distinct(one: Word, other: Word) -> bool:
    """Whether neither word can be taken for the other, in a picture or in any script."""
    return (
        one.like.isdisjoint(other.like)
        and not (one.picture and one.picture == other.picture)
        and not any(
            _overlap(text, other.text[script])
            for script, text in one.text.items()
            if script in other.text
        )
    )


def stands_in(option: Text, question: Text) -> bool:
    return any(_spaced(text) in _spaced(question[script]) for script, text in option.items())


def option_sets(pool: Sequence[T], fit: Fit[T], rng: Random) -> Iterator[list[T]]:
    """Every set of options whose members fit one another, once each and in random order."""
    seen: set[frozenset[int]] = set()

    def fits(one: int, other: int) -> bool:
        return fit(pool[one], pool[other])

    def unseen(sets: Iterator[list[int]]) -> Iterator[list[T]]:
        for chosen in sets:
            if frozenset(chosen) not in seen:
                seen.add(frozenset(chosen))
                yield [pool[index] for index in rng.sample(chosen, OPTIONS)]

    def deck() -> list[int]:
        return rng.sample(range(len(pool)), len(pool))

    # Dealing from a shuffled deck uses each word about equally often. When a whole deck brings
    # nothing new, few sets are left, and a search finds them all.
    dealt = -1
    while dealt < len(seen):
        dealt = len(seen)
        yield from unseen(deal_hands(deck(), fits))
    yield from unseen(search(deck(), fits))


def search(pool: Sequence[T], fit: Fit[T], size: int = OPTIONS) -> Iterator[list[T]]:
    """Every set whose members fit one another, in the order of the pool."""
    if size == 0:
        yield []
        return
    for index, first in enumerate(pool):
        rest = [other for other in pool[index + 1 :] if size > 1 and fit(first, other)]
        for others in search(rest, fit, size - 1):
            yield [first, *others]


def mingle(streams: Sequence[Iterator[T]], rng: Random) -> Iterator[T]:
    """Take from each stream in turn, until all are spent."""
    live = list(streams)
    while live:
        turn, live = rng.sample(live, len(live)), []
        for stream in turn:
            if (taken := next(stream, None)) is not None:
                live.append(stream)
                yield taken


def deal_hands(deck: Sequence[T], fit: Fit[T]) -> Iterator[list[T]]:
    """Sets of options in which no card of the deck comes twice. A few cards are left over."""
    hands: list[list[T]] = []
    for card in deck:
        hand = next((hand for hand in hands if all(fit(card, held) for held in hand)), None)
        if hand is None:
            hands.append([card])
        elif len(hand) == OPTIONS - 1:
            hands.remove(hand)
            yield [*hand, card]
        else:
            hand.append(card)


def _overlap(one: str, other: str) -> bool:
    one, other = _skeleton(one), _skeleton(other)
    return one in other or other in one


@lru_cache(maxsize=16_384)
def _skeleton(text: str) -> str:
    """The bare letters: what is left when a writer drops marks, spaces and doubled letters."""
    letters = regex.sub(r"[^\p{L}\p{N}]", "", unicodedata.normalize("NFKD", text).casefold())
    return regex.sub(r"(.)\1+", r"\1", letters)


@lru_cache(maxsize=16_384)
def _spaced(text: str) -> str:
    words = regex.findall(r"\p{Han}|[\p{L}\p{M}\p{N}--\p{Han}]+", text.casefold(), regex.V1)
    return f" {' '.join(words)} "
