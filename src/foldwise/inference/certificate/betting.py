"""Limits for a weighted mean of risks, from losses in [0, 1] that arrive block by block.

Before each block, we stake something on its losses falling below, or above, a guess. Winning far
more than the true risks predict is unlikely, which limits those risks: docs/certificate-proof.md
has the proof. It holds for any stakes and guesses that depend on earlier blocks alone, so the
constants below set the width and the models' weights, never the coverage.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# Any value below 1 keeps every logarithm finite. Near 1, a single rare loss widens the limits most.
LARGEST_STAKE = 0.75
# The running mean and variance start from this many imaginary tosses of a fair coin.
PRIOR_UNITS = 2
# Before any loss is seen, the risk is expected to fall by SLOPE, give or take SLOPE_SPREAD, each
# time the training set grows by a factor e. Both are in standard deviations of a unit's loss.
SLOPE, SLOPE_SPREAD = 0.2, 0.15
# A stake that waits is not quite 0, so that some weight is staked even if every later fit fails.
SMALLEST_STAKE = 1e-6
# Steps towards the best stakes. More would hardly change the limits.
STEPS = 8
# For a plain mean, the stakes are set anew this many times.
RESTAKES = 20


@dataclass(frozen=True)
class Tally:
    """The sums over one sequence of blocks.

    `weights` holds each block's size times its stake. The other fields are sums over units: of the
    stake times the loss, and of the terms that bound the stake times the risk.
    """

    weights: np.ndarray
    loss: float
    lower: float
    upper: float


def tally(
    blocks: Sequence[np.ndarray | None], ends: np.ndarray, tail: float, *, learning: bool = True
) -> Tally:
    """Stake on each block in turn, knowing only the losses of those before it.

    Block b holds the losses of the units from ``ends[b]`` to ``ends[b + 1]``, or is None if it has
    no model. With `learning`, that model was fitted to ``ends[b]`` units; without, the risk is the
    same in every block. The stakes suit limits that may each fail with probability `tail`.
    """
    sizes = np.diff(ends)
    log_shortfall = np.log(ends[-1] / ends[:-1]) if learning else np.zeros(len(blocks))
    weights = np.zeros(len(blocks))
    loss = lower = upper = 0.0
    moments = np.zeros((3, 3))
    for b, losses in enumerate(blocks):
        if losses is None:
            continue
        # A block counts in proportion to its place, as recent models are more like the next one.
        risks, variance = forecast(moments / (ends[b] or 1), log_shortfall)
        stake = best_stakes(risks, variance, sizes, tail)[b]
        risk = min(max(risks[b], 0.0), 1.0)
        weights[b] = stake * len(losses)
        loss += stake * losses.sum()
        upper += terms(losses, stake, risk + stake * variance).sum()
        lower -= terms(losses, -stake, risk - stake * variance).sum()
        seen = np.array([np.ones(len(losses)), np.full(len(losses), log_shortfall[b]), losses])
        moments += ends[b + 1] * (seen @ seen.T)
    return Tally(weights, float(loss), float(lower), float(upper))


def forecast(moments: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, float]:
    """Every block's risk, on a line in `x` fitted to the losses so far, and a loss's variance.

    `moments` holds the weighted sums of products of 1, x and the loss y. The slope is the mean of
    its normal posterior, or 0 if that would have the learner get worse.
    """
    (count, sum_x, sum_y), (_, sum_xx, sum_xy), (_, _, sum_yy) = moments.tolist()
    mean = (sum_y + PRIOR_UNITS / 2) / (count + PRIOR_UNITS)
    variance = (sum_yy + PRIOR_UNITS / 2) / (count + PRIOR_UNITS) - mean**2
    centre = sum_x / count if count else x[0]
    precision = SLOPE_SPREAD**-2
    covariation = sum_xy - centre * sum_y + precision * SLOPE * math.sqrt(variance)
    slope = max(covariation / (sum_xx - centre * sum_x + precision), 0.0)
    return mean + slope * (x - centre), variance


def best_stakes(risks: np.ndarray, variance: float, sizes: np.ndarray, tail: float) -> np.ndarray:
    """The stakes that give the lowest upper limit, to second order, if the blocks have `risks`.

    Each is the distance by which its block's risk lies below that limit, over the variance. So a
    block whose risk lies above it waits. The limit and the stakes are found in turn.

    >>> best_stakes(np.array([0.4, 0.2, 0.2]), 0.16, np.array([200, 200, 200]), 0.025).round(2)
    array([0.  , 0.34, 0.34])
    """
    margin = math.log(1 / tail)
    if_flat = math.sqrt(2 * margin / (variance * sizes.sum()))
    stakes = np.full(len(sizes), if_flat)
    for _ in range(STEPS):
        weights = sizes * stakes
        limit = (weights @ (risks + stakes * variance / 2) + margin) / weights.sum()
        stakes = ((limit - risks) / variance).clip(SMALLEST_STAKE, LARGEST_STAKE)
    return stakes


def terms(losses: np.ndarray, stake: float, guess: float) -> np.ndarray:
    """T = wc − ln(1 + w(c − loss)), for which exp(w·risk − T) has mean at most 1."""
    return stake * guess - np.log1p(stake * (guess - losses))


def limits(tallies: Sequence[Tally], tail: float) -> tuple[float, float, float]:
    """The lower limit, the estimate and the upper limit. Each limit fails with chance ≤ `tail`.

    The tallies may come from the same units in different orders. One without weight counts too.
    """
    weight = sum(float(each.weights.sum()) for each in tallies)
    margin = len(tallies) * math.log(1 / tail)
    low = (sum(each.lower for each in tallies) - margin) / weight
    high = (sum(each.upper for each in tallies) + margin) / weight
    return max(low, 0.0), sum(each.loss for each in tallies) / weight, min(high, 1.0)


def of_a_mean(values: np.ndarray, tail: float) -> tuple[float, float, float]:
    """The `limits` for the expectation of independent values in [0, 1] with one distribution."""
    ends = block_ends(len(values), RESTAKES)
    return limits([tally(np.split(values, ends[1:-1]), ends, tail, learning=False)], tail)


def block_ends(n_units: int, k: int) -> np.ndarray:
    """The k + 1 edges of k nearly equal blocks; with fewer than k units, each is a block.

    >>> block_ends(10, 4).tolist(), block_ends(2, 4).tolist()
    ([0, 2, 5, 7, 10], [0, 1, 2])
    """
    k = min(k, n_units)
    return np.arange(k + 1) * n_units // k
