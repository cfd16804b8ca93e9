"""A caller's `Options`, and the `Problem` that `make_problem` makes of them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cv import estimators
from foldwise.cv.rows import Features, as_features, check_level, group_numbers, take
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.diagnostics.suspects import Suspect
from foldwise.display.wording import option
from foldwise.metrics.losses import Loss, Response, Task
from foldwise.metrics.score import Score
from foldwise.metrics.scoring import is_several, scores_for
from foldwise.seeds import as_seed


@dataclass(frozen=True)
class Options:
    """The arguments that the public functions share, as their caller gave them.

    `risk_interval` describes most. `task` and `classes` stand in for an estimator where there is
    none. Messages call a row by its entry in `row_names`. With `independent`, the rows are known
    to be independent draws, and nothing looks for signs that they are not. `takes_time` is
    whether the caller's function has that argument, so that a message can offer it.
    """

    scoring: Any = None
    loss: Any = None
    threshold: Any = None
    level: float = 0.95
    pos_label: Any = None
    cv: Any = None
    k: int | None = None
    max_fits: int | None = None
    repeats: int = 1
    stratify: bool | None = None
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
    takes_time: bool = True

    def __post_init__(self) -> None:
        check_level(self.level)
        as_seed(self.random_state)
        if not isinstance(self.independent, bool | np.bool_):
            raise TypeError(f"independent must be True or False, not {self.independent!r}")
        if not isinstance(self.stratify, bool | np.bool_ | None):
            raise TypeError("stratify must be True or False: the strata are the classes of y")
        if self.params is not None and not isinstance(self.params, Mapping):
            kind = type(self.params).__name__
            raise TypeError(f"params must be a dict of arguments for fit, not {kind}")
        if self.task not in (None, "classification", "regression"):
            raise ValueError(f"task must be 'classification' or 'regression', not {self.task!r}")
        if self.gap is not None and self.time is None:
            raise ValueError(f"{option('gap')} is a span of time, and needs {option('time')}")

    def scores(
        self,
        y: np.ndarray,
        classes: np.ndarray | None,
        offers: Callable[[str], bool],
        named: Any = None,
    ) -> dict[str, Score]:
        """The scores asked for. `named` is the class that is positive unless these name another."""
        return scores_for(
            self.scoring, self.loss, y, classes, offers, self.threshold, self.pos_label, named
        )

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Options":
        """The options among a function's arguments, as `locals` gives them."""
        names = {each.name for each in fields(cls)}
        given = {name: value for name, value in arguments.items() if name in names}
        return cls(**given, takes_time="time" in given)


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
    positive
        The class that the caller named as the positive one, if any.
    group_labels : ndarray or None
        The groups as the caller gave them. Unlike `groups`, they do not tie copies together.
    originals : ndarray or None
        If some rows are copies: for each row, the first that it is a copy of, or else itself.
    suspects : tuple of Suspect
        Ways in which the rows may be related, until an estimator has been tried on them.
    index, table
        The index of the caller's pandas inputs, and X with all its columns if it is a frame.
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
    positive: Any = None
    group_labels: np.ndarray | None = None
    originals: np.ndarray | None = None
    suspects: tuple[Suspect, ...] = ()
    index: pd.Index | None = None
    table: Features = None
    about_rows: tuple[Diagnostic, ...] = ()
    about_model: tuple[Diagnostic, ...] = ()

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [*self.about_model, *self.about_rows]

    @property
    def n_units(self) -> int:
        """The number of groups, or else of rows."""
        return len(self.y) if self.groups is None else int(self.groups.max()) + 1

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
            group_labels=cut(self.group_labels),
            originals=None,
            index=None,
            table=None,
            suspects=tuple(replace(each, labels=each.labels[rows]) for each in self.suspects),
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
        return options.scores(self.y, self.classes, offers, self.positive)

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
