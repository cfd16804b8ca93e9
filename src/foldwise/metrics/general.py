"""Any other scorer, and `make_score`. The influences come from calling it on half-samples.

Unlike the jackknife, half-samples also suit scores that are not smooth, such as a median.
"""

import inspect
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.linalg import hadamard
from sklearn import metrics
from sklearn.metrics import make_scorer

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.metrics.auc import Comparisons
from foldwise.metrics.positive import for_class
from foldwise.metrics.score import HeldOut, Linearised, Request, Score
from foldwise.seeds import stream

HALF_SAMPLES = 128
"""A power of two. The rows are cut into at most one block fewer."""
_RANKINGS = ("roc_auc_score", "average_precision_score")
_ROW_MEANS = (
    "top_k_accuracy_score",
    "accuracy_score",
    "log_loss",
    "hinge_loss",
    "brier_score_loss",
)


@dataclass(frozen=True)
class Declaration:
    """The range of a scorer's function, its best value, and whether fits may be pooled."""

    low: float
    high: float
    best: float | None
    pooled: bool | None


def make_score(
    function: Callable[..., float],
    *,
    low: float | None = None,
    high: float | None = None,
    best: float | None = None,
    pooled: bool | None = None,
    response_method: str | tuple[str, ...] = "predict",
    **options: Any,
) -> Any:
    """Make a score of your own that declares its range, its best value, and how to compute it.

    It is a value for `scoring`, here and in scikit-learn. Results give the function's own value,
    never its negative.

    Parameters
    ----------
    function : callable
        ``(y_true, output, **options) -> number``, as for scikit-learn's `make_scorer`.
    low, high : float, optional
        The range of the function. Limits stay inside it, and a value outside it is an error.
    best : float, optional
        The ideal value. By default greater is better; with ``best=low``, lower is. With any other
        value the score should be near it, as a calibration slope should be near 1. Such a score
        gets an interval, but cannot rank models.
    pooled : bool, optional
        Whether the outputs of different fits may be scored together. That suits a rate of errors,
        and not a correlation. With False, the score is computed in each fold and averaged. By
        default both are tried, and compared.
    response_method : str or tuple of str
        The estimator's method whose output `function` gets, as for `make_scorer`.
    **options
        Passed on to `function`.

    Examples
    --------
    >>> import foldwise as fw
    >>> def sensitivity(y, predicted):
    ...     return predicted[y == 1].mean()
    >>> score = make_score(sensitivity, low=0, high=1, pooled=True)
    >>> y, predicted = [0, 1] * 20, [0, 0] + [0, 1] * 19
    >>> fw.Predictions.from_test_set(y, predict=predicted).interval(score).high <= 1
    True
    """
    if not callable(function):
        raise TypeError(f"a score must be a function, not {function!r}")
    for name, value in (("low", low), ("high", high), ("best", best)):
        if value is not None and (not isinstance(value, Real) or math.isnan(value)):
            raise TypeError(f"{name} must be a number, not {value!r}")
    if pooled not in (None, True, False):
        raise TypeError(f"pooled must be True, False or None, not {pooled!r}")
    if "greater_is_better" in options:
        raise TypeError("make_score takes no greater_is_better: for a loss, give low and best=low")
    lowest, highest = -math.inf if low is None else low, math.inf if high is None else high
    if not lowest < highest:
        raise ValueError(f"low must be below high, but they are {low} and {high}")
    if best is not None and not lowest <= best <= highest:
        raise ValueError(f"best must lie from low to high, not at {best}")
    scorer = make_scorer(
        function, response_method=response_method, greater_is_better=best != lowest, **options
    )
    scorer.declaration = Declaration(lowest, highest, best, pooled)
    return scorer


