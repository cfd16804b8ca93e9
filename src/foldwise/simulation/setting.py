"""A setting: one learner on one distribution."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.cv import refit
from foldwise.cv.problem import Options, Problem
from foldwise.metrics.score import Score
from foldwise.seeds import stream
from foldwise.simulation.datasets import Distribution
from foldwise.simulation.trial import Trial


@dataclass(frozen=True)
class Setting:
    """A learner and a distribution, with their names in the config.

    `pos_label` is the class that scores such as F1 speak of, whichever a sample holds more of.
    """

    dataset: str
    learner: str
    distribution: Distribution
    estimator: Any
    pos_label: Any = None

    def draw(self, n: int, test_size: int, seed: int, *names: object, loss: Any = None) -> Trial:
        """Draw n training rows, then test rows. Every learner sees the same rows for `names`."""
        rng = stream(seed, self.dataset, n, *names)
        return Trial.draw(self.estimator, self.distribution, n, test_size, rng, loss)

    def score(self, problem: Problem, scoring: str) -> Score:
        [score] = problem.scores(Options(scoring=scoring, pos_label=self.pos_label)).values()
        return score

    def check(
        self, option: str, *, smallest: int, largest: int, scoring: str | None = None
    ) -> None:
        """Refuse, naming the option, training sizes that the data or the learner cannot serve."""
        try:
            trial = self.draw(largest, 2, 0, "check")
            # Rows of every class come first: a trial must not fail by the luck of its draw.
            firsts = np.unique(trial.problem.y[:largest], return_index=True)[1]
            rows = np.concatenate([firsts, np.delete(np.arange(largest), firsts)])[:smallest]
            refit.fit_and_predict(trial.problem, rows, trial.test_rows[:1])
        except ValueError as error:
            raise ValueError(f"{option}: {error}") from error
        if scoring is not None:
            trial.scored_by(self.score(trial.problem, scoring))


def trials(
    setting: Setting,
    n: int,
    test_size: int,
    seed: int,
    study: str,
    repetitions: Iterable[int],
    *,
    loss: str | None = None,
    spare_rows: int = 2,
    scoring: str | None = None,
) -> Iterator[Trial]:
    """A trial on n rows for each repetition.

    Unless the risk has a closed form, `test_size` rows measure it. If it has, only `spare_rows`
    test rows are drawn, for the caller's own use. `scoring` names a score in place of the `loss`.
    """
    probe = setting.draw(n, 2, seed, study, "closed form", loss=loss)
    closed_form = scoring is None and probe.exact_risk is not None
    test_rows = spare_rows if closed_form else test_size
    for repetition in repetitions:
        trial = setting.draw(n, test_rows, seed, study, repetition, loss=loss)
        if scoring is not None:
            trial = trial.scored_by(setting.score(trial.problem, scoring))
        yield replace(trial, closed_form=closed_form)
