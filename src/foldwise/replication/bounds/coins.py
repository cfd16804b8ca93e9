"""Learning a coin's bias under squared loss, where every law can be enumerated.

A symmetric learner sees only how many ones it was given, so an outcome is a count for each fold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations_with_replacement
from math import comb
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special, stats

from foldwise.replication.bounds.laws import (
    Coefficients,
    Errors,
    FoldEffects,
    FoldSizes,
    Law,
    check_sizes,
    rounded_law,
)
from foldwise.seeds import stream

# Past this many outcomes the folds' counts are drawn, and a β is rounded up by at most 0.1%.
MOST_OUTCOMES = 60_000
# The change of Definition 1 has about n·m² values.
LARGEST_LAW = 20_000_000

# name: the prediction, in [0, 1], from the count of ones, the number of rows and the coin.
RULES: dict[str, Callable[[np.ndarray, int, "Coin"], np.ndarray]] = {
    "constant": lambda ones, size, coin: 0.0 * ones,
    "mean": lambda ones, size, coin: ones / size / (1 + coin.penalty),
    "mean_near_half": lambda ones, size, coin: 0.5 + (ones / size - coin.p) / 2,
    "vote": lambda ones, size, coin: 1.0 * (ones / size > coin.p),
    "parity": lambda ones, size, coin: 1.0 * (ones % 2),
}


@dataclass(frozen=True)
class Coin:
    """A learner of RULES on y ~ Bernoulli(p). The mean is divided by 1 + `penalty`."""

    rule: str
    p: float
    penalty: float = 0.0

    @property
    def description(self) -> dict[str, Any]:
        penalty = {"penalty": float(self.penalty)} if self.penalty else {}
        return {"dataset": "coin", "learner": self.rule, "p": self.p, **penalty}

    def predict(self, ones: np.ndarray, size: int) -> np.ndarray:
        return RULES[self.rule](ones, size, self)

    def risk(self, ones: np.ndarray, size: int) -> np.ndarray:
        return loss(self.predict(ones, size), self.p)

    def counts(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Every count of ones among `size` rows, and its probability."""
        ones = np.arange(size + 1)
        return ones, stats.binom.pmf(ones, size, self.p)

    def change(self, n: int, m: int) -> Law:
        """The change of Definition 1, whose q-norm is β_q(n, m)."""
        (kept, kept_mass), (fold, fold_mass) = self.counts(n - m), self.counts(m)
        before = self.predict(kept[:, None] + fold, n)[..., None]
        after = self.predict(kept, n - m)[:, None, None]
        values = ((before - after) * (before + after - 2 * fold / m)).ravel()
        # A probability too small for a float still counts in a high norm: it is rounded up.
        mass = np.maximum(np.einsum("i,j,k", kept_mass, fold_mass, fold_mass).ravel(), 1e-300)
        if len(values) <= MOST_OUTCOMES:
            return Law(values, mass)
        return rounded_law(values, mass)

    def risk_change(self, n: int, m: int) -> Law:
        """R(h) less the risk without m rows."""
        (kept, kept_mass), (fold, fold_mass) = self.counts(n - m), self.counts(m)
        values = self.risk(kept[:, None] + fold, n) - self.risk(kept, n - m)[:, None]
        return Law(values.ravel(), np.outer(kept_mass, fold_mass).ravel())

    def risk_and_deletion_variance(self, n: int) -> tuple[Law, Law]:
        """Z = R(h) and its V_DEL, of equation 11."""
        ones, mass = self.counts(n)
        risk = self.risk(ones, n)
        without_one, without_zero = (self.risk(ones - y, n - 1) for y in (1, 0))
        variance = ones * (risk - without_one) ** 2 + (n - ones) * (risk - without_zero) ** 2
        return Law(risk, mass), Law(variance, mass, n)


