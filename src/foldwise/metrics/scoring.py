"""From a user's `scoring` or `loss` to scores.

Any scorer works through `general`. To give one exact influences, add it to its family's module.
"""

import difflib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, get_args

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer, get_scorer_names

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.showing import Results
from foldwise.display.wording import describe, number, option, quote
from foldwise.metrics import auc, calibration, confusion, general, losses, means
from foldwise.metrics.losses import Response
from foldwise.metrics.positive import RARE, for_class, position_of, positive_position
from foldwise.metrics.score import MeanLoss, Request, Score, Threshold

FAMILIES = (means, confusion, auc)
OF_LABELS = ("accuracy", "balanced", "f1", "fbeta", "jaccard", "matthews", "precision", "recall")
OWN_SCORES: dict[str, tuple[Response, Callable[[Request, Threshold | None], Score]]] = {
    "specificity": ("predict", confusion.specificity),
    "net_benefit": ("predict", confusion.net_benefit),
    "calibration_slope": ("predict_proba", partial(calibration.score, is_slope=True)),
    "calibration_intercept": ("predict_proba", partial(calibration.score, is_slope=False)),
}
"""The scores, all for two classes, that scikit-learn has no name for."""
ERRORS = {"mae": "absolute", "mse": "squared", "rmse": "rmse", "log_loss": "log", "brier": "brier"}
"""Names for `scoring` that, unlike scikit-learn's, give an error as it is. Each is a `loss`."""


def scores_for(
    scoring: Any,
    loss: Any,
    y: np.ndarray,
    classes: np.ndarray | None,
    offers: Callable[[str], bool],
    threshold: Any = None,
    pos_label: Any = None,
    named: Any = None,
) -> dict[str, Score]:
    """The scores that a user's `scoring` or `loss` names. `offers` tells the model's methods.

    The positive class is `pos_label`, or else a scorer's own, or else `named`, or else by the rule.
    """
    if scoring is not None and loss is not None:
        raise ValueError("give either scoring or loss, not both")
    scorers = {"": None} if scoring is None else _by_name(scoring)
    has_probabilities = offers("predict_proba")
    if threshold is not None:
        # The net benefit of a yes/no test needs the threshold only for the cost of a false alarm.
        _check_threshold(threshold, classes, has_probabilities or "net_benefit" in scorers.values())
    if pos_label is not None:
        position_of(pos_label, classes)
    own = {name: _own_class(scorer) for name, scorer in scorers.items()}
    scores = {}
    for name, scorer in scorers.items():
        positive = 1
        if classes is not None and len(classes) == 2:
            chosen = pos_label, own[name], *own.values(), named
            positive = positive_position(y, classes, *chosen, threshold=threshold)
        cut = None if threshold is None else Threshold(threshold, positive)
        if scorer is None:
            score = _of_loss(loss, y, classes, offers)
        elif isinstance(scorer, str) and scorer in ERRORS:
            score = replace(_of_loss(ERRORS[scorer], y, classes, offers), name=name)
        elif isinstance(scorer, str) and scorer in OWN_SCORES:
            score = _own_score(name, scorer, classes, offers, positive, cut)
        else:
            request = replace(_take_apart(name, scorer, classes, offers), positive=positive)
            declaration = getattr(scorer, "declaration", None)
            found = (family.recognise(request, y) for family in FAMILIES if declaration is None)
            score = next(filter(None, found), None) or general.recognise(request, y, declaration)
        if cut and score.response == "predict" and (has_probabilities or scorer == "net_benefit"):
            label, cut = score.label + at_threshold(threshold), cut if has_probabilities else None
            score = replace(score, label=label, about_class=True, threshold=cut)
        if score.about_class:
            score = replace(score, label=score.label + for_class(score.classes, positive))
        scores[score.name] = score
    return scores


def positive_class(
    scoring: Any,
    y: np.ndarray,
    classes: np.ndarray | None,
    threshold: Any,
    pos_label: Any,
    named: Any,
) -> Any:
    """The class that the first score is about; None unless there are two."""
    if classes is None or len(classes) != 2:
        return None
    own = [] if scoring is None else map(_own_class, _by_name(scoring).values())
    position = positive_position(y, classes, pos_label, *own, named, threshold=threshold)
    return classes.tolist()[position]


def against_constant(
    score: Score, y: np.ndarray, weights: np.ndarray, values: Sequence[float]
) -> list[Diagnostic]:
    """A note for an error rate, or an accuracy, that a constant could match.

    `values` are the estimate and any limits.
    """
    if not isinstance(score, MeanLoss) or score.loss.function is not losses.zero_one:
        return []
    codes, labels = pd.factorize(y)
    shares = np.bincount(codes, weights / weights.max())
    constant = 1 - shares.max() / shares.sum()
    errors = [value if score.is_loss else score.best - value for value in values]
    if max(errors) < constant - 1e-9:
        return []
    standing = "equals it" if abs(errors[0] - constant) < 1e-9 else "is not shown to beat it"
    sentence = (
        f"A constant that always predicts {quote(labels[shares.argmax()])} gets "
        f"{number(score.reported(constant))}, and the model {standing}."
    )
    if constant < RARE:
        sentence += " For a rare class, score roc_auc or average_precision, or set a threshold."
    return [Diagnostic("like_constant", sentence, is_note=True)]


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
    return Results(results) if is_several(scoring) else next(iter(results.values()))


def is_several(scoring: Any) -> bool:
    """Whether results come as a dict by name."""
    return isinstance(scoring, list | tuple | set | Mapping)


