"""`GaussianNB` and `MultinomialNB`: each class's counts and sums, less the dropped rows."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.naive_bayes import GaussianNB

from foldwise.cv.problem import Problem
from foldwise.cv.refit import Fits
from foldwise.cv.splits import Splits
from foldwise.engines import guard
from foldwise.engines.batches import from_scores, in_batches, training_sums
from foldwise.engines.guard import Unserved, Wanted

# The error of a sum of many terms, as a share of the sum of their sizes.
_ROUNDING = 32 * np.finfo(float).eps


def read(estimator: Any) -> dict[str, Any]:
    if type(estimator) is GaussianNB:
        return guard.options(estimator, {"var_smoothing"}, priors=[None])
    given = guard.options(estimator, {"alpha", "fit_prior", "force_alpha"}, class_prior=[None])
    if not isinstance(given["alpha"], Real) or given["alpha"] < 1e-10:
        raise guard.unserved_option("MultinomialNB", "alpha", given["alpha"], 1.0)
    return given


def predict(problem: Problem, splits: Splits, options: dict[str, Any], wanted: Wanted) -> Fits:
    X, labels = guard.double_matrix(problem.X), guard.class_positions(problem, least=2)
    likelihood = _gaussian if "var_smoothing" in options else _multinomial
    if likelihood is _multinomial and X.min() < 0:
        raise Unserved("its input has negative counts")
    n_classes = int(labels.max()) + 1

    def batch(splits: Splits) -> Fits:
        counts = guard.class_counts(splits, labels, n_classes)
        by_class = [
            likelihood(X, labels[: splits.n] == c, counts[:, c, None], splits, options)
            for c in range(n_classes)
        ]
        scores, errors = np.transpose(by_class, (1, 2, 0))
        if options.get("fit_prior", True):
            scores = scores + np.log(counts)[splits.scored.owners]
        lacks_class = np.asarray(~counts.all(axis=1))
        return from_scores(problem, splits, scores, errors + 1e-12, wanted, lacks_class)

    with np.errstate(all="ignore"):
        return in_batches(batch, splits, max(X.shape[1], n_classes))


def _gaussian(
    X: np.ndarray, member: np.ndarray, counts: np.ndarray, splits: Splits, options: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray]:
    """One class's log-likelihood of each scored row, and a bound on its error."""
    sizes = splits.n - splits.dropped.sizes[:, None]
    _, overall, overall_error = _moments(X, np.ones(splits.n, bool), sizes, splits)
    mean, variance, error = _moments(X, member, counts, splits)
    variance += options["var_smoothing"] * overall.max(axis=1, keepdims=True)
    error += options["var_smoothing"] * overall_error.max(axis=1, keepdims=True)
    # Refitting's own mean is off by the rounding of a number of that size.
    relative = error / np.abs(variance) + _ROUNDING * (1 + np.abs(mean) / np.sqrt(variance))
    owners = splits.scored.owners
    squares = (X[splits.scored.rows] - mean[owners]) ** 2 / variance[owners]
    scores = -0.5 * (squares.sum(axis=1) + np.log(variance).sum(axis=1)[owners])
    return scores, (relative[owners] * (1 + squares)).sum(axis=1)


def _moments(
    X: np.ndarray, member: np.ndarray, counts: np.ndarray, splits: Splits
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The members' mean and variance in each fit, and a bound on the variance's error."""
    centre = X[: splits.n][member].mean(axis=0)
    centred = (X[: splits.n] - centre) * member[:, None]
    squares = centred**2
    mean = training_sums(splits, centred) / counts
    variance = training_sums(splits, squares) / counts - mean**2
    return centre + mean, variance, _ROUNDING * squares.sum(axis=0) / counts


def _multinomial(
    X: np.ndarray, member: np.ndarray, counts: np.ndarray, splits: Splits, options: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray]:
    own = X[: splits.n] * member[:, None]
    smoothed = training_sums(splits, own) + options["alpha"]
    logs = np.log(smoothed) - np.log(smoothed.sum(axis=1, keepdims=True))
    relative = (own.sum(axis=0) / smoothed).max(axis=1, keepdims=True) + np.abs(logs) + 1
    scored, owners = X[splits.scored.rows], splits.scored.owners
    return np.vecdot(scored, logs[owners]), _ROUNDING * np.vecdot(scored, relative[owners])
