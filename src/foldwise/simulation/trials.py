"""Samples on which estimates of the risk are tried against the risk itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.cv import refit
from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits, join, scored_on
from foldwise.engines.primitive import Outcome, evaluate
from foldwise.metrics import losses
from foldwise.simulation.datasets.base import Draw
from foldwise.simulation.measure import Measure
from foldwise.simulation.setting import Setting
from foldwise.uncertainty import Estimate


@dataclass(frozen=True)
class Trials:
    """Samples of n rows from a setting.

    Unless the risk has a closed form, `test_size` rows measure it. If it has, only `spare_rows`
    test rows are drawn, for the caller's own use. `scoring` names a score in place of the `loss`.
    """

    setting: Setting
    n: int
    test_size: int
    seed: int
    study: str
    loss: str | None = None
    spare_rows: int = 2
    scoring: str | None = None

    def draw(self, repetition: int) -> tuple[Problem, Draw]:
        return self._draw(self.spare_rows if self._closed_form else self.test_size, repetition)

    def measure(self, problem: Problem) -> Measure:
        score = None if self.scoring is None else self.setting.score(problem, self.scoring)
        return Measure.of(problem, score)

    def carry_out(
        self, problem: Problem, draw: Draw, plans: Sequence[Splits]
    ) -> tuple[Estimate, list[Outcome]]:
        """The risk of the model trained on all n rows, and the outcome of each plan.

        The risk's standard error is that of the test rows, and 0 where the risk is exact. For a
        pooled score it is unknown.
        """
        risk = self._exact_risk(problem) if self._closed_form else None
        if risk is not None:
            return Estimate(risk), _outcomes(problem, plans)
        full, *rest = _outcomes(problem, [scored_on(self.n, [[]], draw.test_rows), *plans])
        measure, stderr = self.measure(problem), 0.0
        if not draw.exhaustive:
            spread = math.nan if measure.pooled else full.losses.std()
            stderr = float(spread / np.sqrt(max(len(full.losses) - 1, 1)))
        return Estimate(measure.error(full), stderr), rest

    @cached_property
    def _closed_form(self) -> bool:
        return (
            self.scoring is None and self._exact_risk(self._draw(2, "closed form")[0]) is not None
        )

    def _exact_risk(self, problem: Problem) -> float | None:
        model = refit.fit(problem, np.arange(self.n))
        return self.setting.distribution.exact_risk(model, problem.loss.name)

    def _draw(self, test_size: int, name: object) -> tuple[Problem, Draw]:
        problem, draw = self.setting.draw(self.n, test_size, self.seed, self.study, name)
        problem = replace(problem, loss=losses.resolve(self.loss, problem.y, problem.classes))
        return self.measure(problem).problem, draw


def _outcomes(problem: Problem, plans: Sequence[Splits]) -> list[Outcome]:
    """Evaluate the plans in one call, so that an engine prepares once."""
    whole = evaluate(problem, join(*plans))
    ends = np.cumsum([len(plan.scored.rows) for plan in plans])[:-1]
    parts = zip(plans, np.split(whole.predictions, ends), np.split(whole.losses, ends), strict=True)
    return [Outcome(*part, whole.method) for part in parts]
