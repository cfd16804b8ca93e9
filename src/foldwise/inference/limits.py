"""From influence values to limits: the estimate's squared error, and the loss's range."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from foldwise.diagnostics import over_time
from foldwise.inference.influences import Influences, Range
from foldwise.inference.plan import PERIODS
from foldwise.metrics.score import MeanLoss

PRIOR_DEVIATION = 0.4
"""That of the normal prior of a tail's shape about 0, the shape of an exponential tail."""
GAUSSIAN_SHAPE, SUSPICION = 0.15, 5
"""The shape that squared Gaussian errors seem to have, and the factor on any excess over it."""
HEAVIEST_SHAPE = 0.88
"""Near 1, the mean of the tail grows without bound, and says more of the shape than of the data."""
PLAUSIBLE = 2.5
"""A law is plausible if its log posterior is within this of the best."""
_RATES = np.geomspace(0.01, 100, 100)
"""The shapes over the scales that are tried, where the median excess is 1."""


def squared_error(values: Influences) -> float:
    """b² + max(c, 0)(k − 1)/k: what training adds to the estimate's squared error about the risk.

    A further fit leaves out s folds, and A is the increase in the mean loss of one of them. The
    mean of A is s − 1 steps of the learning curve, and one step is the bias b. Two folds share an
    error only as far as each moves the other's loss, so the covariance c of the A of one fit
    measures that of the folds' errors.

    In a gap or a ranking, c can be most of the error, and a few fits can miss it. So these also get
    var(A)/k, for the share of the pairs of folds that no fit leaves out.
    """
    plan, k = values.plan, values.plan.k
    if plan.is_test_set:
        return 0.0
    if not plan.has_further_fits:
        # Nadeau and Bengio's allowance for the overlap of the training sets.
        return sampling_variance(values.losses, values.units, values.weights) * k / (k - 1)
    totals, sizes = loss_increase(values)
    if plan.in_time_order:
        increase = np.take_along_axis(totals[0], plan.columns, axis=1)
        return _forward_bias(increase, sizes[0], plan.training_sizes, values.score.ranks) ** 2
    sets, siblings = plan.sets, plan.sets.shape[1] - 1
    totals, sizes = totals[:, sets, plan.columns[sets, np.roll(sets, 1, axis=1)]], sizes[:, sets]
    mean = totals.sum() / sizes.sum()
    deviations = (totals - mean * sizes) / sizes.mean()
    variance = np.mean(deviations**2)
    covariance = (np.mean(deviations.sum(axis=2) ** 2) / (siblings + 1) - variance) / siblings
    # A ranking score compares two rows without both of their folds, unless they share one.
    bias = mean / siblings * (2 - 1 / k if values.score.ranks else 1)
    error = bias**2 + max(covariance, 0) * (k - 1) / k
    if values.score.ranks or not values.range.has_floor:
        error += np.count_nonzero(plan.columns < 0) / (k * (k - 1)) * variance / k
    return float(error)


def loss_increase(values: Influences) -> tuple[np.ndarray, np.ndarray]:
    """For each repeat and fold: how far each column's total exceeds the first's, and the weight."""
    weights, k, totals, sizes = or_ones(values.weights, len(values.losses)), values.plan.k, [], []
    for table, fold in zip(values.table, values.plan.fold, strict=True):
        totals.append([np.bincount(fold, weights * (each - table[:, 0]), k) for each in table.T])
        sizes.append(np.bincount(fold, weights, k))
    return np.swapaxes(totals, 1, 2), np.array(sizes)


def _small_class_bias(values: Influences) -> float:
    """A held-out row is missing from its own class, and a score by class minds that.

    No further fit shows it, since they all lack that row too. A recall that rises ever more slowly
    with the m rows of its class loses from 0 to 1/m of itself. This is half of that.
    """
    if values.plan.is_test_set or not values.score.by_class or values.range.extremes is None:
        return 0.0
    return float(np.mean(1 / values.plan.class_sizes) * (values.range.high - values.mean) / 2)


def _forward_bias(
    increase: np.ndarray, sizes: np.ndarray, training_sizes: np.ndarray, ranks: bool
) -> float:
    """How much worse the models tested are than that of all rows, if risk falls as 1/rows."""
    excess = 1 / training_sizes[:-1] - 1 / training_sizes[-1]
    steps = np.maximum(excess - excess[:, None], 0)
    slope = (steps * increase).sum() / (sizes @ (steps**2).sum(axis=1))
    shares = sizes / sizes.sum()
    tested = np.maximum.outer(excess, excess) @ shares if ranks else excess
    return float(slope * (shares @ tested))


