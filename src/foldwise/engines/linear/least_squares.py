"""Penalised least squares without some rows, from the normal equations of all of them.

With design Z and A = ZᵀZ + diag(penalties), a fit that drops rows D solves A − Z_DᵀZ_D. Rounding
grows with that matrix's condition, measured here as the Frobenius norm of its inverse, in units
that give A a diagonal of ones. It is large both for collinear columns and for a leverage near 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from foldwise.cv.splits import Splits
from foldwise.engines.batches import BLOCK, by_size, linear_scores


@dataclass(frozen=True)
class System:
    """A least-squares problem. `design` includes the test rows, and `targets` does not."""

    design: np.ndarray
    targets: np.ndarray
    penalties: np.ndarray


def solve(system: System, plan: Splits) -> tuple[np.ndarray, np.ndarray]:
    """The outputs on the plan's scored rows, and each fit's condition."""
    Z, width = system.design[: plan.n], system.design.shape[1]
    normal, moments = Z.T @ Z, Z.T @ system.targets
    normal.flat[:: width + 1] += system.penalties
    factor, failed = lapack.dpotrf(normal, lower=True)
    if failed:
        raise np.linalg.LinAlgError("the normal equations are singular")
    whiten = lapack.dtrtri(factor, lower=True)[0].T
    units = np.sqrt(normal.diagonal() * normal.diagonal()[:, None])
    full, condition = whiten @ (whiten.T @ moments), norms(whiten @ whiten.T * units)
    residuals = system.targets - Z @ full

    if plan.dropped is plan.scored and (plan.dropped.sizes == 1).all():
        growth = 1 / (1 - _leverages(Z, whiten))
        held_out = system.targets - residuals * growth[:, None]
        rows = plan.scored.rows
        return held_out.take(rows, axis=0), condition * np.abs(growth.take(rows))

    weights, conditions = np.empty((len(plan), *full.shape)), np.empty(len(plan))
    for fits, entries in by_size(plan.dropped, 2 * width):
        rows = plan.dropped.rows[entries]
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
    return linear_scores(system.design, weights, plan.scored), conditions


def solve_drifting(
    system: System, plan: Splits, gaps: np.ndarray, loadings: np.ndarray, fill: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Like `solve`, but fit i has the design ``design + (gaps * fill[i]) @ loadings`` and the
    penalties ``penalties[i]``. Its equations follow from those of the design beside the gaps."""
    both, width = np.hstack([system.design, gaps]), system.design.shape[1]
    Z, diagonal = both[: plan.n], np.arange(width)
    gram, moments = Z.T @ Z, Z.T @ system.targets
    weights, conditions = np.empty((len(plan), *moments.shape)), np.empty(len(plan))
    for fits, entries in by_size(plan.dropped, 2 * len(gram), 3 * gram.size):
        rows = plan.dropped.rows[entries]
        gone, penalties = Z.take(rows, axis=0), system.penalties[fits]
        mix = np.empty((len(fits), len(gram), width))
        mix[:, :width], mix[:, width:] = np.eye(width), fill[fits, :, None] * loadings
        normal = mix.mT @ (gram - gone.mT @ gone) @ mix
        normal[:, diagonal, diagonal] += penalties
        inverses = invert(normal)
        weights[fits] = mix @ (inverses @ (mix.mT @ (moments - gone.mT @ system.targets[rows])))
        units = np.sqrt(gram.diagonal()[:width] + penalties)
        conditions[fits] = norms(inverses * units[:, None] * units[:, :, None])
    return linear_scores(both, weights, plan.scored), conditions


def _leverages(Z: np.ndarray, whiten: np.ndarray) -> np.ndarray:
    step = max(1, BLOCK // Z.shape[1])
    blocks = (Z[first : first + step] @ whiten for first in range(0, len(Z), step))
    return np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])


def invert(matrices: np.ndarray) -> np.ndarray:
    """Invert a stack of matrices; a singular one gives NaN."""
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        regular = np.linalg.slogdet(matrices).sign != 0
        inverses = np.full_like(matrices, np.nan)
        inverses[regular] = np.linalg.inv(matrices[regular])
        return inverses


def norms(matrices: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...ij,...ij->...", matrices, matrices))
