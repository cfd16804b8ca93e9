"""Cheng's Theorems 7 to 10, k-NN's uniform stability and the loss l_γ, with no sampling error."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from annotated_types import Gt, MinLen, MultipleOf
from scipy.stats import binom
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.neighbors import KNeighborsClassifier

from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.cv.splits import scored_on
from foldwise.engines.dispatch import evaluate
from foldwise.metrics import losses
from foldwise.replication.bounds.coins import Coin
from foldwise.replication.statement import Row
from foldwise.replication.studies.theorems_cheng import statements, vc_classes
from foldwise.replication.studies.theorems_cheng.statements import KNN_REPAIRED
from foldwise.simulation import estimates
from foldwise.simulation.config import Deltas, Ladder, NotNegative, Size

NEIGHBOURS = (1, 3)
# The first paper's other symmetric counterexamples. Each predicts 0 or 1, so its loss is 0-1 loss.
COINS = [Coin("constant", 0.3), Coin("vote", 0.1)]

ZERO_ONE_STABLE = statements.stated(
    "3.2",
    "Section 3.2 0-1 loss",
    "the exponent in m of uniform stability, less −1",
    "the tolerance",
    "0-1 loss, a target in the class, finitely many possible rows, no training error",
    "rate",
    cause=statements.WORST_CASE,
)
ZERO_ONE_TYPICAL = ZERO_ONE_STABLE.reading(
    "typical sample",
    left="the exponent in m of the chance that some deletion changes some loss, less −1",
)
THEOREM_9A_ANY_ROW = statements.THEOREM_9A.reading(
    "any row",
    statements.THEOREM_9A.cause,
    assumptions=f"{statements.BOUNDED}; β is pointwise hypothesis stability, "
    "at a random row of the sample",
)
TIGHT = statements.stated(
    "3.3",
    "Theorem 10 is tight",
    "the distance from the exponent in m of the true quantile to that of the bound",
    "the tolerance",
    "uniform stability O(1/m); tight means that some learner attains the bound's rate",
    "rate",
)
RAMP = statements.stated(
    "5",
    "Section 5 ramp loss",
    "the largest distance of l_γ from 1/2",
    "1/2",
    "the breakpoint is γ, as evidently meant",
    "definition",
)
RAMP_LITERAL = RAMP.reading(
    "literal", "misprint, 1 for γ", kind="misprint", assumptions="the breakpoint is 1"
)


@dataclass(frozen=True)
class TwoRows:
    """A distribution with two possible rows, 0 and 1, so that a sample is just its count c of 1s.

    `full[c, z]` is the loss at row z of the fit on m rows, and `fewer[c, z]` that on m − 1 rows.
    """

    p: float
    full: np.ndarray
    fewer: np.ndarray

    @property
    def chances(self) -> np.ndarray:
        return np.array([1 - self.p, self.p])

    def stabilities(self) -> dict[str, float]:
        """Definitions 6 to 8, and the expectation of what Definition 7 bounds."""
        change, weights = self._deletions()
        return {
            "hypothesis": (weights * (np.abs(change) @ self.chances)).sum(),
            "pointwise": (weights * np.abs([change[0, :, 0], change[1, :, 1]])).sum(),
            "mean_error": (weights * np.abs(change @ self.chances)).sum(),
            "error": np.abs(change @ self.chances).max(),
            "uniform": np.abs(change).max(),
        }

    def chance_of_a_change(self) -> float:
        """The chance of a sample on which deleting some row changes the loss at some row."""
        m = len(self.fewer)
        without_zero = np.append((self.full[:-1] != self.fewer).any(axis=1), False)
        without_one = np.append(False, (self.full[1:] != self.fewer).any(axis=1))
        return float(binom.pmf(np.arange(m + 1), m, self.p) @ (without_zero | without_one))

    def best_pairs(self) -> tuple[float, float]:
        """Under 0-1 loss, the least β₁ + β₂ of Theorem 3 and the least ε of Theorem 5."""
        change, weights = self._deletions()
        mass, (_, train, loo) = self._samples()

        def least(values: np.ndarray, chances: np.ndarray, weight: float = 1) -> float:
            return min(weight * chances[values > cut].sum() + cut for cut in statements.CUT_OFFS)

        epsilon = least(np.abs(change @ self.chances), weights, 3) + least(train - loo, mass)
        return least(np.abs(change) @ self.chances, weights), epsilon

    def gaps(self, *, absolute: bool = False) -> tuple[statements.Quantile, statements.Quantile]:
        """The quantile functions of R − training error and of R − LOO, or of their sizes."""
        mass, (risk, *errors) = self._samples()
        train, loo = np.abs(risk - errors) if absolute else risk - errors
        return partial(_quantile, mass, train), partial(_quantile, mass, loo)

    def _deletions(self) -> tuple[np.ndarray, np.ndarray]:
        """The change in loss by the deleted row, the count of the others and the scored row."""
        others = len(self.fewer) - 1
        weights = np.outer(self.chances, binom.pmf(np.arange(others + 1), others, self.p))
        return np.array([self.full[:-1], self.full[1:]]) - self.fewer, weights

    def _samples(self) -> tuple[np.ndarray, np.ndarray]:
        """The chance of each count, and its risk, training error and LOO."""
        m = len(self.fewer)
        ones = np.arange(m + 1)
        train = ((m - ones) * self.full[:, 0] + ones * self.full[:, 1]) / m
        loo = (
            (m - ones) * np.append(self.fewer[:, 0], 0) + ones * np.append(0, self.fewer[:, 1])
        ) / m
        return binom.pmf(ones, m, self.p), np.array([self.full @ self.chances, train, loo])


def on_coin(coin: Coin, m: int) -> TwoRows:
    """A learner of a coin's bias, under squared loss."""
    guesses = (coin.predict(np.arange(size + 1), size)[:, None] for size in (m, m - 1))
    return TwoRows(coin.p, *((guess - [0, 1]) ** 2 for guess in guesses))


