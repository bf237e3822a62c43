"""What a remedy gains, and how much of a gap it closes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from scriptgap.stats.intervals import ALPHA, Statistic, change_bounds
from scriptgap.stats.paired import difference
from scriptgap.stats.units import Units, shuffling, unit_totals

RESAMPLES = 2_000


def best_of(
    choices: int, after: NDArray[np.bool_], before: NDArray[np.bool_], units: Units
) -> Statistic:
    """The paired gain of the best of several candidates, which was picked on these same items.

    Luck favours the winner, so a gain's p and lower bound get Bonferroni's correction. A loss gets
    none: picking the best already works against it, and a correction would only hide harm.
    """
    gain = difference(after, before, units)
    if choices == 1 or gain.p is None or gain.value is None:
        return gain
    low, _ = change_bounds(after.astype(np.int64) - before, units, alpha=ALPHA / choices)
    p = min(1.0, gain.p * choices) if gain.value > 0 else gain.p
    return replace(gain, low=low, p=p, least_p=min(1.0, gain.least_p * choices))


def gap_closed(before: NDArray[np.bool_], after: NDArray[np.bool_], units: Units) -> Statistic:
    """The share of the gap that is gone, in two items-by-scripts tables of right answers.

    Only as much counts as the lowest accuracy rose, so lowering the other scripts closes nothing.
    """
    if len(before) == 0 or np.ptp(before.sum(axis=0)) == 0:
        return Statistic(len(before))
    both = np.hstack([before, after])
    labels, widening = shuffling(both - both.mean(axis=0), units)
    totals = np.column_stack([unit_totals(column, labels) for column in both.T])
    # Units with the same totals are drawn together, so the cost does not grow with the items.
    patterns, counts = np.unique(totals, axis=0, return_counts=True)
    drawn = np.random.default_rng(0).multinomial(len(totals), counts / len(totals), RESAMPLES)
    observed = totals.sum(axis=0)
    resampled = observed + (drawn @ patterns - observed) * widening
    value, shares = float(_closed(observed[None])[0]), _closed(resampled)
    low, high = np.quantile(shares, [ALPHA / 2, 1 - ALPHA / 2], method="nearest")
    if not np.isfinite(low):
        return Statistic(len(before), value)
    return Statistic(len(before), value, low=min(float(low), value), high=max(float(high), value))


def _closed(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    before, after = np.hsplit(rows, 2)
    gap = np.ptp(before, axis=1)
    gone = np.minimum(gap - np.ptp(after, axis=1), after.min(axis=1) - before.min(axis=1))
    # Where a resample has no gap, the share has no bound.
    return np.asarray(np.divide(gone, gap, out=np.full(len(gap), -np.inf), where=gap > 0))
