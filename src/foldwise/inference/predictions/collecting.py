"""Checks of outputs that were made elsewhere. Each error names the fit or the row at fault."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cv.design import Design
from foldwise.cv.rows import as_column, as_plain, as_weights
from foldwise.cv.splits import Splits
from foldwise.diagnostics.fits import stray_fits
from foldwise.diagnostics.rows import check_unseen_rows
from foldwise.display.wording import listing, quote
from foldwise.metrics.losses import Response, Task

Entries = dict[Response, np.ndarray]
"""For each method, one output per entry of ``plan.scored.rows``."""

MOST_NUMBERED_CLASSES = 20
ROUNDING = 0.01
"""How far from 1 probabilities may sum: a text file often holds them to three digits."""


def check_aligned(y: Any, others: Mapping[str, Any]) -> None:
    """Rows are matched by position, so pandas objects must not be in different orders."""
    if not isinstance(y, pd.Series | pd.DataFrame):
        return
    for name, values in others.items():
        if isinstance(values, pd.Series | pd.DataFrame):
            _check_order(name, values.index, y.index)


def _check_order(name: str, index: pd.Index, expected: pd.Index) -> None:
    is_fresh = index.equals(pd.RangeIndex(len(index))) and not expected.isin(index).all()
    if len(index) == len(expected) and not is_fresh and not index.equals(expected):
        place = np.argmax(index.to_numpy(object) != expected.to_numpy(object))
        if index.isin(expected).any():
            raise _misaligned(name, index, expected, place)


def _misaligned(name: str, index: pd.Index, expected: Any, place: Any) -> ValueError:
    return ValueError(
        f"{name} is misaligned: at position {place} its index has row {index[place]}, where row "
        f"{expected[place]} is due. Reorder it, or if it is in the right order, pass a plain array"
    )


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


def from_rows(design: Design, given: Mapping[Response, Any], classes: Any) -> Entries:
    """From one output per row."""
    entries = {}
    for method, values in given.items():
        array = _as_array(values, method, classes)
        if len(array) != design.n:
            raise ValueError(f"y has {design.n:,} rows but {method} has {len(array):,}")
        entries[method] = array[design.plan.scored.rows]
    return entries


def from_fits(plan: Splits, given: Mapping[Response, Any], classes: Any) -> Entries:
    """From one array per fit."""
    entries = {}
    tested = {np.sort(plan.scored[i]).tobytes() for i in range(len(plan))}
    for method, by_fit in given.items():
        if isinstance(by_fit, pd.DataFrame | Mapping) or not np.iterable(by_fit):
            raise TypeError(f"{method} must be a list of one array per fit; a frame goes first")
        by_fit = list(by_fit)
        if len(by_fit) != len(plan):
            raise ValueError(
                f"{method} must hold one array for each of the {len(plan)} fits, not {len(by_fit)}"
            )
        arrays = [_as_array(own, f"{method} of fit {i}", classes) for i, own in enumerate(by_fit)]
        for i, (values, array) in enumerate(zip(by_fit, arrays, strict=True)):
            rows, name = plan.scored[i], f"{method} of fit {i}"
            if len(array) != len(rows):
                raise ValueError(f"{name} has {len(array)} rows, but that fit tests {len(rows)}")
            if array.shape[1:] != arrays[0].shape[1:]:
                raise ValueError(
                    f"{name} has shape {array.shape}, but that of fit 0 has {arrays[0].shape}. A "
                    "fit that saw no row of some class still needs a column for it"
                )
            if _names_rows(values, tested) and (differs := values.index != rows).any():
                raise _misaligned(name, values.index, rows, differs.argmax())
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
    if isinstance(values, pd.DataFrame) and not isinstance(values.columns, pd.RangeIndex):
        values, labels = values.rename(columns=str), list(map(str, classes))
        values = values[labels] if sorted(values.columns) == sorted(labels) else values
    array = np.asarray(values)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must hold one output per row, but has shape {array.shape}")
    return array[:, 0] if array.shape[1:] == (1,) else array


def checked(
    y: np.ndarray, design: Design, entries: Entries, weights: Any, classes: Any, task: Task | None
) -> dict[str, Any]:
    """The fields of `Outputs`."""
    if not entries:
        raise ValueError("give at least one of predict, predict_proba and decision_function")
    if task not in (None, "classification", "regression"):
        raise ValueError(f"task must be 'classification' or 'regression', not {task!r}")
    outputs = {method: _complete(method, values, design) for method, values in entries.items()}
    if task == "regression" or (task is None and classes is None and not _has_classes(y, outputs)):
        if outputs.keys() != {"predict"} or classes is not None:
            raise ValueError("regression takes predict alone: no classes, and no probabilities")
        if y.dtype.kind not in "biuf" or outputs["predict"].dtype.kind not in "biuf":
            raise ValueError("regression needs numbers, in y and in predict")
    else:
        given = np.unique(y) if classes is None else as_column(classes, "classes")
        classes = np.unique(given)
        if len(classes) < len(given):
            raise ValueError("classes holds a class twice")
        if (unknown := ~_among(y, classes)).any():
            raise ValueError(
                f"y is {quote(y[unknown][0])} in row {unknown.argmax()}: not in classes"
            )
        outputs = {m: _of_classes(m, values, given, design) for m, values in outputs.items()}
    numbers = outputs.get("predict_proba", outputs.get("decision_function"))
    found = check_unseen_rows(
        numbers if design.is_test_set else None,
        y,
        has_classes=classes is not None,
        groups=design.groups,
        keeps_order=design.in_time_order,
    )
    if design.has_pairs:
        method = max(outputs, key=lambda method: method != "predict")
        found += stray_fits(outputs[method], design.plan.scored.rows, design.plan.scored.owners)
    return {
        "y": y,
        "design": design,
        "outputs": outputs,
        "classes": classes,
        "weights": as_weights(weights, len(y)),
        "method": "fixed" if design.is_test_set else "collected",
        "diagnostics": tuple(found),
    }


def _place(design: Design, marked: np.ndarray) -> str:
    """The first marked entry, in words."""
    entry, scored = np.nonzero(marked)[0][0], design.plan.scored
    is_by_fit = design.has_pairs
    return f"row {scored.rows[entry]}" + f" of fit {scored.owners[entry]}" * is_by_fit


def _complete(method: Response, values: np.ndarray, design: Design) -> np.ndarray:
    """Outputs with no gaps, in a plain type."""
    if (gaps := pd.isna(values)).any():
        raise ValueError(f"{method} is missing, or NaN, in {_place(design, gaps)}")
    if values.dtype.kind == "O":
        values = as_plain(values.ravel(), method).reshape(values.shape)
    if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
        raise ValueError(f"{method} is infinite in {_place(design, infinite)}")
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


def _among(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """NumPy would take the text '1' for the number 1."""
    is_same_kind = (labels.dtype.kind in "biuf") == (classes.dtype.kind in "biuf")
    return np.isin(labels, classes) & is_same_kind


def _of_classes(method: Response, values: np.ndarray, given: np.ndarray, design: Design) -> Any:
    """Labels among the classes, or numbers with a column for each class, in sorted order."""
    classes = np.sort(given)
    if method == "predict":
        if (unknown := ~_among(values, classes)).any():
            raise ValueError(
                f"predict is {values[unknown][0].item()!r} in {_place(design, unknown)}, but the "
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
            raise ValueError(f"predict_proba is outside 0 to 1 in {_place(design, outside)}")
        if (off := np.abs(values.sum(axis=1) - 1) > ROUNDING + 1e-6).any():
            total = values[off][0].sum()
            raise ValueError(f"predict_proba sums to {total:.4g}, not 1, in {_place(design, off)}")
        return values[:, np.argsort(given)]
    if columns > 2:
        return values[:, np.argsort(given)]
    # As in scikit-learn, two classes have one decision value, which speaks for the later class.
    values = values if values.ndim == 1 else values[:, 1] - values[:, 0]
    return values if given[1] == classes[1] else -values
