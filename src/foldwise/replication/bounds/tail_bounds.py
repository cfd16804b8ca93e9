"""Theorem 4 and its repair, as bounds on |CV − R(h)| for a learner whose loss lies in [0, 1].

The repair has three parts, which docs/repair.md proves. Each holds with probability 1 − δ and is a
fixed number, so the smallest of them is such a bound too.
"""

import math
from dataclasses import dataclass

import numpy as np

from foldwise.replication.bounds import printed
from foldwise.replication.bounds.laws import Coefficients, Law, functional
from foldwise.replication.bounds.printed import Norm
from foldwise.replication.bounds.sampled import Sampler
from foldwise.simulation.datasets import Population, Table
from foldwise.simulation.estimates import exact, increasing, smallest
from foldwise.simulation.setting import Setting
from foldwise.uncertainty import Estimate

# The orders q over which Markov's inequality is optimised. Each gives a valid bound.
ORDERS = np.append(2 ** np.arange(0, 7.1, 0.125), np.inf)


def part_a(smallest_fold: int, mean_risk_change: Norm, delta: float) -> float:
    """A: cross-validation is no worse than one hold-out. `mean_risk_change` is ρ̄."""
    markov = (2 / delta) ** (1 / ORDERS) * mean_risk_change(ORDERS)
    return float(np.sqrt(np.log(4 / delta) / (2 * smallest_fold)) + markov.min())


def part_b(
    n: int, k: int, loss_variance: float, beta: Norm, risk_change: Norm, delta: float
) -> float:
    """B, for k ≥ 3 equal folds: `loss_variance` is s², `beta` β(n − m, m), `risk_change` ρ."""
    log = np.log(4 / delta)
    sampling = min(np.sqrt(log / (2 * n)), np.sqrt(2 * loss_variance * log / n) + log / (3 * n))
    q = ORDERS[(ORDERS >= 2) & (np.inf > ORDERS)]
    spread = np.sqrt(k - 1) * beta(q) + np.sqrt(k) * risk_change(q)
    markov = 2 ** (1 - 2 / q) * np.sqrt(q - 1) * (2 / delta) ** (1 / q) * spread
    return float(sampling + risk_change(np.ones(1)).item() + markov.min())


def part_c(
    n: int, loss_variance: float, interaction: float, mean_risk_change: float, delta: float
) -> float:
    """C: Chebyshev's inequality on ‖CV − R(h)‖₂ ≤ √(s²/n + γ²) + ρ̄₂. `interaction` is γ².

    >>> round(part_c(100, 0.25, 0, 0, delta=0.04), 6)
    0.25
    """
    return float(np.sqrt(loss_variance / n + interaction) + mean_risk_change) / delta**0.5


def lemma_2_repaired(k: int, beta: float, fold_spread: float) -> float:
    """Lemma 2 with the term that step 24 drops: `fold_spread` is ‖one fold's error − CV‖_4q."""
    return k * (beta + fold_spread / (k - 1)) ** 2


@dataclass(frozen=True)
class TailBounds:
    """Estimates of two bounds on |CV − R(h)|. Theorem 4 is stated only for `equal_folds`.

    A `value` falls short of its bound if instability is too rare to be drawn. Only `high` allows
    for what no draw showed.
    """

    printed: Estimate
    repaired: Estimate
    equal_folds: bool


def applies(setting: Setting) -> bool:
    """Whether the rows are i.i.d. and the setting's own loss lies in [0, 1]."""
    source = setting.distribution
    independent = isinstance(source, Population) or not isinstance(source, Table)
    return independent and source.task == "classification"


def for_setting(
    setting: Setting, *, n: int, k: int, delta: float, draws: int, test_size: int, seed: int
) -> TailBounds:
    """Both bounds, for any k from 2 to n. A draw costs at most 20 fits, scored on the test rows.

    Where k does not divide n, folds differ by one row and Theorem 4 gets β at their sizes.
    """
    if not applies(setting):
        raise ValueError("the bounds need independent rows and a loss in [0, 1]")
    if not 2 <= k <= n:
        raise ValueError(f"k must be from 2 to n = {n}, not {k}")
    coefficients = Sampler(setting, n, k, test_size, seed).coefficients(draws)
    repair = smallest(list(repair_parts(coefficients, delta).values()))
    return TailBounds(theorem_4(coefficients, delta), repair, n % k == 0)


def theorem_4(of: Coefficients, delta: float, scales: np.ndarray = printed.SCALES) -> Estimate:
    """Theorem 4 at the best a of `scales`. It is NaN at k = 2, where β(n − m, m) is undefined."""
    if of.drop_second_fold is None:
        return exact(math.nan)

    def bound(second_fold: Law, row: Law, fold: Law) -> float:
        terms = printed.Term.of(of.k, second_fold.norm), printed.Term.of(of.n, row.norm)
        return printed.theorem_4(*terms, float(fold.norm(2)), delta, scales)[0]

    return functional(bound, of.drop_second_fold, of.drop_row, of.drop_fold)


def repair_parts(of: Coefficients, delta: float) -> dict[str, Estimate]:
    """Those of A, B and C that apply."""

    def a(change: Law) -> float:
        return part_a(of.n // of.k, change.norm, delta)

    def b(variance: Law, beta: Law, change: Law) -> float:
        return part_b(of.n, of.k, float(variance.norm(1)), beta.norm, change.norm, delta)

    def c(variance: float, interaction: float, change: float) -> float:
        return part_c(of.n, variance, max(interaction, 0), change, delta)

    ingredients = of.loss_variance.size(1), of.interaction.mean(), of.mean_risk_change.size(2)
    parts = {"a": functional(a, of.mean_risk_change), "c": increasing(c, *ingredients)}
    if of.drop_second_fold is not None and of.n % of.k == 0:
        parts["b"] = functional(b, of.loss_variance, of.drop_second_fold, of.risk_change)
    return parts
