"""Theorem 4 and its repair, for k from 2 to n."""

import pandas as pd

from foldwise.replication.bounds import tail_bounds
from foldwise.replication.studies.k_sweep.run import DELTA, up_to
from foldwise.simulation.config import Size, Sizes
from foldwise.simulation.setting import Setting
from foldwise.simulation.tables import columns


def check(setting: Setting, *, n: int, **_: object) -> None:
    if not tail_bounds.applies(setting):
        raise ValueError("dataset: the bounds need independent rows and a loss in [0, 1]")
    setting.check("n", smallest=n // 3, largest=n)


def run(
    setting: Setting, *, n: Size, ks: Sizes, draws: Size, test_size: Size, seed: int
) -> pd.DataFrame:
    """One row per k, with `theorem_4` and the `repaired` bound at δ = 0.05.

    `draws` samples estimate their coefficients. `repaired_high` also allows for events that no draw
    showed. Theorem 4 claims nothing without `equal_folds`.
    """
    rows = []
    for k in up_to(n, ks):
        bounds = tail_bounds.for_setting(
            setting, n=n, k=k, delta=DELTA, draws=draws, test_size=test_size, seed=seed
        )
        rows.append(
            {
                "dataset": setting.dataset,
                "learner": setting.learner,
                "n": n,
                "k": k,
                "equal_folds": bounds.equal_folds,
                **columns(theorem_4=bounds.printed, repaired=bounds.repaired),
                "repaired_high": bounds.repaired.high,
            }
        )
    return pd.DataFrame(rows)
