"""Predictions in a file, as caret, tidymodels, mlr3, PyCaret and notebooks save them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, spearmanr

from foldwise.auditing.data import Data
from foldwise.cv.arguments import make_problem
from foldwise.cv.leakage import FEW_COPIES, LeakError, check_copies_stay_together, suspicion
from foldwise.cv.problem import Problem
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.diagnostics.suspects import Suspect
from foldwise.display.wording import count, listing, option, quote
from foldwise.inference.collecting import ROUNDING, from_rows
from foldwise.inference.plan import Plan
from foldwise.inference.predictions import Predictions, held_out
from foldwise.inference.runs import FEWEST_VALUES, NO_FOLD
from foldwise.metrics.losses import Response, Task
from foldwise.metrics.positive import class_named_by, obvious_position
from foldwise.tables.columns import MIN_ROWS, as_target

ROW_COLUMNS = ("rowIndex", ".row", "row_ids", "row_id")
"""What caret, tidymodels and mlr3 call the row that a line predicts."""
LABELS_OF = {"prediction_score": "prediction_label", "Score": "Label"}
"""PyCaret's column of scores is the probability of the label in another column."""
_ANSWERS = dict.fromkeys(["1", "1.0", "true", "yes", "y", "positive", "pos"], 1.0)
_ANSWERS |= dict.fromkeys(["0", "0.0", "false", "no", "n", "negative", "neg"], 0.0)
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
    is_rating = task == "classification" and values.dtype.kind in "iu" and len(classes) > 2
    if not is_rating or (numbers.isin(classes) | numbers.between(0, 1)).all():
        return task
    if len(columns.columns) != len(classes):
        return "regression"
    # Logits lie far below the least rating, as a prediction of one seldom does.
    if _name_classes(columns, classes) and (numbers < classes[0]).mean() > 0.2:
        return task
    raise ValueError(
        f"if {listing(columns)} are one model's score for each class, pass --task classification. "
        "If each is a model's prediction of the number, pass --task regression"
    )


def models_among(
    names: list[str], table: pd.DataFrame, y: pd.Series, task: Task
) -> dict[str, list[str]]:
    """The columns of each model. Columns that were listed together are one model if they hold a
    score for each class, or labels and the score behind them. Otherwise each is a model."""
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
        is_confidence = (
            values.name in LABELS_OF or values.dropna().between(1 / len(classes), 1).all()
        )
        ranges = values.groupby(table[labels[0]], observed=True).agg(["min", "max"])
        is_one = is_confidence or (len(ranges) == 2 and ranges["max"].min() <= ranges["min"].max())
    else:
        is_one = len(labels) == 1 and _are_by_class(scores, classes)
    return {",".join(names): names} if is_one else {name: [name] for name in names}


def _are_by_class(columns: pd.DataFrame, classes: np.ndarray) -> bool:
    """Of two classes, `model_0` and `model_1` are two models, unless they go opposite ways."""
    if len(columns.columns) < 2 or any(kind.kind not in "iuf" for kind in columns.dtypes):
        return False
    if _sum_to_one(columns):
        return True
    if len(classes) > 2:
        return len(columns.columns) == len(classes) and not columns.isin(classes).all().any()
    return _name_classes(columns, classes) and columns.corr().iloc[0, 1] < 0


def _sum_to_one(columns: pd.DataFrame) -> bool:
    totals = columns.sum(axis=1)[lambda total: total != 0]  # An untested line holds no numbers.
    return len(totals) > 0 and (totals - 1).abs().max() <= ROUNDING + 1e-6


def _name_classes(columns: pd.DataFrame, classes: np.ndarray) -> bool:
    named = [class_named_by(name, classes) for name in columns]
    return len(named) == len(classes) and set(named) == set(range(len(classes)))


def _labels(column: pd.Series, classes: np.ndarray) -> pd.Series | None:
    """The column as the target's classes, if it holds those, or a yes and a no for its own."""
    if classes.dtype.kind in "OU":
        column = column.astype(str).where(column.notna())
    if set(column.dropna().unique()) <= set(classes.tolist()):
        return column
    answers, positive = _answers(column), obvious_position(classes)
    if len(classes) == 2 and positive is not None and answers is not None:
        return answers.map({1: classes[positive], 0: classes[1 - positive]})
    return None


