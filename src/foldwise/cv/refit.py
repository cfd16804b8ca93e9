"""The reference engine: fit the estimator afresh for every fit of the plan."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor

from foldwise.cv.estimators import SplitsOfRows, group_splitters
from foldwise.cv.executor import Executor, Split
from foldwise.cv.problem import Problem
from foldwise.cv.seeding import global_generator
from foldwise.cv.splits import Splits
from foldwise.metrics.losses import Response


class FitError(ValueError):
    """The estimator failed to fit or to predict. Its own error is the cause."""


def predict(problem: Problem, plan: Splits, n_jobs: int | None = None) -> np.ndarray:
    """Predict the plan's scored rows."""
    response = problem.loss.response
    return predict_each(problem, plan, [response], Executor(n_jobs))[response]


def predict_each(
    problem: Problem, plan: Splits, responses: Sequence[Response], executor: Executor
) -> dict[Response, np.ndarray]:
    """Fit once, and call each of several methods on the plan's scored rows."""
    outputs = executor.run(partial(_fit_and_respond, responses), problem, plan)
    return dict(zip(responses, map(np.concatenate, zip(*outputs, strict=True)), strict=True))


def _fit_and_respond(
    responses: Sequence[Response], problem: Problem, split: Split
) -> list[np.ndarray]:
    train, scored = split
    model = fit(problem, train)
    return [
        respond(problem.with_response(response), model, scored, train) for response in responses
    ]


def fit(problem: Problem, rows: np.ndarray) -> Any:
    """Fit a clone of the estimator on some rows."""
    part = problem.on_rows(rows)
    try:
        model = clone(problem.estimator)
        if part.inner_groups is not None:
            for name, splitter in group_splitters(model).items():
                splits = SplitsOfRows(splitter, part.X, part.y, part.inner_groups)
                model.set_params(**{name: splits})
        with global_generator(problem.global_seed):
            model.fit(part.X, part.y, **part.params)
    except Exception as error:
        raise _failure(problem, f"fit on {len(rows)} rows", error) from error
    is_squared = problem.classes is None and problem.loss.name == "squared"
    if is_squared and hasattr(model, "classes_") and not is_regressor(model):
        raise ValueError(
            f"{type(model).__name__} learns classes but does not declare itself a classifier: "
            "let it inherit from ClassifierMixin"
        )
    return model


def respond(
    problem: Problem, model: Any, rows: np.ndarray, train: np.ndarray | None = None
) -> np.ndarray:
    """The model's output that the loss needs; probabilities get a column for every class.

    A precomputed kernel needs the model's training rows, `train`, unless they are all rows.
    """
    response = problem.loss.response
    try:
        output = np.asarray(getattr(model, response)(problem.features(rows, train)))
    except Exception as error:
        raise _failure(problem, "predict", error) from error
    if output.dtype.kind in "fO" and (gaps := pd.isna(output)).any():
        row = rows[np.nonzero(gaps)[0][0]]
        raise FitError(f"{type(model).__name__}.{response} gave NaN for row {row}")
    # An infinite decision value can be meant: it rules a class out.
    if output.dtype.kind == "f" and response != "decision_function" and np.isinf(output).any():
        row = rows[np.nonzero(np.isinf(output))[0][0]]
        raise FitError(f"{type(model).__name__}.{response} gave infinity for row {row}")
    if response == "predict" or problem.classes is None:
        return output.reshape(len(rows))
    if len(getattr(model, "classes_", problem.classes)) == len(problem.classes):
        return output
    if response == "decision_function":
        missing = np.setdiff1d(problem.classes, model.classes_).tolist()
        raise ValueError(
            f"a fit has no training rows of class {missing}, so no decision values: "
            "the class is too rare for these folds"
        )
    probabilities = np.zeros((len(rows), len(problem.classes)), output.dtype)
    probabilities[:, np.searchsorted(problem.classes, model.classes_)] = output
    return probabilities


def fit_and_predict(problem: Problem, train: np.ndarray, scored: np.ndarray) -> np.ndarray:
    return respond(problem, fit(problem, train), scored, train)


def _failure(problem: Problem, action: str, error: Exception) -> FitError:
    return FitError(f"{type(problem.estimator).__name__} failed to {action}: {error}")
