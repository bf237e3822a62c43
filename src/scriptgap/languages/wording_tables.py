"""What the tables of words and of templates share: a column for each script."""

import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path

import regex

from scriptgap.errors import InputError, log
from scriptgap.files.rows import CellError, Row, column_name, quoted, quotes
from scriptgap.files.tables import read_table
from scriptgap.languages.belonging import foreign_letters
from scriptgap.languages.records import Language
from scriptgap.languages.registry import find_script

ENGLISH_COLUMN = "english"
# One spreadsheet with all of a language's tables, as `language new` writes it.
WORKBOOK = "language.xlsx"
# Columns that are there for the speaker alone.
DRAWING_COLUMN, EMOJI_COLUMN, NOTE_COLUMN = _FOR_THE_EYE = ("drawing", "emoji", "note")

# The same words in each script, and in English.
Text = Mapping[str, str]
# A place in a sentence for a form of a word.
SLOT = regex.compile(r"\{([^{}]+)\}")

_SUFFIXES = (".tsv", ".csv", ".xlsx")
_FAULTS_SHOWN = 20


class Draft(str):
    """Text that rests on an inexact conversion."""


def find_table(folder: Path, name: str) -> Path | None:
    """The folder's table of this name, in whichever format it was saved."""
    names = [name + suffix for suffix in _SUFFIXES]
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{folder} holds {quotes(path.name for path in found)}. Keep one.")
    return found[0] if found else None


def find_tables(folder: Path, name: str) -> list[Path]:
    """The folder's workbook, and then its table of this name. Either may be absent."""
    workbook = [folder / WORKBOOK] if (folder / WORKBOOK).is_file() else []
    return [*workbook, *filter(None, [find_table(folder, name)])]


def read_rows(
    path: Path,
    columns: tuple[str, ...],
    language: Language,
    take: Callable[[Mapping[str, str], Text], None],
) -> None:
    """Give `take` each row's `columns` and its wording, and refuse all faulty rows at once.

    The first of `columns` is required. The wording holds the cells that are filled in.
    """
    faults = []
    scripts_by_column: dict[str, str | None] = {}
    for row in read_table(path, columns[:1]):
        for column, heading in row.headings.items():
            if column not in scripts_by_column:
                scripts_by_column[column] = _script_of(heading, language)
        try:
            wording = _wording(row, scripts_by_column)
            _check_columns(wording, language)
            take({column: row.text(column).strip() for column in columns}, wording)
        except CellError as error:
            faults.append(f"{row.unit} {row.number}: {error}")
    place = f"{path}, the sheet with the column {columns[0]}," if path.name == WORKBOOK else path
    refuse(place, faults)
    unknown = [name for name, script in scripts_by_column.items() if not script]
    if unread := [name for name in unknown if name not in (*columns, *_FOR_THE_EYE)]:
        log.warning("%s: these columns are not read: %s.", path, quotes(unread))


def refuse(path: Path | str, faults: list[str]) -> None:
    if len(faults) > _FAULTS_SHOWN:
        faults = [*faults[:_FAULTS_SHOWN], f"and {len(faults) - _FAULTS_SHOWN:,} more"]
    if faults:
        raise InputError("\n  ".join([f"{path} cannot be used:", *faults]))


def _script_of(heading: str, language: Language) -> str | None:
    if column_name(heading) == ENGLISH_COLUMN:
        return ENGLISH_COLUMN
    return find_script(language.scripts, heading.strip(), language)


def _wording(row: Row, scripts_by_column: Mapping[str, str | None]) -> Text:
    wording: dict[str, str] = {}
    for column, script in scripts_by_column.items():
        text = unicodedata.normalize("NFC", " ".join(row.text(column).split())) if script else ""
        # People type a dash or a question mark where they have no word.
        is_typed = regex.search(r"[^\p{P}\p{C}\s]", text)
        if script and is_typed and wording.setdefault(script, text) != text:
            raise CellError(f"two columns give different wordings for {script}")
    return wording


def _check_columns(wording: Text, language: Language) -> None:
    """Text in the wrong column would be copied unconverted, and the scripts would be alike."""
    if wording.keys() >= language.scripts.keys():
        return
    for name, script in language.scripts.items():
        letters = regex.findall(r"[\p{LC}\p{Lo}]", SLOT.sub("", wording.get(name, "")))
        if letters and all(foreign_letters(letter, script) for letter in letters):
            raise CellError(
                f"{quoted(wording[name])} is not in {name}. Move it to its script's column, or "
                "type it under every script"
            )
