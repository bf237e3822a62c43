"""Lists of one word in two scripts, and their split into a tuning and a held-out half."""

import csv
import hashlib
from pathlib import Path

Spellings = dict[str, list[str]]

# A byte of the hash that splits each list evenly.
SPLIT_BYTES = {"shahmukhi": 1, "urdu": 1, "roman": 0, "kurmanji": 0, "malay": 1, "bengali": 0}


def read_words(path: Path) -> Spellings:
    """Each word of a TSV's first column, with its spellings in the second."""
    with path.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    spellings: Spellings = {}
    for word, spelling, *_ in rows:
        spellings.setdefault(word, []).append(spelling)
    return spellings


def halves(words: Spellings, *, byte: int) -> tuple[Spellings, Spellings]:
    """The tuning half and the held-out half, by one byte of each word's SHA-256."""
    split: tuple[Spellings, Spellings] = ({}, {})
    for word, spellings in words.items():
        split[hashlib.sha256(word.encode()).digest()[byte] % 2][word] = spellings
    return split


def sample(words: Spellings, *, one_in: int) -> Spellings:
    """Some words of a long list, by a byte of the hash that splits no list."""
    return {
        word: spellings
        for word, spellings in words.items()
        if hashlib.sha256(word.encode()).digest()[-1] % one_in == 0
    }
