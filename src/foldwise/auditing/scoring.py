"""The loss and the scores of each model, from one set of fits, and those of the best constant."""

import math
import warnings
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn import metrics

from foldwise.auditing.data import Data
from foldwise.cv.problem import Options
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import option, quote
from foldwise.inference.influences import Influences, influences_of, influences_of_all
from foldwise.inference.predictions import Predictions, scores_of
from foldwise.metrics.losses import Response
from foldwise.metrics.score import Score

_QUANTILES = np.linspace(0, 1, 41)
_MOST_CLASSES_TRIED = 50
_OF_NUMBERS = ["neg_root_mean_squared_error", "neg_mean_absolute_error", "r2"]
_OF_CLASSES = ["balanced_accuracy", "f1_macro"]
CONFIDENCES: tuple[Response, ...] = ("predict_proba", "decision_function")
OF_ONE_CLASS: dict[str, Callable] = {
    "f1": metrics.f1_score,
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "jaccard": metrics.jaccard_score,
    "average_precision": metrics.average_precision_score,
}


@dataclass(frozen=True)
class Scored:
    """A model's influence values. `judged` is of the first score asked for, else of the loss.

    `undefined` says why each default score that is missing could not be computed.
    """

    loss: Influences
    scores: dict[str, Influences]
    judged: Influences
    undefined: list[Diagnostic]


class Baseline(NamedTuple):
    """The influence values of the best constant prediction, and its name in a sentence."""

    values: Influences
    rule: str


def positive_class(data: Data, scoring: Any = None) -> Any:
    """Of two classes, the one that scores such as F1 speak of: a rare one, else 1, else the last.

    A score that was asked for keeps scikit-learn's choice, the class 1, wherever there is one.
    A user's own scorers make their own choice, so with those there is none.
    """
    classes = np.unique(data.y).tolist() if data.task == "classification" else []
    if len(classes) != 2 or (scoring is not None and _names(scoring) is None):
        return None
    scarce = data.rare_classes.index.tolist()
    if 1 in classes and (scoring is not None or not scarce):
        return classes[classes.index(1)]
    return scarce[0] if scarce else classes[-1]


def with_positive_class(data: Data) -> Data:
    """Let the threshold, and the names of scores such as F1, speak of `positive_class`."""
    scoring, threshold = data.options.scoring, data.options.threshold
    if scoring is None and threshold is not None:
        raise ValueError(
            f"{option('threshold')} needs {option('scoring')}, with a score of labels such as "
            "recall, specificity or net_benefit"
        )
    names, positive = _names(scoring), positive_class(data, scoring)
    if names is not None:
        scoring = named_scorers(names, positive)
    return replace(data, options=replace(data.options, scoring=scoring))


def _names(scoring: Any) -> Sequence[str] | None:
    """None unless the scores are all given by scikit-learn's names."""
    names = [scoring] if isinstance(scoring, str) else scoring
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        return names
    return None


def wanted_scores(data: Data, responses: Collection[Response]) -> Options:
    """The scores asked for, or else those that suit the task and a model with these methods."""
    scoring = data.options.scoring
    if scoring is None:
        scoring = _defaults(data, can_rank=any(method in responses for method in CONFIDENCES))
    return Options(scoring, threshold=data.options.threshold)


def score_all(models: dict[str, Predictions], data: Data) -> dict[str, Scored]:
    """The loss and the scores of each model, from its predictions."""
    asked: dict[str, dict[str, Influences]] = {name: {} for name in models}
    if data.options.scoring is not None:
        scores = [scores_of(model, wanted_scores(data, ())) for model in models.values()]
        for key in scores[0]:
            found = influences_of_all(models, [own[key] for own in scores])
            for name, each in zip(models, found, strict=True):
                asked[name][key] = each
    return {name: _scored(model, asked[name], data) for name, model in models.items()}


def _scored(model: Predictions, asked: dict[str, Influences], data: Data) -> Scored:
    (loss,) = scores_of(model, Options(loss=data.options.loss)).values()
    risk = influences_of(model, loss)
    if asked:
        return Scored(risk, asked, next(iter(asked.values())), [])
    defaults, undefined = {}, []
    for score in scores_of(model, wanted_scores(data, model.outputs)).values():
        try:
            defaults[score.name] = influences_of(model, score)
        except ValueError as error:
            undefined.append(Diagnostic("undefined", f"Left out a score, since {error}."))
    return Scored(risk, defaults, risk, undefined)


def loss_baseline(model: Predictions, score: Score) -> Baseline:
    """The best constant under a score or a loss, on the model's rows and folds."""
    plan, y = model.plan, model.y[model.plan.rows]
    weights = np.ones(len(y)) if model.weights is None else model.weights[plan.rows]
    constant = best_constant(
        y, model.classes, score.response, weights, lambda guess: -score.value(y, guess, weights)
    )
    outputs = {score.response: constant.for_rows(len(plan.splits.scored.rows))}
    return Baseline(influences_of(replace(model, outputs=outputs), score), constant.rule)


