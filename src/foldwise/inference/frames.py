"""Plans and predictions as long tables, with a line for each fit and row."""

from typing import Any, get_args

import numpy as np
import pandas as pd

from foldwise.cv.splits import Splits
from foldwise.display.wording import listing, quote
from foldwise.inference.predictions import Predictions
from foldwise.metrics.losses import Response

Entries = dict[Response, np.ndarray]
"""For each method, one output per entry of ``splits.scored.rows``."""


def of_predictions(predictions: Predictions) -> pd.DataFrame:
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
