"""From a user's `cv` and `groups` to a plan."""

import copy
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection

from foldwise.cv.problem import Problem
from foldwise.cv.rows import as_column
from foldwise.cv.splits import RowSets, Splits, hold_out, leave_one_out
from foldwise.seeds import stream

_FORMS_OF_CV = "cv must be a number of folds, 'loo', a splitter or a list of (train, test) indices"
_FOR_INDEPENDENT_ROWS = (
    model_selection.KFold,
    model_selection.LeaveOneOut,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.ShuffleSplit,
    model_selection.StratifiedKFold,
    model_selection.StratifiedShuffleSplit,
)


def is_for_independent_rows(cv: Any) -> bool:
    """Whether this `cv` is known to heed neither groups nor time."""
    return cv is None or isinstance(cv, (Integral, str, *_FOR_INDEPENDENT_ROWS))


def group_numbers(groups: Any, n: int) -> np.ndarray | None:
    """Number a user's groups 0, 1, …"""
    if groups is None:
        return None
    return np.unique(as_column(groups, "groups", n), return_inverse=True)[1]


def partition(
    n: int, k: int, rng: np.random.Generator, groups: np.ndarray | None = None
) -> list[np.ndarray]:
    """Shuffle n rows into k folds whose sizes differ by at most one.

    With `groups`, numbered from 0, each group goes whole into the fold that is smallest so far.
    Folds are not stratified: the papers' folds are independent samples.
    """
    units, unit = (n, "rows") if groups is None else (int(groups.max()) + 1, "groups")
    if not 2 <= k <= units:
        raise ValueError(f"the number of folds must be from 2 to the {units} {unit}, not {k}")
    order = rng.permutation(units)
    if groups is None:
        return [np.sort(order[fold::k]) for fold in range(k)]
    sizes, load, home = np.bincount(groups), np.zeros(k), np.empty(units, dtype=np.intp)
    for group in order:
        home[group] = load.argmin()
        load[home[group]] += sizes[group]
    return members(home[groups])


def plan_for(problem: Problem, cv: Any, groups: Any, seed: int) -> Splits:
    """Read `cv` as a number of folds, ``"loo"``, a scikit-learn splitter or a list of splits."""
    n = len(problem.y)
    numbers = group_numbers(groups, n)
    if isinstance(cv, str):
        if cv != "loo":
            raise ValueError(f"{_FORMS_OF_CV}, not {cv!r}")
        if numbers is None:
            return leave_one_out(n)
        if numbers.max() == 0:
            raise ValueError("leaving one group out needs at least 2 groups")
        return hold_out(n, members(numbers))
    if isinstance(cv, Integral):
        return hold_out(n, partition(n, int(cv), stream(seed, "folds"), numbers))
    if not hasattr(cv, "split"):
        if not isinstance(cv, Iterable):
            raise TypeError(f"{_FORMS_OF_CV}, not {cv!r}")
        return _from_splits(n, cv)
    # Listing this splitter's training rows would take n² steps.
    if type(cv) is model_selection.LeaveOneOut and groups is None:
        return leave_one_out(n)
    if getattr(cv, "random_state", seed) is None:
        cv = copy.copy(cv)
        cv.random_state = seed
    return _from_splits(n, cv.split(problem.X, problem.y, groups))


def members(numbers: np.ndarray) -> list[np.ndarray]:
    """For each number from 0, the positions that hold it."""
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def _from_splits(n: int, splits: Any) -> Splits:
    rows = np.arange(n)
    dropped, scored, reordered = [], [], {}
    for i, split in enumerate(splits):
        try:
            train, test = (rows[list(part) if isinstance(part, tuple) else part] for part in split)
        except (IndexError, TypeError, ValueError) as error:
            raise ValueError(
                f"split {i} of cv must be a pair of (train, test) positions among {n} rows: {error}"
            ) from error
        if train.ndim != 1 or test.ndim != 1:
            raise ValueError(f"split {i} of cv must be a pair of lists: training rows, test rows")
        if not len(train) or not len(test):
            raise ValueError(f"split {i} of cv has no training rows or no test rows")
        dropped.append(np.delete(rows, train))
        scored.append(test)
        if (np.diff(train) <= 0).any():
            reordered[i] = train
    if not dropped:
        raise ValueError("cv gave no splits; a generator can be used only once")
    ordered = (reordered.get(i, np.delete(rows, out)) for i, out in enumerate(dropped))
    return Splits(
        n, RowSets.of(dropped), RowSets.of(scored), RowSets.of(ordered) if reordered else None
    )
