"""From a user's `scoring` or `loss` to scores.

Any scorer works through `general`. To give one exact influences, add it to its family's module.
"""

import difflib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, get_args

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from foldwise.display.wording import Label, describe, option
from foldwise.metrics import auc, calibration, confusion, general, losses, means
from foldwise.metrics.losses import Response
from foldwise.metrics.score import MeanLoss, Request, Score, Threshold, for_class

FAMILIES = (means, confusion, auc)
OF_LABELS = ("accuracy", "balanced", "f1", "fbeta", "jaccard", "matthews", "precision", "recall")
OWN_SCORES: dict[str, tuple[Response, Callable[[Request, Threshold | None], Score]]] = {
    "specificity": ("predict", confusion.specificity),
    "net_benefit": ("predict", confusion.net_benefit),
    "calibration_slope": ("predict_proba", calibration.slope),
    "calibration_intercept": ("predict_proba", calibration.intercept),
}
"""The scores, all for two classes, that scikit-learn has no name for."""


@dataclass(frozen=True)
class OwnScorer:
    """One of `OWN_SCORES`, and its positive class if that is not the usual one."""

    name: str
    pos_label: Any = None


def scores_for(
    scoring: Any,
    loss: Any,
    y: np.ndarray,
    classes: np.ndarray | None,
    offers: Callable[[str], bool],
    threshold: Any = None,
) -> dict[str, Score]:
    """The scores that a user's `scoring` or `loss` names. `offers` tells the model's methods."""
    if threshold is not None:
        threshold = _as_threshold(threshold, classes, offers("predict_proba"))
    if scoring is not None:
        if loss is not None:
            raise ValueError("give either scoring or loss, not both")
        return _resolve(scoring, y, classes, offers, threshold)
    row_loss = losses.resolve(without_root(loss), y, classes)
    if not offers(row_loss.response):
        raise ValueError(f"loss {row_loss.name!r} needs {row_loss.response}, which the model lacks")
    score = MeanLoss.of(row_loss, classes, is_root=without_root(loss) is not loss)
    return {score.name: _at_threshold(score, threshold)}


def requested_metadata(scoring: Any) -> set[str]:
    """The metadata that the scorers ask for with `set_score_request`."""
    listed = scoring.values() if isinstance(scoring, Mapping) else scoring
    requests = (
        scorer.get_metadata_routing().score.requests
        for scorer in (listed if is_several(scoring) else [scoring])
        if hasattr(scorer, "set_score_request")
    )
    aliases = (pair for each in requests for pair in each.items())
    return {name if alias is True else alias for name, alias in aliases if alias}


def without_root(loss: Any) -> Any:
    """A user's `loss` as a loss per row: for the RMSE, the one whose mean it is the root of."""
    return "squared" if isinstance(loss, str) and loss == "rmse" else loss


def one_or_several(results: dict[str, Any], scoring: Any) -> Any:
    """The results by name for a list or dict of scores, and else the one result."""
    return results if is_several(scoring) else next(iter(results.values()))


def is_several(scoring: Any) -> bool:
    """Whether results come as a dict by name."""
    return isinstance(scoring, list | tuple | set | Mapping)


def _resolve(
    scoring: Any,
    y: np.ndarray,
    classes: np.ndarray | None,
    offers: Callable[[str], bool],
    threshold: Threshold | None,
) -> dict[str, Score]:
    if isinstance(scoring, Mapping):
        named = list(scoring.items())
    else:
        listed = sorted(scoring, key=_name) if isinstance(scoring, set) else scoring
        named = [(_name(one), one) for one in (listed if is_several(scoring) else [scoring])]
    if not named:
        raise ValueError("scoring is empty: name at least one score")
    scores: dict[str, Score] = {}
    for name, scorer in named:
        if name in scores:
            raise ValueError(f"scoring holds {name!r} twice: give a dict to name each score")
        if isinstance(scorer, str) and scorer in OWN_SCORES:
            scorer = OwnScorer(scorer)
        if isinstance(scorer, OwnScorer):
            score = _own_score(name, scorer, classes, offers, threshold)
        else:
            request = _take_apart(name, scorer, classes, offers)
            declaration = getattr(scorer, "declaration", None)
            found = (family.recognise(request, y) for family in FAMILIES if declaration is None)
            score = next(filter(None, found), None) or general.recognise(request, y, declaration)
        scores[name] = _at_threshold(score, threshold)
    return scores


