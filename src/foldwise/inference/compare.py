"""`compare`: the held-out predictions of every candidate, on one plan."""

import copy
import inspect
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import model_selection
from sklearn.base import ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from foldwise.cv.arguments import check_splitters, make_problem, with_estimator
from foldwise.cv.estimators import (
    check_estimator,
    classifies,
    is_fitted,
    is_for_independent_rows,
    is_scores,
    refuse_stand_ins,
)
from foldwise.cv.leakage import LeakError, check_copies_stay_together
from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import check_order
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import distinct_labels, listing, one_line, option
from foldwise.inference.comparison import Comparison, check_baseline, rank
from foldwise.inference.fitting import executing_plan, fit_each, predict_fixed
from foldwise.inference.influences import influences_of_all, naming
from foldwise.inference.plan import Plan, draw_plan
from foldwise.inference.predictions import (
    Predictions,
    answer,
    at_each_threshold,
    on_plan,
    scores_of,
)
from foldwise.inference.segments import segments_of
from foldwise.metrics.losses import Loss, RowLoss, Task
from foldwise.seeds import as_seed

MOST_CANDIDATES, MOST_TRIED = 2000, 20
_NO_FOLDS = (None, None, 1, None)
SEARCHES = (GridSearchCV, RandomizedSearchCV)


def compare(
    estimators: Any,
    X: Any = None,
    y: Any = None,
    *,
    scoring: Any = None,
    loss: str | Loss | RowLoss | None = None,
    k: int | None = None,
    level: float = 0.95,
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
    baseline: Any = None,
    margin: float | Mapping[str, float] = 0,
    by: Any = None,
    pos_label: Any = None,
    independent: bool = False,
) -> Any:
    """Rank models, find those that the data cannot tell from the best, and score the winner fairly.

    Every candidate is fitted on the same folds. As in `risk_interval`, the figures are about each
    candidate trained on all rows, and their coverage is calibrated by experiment, not proved.

    Parameters
    ----------
    estimators : dict, GridSearchCV or RandomizedSearchCV
        Names and candidates, all classifiers or all regressors. An estimator is cloned and
        refitted. A `FrozenEstimator` is judged as the fixed model that it is, and must not have
        seen these rows. `Predictions` are taken as they are, and their plan is then that of all.
        A search gives the candidates that it would try, named by their parameters. Its `scoring`,
        `n_jobs` and `error_score` apply unless given here; a `cv` for time or groups needs `time`
        or `groups` here. At most 2,000 candidates are taken.
    X : array, sparse matrix or DataFrame
    y : array of one target per row
        Neither is needed if every candidate is `Predictions`.
    scoring, loss, threshold, pos_label, level
        As for `risk_interval`. The highest score wins, or the lowest mean loss. `level` holds for
        each interval, and for all the gaps' limits together.
    k, max_fits, repeats, stratify, groups, time, gap, independent
        As for `risk_interval`. `max_fits` counts the fits of one candidate.
    sample_weight, params, random_state, n_jobs, cache, progress
        As for `risk_interval`. Every candidate gets the `params`, and the seed is a search's too.
    baseline : name, optional
        The candidate, such as the model in use, over which the others' gains are wanted.
    margin : float or dict
        A candidate counts as "no worse" if it is shown to lose at most this to the baseline. A
        dict gives it by the score's name, and a score that it leaves out has a margin of 0.
    by : array or column name, optional
        Each row's segment, such as its region, for the gains over the baseline in each. A column
        that is named here stays a feature.

    Returns
    -------
    Comparison or dict
        For a list or dict of scores, a dict of results by name, whose own `passed` says whether
        all have passed. For a list of thresholds, a curve, which has a `table` and a `plot`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.model_selection import GridSearchCV
    >>> search = GridSearchCV(Ridge(), {"alpha": [0.01, 0.1, 10.0]}, scoring="r2")
    >>> result = compare(search, *load_diabetes(return_X_y=True))
    >>> sorted(result.tied), result.n_fits
    (['alpha=0.01', 'alpha=0.1'], 75)
    """
    options = Options.among(locals())
    candidates = named_candidates(estimators, random_state)
    for each in [0, *margin.values()] if isinstance(margin, Mapping) else [margin]:
        check_baseline(baseline, each, candidates)
    if by is not None and baseline is None:
        raise ValueError("`by` needs `baseline`: for one model's segments, use Predictions.by")
    doubts, may_fail = [], False
    if isinstance(estimators, SEARCHES):
        if scoring is None and loss is None:
            options = replace(options, scoring=estimators.scoring)
        if n_jobs is None:
            options = replace(options, n_jobs=estimators.n_jobs)
        may_fail = estimators.error_score != "raise"
        doubts = _about_search(estimators, options)
        _check_own_splitter(estimators.cv, options)
    first = at_each_threshold(options)[0]
    rows, plan = _rows_and_plan(candidates, X, y, first)
    if isinstance(margin, Mapping):
        names = first.scores(rows.y, rows.classes, lambda method: True)
        if unknown := [name for name in margin if name not in names]:
            raise ValueError(
                f"margin names {listing(unknown)}, but the scores are {listing(names)}"
            )
    segments = None if by is None else {"by": segments_of(plan, rows.table, by, "by")}
    models, seeded, about_fits = _predict_all(candidates, rows, plan, first, may_fail)
    if baseline is not None and (baseline not in models or len(models) == 1):
        raise ValueError(f"nothing can be set against the baseline. {about_fits[0].sentence}")

    def ask(options: Options) -> dict[str, Comparison]:
        scores, results = [scores_of(model, options) for model in models.values()], {}
        for name in scores[0]:
            if len({own[name].high for own in scores}) > 1:
                raise ValueError(
                    f"the candidates know different numbers of classes, which puts their {name} "
                    "on different scales: choose another score, such as log_loss"
                )
            values = influences_of_all(models, [own[name] for own in scores])
            own = margin.get(name, 0) if isinstance(margin, Mapping) else margin
            result = rank(models, values, level, random_state, baseline, own, segments)
            found = [*doubts, *about_fits, *result.diagnostics]
            results[name] = replace(result, estimators=seeded, diagnostics=found)
        return results

    return answer(ask, options, next(iter(models.values())))


