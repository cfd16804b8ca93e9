"""Intervals for the risk or a score: the library's, and its published rivals.

The methods `ours` are the library's at each cost. The rival `folds.usual` needs only the
predictions of one 10-fold run. The rivals `splits` split the rows in their own way, and fit afresh.
"""

from typing import Any

import numpy as np

import foldwise as fw
from foldwise.cv.splits import RowSets, Splits, hold_out
from foldwise.engines.dispatch import evaluate
from foldwise.inference.influences import influences_of
from foldwise.inference.limits import sampling_variance
from foldwise.inference.predictions import held_out
from foldwise.metrics.score import HeldOut
from foldwise.seeds import stream
from foldwise.validation.trial import (
    FEW_FITS,
    MethodResult,
    SharedTrial,
    corrected_variance,
    method,
)

HALVINGS = 10
TEST_SHARE = 0.1


def _check_splits(trial: SharedTrial) -> None:
    if trial.options.scoring or trial.sample.arguments:
        raise ValueError("from_folds and the rivals need a loss, and rows that are independent")
    if trial.options.splits_per_half > trial.options.splits:
        raise ValueError("splits_per_half cannot exceed splits")


@method("ours.foldwise")
def foldwise(trial: SharedTrial) -> MethodResult:
    return trial.interval(trial.predictions())


@method("ours.foldwise_15")
def foldwise_15(trial: SharedTrial) -> MethodResult:
    return trial.interval(trial.predictions(max_fits=FEW_FITS))


@method("ours.from_folds", _check_splits)
def from_folds(trial: SharedTrial) -> MethodResult:
    """The predictions of one ordinary 10-fold run, as if they had been made elsewhere."""
    run, task = trial.shared(k_fold), trial.setting.distribution.task
    given: dict[str, Any] = {trial.score.response: run.own, "task": task, "independent": True}
    return trial.interval(fw.Predictions.from_folds(run.y, run.fold, **given))


@method("ours.test_set")
def on_test_set(trial: SharedTrial) -> MethodResult:
    """The sample is the test set of a model that was fitted to half of the fresh rows."""
    X, y, *_ = trial.sample.fresh()
    half = len(y) // 2
    fixed = trial.with_rows(X[:half], y[:half], fresh_from=half)
    given: dict[str, Any] = {
        fixed.score.response: fixed.outputs_on(trial.sample.X),
        "independent": True,
    }
    tested = fw.Predictions.from_test_set(trial.sample.y, classes=fixed.problem.classes, **given)
    return fixed.interval(tested)


@method("folds.usual", _check_splits)
def usual(trial: SharedTrial) -> MethodResult:
    """Bayle et al.'s (2020) interval, which takes the losses of ten folds as independent."""
    run = trial.shared(k_fold)
    losses = trial.score.linearise(run).table[:, 0]
    return trial.symmetric(losses.mean(), sampling_variance(losses), run.fold.max() + 1)


def k_fold(trial: SharedTrial) -> HeldOut:
    """The library's cheapest plan holds the 10-fold run."""
    return held_out(trial.predictions(max_fits=FEW_FITS), trial.score.response)[0]


@method("splits.corrected_t", _check_splits)
def corrected_t(trial: SharedTrial) -> MethodResult:
    """Nadeau and Bengio (2003), on random splits that each test a tenth of the rows."""
    means, n = trial.shared(_split_means), len(trial.sample.y)
    variance = corrected_variance(means, _test_size(n) / n)
    return trial.symmetric(means.mean(), variance, len(means), len(means) - 1)


@method("splits.conservative_z", _check_splits)
def conservative_z(trial: SharedTrial) -> MethodResult:
    """Nadeau and Bengio (2003): the gap between the estimates in two halves gives the variance."""
    count = trial.options.splits_per_half
    plan = splits_in_halves(len(trial.sample.y), count, stream(trial.seed, "halves"))
    first, second = evaluate(trial.problem, plan).means.reshape(-1, 2, count).mean(axis=2).T
    centre = trial.shared(_split_means)[:count].mean()
    return trial.symmetric(centre, ((first - second) ** 2).mean() / 2, count + len(plan))


@method("splits.nested_cv", _check_splits)
def nested_cv(trial: SharedTrial) -> MethodResult:
    """Bates, Hastie and Tibshirani's nested cross-validation, as Schulz-Kümpel et al. run it.

    Each fold in turn checks the cross-validation of the other folds. The squared gap, less the
    fold's own sampling variance, estimates the mean squared error. Their k² fits a partition are
    those without each fold and each pair of folds, most of them made twice.
    """
    k, partitions = trial.options.nested_folds, trial.options.nested_partitions
    values = influences_of(trial.predictions(k=k, repeats=partitions), trial.score)
    excess = []
    for table, fold in zip(values.table, values.plan.fold, strict=True):
        by_fold = np.take_along_axis(table, values.plan.columns[fold], axis=1)
        for number in range(k):
            inside, outside = by_fold[fold != number, number], table[fold == number, 0]
            excess.append((inside.mean() - outside.mean()) ** 2 - sampling_variance(outside))
    inner = values.table[..., 1:]
    independent = inner.var(ddof=1) / len(trial.sample.y)
    variance = np.clip(np.mean(excess) * (k - 1) / k, independent, k * independent)
    centre = inner.mean() - (1 + (k - 2) / k) * (inner.mean() - values.mean)
    return trial.symmetric(centre, variance, partitions * k**2)


def splits_in_halves(n: int, count: int, rng: np.random.Generator) -> Splits:
    """Random splits inside each half of several halvings. Test sets keep their full size."""
    dropped, scored = [], []
    for _ in range(HALVINGS):
        for half in rng.permutation(n)[: n - n % 2].reshape(2, -1):
            outside = np.delete(np.arange(n), half)
            for test in _subsets(half, count, _test_size(n), rng):
                dropped.append(np.concatenate([outside, test]))
                scored.append(test)
    return Splits(n, RowSets.of(dropped), RowSets.of(scored))


def _split_means(trial: SharedTrial) -> np.ndarray:
    n, rng = len(trial.sample.y), stream(trial.seed, "splits")
    tests = _subsets(np.arange(n), trial.options.splits, _test_size(n), rng)
    return evaluate(trial.problem, hold_out(n, tests)).means


def _test_size(n: int) -> int:
    return round(TEST_SHARE * n)


def _subsets(rows: np.ndarray, count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(np.tile(rows, (count, 1)), axis=1)[:, :size]
