"""The loss and the scores of each model, from one set of fits, and those of the best constant."""

import math
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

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
LOPSIDED = 0.8
"""Where one class has this share of the rows, the error rate says little about a model."""
AT_THRESHOLD = ["balanced_accuracy", "recall", "specificity", "precision"]


@dataclass(frozen=True)
class Scored:
    """A model's influence values. `judged` ranks the models: it is a score, or else the loss.

    A marker, which only ranks the rows, has no `loss`. `undefined` says why each default score
    that is missing could not be computed.
    """

    loss: Influences | None
    scores: dict[str, Influences]
    judged: Influences
    undefined: list[Diagnostic]


class BestConstant(NamedTuple):
    """The influence values of the best constant prediction, and its name in a sentence."""

    values: Influences
    rule: str

    @property
    def is_unbeatable(self) -> bool:
        """Whether it has the best score that there is, as always saying yes has under recall."""
        return math.isclose(self.values.mean, self.values.score.low, abs_tol=1e-12)


def wanted_scores(data: Data, responses: Collection[Response], labels: bool = True) -> Options:
    """The scores asked for, or else those that suit the task and a model with these methods."""
    options = data.options
    names = options.scoring
    if names is None:
        names = _defaults(data, any(method in responses for method in CONFIDENCES), labels)
    return Options(names, threshold=options.threshold, pos_label=options.pos_label)


def _defaults(data: Data, can_rank: bool, labels: bool) -> list[str]:
    classes = data.problem.classes
    if classes is None or len(classes) != 2:
        return _OF_NUMBERS if classes is None else _OF_CLASSES
    if is_lopsided(data) or len(data.rare_classes) or not labels:
        ranking, of_labels = ["roc_auc", "average_precision"], ["precision", "recall"]
    else:
        ranking, of_labels = ["roc_auc"], ["f1"]
    return ["balanced_accuracy"] * labels + ranking * can_rank + of_labels * labels


def is_lopsided(data: Data) -> bool:
    if data.task == "regression":
        return False
    return bool(np.unique(data.y, return_counts=True)[1].max() >= LOPSIDED * len(data.y))


def is_marker(model: Predictions) -> bool:
    """Whether it is a column of numbers that rank the rows, with no point at which to cut them."""
    return model.outputs.keys() == {"decision_function"}


def score_all(models: dict[str, Predictions], data: Data, by_loss: bool) -> dict[str, Scored]:
    """The loss and the scores of each model, from its predictions.

    Unless `by_loss`, a score judges the models where the classes are lopsided.
    """
    markers = [name for name, model in models.items() if is_marker(model)]
    loss = Options(loss=data.options.loss)
    losses = {} if markers else _of_all(models, loss).popitem()[1]
    undefined: list[Diagnostic] = []
    if data.options.scoring is None:
        scores = {
            name: _default_scores(model, wanted_scores(data, model.outputs, not markers), undefined)
            for name, model in models.items()
        }
        judged = losses
        if markers or (is_lopsided(data) and not by_loss):
            for lead in ("roc_auc", "balanced_accuracy"):
                if all(lead in each for each in scores.values()):
                    judged = under(models, lead, data)
                    break
    else:
        asked = _of_all(models, wanted_scores(data, ()))
        scores = {name: {key: each[name] for key, each in asked.items()} for name in models}
        judged = next(iter(asked.values()))
    needs_labels = any(
        each.score.response == "predict" for own in scores.values() for each in own.values()
    )
    if markers and (needs_labels or data.options.loss is not None or not judged):
        raise ValueError(
            f"{quote(markers[0])} holds neither labels nor probabilities, so it can only rank the "
            f"rows. Judge each model by {option('scoring', 'roc_auc')}, or give a column of labels"
        )
    return {
        name: Scored(losses.get(name), scores[name], judged[name], undefined) for name in models
    }


def under(models: dict[str, Predictions], score: str, data: Data) -> dict[str, Influences]:
    """Each model's influence values for a score that the user did not ask for."""
    return _of_all(models, replace(wanted_scores(data, ()), scoring=score))[score]


def _of_all(models: dict[str, Predictions], wanted: Options) -> dict[str, dict[str, Influences]]:
    """By score, and then by model."""
    scores = [scores_of(model, wanted) for model in models.values()]
    return {
        key: dict(zip(models, influences_of_all(models, [own[key] for own in scores]), strict=True))
        for key in scores[0]
    }


def _default_scores(
    model: Predictions, wanted: Options, undefined: list[Diagnostic]
) -> dict[str, Influences]:
    found = {}
    for name in wanted.scoring:
        try:
            found[name] = influences_of(
                model, scores_of(model, replace(wanted, scoring=name))[name]
            )
        except ValueError as error:
            undefined.append(Diagnostic("undefined", f"Left out a score, since {error}.", (), True))
    return found


def constant_under(model: Predictions, score: Score) -> BestConstant:
    """The best constant under a score or a loss, on the model's rows and folds."""
    plan, y, score = model.plan, model.y[model.plan.rows], replace(score, threshold=None)
    weights = np.ones(len(y)) if model.weights is None else model.weights[plan.rows]
    constant = best_constant(
        y, model.classes, score.response, weights, lambda guess: -score.value(y, guess, weights)
    )
    outputs = {score.response: constant.for_rows(len(plan.splits.scored.rows))}
    return BestConstant(influences_of(replace(model, outputs=outputs), score), constant.rule)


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
        return [Constant(0.0 if len(classes) == 2 else np.zeros(len(classes)), "the same score")]
    certain = [Constant(1.0 * (classes == classes[i]), rule) for i, rule in rules.items()]
    return [Constant(shares, "the class shares"), *certain]
