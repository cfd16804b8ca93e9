"""The laws of `Coefficients`, `Errors` and `FoldEffects` for any learner, by fresh draws.

Folds differ in size by at most one row. Which fold or row is dropped is drawn at random, which
changes nothing for a symmetric learner.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

import numpy as np

from foldwise.cv.estimators import pinned
from foldwise.cv.problem import Problem
from foldwise.cv.splits import RowSets, Splits
from foldwise.engines.dispatch import evaluate
from foldwise.metrics.losses import capped_squared
from foldwise.replication.bounds.laws import Coefficients, Errors, FoldEffects, Law, rounded_up
from foldwise.seeds import stream
from foldwise.simulation.datasets import Draw
from foldwise.simulation.setting import Setting

# ρ̄ averages over all folds up to this many, and beyond it over a random few, which can only
# overstate it (Jensen).
MOST_FOLDS = 10
# Fresh folds, and fresh single rows, that are scored for each pair of models.
FRESH_FOLDS, FRESH_ROWS = 20, 200
# Rows whose effect on the loss is measured in each draw, at two fits a row.
MOST_SWAPS = 3

Fit = tuple[list[np.ndarray], np.ndarray]
"""The blocks of rows to drop, and the rows to score."""


@dataclass(frozen=True)
class FoldedSample:
    """One draw of k folds, two of them chosen at random, and a spare block that can replace j."""

    problem: Problem
    draw: Draw
    folds: list[np.ndarray]
    spare: np.ndarray
    i: int
    j: int
    rng: np.random.Generator

    def losses(self, groups: dict[str, list[Fit]]) -> dict[str, list[np.ndarray]]:
        """The losses of every fit, from one plan."""
        dropped, scored = zip(*chain(*groups.values()), strict=True)
        sets = RowSets.of(np.sort(np.concatenate(blocks)) for blocks in dropped)
        fitted = evaluate(self.problem, Splits(self.draw.n, sets, RowSets.of(scored)))
        losses = map(fitted.of_fit, range(len(scored)))
        return {name: list(islice(losses, len(fits))) for name, fits in groups.items()}

    def swapped(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Fold j and the spare, after they trade the rows at one place."""
        here, fold = np.arange(len(self.spare)) == row, self.folds[self.j]
        return np.where(here, self.spare, fold), np.where(here, fold, self.spare)

    def covariance(self, first: np.ndarray, second: np.ndarray) -> float:
        """Over a fresh row, from losses on the test rows."""
        degrees = len(first) - (not self.draw.exhaustive)
        return (first - first.mean()) @ (second - second.mean()) / degrees

    def on_fresh_folds(self, on_test_rows: np.ndarray, m: int, count: int) -> np.ndarray:
        """Means over `count` fresh folds of m rows. The folds may overlap."""
        total = len(on_test_rows)
        if self.draw.exhaustive:
            rows = self.rng.integers(total, size=(count, m))
        else:
            rows = np.arange(count * m).reshape(count, m) % total
        return on_test_rows[rows].mean(axis=1)


