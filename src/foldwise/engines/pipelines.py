"""Any served steps before any served learner.

The fits go to the engine together where it can share work among them. Those that remain go one by
one, each with its own prepared table, which is scikit-learn's to the bit.

scikit-learn fits its steps once, to all rows. That checks them, finds their columns and shows what
each is given. Nothing learnt from those rows reaches a fit. Our steps are used only if, replayed on
the same rows, they give the same table to the bit.
"""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    PolynomialFeatures,
    StandardScaler,
)

from foldwise.cv.problem import Problem
from foldwise.cv.refit import ByMethod, Fits, with_progress
from foldwise.cv.rows import take
from foldwise.cv.splits import Splits, join, scored_on
from foldwise.engines import costs, guard, transforms
from foldwise.engines.batches import Drift, some_fits
from foldwise.engines.guard import BoundEngine, Unserved
from foldwise.engines.transforms import Fixed, SideBySide, Transform

ROW_WISE = (Binarizer, FunctionTransformer, Normalizer, PolynomialFeatures)
NUMERIC: dict[type, Callable[..., Transform]] = {
    SimpleImputer: transforms.Imputed,
    StandardScaler: transforms.Standardised,
    MinMaxScaler: transforms.MinMaxed,
}
# For each class, the options that may have any value, and the values served of the others.
OPTIONS: dict[type, tuple[set[str], dict[str, list[Any]]]] = {
    Pipeline: ({"steps", "memory", "verbose"}, {"transform_input": [None]}),
    ColumnTransformer: (
        {"transformers", "remainder", "sparse_threshold", "n_jobs", "verbose"}
        | {"verbose_feature_names_out", "force_int_remainder_cols"},
        {"transformer_weights": [None]},
    ),
    SimpleImputer: (
        {"missing_values", "fill_value", "copy", "add_indicator", "keep_empty_features"},
        {"strategy": ["mean", "median", "most_frequent", "constant"]},
    ),
    StandardScaler: ({"copy", "with_mean", "with_std"}, {}),
    MinMaxScaler: ({"copy", "feature_range"}, {"clip": [False]}),
    OneHotEncoder: (
        {"sparse_output", "dtype", "min_frequency", "max_categories", "feature_name_combiner"},
        {
            "categories": ["auto"],
            "drop": [None, "first", "if_binary"],
            "handle_unknown": ["ignore", "error", "infrequent_if_exist"],
        },
    ),
}
_DENSE = "OneHotEncoder(sparse_output=False)"


def predict(
    steps: list[Any], pairs: Sequence[tuple[Problem, BoundEngine]], splits: Splits
) -> list[Fits | Unserved]:
    """Each learner's fits behind the same steps, or the reason why it has none. What concerns
    the steps, and so all learners, is raised."""
    guard.require_rows(splits)
    for each in steps:
        _check(each)
    # Behind a scaler, no two fits see the same table.
    parts = make_pipeline(*steps).get_params().values()
    rescales = any(isinstance(part, StandardScaler | MinMaxScaler) for part in parts)
    _require_gain(pairs, splits, rescales)
    table, step = _read(steps, pairs[0][0])
    pairs = [(replace(problem, X=table), learner) for problem, learner in pairs]
    if step is None:
        return [learner.attempt(problem, splits) for problem, learner in pairs]
    _require_gain(pairs, splits, rescales)  # The steps may have widened the table.

    runs = [_Gathering(problem, learner, splits) for problem, learner in pairs]
    # Where the fits cannot go together, they go one by one.
    with suppress(Unserved), np.errstate(all="ignore"):
        if not splits.repeats_rows and (
            not rescales or any(_follows(*pair, splits) for pair in pairs)
        ):
            drift = step.drift(join(splits, scored_on(splits.n, [[]], np.arange(1))))
            for run in runs:
                run.together(drift)
    remaining = np.flatnonzero(np.any([run.doubtful for run in runs], axis=0)).tolist()
    for fit in with_progress(remaining):
        waiting = [run for run in runs if run.doubtful[fit] and run.reason is None]
        if waiting:
            rows = np.append(splits.training_rows(fit), splits.scored[fit])
            n = len(rows) - len(splits.scored[fit])
            with suppress(Unserved):  # The fit stays doubtful.
                prepared = step.replay(rows, n)
                for run in waiting:
                    run.alone(fit, prepared, rows, n)
    return [run.result for run in runs]


def _require_gain(
    pairs: Sequence[tuple[Problem, BoundEngine]], splits: Splits, rescales: bool
) -> None:
    """Give way before work is spent on the steps, unless some learner would gain from it."""
    size = costs.Size.of(pairs[0][0], splits)
    gains = (
        _follows(problem, learner, splits) or learner.pays(size.one_fit if rescales else size)
        for problem, learner in pairs
    )
    if not (costs.steps(size) and any(gains)):
        raise guard.too_expensive()


