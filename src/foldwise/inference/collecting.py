"""Outputs that were made elsewhere. Each error names the fit or the row at fault."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cv.arguments import make_problem
from foldwise.cv.leakage import check_copies_stay_together
from foldwise.cv.problem import Options
from foldwise.cv.rows import (
    as_column,
    as_plain,
    check_order,
    group_numbers,
    is_among,
    is_frame,
    shared_index,
)
from foldwise.cv.splits import Splits
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import listing, quote
from foldwise.inference.class_scores import check_agreement, columns_by_class, read_single_column
from foldwise.inference.frames import Entries, to_entries
from foldwise.inference.plan import Plan
from foldwise.inference.predictions import Predictions
from foldwise.metrics.losses import Response
from foldwise.metrics.positive import as_class

MOST_NUMBERED_CLASSES = 20
ROUNDING = 0.01
"""How far from 1 probabilities may sum: a text file often holds them to three digits."""


def by_method(predict: Any, predict_proba: Any, decision_function: Any) -> dict[Any, Any]:
    """The outputs that were given."""
    given = {
        "predict": predict,
        "predict_proba": predict_proba,
        "decision_function": decision_function,
    }
    return {method: values for method, values in given.items() if values is not None}


def from_rows(y: Any, folds: Any, given: Mapping[Any, Any], options: Options) -> Predictions:
    """From one output per row: of one run on these folds, or without them of a fixed model."""
    index = shared_index(
        {
            "y": y,
            **given,
            "folds": folds,
            "groups": options.groups,
            "sample_weight": options.sample_weight,
        }
    )
    y = as_column(y, "y").copy()
    groups = group_numbers(options.groups, len(y))
    if folds is None:
        plan = Plan.of_test_set(y, groups)
    else:
        plan = Plan(y, fold_numbers(folds, len(y), groups)[None], groups=groups)
    entries = {}
    for method, values in given.items():
        array = _as_array(values, method, _labels(y, options))
        if len(array) != len(y):
            raise ValueError(f"y has {len(y):,} rows but {method} has {len(array):,}")
        entries[method] = array[plan.splits.scored.rows]
    names = {method: _name_of(values) for method, values in given.items()}
    return _checked(replace(plan, index=index), entries, options, names)


def from_plan(plan: Plan, frame: Any, given: Mapping[Any, Any], options: Options) -> Predictions:
    """From a frame with a line for each fit and row, or from one array per fit."""
    labels = _labels(plan.y, options)
    options = replace(options, independent=True)  # The plan has decided what belongs together.
    if frame is None:
        given = {
            method: list(each) if isinstance(each, Iterator) else each
            for method, each in given.items()
        }
        entries = _from_fits(plan.splits, given, labels, plan.index)
        names = {method: _name_of(next(iter(by_fit))) for method, by_fit in given.items()}
        return _checked(plan, entries, options, names)
    if given:
        raise ValueError("give either a frame or lists of outputs, not both")
    return _checked(plan, to_entries(frame, plan.splits, plan.y, labels), options, {})


def _labels(y: np.ndarray, options: Options) -> np.ndarray:
    """The classes, in the order of the outputs' columns."""
    return np.unique(y) if options.classes is None else as_column(options.classes, "classes")


def fold_numbers(folds: Any, n: int, groups: np.ndarray | None) -> np.ndarray:
    """Number a user's folds from 0."""
    fold = np.unique(as_column(folds, "folds", n), return_inverse=True)[1]
    if fold.max() == 0:
        raise ValueError("folds holds a single fold: for one model, use Predictions.from_test_set")
    if groups is not None:
        firsts = np.unique(groups, return_index=True)[1][groups]
        if (apart := fold != fold[firsts]).any():
            raise ValueError(
                f"rows {firsts[apart.argmax()]} and {apart.argmax()} are of one group but in "
                "different folds, so each was predicted by a model that had seen its group"
            )
    return fold


def _from_fits(
    splits: Splits, given: Mapping[Response, Any], classes: Any, index: pd.Index | None
) -> Entries:
    """From one array per fit."""
    entries = {}
    tested = {np.sort(splits.scored[i]).tobytes() for i in range(len(splits))}
    for method, by_fit in given.items():
        if isinstance(by_fit, pd.DataFrame | Mapping) or not np.iterable(by_fit):
            raise TypeError(f"{method} must be a list of one array per fit; a frame goes first")
        by_fit = list(by_fit)
        if len(by_fit) != len(splits):
            raise ValueError(
                f"{method} must hold one array for each of the {len(splits)} fits, "
                f"not {len(by_fit)}"
            )
        arrays = [_as_array(own, f"{method} of fit {i}", classes) for i, own in enumerate(by_fit)]
        for i, (values, array) in enumerate(zip(by_fit, arrays, strict=True)):
            rows, name = splits.scored[i], f"{method} of fit {i}"
            if len(array) != len(rows):
                raise ValueError(f"{name} has {len(array)} rows, but that fit tests {len(rows)}")
            if array.shape[1:] != arrays[0].shape[1:]:
                raise ValueError(
                    f"{name} has shape {array.shape}, but that of fit 0 has {arrays[0].shape}. A "
                    "fit that saw no row of some class still needs a column for it"
                )
            if _names_rows(values, tested) and (differs := values.index != rows).any():
                place = differs.argmax()
                raise ValueError(
                    f"{name} is misaligned: at position {place} its index has row "
                    f"{values.index[place]}, where row {rows[place]} is due. Reorder it, or if it "
                    "is in the right order, pass a plain array"
                )
            if isinstance(values, pd.Series | pd.DataFrame) and not _names_rows(values, tested):
                due = pd.RangeIndex(len(rows)) if index is None else index[rows]
                check_order(name, values.index, due, "the fit")
        entries[method] = np.concatenate(arrays)
    return entries


