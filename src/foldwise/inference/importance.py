"""`importance`: the paired difference from the model refitted without a column, known as LOCO."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options, Problem
from foldwise.cv.refit import Executor
from foldwise.cv.rows import Features, is_polars
from foldwise.display.wording import (
    distinct_labels,
    each_with_limits,
    listing,
    percent,
    quote,
)
from foldwise.inference.fitting import executing_plan, fit
from foldwise.inference.gaps import difference_limits
from foldwise.inference.influences import influences_of, influences_of_all
from foldwise.inference.interval import about_estimate, about_limits, cautions
from foldwise.inference.plan import draw_plan
from foldwise.inference.predictions import Predictions
from foldwise.inference.results import Result
from foldwise.metrics.losses import Loss, RowLoss
from foldwise.metrics.score import Score
from foldwise.metrics.scoring import one_or_several

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_COLUMNS = 500


@dataclass(frozen=True, repr=False, eq=False)
class Importance(Result):
    """The result of `importance`.

    Attributes
    ----------
    table : DataFrame
        Each column's or set's `name` and `gain`, the greatest first: how much better the model is
        with it than refitted without it. `low` and `high` hold for each line alone.
    n_fits : int
        The number of models behind the table.
    level, methods, warnings, diagnostics
        As for `RiskInterval`.
    """

    table: pd.DataFrame
    level: float
    label: str
    n_fits: int

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the gains on `ax`, or else on a new pyplot figure, and return the axes."""
        from foldwise.display.forest import forest

        return forest(
            self.table["name"],
            self.table[["gain", "low", "high"]].to_numpy(),
            (self.table["low"] > 0).to_numpy(),
            legend=("useful", "not shown to help"),
            lines={"": 0.0},
            label=f"gain in {self.label}\n({percent(self.level)} limits for each)",
            bad=("harmful", (self.table["high"] < 0).to_numpy()),
            axes=ax,
        )

    def finding(self) -> str:
        useful = self.table["name"][self.table["low"] > 0].tolist()
        text = f"No column is shown to improve the {self.label}."
        if useful:
            verb = "improves" if len(useful) == 1 else "each improve"
            text = f"{listing(useful, 4)} {verb} the {self.label}."
        if len(useful) < len(self.table):
            text += " A column also shows no gain if others can stand in for it."
        return text

    def cells(self) -> pd.DataFrame:
        table, heading = self.table, f"Gain in {self.label} ({percent(self.level)} limits)"
        shown = [table["low"] > 0, table["high"] < 0]
        return pd.DataFrame(
            {
                "Column": distinct_labels(table["name"]),
                heading: each_with_limits(table, "gain", "low", "high"),
                "Verdict": np.select(shown, ["useful", "harmful"], "undecided"),
            }
        )


def importance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    columns: Any = None,
    scoring: Any = None,
    loss: str | Loss | RowLoss | None = None,
    threshold: float | None = None,
    level: float = 0.95,
    k: int | None = None,
    max_fits: int | None = None,
    repeats: int = 1,
    groups: Any = None,
    time: Any = None,
    gap: Any = None,
    stratify: bool | None = None,
    random_state: int = 0,
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    cache: str | os.PathLike | None = None,
    progress: bool | None = None,
    pos_label: Any = None,
    independent: bool = False,
) -> Any:
    """How much better the model is with each column than when it is refitted without it.

    A column is made constant, not removed, so a pipeline that selects by name or position works.
    Each column costs one more set of fits; ``max_fits=15`` makes that cheaper.

    Parameters
    ----------
    columns : list or dict, optional
        Names or positions of columns, each judged alone; by default all, up to 500. A dict names
        sets of columns that are left out together, as in ``{"labs": ["sodium", "urea"]}``.
    estimator, X, y, scoring, loss, threshold, level, k, max_fits, repeats, groups, time, gap
    stratify, random_state, sample_weight, params, n_jobs, cache, progress, pos_label, independent
        As for `risk_interval`. `level` holds for each column alone.

    Returns
    -------
    Importance or dict
        For a list or dict of scores, a dict of results by name.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> table = importance(Ridge(alpha=0.1), X, y, columns=["age", "bmi"], scoring="r2").table
    >>> table["name"][table["low"] > 0].tolist()
    ['bmi']
    """
    options = Options.among(locals())
    problem = make_problem(estimator, X, y, options)
    if problem.pairwise:
        raise ValueError("a precomputed kernel or distance matrix has no columns to leave out")
    sets, scores = column_sets(problem.X, columns, problem.table), problem.scores(options)
    for score in scores.values():
        score.check_has_gains()
    plan = draw_plan(problem, options)
    with executing_plan(plan, 1 + len(sets), options) as executor:
        full = fit(problem, plan, [score.needs for score in scores.values()], executor)
        reduced = ((name, made_constant(problem.X, places)) for name, places in sets.items())
        results = measure_importance(problem, full, reduced, scores, level, executor)
    return one_or_several(results, scoring)


