"""Fill the scripts that a speaker left blank, from the language folder's tables."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import regex

from scriptgap.languages.belonging import foreign_letters
from scriptgap.languages.lexicon import PLAIN, Word
from scriptgap.languages.records import Language, Script
from scriptgap.languages.registry import with_bridge
from scriptgap.languages.templates import Template
from scriptgap.languages.transliterate.directions import Direction
from scriptgap.languages.transliterate.tables import Converter
from scriptgap.languages.wording_tables import ENGLISH_COLUMN, SLOT, Draft, Text

# Many alphabets spell with these, but Unicode files them under no script.
_SPELLING_SIGN = regex.compile(r"[ʻʼ]|(?<=\p{L})['‘’](?=\p{L})")
_SLOT_IN_A_WORD = regex.compile(r"[\p{L}\p{M}]\{|\}[\p{L}\p{M}]")


@dataclass(frozen=True, slots=True)
class Unfilled:
    """A row that is left out of every script, since one of them could not be filled."""

    row: str
    source: str
    target: str
    # What the table left unconverted. Empty if there is no table.
    letters: tuple[str, ...] = ()


class Filler:
    """Completes wordings, and keeps a list of those that it could not."""

    def __init__(self, folder: Path, language: Language) -> None:
        self.unfilled: list[Unfilled] = []
        self._folder, self._language = folder, language
        self._way = cache(self._best_way)

    def word(self, word: Word) -> Word:
        forms = {
            form: self._text(word.name if form == PLAIN else f"{word.name} ({form})", text)
            for form, text in word.forms.items()
        }
        # A mark on a script that was left blank is for the spelling that it has now.
        marks = {(name, text or forms[PLAIN].get(name, "")) for name, text in word.homographs}
        return replace(word, forms=forms, homographs=frozenset(marks))

    def template(self, template: Template) -> Template:
        name = template.text.get(ENGLISH_COLUMN, template.kind)
        return replace(template, text=self._text(name, template.text))

    def _text(self, row: str, text: Text) -> Text:
        """The wording in every script or in none. What was typed stays as it is."""
        scripts = self._language.scripts
        typed = tuple(name for name in scripts if name in text)
        blank = [name for name in scripts if name not in text] if typed else []
        filled = {name: self._filled(row, text, typed, name) for name in blank}
        if all(filled.values()):
            return {**text, **filled}
        return {name: each for name, each in text.items() if name not in scripts}

    def _filled(self, row: str, text: Text, typed: tuple[str, ...], target: str) -> str:
        if (way := self._way(typed, target)) is None:
            self.unfilled.append(Unfilled(row=row, source=typed[0], target=target))
            return ""
        (source, converter), scripts = way, self._language.scripts
        pieces = SLOT.split(text[source])
        pieces[::2] = map(converter.convert, pieces[::2])
        letters = _left_over(" ".join(pieces[::2]), scripts[source], scripts[target], converter)
        pieces[1::2] = [f"{{{slot}}}" for slot in pieces[1::2]]
        converted = " ".join("".join(pieces).split())
        if letters or not converted:
            lacking = tuple(letters or text[source])
            self.unfilled.append(Unfilled(row=row, source=source, target=target, letters=lacking))
            return ""
        # An ending that is joined to a slot was converted as if it began a word.
        is_exact = converter.exact and not _SLOT_IN_A_WORD.search(text[source])
        return converted if is_exact else Draft(converted)

    def _best_way(self, typed: tuple[str, ...], target: str) -> tuple[str, Converter] | None:
        language = with_bridge(self._language)
        directions = [Direction(language, self._folder, source, target) for source in typed]
        possible = [each for each in directions if each.steps]
        by_rule = [each for each in possible if not each.needs_guessing]
        # A table that guesses is slow to load, so only one is.
        ordered = sorted(by_rule or possible, key=lambda each: len(each.steps))
        ways = [(each.source, each.converter()) for each in ordered[: len(by_rule) or 1]]
        return max(ways, key=lambda way: way[1].exact, default=None)


def _left_over(text: str, source: Script, target: Script, converter: Converter) -> list[str]:
    """What a conversion left of the source script: letters, marks and its own punctuation."""
    own, wanted = ("".join(rf"\p{{scx={n}}}" for n in s.unicode_scripts) for s in (source, target))
    left = foreign_letters(text, target)
    if own and own != wanted:
        signs = rf"[[\p{{L}}\p{{M}}\p{{P}}]&&[{own}]--[{wanted}\p{{scx=Latin}}]]"
        left += regex.findall(signs, text, regex.V1)
        if not target.is_latin:
            left += [each for each in _SPELLING_SIGN.findall(text) if each not in converter.known]
    return list(dict.fromkeys(each.lower() for each in left))
