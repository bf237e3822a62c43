"""Finding the header in a grid of cells, which is what CSV files and workbooks share."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from scriptgap.errors import InputError
from scriptgap.files import limits
from scriptgap.files.rows import Row, by_column, column_name, is_blank, missing_columns, quotes

# A row's number and its cells.
GridRow = tuple[int, Sequence[object]]

# The header is looked for among this many rows that are not empty.
_SEARCHED_ROWS = 50


def filled_lines(file: str, grid: Iterable[Sequence[object]]) -> Iterator[GridRow]:
    for number, cells in enumerate(grid, 1):
        if number > limits.ROWS:
            raise limits.past_limit(file, "the file has too many rows", limits.ROWS)
        if not is_blank(cells):
            yield number, cells


def find_header(lines: Iterable[GridRow], required: Collection[str]) -> GridRow:
    """The first row that holds the required columns, or else the one that comes nearest."""
    nearest: GridRow = (0, ())
    nearness = (-1, False)
    for line in islice(lines, _SEARCHED_ROWS):
        known, columns = header_score(line[1], required)
        # Prefer a row with several cells: one that stands alone is likely a title.
        if (known, columns > 1) > nearness:
            nearest, nearness = line, (known, columns > 1)
        if nearness == (len(required), True):
            break
    return nearest


def header_score(cells: Sequence[object], required: Collection[str]) -> tuple[int, int]:
    """How many of the required columns a row names, and how many columns in all."""
    names = set(_names(cells[: limits.COLUMNS])) - {""}
    return len(names.intersection(required)), len(names)


def rows_under(
    file: str, header: GridRow, lines: Iterable[GridRow], required: Collection[str], *, ragged: bool
) -> Iterator[Row]:
    """The rows below the header. `ragged` allows cells to the right of its last column."""
    start, written = header
    if len(written) > limits.COLUMNS and not is_blank(written[limits.COLUMNS :]):
        raise limits.past_limit(file, f"the header has {len(written):,} columns", limits.COLUMNS)
    names = _names(written[: limits.COLUMNS])
    if not set(required) <= set(names):
        raise missing_columns(file, required, names)
    headings = {name: str(text) for name, text in zip(names, written, strict=False) if name}
    distinct = len(headings) == len(names)
    for number, cells in lines:
        if number <= start:
            continue
        if len(cells) > len(names) and not ragged and not is_blank(cells[len(names) :]):
            extra = quotes((str(cell) for cell in cells[len(names) : len(names) + 3]), 3)
            raise InputError(
                f"{file}, row {number}: {len(cells):,} cells under {len(names)} headings, with "
                f'{extra} left over. Put "double quotes" around text that holds the separator.'
            )
        named = dict(zip(names, cells, strict=False)) if distinct else by_column(names, cells)
        # `filled_lines` dropped the blank lines, but all of a line's text may lack a heading.
        if len(named) == len(cells) or not is_blank(named.values()):
            index = None if names[0] else cells[0]
            yield Row(file=file, number=number, cells=named, headings=headings, index=index)


def _names(cells: Sequence[object]) -> list[str]:
    return [column_name(cell) if isinstance(cell, str) else "" for cell in cells]
