"""A user's features, of whatever kind, as columns of numbers that the checks of rows can read."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

Content = Literal["fractions", "whole numbers", "dates", "text"]
_ISO_DATE, _YEAR_LAST = r"\d{4}[-/]\d\d[-/]\d\d", r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b"
MOST_COLUMNS, MOST_CELLS = 100, 10**7
"""Suspects are sought in so many columns. A sparse matrix within both limits is read as dense."""


@dataclass(frozen=True)
class CodedColumn:
    """Numbers stay as they are, and dates become ranks. Text gets a number for each of `labels`.

    A gap is NaN. `distinct` counts the different values, and all gaps as one.
    """

    name: Any
    values: np.ndarray
    content: Content
    distinct: int
    labels: Any = None

    def on_rows(self, rows: np.ndarray) -> "CodedColumn":
        values = self.values[rows]
        return replace(self, values=values, distinct=len(pd.unique(values)))

    @property
    def all_differ(self) -> bool:
        return self.distinct == len(self.values)

    @property
    def is_numeric(self) -> bool:
        return self.content in ("fractions", "whole numbers")


def coded_columns(X: Any) -> list[CodedColumn]:
    """The columns of an array or a frame. A large sparse matrix gives none."""
    if sparse.issparse(X):
        X = X.toarray() if X.shape[1] <= min(MOST_COLUMNS, MOST_CELLS / X.shape[0]) else None
    if X is None:
        return []
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return [coded(place, column) for place, column in enumerate(X.reshape(len(X), -1).T)]
    return [coded(name, column.infer_objects()) for name, column in as_frame(X).items()]


def coded(name: Any, column: np.ndarray | pd.Series | pd.Index) -> CodedColumn:
    if column.dtype.kind in "biuf" and not _has_long_integers(column):
        if not isinstance(column, np.ndarray):
            column = column.to_numpy(float, na_value=np.nan)
        values = np.asarray(column, float)
        ordered = np.sort(values)
        known = ordered[: np.searchsorted(ordered, np.nan)]
        distinct = (
            int(np.count_nonzero(known[1:] != known[:-1])) + 1 + (0 < len(known) < len(values))
        )
        some = known[:: len(known) // 1000 + 1]
        is_whole = (some == some.round()).all()
        return CodedColumn(name, values, "whole numbers" if is_whole else "fractions", distinct)
    is_date = column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype)
    try:
        codes, labels = pd.factorize(column, sort=is_date)
    except (TypeError, NotImplementedError):  # Cells such as lists have no hash.
        codes, labels = pd.factorize(pd.Series(column).map(str))
    values, distinct = np.where(codes < 0, np.nan, codes), len(labels) + int((codes < 0).any())
    labels = pd.Index(np.asarray(labels))
    if labels.dtype == object:  # pandas would decode bytes, which need not be text.
        labels = pd.Index(list(map(str, labels)))
    if not is_date and (dates := _as_sortable_dates(labels)) is not None:
        is_date = True
        values[codes >= 0] = np.unique(dates, return_inverse=True)[1][codes[codes >= 0]]
    return CodedColumn(name, values, "dates" if is_date else "text", distinct, labels)


def _as_sortable_dates(labels: pd.Index) -> Any:
    """None unless they are dates. Before a year, the month comes first if it can."""
    some = labels[:100].astype(str)
    if len(some) and some.str.match(_ISO_DATE).all():
        return labels.astype(str)
    if not len(some) or not some.str.match(_YEAR_LAST).all():
        return None
    parts = labels.astype(str).str.extract(_YEAR_LAST).astype(float)
    first, second, year = parts.fillna(0).to_numpy().T
    month, day = (second, first) if first.max() > 12 else (first, second)
    return (year * 100 + month) * 100 + day


def _has_long_integers(column: Any) -> bool:
    """Whether it holds keys that a float could not tell apart."""
    return column.dtype.kind in "iu" and pd.notna(largest := column.max()) and largest > 2**53


def as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, np.ndarray) and X.dtype.names is None:
        return pd.DataFrame(X.reshape(len(X), -1)).infer_objects()
    return pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X)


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
