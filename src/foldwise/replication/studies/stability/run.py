"""Stability against n, m, q and regularisation, and every notion of Cheng's."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Ge
from sklearn.base import clone

from foldwise.seeds import stream
from foldwise.simulation.config import Count, Counts, Positive, Size, Sizes
from foldwise.simulation.estimates import effective_draws, mean, norm
from foldwise.simulation.setting import Setting
from foldwise.simulation.trial import Deletions, draw_deletions, row_loss
from foldwise.uncertainty import Estimate

Sweeps = dict[str, dict[str, list[int | float]]]
"""By learner and then by parameter, the values to try."""


def check(
    setting: Setting,
    *,
    sizes: Sizes,
    n: int,
    fold_sizes: list[int],
    k: int,
    regularisation: Sweeps,
    scoring: str | None = None,
    **_: object,
) -> None:
    if max(fold_sizes) >= n:
        raise ValueError(f"fold_sizes: each must be below n = {n}")
    if n % k:
        raise ValueError(f"k: must divide n = {n}")
    m = max(*fold_sizes, n // k)
    setting.check("sizes", smallest=min(sizes) - 1, largest=max(sizes), scoring=scoring)
    setting.check("n", smallest=n - max(m, 2 * n // k), largest=n + m)
    for _parameter, _level, variant in _variants(setting, regularisation):
        variant.check("regularisation", smallest=n - 1, largest=n)


def run(
    setting: Setting,
    *,
    sizes: Sizes,
    n: Size,
    fold_sizes: Counts,
    k: Annotated[int, Ge(3)],
    highest_order: Count,
    regularisation: Sweeps,
    tolerance: Positive,
    draws: Size,
    drops: Count,
    test_size: Size,
    scoring: str | None = None,
    seed: int,
) -> pd.DataFrame:
    """One row per estimate: its `value`, and the `sweep` that it belongs to.

    β_q(n, m) is swept over `sizes`, over `fold_sizes` at `n` rows, over q up to `highest_order` for
    Assumptions 1 (at `k` folds) and 2, and over each `parameter` and `level` of `regularisation`.
    Each `notion` of Cheng's uses `tolerance` as β₂ and γ₂. Every point has `draws` samples, each
    with `drops` deletions scored on `test_size` rows, and sweeps that meet at a point share them.
    `effective_draws` counts those that carry the q-th moment, and `loss_range` is the width of the
    loss's range. The `loss` is that behind `scoring` if it has one, as F1 and AUC do not.
    """
    problem = setting.draw(n, test_size, seed).problem
    loss = (row_loss(setting.score(problem, scoring)) if scoring else None) or problem.loss
    effort: dict[str, Any] = {"draws": draws, "drops": drops, "test_size": test_size, "loss": loss}
    drawn: dict[tuple[str, int, int], np.ndarray] = {}

    def betas(
        sweep: str, n: int, m: int, orders: list[int], on: Setting = setting, **point: Any
    ) -> list[dict[str, Any]]:
        key = ("default" if on is setting else str(point), n, m)
        if key not in drawn:
            rng = stream(seed, "stability", setting.dataset, *key)
            found = draw_deletions(on.estimator, on.distribution, n, m, rng=rng, **effort)
            drawn[key] = found.changes
        changes = drawn[key]
        return [
            {"sweep": sweep, "n": n, "m": m, "q": q, **point, **_cells(norm(changes, q))}
            | {"effective_draws": effective_draws(changes, q)}
            for q in orders
        ]

    rows = []
    for size in sizes:
        rows += betas("n", size, 1, [1, 2])
    for m in fold_sizes:
        rows += betas("m", n, m, [1, 2])
    orders = [1, 2, *range(4, 4 * highest_order + 1, 4)]
    rows += betas("assumption_1", n - n // k, n // k, orders)
    rows += betas("assumption_2", n, 1, orders)
    for parameter, level, variant in _variants(setting, regularisation):
        rows += betas("regularisation", n, 1, [1, 2], variant, parameter=parameter, level=level)
    rng = stream(seed, "stability", setting.dataset, "notions")
    deletions = draw_deletions(
        setting.estimator, setting.distribution, n, rng=rng, leave_one_out=True, **effort
    )
    rows += [
        {"sweep": "notion", "n": n, "m": 1, "notion": name, "tolerance": tolerance, **_cells(found)}
        for name, found in notions(deletions, tolerance).items()
    ]
    shared = {"dataset": setting.dataset, "learner": setting.learner, "loss": loss.name}
    return pd.DataFrame([shared | row for row in rows]).assign(
        draws=draws, loss_range=loss.high - loss.low
    )


def notions(deletions: Deletions, tolerance: float) -> dict[str, Estimate]:
    """Cheng's Definitions 2 to 8, in order. `tolerance` is β₂ or γ₂ in Definitions 2, 3 and 5.

    The last two are suprema. What a search finds is a lower bound, and has no standard error.
    """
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


def _cells(estimate: Estimate) -> dict[str, float]:
    return {"value": estimate.value, "stderr": estimate.stderr}


def _variants(setting: Setting, regularisation: Sweeps) -> Iterator[tuple[str, Any, Setting]]:
    for parameter, levels in regularisation.get(setting.learner, {}).items():
        present = setting.estimator.get_params()
        # On a user's table, the learner is the step `model` after those that prepare its columns.
        name = f"model__{parameter}" if f"model__{parameter}" in present else parameter
        for level in levels:
            estimator = clone(setting.estimator).set_params(**{name: level})
            is_same = present.get(name) == level
            yield parameter, level, setting if is_same else replace(setting, estimator=estimator)
