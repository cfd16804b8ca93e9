"""The bounds of Cheng 2023, and the statements that several experiments check.

The bounds are as printed unless named otherwise. The symbols are the paper's: m rows, VC dimension
d, confidence 1 − δ. Every loss here has the bound M = 1.
"""

from collections.abc import Callable
from functools import partial
from math import log, sqrt
from typing import Any

import numpy as np

from foldwise.replication.statement import CHENG, Row, Statement
from foldwise.simulation import estimates
from foldwise.uncertainty import Estimate

Side = float | Estimate
Quantile = Callable[[float], Side]
"""From a level to the quantile."""

CUT_OFFS = (0.0, 1e-4, 1e-3, 1e-2, 0.03, 0.1, 0.3)

stated = partial(Statement, CHENG)
LOO_MISS = "the 1 − δ quantile of |LOO − R|"
TRAIN_GAP = "the 1 − δ quantile of R − training error"
LOO_GAP = "the 1 − δ quantile of R − LOO"
ZERO_ONE = "a symmetric learner, 0-1 loss"
BOUNDED = "a symmetric learner, a loss in [0, 1]"
THEOREM_3 = stated("2.2", "Theorem 3", LOO_MISS, "√((1/2m + 3(β₁ + β₂))/δ)", ZERO_ONE)
WORST_CASE = "typical sample taken for every sample"
THEOREM_7 = stated(
    "3.1",
    "Theorem 7",
    "the exponent in m of error stability, less −1",
    "the tolerance",
    "hypothesis stability O(1/m); error stability is over all samples, as Definition 7 prints it",
    "rate",
    cause=WORST_CASE,
)
THEOREM_7_REPAIRED = THEOREM_7.repair(
    left="E|change in risk|",
    right="hypothesis stability",
    assumptions="error stability is an expectation over samples",
    kind="identity",
)
THEOREM_8 = stated(
    "3.2", "Theorem 8", "hypothesis stability", "uniform stability", "any loss", "identity"
)
THEOREM_9A = stated(
    "3.3",
    "Theorem 9a",
    TRAIN_GAP,
    "√((1 + 12mβ)/2mδ)",
    f"{BOUNDED}; β is pointwise hypothesis stability, at the deleted row",
    cause="pointwise stability not enough",
)
THEOREM_9A_REPAIRED = THEOREM_9A.repair(
    assumptions=f"{BOUNDED}; β is (pointwise + 2 × plain hypothesis stability)/3"
)
THEOREM_9B = stated(
    "3.3", "Theorem 9b", LOO_GAP, "√((1 + 6mβ)/2mδ)", f"{BOUNDED}, hypothesis stability β"
)
THEOREM_10A = stated(
    "3.3",
    "Theorem 10a",
    TRAIN_GAP,
    "2β + (4mβ + 1)√(ln(1/δ)/2m)",
    f"{BOUNDED}, uniform stability β",
)
THEOREM_10B = stated(
    "3.3", "Theorem 10b", LOO_GAP, "β + (4mβ + 1)√(ln(1/δ)/2m)", THEOREM_10A.assumptions
)
KNN = stated(
    "5",
    "Section 5 k-NN",
    "uniform stability",
    "k/m",
    "k-NN, the loss l_γ with γ = 1",
    cause="k-NN not uniformly stable",
)
KNN_REPAIRED = KNN.repair(left="hypothesis stability")


def theorem_2(m: int, d: int, delta: float) -> float:
    """|R − training error|, for m > 4 and d < m."""
    return 2 * sqrt((d * (log(m / d) + 1) + log(9 / delta)) / m)


def theorem_2_repaired(m: int, d: int, delta: float) -> float:
    """With ln(2m/d), as the paper's own proof of Theorem 6 has it."""
    return 2 * sqrt((d * (log(2 * m / d) + 1) + log(9 / delta)) / m)


def theorem_3(m: int, beta_sum: float, delta: float) -> float:
    """|LOO − R|, from the sum β₁ + β₂ of Definition 2."""
    return sqrt((1 / (2 * m) + 3 * beta_sum) / delta)


def theorem_4_rate(m: int, d: int, delta: float) -> float:
    """The order of |LOO − R| for a consistent learner. The paper gives no constant."""
    return sqrt(d / m * log(m / d) / delta)


def theorem_5(m: int, d: int, epsilon: float, delta: float) -> float:
    """|LOO − R|, from ε = 3β₁ + β₂ + γ₁ + γ₂ of Definitions 3 and 5."""
    return (3 * sqrt((d + 1) * (log(9 * m / d) + 1) / m) + epsilon) / delta