def _answers(column: pd.Series) -> pd.Series | None:
    """A yes/no test as 1 and 0."""
    values = column.dropna().unique()
    known = {value: _ANSWERS.get(str(value).casefold()) for value in values[:3]}
    return column.map(known) if len(values) == 2 and set(known.values()) == {0, 1} else None


def read(models: dict[str, Given], lines: Data) -> tuple[dict[str, Predictions], Data]:
    """Each model's predictions, and the rows that they are for, which may have had many lines."""
    first, notes = next(iter(models.values())), []
    if first.folds is None and (start := _empty_start(models, lines)):
        order = np.arange(len(lines.y)) if lines.problem.time is None else lines.problem.time
        lines = lines.on_rows(np.sort(np.argsort(order, kind="stable")[start:]))
        notes.append(f"Left out the first {count(start, 'row')}, which have no prediction.")
    index, lines = lines.table.index, _with_unseen_classes(models, lines)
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


def _with_unseen_classes(models: dict[str, Given], lines: Data) -> Data:
    """A model may know a rare class that the target lacks: it has a column, or is predicted."""
    classes, unseen = lines.problem.classes, list[Any]()
    if classes is None:
        return lines
    is_text = classes.dtype.kind in "OU"
    for model in models.values():
        numbers = model.columns.select_dtypes("floating")
        others = [name for name in numbers if class_named_by(name, classes) is None]
        if _sum_to_one(numbers) and _name_classes(numbers.drop(columns=others), classes):
            # A number below every class may only mean that the columns are counted from 0.
            ends = [int(end) for name in others for end in re.findall(r"\d+$", name)]
            unseen += others if is_text else [end for end in ends if end > classes[0]]
        elif is_text and len(classes) > 2 and model.columns.iloc[:, 0].isin(classes).mean() > 0.8:
            known = set(map(str.casefold, classes))  # Another spelling is a slip, and is refused.
            predicted = model.columns.iloc[:, 0].dropna().unique()
            unseen += [label for label in predicted if label.casefold() not in known]
    if not unseen:
        return lines
    classes = np.union1d(classes, np.array(unseen, classes.dtype))
    problem = replace(lines.problem, classes=classes)
    return replace(lines, problem=problem, options=replace(lines.options, classes=classes))


def _on_same_rows(
    models: dict[str, Predictions], lines: Data, notes: list[str]
) -> tuple[dict[str, Predictions], Data]:
    """What one model's column shows of the copies, or of the positive class, holds for all."""
    tied = max(models.values(), key=lambda model: model.weights is not None)
    positive = next((each.positive for each in models.values() if each.positive is not None), None)
    data = lines if tied.plan.source is None else lines.on_rows(tied.plan.source)
    shared = [Diagnostic("file", note, is_note=True) for note in notes]
    others = data.table.drop(columns=list(ROW_COLUMNS), errors="ignore")
    if not (data.options.independent or tied.plan.overlaps or others.columns.empty):
        rows, plan = make_problem(None, others, data.y, data.options), tied.plan
        if not plan.is_test_set and not plan.in_time_order:
            remedy = "Remove the copies, and cross-validate again."
            check_copies_stay_together(rows, plan.splits, remedy)
        elif plan.is_test_set and plan.groups is None and rows.originals is not None:
            plan = replace(
                plan, groups=Plan.of_test_set(plan.y, rows.groups, time=plan.times).groups
            )
            tied = replace(tied, plan=plan, weights=rows.weights)
            shared += rows.about_rows
        shared += _about_related_rows(tied, rows, data)
    for name, model in models.items():
        if model.plan.is_test_set and model.plan.n == tied.plan.n:
            model = replace(model, plan=tied.plan, weights=tied.weights)
        elif model.plan.difference(tied.plan):
            raise ValueError(f"the models {listing(models)} must have predictions in the same rows")
        models[name] = replace(model, positive=positive, diagnostics=(*shared, *model.diagnostics))
    return models, data


