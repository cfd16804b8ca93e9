"""One plan for many candidates."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pickle import PicklingError

import joblib
from sklearn.pipeline import Pipeline

from foldwise.cv.executor import Executor
from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits
from foldwise.engines.primitive import Responses, predict_alike
from foldwise.metrics.losses import Response

Candidate = tuple[Problem, tuple[Response, ...]]
"""A problem, and the methods whose outputs are wanted of it."""


def predict_candidates(
    candidates: Sequence[Candidate], plan: Splits, executor: Executor
) -> Iterator[Responses | ValueError]:
    """Carry out the plan for each candidate in turn. Neighbours share the steps that they can."""
    if len(candidates) == 1:
        yield from predict_alike([candidates[0][0]], plan, candidates[0][1], executor)
        return
    for (_, responses), alike in groupby(candidates, _shared):
        yield from predict_alike([problem for problem, _ in alike], plan, responses, executor)


def _shared(candidate: Candidate) -> tuple[object, tuple[Response, ...]]:
    """A key that is equal only for the same steps and the same methods."""
    problem, responses = candidate
    if type(problem.estimator) is not Pipeline or isinstance(problem.estimator[-1], Pipeline):
        return object(), responses
    try:
        return joblib.hash(problem.estimator.steps[:-1]), responses
    except PicklingError:  # A step holds a lambda.
        return object(), responses
