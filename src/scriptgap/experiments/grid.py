"""One model's outcomes as arrays, joined by item id."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from scriptgap.benchmarks.items import Benchmark
from scriptgap.experiments.records import NOT_ASKED, Outcome, OutcomeName, Settings
from scriptgap.experiments.subsets import subset_members
from scriptgap.stats.intervals import Statistic
from scriptgap.stats.paired import difference
from scriptgap.stats.units import Units, crossed

OUTCOMES: tuple[OutcomeName, ...] = get_args(OutcomeName)
CODES = {name: code for code, name in enumerate(OUTCOMES)}
# The last outcome, "error", is a failed call. These two codes follow it, and mean no reply too.
_NOT_ASKED, _NOT_PLANNED = len(OUTCOMES), len(OUTCOMES) + 1


class Cell(NamedTuple):
    """One way of asking every item."""

    experiment: str
    script: str
    condition: str | None = None


@dataclass(frozen=True)
class Paired:
    """The outcomes of the same items in several cells: a row an item, a column a cell.

    `items` are positions in the benchmark, and `codes` index OUTCOMES.
    """

    cells: Sequence[Cell]
    items: NDArray[np.int64]
    units: Units
    codes: NDArray[np.int8]
    outcomes: NDArray[np.object_]
    # For each item, the accuracy of a blind guess, or NaN where that is unknown.
    chances: NDArray[np.float64]

    @property
    def chance(self) -> float | None:
        return mean_chance(self.chances)

    @property
    def correct(self) -> NDArray[np.bool_]:
        return np.equal(self.codes, CODES["correct"])

    @property
    def all_correct(self) -> NDArray[np.bool_]:
        return np.asarray(self.correct.all(axis=1))

    def has(self, *outcomes: OutcomeName) -> NDArray[np.bool_]:
        return np.isin(self.codes, [CODES[name] for name in outcomes])

    def field(self, name: str) -> NDArray[np.float64]:
        """A numeric field of the outcomes, with NaN for None."""
        values = [getattr(outcome, name) for outcome in self.outcomes.flat]
        return np.array(values, dtype=np.float64).reshape(self.outcomes.shape)


@dataclass(frozen=True)
class Grid:
    """All outcomes, seen for one experiment's figures over the `chosen` items."""

    benchmark: Benchmark
    settings: Settings
    units: Units
    # A number for each item, shared by the variants of one sign.
    signs: NDArray[np.int64]
    chances: NDArray[np.float64]
    codes: Mapping[Cell, NDArray[np.int8]]
    outcomes: Mapping[Cell, NDArray[np.object_]]
    chosen: NDArray[np.bool_]
    # Whether a failed call takes its item out of every script. See `RunProtocol`.
    pairs_failures: bool
    experiment: str = "gap"
    # Whether replies that name no option count as missing. See `answered`.
    answers_only: bool = False
    # For a remedy's cell, how many pivots the best was picked from; 0 if it only repeats `gap`.
    choices: Mapping[Cell, int] = field(default_factory=dict)
    # Which items are in each subset. See `subsets.py`.
    subsets: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict)

    @property
    def scripts(self) -> tuple[str, ...]:
        return self.benchmark.scripts

    @property
    def asked(self) -> NDArray[np.bool_]:
        """Which items the plan has in any cell."""
        return np.asarray(np.min(list(self.codes.values()), axis=0) < _NOT_PLANNED)

    def cells(self, experiment: str | None = None, condition: str | None = None) -> list[Cell]:
        """One cell a script."""
        return [Cell(experiment or self.experiment, script, condition) for script in self.scripts]

    def has(self, cells: Iterable[Cell]) -> bool:
        return all(cell in self.codes for cell in cells)

    def paired(self, cells: Sequence[Cell]) -> Paired:
        """The items with a reply in every cell: a missing one takes its item out of all.

        The same sign in other scripts goes too: each favours its script, so only all are fair.
        """
        return self._table(cells, CODES["error"])

    def attempted(self, cells: Sequence[Cell]) -> Paired:
        """The items that were asked in every cell, failed calls included."""
        return self._table(cells, _NOT_ASKED)

    def planned(self, cells: Sequence[Cell]) -> Paired:
        return self._table(cells, _NOT_PLANNED)

    def _table(self, cells: Sequence[Cell], below: int) -> Paired:
        unplanned = np.full(len(self.chosen), _NOT_PLANNED, dtype=np.int8)
        codes = np.column_stack([self.codes.get(cell, unplanned) for cell in cells])
        worst = codes.max(axis=1)
        broken = self.signs[(below <= worst) & (worst < _NOT_PLANNED)]
        items = np.flatnonzero(self.chosen & (worst < below) & ~np.isin(self.signs, broken))
        return Paired(
            cells=cells,
            items=items,
            units=self.units[items],
            codes=np.minimum(codes[items], CODES["error"]),
            outcomes=np.column_stack([self.outcomes.get(cell, unplanned)[items] for cell in cells]),
            chances=self.chances[items],
        )

    def difference(self, table: Paired, first: Cell, second: Cell) -> Statistic:
        """The accuracy in one of the table's cells minus that in another."""
        return difference(*self.columns(table, first, second))

    def columns(
        self, table: Paired, first: Cell, second: Cell
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_], Units]:
        """The right answers in two of the table's cells, and their units."""
        if self.answers_only:
            # Pair just these two, so that an item is not lost to a third cell's missing answer.
            table = self.paired([first, second])
        ours, theirs = (table.correct[:, table.cells.index(cell)] for cell in (first, second))
        return ours, theirs, table.units

    def within(self, items: NDArray[np.int64]) -> Self:
        chosen = np.zeros_like(self.chosen)
        chosen[items] = True
        return replace(self, chosen=self.chosen & chosen)

    def on_subset(self, name: str) -> Self:
        return replace(self, chosen=self.chosen & self.subsets[name])

    def answered(self) -> Self:
        """As if every reply that names no option were missing, which leaves out its item."""
        codes = {
            cell: np.where(each > CODES["wrong"], np.maximum(each, CODES["error"]), each)
            for cell, each in self.codes.items()
        }
        return replace(self, codes=codes, pairs_failures=True, answers_only=True)

    def as_if_answers_right(self) -> Self:
        """As if every answer were right. Any effect left comes from replies with no answer."""
        codes = {
            cell: np.where(each == CODES["wrong"], CODES["correct"], each)
            for cell, each in self.codes.items()
        }
        return replace(self, codes=codes)

    def with_failures_wrong(self, cells: Iterable[Cell]) -> Self:
        """Count failed calls as the study did in places, under its protocol alone."""
        if self.pairs_failures:
            return self
        codes = dict(self.codes)
        for cell in cells:
            codes[cell] = np.where(codes[cell] == CODES["error"], CODES["wrong"], codes[cell])
        return replace(self, codes=codes)


