"""From paired outcomes to metrics, and the one decision of whether each effect is shown.

An effect is shown if its test rejects after Holm's correction, unless replies that hold no answer
can explain it. To tell, it is measured twice more: on the items with an answer throughout, and as
if every answer were right, which leaves only what those replies cause.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from scriptgap.benchmarks.items import CONTROL
from scriptgap.display.text import Doubt
from scriptgap.experiments.grid import CODES, Cell, Grid
from scriptgap.experiments.records import Measurement, Metric, OutcomeName, level
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.stats.paired import holm

# The outcomes behind each doubt, and their share in one cell from which its figures are marked.
DOUBTFUL: dict[Doubt, tuple[tuple[OutcomeName, ...], float]] = {
    "cut_off": (("truncated",), 0.01),
    "failed_calls": (("error",), 0.0),
    "unreadable": (("unparsed", "ambiguous", "empty", "refused"), 0.1),
}

# Another way to see a grid, such as `Grid.answered`.
Lens = Callable[[Grid], Grid]
# The share of one cell's replies that is behind each doubt.
Shares = Mapping[Doubt, float]
_Key = tuple[str | None, ...]


def measure(model: str, grid: Grid, experiments: Iterable[str]) -> tuple[Metric, ...]:
    shares = {cell: doubtful_shares(grid, cell) for cell in grid.codes}
    return tuple(row for name in experiments for row in _measure(model, grid, name, shares))


def _measure(model: str, grid: Grid, name: str, shares: Mapping[Cell, Shares]) -> list[Metric]:
    experiment, grid = EXPERIMENTS[name], replace(grid, experiment=name)

    def behind(row: Measurement) -> list[Shares]:
        """The cells that a figure rests on: those of its script, or else of every script."""
        if row.metric.startswith("share_") or row.metric == "gap_answered":
            # These count the replies that hold no answer, or leave them out.
            return []
        scripts: Sequence[str | None]
        scripts = [row.script] if row.script and not row.versus else grid.scripts
        scripts = [row.script, row.versus] if row.metric == "difference" else scripts
        scripts = [CONTROL] if row.metric == "control_accuracy" else scripts
        names = (name, experiment.rests_on.get(row.metric))
        branches = (None, experiment.branch(row.condition))
        return [
            each
            for cell, each in shares.items()
            if cell.experiment in names
            and cell.script in scripts
            and EXPERIMENTS[cell.experiment].branch(cell.condition) in branches
        ]

    rows = decide(model, name, lambda lens: experiment.metrics(lens(grid)), behind)
    has_tries = name == "gap" and any(item.try_of for item in grid.benchmark.items)
    return [replace(row, n=_items_behind(row, grid)) for row in rows] if has_tries else rows


def _items_behind(row: Metric, grid: Grid) -> int:
    """A figure's `n`, in which an item counts once however often it was tried."""
    cells = grid.cells() + [Cell("gap", CONTROL)] * (row.metric == "control_accuracy")
    seen = grid.answered() if row.metric == "gap_answered" else grid
    if row.condition:
        seen = seen.on_subset(row.condition)
    table = seen.planned(cells) if row.metric == "share_error" else seen.paired(cells)
    items = (grid.benchmark.items[at] for at in table.items)
    return len({i.try_of or i.id for i in items if row.category in (None, i.category)})


def doubtful_shares(grid: Grid, cell: Cell) -> Shares:
    """Failed calls are no doubt where they take their item out of every script."""
    counts = np.bincount(grid.codes[cell][grid.chosen], minlength=len(CODES))[: len(CODES)]
    counts[CODES["error"]] *= not grid.pairs_failures
    return {
        doubt: int(sum(counts[CODES[name]] for name in outcomes)) / max(int(counts.sum()), 1)
        for doubt, (outcomes, _) in DOUBTFUL.items()
    }


def decide(
    model: str,
    experiment: str,
    measured: Callable[[Lens], Iterable[Measurement]],
    behind: Callable[[Measurement], Sequence[Shares]],
) -> list[Metric]:
    """Make metrics of what is `measured`. `behind` gives the cells that a figure rests on."""
    rows = list(measured(lambda grid: grid))
    tests = _in_sequence(rows, _tests(rows))
    suspects = [
        row
        for row in rows
        if row.statistic.null is not None
        and tests[_key(row)].rejects
        and any(any(shares.values()) for shares in behind(row))
    ]
    explained = _explained(suspects, rows, measured) if suspects else set()
    metrics = []
    for row in rows:
        test, statistic = tests[_key(row)], row.statistic
        doubt: Doubt | None
        if _key(row) in explained:
            doubt = likeliest_doubt(behind(row))
        else:
            doubt = "too_few" if test.too_few else _notable_doubt(behind(row))
        metrics.append(
            Metric(
                model=model,
                experiment=experiment,
                metric=row.metric,
                script=row.script,
                versus=row.versus,
                condition=row.condition,
                category=row.category,
                value=statistic.value,
                low=statistic.low,
                high=statistic.high,
                n=statistic.n,
                p=statistic.p,
                p_holm=test.p_holm,
                shown=None if statistic.p is None else test.rejects and _key(row) not in explained,
                doubt=doubt,
            )
        )
    return metrics