def _own_score(
    name: str,
    scorer: OwnScorer,
    classes: np.ndarray | None,
    offers: Callable[[str], bool],
    threshold: Threshold | None,
) -> Score:
    response, build = OWN_SCORES[scorer.name]
    if classes is None:
        raise ValueError(f"{name} needs a classifier, and this estimator is none")
    if len(classes) != 2:
        raise ValueError(f"{name} is for two classes, but y has {len(classes)}")
    if not offers(response):
        raise ValueError(f"{name} needs {response}, which this model does not give")
    options = {} if scorer.pos_label is None else {"pos_label": scorer.pos_label}
    request = Request(name, Label(describe(scorer.name)), None, options, 1, response, classes)
    return build(request, threshold)


def _name(scorer: Any) -> str:
    if isinstance(scorer, str):
        return scorer
    function = getattr(scorer, "_score_func", scorer)
    name = getattr(getattr(function, "func", function), "__name__", "score")
    is_negated = getattr(scorer, "_sign", 1) < 0 and not hasattr(scorer, "declaration")
    return f"neg_{name}" if is_negated else name


def _take_apart(
    name: str, scorer: Any, classes: np.ndarray | None, offers: Callable[[str], bool]
) -> Request:
    known = scorer if isinstance(scorer, str) else name
    text = describe(known) if known in get_scorer_names() else str(name).removeprefix("neg_")
    if isinstance(scorer, str):
        if scorer not in get_scorer_names():
            names = [*get_scorer_names(), *OWN_SCORES]
            close = difflib.get_close_matches(scorer, names, cutoff=0.4)
            raise ValueError(
                f"unknown score {scorer!r}: sklearn.metrics.get_scorer_names() lists them"
                + (f"; the closest are {', '.join(close)}" if close else "")
            )
        scorer = get_scorer(scorer)
    # A scorer has no public way to tell its metric, and calling it would need the fitted model.
    if not hasattr(scorer, "_score_func"):
        raise TypeError(
            f"scoring must be a scorer's name or come from sklearn.metrics.make_scorer, not "
            f"{scorer!r}: wrap a function of (y_true, y_pred) in make_scorer"
        )
    function, methods = scorer._score_func, scorer._response_method
    methods = [methods] if isinstance(methods, str) else list(methods)
    is_built_in = getattr(function, "__module__", "").startswith("sklearn.")
    needs_labels = is_built_in and function.__name__.startswith(OF_LABELS)
    if classes is None and (needs_labels or "predict" not in methods):
        raise ValueError(f"{name} needs a classifier, and this estimator is none")
    if classes is not None and len(classes) < 2:
        raise ValueError(f"{name} is undefined: y has only one class, {classes[0].item()!r}")
    if unknown := set(methods) - {*get_args(Response), "predict_log_proba"}:
        raise ValueError(f"{name} asks for {min(unknown)}, a method that foldwise does not call")
    response: Any = next((m for m in methods if offers(m.replace("_log_proba", "_proba"))), None)
    if response is None:
        raise ValueError(f"{name} needs {' or '.join(methods)}, which this estimator does not have")
    if response == "predict_log_proba":
        function, response = partial(_of_logarithms, function), "predict_proba"
    label = Label(text, negated=scorer._sign < 0)
    return Request(name, label, function, dict(scorer._kwargs), scorer._sign, response, classes)


def _of_logarithms(function: Any, y: np.ndarray, probabilities: np.ndarray, **options: Any) -> Any:
    with np.errstate(divide="ignore"):
        return function(y, np.log(probabilities), **options)


def _as_threshold(threshold: Any, classes: np.ndarray | None, has_probabilities: bool) -> Threshold:
    """Check a user's `threshold`. A plain number applies to the later class."""
    if not isinstance(threshold, Threshold):
        threshold = Threshold(threshold)
    name, value = option("threshold"), threshold.probability
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a probability, such as 0.2, not {value!r}")
    if not 0 < float(value) < 1:
        raise ValueError(f"{name} must be a probability between 0 and 1, such as 0.2, not {value}")
    if classes is None or len(classes) != 2:
        task = "a regression" if classes is None else f"{len(classes)} classes"
        raise ValueError(f"{name} decides between two classes, and does not apply to {task}")
    if not has_probabilities:
        raise ValueError(f"{name} needs predict_proba, which this model does not have")
    return threshold


def _at_threshold(score: Score, threshold: Threshold | None) -> Score:
    """A score of labels takes them from the threshold. Other scores do not depend on one."""
    if threshold is None or score.response != "predict":
        return score
    text = f"{score.label.text} at threshold {threshold.probability:g}"
    label = score.label._replace(text=text + for_class(score.classes, threshold.position))
    return replace(score, threshold=threshold, label=label)
