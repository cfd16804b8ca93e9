"""Any served steps before any served learner.

The fits go to the engine together where it can share work among them. Those that remain go one by
one, each with its own prepared table, which is scikit-learn's to the bit.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.cv.executor import with_progress
from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits, join, scored_on
from foldwise.engines import costs, guard
from foldwise.engines.batches import some_fits
from foldwise.engines.drift import Drift
from foldwise.engines.guard import Answer, Outputs, Unserved
from foldwise.engines.learner import Learner


def split(estimator: Any) -> tuple[list[Any], Any]:
    """The steps before the learner, and the learner."""
    steps = []
    while type(estimator) is Pipeline:
        guard.options(estimator, {"steps", "memory", "verbose"}, transform_input=[None])
        try:
            estimator._validate_steps()
        except (ValueError, TypeError, AttributeError) as error:
            raise Unserved("its steps are invalid") from error
        *before, estimator = (step for _, step in estimator.steps)
        steps += [step for step in before if step not in (None, "passthrough")]
    return steps, estimator


def predict(
    steps: list[Any], pairs: Sequence[tuple[Problem, Learner]], plan: Splits
) -> list[Answer | Unserved]:
    """Each learner's answer behind the same steps, or the reason why it has none. What concerns
    the steps, and so all learners, is raised."""
    if not steps:
        return [_or_reason(problem, learner, plan) for problem, learner in pairs]
    guard.require_rows(plan)
    reading = import_module("foldwise.engines.steps.reading")
    reading.check(steps)
    rescales = reading.rescales(steps)
    _require_gain(pairs, plan, rescales)
    table, step = reading.read(steps, pairs[0][0])
    pairs = [(replace(problem, X=table), learner) for problem, learner in pairs]
    if step is None:
        return predict([], pairs, plan)
    _require_gain(pairs, plan, rescales)  # The steps may have widened the table.

    runs = [_Run(problem, learner, plan) for problem, learner in pairs]
    # Where the fits cannot go together, they go one by one.
    with suppress(Unserved), np.errstate(all="ignore"):
        if not plan.repeats_rows and (not rescales or any(_follows(*pair, plan) for pair in pairs)):
            drift = step.drift(join(plan, scored_on(plan.n, [[]], np.arange(1))))
            for run in runs:
                run.together(drift)
    remaining = np.flatnonzero(np.any([run.doubtful for run in runs], axis=0)).tolist()
    for fit in with_progress(remaining):
        waiting = [run for run in runs if run.doubtful[fit] and run.reason is None]
        if waiting:
            rows = np.append(plan.training_rows(fit), plan.scored[fit])
            n = len(rows) - len(plan.scored[fit])
            with suppress(Unserved):  # The fit stays doubtful.
                prepared = step.replay(rows, n)
                for run in waiting:
                    run.alone(fit, prepared, rows, n)
    return [run.answer for run in runs]


def _require_gain(pairs: Sequence[tuple[Problem, Learner]], plan: Splits, rescales: bool) -> None:
    """Give way before work is spent on the steps, unless some learner would gain from it."""
    size = costs.Size.of(pairs[0][0], plan)
    gains = (
        _follows(problem, learner, plan) or learner.pays(size.one_fit if rescales else size)
        for problem, learner in pairs
    )
    if not (costs.steps(size) and any(gains)):
        raise costs.too_expensive()


def _follows(problem: Problem, learner: Learner, plan: Splits) -> bool:
    """Whether the learner's fits can go together though their columns drift."""
    return learner.engine.follows_drift and learner.pays(costs.Size.of(problem, plan, drifts=True))


def _or_reason(problem: Problem, learner: Learner, plan: Splits) -> Answer | Unserved:
    try:
        return learner.predict(problem, plan)
    except Exception as error:
        return guard.reason_for(error)


class _Run:
    """One learner's predictions, as they are gathered."""

    def __init__(self, problem: Problem, learner: Learner, plan: Splits) -> None:
        self.problem, self.learner, self.plan = problem, learner, plan
        self.outputs: Outputs = {}
        self.doubtful = np.ones(len(plan), dtype=bool)
        self.reason: Unserved | None = None

    @property
    def answer(self) -> Answer | Unserved:
        if not self.outputs:
            return self.reason or Unserved("its steps meet an unknown category or an empty column")
        return self.outputs, self.doubtful

    def together(self, drift: Drift) -> None:
        """Serve the fits that can share work. The last fit of `drift` drops no rows."""
        regular = drift.regular[:-1]
        unchanged = regular & drift.unchanged[:-1]
        drifts = _follows(self.problem, self.learner, self.plan) and (unchanged != regular).any()
        fits = np.flatnonzero(regular & drift.regular[-1] if drifts else unchanged)
        if len(fits):
            plan, entries = some_fits(self.plan, fits)
            with suppress(Unserved):
                if drifts:
                    drift = drift.from_last(fits)
                    problem = replace(self.problem, X=drift.values)
                    self._keep(fits, entries, self.learner.predict(problem, plan, drift))
                else:
                    self._keep(fits, entries, self.learner.predict(self.problem, plan))

    def alone(self, fit: int, prepared: np.ndarray, rows: np.ndarray, n: int) -> None:
        """Serve one fit, whose training rows are the first n of `rows`."""
        problem = replace(self.problem, X=prepared, y=self.problem.y[rows])
        answer = _or_reason(problem, self.learner, scored_on(n, [[]], np.arange(n, len(rows))))
        if not isinstance(answer, Unserved):
            self._keep([fit], slice(*self.plan.scored.starts[fit : fit + 2]), answer)
        elif not self.outputs:
            self.reason = answer

    def _keep(self, fits: Any, entries: Any, answer: Answer) -> None:
        outputs, self.doubtful[fits] = answer
        for name, output in outputs.items():
            if name not in self.outputs:
                shape = (len(self.plan.scored.rows), *output.shape[1:])
                self.outputs[name] = np.empty(shape, output.dtype)
            self.outputs[name][entries] = output
