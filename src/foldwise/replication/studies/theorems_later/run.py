"""Theorem 4, its repair and four published bounds, on a mean of coin flips, to which all apply.

Each bounds |CV − R(h)| with probability 1 − δ, for a loss in [0, 1]. docs/later-bounds.md cites
their sources.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
from annotated_types import Ge, MinLen

from foldwise.replication.bounds import tail_bounds
from foldwise.replication.bounds.coins import Coin, CrossValidated, check_exact_sizes, loss
from foldwise.replication.bounds.laws import Draws, Law
from foldwise.replication.bounds.printed import ORDERS, SCALES, Norm, envelope
from foldwise.replication.statement import Row
from foldwise.simulation.config import Deltas, NotNegative, Probability, Size, Sizes
from foldwise.simulation.estimates import exact, smallest
from foldwise.simulation.tables import columns
from foldwise.uncertainty import Estimate

FoldCount = Annotated[int, Ge(3)]
Uniform = Callable[[np.ndarray], np.ndarray]
"""For each sample size, the most that deleting or replacing a row can change any loss."""


def abou_moustafa_2019(n: int, beta: Norm, beta_before: Norm, loss: Norm, delta: float) -> float:
    """Their Theorem 6 for leave-one-out, at the best a and (u, w). It is stated for 1 − 2δ.

    `beta` is β(n, 1), `beta_before` is β(n − 1, 1), and `loss` is that on a held-out row.
    """
    fit = envelope(2 * n * beta_before(4 * ORDERS) ** 2 + 2 / n * loss(4 * ORDERS) ** 2)
    a, log = SCALES[:, None], math.log(4 / delta)
    variance = n * beta_before(np.array(2)) ** 2 + a**2 * (2.2 * fit.u + 1.07 * fit.w**2)
    bounds = 4 * np.sqrt(variance * log) + 4 / 3 * (1.46 * a * fit.w + 1 / a) * log
    return float(beta(np.array(1)) + bounds.min())


def aghbalou(n: int, k: int, uniform: Uniform, delta: float) -> float:
    """Theorem 3.1 of Aghbalou et al., for k equal folds. It is stated for 1 − 2δ."""
    trained = n - n // k
    beta = uniform(np.arange(trained, n + 1))
    deviation = (4 * beta[0] * trained + 2) * math.sqrt(math.log(2 / delta) / (2 * n))
    return float(beta[1:].sum() + deviation)


def bousquet(n: int, uniform: Uniform, delta: float) -> float:
    """Corollary 8 of Bousquet et al., for leave-one-out.

    They give no constant, so this is Markov's inequality at the best order p on the moments of
    their Theorem 4 and Lemma 7. Those concern the training error, which is within β of LOO.
    """
    beta, p = float(uniform(np.array(n))), np.geomspace(2, 200, 400)
    moments = 24 * math.sqrt(2) * p * beta * math.ceil(math.log2(n)) + 4 * np.sqrt(p / n)
    return float(3 * beta + np.min(moments / delta ** (1 / p)))


def kumar(case: CrossValidated, delta: float) -> float:
    """Theorem 1 of Kumar et al., with Chebyshev's inequality and our repair's term for the bias."""
    of, gamma = case.coefficients, loss_stability(case.coin, case.n - case.m)
    variance, bias = of.loss_variance.mean().value, float(of.mean_risk_change.norm(2))
    return tail_bounds.part_c(case.n, variance, (1 - 1 / case.k) * gamma, bias, delta)


def loss_stability(coin: Coin, n: int) -> float:
    """Their Definition 2: the mean square change in a loss less its risk, as a row is replaced.

    That centred loss is (1 − 2h)(y − p), and h moves only if the two rows differ.
    """
    (ones, mass), noise = coin.counts(n - 1), coin.p * (1 - coin.p)
    steps = coin.predict(ones + 1, n) - coin.predict(ones, n)
    return float(4 * noise * 2 * noise * (mass @ steps**2))


def check(*, n: int, ks: list[int], k: int, sizes: Sizes, **_: object) -> None:
    check_exact_sizes([*((n, each) for each in ks), *((size, k) for size in sizes)])


def run(
    *,
    p: Probability,
    penalties: Annotated[list[NotNegative], MinLen(1)],
    n: Size,
    ks: list[FoldCount],
    k: FoldCount,
    sizes: Sizes,
    loo_sizes: Annotated[list[FoldCount], MinLen(1)],
    deltas: Deltas,
    draws: Draws,
    seed: int,
) -> pd.DataFrame:
    """One row per learner, point, δ and `method`, whose `distance` is a bound or the true quantile.

    The learner is the mean over 1 + λ, for λ in `penalties`. The `sweep` is over `ks` and n at `n`
    rows, over `sizes` at `k` folds, or over `loo_sizes` for leave-one-out. `draws` samples stand in
    where the outcomes are too many to list, and a δ that they cannot resolve is then skipped.
    """
    sweeps = {
        "k": [(n, each) for each in sorted({*ks, n})],
        "n": [(size, k) for size in sizes],
        "loo": [(size, size) for size in loo_sizes],
    }
    return pd.DataFrame(
        {"p": p, "penalty": penalty, "sweep": sweep, "n": size, "k": folds} | row
        for penalty in penalties
        for sweep, points in sweeps.items()
        for size, folds in points
        for row in _rows(CrossValidated(Coin("mean", p, penalty), size, folds, draws, seed), deltas)
    )


def uniform_stability(penalty: float, sizes: np.ndarray) -> np.ndarray:
    """The worst case takes away the only 1 of the sample, and scores a fresh 1."""
    step = 1 / (sizes * (1 + penalty))
    return step * (2 - step)


def held_out_loss(coin: Coin, n: int) -> Law:
    """The loss on a row of the mean of the other n − 1."""
    (ones, mass), (y, y_mass) = coin.counts(n - 1), coin.counts(1)
    losses = loss(coin.predict(ones, n - 1)[:, None], y)
    return Law(losses.ravel(), np.maximum(np.outer(mass, y_mass).ravel(), 1e-300))


def _rows(case: CrossValidated, deltas: list[float]) -> Iterator[Row]:
    n, of, error = case.n, case.coefficients, case.errors.cv - case.errors.risk
    uniform, held_out = partial(uniform_stability, case.coin.penalty), held_out_loss(case.coin, n)
    for delta in error.resolved(deltas):
        found: dict[str, float | Estimate] = {
            "true_quantile": error.tail(delta),
            "theorem_4": tail_bounds.theorem_4(of, delta),
            "repaired": smallest(list(tail_bounds.repair_parts(of, delta).values())),
            "kumar": kumar(case, delta),
            "aghbalou": aghbalou(n, case.k, uniform, delta),
        }
        if case.k == n and of.drop_second_fold is not None:
            norms = of.drop_row.norm, of.drop_second_fold.norm, held_out.norm
            found["abou_moustafa_2019"] = abou_moustafa_2019(n, *norms, delta)
            found["bousquet"] = bousquet(n, uniform, delta)
        for method, distance in found.items():
            yield {"delta": delta, "method": method} | columns(distance=exact(distance))
