"""What the benchmarks share: data, timing, plain refits and the check of agreement."""

import resource
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from foldwise.cv.rows import take
from foldwise.seeds import stream
from foldwise.simulation.datasets.real import titanic_arrays
from foldwise.simulation.datasets.synthetic import TwoGaussians

ROOT = Path(__file__).parents[1]
SEED = 0
COLUMNS = 20
RAW_COLUMNS = ["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]

Split = tuple[np.ndarray, np.ndarray]


class Disagreement(Exception):
    """The two sides did not compute the same thing, so their times cannot be compared."""


def passengers(copies: int, raw: bool = False) -> tuple[Any, np.ndarray]:
    """Titanic, raw or as 14 numbers. Further copies get other ages and fares, within about 5%."""
    table = pd.concat([pd.read_csv(ROOT / "data" / "titanic.csv")] * copies, ignore_index=True)
    if copies > 1:
        table[["Age", "Fare"]] *= stream(SEED, "copies").lognormal(0, 0.05, (len(table), 2))
    X, y = titanic_arrays(table)
    return (table[RAW_COLUMNS] if raw else X), y


def gaussian_rows(n: int) -> tuple[np.ndarray, np.ndarray]:
    return TwoGaussians(dimension=COLUMNS).sample(n, stream(SEED, "benchmark", n))


def timed(call: Callable[[], Any], budget: float = 0.5) -> tuple[Any, float]:
    """The call's result, and its least CPU time over as many runs as start within the budget."""
    spent, best = 0.0, np.inf
    while True:
        start = time.process_time()
        result = call()
        took = time.process_time() - start
        spent, best = spent + took, min(best, took)
        if spent >= budget:
            return result, best


def some_of(total: int, count: int) -> np.ndarray:
    return np.sort(stream(SEED, "benchmark", "folds").choice(total, count, replace=False))


def without(n: int, folds: Iterable[np.ndarray]) -> list[Split]:
    return [(np.delete(np.arange(n), fold), fold) for fold in folds]


def refitted(estimator: Any, X: Any, y: np.ndarray, splits: list[Split]) -> np.ndarray:
    """The loop inside `cross_val_predict`, for splits that need not cover the rows."""
    models = ((clone(estimator).fit(take(X, train), y[train]), test) for train, test in splits)
    return np.concatenate([model.predict(take(X, test)) for model, test in models])


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call it on one thread, in a process whose peak memory is then the call's alone."""
    # A spawned child would start with this process's peak memory.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_on_one_thread, function, *arguments).result()


def _on_one_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    with threadpool_limits(1):
        return function(*arguments)


def peak_memory() -> int:
    """In bytes."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def gap(ours: np.ndarray, theirs: np.ndarray, tolerance: float) -> float:
    """The largest difference, which must be within the tolerance."""
    largest = float(np.abs(ours - theirs).max()) if ours.shape == theirs.shape else np.inf
    if not largest <= tolerance:
        raise Disagreement(f"differs by {largest:.1e}, over {tolerance:g}")
    return largest


def require_fast(method: str) -> None:
    if method == "refit":
        raise Disagreement("took no fast engine")


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def mebibytes(size: int) -> str:
    return f"{size / 2**20:,.0f} MiB"
