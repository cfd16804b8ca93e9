"""Predictions as one Parquet file. docs/predictions.md describes the format."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.files import write_atomically
from foldwise.inference.plan import NO_SETS, Plan
from foldwise.inference.predictions import Predictions

FORMAT_VERSION = 2
_ABOUT, _CHECKSUM = b"foldwise", b"foldwise_sha256"
_OF_PLAN = ("groups", "times", "first_fit")


def save(predictions: Predictions, path: str | os.PathLike) -> None:
    from pyarrow import parquet

    plan = predictions.plan
    if predictions.y.dtype.kind not in "biufU":
        raise ValueError("only a target of numbers or text can be saved: convert y to either")
    by_row = {"y": predictions.y, "sample_weight": predictions.weights}
    by_row |= {name: getattr(plan, name) for name in _OF_PLAN}
    if (index := plan.index) is not None and index.dtype.kind in "iu":
        by_row["index"] = np.asarray(index.tolist())
    columns = {name: pa.array(values) for name, values in by_row.items() if values is not None}
    columns["folds"] = _lists(plan.folds.T.ravel(), np.full(plan.n, plan.repeats))
    rows = plan.splits.scored.rows
    for method, values in predictions.outputs.items():
        sizes = np.bincount(rows, minlength=plan.n) * values[0].size
        columns[method] = _lists(values[np.argsort(rows, kind="stable")].ravel(), sizes)
    about = {
        "format_version": FORMAT_VERSION,
        "sets": plan.sets.tolist(),
        "stratified": plan.stratified,
        "gap": plan.gap,
        "classes": None if predictions.classes is None else predictions.classes.tolist(),
        "shapes": {method: values.shape[1:] for method, values in predictions.outputs.items()},
        "positive": predictions.positive,
        "method": predictions.method,
        "why_refitted": predictions.why_refitted,
        "diagnostics": list(map(asdict, predictions.diagnostics)),
    }
    table, text = pa.table(columns), json.dumps(about).encode()
    table = table.replace_schema_metadata({_ABOUT: text, _CHECKSUM: _checksum(table, text)})
    buffer = pa.BufferOutputStream()
    parquet.write_table(table, buffer)
    try:
        write_atomically(path, buffer.getvalue().to_pybytes())
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from error


def load(path: str | os.PathLike) -> Predictions:
    from pyarrow import parquet

    content = Path(path).read_bytes()
    try:
        table = parquet.ParquetFile(pa.BufferReader(content)).read()
        metadata = table.schema.metadata or {}
        text = metadata.get(_ABOUT)
        about = None if text is None else json.loads(text)
        is_newer = about is not None and about["format_version"] > FORMAT_VERSION
        is_whole = text is not None and metadata.get(_CHECKSUM) == _checksum(table, text)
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
    if about["format_version"] == 1:
        about |= {"sets": about["pairs"], "stratified": False, "gap": None}
    plan = Plan(
        columns["y"],
        folds,
        np.array(about["sets"]) if about["sets"] else NO_SETS,
        groups=columns.get("groups"),
        times=columns.get("times"),
        first_fit=columns.get("first_fit"),
        stratified=about["stratified"],
        gap=about["gap"],
        index=pd.Index(columns["index"]) if "index" in columns else None,
    )
    places = np.argsort(np.argsort(plan.splits.scored.rows, kind="stable"))
    return Predictions(
        plan=plan,
        outputs={
            method: columns[method].reshape(-1, *shape)[places]
            for method, shape in about["shapes"].items()
        },
        classes=None if about["classes"] is None else np.array(about["classes"]),
        weights=columns.get("sample_weight"),
        positive=about.get("positive"),
        method=about["method"],
        why_refitted=about["why_refitted"],
        diagnostics=tuple(
            Diagnostic(
                each["code"], each["sentence"], tuple(each["rows"]), each.get("is_note", False)
            )
            for each in about["diagnostics"]
        ),
    )


def _lists(values: np.ndarray, sizes: np.ndarray) -> pa.Array:
    return pa.LargeListArray.from_arrays(np.append(0, np.cumsum(sizes)), pa.array(values))


def _flat(column: pa.ChunkedArray) -> np.ndarray:
    """A column's values, with any lists joined."""
    array = column.combine_chunks()
    array = array.flatten() if pa.types.is_large_list(array.type) else array
    values = array.to_numpy(zero_copy_only=False)
    return values.astype(str) if values.dtype == object else values


def _checksum(table: pa.Table, about: bytes) -> bytes:
    checksum = hashlib.sha256(about)
    for name in table.column_names:
        values = _flat(table[name])
        checksum.update(name.encode())
        checksum.update(values.astype(values.dtype.newbyteorder("<")).tobytes())
    return checksum.hexdigest().encode()
