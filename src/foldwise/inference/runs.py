"""The `Plan` of a cross-validation that was run elsewhere, from its folds or its splits."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cv.leakage import LeakError, seen_in_training
from foldwise.cv.problem import Problem
from foldwise.cv.rows import as_column, group_numbers
from foldwise.cv.splits import RowSets, Splits, members
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import capitalised, count, listing, option
from foldwise.inference.plan import Plan
from foldwise.seeds import stream

NO_FOLD = ("-1", "-1.0")
_NAMES_REPEAT = re.compile(r"(?:rep(?:eat)?|resample|boot(?:strap)?)[\W_]?(\d+)", re.IGNORECASE)
FEWEST_VALUES, MOST_COPIES = 20, 5
"""Of so many fractions, all recur equally often only in copies, or beyond that in repeats."""
FEWEST_STRETCHES = 10
"""Fewer stretches of neighbours in one fold show no groups."""


@dataclass(frozen=True)
class Run:
    """The rows that each fit was tested on, and where known those that it was trained on."""

    tests: RowSets
    splits: Splits | None = None

    def plan(
        self, y: np.ndarray, groups: np.ndarray | None, time: np.ndarray | None
    ) -> tuple[Plan, np.ndarray]:
        """The plan, and for each of its scored entries the place in `tests.rows`.

        Splits that make up whole repeats become those. Others, such as bootstraps, get a row of
        the plan for each row that they test, and the rows of one origin make a group.
        """
        tests, order, times = self.tests, np.arange(len(self.tests)), None
        if time is not None:
            times = np.unique(time, return_inverse=True)[1]
            order = self._in_time_order(times)
        if groups is not None:
            check_groups(self.splits or Splits(len(y), tests, tests), groups)
        repeats = _as_repeats(tests, order, len(y))
        if repeats is None or len(order) == 1 or (times is not None and len(repeats) > 1):
            return self._row_per_entry(y, groups, times, order)
        folds, places = np.full((2, len(repeats), len(y)), -1)
        for repeat, fits in enumerate(repeats):
            for fold, fit in enumerate(fits):
                folds[repeat, tests[fit]] = fold
                places[repeat, tests[fit]] = np.arange(tests.starts[fit], tests.starts[fit + 1])
        plan = Plan(y, folds, groups=groups)
        if times is not None:
            first_fit = self._first_fit(folds[0], order)
            plan = replace(plan, times=times, first_fit=first_fit, own_folds_only=True)
        scored = plan.splits.scored
        return plan, places[scored.owners // plan.k, scored.rows]

    def goes_forward(self, n: int) -> bool:
        """Whether the order of the rows is plainly that of time, so that nobody need say so."""
        if len(self.tests) == 1:
            return False
        if self.splits is not None:
            fits = range(len(self.tests))
            return all(self.splits.training_rows(i).max() < self.tests[i].min() for i in fits)
        blocks = np.concatenate(
            sorted(np.split(self.tests.rows, self.tests.starts[1:-1]), key=np.min)
        )
        return blocks[0] > 0 and np.array_equal(blocks, np.arange(blocks[0], n))

    def _in_time_order(self, times: np.ndarray) -> np.ndarray:
        """The fits, the earliest first. Refuses any that saw the future."""
        tested, heads = times[self.tests.rows], self.tests.starts[:-1]
        starts, ends = np.minimum.reduceat(tested, heads), np.maximum.reduceat(tested, heads)
        order = np.lexsort([ends, starts])
        if self.splits is not None:
            latest = [times[self.splits.training_rows(fit)].max() for fit in range(len(order))]
            is_forward = (latest <= starts).all()
        elif np.bincount(self.tests.rows).max() == 1:
            is_forward = (ends[order][:-1] <= starts[order][1:]).all()
        else:  # Windows that overlap must still move on.
            is_forward = (np.diff(starts[order]) > 0).all() and (np.diff(ends[order]) >= 0).all()
        if not is_forward:
            raise LeakError(
                f"the folds do not follow {option('time')}, so models were trained on rows later "
                "than those they predicted. For later rows, cross-validate again in time order. If "
                f"new rows will be mixed in as these are, leave out {option('time')}"
            )
        return order

    def _first_fit(self, fold: np.ndarray, order: np.ndarray) -> np.ndarray:
        if self.splits is None:
            return fold + 1
        first_fit = np.full(len(fold), len(order))
        for number in reversed(range(len(order))):
            first_fit[self.splits.training_rows(order[number])] = number
        return first_fit

    def _row_per_entry(
        self, y: np.ndarray, groups: np.ndarray | None, times: np.ndarray | None, order: np.ndarray
    ) -> tuple[Plan, np.ndarray]:
        rows, fold = self.tests.rows, np.argsort(order)[self.tests.owners]
        units = group_numbers(rows if groups is None else groups[rows], len(rows))
        if len(order) == 1:
            time = None if times is None else times[rows]
            plan = of_test_set(y[rows], None if groups is None else units, time)
        elif times is None:
            plan = Plan(y[rows], fold[None], groups=units)
        else:  # The periods keep a row's entries together.
            plan = Plan(y[rows], fold[None], times=times[rows], first_fit=fold + 1)
            plan = replace(plan, own_folds_only=True)
        n_distinct = None if len(order) == 1 else len(np.unique(rows))
        plan = replace(plan, source=rows, n_source=len(y), n_distinct=n_distinct)
        return plan, plan.splits.scored.rows


def _as_repeats(tests: RowSets, order: np.ndarray, n: int) -> list[list[int]] | None:
    """The fits of each repeat, if all repeats test the same rows once, in as many folds."""
    repeats: list[tuple[list[int], np.ndarray]] = []
    for fit in order:
        free = (each for each in repeats if not each[1][tests[fit]].any())
        if (repeat := next(free, None)) is None:
            repeats.append(repeat := ([], np.zeros(n, bool)))
        repeat[0].append(fit)
        repeat[1][tests[fit]] = True
    first, tested = repeats[0]
    is_even = all(len(fits) == len(first) and (own == tested).all() for fits, own in repeats)
    is_once = len(tests.rows) == len(repeats) * tested.sum()
    return [fits for fits, _ in repeats] if is_even and is_once and len(first) > 1 else None


def of_test_set(y: np.ndarray, groups: np.ndarray | None, time: np.ndarray | None) -> Plan:
    """Refuses groups that go on through the whole time: then only one of the two can be new."""
    if groups is not None and time is not None:
        times = np.unique(time, return_inverse=True)[1]
        middles = (np.bincount(groups, times) / np.bincount(groups))[groups]
        if 2 * middles.var() < times.var():
            raise ValueError(
                "the groups span most of the time. For later rows of these groups, pass only "
                f"{option('time')}; for new groups, pass only {option('groups')}"
            )
    return Plan.of_test_set(y, groups, time=time)


def check_groups(splits: Splits, groups: np.ndarray) -> None:
    if (seen := seen_in_training(splits, groups)).any():
        raise LeakError(
            f"{seen.mean():.0%} of the predictions are from a model that had seen the row's group, "
            "as rows of one group are in different folds. For new groups, cross-validate again by "
            f"group. If new rows will be of known groups, leave out {option('groups')}"
        )


def are_splits(folds: Any) -> bool:
    """Whether it is a list of (train, test) pairs, and not a label for each row."""
    first = folds[0] if isinstance(folds, list | tuple) and folds else None
    return isinstance(first, list | tuple) and len(first) == 2 and np.ndim(first[1]) == 1


def of_splits(splits: Splits) -> Run:
    if seen_in_training(splits, np.arange(splits.n)).any():
        raise LeakError("a split tests rows that it also trains on: each must be (train, test)")
    return Run(splits.scored, splits)


def of_labels(
    folds: Any, rows: np.ndarray, outputs: Mapping[Any, np.ndarray]
) -> tuple[Run, np.ndarray]:
    """From each line's fold and row: the run, and the line of each entry of its `tests.rows`."""
    fold = _numbered(_as_series(folds, len(rows)), outputs)
    lines = np.flatnonzero(fold >= 0)
    pairs = pd.Series(fold[lines] * len(rows) + rows[lines])
    if pairs.duplicated().any():
        if pairs.duplicated(keep=False).all():
            raise ValueError(
                "each row has several lines in one fold, as where a file holds every setting of a "
                "search: keep the lines of one model"
            )
        # Each repeat has used the same labels, so a row's n-th line is of the n-th repeat.
        fold[lines] += (fold.max() + 1) * pairs.groupby(rows[lines]).cumcount().to_numpy()
    by_fold = members(np.unique(fold[lines], return_inverse=True)[1])
    if len(by_fold) == 1 and len(lines) == len(rows):
        raise ValueError("folds holds a single fold: for one model, use Predictions.from_test_set")
    tests = RowSets.of(rows[lines[own]] for own in by_fold)
    return Run(tests), lines[np.concatenate(by_fold)]


