"""Scores that are a mean loss, its root, or its ratio to the variance of the target."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics

from foldwise.metrics import losses
from foldwise.metrics.losses import Loss
from foldwise.metrics.score import HeldOut, Linearised, MeanLoss, Request, Score

FEWEST_IN_PERIOD = 3


@dataclass(frozen=True, kw_only=True, eq=False)
class Explained(Score):
    """R², or with `centred` the explained variance, which forgives a constant error.

    In time order, the target's variance is that within `periods`. The next period's level is then
    the mark to beat, as in scikit-learn's mean over splits, and a trend earns no credit.
    """

    centred: bool

    def value(
        self,
        y: np.ndarray,
        predictions: np.ndarray,
        weights: np.ndarray,
        periods: np.ndarray | None = None,
    ) -> float:
        errors = np.subtract(y, predictions, dtype=float)
        errors -= self._offset(errors, weights)
        return float(1 - (weights @ errors**2) / (weights @ self._deviations(y, weights, periods)))

    def linearise(self, held_out: HeldOut) -> Linearised:
        y, weights = held_out.y.astype(float), held_out.weights
        periods = held_out.fold if held_out.in_time_order else None
        unexplained = 1 - self.value(y, held_out.own, weights, periods)
        errors = y[:, None] - held_out.predictions - self._offset(y - held_out.own, weights)
        deviations = self._deviations(y, weights, periods)
        variance = np.average(deviations, weights=weights)
        return Linearised(unexplained + (errors**2 - unexplained * deviations[:, None]) / variance)

    def _offset(self, errors: np.ndarray, weights: np.ndarray) -> float:
        return float(np.average(errors, weights=weights)) if self.centred else 0.0

    def _deviations(
        self, y: np.ndarray, weights: np.ndarray, periods: np.ndarray | None
    ) -> np.ndarray:
        if np.ptp(y[weights > 0].astype(float)) == 0:
            raise ValueError(f"{self.name} is undefined: y is constant, so it has no variance")
        if periods is None:
            return (y - np.average(y, weights=weights)) ** 2
        # Periods with too few rows to have a variance are joined.
        periods = np.searchsorted(np.unique(periods[weights > 0]), periods, side="right") - 1
        most = np.clip(np.count_nonzero(weights) // FEWEST_IN_PERIOD, 1, periods.max() + 1)
        periods = np.maximum(periods, 0) * most // (periods.max() + 1)
        shares = weights / weights.sum()
        totals = np.bincount(periods, shares)
        deviations = (y - (np.bincount(periods, shares * y) / totals)[periods]) ** 2
        if shares @ deviations <= np.finfo(float).eps * np.var(y):
            raise ValueError(f"{self.name} is undefined: y is constant within each period")
        # Bessel's correction, for the means beyond the first.
        return deviations * (1 - shares @ shares) / (1 - shares**2 @ (1 / totals[periods]))


def _squared_log(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    if min(y.min(), predicted.min()) <= -1:
        culprit = "y" if y.min() <= -1 else "a prediction"
        raise ValueError(f"a logarithmic error is undefined: {culprit} is -1 or less in some rows")
    return (np.log1p(y, dtype=float) - np.log1p(predicted, dtype=float)) ** 2


def _percentage(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    if not y.all():
        raise ValueError(f"a percentage error is undefined: y is 0 in {(y == 0).sum()} scored rows")
    return losses.absolute(y, predicted) / np.abs(y.astype(float))


SQUARED_LOG = Loss("squared_log", _squared_log)
ERRORS: dict[Any, tuple[Loss, bool]] = {
    # function: (its loss per row, whether it takes the root of the mean)
    metrics.mean_squared_error: (losses.NAMED["squared"], False),
    metrics.root_mean_squared_error: (losses.NAMED["squared"], True),
    metrics.mean_absolute_error: (losses.NAMED["absolute"], False),
    metrics.mean_absolute_percentage_error: (Loss("percentage", _percentage), False),
    metrics.mean_squared_log_error: (SQUARED_LOG, False),
    metrics.root_mean_squared_log_error: (SQUARED_LOG, True),
}
OF_CLASSES: dict[tuple[Any, int, str], str] = {
    # (function, sign, response): the name of its loss per row
    (metrics.accuracy_score, 1, "predict"): "zero_one",
    (metrics.zero_one_loss, -1, "predict"): "zero_one",
    (metrics.log_loss, -1, "predict_proba"): "log",
    (metrics.brier_score_loss, -1, "predict_proba"): "brier",
}


def recognise(request: Request, y: np.ndarray) -> Score | None:
    # Of these, only the Brier score takes a pos_label, to no effect.
    if request.options.keys() - {"pos_label"}:
        return None
    function, classes = request.function, request.classes
    key = (function, request.sign, request.response)
    if key in OF_CLASSES and classes is not None:
        loss, is_root = losses.resolve(OF_CLASSES[key], y, classes), False
    elif request.response != "predict" or y.dtype.kind not in "biuf":
        return None
    elif function in ERRORS and request.sign < 0:
        loss, is_root = ERRORS[function]
    elif function in (metrics.r2_score, metrics.explained_variance_score) and request.sign > 0:
        return Explained(**request.about, centred=function is metrics.explained_variance_score)
    else:
        return None
    return MeanLoss(
        **request.about,
        best=1.0 if request.sign > 0 else 0.0,
        high=loss.high,
        is_root=is_root,
        loss=loss,
    )
