"""Features and targets in the forms that users bring."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.diagnostics.columns import as_frame
from foldwise.display.wording import listing, option, quote

Features = Any
"""A NumPy array, a CSR matrix, or a DataFrame of pandas or polars, with one row per example."""


def as_features(X: Any) -> Features:
    """Return `X` in a form whose rows `take` can select. A DataFrame keeps its column names."""
    if isinstance(X, pd.DataFrame | pd.Series) or is_polars(X):
        return X
    if sparse.issparse(X):
        return X.tocsr()
    if not isinstance(X, np.ndarray) and hasattr(X, "to_pandas"):
        return X.to_pandas()
    try:
        array = np.asarray(X)
    except ValueError:
        # Rows of unequal length, such as lists of tokens, stay as they are.
        return np.fromiter(X, dtype=object)
    if array.ndim == 0:
        raise TypeError(
            f"X must be an array, a sparse matrix or a DataFrame, not {type(X).__name__}"
        )
    # NumPy turns every value of a mixed list into text.
    return np.asarray(X, dtype=object) if array.dtype.kind == "U" else array


def is_polars(X: Any) -> bool:
    return type(X).__name__ == "DataFrame" and type(X).__module__.startswith("polars.")


def is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or is_polars(X)


def column_of(X: Features, name: str, argument: str) -> Any:
    """The column that an argument names."""
    if not is_frame(X):
        raise TypeError(
            f"{argument} must hold one value per row. It can name a column, {quote(name)}, only "
            "where X is a DataFrame"
        )
    if (found := list(X.columns).count(name)) != 1:
        raise ValueError(
            f"{argument} names {quote(name)}, but X has {found or 'no'} such "
            f"{'columns' if found else 'column'}: it has {listing(X.columns, 12)}"
        )
    return X[name]


def without(X: Features, names: list[str]) -> Features:
    """A frame without these columns."""
    return X.drop(columns=names) if isinstance(X, pd.DataFrame) else X.drop(names)


def as_keys(groups: Any, name: str = "groups") -> Any:
    """A user's groups: a value for each row, or a tuple where there are several columns."""
    if is_frame(groups) and groups.shape[1] > 1:
        groups = pd.MultiIndex.from_frame(as_frame(groups))
    has_tuples = np.iterable(groups) and isinstance(next(iter(groups), None), tuple)
    return pd.Series(list(groups)) if has_tuples else as_column(groups, name)


def as_labels(groups: Any, n_rows: int, name: str = "groups") -> np.ndarray:
    """The same as a plain array, in which each tuple has a number."""
    keys = as_keys(groups, name)
    labels = pd.factorize(keys)[0] if isinstance(keys, pd.Series) else keys
    if len(labels) != n_rows:
        raise ValueError(f"there are {n_rows} rows but {name} has {len(labels)}")
    return labels


def as_column(values: Any, name: str, n_rows: int | None = None) -> np.ndarray:
    """Return one value per row as a plain array; `name` is the argument's, for messages."""
    column = as_values(values)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        given = f"has shape {column.shape}" if column.ndim else f"is {quote(values)}"
        raise ValueError(f"{name} must hold one value per row, but {given}")
    if n_rows is not None and len(column) != n_rows:
        raise ValueError(f"there are {n_rows} rows but {name} has {len(column)}")
    if column.dtype.kind in "OfmM" and (gaps := pd.isna(column)).any():
        raise ValueError(f"{name} is missing in {gaps.sum()} rows, first in row {gaps.argmax()}")
    if column.dtype.kind in "OUT":
        column = as_plain(column, name)
    if column.dtype.kind == "f" and (infinite := np.isinf(column)).any():
        raise ValueError(f"{name} is infinite in row {infinite.argmax()}")
    return column


def as_values(values: Any) -> np.ndarray:
    """An array in this machine's byte order. Text in a list is not padded to its longest."""
    if isinstance(getattr(values, "dtype", None), pd.StringDtype | pd.CategoricalDtype):
        codes, labels = pd.factorize(values, use_na_sentinel=False)  # Else each row gets a copy.
        return np.asarray(labels)[codes]
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        values = values.tolist()  # A masked entry is a gap.
    is_text = isinstance(values, list | tuple) and len(values) and isinstance(values[0], str)
    array = np.asarray(values, object if is_text else None)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def as_plain(objects: np.ndarray, name: str) -> np.ndarray:
    """Python objects as NumPy's own numbers, where it has such a type.

    Text stays Python's, with one object for each different text, so its length costs no memory.
    """
    kind = pd.api.types.infer_dtype(objects) if objects.dtype == object else "string"
    if kind == "string":
        seen: dict[str, str] = {}
        return np.fromiter(
            (seen.setdefault(text, text) for text in map(str.__str__, objects)), object
        )
    if kind == "decimal":
        return objects.astype(float)
    if kind == "mixed" and all(isinstance(each, UUID) for each in objects):
        return as_plain(objects.astype(str), name)
    if kind in ("mixed", "mixed-integer"):
        raise TypeError(f"{name} mixes values of different types, such as text and numbers")
    return np.asarray(objects.tolist())


