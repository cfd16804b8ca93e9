"""The rates that §3, §5 and §6 of the 2017 paper give for the sample mean and for ridge."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Annotated, Self

import numpy as np
import pandas as pd
from annotated_types import Le, MultipleOf
from sklearn.base import BaseEstimator, RegressorMixin

from foldwise.replication.bounds import printed
from foldwise.replication.bounds.coins import Coin, CrossValidated, loss
from foldwise.replication.bounds.laws import Draws, Law
from foldwise.replication.statement import RATE_TOLERANCE, Row, Statement
from foldwise.replication.studies.theorems_abou_moustafa.statements import ORDER, SYMMETRY, stated
from foldwise.seeds import stream
from foldwise.simulation import estimates
from foldwise.simulation.config import Count, Ladder, Probability, Size
from foldwise.simulation.datasets import Distribution
from foldwise.simulation.trial import draw_deletions
from foldwise.uncertainty import Estimate

BIASES, FOLDS = (0.3, 0.5), 10


def _rate(section: str, label: str, of: str, claimed: str, assumptions: str) -> Statement:
    left = f"the miss of the fitted exponent of {of} from {claimed}"
    return stated(section, label, left, str(RATE_TOLERANCE), assumptions, "rate")


BETA, ROOT_M, RIDGE = "β₂(n − m, m)", "that of √m/n", "ridge with bounded covariates"
MEAN = _rate(
    "3", "Section 3 rate for the mean", BETA, f"{ROOT_M} or less", "the sample mean, squared loss"
)
MEAN_EXACT = MEAN.reading(
    "attained", "an upper bound taken for the rate", left=MEAN.left.removesuffix(" or less")
)
CELISSE_GUEDJ = _rate("5.1", "Celisse and Guedj", "β_q(n, 1)", "−1 or less", f"{RIDGE}, fixed λ")
# By the penalty on the mean loss.
CONJECTURE = {
    penalty: _rate(
        "5.1", f"Section 5 ridge, λ = {penalty:g}", BETA, ROOT_M, f"{RIDGE}, m far above 1/λ²"
    )
    for penalty in (1.0, 0.001)
}
SMALL_FOLDS = {
    penalty: statement.reading("small folds", "a limit read at small sizes", assumptions=RIDGE)
    for penalty, statement in CONJECTURE.items()
}
TAIL = _rate(
    "6",
    "Section 6 rate for the mean",
    "the quantile of |CV − R(h)|",
    "−1/2 or less",
    "the sample mean; 1/(nk) and 1/n have the square roots that they have in §5.1",
)
TAIL_LITERAL = TAIL.reading(
    "literal",
    "misprint, missing roots",
    left=TAIL.left.replace("−1/2", "−1"),
    assumptions="the sample mean",
)
FACTOR_TWO = stated(
    "6",
    "Section 6: for a mean, k changes the error at most twofold",
    "the larger true distance of two folds and of leave-one-out, over the smaller",
    "2",
    "the sample mean; an error is the quantile of |CV − R(h)|",
    "remark",
)
# Consistency names no rate, so any fall that a fitted exponent can show will do.
FIXED_K = stated(
    "5.2",
    "Section 5 consistency, fixed k",
    "the exponent in n of the quantile of |CV − R(h)|",
    f"−{RATE_TOLERANCE}",
    "β(n, 1) = o(1/√n) and β(n − m, m) = o(1)",
    "rate",
    cause=ORDER,
)
FIXED_K_SYMMETRIC = FIXED_K.repair(", symmetric", assumptions=f"{FIXED_K.assumptions}, {SYMMETRY}")
LEAVE_ONE_OUT = replace(
    FIXED_K, label="Section 5 consistency, k = n", assumptions="β(n, 1) = o(1/√n)", cause=None
)

# The conjecture is about a limit, which sets in once m is far above 1/λ². These are in that unit.
LARGE_SIZES, LARGE_FOLDS = [10**5, 10**6, 10**7], [10**2, 10**3, 10**4]
# These meet §5's conditions for consistency. The last two are the counterexamples to Theorem 4.
STABLE = [*(Coin("mean", p) for p in BIASES), Coin("mean", 0.3, 100), Coin("constant", 0.3)]
# The coin of the learner that predicts its last y. Its β is 0, so it meets them too.
LAST_ROW_BIAS = 0.1


class BoundedLinear(Distribution):
    """Three features, uniform on [−1, 1]. y is half their mean plus noise, uniform on ±0.25."""

    task = "regression"

    def sample(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        X = rng.uniform(-1, 1, (n, 3))
        return X, X.mean(axis=1) / 2 + rng.uniform(-0.25, 0.25, n)


class MeanLossRidge(RegressorMixin, BaseEstimator):
    """Minimises the mean squared loss plus `penalty`·‖w‖², with no intercept.

    scikit-learn's Ridge penalises the sum of the losses: this is its ``alpha = n * penalty``.
    """

    def __init__(self, penalty: float = 1.0) -> None:
        self.penalty = penalty

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        gram = X.T @ X + len(y) * self.penalty * np.eye(X.shape[1])
        self.coef_ = np.linalg.solve(gram, X.T @ y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X @ self.coef_


# A distribution with 16 possible rows. A sample is then its count of each row, so a trillion rows
# cost no more than a hundred. Each feature and the noise have the variance of `BoundedLinear`'s.
_CORNERS = np.array(list(product([-1, 1], repeat=4))) / np.sqrt(3)
COUNTED_X = _CORNERS[:, :3]
COUNTED_Y = COUNTED_X.mean(axis=1) / 2 + _CORNERS[:, 3] / 4


def counted_predictions(penalty: float, counts: np.ndarray) -> np.ndarray:
    """Those of `MeanLossRidge` for the 16 rows, after training on each row of `counts`."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    gram = np.einsum("sr,ri,rj->sij", shares, COUNTED_X, COUNTED_X)
    gram += penalty * np.eye(COUNTED_X.shape[1])
    moments = (shares * COUNTED_Y) @ COUNTED_X
    return np.linalg.solve(gram, moments[..., None])[..., 0] @ COUNTED_X.T