def score_baseline(model: Predictions, score: Score) -> Baseline | None:
    """None for a score that no constant has, such as a correlation, or that has an ideal value."""
    if score.target is None:
        with suppress(ValueError):
            return loss_baseline(model, replace(score, threshold=None))
    return None


def _defaults(data: Data, can_rank: bool) -> dict[str, Any]:
    positive = positive_class(data)
    if positive is None:
        names = _OF_NUMBERS if data.task == "regression" else _OF_CLASSES
    elif len(data.rare_classes):
        ranking = ["roc_auc", "average_precision"] if can_rank else []
        names = ["balanced_accuracy", *ranking, "precision", "recall"]
    else:
        names = ["balanced_accuracy", "roc_auc", "f1"] if can_rank else ["balanced_accuracy", "f1"]
    return named_scorers(names, positive)


def named_scorers(names: Sequence[str], positive: Any) -> dict[str, Any]:
    scorers: dict[str, Any] = {name: name for name in names}
    if positive is not None:
        for name in scorers.keys() & OF_ONE_CLASS.keys():
            methods = CONFIDENCES[::-1] if name == "average_precision" else "predict"
            scorers[name] = metrics.make_scorer(
                OF_ONE_CLASS[name], response_method=methods, pos_label=positive
            )
    return scorers


class Constant(NamedTuple):
    """One row's prediction, and its name in a sentence."""

    value: Any
    rule: str

    def for_rows(self, n: int) -> np.ndarray:
        return np.repeat([self.value], n, axis=0)


def best_constant(
    y: np.ndarray,
    classes: np.ndarray | None,
    response: Response,
    weights: np.ndarray | None,
    cost: Callable[[np.ndarray], float],
) -> Constant:
    """The constant whose predictions for all rows have the least `cost`.

    It is chosen on all rows. Cross-validated, it would be too easy to beat: where classes are even,
    the commonest among the training rows is the rarest in the fold.

    >>> y = np.arange(11.0)
    >>> pinball = lambda p: np.maximum(0.8 * (y - p), 0.2 * (p - y)).mean()
    >>> best_constant(y, None, "predict", None, pinball).rule
    'the value 8'
    """

    def cost_of(constant: Constant) -> float:
        """A constant for which the cost is undefined is no candidate."""
        try:
            with warnings.catch_warnings(action="ignore"):
                found = cost(constant.for_rows(len(y)))
        except ValueError:
            return math.inf
        return found if math.isfinite(found) else math.inf

    if classes is None:
        candidates = _numbers(y, weights, cost_of)
    else:
        shares = np.bincount(np.searchsorted(classes, y), weights, len(classes))
        candidates = _of_classes(classes, shares / shares.sum(), response)
    costs = np.array([cost_of(candidate) for candidate in candidates])
    # The usual constants come first, and keep their place against rounding error.
    return candidates[np.isclose(costs, costs.min(), rtol=1e-9, atol=0).argmax()]


def _numbers(
    y: np.ndarray, weights: np.ndarray | None, cost_of: Callable[[Constant], float]
) -> list[Constant]:
    """The mean, the median, the best of some quantiles, and the best between its neighbours."""

    def named(value: float) -> Constant:
        return Constant(value, f"the value {value:.4g}")

    grid = np.unique(np.quantile(y, _QUANTILES, weights=weights, method="inverted_cdf"))
    best = int(np.argmin([cost_of(named(value)) for value in grid]))
    low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    with np.errstate(invalid="ignore"):
        refined = minimize_scalar(
            lambda value: cost_of(named(value)),
            bounds=(low, high),
            options={"xatol": 1e-8 * (high - low)},
        )
    return [
        Constant(np.average(y, weights=weights), "the mean"),
        Constant(np.quantile(y, 0.5, weights=weights, method="inverted_cdf"), "the median"),
        named(grid[best]),
        named(refined.x),
    ]


def _of_classes(classes: np.ndarray, shares: np.ndarray, response: Response) -> list[Constant]:
    commonest, *others = np.argsort(-shares, kind="stable")[:_MOST_CLASSES_TRIED]
    rules = {commonest: "the commonest class"}
    rules |= {position: f"the class {quote(classes[position])}" for position in others}
    if response == "predict":
        return [Constant(classes[position], rule) for position, rule in rules.items()]
    if response == "decision_function":
        return [Constant(0.0 if len(classes) == 2 else np.zeros(len(classes)), "one score")]
    certain = [Constant(1.0 * (classes == classes[i]), rule) for i, rule in rules.items()]
    return [Constant(shares, "the class shares"), *certain]
