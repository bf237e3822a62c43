"""A row of a user's file, whatever the file's format."""

import re
import unicodedata
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from scriptgap.errors import InputError
from scriptgap.files import limits

_YES_OR_NO = dict.fromkeys(("true", "yes", "y", "x", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "0", ""), False
)
_LISTED_FAULTS = 200


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A cell whose text is lost. It is a fault only in a column that is used."""

    cause: str


@dataclass(slots=True)
class Row:
    """Cells by `column_name`. Only JSON and Parquet give cells that are not text."""

    file: str
    # Counted as the user's editor counts them: a spreadsheet's rows, a JSON file's lines.
    number: int
    cells: Mapping[str, Any]
    # Each column's heading as it was written.
    headings: Mapping[str, str]
    unit: str = "row"
    # The first cell, if its column has no heading: that is where pandas writes its index.
    index: object = None

    @property
    def place(self) -> str:
        return f"{self.file}, {self.unit} {self.number}"

    def text(self, column: str) -> str:
        """The cell as written, or "" where it is empty or the column is absent."""
        try:
            return as_text(self.cells.get(column), column)
        except CellError as error:
            raise InputError(f"{self.place}: {error}") from None


class CellError(InputError):
    """A cell cannot be used. Whoever catches this adds where it is."""


def as_text(value: object, name: str) -> str:
    if isinstance(value, str):
        if len(value) > limits.CELL_CHARACTERS:
            amount = f"{name} has {len(value):,} characters"
            raise CellError(f"{amount}; the limit is {limits.CELL_CHARACTERS:,}.")
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, int | Decimal):
        return str(value)
    if isinstance(value, Unreadable):
        raise CellError(f"{name} {value.cause}")
    kind = "an object" if isinstance(value, dict) else f"a {type(value).__name__} value"
    raise CellError(f"{name} must be text, but is {kind}.")


def number_text(number: float) -> str:
    """A number as a spreadsheet shows it: 7, not 7.0. Data frames mark an empty cell as NaN."""
    return "" if number != number else f"{number:.15g}"


def label(text: str) -> str:
    """An id or another name, so that two that look the same are the same."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", re.sub("[\u200b\u200e\u200f\ufeff]", "", text))
    return " ".join(text.split())


def known_id(written: str, ids: Container[str]) -> str:
    """A data frame writes whole numbers with a point, as 3.0, once their column has had a gap."""
    if written in ids:
        return written
    whole = re.sub(r"(?<=\d)[.,]0+\Z", "", written)
    return whole if whole in ids else written


def quoted(text: str) -> str:
    """A user's text for a message: short, on one line, with no control characters."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def quotes(names: Iterable[str], most: int = 12) -> str:
    return first_few(list(names), most, quoted)


def first_few(names: Sequence[str], most: int, shown: Callable[[str], str] = str) -> str:
    """The first names, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shown, names[:most])) + more


def column_name(heading: str) -> str:
    """One name for "Image Path ", "image-path" and "imagePath": image_path."""
    return _column_name(heading[:200])


@lru_cache(maxsize=4096)
def _column_name(heading: str) -> str:
    plain = unicodedata.normalize("NFKC", heading)
    visible = "".join(char for char in plain if unicodedata.category(char) != "Cf")
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", visible)
    return re.sub(r'[\s_.:*#"-]+', "_", words).strip("_").casefold()


def by_column(names: Sequence[str], values: Iterable[Any]) -> dict[str, Any]:
    """Cells by column, where a heading that comes twice must not hide one of two values."""
    cells: dict[str, Any] = {}
    for name, value in zip(names, values, strict=False):
        if cells.get(name) in (None, ""):
            cells[name] = value
        elif value not in (None, "", cells[name]):
            cells[name] = Unreadable("comes twice, with different values. Rename or delete one.")
    cells.pop("", None)
    return cells


def yes_or_no(text: str) -> bool | None:
    """A cell that is ticked or not, as people type that. None for any other text."""
    return _YES_OR_NO.get(text.strip().lower())


def names_in(text: str) -> list[str]:
    """The names that a cell lists: "a, b", "a | b", or a list as a program prints it."""
    return [name for part in re.split(r"""[,;|/\n\[\]'"]""", text) if (name := label(part))]


def is_blank(cells: Iterable[object]) -> bool:
    # This runs for every row of a table, and a loop is three times as fast as `any`.
    for cell in cells:  # noqa: SIM110
        if cell.strip() if isinstance(cell, str) else cell is not None:
            return False
    return True


def missing_columns(file: object, required: Collection[str], found: Iterable[str]) -> InputError:
    present = [name for name in found if name]
    missing = [name for name in required if name not in present]
    has = f"it has {quotes(present)}" if present else "the file is empty"
    return InputError(f"{file}: no column {quotes(missing)}; {has}.")


def refusal(subject: str, faults: Sequence[str]) -> InputError:
    """One error for all of a file's faults, so that they can be mended in one sitting."""
    if len(faults) == 1:
        return InputError(faults[0])
    lines = list(faults[:_LISTED_FAULTS])
    if len(faults) > len(lines):
        lines.append(f"and {len(faults) - len(lines):,} more.")
    return InputError("\n  ".join([f"{subject} has {len(faults):,} faults:", *lines]))
