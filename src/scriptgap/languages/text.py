"""Normalise text, cut it into words, and tell which script it is in."""

import re
import sys
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cache

import numpy as np
import regex

from scriptgap.languages.casing import Casing
from scriptgap.languages.folders import DATA, GENERAL, presumed_languages
from scriptgap.languages.records import Cues, Language, Script

# Forms that differ from a plain letter in shape alone. NFKC would also turn 2² into 22.
_SHAPED = regex.compile(
    r"[\p{dt=Isolated}\p{dt=Initial}\p{dt=Medial}\p{dt=Final}\p{dt=Wide}\p{dt=Narrow}\p{dt=Font}"
    r"Ǆ-ǌﬀ-ﬆ]+"
)
# The two joiners can be part of a word's spelling, so they are left to the folds.
_INVISIBLE = regex.compile(r"(?V1)[[\p{Default_Ignorable_Code_Point}\p{Cc}]--[\s\u200c\u200d]]+")
_LINE_BREAK = regex.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
# Composing takes quadratic time in a pile of marks, and no language piles up more than this.
_EXCESS_MARKS = regex.compile(r"\p{M}{30}\K\p{M}+")
_WHOLE_LETTERS = tomllib.loads((DATA / "typed_in_parts.toml").read_text(encoding="utf-8"))
_IN_PARTS = re.compile("|".join(_WHOLE_LETTERS))
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+")
_STROKES = str.maketrans(GENERAL.unaccented)
_APOSTROPHE = re.compile("[‘’`´ʻʼ]")
# A word stays whole across an apostrophe, or Uzbek's toʻgʻri would hold the English "to".
_LATIN_WORD = re.compile("[a-zß-ɏḀ-ỿ]++(?:'[a-zß-ɏḀ-ỿ]++)*")
_DOUBLED = regex.compile(r"(?<![\p{L}\p{M}])((?:(?=\p{scx=Arabic})[\p{L}\p{M}]){2,}+)٢(?!\d)")
_JOINING = regex.compile(r"[\p{L}\p{M}\u200c\u200d'’]")


def tidy(text: str) -> str:
    """Take out the differences that no reader sees: composition, glyph shapes, direction marks."""
    if text.isascii() and text.isprintable():
        return text
    text = _SHAPED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = _INVISIBLE.sub("", _LINE_BREAK.sub("\n", text).replace("\u200b", " "))
    return composed(_EXCESS_MARKS.sub("", text))


def composed(text: str) -> str:
    """Unicode's composed form, with one letter for an Indic vowel that was typed in parts."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text)
    # Twice, for a vowel may have three parts.
    for _ in range(2):
        text, joined = _IN_PARTS.subn(lambda parts: _WHOLE_LETTERS[parts[0]], text)
        if not joined:
            break
    return text


def written_out(text: str) -> str:
    """Text with each word in full that Arabic letters double by a figure two, as in کورا٢."""
    return _DOUBLED.sub(r"\1-\1", text) if "٢" in text else text


def plain_apostrophes(text: str) -> str:
    """Text with ' for an apostrophe of any shape."""
    return _APOSTROPHE.sub("'", text)


def unaccented(text: str) -> str:
    """Lower-case text as it is typed without the accents of Latin and Greek letters."""
    if text.isascii():
        return text
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare).translate(_STROKES)


def language_folds(language: Language) -> dict[str, str]:
    """The general folds with those of all the language's scripts."""
    folds = dict(GENERAL.folds)
    for script in language.scripts.values():
        folds.update(script.folds)
    return {key: "".join(folds.get(each, each) for each in value) for key, value in folds.items()}


def search_folds(language: Language) -> tuple[Mapping[str, str], dict[str, str]]:
    """For the page's search: the letters that are typed in parts, and each character's stand-in.

    Its script lowers case and drops accents itself, so the rest of case folding is given here.
    """
    stand_ins = {**_digits(), **GENERAL.unaccented, "ı": "i", "ß": "ss", "ς": "σ"}
    return _WHOLE_LETTERS, stand_ins | language_folds(language)


@cache
def _digits() -> dict[str, str]:
    digits = filter(str.isdecimal, map(chr, range(0x80, 0x10000)))
    return {digit: str(unicodedata.decimal(digit)) for digit in digits}


def token_pattern(scripts: Collection[Script]) -> regex.Pattern[str]:
    """A pattern for words, whole numbers, line breaks and single symbols.

    In a script without spaces every letter is a token of its own. An apostrophe between letters
    is part of the word, and so is any sign that a script folds to one.
    """
    return _token_pattern(
        tuple(name for script in scripts if not script.spaced for name in script.unicode_scripts),
        "".join(sign for script in scripts for sign, fold in script.folds.items() if fold == "'"),
    )


@cache
def _token_pattern(also_unspaced: tuple[str, ...], also_apostrophes: str) -> regex.Pattern[str]:
    iso = GENERAL.iso15924
    names = [name for code in iso.unspaced for name in iso.unicode_scripts.get(code, (code,))]
    unspaced = rf"[\p{{L}}&&[{_any_of(dict.fromkeys([*names, *also_unspaced]))}]]"
    inside = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--{unspaced}]"
    apostrophe = f"['’{regex.escape(also_apostrophes)}]"
    return regex.compile(
        rf"""(?V1x)
        \p{{LC}}\.\p{{LC}}\.                                # e.g.
        | (?:(?<!{inside})[-−](?=\d))? {inside}++           # -5, but not the 3 of 2-3
          (?: (?: [.,:/٫٬](?<=\d.)(?=\d) | {apostrophe}(?<=\p{{L}}.)(?=\p{{L}}) ) {inside}++ )*+
        | {unspaced}\p{{M}}*+ | [\S\n]
        """
    )