def check_exact_sizes(sizes: FoldSizes) -> None:
    check_sizes(sizes)
    for n, k in sizes:
        if n * (n // k) ** 2 > LARGEST_LAW:
            raise ValueError(f"sizes: n·m² must be at most {LARGEST_LAW:,}, but n = {n}, k = {k}")


def loss(prediction: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """The mean squared loss of one prediction on rows of which this share are ones."""
    return prediction * (prediction - 2 * share) + share


@dataclass(frozen=True)
class Outcomes:
    """In outcome s, ``times[s, j]`` folds hold ``ones[s, j]`` ones. Draws have no `weights`."""

    ones: np.ndarray
    times: np.ndarray
    weights: np.ndarray | None

    @property
    def total(self) -> np.ndarray:
        return self.over_folds(self.ones)[:, None]

    def over_folds(self, values: np.ndarray) -> np.ndarray:
        return (self.times * values).sum(axis=1)

    def of_one_fold(self, values: np.ndarray) -> Law:
        if self.weights is None:
            return Law(values[:, 0])
        return Law(values.ravel(), (self.weights[:, None] * self.times).ravel())


@cache
def outcomes(k: int, m: int, p: float, draws: int, seed: int) -> Outcomes:
    """The counts of k folds up to their order: all of them if they are few, else `draws`."""
    if m == 1:
        total = np.arange(k + 1)
        times = np.column_stack([k - total, total])
        return Outcomes(np.tile([0, 1], (k + 1, 1)), times, stats.binom.pmf(total, k, p))
    if comb(m + k, k) > MOST_OUTCOMES:
        ones = stream(seed, "coins", k, m, p).binomial(m, p, (draws, k))
        return Outcomes(ones, np.ones_like(ones), None)
    ones = np.array(list(combinations_with_replacement(range(m + 1), k)))
    # Each run of r equal counts contributes 1·2·…·r to the product of these ranks.
    ranks = np.column_stack([(ones[:, : j + 1] == ones[:, [j]]).sum(axis=1) for j in range(k)])
    logs = special.gammaln(k + 1) + (stats.binom.logpmf(ones, m, p) - np.log(ranks)).sum(axis=1)
    return Outcomes(ones, np.ones_like(ones), np.exp(logs))


@dataclass(frozen=True)
class CrossValidated:
    """A coin's learner under k-fold cross-validation on n rows, where k divides n."""

    coin: Coin
    n: int
    k: int
    draws: int = 20_000
    seed: int = 0

    @property
    def m(self) -> int:
        return self.n // self.k

    @cached_property
    def errors(self) -> Errors:
        cases = self._outcomes(self.k)
        risk = self.coin.risk(cases.total[:, 0], self.n)
        return Errors(Law(self._cv, cases.weights), Law(risk, cases.weights))

    @cached_property
    def coefficients(self) -> Coefficients:
        coin, n, k, m, cases = self.coin, self.n, self.k, self.m, self._outcomes(self.k)
        noise = coin.p * (1 - coin.p)
        ones, mass = coin.counts(n - m)
        (others, others_mass), (rest, rest_mass) = coin.counts(n - 2 * m), coin.counts(m - 1)
        # A loss less its risk is (1 − 2h)(y − p), so a row's effect on it comes through h alone.
        known = others[:, None] + rest
        effect = (coin.predict(known + 1, n - m) - coin.predict(known, n - m)) @ rest_mass
        mean_risk = cases.over_folds(self._fold_risks) / k
        return Coefficients(
            n,
            k,
            drop_fold=coin.change(n, m),
            drop_second_fold=coin.change(n - m, m) if k > 2 else None,
            drop_row=coin.change(n, 1),
            risk_change=coin.risk_change(n, m),
            mean_risk_change=Law(mean_risk - self.errors.risk.values, cases.weights),
            loss_variance=Law((1 - 2 * coin.predict(ones, n - m)) ** 2 * noise, mass),
            interaction=Law((k - 1) / k * (2 * noise * effect) ** 2, others_mass),
        )

    @cached_property
    def folds(self) -> FoldEffects:
        cases = self._outcomes(self.k)
        gaps = self._fold_errors - self._fold_risks
        return FoldEffects(
            holdout=cases.of_one_fold(self._fold_errors),
            holdout_gap=cases.of_one_fold(gaps),
            cv_gap=Law(cases.over_folds(gaps) / self.k, cases.weights),
            spread=cases.of_one_fold(self._fold_errors - self._cv[:, None]),
            resampling=self._resampling(),
            deletion=cases.of_one_fold(self._deletions) if self.k > 2 else None,
            replace_row=self._replace_row(),
            row_risk_change=self.coin.risk_change(self.n, 1),
        )

    @cached_property
    def deletion_variance(self) -> Law:
        """V_DEL of equation 8, for k ≥ 3."""
        cases = self._outcomes(self.k)
        return Law(cases.over_folds(self._deletions**2), cases.weights, self.k)

    @cached_property
    def largest_deletion(self) -> float:
        """The largest |Z − Z₋ᵢ| of equations 8 and 11 on any listed outcome, however unlikely."""
        of_cv = self._deletions[self._outcomes(self.k).times > 0]
        of_risk = self.coin.risk_change(self.n, 1).values
        return float(max(np.abs(of_cv).max(), np.abs(of_risk).max()))

    def _outcomes(self, folds: int) -> Outcomes:
        return outcomes(folds, self.m, self.coin.p, self.draws, self.seed)

    def _error(self, trained: np.ndarray, folds_out: int, held: Any) -> np.ndarray:
        return loss(self.coin.predict(trained, self.n - folds_out * self.m), held / self.m)

    @cached_property
    def _fold_errors(self) -> np.ndarray:
        cases = self._outcomes(self.k)
        return self._error(cases.total - cases.ones, 1, cases.ones)

    @cached_property
    def _fold_risks(self) -> np.ndarray:
        cases = self._outcomes(self.k)
        return self.coin.risk(cases.total - cases.ones, self.n - self.m)

    @cached_property
    def _cv(self) -> np.ndarray:
        return self._outcomes(self.k).over_folds(self._fold_errors) / self.k

    @cached_property
    def _deletions(self) -> np.ndarray:
        cases = self._outcomes(self.k)
        left, columns = cases.total - cases.ones, []
        for i in range(cases.ones.shape[1]):
            errors = self._error(left - cases.ones[:, [i]], 2, cases.ones)
            columns.append(self._cv - (cases.over_folds(errors) - errors[:, i]) / (self.k - 1))
        return np.column_stack(columns)

    def _resampling(self) -> Law:
        """The variance of CV over one fold, given the others."""
        rest, (fold, mass) = self._outcomes(self.k - 1), self.coin.counts(self.m)
        total = rest.total[:, 0]
        errors = self._error(np.arange(self.n - self.m + 1), 1, fold[:, None])
        sums = errors.T[total]
        # Another fold trains on this one too: its errors are a window of its row of the table.
        windows = sliding_window_view(errors, self.m + 1, axis=1)
        for ones, times in zip(rest.ones.T, rest.times.T, strict=True):
            # A count that no fold holds may point outside the table.
            others = np.clip(total - ones, 0, self.n - 2 * self.m)
            sums += times[:, None] * windows[ones, others]
        return Law(_variance(sums / self.k, mass), rest.weights)

    def _replace_row(self) -> Law:
        size, (_, y_mass) = self.n - self.m, self.coin.counts(1)
        others, mass = self.coin.counts(size - 1)
        old, new, y = np.indices((2, 2, 2))
        before, after = (
            loss(self.coin.predict(np.add.outer(others, row), size), y) for row in (old, new)
        )
        weights = np.einsum("i,j,k,l", mass, y_mass, y_mass, y_mass)
        return Law((before - after).ravel(), weights.ravel())


def _variance(values: np.ndarray, mass: np.ndarray) -> np.ndarray:
    return (values - (values @ mass)[:, None]) ** 2 @ mass
