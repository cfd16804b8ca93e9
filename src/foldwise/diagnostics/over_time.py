"""Signs that the losses of rows in time order change over time."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from foldwise.diagnostics.diagnostic import Diagnostic

RISE_ALARM, FALL_ALARM = 0.02, 0.002
"""The chances of a false alarm. Losses are expected to fall a little, as later fits have more rows
to learn from. A rise is more harmful: it makes the estimate too good."""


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
