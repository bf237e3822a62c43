"""Latin letters for a script that has no table, from the library uroman."""

import unicodedata
from collections import Counter
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

import regex
from fontTools.unicodedata import script as script_of

from scriptgap.errors import import_extra
from scriptgap.languages.belonging import foreign_letters
from scriptgap.languages.folders import bundled_languages
from scriptgap.languages.registry import with_bridge
from scriptgap.languages.transliterate.tables import Converter

LATIN = "Latn"

_CACHED_WORDS = 1 << 17
_OWN = r"[\p{L}\p{M}\p{N}\p{P}]--[\p{scx=Latin}\p{scx=Common}\p{sc=Inherited}\d]"
_WIDE = regex.compile(r"[\d\uff01-\uff5e]")


def main_script(text: str) -> str | None:
    """The ISO 15924 code of most of the text's letters, Latin ones apart."""
    counts = Counter(script_of(letter) for letter in text if letter.isalpha())
    others = [code for code, _ in counts.most_common() if code not in (LATIN, "Zyyy", "Zinh")]
    # A few quoted words do not make a text in Latin letters one to romanise.
    return others[0] if others and counts[LATIN] < 0.9 * counts.total() else None


def may_have_table(code: str, text: str) -> bool:
    """Whether a bundled language is written both in this script of the text and in Latin."""
    letter = next(each for each in text if each.isalpha() and script_of(each) == code)
    return any(
        any(each.is_latin for each in scripts)
        and not all(foreign_letters(letter, each) for each in scripts)
        for scripts in (with_bridge(language).scripts.values() for language in bundled_languages())
    )


def romaniser(language_code: str, script_code: str) -> Converter:
    """Romanises all but Latin text, which uroman would strip of its accents."""
    from langcodes.data_dicts import LANGUAGE_ALPHA3

    library, spoken = _uroman(), LANGUAGE_ALPHA3.get(language_code, language_code)
    # Among other scripts, a Greek letter is a symbol, as in 2πr.
    symbols = "" if script_code == "Grek" else r"--\p{sc=Greek}"
    own = f"[{_OWN}{symbols}]"
    word = regex.compile(rf"{own}(?:{own}|[\p{{M}}\u200c\u200d\u30fc])*", regex.V1)

    @lru_cache(_CACHED_WORDS)
    def respell(text: str) -> str:
        spelt: str = library.romanize_string(text, lcode=spoken)
        return spelt.upper() if text.isupper() and len(text) > 1 else spelt

    def convert(text: str) -> str:
        plain = _WIDE.sub(lambda found: _ascii(found[0]), unicodedata.normalize("NFC", text))
        return word.sub(lambda found: respell(found[0]), plain)

    return Converter(convert, convert, exact=False, romaniser=f"uroman {version('uroman')}")


def _ascii(sign: str) -> str:
    return str(int(sign)) if sign.isdecimal() else unicodedata.normalize("NFKC", sign)


@cache
def _uroman() -> Any:
    library = import_extra("uroman", "romanise").Uroman()
    # It would write number words as digits, which any model reads: 3 for 三, and not san.
    for character in [each for each in library.num_props if each.isalpha()]:
        del library.num_props[character]
    return library
