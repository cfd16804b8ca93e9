"""The loss and the scores of each model, from one set of fits, and those of the best constant."""

import math
import re
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from foldwise.auditing.data import Data
from foldwise.cv.problem import Options
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import option, quote
from foldwise.inference.influences import Influences, influences_of, influences_of_all
from foldwise.inference.predictions import Predictions, scores_of
from foldwise.metrics.losses import Response, Task
from foldwise.metrics.score import Score

_QUANTILES = np.linspace(0, 1, 41)
_MOST_CLASSES_TRIED = 50
_OF_NUMBERS = ["neg_root_mean_squared_error", "neg_mean_absolute_error", "r2"]
_OF_CLASSES = ["balanced_accuracy", "f1_macro"]
_OF_REGRESSION = re.compile(r"mae|r?mse|r2|squared|absolute|explained_variance|.*_(error|deviance)")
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


def task_for(scoring: Any, loss: Any) -> Task | None:
    """Whoever asks only for such errors as the RMSE takes even a few whole values for numbers."""
    asked = [loss] if scoring is None else scoring if isinstance(scoring, list) else [scoring]
    is_regression = all(isinstance(name, str) and _OF_REGRESSION.fullmatch(name) for name in asked)
    return "regression" if asked and is_regression else None


def asked_scores(
    data: Data, offers: Callable[[str], bool] = lambda method: True
) -> tuple[dict[str, Score], dict[str, Score]]:
    """The loss, and the scores in `scoring`, for a model with these methods."""
    y, classes = data.y, data.problem.classes
    scores = (
        {} if data.options.scoring is None else wanted_scores(data, ()).scores(y, classes, offers)
    )
    return Options(loss=data.options.loss).scores(y, classes, offers), scores


def check_outputs(name: str, offers: Callable[[str], bool], data: Data, remedy: str) -> None:
    """Refuse a model that lacks what a score needs, in words that suit one who never saw it."""
    loss, scores = asked_scores(data)
    lacking = [each.label for each in (loss | scores).values() if not offers(each.needs)]
    try:
        asked_scores(data, offers)
    except ValueError as error:
        if data.task == "regression" or not lacking:
            raise
        raise ValueError(
            f"{name} gives no probabilities, which the {lacking[0]} needs: {remedy}"
        ) from error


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
    outputs = model.outputs
    return outputs.keys() == {"decision_function"} and outputs["decision_function"].ndim == 1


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


Constant = tuple[Any, str]
"""One row's prediction, and its name in a sentence."""


def constant_under(model: Predictions, score: Score) -> BestConstant:
    """The best constant under a score or a loss, on the model's rows and folds.

    It is chosen on all rows. Cross-validated, it would be too easy to beat: where classes are even,
    the commonest among the training rows is the rarest in the fold.
    """
    plan, y, score = model.plan, model.y[model.plan.rows], replace(score, threshold=None)
    weights = np.ones(len(y)) if model.weights is None else model.weights[plan.rows]

    def cost(value: Any) -> float:
        """A constant for which the score is undefined is no candidate."""
        try:
            with warnings.catch_warnings(action="ignore"):
                found = -score.value(y, np.repeat([value], len(y), axis=0), weights)
        except ValueError:
            return math.inf
        return found if math.isfinite(found) else math.inf

    if model.classes is None:
        candidates = _numbers(y, weights, cost)
    else:
        shares = np.bincount(np.searchsorted(model.classes, y), weights, len(model.classes))
        candidates = _of_classes(model.classes, shares / shares.sum(), score.response)
    costs = np.array([cost(value) for value, _ in candidates])
    # The usual constants come first, and keep their place against rounding error.
    value, rule = candidates[np.isclose(costs, costs.min(), rtol=1e-9, atol=0).argmax()]
    outputs = {score.response: np.repeat([value], len(plan.splits.scored.rows), axis=0)}
    return BestConstant(influences_of(replace(model, outputs=outputs), score), rule)


def _numbers(y: np.ndarray, weights: np.ndarray, cost: Callable[[Any], float]) -> list[Constant]:
    """The mean, the median, the best of some quantiles, and the best between its neighbours."""
    quantile = partial(np.quantile, y, weights=weights, method="inverted_cdf")
    grid = np.unique(quantile(_QUANTILES))
    best = int(np.argmin(list(map(cost, grid))))
    low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    with np.errstate(invalid="ignore"):
        refined = minimize_scalar(cost, bounds=(low, high), options={"xatol": 1e-8 * (high - low)})
    usual = [(np.average(y, weights=weights), "the mean"), (quantile(0.5), "the median")]
    return usual + [(value, f"the value {value:.4g}") for value in (grid[best], refined.x)]


def _of_classes(classes: np.ndarray, shares: np.ndarray, response: Response) -> list[Constant]:
    commonest, *others = np.argsort(-shares, kind="stable")[:_MOST_CLASSES_TRIED]
    rules = {commonest: "the commonest class"}
    rules |= {position: f"the class {quote(classes[position])}" for position in others}
    if response == "predict":
        return [(classes[position], rule) for position, rule in rules.items()]
    if response == "decision_function":
        return [(0.0 if len(classes) == 2 else np.zeros(len(classes)), "the same score")]
    certain = [(1.0 * (classes == classes[i]), rule) for i, rule in rules.items()]
    return [(shares, "the class shares"), *certain]
