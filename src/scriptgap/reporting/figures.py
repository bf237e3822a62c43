"""The page's charts again, as SVG and PDF for a paper. Lengths are in inches."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from scriptgap.display.blocks import Chart, Heatmap, Pairwise
from scriptgap.display.names import parts_of, told_apart
from scriptgap.files.writing import write_bytes
from scriptgap.reporting.canvas import Canvas, inches
from scriptgap.reporting.tables import one_line

_MUTED, _RULE = "#5a6169", "#e2dfd8"
_ACCENT, _SOFT, _WARM = "#1c5d99", "#9dbfdf", "#a8480b"
# The deepest orange, no tint and the deepest blue, each as red, green and blue.
_ORANGE, _PLAIN, _BLUE = map(bytes.fromhex, ("eea46a", "f5f4f1", "7aabda"))
# A figure fits a page's text width.
_WIDTH, _LINE, _MARGIN = 6.0, 0.3, 0.12
_TEXT_LINE, _NOTE_LINE, _NOTE_LETTER = 0.135, 0.115, 0.051
# In points.
_SMALL = 6.5


def write_figure(block: Chart | Heatmap | Pairwise, stem: Path) -> None:
    match block:
        case Chart():
            canvas = _chart(block)
        case Heatmap():
            canvas = _heatmap(block)
        case Pairwise():
            canvas = _pairwise(block)
    for kind in ("svg", "pdf"):
        write_bytes(Path(f"{stem}.{kind}"), canvas.render(kind))


def _wrapped(labels: Iterable[str], width: int) -> list[str]:
    """On two lines where that can be done, and on more where they would not be told apart."""
    wrapped = []
    for label in told_apart(list(map(one_line, labels)), 3 * width // 2):
        lines = [""]
        for part in parts_of(label):
            if lines[-1] and len(lines[-1] + part.rstrip()) > width:
                lines.append("")
            lines[-1] += part
        wrapped.append("\n".join(textwrap.fill(line, width + 1) for line in lines))
    return wrapped


@dataclass(frozen=True, kw_only=True)
class _Frame:
    """The part of a canvas that holds the rows."""

    left: float
    right: float
    top: float
    bottom: float
    # The height of a row.
    line: float

    def x(self, share: float) -> float:
        return self.left + share * (self.right - self.left)

    def y(self, row: int) -> float:
        return self.top + (row + 0.5) * self.line


def _framed(
    labels: Sequence[str],
    width: float,
    line: float,
    note: str,
    *,
    right: float,
    above: float,
    below: float,
    left: float = 0,
) -> tuple[Canvas, _Frame]:
    """A canvas with a labelled row for each label, from the top down, inside these margins.

    The note stands under the lower margin, wrapped to the figure's width.
    """
    notes = textwrap.wrap(note, int((width - 2 * _MARGIN) / _NOTE_LETTER))
    line = max(line, *(_TEXT_LINE * (label.count("\n") + 1) + 0.04 for label in labels))
    left, bottom = max(left, inches(labels)) + 2 * _MARGIN, above + len(labels) * line
    frame = _Frame(left=left, right=width - right, top=above, bottom=bottom, line=line)
    canvas = Canvas(width, bottom + below + len(notes) * _NOTE_LINE)
    for row, label in enumerate(labels):
        canvas.text(label, left - _MARGIN, frame.y(row), across="right")
    for number, text in enumerate(notes):
        y = bottom + below + number * _NOTE_LINE
        canvas.text(text, _MARGIN, y, across="left", size=_SMALL, colour=_MUTED)
    return canvas, frame


def _chart(chart: Chart) -> Canvas:
    values = [point.number.brief.replace("-", "−") for point in chart.points]
    labels = _wrapped((point.label for point in chart.points), 32)
    right = inches(values) + 2 * _MARGIN
    canvas, frame = _framed(
        labels, _WIDTH, _LINE, chart.legend, right=right, above=0.05, below=0.68
    )
    ticks = chart.ticks()

    def x(value: float) -> float:
        return frame.x((value - ticks[0]) / (ticks[-1] - ticks[0]))

    for tick in ticks:
        canvas.line(x(tick), frame.top, x(tick), frame.bottom, _RULE if tick else _MUTED, 0.6)
        label = chart.tick_label(tick).replace("-", "−")
        canvas.text(label, x(tick), frame.bottom + 0.04, down="top", colour=_MUTED)
    canvas.text(chart.axis_label, frame.x(0.5), frame.bottom + 0.2, down="top")

    has_interval = has_baseline = False
    for row, point in enumerate(chart.points):
        number, y, colour = point.number, frame.y(row), _MUTED if point.aside else _ACCENT
        canvas.text(values[row], frame.right + _MARGIN, y, across="left")
        if number.value is None:
            continue
        if chart.bars:
            start, end = sorted((x(0), x(number.value)))
            canvas.box(start, y - 0.08, end - start, 0.16, _SOFT)
        if number.low is not None and number.high is not None:
            has_interval = True
            canvas.line(x(number.low), y, x(number.high), y, colour, 1.2)
        if point.baseline is not None:
            has_baseline = True
            _baseline(canvas, x(point.baseline), y)
        if not chart.bars:
            canvas.dot(x(number.value), y, colour, hollow=point.aside)
    interval = "95% interval" * has_interval
    _key(canvas, frame.bottom + 0.5, interval, one_line(chart.baseline_legend) * has_baseline)
    return canvas


def _baseline(canvas: Canvas, x: float, y: float) -> None:
    canvas.line(x, y - 0.09, x, y + 0.09, _WARM, 1.5)


def _key(canvas: Canvas, y: float, interval: str, baseline: str) -> None:
    """What the two kinds of line mean, centred. One with no words is left out."""
    sample, indent = 0.22, 0.3
    first, second = (bool(text) * (indent + inches([text]) + 0.2) for text in (interval, baseline))
    x = (canvas.width - first - second) / 2
    if interval:
        canvas.line(x, y, x + sample, y, _ACCENT, 1.2)
        canvas.text(interval, x + indent, y, across="left")
    if baseline:
        _baseline(canvas, x + first + sample, y)
        canvas.text(baseline, x + first + indent, y, across="left")


def _tinted(canvas: Canvas, x: float, y: float, width: float, height: float, depth: float) -> None:
    """A cell around this place, from -1, the deepest orange, to 1, the deepest blue."""
    ends = zip(_PLAIN, _BLUE if depth > 0 else _ORANGE, strict=True)
    tint = bytes(round(plain + (deepest - plain) * abs(depth)) for plain, deepest in ends)
    width, height = width - 0.015, height - 0.015
    canvas.box(x - width / 2, y - height / 2, width, height, f"#{tint.hex()}")


def _heatmap(heatmap: Heatmap) -> Canvas:
    table = heatmap.grid
    labels = _wrapped((str(row[0]) for row in table.rows), 22)
    heads, corner = _wrapped(table.columns[1:], 12), table.columns[0]
    blue = f" Blue: {heatmap.blue_means}." if heatmap.blue_means else ""
    note = f"Orange: {heatmap.orange_means}.{blue} Ranges are 95% intervals. {table.legend}"
    left, wide = inches([*labels, corner]), max(0.82, inches(heads) + 0.08)
    width = left + 3 * _MARGIN + wide * len(heads)
    head = _TEXT_LINE * max(each.count("\n") + 1 for each in heads) + 0.1
    canvas, frame = _framed(
        labels, width, 0.45, note, left=left, right=_MARGIN, above=head + 0.2, below=0.16
    )
    middle, over = frame.left + wide * heatmap.shaded / 2, frame.top - 0.05
    canvas.text(heatmap.column_title, middle, frame.top - head, down="bottom", colour=_MUTED)
    canvas.text(corner, frame.left - _MARGIN, over, across="right", down="bottom", colour=_MUTED)
    for column, text in enumerate(heads):
        x = frame.left + (column + 0.5) * wide
        canvas.text(text, x, over, down="bottom")
        for row, cells in enumerate(table.rows):
            cell, y = cells[column + 1], frame.y(row)
            if column < heatmap.shaded:
                _tinted(canvas, x, y, wide, frame.line, heatmap.depth(cell))
            # A figure stands above its interval, or above a remark such as "(not shown)".
            if isinstance(cell, str):
                text, under = textwrap.fill(cell, 13), ""
            else:
                text, _, remark = cell.text.replace("-", "−").partition(" ")
                under = cell.interval.replace("-", "−") or remark
            canvas.text(text, x, y - 0.06 * bool(under))
            canvas.text(under, x, y + 0.09, size=_SMALL)
    return canvas


def _pairwise(pairs: Pairwise) -> Canvas:
    count = len(pairs.labels)
    labels = [f"{text}  [{at}]" for at, text in enumerate(_wrapped(pairs.labels, 32), 1)]
    note = (
        f"Orange, >: the row's {pairs.subject.lower()} {pairs.relation.lower()} the column's. "
        f"Blue, <: the reverse. Grey: not shown to differ. {pairs.legend}"
    )
    width = max(_WIDTH / 2, inches(labels) + 3 * _MARGIN + count * max(0.17, min(0.3, 3.5 / count)))
    canvas, frame = _framed(labels, width, 0.2, note, right=_MARGIN, above=0.22, below=0.16)
    wide = (frame.right - frame.left) / count
    for column in range(count):
        canvas.text(str(column + 1), frame.x((column + 0.5) / count), frame.top - 0.1)
    for row, column in permutations(range(count), 2):
        x, y = frame.x((column + 0.5) / count), frame.y(row)
        _tinted(canvas, x, y, wide, frame.line, -pairs.signs.get((row, column), 0))
        canvas.text(pairs.symbol(row, column), x, y)
    return canvas
