"""`risk_interval`, `fit_folds` and `make_plan`: from a caller's arguments to predictions."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from foldwise.cv import refit
from foldwise.cv.arguments import make_problem
from foldwise.cv.estimators import classifies, offers
from foldwise.cv.problem import Options, Problem
from foldwise.cv.refit import Executor, Fits, executing
from foldwise.cv.rows import (
    Features,
    as_column,
    check_count,
    classes_of,
    group_numbers,
    shared_index,
)
from foldwise.display.wording import listing, option
from foldwise.engines.dispatch import Candidate, fit_splits, predict_candidates
from foldwise.inference.collecting import MOST_NUMBERED_CLASSES, shared_methods
from foldwise.inference.plan import (
    FEWEST_FOLDS,
    MOST_FOLDS,
    Plan,
    choose_pairs,
    draw_plan,
    fewest_fits,
    fits_per_repeat,
)
from foldwise.inference.predictions import Predictions, at_each_threshold
from foldwise.inference.runs import check_groups
from foldwise.metrics.losses import NAMED, Loss, Response, RowLoss


def risk_interval(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    k: int | None = None,
    level: float = 0.95,
    loss: str | Loss | RowLoss | None = None,
    scoring: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    stratify: bool | None = None,
    time: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    max_fits: int | None = None,
    repeats: int = 1,
    gap: Any = None,
    cache: str | os.PathLike | None = None,
    progress: bool | None = None,
    threshold: float | Sequence[float] | None = None,
    pos_label: Any = None,
    independent: bool = False,
) -> Any:
    """An interval for the risk, or any score, of the model trained on all rows.

    The risk is that model's mean loss on fresh rows from the same source. Further fits, which each
    leave out several folds, measure the bias and how far the folds' errors are correlated. The
    usual interval ignores both. The coverage is calibrated by experiment, not proved.

    This is ``fit_folds(...).interval(...)``. To ask several questions, keep the `fit_folds`.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline
        Cloned, never changed.
    X : array, sparse matrix or DataFrame
    y : array of one target per row
        Inputs are matched by position. A column that is named below is no feature.
    k : int, optional
        By default there are 20 folds, and 5 further fits that each leave out four of them. A k
        from 3 to 100 leaves out each fold and each pair of folds, in k(k + 1)/2 fits. With `time`
        there are k fits, by default 10. With fewer groups than k, each group is a fold. The
        default also yields to fewer rows, or times.
    level : float
        The nominal coverage.
    loss : str or function, optional
        As for `cross_validate`.
    scoring : str, scorer, list or dict, optional
        As for `cross_validate`. Several scores share one set of fits.
    groups : array or column name, optional
        Rows of one group stay in one fold, and only groups count as independent. The risk is then
        the mean loss on the rows of new groups, with every row weighing the same.
    sample_weight : array or column name, optional
        Each row's weight in the score. To weigh rows in the fit too, pass them in `params`.
    params : dict, optional
        Arguments for `fit`. Those with one entry per row are cut to the training rows.
    stratify : bool, optional
        Whether each fold gets an even share of each class. By default it does for a classifier.
    time : array or column name, optional
        A number or date per row. Up to a third of the times only trains; the rest is cut into
        folds, each tested by a model trained on strictly earlier rows. With `groups` too, no group
        is on both sides of a split, and each group is tested in one period only.
    random_state : int
        Seeds the folds, and whatever is unseeded in the estimator.
    n_jobs : int, optional
        Processes for refitting, as in joblib.
    max_fits : int, optional
        The most fits, over all repeats. With 15, only five pairs of the ten folds are left out.
        With fewer, k is lowered too.
    repeats : int
        The number of shuffles to average, which makes the result depend less on the seed.
    gap : number or timedelta, optional
        With `time`, the span that is left out between the training rows and the test rows. For
        dates, give it as in ``"7D"``; a number beside whole dates counts days.
    cache : path, optional
        A folder that keeps each fit's outputs, so that an interrupted or repeated call goes on
        from there. One fit is made afresh, and the others are reused only if its outputs match.
    progress : bool, optional
        Whether to show a bar. By default a slow call does, on a terminal or in a notebook.
    threshold : float or list, optional
        For two classes: predict the positive one from this probability of it upwards. It applies to
        every score of labels, such as ``"recall"``, and ``"net_benefit"`` needs it. A list gives a
        curve, which has a `table` and a `plot`.
    pos_label : optional
        Of two classes, the one that `threshold` and scores such as recall are about. By default it
        is the scorer's own; else 1, true or yes; else the rarer class.
    independent : bool
        Say that the rows are independent draws. By default, copies stay in one fold and count once.
        Where rows seem to belong together or to follow each other, up to 12 further fits measure
        whether that flatters the model, and if it does, the call is refused.

    Returns
    -------
    RiskInterval or dict
        For a list or dict of scores, a dict of results by name.

    Examples
    --------
    No error in 100 rows still leaves room for a risk of 3.6%:

    >>> import numpy as np
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> y = np.arange(100) % 2
    >>> risk_interval(KNeighborsClassifier(), y[:, None], y)
    The error rate is 0.000 (95% interval 0.000 to 0.036; 25 fits).
    """
    options = at_each_threshold(Options.among(locals()))[0]
    problem = make_problem(estimator, X, y, options)
    responses = [score.needs for score in problem.scores(options).values()]
    plan = draw_plan(problem, options)
    with executing_plan(plan, 1, options) as executor:
        predictions = fit(problem, plan, responses, executor)
    return predictions.interval(
        scoring, loss=loss, level=level, threshold=threshold, pos_label=pos_label
    )


def make_plan(
    y: Any,
    *,
    k: int | None = None,
    max_fits: int | None = None,
    repeats: int = 1,
    groups: Any = None,
    time: Any = None,
    gap: Any = None,
    stratify: bool | None = None,
    random_state: int = 0,
    folds: Any = None,
    independent: bool = False,
) -> Plan:
    """The fits that an interval needs, to be made by any framework or job array.

    Parameters
    ----------
    y : array of one target per row
    k, max_fits, repeats, groups, time, gap, stratify, random_state, independent
        As for `risk_interval`, which makes these very fits. With no estimator to tell the task,
        text, or whole numbers of at most 20 values, are taken for classes, and stratified.
    folds : array, optional
        Each row's fold in a run that you have made already. The plan starts with that run's fits,
        in the sorted order of the folds' labels.

    Examples
    --------
    >>> y = np.arange(40.0) % 7
    >>> plan = make_plan(y, max_fits=15)
    >>> plan
    A plan of 15 fits on 40 rows: 10 folds and 5 further fits without 2 folds each.
    >>> means = [np.full(len(test), y[train].mean()) for train, test in plan.split()]
    >>> plan.collect(predict=means)
    Predictions for 40 rows from 15 fits: predict.
    """
    options = Options.among(locals())
    labels = as_column(y, "y")
    has_classes = labels.dtype.kind not in "iuf" or bool((labels % 1 == 0).all())
    if labels.dtype.kind in "iuf" and not stratify:
        has_classes &= len(np.unique(labels)) <= MOST_NUMBERED_CLASSES
    options = replace(options, task="classification" if has_classes else "regression")
    problem = make_problem(None, None, y, options)
    if folds is None:
        return draw_plan(problem, options)
    if repeats != 1 or time is not None or stratify:
        raise ValueError("with folds, a plan takes no repeats, time, gap or stratify")
    shared_index({"y": y, "folds": folds})
    groups = group_numbers(problem.group_labels, len(problem.y))
    fold = np.unique(as_column(folds, "folds", len(problem.y)), return_inverse=True)[1]
    k = int(fold.max()) + 1
    check_count("the number of folds", k, FEWEST_FOLDS, MOST_FOLDS)
    pairs = choose_pairs(k, fits_per_repeat(max_fits, 1, k) - k)
    plan = Plan(problem.y.copy(), fold[None], pairs, groups, index=problem.index)
    if groups is not None:
        check_groups(plan.fold_splits, groups)
    return plan


def fit_folds(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    k: int | None = None,
    max_fits: int | None = None,
    repeats: int = 1,
    groups: Any = None,
    time: Any = None,
    gap: Any = None,
    stratify: bool | None = None,
    random_state: int = 0,
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    cache: str | os.PathLike | None = None,
    progress: bool | None = None,
    pos_label: Any = None,
    independent: bool = False,
) -> Predictions:
    """Make the fits of an interval once, and keep their outputs for any number of questions.

    The parameters are those of `risk_interval`. The outputs are those of `predict`, and of
    `predict_proba` and `decision_function` if the estimator has them.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> predictions = fit_folds(Ridge(alpha=0.1), *load_diabetes(return_X_y=True))
    >>> predictions.interval("r2")
    The R² is 0.49 (95% interval 0.42 to 0.55; 25 fits).
    """
    options = Options.among(locals())
    problem = make_problem(estimator, X, y, options)
    plan = draw_plan(problem, options)
    with executing_plan(plan, 1, options) as executor:
        return fit(problem, plan, all_responses(problem, plan), executor)


def executing_plan(plan: Plan, models: int, options: Options) -> AbstractContextManager[Executor]:
    """An executor whose bar counts the fits of so many models, and names a cheaper plan."""
    fewest, advice = plan.repeats * fewest_fits(plan.k), ""
    if plan.n_fits > fewest:
        advice = f"; {option('max_fits').strip('`')}={fewest} would be quicker"
    return executing(models * plan.n_fits, options.n_jobs, options.cache, options.progress, advice)


def all_responses(problem: Problem, plan: Plan) -> tuple[Response, ...]:
    """The estimator's methods, but for decision values if some fit sees no row of a class."""
    if problem.classes is None:
        return ("predict",)
    methods = [method for method in get_args(Response) if offers(problem.estimator, method)]
    if "decision_function" in methods and not sees_every_class(problem.y, plan):
        methods.remove("decision_function")
    return tuple(methods)


