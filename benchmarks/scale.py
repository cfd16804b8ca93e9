"""Time and peak memory of calls that have no rival, and how they grow."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from measure import (
    SEED,
    Disagreement,
    duration,
    gaussian_rows,
    in_fresh_process,
    mebibytes,
    passengers,
    peak_memory,
    timed,
)
from sklearn.linear_model import LogisticRegression, RidgeClassifier

import foldwise as fw
from foldwise.catalogue import KINDS, make_learner
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.display.wording import count
from foldwise.seeds import stream
from foldwise.simulation.datasets.synthetic import TwoGaussians

MILLION = 10**6


def auc_interval(X: np.ndarray, y: np.ndarray) -> None:
    if fw.risk_interval(RidgeClassifier(), X, y, scoring="roc_auc").low <= 0.5:
        raise Disagreement("the AUC is no better than chance")


def scored_rows(n: int) -> tuple[np.ndarray, np.ndarray]:
    """A fixed model's probabilities, and classes that follow them."""
    rng = stream(SEED, "benchmark", "test set")
    probabilities = rng.random(n)
    return probabilities, rng.random(n) < probabilities


def auc_of_test_set(probabilities: np.ndarray, y: np.ndarray) -> None:
    result = fw.Predictions.from_test_set(y, predict_proba=probabilities).interval("roc_auc")
    if abs(result.estimate - 5 / 6) > result.high - result.low:
        raise Disagreement("the AUC is far from its true value, 5/6")


def certificate(kind: str, X: np.ndarray, y: np.ndarray) -> None:
    """Predicting makes the fits that an engine had put off."""
    result = fw.certify(make_learner(kind, "classification"), X, y)
    result.model.predict(X)
    if result.high >= 1 - np.bincount(y).max() / len(y):
        raise Disagreement("the limits do not beat a constant")


def look_for_related_rows(X: np.ndarray, y: np.ndarray) -> None:
    if make_problem(None, X, y, Options(task="classification")).suspects:
        raise Disagreement("independent rows seem related")


def cross_validated(n: int) -> tuple[np.ndarray, fw.Predictions]:
    """A hundred segments, and the outputs of the default plan's fits."""
    probabilities, y = scored_rows(n)
    plan, rng = fw.make_plan(y), stream(SEED, "benchmark", "segments")
    outputs = [probabilities[test] ** rng.uniform(0.99, 1.01) for _, test in plan.split()]
    return rng.integers(100, size=n), plan.collect(predict_proba=outputs)


def labelled_rows(length: int) -> tuple[np.ndarray, pd.Series]:
    """A million rows, with a label of this length on half of them."""
    X, y = TwoGaussians(dimension=2).sample(MILLION, stream(SEED, "benchmark", "labels"))
    return X, pd.Series(pd.Categorical.from_codes(1 * (y > 0), ["a", "b" * length]))


def kept_predictions(X: np.ndarray, y: pd.Series) -> None:
    if fw.fit_folds(LogisticRegression(), X, y, k=3).interval().high >= 0.5:
        raise Disagreement("the error rate is no better than chance")


def plan_as_frame(_: np.ndarray, y: np.ndarray) -> None:
    if len(fw.make_plan(y).to_frame()) != 25 * len(y):
        raise Disagreement("the frame lacks some rows of some fits")


SEGMENTED = {"segments-auc": ("roc_auc", "AUC"), "segments-error": (None, "error rate")}
CALLS: dict[str, tuple[str, Callable[..., None], Callable[[], Any]]] = {
    "auc": ("AUC interval: ridge, 100,000 × 20", auc_interval, partial(gaussian_rows, 100_000)),
    "test-set": (
        "AUC interval: test set of 1,000,000",
        auc_of_test_set,
        partial(scored_rows, MILLION),
    ),
    **{
        f"related-{n}": (
            f"The look for related rows: {n:,} × 20",
            look_for_related_rows,
            partial(gaussian_rows, n),
        )
        for n in (100_000, MILLION)
    },
    **{
        f"labels-{length}": (
            f"`fit_folds`: 1,000,000 labels of up to {count(length, 'character')}",
            kept_predictions,
            partial(labelled_rows, length),
        )
        for length in (1, 100)
    },
    "plan-frame": (
        "`plan.to_frame()`: 1,000,000 rows",
        plan_as_frame,
        partial(scored_rows, MILLION),
    ),
    **{
        f"certify-{kind}": (
            f"`certify`: {KINDS[kind].label}, Titanic",
            partial(certificate, kind),
            partial(passengers, 1),
        )
        for kind in ("ridge", "knn", "svm", "tree")
    },
}


ROWS = [*CALLS, *SEGMENTED]


def run(name: str) -> dict[str, str]:
    if name in SEGMENTED:
        scoring, measure = SEGMENTED[name]
        seconds, once, peak = in_fresh_process(_measure_segments, scoring)
        job = f"`by`: {measure} in 100 segments of 1,000,000 rows"
        time = f"{duration(seconds)}, {seconds / once:.1f} times one interval"
        return {"Job": job, "Time": time, "Peak memory": mebibytes(peak)}
    seconds, peak = in_fresh_process(_measure, name)
    return {"Job": CALLS[name][0], "Time": duration(seconds), "Peak memory": mebibytes(peak)}


def _measure_segments(scoring: str | None) -> tuple[float, float, int]:
    segments, predictions = cross_validated(MILLION)
    predictions.interval()  # Lays out the plan, which both calls need.
    once = timed(partial(predictions.interval, scoring))[1]
    result, seconds = timed(partial(predictions.by, segments, scoring))
    if result.table["estimate"].isna().any():
        raise Disagreement("a segment has no figure")
    return seconds, once, peak_memory()


def _measure(name: str) -> tuple[float, int]:
    _, call, data = CALLS[name]
    X, y = data()
    call(X[:891], y[:891])  # Loads the compiled code.
    return timed(partial(call, X, y))[1], peak_memory()
