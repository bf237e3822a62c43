"""CVQA: questions on pictures, in one table for all languages, each with its English."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from scriptgap.errors import InputError
from scriptgap.files.rows import Row, quoted
from scriptgap.importers.layout import Layout, with_cells


def _of_one_subset(rows: Iterable[Row], path: Path) -> Iterator[Row]:
    first = None
    for row in rows:
        subset = row.text("subset")
        if subset != (first := first or subset):
            raise InputError(
                f"{row.place}: the subset is {quoted(subset)} here, but {quoted(first)} before. "
                "Choose one language with --where subset=NAME."
            )
        # An id is its picture's, then "_" and the question's number.
        yield with_cells(row, picture_id=row.text("id").rpartition("_")[0])


LAYOUT = Layout(
    name="CVQA",
    columns=("id", "subset", "question", "options", "label"),
    fields={
        "id": "id",
        "group": "picture_id",
        "category": "category",
        "image": "image",
        "question": "question",
        "options": "options",
        "index0": "label",
        "english_question": "translated_question",
        "english_options": "translated_options",
    },
    prepare=_of_one_subset,
)
