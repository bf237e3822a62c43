"""A form of a text that is alike in every script of its language."""

import unicodedata
from functools import cache, lru_cache
from pathlib import Path

import regex
from pydantic import BaseModel

from scriptgap.languages.memo import WordMemo
from scriptgap.languages.records import Language
from scriptgap.languages.text import composed, plain_apostrophes, written_out
from scriptgap.languages.transliterate.rules import Respell, RuleTable, opencc, read_toml

_FOLDER = Path(__file__).parent / "writing_systems"
_CACHED_WORDS = 1 << 17
# Chinese has no spaces, so each character counts as a word.
_WORD = regex.compile(
    r"\p{Han}|\d+|(?:[[\p{L}\p{M}]--\p{Han}]+(?:'(?=[\p{L}--\p{Han}]))?)+", regex.V1
)
_HAN = regex.compile(r"\p{Han}")
# Kurdish keyboards long had no ە, and heh with a non-joiner looks the same.
_TYPED_AE = "ه\u200c"
_UNSEEN = regex.compile(r"\p{Default_Ignorable_Code_Point}")


class Allowed(BaseModel):
    base: float
    per_sound: float
    beyond: int


class Sounds(BaseModel):
    tables: list[str]
    skeleton: RuleTable
    allowed: Allowed
    missing: dict[str, float]
    alike: dict[str, float]


class Readings(BaseModel):
    languages: dict[str, list[str]]
    sounds: Sounds


def neutral_form(text: str, language: Language | None = None) -> str:
    """The words of `text`, separated by spaces and spelt alike whatever their script.

    Where one script leaves vowels out, little but the consonants remains. The characters
    decide how each word is read, so the text may mix scripts. Words of an unknown writing
    system are only normalised.
    """
    neutral = _neutral_speller(reading_of(language))
    return " ".join(filter(None, map(neutral, text.split())))


def words(text: str) -> list[str]:
    """The words and numbers of `text`, normalised and in lower case.

    An apostrophe of any shape is written ' inside a word, and dropped at its edges.
    """
    text = plain_apostrophes(written_out(_UNSEEN.sub("", text.replace(_TYPED_AE, "ە"))))
    found: list[str] = _WORD.findall(composed(unicodedata.normalize("NFKC", text)).casefold())
    return found


def reading_of(language: Language | None) -> str | None:
    """The language's code if its scripts spell the same sounds, or None to read it by sound."""
    if language is None or (own := readings().languages.get(language.code)) is None:
        return None
    # A benchmark may have a further script, which only the general tables can read.
    unread = set(readings().sounds.tables) - {"Latn", *(name[-4:] for name in own)}
    is_covered = all(unread.isdisjoint(each.tag.split("-")) for each in language.scripts.values())
    return language.code if is_covered else None


@cache
def readings() -> Readings:
    return read_toml(_FOLDER / "readings.toml", Readings)


@cache
def speller(reading: str | None) -> Respell:
    """Spell one of `words` with all that its script shows, in letters common to all scripts."""
    names = readings().languages[reading] if reading else readings().sounds.tables
    tables = [
        (
            regex.compile(rf"\p{{Script={name.rpartition('-')[2]}}}"),
            read_toml(_FOLDER / f"{name}.toml", RuleTable).compile(),
        )
        for name in names
    ]

    @lru_cache(_CACHED_WORDS)
    def spell(word: str) -> str:
        if word.isdecimal():
            return "".join(str(unicodedata.decimal(digit)) for digit in word)
        if _HAN.match(word):
            # Twice, as a few simplified characters are also traditional ones.
            return opencc("tw2s")(opencc("tw2s")(word))
        for system, respell in tables:
            if system.search(word):
                word = respell(word)
        return word.replace("'", "")

    return spell


@cache
def _neutral_speller(reading: str | None) -> Respell:
    """The neutral form of what stands between two spaces."""
    spell = speller(reading)
    skeleton = str if reading else readings().sounds.skeleton.compile()
    neutral_word = lru_cache(_CACHED_WORDS)(lambda word: skeleton(spell(word)))

    def neutral(chunk: str) -> str:
        return " ".join(filter(None, map(neutral_word, words(chunk))))

    return WordMemo(neutral).__getitem__
