"""`KernelRidge`: one inverse, and a block of it for each fit.

With B the inverse of K + αI and c = By, the fit that drops rows D has the dual coefficients
c − B[:, D] B[D, D]⁻¹ c[D], which are zero on D. It predicts y less α times those for its own
rows, and y[D] − B[D, D]⁻¹ c[D] for the dropped ones. So B can take the place of K in memory.
"""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy.linalg import lapack
from sklearn.metrics.pairwise import pairwise_kernels

from foldwise.cv.problem import Problem
from foldwise.cv.refit import Fits
from foldwise.cv.splits import Splits
from foldwise.engines import guard
from foldwise.engines.batches import by_size
from foldwise.engines.guard import Unserved, Wanted

KERNELS = ["rbf", "linear", "laplacian", "poly", "polynomial", "cosine", "sigmoid"]
# The most kernel values stored, 800 MB of them.
MOST_VALUES = 10_000**2
LARGEST_CONDITION = 1e9
# Subtraction leaves too few digits to rank a prediction that is below this share of the largest y.
LEAST_SHARE = 1e-9


def read(estimator: Any) -> dict[str, Any]:
    free = {"alpha", "gamma", "degree", "coef0", "kernel_params"}
    given = guard.options(estimator, free, kernel=KERNELS)
    if not isinstance(given["alpha"], Real):
        raise guard.unserved_option("KernelRidge", "alpha", given["alpha"], 1.0)
    return given


def predict(problem: Problem, splits: Splits, options: dict[str, Any], wanted: Wanted) -> Fits:
    X, n = guard.double_matrix(problem.X), splits.n
    guard.require_rows(splits)
    if len(X) * n > MOST_VALUES:
        raise Unserved("its kernel matrix would be larger than that of 10,000 rows")
    shape = {name: options[name] for name in ("gamma", "degree", "coef0")}
    kernel_of = partial(
        pairwise_kernels, Y=X[:n], metric=options["kernel"], filter_params=True, **shape
    )
    kernel = kernel_of(X)
    # The RBF kernel's distances come from ‖a‖² − 2a·b + ‖b‖², which loses digits far from zero.
    gamma = 1 / X.shape[1] if options["gamma"] is None else options["gamma"]
    magnified = 1 + gamma * np.vecdot(X, X).max() if options["kernel"] == "rbf" else 1
    inverse = _inverse(kernel[:n], options["alpha"], LARGEST_CONDITION / magnified)
    y = problem.y[:n].astype(float)
    coefficients, least = inverse @ y, LEAST_SHARE * np.abs(y).max()

    predictions = np.empty(len(splits.scored.rows))
    for fits, entries in by_size(splits.dropped, 2 * n, n):
        rows = splits.dropped.rows[entries]
        blocks = inverse[rows[:, :, None], rows[:, None, :]]
        moves = np.linalg.solve(blocks, coefficients[rows, None])
        duals = coefficients - (moves.mT @ inverse[rows])[:, 0]
        for fit, dual, dropped, move in zip(fits, duals, rows, moves[:, :, 0], strict=True):
            fitted = np.append(y - options["alpha"] * dual, kernel[n:] @ dual)
            fitted[dropped] = y[dropped] - move
            scored = splits.scored[fit]
            if len(tiny := scored[np.abs(fitted[scored]) < least]):
                dual[dropped] = 0
                fitted[tiny] = kernel_of(X[tiny]) @ dual
            predictions[slice(*splits.scored.starts[fit : fit + 2])] = fitted[scored]
    return Fits(problem, splits, {"predict": predictions}, np.zeros(len(splits), dtype=bool))


def _inverse(kernel: np.ndarray, penalty: float, largest_condition: float) -> np.ndarray:
    """Overwrites the kernel. If the matrix is positive definite, no fit's part of it is worse
    conditioned than it is."""
    matrix = np.asfortranarray(kernel.T)
    matrix[np.diag_indices(len(matrix))] += penalty
    norm = lapack.dlange("1", matrix)
    factor, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True)
    if failed or not lapack.dpocon(factor, norm, uplo="L")[0] * largest_condition > 1:
        raise guard.ill_conditioned()
    inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
    for row in range(len(inverse)):
        inverse[row, :row] = inverse[:row, row]
    return inverse
