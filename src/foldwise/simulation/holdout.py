"""The usual proved interval: hold out a fifth of the rows, and take exact binomial limits."""

import numpy as np
from scipy import stats

from foldwise.cv.splits import Splits, hold_out

SHARE = 0.2


def holdout_plan(n: int) -> Splits:
    """The rows are independent, so the first will do."""
    return hold_out(n, [np.arange(max(round(SHARE * n), 1))])


def binomial_limits(count: int, trials: int, level: float) -> tuple[float, float]:
    """Clopper and Pearson's limits for a probability.

    >>> [round(limit, 4) for limit in binomial_limits(4, 20, 0.95)]
    [0.0573, 0.4366]
    """
    low, high = stats.binomtest(int(count), int(trials)).proportion_ci(level)
    return float(low), float(high)
