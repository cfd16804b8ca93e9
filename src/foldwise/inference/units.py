"""The sampling error of a mean, where rows, or groups of them, are the independent units."""

import numpy as np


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
