"""Warm SVM fits: start from the solution on all rows, take out the dropped ones, and mend it.

With ``gamma="scale"`` each fit has its own gamma, 1 + `change` times that on all rows. The
residuals follow it by a Taylor series in `change`, so the cached kernel rows serve every fit.

Behind steps whose scales and fills drift, each fit has its own kernel. Mending needs few of its
rows, and they are computed afresh. The costly part is Kβ for the starting solution β. For the RBF
kernel it follows the drift by a Taylor series in the weights of the squared distance's terms.
"""

from typing import NamedTuple

import numpy as np

from foldwise.engines.batches import Drift
from foldwise.engines.compiled import ZERO, borrow, entry, inlined, inner
from foldwise.engines.svm.cold import (
    BETA,
    DIAGONAL,
    FIELDS,
    HIGH,
    LINEAR,
    LOW,
    RBF_SLOPE,
    RESIDUAL,
    Batch,
    Gram,
    Kernel,
    Machine,
    Points,
    Space,
    add,
    cold_fits,
    descend,
    extremes,
    fetch,
    is_pinned,
    mark_kept,
    score,
)

SLOPE_BYTES = 256 * 2**20  # for the kernel rows' slopes in gamma
# Fractions of the estimator's tolerance: for the solution on all rows, for a warm fit, and for the
# first term left out of the series.
_BASE_TOL, _WARM_TOL, NEGLECTED = 0.05, 0.5, 0.05
_LARGEST_CHANGE = 0.01
_SLIGHT = 1e-5  # a move of β times `change`, below which the move ignores the change


MOST_COEFFICIENTS = 2**24
# Beyond these the bound on the series' remainder may fail: the relative change in a column's
# weight, and gamma times the square of the change in a fill.
_LARGEST_RESCALING, _LARGEST_FILL = 0.2, 0.01


class Start(NamedTuple):
    """The solution on all rows, and what mending it needs."""

    dual: np.ndarray
    near: np.ndarray  # the variables to optimise first
    series: np.ndarray  # Taylor coefficients 1 and 2 of Kβ
    tol: float
    slopes: Gram
    active: np.ndarray  # this and the rest are work space
    moves: np.ndarray
    chosen: np.ndarray
    part: np.ndarray
    part_at: np.ndarray


def starting_point(
    machine: Machine, fits: Batch, cache: Gram, work: Space, agreement: float
) -> Start | None:
    """The solution on all rows, or None if libsvm's is not within `agreement` of it.

    The last fit of `fits` must drop and score nothing.
    """
    whole, dual, count = np.array([len(fits.gamma) - 1]), work.dual, len(machine.at)
    cold_fits(whole, machine, fits, cache, work)
    kernel, rough = cache.kernel, dual.copy()
    slopes = Gram.of(kernel._replace(kind=RBF_SLOPE), cache.points, SLOPE_BYTES)
    space = np.empty(count, bool), np.zeros(count), np.empty(count, np.intp)
    start = Start(
        *(rough, _near(rough), np.zeros((2, count)), _BASE_TOL * machine.tol, slopes),
        *(*space, np.empty_like(dual), np.empty_like(work.at)),
    )
    if not mended_fits(whole, machine, fits, cache, work, start):
        return None
    # Where libsvm stops far from the optimum, only its own steps lead to its answer.
    if np.abs(_slack(dual) - _slack(rough)).max() > agreement:
        return None
    return start._replace(dual=dual.copy(), near=_near(dual), tol=_WARM_TOL * machine.tol)


def warm_fits(
    chosen: np.ndarray, machine: Machine, fits: Batch, cache: Gram, work: Space, start: Start
) -> None:
    """Write the values of those chosen fits that can be mended."""
    change = np.abs(fits.gamma[chosen] / cache.kernel.gamma - 1)
    if change.any():
        series = _series(start.dual, work.at, cache)
        neglected = change**3 * np.abs(series[2]).max() / machine.tol
        chosen = chosen[(change <= _LARGEST_CHANGE) & (neglected <= NEGLECTED)]
        start = start._replace(series=series[:2].copy())
    mended_fits(chosen, machine, fits, cache, work, start)


def _is_free(dual: np.ndarray) -> np.ndarray:
    return (dual[LOW] < dual[BETA]) & (dual[BETA] < dual[HIGH])


def _slack(dual: np.ndarray) -> np.ndarray:
    """Each variable's residual less the intercept."""
    free = _is_free(dual)
    return dual[RESIDUAL] - (dual[RESIDUAL, free].mean() if free.any() else 0.0)