def _as_series(folds: Any, n: int) -> pd.Series:
    """Two columns, such as the repeat and the fold, make one label."""
    if hasattr(folds, "split") or np.ndim(folds) == 0:
        raise TypeError(
            "folds must hold each row's fold, or be the list of splits that was used, as in "
            "list(cv.split(X, y))"
        )
    columns = pd.DataFrame(folds.to_pandas() if hasattr(folds, "to_pandas") else folds)
    if len(columns) != n:
        raise ValueError(f"there are {n} rows but folds has {len(columns)}")
    if columns.shape[1] == 1:
        return columns.iloc[:, 0]
    return pd.Series(map(" ".join, columns.astype(str).to_numpy()))


def _numbered(labels: pd.Series, outputs: Mapping[Any, np.ndarray]) -> np.ndarray:
    """Each line's fold, or -1 for a line that only trained, as the first block in time does."""
    fold, names = pd.factorize(labels, sort=True)
    for values in outputs.values():
        if len(pd.DataFrame(values[fold < 0]).drop_duplicates()) > 1:
            raise ValueError(
                f"folds is missing in {count((fold < 0).sum(), 'row')} with predictions. To leave "
                "those out, give them the fold -1"
            )
    fold[np.isin(fold, np.flatnonzero(np.isin(list(map(str, names)), NO_FOLD)))] = -1
    gaps = (pd.isna(values).reshape(len(fold), -1).all(axis=1) for values in outputs.values())
    is_empty = np.logical_and.reduce(list(gaps))
    # An array of zeros that was filled fold by fold keeps them in that block, and only there.
    numbers = [each.reshape(len(fold), -1) for each in outputs.values() if each.dtype.kind == "f"]
    is_zero = np.logical_and.reduce([(each == 0).all(axis=1) for each in numbers])
    for first in {0, fold[0]}:
        is_first = fold == first
        is_unfilled = FEWEST_VALUES <= is_first.sum() < len(fold) and (is_zero == is_first).all()
        if is_unfilled or is_empty[is_first].all():
            fold[fold == first] = -1
    if fold.max() < 0:
        raise ValueError("no row has both a fold and a prediction")
    return fold


