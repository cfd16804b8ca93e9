"""From influence values to limits: the estimate's squared error, and the loss's range."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from foldwise.inference.influences import Influences, Range
from foldwise.inference.plan import Plan

UNSEEN_GAIN = 0.3
"""The factor of `unseen_gain`, chosen on the validation's development settings."""


def squared_error(values: Influences) -> float:
    """s²/n + max(c, 0)(k − 1)/k + b², the estimated mean squared error of the k-fold estimate.

    A_ij is the increase in fold i's mean loss when fold j is dropped too. Its mean b is one step of
    the learning curve, and so the bias. Folds i and j share an error only as far as each moves the
    other's loss, so the covariance c of A_ij with A_ji is that of their errors. In time order no
    fold moves an earlier one's loss, and c is 0. For a test set, both are 0.
    """
    plan, ranks = values.plan, values.score.ranks
    variance = sampling_variance(values.losses, values.units, values.weights)
    if plan.is_test_set:
        return variance
    if not plan.has_pairs:
        # Nadeau and Bengio's allowance for the overlap of the training sets.
        return variance * (1 + plan.k / (plan.k - 1))
    increase, sizes = loss_increase(values)
    if plan.in_time_order:
        return variance + _forward_bias(increase[0], sizes[0], plan.training_sizes, ranks) ** 2
    apart = _measured_pairs(plan, sizes)
    bias = increase[apart].mean()
    covariance = ((increase - bias) * (increase.swapaxes(1, 2) - bias))[apart].mean()
    # A ranking score compares two rows without both of their folds, unless they share one.
    steps = 1 + apart.sum() / (apart.sum() + np.count_nonzero(sizes)) if ranks else 1
    k = np.count_nonzero(sizes) / plan.repeats
    return variance + max(covariance, 0) * (k - 1) / k + (steps * bias) ** 2


def unseen_gain(values: Influences) -> float:
    """The square of a gain from the last rows that a few pairs of folds could fail to show.

    A learner whose A_ij vary widely, as a booster's do, tends to gain much from more rows, and its
    b is then too noisy to show that. So the allowance is a multiple of the variance of the A_ij,
    and shrinks to 0 as the pairs that are left out become all pairs.
    """
    plan = values.plan
    if plan.measured is None:
        return 0.0
    increase, sizes = loss_increase(values)
    unmeasured = 1 - len(plan.pairs) / math.comb(plan.k, 2)
    return UNSEEN_GAIN * unmeasured * float(increase[_measured_pairs(plan, sizes)].var())


def _measured_pairs(plan: Plan, sizes: np.ndarray) -> np.ndarray:
    """For each repeat: whether A_ij is known, with i ≠ j."""
    measured = np.ones((plan.k,) * 2, bool) if plan.measured is None else plan.measured
    has_rows = (sizes[:, :, None] > 0) & (sizes[:, None, :] > 0)
    apart = measured & has_rows & ~np.eye(plan.k, dtype=bool)
    if not apart.any():
        raise ValueError("no pair of folds that is left out has rows of positive weight in both")
    return apart


def loss_increase(values: Influences) -> tuple[np.ndarray, np.ndarray]:
    """For each repeat: the matrix A of `squared_error`, and the weight of each fold."""
    weights, matrices, sizes = _or_ones(values.weights, len(values.losses)), [], []
    for table, own, fold in zip(values.table, values.by_repeat, values.plan.fold, strict=True):
        totals = [np.bincount(fold, weights * (column - own)) for column in table.T]
        sizes.append(np.bincount(fold, weights))
        matrices.append(np.transpose(totals / np.where(sizes[-1] > 0, sizes[-1], 1)))
    return np.array(matrices), np.array(sizes)


