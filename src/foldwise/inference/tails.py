"""What the largest values of a sample foretell of larger ones."""

import math

import numpy as np
from scipy import special

PRIOR_SHAPE, PRIOR_DEVIATION = 0.1, 0.4
HEAVIEST_SHAPE = 0.8
"""Near 1, the mean of the tail grows without bound, and says more of the shape than of the data."""
PLAUSIBLE = 0.5
"""A law is plausible if its log posterior is within this of the best."""
_RATES = np.geomspace(0.01, 100, 200)
"""The shapes over the scales that are tried, where the median excess is 1."""


def beyond_the_largest(values: np.ndarray) -> float:
    """The mean of the values that are rarer than one in this sample, or infinity if it has none.

    Generalised Pareto laws are fitted to the largest values, and the heaviest plausible one is
    used: a sample that lacks its rare large values makes the tail look light, too.

    >>> beyond_the_largest((np.arange(1, 1000) / 1000) ** -2.0)
    inf
    """
    count = int(min(len(values) / 2, 1.5 * len(values) ** 0.6))
    threshold = np.partition(values, -count - 1)[-count - 1]
    excess = values[values > threshold] - threshold
    if len(excess) < 2:
        return float(values.max())
    rates = _RATES / np.median(excess)
    # Given the ratio of shape to scale, the likeliest shape has a closed form.
    shapes = np.log1p(np.outer(rates, excess)).mean(axis=1)
    posterior = len(excess) * (np.log(rates / shapes) - shapes)
    posterior -= ((shapes - PRIOR_SHAPE) / PRIOR_DEVIATION) ** 2 / 2
    if shapes[posterior.argmax()] >= 1:
        return math.inf
    heaviest = np.flatnonzero(posterior >= posterior.max() - PLAUSIBLE)[-1]
    shape = min(shapes[heaviest], HEAVIEST_SHAPE)
    scale = shapes[heaviest] / rates[heaviest]
    return float(threshold + scale * (special.boxcox(len(excess), shape) + 1) / (1 - shape))
