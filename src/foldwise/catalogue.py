"""Learners by name. To add one, add a line to KINDS.

The command's help reads this module, so it loads scikit-learn only when a learner is built.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from foldwise.metrics.losses import Task


class Budget(NamedTuple):
    """An audit's most rows for the estimate and for each further measurement, and fits for β."""

    rows: int = 20_000
    probe_rows: int = 2_000
    stability_fits: int = 100


class LearnerKind(NamedTuple):
    """A name for figures, the classes for each task with their module, and an audit's budget."""

    label: str
    module: str
    classifier: str | None
    regressor: str | None
    budget: Budget = Budget()


KINDS = {
    "ridge": LearnerKind(
        "ridge", "sklearn.linear_model", "RidgeClassifier", "Ridge", Budget(200_000, 5_000, 200)
    ),
    "logistic": LearnerKind(
        "logistic", "sklearn.linear_model", "LogisticRegression", None, Budget(100_000, 5_000, 200)
    ),
    "svm": LearnerKind("SVM", "sklearn.svm", "SVC", "SVR", Budget(5_000, 1_000)),
    "tree": LearnerKind(
        "tree",
        "sklearn.tree",
        "DecisionTreeClassifier",
        "DecisionTreeRegressor",
        Budget(50_000, stability_fits=200),
    ),
    "knn": LearnerKind(
        "k-NN",
        "sklearn.neighbors",
        "KNeighborsClassifier",
        "KNeighborsRegressor",
        Budget(stability_fits=200),
    ),
    "forest": LearnerKind(
        "forest",
        "sklearn.ensemble",
        "RandomForestClassifier",
        "RandomForestRegressor",
        Budget(5_000, 1_000),
    ),
    "boosting": LearnerKind(
        "boosting",
        "sklearn.ensemble",
        "HistGradientBoostingClassifier",
        "HistGradientBoostingRegressor",
        Budget(50_000),
    ),
}


def make_learner(kind: str, task: "Task", params: dict[str, Any] | None = None) -> Any:
    """Build the estimator that `kind` names: a key of KINDS, or ``module:object``.

    >>> make_learner("knn", "regression", {"n_neighbors": 3})
    KNeighborsRegressor(n_neighbors=3)
    """
    from sklearn.base import is_classifier

    if ":" in kind:
        estimator = load(kind)
    elif learner := KINDS.get(kind):
        name = learner.classifier if task == "classification" else learner.regressor
        estimator = load(f"{learner.module}:{name}") if name else None
    else:
        raise ValueError(f"unknown model {kind!r}: choose from {', '.join(KINDS)} or module:object")
    if estimator is None or is_classifier(estimator) != (task == "classification"):
        raise ValueError(f"model {kind!r} cannot do {task}: choose another model, or set the task")
    return estimator.set_params(**params or {})


def budget_of(learner: Any) -> Budget:
    """The budget of a learner's class, or the default for a class that KINDS lacks."""
    name = type(learner).__name__
    known = (each.budget for each in KINDS.values() if name in (each.classifier, each.regressor))
    return next(known, Budget())


def load(reference: str) -> Any:
    """Import ``module:object``: an estimator, or a class or function that returns one."""
    from sklearn.base import clone

    module, _, name = reference.partition(":")
    try:
        found = getattr(import_module(module), name)
        estimator = found() if isinstance(found, type) or not hasattr(found, "fit") else found
        return clone(estimator)
    except Exception as error:
        raise ValueError(f"cannot load model {reference!r}: {error}") from error
