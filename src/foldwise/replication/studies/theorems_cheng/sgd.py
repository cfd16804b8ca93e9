"""Cheng's Theorem 11 and its readings, for stochastic gradient descent on Huber's loss.

For ‖x‖ ≤ 1 the loss is convex, 1-smooth and 1-Lipschitz in the weights. Each step picks a row
uniformly, and row 0 is the deleted one. scikit-learn's SGD will not do: it shuffles whole epochs,
and two of its runs cannot be made to share their picks.
"""

from itertools import product
from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Gt, Le, MinLen
from scipy.special import huber
from scipy.stats import binom

from foldwise.replication.statement import Row
from foldwise.replication.studies.theorems_cheng import statements
from foldwise.replication.studies.theorems_cheng.statements import theorem_11
from foldwise.seeds import stream
from foldwise.simulation import estimates
from foldwise.simulation.config import Counts, Size, Sizes

RADIUS = 0.1
"""Within this distance of a weight that fits every row, this is the loss's Lipschitz constant."""

SMOOTH = "a convex, α-smooth loss, steps r ≤ 2/α"
THEOREM_11 = statements.stated(
    "5",
    "Theorem 11",
    "the change in expected loss",
    "2L²Σr/m",
    f"{SMOOTH}; L holds at the minimiser, as printed",
    cause="L taken at the minimiser only",
)
THEOREM_11_REPAIRED = THEOREM_11.repair(
    left="the expected change in loss",
    assumptions=f"{SMOOTH}; L holds everywhere, as in Hardt et al.",
)
THEOREM_11_ONE_SEED = THEOREM_11.reading(
    "one seed",
    "one run taken for the mean over runs",
    left="the largest change in loss for one seed, as Definition 8 would have it",
    assumptions=THEOREM_11_REPAIRED.assumptions,
)


def descend(X: np.ndarray, y: np.ndarray, picks: np.ndarray, step: float) -> np.ndarray:
    """The final weights of each run, from 0. ``picks[run, t]`` is the row used at step t.

    >>> descend(np.array([[1.0]]), np.array([2.5]), np.zeros((1, 3), dtype=int), step=1.0)
    array([[2.5]])
    """
    weights = np.zeros((len(picks), X.shape[1]))
    for rows in picks.T:
        residuals = (weights * X[rows]).sum(axis=1) - y[rows]
        weights -= step * np.clip(residuals, -1, 1)[:, None] * X[rows]
    return weights


def huber_losses(weights: np.ndarray, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The loss of each run on each row."""
    return huber(1.0, weights @ X.T - y)


def run(
    *,
    sizes: Sizes,
    steps: Counts,
    step_sizes: Annotated[list[Annotated[float, Gt(0), Le(2)]], MinLen(1)],
    draws: Size,
    seed: int,
) -> pd.DataFrame:
    """Checks of SGD on Huber's loss, over `steps` (T) and `step_sizes` (r).

    The loss is 1-smooth, so the theorem allows step sizes up to 2. `seeds_violating` is the share
    of `draws` seeds above the bound.
    """
    rows = []
    for m, count, step in product(sizes, steps, step_sizes):
        rows += [local_constant(m, count, step), opposed_row(m, count, step)]
        rows += _single_seeds(m, count, step, draws, stream(seed, "cheng_sgd", m, count))
    return pd.DataFrame(rows)


def local_constant(m: int, steps: int, step: float) -> Row:
    """Row 0 is (x, y) = (1, 1) and the others are (0, 0). The weight 1 fits them all."""
    change = _expected_change(np.array([[1.0], [0.0]]), np.array([1.0, 0.0]), m, steps, step)
    bound = theorem_11(m, RADIUS, steps * step)
    return THEOREM_11.check(
        change, bound, **_names("one informative row", m, steps, step), L=RADIUS
    )


def opposed_row(m: int, steps: int, step: float) -> Row:
    """Row 0 pulls the weight one way and the others the other way, from too far to be reached."""
    far = steps * step + 1
    change = _expected_change(np.ones((2, 1)), np.array([-far, far]), m, steps, step)
    bound = theorem_11(m, 1, steps * step)
    return THEOREM_11_REPAIRED.check(change, bound, **_names("one opposed row", m, steps, step))


def _expected_change(X: np.ndarray, y: np.ndarray, m: int, steps: int, step: float) -> float:
    """At row 0, where the other m − 1 rows all equal row 1 and the order of picks is immaterial.

    Run c picks row 0 just c times, so run 0 is also the run without that row.
    """
    counts = np.arange(steps + 1)
    picks = (np.arange(steps) >= counts[:, None]).astype(int)
    at_deleted = huber_losses(descend(X, y, picks, step), X, y)[:, 0]
    return float(abs(binom.pmf(counts, steps, 1 / m) @ (at_deleted - at_deleted[0])))


def _single_seeds(
    m: int, steps: int, step: float, draws: int, rng: np.random.Generator
) -> list[Row]:
    """One noisy linear sample. Both runs share their picks, but for those of the deleted row."""
    X = rng.standard_normal((m, 5))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    y = X.sum(axis=1) + 3 * rng.standard_normal(m)
    picks = rng.integers(m, size=(draws, steps))
    others = np.where(picks == 0, rng.integers(1, m, size=picks.shape), picks)
    full, fewer = (huber_losses(descend(X, y, rows, step), X, y) for rows in (picks, others))
    changes, bound = np.abs(full - fewer).max(axis=1), theorem_11(m, 1, steps * step)
    names = _names("linear", m, steps, step)
    broken = estimates.mean(changes > bound)
    worst = THEOREM_11_ONE_SEED.check(estimates.at_least(changes.max()), bound, **names)
    expected = estimates.mean(changes, within=(0, 2 * steps * step))
    return [
        THEOREM_11_REPAIRED.check(expected, bound, **names),
        worst | {"seeds_violating": broken.value, "seeds_violating_stderr": broken.stderr},
    ]


def _names(dataset: str, m: int, steps: int, step: float) -> dict[str, Any]:
    return {"dataset": dataset, "learner": "SGD", "T": steps, "r": step, "m": m}