def independent_units(values: Influences, units: np.ndarray | None) -> float:
    """The effective number of these units, or of rows. Only those of the `rarest` class count."""
    weights = values.weights
    if values.rarest is not None:
        weights = values.rarest * (1.0 if weights is None else weights)
    return effective_units(len(values.losses), units, weights)


def limits(values: Influences, level: float) -> tuple[float, float]:
    """The ends of the interval for the values' mean: a loss, a score's shortfall or a gap."""
    if not values.is_defined or has_one_of_a_class(values):
        return values.range.low, values.range.high
    unit = magnitude(values)
    scaled = replace(values, table=values.table / unit, range=values.range / unit)
    if values.score.is_root:
        low, high = np.sqrt(_limits(_squared(scaled), level))
    else:
        low, high = _limits(scaled, level)
    return float(low * unit), float(high * unit)


def has_one_of_a_class(values: Influences) -> bool:
    """Whether the score rests on a single row, which has no spread to measure."""
    return values.rarest is not None and np.count_nonzero(values.rarest & values.counted) == 1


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
    if span.extremes is None and np.ptp(values.losses[values.counted]) == 0:
        # Every row has the same loss, so only rows that the sample lacks can move the mean.
        reach = _unseen_errors(values, tail)
        return max(values.mean - reach, span.low), min(values.mean + reach, span.high)
    down, up = _unseen_unit(values)
    units = effective_units(len(values.losses), values.units, values.weights)
    if not span.has_floor:  # No unseen row then allows for a small class, so Student's t must.
        units = independent_units(values, values.units)
    variance = sampling_variance(values.losses, values.units, values.weights)
    above = squared_error(values)
    below = above + _small_class_bias(values) ** 2
    falls = rises = over_time.NextPeriod(0.0, variance)
    if values.plan.in_time_order:
        worth = periods_worth(values)
        units, variance = 1 + (units - 1) * worth, variance / worth
        falls, rises = over_time.forecasts(_series(values, PERIODS), variance)
    t = -special.stdtrit(max(units - 1, 2), tail)
    low = _quantile(
        values.mean + falls.change + down / 2, falls.variance + below + down**2 / 2, -t, span
    )
    high = _quantile(
        values.mean + rises.change + up / 2, rises.variance + above + up**2 / 2, t, span
    )
    if span.is_rate or values.rarest is not None:
        reach = _unseen_errors(values, tail)
        low, high = min(low, span.high - reach), max(high, span.low + reach)
    return max(low, span.low), min(high, span.high)


def _unseen_unit(values: Influences) -> tuple[float, float]:
    """How far down and up one more row, or group, could move the mean.

    A sample that lacks the rare large losses shows both a low mean and a low variance. So each
    limit allows for half of such a unit, as Agresti and Coull's limits for a rate do. It is as
    extreme as any that was seen, or that the score allows, or that the losses' tail foretells.
    """
    span = values.range
    influences = unit_influences(values.losses, _natural_units(values), values.weights)
    down, up = influences.min(), max(influences.max(), beyond_the_largest(values))
    # A row of the rarest class could be ranked, or labelled, perfectly or at random.
    is_by_class = values.rarest is not None and span.has_floor
    if extremes := (span.low, span.error_cost) if is_by_class else span.extremes:
        lowest, highest = (np.array(extremes) - values.mean) / independent_units(values, None)
        down, up = min(down, lowest), max(up, highest)
    if span.has_floor:
        return down, up
    # A gap between two rankings has no rare large terms, and DeLong's limits hold for it.
    size = 0.0 if values.score.ranks else max(up, -down)
    return -size, size


def beyond_the_largest(values: Influences) -> float:
    """For a loss with no bound: the influence to expect of a unit beyond all that were seen."""
    span = values.range
    if not (span.has_floor and span.has_tail and math.isinf(span.high)):
        return 0.0
    # It is the tail of the units' mean losses that counts, and not that of their weights.
    units, weights = _natural_units(values), or_ones(values.weights, len(values.losses))
    totals, sizes = by_unit(values.losses * weights, units), by_unit(weights, units)
    means = totals[sizes > 0] / sizes[sizes > 0]
    # A score's influences have two tails, and only the upper one is like that of a loss.
    upper = means if isinstance(values.score, MeanLoss) else means[means >= np.median(means)]
    return (_mean_of_unseen_tail(upper) - values.mean) / len(means)


