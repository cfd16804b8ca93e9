"""How much k matters to ridge regression, over its penalty and its number of features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Ge
from scipy.linalg import helmert

from foldwise.replication.studies.k_sweep.run import up_to
from foldwise.seeds import stream
from foldwise.simulation.config import Count, Counts, Positives, Size, Sizes
from foldwise.simulation.estimates import against_the_best, instability, root_mean_square
from foldwise.simulation.tables import columns

# The rows in a batch of designs, few enough to stay in the processor's cache.
BATCH_ROWS = 1500


@dataclass(frozen=True)
class LinearSamples:
    """y = X w + noise, with standard normal features and noise. Each column of `w` has length 1."""

    X: np.ndarray
    w: np.ndarray
    y: np.ndarray

    @classmethod
    def draw(
        cls, designs: int, n: int, dimension: int, responses: int, rng: np.random.Generator
    ) -> "LinearSamples":
        """No direction is special to ridge or to X, so each response can have a `w` of its own."""
        X = rng.standard_normal((designs, n, dimension))
        w = rng.standard_normal((designs, dimension, responses))
        w /= np.linalg.norm(w, axis=1, keepdims=True)
        return cls(X, w, X @ w + rng.standard_normal((designs, n, responses)))

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """The eigenvalues and eigenvectors of the centred X Xᵀ, without the constant vector."""
        contrasts = helmert(self.X.shape[1])
        centred = contrasts @ self.X
        values, vectors = np.linalg.eigh(centred @ centred.swapaxes(1, 2))
        return np.maximum(values, 0), contrasts.T @ vectors


class RidgeFits:
    """scikit-learn's `Ridge` in closed form, fitted to all rows of many samples at once.

    The residuals are M y, for M = I − (hat matrix). On a held-out fold F they are M_FF⁻¹ (M y)_F.
    Arrays run over designs first, and over the responses that share a design last.
    """

    def __init__(self, samples: LinearSamples, penalty: float) -> None:
        values, vectors = samples.spectrum
        kept = penalty / (values + penalty)
        self._samples, self._penalty = samples, penalty
        self._maker = (vectors * kept[:, None]) @ vectors.swapaxes(1, 2)
        self._residuals = self._maker @ samples.y
        self._weight_errors, self._intercepts = self._line(self._residuals)

    @property
    def risk(self) -> np.ndarray:
        return 1 + (self._weight_errors**2).sum(axis=1) + self._intercepts**2

    @property
    def train_error(self) -> np.ndarray:
        return (self._residuals**2).mean(axis=1)

    @property
    def loss_variance(self) -> np.ndarray:
        """Over a fresh row, whose residual is Gaussian."""
        return 2 * (self.risk**2 - self._intercepts**4)

    def cross_validated(self, k: int) -> np.ndarray:
        """The k-fold estimate. The rows are independent, so consecutive ones serve as folds."""
        n = self._residuals.shape[1]
        if k == n:
            diagonal = np.diagonal(self._maker, axis1=1, axis2=2)
            return ((self._residuals / diagonal[..., None]) ** 2).mean(axis=1)
        folds = [slice(rows[0], rows[-1] + 1) for rows in np.array_split(np.arange(n), k)]
        held_out = [np.linalg.inv(self._maker[:, f, f]) @ self._residuals[:, f] for f in folds]
        return (np.concatenate(held_out, axis=1) ** 2).mean(axis=1)

    def squared_change(self) -> np.ndarray:
        """The mean square, over a fresh row, of the change in loss when row 0 is dropped.

        The change is u·v, the difference of two Gaussian residuals times their sum, and
        E u²v² = E u² E v² + 2 (E uv)² − 2 (E u E v)².
        """
        held_out = self._residuals[:, :1] / self._maker[:, :1, :1]
        errors, intercepts = self._line(self._residuals - self._maker[:, :, :1] * held_out)
        u, mean_u = self._weight_errors - errors, self._intercepts - intercepts
        v, mean_v = self._weight_errors + errors, self._intercepts + intercepts
        square_u = (u**2).sum(axis=1) + mean_u**2
        # The fresh row's noise cancels in u, and counts twice in v.
        square_v = (v**2).sum(axis=1) + mean_v**2 + 4
        product = (u * v).sum(axis=1) + mean_u * mean_v
        return square_u * square_v + 2 * product**2 - 2 * (mean_u * mean_v) ** 2

    def _line(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The error of the weights, and the intercept, of a fit that trained on the last row."""
        X, y = self._samples.X, self._samples.y
        weights = X.swapaxes(1, 2) @ residuals / self._penalty
        intercepts = y[:, -1] - residuals[:, -1] - (X[:, -1:] @ weights)[:, 0]
        return weights - self._samples.w, intercepts


def run(
    *,
    n: Annotated[int, Ge(4)],
    dimensions: Counts,
    penalties: Positives,
    ks: Sizes,
    draws: Size,
    responses: Count = 32,
    seed: int,
) -> pd.DataFrame:
    """One row per dimension, penalty and k, on the linear model with unit signal and noise.

    Each of the `draws` designs X carries several responses y, which share its factorisation. Every
    penalty and k sees the same samples. Standard errors are taken over the designs. The
    columns are those of the k-sweep's summary. The training error has `resubstitution_rmse`, and
    `resubstitution_ratio` to the best k's.
    """
    rows, ks, step = [], up_to(n, ks), max(BATCH_ROWS // n, 1)
    for dimension in dimensions:
        rng, batches = stream(seed, "ridge_map", n, dimension), []
        for start in range(0, draws, step):
            samples = LinearSamples.draw(min(step, draws - start), n, dimension, responses, rng)
            batches.append([_measure(RidgeFits(samples, penalty), ks) for penalty in penalties])
        for penalty, measures in zip(penalties, np.concatenate(batches, axis=2), strict=True):
            cell = {"n": n, "dimension": dimension, "penalty": penalty, "draws": draws}
            rows += [cell | {"responses": responses} | row for row in _cell(n, ks, measures)]
    return pd.DataFrame(rows)


def _measure(fits: RidgeFits, ks: list[int]) -> np.ndarray:
    """What `_cell` reads, averaged over the responses of each design."""
    estimates = np.array([fits.train_error, *map(fits.cross_validated, ks)])
    squared_errors = (estimates - fits.risk) ** 2
    return np.mean([fits.squared_change(), fits.loss_variance, *squared_errors], axis=2)


def _cell(n: int, ks: list[int], measures: np.ndarray) -> list[dict[str, Any]]:
    changes, variances, *squared_errors = measures
    resubstitution, *errors = np.sqrt(squared_errors)
    shared = columns(
        instability=instability(n, changes, variances),
        resubstitution_rmse=root_mean_square(resubstitution),
        resubstitution_ratio=against_the_best(resubstitution, np.transpose(errors)),
    )
    return [
        {"k": k}
        | columns(rmse=root_mean_square(own), ratio=against_the_best(own, np.transpose(errors)))
        | shared
        for k, own in zip(ks, errors, strict=True)
    ]
