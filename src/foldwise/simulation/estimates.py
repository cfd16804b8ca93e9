"""Estimates from independent draws, with standard errors and with limits fit to refute with.

Each limit is wrong with probability at most `LIMIT_ERROR`. That is small enough to share one error
budget among all settings of all statements: see `foldwise.replication.verdicts`.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from foldwise.uncertainty import Estimate

LIMIT_ERROR = 1e-6


def exact(value: float | Estimate) -> Estimate:
    """A number known up to rounding. An Estimate passes through."""
    if isinstance(value, Estimate):
        return value
    return Estimate(float(value), 0.0, float(value), float(value))


def at_least(value: float) -> Estimate:
    """A supremum of which a search found this much: as a right side, it can refute nothing."""
    return Estimate(float(value), 0.0, float(value), math.inf)


def normal(value: float, stderr: float, draws: float = math.inf) -> Estimate:
    """An estimate with a known standard error. Its Student limits are approximate."""
    margin = -special.stdtrit(draws - 1, LIMIT_ERROR) * stderr if draws > 1 else math.inf
    return Estimate(float(value), float(stderr), float(value - margin), float(value + margin))


def mean(values: ArrayLike, within: tuple[float, float] | None = None) -> Estimate:
    """The expectation. The first axis runs over independent draws; the others need not.

    Give the range `within` which a draw must lie wherever there is one. The limits then hold for
    every distribution, and so allow for a rare event that no draw showed: they are the better of
    Hoeffding's relative-entropy bound and the empirical Bernstein bound. Otherwise see `normal`.
    """
    table = np.asarray(values, dtype=float)
    draws = table.reshape(len(table), -1).mean(axis=1)
    count, value = len(draws), float(draws.mean())
    spread = float(draws.std(ddof=1)) if count > 1 else math.inf
    stderr = spread / math.sqrt(count)
    if within is None:
        return normal(value, stderr, count)
    floor, width = within[0], within[1] - within[0]
    share = min(max((value - floor) / width, 0.0), 1.0)
    log = math.log(4 / LIMIT_ERROR)
    bernstein = stderr * math.sqrt(2 * log) + 7 * width * log / (3 * max(count - 1, 1))
    low = floor + width * (1 - _entropy_limit(1 - share, count))
    high = floor + width * _entropy_limit(share, count)
    return Estimate(value, stderr, max(low, value - bernstein), min(high, value + bernstein))


def norm(values: np.ndarray, q: float) -> Estimate:
    """(E|V|^q)^(1/q), with the delta method's standard error; the axes are those of `mean`.

    The estimate never exceeds the largest value drawn. Once `effective_draws` is small, it is too
    low and so is its standard error. If every value is 0, both are 0.

    >>> round(norm(np.array([3.0, -4.0]), 2).value ** 2, 9)
    12.5
    """
    powers, scale = _scaled_powers(values, q)
    moment = mean(powers)
    if moment.value == 0:
        return moment
    value = scale * moment.value ** (1 / q)
    return normal(value, value * moment.stderr / (q * moment.value), len(values))


def effective_draws(values: np.ndarray, q: float) -> float:
    """How many draws carry the q-th moment: (Σ w)² / Σ w², where w is each draw's share of it."""
    weights = _scaled_powers(values, q)[0].reshape(len(values), -1).mean(axis=1)
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def variance(values: ArrayLike, width: float | None = None) -> Estimate:
    """The variance, from independent draws that lie in a range of this `width`."""
    draws = np.asarray(values, dtype=float)
    value = float(draws.var(ddof=1))
    stderr = float(((draws - draws.mean()) ** 2).std(ddof=1)) / math.sqrt(len(draws))
    if width is None:
        return normal(value, stderr, len(draws))
    # Maurer and Pontil's bound on the sample standard deviation.
    margin = width * math.sqrt(2 * math.log(1 / LIMIT_ERROR) / (len(draws) - 1))
    return Estimate(value, stderr, max(value**0.5 - margin, 0) ** 2, (value**0.5 + margin) ** 2)


