"""The rows and columns that an audit works on, and how they are prepared for a learner."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import Features, as_features, as_labels, is_polars, shared_index, take
from foldwise.diagnostics.suspects import Suspect
from foldwise.display.wording import quote
from foldwise.inference.segments import as_segments
from foldwise.metrics.losses import Task
from foldwise.tables import columns
from foldwise.tables.columns import Kind, Reason, kind_of
from foldwise.tables.names import find, unique_names

RARE_ROWS, RARE_SHARE = 10, 0.2
"""A class is rare with fewer rows than this, or under this part of an even share."""

TRIAL_GROUPS = 50
MOST_CATEGORIES = 50
WORD_COLUMNS = 512
_ROLES = {"groups": Reason.GROUP, "sample_weight": Reason.WEIGHT, "time": Reason.TIME}
_DATE_PARTS = ("month", "day_of_week", "hour")
# Trees need no scaling, and its rounding would move rows that lie on a threshold from side to side
# as the scale changes, which would count as instability.
_TREES = ("sklearn.tree", "sklearn.ensemble._forest", "sklearn.ensemble._hist_gradient_boosting")


@dataclass(frozen=True)
class Encoding:
    """The columns of a table by kind. A category's code is its place in `categories`.

    `encode` rewrites each row as numbers and learns nothing from the others, so it runs once for
    all folds. Whatever is learnt (means, scales, which categories exist) is in `pipeline`.
    """

    numbers: list[Any]
    dates: list[Any]
    categories: dict[Any, pd.Index]
    texts: list[Any]
    has_gaps: bool

    @classmethod
    def of(cls, features: pd.DataFrame) -> "Encoding":
        """`features` holds `tables.columns.plain` columns."""
        names: dict[Kind, list[Any]] = {kind: [] for kind in Kind}
        for name in features:
            names[kind_of(features[name])].append(name)
        numbers, dates, categories = names[Kind.NUMBER], names[Kind.DATE], names[Kind.CATEGORY]
        levels = {name: pd.Index(sorted(features[name].dropna().unique())) for name in categories}
        has_gaps = bool(features[numbers + dates].isna().any(axis=None))
        return cls(numbers, dates, levels, names[Kind.TEXT], has_gaps)

    @property
    def n_numeric(self) -> int:
        return len(self.numbers) + (1 + len(_DATE_PARTS)) * len(self.dates)

    @property
    def width(self) -> int:
        """About how many columns the learner gets."""
        indicators = sum(min(len(levels), MOST_CATEGORIES) for levels in self.categories.values())
        return self.n_numeric + indicators + WORD_COLUMNS * len(self.texts)

    def encode(self, features: pd.DataFrame) -> np.ndarray:
        """Numbers and parts of dates, then category codes (−1 for a gap), then hashed words."""
        blocks = [features[self.numbers].to_numpy(dtype=float)]
        for name in self.dates:
            blocks.append((features[name] - pd.Timestamp(0)) / pd.Timedelta(days=1))
            blocks += [getattr(features[name].dt, part) for part in _DATE_PARTS]
        blocks += [levels.get_indexer(features[name]) for name, levels in self.categories.items()]
        words = HashingVectorizer(n_features=WORD_COLUMNS, token_pattern=r"\w+")
        blocks += [words.transform(features[name].fillna("")).toarray() for name in self.texts]
        return np.column_stack(blocks)

    def without_months(self, encoded: np.ndarray) -> np.ndarray:
        """A copy in which the month of every date is 0."""
        X = encoded.copy()
        X[:, len(self.numbers) + 1 : self.n_numeric : 1 + len(_DATE_PARTS)] = 0
        return X

    def pipeline(self, estimator: Any) -> Pipeline:
        """The estimator behind the step that each fold fits to its own encoded training rows."""
        of_trees = type(estimator).__module__.startswith(_TREES)
        numeric: Any = "passthrough" if of_trees else StandardScaler()
        if self.has_gaps:
            imputer = SimpleImputer(add_indicator=True, keep_empty_features=True)
            numeric = imputer if of_trees else make_pipeline(imputer, numeric)
        if not self.categories and not self.texts:
            return Pipeline([("prepare", numeric), ("model", estimator)])
        crowded = any(len(levels) >= MOST_CATEGORIES for levels in self.categories.values())
        one_hot = OneHotEncoder(
            handle_unknown="infrequent_if_exist",
            max_categories=MOST_CATEGORIES if crowded else None,
            sparse_output=False,
        )
        end = self.n_numeric + len(self.categories)
        parts = [
            ("numbers", numeric, slice(0, self.n_numeric)),
            ("categories", one_hot, slice(self.n_numeric, end)),
        ]
        parts = [part for part in parts if part[2].stop > part[2].start]
        prepare = ColumnTransformer(parts, remainder="passthrough")
        return Pipeline([("prepare", prepare), ("model", estimator)])


@dataclass(frozen=True)
class Data:
    """The rows that have a target.

    `X` is what the user gave, less the columns that are dropped or have a role. `table` is the
    same in plain columns, indexed by the user's row labels; it has no columns if X is no table, as
    a sparse matrix is not. `useless` gives the columns that a model should not see, with reasons.
    `set_aside` gives those taken out of X. `options` hold the task, and values for these rows.
    `problem` is the rows as the library has checked them, with their suspects.
    """

    X: Features
    table: pd.DataFrame
    useless: dict[Any, Reason]
    set_aside: dict[Any, Reason]
    target: str
    problem: Problem
    options: Options
    segments: dict[str, pd.Categorical]
    n_without_target: int

    @property
    def y(self) -> np.ndarray:
        return self.problem.y

    @property
    def task(self) -> Task:
        return "regression" if self.problem.classes is None else "classification"

    @cached_property
    def rare_classes(self) -> pd.Series:
        """The size of each rare class, the rarest first."""
        labels = self.y if self.task == "classification" else np.empty(0)
        sizes = pd.Series(labels).value_counts(ascending=True)
        shares = sizes / len(self.y)
        return sizes[((sizes < RARE_ROWS) & (shares < 0.25)) | (shares * len(sizes) < RARE_SHARE)]

    @property
    def features(self) -> pd.DataFrame:
        return self.table.drop(columns=list(self.useless))

    @cached_property
    def width(self) -> int:
        """About how many columns a learner gets once they are prepared."""
        return max(Encoding.of(self.features).width, 1)

    def sample(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """The positions of at most `size` random rows, in order. Classes keep their shares."""
        n = len(self.y)
        if n <= size:
            return np.arange(n)
        order = rng.permutation(n)
        if self.task == "classification":
            order = order[np.argsort(self.y[order], kind="stable")]
        return np.sort(order[(np.arange(size) * n + rng.integers(n)) // size])

    def on_rows(self, rows: np.ndarray) -> "Data":
        """Some of the rows. What was decided on all rows holds for them."""
        if np.array_equal(rows, np.arange(len(self.y))):
            return self
        given = {name: getattr(self.options, name) for name in _ROLES}
        cut = {name: each.iloc[rows] for name, each in given.items() if each is not None}
        table, problem = self.table.iloc[rows], self.problem.on_rows(rows)
        if problem.classes is not None and self.options.classes is None:
            problem = replace(problem, classes=np.unique(problem.y))
        return replace(
            self,
            X=take(self.X, rows),
            table=table,
            problem=problem,
            options=replace(self.options, row_names=table.index, **cut),
            segments={name: each[rows] for name, each in self.segments.items()},
        )

    def dense_samples(self, size: int, rng: np.random.Generator) -> Iterator["Data"]:
        """A random sample parts related rows, and could hide a leak that all rows would have. So
        for each suspect, this gives a sample that keeps them together."""
        for suspect in self.problem.suspects if size < len(self.y) else ():
            alone = replace(self, problem=replace(self.problem, suspects=(suspect,)))
            yield alone.on_rows(_related_rows(suspect, size, rng))


def _related_rows(suspect: Suspect, size: int, rng: np.random.Generator) -> np.ndarray:
    """The latest rows; or else the first rows of random groups, or of each block of neighbours."""
    labels = suspect.labels
    if suspect.kind == "time":
        return np.sort(np.argsort(labels, kind="stable")[-size:])
    n_groups = labels.max() + 1
    places = pd.Series(labels).groupby(labels).cumcount()
    rows = np.flatnonzero((places < size / min(n_groups, TRIAL_GROUPS)) & (labels >= 0))
    turns = rng.permutation(n_groups)[labels[rows]]
    return np.sort(rows[np.argsort(turns, kind="stable")[:size]])


def gather(
    X: Any, y: Any, options: Options, drop: Any = (), keep: Any = (), by: Any = None
) -> Data:
    """Type a user's table, and leave out the rows without a target.

    `by`, and the groups, weights and time of `options`, each hold a value per row or name a column.
    """
    given = as_features(X)
    X = given.to_pandas() if is_polars(given) else given
    per_row = {argument: getattr(options, argument) for argument in _ROLES}
    index = shared_index({"X": given, "y": y, **per_row, "by": by})
    target = _one_per_row(y, "y", X)
    if index is not None and len(index) == len(target):
        target = target.set_axis(index)
    rows = np.flatnonzero(target.notna())
    values, task = columns.as_target(target.iloc[rows], options.task)
    segments = {str(each.name): as_segments(each.iloc[rows], len(rows)) for each in _by(by, X)}
    set_aside, keep = dict.fromkeys(_named(drop, X), Reason.ASKED), _named(keep, X)
    for argument, column in per_row.items():
        role = _ROLES[argument]
        if isinstance(column, str):
            (name,) = _named(column, X)
            column = X[name]
            if name not in keep:
                set_aside[name] = role
        elif role == Reason.GROUP and np.shape(column)[1:] > (1,):
            column = as_labels(column, len(target))
        if column is not None:
            column = _typed(_one_per_row(column, argument, X).iloc[rows], role)
            options = replace(options, **{argument: column})
    whole = _as_table(X).set_axis(target.index).iloc[rows]
    table = columns.plain_table(whole.drop(columns=list(set_aside)))
    useless = columns.useless(table, keep) if isinstance(X, pd.DataFrame) else {}
    columns.refuse_infinite(table.drop(columns=list(useless)))
    given = without_columns(given, list(set_aside))
    given = given if len(rows) == len(target) else take(given, rows)
    options = replace(options, task=task, row_names=table.index)
    # An identifier shows which rows belong together, even one that the user has dropped.
    dropped = [name for name, reason in set_aside.items() if reason == Reason.ASKED]
    seen = pd.concat([table, whole[list(filter(columns.is_identifier_name, dropped))]], axis=1)
    problem = make_problem(None, seen if len(seen.columns) else given, values, options)
    name, missing = str(target.name), len(target) - len(rows)
    return Data(given, table, useless, set_aside, name, problem, options, segments, missing)


def without_columns(X: Features, names: list[Any]) -> Features:
    if not names:
        return X
    return X.drop(names) if is_polars(X) else X.drop(columns=names)


def _named(names: Any, X: Features) -> list[Any]:
    """The columns that a name, or a list of names, stands for."""
    names = [names] if isinstance(names, str) else list(names)
    if isinstance(X, pd.DataFrame):
        known = unique_names(X.columns)
        return [find(name, known) for name in names]
    if names:
        raise TypeError("X must be a DataFrame for its columns to be named")
    return []


def _by(by: Any, X: Features) -> list[pd.Series]:
    """`by` is a column's name, a list of names, a value per row, or a DataFrame of such."""
    if isinstance(by, str) or (isinstance(by, list | tuple) and len(by) != X.shape[0]):
        return [X[name] for name in _named(by, X)]
    if isinstance(by, pd.DataFrame):
        return [_one_per_row(column, str(name), X) for name, column in by.items()]
    return [] if by is None else [_one_per_row(by, "segment", X)]


