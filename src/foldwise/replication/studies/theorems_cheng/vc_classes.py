"""Cheng's Theorems 2 to 6 and what §5 infers from them, over classes of known VC dimension.

Theorem 6 says nothing below many thousand rows, where refitting is out of reach. Here all
leave-one-out fits follow from counts, on many samples at once, and the risk is exact.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from annotated_types import Gt

from foldwise.replication.statement import Row
from foldwise.replication.studies.theorems_cheng import statements
from foldwise.seeds import stream
from foldwise.simulation import estimates
from foldwise.simulation.config import Deltas, Ladder, Size

CELLS = 20
ENUMERATED = 12
"""The first step of Theorem 6 is checked on every sample of this size."""

ERM = "0-1 loss, VC dimension d, a symmetric minimiser of the training error"
THEOREM_2 = statements.stated(
    "2.1",
    "Theorem 2",
    "the 1 − δ quantile of |R − training error|",
    "2√((d(ln(m/d) + 1) + ln(9/δ))/m)",
    "0-1 loss, VC dimension d < m, m > 4",
)
THEOREM_2_REPAIRED = THEOREM_2.repair(
    right="2√((d(ln(2m/d) + 1) + ln(9/δ))/m)",
    assumptions=f"{THEOREM_2.assumptions}; a larger bound, so it holds wherever Theorem 2 does",
    kind="identity",
)
THEOREM_4 = statements.stated(
    "2.2",
    "Theorem 4",
    "the exponent in m of the quantile of |LOO − R|, less that of √((d/m) ln(m/d))",
    "the tolerance",
    "0-1 loss, VC dimension d, a target in the class, a symmetric learner with no training error",
    "rate",
)
THEOREM_5 = statements.stated(
    "2.2",
    "Theorem 5",
    statements.LOO_MISS,
    "(3√((d + 1)(ln(9m/d) + 1)/m) + 3β₁ + β₂ + γ₁ + γ₂)/δ",
    f"{statements.ZERO_ONE}, VC dimension d",
)
THEOREM_5_RATE = statements.stated(
    "2.2",
    "Theorem 5 rate",
    "the exponent in m of the quantile of |LOO − R|, less that of the bound",
    "the tolerance",
    THEOREM_5.assumptions,
    "rate",
    origin="reading",
)
THEOREM_6 = statements.stated(
    "2.2", "Theorem 6", statements.LOO_MISS, "8√((d + 1)(ln(9m/d) + 2)/m)/δ", ERM
)
THEOREM_6_FIRST_STEP = statements.stated(
    "2.2", "Theorem 6, first step", "training error − LOO, on every sample", "0", ERM
)
NO_HOPE = statements.stated(
    "5",
    "Section 5: for error minimisers, leave-one-out is no better",
    "the mean distance of training error from the risk, less that of leave-one-out",
    "0",
    ERM,
    "remark",
)


CellRule = Literal["majority", "parity", "minority"]


@dataclass(frozen=True)
class ChosenHypotheses:
    """The hypothesis chosen on each sample, and its errors on that sample."""

    hypothesis: np.ndarray
    train_error: np.ndarray
    loo_error: np.ndarray


def fit_thresholds(x: np.ndarray, y: np.ndarray) -> ChosenHypotheses:
    """The lowest t in [0, 1] for which ``x > t`` makes the fewest errors. The VC dimension is 1.

    A row of `x` is one sample of distinct points in (0, 1], and a row of `y` holds their labels.

    >>> fit_thresholds(np.array([[0.2, 0.9, 0.4]]), np.array([[0, 1, 0]])).hypothesis
    array([0.4])
    """
    order = x.argsort(axis=1)
    x, y = np.take_along_axis(x, order, 1), np.take_along_axis(y.astype(np.int32), order, 1)
    before = ((0, 0), (1, 0))
    # errors[:, j] is for calling the first j points 0: a 1 among them adds one, a 0 saves one.
    errors = np.pad(np.cumsum(2 * y - 1, axis=1), before) + (1 - y).sum(axis=1, keepdims=True)
    cut = np.take_along_axis(np.pad(x, before), errors.argmin(axis=1)[:, None], 1)[:, 0]
    # Without point i, the best errors of the cuts below it, and of the cuts at a point above it.
    below = np.minimum.accumulate(errors, axis=1)[:, :-1] - (1 - y)
    above = np.minimum.accumulate(errors[:, ::-1], axis=1)[:, ::-1][:, 2:] - y[:, :-1]
    called_one = np.pad(below[:, :-1] <= above, ((0, 0), (0, 1)), constant_values=True)
    return ChosenHypotheses(cut, errors.min(axis=1) / x.shape[1], (called_one != y).mean(axis=1))


def fit_cells(counts: np.ndarray, rule: CellRule) -> ChosenHypotheses:
    """Label each of d cells. The class of all labellings has VC dimension d.

    `counts` has shape (samples, d, 2): the rows of each cell and label. "majority" gives a tie to
    0. "parity" gives it to 1 on a sample of odd size, so it minimises the training error too, but
    is as unstable as it can be. "minority" maximises the training error.
    """
    zeros, ones = counts[..., 0], counts[..., 1]
    m = counts.sum(axis=(1, 2))

    def labels(lead: np.ndarray, size: np.ndarray) -> np.ndarray:
        tie = (size[:, None] % 2 == 1) & (rule == "parity")
        return np.where(lead == 0, tie, lead > 0) ^ (rule == "minority")

    chosen = labels(ones - zeros, m)
    held_out = zeros * labels(ones - zeros + 1, m - 1) + ones * ~labels(ones - zeros - 1, m - 1)
    return ChosenHypotheses(
        chosen, np.where(chosen, zeros, ones).sum(axis=1) / m, held_out.sum(axis=1) / m
    )


@dataclass(frozen=True)
class VCSamples:
    """Independent samples: the fit on each, its exact risk, and what deleting a row changed."""

    fits: ChosenHypotheses
    risk: np.ndarray
    risk_change: np.ndarray
    disagreement: np.ndarray


def on_thresholds(noise: float, m: int, draws: int, rng: np.random.Generator) -> VCSamples:
    """x is uniform, and the label is x > 1/2, flipped with probability `noise`."""
    x = rng.random((draws, m))
    y = (x > 0.5) ^ (rng.random((draws, m)) < noise)
    fits = fit_thresholds(x, y)
    cuts = np.array([fits.hypothesis, fit_thresholds(x[:, 1:], y[:, 1:]).hypothesis])
    risks = noise + (1 - 2 * noise) * np.abs(cuts - 0.5)
    return VCSamples(fits, risks[0], np.abs(risks[0] - risks[1]), np.abs(cuts[0] - cuts[1]))


def on_cells(
    rule: CellRule, d: int, noise: float, m: int, draws: int, rng: np.random.Generator
) -> VCSamples:
    """The label is 1, flipped with probability `noise`, and the d cells are equally likely.

    With no noise that would soon be learnt exactly. Then all cells but one have probability 1/m, so
    that a steady share of them stays unseen.
    """
    weights = np.full(d, 1 / d) if noise else np.array([*[1 / m] * (d - 1), 1 - (d - 1) / m])
    chances = np.outer(weights, [noise, 1 - noise])
    fewer, last = (rng.multinomial(size, chances.ravel(), draws) for size in (m - 1, 1))
    fits = fit_cells((fewer + last).reshape(draws, d, 2), rule)
    labels = np.array([fits.hypothesis, fit_cells(fewer.reshape(draws, d, 2), rule).hypothesis])
    risks = np.where(labels, chances[:, 0], chances[:, 1]).sum(axis=2)
    return VCSamples(
        fits, risks[0], np.abs(risks[0] - risks[1]), (labels[0] != labels[1]) @ weights
    )


def run(
    *,
    threshold_sizes: Ladder[Annotated[int, Gt(4)]],
    cell_sizes: Ladder[Annotated[int, Gt(CELLS)]],
    deltas: Deltas,
    draws: Size,
    seed: int,
) -> pd.DataFrame:
    """Checks on thresholds (d = 1) and on all labellings of d cells, whose risks are exact.

    Each size gets `draws` samples, whose labels are flipped with probability `noise`.
    """
    rows = []
    for noise in (0.0, 0.2, 0.5):
        draw = partial(on_thresholds, noise, draws=draws)
        rows += _family(draw, threshold_sizes, deltas, seed, "threshold ERM", 1, noise, True)
    cells: list[tuple[CellRule, int, float]] = [
        ("majority", 1, 0.5),
        ("majority", CELLS, 0.5),
        ("parity", CELLS, 0.4),
        ("minority", CELLS, 0.5),
        ("majority", CELLS, 0.0),
        ("parity", CELLS, 0.0),
    ]
    for rule, d, noise in cells:
        draw = partial(on_cells, rule, d, noise, draws=draws)
        name = f"{rule} rule on cells"
        rows += _family(draw, cell_sizes, deltas, seed, name, d, noise, rule != "minority")
    return pd.DataFrame(rows + _first_step())


def _family(
    draw: Callable[..., VCSamples],
    sizes: list[int],
    deltas: list[float],
    seed: int,
    learner: str,
    d: int,
    noise: float,
    is_erm: bool,
) -> list[Row]:
    """The checks of one learner and distribution, at every size and then over the sizes."""
    names: dict[str, Any] = {"learner": learner, "d": d, "noise": noise}
    rows = []
    for m in sizes:
        samples = draw(m=m, rng=stream(seed, "cheng_vc", learner, d, noise, m))
        train, loo = samples.fits.train_error, samples.fits.loo_error
        miss = np.abs(loo - samples.risk)
        # Theorem 3 rests on changes as rare as 1/m, which fewer than m draws may never show.
        if m <= len(miss):
            rows += statements.check_theorem_3(miss, samples.disagreement, m, deltas, **names)
        if is_erm:
            advantage = estimates.mean(np.abs(train - samples.risk) - miss, within=(-1, 1))
            rows.append(NO_HOPE.check(advantage, 0, **names, m=m))
        pairs = statements.best_pair(samples.risk_change, 3), statements.best_pair(train - loo)
        epsilon = estimates.increasing(np.add, *pairs)
        of_train, of_loo = map(statements.quantiles, (np.abs(train - samples.risk), miss))
        tail = partial(statements.check_tail, m=m, deltas=deltas, setting=names)
        rows += tail(THEOREM_2, of_train, statements.theorem_2, [d])
        rows += tail(THEOREM_2_REPAIRED, of_train, statements.theorem_2_repaired, [d])
        rows += tail(THEOREM_5, of_loo, statements.theorem_5, [d, epsilon])
        if is_erm:
            rows += tail(THEOREM_6, of_loo, statements.theorem_6, [d])
    rates = []
    for delta in deltas:
        line = [r for r in rows if r["statement"] == "Theorem 5" and r["delta"] == delta]
        fitted = estimates.exponent(
            sizes, [estimates.normal(row["left"], row["left_stderr"]) for row in line]
        )
        if is_erm and not noise:
            statement = THEOREM_4
            claimed = [statements.theorem_4_rate(m, d, delta) for m in sizes]
        else:
            statement, claimed = THEOREM_5_RATE, [row["right"] for row in line]
            # Its constants are checked above. A slow stretch below that bound refutes nothing.
            fitted = replace(fitted, low=-np.inf)
        slope = estimates.exponent(sizes, claimed).value
        rates.append(statement.check_rate(fitted, slope, or_faster=True, **names, delta=delta))
    return rates + rows


def _first_step() -> list[Row]:
    """Only the labels' order matters to a threshold, and only the counts to a cell."""
    labels = np.array(list(product([0, 1], repeat=ENUMERATED)))
    points = np.broadcast_to(np.arange(1, ENUMERATED + 1) / ENUMERATED, labels.shape)
    counts = np.array(list(product(range(ENUMERATED + 1), repeat=4)))
    counts = counts[counts.sum(axis=1) == ENUMERATED].reshape(-1, 2, 2)
    return [
        THEOREM_6_FIRST_STEP.check(
            (fits.train_error - fits.loo_error).max(), 0, learner=learner, d=d, m=ENUMERATED
        )
        for learner, d, fits in (
            ("threshold ERM", 1, fit_thresholds(points, labels)),
            ("majority rule on cells", 2, fit_cells(counts, "majority")),
            ("parity rule on cells", 2, fit_cells(counts, "parity")),
        )
    ]
