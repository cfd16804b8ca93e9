"""Training error, leave-one-out error and risk against sample size."""

from itertools import product

import numpy as np
import pandas as pd

from foldwise.cv.splits import leave_one_out, scored_on
from foldwise.simulation.options import Size, Sizes
from foldwise.simulation.setting import Setting
from foldwise.simulation.tables import columns
from foldwise.simulation.trials import Trials


def check(setting: Setting, *, sizes: Sizes, scoring: str | None = None, **_: object) -> None:
    setting.check("sizes", smallest=min(sizes) - 1, largest=max(sizes), scoring=scoring)


def run(
    setting: Setting,
    *,
    sizes: Sizes,
    test_size: Size,
    scoring: str | None = None,
    repetitions: range,
    seed: int,
) -> pd.DataFrame:
    """One row per repetition and size `n`, each from a sample that every learner sees.

    `train_error` and `loo_error` are the mean `loss` on the sample, without and with leaving each
    row out. `risk` is that of the model trained on the sample. Unless it has a closed form,
    `test_rows` rows measure it; `risk_stderr` is 0 if it is exact. `scoring` names one of
    scikit-learn's scores, whose shortfall from its best value then takes the place of the loss.
    """
    trials = {
        n: Trials(
            setting, n, test_size, seed, "learning_curves", spare_rows=test_size, scoring=scoring
        )
        for n in sizes
    }
    rows = []
    for repetition, n in product(repetitions, sizes):
        problem, draw = trials[n].draw(repetition)
        plans = [scored_on(n, [[]], np.arange(n)), leave_one_out(n)]
        risk, (trained, held_out) = trials[n].carry_out(problem, draw, plans)
        measure = trials[n].measure(problem)
        rows.append(
            {
                "dataset": setting.dataset,
                "learner": setting.learner,
                "n": n,
                "repetition": repetition,
                "train_error": measure.error(trained),
                "loo_error": measure.error(held_out),
                **columns(risk=risk),
                "loss": problem.loss.name,
                "test_rows": len(draw.test_rows),
            }
        )
    return pd.DataFrame(rows)