@dataclass(frozen=True, kw_only=True, eq=False)
class GeneralScore(Score):
    """`positive` is the class whose output the function gets, where there are two classes."""

    request: Request
    positive: int | None
    takes_weights: bool

    def value(self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> float:
        value = self._call(y, self._outputs(predictions), weights)
        if not self.low - 1e-9 <= self.best - value <= self.high + 1e-9:
            raise ValueError(
                f"{self.name} is {self.reported(self.best - value):.6g}, outside its declared range"
            )
        return value

    def is_sum(self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> bool:
        """Whether the score grows in step with the rows, as a total cost does."""
        once, twice = self._with_copies(y, predictions, weights, len(y), [0, 1])
        if once == 0 or not math.isclose(twice, 2 * once, rel_tol=1e-6):
            return False
        # A share of the few top rows can double by chance.
        (fourfold,) = self._with_copies(y, predictions, weights, len(y), [3])
        return math.isclose(fourfold, 4 * once, rel_tol=1e-6)

    def is_mean(self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> bool:
        """Whether it is a mean over rows: each copy of some rows then adds the same total."""
        some = len(y) // 2
        values = self._with_copies(y, predictions, weights, some, [0, 1, 2])
        first, second = np.diff(values * (weights.sum() + np.arange(3) * weights[:some].sum()))
        return not math.isclose(*values[:2]) and math.isclose(first, second, rel_tol=1e-9)

    def _with_copies(
        self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray, some: int, copies: list
    ) -> np.ndarray:
        """The score with so many further copies of the first rows."""
        outputs = self._outputs(predictions)
        samples = (np.append(np.arange(len(y)), np.arange(some).repeat(count)) for count in copies)
        return np.array([self._call(y[rows], outputs[rows], weights[rows]) for rows in samples])

    def caveats(
        self, y: np.ndarray, predictions: np.ndarray, weights: np.ndarray
    ) -> list[Diagnostic]:
        if self.request.function is metrics.max_error:
            sentence = (
                "The largest error grows with the number of rows. Neither the estimate nor an "
                "interval bounds it on new rows; a quantile of the error can be estimated."
            )
            return [Diagnostic("largest_error", sentence)]
        with warnings.catch_warnings(record=True, action="always") as caught:
            self._call(y, self._outputs(predictions), weights, quiet=False)
        messages = (" ".join(str(warning.message).split()) for warning in caught or [])
        return [
            Diagnostic("scorer", f"{self.name} warns: {text}") for text in dict.fromkeys(messages)
        ]

    def linearise(self, held_out: HeldOut) -> Linearised:
        y, fold, weights = held_out.y, held_out.fold, held_out.user_weights
        n, k, *shape = held_out.predictions.shape
        outputs = self._outputs(held_out.predictions.reshape(n * k, *shape))
        outputs = outputs.reshape(n, k, *outputs.shape[1:])
        own = outputs[:, 0]
        increase = self._loss_increase(y, outputs, fold, weights)[fold] if k > 1 else 0
        if self.ranks:
            known = held_out.comparable()
            ranked = self._outputs(known.predictions.reshape(-1, *shape)).reshape(n, -1)
            own = Comparisons(ranked, known.fold).below(np.ones(n), ties=0.5) / n
        blocks = _blocks(held_out)
        shares = np.bincount(blocks, held_out.weights) / n
        influences = self._influences(y, own, weights, blocks)
        per_row = np.divide(influences, shares, out=np.zeros_like(shares), where=shares > 0)
        per_row -= shares @ per_row
        losses = self.best - self._call(y, own, weights) - per_row[blocks]
        return Linearised(losses[:, None] + increase, blocks=blocks)

    def _loss_increase(
        self, y: np.ndarray, outputs: np.ndarray, fold: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """How much worse a row of fold i makes the score with the outputs of column j."""
        own, increase = outputs[:, 0], np.zeros((fold.max() + 1, outputs.shape[1]))
        pooled = self._call(y, own, weights)
        for i, j in np.ndindex(increase.shape):
            inside = fold == i
            if weights[inside].any() and not np.array_equal(outputs[inside, j], own[inside]):
                changed = own.copy()
                changed[inside] = outputs[inside, j]
                share = weights[inside].sum() / weights.sum()
                increase[i, j] = (pooled - self._call(y, changed, weights)) / share
        return increase

    def _influences(
        self, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray, blocks: np.ndarray
    ) -> np.ndarray:
        """Each block's effect on the score, from half-samples in an orthogonal design."""
        signs = hadamard(HALF_SAMPLES)[:, 1 : blocks.max() + 2]

        def contrasts(copies: np.ndarray) -> np.ndarray:
            samples = (np.repeat(np.arange(len(y)), counts[blocks]) for counts in copies)
            values = [self._call(y[rows], outputs[rows], weights[rows]) for rows in samples]
            return values @ signs / HALF_SAMPLES

        try:
            return contrasts((signs > 0).astype(int))
        except ValueError:
            # Some half lacks a class. Tripling one half drops no row, and has half the effect.
            return 2 * contrasts(2 + signs)

    def _outputs(self, predictions: np.ndarray) -> np.ndarray:
        """The outputs in the form that scikit-learn gives to a metric."""
        if self.positive is None:
            return predictions
        if predictions.ndim == 2:
            return predictions[:, self.positive]
        return predictions if self.positive == 1 else -predictions

    def _call(
        self, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray, quiet: bool = True
    ) -> float:
        options = self.request.options
        if not weights.all():  # A function that takes no weights can still leave rows out.
            y, outputs, weights = y[weights > 0], outputs[weights > 0], weights[weights > 0]
        try:
            if np.ptp(weights) > 0 or (weights[0] != 1 and self.takes_weights):
                options = options | {"sample_weight": weights}
            with warnings.catch_warnings(action="ignore" if quiet else "always"):
                value = self.request.function(y, outputs, **options)
        except (ValueError, TypeError, IndexError, ArithmeticError) as error:
            raise ValueError(f"{self.name} cannot be computed on these rows: {error}") from error
        except AttributeError as error:
            raise ValueError(
                f"{self.name} cannot be computed: {error}. A score gets NumPy arrays, even if y is "
                "a Series; to give each row an amount, pass sample_weight"
            ) from error
        if np.ndim(value) != 0:
            raise ValueError(f"{self.name} must return one number, not shape {np.shape(value)}")
        if not math.isfinite(value):
            raise ValueError(f"{self.name} is undefined on these rows: it returned {value}")
        return self.request.sign * float(value)


def _blocks(held_out: HeldOut) -> np.ndarray:
    """Number blocks of rows, or of whole groups, drawn at random from within the folds."""
    units = np.arange(len(held_out.y)) if held_out.groups is None else held_out.groups
    _, firsts, units = np.unique(units, return_index=True, return_inverse=True)
    count = len(firsts)
    order = np.lexsort([stream(0, "blocks").permutation(count), held_out.fold[firsts]])
    return (np.argsort(order) * min(count, HALF_SAMPLES - 1) // count)[units]


def _known(request: Request) -> dict[str, Any]:
    """The fields of a Score that the name of one of scikit-learn's own metrics tells."""
    name = getattr(request.function, "__name__", "")
    if getattr(metrics, name, None) is not request.function:
        return {}
    known: dict[str, Any] = {"pooled": None if name in _RANKINGS else True}
    if name in _ROW_MEANS:
        known["by_class"] = False
    if not request.options.get("normalize", True):
        return known
    if request.sign < 0 and name.endswith(("_error", "_loss", "_deviance")):
        known["low"] = 0.0
    elif request.sign > 0 and name.endswith("_score") and name != "mutual_info_score":
        signed = name.startswith(("d2", "r2", "explained", "adjusted", "cohen", "balanced"))
        known |= {"best": 1.0, "low": 0.0, "high": math.inf if signed else 1.0}
    return known


def _declared(request: Request, declaration: Declaration) -> dict[str, Any]:
    """The fields of a Score that `make_score` was given. The shortfall is from the range's top."""
    low, high = sorted(request.sign * end for end in (declaration.low, declaration.high))
    best = high if math.isfinite(high) else 0.0
    is_inside = declaration.best not in (None, declaration.low, declaration.high)
    return {
        "label": request.label,
        "best": best,
        "low": best - high,
        "high": best - low,
        "is_loss": request.sign < 0,
        "target": declaration.best if is_inside else None,
        "pooled": declaration.pooled,
    }


def _depends_on_order_alone(score: GeneralScore, y: np.ndarray) -> bool:
    """Whether the score of made-up outputs survives their being squeezed or stretched."""
    outputs = stream(0, "order").random(len(y))
    forms = [outputs, outputs / 1000, 1 - (1 - outputs) / 1000]
    if score.response == "decision_function":
        forms.append(outputs - 2)
    try:
        return len({score._call(y, form, np.ones(len(y))) for form in forms}) == 1
    except ValueError:
        return False


def recognise(request: Request, y: np.ndarray, declaration: Declaration | None = None) -> Score:
    parameters, positive = inspect.signature(request.function).parameters, None
    is_binary = request.classes is not None and len(request.classes) == 2
    is_averaged = (
        request.response == "predict" and request.options.get("average", "binary") != "binary"
    )
    about_class = is_binary and "pos_label" in parameters and not is_averaged
    if about_class:
        label = np.asarray(request.classes).tolist()[request.positive]
        request = replace(request, options=request.options | {"pos_label": label})
    if is_binary and request.response != "predict":
        # As in scikit-learn, a function that takes no pos_label gets the later class's output.
        positive = request.positive if about_class else 1
        if positive != request.positive and (later := for_class(request.classes, positive)):
            request = replace(request, label=f"{request.label} of the output{later}")
    unknown: dict[str, Any] = {"best": 0.0, "low": -math.inf, "pooled": None}
    unknown["by_class"] = request.classes is not None
    known = _known(request) if declaration is None else _declared(request, declaration)
    score = GeneralScore(
        **request.about | unknown | known,
        request=request,
        positive=positive,
        about_class=about_class,
        takes_weights="sample_weight" in parameters,
    )
    if positive is not None and _depends_on_order_alone(score, y):
        return replace(score, ranks=True, pooled=False)
    return score
