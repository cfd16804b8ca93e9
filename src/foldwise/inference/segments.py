"""A score in each segment of the rows, from the same predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.cv.rows import check_order, column_of, group_numbers
from foldwise.cv.splits import members
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import (
    capitalised,
    count,
    distinct_labels,
    each_with_limits,
    listing,
    percent,
    quote,
)
from foldwise.inference.influences import Influences, influences_of, influences_of_all
from foldwise.inference.interval import RiskInterval, about_estimate, about_limits, interval
from foldwise.inference.plan import FEWEST_FOLDS, PERIODS, Plan
from foldwise.inference.predictions import Predictions
from foldwise.inference.results import Result, merged
from foldwise.metrics.pooling import FoldMean
from foldwise.metrics.score import Score

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_SEGMENTS = 100
FEWEST_ROWS = 20
ROWS_PER_FOLD = 50
"""So many rows of each fold show how far its fit's outputs are shifted."""
MISSING = "(missing)"
_FURTHER = "to see them, merge the other segments into one"


@dataclass(frozen=True, repr=False, eq=False)
class Segments(Result):
    """The result of `Predictions.by`.

    Attributes
    ----------
    table : DataFrame
        Each segment's `name`, tested `rows`, `estimate`, `low` and `high`. The limits hold for all
        segments at once. A segment that is too small to judge has NaN, and a warning names it.
    overall : RiskInterval
        The score on all rows.
    level, methods, warnings, diagnostics
        As for `RiskInterval`.
    """

    table: pd.DataFrame
    level: float
    label: str
    overall: RiskInterval
    _score: Score = field(compare=False)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a forest plot on `ax`, or else on a new pyplot figure, and return the axes."""
        from foldwise.display.forest import forest

        target, word = self._score.target, self._word
        return forest(
            [f"{row.name} ({row.rows:,} rows)" for row in self.table.itertuples()],
            self.table[["estimate", "low", "high"]].to_numpy(),
            np.zeros(len(self.table), bool),
            legend=("", f"not shown to be {word}"),
            bad=(f"clearly {word}", self._fails),
            lines={"all rows": self.overall.estimate}
            | ({} if target is None else {"ideal": target}),
            label=f"{self.label}\n({percent(self.level)} limits for all at once)",
            axes=ax,
        )

    def finding(self) -> str:
        measure, judged = self.label, self.table["estimate"].notna().sum()
        if not judged:
            return f"No segment's {measure} can be judged."
        word, overall = self._word, f"The {measure} is {self.overall.with_limits()} on all rows"
        if self._score.target is not None:
            word += f" its ideal value, {self._score.target:g},"
        if not self._fails.any():
            return f"{overall}, and not shown to be {word} in any segment."
        return f"{overall}, and clearly {word} for {listing(self.table['name'][self._fails], 4)}."

    def cells(self) -> pd.DataFrame:
        heading = f"{capitalised(self.label)} ({percent(self.level)} limits, all at once)"
        return pd.DataFrame(
            {
                "Segment": distinct_labels(self.table["name"]),
                "Rows": [f"{rows:,}" for rows in self.table["rows"]],
                heading: each_with_limits(self.table),
            }
        )

    @property
    def _word(self) -> str:
        return "worse" if self._score.target is None else "off"

    @property
    def _fails(self) -> np.ndarray:
        """Whether a segment's limits lie on the bad side of the overall score, or of its ideal."""
        low, high = self.table["low"].to_numpy(), self.table["high"].to_numpy()
        if (target := self._score.target) is not None:
            return (low > target) | (high < target)
        return low > self.overall.estimate if self._score.is_loss else high < self.overall.estimate


def segments_of(plan: Plan, table: Any, segments: Any, name: str = "segments") -> pd.Categorical:
    """A user's segments for a plan's rows: a value for each, or the name of a column of `table`."""
    if isinstance(segments, str):
        segments = column_of(table, segments, name)
    lines, n = plan.source, plan.n_source or plan.n
    if lines is not None and len(segments) == plan.n != n:
        lines, n = None, plan.n
    if isinstance(segments, pd.Series | pd.DataFrame):
        index = pd.RangeIndex(n) if plan.index is None else plan.index
        check_order(name, segments.index, index, "y")
    found = as_segments(segments, n, name)
    return found if lines is None else found[lines]


