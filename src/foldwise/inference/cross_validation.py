"""`cross_validate` and `cross_val_predict`."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, get_args

import numpy as np
from sklearn import model_selection
from sklearn.model_selection import TimeSeriesSplit

from foldwise.cv.arguments import make_problem
from foldwise.cv.estimators import offers
from foldwise.cv.leakage import LeakError, check_copies_stay_together, seen_in_training
from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import group_numbers
from foldwise.cv.splits import Splits, as_splits, hold_out, leave_one_out, members
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.diagnostics.over_time import in_errors, in_losses
from foldwise.display.wording import number, option
from foldwise.engines import dispatch
from foldwise.inference.interval import about_folds
from foldwise.inference.plan import draw_folds
from foldwise.inference.results import Result
from foldwise.metrics.general import GeneralScore
from foldwise.metrics.losses import Loss, Response, RowLoss
from foldwise.metrics.means import Explained
from foldwise.metrics.pooling import SplitOutputs, check_pooling, mean_over_splits
from foldwise.metrics.score import HeldOut, MeanLoss, Score
from foldwise.metrics.scoring import against_constant, one_or_several

_FORMS_OF_CV = "cv must be a number of folds, 'loo', a splitter or a list of (train, test) indices"


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(Result):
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
    methods, warnings, diagnostics
        As for `RiskInterval`.
    """

    estimate: float
    method: str
    losses: np.ndarray | None
    predictions: np.ndarray
    rows: np.ndarray
    name: str = "loss"
    why_refitted: str | None = None
    label: str = "loss"

    def finding(self) -> str:
        return (
            f"The cross-validated {self.label} is {number(self.estimate, 4)}, "
            f"from {len(self.rows):,} held-out predictions."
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
    stratify: bool | None = None,
    time: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    gap: Any = None,
    threshold: float | None = None,
    pos_label: Any = None,
    independent: bool = False,
) -> Any:
    """Estimate the risk, or any score, of an estimator by cross-validation.

    Parameters
    ----------
    estimator, X, y, sample_weight, params, stratify, time, gap, random_state, n_jobs
    threshold, pos_label, independent
        As for `risk_interval`, but with one threshold at most. The seed is a splitter's too.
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
    options = Options.among(locals())
    problem = make_problem(estimator, X, y, options)
    scores, found = problem.scores(options), problem.diagnostics
    splits, times, how = _splits(problem, options)
    fits = dispatch.predict_each(problem, splits, [s.needs for s in scores.values()], n_jobs)
    rows, results = splits.scored.rows, {}
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    if not weights.any():
        raise ValueError("sample_weight is 0 in every tested row")
    units = None if problem.groups is None else problem.groups[rows]
    order = np.argsort(rows, kind="stable")
    for name, score in scores.items():
        predictions = fits.outputs[score.needs]
        if score.threshold is not None and problem.classes is not None:
            predictions = score.threshold.labels(predictions, problem.classes)
        tested = SplitOutputs(problem.y[rows], predictions, weights, splits.scored.owners, units)
        value, losses, doubts = _value(score, tested)
        if times is not None:
            if isinstance(score, Explained):
                value = score.value(tested.y, predictions, weights, periods=tested.split)
            doubts += _over_time(score, tested, times[rows])
        estimate = 0.0 - value if score.is_loss else value
        doubts += against_constant(score, tested.y, weights, [estimate])
        results[name] = CrossValidation(
            estimate=estimate,
            method=fits.method,
            losses=None if losses is None else losses[order],
            predictions=predictions[order],
            rows=rows[order],
            name=name,
            why_refitted=fits.why_refitted,
            diagnostics=found + doubts,
            label=score.label,
            methods=(
                f"We estimated the {score.label} with foldwise by {how}, from "
                f"{len(rows):,} held-out predictions. No interval was computed."
            ),
        )
    return one_or_several(results, scoring)


def _splits(problem: Problem, options: Options) -> tuple[Splits, np.ndarray | None, str]:
    """The fits that `cv` asks for, each row's time if they go forward, and their description."""
    if isinstance(options.cv, Integral):
        plan = draw_folds(problem, int(options.cv), options)
        return plan.fold_splits, plan.times, about_folds(plan)
    if options.stratify or problem.time is not None:
        raise ValueError("stratify and time draw the folds, so cv must be a number of folds")
    times = np.arange(len(problem.y)) if isinstance(options.cv, TimeSeriesSplit) else None
    splits = splits_for(problem, options)
    remedy = "Give cv as a number of folds, which keeps them together."
    groups = group_numbers(problem.group_labels, len(problem.y))
    if (
        groups is not None
        and not isinstance(options.cv, str)
        and seen_in_training(splits, groups).any()
    ):
        raise LeakError(
            "the splitter ignores the groups: it tests rows of a group that it also trains on. "
            f"{remedy} If new rows will be of known groups, leave out {option('groups')} and "
            f"pass {option('independent', True)}"
        )
    check_copies_stay_together(problem, splits, remedy)
    return splits, times, f"cross-validation on {len(splits):,} splits"


