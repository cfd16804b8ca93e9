"""Proved intervals: `certify`, a hold-out, and the bounds from stability.

The methods `certificates` are for the harness, and cut a squared loss off at `loss_cap`. `run` sets
the reach of each bound against the true error of cross-validation as the sample grows.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import foldwise as fw
from foldwise.cv import refit
from foldwise.cv.folds import partition
from foldwise.cv.rows import Features, take
from foldwise.cv.splits import Splits, hold_out
from foldwise.engines.dispatch import evaluate
from foldwise.metrics.losses import Loss, squared
from foldwise.replication.bounds import tail_bounds
from foldwise.seeds import stream
from foldwise.simulation import estimates
from foldwise.simulation.config import Size, Sizes
from foldwise.simulation.setting import Setting, trials
from foldwise.simulation.tables import columns
from foldwise.simulation.trial import Trial
from foldwise.uncertainty import Estimate
from foldwise.validation.trial import MethodResult, SharedTrial, method

K, LEVEL = 10, 0.95
HOLDOUT_SHARE = 0.2


def _check_certificate(trial: SharedTrial) -> None:
    options = trial.options
    if len(options.percents) > 1 or trial.sample.arguments:
        raise ValueError("a certificate takes one level and independent rows")
    if options.scoring or options.loss not in (None, "brier"):
        raise ValueError("a certificate takes the default loss or brier")
    size = max(options.sample_sizes) + options.test_size
    trial.setting.distribution.sample(size, stream(0, "check"))


@method("certificates.certify", _check_certificate)
def certify(trial: SharedTrial) -> list[MethodResult]:
    """The limits for the `mixture` and, with unlabelled rows, for the `full` model."""
    sample, options, [level] = trial.sample, trial.options, trial.options.levels
    rows = trial.setting.distribution.sample(options.unlabeled, stream(trial.seed, "unlabelled"))
    result = fw.certify(
        trial.setting.estimator,
        sample.X,
        sample.y,
        level=level,
        loss=options.loss or _loss(trial),
        unlabeled=rows[0] if options.unlabeled else None,
        random_state=trial.seed,
    )
    full_risk = _risk(trial, trial.full.model)
    answer = MethodResult.of(_risk(trial, result.model), [result], "mixture")
    answers = [replace(answer, measures={"full_risk": full_risk})]
    if options.unlabeled:
        limits = [(result.full_low, result.full_high)]
        answers.append(MethodResult(full_risk, np.nan, limits, result.n_fits, "full"))
    return answers


@method("certificates.holdout", _check_certificate)
def holdout(trial: SharedTrial) -> MethodResult:
    """Exact binomial limits for the model that is trained on four fifths of the rows."""
    plan, [level] = holdout_plan(len(trial.sample.y)), trial.options.levels
    problem = replace(trial.problem, loss=_loss(trial))
    losses = evaluate(problem, plan).losses
    # A coin with the loss as its chance makes the count binomial for any loss in [0, 1].
    errors = int((stream(trial.seed, "coins").random(len(losses)) < losses).sum())
    truth = _risk(trial, refit.fit(problem, plan.training_rows(0)))
    return MethodResult(
        truth, losses.mean(), [binomial_limits(errors, len(losses), level)], 1, "holdout"
    )


def _risk(trial: SharedTrial, model: Any) -> float:
    """A mixture draws a model for each row, so it meets a small table's rows many times."""
    fresh = trial.sample.fresh()
    times = (
        1 if type(model) is type(trial.full.model) else -(-trial.options.test_size // len(fresh.y))
    )
    rows = np.tile(np.arange(len(fresh.y)), times)
    calls = rows[:, None] if trial.options.one_row_a_call else [rows]
    losses = [_losses(trial, model, take(fresh.X, each), fresh.y[each]) for each in calls]
    return float(np.mean(losses))


def _losses(trial: SharedTrial, model: Any, X: Features, y: np.ndarray) -> np.ndarray:
    if trial.options.loss == "brier":
        return _half_brier(y[:, None] == model.classes_, model.predict_proba(X))
    return _loss(trial)(y, model.predict(X))


def _loss(trial: SharedTrial) -> Loss:
    if trial.options.loss == "brier":
        return Loss("half Brier", _half_brier_by_position, "predict_proba", high=1.0)
    if trial.problem.classes is not None:
        return trial.problem.loss
    return Loss("capped squared", partial(_capped_squared, trial.options.loss_cap), high=1.0)


def _capped_squared(cap: float, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.minimum(squared(y, predicted) / cap, 1)


def _half_brier(is_label: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Half the squared distance to the one-hot label, which may be of a class with no column."""
    return ((probabilities * (probabilities - 2 * is_label)).sum(axis=1) + 1) / 2


def _half_brier_by_position(positions: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return _half_brier(positions[:, None] == np.arange(probabilities.shape[1]), probabilities)


def holdout_plan(n: int) -> Splits:
    """The rows are independent, so the first will do."""
    return hold_out(n, [np.arange(max(round(HOLDOUT_SHARE * n), 1))])


def binomial_limits(count: int, total: int, level: float) -> tuple[float, float]:
    """Clopper and Pearson's limits for a probability.

    >>> [round(limit, 4) for limit in binomial_limits(4, 20, 0.95)]
    [0.0573, 0.4366]
    """
    low, high = stats.binomtest(int(count), int(total)).proportion_ci(level)
    return float(low), float(high)


def check(setting: Setting, *, sizes: list[int], **_: object) -> None:
    if not tail_bounds.applies(setting):
        raise ValueError("dataset: the bounds need independent rows and a loss in [0, 1]")
    if any(n % K for n in sizes):
        raise ValueError(f"sizes: Theorem 4 needs {K} equal folds, so multiples of {K}")
    setting.check("sizes", smallest=min(sizes) * (K - 2) // K, largest=max(sizes))


def run(
    setting: Setting,
    *,
    sizes: Sizes,
    error_draws: Size,
    interval_draws: Size,
    stability_draws: Size,
    test_size: Size,
    seed: int,
) -> pd.DataFrame:
    """One row per size and method. A `distance` is a quantile, a bound, or a mean half-width.

    These three come from `error_draws`, `stability_draws` and `interval_draws` samples.
    """
    rows = []
    for n in sizes:
        drawn = partial(trials, setting, n, test_size, seed, "certificate")
        errors = [_error(*each, seed) for each in enumerate(drawn(range(error_draws)))]
        widths = pd.DataFrame(_widths(*each) for each in enumerate(drawn(range(interval_draws))))
        bounds = tail_bounds.for_setting(
            setting,
            n=n,
            k=K,
            delta=1 - LEVEL,
            draws=stability_draws,
            test_size=test_size,
            seed=seed,
        )
        distances: dict[str, Estimate] = {
            "theorem_4": bounds.printed,
            "repaired": bounds.repaired,
            **{str(name): estimates.mean(width / 2) for name, width in widths.items()},
            "true_quantile": estimates.quantile(errors, LEVEL),
        }
        about = {"dataset": setting.dataset, "learner": setting.learner, "n": n}
        draws = dict.fromkeys(distances, stability_draws) | {"true_quantile": error_draws}
        draws |= dict.fromkeys(widths, interval_draws)
        rows += [
            about | {"method": name} | columns(distance=distance) | {"draws": draws[name]}
            for name, distance in distances.items()
        ]
    return pd.DataFrame(rows)


def _error(draw: int, trial: Trial, seed: int) -> float:
    """The distance from the k-fold estimate to the risk of the model fitted to all rows."""
    folds = partition(trial.n, K, stream(seed, "certificate", "folds", trial.n, draw))
    risk, (outcome,) = trial.fit([hold_out(trial.n, folds)])
    return abs(float(outcome.losses.mean()) - risk.value)


def _widths(draw: int, trial: Trial) -> dict[str, float]:
    _, (held,) = trial.fit([holdout_plan(trial.n)])
    low, high = binomial_limits(int(held.losses.sum()), len(held.losses), LEVEL)
    rows = trial.problem.on_rows(np.arange(trial.n))
    proved = fw.certify(rows.estimator, rows.X, rows.y, level=LEVEL, random_state=draw)
    unproved = fw.risk_interval(rows.estimator, rows.X, rows.y, k=K, level=LEVEL, random_state=draw)
    return {
        "holdout": high - low,
        "certify": proved.high - proved.low,
        "risk_interval": unproved.high - unproved.low,
    }
