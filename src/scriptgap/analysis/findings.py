"""A model's finding: what its `gap` experiment shows, in one word (see docs/metrics.md)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from scriptgap.analysis.metrics import DOUBTFUL, Shares, doubtful_shares, likeliest_doubt
from scriptgap.experiments.figures import Figures, is_shown, size
from scriptgap.experiments.records import SECOND_LOOK, Metric
from scriptgap.stats.intervals import ALPHA, proportion
from scriptgap.stats.paired import holm

FindingName = Literal[
    "gap", "unreadable", "category_gap", "cut_off", "no_gap", "at_chance", "too_few", "no_data"
]
# "At chance" is said only when every upper bound is less than this above chance.
CHANCE_MARGIN = 0.15


@dataclass(frozen=True, kw_only=True)
class Finding:
    name: FindingName
    # For a `category_gap`, these two are of the category with the largest gap.
    weakest: str | None = None
    strongest: str | None = None
    # Every script that is shown to be behind the strongest, the weakest first.
    behind: tuple[str, ...] = ()
    # The categories' gaps that are shown, the largest first.
    category_gaps: tuple[Metric, ...] = ()
    # Those that look real, but rest on too few items or on replies that hold no answer.
    unsettled: tuple[Metric, ...] = ()
    # The subsets' gaps that look real alone, but are not shown since the whole gap is not.
    unsettled_subsets: tuple[Metric, ...] = ()
    # The largest gap that the run does not exclude, whatever its cut-off replies would have said.
    largest_gap: float | None = None

    @property
    def is_gap(self) -> bool:
        return self.name in ("gap", "category_gap")

    @property
    def is_spoilt(self) -> bool:
        """Whether replies that hold no answer make the gap, or may hide one."""
        return self.name in ("cut_off", "unreadable")


def find(figures: Figures) -> Finding:
    """`figures` must leave an item with a failed call out of every script."""
    if (gap := figures.get("gap", "gap")) is None:
        return Finding(name="no_data")
    categories = figures.gaps_by_category
    # A lone category's gap is the whole gap, and needs no second test.
    categories = [row for row in categories if row.n != gap.n]
    shown = tuple(sorted((row for row in categories if row.shown), key=size, reverse=True))
    name = _name(figures, gap, categories)
    unsettled = (row for row in categories if _is_unsettled(row))
    finding = Finding(
        name=name,
        category_gaps=shown,
        unsettled=tuple(sorted(unsettled, key=size, reverse=True)),
        unsettled_subsets=tuple(row for row in figures.subset_gaps if _is_held_back(row, gap)),
        largest_gap=_largest_gap(figures, gap),
    )

    widest = shown[0] if name == "category_gap" else gap
    if not widest.value or name == "at_chance":
        return finding
    accuracy = partial(figures.accuracy, category=widest.category)
    ranked, strongest = sorted(figures.scripts, key=accuracy), max(figures.scripts, key=accuracy)
    behind = [
        script
        for script in (ranked if name == "gap" else ())
        if accuracy(script) == accuracy(ranked[0])
        or is_shown(figures.pair("gap", "difference", script, strongest))
    ]
    return replace(finding, weakest=ranked[0], strongest=strongest, behind=tuple(behind))


def _is_unsettled(row: Metric) -> bool:
    return row.undermined or (row.doubt == "too_few" and row.p is not None and row.p < SECOND_LOOK)


def _is_held_back(row: Metric, whole: Metric) -> bool:
    return not (whole.shown or whole.undermined) and row.p is not None and row.p < SECOND_LOOK


def _name(figures: Figures, gap: Metric, categories: list[Metric]) -> FindingName:
    if gap.shown:
        return "gap"
    if not gap.undermined and any(row.shown for row in categories):
        return "category_gap"
    cells = [doubtful_shares(figures.grid, cell) for cell in figures.grid.cells("gap")]
    undermined = [row for row in (gap, *categories) if row.undermined]
    # One small category does not void the run.
    if sum(row.n or 0 for row in undermined) >= (gap.n or 0) / 10:
        return "cut_off" if undermined[0].doubt == "cut_off" else "unreadable"
    if _may_hide_a_gap(figures, cells):
        return "cut_off" if likeliest_doubt(cells) == "cut_off" else "unreadable"
    if not figures.shown("gap", "accuracy") and _may_hide_skill(figures, cells):
        cut_off, unreadable = (
            max(each[kind] for each in cells) for kind in ("cut_off", "unreadable")
        )
        return "cut_off" if cut_off >= unreadable else "unreadable"
    if gap.doubt == "too_few":
        return "too_few"
    if figures.chance is None or figures.shown("gap", "accuracy"):
        return "no_gap"
    ceiling = figures.chance + CHANCE_MARGIN
    near = all((row.high or 0) < ceiling for row in figures.rows("gap", "accuracy"))
    return "at_chance" if near else "too_few"


def _may_hide_a_gap(figures: Figures, cells: list[Shares]) -> bool:
    """Whether the answered items have a gap, which the others make up for."""
    answered = figures.get("gap", "gap_answered")
    if answered is None or answered.p is None or answered.p >= SECOND_LOOK:
        return False
    unanswered = [sum(shares.values()) for shares in cells]
    return max(unanswered) - min(unanswered) >= size(answered) / 2


def _may_hide_skill(figures: Figures, cells: list[Shares]) -> bool:
    """Whether a script has mostly no answers, or is above chance on those that it has."""
    if max(sum(shares.values()) for shares in cells) >= 0.5:
        return True
    table = figures.scored
    tests = [
        proportion(correct[answered], table.units[answered], chance=table.chance).p
        for correct, answered in zip(table.correct.T, table.has("correct", "wrong").T, strict=True)
    ]
    return any(p is not None and p < ALPHA for p in holm(tests))


def _largest_gap(figures: Figures, gap: Metric) -> float:
    """A cut-off reply might have been right, and unreadable ones might cover up a gap."""
    table, answered = figures.scored, figures.get("gap", "gap_answered")
    high = gap.high or 0.0
    if table.has(*DOUBTFUL["unreadable"][0]).any():
        high = max(high, answered.high or 0.0) if answered else 1.0
    return min(1.0, high + float(table.has("truncated").mean(axis=0).max()))
