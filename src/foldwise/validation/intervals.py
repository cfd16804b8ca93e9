"""Intervals for the risk or a score: the library's, and its published rivals.

The methods `ours` are the library's at each cost. The rivals `folds` need only the predictions of
one 10-fold run. The rivals `splits` split the rows in their own way, and fit afresh.
"""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

import foldwise as fw
from foldwise.cv.folds import partition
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

RESAMPLES = 100
HALVINGS = 10
TEST_SHARE = 0.1


@method("ours.foldwise")
def foldwise(trial: SharedTrial) -> MethodResult:
    return trial.interval(trial.predictions())


@method("ours.foldwise_5")
def foldwise_5(trial: SharedTrial) -> MethodResult:
    return trial.interval(trial.predictions(k=5))


@method("ours.foldwise_15")
def foldwise_15(trial: SharedTrial) -> MethodResult:
    return trial.interval(trial.predictions(max_fits=FEW_FITS))


@method("ours.from_folds")
def from_folds(trial: SharedTrial) -> MethodResult | list[MethodResult]:
    """The predictions of one ordinary 10-fold run, as if they had been made elsewhere."""
    if "time" in trial.sample.arguments:
        return []
    run = trial.shared(k_fold)
    given = {trial.score.response: run.own, **trial.sample.arguments}
    task = trial.setting.distribution.task
    return trial.interval(fw.Predictions.from_folds(run.y, run.fold, task=task, **given))


@method("folds.usual")
def usual(trial: SharedTrial) -> MethodResult:
    """The pooled predictions, taken as one model's.

    For a loss this is Bayle et al.'s (2020) interval, for a score the delta method, and for AUC
    DeLong's.
    """
    run = trial.shared(k_fold)
    estimate, influences = _influences(trial, run.y, run.own, run.weights)
    variance = sampling_variance(influences, run.groups, run.weights)
    return trial.symmetric(estimate, variance, _count(run))


@method("folds.folds_t")
def folds_t(trial: SharedTrial) -> MethodResult:
    """Student's t over the folds' scores."""
    scores, k = trial.shared(_fold_scores), _count(trial.shared(k_fold))
    return trial.symmetric(scores.mean(), scores.var(ddof=1) / len(scores), k, len(scores) - 1)


@method("folds.corrected_t")
def corrected_t_on_folds(trial: SharedTrial) -> MethodResult:
    """The same with Nadeau and Bengio's correction."""
    scores, k = trial.shared(_fold_scores), _count(trial.shared(k_fold))
    return trial.symmetric(scores.mean(), corrected_variance(scores, 1 / k), k, len(scores) - 1)


@method("folds.bootstrap")
def bootstrap(trial: SharedTrial) -> MethodResult:
    """Resample the pooled predictions, by group or period if there are any. Nothing is refitted."""
    run, rng = trial.shared(k_fold), stream(trial.seed, "bootstrap")
    own, units = run.own, np.arange(len(run.y)) if run.groups is None else run.groups
    count, values = units.max() + 1, []
    for copies in rng.multinomial(count, np.full(count, 1 / count), RESAMPLES):
        with suppress(ValueError):
            values.append(trial.value(run.y, own, run.weights * copies[units]))
    tails = (1 + np.outer(trial.options.levels, [-1, 1])) / 2
    # This rule leaves the right share outside, on average, however few the resamples.
    limits = np.quantile(values, tails, method="weibull")
    return trial.within_range(trial.value(run.y, own, run.weights), limits, _count(run))


@method("folds.ledell")
def ledell(trial: SharedTrial) -> MethodResult | list[MethodResult]:
    """LeDell, Petersen and van der Laan's interval for the mean of the folds' AUCs.

    A row's influence is its placement within its fold, less that fold's AUC, over its class's
    share of all rows. Folds that lack a class are left out.
    """
    if trial.options.scoring != "roc_auc" or trial.sample.arguments:
        return []
    run = trial.shared(k_fold)
    labels = np.unique(run.y, return_inverse=True)[1]
    shares = np.bincount(labels) / len(labels)
    values, squares, count = [], [], 0
    for rows in _folds(run):
        own_shares = np.bincount(labels[rows], minlength=2) / len(rows)
        if own_shares.all():
            value, losses = _influences(trial, run.y[rows], run.own[rows], run.weights[rows])
            influences = (losses - losses.mean()) * (own_shares / shares)[labels[rows]]
            values.append(value)
            squares.append(np.mean(influences**2))
            count += len(rows)
    return trial.symmetric(float(np.mean(values)), float(np.mean(squares)) / count, _count(run))


def k_fold(trial: SharedTrial) -> HeldOut:
    """The library's cheapest plan holds the 10-fold run."""
    return held_out(trial.predictions(max_fits=FEW_FITS), trial.score.response)[0]


def _count(run: HeldOut) -> int:
    return int(run.fold.max()) + 1


def _folds(run: HeldOut) -> list[np.ndarray]:
    return [np.flatnonzero(run.fold == fold) for fold in range(_count(run))]


def _fold_scores(trial: SharedTrial) -> np.ndarray:
    """The score of each fold in which it is defined."""
    run, scores = trial.shared(k_fold), []
    own = run.own
    for rows in _folds(run):
        with suppress(ValueError):
            scores.append(trial.value(run.y[rows], own[rows], run.weights[rows]))
    if len(scores) < 2:
        raise ValueError("the score is defined in fewer than 2 folds")
    return np.array(scores)


