"""A user's table as a data set of the pipeline, read and prepared as the audit does."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from foldwise.auditing import models
from foldwise.auditing.checks import doubts_about, rows_left_out
from foldwise.auditing.data import Encoding, gather, load_examples
from foldwise.auditing.scoring import with_positive_class
from foldwise.cv.problem import Options
from foldwise.cv.rows import Features
from foldwise.diagnostics.diagnostic import sentences
from foldwise.display.wording import listing
from foldwise.metrics.losses import Task
from foldwise.seeds import stream
from foldwise.simulation.config import checked
from foldwise.tables.cells import Format
from foldwise.tables.names import find, find_all
from foldwise.tables.reading import read_table


def load(params: dict[str, Any]) -> tuple[Any, ...]:
    """The raw columns, target and task."""
    return load_examples(**_arguments(params))


def cautions(params: dict[str, Any]) -> list[str]:
    """What the audit would say of the file and of its rows and columns."""
    given = _arguments(params)
    drop = given.get("drop", ())
    table, notes = read_table(given["path"], given["target"], given["form"], drop)
    y = table.pop(find(given["target"], table.columns))
    unwanted = find_all(drop, table.columns)
    data = gather(table, y, Options(task=given.get("task")), unwanted)
    if data.useless:
        notes.append(f"These columns look useless, and are set aside: {listing(data.useless)}.")
    return notes + sentences([*rows_left_out(data, data), *doubts_about(data, 0)])


def _arguments(params: dict[str, Any]) -> dict[str, Any]:
    """Those of `load_examples`. In the config, the fields of `Format` stand beside the others."""
    names = {field.name for field in fields(Format)}
    form = Format(**checked(Format, {k: v for k, v in params.items() if k in names}))
    rest = {k: v for k, v in params.items() if k not in names}
    return checked(load_examples, rest, given=["form"]) | {"form": form}


def prepared(estimator: Any, X: pd.DataFrame, y: np.ndarray, kind: str) -> tuple[Any, Features]:
    """The estimator and the form of the rows that the audit would give it.

    `kind` is the learner's in the config. A user's own model is tried on each form. A column's kind
    is decided on the whole table: on a small sample it could come out otherwise.
    """
    task: Task = "classification" if is_classifier(estimator) else "regression"
    data = gather(X, y, Options(task=task, independent=True))
    inputs = "prepared"
    if ":" in kind:
        estimator = _on_one_core(estimator)
        rows = data.sample(models.budget_of(estimator).rows, stream(0, "audit", "rows"))
        inputs = models.fit_to_all(kind, estimator, data.on_rows(rows), None).inputs
    if inputs == "all":
        return estimator, X
    if inputs == "kept":
        return estimator, X.drop(columns=list(data.useless))
    encoding = Encoding.of(data.features)
    return encoding.pipeline(estimator), encoding.encode(data.features)


def scorer(X: pd.DataFrame, y: np.ndarray, task: Task) -> Callable[[str], Any]:
    """From a score's name to its scorer, with the positive class that the audit would take."""
    data = gather(X, y, Options(task=task, independent=True))

    @cache
    def named(name: str) -> Any:
        asked = replace(data, options=replace(data.options, scoring=name))
        return with_positive_class(asked).options.scoring

    return named


def _on_one_core(estimator: Any) -> Any:
    """Jobs run side by side. Outside scikit-learn, an unset `n_jobs` often takes every core."""
    parts = {"": estimator} | {f"{k}__": v for k, v in estimator.get_params().items()}
    unset = [
        f"{path}n_jobs"
        for path, part in parts.items()
        if getattr(part, "n_jobs", 1) is None and not type(part).__module__.startswith("sklearn.")
    ]
    return estimator.set_params(**dict.fromkeys(unset, 1))