def _one_per_row(values: Any, name: str, X: Features) -> pd.Series:
    """A named column, under the labels of the rows of X."""
    shape, n_rows = np.shape(values), X.shape[0]
    if len(shape) == 0 or shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must hold one value per row, but has shape {shape}")
    if shape[0] != n_rows:
        raise ValueError(f"X has {n_rows} rows but {name} has {shape[0]}")
    labels = X.index if isinstance(X, pd.DataFrame | pd.Series) else pd.RangeIndex(n_rows)
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    column = pd.DataFrame(values).iloc[:, 0].set_axis(labels)
    return column if isinstance(column.name, str) else column.rename(name)


def _typed(column: pd.Series, role: Reason) -> pd.Series:
    """Text is a group's label. As a weight or a time, it is read as any column is."""
    columns.refuse_gaps(column, role)
    if role == Reason.GROUP:
        return column.astype(str) if pd.api.types.is_string_dtype(column.dtype) else column
    if pd.api.types.infer_dtype(column) in ("string", "categorical"):
        column = columns.plain(column.astype(object))
    is_text = pd.api.types.infer_dtype(column) == "string"
    if role == Reason.WEIGHT:
        numbers = pd.to_numeric(column, errors="coerce").astype(float)
        is_odd = ~numbers.between(0, np.inf, "left") | (column.dtype.kind in "mM")
        due = "a finite number from 0"
    elif is_text:
        is_odd = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce").isna()
        due = "a number, or a date such as 2024-01-31"
    else:
        is_odd, due = column.isin([np.inf, -np.inf]), "a finite number"
    if is_odd.any():
        row = is_odd.to_numpy().argmax()
        raise ValueError(
            f"{role} {quote(column.name)} is {quote(column.iloc[row])} in row "
            f"{column.index[row]}, but must be {due}"
        )
    return numbers if role == Reason.WEIGHT else column


def _as_table(X: Features) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame | pd.Series) or (isinstance(X, np.ndarray) and X.ndim <= 2):
        return pd.DataFrame(X)
    return pd.DataFrame(index=range(X.shape[0]))
