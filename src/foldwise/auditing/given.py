"""Predictions in a file, as caret, tidymodels, mlr3, PyCaret and notebooks save them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, spearmanr

from foldwise.auditing.data import Data
from foldwise.cv.arguments import make_problem
from foldwise.cv.leakage import FEW_COPIES, LeakError, check_copies_stay_together, suspicion
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.diagnostics.suspects import Suspect
from foldwise.display.wording import count, listing, option, quote
from foldwise.inference.collecting import ROUNDING, from_rows
from foldwise.inference.predictions import Predictions, held_out
from foldwise.inference.runs import FEWEST_VALUES, NO_FOLD
from foldwise.metrics.losses import Response, Task
from foldwise.metrics.positive import class_named_by, obvious_position
from foldwise.tables.columns import MIN_ROWS, as_target

ROW_COLUMNS = ("rowIndex", ".row", "row_ids", "row_id")
"""What caret, tidymodels and mlr3 call the row that a line predicts."""
LABELS_OF = {"prediction_score": "prediction_label", "Score": "Label"}
"""PyCaret's column of scores is the probability of the label in another column."""
CLEARLY, LEAST_CORRELATION = 4, 0.1
"""Related rows are alike if their correlation is so many standard errors from 0, and this large."""


@dataclass(frozen=True, eq=False)
class Given:
    """A model known only by its columns in a file. Without `folds`, the lines are a test set."""

    columns: pd.DataFrame
    folds: pd.DataFrame | None = None
    rows: pd.Series | None = None


def task_for(y: pd.Series, columns: pd.DataFrame) -> Task:
    """As the target says, but that ratings with predictions between them are a regression."""
    values, task = as_target(y.dropna(), None)
    classes, numbers = np.unique(values), columns.select_dtypes("number").stack().dropna()
    if values.dtype.kind in "iu" and len(classes) > 2 and not _name_classes(columns, classes):
        between = numbers[~numbers.isin(classes)]
        return task if between.between(0, 1).all() else "regression"
    return task


def models_among(
    names: list[str], table: pd.DataFrame, y: pd.Series, task: Task
) -> dict[str, list[str]]:
    """The columns of each model. Columns that were listed together are one model if they hold a
    score for each class, or the confidence in a label. Otherwise each is a model."""
    if task == "regression":
        return {name: [name] for name in names}
    classes = np.unique(as_target(y.dropna(), task)[0])
    partner = LABELS_OF.get(names[0]) if len(names) == 1 else None
    if partner in table and _labels(table[partner], classes) is not None:
        return {names[0]: [str(partner), *names]}
    labels = [name for name in names if _labels(table[name], classes) is not None]
    scores = table[[name for name in names if name not in labels]]
    if _are_by_class(table[names], classes):
        is_one = True
    elif len(labels) == 1 and len(scores.columns) == 1:
        values = pd.to_numeric(scores.iloc[:, 0], errors="coerce")
        is_one = values.name in LABELS_OF or 1 / len(classes) <= values.min() <= values.max() <= 1
    else:
        is_one = len(labels) == 1 and _are_by_class(scores, classes)
    return {",".join(names): names} if is_one else {name: [name] for name in names}


def _are_by_class(columns: pd.DataFrame, classes: np.ndarray) -> bool:
    """Of two classes, `model_0` and `model_1` may be two models, unless they sum to 1."""
    if len(columns.columns) < 2 or any(kind.kind not in "iuf" for kind in columns.dtypes):
        return False
    totals = columns.sum(axis=1)[lambda total: total != 0]  # An untested line holds no numbers.
    is_whole = len(totals) > 0 and (totals - 1).abs().max() <= ROUNDING + 1e-6
    return is_whole or _name_classes(columns, classes, is_alone=len(classes) == 2)


def _name_classes(columns: pd.DataFrame, classes: np.ndarray, is_alone: bool = False) -> bool:
    named = [class_named_by(name, classes, is_alone) for name in columns]
    return len(named) == len(classes) and set(named) == set(range(len(classes)))


def _labels(column: pd.Series, classes: np.ndarray) -> pd.Series | None:
    """The column as the target's classes, if it holds those, or a yes and a no."""
    if classes.dtype.kind in "OU":
        column = column.astype(str).where(column.notna())
    values = np.array(column.dropna().unique().tolist(), dtype=object)
    if set(values) <= set(classes.tolist()):
        return column
    if len(values) == len(classes) == 2:
        yes, positive = obvious_position(values), obvious_position(classes)
        is_no = str(values[1 - (yes or 0)]).casefold() in ("0", "0.0", "no", "false")
        if yes is not None and positive is not None and is_no:
            return column.map(
                {values[yes]: classes[positive], values[1 - yes]: classes[1 - positive]}
            )
    return None


