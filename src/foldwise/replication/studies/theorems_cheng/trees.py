"""Cheng's §5 on trees: that they are unstable, and that bagging steadies them.

A bagged learner is averaged over every half of its sample. A few halves estimate its stability.
"""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Ge

from foldwise.cv.splits import scored_on
from foldwise.engines.dispatch import evaluate
from foldwise.replication.statement import RATE_TOLERANCE
from foldwise.replication.studies.theorems_cheng import statements
from foldwise.seeds import stream
from foldwise.simulation import estimates
from foldwise.simulation.config import Count, Size, Sizes
from foldwise.simulation.setting import Setting
from foldwise.simulation.tables import columns
from foldwise.simulation.trial import draw_deletions

TREES = statements.stated(
    "5",
    "Section 5: decision trees are unstable",
    "a stable learner's exponent, −1, plus the tolerance",
    "the exponent in m of a tree's hypothesis stability",
    "0-1 loss; stable means O(1/m), as in Theorem 7",
    "remark",
)
BAGGED = statements.stated(
    "5",
    "Section 5 trees, bagged",
    left="the mean squared change in the share of trees that err, when a row is deleted",
    right="p/(4(m − 1)(1 − p))",
    assumptions="each tree sees a share p of the rows: Theorem 8 of Soloff et al.",
    origin="repair",
)


def check(setting: Setting, *, sizes: Sizes, **_: object) -> None:
    if setting.distribution.task != "classification":
        raise ValueError("dataset: the remarks are about classification")
    setting.check("sizes", smallest=min(sizes) // 2, largest=max(sizes))


def run(
    setting: Setting,
    *,
    sizes: Sizes,
    draws: Size,
    drops: Count,
    test_size: Size,
    bags: Annotated[int, Ge(20)] = 30,
    seed: int,
) -> pd.DataFrame:
    """Checks of the exponent of a tree's hypothesis stability over `sizes`, and of bagged trees.

    Bagging is measured on a fifth as many samples, each with two sets of `bags` trees, and `single`
    is the same measure for one tree.
    """
    effort: dict[str, Any] = {"draws": draws, "drops": drops, "test_size": test_size}
    names: dict[str, Any] = {"dataset": setting.dataset, "learner": setting.learner}
    samples = max(draws // 5, 2)
    betas, rows = [], []
    for m in sizes:
        rng = stream(seed, "cheng_trees", setting.dataset, m)
        found = draw_deletions(setting.estimator, setting.distribution, m, rng=rng, **effort)
        betas.append(estimates.mean(np.abs(found.changes)))
        squares = [bagged_square(setting, m, bags, test_size, seed, i) for i in range(samples)]
        guarantee = bagging_guarantee(m, m // 2)
        row = BAGGED.check(estimates.mean(squares), guarantee, trivial=1, **names, m=m)
        rows.append(row | columns(single=betas[-1]) | {"samples": samples})
    unstable = TREES.check(RATE_TOLERANCE - 1, estimates.exponent(sizes, betas), **names)
    return pd.DataFrame([unstable, *rows])


def bagged_square(
    setting: Setting, m: int, bags: int, test_size: int, seed: int, repetition: int
) -> float:
    """For one sample: the squared change in the bagged loss, over deleted rows and test rows.

    Two independent sets of bags each estimate the change without bias. So their product estimates
    its square without the noise that a finite number of bags would add.
    """
    trial = setting.draw(m, test_size, seed, "bagging", repetition)
    rng = stream(seed, "bagging", m, repetition)
    left_out = rng.permuted(np.tile(np.arange(m) >= m // 2, (2 * bags, 1)), axis=1)
    plan = scored_on(m, map(np.flatnonzero, left_out), trial.test_rows)
    losses = evaluate(trial.problem, plan).losses.reshape(2 * bags, -1)
    first, second = map(bagged_changes, np.split(left_out, 2), np.split(losses, 2))
    return float(np.mean(first * second))


def bagging_guarantee(n: int, bag_size: int) -> float:
    """The constant of Soloff et al.'s Theorem 8, for bags drawn without replacement.

    By Bessel's inequality it bounds the mean, over deleted rows, of the squared change in a bagged
    prediction in [0, 1].
    """
    return bag_size / (n - bag_size) / (4 * (n - 1))


def bagged_changes(left_out: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """By deleted row and test row, the mean loss of the bags that lack the row, less that of all.

    That is the covariance of the loss with lacking the row, over the chance of lacking it. So every
    deletion shares the same fits.
    """
    return left_out.T @ (losses - losses.mean(axis=0)) / (len(losses) - 1) / left_out.mean()
