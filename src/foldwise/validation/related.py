"""Does a default call return a leaky number on related rows, or refuse independent ones?"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import signal

from foldwise.catalogue import make_learner
from foldwise.cv.estimators import pinned
from foldwise.cv.leakage import LeakError
from foldwise.inference.cross_validation import cross_validate
from foldwise.inference.fitting import risk_interval
from foldwise.seeds import stream
from foldwise.simulation.config import Size

WIDTH, NOISE = 8, 0.5
LEARNERS = {"knn": {}, "tree": {"min_samples_leaf": 2}}
Rng = np.random.Generator


class RowsAndSuccessors(NamedTuple):
    """A table, and the rows on which its model will be used."""

    X: Any
    y: np.ndarray
    new_X: Any
    new_y: np.ndarray


def _rows(n: int, rng: Rng, features: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    X = rng.normal(size=(n, WIDTH)) if features is None else features
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + NOISE * rng.normal(size=n)


def independent(n: int, rng: Rng, form: str = "plain") -> RowsAndSuccessors:
    X, y = _rows(2 * n, rng)
    if form == "rounded":
        X, y = X.round(), y.round()
    elif form == "skewed":
        X = np.exp(2 * X)
    elif form == "classes":
        y = np.where(y > 0.8, "yes", "no")
    elif form == "named":
        names, days = rng.integers(n // 4, size=2 * n), rng.integers(1000, size=2 * n)
        X = pd.DataFrame(X).add_prefix("x").assign(customer_id=names, date=days)
    key = {"by_target": y, "by_column": np.asarray(X)[:, 0]}.get(form, np.arange(n))
    order = np.argsort(key[:n], kind="stable")
    first = X.iloc[order] if isinstance(X, pd.DataFrame) else X[order]
    return RowsAndSuccessors(first, y[order], X[n:], y[n:])


def copies(n: int, rng: Rng, serial: bool = False) -> RowsAndSuccessors:
    """Every row twice, perhaps beside a serial number."""
    X, y = _rows(n // 2 + n, rng)
    rows = np.append(rng.permutation(n) % (n // 2), n // 2 + np.arange(n))
    X, y = X[rows], y[rows]
    if serial:
        X = np.column_stack([X, rng.permutation(2 * n)])
    return RowsAndSuccessors(X[:n], y[:n], X[n:], y[n:])


def groups(n: int, rng: Rng, size: int, spread: float, form: str = "shuffled") -> RowsAndSuccessors:
    """Groups that share an effect on the target, and lie within `spread` of their own centre."""
    group = np.arange(2 * n) // size
    if form != "in_order":
        group = np.append(rng.permutation(group[:n]), group[n:])
    centres = rng.normal(size=(2 * n, WIDTH))[group]
    X, y = _rows(2 * n, rng, centres + spread * rng.normal(size=centres.shape))
    y += 1.5 * rng.normal(size=2 * n)[group]
    if form == "named":
        X = pd.DataFrame(X).add_prefix("x").assign(patient=rng.permutation(2 * n)[group] / n)
    return RowsAndSuccessors(X[:n], y[:n], X[n:], y[n:])


def series(n: int, rng: Rng, memory: float, dated: bool = False) -> RowsAndSuccessors:
    """Features and noise that follow an AR(1) process. With dates, the rows are shuffled."""
    shocks = rng.normal(size=(3 * n, WIDTH + 1))
    paths = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)[n:]
    X, y = _rows(2 * n, rng, paths[:, :WIDTH])
    y += paths[:, WIDTH]
    if not dated:
        return RowsAndSuccessors(X[:n], y[:n], X[n:], y[n:])
    order = rng.permutation(n)
    table = pd.DataFrame(X, index=pd.date_range("2020-01-01", periods=2 * n))
    return RowsAndSuccessors(table.iloc[order], y[order], table[n:], y[n:])


FORMS = ("plain", "rounded", "skewed", "classes", "named", "by_target", "by_column")
TABLES: dict[str, Callable[[int, Rng], RowsAndSuccessors]] = {
    **{f"independent, {form}": partial(independent, form=form) for form in FORMS},
    "every row twice": copies,
    "every row twice, with serial numbers": partial(copies, serial=True),
    "groups of 5, named": partial(groups, size=5, spread=0.3, form="named"),
    "groups of 25, named": partial(groups, size=25, spread=0.6, form="named"),
    "groups of 5, in order": partial(groups, size=5, spread=0.3, form="in_order"),
    "tight groups of 2": partial(groups, size=2, spread=0.1),
    "tight groups of 5": partial(groups, size=5, spread=0.2),
    "tight groups of 25": partial(groups, size=25, spread=0.2),
    "loose groups of 5": partial(groups, size=5, spread=0.45),
    "loose groups of 25": partial(groups, size=25, spread=0.45),
    "series with memory 0.9": partial(series, memory=0.9),
    "series with memory 0.98": partial(series, memory=0.98),
    "series with memory 0.95, shuffled, dated": partial(series, memory=0.95, dated=True),
}


def run(seed: int, n: Size, repetitions: range) -> pd.DataFrame:
    """A row for each sample, table and learner: what the default call did, and the true risk."""
    found = []
    for repetition in repetitions:
        for name, draw in TABLES.items():
            table = draw(n, stream(seed, "related", name, n, repetition))
            for learner, params in LEARNERS.items():
                task: Any = "regression" if table.y.dtype.kind == "f" else "classification"
                about = {"table": name, "learner": learner, "n": n, "repetition": repetition}
                found.append(about | _outcome(make_learner(learner, task, params), table))
    return pd.DataFrame(found)


def _outcome(model: Any, table: RowsAndSuccessors) -> dict[str, Any]:
    X, y = table.X, table.y
    predicted = pinned(model, 0).fit(X, y).predict(table.new_X)
    errors = (predicted - table.new_y) ** 2 if y.dtype.kind == "f" else predicted != table.new_y
    found = {"truth": errors.mean(), "refused": False, "warned": False, "estimate": np.nan}
    found["shuffled"] = cross_validate(model, X, y, independent=True).estimate
    try:
        result = risk_interval(model, X, y)
    except LeakError:
        return found | {"refused": True}
    return found | {"warned": bool(result.warnings), "estimate": result.estimate}