def _names_rows(values: Any, tested: set[bytes]) -> bool:
    """Whether a pandas index lists the rows of one of the fits, and does not merely count."""
    if not isinstance(values, pd.Series | pd.DataFrame) or values.index.dtype.kind not in "iu":
        return False
    index = values.index.to_numpy(np.intp)
    return np.sort(index).tobytes() in tested and (index != np.arange(len(index))).any()


def _as_array(values: Any, name: str, classes: Any) -> np.ndarray:
    """Columns that are named after the classes are put into the order of `classes`."""
    if is_frame(values) and name.startswith(("predict_proba", "decision")) and values.shape[1] > 1:
        return np.asarray(values)[:, columns_by_class(list(values.columns), classes, name)]
    array = np.asarray(values)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must hold one output per row, but has shape {array.shape}")
    return array[:, 0] if array.shape[1:] == (1,) else array


def _name_of(values: Any) -> str | None:
    """The name of a single column."""
    name = values.columns[0] if is_frame(values) else getattr(values, "name", None)
    return name if isinstance(name, str) and name else None


def _checked(
    plan: Plan, entries: Entries, options: Options, names: Mapping[Any, Any]
) -> Predictions:
    if not entries:
        raise ValueError("give at least one of predict, predict_proba and decision_function")
    outputs = {method: _complete(method, values, plan) for method, values in entries.items()}
    if options.task is None:
        has_classes = options.classes is not None or _has_classes(plan.y, outputs)
        options = replace(options, task="classification" if has_classes else "regression")
    numbers = outputs.get("predict_proba", outputs.get("decision_function"))
    options = replace(options, groups=plan.groups, time=plan.times)
    problem = make_problem(None, None, plan.y, options, numbers if plan.is_test_set else None)
    positive, notes = None, list[Diagnostic]()
    if problem.classes is not None:
        outputs, positive, notes = _by_class(outputs, names, plan, options)
    elif outputs.keys() != {"predict"} or options.classes is not None:
        raise ValueError("regression takes predict alone: no classes, and no probabilities")
    elif plan.y.dtype.kind not in "biuf" or outputs["predict"].dtype.kind not in "biuf":
        raise ValueError("regression needs numbers, in y and in predict")
    found, weights = [*problem.diagnostics, *notes], problem.weights
    if plan.is_test_set:
        plan = replace(plan, groups=problem.groups)
    elif problem.originals is not None:
        check_copies_stay_together(
            problem, plan.splits, "Remove the copies, and cross-validate again."
        )
    if plan.has_further_fits:
        method = max(outputs, key=lambda method: method != "predict")
        found += stray_fits(outputs[method], plan.splits.scored.rows, plan.splits.scored.owners)
    source = "fixed" if plan.is_test_set else "collected"
    return Predictions(
        plan, outputs, problem.classes, weights, source, diagnostics=tuple(found), positive=positive
    )


def _by_class(
    outputs: Entries, names: Mapping[Any, Any], plan: Plan, options: Options
) -> tuple[Entries, Any, list[Diagnostic]]:
    """Outputs in the order of the sorted classes, the class that they name, and notes on them."""
    labels, y = _labels(plan.y, options), plan.y[plan.splits.scored.rows]
    positive = None if options.pos_label is None else as_class(options.pos_label, labels)
    found: Entries = {}
    notes = []
    for method, values in outputs.items():
        order = labels
        if method != "predict" and values.ndim == 1 and len(labels) == 2:
            reading = read_single_column(
                method, values, names.get(method), y, labels, found.get("predict"), options
            )
            values, order = reading.values, labels[[1 - reading.position, reading.position]]
            positive = reading.named if positive is None else positive
            notes += reading.notes
        found[method] = _of_classes(method, values, order, plan)
        if method != "predict" and "predict" in found:
            check_agreement(method, found[method], found["predict"], np.sort(labels))
    return found, positive, notes


def _place(plan: Plan, marked: np.ndarray) -> str:
    """The first marked entry, in words."""
    entry, scored = np.nonzero(marked)[0][0], plan.splits.scored
    row = f"row {scored.rows[entry]}"
    return f"{row} of fit {scored.owners[entry]}" if plan.has_further_fits else row