def read(models: dict[str, Given], lines: Data) -> tuple[dict[str, Predictions], Data]:
    """Each model's predictions, and the rows that they are for, which may have had many lines."""
    first, notes = next(iter(models.values())), []
    if first.folds is None and (start := _empty_start(models, lines)):
        order = np.arange(len(lines.y)) if lines.problem.time is None else lines.problem.time
        lines = lines.on_rows(np.sort(np.argsort(order, kind="stable")[start:]))
        notes.append(f"Left out the first {count(start, 'row')}, which have no prediction.")
    index = lines.table.index
    folds = None if first.folds is None else first.folds.loc[index]
    if folds is not None and len(folds.drop_duplicates()) == 1:
        raise ValueError("--fold holds a single fold: for one fixed model, pass --test-set")
    rows = _row_column(lines, folds) if first.rows is None else first.rows.loc[index]
    if rows is not None and first.rows is None:
        notes.append(f"Lines with the same {quote(rows.name)} are repeats, and are averaged.")
    found = {}
    for name, model in models.items():
        columns = model.columns.loc[index]
        if folds is not None:  # A line that no fit tested may hold anything.
            columns = columns.mask(folds.astype(str).isin(NO_FOLD).any(axis=1), axis=0)
        outputs = _outputs(columns, lines)
        try:
            found[name] = from_rows(lines.y, folds, outputs, lines.options, rows)
        except ValueError as error:
            raise ValueError(f"for {quote(name)}, {error}") from error
    return _on_same_rows(found, lines, notes)


def _on_same_rows(
    models: dict[str, Predictions], lines: Data, notes: list[str]
) -> tuple[dict[str, Predictions], Data]:
    """What one model's column shows of the copies, or of the positive class, holds for all."""
    tied = max(models.values(), key=lambda model: model.weights is not None)
    positive = next((each.positive for each in models.values() if each.positive is not None), None)
    data = lines if tied.plan.source is None else lines.on_rows(tied.plan.source)
    shared = [Diagnostic("file", note, is_note=True) for note in notes]
    shared += _about_related_rows(tied, data)
    for name, model in models.items():
        if model.plan.is_test_set and model.plan.n == tied.plan.n:
            model = replace(model, plan=tied.plan, weights=tied.weights)
        elif model.plan.difference(tied.plan):
            raise ValueError(f"the models {listing(models)} must have predictions in the same rows")
        models[name] = replace(model, positive=positive, diagnostics=(*shared, *model.diagnostics))
    return models, data


def _empty_start(models: dict[str, Given], lines: Data) -> int:
    """The size of a first block that only trained. A few gaps are no block."""
    columns = pd.concat([model.columns for model in models.values()], axis=1)
    is_empty = columns.loc[lines.table.index].isna().all(axis=1).to_numpy()
    if lines.problem.time is not None:
        is_empty = is_empty[np.argsort(lines.problem.time, kind="stable")]
    return int(is_empty.argmin()) if is_empty.argmin() >= MIN_ROWS else 0


def _row_column(lines: Data, folds: pd.DataFrame | None) -> pd.Series | None:
    """Repeats of a row would count as more rows, and make the interval too short."""
    for name, column in () if lines.options.independent else lines.X.items():
        is_known = name in ROW_COLUMNS and column.duplicated().any()
        if is_known and folds is not None:
            return column
        if is_known:
            raise LeakError(
                f"lines share their {quote(name)}, so they are repeats of a cross-validation, and "
                f"no test set: pass --fold with the column of folds, and {option('rows', name)}"
            )
        sizes = column.value_counts()
        if folds is None or len(sizes) < FEWEST_VALUES or not 1 < sizes.min() == sizes.max():
            continue
        kinds = folds.assign(**{" target": lines.y}).groupby(column, observed=True).nunique().max()
        if kinds.iloc[-1] == 1 and kinds.max() > 1:
            raise LeakError(
                f"each value of {quote(name)} has {sizes.min()} lines, with one target and in "
                f"different folds. If they are repeats of one row, pass {option('rows', name)}. "
                "If they are rows of one group, its models have seen it: cross-validate again by "
                f"group, or if new rows will be of known groups, pass {option('independent', True)}"
            )
    return None