def named_candidates(estimators: Any, seed: int) -> dict[Any, Any]:
    """The estimators of a dict, or those that a search would try, in its order."""
    if isinstance(estimators, SEARCHES):
        candidates = _from_search(estimators, seed)
    elif isinstance(estimators, Mapping) and not is_scores(estimators):
        _check_count(len(estimators))
        candidates = dict(estimators)
    else:
        refuse_stand_ins(estimators)
        raise TypeError(
            "estimators must be a dict of names to estimators or Predictions, a GridSearchCV or a "
            f"RandomizedSearchCV, not {type(estimators).__name__}"
        )
    for name, each in candidates.items():
        with naming(name):
            refuse_stand_ins(each)
    return candidates


def _check_own_splitter(cv: Any, options: Options) -> None:
    """The candidates are compared on foldwise's folds, which must do what the search's cv does."""
    kind = type(cv).__name__
    if kind == "TimeSeriesSplit" or "Group" in kind:
        check_splitters({"cv": cv}, options)
    elif (
        not (is_for_independent_rows(cv) or options.independent)
        and options.groups is options.time is None
    ):
        raise LeakError(
            f"the search's own cv is a {kind}, but the candidates would be compared on shuffled "
            f"folds. To keep rows together or in order, pass {option('groups')} or "
            f"{option('time')}. If they are independent, pass {option('independent', True)}"
        )


def _about_search(search: Any, options: Options) -> list[Diagnostic]:
    """Where the comparison differs from what the search itself would do."""
    model = search.estimator[-1] if isinstance(search.estimator, Pipeline) else search.estimator
    has_score = options.scoring is not None or options.loss is not None
    if has_score or getattr(type(model), "score", None) is ClassifierMixin.score:
        return []
    sentence = (
        "The search has no scoring, so it would use its estimator's own score method, such as "
        "R². These figures are not that score, but the default loss. Pass scoring to choose."
    )
    return [Diagnostic("default_loss", sentence)]


def _from_search(search: GridSearchCV | RandomizedSearchCV, seed: int) -> dict[str, Any]:
    if isinstance(search, GridSearchCV):
        settings = model_selection.ParameterGrid(search.param_grid)
    else:
        # A copy, so that the search itself would still draw the same candidates.
        state = as_seed(seed) if search.random_state is None else copy.deepcopy(search.random_state)
        settings = model_selection.ParameterSampler(
            search.param_distributions, search.n_iter, random_state=state
        )
    _check_count(len(settings))
    settings = list(settings)
    names = distinct_labels(
        ", ".join(f"{key}={_as_text(value)}" for key, value in setting.items())
        or type(search.estimator).__name__
        for setting in settings
    )
    candidates = {}
    for name, setting in zip(names, settings, strict=True):
        with naming(name):
            candidates[name] = clone(search.estimator).set_params(**clone(setting, safe=False))
    return candidates


def _check_count(count: int) -> None:
    if not 1 <= count <= MOST_CANDIDATES:
        raise ValueError(
            f"estimators must hold from 1 to {MOST_CANDIDATES:,} candidates, not {count:,}"
        )