def classes_of(y: np.ndarray) -> np.ndarray:
    """The different labels, sorted. To sort all rows would be slow for text."""
    return np.fromiter(sorted(set(y)), object) if y.dtype == object else np.unique(y)


def as_weights(sample_weight: Any, n_rows: int, row_names: Any = None) -> np.ndarray | None:
    """Check a user's weights."""
    if sample_weight is None:
        return None
    weights = as_column(sample_weight, "sample_weight", n_rows)
    name = option("sample_weight").strip("`")
    if weights.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {quote(weights[0])}")
    if weights.min() < 0:
        row = weights.argmin() if row_names is None else row_names[weights.argmin()]
        raise ValueError(f"{name} is negative in row {row}")
    if weights.max() == 0:
        raise ValueError(f"{name} is 0 in every row")
    return weights.astype(float)


def check_count(name: str, value: Any, least: int, most: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < least or (most is not None and int(value) > most):
        allowed = f"at least {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} must be {allowed}, not {value}")


def take(X: Features, rows: np.ndarray | slice) -> Features:
    """Select rows by position."""
    return X.iloc[rows] if isinstance(X, pd.DataFrame | pd.Series) else X[rows]


def group_numbers(groups: Any, n: int) -> np.ndarray | None:
    """Number a user's groups 0, 1, …"""
    if groups is None:
        return None
    labels = as_labels(groups, n)
    if labels.dtype == object:
        return pd.factorize(labels, sort=True)[0]
    return np.unique(labels, return_inverse=True)[1]


def as_times(time: Any, n: int) -> np.ndarray:
    """Numbers, or dates without a time zone."""
    times = as_column(time, "time", n)
    if getattr(getattr(time, "dtype", None), "ordered", False):
        steps = time.dtype.categories
        if times.dtype == object or not steps.is_monotonic_increasing:
            return steps.get_indexer(times)  # An ordered categorical states its own order.
    if times.dtype.kind in "biuf":  # In a narrow type, a time plus a gap could wrap round.
        return times.astype(float if times.dtype.kind == "f" else np.int64)
    if times.dtype.kind in "mM":
        return times
    if isinstance(times[0], pd.Period):
        return pd.PeriodIndex(times).asi8
    is_text = isinstance(times[0], str | bytes)
    try:
        dates = pd.to_datetime(times, format="ISO8601" if is_text else None, utc=True).tz_localize(
            None
        )
    except (ValueError, TypeError) as error:
        if not is_text:
            return times  # Such objects, times of day for one, sort as they are.
        raise ValueError(
            "time must hold numbers, dates or text such as '2024-01-31'. Other text does not "
            "sort in time order: convert it with pandas.to_datetime"
        ) from error
    return as_column(dates, "time", n)


def check_level(level: float) -> None:
    if not isinstance(level, Real):
        raise TypeError(f"level must be a number, such as 0.95, not {level!r}")
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level}")


def shared_index(inputs: Mapping[str, Any]) -> pd.Index | None:
    """The index of the first pandas input. Rows are matched by position, so any two indexes that
    hold the same labels must hold them in the same order."""
    indexes: dict[str, pd.Index] = {}
    for name, values in inputs.items():
        index = values.index if isinstance(values, pd.Series | pd.DataFrame) else None
        if index is not None:
            for other, expected in indexes.items():
                check_order(name, index, expected, other)
            indexes[name] = index
    return next(iter(indexes.values()), None)


def check_order(name: str, index: pd.Index, expected: pd.Index, whose: str) -> None:
    if len(index) != len(expected) or index.nlevels != expected.nlevels or index.equals(expected):
        return
    if index.isin(expected).all() and expected.isin(index).all():
        place = np.argmax(index.to_numpy(object) != expected.to_numpy(object))
        raise ValueError(
            f"{name} is misaligned: at position {place} its index has row {index[place]}, where "
            f"{whose} has row {expected[place]}. Reorder it with .loc, or if it is in the right "
            "order, pass a plain array"
        )


def is_among(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """NumPy would take the text '1' for the number 1."""
    is_same_kind = (labels.dtype.kind in "biuf") == (classes.dtype.kind in "biuf")
    if labels.dtype == object:  # NumPy would go through the rows once for each class.
        return pd.Series(labels, dtype=object).isin(classes.tolist()).to_numpy() & is_same_kind
    return np.isin(labels, classes) & is_same_kind
