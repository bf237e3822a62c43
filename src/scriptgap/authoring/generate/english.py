"""Words that a reader of English alone would recognise in some scripts, but not in all.

Such a reader scores in those scripts alone, which would pass for a script gap.
"""

import unicodedata
from functools import cache, lru_cache

import regex
from rapidfuzz.distance import Indel

from scriptgap.files.tables import read_table
from scriptgap.languages.folders import DATA
from scriptgap.languages.lexicon import Word
from scriptgap.languages.wording_tables import ENGLISH_COLUMN

# Spellings of about one sound, in the order in which they are merged: žirafa meets giraffe.
_SOUNDS = (
    (r"d?z[\N{COMBINING CARON}h]|đ|g(?=[eiy])", "j"),
    (r"s[\N{COMBINING CARON}\N{COMBINING CEDILLA}h](?=[aeiou])", "ʃ"),
    (r"\p{M}", ""),
    ("ph", "f"),
    ("(?<=[^aeiou])h", ""),
    ("[cq]", "k"),
    ("x", "ks"),
    ("z", "s"),
    ("w", "v"),
    ("[eiyıə]", "i"),
    ("[ou]", "u"),
    (r"(.)\1+", r"\1"),
)
# The share of sounds in common: "kamila" is nearly "camel", but "ghora" is not "horse".
_NEARLY = 0.72
_NEARLY_IN_CONSONANTS = 0.85
# A start of this many sounds is recognised whatever follows: "jakna", "muzexane".
_START = 3
# English words shorter than this are "of" and "the", unless they stand alone.
_SHORTEST_PART = 4


def leans_on_english(word: Word) -> bool:
    """Whether some scripts but not all spell it like its English, or like an English kin word."""
    return 0 < len(english_likeness(word)) < len(word.text) - 1


def english_likeness(word: Word) -> dict[str, str]:
    """For each script that spells it like an English word for the thing, that word."""
    names = (word.text[ENGLISH_COLUMN], *_kin().get(word.concept, ()))
    return {
        script: name
        for script, text in word.text.items()
        if script != ENGLISH_COLUMN
        for name in reversed(names)
        if _recognisable(text, name)
    }


def _recognisable(text: str, english: str) -> bool:
    return any(_alike(one, other) for one in _keys(text) for other in _keys(english))


def _alike(one: str, english: str) -> bool:
    frame, english_frame = _consonants(one), _consonants(english)
    return (
        Indel.normalized_similarity(one, english) >= _NEARLY
        or (len(english) >= _START and one.startswith(english[:_START]))
        or (len(english) > _START and english in one)
        # Vowels change most in a loan: "kek", "raketa", "tamatar".
        or (len(frame) > 1 and frame == english_frame and one[0] == english[0])
        or (
            min(len(frame), len(english_frame)) >= _START
            and Indel.normalized_similarity(frame, english_frame) >= _NEARLY_IN_CONSONANTS
        )
    )


def _consonants(key: str) -> str:
    return regex.sub("[aiu]", "", key)


@lru_cache(maxsize=16_384)
def _keys(text: str) -> frozenset[str]:
    """The rough sound of the whole text, and of each of its longer words."""
    words = regex.findall(r"\p{L}+", regex.sub(r"['\p{Lm}‘’]", "", text.casefold()))
    parts = ["".join(words), *(word for word in words if len(word) >= _SHORTEST_PART)]
    return frozenset(filter(None, map(_sound, parts)))


def _sound(word: str) -> str:
    word = unicodedata.normalize("NFKD", word)
    for spellings, sound in _SOUNDS:
        word = regex.sub(spellings, sound, word)
    return word


@cache
def _kin() -> dict[str, list[str]]:
    """For a concept, other words of English that point to it: automobile, chai, bazaar."""
    rows = read_table(DATA / "english_kin.tsv", ["concept"])
    return {row.text("concept"): row.text("kin").split() for row in rows}
