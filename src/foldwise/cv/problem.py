"""The one way in: from a caller's arguments to a `Problem`."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.model_selection import TimeSeriesSplit

from foldwise.cv import estimators
from foldwise.cv.rows import (
    Features,
    as_column,
    as_features,
    as_times,
    as_weights,
    check_level,
    group_numbers,
    is_among,
    take,
)
from foldwise.cv.seeding import pinned
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.diagnostics.rows import check_rows
from foldwise.display.wording import option, quote
from foldwise.metrics import losses
from foldwise.metrics.losses import Loss, Response, Task
from foldwise.metrics.score import Score
from foldwise.metrics.scoring import is_several, requested_metadata, scores_for, without_root
from foldwise.seeds import as_seed


@dataclass(frozen=True)
class Options:
    """The arguments that the public functions share, as their caller gave them.

    `risk_interval` describes most. `task` and `classes` stand in for an estimator where there is
    none. Messages call a row by its entry in `row_names`. With `independent`, the rows are known
    to be independent draws, and nothing looks for signs that they are not.
    """

    scoring: Any = None
    loss: Any = None
    threshold: Any = None
    level: float = 0.95
    cv: Any = None
    k: int = 10
    max_fits: int | None = None
    repeats: int = 1
    stratify: bool = False
    groups: Any = None
    time: Any = None
    gap: Any = None
    independent: bool = False
    sample_weight: Any = None
    params: Mapping[str, Any] | None = None
    random_state: int = 0
    n_jobs: int | None = None
    cache: Any = None
    progress: bool | None = None
    task: Task | None = None
    classes: Any = None
    row_names: Any = None

    def __post_init__(self) -> None:
        check_level(self.level)
        as_seed(self.random_state)
        if self.params is not None and not isinstance(self.params, Mapping):
            kind = type(self.params).__name__
            raise TypeError(f"params must be a dict of arguments for fit, not {kind}")
        if self.task not in (None, "classification", "regression"):
            raise ValueError(f"task must be 'classification' or 'regression', not {self.task!r}")
        if self.gap is not None and self.time is None:
            raise ValueError(f"{option('gap')} is a span of time, and needs {option('time')}")

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Options":
        """The options among a function's arguments, as `locals` gives them."""
        names = {each.name for each in fields(cls)}
        return cls(**{name: value for name, value in arguments.items() if name in names})


@dataclass(frozen=True)
class Problem:
    """Rows that have been checked, and the estimator that is to learn from them.

    Attributes
    ----------
    estimator, X
        Either may be None, where the predictions were made elsewhere.
    classes : ndarray or None
        Sorted; None for regression.
    groups, time, weights, row_names : ndarray or None
        Each row's group as a number from 0, its time, its weight in the score, and its name.
    params : dict
        The arguments of `fit`.
    inner_groups : ndarray or None
        The groups under their own labels, if a splitter inside the estimator needs them.
    pairwise : bool
        Whether X is a precomputed kernel or distance matrix.
    global_seed : int or None
        Seeds NumPy's global generator for each fit, if a part of the estimator is left unseeded.
    about_rows, about_model : tuple of Diagnostic
        For every result to carry.
    """

    estimator: Any
    X: Features
    y: np.ndarray
    classes: np.ndarray | None
    loss: Loss
    params: Mapping[str, Any] = field(default_factory=dict)
    inner_groups: np.ndarray | None = None
    pairwise: bool = False
    global_seed: int | None = None
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    weights: np.ndarray | None = None
    row_names: Any = None
    about_rows: tuple[Diagnostic, ...] = ()
    about_model: tuple[Diagnostic, ...] = ()

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [*self.about_model, *self.about_rows]

    def with_estimator(self, estimator: Any, options: Options, X: Features = None) -> "Problem":
        """A seeded copy of an estimator on these rows. `X` is them in the form that it takes."""
        estimators.check_estimator(estimator)
        X, y, name = self.X if X is None else X, self.y, type(estimator).__name__
        classes = np.unique(y) if estimators.classifies(estimator) else None
        if classes is None and y.dtype.kind not in "biuf":
            raise ValueError(
                f"{name} is no classifier, so y must be numeric; its first value is {quote(y[0])}"
            )
        loss = losses.resolve(without_root(options.loss), y, classes)
        if not estimators.offers(estimator, loss.response):
            raise ValueError(
                f"loss {loss.name!r} needs {loss.response}, which this {name} does not have"
            )
        pairwise = estimators.is_pairwise(estimator)
        if pairwise and X.shape != (len(y), len(y)):
            raise ValueError(
                f"a precomputed kernel or distance matrix must be square, not {X.shape}"
            )
        inner_groups = None
        if options.groups is not None and (splitters := estimators.group_splitters(estimator)):
            estimators.check_rows_reach(estimator, splitters)
            inner_groups = as_column(options.groups, "groups", len(y))
        clone = pinned(estimator, int(options.random_state))
        parts = clone.get_params()
        about_model = tuple(estimators.cautions(parts, has_groups=options.groups is not None))
        if any(each.code == "frozen" for each in about_model):
            warnings.warn(estimators.FROZEN, stacklevel=4)
        is_unseeded = any(v is None and k.endswith("__random_state") for k, v in parts.items())
        return replace(
            self,
            estimator=clone,
            X=X,
            classes=classes,
            loss=loss,
            params=_fit_params(clone, options),
            inner_groups=inner_groups,
            pairwise=pairwise,
            global_seed=int(options.random_state) if is_unseeded else None,
            about_model=about_model,
        )

    def on_rows(self, rows: np.ndarray) -> "Problem":
        def cut(column: Any) -> Any:
            return None if column is None else column[rows]

        return replace(
            self,
            X=None if self.X is None else self.features(rows, rows),
            y=self.y[rows],
            params={name: self._cut(value, rows) for name, value in self.params.items()},
            inner_groups=cut(self.inner_groups),
            groups=group_numbers(cut(self.groups), len(rows)),
            time=cut(self.time),
            weights=cut(self.weights),
            row_names=cut(self.row_names),
        )

    def features(self, rows: np.ndarray, train: np.ndarray | None) -> Features:
        """These rows of X, as a model trained on the rows `train` takes them."""
        X = take(self.X, rows)
        if not self.pairwise or train is None:
            return X
        return X.iloc[:, train] if isinstance(X, pd.DataFrame) else X[:, train]

    def with_response(self, response: Response) -> "Problem":
        """The same problem, for which engines return the output of another method."""
        if response == self.loss.response:
            return self
        return replace(self, loss=replace(self.loss, response=response))

    def scores(self, options: Options) -> dict[str, Score]:
        """The scores that a user's `scoring` or `loss` names."""
        offers = partial(estimators.offers, self.estimator)
        return scores_for(
            options.scoring, options.loss, self.y, self.classes, offers, options.threshold
        )

    def one_score(self, options: Options) -> Score:
        if is_several(options.scoring):
            raise TypeError("scoring must be one score here, not a list or a dict")
        return next(iter(self.scores(options).values()))

    def __sizeof__(self) -> int:
        """About the size of the data. Dask ships an argument once per worker if it is large."""
        return 8 * (getattr(self.X, "size", math.prod(self.X.shape)) + self.y.size)

    def _cut(self, value: Any, rows: np.ndarray) -> Any:
        """As in scikit-learn, a parameter is cut if it has one entry per row."""
        shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        return take(as_features(value), rows) if shape[:1] == (len(self.y),) else value


