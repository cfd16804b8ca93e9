"""Six answers, at each sample size, to how far an estimate can be from the risk."""

import numpy as np
import pandas as pd

from foldwise.cv.folds import partition
from foldwise.cv.splits import hold_out
from foldwise.inference.certificate.certify import certify
from foldwise.inference.risk import risk_interval
from foldwise.replication.bounds import tail_bounds
from foldwise.seeds import stream
from foldwise.simulation import estimates
from foldwise.simulation.holdout import binomial_limits, holdout_plan
from foldwise.simulation.options import Size, Sizes
from foldwise.simulation.setting import Setting
from foldwise.simulation.tables import columns
from foldwise.simulation.trials import Trials
from foldwise.uncertainty import Estimate

K, LEVEL = 10, 0.95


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
        trials = Trials(setting, n, test_size, seed, "certificate")
        errors = [_error(trials, draw) for draw in range(error_draws)]
        widths = pd.DataFrame([_widths(trials, draw) for draw in range(interval_draws)])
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
            **{str(method): estimates.mean(width / 2) for method, width in widths.items()},
            "true_quantile": estimates.quantile(errors, LEVEL),
        }
        about = {"dataset": setting.dataset, "learner": setting.learner, "n": n}
        draws = dict.fromkeys(distances, stability_draws) | {"true_quantile": error_draws}
        draws |= dict.fromkeys(widths, interval_draws)
        rows += [
            about | {"method": method} | columns(distance=distance) | {"draws": draws[method]}
            for method, distance in distances.items()
        ]
    return pd.DataFrame(rows)


def _error(trials: Trials, draw: int) -> float:
    """The distance from the k-fold estimate to the risk of the model fitted to all rows."""
    folds = partition(trials.n, K, stream(trials.seed, "certificate", "folds", trials.n, draw))
    risk, (outcome,) = trials.carry_out(*trials.draw(draw), [hold_out(trials.n, folds)])
    return abs(float(outcome.losses.mean()) - risk.value)


def _widths(trials: Trials, draw: int) -> dict[str, float]:
    problem, sample = trials.draw(draw)
    _, (held,) = trials.carry_out(problem, sample, [holdout_plan(trials.n)])
    low, high = binomial_limits(int(held.losses.sum()), len(held.losses), LEVEL)
    rows = problem.on_rows(np.arange(trials.n))
    proved = certify(rows.estimator, rows.X, rows.y, level=LEVEL, random_state=draw)
    unproved = risk_interval(rows.estimator, rows.X, rows.y, k=K, level=LEVEL, random_state=draw)
    return {
        "holdout": high - low,
        "certify": proved.high - proved.low,
        "risk_interval": unproved.high - unproved.low,
    }
