"""Training error, leave-one-out error and risk against sample size."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from foldwise.cv.splits import scored_on
from foldwise.simulation.config import Size, Sizes
from foldwise.simulation.setting import Setting, trials
from foldwise.simulation.tables import columns
from foldwise.simulation.trial import Trial
from foldwise.uncertainty import Estimate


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
    If it ranks rows, as AUC does, pairs of rows are left out, and the column `pairs` says so.
    """
    draw = partial(trials, setting, spare_rows=test_size, scoring=scoring)
    by_size = [draw(n, test_size, seed, "learning_curves", repetitions) for n in sizes]
    rows = []
    for repetition, *of_each_size in zip(repetitions, *by_size, strict=True):
        for trial in of_each_size:
            plans = [scored_on(trial.n, [[]], np.arange(trial.n)), trial.leave_one_out()]
            risk, (trained, held_out) = trial.fit(plans)
            errors = trial.error(trained), trial.error(held_out)
            rows.append(_point(setting, trial, repetition, *errors, risk))
    return pd.DataFrame(rows)


def point_from_losses(
    setting: Setting, trial: Trial, repetition: int, losses: Sequence[np.ndarray]
) -> dict[str, object]:
    """`losses` are those of the training rows, of the same when left out, and of the test rows."""
    train, held_out, test = losses
    stderr = 0.0 if trial.sample.exhaustive else test.std() / len(test) ** 0.5
    risk = Estimate(test.mean(), stderr)
    return _point(setting, trial, repetition, train.mean(), held_out.mean(), risk)


def _point(
    setting: Setting, trial: Trial, repetition: int, train: float, loo: float, risk: Estimate
) -> dict[str, object]:
    return {
        "dataset": setting.dataset,
        "learner": setting.learner,
        "n": trial.n,
        "repetition": repetition,
        "train_error": train,
        "loo_error": loo,
        **columns(risk=risk),
        "loss": trial.problem.loss.name,
        "test_rows": len(trial.test_rows),
        **({"pairs": True} if trial.ranks else {}),
    }
