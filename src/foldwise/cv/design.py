"""The design of an interval: each row's fold, and the fits that are made on those folds."""

from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from foldwise.cv.folds import members
from foldwise.cv.splits import RowSets, Splits, hold_out

PERIODS = 10
"""Rows in time order are cut into this many periods, which count as independent."""
NO_PAIRS = np.empty((0, 2), dtype=np.intp)


@dataclass(frozen=True, eq=False)
class Design:
    """For each repeat, one fit without each fold, and then one without each of some pairs of folds.

    In time order, fit j is tested on fold j and on all later ones. A test set is a single fold.

    Attributes
    ----------
    folds : ndarray
        For each repeat, the fold of each row. In time order, a row that is never tested has -1.
    pairs : ndarray
        The pairs of folds, i < j, that are left out together.
    groups : ndarray or None
        Each row's group, numbered from 0.
    times, first_fit : ndarray or None
        In time order: the rank of each row's time, and the first fit that trains on the row.
    """

    folds: np.ndarray
    pairs: np.ndarray = field(default_factory=NO_PAIRS.copy)
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    first_fit: np.ndarray | None = None

    @property
    def repeats(self) -> int:
        return len(self.folds)

    @property
    def n(self) -> int:
        return self.folds.shape[1]

    @cached_property
    def k(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def in_time_order(self) -> bool:
        return self.times is not None

    @property
    def is_test_set(self) -> bool:
        return self.k == 1

    @property
    def has_pairs(self) -> bool:
        """Whether any row is tested by a model that lacks a second fold too."""
        return self.in_time_order or len(self.pairs) > 0

    @property
    def n_fits(self) -> int:
        return 0 if self.is_test_set else self.repeats * (self.k + len(self.pairs))

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows that are tested, in row order."""
        return np.flatnonzero(self.folds[0] >= 0)

    @cached_property
    def fold(self) -> np.ndarray:
        """For each repeat, the fold of each of `rows`."""
        return self.folds[:, self.rows]

    @cached_property
    def measured(self) -> np.ndarray | None:
        """If only some pairs of folds are left out: whether a fit leaves out folds i and j."""
        if len(self.pairs) in (0, self.k * (self.k - 1) // 2):
            return None
        measured = np.eye(self.k, dtype=bool)
        measured[tuple(self.pairs.T)] = True
        return measured | measured.T

    @cached_property
    def units(self) -> np.ndarray | None:
        """For each of `rows`, the group or period that counts as independent; None for the row."""
        if self.times is None:
            return self.groups
        if self.groups is not None:
            return self.fold[0]  # Folds share neither times nor groups.
        times = self.times[self.rows] - self.times[self.rows].min()
        return times * min(PERIODS, times.max() + 1) // (times.max() + 1)

    @property
    def training_sizes(self) -> np.ndarray:
        """In time order, the number of rows that each fit trains on, and then that of all rows."""
        assert self.first_fit is not None
        return np.cumsum(np.bincount(self.first_fit, minlength=self.k + 1))

    @cached_property
    def plan(self) -> Splits:
        """Every fit, with the rows that it is tested on."""
        if self.in_time_order:
            folds = self.members(0)
            return self._forward([np.concatenate(folds[i:]) for i in range(self.k)])
        tested = []
        for folds in map(self.members, range(self.repeats)):
            tested += [*folds, *(np.append(folds[i], folds[j]) for i, j in self.pairs.tolist())]
        return hold_out(self.n, tested)

    @property
    def fold_plan(self) -> Splits:
        """One fit per fold of the first repeat, tested on that fold alone."""
        folds = self.members(0)
        return self._forward(folds) if self.in_time_order else hold_out(self.n, folds)

    def members(self, repeat: int) -> list[np.ndarray]:
        """The rows of each fold: in row order, or in time order if there is one."""
        rows = self.rows
        if self.times is not None:
            rows = rows[np.argsort(self.times[rows], kind="stable")]
        return [rows[places] for places in members(self.folds[repeat, rows])]

    def tabulate(self, values: np.ndarray) -> np.ndarray:
        """Lay out one value per tested entry of `plan`: by repeat, tested row and fold.

        Entry [repeat, row, j] comes from the model that saw neither the row's fold nor fold j, or
        if there is none, from the row's k-fold model. In time order, it is the model trained on
        what precedes both. Without any pairs, the k-fold value is the only column.
        """
        return values[self._entries]

    def difference(self, other: "Design") -> str | None:
        """The first way in which another design's fits differ from these."""
        if (self.n, self.n_fits) != (other.n, other.n_fits):
            return f"{other.n_fits} fits on {other.n:,} rows against {self.n_fits} on {self.n:,}"
        for name in (each.name for each in fields(self)):
            own, others = getattr(self, name), getattr(other, name)
            if np.shape(own) != np.shape(others) or (name == "pairs" and (own != others).any()):
                return f"the {name} differ"
            if own is not None and (differs := own != others).any():
                return f"the {name} differ, first at row {np.nonzero(differs)[-1].min()}"
        return None

    @cached_property
    def _entries(self) -> np.ndarray:
        scored, k = self.plan.scored, self.k
        places, fits = np.arange(len(scored.rows)), scored.owners
        if self.in_time_order:
            entries = np.zeros((self.n, k), dtype=np.intp)
            entries[scored.rows, fits] = places
            return entries[self.rows[:, None], np.minimum(self.fold[..., None], np.arange(k))]
        repeat, fit = np.divmod(fits, k + len(self.pairs))
        is_own = fit < k
        entries = np.empty((self.repeats, self.n, k if self.has_pairs else 1), dtype=np.intp)
        entries[repeat[is_own], scored.rows[is_own]] = places[is_own, None]
        repeat, rows = repeat[~is_own], scored.rows[~is_own]
        other_fold = self.pairs.sum(axis=1)[fit[~is_own] - k] - self.folds[repeat, rows]
        entries[repeat, rows, other_fold] = places[~is_own]
        return entries

    def _forward(self, scored: list[np.ndarray]) -> Splits:
        assert self.times is not None and self.first_fit is not None
        order = np.argsort(self.times, kind="stable")
        # An inner splitter, such as TimeSeriesSplit, relies on training rows in time order.
        training = (order[self.first_fit[order] <= fit] for fit in range(self.k))
        ordered = None if (np.diff(order) > 0).all() else RowSets.of(training)
        dropped = RowSets.of(np.flatnonzero(self.first_fit > fit) for fit in range(self.k))
        return Splits(self.n, dropped, RowSets.of(scored), ordered)