def _by_name(scoring: Any) -> dict[str, Any]:
    if isinstance(scoring, Mapping):
        named = list(scoring.items())
    else:
        listed = sorted(scoring, key=_name) if isinstance(scoring, set) else scoring
        named = [(_name(one), one) for one in (listed if is_several(scoring) else [scoring])]
    if not named:
        raise ValueError("scoring is empty: name at least one score")
    scorers = {}
    for name, scorer in named:
        if name in scorers:
            raise ValueError(f"scoring holds {name!r} twice: give a dict to name each score")
        if scorer is None:
            raise TypeError("scoring must hold names or scorers, not None")
        scorers[name] = scorer
    return scorers


def _own_class(scorer: Any) -> Any:
    """The `pos_label` of a scorer, or the default for it in a user's own function."""
    function = getattr(scorer, "_score_func", None)
    if function is None or "pos_label" in scorer._kwargs:
        return getattr(scorer, "_kwargs", {}).get("pos_label")
    parameter = inspect.signature(function).parameters.get("pos_label")
    if parameter is None or getattr(function, "__module__", "").startswith("sklearn."):
        return None
    return None if parameter.default is parameter.empty else parameter.default


def _of_loss(
    loss: Any, y: np.ndarray, classes: np.ndarray | None, offers: Callable[[str], bool]
) -> Score:
    row_loss = losses.resolve(without_root(loss), y, classes)
    if not offers(row_loss.response):
        raise ValueError(f"loss {row_loss.name!r} needs {row_loss.response}, which the model lacks")
    return MeanLoss.of(row_loss, classes, is_root=without_root(loss) is not loss)


def check_probability(threshold: Any) -> None:
    name = option("threshold")
    if np.ndim(threshold) == 1:
        raise TypeError(
            f"{name} must be one probability here. For a curve over a list of them, use "
            "risk_interval, compare, or the methods interval and by of Predictions"
        )
    if not isinstance(threshold, Real):
        raise TypeError(f"{name} must be a probability, such as 0.2, not {threshold!r}")
    if not 0 < float(threshold) < 1:
        raise ValueError(
            f"{name} must be a probability between 0 and 1, such as 0.2, not {threshold}"
        )


def _check_threshold(threshold: Any, classes: np.ndarray | None, has_probabilities: bool) -> None:
    name = option("threshold")
    check_probability(threshold)
    if classes is None or len(classes) != 2:
        task = "a regression" if classes is None else f"{len(classes)} classes"
        raise ValueError(f"{name} decides between two classes, and does not apply to {task}")
    if not has_probabilities:
        raise ValueError(f"{name} needs predict_proba, which this model does not have")


def at_threshold(probability: float) -> str:
    return f" at threshold {probability:g}"


def _own_score(
    name: str,
    scorer: str,
    classes: np.ndarray | None,
    offers: Callable[[str], bool],
    positive: int,
    threshold: Threshold | None,
) -> Score:
    response, build = OWN_SCORES[scorer]
    if classes is None:
        raise ValueError(f"{name} needs a classifier, and this estimator is none")
    if len(classes) != 2:
        raise ValueError(f"{name} is for two classes, but y has {len(classes)}")
    if not offers(response):
        raise ValueError(f"{name} needs {response}, which this model does not give")
    request = Request(name, describe(scorer), None, {}, 1, response, classes, positive)
    return build(request, threshold)


def _name(scorer: Any) -> str:
    if isinstance(scorer, str):
        return scorer
    function = getattr(scorer, "_score_func", scorer)
    name = getattr(getattr(function, "func", function), "__name__", "score")
    return f"neg_{name}" if _is_negated(scorer) else name


def _is_negated(scorer: Any) -> bool:
    """scikit-learn negates an error, so that greater is better. `make_score` does not."""
    return getattr(scorer, "_sign", 1) < 0 and not hasattr(scorer, "declaration")


def _take_apart(
    name: str, scorer: Any, classes: np.ndarray | None, offers: Callable[[str], bool]
) -> Request:
    known = scorer if isinstance(scorer, str) else name
    text = describe(known) if known in get_scorer_names() else str(name).removeprefix("neg_")
    if isinstance(scorer, str):
        if scorer not in get_scorer_names():
            names = [*get_scorer_names(), *OWN_SCORES, *ERRORS]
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
        hint = "" if needs_labels else ". Give scores that were made elsewhere as decision_function"
        raise ValueError(f"{name} needs a classifier, and this estimator is none{hint}")
    if classes is not None and len(classes) < 2:
        raise ValueError(f"{name} is undefined: y has only one class, {classes.tolist()[0]!r}")
    if unknown := set(methods) - {*get_args(Response), "predict_log_proba"}:
        raise ValueError(f"{name} asks for {min(unknown)}, a method that foldwise does not call")
    response: Any = next((m for m in methods if offers(m.replace("_log_proba", "_proba"))), None)
    if response is None:
        raise ValueError(f"{name} needs {' or '.join(methods)}, which this estimator does not have")
    if response == "predict_log_proba":
        function, response = partial(_of_logarithms, function), "predict_proba"
    label = f"negated {text}" if _is_negated(scorer) else text
    return Request(name, label, function, dict(scorer._kwargs), scorer._sign, response, classes)


def _of_logarithms(function: Any, y: np.ndarray, probabilities: np.ndarray, **options: Any) -> Any:
    with np.errstate(divide="ignore"):
        return function(y, np.log(probabilities), **options)
