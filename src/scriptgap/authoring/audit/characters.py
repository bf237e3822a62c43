"""Characters that do not belong: those of another script, the unseen and the detached."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from scriptgap.benchmarks.items import Fault, Item, Wording, warning
from scriptgap.files.rows import quoted, quotes
from scriptgap.languages.belonging import foreign_letters
from scriptgap.languages.records import Language

_TOKEN = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{Nd}]--\p{Han}]+", regex.V1)
_UNSEEN = regex.compile(
    r"[[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Co}\p{Z}\ufffd]--[\t\r\n \u3000]]", regex.V1
)
# Joiners are spelling inside an Arabic-script word, beside a virama and within an emoji.
_SPELLING = regex.compile(
    r"(?<=\p{Arabic}\p{M}?)\u200c(?=\p{Arabic})|(?<=ه)\u200c|(?<=\p{ccc=9})[\u200c\u200d]"
    r"|(?<=\p{L})[\u200c\u200d](?=\p{ccc=9})"
    r"|(?<=\p{Emoji})\ufe0f|(?<=\p{Extended_Pictographic}.?)\u200d(?=\p{Extended_Pictographic})"
)
# A mark that follows no letter. Marks on emoji, on symbols and on ◌ are there on purpose.
# The sign for i is drawn before its letter, and if it is typed there it may follow another sign.
_DETACHED = regex.compile(
    r"(?<![\p{L}\p{M}\p{S}\u200c\u200d])[\p{M}--[\p{Variation_Selector}\p{Me}]]"
    r"|(?<=[\p{InSC=Vowel_Dependent}\p{InSC=Bindu}\p{InSC=Virama}\p{InSC=Gemination_Mark}])"
    r"\p{InPC=Left}",
    regex.V1,
)


def wrong_script(item: Item, language: Language) -> Iterator[Fault]:
    for name, wording in item.scripts.items():
        script = language.scripts[name]
        strays = [
            token
            for text in _texts(wording)
            if foreign_letters(text, script)
            for token in _TOKEN.findall(text)
            if foreign_letters(token, script) and not _is_quoted(token, text, name, item, language)
        ]
        if strays:
            shown = quoted(" ".join(dict.fromkeys(strays)))
            message = f"The {name} wording has letters of another script in {shown}."
            yield warning("wrong_script", [item.id], message)


def _is_quoted(token: str, text: str, name: str, item: Item, language: Language) -> bool:
    """Whether every script keeps this word as it is on purpose, like a brand or the letter X."""
    if not all(token in _tokens(wording) for wording in item.scripts.values()):
        return False
    if token.isupper() or (len(token) <= 2 and token.isascii()):
        return True
    scripts = [language.scripts[each] for each in item.scripts]
    if sum(bool(foreign_letters(token, script)) for script in scripts) > 1:
        # So many do not forget the same word, unless nothing was converted at all.
        return _has_own_letters(" ".join(_texts(item.scripts[name])), name, language)
    # The other script may just be where it was left from, so it has to look like a name.
    return token != token.lower() and _has_own_letters(text, name, language)


def _has_own_letters(text: str, name: str, language: Language) -> bool:
    letters = "".join(filter(str.isalpha, text))
    return len(foreign_letters(letters, language.scripts[name])) < len(letters)


def invisible_characters(item: Item) -> Iterator[Fault]:
    for name, wording in item.scripts.items():
        text = "\n".join(_texts(wording))
        if _UNSEEN.search(text) and (unseen := _UNSEEN.findall(_SPELLING.sub("", text))):
            names = ", ".join(
                f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
                for character in sorted(set(unseen))
            )
            yield warning("invisible_character", [item.id], f"The {name} wording holds {names}.")


def detached_marks(item: Item) -> Iterator[Fault]:
    for name, wording in item.scripts.items():
        if damaged := [text for text in _texts(wording) if _DETACHED.search(text)]:
            message = (
                f"The {name} wording has a vowel sign or other mark with no letter before it, as "
                f"text copied from a PDF often has: {quotes(damaged)}."
            )
            yield warning("detached_mark", [item.id], message)


def _texts(wording: Wording) -> tuple[str, ...]:
    return wording.asked, *wording.options


@lru_cache(64)
def _tokens(wording: Wording) -> frozenset[str]:
    return frozenset(_TOKEN.findall(" ".join(_texts(wording))))