def splits_for(problem: Problem, options: Options) -> Splits:
    """Read `cv` as ``"loo"``, a scikit-learn splitter or a list of splits."""
    n, numbers = len(problem.y), problem.groups
    cv, groups, seed = options.cv, problem.group_labels, options.random_state
    if isinstance(cv, str):
        if cv != "loo":
            raise ValueError(f"{_FORMS_OF_CV}, not {cv!r}")
        if numbers is None:
            return leave_one_out(n)
        if numbers.max() == 0:
            raise ValueError("leaving one group out needs at least 2 groups")
        return hold_out(n, members(numbers))
    if not hasattr(cv, "split"):
        if not isinstance(cv, Iterable):
            raise TypeError(f"{_FORMS_OF_CV}, not {cv!r}")
        return as_splits(n, cv)
    # Listing this splitter's training rows would take n² steps.
    if type(cv) is model_selection.LeaveOneOut and groups is None:
        return leave_one_out(n)
    if getattr(cv, "random_state", seed) is None:
        cv = copy.copy(cv)
        cv.random_state = seed
    return as_splits(n, cv.split(problem.X, problem.y, groups))


def _value(score: Score, splits: SplitOutputs) -> tuple[float, np.ndarray | None, list[Diagnostic]]:
    """The score, each entry's loss if it is a mean of losses, and what must be said beside it."""
    y, predictions, weights, *_ = splits
    if isinstance(score, MeanLoss):
        losses = score.loss(y, predictions, score.classes)
        return score.of_losses(losses, weights), losses, []
    may_pool, doubts = bool(score.pooled), list[Diagnostic]()
    sample = y, predictions, weights
    if isinstance(score, GeneralScore) and not score.ranks and score.is_sum(*sample):
        sentence = (
            f"The {score.label} is a sum over the rows. This is its total over all tested "
            "rows, whereas scikit-learn gives each split's."
        )
        may_pool, doubts = True, [Diagnostic("sum", sentence)]
    elif score.pooled is None:
        may_pool, doubts = check_pooling(score, splits)
    if not may_pool:
        value, left_out = mean_over_splits(score, splits)
        return value, None, doubts + left_out
    return score.value(*sample), None, doubts + score.caveats(*sample)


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
    pos_label: Any = None,
    independent: bool = False,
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
    options = Options.among(locals())
    if method not in get_args(Response):
        raise ValueError(f"method must be one of {', '.join(get_args(Response))}, not {method!r}")
    problem = make_problem(estimator, X, y, options)
    if not offers(estimator, method):
        raise ValueError(f"this {type(estimator).__name__} has no method {method}")
    splits, *_ = _splits(problem, options)
    if (np.bincount(splits.scored.rows, minlength=splits.n) != 1).any():
        raise ValueError("cross_val_predict needs a splitter that tests every row exactly once")
    predictions = dispatch.evaluate(problem.with_response(method), splits, n_jobs).predictions
    return predictions[np.argsort(splits.scored.rows)]