def shrunken_mean(p: float, penalty: float, m: int) -> TwoRows:
    """The sample mean over 1 + λ."""
    return on_coin(Coin("mean", p, penalty), m)


def neighbours(k: int, m: int) -> TwoRows:
    """k-NN where x is 0 or 1, equally often, and the label is x. Tied rows share their label."""

    def table(size: int) -> np.ndarray:
        x = np.array([*[0] * size, *[1] * size, 0, 1])
        # Of `size` rows of each kind, drop c of the first and all but c of the second.
        dropped = [np.r_[:count, size + count : 2 * size] for count in range(size + 1)]
        plan = scored_on(2 * size, dropped, 2 * size + np.arange(2))
        problem = make_problem(KNeighborsClassifier(k), x[:, None], x, Options(independent=True))
        return evaluate(problem, plan).losses.reshape(-1, 2)

    return TwoRows(0.5, table(m), table(m - 1))


class Memoriser(RegressorMixin, BaseEstimator):
    """Predicts the mean target of the training rows equal to x, and 0 if there are none.

    With `alternating`, it predicts 1 minus that when trained on an odd number of rows.

    >>> Memoriser().fit([[0.1], [0.2]], [1, 1]).predict([[0.2], [0.3]])
    array([1., 0.])
    """

    def __init__(self, alternating: bool = False) -> None:
        self.alternating = alternating

    def fit(self, X: Any, y: Any) -> Self:
        self.rows_, self.targets_ = np.asarray(X), np.asarray(y, dtype=float)
        return self

    def predict(self, X: Any) -> np.ndarray:
        same = (np.asarray(X)[:, None] == self.rows_).all(axis=2)
        recalled = same @ self.targets_ / np.maximum(same.sum(axis=1), 1)
        return 1 - recalled if self.alternating and len(self.rows_) % 2 else recalled


