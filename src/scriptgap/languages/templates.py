"""A language's questions, in which `{plural}` and the like stand for forms of a word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from scriptgap.files.rows import CellError, column_name, quoted
from scriptgap.languages.lexicon import PLAIN, Word
from scriptgap.languages.records import Language
from scriptgap.languages.wording_tables import (
    ENGLISH_COLUMN,
    SLOT,
    Draft,
    Text,
    find_tables,
    read_rows,
)

SIDES = ("left", "right", "above", "below")
# The option of a counting question, where that is more than the bare number.
AMOUNT = "amount"

_ABOUT_A_WORD = ("colour", "counting", "position")
_ABOUT_THE_PICTURE = ("naming", "odd-one-out", "analogy", "culture", "sign")
_NUMBER_SLOT = "number"


@dataclass(frozen=True, slots=True)
class Template:
    kind: str
    # A class of words, or a side.
    about: str
    # The gender of the words that it agrees with; empty for any.
    gender: str
    text: Text

    @property
    def is_worded(self) -> bool:
        return bool(self.text.keys() - {ENGLISH_COLUMN})

    def lacking_forms(self, word: Word) -> set[str]:
        """The forms that it names, and that the word lacks in some script or in English."""
        forms = {**word.forms, PLAIN: word.text}
        return {
            form
            for script, sentence in self.text.items()
            for form in map(column_name, SLOT.findall(sentence))
            if script not in forms.get(form, {})
        }

    def fill(self, word: Word, number: Text | None = None) -> Text | None:
        """The sentence about `word`, or None if it has another gender or lacks a form."""
        if self.gender not in ("", word.gender):
            return None
        forms = {**word.forms, PLAIN: word.text, _NUMBER_SLOT: number or {}}
        filled = {}
        for script, sentence in self.text.items():
            parts = SLOT.split(sentence)
            parts[1::2] = [forms.get(column_name(slot), {}).get(script, "") for slot in parts[1::2]]
            if not all(parts[1::2]):
                return None
            is_draft = any(isinstance(each, Draft) for each in (sentence, *parts))
            filled[script] = Draft("".join(parts)) if is_draft else "".join(parts)
        return filled


def load_templates(folder: Path, language: Language) -> list[Template]:
    """The templates as they were typed, so one may lack some scripts, or all."""
    templates = []

    def take(cells: Mapping[str, str], wording: Text) -> None:
        kind = column_name(cells["kind"]).replace("_", "-")
        template = Template(
            kind, column_name(cells["about"]), column_name(cells["gender"]), wording
        )
        if template.is_worded:
            _check(template, [script for script in language.scripts if script in wording])
        templates.append(template)

    for table in find_tables(folder, "templates"):
        read_rows(table, ("kind", "about", "gender"), language, take)
    return templates


def _check(template: Template, scripts: Sequence[str]) -> None:
    kinds = (*_ABOUT_A_WORD, *_ABOUT_THE_PICTURE, AMOUNT)
    if template.kind not in kinds:
        raise CellError(f"no kind {quoted(template.kind)}; the kinds are {', '.join(kinds)}")
    if ENGLISH_COLUMN not in template.text:
        raise CellError(f"no wording in {ENGLISH_COLUMN}")
    if template.kind == "position" and template.about not in SIDES:
        raise CellError(f"about must be one of {', '.join(SIDES)}")
    if template.kind == "culture" and not template.about:
        raise CellError("about must name the class of the words that are asked for")
    slots = {}
    for name, sentence in template.text.items():
        if regex.search(r"[{}]", SLOT.sub("", sentence)):
            raise CellError(f"{name} has a brace without its partner, or a doubled one")
        slots[name] = {column_name(slot) for slot in SLOT.findall(sentence)}
        if slots[name] and template.kind in _ABOUT_THE_PICTURE:
            raise CellError(f"{name} names a form, but a {template.kind} question holds no word")
        if not slots[name] and template.kind == "position":
            raise CellError(f"{name} must name the thing in the middle, as in {{{PLAIN}}}")
        if (_NUMBER_SLOT in slots[name]) != (template.kind == AMOUNT):
            raise CellError(f"{name}: {{{_NUMBER_SLOT}}} belongs in every {AMOUNT}, and only there")
    if any(slots[script] != slots[scripts[0]] for script in scripts):
        raise CellError("the scripts name different forms, so they would not say the same")
