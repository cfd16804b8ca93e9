"""The one primitive: the predictions, on some rows, of the model trained without some rows.

A fast engine makes them where it can promise what refitting gives. To add an engine, write its
module and add a line to `ENGINES`.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from itertools import groupby
from pickle import PicklingError
from typing import Any

import joblib
import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.cv.problem import Problem
from foldwise.cv.refit import Executor, Fits, executing, fit_afresh
from foldwise.cv.splits import Splits
from foldwise.engines import costs, guard
from foldwise.engines.batches import some_fits
from foldwise.engines.guard import BoundEngine, Engine, Unserved, Wanted
from foldwise.metrics.losses import Response

ENGINES = [
    Engine(
        "ridge",
        "foldwise.engines.ridge",
        ("LinearRegression", "Ridge", "RidgeClassifier"),
        costs.ridge,
        follows_drift=True,
    ),
    Engine("kernel_ridge", "foldwise.engines.kernel_ridge", ("KernelRidge",), costs.kernel_ridge),
    Engine("logistic", "foldwise.engines.logistic", ("LogisticRegression",), costs.logistic),
    Engine(
        "lda", "foldwise.engines.discriminant", ("LinearDiscriminantAnalysis",), costs.discriminant
    ),
    Engine(
        "naive_bayes",
        "foldwise.engines.naive_bayes",
        ("GaussianNB", "MultinomialNB"),
        costs.naive_bayes,
    ),
    Engine(
        "knn",
        "foldwise.engines.knn",
        ("KNeighborsClassifier", "KNeighborsRegressor"),
        costs.neighbours,
        follows_drift=True,
    ),
    Engine(
        "svm",
        "foldwise.engines.svm.engine",
        ("SVC", "SVR"),
        costs.svm,
        any_order=False,
        follows_drift=True,
    ),
    Engine(
        "tree",
        "foldwise.engines.tree.engine",
        ("DecisionTreeClassifier", "DecisionTreeRegressor"),
        costs.tree,
        any_order=False,
    ),
]
METHODS = ("predict", "predict_proba", "decision_function")
_CACHED = "The model was refitted, because only single fits can be kept in the cache."

Candidate = tuple[Problem, tuple[Response, ...]]
"""A problem, and the methods whose outputs are wanted of it."""


def evaluate(problem: Problem, splits: Splits, n_jobs: int | None = None) -> Fits:
    """Make the fits, for the problem's own loss."""
    return predict_each(problem, splits, [problem.loss.response], n_jobs)


def predict_each(
    problem: Problem, splits: Splits, responses: Iterable[Response], n_jobs: int | None = None
) -> Fits:
    """Call several of the estimator's methods on the scored rows, from one set of fits."""
    with executing(len(splits), n_jobs) as executor:
        return fit_splits(problem, splits, responses, executor)


def fit_splits(
    problem: Problem, splits: Splits, responses: Iterable[Response], executor: Executor
) -> Fits:
    """`predict_each` within a larger call, whose executor holds the bar and the cache."""
    wanted = list(dict.fromkeys(responses))
    (attempted,) = _attempt_unless_cached([problem], splits, wanted, executor)
    return _served_or_refitted(problem, splits, wanted, attempted, executor)


def predict_candidates(
    candidates: Sequence[Candidate], splits: Splits, executor: Executor
) -> Iterator[Fits | ValueError]:
    """Each candidate's fits in turn, or its error. Neighbours share the steps that they can."""
    shares = len(candidates) > 1
    for (_, responses), alike in groupby(candidates, lambda c: (shares and _steps_key(c[0]), c[1])):
        problems, wanted = [problem for problem, _ in alike], list(dict.fromkeys(responses))
        attempts = _attempt_unless_cached(problems, splits, wanted, executor)
        for problem, attempted in zip(problems, attempts, strict=True):
            try:
                yield _served_or_refitted(problem, splits, wanted, attempted, executor)
            except ValueError as error:
                yield error


def by_engine(problem: Problem, splits: Splits) -> Fits | None:
    """The fits for the problem's own loss, if an engine can make them."""
    (attempted,) = attempt([problem], splits, [problem.loss.response])
    return attempted if isinstance(attempted, Fits) else None


