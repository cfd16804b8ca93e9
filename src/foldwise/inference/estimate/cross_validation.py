"""`cross_validate` and `cross_val_predict`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, get_args

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from foldwise.cv.drawing import fold_design
from foldwise.cv.estimators import offers
from foldwise.cv.folds import group_numbers, is_for_independent_rows, plan_for
from foldwise.cv.problem import check_inputs
from foldwise.cv.rows import as_weights
from foldwise.cv.splits import Splits
from foldwise.diagnostics.diagnostic import Diagnostic, sentences, unsaid
from foldwise.diagnostics.over_time import in_errors, in_losses
from foldwise.diagnostics.rows import check_rows
from foldwise.display.wording import Label, with_warnings
from foldwise.engines import primitive
from foldwise.metrics.general import GeneralScore
from foldwise.metrics.losses import Loss, Response, RowLoss
from foldwise.metrics.means import MeanLoss
from foldwise.metrics.pooling import SplitOutputs, check_pooling, mean_over_splits
from foldwise.metrics.score import HeldOut, Score
from foldwise.metrics.scoring import one_or_several


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """The result of `cross_validate`.

    Attributes
    ----------
    estimate : float
        The mean of `losses`; its root for ``loss="rmse"``. With `scoring`, the score of the pooled
        predictions, or for a score that may not be pooled, such as AUC, the mean of the splits'
        scores.
    method : str
        The engine that ran; ``"refit"`` is the general one.
    losses, predictions : ndarray
        One entry per row, in row order. A splitter that tests a row several times, or never,
        gives it that many entries. A score that is no mean of a loss has None for `losses`.
    rows : ndarray
        The row that each entry belongs to.
    name : str
        The loss or score.
    why_refitted : str or None
        Why no fast engine ran.
    warnings : list of str
        Reasons to doubt the estimate, as sentences; empty when all is well.
    diagnostics : list of Diagnostic
        The same reasons, each with a `code` and its `rows`.
    """

    estimate: float
    method: str
    losses: np.ndarray | None
    predictions: np.ndarray
    rows: np.ndarray
    name: str = "loss"
    why_refitted: str | None = None
    warnings: list[str] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    label: Label = field(default=Label("loss"))

    def __repr__(self) -> str:
        sentence = (
            f"The cross-validated {self.label.text} is {self.label.number(self.estimate, 4)}, "
            f"from {len(self.rows):,} held-out predictions."
        )
        return with_warnings(sentence, self.warnings)

    @property
    def methods(self) -> str:
        return (
            f"We estimated the {self.label.text} by cross-validation with foldwise, from "
            f"{len(self.rows):,} held-out predictions. No interval was computed."
        )


def cross_validate(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 10,
    loss: str | Loss | RowLoss | None = None,
    scoring: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    stratify: bool = False,
    time: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    gap: Any = None,
    threshold: float | None = None,
) -> Any:
    """Estimate the risk, or any score, of an estimator by cross-validation.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline
        Cloned, never changed.
    X : array, sparse matrix or DataFrame
    y : array of one target per row
    cv : int, "loo", splitter or iterable
        A number of shuffled folds, leave-one-out, or a scikit-learn splitter or (train, test) pairs
        of indices, used as given. `stratify` and `time` need a number.
    loss : str or function, optional
        ``"zero_one"``, ``"squared"``, ``"absolute"``, ``"log"``, ``"brier"``, or a function
        ``(y_true, y_pred) -> loss per row``. ``"rmse"`` is the root of the pooled squared loss.
        The default is 0-1 for classifiers and squared for regressors. A function gets the output of
        `predict`, unless it comes from `make_loss`.
    scoring : str, scorer, list or dict, optional
        Instead of `loss`: a scikit-learn scorer's name or a `make_scorer` object, with its meaning
        and sign, or a score from `make_score`. Several scores share one set of fits.
    groups : array, optional
        Rows of one group stay in one fold; ``"loo"`` leaves one group out. A group splitter inside
        the estimator gets the groups of its training rows.
    sample_weight : array, optional
        Each row's weight in the score. To weigh rows in the fit too, pass them in `params`.
    params : dict, optional
        Arguments for `fit`. Those with one entry per row are cut to the training rows.
    stratify : bool
        Whether each fold gets an even share of each class.
    time : array, optional
        A number or date per row. Up to a third of the times only trains; the rest is cut into
        folds, each tested by a model trained on strictly earlier rows.
    random_state : int
        Seeds the folds, and whatever is unseeded in the estimator or the splitter.
    n_jobs : int, optional
        Processes for refitting, as in joblib.
    gap : number or timedelta, optional
        With `time`, the span that is left out between the training rows and the test rows.
    threshold : float, optional
        As for `risk_interval`.

    Returns
    -------
    CrossValidation or dict
        For a list or dict of scores, a dict of results by name.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> cross_validate(DummyRegressor(), [[0]] * 4, [1, 2, 3, 10], cv="loo", loss="rmse")
    The cross-validated RMSE is 4.714, from 4 held-out predictions.
    """
    problem = check_inputs(
        estimator, X, y, loss=loss, random_state=random_state, params=params, groups=groups
    )
    scores = problem.scores(scoring, loss, threshold)
    n, has_classes = len(problem.y), problem.classes is not None
    weights, numbers = as_weights(sample_weight, n), group_numbers(groups, n)
    times = np.arange(n) if isinstance(cv, TimeSeriesSplit) else None
    if stratify is False and time is None and gap is None:
        plan = plan_for(problem, cv, groups, random_state)
    elif isinstance(cv, Integral):
        design = fold_design(
            problem.y, has_classes, int(cv), numbers, time, gap, stratify, random_state
        )
        plan, times = design.fold_plan, design.times
    else:
        raise ValueError("stratify and time draw the folds, so cv must be a number of folds")
    # A splitter of the user's own is taken to heed the order of the rows.
    keeps_order = not is_for_independent_rows(cv)
    found = [*problem.diagnostics]
    found += check_rows(
        problem.X,
        problem.y,
        has_classes=has_classes,
        groups=numbers,
        keeps_order=keeps_order,
        times=times,
    )
    if numbers is not None and not isinstance(cv, Integral | str):
        found += _split_groups(plan, numbers)
    fits = primitive.predict_each(problem, plan, [s.needs for s in scores.values()], n_jobs)
    rows, results = plan.scored.rows, {}
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    if not weights.any():
        raise ValueError("sample_weight is 0 in every tested row")
    units = None if numbers is None else numbers[rows]
    order = np.argsort(rows, kind="stable")
    for name, score in scores.items():
        predictions = fits.outputs[score.needs]
        if score.threshold is not None and problem.classes is not None:
            predictions = score.threshold.labels(predictions, problem.classes)
        splits = SplitOutputs(problem.y[rows], predictions, weights, plan.scored.owners, units)
        value, losses, doubts = _value(score, splits)
        if times is not None:
            doubts += unsaid(_over_time(score, splits, times[rows]), found)
        results[name] = CrossValidation(
            estimate=0.0 - value if score.is_loss else value,
            method=fits.method,
            losses=None if losses is None else losses[order],
            predictions=predictions[order],
            rows=rows[order],
            name=name,
            why_refitted=fits.why_refitted,
            warnings=sentences(found + doubts),
            diagnostics=found + doubts,
            label=score.label,
        )
    return one_or_several(results, scoring)


def _value(score: Score, splits: SplitOutputs) -> tuple[float, np.ndarray | None, list[Diagnostic]]:
    """The score, each entry's loss if it is a mean of losses, and what must be said beside it."""
    y, predictions, weights, *_ = splits
    if isinstance(score, MeanLoss):
        losses = score.loss(y, predictions, score.classes)
        return score.of_losses(losses, weights), losses, []
    may_pool, doubts = bool(score.pooled), list[Diagnostic]()
    if (
        isinstance(score, GeneralScore)
        and not score.ranks
        and score.is_sum(y, predictions, weights)
    ):
        sentence = (
            f"The {score.label.text} is a sum over the rows. This is its total over all tested "
            "rows, whereas scikit-learn gives each split's."
        )
        may_pool, doubts = True, [Diagnostic("sum", sentence)]
    elif score.pooled is None:
        may_pool, doubts = check_pooling(score, splits)
    if not may_pool:
        value, left_out = mean_over_splits(score, splits)
        return value, None, doubts + left_out
    return (
        score.value(y, predictions, weights),
        None,
        doubts + score.caveats(y, predictions, weights),
    )


