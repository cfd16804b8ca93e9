"""What every score offers: its value on a sample, and each row's first-order effect on it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import Label, describe, quote
from foldwise.metrics import losses
from foldwise.metrics.losses import Loss, Response


@dataclass(frozen=True)
class Request:
    """A scorer taken apart: `sign` times ``function(y, output of response, **options)``."""

    name: str
    label: Label
    function: Any
    options: dict[str, Any]
    sign: int
    response: Response
    classes: np.ndarray | None

    @property
    def about(self) -> dict[str, Any]:
        """The fields that every Score takes from its request."""
        return {field: getattr(self, field) for field in ("name", "label", "response", "classes")}

    def is_for(self, function: Any, *known: str) -> bool:
        """Whether it calls this function with none but the known options."""
        return self.function is function and self.options.keys() <= set(known)

    def positive_class(self, default: Any = None) -> int:
        """The position among two classes of the one that `pos_label` names; else of the last."""
        assert self.classes is not None
        label = self.options.get("pos_label", default)
        if label is None:
            return len(self.classes) - 1
        if label not in self.classes.tolist():
            raise ValueError(
                f"{self.name} takes {label!r} as the positive class, but the classes are "
                f"{self.classes.tolist()}: name one with make_scorer(..., pos_label=...)"
            )
        return self.classes.tolist().index(label)


class Threshold(NamedTuple):
    """Of two classes, the one at `position` is predicted from this probability of it upwards."""

    probability: float
    position: int = 1

    def labels(self, probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
        is_called = probabilities[:, self.position] >= self.probability
        return classes[np.where(is_called, self.position, 1 - self.position)]


@dataclass(frozen=True)
class HeldOut:
    """``predictions[row, j]`` is from a model that saw neither the row's fold nor fold j.

    If only some pairs of folds were left out, ``measured[i, j]`` says which, and the other entries
    repeat the row's k-fold prediction. If none were, that prediction is the only column.

    The weights have mean 1; times `weight_unit`, they are the user's. `groups` numbers the sets of
    rows that depend on each other.
    """

    y: np.ndarray
    predictions: np.ndarray
    fold: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None = None
    measured: np.ndarray | None = None
    weight_unit: float = 1.0

    @property
    def own(self) -> np.ndarray:
        """The ordinary k-fold predictions."""
        return own_entries(self.predictions, self.fold)

    @property
    def user_weights(self) -> np.ndarray:
        return self.weights * self.weight_unit

    @property
    def has_pairs(self) -> bool:
        return self.predictions.shape[1] > 1

    def as_if_complete(self) -> "HeldOut":
        """Where no model left out two rows together, their own k-fold predictions stand in."""
        fold = self.fold if self.has_pairs else np.zeros_like(self.fold)
        return replace(self, fold=fold, measured=None)


def own_entries(table: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each row's k-fold entry, of a table that is laid out as `HeldOut.predictions` is."""
    return table[:, 0] if table.shape[1] == 1 else table[np.arange(len(fold)), fold]


@dataclass(frozen=True)
class Linearised:
    """A score's shortfall from its best value, written as a weighted mean of one number per row.

    `table` is laid out as the predictions are. Each number is the shortfall plus the row's
    influence on it, and plays the part of the row's loss. `extremes` are the lowest and highest
    that a row not in the sample could have, if known. If only the influences of sets of rows are
    known, `blocks` numbers the sets, and `weights` may replace the rows' own. With `is_defined`
    false, the value is a mere convention.
    """

    table: np.ndarray
    extremes: tuple[float, float] | None = None
    blocks: np.ndarray | None = None
    weights: np.ndarray | None = None
    is_defined: bool = True