def _forward_bias(
    increase: np.ndarray, sizes: np.ndarray, training_sizes: np.ndarray, ranks: bool
) -> float:
    """How much worse the models tested are than that of all rows, if risk falls as 1/rows."""
    excess = 1 / training_sizes[:-1] - 1 / training_sizes[-1]
    steps = np.maximum(excess - excess[:, None], 0)
    slope = sizes @ (steps * increase).sum(axis=1) / (sizes @ (steps**2).sum(axis=1))
    shares = sizes / sizes.sum()
    tested = np.maximum.outer(excess, excess) @ shares if ranks else excess
    return float(slope * (shares @ tested))


def sampling_variance(
    losses: np.ndarray, groups: np.ndarray | None = None, weights: np.ndarray | None = None
) -> float:
    """s²/n: the variance of the mean loss, were the rows, or else the groups, independent.

    >>> sampling_variance(np.array([0.0, 0.0, 1.0, 1.0]), np.array([0, 0, 1, 1]))
    0.25
    """
    influences = unit_influences(losses, groups, weights)
    return float(influences @ influences * len(influences) / (len(influences) - 1))


def unit_influences(
    losses: np.ndarray, groups: np.ndarray | None, weights: np.ndarray | None = None
) -> np.ndarray:
    """How far each independent unit moves the mean: each group if there are any, else each row.

    A unit with a large share of the weight draws the mean towards itself, which hides part of its
    influence. That part is restored, as in the jackknife. Units of no weight are left out.
    """
    deviations = (losses - np.average(losses, weights=weights)) / len(losses)
    if groups is None and weights is None:
        return deviations
    weights = _or_ones(weights, len(losses))
    weighted = deviations * weights / weights.mean()
    has_weight = _by_unit(weights, groups) > 0
    shares = unit_shares(len(losses), groups, weights)
    return _by_unit(weighted, groups)[has_weight] * (1 - 1 / len(shares)) / (1 - shares)


def unit_shares(n: int, groups: np.ndarray | None, weights: np.ndarray | None) -> np.ndarray:
    """Each independent unit's share of the weight of n rows, in the order of `unit_influences`."""
    totals = _by_unit(_or_ones(weights, n), groups)
    return totals[totals > 0] / totals.sum()


def effective_units(n: int, groups: np.ndarray | None, weights: np.ndarray | None) -> float:
    """The number of equal units whose mean would be as precise: Kish's effective sample size."""
    if groups is None and weights is None:
        return n
    shares = unit_shares(n, groups, weights)
    return float(1 / (shares @ shares))


def degrees_of_freedom(values: Influences) -> float:
    """Those of Student's t for the limits. Where the floor of 2 acts, `cautions` warns."""
    return max(effective_units(len(values.losses), values.units, values.weights) - 1, 2)