def _over_time(score: Score, splits: SplitOutputs, times: np.ndarray) -> list[Diagnostic]:
    """The checks of `risk_interval`, on each row's loss or influence on the score."""
    y, predictions, weights, split, groups = splits
    if score.classes is None and not isinstance(score, MeanLoss):
        return list(in_errors(y, predictions, weights, times if groups is None else split))
    unit = weights.max() * (weights / weights.max()).mean()
    held_out = HeldOut(y, predictions[:, None], split, weights / unit, split, weight_unit=unit)
    try:
        linear = score.linearise(held_out)
    except ValueError as error:
        return [Diagnostic("unchecked_trend", f"Nothing checks for a trend, since {error}.")]
    by_row = linear.blocks is None and groups is None
    return list(in_losses(linear.table[:, 0], held_out.weights, times if by_row else split))


def _split_groups(plan: Splits, groups: np.ndarray) -> list[Diagnostic]:
    """Whether a user's splitter tests a model on a group that it trained on."""
    sizes = np.bincount(groups)
    for fit in range(len(plan)):
        trains = np.bincount(groups[plan.dropped[fit]], minlength=len(sizes)) < sizes
        if (seen := trains[groups[plan.scored[fit]]]).any():
            sentence = (
                f"The splitter ignores the groups: split {fit} tests rows of a group that it also "
                "trains on, so the estimate is not for new groups. Give cv as a number of folds, "
                "or as a group splitter, such as GroupKFold."
            )
            return [Diagnostic("split_groups", sentence, tuple(plan.scored[fit][seen].tolist()))]
    return []


def cross_val_predict(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = 10,
    method: Response = "predict",
    groups: Any = None,
    params: Mapping[str, Any] | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Predict each row by the model trained without its fold.

    For the same splitter, the result is that of scikit-learn's function of this name. `method` is
    ``"predict"``, ``"predict_proba"`` or ``"decision_function"``; the other parameters are those
    of `cross_validate`.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> cross_val_predict(DummyRegressor(), [[0]] * 3, [1, 2, 3], cv="loo")
    array([2.5, 2. , 1.5])
    """
    if method not in get_args(Response):
        raise ValueError(f"method must be one of {', '.join(get_args(Response))}, not {method!r}")
    problem = check_inputs(estimator, X, y, random_state=random_state, params=params, groups=groups)
    if not offers(estimator, method):
        raise ValueError(f"this {type(estimator).__name__} has no method {method}")
    plan = plan_for(problem, cv, groups, random_state)
    if (np.bincount(plan.scored.rows, minlength=plan.n) != 1).any():
        raise ValueError("cross_val_predict needs a splitter that tests every row exactly once")
    predictions, _ = primitive.predict(problem.with_response(method), plan, n_jobs)
    return predictions[np.argsort(plan.scored.rows)]
