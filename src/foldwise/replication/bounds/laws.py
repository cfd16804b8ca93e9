"""The random variables that Abou-Moustafa and Szepesvári's statements speak of, and their laws.

A law is known exactly or from draws, so that one check serves both. There are n rows in k folds of
m. h is trained on all rows, h₋ᵢ without fold i, and R is the risk. `coins.py` computes these laws
and `sampled.py` draws from them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Annotated

import numpy as np
from annotated_types import Ge, MinLen
from numpy.typing import ArrayLike
from scipy import stats

from foldwise.simulation import estimates
from foldwise.simulation.config import Size
from foldwise.simulation.estimates import LIMIT_ERROR
from foldwise.uncertainty import Estimate

JACKKNIFE_GROUPS = 10

Draws = Annotated[int, Ge(JACKKNIFE_GROUPS)]
"""The type of an option that counts the draws of a law."""
FoldSizes = Annotated[list[tuple[Size, Size]], MinLen(1)]
"""The type of an option that lists pairs (n, k)."""


@dataclass(frozen=True)
class Law:
    """Values of a variable X with ``|X| <= ceiling``, and their probabilities.

    Without `weights`, the rows of `values` are independent draws. A row may hold several values
    that depend on each other: they sharpen `norm`, while its limits use the first alone.
    """

    values: np.ndarray
    weights: np.ndarray | None = None
    ceiling: float = 1.0
    _norms: dict[bytes, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @property
    def is_exact(self) -> bool:
        return self.weights is not None

    def __sub__(self, other: "Law") -> "Law":
        """The difference of two variables in [0, 1] on the same outcomes."""
        return replace(self, values=self.values - other.values)

    def expect(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))

    @cached_property
    def centred(self) -> "Law":
        return replace(self, values=self.values - self.expect(self.values))

    @cached_property
    def magnitudes(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values of |X| in order, and their probabilities."""
        sizes, which = np.unique(np.abs(self.values).ravel(), return_inverse=True)
        mass = np.bincount(which, self.weights)
        return sizes[mass > 0], mass[mass > 0] / mass.sum()

    def norm(self, q: ArrayLike) -> np.ndarray:
        """‖X‖_q for one q or many; for draws, that of the sample."""
        orders = np.asarray(q, dtype=float)
        if (key := orders.tobytes()) not in self._norms:
            sizes, mass = self.magnitudes
            shares = sizes / (sizes[-1] or 1)
            roots = [(mass @ shares**order) ** (1 / order) for order in orders.ravel()]
            self._norms[key] = sizes[-1] * np.array(roots)
        return self._norms[key].reshape(orders.shape)

    def size(self, q: float) -> Estimate:
        """‖X‖_q with its error."""
        value, low, high = (float(law.norm(q)) for law in (self, *self.band))
        if self.is_exact or value == 0:
            return Estimate(value, 0.0, low, high)
        powers = (np.abs(self.values / value) ** q).reshape(len(self.values), -1).mean(axis=1)
        stderr = value * powers.std(ddof=1) / np.sqrt(len(powers)) / q
        return Estimate(value, stderr, min(low, value), max(high, value))

    def mean(self) -> Estimate:
        if self.is_exact:
            return estimates.exact(self.expect(self.values))
        return estimates.mean(self.values, (-self.ceiling, self.ceiling))

    def variance(self) -> Estimate:
        if self.is_exact:
            return estimates.exact(self.expect(self.centred.values**2))
        return estimates.variance(self.values, 2 * self.ceiling)

    def resolved(self, deltas: list[float]) -> list[float]:
        """Those δ whose tail at least five draws fall in; in any case the largest."""
        enough = 0 if self.is_exact else 5 / len(self.values)
        return [delta for delta in deltas if delta >= min(enough, max(deltas))]

    def tail(self, delta: float) -> Estimate:
        """The smallest t with P(|X| > t) ≤ δ."""
        if not self.is_exact:
            return estimates.quantile(np.abs(self.values), 1 - delta)
        sizes, mass = self.magnitudes
        beyond = np.append(np.cumsum(mass[::-1])[-2::-1], 0)
        return estimates.exact(sizes[np.argmax(beyond <= delta * (1 + 1e-9))])

    def centred_tail(self, delta: float) -> Estimate:
        """The same for X − EX. The limits allow for the error in EX."""
        tail, centre = self.centred.tail(delta), self.mean()
        shift = max(centre.high - centre.value, centre.value - centre.low)
        return replace(tail, low=tail.low - shift, high=tail.high + shift)

    def chance_beyond(self, t: float) -> Estimate:
        """P(|X| > t)."""
        return replace(self, values=(np.abs(self.values) > t).astype(float), ceiling=1.0).mean()

    @cached_property
    def band(self) -> tuple["Law", "Law"]:
        """Laws that are stochastically below and above that of |X|, each up to `LIMIT_ERROR`.

        They bound every norm at once. The upper one puts at the ceiling what no draw rules out.
        """
        if self.is_exact:
            return self, self
        ordered = np.sort(np.abs(self.values.reshape(len(self.values), -1)[:, 0]))
        mass = _band_mass(len(ordered))
        return Law(np.append(0, ordered), mass[::-1]), Law(np.append(ordered, self.ceiling), mass)

    @cached_property
    def jackknife(self) -> list["Law"]:
        """The law without each group of draws in turn."""
        if self.is_exact:
            return [self] * JACKKNIFE_GROUPS
        groups = np.arange(len(self.values)) % JACKKNIFE_GROUPS
        return [replace(self, values=self.values[groups != g]) for g in range(JACKKNIFE_GROUPS)]


