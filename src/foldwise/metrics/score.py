"""What every score offers: its value on a sample, and each row's first-order effect on it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import describe
from foldwise.metrics import losses
from foldwise.metrics.losses import Loss, Response


@dataclass(frozen=True)
class Request:
    """A scorer taken apart: `sign` times ``function(y, output of response, **options)``.

    Where there are two classes, `positive` is the position of the one that it is about.
    """

    name: str
    label: str
    function: Any
    options: dict[str, Any]
    sign: int
    response: Response
    classes: np.ndarray | None
    positive: int = 1

    @property
    def about(self) -> dict[str, Any]:
        """The fields that every Score takes from its request."""
        return {field: getattr(self, field) for field in ("name", "label", "response", "classes")}

    def is_for(self, function: Any, *known: str) -> bool:
        """Whether it calls this function with none but the known options."""
        return self.function is function and self.options.keys() <= set(known)


class Threshold(NamedTuple):
    """Of two classes, the one at `position` is predicted from this probability of it upwards."""

    probability: float
    position: int = 1

    def labels(self, probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
        is_called = probabilities[:, self.position] >= self.probability
        return classes[np.where(is_called, self.position, 1 - self.position)]


@dataclass(frozen=True)
class HeldOut:
    """Outputs laid out as `Plan.entries`: column 0 of `predictions` is the k-fold one.

    ``columns[i, j]`` is the column in which fold i is tested without fold j too, or -1 if none is.

    The weights have mean 1; times `weight_unit`, they are the user's. `groups` numbers the sets of
    rows that depend on each other.
    """

    y: np.ndarray
    predictions: np.ndarray
    fold: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None = None
    columns: np.ndarray | None = None
    weight_unit: float = 1.0
    in_time_order: bool = False

    @property
    def own(self) -> np.ndarray:
        """The ordinary k-fold predictions."""
        return self.predictions[:, 0]

    @property
    def user_weights(self) -> np.ndarray:
        return self.weights * self.weight_unit

    @property
    def has_further_fits(self) -> bool:
        return self.predictions.shape[1] > 1

    def comparable(self) -> "HeldOut":
        """The outputs by which any two rows can be ranked, laid out for `Comparisons`.

        If each two folds were left out together, column j is from the fit that lacks fold j too.
        If not, all rows form one fold, with each fit's level taken out where it can be measured.
        """
        if self.columns is None or not self.has_further_fits:
            return replace(self, fold=np.zeros_like(self.fold))
        if (self.columns >= 0).all():
            rows = np.arange(len(self.fold))[:, None]
            return replace(self, predictions=self.predictions[rows, self.columns[self.fold]])
        levelled = self.own - _levels(self.predictions, self.fold, self.columns)[self.fold]
        return replace(self, predictions=levelled[:, None], fold=np.zeros_like(self.fold))


def _levels(outputs: np.ndarray, fold: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """How far leaving out each fold shifts all outputs, as when it lowers the share of a class.

    A further fit is shifted by each fold that it lacks, in inverse proportion to the rows that are
    left. Its median shift from a fold's own fit, on that fold's rows, is so one linear equation.
    """
    n, sizes, equations, shifts = len(fold), np.bincount(fold, minlength=len(columns)), [], []
    for number in np.flatnonzero(sizes):
        tested, own_columns = outputs[fold == number].astype(float), columns[number]
        is_own = own_columns == 0
        for column in range(1, own_columns.max() + 1):
            dropped = is_own | (own_columns == column)
            equations.append(dropped * (n - sizes) / max(n - sizes @ dropped, 1) - is_own)
            shifts.append(np.median(tested[:, column] - tested[:, 0], axis=0))
    return np.linalg.pinv(np.array(equations)) @ np.array(shifts)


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
    about_class : bool
        Whether it depends on which of two classes is the positive one.
    threshold : Threshold or None
        For a score of labels: how they follow from the probabilities, in place of `predict`.
    """

    name: str
    label: str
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
    about_class: bool = False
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
            label=describe(name) if is_named else f"mean {name}",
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
            root = np.average(table[:, 0], weights=held_out.weights) ** 0.5
            table = (root + table / root) / 2 if root > 0 else np.sqrt(table)
        return Linearised(table)


def class_totals(name: str, classes: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight of each class, for a score that needs rows of every class."""
    totals = np.bincount(np.searchsorted(classes, y), weights, len(classes))
    if not totals.all():
        raise ValueError(
            f"{name} is undefined: no tested row of positive weight has class "
            f"{classes.tolist()[totals.argmin()]!r}"
        )
    return totals
