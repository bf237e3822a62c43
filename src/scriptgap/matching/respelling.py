"""The ways in which a reply may type an option that is still the same words."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import regex

from scriptgap.languages.lookalikes import as_seen
from scriptgap.languages.text import unaccented
from scriptgap.matching.folding import Folding, Phrase
from scriptgap.matching.records import Kind
from scriptgap.matching.vocabulary import Vocabulary, plain_kind

_SEAM_OF_NUMBER = regex.compile(r"(?<=\d)([:/])|(?<=\d)(?=\p{L})")
_SPACED_NUMBERS = regex.compile(r"\d \d")


# An option recurs in every script, order and experiment of its item.
@lru_cache(65_536)
def respellings(
    tokens: Phrase, vocabulary: Vocabulary, withheld: frozenset[str], accents_optional: bool
) -> frozenset[Phrase]:
    """An option's other spellings, under all the folds that are not `withheld`."""
    folding = vocabulary.spelling.folding(withheld)
    phrase = folding.phrase(tokens)
    found = {phrase, *_retyped(tokens, phrase, folding)}
    if phrase:
        # An apostrophe before the ending closes a quote, or belongs to the option's last letter.
        stems = phrase[-1], f"{phrase[-1]}'"
        found.update((*phrase[:-1], stem + end) for stem in stems for end in vocabulary.endings)
    if accents_optional:
        bare = {tuple(map(unaccented, each)) for each in found}
        # Not where they then spell a cue word, which any sentence may hold.
        found.update(each for each in bare if each not in vocabulary.cues.entries)
    return frozenset(found - {phrase})


def _retyped(tokens: Sequence[str], phrase: Phrase, folding: Folding) -> Iterator[Phrase]:
    """The option with its punctuation left out, or its spaces moved."""
    if len(phrase) > 1:
        words = tuple(key for key in phrase if plain_kind(key) in (Kind.WORD, Kind.NOTHING))
        yield words
        if plain_kind(phrase[-1]) in (Kind.STOP, Kind.QUESTION):
            yield phrase[:-1]
        for parts in (phrase, words):
            if parts and not _SPACED_NUMBERS.search(" ".join(parts)):
                yield ("".join(parts),)
    text = " ".join(tokens)
    if "\u200c" in text or not text.isalpha():
        opened = _SEAM_OF_NUMBER.sub(r" \1 ", text.replace("\u200c", " "))
        yield folding.phrase(opened.split())
    # A slip of the benchmark's keyboard must not cost a reply that is spelt properly.
    if any(map(as_seen, tokens)):
        for pick in (min, max):
            yield folding.phrase([pick(as_seen(each), default=each) for each in tokens])
