"""What spells and trends in the losses mean for the next period.

A series holds the influence on the mean loss of each of some successive stretches of time.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

STRETCHES = 40
"""Rows in time order are cut into so many stretches, to see whether neighbours are correlated."""
MARGIN = 1.5
"""In standard errors. A short series makes a correlation look smaller than it is."""
FIRST_RISE, FIRST_FALL = 0.5, 1.0
"""The trends, in standard errors, from which a limit starts to move. Losses are expected to fall a
little, as later fits have more rows to learn from, and the bias already allows for that."""


class Forecast(NamedTuple):
    """How far the loss has moved from its mean by the end, and the variance of that loss."""

    change: float
    variance: float


def worth(series: np.ndarray, periods: int) -> float:
    """The share of the degrees of freedom between so many periods that spells leave.

    The stretches are taken to follow a first-order autoregression about their trend.
    """
    n, spells = len(series), _trend(series)[1]
    if n <= periods or not np.ptp(spells):
        return 1.0
    # Ranks, since one stretch of large losses would swamp the others.
    ranks = stats.rankdata(spells) - (n + 1) / 2
    correlation = ranks[1:] @ ranks[:-1] / (ranks @ ranks) + MARGIN / math.sqrt(n)
    independent = n * (1 - correlation) / (1 + correlation)
    return float(np.clip((independent - 1) / (periods - 1), 0, 1))


def forecasts(series: np.ndarray, variance: float) -> tuple[Forecast, Forecast]:
    """For the low and for the high limit, given the variance of the mean.

    The limit on the side of a trend moves to the end of its line, where the variance is four times
    that of the mean about the line. It does so by degrees, as the trend outgrows its noise.
    """
    steady = Forecast(0.0, variance)
    if len(series) < 3 or not series.any():
        return steady, steady
    slope, residuals = _trend(series)
    n = len(series)
    change = slope * n**2 / 2
    about_line = variance * (residuals @ residuals / (n - 2)) / (series @ series / (n - 1))
    strength = abs(change) / math.sqrt(3 * about_line) if about_line else math.inf
    share = np.clip(strength - (FIRST_RISE if change > 0 else FIRST_FALL), 0, 1)
    moved = Forecast(share * change, (1 - share) * variance + share * 4 * about_line)
    return (steady, moved) if change > 0 else (moved, steady)


def _trend(series: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope of the least-squares line, and the residuals."""
    clock = np.arange(len(series)) - (len(series) - 1) / 2
    slope = clock @ series / (clock @ clock)
    return slope, series - series.mean() - slope * clock