def quantile(values: ArrayLike, level: float) -> Estimate:
    """The smallest t with P(X ≤ t) ≥ level. The limits are order statistics.

    A bound that is to hold with probability 1 − δ fails just if it is below the 1 − δ quantile.
    """
    draws = np.sort(np.asarray(values, dtype=float))
    count = len(draws)
    padded = np.concatenate([[-math.inf], draws, [math.inf]])
    below = stats.binom(count, level)
    low, high = padded[[int(below.ppf(LIMIT_ERROR)), int(below.isf(LIMIT_ERROR)) + 1]]
    # The order statistics two standard deviations of the rank to either side.
    ranks = count * level + 2 * below.std() * np.array([-1, 0, 1])
    under, value, over = padded[np.clip(np.ceil(ranks - 1e-9), 1, count).astype(int)]
    return Estimate(float(value), float(over - under) / 4, float(low), float(high))


def increasing(function: Callable[..., float], *arguments: float | Estimate) -> Estimate:
    """A function that never falls as an argument grows, such as a bound of its coefficients.

    Errors add up as if the arguments were perfectly correlated, since they may share draws.
    """
    parts = [exact(argument) for argument in arguments]
    value = float(function(*(part.value for part in parts)))
    shifted = float(function(*(part.value + part.stderr for part in parts)))
    return Estimate(
        value,
        0.0 if shifted == value else shifted - value,
        float(function(*(part.low for part in parts))),
        float(function(*(part.high for part in parts))),
    )


def smallest(parts: Sequence[Estimate]) -> Estimate:
    best = min(parts, key=lambda part: part.value)
    low, high = min(part.low for part in parts), min(part.high for part in parts)
    return Estimate(best.value, best.stderr, low, high)


def absolute(estimate: Estimate) -> Estimate:
    low, high = estimate.low, estimate.high
    return Estimate(abs(estimate.value), estimate.stderr, max(low, -high, 0.0), max(-low, high))


def exponent(sizes: ArrayLike, values: Sequence[float | Estimate]) -> Estimate:
    """The least-squares slope of log value on log size, from independent estimates.

    A value of 0 has no logarithm, and leaves the slope unknown.
    """
    parts = [exact(value) for value in values]
    centred = np.log(sizes) - np.log(sizes).mean()
    if min(part.value for part in parts) <= 0 or np.ptp(centred) == 0:
        return Estimate(math.nan, math.inf, -math.inf, math.inf)
    weights = centred / (centred @ centred)
    slope = weights @ np.log([part.value for part in parts])
    return normal(slope, math.hypot(*(weights * [part.stderr / part.value for part in parts])))


def _entropy_limit(share: float, count: int) -> float:
    """The largest expectation of a variable in [0, 1] that a sample mean of `share` allows."""

    def excess(truth: float) -> float:
        entropy = special.rel_entr(share, truth) + special.rel_entr(1 - share, 1 - truth)
        return count * entropy - math.log(2 / LIMIT_ERROR)

    top = 1 - 1e-12
    return 1.0 if share >= top or excess(top) <= 0 else optimize.brentq(excess, share, top)


def _scaled_powers(values: np.ndarray, q: float) -> tuple[np.ndarray, float]:
    """Powers of the values over the largest of them, so that a high q cannot overflow."""
    sizes = np.abs(values, dtype=float)
    scale = float(sizes.max()) or 1.0
    return (sizes / scale) ** q, scale


def root_mean_square(errors: np.ndarray) -> Estimate:
    """The RMSE over independent draws, and its standard error by the delta method.

    >>> print(root_mean_square(np.array([-2.0, 2.0])))
    2
    """
    return root_ratio(errors**2, np.ones(len(errors)))


def root_ratio(above: np.ndarray, below: np.ndarray) -> Estimate:
    """√(E above / E below) from paired draws that are not negative, and its standard error."""
    if not below.any():
        return Estimate(math.inf if above.any() else 1.0)
    if not above.any():
        return Estimate(0.0)
    value = math.sqrt(above.mean() / below.mean())
    shares = above / above.mean() - below / below.mean()
    return Estimate(value, value * shares.std() / (2 * math.sqrt(max(len(above) - 1, 1))))


def against_the_best(errors: np.ndarray, candidates: np.ndarray) -> Estimate:
    """The RMSE of `errors` over the least RMSE among the columns of `candidates`."""
    squares = candidates**2
    return root_ratio(errors**2, squares[:, squares.mean(axis=0).argmin()])


def instability(n: int, squared_changes: np.ndarray, loss_variances: np.ndarray) -> Estimate:
    """√n β₂(n, 1)/σ, where σ is the deviation of the loss on a fresh row.

    It has no unit, so it compares learners across losses. It falls as 1/√n for the sample mean,
    and stays near √2 for the nearest neighbour on random labels.
    """
    return root_ratio(n * squared_changes, loss_variances)
