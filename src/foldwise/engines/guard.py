"""What an engine must know before it stands in for refitting.

Every use of a private name of scikit-learn's in the engines is here.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from foldwise.cv.problem import Problem
from foldwise.cv.refit import Fits
from foldwise.cv.splits import Splits
from foldwise.engines.batches import Drift
from foldwise.engines.costs import Size
from foldwise.metrics.losses import Response

Wanted = Sequence[Response]


class Unserved(Exception):
    """No engine can promise refitting's answer. `cause` follows the word "because", and `remedy`
    the words "it would be fast with"."""

    def __init__(self, cause: str, remedy: str | None = None) -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy

    @property
    def why_refitted(self) -> str:
        advice = "n_jobs can spread the fits over several cores."
        if self.remedy:
            advice = f"It would be fast with {self.remedy}."
        return f"The model was refitted, because {self.cause}. {advice}"


@dataclass(frozen=True)
class Engine:
    """An engine's module, the scikit-learn classes that it serves, and its rule in `costs`.

    The module loads on first use, since some need numba. An engine with `any_order` takes shuffled
    training rows too, and doubts a fit wherever their order could matter. One that `follows_drift`
    takes a `Drift` as a fifth argument, and so shares work among fits behind a scaler or imputer.
    """

    name: str
    module: str
    classes: tuple[str, ...]
    pays: Callable[[Size, Any], bool]
    any_order: bool = True
    follows_drift: bool = False


@dataclass(frozen=True)
class BoundEngine:
    """An engine with one estimator's options, and the methods that are wanted of it."""

    engine: Engine
    module: ModuleType
    options: Any
    wanted: Wanted

    def pays(self, size: Size) -> bool:
        return self.engine.pays(size, self.options)

    def predict(self, problem: Problem, splits: Splits, *drift: Drift) -> Fits:
        if splits.repeats_rows:
            raise Unserved("the splitter repeats training rows")
        if splits.ordered is not None and not self.engine.any_order:
            raise Unserved("the splitter shuffles the training rows", "folds such as KFold's")
        if not self.pays(Size.of(problem, splits, bool(drift))):
            raise too_expensive()
        return self.module.predict(problem, splits, self.options, self.wanted, *drift)

    def attempt(self, problem: Problem, splits: Splits) -> Fits | Unserved:
        try:
            return self.predict(problem, splits)
        except Exception as error:
            return reason_for(error)


def reason_for(error: Exception) -> Unserved:
    """Why to refit after an error. If the input is at fault, refitting raises its own."""
    if isinstance(error, Unserved):
        return error
    detail = str(error).strip().partition("\n")[0]
    return Unserved(f"its fast engine failed ({type(error).__name__}: {detail})")


def too_expensive() -> Unserved:
    return Unserved("that costs less than its engine, for this table and these folds")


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


def steps_and_learner(estimator: Any) -> tuple[list[Any], Any]:
    """The steps before the learner, and the learner."""
    steps = []
    while type(estimator) is Pipeline:
        options(estimator, {"steps", "memory", "verbose"}, transform_input=[None])
        try:
            estimator._validate_steps()
        except (ValueError, TypeError, AttributeError) as error:
            raise Unserved("its steps are invalid") from error
        *before, estimator = (step for _, step in estimator.steps)
        steps += [step for step in before if step not in (None, "passthrough")]
    return steps, estimator


def columns_of(X: Any, columns: Any) -> Any:
    """The columns that a `ColumnTransformer` would pass on."""
    return _safe_indexing(X, columns, axis=1)


def chosen_algorithm(fitted_search: Any) -> str:
    """What ``algorithm="auto"`` became in a fitted neighbour search."""
    return getattr(fitted_search, "_fit_method", "brute")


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
    if classes is None or not (classes.dtype.kind in "biuf" or isinstance(classes[0], str)):
        raise Unserved("its labels are neither whole numbers nor text")
    if classes.dtype.kind == "f" and ((classes % 1 != 0) | (np.abs(classes) > 2**53)).any():
        raise Unserved("its labels are neither whole numbers nor text")
    if len(classes) < least:
        raise Unserved("there is only one class")
    if most is not None and len(classes) > most:
        raise Unserved(f"its engine serves at most {most} classes")
    return np.searchsorted(classes, problem.y)


def class_counts(splits: Splits, positions: np.ndarray, n_classes: int) -> np.ndarray:
    """How many training rows each fit has of each class."""
    cells = splits.dropped.owners * n_classes + positions[splits.dropped.rows]
    dropped = np.bincount(cells, minlength=len(splits) * n_classes).reshape(-1, n_classes)
    return np.bincount(positions[: splits.n], minlength=n_classes) - dropped


def require_rows(splits: Splits, least: int = 1) -> None:
    if splits.n - splits.dropped.sizes.max() < least:
        raise Unserved("a fit has too few training rows")


def _frame_values(frame: pd.DataFrame) -> np.ndarray | None:
    """The array that scikit-learn makes of plain numeric columns whose names it accepts."""
    types = set(frame.dtypes)
    if not types or not all(isinstance(t, np.dtype) and t.kind in "biuf" for t in types):
        return None
    if not frame.columns.is_unique or len(set(map(type, frame.columns))) > 1:
        return None
    return frame.to_numpy(np.result_type(*types))
