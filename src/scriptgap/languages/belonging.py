"""Which letters are out of place in a script."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import chain

import regex

from scriptgap.languages.folders import GENERAL, presumed_languages
from scriptgap.languages.records import Script
from scriptgap.languages.transliterate.rules import opencc

# Unicode has one script for both sets of Chinese characters. These lead into each.
_INTO = {"Hans": "t2s", "Hant": "s2t"}
_HAN = regex.compile(r"\p{Han}")


def foreign_letters(text: str, script: Script) -> list[str]:
    """The letters, marks and digits in `text` that are of another script than a known one."""
    if not script.unicode_scripts:
        return []
    found: list[str] = _foreign(script.unicode_scripts, script.extra_characters).findall(text)
    for code in _INTO.keys() & script.tag.split("-"):
        found += [character for character in _HAN.findall(text) if _is_other_han(character, code)]
    return found


def words_of_another_language(texts: Sequence[str], script: Script) -> list[str]:
    """The words with letters that the script's alphabet lacks, if too many to be quotations."""
    if not (script.alphabet and script.unicode_scripts):
        return []
    word, lacking = _alphabet_patterns(script.unicode_scripts, script.alphabet)
    words = [word.findall(unicodedata.normalize("NFKC", text)) for text in texts if text.strip()]
    distinct = dict.fromkeys(chain.from_iterable(words))
    strange = dict.fromkeys(each for each in distinct if lacking.search(each.lower()))
    share = len(strange) / max(len(distinct), 1)
    if script.unicode_scripts[0] in ("Latin", "Latn"):
        # Names and English words keep their spelling in any Latin alphabet, so it takes more.
        common = [each for each in strange if each.islower() and len(each) > 1]
        return common if len(common) >= 3 and len(common) > len(distinct) / 10 else []
    in_most = sum(not strange.keys().isdisjoint(each) for each in words) > len(words) / 2
    is_telling = (len(strange) >= 2 and share > 0.02) or (in_most and share > 0.2)
    return list(strange) if is_telling else []


def telling_letters(script: Script) -> set[str]:
    """The script's letters that neither a presumed language nor a widespread one has."""
    alphabets = (each.alphabet for known in presumed_languages() for each in known.scripts.values())
    letters = set(filter(str.isalpha, script.alphabet))
    return letters.difference(GENERAL.guesses.widespread_letters, *alphabets)


@cache
def _alphabet_patterns(
    unicode_scripts: tuple[str, ...], alphabet: str
) -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    """Patterns for a word that is no part of an address, and for a letter that is lacking."""
    own = "".join(rf"\p{{sc={name}}}" for name in unicode_scripts)
    return (
        regex.compile(rf"(?<![\w./@])[{own}][{own}\p{{M}}]*+(?![\w@]|[.:][\w/])"),
        regex.compile(rf"[\p{{L}}--[{regex.escape(alphabet)}]]", regex.V1),
    )


@cache
def _foreign(unicode_scripts: tuple[str, ...], extra: str) -> regex.Pattern[str]:
    own = "".join(rf"\p{{scx={name}}}" for name in unicode_scripts) + regex.escape(extra)
    return regex.compile(
        rf"[[\p{{L}}\p{{M}}\p{{Nd}}]--[\p{{sc=Common}}\p{{sc=Inherited}}{own}]]", regex.V1
    )


@cache
def _is_other_han(character: str, code: str) -> bool:
    # A converter alone also changes characters that both sets have, such as 后 and 里.
    in_own_set = character.encode(GENERAL.iso15924.encodings[code], "ignore")
    return not in_own_set and opencc(_INTO[code])(character) != character
