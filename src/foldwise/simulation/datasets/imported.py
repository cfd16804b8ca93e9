"""A user's own distribution, which the config names as ``module:object``."""

from importlib import import_module
from typing import Any

import numpy as np

from foldwise.seeds import stream
from foldwise.simulation.config import checked
from foldwise.simulation.datasets import Distribution

TRIAL_ROWS = 20


def load(reference: str, params: dict[str, Any]) -> Distribution:
    """Call the class or function with the `params`, and try the distribution that it returns."""
    module, _, name = reference.partition(":")
    try:
        make = getattr(import_module(module), name)
        distribution = make(**checked(make, params))
        _check(distribution)
    except Exception as error:
        raise ValueError(f"cannot use the distribution {reference!r}: {error}") from error
    return distribution


def _check(distribution: object) -> None:
    if not isinstance(distribution, Distribution):
        raise TypeError("it must be a subclass of foldwise.simulation.datasets.Distribution")
    if getattr(distribution, "task", None) not in ("classification", "regression"):
        raise ValueError("its task must be 'classification' or 'regression'")
    (X, y), again = (distribution.sample(TRIAL_ROWS, stream(0, "trial")) for _ in range(2))
    are_arrays = isinstance(X, np.ndarray) and isinstance(y, np.ndarray)
    if not are_arrays or X.ndim != 2 or (len(X), *y.shape) != (TRIAL_ROWS, TRIAL_ROWS):
        raise ValueError("sample(n, rng) must return NumPy arrays of shapes (n, features) and (n,)")
    if not np.array_equal(X, again[0], equal_nan=True) or not np.array_equal(y, again[1]):
        raise ValueError("sample(n, rng) must draw from rng alone, so that a run can be repeated")