def mean_chance(chances: NDArray[np.float64]) -> float | None:
    return float(chances.mean()) if len(chances) and not np.isnan(chances).any() else None


def build_grid(benchmark: Benchmark, settings: Settings, outcomes: Iterable[Outcome]) -> Grid:
    size = len(benchmark.items)
    position = {item.id: index for index, item in enumerate(benchmark.items)}
    by_cell: dict[tuple[str, str, str | None], list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        by_cell[outcome.experiment, outcome.script, outcome.condition].append(outcome)
    codes, records = {}, {}
    for (experiment, script, condition), rows in by_cell.items():
        cell, at = Cell(experiment, script, condition=condition), [position[row.id] for row in rows]
        codes[cell] = np.full(size, _NOT_PLANNED, dtype=np.int8)
        codes[cell][at] = [_NOT_ASKED if r.rule == NOT_ASKED else CODES[r.outcome] for r in rows]
        records[cell] = np.empty(size, dtype=np.object_)
        records[cell][at] = np.fromiter(rows, np.object_)
    unit_of = {i.id: n for n, members in enumerate(benchmark.units.values()) for i in members}
    units = np.array([unit_of[item.id] for item in benchmark.items])
    if settings.rules.ties_concepts:
        # An item that names no concept has one of its own.
        concepts = [
            f"of {i.id}" if i.concept is None else f"is {i.concept}".casefold()
            for i in benchmark.items
        ]
        units = crossed(units, np.unique(concepts, return_inverse=True)[1])
    return Grid(
        benchmark=benchmark,
        settings=settings,
        units=units,
        pairs_failures=settings.rules.pairs_failures,
        signs=np.unique([item.sign for item in benchmark.items], return_inverse=True)[1],
        chances=np.array(
            [i.chance if settings.chance is None else settings.chance for i in benchmark.items]
        ),
        codes=codes,
        outcomes=records,
        chosen=np.ones(size, dtype=np.bool_),
        subsets=subset_members(benchmark.items),
    )
