"""A user's table as a data set of the pipeline, read and prepared as the audit does."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.auditing import models
from foldwise.auditing.checks import doubts_about, rows_left_out
from foldwise.auditing.data import Data, Encoding, gather
from foldwise.cv.leakage import LeakError
from foldwise.cv.problem import Options
from foldwise.cv.rows import Features
from foldwise.display.wording import count, listing
from foldwise.metrics.losses import Task
from foldwise.metrics.positive import positive_position
from foldwise.seeds import stream
from foldwise.simulation.config import checked
from foldwise.tables.cells import Format
from foldwise.tables.names import find, find_all
from foldwise.tables.reading import read_table


@dataclass(frozen=True)
class UserTable:
    """The `data` of one row for each set of copies, and `notes` on the file and its rows."""

    data: Data
    notes: list[str]

    @classmethod
    def of(cls, params: dict[str, Any]) -> "UserTable":
        """In the config, the fields of `Format` stand beside the arguments of `_read`."""
        names = {field.name for field in fields(Format)}
        form = Format(**checked(Format, {k: v for k, v in params.items() if k in names}))
        rest = {k: v for k, v in params.items() if k not in names}
        return _read(form, **checked(_read, rest, given=["form"]))

    @property
    def X(self) -> pd.DataFrame:
        """The raw columns."""
        return self.data.X.reset_index(drop=True)

    @property
    def pos_label(self) -> Any:
        """The positive class of the whole table, since a sample's rarer class could be another."""
        problem = self.data.problem
        if problem.classes is None or len(problem.classes) != 2:
            return None
        position = positive_position(problem.y, problem.classes, problem.positive)
        return problem.classes.tolist()[position]

    def cautions(self) -> list[str]:
        """What the audit would say of the file and of its rows and columns."""
        data, notes = self.data, list(self.notes)
        if data.useless:
            notes.append(f"These columns look useless, and are set aside: {listing(data.useless)}.")
        doubts = [*rows_left_out(data, data), *doubts_about(data, 0)]
        return notes + [each.sentence for each in doubts if each.code != "duplicates"]

    def prepared(self, estimator: Any, kind: str) -> tuple[Any, Features]:
        """The estimator and the form of the rows that the audit would give it.

        `kind` is the learner's in the config. A column's kind is decided on the whole table: on a
        small sample it could come out otherwise.
        """
        is_own, inputs = ":" in kind, "prepared"
        estimator = _on_one_core(estimator) if is_own else estimator
        if is_own or self.data.problem.suspects:
            inputs = self._try(estimator, kind, prepare=None if is_own else True)
        if inputs == "all":
            return estimator, self.X
        if inputs == "kept":
            return estimator, self.X.drop(columns=list(self.data.useless))
        encoding = Encoding.of(self.data.features)
        return encoding.pipeline(estimator), encoding.encode(self.data.features)

    def _try(self, estimator: Any, kind: str, prepare: bool | None) -> str:
        """The form of the rows that the model can fit. Related rows that flatter it are refused."""
        data, rng = self.data, stream(0, "audit", "rows")
        rows = data.sample(models.budget_of(estimator, data.width).rows, rng)
        try:
            inputs = models.fit_to_all(kind, estimator, data.on_rows(rows), prepare).inputs
            for dense in data.dense_samples(len(rows), rng):
                models.on_inputs(estimator, dense, inputs)
        except LeakError as error:
            raise LeakError(
                f"{error} These experiments draw independent rows, so only foldwise audit can keep "
                "groups or time order."
            ) from None
        return inputs


def _read(
    form: Format,
    path: Path,
    target: str,
    task: Task | None = None,
    drop: tuple[str, ...] = (),
    pos_label: Any = None,
    independent: bool = False,
) -> UserTable:
    table, notes, _ = read_table(path, target, form, as_text=drop)
    y = table.pop(find(target, table.columns))
    options = Options(task=task, pos_label=pos_label, independent=independent)
    data = gather(table, y, options, find_all(drop, table.columns))
    if data.features.columns.empty:
        raise ValueError(f"{path}: no column is left to predict from")
    if data.problem.originals is not None:
        kept = np.unique(data.problem.originals)
        copies = count(len(data.y) - len(kept), "copy", "copies")
        notes.append(f"Left out {copies} of other rows, so that each row counts once.")
        data = data.on_rows(kept)
    return UserTable(data, notes)


def _on_one_core(estimator: Any) -> Any:
    """Jobs run side by side. Outside scikit-learn, an unset `n_jobs` often takes every core."""
    parts = {"": estimator} | {f"{k}__": v for k, v in estimator.get_params().items()}
    unset = [
        f"{path}n_jobs"
        for path, part in parts.items()
        if getattr(part, "n_jobs", 1) is None and not type(part).__module__.startswith("sklearn.")
    ]
    return estimator.set_params(**dict.fromkeys(unset, 1))
