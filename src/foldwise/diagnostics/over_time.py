"""Trends and spells in the losses of rows in time order, and what they mean for the next period.

A `series` holds the influence on the mean loss of each of some successive stretches of time.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from foldwise.diagnostics.diagnostic import Diagnostic

RISE_ALARM, FALL_ALARM = 0.02, 0.002
"""The chances of a false alarm. Losses are expected to fall a little, as later fits have more rows
to learn from. A rise is more harmful: it makes the estimate too good."""
STRETCHES = 40
"""Rows in time order are cut into so many stretches, to see whether neighbours are correlated."""
MARGIN = 2.3
"""In standard errors. A short series makes a correlation look smaller than it is."""
FEWEST = 2
"""The independent stretches that even the longest spell leaves: its start and its end."""
FIRST_RISE, FIRST_FALL = 0.6, 1.5
"""The trends, in standard errors, from which a limit starts to move. Losses are expected to fall a
little, as later fits have more rows to learn from, and the bias already allows for that."""


def in_losses(losses: np.ndarray, weights: np.ndarray, times: np.ndarray) -> Iterator[Diagnostic]:
    """A trend in the held-out losses."""
    # No square overflows in these units.
    losses, weights = losses / (np.abs(losses).max() or 1), weights / weights.max()
    moments = np.unique(times[weights > 0], return_inverse=True)[1]
    deviations = ((losses - np.average(losses, weights=weights)) * weights)[weights > 0]
    by_moment = np.bincount(moments, deviations)
    if len(by_moment) < 5 or np.ptp(losses) == 0 or np.ptp(by_moment) == 0:
        return
    correlation = np.corrcoef(by_moment, np.arange(len(by_moment)))[0, 1]
    chance = special.ndtr(-correlation * math.sqrt(len(by_moment) - 1))
    if chance < RISE_ALARM or 1 - chance < FALL_ALARM:
        yield Diagnostic(
            "trend",
            f"The model does {'worse' if correlation > 0 else 'better'} on later rows than on "
            "earlier ones, and the estimate is the average over the times tested. Look for what "
            "changed, or judge the model on recent rows alone.",
        )


def in_errors(
    y: np.ndarray, predicted: np.ndarray, weights: np.ndarray, times: np.ndarray
) -> Iterator[Diagnostic]:
    """For a regression score that is no mean of losses. The influences on an R² hold the target's
    own spread too, which hides a trend that the squared errors show."""
    errors = np.subtract(y, predicted, dtype=float)
    return in_losses((errors / (np.abs(errors).max() or 1)) ** 2, weights, times)


class NextPeriod(NamedTuple):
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
    ranks = 1.0 * np.unique(spells, return_inverse=True)[1]
    ranks -= ranks.mean()
    correlation = ranks[1:] @ ranks[:-1] / (ranks @ ranks) + MARGIN / math.sqrt(n)
    independent = n * (1 - correlation) / (1 + correlation)
    return float((np.clip(independent, FEWEST, periods) - 1) / (periods - 1))


def forecasts(series: np.ndarray, variance: float) -> tuple[NextPeriod, NextPeriod]:
    """For the low and for the high limit, given the variance of the mean.

    The limit on the side of a trend moves to the end of its line, where the variance is four times
    that of the mean about the line. It does so by degrees, as the trend outgrows its noise.
    """
    steady = NextPeriod(0.0, variance)
    if len(series) < 3 or not series.any():
        return steady, steady
    slope, residuals = _trend(series)
    n = len(series)
    change = slope * n**2 / 2
    about_line = variance * (residuals @ residuals / (n - 2)) / (series @ series / (n - 1))
    strength = abs(change) / math.sqrt(3 * about_line) if about_line else math.inf
    share = np.clip(strength - (FIRST_RISE if change > 0 else FIRST_FALL), 0, 1)
    moved = NextPeriod(share * change, (1 - share) * variance + share * 4 * about_line)
    return (steady, moved) if change > 0 else (moved, steady)


def _trend(series: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope of the least-squares line, and the residuals."""
    clock = np.arange(len(series)) - (len(series) - 1) / 2
    slope = clock @ series / (clock @ clock)
    return slope, series - series.mean() - slope * clock
