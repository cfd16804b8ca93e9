"""Which rows each fit goes without and is scored on: in shuffled folds, or forward in time."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cv.problem import Problem
from foldwise.display.wording import option
from foldwise.seeds import stream

MANY_GROUPS = 20_000
"""More are not placed one by one: dealing them out evens the folds as well, and is quick."""


@dataclass(frozen=True)
class RowSets:
    """Lists of row numbers, stored flat: list i is ``rows[starts[i]:starts[i + 1]]``."""

    rows: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, sets: Iterable[Sequence[int] | np.ndarray]) -> "RowSets":
        arrays = [np.asarray(rows, dtype=np.intp) for rows in sets]
        return cls(np.concatenate(arrays), np.cumsum([0, *map(len, arrays)], dtype=np.intp))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, i: int) -> np.ndarray:
        return self.rows[self.starts[i] : self.starts[i + 1]]

    @property
    def sizes(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> np.ndarray:
        """For each entry of `rows`, the number of the list that holds it."""
        return np.repeat(np.arange(len(self)), self.sizes)


@dataclass(frozen=True)
class Splits:
    """Fit i trains on rows 0 to ``n - 1`` less ``dropped[i]``, and is scored on ``scored[i]``.

    A fit drops a row at most once, and may drop none. It may be scored on any row: a dropped one,
    one it trained on, or a test row, which is a row from `n` on. Training rows keep their order,
    unless a splitter has shuffled or repeated them: then `ordered` lists them as given.
    """

    n: int
    dropped: RowSets
    scored: RowSets
    ordered: RowSets | None = None

    def __len__(self) -> int:
        return len(self.dropped)

    @property
    def repeats_rows(self) -> bool:
        """Whether some fit trains on a row more than once."""
        return self.ordered is not None and (
            len(self.ordered.rows) + len(self.dropped.rows) > self.n * len(self)
        )

    def training_rows(self, i: int) -> np.ndarray:
        if self.ordered is not None:
            return self.ordered[i]
        return np.delete(np.arange(self.n), self.dropped[i])


def leave_one_out(n: int) -> Splits:
    singles = RowSets(np.arange(n), np.arange(n + 1))
    return Splits(n, singles, singles)


def hold_out(n: int, folds: Iterable[np.ndarray]) -> Splits:
    """One fit per fold, scored on that fold. The folds may come from several partitions."""
    sets = RowSets.of(folds)
    return Splits(n, sets, sets)


def scored_on(n: int, dropped: Iterable[Sequence[int] | np.ndarray], rows: np.ndarray) -> Splits:
    """One fit per dropped set, all scored on the same rows."""
    sets = RowSets.of(dropped)
    return Splits(n, sets, RowSets(np.tile(rows, len(sets)), np.arange(len(sets) + 1) * len(rows)))


def join(*plans: Splits) -> Splits:
    """The fits of several plans over the same rows, in turn, so that an engine prepares once."""

    def chain(parts: list[RowSets]) -> RowSets:
        sizes = np.concatenate([[0], *(part.sizes for part in parts)])
        return RowSets(np.concatenate([part.rows for part in parts]), np.cumsum(sizes))

    return Splits(plans[0].n, chain([p.dropped for p in plans]), chain([p.scored for p in plans]))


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


def forward_folds(
    time: np.ndarray, k: int, gap: Any, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row: its fold or else -1, the rank of its time, and the first fit to train on it.

    The first third of the times only trains, or fewer if that would leave under k to test.

    Rows of one time are never parted. With groups, each group belongs to one of the periods in
    which it has rows. It is tested there, and trains only the models of later folds.
    """
    moments, times = np.unique(time, return_inverse=True)
    if not 2 <= k < len(moments):
        raise ValueError(
            f"the number of folds must be at least 2 and below the {len(moments)} distinct values "
            f"of time, not {k}"
        )
    first = max(min(len(moments) // 3, len(moments) - k), 1)
    period = np.maximum((times - first) * k // (len(moments) - first), -1)
    home = period if groups is None else _homes(period, groups)[groups]
    tested = np.unique(period[(period == home) & (period >= 0)])
    if len(tested) < 2:
        raise ValueError("too few groups have rows late enough to be tested in time order")
    starts = moments[[times[period == number].min() for number in tested]]
    # A row trains the first model whose fold starts over `gap` after it, and after its group's.
    reach = moments if gap is None else moments + _as_gap(gap, moments)
    by_time = np.searchsorted(starts, reach, side="right")[times]
    first_fit = np.maximum(by_time, np.searchsorted(tested, home, side="right"))
    if first_fit.min() > 0:
        cause = "too few groups have early rows" if gap is None else f"{option('gap')} is too long"
        raise ValueError(f"no row is left to train the first model: {cause}")
    fold = np.where((period == home) & (period >= 0), np.searchsorted(tested, period), -1)
    return fold, times, first_fit


def _homes(period: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The period of one row of each group. Groups that span all times are spread evenly."""
    rows = members(groups)
    places = (stream(0, "homes").permutation(len(rows)) + 0.5) / len(rows)
    by_group = zip(rows, places, strict=True)
    return np.array([np.sort(period[own])[int(place * len(own))] for own, place in by_group])


def _as_gap(gap: Any, moments: np.ndarray) -> Any:
    """A number, or for dates a span of time. A number beside dates of whole days counts days."""
    if isinstance(gap, str) and re.fullmatch(r"\s*[\d.]+\s*", gap):
        gap = float(gap)
    if isinstance(gap, np.timedelta64):  # NumPy counts it among the integers.
        gap = pd.Timedelta(gap)
    if moments.dtype.kind not in "mM":
        if not isinstance(gap, Real) or not float(gap) >= 0:
            raise ValueError(f"gap must be a number from 0, in the unit of time, not {gap!r}")
        return int(gap) if isinstance(gap, Integral) else gap
    if isinstance(gap, Real):
        in_days = moments.astype(f"{moments.dtype.kind}8[D]")
        unit = np.datetime_data(moments.dtype)[0]
        if gap and ((in_days != moments).any() or unit in "YMW"):
            raise ValueError(f"time is not in days, so gap={gap} needs a unit, as in '7D' or '12h'")
        gap = pd.Timedelta(days=float(gap))
    try:
        span = pd.Timedelta(gap)
    except ValueError as error:
        raise ValueError(f"gap must be a span of time, such as '7D', not {gap!r}") from error
    if not span >= pd.Timedelta(0):
        raise ValueError(f"gap must not be negative, but is {gap!r}")
    return span.to_timedelta64()