def run(
    *,
    sizes: Annotated[list[Annotated[Size, MultipleOf(2)]], MinLen(1)],
    neighbour_sizes: Ladder[Annotated[int, Gt(max(NEIGHBOURS))]],
    penalties: Annotated[list[NotNegative], MinLen(1)],
    deltas: Deltas,
) -> pd.DataFrame:
    """Exact checks, on learners of a coin, on two memorisers and on k-NN.

    The first two run at `sizes`, which the alternating memoriser needs to be even, and the mean
    is over 1 + λ with λ from `penalties`. k-NN on two points runs at `neighbour_sizes`. A row that
    serves only a figure names the statement it `illustrates`.
    """
    rows = _neighbours(neighbour_sizes, deltas) + _zero_one(neighbour_sizes)
    for m in sizes:
        rows += memorisers(m, deltas)
        for coin in COINS:
            rows += _under_zero_one(on_coin(coin, m), m, deltas, coin.description, d=1)
        for p in (0.3, 0.5):
            for penalty in penalties:
                names = {"learner": "shrunken mean", "p": p, "penalty": penalty}
                rows += _under_any_loss(shrunken_mean(p, penalty, m), m, deltas, names)
    return pd.DataFrame(_ramps() + rows + _tightness(sizes, min(deltas)))


def _tightness(sizes: list[int], delta: float) -> list[Row]:
    """Both parts of Theorem 10 for the sample mean of a biased coin."""
    cases, names = [shrunken_mean(0.3, 0, m) for m in sizes], {"learner": "mean", "p": 0.3}
    by_size = [
        statements.check_theorem_10(*case.gaps(), case.stabilities()["uniform"], m, [delta])
        for case, m in zip(cases, sizes, strict=True)
    ]
    rows = []
    for part in zip(*by_size, strict=True):
        true, bound = (
            estimates.exponent(sizes, [row[side] for row in part]) for side in ("left", "right")
        )
        setting: dict[str, Any] = {"part": part[0]["statement"], **names, "delta": delta}
        rows.append(TIGHT.check_rate(true, bound.value, **setting))
    return rows


def _under_any_loss(case: TwoRows, m: int, deltas: list[float], names: dict[str, Any]) -> list[Row]:
    beta, gaps = case.stabilities(), case.gaps()
    names_at = names | {"m": m, "trivial": 1}
    rows = [
        statements.THEOREM_7_REPAIRED.check(beta["mean_error"], beta["hypothesis"], **names_at),
        statements.THEOREM_8.check(beta["hypothesis"], beta["uniform"], **names_at),
        *statements.check_theorem_9(
            *gaps, beta["pointwise"], beta["hypothesis"], m, deltas, **names
        ),
    ]
    if beta["uniform"] < 1:  # At 1, the learner has no uniform stability at all.
        rows += statements.check_theorem_10(*gaps, beta["uniform"], m, deltas, **names)
    return rows


def _under_zero_one(
    case: TwoRows, m: int, deltas: list[float], names: Row, d: int, is_erm: bool = False
) -> list[Row]:
    """Every bound, for a class of VC dimension d. `is_erm` says that training error is least."""
    (train, loo), (beta_sum, epsilon) = case.gaps(absolute=True), case.best_pairs()
    tail = partial(statements.check_tail, m=m, deltas=deltas, setting=names)
    rows = _under_any_loss(case, m, deltas, names)
    rows += tail(statements.THEOREM_3, loo, statements.theorem_3, [beta_sum])
    rows += tail(vc_classes.THEOREM_5, loo, statements.theorem_5, [d, epsilon])
    if m > 4:
        rows += tail(vc_classes.THEOREM_2, train, statements.theorem_2, [d])
    if is_erm:
        rows += tail(vc_classes.THEOREM_6, loo, statements.theorem_6, [d])
    return rows


