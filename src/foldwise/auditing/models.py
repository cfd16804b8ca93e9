"""The models of an audit: what each is given, and how much work it may take."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from foldwise import catalogue
from foldwise.auditing.data import Data, Encoding
from foldwise.cv import refit
from foldwise.cv.arguments import with_estimator
from foldwise.cv.estimators import check_estimator, classifies
from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import Features
from foldwise.display.wording import listing, option, quote
from foldwise.inference.collecting import from_rows
from foldwise.inference.importance import column_sets, made_constant
from foldwise.inference.predictions import Predictions
from foldwise.metrics.losses import Response, Task
from foldwise.tables.columns import refuse_gaps

Inputs = Literal["prepared", "kept", "all", "predictions"]

# Prepared cells are the rows times the columns that the learner gets.
MOST_CELLS, PROBE_CELLS = 25_000_000, 500_000
_FEWEST_ROWS = 500


@dataclass(frozen=True)
class Named:
    """A model of the catalogue, or ``module:object``, with parameters."""

    kind: str
    params: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        params = ", ".join(f"{name}={value!r}" for name, value in self.params.items())
        return f"{self.kind}({params})" if params else self.kind


@dataclass(frozen=True)
class Column:
    """A model known only by its outputs. Without a `fold` column, the rows are a test set."""

    name: str
    fold: str | None = None

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Fitted:
    """A model with the columns that it gets, and its fit to all rows."""

    problem: Problem
    inputs: Inputs
    model: Any
    train_error: float
    budget: catalogue.Budget


def name_models(estimators: Any) -> dict[str, Any]:
    """Read one model, a list or a dict of them. Names in the catalogue become `Named`."""
    if isinstance(estimators, Mapping):
        pairs = [(str(name), model) for name, model in estimators.items()]
    else:
        models = estimators if isinstance(estimators, list | tuple) else [estimators]
        pairs = [(_name(model), model) for model in models]
    if not pairs:
        raise ValueError("give at least one model")
    names = [name for name, _ in pairs]
    return {
        name if names.count(name) == 1 else f"{name} #{i}": (
            Named(model) if isinstance(model, str) else model
        )
        for i, (name, model) in enumerate(pairs, 1)
    }


def task_of(*models: Any) -> Task | None:
    """The task of the first of the user's own estimators, which can do only one."""
    for model in models:
        if not in_catalogue(model) and not isinstance(model, Column):
            estimator = catalogue.load(model.kind) if isinstance(model, Named) else model
            check_estimator(estimator)
            try:
                return "classification" if classifies(estimator) else "regression"
            except AttributeError as error:
                raise TypeError(f"a model is no scikit-learn estimator: {error}") from error
    return None


def in_catalogue(model: Any) -> bool:
    return isinstance(model, Named) and ":" not in model.kind


def build(models: dict[str, Any], task: Task) -> dict[str, Any]:
    """The estimators, of which a column of predictions has none."""
    estimators = {}
    for name, model in models.items():
        if isinstance(model, Named):
            estimators[name] = catalogue.make_learner(model.kind, task, model.params)
        elif task_of(model) == task:
            estimators[name] = model
        elif not isinstance(model, Column):
            raise ValueError(f"{_name(model)} cannot do {task}")
    return estimators