def as_segments(segments: Any, n_rows: int, argument: str = "segments") -> pd.Categorical:
    """Check a user's `segments`. Rows that have none make a segment of their own."""
    shape = np.shape(np.asarray(segments, object) if isinstance(segments, list) else segments)
    if shape not in ((n_rows,), (n_rows, 1)):
        given = quote(segments) if isinstance(segments, str) else f"shape {shape}"
        raise ValueError(f"{argument} must hold one value for each of {n_rows:,} rows, not {given}")
    column = pd.DataFrame(segments).iloc[:, 0]
    found = pd.Categorical(column)
    has_gaps, is_used = found.isna().any(), np.bincount(found.codes + 1)[1:] > 0
    if (size := is_used.sum() + has_gaps) > MOST_SEGMENTS:
        name = f" in {quote(column.name)}" if isinstance(column.name, str) else ""
        raise ValueError(
            f"there are {size:,} segments{name}, and at most {MOST_SEGMENTS} can be judged: merge "
            "the small ones, or cut a number into bands, as pandas.qcut does"
        )
    if is_used.sum() < len(found.categories):
        found = found.remove_unused_categories()
    if has_gaps:
        found = found.set_categories(list(dict.fromkeys([*found.categories, MISSING])))
        found = found.fillna(MISSING)
    return found


