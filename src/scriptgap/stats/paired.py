"""Paired tests: the same items under two conditions."""

from collections.abc import Sequence
from dataclasses import replace
from math import sqrt

import numpy as np
import scipy
from numpy.typing import NDArray

from scriptgap.stats.intervals import Statistic, change_bounds, ratio, variance_if_equal
from scriptgap.stats.units import Units, is_grouped, shuffling, unit_totals, witnesses

# The study's rule: the exact test up to this many discordant items.
EXACT_DISCORDANT = 25
# Past this sum of magnitudes the exact sign-flip distribution is slow, and all but normal.
EXACT_FLIP_TOTAL = 20_000


def mcnemar(only_first: int, only_second: int) -> float:
    discordant = only_first + only_second
    if discordant == 0:
        return 1.0
    if discordant <= EXACT_DISCORDANT:
        return min(
            1.0, 2 * float(scipy.special.bdtr(min(only_first, only_second), discordant, 0.5))
        )
    excess = max(abs(only_first - only_second) - 1, 0)
    return float(scipy.special.chdtrc(1, excess**2 / discordant))


def sign_flip(changes: NDArray[np.int64], units: Units, least_variance: float = 0) -> float:
    """The exact two-sided p of the total change, when each unit's could have either sign."""
    labels, widening = shuffling(changes, units, least_variance)
    totals = unit_totals(changes, labels).round().astype(np.int64)
    observed, magnitudes = abs(int(totals.sum())) / widening, np.abs(totals[totals != 0])
    if observed == 0:
        return 1.0
    reach = int(magnitudes.sum())
    if reach > EXACT_FLIP_TOTAL:
        return 2 * float(
            scipy.special.ndtr(-observed / sqrt(np.sum(magnitudes.astype(float) ** 2)))
        )
    # chances[k] is the chance that the units flipped to positive add up to k, in the lower tail.
    chances = np.zeros(int(reach - observed) // 2 + 1)
    chances[0] = 1
    for magnitude in np.sort(magnitudes).tolist():
        chances[magnitude:] += chances[:-magnitude].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def difference(first: NDArray[np.bool_], second: NDArray[np.bool_], units: Units) -> Statistic:
    """The first share minus the second: McNemar's test, or sign flips where items are grouped."""
    if len(first) == 0:
        return Statistic(0)
    changes = first.astype(np.int64) - second
    if is_grouped(units):
        p = sign_flip(
            changes, units, 2 * variance_if_equal(np.column_stack([first, second]), units)
        )
    else:
        p = mcnemar(int(np.sum(changes > 0)), int(np.sum(changes < 0)))
    value, (low, high) = float(changes.mean()), change_bounds(changes, units)
    return Statistic(len(changes), value, low=low, high=high, p=p, null=0, least_p=_least_p(units))


def paired_ratio(top: NDArray[np.bool_], bottom: NDArray[np.bool_], units: Units) -> Statistic:
    """The first share over the second. It is 1 just when they do not differ, hence the test."""
    test = difference(top, bottom, units)
    return replace(ratio(top, bottom, units), p=test.p, null=1, least_p=test.least_p)


def mean_change(
    steps: NDArray[np.int64], units: Units, *, scale: int = 1, reach: float = 1
) -> Statistic:
    """The mean of paired changes, each a whole number of steps of 1 / `scale`."""
    if len(steps) == 0:
        return Statistic(0)
    changes = steps / scale
    low, high = change_bounds(changes, units, reach=reach)
    value = int(steps.sum()) / scale / len(steps)
    p = sign_flip(steps, units)
    return Statistic(len(steps), value, low=low, high=high, p=p, null=0, least_p=_least_p(units))


def _least_p(units: Units) -> float:
    """The p if every unit changed the same way."""
    return float(2 ** (1.0 - witnesses(units)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjust a family of p-values. A None is no test, and stays None."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        highest = max(highest, min(1.0, p * (len(ranked) - rank)))
        adjusted[index] = highest
    return adjusted
