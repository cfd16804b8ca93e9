"""Sources of rows whose true risk can be known."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.cv.rows import Features, take
from foldwise.metrics.losses import Task


@dataclass(frozen=True)
class Draw:
    """A training sample in the first `n` rows, followed by test rows.

    With `exhaustive`, the test rows are the whole population, and their mean loss is the risk.
    """

    X: Features
    y: np.ndarray
    n: int
    exhaustive: bool = False

    @property
    def test_rows(self) -> np.ndarray:
        return np.arange(self.n, len(self.y))


class Distribution(ABC):
    """A source of rows."""

    task: Task

    @abstractmethod
    def sample(self, n: int, rng: np.random.Generator) -> tuple[Features, np.ndarray]:
        """Draw n rows."""

    def draw(self, n: int, test_size: int, rng: np.random.Generator) -> Draw:
        """Draw a training sample, and the test rows that measure a model's risk."""
        X, y = self.sample(n, rng)
        X_test, y_test = self.sample(test_size, rng)
        return Draw(np.concatenate([X, X_test]), np.concatenate([y, y_test]), n)

    @property
    def best_risk(self) -> float | None:
        """The least error rate, or mean squared error, of any predictor, where it is known."""
        return None

    def exact_risk(self, model: Any, loss: str) -> float | None:
        """The risk of a fitted model under a named loss, where it has a closed form."""
        return None


@dataclass(frozen=True)
class Table(Distribution):
    """Samples are drawn without replacement, and the other rows measure the risk."""

    X: Features
    y: np.ndarray
    task: Task

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Features, np.ndarray]:
        if n > len(self.y):
            raise ValueError(f"cannot draw {n} rows from a table of {len(self.y)}")
        return self._rows(rng.permutation(len(self.y))[:n])

    def draw(self, n: int, test_size: int, rng: np.random.Generator) -> Draw:
        if n >= len(self.y):
            raise ValueError(f"a sample of {n} leaves no test rows in a table of {len(self.y)}")
        return Draw(*self.sample(min(n + test_size, len(self.y)), rng), n)

    def _rows(self, rows: np.ndarray) -> tuple[Features, np.ndarray]:
        return take(self.X, rows), self.y[rows]


class Population(Table):
    """Samples are drawn with replacement: they are i.i.d., and the whole table gives the risk."""

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Features, np.ndarray]:
        return self._rows(rng.integers(len(self.y), size=n))

    def draw(self, n: int, test_size: int, rng: np.random.Generator) -> Draw:
        rows = np.concatenate([rng.integers(len(self.y), size=n), np.arange(len(self.y))])
        return Draw(*self._rows(rows), n, exhaustive=True)