def _complete(method: Response, values: np.ndarray, plan: Plan) -> np.ndarray:
    """Outputs with no gaps, in a plain type."""
    if (gaps := pd.isna(values)).any():
        raise ValueError(f"{method} is missing, or NaN, in {_place(plan, gaps)}")
    if values.dtype.kind == "O":
        values = as_plain(values.ravel(), method).reshape(values.shape)
    if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
        raise ValueError(f"{method} is infinite in {_place(plan, infinite)}")
    if method == "predict":
        if values.ndim != 1:
            raise ValueError("predict must hold one value per row: are these predict_proba?")
        return values
    if values.dtype.kind not in "biuf":
        raise ValueError(f"{method} must hold numbers, not {quote(values.flat[0])}")
    return values if values.dtype.kind == "f" else values.astype(float)


def _has_classes(y: np.ndarray, outputs: Entries) -> bool:
    if outputs.keys() != {"predict"} or y.dtype.kind not in "biuf":
        return True
    predicted, values = outputs["predict"], np.unique(y)
    if predicted.dtype.kind not in "biuf":
        return True
    if (predicted % 1 == 0).all() and (values % 1 == 0).all():
        # A regressor gives floats, even where they are whole numbers.
        many = len(y) // 3 if predicted.dtype.kind != "f" else 0
        return len(values) <= max(MOST_NUMBERED_CLASSES, many)
    if set(values.tolist()) == {0, 1} and 0 <= predicted.min() <= predicted.max() <= 1:
        raise ValueError(
            "y has two classes, and predict looks like probabilities: pass them as predict_proba, "
            "or else pass task='regression'"
        )
    return False


def _of_classes(method: Response, values: np.ndarray, given: np.ndarray, plan: Plan) -> Any:
    """Labels among the classes, or numbers with a column for each class, in sorted order."""
    classes = np.sort(given)
    if method == "predict":
        if (unknown := ~is_among(values, classes)).any():
            raise ValueError(
                f"predict is {values[unknown][0].item()!r} in {_place(plan, unknown)}, but the "
                f"classes are {listing(classes)}. If that is a class that y lacks, pass classes; "
                "if these are counts, pass task='regression'"
            )
        return values.astype(classes.dtype)
    columns = 2 if values.ndim == 1 else values.shape[1]
    if columns != len(given):
        raise ValueError(
            f"{method} is for {columns} classes, but there {'are' if len(given) > 1 else 'is'} "
            f"{len(given)}: {listing(given)}. If the model knows others, pass classes"
        )
    if method == "predict_proba":
        values = np.column_stack([1 - values, values]) if values.ndim == 1 else values
        if (outside := (values < -1e-6) | (values > 1 + 1e-6)).any():
            raise ValueError(f"predict_proba is outside 0 to 1 in {_place(plan, outside)}")
        if (off := np.abs(values.sum(axis=1) - 1) > ROUNDING + 1e-6).any():
            total = values[off][0].sum()
            raise ValueError(f"predict_proba sums to {total:.4g}, not 1, in {_place(plan, off)}")
        return values[:, np.argsort(given)]
    if columns > 2:
        return values[:, np.argsort(given)]
    # As in scikit-learn, two classes have one decision value, which speaks for the later class.
    values = values if values.ndim == 1 else values[:, 1] - values[:, 0]
    return values if given[1] == classes[1] else -values


USUAL, STRAY = 0.9, 0.5
"""A fit strays if its correlation with the others is under `STRAY`, where most are over `USUAL`."""
FEWEST_VALUES = 15
"""With fewer distinct outputs, as a stump has, one changed split can undo the correlation."""


def stray_fits(outputs: np.ndarray, rows: np.ndarray, fits: np.ndarray) -> Iterator[Diagnostic]:
    """Several fits test each row, and a stable learner gives it nearly the same output in each.

    The arguments have one entry for each fit and each row that it tests.
    """
    if outputs.dtype.kind != "f":
        return
    values = outputs.reshape(len(rows), -1)[:, -1].astype(float)
    lines = pd.DataFrame({"own": values / (np.abs(values).max() or 1), "row": rows, "fit": fits})
    by_row = lines.groupby("row")["own"]
    lines["others"] = (by_row.transform("sum") - lines["own"]) / (by_row.transform("size") - 1)
    parts = lines.dropna().groupby("fit")
    agreement = pd.Series(
        {
            fit: part["own"].corr(part["others"])
            for fit, part in parts
            if part[["own", "others"]].round(9).nunique().min() >= FEWEST_VALUES
        },
        dtype=float,
    )
    stray = agreement.index[agreement < STRAY]
    if len(stray) and agreement.median() > USUAL:
        yield Diagnostic(
            "stray_fit",
            f"The outputs of {'fits' if len(stray) > 1 else 'fit'} {listing(stray, quoted=False)} "
            "do not follow those of the other fits on the same rows. Check that the arrays are in "
            "the order of the plan's splits, and each in the order of its test rows.",
        )
