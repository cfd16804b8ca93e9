"""The fast engines, and what each serves. To add one, write its module and add a line here."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from foldwise.cv import refit
from foldwise.cv.executor import Executor
from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits
from foldwise.engines import costs, guard, pipelines
from foldwise.engines.batches import some_fits
from foldwise.engines.guard import Answer, Outputs, Unserved, Wanted
from foldwise.engines.learner import Engine, Learner

ENGINES = [
    Engine(
        "ridge",
        "foldwise.engines.linear.ridge",
        ("LinearRegression", "Ridge", "RidgeClassifier"),
        costs.ridge,
        follows_drift=True,
    ),
    Engine(
        "kernel_ridge", "foldwise.engines.linear.kernel_ridge", ("KernelRidge",), costs.kernel_ridge
    ),
    Engine("logistic", "foldwise.engines.linear.logistic", ("LogisticRegression",), costs.logistic),
    Engine(
        "lda",
        "foldwise.engines.linear.discriminant",
        ("LinearDiscriminantAnalysis",),
        costs.discriminant,
    ),
    Engine(
        "naive_bayes",
        "foldwise.engines.naive_bayes",
        ("GaussianNB", "MultinomialNB"),
        costs.naive_bayes,
    ),
    Engine(
        "knn",
        "foldwise.engines.knn.engine",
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


@dataclass(frozen=True)
class Attempt:
    """An engine's outputs and its name; or no outputs, "refit" and a sentence that says why."""

    outputs: Outputs
    method: str
    why_refitted: str | None = None


def predict(problem: Problem, plan: Splits) -> tuple[np.ndarray, str] | None:
    """The predictions of the engine that can promise those of refitting, and its name."""
    response = problem.loss.response
    (found,) = attempt([problem], plan, [response])
    return (found.outputs[response], found.method) if found.outputs else None


def attempt(problems: Sequence[Problem], plan: Splits, wanted: Wanted) -> list[Attempt]:
    """Try the engines on problems with the same data, and the same steps before the learner.

    One pass gives all wanted methods. Nothing is raised: whatever fails is left to refitting.
    """
    attempts, learners = {}, {}
    for i, problem in enumerate(problems):
        try:
            _require_plain_fit(problem)
            steps, estimator = pipelines.split(problem.estimator)
            learners[i] = _learner(estimator, wanted)
        except Exception as error:
            attempts[i] = _declined(guard.reason_for(error))
    if learners:
        pairs = [(problems[i], learner) for i, learner in learners.items()]
        try:
            answers = pipelines.predict(steps, pairs, plan)
        except Exception as error:
            answers = [guard.reason_for(error)] * len(pairs)
        for i, answer in zip(learners, answers, strict=True):
            attempts[i] = _refit_unreliable(problems[i], plan, answer, learners[i].engine.name)
    return [attempts[i] for i in range(len(problems))]


def _require_plain_fit(problem: Problem) -> None:
    if problem.params:
        raise Unserved("the engines take no params for fit")
    if problem.inner_groups is not None:
        raise Unserved("it splits its own training rows by group")
    if problem.pairwise:
        raise Unserved("the engines take no precomputed kernel or distance matrix")


def _refit_unreliable(
    problem: Problem, plan: Splits, answer: Answer | Unserved, name: str
) -> Attempt:
    """Refit the doubtful fits. If most are, all are left to refitting, which runs in parallel."""
    if isinstance(answer, Unserved):
        return _declined(answer)
    outputs, doubtful = answer
    if doubtful.mean() > 0.5:
        cause = "most of its fits lack a class, or have a tie or a value that rounding decides"
        return _declined(Unserved(cause))
    if doubtful.any():
        part, entries = some_fits(plan, np.flatnonzero(doubtful))
        try:
            refitted = refit.predict_each(problem, part, list(outputs), Executor(1))
        except ValueError:
            return _declined(Unserved("one of its fits fails"))
        for response, output in outputs.items():
            output[entries] = refitted[response]
    return Attempt(outputs, name)


def _declined(reason: Unserved) -> Attempt:
    advice = "n_jobs can spread the fits over several cores."
    if reason.remedy:
        advice = f"It would be fast with {reason.remedy}."
    return Attempt({}, "refit", f"The model was refitted, because {reason.cause}. {advice}")


def _learner(estimator: Any, wanted: Wanted) -> Learner:
    kind = type(estimator)
    for engine in ENGINES:
        if kind.__module__.startswith("sklearn.") and kind.__name__ in engine.classes:
            for method in wanted:
                if method not in METHODS or not hasattr(estimator, method):
                    raise Unserved(f"no engine serves the method {method} of {kind.__name__}")
            module = import_module(engine.module)
            return Learner(engine, module, module.read(estimator), wanted)
    raise Unserved(f"no engine serves {kind.__name__}")