def _as_text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return repr(float(f"{value:.6g}"))
    if inspect.isroutine(value):
        return value.__name__
    return " ".join(str(value).split())


def _rows_and_plan(
    candidates: dict[Any, Any], X: Any, y: Any, options: Options
) -> tuple[Problem, Plan]:
    """What all candidates share. Predictions bring their own, and the arguments must agree."""
    given = {name: each for name, each in candidates.items() if isinstance(each, Predictions)}
    asks_for_folds = (options.k, options.max_fits, options.repeats, options.stratify) != _NO_FOLDS
    asks_for_plan = asks_for_folds or options.groups is not None or options.time is not None
    if options.groups is None:
        own_groups = (each.plan.groups for each in given.values() if each.plan.groups is not None)
        options = replace(options, groups=next(own_groups, None))
    rows = _shared_rows(candidates, given, X, y, options)
    refits = any(not isinstance(c, Predictions | FrozenEstimator) for c in candidates.values())
    plan = _shared_plan(rows, given, options, asks_for_plan, refits)
    if asks_for_folds and plan.is_test_set and len(given) == len(candidates):
        raise ValueError("a test set has no folds, so no k, max_fits, repeats or stratify")
    if any(not each.plan.is_test_set for each in given.values()):
        check_copies_stay_together(rows, plan.splits, "Remove the copies, and predict again.")
    return replace(rows, suspects=()) if plan.in_time_order else rows, plan


def _predict_all(
    candidates: dict[Any, Any], rows: Problem, plan: Plan, options: Options, may_fail: bool
) -> tuple[dict[Any, Predictions], dict[Any, Any], list[Diagnostic]]:
    """The predictions in the order given, each estimator as it was seeded, and any doubts.

    With `may_fail`, a candidate whose fits fail is left out, unless all do.
    """
    given = {name: each for name, each in candidates.items() if isinstance(each, Predictions)}
    options = replace(options, groups=rows.group_labels)
    ready, problems, wanted = dict(given), dict[Any, Problem](), {}
    # Of a long list, so many spread over it are enough to show a leak.
    tried = list(candidates)[:: math.ceil(len(candidates) / MOST_TRIED)]
    for name, candidate in candidates.items():
        with naming(name):  # A bad score is refused before the long work.
            if isinstance(candidate, FrozenEstimator):
                ready[name] = predict_fixed(candidate, _as_it_was_fitted(candidate, rows), rows.y)
            if name in ready:
                scores_of(ready[name], options)
            else:
                own = rows if name in tried else replace(rows, suspects=())
                problems[name] = with_estimator(own, candidate, options)
                # An AUC may need probabilities of one candidate and decision values of another.
                wanted[name] = tuple(each.needs for each in problems[name].scores(options).values())
    for name, each in ready.items():
        found = tuple(dict.fromkeys([*each.diagnostics, *rows.about_rows]))
        each = on_plan(each, plan) if each.plan.is_test_set else each
        ready[name] = replace(
            each, plan=plan, weights=rows.weights, diagnostics=found, positive=rows.positive
        )

    failures: dict[Any, ValueError] = {}
    with executing_plan(plan, len(problems), options) as executor:
        tasks = [(problem, wanted[name]) for name, problem in problems.items()]
        for name, fitted in zip(problems, fit_each(tasks, plan, executor), strict=True):
            if isinstance(fitted, Predictions):
                ready[name] = fitted
                continue
            failures[name] = fitted
            if not may_fail or len(failures) == len(candidates):
                with naming(name):
                    raise fitted
    seeded = candidates | {name: problem.estimator for name, problem in problems.items()}
    return (
        {name: ready[name] for name in candidates if name in ready},
        {name: seeded[name] for name in candidates if name in ready and name not in given},
        [*_about_failures(failures), *about_fitted({n: candidates[n] for n in problems})],
    )


def _as_it_was_fitted(model: Any, rows: Problem) -> Any:
    """A fixed model still needs any column that it was fitted to, though it is named for a role."""
    is_wider = rows.table is not None and getattr(model, "n_features_in_", 0) == rows.table.shape[1]
    return rows.table if is_wider else rows.X


