"""Cheng's Definitions 2 to 8, by fresh draws. All compare h_S with h_S|i, fitted without row i."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.cv.problem import check_inputs
from foldwise.cv.splits import join, leave_one_out, scored_on
from foldwise.engines.primitive import evaluate
from foldwise.simulation.datasets.base import Distribution
from foldwise.simulation.estimates import mean
from foldwise.uncertainty import Estimate

SUPREMA = ("error", "uniform")
"""The notions that are suprema. What a search finds is a lower bound, and has no standard error."""


@dataclass(frozen=True)
class Deletions:
    """What deleting a row did, in independent draws along the first axis.

    The last four arrays have a column per deleted row, and are taken over the test rows.
    """

    risk: np.ndarray
    train_error: np.ndarray
    loo_error: np.ndarray
    pointwise_change: np.ndarray
    """The mean over i of |l(h_S, z_i) − l(h_S|i, z_i)|."""
    disagreement: np.ndarray
    """The share of predictions that changed."""
    risk_change: np.ndarray
    mean_change: np.ndarray
    """The mean of |l(h_S, z) − l(h_S|i, z)|."""
    largest_change: np.ndarray


def draw_deletions(
    estimator: Any,
    distribution: Distribution,
    n: int,
    *,
    draws: int,
    rng: np.random.Generator,
    drops: int = 1,
    test_size: int = 500,
    loss: Any = None,
) -> Deletions:
    """Draw samples of n rows, leave each row out, and score the first `drops` fits on test rows."""
    drops = min(drops, n)
    rows = []
    for _ in range(draws):
        draw = distribution.draw(n, test_size, rng)
        problem = check_inputs(
            estimator, draw.X, draw.y, loss=loss, random_state=int(rng.integers(2**31))
        )
        plan = join(
            leave_one_out(n),
            scored_on(n, [[]], np.arange(len(draw.y))),
            scored_on(n, np.arange(drops)[:, None], draw.test_rows),
        )
        outcome = evaluate(problem, plan)
        held_out, train, test = np.split(outcome.losses, [n, 2 * n])
        test = test.reshape(1 + drops, -1)
        predictions = outcome.predictions[2 * n :].reshape(*test.shape, -1)
        change = test[0] - test[1:]
        rows.append(
            (
                test[0].mean(),
                train.mean(),
                held_out.mean(),
                np.abs(held_out - train).mean(),
                (predictions[0] != predictions[1:]).any(axis=2).mean(axis=1),
                np.abs(change.mean(axis=1)),
                np.abs(change).mean(axis=1),
                np.abs(change).max(axis=1),
            )
        )
    return Deletions(*map(np.array, zip(*rows, strict=True)))


def notions(deletions: Deletions, tolerance: float) -> dict[str, Estimate]:
    """Every notion, in the paper's order. `tolerance` is β₂ or γ₂ in Definitions 2, 3 and 5."""
    # Errors are multiples of 1/n, so they can meet the tolerance exactly, but for rounding.
    reached = tolerance * (1 - 1e-9)
    return {
        "hypothesis_probability": _probability(deletions.disagreement >= reached),
        "error_probability": _probability(deletions.risk_change >= reached),
        "loo_error": mean(deletions.loo_error),
        "overestimate": _probability(deletions.train_error - deletions.loo_error >= reached),
        "hypothesis": mean(deletions.mean_change),
        "pointwise": mean(deletions.pointwise_change),
        "error": Estimate(float(deletions.risk_change.max()), np.nan),
        "uniform": Estimate(float(deletions.largest_change.max()), np.nan),
    }


def _probability(events: np.ndarray) -> Estimate:
    """If every draw agrees, the standard error is that of one draw that had not."""
    share = mean(events)
    return Estimate(share.value, share.stderr or 1 / len(events))
