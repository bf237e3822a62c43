"""XLSX. Cells are read with their number formats, since a typed 50% or 07 is stored as a number."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from scriptgap.errors import InputError
from scriptgap.files import limits
from scriptgap.files.grid import filled_lines, find_header, header_score, rows_under
from scriptgap.files.rows import Row, Unreadable, number_text, quotes

_RETYPE = "Format the column as Text and type the cell again."
_INDEX = "xl/workbook.xml"
_MEDIA = re.compile("xl/media/.+")
_UNCOMPUTED = b'fullCalcOnLoad="1"'
# In a number format, "[$-409]" names a locale.
_CURRENCY = re.compile(r"[€£¥₹]|\$(?!-)")
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f])_")


def workbook_rows(path: Path, required: Collection[str]) -> Iterator[Row]:
    """The rows of the one visible sheet that has the required columns."""
    file = str(path)
    with _damage_named(file), closing(_open(path)) as workbook:
        sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        headers = [find_header(filled_lines(file, _grid(file, s)), required) for s in sheets]
        known = [header_score(cells, required)[0] for _, cells in headers]
        full = [sheet.title for sheet, n in zip(sheets, known, strict=True) if n == len(required)]
        if required and len(full) > 1:
            raise InputError(
                f"{file}: the sheets {quotes(full)} each hold a table with these columns. "
                "Put all rows on one sheet, or hide the other sheets."
            )
        if required and len(sheets) > 1 and not any(known):
            raise InputError(f"{file}: no column {quotes(required)} on any of its sheets.")
        best = max(range(len(sheets)), key=lambda n: (known[n], bool(headers[n][1])))
        lines = filled_lines(file, _grid(file, sheets[best]))
        yield from rows_under(file, headers[best], lines, required, ragged=True)


def sheet_rows(path: Path, title: str, column: str) -> Iterator[Row]:
    """The rows of each sheet with this title in any case, and of each shown one with `column`."""
    with _damage_named(str(path)), closing(_open(path)) as workbook:
        for sheet in workbook.worksheets:
            file = f"{path}, sheet {sheet.title}"
            header = find_header(filled_lines(file, _grid(file, sheet)), [column])
            has_column = sheet.sheet_state == "visible" and header_score(header[1], [column])[0]
            if has_column or sheet.title.strip().casefold() == title:
                lines = filled_lines(file, _grid(file, sheet))
                yield from rows_under(file, header, lines, (), ragged=True)


def pasted_pictures(path: Path) -> int:
    """How many pictures a workbook holds, in its cells or over them. Other files hold none."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return 0
    with _damage_named(str(path)), zipfile.ZipFile(path) as archive:
        return sum(bool(_MEDIA.fullmatch(name)) for name in archive.namelist())


@contextmanager
def _damage_named(file: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # A zip of XML files can be wrong in many unrelated ways.
        raise InputError(
            f"{file}: not a readable .xlsx workbook; it is damaged, has a password or is in "
            "another format. Open it in a spreadsheet and save it as .xlsx with no password."
        ) from error


def _open(path: Path) -> Any:
    import openpyxl

    data = BytesIO(limits.read_bytes(path))
    with zipfile.ZipFile(data) as archive:
        # zipfile stops at the size that a member declares, so these cannot be understated.
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > limits.UNPACKED_WORKBOOK_BYTES:
            amount = f"the workbook unpacks to {unpacked:,} bytes"
            raise limits.past_limit(path, amount, limits.UNPACKED_WORKBOOK_BYTES)
        # A library that writes a formula cannot compute it, and stores 0 or nothing as its value.
        computed = _INDEX not in archive.namelist() or _UNCOMPUTED not in archive.read(_INDEX)
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(data, read_only=True, data_only=computed, keep_links=False)


def _grid(file: str, sheet: Any) -> Iterator[list[object]]:
    # The size that a sheet declares is often wrong, and rows would be cut or padded to it.
    sheet.reset_dimensions()
    rows, cells = sheet.iter_rows(), 0
    while True:
        # openpyxl warns of features that it would drop on saving, and nothing is saved here.
        with warnings.catch_warnings(action="ignore"):
            row = next(rows, None)
        if row is None:
            return
        cells += len(row)
        if cells > limits.CELLS:
            raise limits.past_limit(file, "the sheet has too many cells", limits.CELLS)
        yield ["" if cell.value is None else _shown(cell) for cell in row]


def _shown(cell: Any) -> str | Unreadable:
    value = cell.value
    if cell.data_type == "e":
        return Unreadable(f"holds the spreadsheet's error {value!r}. {_RETYPE}")
    if cell.data_type == "f":
        return Unreadable(
            "was saved as a formula that has no value yet. If it is one, open the workbook in a "
            "spreadsheet and save it; if it is text that starts with =, write CSV or JSON instead."
        )
    if isinstance(value, str):
        # XML cannot hold control characters, so a workbook spells them out.
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value) if "_x" in value else value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if not isinstance(value, int | float):
        return Unreadable(f"was turned into a date or time ({value}) by the spreadsheet. {_RETYPE}")
    if abs(value) >= 1e15:
        return Unreadable(f"is a number too long for a spreadsheet to keep whole. {_RETYPE}")
    style = cell.number_format or ""
    if "?/" in style:
        return Unreadable(f"was turned into a decimal ({value}) by the spreadsheet. {_RETYPE}")
    if _CURRENCY.search(style):
        return Unreadable(f"was turned into a number ({value}) without its currency. {_RETYPE}")
    if re.fullmatch(r"[#,0.]+%", style):
        return number_text(value * 100) + "%"
    if re.fullmatch("00+", style):
        return number_text(value).zfill(len(style))
    return number_text(value)