def _shared_rows(
    candidates: dict[Any, Any], given: dict[Any, Predictions], X: Any, y: Any, options: Options
) -> Problem:
    """The rows of all candidates. The target of Predictions can stand in for y."""
    if (X is None or (y is None and not given)) and len(given) < len(candidates):
        name = next(name for name in candidates if name not in given)
        raise TypeError(f"candidate {name!r} is no Predictions, so compare needs X and y")
    whose = "y" if y is not None else f"that of {next(iter(given))!r}"
    y = next(iter(given.values())).y if y is None else y
    # Predictions have checked their own rows, and without X there is no more to see.
    options = replace(
        options, task=_one_task(candidates), independent=options.independent or X is None
    )
    rows = make_problem(None, X, y, options)
    for name, each in given.items():
        if len(each.y) != len(rows.y):
            raise ValueError(
                f"candidate {name!r} has {len(each.y):,} rows, and {whose} {len(rows.y):,}"
            )
        if (differs := each.y != rows.y).any():
            raise ValueError(
                f"the target of candidate {name!r} differs from {whose}, first in row "
                f"{differs.argmax()}: the candidates must be on the same rows, in the same order"
            )
    indexes = {"y": rows.index} | {
        f"candidate {name!r}": each.plan.index for name, each in given.items()
    }
    known = [(name, index) for name, index in indexes.items() if index is not None]
    for name, index in known[1:]:
        check_order(name, index, known[0][1], known[0][0])
    labels = [rows.positive, *(each.positive for each in given.values())]
    named = (label for label in labels if label is not None)
    tables = [rows.table, *(each.table for each in given.values())]
    table = next((each for each in tables if each is not None), None)
    weights = _weights(given, rows.weights)
    return replace(rows, weights=weights, positive=next(named, None), table=table)


def _one_task(candidates: dict[Any, Any]) -> Task:
    classifiers, regressors = list[Any](), list[Any]()
    for name, each in candidates.items():
        if not isinstance(each, Predictions | FrozenEstimator):
            with naming(name):
                check_estimator(each)
        has_classes = (
            each.classes is not None if isinstance(each, Predictions) else classifies(each)
        )
        (classifiers if has_classes else regressors).append(name)
    if classifiers and regressors:
        raise ValueError(
            f"the candidates must share one task, but {classifiers[0]!r} is a classifier and "
            f"{regressors[0]!r} is a regressor"
        )
    return "classification" if classifiers else "regression"


def _shared_plan(
    rows: Problem, given: dict[Any, Predictions], options: Options, is_asked: bool, refits: bool
) -> Plan:
    """That of the Predictions, or else of the arguments. A fixed model suits any plan."""
    plans = {f"candidate {name!r}": each.plan for name, each in given.items()}
    folded = {whose: plan for whose, plan in plans.items() if not plan.is_test_set}
    if folded and not is_asked:
        whose, plan = next(iter(folded.items()))
    elif folded or refits:
        whose, plan = "the arguments", draw_plan(rows, options)
    elif plans and rows.time is None:
        plan = max(plans.values(), key=lambda each: each.in_time_order)
        whose, plan = "the others", replace(plan, groups=rows.groups)
    else:
        plan = replace(Plan.of_test_set(rows.y, rows.groups, time=rows.time), index=rows.index)
        whose = "the arguments"
    for other, own in plans.items():
        goes_forward = plan.in_time_order and not plan.is_test_set
        if own.is_test_set and (goes_forward or not own.in_time_order):
            own = plan if own.groups is None else replace(plan, groups=own.groups)
        if difference := plan.difference(own):
            raise ValueError(
                f"{other} is on a different plan from {whose}: {difference}. Make every "
                "candidate's predictions with the same arguments, or from one Plan"
            )
    return plan


def _weights(given: dict[Any, Predictions], weights: np.ndarray | None) -> np.ndarray | None:
    """The one set of weights that the arguments and the Predictions agree on."""
    own = {name: each.weights for name, each in given.items() if each.weights is not None}
    weights = next(iter(own.values()), None) if weights is None else weights
    for name, each in own.items():
        if (differs := each != weights).any():
            raise ValueError(
                f"the sample_weight of candidate {name!r} differs from the others', first in row "
                f"{differs.argmax()}. Predictions bring their own, which copies of a row share"
            )
    return weights


def _about_failures(failures: dict[Any, ValueError]) -> list[Diagnostic]:
    if not failures:
        return []
    cause = one_line(next(iter(failures.values())))
    sentence = f"Left out {listing(failures, 3)}, which could not be fitted: {cause}."
    return [Diagnostic("failed_candidates", sentence)]


def about_fitted(estimators: dict[Any, Any]) -> list[Diagnostic]:
    """A fitted model beside others is often meant as the one in use, not as a recipe."""
    if not (fitted := [name for name, each in estimators.items() if is_fitted(each)]):
        return []
    sentence = (
        f"What {listing(fitted, 3)} had learnt was discarded: as in scikit-learn, a fitted model "
        "is refitted on these rows alone. To judge it as it is, pass FrozenEstimator(model) to "
        "compare."
    )
    return [Diagnostic("refitted", sentence)]
