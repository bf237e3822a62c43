"""Estimates with 95% intervals, on one value an item.

A unit's total is the observation (see `units.py`).
With one item a unit, these are the textbook intervals.
"""

from dataclasses import dataclass
from math import exp, sqrt

import numpy as np
import scipy
from numpy.typing import NDArray

from scriptgap.stats.units import (
    Units,
    Values,
    count_units,
    effective_units,
    is_grouped,
    over_units,
    sum_of_squares,
)

ALPHA = 0.05
# A script with no mistake is taken to make them by whole units, but at most this many at a time.
# Without the limit, a perfect script would hide any gap among a few large units.
_MOST_UNSEEN_AT_ONCE = 8


@dataclass(frozen=True, slots=True)
class Statistic:
    """A figure over `n` items. All else is None where those items cannot tell it."""

    n: int
    value: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    # For a test of an effect: the value with no effect, and the least p that these units allow.
    null: float | None = None
    least_p: float = 0.0
    # For the range of several means, such as a gap: those means.
    means: tuple[float, ...] = ()


def _variance_of_mean(values: Values, units: Units) -> float:
    """Cluster-robust, with Bell and McCaffrey's correction for the weight of each unit."""
    n, deviations = len(values), values - values.mean()

    def variance(labels: Units) -> float:
        sizes = np.bincount(labels)
        if sizes.max() == n:
            return 0.0
        # Rounding keeps float noise from passing for a spread.
        return float((np.bincount(labels, deviations).round(9) ** 2 / (1 - sizes / n)).sum()) / n**2

    return float(over_units(variance, units))


def _degrees_of_freedom(units: Units) -> float:
    return max(effective_units(units) - 1, 1)


def _critical_value(units: Units, alpha: float) -> float:
    if is_grouped(units):
        return float(scipy.special.stdtrit(_degrees_of_freedom(units), 1 - alpha / 2))
    return float(scipy.special.ndtri(1 - alpha / 2))


def _effective_n(share: float, hits: Values, units: Units) -> float:
    """How many independent items would give this share's variance; never more than there are."""
    if share in (0, 1) or count_units(units) == 1:
        # Nothing shows how alike a unit's items are, so take each unit for one item.
        return effective_units(units)
    variance = _variance_of_mean(hits, units)
    return min(len(units), share * (1 - share) / variance) if variance else len(units)


def variance_if_equal(correct: NDArray[np.bool_], units: Units) -> float:
    """How far the columns' totals would vary, as `sum_of_squares`, if all had the mean accuracy.

    A script that fails by whole groups can, by luck, fail in none. It then looks steadier than it
    is, and shuffling would call its luck a gap. So each column's variance is taken at the accuracy
    that all would have if they were equal, as in Wilson's interval.
    """
    if not is_grouped(units):
        return 0.0
    n, columns = correct.shape
    shares, common = correct.mean(axis=0), float(correct.mean())
    unseen: float = 0
    for column, share in zip(correct.T, shares.tolist(), strict=True):
        size = _effective_n(share, column, units)
        if share in (0, 1):
            size = max(size, n / _MOST_UNSEEN_AT_ONCE)
        unseen += (common * (1 - common) - share * (1 - share)) * n**2 / size
    deviations = correct - correct.mean(axis=1, keepdims=True) - (shares - common)
    return sum_of_squares(deviations, units) + float(unseen * (1 - 1 / columns))


def _wilson(share: float, n: float, units: Units) -> tuple[float, float]:
    pull = _critical_value(units, ALPHA) ** 2 / n
    centre = (share + pull / 2) / (1 + pull)
    half = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def proportion(hits: Values, units: Units, *, chance: float | None = None) -> Statistic:
    """The mean of values between 0 and 1, with Wilson's interval on the effective n.

    With `chance`, p is that of the one-sided test that the share lies above it.
    """
    n = len(hits)
    if n == 0:
        return Statistic(0)
    share, grouped = float(hits.mean()), is_grouped(units)
    size = _effective_n(share, hits, units) if grouped else n
    p = None
    if chance is not None and chance < 1:
        if chance == 0:
            p = float(share == 0)
        elif grouped:
            score = (share - chance) / sqrt(chance * (1 - chance) / size)
            p = float(scipy.special.stdtr(_degrees_of_freedom(units), -score))
        else:
            p = float(scipy.special.bdtrc(round(share * n) - 1, n, chance))
    low, high = _wilson(share, size, units)
    return Statistic(n, share, low=low, high=high, p=p)


def product_of_shares(hits: NDArray[np.bool_], units: Units) -> Statistic:
    """The product of the columns' shares, with a Wilson interval on its linearised variance."""
    n, columns = hits.shape
    if n == 0:
        return Statistic(0)
    shares = hits.mean(axis=0)
    slopes = np.array([np.delete(shares, column).prod() for column in range(columns)])
    product, variance = float(shares.prod()), _variance_of_mean(hits @ slopes, units)
    if product in (0, 1) or variance == 0:
        size = effective_units(units) / (columns if product == 1 else 1)
    else:
        size = product * (1 - product) / variance
    low, high = _wilson(product, size, units)
    return Statistic(n, product, low=low, high=high)


def mean(values: Values, units: Units, *, least: float, most: float = np.inf) -> Statistic:
    """The mean of a measurement with a cluster-robust t interval, held within its range."""
    n = len(values)
    if n == 0:
        return Statistic(0)
    centre = float(values.mean())
    if count_units(units) == 1:
        return Statistic(n, min(max(centre, least), most))
    critical = float(scipy.special.stdtrit(_degrees_of_freedom(units), 1 - ALPHA / 2))
    half = critical * sqrt(_variance_of_mean(values, units))
    value, low, high = np.clip([centre, centre - half, centre + half], least, most).tolist()
    return Statistic(n, value, low=low, high=high)


def _variance_of_change(changes: Values, units: Units) -> float:
    """As the variance of a mean, but never zero: a run may miss rare changes by luck."""
    variance = _variance_of_mean(changes, units)
    size = len(units) if changes.any() else effective_units(units)
    return max(variance, 2 / (size + 2) ** 2)


def change_bounds(
    changes: Values, units: Units, *, alpha: float = ALPHA, reach: float = 1
) -> tuple[float, float]:
    """The interval for the mean of paired differences that lie within plus or minus `reach`."""
    n, observed = len(changes), float(changes.mean())
    if is_grouped(units):
        centre, variance = observed, _variance_of_change(changes, units)
    else:
        # Bonett and Price: add one item that changes each way.
        padded = np.concatenate([changes, [1.0, -1.0]])
        centre, variance = float(padded.mean()), float(padded.var()) / (n + 2)
    half = _critical_value(units, alpha) * sqrt(variance)
    return max(-reach, min(observed, centre - half)), min(reach, max(observed, centre + half))


def ratio(top: NDArray[np.bool_], bottom: NDArray[np.bool_], units: Units) -> Statistic:
    """The ratio of two paired shares, with an interval on the log scale."""
    n = len(top)
    if not bottom.any():
        return Statistic(n)
    above, below = float(top.mean()), float(bottom.mean())
    if above == 0:
        most, least = proportion(top, units).high, proportion(bottom, units).low
        return Statistic(n, 0.0, low=0.0, high=most / least if most and least else None)
    changes = (top / above - bottom / below) * sqrt(above * below)
    spread = sqrt(_variance_of_change(changes, units) / (above * below))
    # A handful of hits could overflow the exponent, and bound nothing anyway.
    factor = exp(min(_critical_value(units, ALPHA) * spread, 20))
    return Statistic(n, above / below, low=above / below / factor, high=above / below * factor)
