"""Signs that rows in time order change over time, or that their errors come in spells."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from foldwise.diagnostics.diagnostic import Diagnostic

STRETCHES = 40
"""Rows in time order are cut into so many stretches, to see whether neighbours are correlated."""
RISE_ALARM, FALL_ALARM, NOISE_ALARM, CORRELATION_ALARM = 0.02, 0.002, 0.015, 0.01
"""The chances of a false alarm. Losses are expected to fall a little, as later fits have more rows
to learn from. A rise is more harmful: it makes the estimate too good."""
MOST_ROWS = 5000
"""So many rows, spread evenly over the time, are enough to show a harmful growth of the noise."""

_HARM = (
    "The interval is for the average over the times tested, so it may not hold for the rows to "
    "come."
)


def in_losses(losses: np.ndarray, weights: np.ndarray, times: np.ndarray) -> Iterator[Diagnostic]:
    """A trend in the held-out losses, and a correlation between neighbouring stretches of time."""
    # No square overflows in these units.
    losses, weights = losses / (np.abs(losses).max() or 1), weights / weights.max()
    moments = np.unique(times[weights > 0], return_inverse=True)[1]
    deviations = ((losses - np.average(losses, weights=weights)) * weights)[weights > 0]
    by_moment = np.bincount(moments, deviations)
    if len(by_moment) < 5 or np.ptp(losses) == 0 or np.ptp(by_moment) == 0:
        return
    clock = np.arange(len(by_moment))
    trend = _correlation_tail(by_moment, clock)
    if trend < RISE_ALARM or 1 - trend < FALL_ALARM:
        change = "worse" if trend < 0.5 else "better"
        yield Diagnostic(
            "trend", f"The model does {change} on later rows than on earlier ones. {_HARM}"
        )
        by_moment = _detrended(by_moment)
    stretches = np.bincount(clock * min(STRETCHES, len(clock)) // len(clock), by_moment)
    # Ranks, since one stretch of large losses would swamp the others.
    ranks = 1.0 * np.unique(stretches, return_inverse=True)[1]
    if _correlation_tail(ranks[1:], ranks[:-1]) < CORRELATION_ALARM:
        yield Diagnostic(
            "dependence",
            "Errors come in long spells: the losses of neighbouring periods are correlated. The "
            "interval takes periods to be independent, so it may be too narrow. A longer series "
            "helps, and so do features that carry the recent past.",
        )


def in_errors(
    y: np.ndarray, predicted: np.ndarray, weights: np.ndarray, times: np.ndarray
) -> Iterator[Diagnostic]:
    """For a regression score that is no mean of losses. The influences on an R² hold the target's
    own spread too, which hides a trend that the squared errors show."""
    errors = np.subtract(y, predicted, dtype=float)
    return in_losses((errors / (np.abs(errors).max() or 1)) ** 2, weights, times)


def growing_noise(X: Any, y: np.ndarray, times: np.ndarray) -> Iterator[Diagnostic]:
    """Whether a numeric target strays ever further from a least-squares fit to all rows.

    The earliest rows are never tested, so the held-out losses show only a part of such a trend.
    Where rows are alike over time, no fit leaves a trend in its residuals, however poor it is.
    """
    rows = np.argsort(times, kind="stable")[:: math.ceil(len(y) / MOST_ROWS)]
    moments = np.unique(times[rows], return_inverse=True)[1]
    target = y[rows].astype(float)
    if moments.max() < 10 or np.ptp(target) == 0:
        return
    columns = np.ones((len(rows), 1))
    if not sparse.issparse(X):
        values, _ = numeric_columns(X if isinstance(X, np.ndarray) else as_frame(X), rows)
        values = values[:, np.isfinite(values).all(axis=0) & values.any(axis=0)]
        values = values[:, : len(rows) // 4]
        columns = np.hstack([columns, values / np.abs(values).max(axis=0)])
    target /= np.abs(target).max()
    distances = np.abs(target - columns @ np.linalg.lstsq(columns, target, rcond=None)[0])
    if distances.max() < 1e-9:  # Only rounding is left.
        return
    by_moment = np.bincount(moments, distances) / np.bincount(moments)
    # What a straight line cannot fit may come in spells, which are worth fewer independent moments.
    spells = _detrended(by_moment)
    alike = max(_correlation(spells[1:], spells[:-1]), 0)
    worth = (1 - alike) / (1 + alike)
    if _correlation_tail(by_moment, np.arange(len(by_moment)), worth) < NOISE_ALARM:
        yield Diagnostic(
            "trend",
            "The noise grows over time: later rows lie further from a linear fit than earlier "
            f"ones. {_HARM}",
        )


def _detrended(series: np.ndarray) -> np.ndarray:
    clock = np.arange(len(series))
    return series - np.polyval(np.polyfit(clock, series, 1), clock)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0


def _correlation_tail(first: np.ndarray, second: np.ndarray, worth: float = 1.0) -> float:
    """The chance that independent series are as positively correlated. An entry counts `worth`."""
    return float(special.ndtr(-_correlation(first, second) * math.sqrt(worth * (len(first) - 1))))


def as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, np.ndarray):
        return pd.DataFrame(X.reshape(len(X), -1)).infer_objects()
    return pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X)


def numeric_columns(X: Any, rows: np.ndarray) -> tuple[np.ndarray, Any]:
    if isinstance(X, pd.DataFrame):
        table = X.iloc[rows, :100].select_dtypes(["number", "bool"], "timedelta")
        return table.to_numpy(float, na_value=np.nan), table.columns
    if X.dtype.kind not in "biuf":
        return np.empty((len(rows), 0)), []
    values = X.reshape(len(X), -1)[rows, :100].astype(float, copy=False)
    return values, range(values.shape[1])