class Segmentation:
    """Which tested rows of a plan are in each segment, and how a segment is judged.

    Attributes
    ----------
    places : dict
        For each segment, its places among the plan's tested rows.
    judged : list
        The segments that are large enough.
    are_sites : bool
        Whether each segment is one group or, without groups, one fold.
    """

    def __init__(self, predictions: Predictions, segments: pd.Categorical) -> None:
        self.plan = plan = predictions.plan
        names, codes = segments.categories.tolist(), segments.codes[plan.rows]
        if predictions.weights is not None:
            codes[predictions.weights[plan.rows] == 0] = len(names)
        by_code = [*members(codes), *[np.empty(0, np.intp)] * len(names)]
        self.places = dict(zip(names, by_code, strict=False))
        self.are_sites = all(map(self._is_site, self.places.values()))
        self.judged = [name for name in names if len(self.places[name]) >= FEWEST_ROWS]
        too_small = f"a segment with under {FEWEST_ROWS} tested rows is too small to judge"
        self._reasons = {name: too_small for name in names if name not in self.judged}
        self._without_limits: list[Any] = []

    def influences(
        self, name: Any, models: Mapping[Any, Predictions], overall: Sequence[Influences]
    ) -> tuple[list[Influences], list[Predictions]] | None:
        """The models' influences and predictions in a segment; None if it cannot be judged.

        `overall` are their influences on all rows.
        """
        places = self.places[name]
        parts = self._parts(list(models.values()), places)
        scores = [each.score for each in overall]
        scores = [each.inner if isinstance(each, FoldMean) else each for each in scores]
        try:
            values = influences_of_all(dict(zip(models, parts, strict=True)), scores)
        except ValueError as error:
            self._reasons[name] = str(error.__cause__)
            return None
        if _lacks_class(values[0]) and not _lacks_class(overall[0]):
            self._reasons[name] = (
                "it has no row of some class, which this score would count against it"
            )
            return None
        groups = None if self.are_sites else self.plan.groups
        if groups is not None and len(np.unique(groups[self.plan.rows[places]])) < FEWEST_FOLDS:
            self._without_limits.append(name)
            values = [replace(each, is_defined=False) for each in values]
        return values, parts

    def doubts(self) -> list[Diagnostic]:
        """Why some of the segments that were asked for have no figure, or no limits."""
        by_reason: dict[str, list[Any]] = {}
        for name, reason in self._reasons.items():
            by_reason.setdefault(reason, []).append(name)
        sentences = [
            f"There is no figure for {listing(names)}: {reason}."
            for reason, names in by_reason.items()
        ]
        if self._without_limits:
            sentences.append(
                f"There are no limits for {listing(self._without_limits)}: a segment with under "
                f"{FEWEST_FOLDS} groups is too small to judge."
            )
        return [Diagnostic("small_segment", sentence) for sentence in sentences]

    def _is_site(self, places: np.ndarray) -> bool:
        plan = self.plan
        if plan.groups is not None and not plan.overlaps:
            return len(np.unique(plan.groups[plan.rows[places]])) <= 1
        is_shuffled = not plan.is_test_set and not plan.in_time_order
        return is_shuffled and all(len(np.unique(fold[places])) <= 1 for fold in plan.fold)

    def _parts(self, models: list[Predictions], places: np.ndarray) -> list[Predictions]:
        """The models' predictions in one segment. The work grows with its rows, not with all."""
        plan, weights = self.plan, models[0].weights
        periods = plan.units if plan.in_time_order else None
        if self.are_sites or (
            periods is not None and len(np.unique(periods[places])) <= PERIODS / 2
        ):
            return self._as_test_sets(models, places)
        fewest = min(np.bincount(fold[places], minlength=plan.k).min() for fold in plan.fold)
        if fewest < ROWS_PER_FOLD and not plan.is_test_set:
            rows, weights = plan.rows[places], np.zeros(plan.n)
            weights[rows] = 1 if models[0].weights is None else models[0].weights[rows]
            places = np.union1d(places, self._background)
        part = plan.part(places)
        return [replace(model, plan=part, weights=weights) for model in models]

    @cached_property
    def _background(self) -> np.ndarray:
        """Some rows of every fold. They weigh nothing, but let a small segment see each fit."""
        folds = (places for fold in self.plan.fold for places in members(fold))
        return np.concatenate([each[:: max(len(each) // ROWS_PER_FOLD, 1)] for each in folds])

    def _as_test_sets(self, models: list[Predictions], places: np.ndarray) -> list[Predictions]:
        """A site, or a short stretch of time, is a test set, with periods of its own."""
        plan, rows = self.plan, self.plan.rows[places]
        groups = None if self.are_sites or plan.groups is None else plan.groups[rows]
        time = None if plan.times is None or not np.ptp(plan.times[rows]) else plan.times[rows]
        test_set = Plan.of_test_set(
            plan.y[rows], group_numbers(groups, len(rows)), plan.repeats, time
        )
        own = plan.entries[:, places, 0].ravel()
        return [
            replace(
                model,
                plan=test_set,
                outputs={method: values[own] for method, values in model.outputs.items()},
                weights=None if model.weights is None else model.weights[rows],
                row_names=rows if model.row_names is None else model.row_names[rows],
            )
            for model in models
        ]


def _lacks_class(values: Influences) -> bool:
    return any(each.code == "untested_class" for each in values.diagnostics)


def joint_level(level: float, segments: int) -> float:
    """Šidák's level: exact for segments that share no rows, and enough whatever else they share."""
    return level ** (1 / max(segments, 1))


def by_segment(
    predictions: Predictions, segments: pd.Categorical, score: Score, level: float
) -> Segments:
    """Each segment's interval, at the level at which they all hold at once."""
    values = influences_of(predictions, score)
    overall, cut = interval(values, predictions, level), Segmentation(predictions, segments)
    ends, own_doubts = {}, {}
    for name in cut.judged:
        if found := cut.influences(name, {"": predictions}, [values]):
            (own_values,), (part,) = found
            own = interval(own_values, part, joint_level(level, len(cut.judged)))
            ends[name] = own.estimate, own.low, own.high
            own_doubts[name] = [each for each in own.diagnostics if each not in overall.diagnostics]
    table = pd.DataFrame(
        [(name, len(rows), *ends.get(name, [np.nan] * 3)) for name, rows in cut.places.items()],
        columns=["name", "rows", "estimate", "low", "high"],
    )
    diagnostics = [*overall.diagnostics, *cut.doubts(), *merged(own_doubts, _FURTHER)]
    methods = _methods(predictions, score, len(cut.judged), level, cut.are_sites)
    return Segments(
        table, level, score.label, overall, score, methods=methods, diagnostics=diagnostics
    )


def _methods(
    predictions: Predictions, score: Score, judged: int, level: float, are_sites: bool
) -> str:
    estimate = about_estimate(predictions, score, f" in each of {count(judged, 'segment')}")
    plan, joint = predictions.plan, "They hold for all segments at once, by Šidák's correction."
    if are_sites:
        estimate += " Each is the test set of a model that never saw it."
        plan = Plan.of_test_set(plan.y)
    return f"{estimate} {about_limits(plan, level, 'limits')} {joint}"