def _mean_of_unseen_tail(values: np.ndarray) -> float:
    """The mean of the values that are rarer than one in this sample, or infinity if it has none.

    Generalised Pareto laws are fitted to the largest values. A sample that lacks its rare large
    values makes a heavy tail look lighter than it is. So a shape beyond the Gaussian one is raised,
    as far as the data find plausible. A few values cannot show that a tail is light.

    >>> _mean_of_unseen_tail((np.arange(1, 1000) / 1000) ** -2.0)
    inf
    """
    count = int(min(len(values) / 2, 2.5 * len(values) ** 0.6))
    threshold = np.partition(values, -count - 1)[-count - 1]
    excess = values[values > threshold] - threshold
    if len(excess) < 2:
        return float(values.max())
    # Hill's estimate of the shape of the far tail, less its standard error.
    far = np.log(np.sort(excess)[-math.isqrt(len(values)) - 1 :] + (threshold - values.min()))
    if np.mean(far[1:] - far[0]) * (1 - 1 / math.sqrt(len(far) - 1)) >= 1:
        return math.inf
    rates = _RATES / np.median(excess)
    # Given the ratio of shape to scale, the likeliest shape has a closed form.
    shapes = np.log1p(np.outer(rates, excess)).mean(axis=1)
    posterior = len(excess) * (np.log(rates / shapes) - shapes)
    posterior -= (shapes / PRIOR_DEVIATION) ** 2 / 2
    heaviest = np.flatnonzero(posterior >= posterior.max() - PLAUSIBLE)[-1]
    best = shapes[posterior.argmax()]
    feared = max(best, SUSPICION * (best - GAUSSIAN_SHAPE), 1.5 / len(excess))
    chosen = min(heaviest, np.searchsorted(shapes[1:], min(feared, HEAVIEST_SHAPE)))
    shape, scale = min(shapes[chosen], HEAVIEST_SHAPE), shapes[chosen] / rates[chosen]
    return float(threshold + scale * (special.boxcox(len(excess), shape) + 1) / (1 - shape))


def _natural_units(values: Influences) -> np.ndarray | None:
    """Periods are cuts of our own making, so rare losses do not come a whole period at a time."""
    return None if values.plan.in_time_order and values.blocks is None else values.units


def _unseen_errors(values: Influences, tail: float) -> float:
    """What errors could cost that are so rare that a sample may well have none."""
    is_by_row = values.plan.in_time_order or (values.range.is_rate and values.range.has_tail)
    units = independent_units(values, None if is_by_row else values.units)
    return (1 - tail ** (1 / units)) * values.range.error_cost


def periods_worth(values: Influences) -> float:
    """In time order: what a period is worth, from 0 to 1, where the losses come in spells."""
    return over_time.worth(_series(values, over_time.STRETCHES), PERIODS)


def _series(values: Influences, length: int) -> np.ndarray:
    """The influences on the mean of at most so many successive stretches of time."""
    plan = values.plan
    # Rows of one block or group are alike by construction, so only periods can be compared.
    is_by_row = plan.groups is None and values.blocks is None
    times = np.asarray(plan.times)[plan.rows] if is_by_row else np.asarray(plan.units)
    times = times - times.min()
    stretches = times * min(length, times.max() + 1) // (times.max() + 1)
    return unit_influences(values.losses, stretches, values.weights)


def _quantile(mean: float, variance: float, z: float, span: Range) -> float:
    """The quantile Φ(z) of the normal, gamma or beta law with this range, mean and variance.

    A skewed law has its median short of its mean, and a very skewed one nearly all of its mass.
    Such a quantile is no limit, so on the side of the long tail the normal one is a floor.
    """
    deviation, low, high = math.sqrt(variance), span.low, span.high
    if not span.has_floor or variance == 0:
        return mean + z * deviation
    above, below = mean - low, high - mean
    if above <= 0 or below <= 0 or math.isinf(mean) or variance >= above * below:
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
    weights = or_ones(weights, len(losses))
    weighted = deviations * weights / weights.mean()
    has_weight = by_unit(weights, groups) > 0
    shares = unit_shares(len(losses), groups, weights)
    return by_unit(weighted, groups)[has_weight] * (1 - 1 / len(shares)) / (1 - shares)


def unit_shares(n: int, groups: np.ndarray | None, weights: np.ndarray | None) -> np.ndarray:
    """Each independent unit's share of the weight of n rows, in the order of `unit_influences`."""
    totals = by_unit(or_ones(weights, n), groups)
    return totals[totals > 0] / totals.sum()


def effective_units(n: int, groups: np.ndarray | None, weights: np.ndarray | None) -> float:
    """The number of equal units whose mean would be as precise: Kish's effective sample size."""
    if groups is None and weights is None:
        return n
    shares = unit_shares(n, groups, weights)
    return float(1 / (shares @ shares))


def by_unit(values: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    return values if groups is None else np.bincount(groups, values)


def or_ones(weights: np.ndarray | None, n: int) -> np.ndarray:
    return np.ones(n) if weights is None else weights
