"""`Plan`: each row's fold, and the fits that an interval makes on those folds."""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import check_count, classes_of
from foldwise.cv.splits import RowSets, Splits, forward_folds, hold_out, members, shuffled_folds
from foldwise.display.showing import Block, Shown
from foldwise.display.wording import count, option
from foldwise.metrics.losses import Task
from foldwise.seeds import stream

if TYPE_CHECKING:
    from foldwise.inference.predictions import Predictions

FEWEST_FOLDS, MOST_FOLDS, MOST_REPEATS = 3, 100, 100
DEFAULT_FOLDS, DEFAULT_SETS = 20, 5
"""Twenty folds leave little bias, and a long step down to four fifths of the rows measures it."""
USUAL_FOLDS = 10
"""For `max_fits` without `k`, for `time`, and for fewer rows or groups than `DEFAULT_FOLDS`."""
PERIODS = 10
"""Rows in time order are cut into this many periods, which count as independent."""
NO_SETS = np.empty((0, 2), dtype=np.intp)


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Shown, BaseCrossValidator):
    """The result of `make_plan`: which rows each fit trains on, and which it is tested on.

    It is a scikit-learn splitter. Make its fits in any way, and pass their outputs to `collect`.

    For each repeat, one fit leaves out each fold, and one each of some sets of folds.
    In time order, fit j is tested on fold j and on all later ones. A test set is a single fold.

    Attributes
    ----------
    y : ndarray
    folds : ndarray
        For each repeat, the fold of each row. A row that is never tested has -1.
    sets : ndarray
        For each further fit, the folds that it leaves out. No two folds are together twice.
    groups : ndarray or None
        Each row's group, numbered from 0.
    times, first_fit : ndarray or None
        In time order: the rank of each row's time, and the first fit that trains on the row.
    stratified : bool
        Whether the folds were drawn so that each has an even share of each class.
    gap : str or None
        In time order: the span that is left out before each fold, as text.
    index : pandas Index or None
        That of the caller's pandas inputs, which later ones must agree with.
    own_folds_only : bool
        In time order: whether each fit is tested on its own fold alone, as in an ordinary run.
    source, n_source : ndarray and int, or None
        If the caller's inputs had other lines than these rows: each row's line, and their number.
    n_distinct : int or None
        If splits overlap, as bootstraps do, a row is here once for each split that tests it, and
        each split is a fold. This is then the number of different rows.
    """

    y: np.ndarray
    folds: np.ndarray
    sets: np.ndarray = field(default_factory=NO_SETS.copy)
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    first_fit: np.ndarray | None = None
    stratified: bool = False
    gap: str | None = None
    index: pd.Index | None = None
    own_folds_only: bool = False
    source: np.ndarray | None = None
    n_source: int | None = None
    n_distinct: int | None = None

    @classmethod
    def of_test_set(
        cls,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        repeats: int = 1,
        time: np.ndarray | None = None,
    ) -> "Plan":
        """A group counts at the middle of its rows' times, so that no period parts it."""
        times = None if time is None else np.unique(time, return_inverse=True)[1]
        if times is not None and groups is not None:
            middles = np.bincount(groups, times) / np.bincount(groups)
            times = np.unique(middles, return_inverse=True)[1][groups]
        return cls(y, np.zeros((repeats, len(y)), np.intp), groups=groups, times=times)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of fits."""
        return len(self.splits)

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The positions of the training rows and of the test rows, for each fit.

        The plan already knows its rows, so the arguments are not needed.
        """
        n = self.n if X is None else X.shape[0] if hasattr(X, "shape") else len(X)
        if n != self.n:
            raise ValueError(f"this plan is for {self.n:,} rows, but X has {n:,}")
        fits = self.splits
        return ((fits.training_rows(i).copy(), fits.scored[i].copy()) for i in range(len(fits)))

    def to_frame(self) -> pd.DataFrame:
        """One line for each fit and each row that it uses, for R, Spark or a job script.

        The columns are `fit` and `row`, both counted from 0, and `role`: "train" or "test".
        """
        # There is about one line for each fit and row, so the types are narrow.
        parts = [rows.astype(np.int32) for split in self.split() for rows in split]
        sizes, numbers = list(map(len, parts)), np.arange(len(parts), dtype=np.int32)
        is_test = (numbers % 2).astype(np.int8).repeat(sizes)
        role = pd.Categorical.from_codes(is_test, pd.Index(["train", "test"]))
        columns = {"fit": (numbers // 2).repeat(sizes), "row": np.concatenate(parts), "role": role}
        return pd.DataFrame(columns, copy=False)

    def collect(
        self,
        frame: pd.DataFrame | None = None,
        *,
        predict: Sequence[Any] | None = None,
        predict_proba: Sequence[Any] | None = None,
        decision_function: Sequence[Any] | None = None,
        sample_weight: Any = None,
        classes: Any = None,
        task: Task | None = None,
        pos_label: Any = None,
    ) -> "Predictions":
        """Take back the outputs of the plan's fits.

        Parameters
        ----------
        frame : DataFrame, optional
            In place of the three lists: the lines of `to_frame`, in any order, with columns named
            after the methods. For several classes, name them as in ``predict_proba_setosa``.
            Training lines are ignored, and may be left out. A column `y` must match the plan's.
        predict, predict_proba, decision_function : list of arrays, optional
            For each method that you have, one array per fit, in the order of `split` and of its
            test rows. Columns that are named after the classes are taken by name. For two
            classes, a single column is for the class that it names, or `pos_label`, or the later.
            Without `predict`, the most likely class is the label.
        sample_weight : array, optional
            Each row's weight in the score.
        classes : array, optional
            The classes, in the order of the outputs' columns. By default, those of `y`, sorted.
        task : "classification" or "regression", optional
            By default, it is classification if there are probabilities or decision values, if the
            target is not numeric, or if it and the predictions are a few whole numbers.
        pos_label : optional
            As for `risk_interval`.
        """
        from foldwise.inference import collecting  # It makes Predictions, which hold a Plan.

        given = collecting.outputs_among(locals())
        return collecting.from_plan(self, frame, given, Options.among(locals()))

    def to_dict(self) -> dict[str, Any]:
        """The plan's size and kind, in types that `json.dumps` takes. `to_frame` has its rows."""
        names = ("n", "k", "repeats", "n_fits", "stratified", "in_time_order", "gap")
        return {name: getattr(self, name) for name in names} | {"sets": self.sets.tolist()}

    def blocks(self) -> list[Block]:
        order = " in time order" if self.in_time_order else ""
        if self.is_test_set:
            return [f"A test set of {count(self.n, 'row')}{order}."]
        further = f" and {self.further_fits}" if len(self.sets) else ""
        repeats = f", {self.repeats} times" if self.repeats > 1 else ""
        return [
            f"A plan of {count(self.n_fits, 'fit')} on {count(self.n_distinct or self.n, 'row')}: "
            f"{count(self.k, 'fold')}{order}{further}{repeats}."
        ]

    @property
    def further_fits(self) -> str:
        """Those of one repeat, in words."""
        return f"{count(len(self.sets), 'further fit')} without {self.sets.shape[1]} folds each"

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
    def has_further_fits(self) -> bool:
        """Whether any row is tested by a model that lacks a second fold too."""
        tests_later_folds = self.in_time_order and not (self.own_folds_only or self.is_test_set)
        return tests_later_folds or len(self.sets) > 0

    @property
    def overlaps(self) -> bool:
        return self.n_distinct is not None

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return np.bincount(np.searchsorted(classes_of(self.y), self.y))

    @property
    def n_fits(self) -> int:
        return 0 if self.is_test_set else self.repeats * (self.k + len(self.sets))

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows that are tested, in row order."""
        return np.flatnonzero(self.folds[0] >= 0)

    @cached_property
    def fold(self) -> np.ndarray:
        """For each repeat, the fold of each of `rows`."""
        return self.folds[:, self.rows]

    @cached_property
    def columns(self) -> np.ndarray:
        """Entry [i, j] is the column of `entries` in which fold i is tested without fold j too.

        It is -1 if no fit leaves out both.
        """
        folds = np.arange(self.k)
        if self.in_time_order and self.has_further_fits:
            return np.maximum(folds[:, None] - folds, 0)
        columns = np.full((self.k, self.k), -1)
        columns[folds, folds] = 0
        for together in self.sets:
            columns[np.ix_(together, together)] = columns[together].max(axis=1, keepdims=True) + 1
            columns[together, together] = 0
        return columns

    @property
    def has_all_pairs(self) -> bool:
        """Whether each two folds are left out together by some fit."""
        return bool((self.columns >= 0).all())

    @cached_property
    def units(self) -> np.ndarray | None:
        """For each of `rows`, the group or period that counts as independent; None for the row."""
        if self.times is None:
            return None if self.groups is None else self.groups[self.rows]
        if self.groups is not None and not self.is_test_set:
            return self.fold[0]  # Folds share neither times nor groups.
        times = self.times[self.rows] - self.times[self.rows].min()
        return times * min(PERIODS, times.max() + 1) // (times.max() + 1)

    @cached_property
    def training_sizes(self) -> np.ndarray:
        """In time order, the number of rows that each fit trains on, and then that of all rows."""
        assert self.first_fit is not None
        return np.cumsum(np.bincount(self.first_fit, minlength=self.k + 1))

    @cached_property
    def splits(self) -> Splits:
        """Every fit, with the rows that it is tested on."""
        if self.is_test_set:
            return hold_out(self.n, [self.rows] * self.repeats)
        if self.own_folds_only:
            return self.fold_splits
        if self.in_time_order:
            folds = self.members(0)
            return self._forward([np.concatenate(folds[i:]) for i in range(self.k)])
        tested = []
        for folds in map(self.members, range(self.repeats)):
            tested += folds
            tested += [np.concatenate([folds[i] for i in together]) for together in self.sets]
        return hold_out(self.n, tested)

    @property
    def fold_splits(self) -> Splits:
        """One fit per fold of the first repeat, tested on that fold alone."""
        folds = self.members(0)
        return self._forward(folds) if self.in_time_order else hold_out(self.n, folds)

    def members(self, repeat: int) -> list[np.ndarray]:
        """The rows of each fold: in row order, or in time order if there is one."""
        rows = self.rows
        if self.times is not None:
            rows = rows[np.argsort(self.times[rows], kind="stable")]
        return [rows[places] for places in members(self.folds[repeat, rows])]

    def part(self, places: np.ndarray) -> "Plan":
        """The same fits and outputs, of which only these places among `rows` are looked at."""
        units = None if self.units is None else pd.factorize(self.units[places], sort=True)[0]
        rows, fold, entries = self.rows[places], self.fold[:, places], self.entries[:, places]
        part = copy.copy(self)
        part.__dict__.update(rows=rows, fold=fold, units=units, entries=entries)
        return part

    def difference(self, other: "Plan") -> str | None:
        """The first way in which another plan's fits differ from these."""
        if (self.n, self.n_fits) != (other.n, other.n_fits):
            return f"{other.n_fits} fits on {other.n:,} rows against {self.n_fits} on {self.n:,}"
        if self.own_folds_only != other.own_folds_only:
            return "only one of them tests each fit on the later folds too"
        for name in ("folds", "sets", "groups", "times", "first_fit"):
            own, others = getattr(self, name), getattr(other, name)
            if np.shape(own) != np.shape(others) or (name == "sets" and (own != others).any()):
                return f"the {name} differ"
            if own is not None and (differs := own != others).any():
                return f"the {name} differ, first at row {np.nonzero(differs)[-1].min()}"
        return None

    @cached_property
    def entries(self) -> np.ndarray:
        """The places among the tested entries of `splits`: by repeat, tested row and fit.

        Column 0 is from the row's k-fold model, and the others from the further fits that test it,
        as `columns` says. A row with fewer such fits than others repeats its k-fold entry.
        """
        scored, k = self.splits.scored, self.k
        places, fits = np.arange(len(scored.rows)), scored.owners
        if not self.has_further_fits:
            entries = np.empty((self.repeats, self.n, 1), dtype=np.intp)
            entries[fits // k, scored.rows, 0] = places
            return entries[:, self.rows]
        if self.in_time_order:
            entries = np.zeros((self.n, k), dtype=np.intp)
            entries[scored.rows, fits] = places
            return entries[self.rows[:, None], np.maximum(self.fold[..., None] - np.arange(k), 0)]
        repeat, fit = np.divmod(fits, k + len(self.sets))
        is_own = fit < k
        entries = np.empty((self.repeats, self.n, self.columns.max() + 1), dtype=np.intp)
        entries[repeat[is_own], scored.rows[is_own]] = places[is_own, None]
        repeat, rows, further = repeat[~is_own], scored.rows[~is_own], fit[~is_own] - k
        fold, (first, second) = self.folds[repeat, rows], self.sets[further, :2].T
        sibling = np.where(fold == first, second, first)
        entries[repeat, rows, self.columns[fold, sibling]] = places[~is_own]
        return entries

    def _forward(self, scored: list[np.ndarray]) -> Splits:
        assert self.times is not None and self.first_fit is not None
        order = np.argsort(self.times, kind="stable")
        # An inner splitter, such as TimeSeriesSplit, relies on training rows in time order.
        training = (order[self.first_fit[order] <= fit] for fit in range(self.k))
        ordered = None if (np.diff(order) > 0).all() else RowSets.of(training)
        dropped = RowSets.of(np.flatnonzero(self.first_fit > fit) for fit in range(self.k))
        return Splits(self.n, dropped, RowSets.of(scored), ordered)


def draw_plan(problem: Problem, options: Options) -> Plan:
    """The fits of an interval. The same seed and k give the same folds, whatever `max_fits` is."""
    repeats, max_fits = options.repeats, options.max_fits
    k = USUAL_FOLDS if options.k is None else options.k
    check_count("k", k, FEWEST_FOLDS, MOST_FOLDS)
    check_count("repeats", repeats, 1, MOST_REPEATS)
    units = problem.n_units
    if problem.groups is not None:
        if units < FEWEST_FOLDS:
            raise ValueError(f"an interval needs at least 3 groups, not {units}")
        k = min(k, units)
    if options.k is None:  # The first of the times only trains.
        most = units if problem.time is None else len(np.unique(problem.time)) - 1
        k = max(min(k, most), FEWEST_FOLDS)
    if problem.time is None:
        budget = fits_per_repeat(max_fits, repeats, FEWEST_FOLDS)
        if options.k is None and max_fits is None:
            if units >= DEFAULT_FOLDS:
                # A small class is dealt to neighbouring folds, so a set takes distant ones.
                sets = np.arange(DEFAULT_FOLDS).reshape(-1, DEFAULT_SETS).T
                return replace(draw_folds(problem, DEFAULT_FOLDS, options), sets=sets)
            budget = DEFAULT_FOLDS + DEFAULT_SETS
        while fewest_fits(k) > budget:
            k -= 1
        return replace(draw_folds(problem, k, options), sets=choose_pairs(k, budget - k))
    if max_fits is not None:
        check_count("max_fits", max_fits, FEWEST_FOLDS)
    plan = draw_folds(problem, min(k, max_fits or k), options)
    if plan.k < FEWEST_FOLDS:
        raise ValueError(
            f"only {plan.k} periods have groups of their own to test, and an interval needs "
            "3: the groups are too few, or too few of them have rows late enough"
        )
    return plan


def draw_folds(problem: Problem, k: int, options: Options) -> Plan:
    """k folds for each repeat, and no further fits."""
    y = problem.y.copy()
    if problem.time is None:
        rng = stream(int(options.random_state), "folds")
        folds = [shuffled_folds(problem, k, options.stratify, rng) for _ in range(options.repeats)]
        stratified = problem.classes is not None and options.stratify in (None, True)
        return Plan(
            y, np.array(folds), groups=problem.groups, stratified=stratified, index=problem.index
        )
    if options.repeats > 1:
        raise ValueError(
            f"{option('repeats')} has no meaning with {option('time')}: time alone decides the "
            "folds, so each repeat would be the same"
        )
    if options.stratify:
        raise ValueError("time and stratify cannot be combined: time alone decides the folds")
    fold, times, first_fit = forward_folds(problem.time, k, options.gap, problem.groups)
    gap = None if options.gap is None else str(options.gap)
    return Plan(
        y, fold[None], NO_SETS, problem.groups, times, first_fit, gap=gap, index=problem.index
    )


def fewest_fits(k: int) -> int:
    """The folds, and enough pairs for each fold to be in one.

    >>> fewest_fits(10), fewest_fits(3)
    (15, 5)
    """
    return k + math.ceil(k / 2)


def fits_per_repeat(max_fits: int | None, repeats: int, fewest_folds: int) -> float:
    if max_fits is None:
        return math.inf
    check_count("max_fits", max_fits, 1)
    if max_fits // repeats < fewest_fits(fewest_folds):
        raise ValueError(
            f"{option('max_fits')} must be at least {repeats * fewest_fits(fewest_folds)}, not "
            f"{max_fits}: it counts the fits of all repeats, and each needs "
            f"{fewest_fits(fewest_folds)} or more"
        )
    return max_fits // repeats


def choose_pairs(k: int, most: float) -> np.ndarray:
    """All pairs of k folds, or else `most` of them that use the folds as evenly as they can.

    >>> choose_pairs(6, 3).tolist(), choose_pairs(3, 10).tolist()
    ([[0, 1], [2, 3], [4, 5]], [[0, 1], [0, 2], [1, 2]])
    """
    pairs = np.array(list(combinations(range(k), 2)))
    if most >= len(pairs):
        return pairs
    uses, is_chosen = np.zeros(k), np.zeros(len(pairs), dtype=bool)
    for _ in range(int(most)):
        least_used = np.where(is_chosen, np.inf, uses[pairs].sum(axis=1)).argmin()
        is_chosen[least_used] = True
        uses[pairs[least_used]] += 1
    return pairs[is_chosen]
