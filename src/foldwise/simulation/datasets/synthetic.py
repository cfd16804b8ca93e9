"""The synthetic distributions that a config can name by their keys in KINDS."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt, Le
from scipy.special import ndtr
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge, RidgeClassifier

from foldwise.simulation.config import Count, NotNegative, Probability
from foldwise.simulation.datasets import Distribution

Sample = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class TwoGaussians(Distribution):
    """Two unit Gaussians whose means are `separation` apart; class 1 has probability `prior`."""

    dimension: Count = 5
    separation: float = 2.0
    prior: Probability = 0.5
    task = "classification"

    @property
    def mean(self) -> np.ndarray:
        """The mean of class 1; that of class 0 is its negative."""
        return _diagonal(self.dimension) * self.separation / 2

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        y = (rng.random(n) < self.prior).astype(int)
        return rng.standard_normal((n, self.dimension)) + np.outer(2 * y - 1, self.mean), y

    @property
    def best_risk(self) -> float:
        if self.separation == 0:
            return min(self.prior, 1 - self.prior)
        half = abs(self.separation) / 2
        cut = np.log((1 - self.prior) / self.prior) / (2 * half)
        return float(self.prior * ndtr(cut - half) + (1 - self.prior) * ndtr(-cut - half))

    def exact_risk(self, model: Any, loss: str) -> float | None:
        if loss != "zero_one" or (line := linear_part(model)) is None:
            return None
        weights, intercept = line
        shift, spread = weights @ self.mean, np.linalg.norm(weights)
        missed, false_alarm = ndtr(np.array([-intercept - shift, intercept - shift]) / spread)
        return float(self.prior * missed + (1 - self.prior) * false_alarm)


@dataclass(frozen=True)
class Linear(Distribution):
    """y = w·x + noise, with standard normal x, ‖w‖ = 1 and Gaussian noise of deviation `noise`."""

    dimension: Count = 5
    noise: NotNegative = 1.0
    task = "regression"

    @property
    def best_risk(self) -> float:
        return self.noise**2

    def unit_noise(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal(n)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        X = rng.standard_normal((n, self.dimension))
        return X, X @ _diagonal(self.dimension) + self.noise * self.unit_noise(n, rng)

    def exact_risk(self, model: Any, loss: str) -> float | None:
        if loss != "squared" or (line := linear_part(model)) is None:
            return None
        weights, intercept = line
        miss = weights - _diagonal(self.dimension)
        return float(miss @ miss + intercept**2 + self.noise**2)


@dataclass(frozen=True)
class HeavyTailed(Linear):
    """The linear model with Student t noise, scaled to the same deviation."""

    degrees_of_freedom: Annotated[float, Gt(2)] = 5.0

    def unit_noise(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_t(self.degrees_of_freedom, n) * np.sqrt(1 - 2 / self.degrees_of_freedom)


@dataclass(frozen=True)
class ThresholdLabels(Distribution):
    """x is uniform on [0, 1]; the label is x > `cut`, flipped with probability `label_noise`."""

    cut: Probability = 0.5
    label_noise: Annotated[float, Ge(0), Le(0.5)] = 0.0
    task = "classification"

    @property
    def best_risk(self) -> float:
        return self.label_noise

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        x = rng.random(n)
        return x[:, None], ((x > self.cut) ^ (rng.random(n) < self.label_noise)).astype(int)

    def exact_risk(self, model: Any, loss: str) -> float | None:
        if loss != "zero_one" or (line := linear_part(model)) is None:
            return None
        (slope,), intercept = line
        apart = abs(np.clip(-intercept / slope, 0, 1) - self.cut)
        disagreement = apart if slope > 0 else 1 - apart
        return float(self.label_noise + (1 - 2 * self.label_noise) * disagreement)


@dataclass(frozen=True)
class RandomLabels(Distribution):
    """Standard normal x, and labels that are 1 with probability `p` whatever x is."""

    dimension: Count = 5
    p: Probability = 0.5
    task = "classification"

    @property
    def best_risk(self) -> float:
        return min(self.p, 1 - self.p)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        return rng.standard_normal((n, self.dimension)), (rng.random(n) < self.p).astype(int)

    def exact_risk(self, model: Any, loss: str) -> float | None:
        return 0.5 if loss == "zero_one" and self.p == 0.5 else None


@dataclass(frozen=True)
class BernoulliMean(Distribution):
    """y is 1 with probability `p`. The one feature is always 0, so every model is a constant."""

    p: Annotated[float, Ge(0), Le(1)] = 0.3
    task = "regression"

    @property
    def best_risk(self) -> float:
        return self.p * (1 - self.p)

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        return np.zeros((n, 1)), (rng.random(n) < self.p).astype(float)

    def exact_risk(self, model: Any, loss: str) -> float | None:
        return _risk_of_constant(model, loss, self.p, self.p * (1 - self.p))


@dataclass(frozen=True)
class GaussianMean(Distribution):
    """y is Gaussian. The one feature is always 0, so every model is a constant."""

    mean: float = 0.0
    noise: NotNegative = 1.0
    task = "regression"

    @property
    def best_risk(self) -> float:
        return self.noise**2

    def sample(self, n: int, rng: np.random.Generator) -> Sample:
        return np.zeros((n, 1)), rng.normal(self.mean, self.noise, n)

    def exact_risk(self, model: Any, loss: str) -> float | None:
        return _risk_of_constant(model, loss, self.mean, self.noise**2)


KINDS: dict[str, type[Distribution]] = {
    "two_gaussians": TwoGaussians,
    "linear": Linear,
    "heavy_tailed": HeavyTailed,
    "threshold": ThresholdLabels,
    "random_labels": RandomLabels,
    "bernoulli_mean": BernoulliMean,
    "gaussian_mean": GaussianMean,
}


def _diagonal(dimension: int) -> np.ndarray:
    return np.full(dimension, dimension**-0.5)


def linear_part(model: Any) -> tuple[np.ndarray, float] | None:
    """The weights and intercept of a model that is known to be linear and is not constant."""
    if type(model) not in (Lasso, LinearRegression, LogisticRegression, Ridge, RidgeClassifier):
        return None
    if not model.coef_.any() or len(getattr(model, "classes_", (0, 1))) != 2:
        return None
    return model.coef_.ravel(), float(np.ravel(model.intercept_)[0])


def _risk_of_constant(model: Any, loss: str, mean: float, variance: float) -> float | None:
    if loss != "squared":
        return None
    return float((model.predict(np.zeros((1, 1)))[0] - mean) ** 2 + variance)