def _empty_start(models: dict[str, Given], lines: Data) -> int:
    """The size of a first block that only trained. A few gaps are no block."""
    columns = pd.concat([model.columns for model in models.values()], axis=1).loc[lines.table.index]
    if lines.problem.time is not None:
        columns = columns.iloc[np.argsort(lines.problem.time, kind="stable")]
        zeros = columns.select_dtypes("floating").eq(0).all(axis=1)  # Never filled in.
        if MIN_ROWS <= zeros.sum() < len(zeros) and zeros.is_monotonic_decreasing:
            return int(zeros.sum())
    size = int(columns.isna().all(axis=1).argmin())
    return size if size >= MIN_ROWS else 0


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
        # Of many classes, the confidence in a label is no full set of probabilities.
        return outputs
    elif len(classes) > 2:
        due = (
            f"one of the classes, {listing(classes)}. Or give a column for each class, as in a,b,c"
        )
        if classes.dtype.kind in "iu":
            due += "; or for a predicted number, pass --task regression"
        _refuse(columns.iloc[:, 0], ~columns.iloc[:, 0].isin(classes), due)
    elif (answers := _answers(columns.iloc[:, 0])) is not None:
        columns = answers.to_frame()
    else:
        _numbers(columns.iloc[:, 0], f"one of the classes, {listing(classes)}, or else a number")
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
    if len(columns.columns) != len(classes):
        raise ValueError(
            f"{listing(columns)} should be a column for each class, but the target has "
            f"{len(classes)} classes, {listing(classes)}: name the columns after their classes, or "
            "correct the labels"
        )
    for label, (name, column) in zip(classes, columns.items(), strict=True):
        own, others = column[y == label].dropna(), column[y != label].dropna()
        if len(own) and mannwhitneyu(own, others, alternative="less").pvalue < 1e-3:
            raise ValueError(
                f"column {quote(name)} would be read as the score of {quote(label)}, but it is "
                f"lower for that class. List the columns in the order {listing(classes)}, or name "
                "them after their classes"
            )


def _about_related_rows(model: Predictions, rows: Problem, data: Data) -> Iterator[Diagnostic]:
    """What the file's other columns show. Without the model, nothing can measure the harm."""
    plan = model.plan
    if plan.in_time_order or plan.groups is not None:
        return
    target, predicted = _as_numbers(model)
    errors = target if model.outputs.keys() == {"decision_function"} else target - predicted
    # In a file that is sorted by a predictor, neighbours have like targets, and nothing leaks.
    keys = (column.to_numpy()[plan.rows] for _, column in data.features.items())
    key = next(filter(_is_sort_key, keys), np.zeros(len(target)))
    beyond_key = target - pd.Series(target).groupby(key).transform("mean").to_numpy()
    for suspect in rows.suspects:
        if suspect.kind == "order" and _is_sort_key(predicted):
            continue
        pairs = _related_pairs(suspect, plan.rows)
        parted = np.count_nonzero(np.diff(plan.fold[0][pairs], axis=0))
        if parted > max(plan.k, FEW_COPIES * pairs.shape[1]):
            shared = beyond_key if suspect.kind == "order" else target
            if suspect.kind == "groups" or _are_alike(shared[pairs]):
                why = "only new fits can tell: give a --model in place of --predictions"
                yield suspicion(suspect, data.options, why)
        elif _are_alike(errors[pairs]):
            yield suspicion(suspect, data.options, "the interval takes each row as independent")


def _as_numbers(model: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """The tested rows' targets and predictions. For classes, they are about the last one."""
    y = model.y[model.plan.rows]
    method = "predict_proba" if "predict_proba" in model.outputs else next(iter(model.outputs))
    predicted = held_out(model, method)[0].own
    if model.classes is None:
        return y, predicted
    if method == "predict":
        predicted = predicted == model.classes[-1]
    return 1.0 * (y == model.classes[-1]), 1.0 * predicted.reshape(len(y), -1)[:, -1]


def _is_sort_key(values: np.ndarray) -> bool:
    """Whether numbers run one way, and tie or hold fractions, as a counter or a clock would not."""
    if values.dtype.kind != "f":
        return False
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    return bool(steps.any() and (steps >= 0).all() and ((steps == 0) | (steps % 1 > 0)).any())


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