def _by_unit(values: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    return values if groups is None else np.bincount(groups, values)


def _or_ones(weights: np.ndarray | None, n: int) -> np.ndarray:
    return np.ones(n) if weights is None else weights


def limits(values: Influences, level: float) -> tuple[float, float]:
    """The ends of the interval for the values' mean: a loss, a score's shortfall or a gap."""
    if not values.is_defined:
        return values.range.low, values.range.high
    unit = magnitude(values)
    scaled = replace(values, table=values.table / unit, range=values.range / unit)
    if values.score.is_root:
        low, high = np.sqrt(_limits(_squared(scaled), level))
    else:
        low, high = _limits(scaled, level)
    return float(low * unit), float(high * unit)


def magnitude(values: Influences) -> float:
    """A power of two near the largest loss. In this unit, no square overflows or vanishes."""
    largest = float(np.abs(values.table).max()) or values.range.error_cost
    return math.ldexp(0.5, math.frexp(largest)[1])


def _squared(values: Influences) -> Influences:
    """The losses whose mean has the values' mean as its root."""
    root = values.mean
    table = root * (2 * values.table - root) if root > 0 else values.table**2
    span = replace(values.range, error_cost=values.range.error_cost**2)
    return replace(values, table=table, range=span)


def _limits(values: Influences, level: float) -> tuple[float, float]:
    span, tail = values.range, (1 - level) / 2
    down, up = _agresti_coull_shift(values)
    if down == up == 0:
        low, high = _zero_variance_limits(values, tail)
    else:
        mean, variance = values.mean, squared_error(values)
        t = -special.stdtrit(degrees_of_freedom(values), tail)
        below, above = _gain_variances(values)
        low = _quantile(mean + down / 2, variance + below + down**2 / 2, -t, span)
        high = _quantile(mean + up / 2, variance + above + up**2 / 2, t, span)
        if span.is_rate or values.rarest is not None:
            low, high = _with_unseen_errors(values, low, high, tail)
    return max(low, span.low), min(high, span.high)


def _agresti_coull_shift(values: Influences) -> tuple[float, float]:
    """How far down and up one more row, or group, as extreme as any known would move the mean.

    A sample that lacks the rare large losses shows both a low mean and a low variance. So each
    limit allows for half of such a unit, as Agresti and Coull's limits for a rate do.
    """
    losses, span = values.losses[values.counted], values.range
    influences = unit_influences(values.losses, values.units, values.weights)
    down, up = (influences.min(), influences.max()) if np.ptp(losses) else (0.0, 0.0)
    if span.extremes is not None:
        lowest, highest = (np.array(span.extremes) - values.mean) / len(losses)
        down, up = min(down, lowest), max(up, highest)
    if not span.has_floor:
        up = max(up, -down)
        down = -up
    return down, up


def _gain_variances(values: Influences) -> tuple[float, float]:
    """What the low and the high limit add to the variance, where only some pairs are left out.

    More rows lower a loss. In a gap either model may gain more, so its limits share the allowance.
    """
    gain = unseen_gain(values)
    return (gain, 0.0) if values.range.has_floor else (gain / 2, gain / 2)


def _zero_variance_limits(values: Influences, tail: float) -> tuple[float, float]:
    """Every row has the same loss, so only rows that the sample lacks can move the mean."""
    reach = _unseen_share(values, values.units, tail) * values.range.error_cost
    return values.mean - reach, values.mean + reach


def _with_unseen_errors(
    values: Influences, low: float, high: float, tail: float
) -> tuple[float, float]:
    """Near an end of the range, leave the room that a sample with no error at all would leave."""
    # Periods are cuts of our own making, so errors do not come a whole period at a time.
    units = None if values.plan.in_time_order else values.units
    room = _unseen_share(values, units, tail) * values.range.error_cost
    return min(low, values.range.high - room), max(high, values.range.low + room)


def _unseen_share(values: Influences, units: np.ndarray | None, tail: float) -> float:
    """A larger share of the rows, or of the `rarest` ones, would have shown in the sample."""
    weights = values.weights
    if values.rarest is not None:
        weights = values.rarest * (1.0 if weights is None else weights)
    return 1 - tail ** (1 / effective_units(len(values.losses), units, weights))


def _quantile(mean: float, variance: float, z: float, span: Range) -> float:
    """The quantile Φ(z) of the normal, gamma or beta law with this range, mean and variance.

    A skewed law has its median short of its mean, and a very skewed one nearly all of its mass.
    Such a quantile is no limit, so on the side of the long tail the normal one is a floor.
    """
    deviation, low, high = math.sqrt(variance), span.low, span.high
    if not span.has_floor or variance == 0:
        return mean + z * deviation
    above, below = mean - low, high - mean
    if above <= 0 or below <= 0 or variance >= above * below:
        return high if z > 0 else low
    tail = max(special.ndtr(-abs(z)), np.finfo(float).tiny)
    if math.isinf(high):
        gamma = special.gammainccinv if z > 0 else special.gammaincinv
        quantile = low + gamma(above**2 / variance, tail) * variance / above
    else:
        share, size = above / (high - low), above * below / variance - 1
        beta = special.betainccinv if z > 0 else special.betaincinv
        quantile = low + (high - low) * beta(size * share, size * (1 - share), tail)
    if (z > 0) != (above < below):
        return quantile
    is_very_skewed = deviation > min(above, below)
    floor = deviation * (abs(z) if is_very_skewed else min(abs(z), 1))
    return max(quantile, mean + floor) if z > 0 else min(quantile, mean - floor)