def budget_of(estimator: Any, width: int = 1) -> catalogue.Budget:
    """The learner's budget, with fewer rows where it gets `width` columns and that is many."""
    budget = catalogue.budget_of(last_step(estimator))
    return budget._replace(
        rows=min(budget.rows, max(MOST_CELLS // width, _FEWEST_ROWS)),
        probe_rows=min(budget.probe_rows, max(PROBE_CELLS // width, _FEWEST_ROWS)),
    )


def last_step(estimator: Any) -> Any:
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def fit_to_all(name: str, estimator: Any, data: Data, prepare: bool | None) -> Fitted:
    """Give the model the first form of the table that it can fit and predict."""
    loss = data.options.loss
    lacks_probabilities = data.task == "classification" and not hasattr(estimator, "predict_proba")
    if loss in ("log", "brier") and lacks_probabilities:
        raise ValueError(
            f"{name} gives no probabilities, which the {loss} loss needs: choose a model with "
            "predict_proba, such as logistic, forest or boosting"
        )
    failures, rows = [], np.arange(len(data.y))
    for inputs, candidate, X in _offers(estimator, data, prepare):
        problem = with_estimator(data.problem, candidate, data.options, X)
        try:
            model = refit.fit(problem, rows)
            predictions = refit.respond(problem, model, rows)
        except ValueError as error:
            failures.append(cause_of(error))
            continue
        weights = np.ones(len(rows)) if problem.weights is None else problem.weights
        score = problem.one_score(Options(loss=loss)).value(problem.y, predictions, weights)
        return Fitted(problem, inputs, model, 0.0 - score, budget_of(estimator, data.width))
    if not failures:
        message = "no column is left to predict from"
        if data.useless:
            message += f" after dropping {listing(data.useless)}: see {option('keep')}"
        raise ValueError(message)
    also = f" (On the table as it is: {failures[0]})" if failures[0] != failures[-1] else ""
    raise ValueError(f"{name} failed to fit: {failures[-1]}{also}")


def cause_of(error: ValueError) -> str:
    """What the model itself said as it failed, on one line."""
    return " ".join(str(error.__cause__ or error).split())


def _offers(estimator: Any, data: Data, prepare: bool | None) -> Iterator[tuple[Inputs, Any, Any]]:
    parts = [estimator, *estimator.get_params().values()]
    # A ColumnTransformer may select by position, so no column may be taken from under it.
    selects = any(isinstance(part, ColumnTransformer) for part in parts)
    features = data.features
    is_table = isinstance(data.X, pd.DataFrame) or not data.table.columns.empty
    if prepare is False or not is_table or (selects and not prepare):
        yield "all", estimator, data.as_given()
        return
    if prepare is None:
        if data.useless and not features.columns.empty:
            yield "kept", estimator, data.as_given(without=list(data.useless))
        yield "all", estimator, data.as_given()
    if not features.columns.empty:
        encoding = Encoding.of(features)
        yield "prepared", encoding.pipeline(estimator), encoding.encode(features)


def _name(model: Any) -> str:
    return (
        str(model) if isinstance(model, str | Named | Column) else type(last_step(model)).__name__
    )


def with_baseline(models: dict[str, Any], baseline: Any) -> tuple[dict[str, Any], Any]:
    """The models with the baseline among them, and its name there.

    A kind such as "svm" stands for the only model of that kind, whatever its parameters. If there
    is none, or nothing else to compare it with, a model of that kind is added.
    """
    if not isinstance(baseline, str) or baseline in models:
        return models, baseline
    alike = [name for name, each in models.items() if getattr(each, "kind", None) == baseline]
    if len(alike) == 1 and len(models) > 1:
        return models, alike[0]
    refits = not any(isinstance(each, Column) for each in models.values())
    if refits and (baseline in catalogue.KINDS or ":" in baseline):
        return models | {baseline: Named(baseline)}, baseline
    return models, baseline


def columns_of(fitted: Fitted, data: Data) -> dict[Any, list[int]]:
    """The user's columns that the model gets, with their positions among those."""
    return column_sets(data.features if fitted.inputs == "prepared" else fitted.problem.X, None)


def without_each_column(fitted: Fitted, data: Data) -> Iterator[tuple[Any, Features]]:
    """The model's X with each column made constant in turn, before it is encoded."""
    encoding = Encoding.of(data.features) if fitted.inputs == "prepared" else None
    for name, positions in columns_of(fitted, data).items():
        if encoding is None:
            yield name, made_constant(fitted.problem.X, positions)
        else:
            yield name, encoding.encode(pd.DataFrame(made_constant(data.features, positions)))


def read_column(column: Column, data: Data) -> Predictions:
    """Predictions that come as a column of the table, so that nothing is fitted."""
    values, folds = data.X[column.name], None
    refuse_gaps(values)
    if column.fold is not None:
        refuse_gaps(data.X[column.fold])
        folds = data.X[column.fold].to_numpy()
    method = _method(values, data)
    if method == "predict" and data.y.dtype.kind == "U":
        values = values.astype(str)
    try:
        found = from_rows(data.y, folds, {method: values.to_numpy()}, data.options)
    except ValueError as error:
        raise ValueError(f"column {quote(column.name)}: {error} (rows count from 0)") from error
    return replace(found, row_names=data.problem.row_names)


def _method(values: pd.Series, data: Data) -> Response:
    """The estimator's method that such values come from."""
    name, is_numeric = quote(values.name), values.dtype.kind in "biuf"
    if data.task == "regression":
        if not is_numeric:
            raise ValueError(f"column {name} must hold numbers, as the target does")
        return "predict"
    classes = np.unique(data.y)
    is_label = (values.astype(str) if classes.dtype.kind == "U" else values).isin(classes)
    if is_label.all():
        return "predict"
    if is_numeric and len(classes) == 2 and (values % 1 != 0).any():
        if values.between(0, 1).all():
            return "predict_proba"
        if values.min() < 0 < values.max():
            return "decision_function"
    allowed = f"one of the classes, {listing(classes)}"
    if len(classes) == 2:
        allowed += f"; or else the probability of {quote(classes[1])}, from 0 to 1"
    odd = ~values.between(0, 1) if is_numeric and len(classes) == 2 else ~is_label
    row = (odd if odd.any() else ~is_label).to_numpy().argmax()
    raise ValueError(
        f"column {name} holds {quote(values.iloc[row])} in row {values.index[row]}, but each row "
        f"needs {allowed}"
    )
