"""Signs that the rows are not independent: copies, and neighbours that are alike."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.diagnostics.over_time import as_frame, growing_noise, numeric_columns
from foldwise.display.wording import count, is_on_command_line, listing, option, quote


def check_rows(
    X: Any,
    y: np.ndarray,
    *,
    has_classes: bool,
    groups: np.ndarray | None = None,
    keeps_order: bool = False,
    times: np.ndarray | None = None,
    row_names: Any = None,
    traces: np.ndarray | None = None,
) -> list[Diagnostic]:
    """Signs that the rows, or else the groups, are not independent.

    With `keeps_order` or `times`, the folds already respect the order of the rows. Sentences name a
    row by its entry in `row_names`, or else by its position. Without X, copies show in `traces` of
    the features or in a numeric target; equal labels alone show nothing.
    """
    if X is not None:
        found = [] if 0 in X.shape else list(duplicates(X, y, groups, row_names))
    else:
        traces = y if traces is None and not has_classes else traces
        found = [] if traces is None else list(duplicates(traces, y, groups, in_part=True))
    if times is not None:
        return found if has_classes or X is None else [*found, *growing_noise(X, y, times)]
    return found if keeps_order else [*found, *order(X, y, has_classes, groups)]


CROWDED = 0.1
"""Rows repeat by chance if this share of the distinct ones agree in half of their columns."""
COPIES_ALARM = 1e-3


def duplicates(
    X: Any, y: np.ndarray, groups: np.ndarray | None, row_names: Any = None, in_part: bool = False
) -> Iterator[Diagnostic]:
    """Copies inside one group stay in one fold, so they are safe.

    With `in_part`, X only follows from the rows, as a model's outputs do. Different rows may then
    look equal, so only repeats that are too even for chance count.
    """
    is_numeric = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "iuf"
    if is_numeric and _all_differ(X[:, 0]):
        return
    halves = _keys_of_halves(X)
    features = halves[0] + halves[1]
    if _all_differ(features):
        return
    rows, keys = np.arange(len(y)), _with(features, y)
    if groups is not None:
        rows = rows[~pd.Index(_with(keys, groups)).duplicated()]
    copies = rows[pd.Index(keys[rows]).duplicated()].tolist()
    if not copies:
        return
    may_be_chance = in_part or _is_crowded(features, halves, math.prod(X.shape[1:]))
    if may_be_chance and not _repeats_too_evenly(np.bincount(pd.factorize(keys[rows])[0])):
        return
    first = copies[0] if row_names is None else row_names[copies[0]]
    yield Diagnostic(
        "duplicates",
        f"Found {count(len(copies), 'duplicate row')} (first: row {first}). Copies make an "
        "interval too narrow, and a copy of a test row among the training rows makes the estimate "
        f"too good. Remove the copies, or tie each to its original with {option('groups')}.",
        tuple(copies),
    )


def _keys_of_halves(X: Any) -> list[np.ndarray]:
    """A key for each row's even columns, and one for its odd ones. Sums of keys wrap around."""
    if sparse.issparse(X):
        return [row_hashes(X[:, 0::2]), row_hashes(X[:, 1::2]) * np.uint64(3)]
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        numbers = np.add(X.reshape(len(X), -1), 0.0, dtype=float)  # Adding 0 turns -0.0 into 0.0.
    else:
        numbers = np.column_stack([_codes(column) for _, column in as_frame(X).items()])
    bits = numbers.view(np.uint64)
    bits ^= bits >> np.uint64(32)  # A whole number has its bits at the top.
    factors = pd.util.hash_array(np.arange(1, bits.shape[1] + 1)) | np.uint64(1)
    return [bits[:, start::2] @ factors[start::2] for start in (0, 1)]


def _codes(column: pd.Series) -> np.ndarray:
    try:
        return 1.0 * pd.factorize(column)[0]
    except (TypeError, NotImplementedError):  # Cells such as lists have no hash.
        return 1.0 * pd.factorize(column.map(str))[0]