def _near(dual: np.ndarray) -> np.ndarray:
    """Mark the free variables, and those nearest to coming free."""
    near = _is_free(dual)
    near[np.argsort(np.abs(_slack(dual)))[: int(1.5 * near.sum()) + 48]] = True
    return near


def _series(dual: np.ndarray, at: np.ndarray, cache: Gram) -> np.ndarray:
    """Taylor coefficients 1 to 3 of the RBF kernel's Kβ, by variable."""
    rows, columns, squares = cache.points
    support, series = np.flatnonzero(dual[BETA]), np.zeros((3, len(rows)))
    for some in np.array_split(support, 1 + len(support) * len(rows) // 2**17):
        distances = squares[at[some], None] + squares - 2 * rows[at[some]] @ columns
        exponent = -cache.kernel.gamma * distances
        term = np.exp(exponent)
        for k, factorial in enumerate((1, 2, 6)):
            term *= exponent
            series[k] += dual[BETA, some] @ term / factorial
    return series[:, at]


@entry
def mended_fits(
    chosen: np.ndarray, machine: Machine, fits: Batch, cache: Gram, work: Space, start: Start
) -> int:
    """Write the values of the chosen fits that can be mended; return their number."""
    machine, fits, cache, work, start = borrow((machine, fits, cache, work, start))
    dual, kernel, count, done = work.dual, cache.kernel, len(work.at), 0
    for fit in chosen:
        change = fits.gamma[fit] / kernel.gamma - 1 if kernel.gamma else 0.0
        for field in range(FIELDS):
            for p in range(count):
                dual[field, p] = start.dual[field, p]
        mark_kept(machine, fits, fit, work.kept)
        owed = 0.0
        for p in range(count):
            dual[RESIDUAL, p] -= change * (start.series[0, p] + change * start.series[1, p])
            start.active[p], start.moves[p] = start.near[p], 0.0
            if not work.kept[work.at[p]]:
                start.moves[p], owed = -dual[BETA, p], owed + dual[BETA, p]
                dual[BETA, p] = dual[LOW, p] = dual[HIGH, p] = 0.0
        if _mend(owed, change, cache, work, start) and is_pinned(dual, count):
            own = Kernel(kernel.kind, fits.gamma[fit], kernel.coef0, kernel.degree)
            score(fits, fit, count, own, cache, work)
            done += 1
    return done


@inlined
def _mend(owed: float, change: float, cache: Gram, work: Space, start: Start) -> bool:
    """Restore Σβ = 0; then optimise the active variables, with any that come to violate."""
    dual, at, part, chosen, rounds = work.dual, work.at, start.part, start.chosen, 0
    while rounds < 30:
        _settle(change, cache, work, start)
        if owed != 0:
            owed = _hand_over(owed, dual, start)
            if np.isnan(owed):
                return False
            continue
        top, bottom = extremes(dual, len(at))
        if top - bottom < start.tol:
            return True
        size = ZERO
        for p in range(len(at)):
            if rounds and bottom <= dual[RESIDUAL, p] <= top:
                start.active[p] = True
            chosen[size] = p
            size += start.active[p]
        for k in range(size):
            start.part_at[k] = at[chosen[k]]
            for field in range(FIELDS):
                part[field, k] = dual[field, chosen[k]]
        tol, nothing = 0.9 * start.tol, start.moves[:0]
        if not descend(part, start.part_at[:size], cache, tol, 1000 * size, nothing):
            return False
        for k in range(size):
            start.moves[chosen[k]] = part[BETA, k] - dual[BETA, chosen[k]]
            dual[BETA, chosen[k]] = part[BETA, k]
        rounds += 1
    return False


@inlined
def _settle(change: float, cache: Gram, work: Space, start: Start) -> None:
    """Update all residuals for the moves of β, and clear the moves."""
    total, moves, at, residual = work.by_point, start.moves, work.at, work.dual[RESIDUAL]
    for i in range(len(total)):
        total[i] = 0.0
    for v in range(len(at)):
        if moves[v] != 0:
            add(total, moves[v], fetch(cache, at[v]))
            if abs(change * moves[v]) > _SLIGHT:
                add(total, change * moves[v], fetch(start.slopes, at[v]))
            moves[v] = 0.0
    for p in range(len(at)):
        residual[p] -= total[at[p]]


@inner
def _hand_over(owed: float, dual: np.ndarray, start: Start) -> float:
    """Give weight to the active variable that wants it most; return the rest, or NaN if none."""
    sign, bound = (1.0, dual[HIGH]) if owed > 0 else (-1.0, dual[LOW])
    heir, keenest = -1, -np.inf
    for p in range(len(bound)):
        if start.active[p] and dual[BETA, p] != bound[p] and sign * dual[RESIDUAL, p] > keenest:
            heir, keenest = p, sign * dual[RESIDUAL, p]
    if heir < 0:
        return np.nan
    room = bound[heir] - dual[BETA, heir]
    if abs(room) <= abs(owed):
        start.moves[heir], dual[BETA, heir] = room, bound[heir]
        return owed - room
    start.moves[heir], dual[BETA, heir] = owed, dual[BETA, heir] + owed
    return 0.0


def drifting_fits(
    chosen: np.ndarray,
    machine: Machine,
    fits: Batch,
    cache: Gram,
    work: Space,
    start: Start,
    drift: Drift,
) -> None:
    """Write the values of those chosen fits that can be mended."""
    kernel, points, rows = cache.kernel, cache.points.rows, machine.rows
    beta = np.bincount(work.at, start.dual[BETA], len(rows))
    if kernel.kind != LINEAR:
        weights, is_near = _weights(drift, fits.gamma)
        if len(rows) * weights.shape[1] ** 2 > MOST_COEFFICIENTS:
            return
        first, second, third = _drift_series(points, drift, rows, beta, kernel.gamma)
    for fit in chosen:
        if kernel.kind != LINEAR:
            change = weights[fit]
            neglected = (third @ np.abs(change)).max() ** 3 / 6
            if not (is_near[fit] and neglected <= NEGLECTED * machine.tol):
                continue
        X, dual = drift.table(fit), start.dual.copy()
        own = Points.of(X[rows])
        if kernel.kind == LINEAR:
            rise = own.rows @ (beta @ own.rows) - points @ (beta @ points)
            dual[DIAGONAL] = own.squares[work.at]
        else:
            rise = second @ np.outer(change, change).ravel() / 2 - first @ change
        dual[RESIDUAL] -= rise[work.at]
        own_cache = cache.reused(kernel._replace(gamma=float(fits.gamma[fit])), own)
        own_fits, own_start = fits._replace(X=X), start._replace(dual=dual)
        mended_fits(np.array([fit]), machine, own_fits, own_cache, work, own_start)


def _moving(drift: Drift) -> np.ndarray:
    return (drift.scale != 1).any(axis=0)


def _weights(drift: Drift, gammas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By fit, the change in each weight of `_drift_series`, and whether all are small."""
    gamma, by_column = gammas[-1], gammas[:-1, None] * drift.scale**2
    fill, by_gap = drift.fill[:, drift.gap_columns], by_column[:, drift.gap_columns]
    scales = np.column_stack([by_column[:, _moving(drift)], gammas[:-1]]) - gamma
    is_near = (np.abs(scales) <= _LARGEST_RESCALING * gamma).all(axis=1)
    is_near &= (by_gap * fill**2 <= _LARGEST_FILL).all(axis=1)
    return np.hstack([scales, 2 * by_gap * fill, by_gap * fill**2]), is_near


def _drift_series(
    points: np.ndarray, drift: Drift, rows: np.ndarray, beta: np.ndarray, gamma: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By point, the first and second moments of the terms under the weights Kβ; and their 3-norms
    under |Kβ|, which bound the remainder by Minkowski's inequality.

    With differences x in the columns and g in their gaps, the terms are x² for each column whose
    scale moves, the sum of x² over the others, and xg and g² for each column whose fill moves.
    """
    support, moving, columns = np.flatnonzero(beta), _moving(drift), drift.gap_columns
    gaps = drift.gaps[rows][:, columns].astype(float)
    supporting, their_gaps = points[support].T.copy(), gaps[support].T.copy()
    first, second, third = [], [], []
    for some in np.array_split(np.arange(len(rows)), 1 + len(rows) * supporting.size // 2**16):
        x, g = points[some, :, None] - supporting, gaps[some, :, None] - their_gaps
        squares = x**2
        rest = squares[:, ~moving].sum(axis=1, keepdims=True)
        terms = np.concatenate([squares[:, moving], rest, x[:, columns] * g, g**2], axis=1)
        weighted = terms * (np.exp(-gamma * squares.sum(axis=1)) * beta[support])[:, None]
        first.append(weighted.sum(axis=2))
        second.append((weighted @ terms.mT).reshape(len(some), terms.shape[1] ** 2))
        third.append(np.cbrt(np.vecdot(np.abs(weighted), terms**2)))
    return np.vstack(first), np.vstack(second), np.vstack(third)
