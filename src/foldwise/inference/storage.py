"""Predictions as tables: a frame with a line for each fit and row, or one Parquet file.

docs/predictions.md describes both.
"""

import hashlib
import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.cv.rows import as_column
from foldwise.cv.splits import Splits
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.showing import plain
from foldwise.display.wording import distinct_labels, listing, quote
from foldwise.files import write_atomically
from foldwise.inference.plan import NO_SETS, Plan
from foldwise.inference.predictions import Predictions
from foldwise.metrics.losses import Response
from foldwise.metrics.positive import position_of

FORMAT_VERSION = 2
_ABOUT, _CHECKSUM = b"foldwise", b"foldwise_sha256"
_OF_PLAN = ("groups", "times", "first_fit", "source")
_ABOUT_PLAN = ("stratified", "gap", "own_folds_only", "n_source", "n_distinct")

Entries = dict[Response, np.ndarray]
"""For each method, one output per entry of ``splits.scored.rows``."""


def save(predictions: Predictions, path: str | os.PathLike) -> None:
    from pyarrow import parquet

    predictions = _with_storable_labels(predictions)
    plan, classes = predictions.plan, predictions.classes
    by_row = {"y": predictions.y, "sample_weight": predictions.weights}
    by_row |= {name: getattr(plan, name) for name in _OF_PLAN}
    by_row["index"] = _storable_index(plan)
    columns = {name: _as_arrow(values) for name, values in by_row.items() if values is not None}
    columns["folds"] = _lists(plan.folds.T.ravel(), np.full(plan.n, plan.repeats))
    rows = plan.splits.scored.rows
    for method, values in predictions.outputs.items():
        sizes = np.bincount(rows, minlength=plan.n) * values[:1].size
        columns[method] = _lists(values[np.argsort(rows, kind="stable")].ravel(), sizes)
    if classes is not None:
        columns["classes"] = _lists(classes, len(classes) * (np.arange(plan.n) == 0))
    labels = {"y": predictions.y, "classes": classes, "predict": predictions.outputs.get("predict")}
    labels["index"] = by_row["index"]
    positive = predictions.positive
    about = {
        "format_version": FORMAT_VERSION,
        "sets": plan.sets.tolist(),
        **{name: getattr(plan, name) for name in _ABOUT_PLAN},
        "types": {name: each.dtype.str for name, each in labels.items() if each is not None},
        "shapes": {method: values.shape[1:] for method, values in predictions.outputs.items()},
        "positive": None if positive is None else position_of(positive, classes),
        "method": predictions.method,
        "why_refitted": predictions.why_refitted,
        "diagnostics": list(map(asdict, predictions.diagnostics)),
    }
    table, text = pa.table(columns), json.dumps(plain(about)).encode()
    table = table.replace_schema_metadata(
        {_ABOUT: text, _CHECKSUM: _checksum(table, text, FORMAT_VERSION)}
    )
    buffer = pa.BufferOutputStream()
    parquet.write_table(table, buffer)
    try:
        write_atomically(Path(path).expanduser(), buffer.getvalue().to_pybytes())
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from error


