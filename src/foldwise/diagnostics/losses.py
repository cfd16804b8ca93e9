"""What the held-out losses show: wild rows, uneven weights, and how heavy their tail is.

`name_rows` turns positions among the losses into a phrase such as "rows 3 and 8", and into their
positions in the data.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import special

from foldwise.diagnostics.diagnostic import Diagnostic

NameRows = Callable[[np.ndarray], tuple[str, tuple[int, ...]]]

WILD = 100
"""A row is wild if its loss is so many times further out than those of 19 rows in 20."""
FEWEST_UNITS = 5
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


def wild_rows(distances: np.ndarray, name_rows: NameRows) -> Iterator[Diagnostic]:
    """`distances` is each row's furthest loss from the median, in any fit: two wild rows hide
    each other, until a fit drops both."""
    usual = np.quantile(distances, 0.95, method="lower")
    wild = int(np.count_nonzero(distances > WILD * usual))
    if usual and wild:
        phrase, rows = name_rows(np.argsort(-distances, kind="stable")[:wild])
        yield Diagnostic(
            "wild_rows",
            f"The loss of {phrase} is over {WILD} times as far out as is usual, and dominates the "
            "interval. Look there for a typing error, or for a code such as -999 that stands for "
            "a missing value.",
            rows,
        )


def few_units(shares: np.ndarray, unit: str) -> Iterator[Diagnostic]:
    """`shares` is each independent unit's share of the weight."""
    effective = 1 / (shares @ shares)
    if effective < FEWEST_UNITS - 1e-9:
        yield Diagnostic(
            "few_units",
            f"One {unit} holds {shares.max():.0%} of the weight, so the data are worth only about "
            f"{effective:.1f} independent {unit}s, and the interval is rough. More {unit}s would "
            "help, or more even weights in sample_weight.",
        )


def beyond_the_largest(values: np.ndarray) -> float:
    """The mean of the values that are rarer than one in this sample, or infinity if it has none.

    Generalised Pareto laws are fitted to the largest values. A sample that lacks its rare large
    values makes a heavy tail look lighter than it is. So a shape beyond the Gaussian one is raised,
    as far as the data find plausible. A few values cannot show that a tail is light.

    >>> beyond_the_largest((np.arange(1, 1000) / 1000) ** -2.0)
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
