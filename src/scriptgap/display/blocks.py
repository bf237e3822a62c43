"""What a report is made of. The page, the figures and the tables all draw these records."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain
from typing import TypedDict

from scriptgap.display.text import UNANSWERED, UNIT_NAMES, Doubt, Number, legend
from scriptgap.languages.records import Script

TableCell = str | Number


@dataclass(frozen=True, kw_only=True)
class _Titled:
    # It becomes a file's name.
    name: str
    title: str = ""
    explanation: str = ""

    def _as_table(self, columns: Sequence[str], rows: Sequence[Sequence[TableCell]]) -> "Table":
        titles = {each.name: getattr(self, each.name) for each in fields(_Titled)}
        return Table(**titles, columns=columns, rows=rows)


@dataclass(frozen=True, kw_only=True)
class Table(_Titled):
    """Each row opens with its label."""

    columns: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    # Detail that the page keeps closed until it is asked for.
    folded: bool = False

    @property
    def legend(self) -> str:
        return legend(chain.from_iterable(self.rows))

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows)


class _Cells(TypedDict):
    columns: list[str]
    rows: list[Sequence[TableCell]]


def in_columns(*columns: tuple[str, Iterable[TableCell]]) -> _Cells:
    """A table's columns and rows, from each heading with its cells."""
    headings, cells = zip(*columns, strict=True)
    return _Cells(columns=list(headings), rows=list(zip(*cells, strict=True)))


@dataclass(frozen=True)
class Point:
    label: str
    number: Number
    # What this figure would be with no effect, drawn as a mark on the same line.
    baseline: float | None = None
    # A figure given for comparison is drawn hollow.
    aside: bool = False
    # A few words under the label, in parts if some are links.
    remark: str | tuple[str, ...] = ""

    @property
    def baseline_number(self) -> Number:
        return Number(self.baseline, self.number.unit)


@dataclass(frozen=True, kw_only=True)
class Chart(_Titled):
    """Figures on one scale, a line each: dots with intervals, or bars from zero."""

    # What the lines are, and what the scale measures.
    subject: str
    axis: str
    points: Sequence[Point]
    baseline_label: str | None = None
    bars: bool = False
    # The scale reaches at least this far.
    reach: float = 0.1
    # What the points' remarks are, as a table's column.
    remark_title: str = "Count"

    @property
    def legend(self) -> str:
        return legend(point.number for point in self.points)

    @property
    def axis_label(self) -> str:
        return self.axis + UNIT_NAMES.get(self.points[0].number.unit, "")

    @property
    def baseline_legend(self) -> str:
        """The baseline's name, with its value where that is the same on every line."""
        values = {str(point.baseline_number) for point in self.points if point.baseline is not None}
        return f"{self.baseline_label}" + (f": {values.pop()}" if len(values) == 1 else "")

    def ticks(self) -> list[float]:
        """Round values that span zero and everything drawn."""
        drawn = [0.0, self.reach]
        for point in self.points:
            marks = (point.number.value, point.number.low, point.number.high, point.baseline)
            drawn += [mark for mark in marks if mark is not None and math.isfinite(mark)]
        low, high = min(drawn), max(drawn)
        decade = 10 ** math.floor(math.log10((high - low) / 5))
        step = next(decade * size for size in (1, 2, 5, 10) if decade * size * 5.01 >= high - low)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return [count * step for count in range(first, last + 1)]

    def tick_label(self, tick: float) -> str:
        return f"{round(tick * self.points[0].number.scale, 6):zg}"

    def table(self) -> Table:
        labels, numbers = [p.label for p in self.points], [p.number for p in self.points]
        columns: list[tuple[str, Sequence[TableCell]]] = [
            (self.subject, labels),
            (self.axis, numbers),
        ]
        if self.baseline_label:
            columns.append((self.baseline_label, [point.baseline_number for point in self.points]))
        if any(remarks := ["".join(point.remark) for point in self.points]):
            columns.append((self.remark_title, remarks))
        return self._as_table(**in_columns(*columns))


@dataclass(frozen=True)
class Heatmap:
    """A table whose first `shaded` columns of figures are tinted by their side of `centre`."""

    grid: Table
    column_title: str
    shaded: int
    centre: float
    # The value at which the tint is the deepest orange, unless a cell lies further out. Blue lies
    # as far on the other side.
    worst: float
    orange_means: str
    blue_means: str | None = None

    def depth(self, cell: TableCell) -> float:
        """From -1, the deepest orange, to 1, the deepest blue."""
        if isinstance(cell, str) or cell.value is None or cell.undermined:
            return 0.0
        steps, (lowest, highest) = self._steps(cell.value), self._extent
        return steps / (highest if steps > 0 else -lowest)

    def _steps(self, value: float) -> float:
        return (value - self.centre) / (self.centre - self.worst)

    @cached_property
    def _extent(self) -> tuple[float, float]:
        cells = (cell for row in self.grid.rows for cell in row[1 : self.shaded + 1])
        values = (cell.value for cell in cells if isinstance(cell, Number))
        steps = [-1.0, 1.0, *(self._steps(value) for value in values if value is not None)]
        return min(steps), max(steps)

    def table(self) -> Table:
        return self.grid


@dataclass(frozen=True, kw_only=True)
class Pairwise(_Titled):
    """Which of several things is shown to exceed which: a numbered row and column for each."""

    # What the things are, and what it means that one exceeds another.
    subject: str
    relation: str
    labels: Sequence[str]
    # By row and column: 1 where the row's is shown to be the larger, and -1 the smaller.
    signs: Mapping[tuple[int, int], int]
    # The pairs whose difference is not shown because replies with no answer can explain it.
    doubts: Mapping[tuple[int, int], Doubt]

    @property
    def legend(self) -> str:
        return legend(Number(None, "p", doubt=doubt) for doubt in self.doubts.values())

    def symbol(self, row: int, column: int) -> str:
        if doubt := self.doubts.get((row, column)):
            return UNANSWERED[doubt][1]
        return {1: ">", -1: "<", 0: ""}[self.signs.get((row, column), 0)]

    def table(self) -> Table:
        def exceeded(row: int) -> str:
            columns = (at for at in range(len(self.labels)) if self.signs.get((row, at)) == 1)
            return ", ".join(str(at + 1) for at in columns) or "None"

        rows = [[f"{at + 1}. {label}", exceeded(at)] for at, label in enumerate(self.labels)]
        return self._as_table([self.subject, self.relation], rows)


@dataclass(frozen=True)
class Remarks:
    """Sentences, each under a few words that say what it is about."""

    title: str
    entries: Sequence[tuple[str, str]]
    # The language tag of sentences that are a model's own words.
    language: str | None = None


@dataclass(frozen=True)
class SideBySide:
    """One item's reasoning: a row a step, a column a script."""

    title: str
    scripts: Sequence[Script]
    steps: Sequence[tuple[str, Sequence[str]]]
    outcomes: Sequence[str]
    # The index of the step at which the paths part.
    parting: int | None
    opened: bool


@dataclass(frozen=True)
class Code:
    """Lines to copy."""

    title: str
    text: str


Block = str | Table | Chart | Heatmap | Pairwise | Remarks | SideBySide | Code


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    blocks: Sequence[Block]
