"""What a table's columns are, which of them a model should see, and what the target asks for."""

import re
from collections.abc import Collection
from decimal import Decimal
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from foldwise.cv.rows import as_column
from foldwise.display.wording import count, quote
from foldwise.metrics.losses import Task
from foldwise.tables.cells import TEXT, dates

MIN_ROWS = 10
MOST_NUMBERED_CLASSES = 10
_NAMED_AS_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|uuid)$|^id[\W_]|^(index|row ?names?|unnamed: \d+|column 1)$)|[a-z]I[dD]$"
)
_NUMERIC_OBJECTS = {"boolean", "integer", "floating", "mixed-integer-float"}
_CLOCK = r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([APap])[Mm])?"
_MANY = 20

Kind = StrEnum("Kind", ["NUMBER", "DATE", "CATEGORY", "TEXT"])


class Reason(StrEnum):
    """Why a model does not see a column."""

    ASKED = "as asked"
    GROUP = "the group"
    WEIGHT = "the weight"
    TIME = "the time"
    EMPTY = "empty"
    CONSTANT = "constant"
    IDENTIFIER = "identifier"
    FREE_TEXT = "free text"


def plain(column: pd.Series) -> pd.Series:
    """The column as floats, as dates with no time zone, or as text with NaN for gaps."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype(str).where(column.notna()).astype("category")
    if column.dtype == object:
        column = column.map(lambda v: float(v) if isinstance(v, Decimal) else v).infer_objects()
    if column.dtype.kind == "m":
        return column.dt.total_seconds().astype(float)
    if column.dtype.kind == "M":
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if types.is_numeric_dtype(column) or types.infer_dtype(column) in _NUMERIC_OBJECTS:
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return pd.Series(values, column.index, name=column.name)
    text = column.astype(str).where(column.notna()).reset_index(drop=True)
    try:
        parsed = dates(text.dropna().astype(TEXT))
    except ValueError as error:
        raise ValueError(
            f"the order of day and month in column {quote(column.name)} is unclear: convert it "
            "with pandas.to_datetime, or drop it"
        ) from error
    if parsed is not None and parsed.notna().all():
        text = parsed.reindex(text.index)
    elif kind_of(text) == Kind.TEXT and text.dropna().str.fullmatch(_CLOCK).all():
        text = _seconds(text.dropna()).reindex(text.index)
    return text.set_axis(column.index)


def _seconds(times: pd.Series) -> pd.Series:
    parts = times.str.extract(_CLOCK)
    days, hours, minutes, seconds = (parts[i].astype(float).fillna(0) for i in range(4))
    hours = hours.where(parts[4].isna(), hours % 12 + 12 * parts[4].isin(["p", "P"]))
    return 60 * (60 * (24 * days + hours) + minutes) + seconds


def plain_table(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: plain(table[name]) for name in table}, index=table.index)


def kind_of(column: pd.Series) -> Kind:
    """The kind of a `plain` column. Text is a category unless most of its values differ."""
    if column.dtype.kind in "fM":
        return Kind.NUMBER if column.dtype.kind == "f" else Kind.DATE
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Kind.CATEGORY
    distinct = column.nunique()
    mostly_distinct = distinct > _MANY and 2 * distinct > column.count()
    return Kind.TEXT if mostly_distinct or distinct == len(column) else Kind.CATEGORY


def useless(table: pd.DataFrame, keep: Collection[Any] = ()) -> dict[Any, Reason]:
    """The columns of a `plain` table to drop, each with its reason. The target has no say."""
    reasons = {name: _reason(table[name]) for name in table if name not in keep}
    return {name: reason for name, reason in reasons.items() if reason}


def is_identifier_name(name: Any) -> bool:
    """Whether a column is called as an identifier is."""
    return _NAMED_AS_IDENTIFIER.search(str(name)) is not None


def refuse_infinite(table: pd.DataFrame) -> None:
    for name, column in table.items():
        if column.dtype.kind == "f" and (infinite := np.isinf(column.to_numpy(dtype=float))).any():
            raise ValueError(
                f"column {quote(name)} is infinite in row {table.index[infinite][0]}: correct the "
                "value, leave the cell empty, or drop the column"
            )


def refuse_gaps(column: pd.Series, role: str = "column") -> None:
    if column.hasnans:
        raise ValueError(
            f"{role} {quote(column.name)} is missing in {column.isna().sum():,} of the rows, "
            f"first in row {column.index[column.isna()][0]}: give every row one"
        )


def _reason(column: pd.Series) -> Reason | None:
    if column.count() == 0:
        return Reason.EMPTY
    if column.nunique(dropna=False) == 1:
        return Reason.CONSTANT
    kind, distinct = kind_of(column), column.nunique()
    if kind == Kind.TEXT:
        spaces = column.dropna().iloc[:1000].str.count(" ").mean()
        return Reason.FREE_TEXT if spaces >= 1 else Reason.IDENTIFIER
    whole = kind == Kind.NUMBER and bool((column.dropna() % 1 == 0).all())
    if isinstance(column.dtype, pd.CategoricalDtype) or not (whole or kind == Kind.CATEGORY):
        return None
    unique = distinct == len(column)
    if is_identifier_name(column.name) and (unique or distinct > _MANY):
        return Reason.IDENTIFIER
    counts_rows = whole and unique and column.min() in (0, 1) and np.ptp(column) == distinct - 1
    return Reason.IDENTIFIER if counts_rows else None


def as_target(column: pd.Series, task: Task | None) -> tuple[np.ndarray, Task]:
    """Check a target without gaps. Text, two values, or a few whole numbers are classes."""
    name = f"the target {quote(column.name)}"
    if len(column) < MIN_ROWS:
        raise ValueError(
            f"too few rows: {count(len(column), 'row')} with a value of {name}, and at least "
            f"{MIN_ROWS} are needed"
        )
    if column.dtype.kind in "Mm":
        raise ValueError(f"{name} holds dates or times: turn it into numbers or classes")
    refuse_infinite(column.to_frame())
    y = as_column(column, name, len(column))
    if y.dtype.kind == "O" and not isinstance(y[0], str):
        y = plain(column).to_numpy()
    values, numeric = np.unique(y), y.dtype.kind in "biuf"
    whole = y.dtype.kind == "f" and bool(((values % 1 == 0) & (abs(values) < 2**53)).all())
    if task is None:
        few = (whole or y.dtype.kind in "iu") and len(values) <= MOST_NUMBERED_CLASSES
        labels = not numeric or isinstance(column.dtype, pd.CategoricalDtype)
        classes = labels or len(values) <= 2 or (few and 2 * len(values) <= len(y))
        task = "classification" if classes else "regression"
    if len(values) == 1:
        unit = "class" if task == "classification" else "value"
        raise ValueError(f"{name} has a single {unit}, {quote(values[0])}: nothing to predict")
    if task == "regression":
        if not numeric:
            raise ValueError(f"regression needs numbers, but {name} holds {quote(values[-1])}")
        return y.astype(float), task
    if 2 * len(values) > len(y):
        advice = "take it as regression" if numeric else "it looks like an identifier or free text"
        raise ValueError(f"{name} has {len(values):,} classes in {len(y):,} rows: {advice}")
    if y.dtype.kind == "f":
        # scikit-learn takes fractions for a regression target.
        y = y.astype(np.int64) if whole else y.astype(str)
    return y, task
