"""Per-row losses. A risk is the mean of one of them over fresh rows."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np

Task = Literal["classification", "regression"]
Response = Literal["predict", "predict_proba", "decision_function"]
RowLoss = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Loss:
    """A loss per row, the estimator method whose output it scores, and its range.

    Unless `response` is ``"predict"``, `function` gets each row's class as its position among the
    sorted classes, which is also the order of the probability columns. With `is_capped`, the loss
    has no bound of its own, and `high` only guards against infinity.
    """

    name: str
    function: RowLoss
    response: Response = "predict"
    low: float = 0.0
    high: float = math.inf
    is_capped: bool = False

    def __call__(
        self, y: np.ndarray, predictions: np.ndarray, classes: np.ndarray | None = None
    ) -> np.ndarray:
        if self.response != "predict":
            if classes is None:
                raise ValueError(f"loss {self.name!r} needs a classifier")
            y = np.searchsorted(classes, y)
        try:
            losses = np.asarray(self.function(y, predictions), dtype=float)
        except IndexError as error:
            raise ValueError(
                f"loss {self.name!r} failed on the output of {self.response}: {error}. If it "
                "needs another method's output, say which, as in "
                "make_loss(function, response_method='predict_proba')."
            ) from error
        if losses.shape != (len(y),):
            raise ValueError(
                f"loss {self.name!r} must return one loss per row: expected shape {(len(y),)}, "
                f"got {losses.shape}. A score of a whole sample, such as F1, AUC or R², is no "
                "mean of per-row losses: pass it as scoring=make_scorer(...)."
            )
        if not np.isfinite(losses).all():
            raise ValueError(f"loss {self.name!r} is NaN or infinite on some rows")
        if self.is_capped and classes is not None:
            cap = -np.log(_smallest(predictions))
            _warn_of_ruled_out(classes, y[losses >= cap], cap)
        return losses


def make_loss(function: RowLoss, *, response_method: Response = "predict") -> Loss:
    """Make a `loss` that scores each row's probabilities or decision values, not its prediction.

    Parameters
    ----------
    function : callable
        ``(y_true, output) -> loss per row``. Unless `response_method` is ``"predict"``, `y_true`
        holds each row's class as its position among the sorted classes, which is also the order of
        the probability columns.
    response_method : {"predict", "predict_proba", "decision_function"}
        The estimator's method whose output `function` gets.

    Examples
    --------
    >>> def doubt(y, probabilities):
    ...     return 1 - probabilities[np.arange(len(y)), y]
    >>> loss = make_loss(doubt, response_method="predict_proba")
    >>> loss(np.array(["b"]), np.array([[0.25, 0.75]]), classes=np.array(["a", "b"]))
    array([0.25])
    """
    if not callable(function):
        raise TypeError(f"a loss must be a function, not {function!r}")
    if response_method not in get_args(Response):
        choices = ", ".join(get_args(Response))
        raise ValueError(f"response_method must be one of {choices}, not {response_method!r}")
    return Loss(getattr(function, "__name__", "custom"), function, response_method, low=-math.inf)


def zero_one(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return y != predicted


def squared(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.subtract(y, predicted, dtype=float) ** 2


def capped_squared(cap: float) -> Loss:
    """The squared error over `cap`, and at most 1, for the theorems that need a bounded loss."""
    return Loss("capped squared", partial(_capped, cap), high=1.0)


def _capped(cap: float, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.minimum(squared(y, predicted) / cap, 1)


def absolute(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.abs(np.subtract(y, predicted, dtype=float))


def log(positions: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    of_truth = probabilities[np.arange(len(positions)), positions].astype(float)
    return -np.log(np.maximum(of_truth, _smallest(probabilities)))


def _smallest(probabilities: np.ndarray) -> float:
    """As in scikit-learn, a probability is at least the precision of its type."""
    return float(np.finfo(probabilities.dtype if probabilities.dtype.kind == "f" else float).eps)


def brier(positions: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Squared distance to the one-hot label; halved for two classes, as in scikit-learn."""
    n_classes = probabilities.shape[1]
    distance = ((probabilities - (positions[:, None] == np.arange(n_classes))) ** 2).sum(axis=1)
    return distance / 2 if n_classes == 2 else distance


def ramp(gamma: float) -> Loss:
    """The loss l_γ of Cheng's §5: 1 at margins up to 0, falling linearly to 0 at margin γ.

    The paper prints the breakpoint as 1, which makes the loss negative for γ < 1.

    >>> ramp(0.5).function(np.array([1, 1, 0]), np.array([2.0, 0.25, 0.25]))
    array([0. , 0.5, 1. ])
    """
    if not gamma > 0:
        raise ValueError(f"gamma must be positive, not {gamma}")
    return Loss(f"ramp({gamma:g})", partial(_ramp, gamma), "decision_function", high=1.0)


def _ramp(gamma: float, positions: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if scores.ndim != 1:
        raise ValueError("the ramp loss is defined for two classes only")
    return np.clip(1 - (2 * positions - 1) * scores / gamma, 0, 1)


def _warn_of_ruled_out(classes: np.ndarray, positions: np.ndarray, cap: float) -> None:
    if len(positions):
        warnings.warn(
            f"the model gave probability 0 to the true class of some rows (class "
            f"{classes[np.unique(positions)].tolist()}), as it must when a class is missing from "
            f"its training rows. Their log loss is capped at {cap:.1f}; loss='brier' needs no cap.",
            stacklevel=2,
        )


NAMED = {
    "zero_one": Loss("zero_one", zero_one, high=1.0),
    "squared": Loss("squared", squared),
    "absolute": Loss("absolute", absolute),
    "log": Loss("log", log, "predict_proba", high=-math.log(np.finfo(float).eps), is_capped=True),
    "brier": Loss("brier", brier, "predict_proba", high=1.0),
}

_RANKING = (
    "it compares scores from different fits, and holding a row out shifts its score away from its "
    "own class, so a pooled value is biased; use scoring='roc_auc' or 'average_precision'"
)
_POOL = "pass it as `scoring`, not as `loss`"
_NO_MEAN_OF_ROWS = {
    "rmse": "use loss='squared' and take the root, or scoring='neg_root_mean_squared_error'",
    **dict.fromkeys(["auc", "roc_auc", "average_precision"], _RANKING),
    **dict.fromkeys(["r2", "explained_variance", "f1", "precision", "recall"], _POOL),
}


def resolve(loss: str | Loss | RowLoss | None, y: np.ndarray, classes: np.ndarray | None) -> Loss:
    """Turn a user's `loss` argument into a Loss that suits the target."""
    if isinstance(loss, Loss):
        return loss
    if callable(loss):
        return make_loss(loss)
    if loss is None:
        loss = "squared" if classes is None else "zero_one"
    if not isinstance(loss, str):
        raise TypeError(f"loss must be a name or a function, not {loss!r}")
    if loss in _NO_MEAN_OF_ROWS:
        raise ValueError(f"{loss!r} is no mean of per-row losses: {_NO_MEAN_OF_ROWS[loss]}")
    if loss not in NAMED:
        raise ValueError(f"unknown loss {loss!r}: choose from {', '.join(NAMED)}, or a function")
    if loss in ("squared", "absolute"):
        if y.dtype.kind not in "biuf":
            raise ValueError(f"loss {loss!r} needs a numeric target")
    elif classes is None:
        raise ValueError(f"loss {loss!r} needs a classifier")
    elif loss == "brier" and len(classes) > 2:
        return Loss("brier", brier, "predict_proba", high=2.0)
    return NAMED[loss]
