"""The rows of a new language's spreadsheet: blank, or filled in from a bundled language."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from scriptgap.benchmarks.items import CONTROL
from scriptgap.files.tables import read_table
from scriptgap.languages.folders import DATA
from scriptgap.languages.lexicon import ROLES, WORD_COLUMNS
from scriptgap.languages.wording_tables import (
    DRAWING_COLUMN,
    EMOJI_COLUMN,
    ENGLISH_COLUMN,
    NOTE_COLUMN,
    find_tables,
)

WORDING = tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))
# No script may take the name of another column.
RESERVED_NAMES = (
    *(CONTROL, ENGLISH_COLUMN, DRAWING_COLUMN, EMOJI_COLUMN, NOTE_COLUMN),
    *(*WORD_COLUMNS, "kind", "about"),
)

Cells = dict[str, str]


def word_rows(bundled: Path | None) -> list[Cells]:
    """Each shared concept with its forms, and then the language's own things."""
    shared = _by_concept(_rows(DATA / "concepts.tsv", "concept"))
    own = _by_concept(_tables(bundled, "words", "concept") if bundled else _suggested_things())
    rows = []
    for concept in shared | own:
        plain, *forms = shared.get(concept) or own[concept]
        english = plain.get(ENGLISH_COLUMN) or plain["concept"]
        given = own.get(concept) or [{"concept": plain["concept"]}]
        if not bundled:
            given = [*given, *_form_rows(plain, forms, english)]
        for row in given:
            picture = row.get("picture") or plain.get("picture", "")
            shown = {DRAWING_COLUMN: picture}
            if not row.get("form"):
                shown[ENGLISH_COLUMN] = english
                shown[EMOJI_COLUMN] = "" if picture.isascii() else picture
            shown[NOTE_COLUMN] = WORDING["notes"].get(row.get("form") or plain.get("class"), "")
            rows.append(shown | row)
    return rows


def sentence_rows(bundled: Path | None) -> list[Cells]:
    if bundled:
        return list(_tables(bundled, "templates", "kind"))
    columns = ("kind", "about", ENGLISH_COLUMN, NOTE_COLUMN)
    return [dict(zip(columns, row, strict=True)) for row in WORDING["sentences"]]


def _form_rows(plain: Cells, forms: list[Cells], english: str) -> Iterator[Cells]:
    yield from forms
    if {ROLES["colour"], ROLES["position"]}.intersection(plain.get("roles", "").split()):
        yield {"concept": plain["concept"], "form": "oblique", ENGLISH_COLUMN: english}


def _suggested_things() -> Iterator[Cells]:
    for row in WORDING["culture"]:
        yield dict(zip(("concept", "class", "picture", "like"), row, strict=True))


def _by_concept(rows: Iterator[Cells]) -> dict[str, list[Cells]]:
    concepts: dict[str, list[Cells]] = {}
    for row in rows:
        concepts.setdefault(row["concept"].casefold(), []).append(row)
    return concepts


def _tables(folder: Path, name: str, key: str) -> Iterator[Cells]:
    for table in find_tables(folder, name):
        yield from _rows(table, key)


def _rows(table: Path, key: str) -> Iterator[Cells]:
    for row in read_table(table, [key]):
        yield {column: text for column in row.headings if (text := row.text(column))}
