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

from foldwise.cv.problem import Problem
from foldwise.cv.refit import ByMethod, Fits, with_progress
from foldwise.cv.splits import Splits, join, scored_on
from foldwise.engines import costs, guard
from foldwise.engines.batches import Drift, some_fits
from foldwise.engines.guard import BoundEngine, Unserved


def predict(
    steps: list[Any], pairs: Sequence[tuple[Problem, BoundEngine]], splits: Splits
) -> list[Fits | Unserved]:
    """Each learner's fits behind the same steps, or the reason why it has none. What concerns
    the steps, and so all learners, is raised."""
    guard.require_rows(splits)
    reading = import_module("foldwise.engines.steps.reading")
    reading.check(steps)
    rescales = reading.rescales(steps)
    _require_gain(pairs, splits, rescales)
    table, step = reading.read(steps, pairs[0][0])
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
    return learner.engine.follows_drift and learner.pays(
        costs.Size.of(problem, splits, drifts=True)
    )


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
