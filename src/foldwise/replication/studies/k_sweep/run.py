"""The k-fold estimate beside the risk: for k from 2 to n, with repeats, and as `choose_k` advises.

All plans run on the same samples, so that their errors can be compared in pairs.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from foldwise.cv.refit import Fits
from foldwise.cv.splits import RowSets, Splits, scored_on
from foldwise.inference.choose_k import MAX_FITS, MORE_FOLDS, MORE_REPEATS, USUAL, choose
from foldwise.seeds import stream
from foldwise.simulation.config import Count, Size, Sizes
from foldwise.simulation.setting import Setting, trials
from foldwise.simulation.trial import Trial

# Stability is measured by dropping this many rows, one at a time, and scoring this many fresh rows.
DROPS = 2
FRESH_ROWS = 200
# The repeated plans, as (folds, repeats). Each costs 50 fits, as one run of 50 folds does.
# The rival is the one that a user might take without any pilot.
RIVAL = (10, 5)
REPEATED = [MORE_REPEATS, RIVAL, MORE_FOLDS]
# The tail of an estimate's error, and each bound on it, is taken at 1 − DELTA.
DELTA = 0.05
OF_ROW_LOSSES = ["holdout", "corrected", "squared_change", "loss_variance"]

SweptPlan = tuple[str, int, int, int]
"""A plan's rule, folds, repeats and cost in fits."""