def load(path: str | os.PathLike) -> Predictions:
    from pyarrow import parquet

    content = Path(path).expanduser().read_bytes()
    try:
        table = parquet.ParquetFile(pa.BufferReader(content)).read()
        metadata = table.schema.metadata or {}
        text = metadata.get(_ABOUT)
        about = None if text is None else json.loads(text)
        version = FORMAT_VERSION if about is None else about["format_version"]
        is_newer = version > FORMAT_VERSION
        is_whole = text is not None and metadata.get(_CHECKSUM) == _checksum(table, text, version)
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged, or is no Parquet file: {error}") from error
    if about is None:
        raise ValueError(f"{path} is a Parquet file, but not one that Predictions.save wrote")
    if is_newer:
        raise ValueError(
            f"{path} has format version {about['format_version']}, and this foldwise reads up to "
            f"version {FORMAT_VERSION}: upgrade it"
        )
    if not is_whole:
        raise ValueError(f"{path} is damaged, or was changed after saving: its checksum differs")
    columns = {name: _flat(table[name]) for name in table.column_names}
    folds = columns["folds"].reshape(len(table), -1).T.copy()
    if version == 1:
        about |= {"sets": about["pairs"], "types": {}, "positive": None}
        if about["classes"] is not None:
            columns["classes"] = as_column(about["classes"], "classes")
    columns |= {name: columns[name].astype(kind) for name, kind in about["types"].items()}
    known = about | columns
    plan = Plan(
        columns["y"],
        folds,
        np.array(about["sets"]) if about["sets"] else NO_SETS,
        index=pd.Index(columns["index"]) if "index" in columns else None,
        **{name: known[name] for name in (*_OF_PLAN, *_ABOUT_PLAN) if name in known},
    )
    positive = about["positive"]
    places = np.argsort(np.argsort(plan.splits.scored.rows, kind="stable"))
    return Predictions(
        plan=plan,
        outputs={
            method: columns[method].reshape(-1, *shape)[places]
            for method, shape in about["shapes"].items()
        },
        classes=columns.get("classes"),
        weights=columns.get("sample_weight"),
        positive=None if positive is None else columns["classes"].tolist()[positive],
        method=about["method"],
        why_refitted=about["why_refitted"],
        diagnostics=tuple(
            Diagnostic(
                each["code"], each["sentence"], tuple(each["rows"]), each.get("is_note", False)
            )
            for each in about["diagnostics"]
        ),
    )


def _storable_index(plan: Plan) -> np.ndarray | None:
    """Whole numbers, dates or text, so that a misaligned Series is refused after loading too."""
    index = plan.index
    if index is None or plan.source is not None or index.nlevels > 1 or index.hasnans:
        return None
    values = np.asarray(index)
    return values if values.dtype.kind in "iuM" or index.inferred_type == "string" else None


def _with_storable_labels(predictions: Predictions) -> Predictions:
    """Labels of a type that Parquet lacks, such as the intervals of `pandas.cut`, become text."""
    classes = predictions.classes
    if classes is None or _is_storable(classes):
        return predictions
    texts = np.array(distinct_labels(classes), dtype=object)
    order, outputs = np.argsort(texts), dict(predictions.outputs)
    for method, values in predictions.outputs.items():
        if method == "predict":
            outputs[method] = texts[np.searchsorted(classes, values)]
        elif values.ndim == 2:
            outputs[method] = values[:, order]
        elif order[0] == 1:  # One decision value speaks for the later class.
            outputs[method] = -values
    positive = predictions.positive
    return replace(
        predictions,
        plan=replace(predictions.plan, y=texts[np.searchsorted(classes, predictions.y)]),
        outputs=outputs,
        classes=texts[order],
        positive=None if positive is None else texts[position_of(positive, classes)],
    )


def _is_storable(labels: np.ndarray) -> bool:
    try:
        stored = _as_arrow(labels)
    except (pa.ArrowException, ValueError, OverflowError):
        return False
    return bool((_flat(pa.chunked_array([stored])).astype(labels.dtype) == labels).all())


def _as_arrow(values: np.ndarray) -> pa.Array:
    """NumPy's dates and spans are kept as whole numbers, since Arrow lacks most of their units."""
    if values.dtype.kind in "mM":
        return pa.array(values.astype(np.int64))
    if values.dtype.kind == "f":
        return pa.array(values.astype(np.float32 if values.itemsize <= 4 else np.float64))
    # Under the plain types, long text would come in several chunks.
    large: dict[type, pa.DataType] = {str: pa.large_string(), bytes: pa.large_binary()}
    values = values.astype(object) if values.dtype.kind in "SU" else values
    return pa.array(values, large.get(type(values[0])))


def _lists(values: np.ndarray, sizes: np.ndarray) -> pa.Array:
    return pa.LargeListArray.from_arrays(np.append(0, np.cumsum(sizes)), _as_arrow(values))


def _flat(column: pa.ChunkedArray) -> np.ndarray:
    """A column's values, with any lists joined. Equal labels share one object."""
    array = column.combine_chunks()
    array = array.flatten() if pa.types.is_large_list(array.type) else array
    if pa.types.is_primitive(array.type) and not pa.types.is_temporal(array.type):
        return array.to_numpy(zero_copy_only=False)
    coded = array.dictionary_encode()
    return np.fromiter(coded.dictionary.to_pylist(), object)[coded.indices.to_numpy()]