def _neighbours(sizes: list[int], deltas: list[float]) -> list[Row]:
    rows = []
    for k in NEIGHBOURS:
        cases = [neighbours(k, m) for m in sizes]
        found = [case.stabilities() for case in cases]
        names: dict[str, Any] = {"dataset": "two points", "learner": "knn", "k": k}
        slope = estimates.exponent(sizes, [beta["error"] for beta in found])
        rows.append(statements.THEOREM_7.check_rate(slope, -1, or_faster=True, **names))
        for m, case, beta in zip(sizes, cases, found, strict=True):
            rows += _under_zero_one(case, m, deltas, names, d=2, is_erm=k == 1)
            bound = statements.knn_stability(m, k)
            rows.append(KNN_REPAIRED.check(beta["hypothesis"], bound, trivial=1, **names, m=m))
            rows.append(statements.KNN.check(beta["uniform"], bound, trivial=1, **names, m=m))
            # The two stabilities behind Theorem 7's exponent: material for the figure.
            sides = statements.THEOREM_7.check(beta["error"], beta["hypothesis"], **names, m=m)
            rows.append(sides | {"statement": None, "illustrates": statements.THEOREM_7.label})
    return rows


def _zero_one(sizes: list[int]) -> list[Row]:
    """1-NN on two points makes no training error, and its class holds the target."""
    cases = [neighbours(1, m) for m in sizes]
    curves = {
        ZERO_ONE_STABLE: [case.stabilities()["uniform"] for case in cases],
        ZERO_ONE_TYPICAL: [case.chance_of_a_change() for case in cases],
    }
    names: dict[str, Any] = {"dataset": "two points", "learner": "knn", "k": 1}
    return [
        statement.check_rate(estimates.exponent(sizes, values), -1, or_faster=True, **names)
        for statement, values in curves.items()
    ]


def memorisers(m: int, deltas: list[float]) -> list[Row]:
    """Theorems 3 and 9 where x is continuous and y is 1, under absolute loss.

    Almost surely all rows differ, and then every sample, deleted row and fresh row gives the same
    losses. So one of each gives the exact expectations.
    """
    rows = []
    for name, alternating in (("alternating memoriser", True), ("memoriser", False)):
        x = np.linspace(0, 1, m + 1)[:, None]
        options = Options(loss="absolute", independent=True)
        problem = make_problem(Memoriser(alternating), x, np.ones(m + 1), options)
        # Scored on the deleted row, on a row that stays, and on a fresh row.
        plan = scored_on(m, [[], [0]], np.array([0, 1, m]))
        full, fewer = evaluate(problem, plan).losses.reshape(2, 3)
        deleted, kept, fresh = np.abs(full - fewer)
        gaps = full[2:] - full[0], full[2:] - fewer[0], np.abs(full[2:] - fewer[0])
        train, loo, miss = (partial(_quantile, np.ones(1), gap) for gap in gaps)
        tail = partial(statements.check_tail, m=m, deltas=deltas, setting={"learner": name})
        rows += statements.check_theorem_9(train, loo, deleted, fresh, m, deltas, learner=name)
        rows += tail(statements.THEOREM_3, miss, statements.theorem_3, [fresh])
        any_row = (deleted + (m - 1) * kept) / m
        rows += tail(THEOREM_9A_ANY_ROW, train, statements.theorem_9a, [any_row])
    return rows


def _ramps() -> list[Row]:
    """Both losses are piecewise linear, so their extremes are at the breakpoints."""
    rows = []
    for gamma in (0.5, 1.0, 2.0):
        margins = np.array([-1, 0, gamma, 1, 3])
        meant = losses.ramp(gamma).function(np.ones(len(margins)), margins)
        literal = statements.printed_ramp(margins, gamma)
        for statement, values in ((RAMP, meant), (RAMP_LITERAL, literal)):
            rows.append(statement.check(np.abs(values - 0.5).max(), 0.5, gamma=gamma))
    return rows


def _quantile(weights: np.ndarray, values: np.ndarray, level: float) -> float:
    return float(np.quantile(values, level, weights=weights, method="inverted_cdf"))
