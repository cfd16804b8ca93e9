"""Rows that are copies of each other, and not equal by chance.

Chance makes rows agree in half of their columns far more often than in all. So equal rows are
copies where either half would tell the distinct rows apart, or one very fine column does. In a
table that is too plain for that, they are copies only if they repeat more evenly than chance
allows.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from foldwise.diagnostics.columns import CodedColumn, coded, row_hashes

CROWDED = 0.1
"""Rows can repeat by chance if this share of the distinct ones agree in half of their columns."""
FEWEST_DISTINCT = 20
FALSE_ALARM = 1e-4
LONG_TEXT = 30


def originals(X: Any, columns: list[CodedColumn], y: np.ndarray) -> np.ndarray | None:
    """For each row, the first row that it is a copy of, or else itself; None if none is a copy."""
    target = coded("y", y)
    if target.all_differ:
        return None
    if sparse.issparse(X):
        halves = [row_hashes(X[:, 0::2]) + _keys([target]), row_hashes(X[:, 1::2]) * np.uint64(3)]
        features, is_blank = [], np.diff(X.indptr) < 3
    else:
        features = _without_serial_numbers(columns)
        if not features:
            return None
        ranked = sorted([*features, target], key=lambda column: -column.distinct)
        halves = [_keys(ranked[0::2]), _keys(ranked[1::2]) * np.uint64(3)]
        is_blank = _is_blank(features)
    kinds, distinct = pd.factorize(halves[0] + halves[1])
    if len(distinct) in (1, len(y)):
        return None
    is_rich = min(len(pd.unique(half)) for half in halves) > (1 - CROWDED) * len(distinct) or any(
        column.distinct > (1 - CROWDED / 5) * len(distinct) and _is_telling(column)
        for column in features
    )
    if is_rich and len(distinct) >= FEWEST_DISTINCT:
        # Rows in which nothing happened, such as customers without a purchase, are equal by nature.
        return _firsts(np.where(is_blank, len(y) + np.arange(len(y)), kinds))
    return _even_repeats(kinds)


def originals_by_traces(traces: np.ndarray | None, y: np.ndarray) -> np.ndarray | None:
    """The same without the features. Different rows can leave the same `traces`, such as rounded
    probabilities, so only repeats that are too even for chance count."""
    keys = _keys([coded("y", y)]) + (0 if traces is None else row_hashes(traces))
    return _even_repeats(pd.factorize(keys)[0])


def _without_serial_numbers(columns: list[CodedColumn]) -> list[CodedColumn]:
    """A column that differs in every row hides no copy, unless many measurements do so."""
    kept = [column for column in columns if not column.all_differ]
    measured = sum(column.all_differ and column.content == "fractions" for column in columns)
    if 4 * measured > len(columns) or (len(kept) < len(columns) and len(kept) < 2):
        return [column for column in kept if not measured and _is_telling(column)]
    return kept


def _keys(columns: list[CodedColumn]) -> np.ndarray:
    """64 bits for each row. Sums of keys wrap around."""
    keys = np.zeros(1, np.uint64)
    for column in columns:
        bits = (column.values + 0.0).view(np.uint64)  # Adding 0 turns -0.0 into 0.0.
        keys = (keys ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys


def _is_telling(column: CodedColumn) -> bool:
    """Whether its values are too fine to recur by chance: long text, or numbers never rounded."""
    if column.content == "text":
        return column.labels[:100].astype(str).str.len().to_numpy().mean() > LONG_TEXT
    some = column.values[:20]
    is_unrounded = [float(f"{value:.6g}") != value for value in some[np.isfinite(some)]]
    return column.content == "fractions" and 2 * sum(is_unrounded) > len(some)


def _is_blank(columns: list[CodedColumn]) -> np.ndarray:
    """Whether a row has zeros or gaps in all the columns that take many values."""
    varied = [column for column in columns if column.distinct >= FEWEST_DISTINCT]
    is_blank = np.full(len(columns[0].values), bool(varied))
    for column in varied:
        is_blank &= np.isnan(column.values) | ((column.values == 0) & column.is_numeric)
    return is_blank


def _even_repeats(kinds: np.ndarray) -> np.ndarray | None:
    """Where the table was repeated r times, every r equal rows are one row and its copies."""
    times = _too_common_count(np.bincount(kinds))
    if times is None:
        return None
    occurrence = pd.Series(kinds).groupby(kinds).cumcount().to_numpy()
    return _firsts(kinds * len(kinds) + occurrence // times)


def _too_common_count(occurrences: np.ndarray) -> int | None:
    """An r such that too many rows occur r times for chance, given those that occur r ± 1 times.

    By chance, a row's occurrences follow a Poisson law. For any mixture of such laws, the expected
    numbers N(r) of rows that occur r times obey N(r + 1) ≥ r·N(r)² / ((r + 1)·N(r − 1)).

    >>> _too_common_count(np.full(30, 2)), _too_common_count(np.repeat([1, 2, 3], [60, 20, 6]))
    (2, None)
    """
    sizes = np.bincount(occurrences, minlength=7)
    for r in range(2, 6):
        # Two standard deviations less, and three rows more, allow for the noise in these two.
        least = r * (sizes[r] - 2 * math.sqrt(sizes[r])) ** 2 / ((r + 1) * (sizes[r - 1] + 3))
        if sizes[r] >= FEWEST_DISTINCT and special.pdtr(sizes[r + 1], least) < FALSE_ALARM:
            return r
    return None


def _firsts(kinds: np.ndarray) -> np.ndarray | None:
    _, firsts, places = np.unique(kinds, return_index=True, return_inverse=True)
    return firsts[places] if len(firsts) < len(kinds) else None
