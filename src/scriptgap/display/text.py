"""How figures and their intervals are written, wherever they are shown."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from scriptgap.display.links import Target

# `points` and `change` are differences of fractions; a change shows its sign.
NumberUnit = Literal["percent", "points", "change", "p", "count", "mean", "index", "usd"]

UNIT_NAMES = {"percent": " (%)", "points": " (points)", "change": " (points)", "usd": " (USD)"}
UNKNOWN = "–"
# What can undermine a figure: replies that hold no answer, or too few items for its test.
Doubt = Literal["cut_off", "unreadable", "failed_calls", "too_few"]
# For each kind of reply that holds no answer: its name, and its mark in tables.
UNANSWERED: dict[Doubt, tuple[str, str]] = {
    "cut_off": ("cut-off replies", "†"),
    "unreadable": ("unreadable or refused replies", "‡"),
    "failed_calls": ("failed calls", "§"),
}


@dataclass(frozen=True, slots=True)
class Number:
    value: float | None
    unit: NumberUnit
    low: float | None = None
    high: float | None = None
    doubt: Doubt | None = None
    # That the effect is not shown, though the figure might suggest it.
    undermined: bool = False
    # The items behind the figure.
    view: Target | None = field(default=None, compare=False)

    def linked(self, view: Target) -> "Number":
        return replace(self, view=view)

    @property
    def scale(self) -> int:
        """What a stored fraction is multiplied by to be shown."""
        return 100 if self.unit in ("percent", "points", "change") else 1

    @property
    def text(self) -> str:
        """The figure as it stands in a table, with a mark if it is in doubt."""
        if self.unit == "p" and self.doubt == "too_few":
            return f"{self.bare} (too few items)"
        mark = UNANSWERED[self.doubt][1] if self.doubt in UNANSWERED else ""
        return self.bare + " (not shown)" * self.undermined + mark

    @property
    def bare(self) -> str:
        if self.value is None:
            return UNKNOWN
        return self._digits(self.value) + ("%" if self.unit == "percent" else "")

    @property
    def interval(self) -> str:
        if self.value is None or self.low is None or self.high is None or self.low == self.high:
            return ""
        return f"{self._digits(self.low)} to {self._digits(self.high)}"

    @property
    def brief(self) -> str:
        return f"{self.text} ({self.interval})" if self.interval else self.text

    def __str__(self) -> str:
        """The figure as it stands in a sentence."""
        in_points = self.unit in ("points", "change") and self.value is not None
        text = f"{self.bare} points" if in_points else self.bare
        return f"{text} ({self.interval})" if self.interval else text

    def _digits(self, value: float) -> str:
        match self.unit:
            case "p":
                return "<0.001" if value < 0.001 else f"{value:.3f}"
            case "count":
                return f"{value:,.0f}"
            case "usd":
                return f"${value:,.2f}" if value >= 1 else f"${value:.4f}"
            case "index":
                return f"{value:z.2f}"
            case "change":
                return f"{value * 100:+.1f}" if round(value * 100, 1) else "0.0"
            case _:
                return f"{value * self.scale:z,.1f}"


def legend(cells: Iterable[object]) -> str:
    """What the marks on these figures mean."""
    doubts = {cell.doubt for cell in cells if isinstance(cell, Number)}
    return " ".join(
        f"{mark} Rests on {name}, which may account for the figure."
        for doubt, (name, mark) in UNANSWERED.items()
        if doubt in doubts
    )


def percent(value: float | None) -> str:
    return Number(value, "percent").text


def points(value: float | None) -> str:
    """The size of a difference. The sentence around it gives the direction."""
    return str(Number(value and abs(value), "points"))


def p_value(p: float | None) -> str:
    return "p < 0.001" if p is not None and p < 0.001 else f"p = {p:.3f}"


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"
