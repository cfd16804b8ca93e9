"""`Ridge`, `RidgeClassifier` and `LinearRegression`.

With design Z and A = ZᵀZ + diag(penalties), a fit that drops rows D solves A − Z_DᵀZ_D. Rounding
grows with that matrix's condition, measured here as the Frobenius norm of its inverse, in units
that give A a diagonal of ones. It is large both for collinear columns and for a leverage near 1.
"""

from dataclasses import dataclass, replace
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from scipy.linalg import lapack
from sklearn.linear_model import LinearRegression

from foldwise.cv.problem import Problem
from foldwise.cv.refit import Fits
from foldwise.cv.splits import Splits
from foldwise.engines import guard
from foldwise.engines.batches import BLOCK, Drift, by_size, fits_with, invert, linear_scores, norms
from foldwise.engines.guard import Unserved, Wanted

FREE = {"alpha", "fit_intercept", "copy_X", "tol", "max_iter", "random_state", "n_jobs"}

# A fit whose condition is larger is refitted: fewer than eight digits would be certain.
LARGEST_CONDITION = 1e8
# A fit is refitted if rounding could change a predicted class: if its lead is below this.
SMALLEST_LEAD = 1e-7


@dataclass(frozen=True)
class RidgeOptions:
    """`cutoff` is the share of the largest singular value below which `LinearRegression` ignores
    a direction. It is None for ridge."""

    penalty: float
    intercept: bool
    cutoff: float | None


@dataclass(frozen=True)
class System:
    """A least-squares problem. `design` includes the test rows, and `targets` does not."""

    design: np.ndarray
    targets: np.ndarray
    penalties: np.ndarray


def read(estimator: Any) -> RidgeOptions:
    solvers = ["auto", "cholesky", "svd"]
    given = guard.options(estimator, FREE, positive=[False], class_weight=[None], solver=solvers)
    name, penalty = type(estimator).__name__, given.get("alpha", 0.0)
    if not isinstance(penalty, Real):
        raise guard.unserved_option(name, "alpha", penalty, 1.0)
    # This solver ignores singular values below 1e-15, which matters only with no penalty.
    if given.get("solver") == "svd" and penalty < 1e-15:
        raise guard.unserved_option(name, "solver", "svd", "auto")
    cutoff = given.get("tol", 0.0) if type(estimator) is LinearRegression else None
    return RidgeOptions(float(penalty), bool(given["fit_intercept"]), cutoff)


def predict(
    problem: Problem,
    splits: Splits,
    options: RidgeOptions,
    wanted: Wanted,
    drift: Drift | None = None,
) -> Fits:
    X = guard.double_matrix(problem.X)
    classes, n = problem.classes, splits.n
    doubtful = splits.dropped.sizes > n - 2
    if classes is None:
        targets = problem.y[:n, None].astype(float)
    else:
        positions = guard.class_positions(problem, least=2)
        coded = np.arange(len(classes)) if len(classes) > 2 else 1
        targets = 2.0 * (positions[:n, None] == coded) - 1
        doubtful |= ~guard.class_counts(splits, positions, len(classes)).all(axis=1)

    with np.errstate(all="ignore"):
        try:
            system, basis, limit = _system(
                X, targets, options, n - splits.dropped.sizes.max(), drift is not None
            )
            if not limit > 1:
                raise guard.ill_conditioned()
            if drift is None:
                scores, conditions = solve(system, splits)
            else:
                scores, conditions = _follow(drift, system, basis, options, splits)
        except np.linalg.LinAlgError as error:
            raise guard.ill_conditioned() from error
        doubtful |= ~(conditions <= limit)
        if not np.isfinite(scores).all():
            doubtful |= fits_with(~np.isfinite(scores).all(axis=1), splits.scored)
        outputs = dict.fromkeys(wanted, scores[:, 0] if scores.shape[1] == 1 else scores)
        if classes is not None and "predict" in wanted:
            winners, close = _winners(scores)
            outputs["predict"] = classes.take(winners)
            doubtful |= fits_with(close, splits.scored)
    return Fits(problem, splits, outputs, doubtful)


