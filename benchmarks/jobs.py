"""What is timed, and against which rival. To add a job, add it to JOBS."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from cvmatrix.cvmatrix import CVMatrix
from measure import SEED, gap, refitted, require_fast, some_of, timed, without
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw

REFITS = 100
"""The rival of leave-one-out runs on so many random rows, and its time is scaled up."""


@dataclass(frozen=True)
class Job:
    """`ours` maps X and y to a result. `rival` takes that result too, and returns its own time in
    seconds; it raises `Disagreement` if the two do not agree. A `raw` job gets the raw table."""

    title: str
    rival_name: str
    ours: Callable[[Any, np.ndarray], Any]
    rival: Callable[[Any, np.ndarray, Any], float]
    raw: bool = False


def prepared(learner: Any) -> Any:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore")
    categories = make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot)
    steps = make_column_transformer(
        (numbers, ["Age", "SibSp", "Parch", "Fare"]), (categories, ["Pclass", "Sex", "Embarked"])
    )
    return make_pipeline(steps, learner)


def leave_one_out(title: str, estimator: Any, raw: bool = False) -> Job:
    def rival(X: Any, y: np.ndarray, result: Any) -> float:
        require_fast(result.method)
        rows = some_of(len(y), REFITS if len(y) < 1000 else 5)
        splits = without(len(y), rows[:, None])
        expected, seconds = timed(partial(refitted, estimator, X, y, splits))
        gap(result.predictions[rows], expected, 1e-9)
        return seconds * len(y) / len(rows)

    ours = partial(fw.cross_validate, estimator, cv="loo", independent=True)
    return Job(f"LOO: {title}", "`cross_val_predict`", ours, rival, raw)


def interval(title: str, estimator: Any) -> Job:
    """On a large table an engine may give way to refitting, and that is then what is timed."""

    def rival(X: Any, y: np.ndarray, result: Any) -> float:
        same = without(len(y), _folds(y))
        errors = refitted(estimator, X, y, same) != y[np.concatenate([test for _, test in same])]
        gap(np.array(result.estimate), errors.mean(), 1e-9)
        return timed(partial(cross_val_score, estimator, X, y, cv=_ten_splits(y)))[1]

    ours = partial(fw.risk_interval, estimator, random_state=SEED, independent=True)
    return Job(f"`risk_interval`: {title}", "`cross_val_score`", ours, rival, raw=True)


def comparison(estimator: Any, parameter: str, values: list[Any]) -> Job:
    search = GridSearchCV(estimator, {parameter: values}, refit=False)

    def rival(X: Any, y: np.ndarray, result: Any) -> float:
        require_fast(result.selected.method)
        splits = without(len(y), _folds(y))
        found = search.set_params(cv=splits).fit(X, y)
        scores = [found.cv_results_[f"split{i}_test_score"] for i in range(len(splits))]
        errors = 1 - np.average(scores, axis=0, weights=[len(test) for _, test in splits])
        gap(result.table["estimate"].to_numpy(), np.sort(errors), 1e-9)
        return timed(partial(search.set_params(cv=_ten_splits(y)).fit, X, y))[1]

    ours = partial(fw.compare, search, random_state=SEED, independent=True)
    return Job(f"`compare`: {len(values)} × `{parameter}`", "`GridSearchCV`", ours, rival)


def against_cvmatrix(X: np.ndarray, y: np.ndarray, result: Any) -> float:
    require_fast(result.method)
    folds, penalty = _folds(y, k=10, stratify=False), np.eye(X.shape[1])

    def rival() -> np.ndarray:
        matrices = CVMatrix(center_X=True, center_Y=True, scale_X=False, scale_Y=False)
        matrices.fit(X, y)
        predictions = np.empty(len(y))
        for fold in folds:
            (gram, moments), (x_mean, _, y_mean, _) = matrices.training_XTX_XTY(fold)
            weights = np.linalg.solve(gram + penalty, moments)
            predictions[fold] = ((X[fold] - x_mean) @ weights + y_mean)[:, 0]
        return predictions

    expected, seconds = timed(rival)
    gap(result.predictions, expected, 1e-9)
    return seconds


def _folds(y: np.ndarray, **options: Any) -> list[np.ndarray]:
    """Those of foldwise's own call, on which both sides must agree."""
    return fw.make_plan(y, random_state=SEED, independent=True, **options).members(0)


def _ten_splits(y: np.ndarray) -> list[Any]:
    """The rival is timed on the usual ten folds."""
    return without(len(y), _folds(y, k=10))


LEARNERS = {"ridge": RidgeClassifier(), "k-NN": KNeighborsClassifier(), "SVM": SVC()}
BARE = LEARNERS | {
    "tree": DecisionTreeClassifier(random_state=SEED),
    "kernel ridge": KernelRidge(kernel="rbf"),
    "naive Bayes": GaussianNB(),
    "LDA": LinearDiscriminantAnalysis(),
}
JOBS = {
    **{f"loo-{name}": leave_one_out(name, each) for name, each in BARE.items()},
    **{
        f"pipeline-{name}": leave_one_out(f"steps + {name}", prepared(each), raw=True)
        for name, each in LEARNERS.items()
    },
    **{
        f"interval-{name}": interval(f"steps + {name}", prepared(each))
        for name, each in LEARNERS.items()
    },
    "compare-ridge": comparison(RidgeClassifier(), "alpha", list(np.geomspace(0.01, 1000, 30))),
    "compare-k-NN": comparison(KNeighborsClassifier(), "n_neighbors", list(range(1, 31))),
    "cvmatrix": Job(
        "10 folds: ridge",
        "`cvmatrix`",
        partial(fw.cross_validate, Ridge(), random_state=SEED, independent=True),
        against_cvmatrix,
    ),
}
