"""`LinearDiscriminantAnalysis`: the class means and the scatter about them, less the dropped rows.

scikit-learn ignores directions whose singular values are below `tol`, within the classes and then
between them. Directions in which no row varies change nothing, and are left out here too. A fit
with any other near the cutoff is refitted.
"""

from functools import cache
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from foldwise.cv.problem import Problem
from foldwise.cv.refit import Fits
from foldwise.cv.splits import Splits
from foldwise.engines import guard
from foldwise.engines.batches import by_size, from_scores, in_batches, invert, linear_scores, norms
from foldwise.engines.guard import Unserved, Wanted

_ROUNDING = 64 * np.finfo(float).eps
_NULL = 1e-11  # a standardised direction with a smaller singular value holds only rounding


def read(estimator: Any) -> float:
    """The cutoff."""
    unset = {name: [None] for name in ("shrinkage", "priors", "covariance_estimator")}
    free = {"tol", "store_covariance"}
    tol = guard.options(estimator, free, solver=["svd"], n_components=[None], **unset)["tol"]
    if tol < 1e-8:
        raise guard.unserved_option("LinearDiscriminantAnalysis", "tol", tol, 1e-4)
    return tol


def predict(problem: Problem, splits: Splits, tol: float, wanted: Wanted) -> Fits:
    X, n = guard.double_matrix(problem.X), splits.n
    labels = guard.class_positions(problem, least=2)
    labels, k = labels[:n], int(labels.max()) + 1
    guard.require_rows(splits, k + 1)
    members = (labels[:, None] == np.arange(k)).astype(float)
    if not members.any(axis=0).all():
        raise Unserved("a class has no training rows")
    with np.errstate(all="ignore"):
        Z, smallest, offset = _whitened(X, members)
        design = np.column_stack([np.ones(len(Z)), Z])
        sizes = np.abs(design).max(axis=1)

        def batch(splits: Splits) -> Fits:
            weights, conditions, doubtful = _fits(Z[:n], members, splits, tol)
            doubtful |= ~(smallest**2 / conditions > (2 * tol) ** 2)
            scores = linear_scores(design, weights, splits.scored)
            # Refitting loses digits to columns far from zero, and to collinear ones.
            relative = _ROUNDING * conditions * (1 + offset) / smallest
            by_fit = relative * (1 + norms(weights))
            errors = by_fit[splits.scored.owners] * sizes[splits.scored.rows]
            errors = np.broadcast_to(errors[:, None], scores.shape)
            return from_scores(problem, splits, scores, errors, wanted, doubtful)

        return in_batches(batch, splits, k)


def _whitened(X: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The rows in coordinates whose scatter within the classes is the identity; the smallest
    singular value kept of the standardised rows; and the largest mean, in standard deviations."""
    n = len(members)
    # The class means of a column of one whole number are exact, so it has no effect.
    X = X[:, (np.round(X[0].clip(-1e9, 1e9)) != X).any(axis=0)]
    means = members.T @ X[:n] / members.sum(axis=0)[:, None]
    within = X[:n] - members @ means
    deviations = within.std(axis=0)
    offset = (np.abs(means) / deviations).max(initial=0)
    if not X.size or not offset < 1e6:
        raise Unserved("a column hardly varies within the classes", "that column left out")
    triangle = np.linalg.qr(within / deviations / np.sqrt(n), mode="r")
    _, values, directions = np.linalg.svd(triangle, full_matrices=False)
    directions, values = directions[values > _NULL], values[values > _NULL]
    standardised = (X - X[:n].mean(axis=0)) / deviations
    Z = standardised @ directions.T
    if not np.abs(standardised - Z @ directions).max() < 100 * _NULL:
        raise Unserved("the classes differ in a direction in which none of them varies")
    return Z / values / np.sqrt(n), values[-1], offset


def _fits(
    Z: np.ndarray, members: np.ndarray, splits: Splits, tol: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each fit's intercepts and weights, its scatter's condition, and whether it is doubtful."""
    k, width = members.shape[1], Z.shape[1]
    centres = members.T @ Z / members.sum(axis=0)[:, None]
    within = Z - members @ centres
    scatter, totals = within.T @ within, members.sum(axis=0)
    weights = np.empty((len(splits), 1 + width, k))
    conditions, doubtful = np.empty(len(splits)), np.empty(len(splits), dtype=bool)
    for fits, entries in by_size(splits.dropped, width + k, 3 * (width + k) ** 2):
        rows = splits.dropped.rows[entries]
        gone, size = within[rows], splits.n - rows.shape[1]
        counts = (totals - members[rows].sum(axis=1))[:, :, None]
        moves = -(members[rows].mT @ gone) / counts.clip(min=1)
        inverses = invert(scatter - gone.mT @ gone - moves.mT @ (counts * moves))
        means, priors = centres + moves, counts / size
        centre = priors.mT @ means
        slopes = (size - k * _is_unbiased()) * (means - centre) @ inverses
        halfway = np.vecdot(slopes, (means + centre) / 2)
        weights[fits, 0], weights[fits, 1:] = np.log(priors[:, :, 0]) - halfway, slopes.mT
        conditions[fits] = norms(inverses)
        # The squares of the singular values between the classes, rising.
        between = np.sqrt(priors) * slopes @ (np.sqrt(priors) * (means - centre)).mT
        squares = np.linalg.eigvalsh(np.nan_to_num(between))
        is_clear = squares[:, -min(k - 1, width)] > (2 * tol) ** 2 * squares[:, -1]
        doubtful[fits] = ~(is_clear & counts.all(axis=(1, 2)))
    return weights, conditions, doubtful


@cache
def _is_unbiased() -> bool:
    """Whether this scikit-learn divides the scatter by the rows less the classes, not the rows."""
    model = LinearDiscriminantAnalysis().fit([[0], [2], [4], [6]], [0, 0, 1, 1])
    return bool(model.coef_[0, 0] < 3)
