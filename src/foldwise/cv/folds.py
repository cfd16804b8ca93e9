"""Folds: shuffled, stratified or by group, or as a user's splitter gives them."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn import model_selection
from sklearn.model_selection import BaseCrossValidator

from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import group_numbers
from foldwise.cv.splits import RowSets, Splits, hold_out, leave_one_out
from foldwise.seeds import stream

MANY_GROUPS = 20_000
"""More are not placed one by one: dealing them out evens the folds as well, and is quick."""
_FORMS_OF_CV = "cv must be a number of folds, 'loo', a splitter or a list of (train, test) indices"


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
    if units > MANY_GROUPS:
        return _dealt(groups, k, [order, np.bincount(groups)])
    sizes, load, home = np.bincount(groups), np.zeros(k), np.empty(units, dtype=np.intp)
    for group in order:
        home[group] = load.argmin()
        load[home[group]] += sizes[group]
    return members(home[groups])


def shuffled_folds(
    problem: Problem, k: int, stratify: bool | None, rng: np.random.Generator
) -> np.ndarray:
    """Each row's fold. Unless `stratify` is False, each fold gets an even share of each class."""
    if stratify and problem.classes is None:
        raise ValueError("stratify needs a classifier: the strata are the classes of y")
    folds = partition(len(problem.y), k, rng, problem.groups)
    if problem.classes is not None and stratify in (None, True):
        folds = _stratified(np.searchsorted(problem.classes, problem.y), k, rng, problem.groups)
    fold = np.empty(len(problem.y), dtype=np.intp)
    for number, rows in enumerate(folds):
        fold[rows] = number
    return fold


def _stratified(
    labels: np.ndarray, k: int, rng: np.random.Generator, groups: np.ndarray | None
) -> list[np.ndarray]:
    if groups is None:
        order = np.lexsort([rng.permutation(len(labels)), labels])
        return [order[fold::k] for fold in range(k)]
    # Each group goes to the fold that so far has least of its classes, and then fewest rows.
    counts = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(counts, (groups, labels), 1)
    if len(counts) > MANY_GROUPS:
        return _dealt(groups, k, [rng.permutation(len(counts)), *counts.T])
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    shares = np.column_stack([shares, counts.sum(axis=1) / len(labels)])
    load, home = np.zeros((k, shares.shape[1])), np.empty(len(shares), dtype=np.intp)
    for group in rng.permutation(len(shares)):
        home[group] = (load @ shares[group]).argmin()
        load[home[group]] += shares[group]
    return members(home[groups])


def _dealt(groups: np.ndarray, k: int, keys: list[np.ndarray]) -> list[np.ndarray]:
    """Deal the groups out in turn, sorted by these keys, the last first."""
    return members((np.lexsort(keys).argsort() % k)[groups])


def splits_for(problem: Problem, options: Options) -> Splits:
    """Read `cv` as ``"loo"``, a scikit-learn splitter or a list of splits."""
    n, numbers = len(problem.y), problem.groups
    cv, groups, seed = options.cv, problem.group_labels, options.random_state
    if isinstance(cv, str):
        if cv != "loo":
            raise ValueError(f"{_FORMS_OF_CV}, not {cv!r}")
        if numbers is None:
            return leave_one_out(n)
        if numbers.max() == 0:
            raise ValueError("leaving one group out needs at least 2 groups")
        return hold_out(n, members(numbers))
    if not hasattr(cv, "split"):
        if not isinstance(cv, Iterable):
            raise TypeError(f"{_FORMS_OF_CV}, not {cv!r}")
        return as_splits(n, cv)
    # Listing this splitter's training rows would take n² steps.
    if type(cv) is model_selection.LeaveOneOut and groups is None:
        return leave_one_out(n)
    if getattr(cv, "random_state", seed) is None:
        cv = copy.copy(cv)
        cv.random_state = seed
    return as_splits(n, cv.split(problem.X, problem.y, groups))


def members(numbers: np.ndarray) -> list[np.ndarray]:
    """For each number from 0, the positions that hold it."""
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def as_splits(n: int, splits: Any) -> Splits:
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


class RepeatedFolds(BaseCrossValidator):
    """k shuffled folds, drawn `repeats` times. Unlike `RepeatedKFold`, it keeps groups whole.

    Parameters
    ----------
    k, repeats : int
        The folds of one shuffle, and the number of shuffles.
    random_state : int
        Seeds the shuffles, so that every call of `split` gives the same folds.
    groups : array, optional
        The group of each row, for calls of `split` that name none.

    Examples
    --------
    >>> splitter = RepeatedFolds(2, repeats=3, groups=["a", "a", "b"])
    >>> sorted(test.tolist() for _, test in splitter.split(np.zeros((3, 1))))
    [[0, 1], [0, 1], [0, 1], [2], [2], [2]]
    """

    # With metadata routing on, this is how a splitter asks scikit-learn for the groups.
    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, k: int, repeats: int = 1, random_state: int = 0, groups: Any = None) -> None:
        self.k = k
        self.repeats = repeats
        self.random_state = random_state
        self.groups = groups

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of fits."""
        return self.k * self.repeats

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The training rows and the test rows of each fit."""
        n = X.shape[0] if hasattr(X, "shape") else len(X)
        if groups is None and self.groups is not None:
            if len(self.groups) != n:
                raise ValueError(
                    f"this splitter knows the groups of {len(self.groups)} rows, but X has {n}: "
                    "pass groups"
                )
            groups = self.groups
        numbers, rng = group_numbers(groups, n), stream(self.random_state, "folds")
        for _ in range(self.repeats):
            for test in partition(n, self.k, rng, numbers):
                yield np.delete(np.arange(n), test), test

    def __repr__(self) -> str:
        grouped = "" if self.groups is None else ", groups=..."
        return (
            f"RepeatedFolds(k={self.k}, repeats={self.repeats}, "
            f"random_state={self.random_state}{grouped})"
        )
