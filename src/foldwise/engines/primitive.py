"""The one primitive: the predictions, on some rows, of the model trained without some rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.cv import refit
from foldwise.cv.executor import Executor, executing
from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits
from foldwise.engines import registry
from foldwise.metrics.losses import Response


@dataclass(frozen=True)
class Outcome:
    """Predictions and losses, one per entry of ``plan.scored.rows``, and the engine that ran."""

    plan: Splits
    predictions: np.ndarray
    losses: np.ndarray
    method: str

    def of_fit(self, i: int) -> np.ndarray:
        """The losses of fit i."""
        return self.losses[self.plan.scored.starts[i] : self.plan.scored.starts[i + 1]]

    @property
    def means(self) -> np.ndarray:
        """The mean loss of each fit."""
        scored = self.plan.scored
        return np.add.reduceat(self.losses, scored.starts[:-1]) / scored.sizes


@dataclass(frozen=True)
class Responses:
    """The output of each method asked for, per entry of ``plan.scored.rows``, and its engine."""

    outputs: dict[Response, np.ndarray]
    method: str
    why_refitted: str | None = None


_CACHED = "The model was refitted, because only single fits can be kept in the cache."


def predict_each(
    problem: Problem, plan: Splits, responses: Iterable[Response], n_jobs: int | None = None
) -> Responses:
    """Call several of the estimator's methods on the plan's scored rows, from one set of fits."""
    with executing(len(plan), n_jobs) as executor:
        (found,) = predict_alike([problem], plan, responses, executor)
    if isinstance(found, ValueError):
        raise found
    return found


def predict_alike(
    problems: Sequence[Problem], plan: Splits, responses: Iterable[Response], executor: Executor
) -> Iterator[Responses | ValueError]:
    """`predict_each` for problems that differ only in their last step, and so share the others.

    A problem whose fits fail gets the error in place of its outputs.
    """
    wanted = list(dict.fromkeys(responses))
    if executor.cache is None:
        attempts = registry.attempt(problems, plan, wanted)
    else:
        attempts = [registry.Attempt({}, "refit", _CACHED)] * len(problems)
    for problem, attempt in zip(problems, attempts, strict=True):
        if attempt.outputs:
            executor.skip(len(plan))
            yield Responses(attempt.outputs, attempt.method)
            continue
        try:
            outputs = refit.predict_each(problem, plan, wanted, executor)
        except ValueError as error:
            yield error
        else:
            yield Responses(outputs, "refit", attempt.why_refitted)


def predict(problem: Problem, plan: Splits, n_jobs: int | None = None) -> tuple[np.ndarray, str]:
    """Return the predictions for the plan's scored rows, and the name of the engine that ran."""
    responses = predict_each(problem, plan, [problem.loss.response], n_jobs)
    return responses.outputs[problem.loss.response], responses.method


def evaluate(problem: Problem, plan: Splits, n_jobs: int | None = None) -> Outcome:
    """Carry out a plan."""
    predictions, method = predict(problem, plan, n_jobs)
    losses = problem.loss(problem.y[plan.scored.rows], predictions, problem.classes)
    return Outcome(plan, predictions, losses, method)
