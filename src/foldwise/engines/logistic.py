"""Binary `LogisticRegression` with an L2 penalty: Newton's method on all fits at once.

It finds each fit's optimum, so it serves only settings under which scikit-learn does too.
"""

from typing import Any

import numpy as np
from scipy.special import expit

from foldwise.cv.problem import Problem
from foldwise.cv.refit import ByMethod, Fits
from foldwise.cv.splits import Splits
from foldwise.engines import guard
from foldwise.engines.batches import by_size, fits_with, linear_scores
from foldwise.engines.guard import Unserved, Wanted

FREE = {
    *("C", "solver", "tol", "max_iter", "fit_intercept", "intercept_scaling"),
    *("random_state", "verbose", "warm_start", "n_jobs"),
}
SERVED: dict[str, list[Any]] = {
    "penalty": ["l2", "deprecated"],
    "multi_class": ["auto", "deprecated"],
    "l1_ratio": [0, None],
    "dual": [False],
    "class_weight": [None],
}
LARGEST_TOL = 1e-8
# A fit is refitted if scikit-learn may stop with a decision value this far from the optimum's.
LARGEST_SHORTFALL = 1e-4
# Near 1e16, scikit-learn gives up Newton's method for another.
LARGEST_CONDITION = 1e10
# The most products of two columns, over all rows, that are stored.
MOST_PRODUCTS = 2**23
MOST_STEPS = 25


def read(estimator: Any) -> dict[str, Any]:
    given = guard.options(estimator, FREE, **SERVED)
    is_tight = 0 < given["tol"] <= LARGEST_TOL and given["max_iter"] >= 100
    if given["solver"] != "newton-cholesky" or not is_tight:
        remedy = f"solver='newton-cholesky', tol={LARGEST_TOL} and max_iter=100, on two classes"
        raise Unserved("its solver stops short of the optimum, which the engine finds", remedy)
    if given["C"] == np.inf:
        raise guard.unserved_option("LogisticRegression", "C", np.inf, 1.0)
    return given


def predict(problem: Problem, splits: Splits, given: dict[str, Any], wanted: Wanted) -> Fits:
    X, labels = guard.double_matrix(problem.X), guard.class_positions(problem, least=2, most=2)
    design, penalties = X, np.full(X.shape[1], 1 / given["C"])
    if given["fit_intercept"]:
        design, penalties = np.column_stack([X, np.ones(len(X))]), np.append(penalties, 0)
    if splits.n * design.shape[1] ** 2 > MOST_PRODUCTS:
        raise Unserved("it has too many rows and columns for its engine")
    with np.errstate(all="ignore"):
        try:
            scores, leverage = _scores(design, labels[: splits.n], np.diag(penalties), splits)
        except np.linalg.LinAlgError as error:
            raise guard.ill_conditioned() from error
    # Its last step moves a decision value by at most δ, with δ² = 2·tol·n·zᵀH⁻¹z, and leaves δ²/2.
    shortfall = max(given["tol"], 1e-10) * splits.n * leverage + 1e-9
    doubtful = ~(shortfall < LARGEST_SHORTFALL) | ~guard.class_counts(splits, labels, 2).all(axis=1)
    outputs: ByMethod = {}
    if "predict" in wanted:
        doubtful |= fits_with(np.abs(scores) < shortfall.repeat(splits.scored.sizes), splits.scored)
        outputs["predict"] = np.asarray(problem.classes).take(scores > 0)
    if "predict_proba" in wanted:
        outputs["predict_proba"] = np.column_stack([1 - expit(scores), expit(scores)])
    if "decision_function" in wanted:
        outputs["decision_function"] = scores
    return Fits(problem, splits, outputs, doubtful)


def _scores(
    design: np.ndarray, labels: np.ndarray, penalty: np.ndarray, splits: Splits
) -> tuple[np.ndarray, np.ndarray]:
    """The decision values, and for each fit a bound on zᵀH⁻¹z over the rows z; H is its Hessian."""
    n, width = splits.n, design.shape[1]
    Z = design[:n]
    products = (Z[:, :, None] * Z[:, None, :]).reshape(n, -1)
    full, hessian = _newton(Z, products, labels, penalty, np.ones((1, n)), np.zeros(width))
    condition = np.linalg.norm(Z.T @ Z + penalty) * np.linalg.norm(np.linalg.inv(hessian))
    if not condition < LARGEST_CONDITION:
        raise np.linalg.LinAlgError("the Hessian is nearly singular")
    root = np.linalg.cholesky(hessian[0])
    farthest = (np.linalg.solve(root, design.T) ** 2).sum(axis=0).max()

    weights, leverage = np.empty((len(splits), width)), np.empty(len(splits))
    for fits, entries in by_size(splits.dropped, 1, 4 * (n + width**2)):
        kept = np.ones((len(fits), n))
        np.put_along_axis(kept, splits.dropped.rows[entries], 0, axis=1)
        weights[fits], hessians = _newton(Z, products, labels, penalty, kept, full[0])
        growth = root.T @ np.linalg.inv(hessians) @ root
        leverage[fits] = farthest * np.abs(growth).sum(axis=2).max(axis=1)
    return linear_scores(design, weights[:, :, None], splits.scored)[:, 0], leverage


def _newton(
    Z: np.ndarray,
    products: np.ndarray,
    labels: np.ndarray,
    penalty: np.ndarray,
    kept: np.ndarray,
    start: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights and Hessian of each fit, a row of `kept`. The Hessian is NaN if it failed."""
    weights = np.tile(start, (len(kept), 1))
    hessians = np.full((len(kept), *penalty.shape), np.nan)
    active, largest = np.arange(len(kept)), np.abs(Z).max(axis=0)
    for _ in range(MOST_STEPS):
        # Clipping keeps a diverging fit's Hessian invertible, so that it cannot stop the others.
        chances = 1 / (1 + np.exp((weights[active] @ -Z.T).clip(-36, 36)))
        gradients = ((chances - labels) * kept) @ Z + weights[active] @ penalty
        variances = chances * (1 - chances) * kept
        current = (variances @ products).reshape(-1, *penalty.shape) + penalty
        steps = np.linalg.solve(current, gradients[:, :, None])[:, :, 0]
        weights[active] -= steps
        # The error left in a decision value is about the square of its last change.
        done = np.abs(steps) @ largest < 1e-5
        hessians[active[done]] = current[done]
        active, kept = active[~done], kept[~done]
        if not len(active):
            break
    return weights, hessians
