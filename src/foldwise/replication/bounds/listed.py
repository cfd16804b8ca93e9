"""The laws of any learner on rows of two kinds, from a list of every sample.

`coins.py` reaches far larger sizes, but only for a symmetric learner under squared loss.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import permutations

import numpy as np
from scipy import stats

from foldwise.replication.bounds.laws import Coefficients, Errors, FoldEffects, Law

Losses = Callable[[np.ndarray], np.ndarray]
"""From training rows of 0s and 1s, along the first axis, to the losses on a fresh 0 and 1."""


class Listed:
    """Cross-validation on n rows in k ≥ 3 equal folds of two or more, each 1 with probability p.

    A random variable is an array with an axis for each row. Where a learner may treat folds or rows
    differently, a law is that of one drawn at random, but for the paper's β, which drops the first.
    """

    def __init__(self, losses: Losses, p: float, n: int, k: int) -> None:
        self.losses, self.p, self.n, self.k = losses, p, n, k
        self.rows = np.indices((2,) * n)
        self.mass = np.where(self.rows, p, 1 - p).prod(axis=0)
        self.blocks = np.arange(n).reshape(k, -1).tolist()
        self.held_out = np.array([self.error(fold, fold) for fold in self.blocks])
        self.risks = np.array([self.mean_loss(p, fold) for fold in self.blocks])
        self.cv, self.risk = self.held_out.mean(axis=0), self.mean_loss(p, [])

    def mean_loss(self, share: np.ndarray | float, without: list[int]) -> np.ndarray:
        """That of the model trained `without` some rows, on rows of which this share are 1s."""
        on_zero, on_one = self.losses(np.delete(self.rows, without, axis=0)).astype(float)
        return on_zero + (on_one - on_zero) * share

    def error(self, scored: list[int], without: list[int]) -> np.ndarray:
        return self.mean_loss(self.rows[scored].mean(axis=0), without)

    def integrated(self, variable: np.ndarray, rows: Iterable[int]) -> np.ndarray:
        for row in rows:
            variable = np.average(variable, row, [1 - self.p, self.p], keepdims=True)
        return np.broadcast_to(variable, self.mass.shape)

    def law(self, *variables: np.ndarray, ceiling: float = 1.0) -> Law:
        """That of one of the variables, drawn at random."""
        mass = np.tile(self.mass.ravel(), len(variables)) / len(variables)
        return Law(np.ravel(variables), mass, ceiling)

    def change(self, n: int, m: int) -> Law:
        """The change of Definition 1, for a sample of the last n rows."""
        before, after = list(range(self.n - n)), list(range(self.n - n + m))
        ones = np.arange(m + 1)
        values = [self.mean_loss(j / m, before) - self.mean_loss(j / m, after) for j in ones]
        return Law(np.ravel(values), np.outer(stats.binom.pmf(ones, m, self.p), self.mass).ravel())

    @cached_property
    def errors(self) -> Errors:
        return Errors(self.law(self.cv), self.law(self.risk))

    @cached_property
    def coefficients(self) -> Coefficients:
        n, m = self.n, self.n // self.k
        centred = [self.error([a], self.blocks[a // m]) - self.risks[a // m] for a in range(n)]
        effects = [
            self.integrated(centred[a], set(fold) - {b}) - self.integrated(centred[a], fold)
            for own, fold in permutations(self.blocks, 2)
            for a in own
            for b in fold
        ]
        return Coefficients(
            n,
            self.k,
            drop_fold=self.change(n, m),
            drop_second_fold=self.change(n - m, m),
            drop_row=self.change(n, 1),
            risk_change=self.law(*(self.risks - self.risk)),
            mean_risk_change=self.law(self.risks.mean(axis=0) - self.risk),
            loss_variance=self.law(np.square(centred).mean(axis=0)),
            interaction=self.law(np.square(effects).sum(axis=0) / n**2),
        )

    @cached_property
    def any_second_fold(self) -> Law:
        """Its q-norm is the repair's β̄_q, which unlike the paper's β drops every fold in turn."""
        pairs = permutations(self.blocks, 2)
        return self.law(*(self.error(i, i) - self.error(i, i + j) for i, j in pairs))

    @cached_property
    def deletions(self) -> tuple[np.ndarray, np.ndarray]:
        """Z − Z₋ᵢ for each fold i, of equation 8, and for each row i, of equation 11."""
        others = [[self.error(j, i + j) for j in self.blocks if j != i] for i in self.blocks]
        risks = np.array([self.mean_loss(self.p, [row]) for row in range(self.n)])
        return self.cv - np.mean(others, axis=1), self.risk - risks

    @cached_property
    def deletion_variances(self) -> list[Law]:
        """V_DEL for Z = CV, and for Z = R(h)."""
        return [self.law((each**2).sum(axis=0), ceiling=len(each)) for each in self.deletions]

    @cached_property
    def folds(self) -> FoldEffects:
        gaps, first = self.held_out - self.risks, self.blocks[0]
        # Row 0 stands for a fresh row, and row 1 for the one that replaces the last.
        replaced = np.concatenate([self.rows[len(first) : -1], self.rows[1:2]])
        after = np.where(self.rows[0], *self.losses(replaced)[::-1])
        return FoldEffects(
            holdout=self.law(*self.held_out),
            holdout_gap=self.law(*gaps),
            cv_gap=self.law(gaps.mean(axis=0)),
            spread=self.law(*(self.held_out - self.cv)),
            resampling=self.law(
                *((self.cv - self.integrated(self.cv, i)) ** 2 for i in self.blocks)
            ),
            deletion=self.law(*self.deletions[0]),
            replace_row=self.law(self.error([0], first) - after),
            row_risk_change=self.law(*self.deletions[1]),
        )