def attempt(problems: Sequence[Problem], splits: Splits, wanted: Wanted) -> list[Fits | str]:
    """Try the engines on problems with the same data, and the same steps before the learner.

    Nothing is raised. A problem that is left to refitting gets a sentence that says why.
    """
    attempts: dict[int, Fits | Unserved] = {}
    learners = {}
    for i, problem in enumerate(problems):
        try:
            _require_plain_fit(problem)
            steps, estimator = guard.steps_and_learner(problem.estimator)
            learners[i] = _engine_for(estimator, wanted)
        except Exception as error:
            attempts[i] = guard.reason_for(error)
    if learners:
        pairs = [(problems[i], learner) for i, learner in learners.items()]
        for i, made in zip(learners, _behind_steps(steps, pairs, splits), strict=True):
            if isinstance(made, Fits):
                made = _refit_doubtful(problems[i], made, learners[i].engine.name)
            attempts[i] = made
    in_order = (attempts[i] for i in range(len(problems)))
    return [made if isinstance(made, Fits) else made.why_refitted for made in in_order]


def _attempt_unless_cached(
    problems: Sequence[Problem], splits: Splits, wanted: Wanted, executor: Executor
) -> Sequence[Fits | str]:
    if executor.cache is not None:
        return [_CACHED] * len(problems)
    return attempt(problems, splits, wanted)


def _served_or_refitted(
    problem: Problem, splits: Splits, wanted: Wanted, attempted: Fits | str, executor: Executor
) -> Fits:
    if isinstance(attempted, Fits):
        executor.skip(len(splits))
        return attempted
    return replace(fit_afresh(problem, splits, wanted, executor), why_refitted=attempted)


def _steps_key(problem: Problem) -> object:
    """A key that is equal only for the same steps before the learner."""
    if type(problem.estimator) is Pipeline and not isinstance(problem.estimator[-1], Pipeline):
        with suppress(PicklingError):  # A step holds a lambda.
            return joblib.hash(problem.estimator.steps[:-1])
    return object()


def _require_plain_fit(problem: Problem) -> None:
    if problem.params:
        raise Unserved("the engines take no params for fit")
    if problem.inner_groups is not None:
        raise Unserved("it splits its own training rows by group")
    if problem.pairwise:
        raise Unserved("the engines take no precomputed kernel or distance matrix")


def _engine_for(estimator: Any, wanted: Wanted) -> BoundEngine:
    kind = type(estimator)
    for engine in ENGINES:
        if kind.__module__.startswith("sklearn.") and kind.__name__ in engine.classes:
            for method in wanted:
                if method not in METHODS or not hasattr(estimator, method):
                    raise Unserved(f"no engine serves the method {method} of {kind.__name__}")
            module = import_module(engine.module)
            return BoundEngine(engine, module, module.read(estimator), wanted)
    raise Unserved(f"no engine serves {kind.__name__}")


def _behind_steps(
    steps: list[Any], pairs: Sequence[tuple[Problem, BoundEngine]], splits: Splits
) -> list[Fits | Unserved]:
    if not steps:
        return [learner.attempt(problem, splits) for problem, learner in pairs]
    try:
        # The steps' classes are slow to load.
        return import_module("foldwise.engines.pipelines").predict(steps, pairs, splits)
    except Exception as error:
        return [guard.reason_for(error)] * len(pairs)


def _refit_doubtful(problem: Problem, fits: Fits, engine: str) -> Fits | Unserved:
    """If most fits are doubtful, all are left to refitting, which runs in parallel."""
    if fits.doubtful.mean() > 0.5:
        return Unserved(
            "most of its fits lack a class, or have a tie or a value that rounding decides"
        )
    if fits.doubtful.any():
        part, entries = some_fits(fits.splits, np.flatnonzero(fits.doubtful))
        try:
            refitted = fit_afresh(problem, part, list(fits.outputs), Executor(1))
        except ValueError:
            return Unserved("one of its fits fails")
        for response, output in fits.outputs.items():
            output[entries] = refitted.outputs[response]
    return Fits(problem, fits.splits, fits.outputs, method=engine)
