"""Published intervals for the risk that split the rows in their own way, and fit afresh."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from foldwise.cv.folds import partition
from foldwise.cv.splits import RowSets, Splits, hold_out
from foldwise.engines.primitive import evaluate
from foldwise.inference.interval.influences import influences_of
from foldwise.seeds import stream
from foldwise.validation.trial import Answer, Trial, corrected_variance

HALVINGS = 10
TEST_SHARE = 0.1


def check(trial: Trial) -> None:
    if trial.options.scoring or trial.sample.arguments:
        raise ValueError("the methods in splits need a loss, and rows that are independent")
    if trial.options.splits_per_half > trial.options.splits:
        raise ValueError("splits_per_half cannot exceed splits")


def corrected_t(trial: Trial) -> Answer:
    """Nadeau and Bengio (2003), on random splits that each test a tenth of the rows."""
    means, n = trial.shared(_split_means), len(trial.sample.y)
    variance = corrected_variance(means, _test_size(n) / n)
    return trial.symmetric(means.mean(), variance, len(means), len(means) - 1)


def conservative_z(trial: Trial) -> Answer:
    """Nadeau and Bengio (2003): the gap between the estimates in two halves gives the variance."""
    count = trial.options.splits_per_half
    plan = splits_in_halves(len(trial.sample.y), count, stream(trial.seed, "halves"))
    first, second = evaluate(trial.problem, plan).means.reshape(-1, 2, count).mean(axis=2).T
    centre = trial.shared(_split_means)[:count].mean()
    return trial.symmetric(centre, ((first - second) ** 2).mean() / 2, count + len(plan))


def five_by_two(trial: Trial) -> Answer:
    """Dietterich's (1998) 5×2 statistic, solved for the risk. Its centre is the first split's."""
    first, second = _fold_means(trial, 2, 5).T
    return trial.symmetric(first[0], ((first - second) ** 2).mean() / 2, 10, 5)


def nested_cv(trial: Trial) -> Answer:
    """Bates, Hastie and Tibshirani's nested cross-validation, with no further partitions."""
    return _on_authors_scale(trial, trial.shared(_nested, trial.options.nested_partitions))


def nested_cv_once(trial: Trial) -> Answer:
    return _on_authors_scale(trial, _nested(trial, 1))


def package(trial: Trial) -> Answer:
    """Nested cross-validation as in its authors' package `nestedcv`."""
    found = trial.shared(_with_further_partitions)
    return trial.symmetric(found.centre(), found.variance, found.n_fits)


def experiments(trial: Trial) -> Answer:
    """The same as in its authors' experiments."""
    return _on_authors_scale(trial, trial.shared(_with_further_partitions))


def nested_cv_mlr3(trial: Trial) -> Answer:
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


def _nested(trial: Trial, partitions: int) -> Nested:
    """Each fold in turn checks the cross-validation of the other folds.

    The squared gap, less the fold's own sampling variance, estimates the mean squared error. The
    fits are those without each fold and each pair of folds, which the library's plan has too.
    """
    k, excess, inner = trial.options.nested_folds, [], []
    predictions = trial.predictions(k=k, repeats=partitions)
    values = influences_of(predictions, trial.score)
    for table, losses, fold in zip(values.table, values.by_repeat, values.design.fold, strict=True):
        sizes, elsewhere = np.bincount(fold), fold[:, None] != np.arange(k)
        outer_means = np.bincount(fold, losses) / sizes
        outer_squares = np.bincount(fold, (losses - outer_means[fold]) ** 2)
        inner_means = table.mean(axis=0, where=elsewhere)
        excess.append((inner_means - outer_means) ** 2 - outer_squares / (sizes - 1) / sizes)
        inner.append(table[elsewhere])
    independent = float(np.var(inner, ddof=1) / len(trial.sample.y))
    variance = np.clip(np.mean(excess) * (k - 1) / k, independent, k * independent)
    return Nested(k, float(np.mean(inner)), values.mean, variance, independent, predictions.n_fits)


def _with_further_partitions(trial: Trial) -> Nested:
    """The package measures the bias against ordinary runs, on a fifth as many new partitions."""
    found = trial.shared(_nested, trial.options.nested_partitions)
    means = _fold_means(trial, found.k, math.ceil(trial.options.nested_partitions / 5))
    return found._replace(outer=means.mean(), n_fits=found.n_fits + means.size)


def _on_authors_scale(trial: Trial, found: Nested) -> Answer:
    """For an error rate, the authors' experiments take the limits on the scale arcsin √rate."""
    if trial.problem.loss.name != "zero_one":
        return trial.symmetric(found.centre(), found.variance, found.n_fits)
    inflation = found.variance / found.independent if found.independent else 1
    stderr = math.sqrt(inflation / (4 * len(trial.sample.y)))
    quantiles = ndtri((1 + np.outer(trial.options.levels, [-1, 1])) / 2)
    angles = math.asin(math.sqrt(np.clip(found.centre(), 0, 1))) + quantiles * stderr
    limits = np.sin(np.clip(angles, 0, math.pi / 2)) ** 2
    return trial.within_range(found.centre(), limits, found.n_fits)


def _fold_means(trial: Trial, k: int, partitions: int) -> np.ndarray:
    n, rng = len(trial.sample.y), stream(trial.seed, "partitions", k)
    plan = hold_out(n, [fold for _ in range(partitions) for fold in partition(n, k, rng)])
    return evaluate(trial.problem, plan).means.reshape(partitions, k)


def _split_means(trial: Trial) -> np.ndarray:
    n, rng = len(trial.sample.y), stream(trial.seed, "splits")
    tests = _subsets(np.arange(n), trial.options.splits, _test_size(n), rng)
    return evaluate(trial.problem, hold_out(n, tests)).means


def _test_size(n: int) -> int:
    return round(TEST_SHARE * n)


def _subsets(rows: np.ndarray, count: int, size: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(np.tile(rows, (count, 1)), axis=1)[:, :size]
