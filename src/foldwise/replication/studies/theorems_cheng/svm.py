"""Section 5's bound for the SVM, and Theorems 8 and 10 with that bound as β.

The objective is the mean loss plus λ‖w‖², which in scikit-learn's terms is C = 1/(2λm). The kernel
is linear and every x has norm 1, so κ = 1.
"""

import math
from dataclasses import replace
from itertools import product
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from annotated_types import Ge, MinLen
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.cv.splits import scored_on
from foldwise.engines.dispatch import evaluate
from foldwise.metrics import losses
from foldwise.replication.statement import Row
from foldwise.replication.studies.theorems_cheng import statements
from foldwise.replication.studies.theorems_cheng.statements import quantiles, svm_stability
from foldwise.seeds import stream
from foldwise.simulation.config import Count, Deltas, Positives, Size
from foldwise.simulation.datasets import Population
from foldwise.simulation.trial import draw_deletions
from foldwise.uncertainty import Estimate

EPSILON = 0.1
SOLVER_TOLERANCE, SOLVER_ALLOWANCE = 1e-8, 1e-4
"""The solvers stop at the first. A change in loss refutes only by more than the second."""
SampleSizes = Annotated[list[Annotated[int, Ge(20)]], MinLen(1)]
"""With fewer rows, a sample may hold one class only, which the solvers refuse."""

LOSSES = {
    "classification": losses.ramp(1.0),
    "regression": losses.Loss("ε-insensitive", lambda y, f: np.maximum(abs(y - f) - EPSILON, 0)),
}

SVM = "‖x‖ ≤ κ = 1, no intercept, C = 1/(2λm) in both fits"
SVM_CLASSIFICATION = statements.stated(
    "5",
    "Section 5 SVM classification",
    "the largest change in loss found",
    "κ²/(2λm)",
    f"{SVM}, the loss l_γ with γ = 1",
)
SVM_REGRESSION = replace(
    SVM_CLASSIFICATION,
    label="Section 5 SVM regression",
    assumptions=f"{SVM}, the ε-insensitive loss",
)
SVM_INTERCEPT = replace(
    SVM_CLASSIFICATION,
    label="Section 5 SVM, free intercept",
    assumptions="scikit-learn's SVC or SVR, whose intercept is not penalised; the paper names none",
    origin="reading",
    cause="an intercept with no penalty",
)
SVM_RESCALED = replace(
    SVM_CLASSIFICATION,
    label="Section 5 SVM, rescaled C",
    assumptions="no intercept, but C = 1/(2λ(m − 1)) on the smaller sample; the paper is silent",
    origin="reading",
    cause="a different C in the two fits",
)


def machine(task: str, penalty: float, m: int, *, intercept: bool = False) -> Any:
    shared = {"C": 1 / (2 * penalty * m), "tol": SOLVER_TOLERANCE}
    if task == "regression":
        shared["epsilon"] = EPSILON
    if intercept:
        return (SVR if task == "regression" else SVC)(kernel="linear", **shared)
    if task == "regression":
        return LinearSVR(fit_intercept=False, dual=True, max_iter=10**6, **shared)
    return PenalisedSVM(**shared)


