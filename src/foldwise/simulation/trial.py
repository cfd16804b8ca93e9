"""Draw a sample, fit to it, and measure the truth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.cv import refit, splits
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options, Problem
from foldwise.cv.refit import Fits
from foldwise.cv.splits import Splits, join, members, partition, scored_on, shuffled_folds
from foldwise.display.wording import describe
from foldwise.engines.dispatch import evaluate
from foldwise.inference.stability import fold_means
from foldwise.metrics.losses import Loss
from foldwise.metrics.score import HeldOut, MeanLoss, Score
from foldwise.simulation.datasets import Distribution, Draw
from foldwise.uncertainty import Estimate

PAIRS_PER_ROW = 4
"""Leave-pair-out makes at most so many fits for each row of the sample."""


def row_loss(score: Score) -> Loss | None:
    """The loss per row whose mean the score is, or is the root of."""
    return score.loss if isinstance(score, MeanLoss) else None


def pairs_of_classes(y: np.ndarray) -> np.ndarray:
    """Pairs of rows of different classes: all of them, or an even share for each row.

    Each class is spread evenly round one circle, and the nearest pairs are taken. Rows that are in
    equally many pairs add far less noise than pairs drawn at random would.

    >>> pairs_of_classes(np.array(["a", "b", "b"])).tolist()
    [[0, 1], [0, 2]]
    """
    labels, place = np.unique(y, return_inverse=True)[1], np.empty(len(y))
    for rows in members(labels):
        place[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
    pairs = np.argwhere(labels[:, None] < labels)
    apart = np.abs(place[pairs[:, 0]] - place[pairs[:, 1]])
    nearest = np.argsort(np.minimum(apart, 1 - apart), kind="stable")
    return np.sort(pairs[nearest[: PAIRS_PER_ROW * len(y)]], axis=1)


@dataclass(frozen=True)
class Trial:
    """One learner on one sample from a distribution.

    An error is the mean of the problem's loss, or the shortfall of a `score` from its best. F1 and
    its like are computed on the predictions of all fits together, but AUC compares two rows only
    under one fit. With `closed_form`, the risk is exact wherever the distribution knows it, and
    else the test rows measure it.
    """

    distribution: Distribution
    problem: Problem
    sample: Draw
    score: Score | None = None
    closed_form: bool = False

    @classmethod
    def draw(
        cls,
        estimator: Any,
        distribution: Distribution,
        n: int,
        test_size: int,
        rng: np.random.Generator,
        loss: Any = None,
    ) -> "Trial":
        """Draw n training rows, then test rows, then the learner's seed."""
        sample = distribution.draw(n, test_size, rng)
        options = Options(loss=loss, random_state=int(rng.integers(2**31)), independent=True)
        return cls(distribution, make_problem(estimator, sample.X, sample.y, options), sample)

    @property
    def n(self) -> int:
        return self.sample.n

    @property
    def test_rows(self) -> np.ndarray:
        return self.sample.test_rows

    @cached_property
    def model(self) -> Any:
        """The model fitted to all n rows."""
        return refit.fit(self.problem, np.arange(self.n))

    @cached_property
    def exact_risk(self) -> float | None:
        """The risk of that model, where it has a closed form."""
        return self.distribution.exact_risk(self.model, self.problem.loss.name)

    def scored_by(self, score: Score) -> "Trial":
        """The same sample, with errors measured by the score."""
        if isinstance(score, MeanLoss) and not score.is_root:
            return replace(self, problem=replace(self.problem, loss=score.loss))
        name = describe(score.name)
        if score.pooled is False and (score.needs_all_pairs or not score.ranks):
            raise ValueError(
                f"the {name} needs the outputs of one fit on many held-out rows, which "
                "leave-one-out does not give, and the outputs of different fits cannot be scored "
                "together. Use roc_auc here, or foldwise audit for this score"
            )
        if score.best or not score.name.startswith("neg_"):
            name = f"{score.best:g} − {name}"
        # The fits are asked only for their predictions, so their losses are never read.
        unread = Loss(name, lambda y, _: np.zeros(len(y)), score.response)
        return replace(self, problem=replace(self.problem, loss=unread), score=score)

    @property
    def ranks(self) -> bool:
        """Whether the score compares rows, so that each fit must be tested on two classes."""
        return self.score is not None and self.score.ranks

    def folds(self, k: int, rng: np.random.Generator) -> list[np.ndarray]:
        """The rows that each fit of one k-fold run leaves out. At k = n, see `leave_one_out`."""
        if k == self.n:
            left_out = self.leave_one_out().dropped
            return list(left_out.rows.reshape(len(left_out), -1))
        if self.ranks:
            return members(shuffled_folds(self.problem.on_rows(np.arange(self.n)), k, True, rng))
        return partition(self.n, k, rng)

    def leave_one_out(self) -> Splits:
        """A fit without each row or, for a score that ranks, without two of different classes."""
        if self.ranks:
            return splits.hold_out(self.n, pairs_of_classes(self.problem.y[: self.n]))
        return splits.leave_one_out(self.n)

    def error(self, outcome: Fits, entries: np.ndarray | slice = slice(None)) -> float:
        """The error on these entries of the outcome's scored rows."""
        if self.score is None:
            return float(outcome.losses[entries].mean())
        scored, outputs = outcome.splits.scored, outcome.predictions[entries]
        y = self.problem.y[scored.rows[entries]]
        weights = np.ones(len(y))
        if not self.ranks:
            return self.score.best - self.score.value(y, outputs, weights)
        by_fit = HeldOut(y, outputs[:, None], scored.owners[entries], weights)
        return float(self.score.linearise(by_fit).table.mean())

    def fit(self, plans: Sequence[Splits]) -> tuple[Estimate, list[Fits]]:
        """The risk of the model trained on all n rows, and the outcome of each plan.

        The risk's standard error is that of the test rows, and 0 where the risk is exact. For a
        `score` it is unknown.
        """
        if self.closed_form and self.exact_risk is not None:
            return Estimate(self.exact_risk), self.outcomes(plans)
        full, *rest = self.outcomes([scored_on(self.n, [[]], self.test_rows), *plans])
        spread = math.nan if self.score else full.losses.std()
        stderr = 0.0 if self.sample.exhaustive else spread / np.sqrt(max(len(full.losses) - 1, 1))
        return Estimate(self.error(full), float(stderr)), rest

    def outcomes(self, plans: Sequence[Splits]) -> list[Fits]:
        """Evaluate the plans in one call, so that an engine prepares once."""
        whole = evaluate(self.problem, join(*plans))
        ends = np.cumsum([len(plan.scored.rows) for plan in plans])[:-1]
        response = self.problem.loss.response
        return [
            Fits(self.problem, plan, {response: part}, method=whole.method)
            for plan, part in zip(plans, np.split(whole.predictions, ends), strict=True)
        ]


