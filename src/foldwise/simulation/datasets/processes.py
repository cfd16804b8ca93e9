"""Distributions that only the validation uses.

The first four are those of Schulz-Kümpel et al.'s benchmark, as its repository
slds-lmu/paper_2023_ci_for_ge simulates them.
"""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge
from scipy.special import expit, ndtr
from sklearn.datasets import make_friedman1

from foldwise.simulation.config import Count, Probability, Size
from foldwise.simulation.datasets import Distribution
from foldwise.simulation.datasets.synthetic import Sample, linear_part

SIGNALS = 5


@dataclass(frozen=True)
class BatesRegression(Distribution):
    """x is standard normal; y is the sum of its first five entries, plus standard normal noise."""

    dimension: Annotated[int, Ge(SIGNALS)] = 20
    task = "regression"

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        X = rng.standard_normal((n, self.dimension))
        return X, X[:, :SIGNALS].sum(axis=1) + rng.standard_normal(n)

    def exact_risk(self, model: Any, loss: str) -> float | None:
        if loss != "squared" or (line := linear_part(model)) is None:
            return None
        weights, intercept = line
        miss = weights - (np.arange(self.dimension) < SIGNALS)
        return float(miss @ miss + intercept**2 + 1)


@dataclass(frozen=True)
class BatesClassification(Distribution):
    """The same x; y is 1 with the logistic function of that sum. A sample is stratified."""

    dimension: Annotated[int, Ge(SIGNALS)] = 20
    task = "classification"

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        X = rng.standard_normal((n, self.dimension))
        drawn = rng.random(n) < expit(X[:, :SIGNALS].sum(axis=1))
        # Each class is the other's mirror image, so a change of sign moves a row between them.
        y = rng.permutation(n) % 2
        X[drawn != y] *= -1
        return X, y

    def exact_risk(self, model: Any, loss: str) -> float | None:
        """Given the sum, the model's output is normal. That leaves one integral, over the sum."""
        if loss != "zero_one" or (line := linear_part(model)) is None:
            return None
        weights, intercept = line
        along = weights[:SIGNALS].sum() / np.sqrt(SIGNALS)
        z = np.linspace(-8, 8, 4001)
        says_one = ndtr((along * z + intercept) / np.sqrt(weights @ weights - along**2))
        is_one = expit(np.sqrt(SIGNALS) * z)
        wrong = is_one * (1 - says_one) + (1 - is_one) * says_one
        return float(np.average(wrong, weights=np.exp(-(z**2) / 2)))


@dataclass(frozen=True)
class Friedman(Distribution):
    """Friedman's first function of ten uniform features, plus standard normal noise."""

    task = "regression"

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        return make_friedman1(n, noise=1, random_state=int(rng.integers(2**31)))


@dataclass(frozen=True)
class Chen(Distribution):
    """y depends on three of six hidden uniform values. Each shows in ten ever noisier features."""

    task = "regression"

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        hidden = rng.random((n, 6))
        first, second, third = hidden.T[:3]
        y = np.exp(4 * first) / 4 + 4 * expit(20 * second - 10) + 3 * third
        X = hidden[..., None] + np.linspace(0.01, 0.51, 10) * rng.normal(0.3, 1, (n, 6, 10))
        return X.reshape(n, -1), y + rng.normal(0, 0.2, n)


@dataclass(frozen=True)
class GaussianClasses(Distribution):
    """Unit Gaussians whose means lie on a circle of this `radius`, in the first two features.

    The classes are equally likely, unless the last has the share `rare`.
    """

    classes: Size = 2
    noise_features: Count = 3
    radius: float = 1.0
    rare: Probability | None = None
    task = "classification"

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        last = self.rare or 1 / self.classes
        y = np.where(rng.random(n) < last, self.classes - 1, rng.integers(self.classes - 1, size=n))
        angles = 2 * np.pi * y / self.classes
        X = rng.standard_normal((n, 2 + self.noise_features))
        X[:, :2] += self.radius * np.column_stack([np.cos(angles), np.sin(angles)])
        return X, y


@dataclass(frozen=True)
class BinaryFeature(Distribution):
    """x is a fair coin, and the label is x, flipped with probability `label_noise`."""

    label_noise: Probability = 0.3
    task = "classification"

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        x = rng.integers(2, size=n)
        return x[:, None].astype(float), x ^ (rng.random(n) < self.label_noise)


KINDS: dict[str, type[Distribution]] = {
    "bates_regression": BatesRegression,
    "bates_classification": BatesClassification,
    "friedman": Friedman,
    "chen": Chen,
    "gaussian_classes": GaussianClasses,
    "binary_feature": BinaryFeature,
}