def _winners(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's predicted class, and whether it is a close call."""
    if scores.shape[1] == 1:
        return (scores[:, 0] > 0).astype(np.intp), np.abs(scores[:, 0]) < SMALLEST_LEAD
    second, first = np.sort(scores, axis=1)[:, -2:].T
    return scores.argmax(axis=1), first - second < SMALLEST_LEAD * (1 + np.abs(first))


def _follow(
    drift: Drift, system: System, basis: np.ndarray | None, options: RidgeOptions, splits: Splits
) -> tuple[np.ndarray, np.ndarray]:
    """The intercept absorbs a column's shift, and its scale only divides its penalty."""
    width, columns = drift.values.shape[1], drift.gap_columns
    basis = np.eye(width) if basis is None else basis
    if not options.intercept:
        raise Unserved("its fits have no work to share")
    loadings = np.column_stack([np.zeros(len(columns)), basis[columns]])
    penalties = np.zeros((len(splits), 1 + basis.shape[1]))
    if options.cutoff is None:
        penalties[:, 1:] = options.penalty / drift.scale**2
    elif basis.shape[1] < width:
        # Along an ignored direction, a test row's prediction depends on each fit's own scales.
        # And a new fill would make such a direction vary.
        keeps_gap_columns = np.allclose(np.vecdot(loadings, loadings), 1, rtol=0, atol=1e-14)
        if len(system.design) > splits.n or not keeps_gap_columns:
            raise Unserved("its fits ignore different directions")
    system = replace(system, penalties=penalties)
    gaps, fill = drift.gaps[:, columns], drift.fill[:, columns]
    scores, conditions = solve_drifting(system, splits, gaps, loadings, fill)
    # A change of scales moves the singular values towards the cutoff by at most their spread.
    return scores, conditions * (drift.scale.max(axis=1) / drift.scale.min(axis=1)) ** 2


def _system(
    X: np.ndarray, targets: np.ndarray, options: RidgeOptions, fewest_rows: int, drifts: bool
) -> tuple[System, np.ndarray | None, float]:
    """The equations that the fits share; the basis that their columns are rotated to, if any; and
    the largest condition to trust."""
    n, first = len(targets), int(options.intercept)
    design = np.empty((len(X), first + X.shape[1]))
    design[:, :first] = 1
    columns = design[:, first:]
    means = np.ones(n) @ X[:n] / n if options.intercept else np.zeros(X.shape[1])
    np.subtract(X, means, out=columns)
    squares = np.einsum("ij,ij->j", columns[:n], columns[:n])
    basis, limit = None, _largest_condition(means, squares, options, n, fewest_rows)
    if limit > 1 and options.cutoff is not None:
        basis, room = _kept_directions(columns[:n], means, options.cutoff)
        limit = min(limit, room)
    elif limit > 1 and X.shape[1] > n and not drifts:
        # The solution lies in the span of the training rows, and the penalty ignores rotations.
        basis = np.linalg.qr(columns[:n].T).Q
    if basis is not None:
        design = np.hstack([design[:, :first], columns @ basis])
    penalties = np.full(design.shape[1], options.penalty)
    penalties[:first] = 0
    return System(design, targets, penalties), basis, limit


def _largest_condition(
    means: np.ndarray, squares: np.ndarray, options: RidgeOptions, n: int, fewest_rows: int
) -> float:
    """Refitting loses digits of its own, and only refitting repeats those errors.

    It loses them to columns far from zero, and, with more columns than rows, to the rows × rows
    system that ridge then solves.
    """
    wide = options.cutoff is None and len(means) > fewest_rows
    if wide and not squares.sum() < LARGEST_CONDITION * options.penalty:
        return 0.0
    diagonal = squares + options.penalty
    offset = n * (means**2 / diagonal).max(where=diagonal > 0, initial=0)
    return np.minimum(LARGEST_CONDITION, LARGEST_CONDITION**2 / offset)


def _kept_directions(
    columns: np.ndarray, means: np.ndarray, cutoff: float
) -> tuple[np.ndarray, float]:
    """The directions that `LinearRegression` fits, and the condition up to which a fit's smallest
    singular value stays clear of the cutoff, so that it keeps the same ones."""
    _, values, directions = np.linalg.svd(np.linalg.qr(columns, mode="r"), full_matrices=False)
    negligible = 1e-6 * min(cutoff, 1e-6) * values[0] * _cuts_at_tol()
    kept = values > negligible
    offset = np.sqrt(len(columns)) * np.abs(means).max()
    centring_error = np.finfo(float).eps * offset
    if kept.sum() < columns.shape[1] and centring_error >= negligible:
        return directions.T, 0.0
    smallest = values[kept][-1]
    room = (smallest / values[0] / max(cutoff, 1e-7) / 2) ** 2
    # The rotation hides from a fit's condition how small that direction is beside the means.
    return directions[kept].T, min(room, (LARGEST_CONDITION * smallest / offset) ** 2)


@cache
def _cuts_at_tol() -> bool:
    """Whether `tol` is the cutoff. In some versions rounding decides what counts as collinear."""
    return LinearRegression(fit_intercept=False).fit(np.diag([1, 1e-7]), [1, 1]).rank_ == 1


def solve(system: System, splits: Splits) -> tuple[np.ndarray, np.ndarray]:
    """The outputs on the splits' scored rows, and each fit's condition."""
    Z, width = system.design[: splits.n], system.design.shape[1]
    normal, moments = Z.T @ Z, Z.T @ system.targets
    normal.flat[:: width + 1] += system.penalties
    factor, failed = lapack.dpotrf(normal, lower=True)
    if failed:
        raise np.linalg.LinAlgError("the normal equations are singular")
    whiten = lapack.dtrtri(factor, lower=True)[0].T
    units = np.sqrt(normal.diagonal() * normal.diagonal()[:, None])
    full, condition = whiten @ (whiten.T @ moments), norms(whiten @ whiten.T * units)
    residuals = system.targets - Z @ full

    if splits.dropped is splits.scored and (splits.dropped.sizes == 1).all():
        growth = 1 / (1 - _leverages(Z, whiten))
        held_out = system.targets - residuals * growth[:, None]
        rows = splits.scored.rows
        return held_out.take(rows, axis=0), condition * np.abs(growth.take(rows))

    weights, conditions = np.empty((len(splits), *full.shape)), np.empty(len(splits))
    for fits, entries in by_size(splits.dropped, 2 * width):
        rows = splits.dropped.rows[entries]
        gone = Z.take(rows, axis=0)
        if rows.shape[1] < width:
            # Woodbury's identity: a system as large as the dropped set.
            whitened = (gone.reshape(-1, width) @ whiten).reshape(gone.shape)
            growth = invert(np.eye(rows.shape[1]) - whitened @ whitened.mT)
            weights[fits] = full - whiten @ (whitened.mT @ (growth @ residuals[rows]))
            conditions[fits] = condition * np.maximum(norms(growth), 1)
        else:
            inverses = invert(normal - gone.mT @ gone)
            weights[fits] = inverses @ (moments - gone.mT @ system.targets[rows])
            conditions[fits] = norms(inverses * units)
    return linear_scores(system.design, weights, splits.scored), conditions


def solve_drifting(
    system: System, splits: Splits, gaps: np.ndarray, loadings: np.ndarray, fill: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Like `solve`, but fit i has the design ``design + (gaps * fill[i]) @ loadings`` and the
    penalties ``penalties[i]``. Its equations follow from those of the design beside the gaps."""
    both, width = np.hstack([system.design, gaps]), system.design.shape[1]
    Z, diagonal = both[: splits.n], np.arange(width)
    gram, moments = Z.T @ Z, Z.T @ system.targets
    weights, conditions = np.empty((len(splits), *moments.shape)), np.empty(len(splits))
    for fits, entries in by_size(splits.dropped, 2 * len(gram), 3 * gram.size):
        rows = splits.dropped.rows[entries]
        gone, penalties = Z.take(rows, axis=0), system.penalties[fits]
        mix = np.empty((len(fits), len(gram), width))
        mix[:, :width], mix[:, width:] = np.eye(width), fill[fits, :, None] * loadings
        normal = mix.mT @ (gram - gone.mT @ gone) @ mix
        normal[:, diagonal, diagonal] += penalties
        inverses = invert(normal)
        weights[fits] = mix @ (inverses @ (mix.mT @ (moments - gone.mT @ system.targets[rows])))
        units = np.sqrt(gram.diagonal()[:width] + penalties)
        conditions[fits] = norms(inverses * units[:, None] * units[:, :, None])
    return linear_scores(both, weights, splits.scored), conditions


def _leverages(Z: np.ndarray, whiten: np.ndarray) -> np.ndarray:
    step = max(1, BLOCK // Z.shape[1])
    blocks = (Z[first : first + step] @ whiten for first in range(0, len(Z), step))
    return np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])