def theorem_6(m: int, d: int, delta: float) -> float:
    """|LOO − R|, for a minimiser of the training error."""
    return 8 * sqrt((d + 1) * (log(9 * m / d) + 2) / m) / delta


def theorem_9a(m: int, pointwise: float, delta: float) -> float:
    """R − training error, from pointwise hypothesis stability alone. It is false."""
    return sqrt((1 + 12 * m * pointwise) / (2 * m * delta))


def theorem_9a_repaired(m: int, pointwise: float, hypothesis: float, delta: float) -> float:
    """With plain hypothesis stability beside the pointwise kind. docs/cheng.md has the proof."""
    return theorem_9a(m, (pointwise + 2 * hypothesis) / 3, delta)


def theorem_9b(m: int, hypothesis: float, delta: float) -> float:
    """R − LOO, from hypothesis stability."""
    return sqrt((1 + 6 * m * hypothesis) / (2 * m * delta))


def theorem_10a(m: int, uniform: float, delta: float) -> float:
    """R − training error, from uniform stability."""
    return uniform + theorem_10b(m, uniform, delta)


def theorem_10b(m: int, uniform: float, delta: float) -> float:
    """R − LOO, from uniform stability."""
    return uniform + (4 * m * uniform + 1) * sqrt(log(1 / delta) / (2 * m))


def theorem_11(m: int, lipschitz: float, total_step: float) -> float:
    """The stability of SGD whose step sizes r_t sum to `total_step`."""
    return 2 * lipschitz**2 * total_step / m


def knn_stability(m: int, k: int) -> float:
    """Section 5's k/m."""
    return k / m


def svm_stability(m: int, penalty: float) -> float:
    """Section 5's κ²/(2λm) at κ = 1, for classification and regression."""
    return 1 / (2 * penalty * m)


def printed_ramp(margins: np.ndarray, gamma: float) -> np.ndarray:
    """Section 5's l_γ, with its breakpoint at 1. `foldwise.metrics.losses.ramp` has it at γ."""
    return np.select([margins < 0, margins <= 1], [1.0, 1 - margins / gamma], 0.0)


def share(values: np.ndarray) -> Estimate:
    """The mean of values in [0, 1]. The first axis runs over independent draws."""
    return estimates.mean(values, within=(0, 1))


def quantiles(values: np.ndarray) -> Quantile:
    return partial(estimates.quantile, values)


def best_pair(values: np.ndarray, weight: float = 1.0) -> Estimate:
    """The least ``weight·β₁ + β₂`` for which P(value ≥ β₂) ≤ β₁, with β₂ just above a cut-off."""
    return estimates.increasing(
        lambda *tails: min(weight * tail + cut for tail, cut in zip(tails, CUT_OFFS, strict=True)),
        *(share(values > cut) for cut in CUT_OFFS),
    )


def check_theorem_3(
    miss: np.ndarray, disagreement: np.ndarray, m: int, deltas: list[float], **setting: Any
) -> list[Row]:
    beta_sum = best_pair(disagreement)
    return check_tail(THEOREM_3, quantiles(miss), theorem_3, [beta_sum], m, deltas, setting)


def check_theorem_9(
    train_gap: Quantile,
    loo_gap: Quantile,
    pointwise: Side,
    hypothesis: Side,
    m: int,
    deltas: list[float],
    **setting: Any,
) -> list[Row]:
    both = [pointwise, hypothesis]
    return [
        *check_tail(THEOREM_9A, train_gap, theorem_9a, [pointwise], m, deltas, setting),
        *check_tail(THEOREM_9A_REPAIRED, train_gap, theorem_9a_repaired, both, m, deltas, setting),
        *check_tail(THEOREM_9B, loo_gap, theorem_9b, [hypothesis], m, deltas, setting),
    ]


def check_theorem_10(
    train: Quantile, loo: Quantile, uniform: float, m: int, deltas: list[float], **setting: Any
) -> list[Row]:
    """`uniform` must be known or proved: what a search finds would understate the bound."""
    return [
        *check_tail(THEOREM_10A, train, theorem_10a, [uniform], m, deltas, setting),
        *check_tail(THEOREM_10B, loo, theorem_10b, [uniform], m, deltas, setting),
    ]


def check_tail(
    statement: Statement,
    quantile: Quantile,
    bound: Callable[..., float],
    betas: list[Side],
    m: int,
    deltas: list[float],
    setting: Row,
) -> list[Row]:
    """At each δ, the 1 − δ quantile against ``bound(m, *betas, δ)``."""
    rows = []
    for delta in deltas:
        sides = quantile(1 - delta), estimates.increasing(bound, m, *betas, delta)
        rows.append(statement.check(*sides, trivial=1, **setting, m=m, delta=delta))
    return rows