def spellings(entries: Iterable[str]) -> list[str]:
    """Every spelling in some entries of `Cues`."""
    return [spelling.strip() for entry in entries for spelling in entry.split("|")]


def script_shares(text: str) -> dict[str, float]:
    """The share of each Unicode script ("Gurmukhi", "Latin") in the letters, largest first."""
    names = list(filter(None, map(_unicode_script, tidy(text))))
    return {name: count / len(names) for name, count in Counter(names).most_common()}


def dominant_script(text: str, language: Language) -> str | None:
    """The language's script that most of the text is in, else "english" or "other".

    None where the text has no letters, or where two scripts fit it equally well.
    """
    # Words are counted, since scripts differ in how many letters a word takes.
    main = _script_table(token_pattern(language.scripts.values())).commonest(text)
    if main is None:
        return None
    fitting = [
        script
        for script in language.scripts.values()
        if script.unicode_scripts and _letters_of(script.unicode_scripts).match(main)
    ]
    if _unicode_script(main) == "Latin" and _is_english(text, language, fitting):
        return "english"
    if len(fitting) < 2:
        return fitting[0].name if fitting else "other"
    letters = "".join(_letters_of(fitting[0].unicode_scripts).findall(tidy(text).casefold()))
    fits = {script.name: _fit(letters, script) for script in fitting}
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    return best[0] if len(best) == 1 else None


class _ScriptTable:
    """Counts a text's words by Unicode script, with a number for each character met so far."""

    # The scripts' own numbers follow these.
    _NEW, _BETWEEN_WORDS, _INSIDE_A_WORD = range(3)

    def __init__(self, tokens: regex.Pattern[str]) -> None:
        self._tokens = tokens
        self._numbers = np.zeros(sys.maxunicode + 1, dtype=np.uint8)
        self._scripts: dict[str, int] = {}
        # For each script's number, one of its letters, and whether each letter is a word.
        self._letters: dict[int, tuple[str, bool]] = {}

    def commonest(self, text: str) -> str | None:
        """A letter of the script with the most words; of equals, the one that comes first."""
        codes = np.frombuffer(f" {text}".encode("utf-32-le", "surrogatepass"), np.uint32)
        if self._NEW in (shape := self._numbers.take(codes).tobytes()):
            shape = bytes(map(self._number, f" {text}"))
            self._numbers[codes] = list(shape)
        shape = shape.replace(bytes([self._INSIDE_A_WORD]), b"")
        counts = [
            (
                shape.count(n if unspaced else bytes([self._BETWEEN_WORDS, n])),
                -shape.find(n),
                letter,
            )
            for n, (letter, unspaced) in self._letters.items()
            if n in shape
        ]
        return max(counts)[2] if counts else None

    def _number(self, character: str) -> int:
        if not (name := _unicode_script(character)):
            return self._INSIDE_A_WORD if _JOINING.match(character) else self._BETWEEN_WORDS
        number = self._scripts.setdefault(name, self._INSIDE_A_WORD + 1 + len(self._scripts))
        if character.isalpha() and number not in self._letters:
            self._letters[number] = character, len(self._tokens.findall(character * 2)) > 1
        return number


_script_table = cache(_ScriptTable)


def _is_english(text: str, language: Language, latin_scripts: list[Script]) -> bool:
    words = _latin_words(text)
    for_english, for_own = (sum(map(each.__contains__, words)) for each in _telling(language.cues))
    # A third or more of English prose is such words; a stray "Answer" does not make English.
    return for_english > for_own and (not latin_scripts or for_english * 8 >= len(words))


def _fit(text: str, script: Script) -> int:
    """How well the text suits one of several scripts that share their Unicode script.

    The national encodings of Chinese each hold one set of character forms.
    """
    encodings: Mapping[str, str] = GENERAL.iso15924.encodings
    encoding = next((encodings[part] for part in script.tag.split("-") if part in encodings), None)
    if encoding:
        return len(text.encode(encoding, errors="ignore").decode(encoding))
    return sum(text.count(character) for character in script.extra_characters)


@cache
def _telling(cues: Cues) -> tuple[set[str], set[str]]:
    """The cue words that only English has, and those that only the language has."""
    packs = [pack.cues for pack in presumed_languages()] if cues == Cues() else [cues]
    english, own = _cue_words([GENERAL.cues]), _cue_words(packs)
    return english - own, own - english


def _cue_words(packs: Iterable[Cues]) -> set[str]:
    phrases = spellings(entry for cues in packs for _, entries in cues for entry in entries)
    return {word for phrase in phrases for word in _latin_words(phrase)}


def _latin_words(text: str) -> list[str]:
    return _LATIN_WORD.findall(plain_apostrophes(Casing().fold(text)))


def _any_of(unicode_scripts: Iterable[str]) -> str:
    return "".join(rf"\p{{scx={name}}}" for name in unicode_scripts)


@cache
def _letters_of(unicode_scripts: tuple[str, ...]) -> regex.Pattern[str]:
    return regex.compile(f"[{_any_of(unicode_scripts)}]")


@cache
def _unicode_script(character: str) -> str | None:
    """A letter's script. Unicode names begin with it, but for the few exceptions here."""
    if not regex.match(r"(?V1)[[\p{L}\p{M}]--[\p{sc=Common}\p{sc=Inherited}]]", character):
        return None
    first = unicodedata.name(character, "").split()[:2]
    for name in (*first[:1], "_".join(first), "Han", "Latin"):
        try:
            if regex.match(rf"\p{{sc={name}}}", character):
                return name.title()
        except regex.error:
            continue
    return "Unknown"
