"""Folds that follow each other in time."""

import re
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cv.folds import members
from foldwise.display.wording import option
from foldwise.seeds import stream


def forward_folds(
    time: np.ndarray, k: int, gap: Any, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row: its fold or else -1, the rank of its time, and the first fit to train on it.

    The first third of the times only trains, or fewer if that would leave under k to test.

    Rows of one time are never parted. With groups, each group belongs to one of the periods in
    which it has rows. It is tested there, and trains only the models of later folds.
    """
    moments, times = np.unique(time, return_inverse=True)
    if not 2 <= k < len(moments):
        raise ValueError(
            f"the number of folds must be at least 2 and below the {len(moments)} distinct values "
            f"of time, not {k}"
        )
    first = max(min(len(moments) // 3, len(moments) - k), 1)
    period = np.maximum((times - first) * k // (len(moments) - first), -1)
    home = period if groups is None else _homes(period, groups)[groups]
    tested = np.unique(period[(period == home) & (period >= 0)])
    if len(tested) < 2:
        raise ValueError("too few groups have rows late enough to be tested in time order")
    starts = moments[[times[period == number].min() for number in tested]]
    # A row trains the first model whose fold starts over `gap` after it, and after its group's.
    reach = moments if gap is None else moments + _as_gap(gap, moments)
    by_time = np.searchsorted(starts, reach, side="right")[times]
    first_fit = np.maximum(by_time, np.searchsorted(tested, home, side="right"))
    if first_fit.min() > 0:
        cause = "too few groups have early rows" if gap is None else f"{option('gap')} is too long"
        raise ValueError(f"no row is left to train the first model: {cause}")
    fold = np.where((period == home) & (period >= 0), np.searchsorted(tested, period), -1)
    return fold, times, first_fit


def _homes(period: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The period of one row of each group. Groups that span all times are spread evenly."""
    rows = members(groups)
    places = (stream(0, "homes").permutation(len(rows)) + 0.5) / len(rows)
    by_group = zip(rows, places, strict=True)
    return np.array([np.sort(period[own])[int(place * len(own))] for own, place in by_group])


def _as_gap(gap: Any, moments: np.ndarray) -> Any:
    """A number, or for dates a span of time. A number beside dates of whole days counts days."""
    if isinstance(gap, str) and re.fullmatch(r"\s*[\d.]+\s*", gap):
        gap = float(gap)
    if isinstance(gap, np.timedelta64):  # NumPy counts it among the integers.
        gap = pd.Timedelta(gap)
    if moments.dtype.kind not in "mM":
        if not isinstance(gap, Real) or not float(gap) >= 0:
            raise ValueError(f"gap must be a number from 0, in the unit of time, not {gap!r}")
        return int(gap) if isinstance(gap, Integral) else gap
    if isinstance(gap, Real):
        in_days = moments.astype(f"{moments.dtype.kind}8[D]")
        unit = np.datetime_data(moments.dtype)[0]
        if gap and ((in_days != moments).any() or unit in "YMW"):
            raise ValueError(f"time is not in days, so gap={gap} needs a unit, as in '7D' or '12h'")
        gap = pd.Timedelta(days=float(gap))
    try:
        span = pd.Timedelta(gap)
    except ValueError as error:
        raise ValueError(f"gap must be a span of time, such as '7D', not {gap!r}") from error
    if not span >= pd.Timedelta(0):
        raise ValueError(f"gap must not be negative, but is {gap!r}")
    return span.to_timedelta64()