def check_sizes(sizes: FoldSizes) -> None:
    for n, k in sizes:
        if n % k:
            raise ValueError(f"sizes: the paper needs k to divide n, but n = {n} and k = {k}")


def functional(function: Callable[..., float], *laws: Law) -> Estimate:
    """A function of laws that never falls as a magnitude grows, such as a bound of norms."""
    value = function(*laws)
    if all(law.is_exact for law in laws):
        return estimates.exact(value)
    low, high = (function(*side) for side in zip(*(law.band for law in laws), strict=True))
    others = [function(*group) for group in zip(*(law.jackknife for law in laws), strict=True)]
    stderr = float(np.sqrt((JACKKNIFE_GROUPS - 1) * np.var(others)))
    return Estimate(value, stderr, min(low, value), max(high, value))


def rounded_up(values: np.ndarray) -> np.ndarray:
    """Magnitudes, raised by at most 0.1% so that few are distinct. For right sides only."""
    return np.minimum(np.exp(_log_steps(values) / 1000), 1)


def rounded_law(values: np.ndarray, mass: np.ndarray) -> Law:
    """The law of `rounded_up`, with equal values merged. Counting them spares a long sort."""
    steps, is_zero = _log_steps(values), values == 0
    by_depth = np.bincount(-np.minimum(steps[~is_zero], 0).astype(np.intp), mass[~is_zero])
    sizes = np.exp(-np.arange(len(by_depth)) / 1000)
    return Law(*Law(np.append(sizes, 0), np.append(by_depth, mass[is_zero].sum())).magnitudes)


def _log_steps(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.ceil(np.log(np.abs(values)) * 1000)


@cache
def _band_mass(count: int) -> np.ndarray:
    """Probabilities for the order statistics and the ceiling, by a union bound over ranks."""
    ranks = np.arange(1, count + 1)
    surely_below = stats.beta.ppf(LIMIT_ERROR / count, ranks, count + 1 - ranks)
    return np.diff(surely_below, prepend=0, append=1)


@dataclass(frozen=True)
class Coefficients:
    """What the bounds are made of. Each comment names the law's q-norm, or its mean."""

    n: int
    k: int
    drop_fold: Law  # β_q(n, m)
    drop_second_fold: Law | None  # β_q(n − m, m), which needs k ≥ 3
    drop_row: Law  # β_q(n, 1)
    risk_change: Law  # ρ_q = ‖R(h₋ᵢ) − R(h)‖_q
    mean_risk_change: Law  # ρ̄_q, the same for the mean over folds
    loss_variance: Law  # its mean is s², the variance of the loss of h₋ᵢ on a fresh row
    interaction: Law  # its mean is γ²: see docs/repair.md


@dataclass(frozen=True)
class Errors:
    """The estimate and its target, on the same outcomes."""

    cv: Law
    risk: Law


@dataclass(frozen=True)
class FoldEffects:
    """How the estimate Z = CV depends on one fold."""

    holdout: Law  # the error of h₋ᵢ on fold i
    holdout_gap: Law  # the same, less R(h₋ᵢ)
    cv_gap: Law  # the mean of that gap over folds
    spread: Law  # the error on fold i, less Z
    resampling: Law  # k times its mean is E V of Theorem 1
    deletion: Law | None  # Z − Z₋ᵢ of equation 8, which needs k ≥ 3
    replace_row: Law  # the change in the loss of h₋ᵢ when one training row is replaced
    row_risk_change: Law  # R(h) less the risk without one row