def on_sphere(m: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows of norm 1 whose labels alternate: an even split leaves an intercept most free."""
    y = np.resize([-1, 1], m)
    X = rng.standard_normal((m, 5)) + y[:, None] / 2
    return X / np.linalg.norm(X, axis=1, keepdims=True), y


def opposed(m: int) -> tuple[np.ndarray, np.ndarray]:
    """Equal rows, of which the first two have the other label."""
    return np.ones((m, 1)), np.where(np.arange(m) < 2, -1, 1)


def largest_change(full: Any, fewer: Any, task: str, X: np.ndarray, y: np.ndarray) -> float:
    """Over the deletion of one of the first four rows, and over every x with either label."""
    m = len(y)
    X, y = np.concatenate([X, X]), np.concatenate([y, -y])
    options, rows = Options(loss=LOSSES[task], independent=True), np.arange(2 * m)
    before = evaluate(make_problem(full, X, y, options), scored_on(m, [[]], rows))
    after = evaluate(make_problem(fewer, X, y, options), scored_on(m, [[0], [1], [2], [3]], rows))
    return float(np.abs(after.losses.reshape(4, -1) - before.losses).max())


class PenalisedSVM(ClassifierMixin, BaseEstimator):
    """`LinearSVC` with the hinge loss and no intercept, for the labels −1 and 1.

    Under a strong penalty no margin exceeds 1. The hinge is then linear, and w = C Σ y x.
    """

    def __init__(self, C: float = 1.0, tol: float = 1e-8) -> None:
        self.C = C
        self.tol = tol

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.classes_ = np.array([-1, 1])
        self.coef_ = self.C * y @ X
        if np.max(y * (X @ self.coef_)) > 1:
            solver = LinearSVC(
                loss="hinge", C=self.C, tol=self.tol, fit_intercept=False, max_iter=10**6
            )
            self.coef_ = solver.set_params(random_state=0).fit(X, y).coef_[0]
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        return X @ self.coef_

    def predict(self, X: Any) -> np.ndarray:
        return np.where(self.decision_function(X) > 0, 1, -1)


def run(
    *,
    sizes: SampleSizes,
    penalties: Positives,
    searches: Count,
    tail_sizes: SampleSizes,
    tail_penalties: Positives,
    deltas: Deltas,
    draws: Size,
    seed: int,
) -> pd.DataFrame:
    """Checks of the SVM's uniform stability, and of the bounds that rest on it.

    At `sizes` and `penalties`, one built sample and `searches` random ones are searched for the
    largest change. At `tail_sizes` and `tail_penalties`, `draws` samples check Theorems 8 and 10.
    """
    rows = []
    for task, m, penalty in product(LOSSES, sizes, penalties):
        rng = stream(seed, "cheng_svm", "search", m)
        samples = [opposed(m), *(on_sphere(m, rng) for _ in range(searches))]
        rows += search(task, m, penalty, samples)
    population = Population(*on_sphere(500, stream(seed, "cheng_svm", "rows")), "classification")
    for m, penalty in product(tail_sizes, tail_penalties):
        learner, loss = machine("classification", penalty, m), LOSSES["classification"]
        rng = stream(seed, "cheng_svm", "tails", m)
        found = draw_deletions(
            learner, population, m, draws=draws, rng=rng, loss=loss, leave_one_out=True
        )
        uniform, hypothesis = svm_stability(m, penalty), statements.share(found.mean_change)
        names: dict[str, Any] = {"learner": "SVM without intercept", "penalty": penalty}
        gaps = quantiles(found.risk - found.train_error), quantiles(found.risk - found.loo_error)
        rows.append(statements.THEOREM_8.check(hypothesis, uniform, trivial=1, **names, m=m))
        rows += statements.check_theorem_10(*gaps, uniform, m, deltas, **names)
    return pd.DataFrame(rows)


def search(
    task: str, m: int, penalty: float, samples: list[tuple[np.ndarray, np.ndarray]]
) -> list[Row]:
    """The bound against the largest change found, under each reading of "the SVM"."""
    plain, free = machine(task, penalty, m), machine(task, penalty, m, intercept=True)
    own = SVM_REGRESSION if task == "regression" else SVM_CLASSIFICATION
    rows = []
    for statement, full, fewer in (
        (own, plain, plain),
        (SVM_INTERCEPT, free, free),
        (SVM_RESCALED, plain, machine(task, penalty, m - 1)),
    ):
        found = max(largest_change(full, fewer, task, *sample) for sample in samples)
        rows.append(
            statement.check(
                Estimate(found, 0.0, found - SOLVER_ALLOWANCE, math.inf),
                svm_stability(m, penalty),
                trivial=LOSSES[task].high,
                learner=f"SVM {task}",
                penalty=penalty,
                m=m,
            )
        )
    return rows