class _Test(NamedTuple):
    p_holm: float | None
    rejects: bool
    # Whether it would not reject even if every unit showed the effect.
    too_few: bool


def _key(row: Measurement) -> _Key:
    return row.metric, row.script, row.versus, row.condition, row.category


def _family(row: Measurement) -> tuple[str, bool]:
    """Holm's correction is over one metric's rows: those over all items, or all the categories'."""
    return row.metric, row.category is None


def _tests(rows: Iterable[Measurement]) -> dict[_Key, _Test]:
    families = defaultdict(list)
    for row in rows:
        families[_family(row)].append(row)
    tests = {}
    for family in families.values():
        ps = [row.statistic.p for row in family]
        for at, (row, adjusted) in enumerate(zip(family, holm(ps), strict=True)):
            alpha, least = level(row.category), min(row.statistic.least_p, row.statistic.p or 0)
            too_few = adjusted is not None and least * len(ps) >= alpha
            too_few = too_few and (holm([*ps[:at], least, *ps[at + 1 :]])[at] or 0) >= alpha
            tests[_key(row)] = _Test(
                p_holm=adjusted, rejects=adjusted is not None and adjusted < alpha, too_few=too_few
            )
    return tests


def _in_sequence(rows: Iterable[Measurement], tests: Mapping[_Key, _Test]) -> dict[_Key, _Test]:
    """A test that comes after another has at least that one's p, and so adds no false alarm."""
    ordered = dict(tests)
    for row in rows:
        if row.after and (own := tests[_key(row)]).p_holm is not None:
            first = tests[row.after, None, None, None, None]
            p = max(own.p_holm, first.p_holm or 0)
            ordered[_key(row)] = own._replace(p_holm=p, rejects=own.rejects and first.rejects)
    return ordered


def _explained(
    suspects: Sequence[Measurement],
    rows: Sequence[Measurement],
    measured: Callable[[Lens], Iterable[Measurement]],
) -> set[_Key]:
    """Those of the effects that replies with no answer can explain."""
    families = set(map(_family, suspects))
    wanted = {_key(row) for row in rows if _family(row) in families}
    answered = _only(wanted, measured(Grid.answered))
    # Measured only if the answered items leave some effect in doubt.
    caused = cache(lambda: _only(wanted, measured(Grid.as_if_answers_right)))
    tests = _tests(answered.values())
    explained = set()
    for row in suspects:
        key, effect = _key(row), _effect(row, like=row)
        test, again = tests.get(key), answered.get(key)
        # The share of the effect that is left on the answered items. It is negative if reversed.
        left = _effect(again, like=row) / effect if effect else 0.0
        # A gap on the answered items confirms this one only if it lies between the same scripts.
        is_same = left > 0 and left * abs(effect) >= abs(_effect(again, like=again)) / 2
        if test and test.rejects and is_same:
            continue
        is_caused = abs(_effect(caused().get(key), like=row)) >= abs(effect) / 2
        if not test or test.too_few or left < 0.5 or is_caused:
            explained.add(key)
    return explained


def _only(wanted: Collection[_Key], rows: Iterable[Measurement]) -> dict[_Key, Measurement]:
    """The wanted rows. `rows` is measured lazily, so it is read no further than the last."""
    found = ((_key(row), row) for row in rows if _key(row) in wanted)
    return dict(islice(found, len(wanted)))


def _effect(row: Measurement | None, like: Measurement | None) -> float:
    """The signed effect. For a gap, it is between the best and the worst script of `like`."""
    if row is None or like is None or row.statistic.value is None:
        return 0.0
    if means := row.statistic.means:
        return means[np.argmax(like.statistic.means)] - means[np.argmin(like.statistic.means)]
    return row.statistic.value - (row.statistic.null or 0)


def likeliest_doubt(cells: Sequence[Shares]) -> Doubt:
    """The kind of reply whose share differs most between the cells, or else is the largest."""

    def weight(doubt: Doubt) -> tuple[float, float]:
        shares = [each[doubt] for each in cells]
        return max(shares) - min(shares), max(shares)

    return max(DOUBTFUL, key=weight)


def _notable_doubt(cells: Sequence[Shares]) -> Doubt | None:
    for doubt, (_, notable) in DOUBTFUL.items():
        if any(each[doubt] and each[doubt] >= notable for each in cells):
            return doubt
    return None
