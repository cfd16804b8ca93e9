"""`risk_interval` with the engines and without them, on shapes that suit each engine least."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from measure import SEED, duration, gap, in_fresh_process, mebibytes, peak_memory, timed
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from foldwise.engines import dispatch
from foldwise.seeds import stream


class Shape(NamedTuple):
    model: str
    rows: int
    columns: int
    classes: int
    k: int


MODELS = {
    "ridge": Ridge(),
    "scaler+ridge": make_pipeline(StandardScaler(), Ridge()),
    "kernel-ridge": KernelRidge(kernel="rbf"),
    "logistic": LogisticRegression(solver="newton-cholesky", tol=1e-10),
    "LDA": LinearDiscriminantAnalysis(),
    "Bayes": GaussianNB(),
    "k-NN": KNeighborsClassifier(),
    "SVM": SVC(),
    "tree": DecisionTreeClassifier(random_state=SEED),
}
SHAPES = [
    Shape("scaler+ridge", 100, 10_000, 0, 10),
    Shape("scaler+ridge", 200_000, 50, 0, 5),
    Shape("ridge", 500, 1000, 0, 10),
    Shape("kernel-ridge", 2000, 10, 0, 10),
    Shape("logistic", 30_000, 10, 2, 10),
    Shape("LDA", 20_000, 10, 20, 3),
    Shape("Bayes", 5000, 10, 500, 3),
    Shape("Bayes", 30_000, 10, 2, 10),
    Shape("k-NN", 10_000, 3, 2, 5),
    Shape("SVM", 100, 4000, 2, 3),
    Shape("SVM", 600, 10, 30, 5),
    Shape("tree", 1000, 10, 45, 10),
]
SMALL_MEMORY = 500 * 2**20
"""Below this, loading numba counts for more than the data."""
ROWS = {f"cost-{shape.model}-{shape.rows}": shape for shape in SHAPES}


def run(name: str) -> dict[str, Any]:
    shape = ROWS[name]
    result, seconds, peak = in_fresh_process(measure, shape, True)
    refitted, their_seconds, their_peak = in_fresh_process(measure, shape, False)
    gap(np.array(result.estimate), np.array(refitted.estimate), 1e-6)
    classes = f", {shape.classes} classes" if shape.classes > 2 else ""
    return {
        "Job": f"{shape.model}, {shape.rows:,}×{shape.columns:,}{classes}, k={shape.k}",
        "`.method`": result.method,
        "Ours": f"{duration(seconds)}, {mebibytes(peak)}",
        "Refitting": f"{duration(their_seconds)}, {mebibytes(their_peak)}",
        "Time ratio": round(seconds / their_seconds, 2),
        "Memory ratio": round(peak / max(their_peak, SMALL_MEMORY), 2),
    }


def summary(cells: list[dict[str, Any]]) -> str:
    slowest = max(cells, key=lambda row: row["Time ratio"])
    memory = max(row["Memory ratio"] for row in cells)
    return (
        f"On {len(cells)} shapes that suit the engines least, `risk_interval` took at most "
        f"{slowest['Time ratio']:.1f} times as long as with the engines off ({slowest['Job']}). "
        f"Its peak memory was at most {memory:.1f} times the larger of that run's and "
        f"{mebibytes(SMALL_MEMORY)}."
    )


def measure(shape: Shape, with_engines: bool) -> tuple[Any, float, int]:
    """The result, its CPU time, and the peak memory of the process."""
    if not with_engines:
        dispatch.ENGINES.clear()
    model = MODELS[shape.model]
    fw.risk_interval(model, *_sample(Shape(shape.model, 100, 3, 2, 10)))  # Loads the compiled code.
    result, seconds = timed(partial(fw.risk_interval, model, *_sample(shape), k=shape.k), budget=2)
    return result, seconds, peak_memory()


def _sample(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    rng = stream(SEED, "benchmark", "costs")
    X = rng.standard_normal((shape.rows, shape.columns))
    y = X[:, :3].sum(axis=1) + rng.standard_normal(shape.rows)
    if is_classifier(MODELS[shape.model]):
        y = y.argsort().argsort() * shape.classes // shape.rows
    return X, y
