"""Tables and prose as Markdown and CSV, in which a user's text stays text."""

import re
from collections.abc import Iterable

from scriptgap.display.blocks import Table, TableCell
from scriptgap.display.text import UNIT_NAMES, Number
from scriptgap.files.writing import Value
from scriptgap.reporting.console import printable


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def markdown_text(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$#&@]|:(?=//)|(?<=www)\.", r"\\\g<0>", one_line(text))
    return text.replace("<", "&lt;").replace(">", "&gt;")


def heading(table: Table) -> str:
    return table.title if table.title.endswith("?") else f"{table.title}."


def caption(table: Table) -> str:
    bounded = any(isinstance(cell, Number) and cell.interval for row in table.rows for cell in row)
    ranges = "Ranges are 95% intervals." * bounded
    return " ".join(filter(None, (table.explanation, ranges, table.legend)))


def markdown_table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    columns = range(len(table.columns))
    return (
        f"**{markdown_text(heading(table))}** {markdown_text(caption(table))}\n\n"
        + line(map(markdown_text, table.columns))
        + line("---:" if table.is_numeric(column) else "---" for column in columns)
        + "".join(
            line(markdown_text(cell if isinstance(cell, str) else cell.brief) for cell in row)
            for row in table.rows
        )
    )


def flat_table(table: Table) -> tuple[list[str], list[list[Value]]]:
    """Columns and rows for a spreadsheet: numbers as numbers, and each bound in its own column."""
    names: list[str] = []
    columns: list[list[Value]] = []
    for index, name in enumerate(table.columns):
        cells = [row[index] for row in table.rows]
        numbers = [cell for cell in cells if isinstance(cell, Number)]
        names.append(name + (UNIT_NAMES.get(numbers[0].unit, "") if numbers else ""))
        columns.append([cell if isinstance(cell, str) else _shown(cell, "value") for cell in cells])
        if any(number.interval for number in numbers):
            for bound in ("low", "high"):
                names.append(f"{name} {bound}")
                columns.append([_shown(cell, bound) for cell in cells])
    doubts = [
        ", ".join(sorted({c.doubt or "" for c in row if isinstance(c, Number)} - {""}))
        for row in table.rows
    ]
    if any(doubts):
        names.append("Doubt")
        columns.append(list(doubts))
    return names, [list(row) for row in zip(*columns, strict=True)]


def _shown(cell: TableCell, part: str) -> Value:
    if isinstance(cell, str) or (value := getattr(cell, part)) is None:
        return None
    return round(value) if cell.unit == "count" else float(f"{value * cell.scale:.6g}")
