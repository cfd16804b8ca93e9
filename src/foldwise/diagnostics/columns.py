"""A user's features, of whatever kind, as columns of numbers that the checks of rows can read."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

Content = Literal["fractions", "whole numbers", "dates", "text"]
_ISO_DATE = r"\d{4}[-/]\d\d[-/]\d\d"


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
    """The columns of an array or a frame. A sparse matrix has too many, and gives none."""
    if X is None or sparse.issparse(X):
        return []
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return [coded(place, column) for place, column in enumerate(X.reshape(len(X), -1).T)]
    return [coded(name, column) for name, column in as_frame(X).items()]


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
    if not is_date and len(labels) and labels[:100].astype(str).str.match(_ISO_DATE).all():
        is_date = True
        values[codes >= 0] = np.argsort(labels.astype(str).argsort())[codes[codes >= 0]]
    return CodedColumn(name, values, "dates" if is_date else "text", distinct, labels)


def _has_long_integers(column: Any) -> bool:
    """Whether it holds keys that a float could not tell apart."""
    return column.dtype.kind in "iu" and pd.notna(largest := column.max()) and largest > 2**53


def as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, np.ndarray):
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