def _outputs(columns: pd.DataFrame, lines: Data) -> dict[Response, Any]:
    """A model's columns by the estimator's method that such values come from."""
    classes, outputs = lines.problem.classes, dict[Response, Any]()
    if classes is None:
        return {"predict": _numbers(columns.iloc[:, 0], "a number, as the target is")}
    for name in [] if _are_by_class(columns, classes) else columns:
        if not outputs and (labels := _labels(columns[name], classes)) is not None:
            outputs, columns = {"predict": labels}, columns.drop(columns=name)
    if len(columns.columns) > 1:
        _check_order(columns, lines.y, classes)
    elif outputs and (columns.columns.empty or len(classes) > 2):
        return (
            outputs  # Of many classes, the confidence in a label is no full set of probabilities.
        )
    else:
        due = f"one of the classes, {listing(classes)}"
        if len(classes) > 2:
            due += "; or else give a column for each class, as in --predictions a,b,c"
            _refuse(columns.iloc[:, 0], ~columns.iloc[:, 0].isin(classes), due)
        _numbers(columns.iloc[:, 0], f"{due}, or else a number")
    values = columns.astype(float)
    are_probabilities = not ((values < 0) | (values > 1)).any(axis=None)
    return outputs | {"predict_proba" if are_probabilities else "decision_function": values}


def _numbers(column: pd.Series, due: str) -> pd.Series:
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    _refuse(column, numbers.isna(), due)
    return numbers


def _refuse(column: pd.Series, is_odd: pd.Series, due: str) -> None:
    if len(odd := column[is_odd].dropna()):
        raise ValueError(
            f"column {quote(column.name)} holds {quote(odd.iloc[0])} in row {odd.index[0]}, but "
            f"each row needs {due}"
        )


def _check_order(columns: pd.DataFrame, y: np.ndarray, classes: np.ndarray) -> None:
    """Columns that name no classes are taken in sorted order, unless that is plainly wrong."""
    if _name_classes(columns, classes):
        return
    for label, (name, column) in zip(classes, columns.items(), strict=False):
        own, others = column[y == label].dropna(), column[y != label].dropna()
        if len(own) and mannwhitneyu(own, others, alternative="less").pvalue < 1e-3:
            raise ValueError(
                f"column {quote(name)} would be read as the score of {quote(label)}, but it is "
                f"lower for that class. List the columns in the order {listing(classes)}, or name "
                "them after their classes"
            )


def _about_related_rows(model: Predictions, data: Data) -> Iterator[Diagnostic]:
    """What the file's other columns show. Without the model, nothing can measure the harm."""
    plan, others = model.plan, data.table.drop(columns=list(ROW_COLUMNS), errors="ignore")
    if data.options.independent or plan.overlaps or others.columns.empty:
        return
    rows = make_problem(None, others, data.y, data.options)
    if not plan.is_test_set and not plan.in_time_order:
        check_copies_stay_together(
            rows, plan.splits, "Remove the copies, and cross-validate again."
        )
    if plan.in_time_order or plan.groups is not None:
        return
    target, errors = _target_and_errors(model)
    for suspect in rows.suspects:
        pairs = _related_pairs(suspect, plan.rows)
        parted = np.count_nonzero(np.diff(plan.fold[0][pairs], axis=0))
        if parted > max(plan.k, FEW_COPIES * pairs.shape[1]):
            if suspect.kind == "groups" or _are_alike(target[pairs]):
                why = "only new fits can tell: give a --model in place of --predictions"
                yield suspicion(suspect, data.options, why)
        elif _are_alike(errors[pairs]):
            yield suspicion(suspect, data.options, "the interval takes each row as independent")


def _target_and_errors(model: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """Of the tested rows, as numbers. For classes, they are about the last one."""
    y = model.y[model.plan.rows]
    if model.classes is None:
        return y, y - held_out(model, "predict")[0].own
    target = 1.0 * (y == model.classes[-1])
    if "predict_proba" in model.outputs:
        return target, target - held_out(model, "predict_proba")[0].own[:, -1]
    if "predict" in model.outputs:
        return target, target - (held_out(model, "predict")[0].own == model.classes[-1])
    return target, target


def _related_pairs(suspect: Suspect, tested: np.ndarray) -> np.ndarray:
    """Two lines of places among the tested rows: each row, and the next of its group or in time."""
    labels = suspect.labels[tested]
    order = np.arange(len(tested)) if suspect.kind == "order" else np.argsort(labels, kind="stable")
    order = order[labels[order] >= 0]
    pairs = np.array([order[:-1], order[1:]])
    return pairs[:, labels[pairs[0]] == labels[pairs[1]]] if suspect.kind == "groups" else pairs


def _are_alike(pairs: np.ndarray) -> bool:
    if pairs.shape[1] < MIN_ROWS or not np.ptp(pairs, axis=1).all():
        return False
    correlation = spearmanr(*pairs).statistic
    return correlation > max(CLEARLY / math.sqrt(pairs.shape[1]), LEAST_CORRELATION)
