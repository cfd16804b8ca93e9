"""Proved intervals: `certify`, two hold-outs, and the bounds from stability.

The methods `certificates` are for the harness, and cut a squared loss off at `loss_cap`. `run` sets
the reach of each bound against the true distance of cross-validation as the sample grows.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import foldwise as fw
from foldwise.cv import refit
from foldwise.cv.rows import Features, take
from foldwise.cv.splits import Splits, hold_out, partition
from foldwise.engines.dispatch import evaluate
from foldwise.inference.certificate import betting
from foldwise.metrics.losses import Loss, capped_squared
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
HOLDOUTS = {"holdout": 0.2, "half_holdout": 0.5}
"""The share of the rows that each rival holds out."""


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
        independent=True,
    )
    full_risk = _risk(trial, trial.full.model)
    answer = MethodResult.of(_risk(trial, result.model), [result], "mixture")
    answers = [replace(answer, measures={"full_risk": full_risk})]
    if options.unlabeled:
        limits = [(result.full_low, result.full_high)]
        answers.append(MethodResult(full_risk, np.nan, limits, result.n_fits, "full"))
    return answers


@method("certificates.holdout", _check_certificate)
def holdout(trial: SharedTrial) -> list[MethodResult]:
    """For each hold-out, limits for the model that is fitted to the other rows."""
    problem, [level] = replace(trial.problem, loss=_loss(trial)), trial.options.levels
    answers = []
    for name, share in HOLDOUTS.items():
        plan = holdout_plan(len(trial.sample.y), share)
        losses = evaluate(problem, plan).losses
        truth = _risk(trial, refit.fit(problem, plan.training_rows(0)))
        answers.append(MethodResult(truth, losses.mean(), [holdout_limits(losses, level)], 1, name))
    return answers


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
    return capped_squared(trial.options.loss_cap)


def _half_brier(is_label: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Half the squared distance to the one-hot label, which may be of a class with no column."""
    return ((probabilities * (probabilities - 2 * is_label)).sum(axis=1) + 1) / 2


def _half_brier_by_position(positions: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return _half_brier(positions[:, None] == np.arange(probabilities.shape[1]), probabilities)


def holdout_plan(n: int, share: float) -> Splits:
    """The rows are independent, so the first will do."""
    return hold_out(n, [np.arange(max(round(share * n), 1))])


def holdout_limits(losses: np.ndarray, level: float) -> tuple[float, float]:
    """Exact binomial limits for losses of 0 or 1, and for others the bets that `certify` uses."""
    if np.isin(losses, (0, 1)).all():
        return binomial_limits(int(losses.sum()), len(losses), level)
    low, _, high = betting.of_a_mean(losses, (1 - level) / 2)
    return low, high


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
    _, held_out = trial.fit([holdout_plan(trial.n, share) for share in HOLDOUTS.values()])
    limits = {
        name: holdout_limits(fits.losses, LEVEL)
        for name, fits in zip(HOLDOUTS, held_out, strict=True)
    }
    rows = trial.problem.on_rows(np.arange(trial.n))
    shared: dict[str, Any] = {"level": LEVEL, "random_state": draw, "independent": True}
    proved = fw.certify(rows.estimator, rows.X, rows.y, **shared)
    unproved = fw.risk_interval(rows.estimator, rows.X, rows.y, k=K, **shared)
    limits |= {"certify": (proved.low, proved.high), "risk_interval": (unproved.low, unproved.high)}
    return {name: high - low for name, (low, high) in limits.items()}