def _follows(problem: Problem, learner: BoundEngine, splits: Splits) -> bool:
    """Whether the learner's fits can go together though their columns drift."""
    size = costs.Size.of(problem, splits, drifts=True)
    return learner.engine.follows_drift and learner.pays(size)


class _Gathering:
    """One learner's predictions, as they are gathered."""

    def __init__(self, problem: Problem, learner: BoundEngine, splits: Splits) -> None:
        self.problem, self.learner, self.splits = problem, learner, splits
        self.outputs: ByMethod = {}
        self.doubtful = np.ones(len(splits), dtype=bool)
        self.reason: Unserved | None = None

    @property
    def result(self) -> Fits | Unserved:
        if not self.outputs:
            return self.reason or Unserved("its steps meet an unknown category or an empty column")
        return Fits(self.problem, self.splits, self.outputs, self.doubtful)

    def together(self, drift: Drift) -> None:
        """Serve the fits that can share work. The last fit of `drift` drops no rows."""
        regular = drift.regular[:-1]
        unchanged = regular & drift.unchanged[:-1]
        drifts = _follows(self.problem, self.learner, self.splits) and (unchanged != regular).any()
        fits = np.flatnonzero(regular & drift.regular[-1] if drifts else unchanged)
        if len(fits):
            splits, entries = some_fits(self.splits, fits)
            with suppress(Unserved):
                if drifts:
                    drift = drift.from_last(fits)
                    problem = replace(self.problem, X=drift.values)
                    self._keep(fits, entries, self.learner.predict(problem, splits, drift))
                else:
                    self._keep(fits, entries, self.learner.predict(self.problem, splits))

    def alone(self, fit: int, prepared: np.ndarray, rows: np.ndarray, n: int) -> None:
        """Serve one fit, whose training rows are the first n of `rows`."""
        problem = replace(self.problem, X=prepared, y=self.problem.y[rows])
        made = self.learner.attempt(problem, scored_on(n, [[]], np.arange(n, len(rows))))
        if not isinstance(made, Unserved):
            self._keep([fit], slice(*self.splits.scored.starts[fit : fit + 2]), made)
        elif not self.outputs:
            self.reason = made

    def _keep(self, fits: Any, entries: Any, made: Fits) -> None:
        self.doubtful[fits] = made.doubtful
        for name, output in made.outputs.items():
            if name not in self.outputs:
                shape = (len(self.splits.scored.rows), *output.shape[1:])
                self.outputs[name] = np.empty(shape, output.dtype)
            self.outputs[name][entries] = output


def _read(steps: list[Any], problem: Problem) -> tuple[Any, Transform | None]:
    """The table that the steps make of all rows; and our step, or None if they learn nothing."""
    if sparse.issparse(problem.X):
        raise Unserved("its input is sparse", "a dense array")
    fitted, n = make_pipeline(*map(clone, steps)), len(problem.y)
    try:
        with warnings.catch_warnings(action="ignore"):
            table = fitted.fit_transform(_copy(problem.X))
            step = _follow(fitted, _copy(problem.X), None)
    except (ValueError, TypeError) as error:
        raise Unserved("its steps fail on the whole table") from error
    if sparse.issparse(table):
        raise Unserved("its steps give a sparse matrix", _DENSE)
    if step is not None:
        table = guard.double_matrix(table)
        if not np.array_equal(step.replay(np.arange(n), n), table):
            raise Unserved("the engines cannot reproduce its steps on this table")
    return table, step


def _check(step: Any) -> None:
    """Refuse a step that is not served, before any time is spent on fitting it."""
    kind = type(step)
    if step in (None, "passthrough", "drop"):
        return
    if kind in OPTIONS:
        free, served = OPTIONS[kind]
        guard.options(step, free, **served)
    elif kind not in ROW_WISE:
        raise Unserved(f"no engine serves the step {kind.__name__}")
    if kind is Pipeline:
        for _, inner in step.steps:
            _check(inner)
    elif kind is ColumnTransformer:
        for _, inner, columns in [*step.transformers, ("", step.remainder, [])]:
            _check(inner)
            if callable(columns) and type(columns) is not make_column_selector:
                raise Unserved("a function chooses its columns", "a list of columns")
    elif kind is FunctionTransformer:
        is_elementwise = isinstance(step.func, np.ufunc) and step.func.signature is None
        if not (step.func is None or is_elementwise or getattr(step.func, "row_wise", False)):
            remedy = "the attribute row_wise = True on a function that treats each row on its own"
            raise Unserved("a FunctionTransformer might learn from other rows", remedy)
    elif kind is SimpleImputer and not _is_nan(step.missing_values):
        raise guard.unserved_option(kind.__name__, "missing_values", step.missing_values, np.nan)
    elif kind is OneHotEncoder and np.dtype(step.dtype) == np.float32:
        raise Unserved("its categories are encoded in single precision", "dtype=float")