@dataclass(frozen=True)
class Sampler:
    """A setting under k-fold cross-validation on n rows.

    A regressor's squared loss is cut off at `loss_cap` and divided by it, so as to lie in [0, 1].
    Risks are means over the test rows, and are exact for a resampled table.
    """

    setting: Setting
    n: int
    k: int
    test_size: int
    seed: int
    loss_cap: float = 1.0

    def coefficients(self, draws: int) -> Coefficients:
        drawn = self._repeat(self._coefficients, draws)
        betas = {name: Law(rounded_up(drawn[name])) for name in drawn if name.startswith("drop")}
        return Coefficients(
            self.n,
            self.k,
            drop_fold=betas["drop_fold"],
            drop_second_fold=betas.get("drop_second_fold"),
            drop_row=betas["drop_row"],
            risk_change=Law(drawn["risk_change"]),
            # Weights for unequal folds are below 2.
            mean_risk_change=Law(drawn["mean_risk_change"], ceiling=2 if self.n % self.k else 1),
            loss_variance=Law(drawn["loss_variance"]),
            interaction=Law(drawn["interaction"], ceiling=4),
        )

    def errors(self, draws: int) -> Errors:
        drawn = self._repeat(self._errors, draws)
        return Errors(Law(drawn["cv"]), Law(drawn["risk"]))

    def folds(self, draws: int) -> FoldEffects:
        """For equal folds only."""
        drawn = self._repeat(self._folds, draws)
        deletion = Law(drawn.pop("deletion")) if self.k > 2 else None
        return FoldEffects(
            deletion=deletion, **{name: Law(values) for name, values in drawn.items()}
        )

    @cached_property
    def _pinned(self) -> Setting:
        """The theorems are about a deterministic learner: a random one keeps one seed."""
        seed = int(stream(self.seed, "learner").integers(2**31))
        return replace(self.setting, estimator=pinned(self.setting.estimator, seed))

    def _repeat(
        self, measure: Callable[[FoldedSample], dict[str, Any]], draws: int
    ) -> dict[str, Any]:
        rows = [measure(self._sample(measure.__name__, draw)) for draw in range(draws)]
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def _sample(self, *names: object) -> FoldedSample:
        rng = stream(self.seed, "positions", self.n, self.k, *names)
        i, j = map(int, rng.choice(self.k, 2, replace=False))
        sizes = [self.n // self.k + (fold < self.n % self.k) for fold in range(self.k)]
        sizes[j] *= 2
        ends = np.cumsum(sizes)
        blocks = np.split(np.arange(ends[-1]), ends[:-1])
        # The spare alternates with fold j, so that a row of it takes its twin's place in the order.
        blocks[j], spare = blocks[j][::2], blocks[j][1::2]
        test_size = max(self.test_size, len(blocks[0]))
        trial = self._pinned.draw(int(ends[-1]), test_size, self.seed, self.k, *names)
        problem = trial.problem
        if problem.classes is None:
            problem = replace(problem, loss=capped_squared(self.loss_cap))
        return FoldedSample(problem, trial.sample, blocks, spare, i, j, rng)

    def _coefficients(self, sample: FoldedSample) -> dict[str, Any]:
        n, k, folds, spare = self.n, self.k, sample.folds, sample.spare
        first, second = folds[sample.i], folds[sample.j]
        others = [folds[f] for f in sample.rng.permutation(k) if f != sample.i]
        chosen = [first, *others][:MOST_FOLDS]
        swaps = [sample.swapped(row) for row in sample.rng.permutation(len(second))[:MOST_SWAPS]]
        drops = {
            "full": [[spare], [spare, sample.rng.choice(first, 1)]],
            "without": [[spare, fold] for fold in chosen],
            "without_two": [[spare, first, second]] if k > 2 else [],
            "replaced": [[first, second]],
            "second_swapped": [[first, new_spare] for _, new_spare in swaps],
            "spare_swapped": [[first, new_second] for new_second, _ in swaps],
        }
        test = sample.draw.test_rows
        losses = sample.losses({name: [(fit, test) for fit in drops[name]] for name in drops})
        (full, without_row), without = losses["full"], losses["without"]
        changes = np.mean(without, axis=1) - full.mean()
        shares = np.array([len(fold) for fold in chosen]) * k / n
        fresh = partial(sample.on_fresh_folds, m=len(first), count=FRESH_FOLDS)
        # One row's effect, in the company of two independent rests of its fold. Half their
        # covariance is unbiased for E η² of docs/repair.md.
        effects = zip(losses["second_swapped"], losses["spare_swapped"], strict=True)
        shared = [sample.covariance(without[0] - a, b - losses["replaced"][0]) for a, b in effects]
        return {
            "drop_fold": fresh(full - without[0]),
            **({"drop_second_fold": fresh(without[0] - losses["without_two"][0])} if k > 2 else {}),
            "drop_row": sample.on_fresh_folds(full - without_row, 1, FRESH_ROWS),
            "risk_change": changes[0],
            "mean_risk_change": np.mean(shares * changes),
            "loss_variance": shares[0] * sample.covariance(without[0], without[0]),
            "interaction": k * (k - 1) * len(first) * len(second) / n**2 * np.mean(shared) / 2,
        }

    def _errors(self, sample: FoldedSample) -> dict[str, Any]:
        fits = {
            "cv": [([sample.spare, fold], fold) for fold in sample.folds],
            "risk": [([sample.spare], sample.draw.test_rows)],
        }
        return {name: np.concatenate(parts).mean() for name, parts in sample.losses(fits).items()}

    def _folds(self, sample: FoldedSample) -> dict[str, Any]:
        folds, spare, test, m = sample.folds, sample.spare, sample.draw.test_rows, self.n // self.k
        first, second = folds[sample.i], folds[sample.j]
        others = [fold for fold in folds if fold is not second]
        fits: dict[str, list[Fit]] = {
            "held": [([spare, fold], np.append(fold, test)) for fold in folds],
            "resampled": [([second, fold], fold) for fold in [spare, *others]],
            "deleted": [([spare, second, fold], fold) for fold in others if self.k > 2],
            "rows": [
                ([spare], test),
                ([spare, sample.rng.choice(first, 1)], test),
                ([sample.swapped(sample.rng.choice(m))[1], first], test),
            ],
        }
        held, resampled, deleted, rows = sample.losses(fits).values()
        errors, risks = (part.mean(axis=1) for part in np.hsplit(np.array(held), [m]))
        full, without_row, row_replaced = rows
        return {
            "holdout": errors[sample.i],
            "holdout_gap": (errors - risks)[sample.i],
            "cv_gap": np.mean(errors - risks),
            "spread": errors - errors.mean(),
            "resampling": (errors.mean() - np.mean(resampled)) ** 2 / 2,
            **({"deletion": errors.mean() - np.mean(deleted)} if deleted else {}),
            "replace_row": sample.on_fresh_folds(held[sample.i][m:] - row_replaced, 1, FRESH_ROWS),
            "row_risk_change": full.mean() - without_row.mean(),
        }