def _influences(
    trial: SharedTrial, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """One model's score, and its per-row influence values."""
    as_one_fold = HeldOut(y, outputs[:, None], np.zeros(len(y), np.intp), weights)
    influences = trial.score.linearise(as_one_fold).table[:, 0]
    return trial.score.reported(float(np.average(influences, weights=weights))), influences


def _check_splits(trial: SharedTrial) -> None:
    if trial.options.scoring or trial.sample.arguments:
        raise ValueError("the methods that split afresh need a loss, and rows that are independent")
    if trial.options.splits_per_half > trial.options.splits:
        raise ValueError("splits_per_half cannot exceed splits")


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


@method("splits.five_by_two", _check_splits)
def five_by_two(trial: SharedTrial) -> MethodResult:
    """Dietterich's (1998) 5×2 statistic, solved for the risk. Its centre is the first split's."""
    first, second = _fold_means(trial, 2, 5).T
    return trial.symmetric(first[0], ((first - second) ** 2).mean() / 2, 10, 5)


@method("splits.nested_cv", _check_splits)
def nested_cv(trial: SharedTrial) -> MethodResult:
    """Bates, Hastie and Tibshirani's nested cross-validation, with no further partitions."""
    return _on_authors_scale(trial, trial.shared(_nested, trial.options.nested_partitions))


@method("splits.nested_cv_once", _check_splits)
def nested_cv_once(trial: SharedTrial) -> MethodResult:
    return _on_authors_scale(trial, _nested(trial, 1))


@method("splits.package", _check_splits)
def package(trial: SharedTrial) -> MethodResult:
    """Nested cross-validation as in its authors' package `nestedcv`."""
    found = trial.shared(_with_further_partitions)
    return trial.symmetric(found.centre(), found.variance, found.n_fits)


@method("splits.experiments", _check_splits)
def experiments(trial: SharedTrial) -> MethodResult:
    """The same as in its authors' experiments."""
    return _on_authors_scale(trial, trial.shared(_with_further_partitions))


@method("splits.nested_cv_mlr3", _check_splits)
def nested_cv_mlr3(trial: SharedTrial) -> MethodResult:
    """As Schulz-Kümpel et al. run it: with a larger correction of bias, and k² fits a partition."""
    partitions = trial.options.nested_partitions
    found = trial.shared(_nested, partitions)
    return trial.symmetric(found.centre(power=1), found.variance, partitions * found.k**2)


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


class Nested(NamedTuple):
    """The mean `inner` and `outer` loss, and the variance as found and were rows `independent`."""

    k: int
    inner: float
    outer: float
    variance: float
    independent: float
    n_fits: int

    def centre(self, power: float = 1.5) -> float:
        return self.inner - (1 + ((self.k - 2) / self.k) ** power) * (self.inner - self.outer)


def _nested(trial: SharedTrial, partitions: int) -> Nested:
    """Each fold in turn checks the cross-validation of the other folds.

    The squared gap, less the fold's own sampling variance, estimates the mean squared error. The
    fits are those without each fold and each pair of folds, which the library's plan has too.
    """
    k, excess, inner = trial.options.nested_folds, [], []
    predictions = trial.predictions(k=k, repeats=partitions)
    values = influences_of(predictions, trial.score)
    for table, losses, fold in zip(values.table, values.by_repeat, values.plan.fold, strict=True):
        sizes, elsewhere = np.bincount(fold), fold[:, None] != np.arange(k)
        outer_means = np.bincount(fold, losses) / sizes
        outer_squares = np.bincount(fold, (losses - outer_means[fold]) ** 2)
        inner_means = table.mean(axis=0, where=elsewhere)
        excess.append((inner_means - outer_means) ** 2 - outer_squares / (sizes - 1) / sizes)
        inner.append(table[elsewhere])
    independent = float(np.var(inner, ddof=1) / len(trial.sample.y))
    variance = np.clip(np.mean(excess) * (k - 1) / k, independent, k * independent)
    return Nested(k, float(np.mean(inner)), values.mean, variance, independent, predictions.n_fits)


def _with_further_partitions(trial: SharedTrial) -> Nested:
    """The package measures the bias against ordinary runs, on a fifth as many new partitions."""
    found = trial.shared(_nested, trial.options.nested_partitions)
    means = _fold_means(trial, found.k, math.ceil(trial.options.nested_partitions / 5))
    return found._replace(outer=means.mean(), n_fits=found.n_fits + means.size)


def _on_authors_scale(trial: SharedTrial, found: Nested) -> MethodResult:
    """For an error rate, the authors' experiments take the limits on the scale arcsin √rate."""
    if trial.problem.loss.name != "zero_one":
        return trial.symmetric(found.centre(), found.variance, found.n_fits)
    inflation = found.variance / found.independent if found.independent else 1
    stderr = math.sqrt(inflation / (4 * len(trial.sample.y)))
    quantiles = ndtri((1 + np.outer(trial.options.levels, [-1, 1])) / 2)
    angles = math.asin(math.sqrt(np.clip(found.centre(), 0, 1))) + quantiles * stderr
    limits = np.sin(np.clip(angles, 0, math.pi / 2)) ** 2
    return trial.within_range(found.centre(), limits, found.n_fits)


def _fold_means(trial: SharedTrial, k: int, partitions: int) -> np.ndarray:
    n, rng = len(trial.sample.y), stream(trial.seed, "partitions", k)
    plan = hold_out(n, [fold for _ in range(partitions) for fold in partition(n, k, rng)])
    return evaluate(trial.problem, plan).means.reshape(partitions, k)


def _split_means(trial: SharedTrial) -> np.ndarray:
    n, rng = len(trial.sample.y), stream(trial.seed, "splits")
    tests = _subsets(np.arange(n), trial.options.splits, _test_size(n), rng)
    return evaluate(trial.problem, hold_out(n, tests)).means


def _test_size(n: int) -> int:
    return round(TEST_SHARE * n)


def _subsets(rows: np.ndarray, count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(np.tile(rows, (count, 1)), axis=1)[:, :size]