def measure_importance(
    problem: Problem,
    full: Predictions,
    reduced: Iterable[tuple[Any, Features]],
    scores: Mapping[str, Score],
    level: float,
    executor: Executor,
) -> dict[str, Importance]:
    """`full` are the problem's predictions. `reduced` has its X without each column, by name."""
    methods = tuple(score.needs for score in scores.values())
    gains: dict[str, list[tuple]] = {key: [] for key in scores}
    for name, X in reduced:
        try:
            without = fit(replace(problem, X=X), full.plan, methods, executor)
        except ValueError as error:
            raise ValueError(
                f"with {quote(name)} made constant, {str(error).rstrip('.')}. If the model takes "
                "no constant column, pass to compare the fit_folds of X with and without it"
            ) from error
        for key, score in scores.items():
            pair = influences_of_all({f"without {name}": without, "all": full}, [score] * 2)
            gains[key].append((name, *difference_limits(pair[0], pair[1], level)))
    results = {}
    for key, score in scores.items():
        table = pd.DataFrame(gains[key], columns=["name", "gain", "low", "high"])
        results[key] = Importance(
            table.sort_values("gain", ascending=False, kind="stable", ignore_index=True),
            level,
            score.label,
            methods=(
                f"{about_estimate(full, score)} The gain from a column is the paired difference "
                "from the model refitted, on the same folds, with that column made constant. "
                + about_limits(full.plan, level, "limits for each column")
            ),
            diagnostics=cautions(influences_of(full, score), full),
            n_fits=full.n_fits * (1 + len(table)),
        )
    return results


def column_sets(X: Features, columns: Any, table: Features = None) -> dict[Any, list[int]]:
    """The positions of each column, or named set of columns, that is asked about.

    The user counts positions in `table`, which also has the columns that were set aside.
    """
    if len(X.shape) != 2:
        raise ValueError(f"importance needs a table of columns, but X has shape {X.shape}")
    names = list(X.columns) if hasattr(X, "columns") else range(X.shape[1])
    given = names if table is None else list(table.columns)
    asked = names if columns is None else columns
    if not isinstance(asked, Mapping):
        if any(isinstance(column, list) for column in _listed(asked)):
            raise TypeError('give sets of columns as a dict, such as {"labs": ["sodium", "urea"]}')
        asked = {column: [column] for column in _listed(asked)}
    sets = {name: _listed(members) for name, members in asked.items()}
    if not 1 <= len(sets) <= MOST_COLUMNS:
        raise ValueError(
            f"importance refits the model for each column, and takes from 1 to {MOST_COLUMNS}, not "
            f"{len(sets):,}: name some in `columns`, or join them in a dict of named sets"
        )
    if empty := [name for name, members in sets.items() if not members]:
        raise ValueError(f"the set of columns {quote(empty[0])} is empty")
    return {
        name: [place for member in members for place in _positions(member, names, given)]
        for name, members in sets.items()
    }


def made_constant(X: Features, positions: list[int]) -> Features:
    """A copy in which these columns have one value throughout, and keep their places and types.

    So a step that selects columns by name or by position still finds them, and all the others.
    """
    if sparse.issparse(X):
        X = X.copy()
        X.data[np.isin(X.indices, positions)] = 0
        X.eliminate_zeros()
        return X
    X = X.clone() if is_polars(X) else X.copy()
    for place in positions:
        if isinstance(X, np.ndarray):
            X[:, place] = X[_typical_row(X[:, place]), place]
        elif isinstance(X, pd.DataFrame):
            column = X.iloc[:, place]
            X.isetitem(place, column.array.take(np.full(len(X), _typical_row(column))))
        else:
            column = X.to_series(place)
            X.replace_column(place, column.gather([_typical_row(column.to_list())] * len(X)))
    return X


def _typical_row(values: Any) -> int:
    """The row of the median if the values are numbers, and else that of the commonest value."""
    column = pd.Series(values).reset_index(drop=True).dropna()
    if column.empty:
        return 0
    if column.dtype.kind in "iufmM":
        return int(column.sort_values(kind="stable").index[len(column) // 2])
    if column.dtype == object:  # Cells such as lists cannot be counted as they are.
        column = column.map(str)
    return int(column.index[(column == column.value_counts().idxmax()).argmax()])


def _listed(columns: Any) -> list[Any]:
    return list(columns) if pd.api.types.is_list_like(columns) else [columns]


def _positions(column: Any, names: Any, given: Any) -> list[int]:
    if isinstance(column, bool | np.bool_):
        raise TypeError("columns takes names or positions, and no mask: pass X.columns[mask]")
    is_named = all(isinstance(name, str) for name in given)
    if is_named and isinstance(column, Integral) and 0 <= int(column) < len(given):
        if len(given) == len(names):
            return [int(column)]
        column = given[column]
    if found := [place for place, name in enumerate(names) if name == column]:
        return found
    raise ValueError(f"X has no column {quote(column)}: its columns are {listing(names, 12)}")
