"""Whether two models' gaps differ, on the items that both answered.

A gap is the largest of the differences between two scripts, so it has a corner wherever two
scripts tie, and neither a bootstrap nor the delta method holds there. The test works on the
smooth parts instead. The first gap is the larger exactly when *some* pair of scripts lies
further apart in the first model than *every* pair does in the second. "Every" needs no
correction; "some" gets Bonferroni's.
"""

from itertools import permutations

import numpy as np
import scipy
from numpy.typing import NDArray

from scriptgap.stats.intervals import ALPHA, Statistic
from scriptgap.stats.units import Units, count_units, over_units


def compare_gaps(first: NDArray[np.bool_], second: NDArray[np.bool_], units: Units) -> Statistic:
    """The first gap minus the second, from two items-by-scripts tables of right answers."""
    items, scripts = first.shape
    if items == 0:
        return Statistic(0)
    ahead, behind = np.array(list(permutations(range(scripts), 2))).T
    one, other = (table[:, ahead].astype(float) - table[:, behind] for table in (first, second))
    # A row for each ordered pair of scripts in the first model, a column for each in the second.
    excess = (one.sum(axis=0)[:, None] - other.sum(axis=0)[None, :]) / items
    value = float(excess.min(axis=1).max())
    if (freedom := count_units(units) - 1) == 0:
        return Statistic(items, value, low=-1.0, high=1.0, p=1.0, null=0, least_p=1)

    def squares(labels: Units) -> NDArray[np.float64]:
        ours, theirs = (
            np.array([np.bincount(labels, column - column.mean()) for column in table.T])
            for table in (one, other)
        )
        apart = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1)[None, :]
        return np.asarray(apart - 2 * ours @ theirs.T)

    # One imagined disagreement keeps a few items that all fell alike from looking certain.
    error = np.sqrt(over_units(squares, units) * (freedom + 1) / freedom + 1) / items

    t = excess / error
    strongest = max(t.min(axis=1).max(), (-t).min(axis=0).max())
    margin = scipy.special.stdtrit(freedom, 1 - ALPHA / len(ahead)) * error
    p = len(ahead) * float(scipy.special.stdtr(freedom, -strongest))
    return Statistic(
        n=items,
        value=value,
        low=max(-1.0, float((excess - margin).min(axis=1).max())),
        high=min(1.0, float((excess + margin).max(axis=0).min())),
        p=min(1.0, p) if value else 1.0,
        null=0,
    )
