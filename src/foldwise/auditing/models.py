"""The models of an audit: what each is given, and how much work it may take."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from foldwise import catalogue
from foldwise.auditing.data import Data, Encoding, without_columns
from foldwise.auditing.given import Given
from foldwise.cv import refit
from foldwise.cv.arguments import with_estimator
from foldwise.cv.estimators import check_estimator, classifies
from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import Features, is_frame
from foldwise.display.wording import listing, option
from foldwise.inference.importance import column_sets, made_constant
from foldwise.metrics.losses import Task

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
        if not in_catalogue(model) and not isinstance(model, Given):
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
    estimators = {}
    for name, model in models.items():
        if isinstance(model, Named):
            estimators[name] = catalogue.make_learner(model.kind, task, model.params)
        elif task_of(model) == task:
            estimators[name] = model
        else:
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
    failures, rows = [], np.arange(len(data.y))
    for inputs in _offers(estimator, data, prepare):
        problem = on_inputs(estimator, data, inputs)
        try:
            model = refit.fit(problem, rows)
            predictions = refit.respond(problem, model, rows)
        except ValueError as error:
            failures.append(cause_of(error))
            continue
        weights = np.ones(len(rows)) if problem.weights is None else problem.weights
        score = problem.one_score(Options(loss=data.options.loss))
        train_error = 0.0 - score.value(problem.y, predictions, weights)
        return Fitted(problem, inputs, model, train_error, budget_of(estimator, data.width))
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


def _offers(estimator: Any, data: Data, prepare: bool | None) -> Iterator[Inputs]:
    parts = [estimator, *estimator.get_params().values()]
    # A ColumnTransformer may select by position, so no column may be taken from under it.
    selects = any(isinstance(part, ColumnTransformer) for part in parts)
    has_features = not data.features.columns.empty
    is_table = is_frame(data.X) or not data.table.columns.empty
    if prepare is False or not is_table or (selects and not prepare):
        yield "all"
        return
    if prepare is None:
        if data.useless and has_features:
            yield "kept"
        yield "all"
    if has_features:
        yield "prepared"


def on_inputs(estimator: Any, data: Data, inputs: Inputs) -> Problem:
    """A model with one form of the table. If the rows seem related, it is tried for a leak."""
    if inputs != "prepared":
        X = without_columns(data.X, list(data.useless) if inputs == "kept" else [])
        return with_estimator(data.problem, estimator, data.options, X)
    encoding = Encoding.of(data.features)
    X = encoding.encode(data.features)
    # Within one year, a linear model cannot tell the month from the day, so it goes wild in the
    # next. A trial on later rows would take that for a leak.
    tried = encoding.without_months(X) if encoding.dates and data.problem.suspects else X
    problem = with_estimator(data.problem, encoding.pipeline(estimator), data.options, tried)
    return replace(problem, X=X)


def _name(model: Any) -> str:
    return str(model) if isinstance(model, str | Named) else type(last_step(model)).__name__


def with_baseline(models: dict[str, Any], baseline: Any) -> tuple[dict[str, Any], Any]:
    """The models with the baseline among them, and its name there.

    A kind such as "svm" stands for the only model of that kind, whatever its parameters. If there
    is none, or nothing else to compare it with, a model of that kind is added.
    """
    if baseline is None or str(baseline) in models:
        return models, None if baseline is None else str(baseline)
    alike = [name for name, each in models.items() if getattr(each, "kind", None) == baseline]
    if len(alike) == 1 and len(models) > 1:
        return models, alike[0]
    refits = not any(isinstance(each, Given) for each in models.values())
    if refits and isinstance(baseline, str) and (baseline in catalogue.KINDS or ":" in baseline):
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