@dataclass(frozen=True, kw_only=True, eq=False)
class Score(ABC):
    """A number for a whole sample. Its `value` has scikit-learn's sign: greater is better.

    The value is `best` less a shortfall, which lies from `low` to `high`.

    Attributes
    ----------
    is_loss : bool
        Whether the user reads the value negated, so that lower is better.
    is_root : bool
        Whether the shortfall is the root of a mean loss.
    pooled : bool or None
        Whether outputs of different fits may be scored together; None if that is not known.
    corrects_pooling : bool
        Whether `linearise` pools them all the same, and takes the bias out with the pair fits.
    ranks : bool
        Whether only the order of the outputs counts. Two rows are then compared under one fit.
    by_class : bool
        Whether a class counts for more than its share of the rows, as in AUC or a macro average.
    target : float or None
        For a score that can be too high as well as too low: the value that it should be near.
    threshold : Threshold or None
        For a score of labels: how they follow from the probabilities, in place of `predict`.
    """

    name: str
    label: Label
    response: Response = "predict"
    classes: np.ndarray | None = None
    best: float = 1.0
    low: float = 0.0
    high: float = math.inf
    is_loss: bool = False
    is_root: bool = False
    pooled: bool | None = True
    corrects_pooling: bool = False
    ranks: bool = False
    by_class: bool = False
    target: float | None = None
    threshold: Threshold | None = None

    @abstractmethod
    def value(self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> float:
        """The score of one prediction per row. Raises ValueError where it is undefined."""

    @abstractmethod
    def linearise(self, held_out: HeldOut) -> Linearised:
        """The table from which an interval is computed."""

    def caveats(
        self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray
    ) -> list[Diagnostic]:
        """What must be said beside `value`."""
        return []

    @property
    def needs(self) -> Response:
        """The estimator's method that must be called."""
        return self.response if self.threshold is None else "predict_proba"

    @property
    def needs_all_pairs(self) -> bool:
        """Whether every two rows must be compared, under a fit that saw neither."""
        return self.ranks

    def check_has_gains(self) -> None:
        if self.target is not None:
            raise ValueError(
                f"{self.name} should be near {self.target:g}, and is neither better high nor low, "
                "so it cannot rank models or columns. For a score of your own that cannot exceed "
                "its best value, declare that as high"
            )

    def reported(self, shortfall: float) -> float:
        """The number that the user asked for: a loss, or a score."""
        return float(shortfall - self.best if self.is_loss else self.best - shortfall)


@dataclass(frozen=True, kw_only=True, eq=False)
class MeanLoss(Score):
    """`best` less the mean of a loss per row, or less the root of that mean."""

    loss: Loss

    @classmethod
    def of(cls, loss: Loss, classes: np.ndarray | None, is_root: bool = False) -> "MeanLoss":
        """The score for a user's `loss`, which is read as it is: lower is better."""
        name = "rmse" if is_root else loss.name
        is_named = loss.function in (each.function for each in losses.NAMED.values())
        return cls(
            name=name,
            label=Label(describe(name) if is_named else f"mean {name}"),
            response=loss.response,
            classes=classes,
            best=0.0,
            low=loss.low,
            high=loss.high,
            is_loss=True,
            is_root=is_root,
            loss=loss,
        )

    def value(self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> float:
        return self.of_losses(self.loss(y, predictions, self.classes), weights)

    def of_losses(self, values: np.ndarray, weights: np.ndarray) -> float:
        mean = float(np.average(values, weights=weights / weights.max()))
        return self.best - (mean**0.5 if self.is_root else mean)

    def linearise(self, held_out: HeldOut) -> Linearised:
        n, k, *outputs = held_out.predictions.shape
        flat = held_out.predictions.reshape(n * k, *outputs)
        table = self.loss(held_out.y.repeat(k), flat, self.classes).reshape(n, k)
        if self.is_root:
            root = np.average(own_entries(table, held_out.fold), weights=held_out.weights) ** 0.5
            table = (root + table / root) / 2 if root > 0 else np.sqrt(table)
        return Linearised(table)


def class_totals(name: str, classes: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight of each class, for a score that needs rows of every class."""
    totals = np.bincount(np.searchsorted(classes, y), weights, len(classes))
    if not totals.all():
        raise ValueError(
            f"{name} is undefined: no tested row of positive weight has class "
            f"{classes[totals.argmin()].item()!r}"
        )
    return totals


def for_class(classes: np.ndarray | None, position: int) -> str:
    """Words that name the positive class, unless it is the 1 of 0 and 1."""
    assert classes is not None
    is_plain = classes.tolist() == [0, 1] and position == 1
    return "" if is_plain else f" for {quote(classes[position])}"