def sees_every_class(y: np.ndarray, plan: Plan) -> bool:
    labels = np.searchsorted(classes_of(y), y)
    sizes, dropped = np.bincount(labels), plan.splits.dropped
    return all(
        (np.bincount(labels[dropped[i]], minlength=len(sizes)) < sizes).all()
        for i in range(len(dropped))
    )


def fit(
    problem: Problem, plan: Plan, responses: Sequence[Response], executor: Executor
) -> Predictions:
    """Make the plan's fits, and keep the outputs of these methods."""
    wanted = _to_keep(problem, plan, responses, executor)
    return predictions_of(problem, plan, fit_splits(problem, plan.splits, wanted, executor))


def fit_each(
    candidates: Sequence[Candidate], plan: Plan, executor: Executor
) -> Iterator[Predictions | ValueError]:
    """For a caller that goes on after a failure: each candidate's predictions, or its error."""
    candidates = [(each, _to_keep(each, plan, wanted, executor)) for each, wanted in candidates]
    found = predict_candidates(candidates, plan.splits, executor)
    for (problem, _), fits in zip(candidates, found, strict=True):
        yield fits if isinstance(fits, ValueError) else predictions_of(problem, plan, fits)


def predictions_of(problem: Problem, plan: Plan, fits: Fits) -> Predictions:
    return Predictions(
        plan,
        fits.outputs,
        problem.classes,
        problem.weights,
        fits.method,
        fits.why_refitted,
        tuple(problem.diagnostics),
        problem.row_names,
        problem.positive,
        problem.table,
    )


def _to_keep(
    problem: Problem, plan: Plan, wanted: Sequence[Response], executor: Executor
) -> tuple[Response, ...]:
    """A cache keeps every method's outputs, since a later question may need another."""
    others = () if executor.cache is None else all_responses(problem, plan)
    return tuple(dict.fromkeys([*others, *wanted]))


def predict_fixed(model: Any, X: Features, y: np.ndarray) -> Predictions:
    """The outputs of a fitted model on all rows."""
    classes = None
    if classifies(model):
        known = as_column(model.classes_, "classes_")
        if set(known.tolist()).isdisjoint(classes_of(y).tolist()):
            raise ValueError(f"the model's classes, {listing(known)}, do not occur in y")
        classes = np.union1d(classes_of(y), known)
    problem = Problem(model, X, y, classes, NAMED["squared"])
    outputs = {
        method: refit.respond(problem.with_response(method), model, np.arange(len(y)))
        for method in shared_methods([model], classes)
    }
    return Predictions(Plan.of_test_set(y), outputs, classes, method="fixed")
