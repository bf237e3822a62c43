"""Which columns of a table hold which parts of an item. `--map` says the same for any table."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_lowercase

from scriptgap.benchmarks.option_lists import split_options
from scriptgap.errors import InputError
from scriptgap.files.rows import Row, as_text, column_name, quoted, quotes

# Each field, with the columns that `guessed_map` takes for it.
FIELDS = {
    "id": r"id|.*_id|qid|uid|idx|index|key",
    "script": r"script",
    "context": r"context|.*passage|paragraph|hint",
    "question": r"question(?:_text)?|query|prompt|stem|text|sentence",
    "options": r"options|choices|(?:option|choice|opt|answer|mc_answer)?_?[a-h]|\D+[0-9]",
    "answer": r"answer(?:_?key|_text)?|correct.*|gold|label|target|solution",
    "index0": "",
    "index1": "",
    "image": r"image(?:_path|_file)?|img|picture|photo",
    "category": r"category|subject|topic",
    "group": r"group",
    "concept": r"concept",
    "homograph": r"homograph",
    "english_question": "",
    "english_options": "",
}
# The right option by its text or letter, or by its position from 0 or from 1.
ANSWERS = ("answer", "index0", "index1")


@dataclass(frozen=True, kw_only=True)
class Layout:
    name: str
    # The columns by which a file is recognised.
    columns: tuple[str, ...]
    # The column of each field. Several, between commas, are options or the parts of a key.
    fields: Mapping[str, str]
    # Adds the cells that the fields name and the file lacks.
    prepare: Callable[[Iterable[Row], Path], Iterable[Row]] = lambda rows, _: rows
    # Whether it is the user who says how the answer is written, and so may be mistaken.
    is_answer_mapped: bool = False

    def columns_of(self, field: str) -> list[str]:
        return self.fields[field].split(",") if field in self.fields else []

    def text(self, row: Row, field: str) -> str:
        """A key in several columns is joined by "#", and is empty if any part is."""
        parts = [as_text(row.cells.get(name), name).strip() for name in self.columns_of(field)]
        if field == "id":
            # A data frame writes 3 as 3.0 in a column that has had a gap.
            parts = [re.sub(r"^(\d+)\.0$", r"\1", part) for part in parts]
        return "#".join(parts) if all(parts) else ""

    def options(self, row: Row, field: str = "options") -> list[str]:
        cells = [row.cells.get(name) for name in self.columns_of(field)]
        if len(cells) == 1:
            [cell] = cells
            cells = cell if isinstance(cell, list) else [*split_options(as_text(cell, field))]
        options = [as_text(cell, "an option").strip() for cell in cells]
        while options and not options[-1]:
            options.pop()
        return options

    def with_map(self, mapped: Mapping[str, str]) -> "Layout":
        if not mapped.keys() & ANSWERS:
            return replace(self, fields={**self.fields, **mapped})
        kept = {name: column for name, column in self.fields.items() if name not in ANSWERS}
        return replace(self, fields=kept | dict(mapped), is_answer_mapped=True)


def with_cells(row: Row, **cells: object) -> Row:
    return replace(row, cells={**row.cells, **cells})


def pairs(flag: str, given: Sequence[str] | Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The two sides of each NAME=VALUE, with the name spelt as a column's."""
    texts = (f"{k}={v}" for k, v in given.items()) if isinstance(given, Mapping) else given
    for text in [given] if isinstance(given, str) else texts:
        name, _, value = text.partition("=")
        if not value.strip():
            raise InputError(f"{flag} {quoted(text)}: write it as NAME=VALUE.")
        yield column_name(name), value.strip()


def read_map(given: Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    mapped = {}
    for field, columns in pairs("--map", given):
        if field not in FIELDS:
            raise InputError(f"--map: no field {quoted(field)}. Use {quotes(FIELDS, len(FIELDS))}.")
        mapped[field] = ",".join(map(column_name, columns.split(",")))
    return mapped


def guessed_map(rows: Sequence[Row]) -> dict[str, str]:
    """The `--map` that the headings and the first rows suggest. It is shown, never applied."""
    free, guess = list(rows[0].headings), {}
    for field, pattern in FIELDS.items():
        if found := [name for name in free if re.fullmatch(pattern, name)]:
            found = found if field == "options" else found[:1]
            guess[field] = ",".join(found)
            free = [name for name in free if name not in found]
    answers = {str(row.cells.get(guess.get("answer", ""))).strip() for row in rows}
    if answers <= set(map(str, range(len(ascii_lowercase)))):
        guess["index0" if "0" in answers else "index1"] = guess.pop("answer")
    return guess