def counted_changes(
    penalty: float, n: int, m: int, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """The change in mean loss on m fresh rows when m of n training rows are dropped."""
    chances = np.full(len(COUNTED_Y), 1 / len(COUNTED_Y))
    kept, dropped, fresh = (rng.multinomial(size, chances, draws) for size in (n - m, m, m))
    before, after = counted_predictions(penalty, kept + dropped), counted_predictions(penalty, kept)
    # The difference of two squares, factored, since the two losses agree to many digits.
    return (fresh * (before - after) * (before + after - 2 * COUNTED_Y)).sum(axis=1) / m


def check(*, sizes: list[int], fold_sizes: list[int], **_: object) -> None:
    if max(sizes) <= 2 * max(fold_sizes) or min(sizes) <= 2 * min(fold_sizes):
        raise ValueError("fold_sizes: the smallest and largest must be under half those of sizes")


def run(
    *,
    sizes: Ladder[Annotated[Size, Le(5000)]],
    fold_sizes: Ladder[Annotated[Count, Le(64)]],
    tail_sizes: Ladder[Annotated[Size, Le(10**7), MultipleOf(FOLDS)]],
    delta: Probability,
    ridge_draws: Draws,
    tail_draws: Draws,
    seed: int,
) -> pd.DataFrame:
    """Checks of exponents: the `fitted_exponent` over a `span`, against the `claimed_exponent`.

    β is measured over `sizes` at the smallest of `fold_sizes`, and over those at the largest n,
    from `ridge_draws` samples. §6's quantile at 1 − `delta` is measured at `tail_sizes`, from
    `tail_draws`. A row with no statement is a `point_of` a fit: its `value` and `stderr` at one
    `size` of the variable `against`, with §6's printed bound as `claimed`. The points of §5's
    consistency have `meets_conditions`.
    """
    ladders = {
        "n": (-1.0, [(n, min(fold_sizes)) for n in sizes]),
        "m": (0.5, [(max(sizes), m) for m in fold_sizes]),
    }
    rows: list[Row] = []
    ridge_changes = cache(partial(_ridge_changes, draws=ridge_draws, seed=seed))
    for against, (claimed, pairs) in ladders.items():
        steps = sizes if against == "n" else fold_sizes
        for coin in (Coin("mean", p) for p in BIASES):
            betas = [coin.change(n - m, m).size(2) for n, m in pairs]
            fit = against, steps, betas, claimed, coin.description
            rows += [*_fitted(MEAN, *fit, or_faster=True), next(_fitted(MEAN_EXACT, *fit))]
        for penalty, statement in SMALL_FOLDS.items():
            betas = [estimates.norm(ridge_changes(penalty, n - m, m), 2) for n, m in pairs]
            setting = {"learner": "ridge", "penalty": penalty}
            rows += _fitted(statement, against, steps, betas, claimed, setting)
    for penalty, q in product(CONJECTURE, (2, 4)):
        betas = [estimates.norm(ridge_changes(penalty, n, 1), q) for n in sizes]
        setting = {"learner": "ridge", "penalty": penalty, "q": q}
        rows += _fitted(CELISSE_GUEDJ, "n", sizes, betas, -1, setting, or_faster=True)
    for penalty in CONJECTURE:
        rows += _conjecture(penalty, ridge_draws, seed)
    rows += _tails(tail_sizes, delta, tail_draws, seed)
    return pd.DataFrame(rows)


def _ridge_changes(penalty: float, n: int, m: int, draws: int, seed: int) -> np.ndarray:
    rng = stream(seed, "ridge_rates", penalty, n, m)
    ridge = MeanLossRidge(penalty)
    # One row's effect is heavy-tailed, so several rows are dropped in turn from each sample.
    drops = 8 if m == 1 else 1
    return draw_deletions(ridge, BoundedLinear(), n, m, draws=draws, rng=rng, drops=drops).changes


def _conjecture(penalty: float, draws: int, seed: int) -> Iterator[Row]:
    unit = round(penalty**-2)
    sizes, folds = [unit * n for n in LARGE_SIZES], [unit * m for m in LARGE_FOLDS]

    def beta(n: int, m: int) -> Estimate:
        rng = stream(seed, "ridge_limit", penalty, n, m)
        return estimates.norm(counted_changes(penalty, n - m, m, draws, rng), 2)

    statement, setting = CONJECTURE[penalty], {"learner": "ridge", "penalty": penalty}
    yield from _fitted(statement, "n", sizes, [beta(n, folds[0]) for n in sizes], -1.0, setting)
    yield from _fitted(statement, "m", folds, [beta(sizes[-1], m) for m in folds], 0.5, setting)


def last_row_error(p: float, n: int, k: int, draws: int, rng: np.random.Generator) -> Law:
    """CV − R(h) for the learner that predicts its last y.

    Only the last fold is scored by another model than h: the one that predicts the y before it.
    """
    m = n // k
    before, last = rng.binomial(1, p, (2, draws))
    early, late = before + rng.binomial(n - m - 1, p, draws), last + rng.binomial(m - 1, p, draws)
    cv = ((k - 1) * loss(last, early / (n - m)) + loss(before, late / m)) / k
    return Law(cv - loss(last, p))


def _consistency(sizes: list[int], tails: list[Estimate], setting: Row) -> Iterator[Row]:
    slope, span = estimates.exponent(sizes, tails), f"n from {min(sizes):g} to {max(sizes):g}"
    forms = [LEAVE_ONE_OUT] if setting["folds"] == "k = n" else [FIXED_K, FIXED_K_SYMMETRIC]
    for form in forms:
        if setting["learner"] != "last_row" or SYMMETRY not in form.assumptions:
            yield form.check(slope, -RATE_TOLERANCE, **setting, span=span)
    yield from _points(forms[0], "n", sizes, tails, setting | {"meets_conditions": True})


def _tails(sizes: list[int], delta: float, draws: int, seed: int) -> Iterator[Row]:
    """The quantile of the error against n, for §5's consistency and §6's rate."""

    @cache
    def tail(coin: Coin, n: int, k: int) -> Estimate:
        errors = CrossValidated(coin, n, k, draws, seed).errors
        return (errors.cv - errors.risk).tail(delta)

    for folds in (FOLDS, None):
        shared = {"folds": f"k = {folds or 'n'}", "delta": delta}
        rng = stream(seed, "last_row", folds or 0)
        errors = [last_row_error(LAST_ROW_BIAS, n, folds or n, draws, rng) for n in sizes]
        setting = {"dataset": "coin", "learner": "last_row", "p": LAST_ROW_BIAS, **shared}
        yield from _consistency(sizes, [error.tail(delta) for error in errors], setting)
        for coin in STABLE:
            tails, setting = [tail(coin, n, folds or n) for n in sizes], coin.description | shared
            yield from _consistency(sizes, tails, setting)
            if coin.rule == "mean" and not coin.penalty:
                yield next(_fitted(TAIL_LITERAL, "n", sizes, tails, -1, setting, or_faster=True))
                verdict, *points = _fitted(TAIL, "n", sizes, tails, -0.5, setting, or_faster=True)
                yield verdict
                for n, point in zip(sizes, points, strict=True):
                    yield point | {"claimed": printed.sample_mean(n, folds or n, delta)}
    for coin, n in product((Coin("mean", p) for p in BIASES), sizes):
        small, large = sorted((tail(coin, n, k) for k in (2, n)), key=lambda each: each.value)
        ratio = large.value / small.value
        stderr = ratio * np.hypot(large.stderr / large.value, small.stderr / small.value)
        yield FACTOR_TWO.check(estimates.normal(ratio, stderr), 2, **coin.description, n=n)


def _fitted(
    statement: Statement,
    against: str,
    steps: list[int],
    values: list[Estimate],
    claimed: float,
    setting: Row,
    *,
    or_faster: bool = False,
) -> Iterator[Row]:
    span = f"{against} from {min(steps):g} to {max(steps):g}"
    slope = estimates.exponent(steps, values)
    yield statement.check_rate(slope, claimed, or_faster=or_faster, **setting, span=span)
    yield from _points(statement, against, steps, values, setting)


def _points(
    statement: Statement, against: str, steps: list[int], values: list[Estimate], setting: Row
) -> Iterator[Row]:
    for step, value in zip(steps, values, strict=True):
        point = {"against": against, "size": step, "value": value.value, "stderr": value.stderr}
        yield {"point_of": statement.label, **setting, **point}