def _checksum(table: pa.Table, about: bytes, version: int) -> bytes:
    checksum = hashlib.sha256(about)
    for name in table.column_names:
        values = _flat(table[name])
        checksum.update(name.encode())
        if values.dtype == object and version == 1:
            values = values.astype(str)
        elif values.dtype == object:
            values, labels = pd.factorize(values)
            checksum.update(json.dumps(list(map(str, labels))).encode())
        checksum.update(values.astype(values.dtype.newbyteorder("<")).tobytes())
    return checksum.hexdigest().encode()


def to_frame(predictions: Predictions) -> pd.DataFrame:
    scored = predictions.plan.splits.scored
    columns = {"fit": scored.owners, "row": scored.rows, "y": predictions.y[scored.rows]}
    for method, values in predictions.outputs.items():
        if values.ndim == 1:
            columns[method] = values
            continue
        labels = np.asarray(predictions.classes)
        if len(labels) != values.shape[1]:  # One decision value for each pair of classes.
            labels = np.arange(values.shape[1])
        columns |= dict(zip(_names(method, labels), values.T, strict=True))
    return pd.DataFrame(columns)


def to_entries(frame: Any, splits: Splits, y: np.ndarray, classes: Any) -> Entries:
    """The outputs in a frame whose lines are in any order."""
    frame = frame.to_pandas() if hasattr(frame, "to_pandas") else frame
    if not isinstance(frame, pd.DataFrame) or not {"fit", "row"} <= set(frame):
        raise TypeError("the frame must be that of plan.to_frame(), with its columns fit and row")
    if "role" in frame:
        frame = frame[frame["role"] != "train"]
    given = pd.MultiIndex.from_frame(frame[["fit", "row"]])
    due = pd.MultiIndex.from_arrays([splits.scored.owners, splits.scored.rows])
    for lines, fault in (
        (given[given.duplicated()], "is in the frame more than once"),
        (given[~given.isin(due)], "is not tested in this plan"),
        (due[~due.isin(given)], "is missing from the frame"),
    ):
        if len(lines):
            more = f" ({len(lines):,} lines are like it)" if len(lines) > 1 else ""
            raise ValueError(f"row {lines[0][1]} of fit {lines[0][0]} {fault}{more}")
    frame = frame.iloc[given.get_indexer(due)]
    if "y" in frame:
        _check_target(frame["y"].to_numpy(), y[splits.scored.rows], due)
    entries: Entries = {}
    for method in get_args(Response):
        names = [] if method == "predict" else _names(method, np.asarray(classes))
        if method in frame:
            values = frame[method].to_numpy()
            entries[method] = np.stack(list(values)) if np.ndim(values[0]) else values
        elif found := [name for name in frame if names and str(name).startswith(f"{method}_")]:
            if set(found) != set(names):
                raise ValueError(
                    f"the frame has {listing(found)}, but the classes call for {listing(names)}"
                )
            entries[method] = frame[names].to_numpy()
    if not entries:
        raise ValueError("the frame has no column predict, predict_proba or decision_function")
    return entries


def _check_target(given: np.ndarray, due: np.ndarray, lines: pd.MultiIndex) -> None:
    """A frame that brings its target shows whether it counts the rows as the plan does."""
    if given.dtype.kind in "biuf" and due.dtype.kind in "biuf":
        # A text file may have rounded the numbers.
        differs = ~np.isclose(given, due, rtol=1e-5, atol=0.01 * np.std(due))
    else:
        differs = given.astype(str) != due.astype(str)
    if differs.any():
        first = differs.argmax()
        raise ValueError(
            f"the frame is misaligned: its y is {quote(given[first])} in row {lines[first][1]} of "
            f"fit {lines[first][0]}, but the plan's is {quote(due[first])}"
        )


def _names(method: str, classes: np.ndarray) -> list[str]:
    return [f"{method}_{label}" for label in classes.tolist()]
