"""Stand-ins for a model that sees every picture rightly, but knows only English.

Each is told the English key and picks by spelling. Their measures share nothing with the
generator's rule on English, which goes by sound, so they can catch what it lets through.
"""

import unicodedata
from collections import defaultdict
from functools import cache

import numpy as np
import regex
from rapidfuzz.distance import JaroWinkler, Levenshtein

from scriptgap.authoring.generate.dealing import deal
from scriptgap.authoring.generate.kinds import KINDS, VOCABULARY
from scriptgap.authoring.generate.stock import load_stock
from scriptgap.languages.registry import language_folder

CHANCE = 0.25
KIND_SETS = {
    "default": [kind for kind in KINDS if kind not in ("photo", VOCABULARY)],
    "vocabulary": [VOCABULARY],
}


@cache
def letters(text):
    return regex.sub("[^a-z]", "", unicodedata.normalize("NFKD", text).casefold())


@cache
def likeness(text, english):
    """The mean of three likenesses of spelling, from 0 to 1."""
    one, other = letters(text), letters(english)
    pairs, others = (set(zip(f" {word}", f"{word} ", strict=True)) for word in (one, other))
    shared_pairs = 2 * len(pairs & others) / (len(pairs) + len(others))
    edits = Levenshtein.normalized_similarity(one, other)
    return (JaroWinkler.similarity(one, other) + edits + shared_pairs) / 3


def recognition(text, english):
    """A likeness only where it is plain to see. Otherwise this reader guesses."""
    return likeness(text, english) if likeness(text, english) >= 0.55 else 0


def option_sets(language, kinds, seeds, items=400):
    """The options and the words of each group that `generate` deals, with nothing drawn."""
    stock = load_stock(language_folder(language.code), language)
    return [
        (unit.puzzle.options, unit.puzzle.words)
        for seed in seeds
        for unit in deal(stock, KIND_SETS[kinds], items, seed, lambda scene: repr(scene).encode())
        for _ in unit.puzzle.groups
    ]


def gains(sets, script, measure):
    """By concept, what each of its items scores above chance. Ties are shared."""
    by_concept = defaultdict(list)
    for options, words in sets:
        for key, word in enumerate(words):
            scores = [measure(option[script], options[key]["english"]) for option in options]
            right = (scores[key] == max(scores)) / scores.count(max(scores))
            by_concept[word.concept].append(right - CHANCE)
    return by_concept


def above_chance(by_concept):
    """The mean gain and its standard error, in points. A concept's items count as one draw."""
    sums = np.array([sum(each) for each in by_concept.values()])
    sizes = np.array([len(each) for each in by_concept.values()])
    mean = sums.sum() / sizes.sum()
    return 100 * mean, 100 * np.linalg.norm(sums - mean * sizes) / sizes.sum()