def check(
    setting: Setting, *, n: int, compare_plans: bool = True, scoring: str | None = None, **_: object
) -> None:
    if scoring and compare_plans:
        raise ValueError("scoring: needs compare_plans: false")
    if n < 3:
        raise ValueError("n: choosing k needs at least 3 rows")
    setting.check("n", smallest=n // 2, largest=n, scoring=scoring)


def run(
    setting: Setting,
    *,
    n: Size,
    ks: Sizes,
    test_size: Size,
    corrected_up_to: Count = 1,
    compare_plans: bool = True,
    scoring: str | None = None,
    repetitions: range,
    seed: int,
) -> pd.DataFrame:
    """One row per repetition and plan, for k = 2, each of `ks`, and n.

    The `rule` is `fixed`, `repeated`, or `chosen` by `choose_k`, whose `n_fits` are those of
    choosing. `estimate` is the plan's, `holdout` its first fold's, `ten_folds` one 10-fold run's,
    and `risk` the truth. `squared_change` and `loss_variance` estimate β₂(n, 1)² and the variance
    of the loss. For one run of at most `corrected_up_to` folds, `corrected` is Burman's estimate.

    Without `compare_plans`, only the fixed plans run. `scoring` is as in the learning curves; a
    score that is no mean over rows leaves `holdout`, `corrected` and the two moments empty. For
    one that ranks, the folds are stratified, and k = n stands for leaving pairs out.
    """
    drawn = trials(
        setting, n, test_size, seed, "k_sweep", repetitions, spare_rows=FRESH_ROWS, scoring=scoring
    )
    about = {"dataset": setting.dataset, "learner": setting.learner, "n": n}
    rows = []
    for repetition, trial in zip(repetitions, drawn, strict=True):
        plans = [("fixed", k, 1, k if k < n else len(trial.leave_one_out())) for k in up_to(n, ks)]
        if compare_plans:
            plans += _repeated_and_chosen(trial, stream(seed, "k_sweep", "choice", repetition))
        rng = partial(stream, seed, "k_sweep", setting.dataset, n, repetition)
        for row in _estimates(trial, plans, corrected_up_to, rng):
            rows.append(about | {"repetition": repetition} | row)
    return pd.DataFrame(rows)


def up_to(n: int, ks: Sequence[int]) -> list[int]:
    """2, the ks below n, and n."""
    return sorted({2, *(k for k in ks if k < n), n})


def _repeated_and_chosen(trial: Trial, rng: np.random.Generator) -> list[SweptPlan]:
    """The advised plan is judged on other folds than those that chose it, as a user's would be."""
    sample = trial.problem.on_rows(np.arange(trial.n))
    choice = choose(sample, MAX_FITS, int(rng.integers(2**32)))
    repeated = [("repeated", k, repeats, k * repeats) for k, repeats in REPEATED if k < trial.n]
    return [*repeated, ("chosen", choice.k, choice.repeats, choice.n_fits)]


def _estimates(
    trial: Trial,
    plans: list[SweptPlan],
    corrected_up_to: int,
    rng: Callable[[object], np.random.Generator],
) -> list[dict[str, object]]:
    """Each plan on one sample. One with fewer repeats takes the first shuffles of one with more."""
    n, ks = trial.n, [k for rule, k, _, _ in plans if rule == "fixed"]
    usual = min(USUAL[0], n)
    shuffles = {usual: 1}
    for _, k, repeats, _ in plans:
        shuffles[k] = max(shuffles.get(k, 0), repeats)

    fresh = rng("fresh").permutation(trial.test_rows)[:FRESH_ROWS]
    folds = {k: _repeated_folds(trial, k, repeats, rng(k)) for k, repeats in shuffles.items()}
    to_correct = [k for k in ks if k <= corrected_up_to and trial.score is None]
    splits = [
        scored_on(n, [[], *([row] for row in range(DROPS))], fresh),
        scored_on(n, [[]], np.arange(n)),
        *(_plan(n, own, k if k in to_correct else 0) for k, own in folds.items()),
    ]
    risk, (dropped, trained, *fitted) = trial.fit(splits)
    of_k = dict(zip(folds, fitted, strict=True))
    held_out = {k: _held_out(fits) for k, fits in of_k.items()}

    def error(k: int, rows: int | None) -> float:
        return trial.error(of_k[k], held_out[k][:rows])

    def estimate(k: int, repeats: int) -> float:
        return error(k, None if k == n else repeats * n)

    shared = {
        "risk": risk.value,
        "ten_folds": estimate(usual, 1),
        "loss": trial.problem.loss.name,
        "test_rows": len(trial.test_rows),
        **({"pairs": True} if trial.ranks else {}),
    }
    full, *without = dropped.losses.reshape(DROPS + 1, -1)
    rows = []
    for rule, k, repeats, n_fits in plans:
        row: dict[str, object] = {"rule": rule, "k": k, "repeats": repeats, "n_fits": n_fits}
        row |= {"estimate": estimate(k, repeats)} | dict.fromkeys(OF_ROW_LOSSES, np.nan)
        if trial.score is None:
            row["holdout"] = error(k, len(folds[k][0]))
            row["squared_change"] = np.mean((without - full) ** 2)
            row["loss_variance"] = full.var()
        if rule == "fixed" and k in to_correct:
            on_all_rows = np.average(of_k[k].means[:k], weights=of_k[k].splits.dropped.sizes[:k])
            row["corrected"] = error(k, n) + trained.losses.mean() - on_all_rows
        rows.append(row | shared)
    return rows


def _repeated_folds(
    trial: Trial, k: int, repeats: int, rng: np.random.Generator
) -> list[np.ndarray]:
    return [fold for _ in range(1 if k == trial.n else repeats) for fold in trial.folds(k, rng)]


def _plan(n: int, folds: list[np.ndarray], on_all_rows: int) -> Splits:
    """A fit per fold, scored on that fold. The first `on_all_rows` fits go on to the other rows."""
    whole = [np.append(fold, np.delete(np.arange(n), fold)) for fold in folds[:on_all_rows]]
    return Splits(n, RowSets.of(folds), RowSets.of([*whole, *folds[on_all_rows:]]))


def _held_out(fits: Fits) -> np.ndarray:
    """The entries at which each fit of a `_plan` is scored on its own fold."""
    scored, owners = fits.splits.scored, fits.splits.scored.owners
    places = np.arange(len(owners)) - scored.starts[owners]
    return np.flatnonzero(places < fits.splits.dropped.sizes[owners])
