"""The bounds of Abou-Moustafa and Szepesvári 2017, exactly as printed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Norm = Callable[[np.ndarray], np.ndarray]
"""The L_q norms of one random variable, such as β_q(n, m), for an array of q that may hold ∞."""

# Every integer to 20, then steps of 5%. ∞ stands for all that follow.
ORDERS = np.append(np.unique(np.ceil(1.05 ** np.arange(156))), np.inf)
# The values of the free parameter a, 1.2% apart. Each gives a bound that the paper asserts.
SCALES = np.logspace(-4, 8, 2401)


@dataclass(frozen=True)
class Envelope:
    """Pairs (u, w) with f(q) ≤ max(√(qu), qw) for every integer q ≥ 1, from u = 0 to w = 0."""

    u: np.ndarray
    w: np.ndarray

    @property
    def variance(self) -> np.ndarray:
        """The variance factor v of Theorem 3 and Corollary 2."""
        return 4 * (1.1 * self.u + 0.73**2 * self.w**2)

    @property
    def variance_in_corollary_3(self) -> np.ndarray:
        """The same, but that w lacks its square."""
        return 4 * (1.1 * self.u + 0.73**2 * self.w)

    @property
    def scale(self) -> np.ndarray:
        """The scale parameter c."""
        return 1.46 * self.w


def envelope(growth: np.ndarray) -> Envelope:
    """Fit (u, w) to a non-decreasing f, given at `ORDERS`.

    A fit at finitely many q could understate u and w. So each value of f must fit under the
    envelope already at the first integer after the previous order, which covers all those between.
    u answers for the orders up to some point and w for the rest: each point gives one pair.
    """
    first = np.append(1, ORDERS[:-1] + 1)
    u = np.append(0, np.maximum.accumulate(growth**2 / first))
    w = np.append(np.maximum.accumulate((growth / first)[::-1])[::-1], 0)
    best = np.append(u[1:] > u[:-1], True)
    return Envelope(u[best], w[best])


def deletion_bound(count: int, beta: Norm, q: np.ndarray) -> np.ndarray:
    """count·β²_4q, the bound on ‖V_DEL‖_2q in Lemma 2 (count = k) and Lemma 4 (count = n)."""
    return count * beta(4 * np.asarray(q)) ** 2


@dataclass(frozen=True)
class Term:
    """What the bound on term I or II rests on: r = count·β₂², and Assumption 1 or 2."""

    r: float
    fit: Envelope

    @classmethod
    def of(cls, count: int, beta: Norm) -> "Term":
        """Term I from k and β(n − m, m), or term II from n and β(n, 1)."""
        r = deletion_bound(count, beta, np.array([0.5])).item()
        return cls(r, envelope(deletion_bound(count, beta, ORDERS)))

    def pi(self, a: np.ndarray) -> np.ndarray:
        """π of Theorem 4, for a column of a and every pair (u, w)."""
        return 2 * np.sqrt(self.r + a**2 * (2.2 * self.fit.u + 1.07 * self.fit.w**2))


def lemma_3(term: Term, delta: float, scales: np.ndarray = SCALES) -> float:
    """Lemma 3 for term I, and Lemma 5 for term II, at the best a and (u, w)."""
    a, log = scales[:, None], np.log(2 / delta)
    return float(np.min(4 / 3 * (1.46 * a * term.fit.w + 1 / a) * log + term.pi(a) * np.sqrt(log)))


def theorem_4(
    first: Term, second: Term, beta_2: float, delta: float, scales: np.ndarray = SCALES
) -> tuple[float, float]:
    """Theorem 4 at the best a and (u, w), and that a. `beta_2` is β₂(n, m).

    >>> stable = Term.of(10, lambda q: 0 * np.ones_like(q))
    >>> round(theorem_4(stable, stable, 0, 0.05, scales=np.array([1000]))[0], 4)
    0.0175
    """
    a, log = scales[:, None], np.log(4 / delta)
    bounds = beta_2 + sum(
        np.min(2 * (a * term.fit.w + 1 / a) * log + term.pi(a) * np.sqrt(log), axis=1)
        for term in (first, second)
    )
    return float(np.min(bounds)), float(scales[np.argmin(bounds)])


def lemma_1(mean: float, v: np.ndarray, c: np.ndarray, delta: float) -> float:
    """Lemma 1 for a V_DEL with this mean, at the best a and the best of the pairs (v, c)."""
    a, log = SCALES[:, None], np.log(2 / delta)
    return float(np.min(4 / 3 * (a * c + 1 / a) * log + 2 * np.sqrt((mean + a**2 * v / 2) * log)))


def theorem_2(cumulant: Callable[[np.ndarray], np.ndarray], slope: float) -> float:
    """Equation 3 at λ = `slope` and the best θ, from the cumulant generating function of V_DEL."""
    theta = np.geomspace(1e-4, 0.99, 40) / slope
    return float(np.min(slope * theta / (1 - slope * theta) * cumulant(slope / theta)))


def theorem_3(v: float, c: float, q: np.ndarray) -> np.ndarray:
    """The tightest of the three bounds on ‖X‖_2q in Theorem 3, for q = 1, 2, …"""
    moments = np.cumprod(8 * v * q) + np.cumprod(2 * q * (2 * q - 1) * (4 * c) ** 2)
    return moments ** (1 / (2 * q))


def kale(holdout_variance: float, beta: float, k: int) -> float:
    """The bound of Kale et al. on the variance of k-fold cross-validation, as §1 quotes it."""
    return holdout_variance / k + (1 - 1 / k) * beta * np.sqrt(holdout_variance / 2)


def sample_mean(n: int, k: int, delta: float) -> float:
    """The tail bound that §6 gives for the sample mean, up to a universal constant."""
    log = np.log(1 / delta)
    return np.sqrt(log) / (n * k) + log / n