def _follow(fitted: Any, X: Any, source: Transform | None) -> Transform | None:
    """Our step for a fitted one that is given X, which comes from `source` unless it is fixed."""
    if sparse.issparse(X):
        raise Unserved("one of its steps gives a sparse matrix", _DENSE)
    kind = type(fitted)
    if kind is Pipeline:
        return _follow_chain(fitted, X, source)
    if kind is FunctionTransformer and source is not None and fitted.func is not None:
        takes_array = type(X) is np.ndarray or isinstance(fitted.func, np.ufunc)
        if not takes_array or np.asarray(X).dtype != float:
            raise Unserved("a function behind a step that learns is given no array of float64")
    if kind in ROW_WISE:
        return None if source is None else transforms.RowWise(source, fitted, _order(X))
    if kind in NUMERIC:
        values = _doubles(X)
        if kind is not SimpleImputer and np.isnan(values).any():
            raise Unserved("a scaler is given missing values", "a SimpleImputer before the scaler")
        return NUMERIC[kind](source or Fixed(values), fitted, _order(X))
    if source is not None:
        raise Unserved(f"{kind.__name__} comes after a step that learns", "that step inside it")
    return _one_hot(fitted, X) if kind is OneHotEncoder else _follow_columns(fitted, X)


def _follow_chain(fitted: Pipeline, X: Any, source: Transform | None) -> Transform | None:
    steps = _chain(fitted)
    while steps:
        step = steps.pop(0)
        if source is None and steps and _fills_categories(step) and type(steps[0]) is OneHotEncoder:
            cells = np.asarray(X, dtype=object)
            gaps, takes_mode = cells != cells, step.strategy == "most_frequent"
            X, step = step.transform(X), steps.pop(0)
            source = transforms.Observed(_one_hot(step, X, gaps & takes_mode), ~gaps)
        else:
            source = _follow(step, X, source)
        if steps:
            X = step.transform(X)
    return source


def _follow_columns(fitted: ColumnTransformer, X: Any) -> Transform | None:
    parts, is_sparse = [], []
    for name, inner, columns in fitted.transformers_:
        place = fitted.output_indices_[name]
        if inner != "drop" and place.stop > place.start:
            given = guard.columns_of(X, columns)
            parts.append((_follow(inner, given, None), inner, given))
            is_sparse.append(getattr(_chain(inner)[-1], "sparse_output", False))
        elif inner != "drop" and guard.columns_of(X, columns).size:
            raise Unserved("a part of its ColumnTransformer gives no columns")
    if all(step is None for step, _, _ in parts):
        return None
    steps = [step or Fixed(_doubles(inner.transform(given))) for step, inner, given in parts]
    return SideBySide(steps, is_sparse, fitted.sparse_threshold)


def _one_hot(encoder: OneHotEncoder, X: Any, gaps: np.ndarray | None = None) -> Transform:
    cells, parts = np.asarray(X, dtype=object), []
    if gaps is not None and gaps.shape != cells.shape:
        raise Unserved("a column is empty")
    for j, levels in enumerate(encoder.categories_):
        codes = pd.Index(levels, dtype=object).get_indexer(pd.Index(cells[:, j], dtype=object))
        if gaps is not None:
            codes[gaps[:, j]] = len(levels)
        parts.append(transforms.OneHot(codes, len(levels), encoder))
    return SideBySide(list(parts), [False] * len(parts), 0)


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and np.isnan(value)


def _fills_categories(step: Any) -> bool:
    fills = type(step) is SimpleImputer and step.strategy in ("most_frequent", "constant")
    return fills and not step.add_indicator


def _chain(step: Any) -> list[Any]:
    """The transformers that a step applies in turn."""
    if type(step) is Pipeline:
        return [leaf for _, inner in step.steps for leaf in _chain(inner)]
    return [FunctionTransformer()] if step in (None, "passthrough") else [step]


def _doubles(X: Any) -> np.ndarray:
    types = X.dtypes if isinstance(X, pd.DataFrame) else [np.asarray(X).dtype]
    if any(kind.kind == "f" and kind.itemsize != 8 for kind in types):
        raise Unserved("its input is not in double precision", "columns of type float64")
    return np.array(X, dtype=float, order="C")


def _order(X: Any) -> str:
    by_row, by_column = np.asarray(X).strides
    return "F" if abs(by_row) < abs(by_column) else "C"


def _copy(X: Any) -> Any:
    """All rows, stored as a fit's rows are. pandas would not copy rows that are taken in order."""
    backwards = np.arange(X.shape[0])[::-1]
    return take(take(X, backwards), backwards)