def make_problem(
    estimator: Any, X: Any, y: Any, options: Options, traces: np.ndarray | None = None
) -> Problem:
    """Check a caller's arguments, and decide what the rows are.

    For predictions made elsewhere, `options.task` stands in for the estimator. Without X, `traces`
    are numbers that follow from each row's features, such as the outputs of a fixed model.
    """
    has_estimator = estimator is not None or options.task is None
    if has_estimator or X is not None:
        X = as_features(X)
    y = as_column(y, "y", None if X is None else X.shape[0])
    if len(y) < 2:
        raise ValueError(f"a score on new rows needs at least 2 rows, not {len(y)}")
    classes = _given_classes(y, options)
    problem = Problem(
        None,
        X,
        y,
        classes,
        losses.NAMED["squared" if classes is None else "zero_one"],
        groups=group_numbers(options.groups, len(y)),
        time=None if options.time is None else as_times(options.time, len(y)),
        weights=as_weights(options.sample_weight, len(y)),
        row_names=options.row_names,
    )
    if has_estimator:
        problem = problem.with_estimator(estimator, options)
    if options.independent:
        return problem
    about_rows = check_rows(
        X,
        y,
        has_classes=problem.classes is not None,
        groups=problem.groups,
        # A splitter of the user's own is taken to heed the order of the rows.
        keeps_order=not estimators.is_for_independent_rows(options.cv),
        times=np.arange(len(y)) if isinstance(options.cv, TimeSeriesSplit) else problem.time,
        row_names=options.row_names,
        traces=traces,
    )
    return replace(problem, about_rows=tuple(about_rows))


def _given_classes(y: np.ndarray, options: Options) -> np.ndarray | None:
    """The sorted classes, where no estimator tells the task."""
    if options.task != "classification":
        return None
    if options.classes is None:
        return np.unique(y)
    given = as_column(options.classes, "classes")
    classes = np.unique(given)
    if len(classes) < len(given):
        raise ValueError("classes holds a class twice")
    if (unknown := ~is_among(y, classes)).any():
        raise ValueError(f"y is {quote(y[unknown][0])} in row {unknown.argmax()}: not in classes")
    return classes


def _fit_params(estimator: Any, options: Options) -> dict[str, Any]:
    """The user's `params`, which go to `fit` alone."""
    given = dict(options.params or {})
    if "groups" in given and options.groups is None and get_config()["enable_metadata_routing"]:
        raise ValueError("params go to fit alone: to keep groups in one fold, pass them as groups")
    if wanted := requested_metadata(options.scoring) & given.keys():
        raise ValueError(
            f"the scorer requests {min(wanted)!r}, but params go to fit alone: pass the "
            "score's weights as sample_weight"
        )
    return estimators.routed(estimator, given) if given else {}