def _with(keys: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Keys that tell apart the values of a further column too."""
    return pd.util.hash_array(keys) + pd.factorize(column)[0].astype(np.uint64)


def _all_differ(keys: np.ndarray) -> bool:
    ordered = np.sort(keys)
    return bool((ordered[1:] > ordered[:-1]).all())


def _is_crowded(features: np.ndarray, halves: list[np.ndarray], width: int) -> bool:
    """Whether near repeats are common too, as they are among a few categories or counts."""
    distinct = len(pd.unique(features))
    if width == 1 or distinct == 1:
        return 2 * distinct <= len(features)
    return max(len(pd.unique(half)) for half in halves) < (1 - CROWDED) * distinct


def _repeats_too_evenly(occurrences: np.ndarray) -> bool:
    """Whether more rows occur r times than chance allows, given those that occur r ± 1 times.

    By chance, a row's occurrences follow a Poisson law. For any mixture of such laws, the expected
    numbers N(r) of rows that occur r times obey N(r + 1) ≥ r·N(r)² / ((r + 1)·N(r − 1)).

    >>> _repeats_too_evenly(np.full(30, 2)), _repeats_too_evenly(np.repeat([1, 2, 3], [60, 20, 6]))
    (True, False)
    """
    sizes = np.bincount(occurrences, minlength=7)
    for r in range(2, 6):
        # One standard deviation less, and three rows more, allow for the noise in these two.
        least = r * (sizes[r] - math.sqrt(sizes[r])) ** 2 / ((r + 1) * (sizes[r - 1] + 3))
        if sizes[r] >= 10 and special.pdtr(sizes[r + 1], least) < COPIES_ALARM:
            return True
    return False


def row_hashes(X: Any) -> np.ndarray:
    """64 bits for each row, which depend on its values alone and are the same in every process."""
    if sparse.issparse(X):
        matrix = X.astype(float)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        cells = pd.util.hash_array(
            pd.util.hash_array(matrix.indices.astype(np.int64) + 1) ^ matrix.data.view(np.uint64)
        )
        hashes = np.zeros(X.shape[0], dtype=np.uint64)
        np.add.at(hashes, matrix.tocoo().row, cells)
        return hashes
    hashes = np.zeros(X.shape[0], dtype=np.uint64)
    for _, column in as_frame(X).items():
        if column.dtype.kind in "biuf":
            values = column.to_numpy(float, na_value=np.nan) + 0.0  # Adding 0 turns -0.0 into 0.0.
        else:
            values = np.array([str(value) for value in column], dtype=object)
        hashes = pd.util.hash_array(hashes + np.uint64(1)) ^ pd.util.hash_array(values)
    return hashes


FALSE_ALARM = 1e-4
"""The chance, by a normal approximation, that independent rows are said to be alike."""
LEAST_CORRELATION = 0.3
"""Neighbours that are less alike than this do little harm."""
MOST_ROWS = 1000
"""So many of the first rows and columns are enough to show such a correlation."""

_NAMED_AS_TIME = re.compile(r"(?i)(^|[\W_])(year|yr|date|day|week|month|time|timestamp)($|[\W_])")
_NEVER_CYCLES = re.compile(r"(?i)year|yr|date|timestamp")
_HARM = (
    "Shuffled folds train on later rows to predict earlier ones, so the estimate may be too good"
)


def order(
    X: Any, y: np.ndarray, has_classes: bool, groups: np.ndarray | None
) -> Iterator[Diagnostic]:
    """Dates that run one way down the table, or rows that resemble the row before them."""
    if X is not None and not isinstance(X, np.ndarray) and not sparse.issparse(X):
        X = as_frame(X)
        if clock := _clock(X):
            column = f" {clock}" if is_on_command_line() else ""
            yield Diagnostic(
                "order",
                f"The rows look ordered in time, by {clock}. {_HARM} for a forecast. To test on "
                f"later rows only, pass {option('time')}{column}.",
            )
            return
    rows = np.arange(len(y)) if groups is None else np.sort(np.unique(groups, return_index=True)[1])
    if alike := _alike(X, y, has_classes, rows[:MOST_ROWS]):
        yield Diagnostic(
            "order",
            f"The rows look ordered, in time or by group: each resembles the one before in "
            f"{listing(alike, 3, quoted=False)}. Unless they were merely sorted, they are not "
            f"independent, and the result may be too good. Pass {option('time')} with what gives "
            f"the order, or {option('groups')}.",
        )


def _clock(table: pd.DataFrame) -> str | None:
    """The index or the first column that holds times in order."""
    is_dated = isinstance(table.index, pd.DatetimeIndex | pd.PeriodIndex)
    if is_dated and _runs_one_way(table.index.to_series()):
        return "the index"
    for place, (name, dtype) in enumerate(table.dtypes.items()):
        is_time = dtype.kind == "M" or (dtype.kind in "iuf" and _NAMED_AS_TIME.search(str(name)))
        if is_time and _runs_one_way(table.iloc[:, place]):
            return quote(name)
    return None


def _runs_one_way(column: pd.Series) -> bool:
    """Nearly all steps go one way. The day of the month does not count: it cycles."""
    steps = np.diff(pd.factorize(column.dropna(), sort=True)[0])
    moves = np.sign(steps[steps != 0])
    if len(moves) < 2 or max((moves > 0).mean(), (moves < 0).mean()) < 0.95:
        return False
    # A date that starts again, as it does for each shop of a panel, still gives the order.
    is_date = column.dtype.kind not in "iuf" or _NEVER_CYCLES.search(str(column.name))
    return bool(is_date or abs(moves.mean()) == 1)


def _alike(X: Any, y: np.ndarray, has_classes: bool, rows: np.ndarray) -> list[str]:
    """The target, or else the columns, in which each of these rows resembles the one before."""
    _, target, sizes = np.unique(y[rows], return_inverse=True, return_counts=True)
    changes = np.diff(target)
    if has_classes:
        # Rows sorted by class are harmless, as the folds are shuffled.
        is_sorted = np.count_nonzero(changes) == len(sizes) - 1
        targets = 1.0 * (target[:, None] == np.argsort(-sizes, kind="stable")[:3])
    elif (changes >= 0).all() or (changes <= 0).all():
        return []
    else:
        is_sorted, targets = False, 1.0 * target[:, None]
    if not is_sorted and _follows_neighbour(targets - targets.mean(axis=0)).any():
        return ["the target"]
    if X is None or sparse.issparse(X):
        return []
    values, names = numeric_columns(X, rows)
    values = np.where(np.isinf(values), np.nan, values)
    steps = values[1:] - values[:-1]
    rising, falling = steps.min(axis=0, initial=0) == 0, steps.max(axis=0, initial=0) == 0
    is_monotone = rising != falling
    # A counter says nothing. After sorting by any other column, its relatives look alike too.
    if is_monotone.any() and not np.allclose(steps[:, is_monotone], steps[:1, is_monotone]):
        return []
    centres = pd.DataFrame(values).groupby(target).transform("mean") if is_sorted else None
    centred = values - (values.mean(axis=0) if centres is None else centres.to_numpy())
    alike = np.flatnonzero(_follows_neighbour(centred) & ~is_monotone & ~rising)
    return [f"column {quote(names[place])}" for place in alike]


def _follows_neighbour(centred: np.ndarray) -> np.ndarray:
    """For each column, whether its lag-1 correlation is both large and significant.

    The sum of products is set against its own spread, so that two rare or wild values side by
    side raise no alarm. A column with gaps, or too large to square, counts as not alike.
    """
    threshold = -special.ndtri(FALSE_ALARM / max(centred.shape[1], 1))
    with np.errstate(all="ignore"):
        products = centred[1:] * centred[:-1]
        totals = products.sum(axis=0)
        is_large = totals > LEAST_CORRELATION * np.einsum("ij,ij->j", centred, centred)
        spread = np.sqrt(np.einsum("ij,ij->j", products, products))
        return is_large & (totals > threshold * spread) & (spread < math.inf)