def refuse_repeats(folds: Any, y: np.ndarray) -> None:
    """Lines of several repeats would count as so many more rows."""
    labels = [str(label) for label in _as_series(folds, len(y)).unique()]
    sign = None
    if len({found[1] for found in map(_NAMES_REPEAT.search, labels) if found}) > 1:
        sign = f"the folds are named {listing(labels, 2)}"
    elif y.dtype.kind == "f" and (y % 1).any():
        sizes = np.unique(y, return_counts=True)[1]
        if len(sizes) >= FEWEST_VALUES and np.gcd.reduce(sizes) > MOST_COPIES:
            sign = f"each value of the target occurs {np.gcd.reduce(sizes)} times"
    if sign is not None:
        raise LeakError(
            f"{sign}, so the lines seem to be repeats of the same rows. Name each line's row with "
            f"{option('rows')}, and the repeats are averaged. If each line is a row of its own, "
            f"pass {option('independent', True)}"
        )


def row_numbers(rows: Any, columns: Mapping[str, Any], n: int) -> tuple[np.ndarray, ...]:
    """The rows' sorted names, the first line of each, and the row of each line."""
    names, firsts, numbers = np.unique(
        as_column(rows, option("rows").strip("`"), n), return_index=True, return_inverse=True
    )
    for name, values in columns.items():
        if values is not None and (differs := values != values[firsts][numbers]).any():
            raise ValueError(
                f"the lines of row {names[numbers[differs.argmax()]]} differ in {name}, so "
                f"{option('rows')} does not name the rows of the data"
            )
    return names, firsts, numbers


def groups_kept_whole(problem: Problem, splits: Splits) -> tuple[np.ndarray, str] | None:
    """Groups that the caller did not name, though the splits have plainly kept them together."""
    for suspect in problem.suspects:
        is_complete = suspect.kind == "groups" and suspect.labels.min() >= 0
        if is_complete and not seen_in_training(splits, suspect.labels).any():
            return suspect.labels, suspect.sign
    first, (parted, by_chance) = np.full(splits.n, -1), np.zeros((2, splits.n - 1), bool)
    shuffled = stream(0, "stretches").permutation(splits.n)
    for fit in reversed(range(len(splits))):
        first[splits.scored[fit]] = fit
        parted |= np.diff(first == fit)
        by_chance |= np.diff(first[shuffled] == fit)
    # Without shuffling, each class is dealt to the folds in turn.
    strata = 0 * first if problem.classes is None else np.searchsorted(problem.classes, problem.y)
    is_in_turn = all((np.diff(first[rows]) >= 0).all() for rows in members(strata))
    if is_in_turn or not FEWEST_STRETCHES <= parted.sum() < 0.6 * by_chance.sum():
        return None
    return np.append(0, np.cumsum(parted)), "neighbouring rows are in the same folds"


def ignored_suspects(problem: Problem, splits: Splits) -> Iterator[Diagnostic]:
    """Nothing is refitted here, so nothing can measure whether they matter."""
    for suspect in problem.suspects:
        if suspect.kind == "time" or seen_in_training(splits, suspect.labels + 1).mean() > 0.5:
            yield Diagnostic(
                "related_rows" if suspect.kind == "groups" else "order",
                f"{capitalised(suspect.sign)}, and the splits ignore that, which may flatter the "
                "result. risk_interval measures whether it does. If new rows will be mixed in as "
                f"these are, pass {option('independent', True)}.",
            )
