"""The pilot of `choose_k`: a few shuffles at each of a few small k."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.cv.folds import partition
from foldwise.cv.problem import Problem
from foldwise.cv.splits import hold_out
from foldwise.engines.primitive import predict
from foldwise.inference.interval.variance import sampling_variance
from foldwise.metrics.score import HeldOut, Score
from foldwise.seeds import stream
from foldwise.uncertainty import Estimate

# Shuffles by k. The full pilot repeats these as far as the fits allow.
SMALL_ROUND = {2: 2, 5: 2}
ROUND = {2: 3, 3: 3, 5: 3, 10: 2}


def _cost(shuffles: dict[int, int]) -> int:
    return sum(k * count for k, count in shuffles.items())


FEWEST_FITS = _cost(SMALL_ROUND)


def full_pilot(max_fits: int) -> dict[int, int]:
    """The number of shuffles at each k.

    >>> full_pilot(100), full_pilot(30)
    ({2: 6, 3: 6, 5: 6, 10: 4}, {2: 4, 5: 4})
    """
    shuffles = ROUND if max_fits >= _cost(ROUND) else SMALL_ROUND
    return {k: count * max_fits // _cost(shuffles) for k, count in shuffles.items()}


def first_stage(max_fits: int) -> dict[int, int]:
    """Two shuffles at each end of the full pilot."""
    return {2: 2, max(full_pilot(max_fits)): 2}


@dataclass(frozen=True)
class Run:
    """Several shuffles into k folds.

    `stderr` is the sampling error s/√n of one shuffle's estimate. `shuffle_share` is the part of
    its square that comes from a row's loss differing between shuffles.
    """

    k: int
    shuffles: int
    estimate: float
    stderr: float
    shuffle_share: float

    @property
    def shuffle_variance(self) -> float:
        """What the shuffles leave in the variance of `estimate`, were the rows independent."""
        return self.shuffle_share * self.stderr**2 / self.shuffles


class Pilot:
    """The losses seen so far, and the learning curve that they imply."""

    def __init__(
        self,
        problem: Problem,
        score: Score,
        groups: np.ndarray | None,
        seed: int,
        n_jobs: int | None,
    ) -> None:
        self.units = len(problem.y) if groups is None else int(groups.max()) + 1
        self.n_fits = 0
        self.runs: list[Run] = []
        self._problem, self._groups, self._n_jobs = problem, groups, n_jobs
        self._score = score
        self._rng = stream(seed, "choose_k")
        self._losses: dict[int, list[np.ndarray]] = {}

    def extend(self, shuffles: dict[int, int]) -> None:
        """Cross-validate until each k has so many shuffles. Leave-one-out needs only one."""
        n = len(self._problem.y)
        wanted = {
            min(k, self.units): count if k < self.units else 1 for k, count in shuffles.items()
        }
        ks = [k for k, count in wanted.items() for _ in range(count - len(self._losses.get(k, [])))]
        if not ks:
            return
        plan = hold_out(n, [fold for k in ks for fold in partition(n, k, self._rng, self._groups)])
        outputs, _ = predict(self._problem.with_response(self._score.response), plan, self._n_jobs)
        entries = plan.scored.rows.reshape(-1, n).argsort() + n * np.arange(len(ks))[:, None]
        folds = plan.scored.owners[entries]
        for k, own, fold in zip(ks, outputs[entries], folds, strict=True):
            held_out = HeldOut(self._problem.y, own[:, None], fold - fold.min(), np.ones(n))
            self._losses.setdefault(k, []).append(self._score.linearise(held_out).table[:, 0])
        self.n_fits += len(plan)
        self.runs = [self._run(k) for k in sorted(self._losses)]

    @property
    def largest(self) -> Run:
        return self.runs[-1]

    def bias(self, k: int, through: Run) -> Estimate:
        """The excess of the k-fold estimate over leave-one-out, with its error from the shuffles.

        It is read off the line in 1/(k − 1) from the run `through` to the largest. That is exact
        for a risk of a + b/size: k folds drop one row for every k − 1 that they keep.
        """
        largest = self.largest
        step = 1 / (min(k, self.units) - 1) - 1 / (self.units - 1)
        share = step / (1 / (through.k - 1) - 1 / (largest.k - 1))
        stderr = math.sqrt(through.shuffle_variance + largest.shuffle_variance)
        return Estimate(share * (through.estimate - largest.estimate), share * stderr)

    def table(self, advised: int) -> pd.DataFrame:
        """A row for each k measured, and one for the advised k if it is larger."""
        *_, second, largest = runs = list(self.runs)
        leave_one_out = largest.estimate - self.bias(largest.k, second).value
        if advised > largest.k:
            estimate = leave_one_out + self.bias(advised, second).value
            runs.append(Run(advised, 0, estimate, largest.stderr, math.nan))
        reported = self._score.reported
        return pd.DataFrame(
            {
                "k": run.k,
                "estimate": reported(run.estimate),
                "bias": reported(run.estimate) - reported(leave_one_out),
                "stderr": run.stderr,
                "measured": run.shuffles > 0,
                "shuffle_share": run.shuffle_share,
            }
            for run in runs
        )

    def _run(self, k: int) -> Run:
        losses = np.array(self._losses[k])
        total = np.mean([sampling_variance(own, self._groups) for own in losses])
        deviations = losses - losses.mean(axis=0)
        within = sum(sampling_variance(own, self._groups) for own in deviations)
        share = within / (len(losses) - 1) / total if total and len(losses) > 1 else 0.0
        return Run(k, len(losses), float(losses.mean()), math.sqrt(total), float(share))
