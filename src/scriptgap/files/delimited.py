"""CSV and TSV."""

import csv
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from scriptgap.errors import InputError
from scriptgap.files import limits
from scriptgap.files.grid import GridRow, filled_lines, find_header, header_score, rows_under
from scriptgap.files.rows import Row
from scriptgap.files.text import lines, read_text

_SEPARATORS = ",\t;|"
_SEARCHED_CHARACTERS = 200_000

# What a spreadsheet would run as a formula. A signed number is harmless.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![+-]\d+(?:\.\d+)?\Z)[=+\-@])")


def defuse(text: str) -> str:
    """Keep text from running as a formula, by the apostrophe that spreadsheets use for it."""
    return "'" + text if _FORMULA.match(text) else text


def _restore(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def delimited_rows(path: Path, required: Collection[str], spare_columns: int = 0) -> Iterator[Row]:
    """`spare_columns` is how many cells a row may have beyond the header's last."""
    text = read_text(path)
    file = str(path)
    top = text[:_SEARCHED_CHARACTERS]
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    # The separator is the one under which the file has the header that is looked for.
    headers = {mark: _header(file, top, mark, required) for mark in _SEPARATORS}
    separator = max(headers, key=lambda mark: header_score(headers[mark][1], required))
    if text.count(separator) > limits.CELLS:
        raise limits.past_limit(file, "the file has too many cells", limits.CELLS)

    start, headings = headers[separator]
    spaced = len(headings) > 1 and all(str(cell).startswith(" ") for cell in headings[1:])
    if separator == "\t" and _is_one_row_a_line(text, start, len(headings)):
        grid = _split_at_tabs(text)
    else:
        grid = _parse(file, text, separator, start, spaced)
    if "'" in text:
        grid = ([_restore(cell) for cell in cells] for cells in grid)
    # Files that were joined end to end repeat their header.
    rows = (line for line in filled_lines(file, grid) if line[1] != headings)
    header = start, [*headings, *(f"spare {number}" for number in range(spare_columns))]
    return rows_under(file, header, rows, required, ragged=False)


def _header(file: str, top: str, separator: str, required: Collection[str]) -> GridRow:
    return find_header(filled_lines(file, csv.reader(lines(top), delimiter=separator)), required)


def _parse(file: str, text: str, separator: str, header: int, spaced: bool) -> Iterator[list[str]]:
    source = lines(text)
    # What stands above the header is not data, so its quotes need not be well formed.
    above = csv.reader(source, delimiter=separator)
    for _ in range(header):
        yield next(above)
    number = header
    try:
        for cells in csv.reader(source, delimiter=separator, skipinitialspace=spaced, strict=True):
            number += 1
            yield cells
    except csv.Error as error:
        place = f"{file}, row {number + 1}"
        if "field limit" in str(error):
            raise limits.past_limit(place, "a cell is too long", limits.CELL_CHARACTERS) from None
        raise InputError(
            f"{place}: a quotation mark is not closed, or the file is cut short. A cell that "
            'starts with " must end with ", and each " inside it must be doubled.'
        ) from None


def _is_one_row_a_line(text: str, header: int, columns: int) -> bool:
    """Whether every line is a whole row. Programs often write TSV with no quoting at all."""
    for number, line in enumerate(lines(text), 1):
        if number > limits.ROWS:
            return False
        if number >= header and line.strip() and line.count("\t") != columns - 1:
            return False
    return True


def _split_at_tabs(text: str) -> Iterator[list[str]]:
    for line in lines(text):
        yield [_unquote(cell) for cell in line.rstrip("\r\n").split("\t")]


def _unquote(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', ""):
        return cell[1:-1].replace('""', '"')
    return cell
