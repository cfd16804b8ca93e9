"""What an engine must know before it stands in for refitting."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits
from foldwise.metrics.losses import Response

Wanted = Sequence[Response]
Outputs = dict[Response, np.ndarray]
Answer = tuple[Outputs, np.ndarray]
"""Each wanted method's output for a plan's scored rows, and for each fit whether it is doubtful."""


class Unserved(Exception):
    """No engine can promise refitting's answer. `cause` follows the word "because", and `remedy`
    the words "it would be fast with"."""

    def __init__(self, cause: str, remedy: str | None = None) -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy


def reason_for(error: Exception) -> Unserved:
    """Why to refit after an error. If the input is at fault, refitting raises its own."""
    if isinstance(error, Unserved):
        return error
    detail = str(error).strip().partition("\n")[0]
    return Unserved(f"its fast engine failed ({type(error).__name__}: {detail})")


def ill_conditioned() -> Unserved:
    return Unserved(
        "rounding could change most of its fits", "scaled columns or stronger regularisation"
    )


def options(estimator: Any, free: Collection[str], **served: Sequence[Any]) -> dict[str, Any]:
    """The estimator's options. The `free` ones may have any valid value, the `served` ones only
    those listed. An option added by a later scikit-learn is neither, and so is refused."""
    given, name = estimator.get_params(deep=False), type(estimator).__name__
    try:
        estimator._validate_params()
    except (ValueError, TypeError, AttributeError) as error:
        raise Unserved(f"{name} has an invalid option") from error
    for option, value in given.items():
        if option in served:
            if not (value is None or np.isscalar(value)) or value not in served[option]:
                raise unserved_option(name, option, value, served[option][0])
        elif option not in free:
            raise Unserved(f"no engine knows the option {option} of {name}")
    return given


def unserved_option(name: str, option: str, value: Any, instead: Any) -> Unserved:
    shown = repr(value) if value is None or np.isscalar(value) else "..."
    return Unserved(f"no engine serves {name}({option}={shown})", f"{option}={instead!r}")


def finite_matrix(X: Any) -> np.ndarray:
    """X as a dense 2-D array of finite numbers, in the type it came in."""
    if sparse.issparse(X):
        raise Unserved("its input is sparse", "a dense array")
    if isinstance(X, pd.DataFrame):
        X = _frame_values(X)
    elif type(X).__module__.startswith("polars."):
        X = np.asarray(X)
    if type(X) is not np.ndarray or X.ndim != 2 or not X.size or X.dtype.kind not in "biuf":
        raise Unserved("its input is not a table of plain numbers", "columns of type float64")
    if not np.isfinite(X).all():
        raise Unserved("its input has missing or infinite values", "a SimpleImputer in front")
    return X


def double_matrix(X: Any) -> np.ndarray:
    """X in double precision, if that is the precision in which scikit-learn would fit it."""
    X = finite_matrix(X)
    if X.dtype.kind == "f" and X.dtype != np.float64:
        raise Unserved(f"its input is of type {X.dtype}", "columns of type float64")
    return X.astype(float, copy=False)


def class_positions(problem: Problem, least: int = 1, most: int | None = None) -> np.ndarray:
    """Each row's position among the classes, of which there must be from `least` to `most`."""
    classes = problem.classes
    if classes is None or classes.dtype.kind not in "biufU":
        raise Unserved("its labels are neither whole numbers nor text")
    if classes.dtype.kind == "f" and ((classes % 1 != 0) | (np.abs(classes) > 2**53)).any():
        raise Unserved("its labels are neither whole numbers nor text")
    if len(classes) < least:
        raise Unserved("there is only one class")
    if most is not None and len(classes) > most:
        raise Unserved(f"its engine serves at most {most} classes")
    return np.searchsorted(classes, problem.y)


def class_counts(plan: Splits, positions: np.ndarray, n_classes: int) -> np.ndarray:
    """How many training rows each fit has of each class."""
    cells = plan.dropped.owners * n_classes + positions[plan.dropped.rows]
    dropped = np.bincount(cells, minlength=len(plan) * n_classes).reshape(-1, n_classes)
    return np.bincount(positions[: plan.n], minlength=n_classes) - dropped


def require_rows(plan: Splits, least: int = 1) -> None:
    if plan.n - plan.dropped.sizes.max() < least:
        raise Unserved("a fit has too few training rows")


def _frame_values(frame: pd.DataFrame) -> np.ndarray | None:
    """The array that scikit-learn makes of plain numeric columns whose names it accepts."""
    types = set(frame.dtypes)
    if not types or not all(isinstance(t, np.dtype) and t.kind in "biuf" for t in types):
        return None
    if not frame.columns.is_unique or len(set(map(type, frame.columns))) > 1:
        return None
    return frame.to_numpy(np.result_type(*types))
