"""A score in each segment of the rows: the same predictions, with all other rows weighing 0."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.cv.problem import Options
from foldwise.cv.rows import check_order, column_of
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import (
    Label,
    capitalised,
    count,
    distinct_labels,
    listing,
    percent,
    quote,
)
from foldwise.inference.influences import influences_of
from foldwise.inference.interval import RiskInterval, about_estimate, about_limits, interval
from foldwise.inference.plan import FEWEST_FOLDS, Plan
from foldwise.inference.predictions import Predictions, scores_of
from foldwise.inference.results import Result, merged
from foldwise.metrics.score import Score
from foldwise.metrics.scoring import one_or_several

MOST_SEGMENTS = 100
FEWEST_ROWS = 20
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
    label: Label
    overall: RiskInterval
    _score: Score = field(compare=False)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a forest plot on `ax`, or else on a new pyplot figure, and return the axes."""
        from foldwise.display.forest import forest

        ends = self.label.shown(*(self.table[end] for end in ("estimate", "low", "high")))
        overall = self.label.shown(self.overall.estimate, 0, 0)[0]
        target, word = self._score.target, self._word
        return forest(
            [f"{row.name} ({row.rows:,} rows)" for row in self.table.itertuples()],
            np.column_stack(ends),
            self._fails,
            legend=(f"clearly {word}", f"not shown to be {word}"),
            lines={"all rows": overall} | ({} if target is None else {"ideal": target}),
            label=f"{self.label.text}\n({percent(self.level)} limits for all at once)",
            axes=ax,
        )

    def finding(self) -> str:
        measure, judged = self.label.text, self.table["estimate"].notna().sum()
        if not judged:
            return f"No segment's {measure} can be judged."
        word, overall = self._word, f"The {measure} is {self.overall.with_limits()} on all rows"
        if self._score.target is not None:
            word += f" its ideal value, {self._score.target:g},"
        if not self._fails.any():
            return f"{overall}, and not shown to be {word} in any segment."
        return f"{overall}, and clearly {word} for {listing(self.table['name'][self._fails], 4)}."

    def cells(self) -> pd.DataFrame:
        ends = self.table[["estimate", "low", "high"]].to_numpy()
        heading = f"{capitalised(self.label.text)} ({percent(self.level)} limits, all at once)"
        return pd.DataFrame(
            {
                "Segment": distinct_labels(self.table["name"]),
                "Rows": [f"{rows:,}" for rows in self.table["rows"]],
                heading: [
                    "not judged" if np.isnan(row[0]) else self.label.with_limits(*row)
                    for row in ends
                ],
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


def by_segments(predictions: Predictions, segments: Any, options: Options) -> Any:
    """`Predictions.by`."""
    segments = segments_of(predictions, segments)
    results = {
        name: by_segment(predictions, segments, score, options.level)
        for name, score in scores_of(predictions, options).items()
    }
    return one_or_several(results, options.scoring)


def segments_of(predictions: Predictions, segments: Any) -> pd.Categorical:
    """A user's segments for these rows: a value for each, or the name of a column of X."""
    if isinstance(segments, str):
        segments = column_of(predictions.table, segments, "segments")
    if isinstance(segments, pd.Series | pd.DataFrame):
        n, index = len(predictions.y), predictions.plan.index
        check_order("segments", segments.index, pd.RangeIndex(n) if index is None else index, "y")
    return as_segments(segments, len(predictions.y))


def as_segments(segments: Any, n_rows: int) -> pd.Categorical:
    """Check a user's `segments`. Rows that have none make a segment of their own."""
    shape = np.shape(segments)
    if shape not in ((n_rows,), (n_rows, 1)):
        given = quote(segments) if isinstance(segments, str) else f"shape {shape}"
        raise ValueError(f"segments must hold one value for each of {n_rows:,} rows, not {given}")
    column = pd.DataFrame(segments).iloc[:, 0]
    if (size := column.nunique(dropna=False)) > MOST_SEGMENTS:
        name = f" in {quote(column.name)}" if isinstance(column.name, str) else ""
        raise ValueError(
            f"there are {size:,} segments{name}, and at most {MOST_SEGMENTS} can be judged: merge "
            "the small ones, or cut a number into bands, as pandas.qcut does"
        )
    found = pd.Categorical(column).remove_unused_categories()
    if column.hasnans:
        found = found.set_categories(list(dict.fromkeys([*found.categories, MISSING])))
        found = found.fillna(MISSING)
    return found


def by_segment(
    predictions: Predictions, segments: pd.Categorical, score: Score, level: float
) -> Segments:
    """Each segment's interval, at the level at which they all hold at once."""
    plan, names = predictions.plan, segments.categories.tolist()
    overall = interval(influences_of(predictions, score), predictions, level)
    weights = np.ones(plan.n) if predictions.weights is None else predictions.weights
    counted = (plan.folds[0] >= 0) & (weights > 0)
    members = {name: counted & (segments.codes == i) for i, name in enumerate(names)}
    are_sites = all(_is_site(plan, rows) for rows in members.values())
    reasons = {name: _too_small(plan, rows, are_sites) for name, rows in members.items()}
    judged = [name for name in names if reasons[name] is None]
    # Šidák's level: exact for segments that share no rows, and enough whatever else they share.
    each_level = level ** (1 / max(len(judged), 1))
    entries = _own_entries(plan) if are_sites or plan.is_test_set else None
    results: dict[Any, RiskInterval] = {}
    for name in judged:
        if entries is not None:
            rows = np.flatnonzero(members[name])
            part = _as_test_set(predictions, entries, rows, keeps_groups=not are_sites)
        else:
            part = replace(predictions, weights=weights * members[name])
        try:
            own = interval(influences_of(part, score), part, each_level)
        except ValueError as error:
            reasons[name] = str(error)
            continue
        if _lacks_class(own) and not _lacks_class(overall):
            reasons[name] = "it has no row of some class, which this score would count against it"
        else:
            results[name] = own
    ends = {name: (own.estimate, own.low, own.high) for name, own in results.items()}
    table = pd.DataFrame(
        [(name, members[name].sum(), *ends.get(name, [np.nan] * 3)) for name in names],
        columns=["name", "rows", "estimate", "low", "high"],
    )
    own_doubts = {
        name: [each for each in own.diagnostics if each not in overall.diagnostics]
        for name, own in results.items()
    }
    diagnostics = [*overall.diagnostics, *_not_judged(reasons), *merged(own_doubts, _FURTHER)]
    methods = _methods(predictions, score, len(judged), level, are_sites)
    return Segments(
        table, level, score.label, overall, score, methods=methods, diagnostics=diagnostics
    )


def _is_site(plan: Plan, rows: np.ndarray) -> bool:
    """Whether the rows are of one group or, without groups, of one fold."""
    if plan.groups is not None:
        return len(np.unique(plan.groups[rows])) <= 1
    is_shuffled = not plan.is_test_set and not plan.in_time_order
    return is_shuffled and all(len(np.unique(folds[rows])) <= 1 for folds in plan.folds)


def _lacks_class(result: RiskInterval) -> bool:
    return any(each.code == "untested_class" for each in result.diagnostics)


def _too_small(plan: Plan, rows: np.ndarray, are_sites: bool) -> str | None:
    if rows.sum() < FEWEST_ROWS:
        return f"a segment with under {FEWEST_ROWS} tested rows is too small to judge"
    if not are_sites and plan.units is not None:
        unit = "periods" if plan.in_time_order else "groups"
        if len(np.unique(plan.units[rows[plan.rows]])) < FEWEST_FOLDS:
            return f"a segment with rows in under {FEWEST_FOLDS} {unit} is too small to judge"
    return None


def _as_test_set(
    predictions: Predictions, entries: np.ndarray, rows: np.ndarray, keeps_groups: bool
) -> Predictions:
    """Rows that one model was tested on, in each repeat, as a test set of that model."""
    plan = predictions.plan
    groups = None
    if keeps_groups and plan.groups is not None:
        groups = np.unique(plan.groups[rows], return_inverse=True)[1]
    own = entries[:, np.searchsorted(plan.rows, rows)].ravel()
    return replace(
        predictions,
        plan=Plan.of_test_set(plan.y[rows], groups, plan.repeats),
        outputs={method: values[own] for method, values in predictions.outputs.items()},
        weights=None if predictions.weights is None else predictions.weights[rows],
        row_names=rows if predictions.row_names is None else predictions.row_names[rows],
    )


def _own_entries(plan: Plan) -> np.ndarray:
    """For each repeat and tested row, where the outputs hold its k-fold prediction."""
    return plan.tabulate(np.arange(len(plan.splits.scored.rows)))[..., 0]


def _not_judged(reasons: dict[Any, str | None]) -> list[Diagnostic]:
    by_reason: dict[str, list[Any]] = {}
    for name, reason in reasons.items():
        if reason is not None:
            by_reason.setdefault(reason, []).append(name)
    return [
        Diagnostic("small_segment", f"There is no figure for {listing(names)}: {reason}.")
        for reason, names in by_reason.items()
    ]


def _methods(
    predictions: Predictions, score: Score, judged: int, level: float, are_sites: bool
) -> str:
    estimate = about_estimate(predictions, score, f" in each of {count(judged, 'segment')}")
    plan, joint = predictions.plan, "They hold for all segments at once, by Šidák's correction."
    if are_sites:
        estimate += " Each is the test set of a model that never saw it."
        plan = Plan.of_test_set(plan.y)
    return f"{estimate} {about_limits(plan, level, 'limits')} {joint}"


if TYPE_CHECKING:
    from matplotlib.axes import Axes
