"""Theorems 1, 3, 7, 8 and 9 for a classifier of the catalogue, under 0-1 loss."""

from typing import Any

import pandas as pd

from foldwise.replication.studies.theorems_cheng import statements
from foldwise.replication.studies.theorems_cheng.statements import quantiles, share
from foldwise.seeds import stream
from foldwise.simulation.config import Count, Deltas, Size, Sizes
from foldwise.simulation.datasets import Table
from foldwise.simulation.estimates import at_least
from foldwise.simulation.setting import Setting
from foldwise.simulation.trial import draw_deletions

BETA_2 = (0.003, 0.03)
"""The cut-offs at which Theorem 1 is checked."""

THEOREM_1 = statements.stated(
    "1",
    "Theorem 1",
    "P(|change in risk| ≥ β₂)",
    "P(share of changed predictions ≥ β₂)",
    statements.ZERO_ONE,
    "identity",
)


def check(setting: Setting, *, sizes: Sizes, **_: object) -> None:
    if setting.distribution.task != "classification":
        raise ValueError("dataset: these theorems need 0-1 loss, so a classification task")
    if type(setting.distribution) is Table:
        raise ValueError("dataset: these theorems need i.i.d. rows, so a table with resample: true")
    setting.check("sizes", smallest=min(sizes) - 1, largest=max(sizes))


def run(
    setting: Setting,
    *,
    sizes: Sizes,
    deltas: Deltas,
    draws: Size,
    drops: Count,
    test_size: Size,
    seed: int,
) -> pd.DataFrame:
    """Checks of a symmetric classifier on independent rows. k-NN on tied rows is not symmetric.

    Each of `draws` samples of each of `sizes` loses `drops` rows in turn, and is scored on
    `test_size` fresh rows. `cut_off` is β₂ of Theorem 1.
    """
    names: dict[str, Any] = {"dataset": setting.dataset, "learner": setting.learner}
    effort: dict[str, Any] = {"draws": draws, "drops": drops, "test_size": test_size}
    rows = []
    for m in sizes:
        rng = stream(seed, "cheng_classifiers", setting.dataset, m)
        found = draw_deletions(
            setting.estimator, setting.distribution, m, rng=rng, leave_one_out=True, **effort
        )
        hypothesis, loo_gap = share(found.mean_change), found.risk - found.loo_error
        for cut in BETA_2:
            sides = share(found.risk_change >= cut), share(found.disagreement >= cut)
            rows.append(THEOREM_1.check(*sides, trivial=1, **names, m=m, cut_off=cut))
        rows += statements.check_theorem_3(abs(loo_gap), found.disagreement, m, deltas, **names)
        uniform = at_least(found.largest_change.max())
        for statement, left, right in (
            (statements.THEOREM_7_REPAIRED, share(found.risk_change), hypothesis),
            (statements.THEOREM_8, hypothesis, uniform),
        ):
            rows.append(statement.check(left, right, trivial=1, **names, m=m))
        gaps = quantiles(found.risk - found.train_error), quantiles(loo_gap)
        pointwise = share(found.pointwise_change)
        rows += statements.check_theorem_9(*gaps, pointwise, hypothesis, m, deltas, **names)
    return pd.DataFrame(rows)