@dataclass(frozen=True)
class Deletions:
    """What deleting rows from a sample did, in independent draws along the first axis."""

    changes: np.ndarray
    """By draw, deletion and fresh fold of m rows, the change in mean loss on that fold."""
    disagreement: np.ndarray
    """By draw and deletion, the share of predictions on test rows that changed."""
    risk: np.ndarray
    train_error: np.ndarray
    loo_error: np.ndarray
    pointwise_change: np.ndarray
    """The mean over i of |l(h_S, z_i) − l(h_S|i, z_i)|, where h_S|i is fitted without row i."""

    @property
    def risk_change(self) -> np.ndarray:
        return np.abs(self.changes.mean(axis=2))

    @property
    def mean_change(self) -> np.ndarray:
        return np.abs(self.changes).mean(axis=2)

    @property
    def largest_change(self) -> np.ndarray:
        return np.abs(self.changes).max(axis=2)


def draw_deletions(
    estimator: Any,
    distribution: Distribution,
    n: int,
    m: int = 1,
    *,
    draws: int,
    rng: np.random.Generator,
    drops: int = 1,
    test_size: int = 500,
    loss: Any = None,
    leave_one_out: bool = False,
) -> Deletions:
    """Draw training samples of n rows, and refit each without m of them.

    The q-norm of the `changes` is β_q(n, m) of Abou-Moustafa and Szepesvári's Definition 1. Each
    draw drops its first m rows, then the next m, up to `drops` times: more than one is right only
    for a symmetric learner. Its test rows, at least m, are cut into folds of m. The errors on the
    sample itself need `leave_one_out`, and are otherwise NaN.

    >>> from sklearn.dummy import DummyRegressor
    >>> from foldwise.simulation.datasets.synthetic import BernoulliMean
    >>> rng = np.random.default_rng(0)
    >>> draw_deletions(DummyRegressor(), BernoulliMean(), 6, 2, draws=50, rng=rng).changes.shape
    (50, 1, 250)
    """
    if not 1 <= m < n:
        raise ValueError(f"m must be from 1 to n - 1 = {n - 1}, not {m}")
    dropped = np.arange(min(drops, n // m) * m).reshape(-1, m)
    rows = []
    for _ in range(draws):
        trial = Trial.draw(estimator, distribution, n, max(test_size, m), rng, loss)
        if len(trial.test_rows) < m and not trial.sample.exhaustive:
            raise ValueError(f"a sample of {n} leaves too few rows for a fresh fold of {m}")
        plan = scored_on(n, [[], *dropped], trial.test_rows)
        if leave_one_out:
            own_rows = [splits.leave_one_out(n), scored_on(n, [[]], np.arange(n))]
            held_out, trained, tested = trial.outcomes([*own_rows, plan])
            gap = np.abs(held_out.losses - trained.losses).mean()
            on_sample = trained.losses.mean(), held_out.losses.mean(), gap
        else:
            tested, on_sample = evaluate(trial.problem, plan), (math.nan, math.nan, math.nan)
        losses = tested.losses.reshape(len(plan), -1)
        predictions = tested.predictions.reshape(*losses.shape, -1)
        disagreement = (predictions[0] != predictions[1:]).any(axis=2).mean(axis=1)
        change = losses[0] - losses[1:]
        if trial.sample.exhaustive and m > 1:
            # The test rows are the population itself, from which a fold is drawn with replacement.
            change = change[:, rng.integers(change.shape[1], size=max(test_size, m))]
        rows.append((fold_means(change, m), disagreement, losses[0].mean(), *on_sample))
    return Deletions(*map(np.array, zip(*rows, strict=True)))
