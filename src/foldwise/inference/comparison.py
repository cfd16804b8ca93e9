"""The result of a comparison, and how it follows from the candidates' influence values."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import (
    capitalised,
    count,
    distinct_labels,
    each_with_limits,
    listing,
    option,
    percent,
    printable,
    quote,
)
from foldwise.inference.gaps import difference_limits, gap_limits, level_against, selected_limits
from foldwise.inference.influences import Influences
from foldwise.inference.interval import RiskInterval, about_estimate, about_limits, interval
from foldwise.inference.predictions import Predictions
from foldwise.inference.results import Result, merged
from foldwise.inference.segments import Segmentation, joint_level
from foldwise.seeds import stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GOOD = ("better", "no worse")
_GAINS = ["gain", "gain_low", "gain_high"]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """The result of `compare`.

    Attributes
    ----------
    table : DataFrame
        One row per candidate, best first; equal estimates keep the order given. `name`, `estimate`,
        `low` and `high` are each candidate's own `risk_interval`, which ignores the choosing.
        `gap` is how much worse than the winner it is, for a loss and a score alike. `gap_low` and
        `gap_high` hold for all candidates at once.
    best : name
        The winner: the candidate with the best estimate.
    tied : list of names
        The winner, and all whose `gap_low` is not above 0, in the table's order.
    selected : RiskInterval
        The `estimate`, `low` and `high` to report for the winner, with the choosing allowed for.
    versus : DataFrame or None
        With a `baseline`, one row for each other candidate, the best first: `name`, `gain`,
        `gain_low`, `gain_high` and `verdict`. The limits hold for all at once. The verdict is the
        first that they show of "better", "no worse" (by more than `margin`) and "worse"; else it is
        "undecided".
    segments : DataFrame or None
        With `by`, the same for each candidate in each segment: `name`, `segment`, `rows`, `gain`,
        `gain_low`, `gain_high` and `verdict`. The limits hold for all lines at once. A segment
        that is too small to judge has NaN, is "undecided", and is named by a warning.
    passed : bool or None
        With a `baseline`: whether each other candidate is "better" or "no worse" on all rows, and
        "worse" in no segment.
    n_fits : int
        The number of models behind the comparison.
    estimators : dict
        Each estimator by name, seeded as it was here and not fitted.
    level, methods, warnings, diagnostics
        As for `RiskInterval`.
    """

    table: pd.DataFrame
    best: Any
    tied: list[Any]
    selected: RiskInterval
    level: float
    n_fits: int
    estimators: dict[Any, Any] = field(default_factory=dict, compare=False)
    versus: pd.DataFrame | None = None
    baseline: Any = None
    margin: float = 0.0
    segments: pd.DataFrame | None = None

    @property
    def label(self) -> str:
        return self.selected.label

    @property
    def passed(self) -> bool | None:
        if self.versus is None:
            return None
        is_whole = all(each.code != "failed_candidates" for each in self.diagnostics)
        return is_whole and bool(self.versus["verdict"].isin(GOOD).all()) and not self._failures()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"passed": self.passed}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the gaps to the winner, or the gains over a baseline, on `ax` or a new figure."""
        from foldwise.display.forest import forest

        measure = f"{self.label}\n({percent(self.level)} limits for all at once)"
        if self.versus is None:
            is_tied = (self.table["gap_low"] <= 0).to_numpy()
            return forest(
                self.table["name"],
                self.table[["gap", "gap_low", "gap_high"]].to_numpy(),
                is_tied,
                legend=("the winner, or tied with it", ""),
                bad=("worse", ~is_tied),
                lines={"": 0.0},
                label=f"gap to the winner in {measure}",
                axes=ax,
            )
        table, names = self.versus, self.versus["name"].tolist()
        if self.segments is not None:
            table = pd.concat([table.assign(segment="all rows"), self.segments])
            names = [f"{row.name}: {row.segment}" for row in table.itertuples()]
        return forest(
            names,
            table[_GAINS].to_numpy(),
            table["verdict"].isin(GOOD).to_numpy(),
            legend=("better, or no worse" if self.margin else "better", "undecided"),
            bad=("worse", (table["verdict"] == "worse").to_numpy()),
            lines={"": 0.0} | ({"the margin": -self.margin} if self.margin else {}),
            label=f"gain over {quote(self.baseline)} in {measure}",
            axes=ax,
        )

    def finding(self) -> str:
        if self.versus is not None:
            gate = "The gate is passed." if self.passed else "The gate is not passed."
            overall = versus_finding(self.versus, self.baseline, self.margin)
            return " ".join(filter(None, [overall, self.segment_finding(), gate]))
        fits = f", from {count(self.n_fits, 'fit')}" if self.n_fits else ""
        return (
            f"{self._verdict()}\nWith the choosing allowed for, its {self.label} is "
            f"{self.selected.with_limits(level=True)}{fits}."
        )

    def segment_finding(self) -> str:
        """The segments in which a candidate is worse than the baseline; empty without `by`."""
        if self.segments is None:
            return ""
        if self.segments["gain"].isna().all():
            return "No segment can be judged."
        clauses = [
            f"{quote(name)} is worse than the baseline in "
            f"{'segment' if len(segments) == 1 else 'segments'} {listing(segments, 4)}"
            for name, segments in self._failures().items()
        ]
        if len(clauses) > 3:
            clauses[2:] = [f"{len(clauses) - 2} more are worse in some segment"]
        return "; ".join(clauses) + "." if clauses else "No segment is shown to be worse off."

    def _failures(self) -> dict[Any, list[Any]]:
        """For each candidate that is worse in some segments: those, the greatest loss first."""
        found: dict[Any, list[Any]] = {}
        if self.segments is not None:
            for row in self.segments.query("verdict == 'worse'").sort_values("gain").itertuples():
                found.setdefault(row.name, []).append(row.segment)
        return found

    def tables(self) -> list[pd.DataFrame]:
        gains = (each for each in (self.versus, self.segments) if each is not None)
        return [*(versus_cells(each, self.label, self.level) for each in gains), self.cells()]

    def _verdict(self) -> str:
        best, total, others = printable(self.best), len(self.table), len(self.tied) - 1
        if total == 1:
            return f"{best} is the only candidate."
        if not others:
            return f"{best} is the best of {total} candidates, by more than chance explains."
        rivals = f"{others} of the other {total - 1}" if others < total - 1 else "any other"
        return (
            f"There is no clear winner among {total} candidates: {best} leads, but the data "
            f"cannot tell it from {rivals}."
        )

    def cells(self) -> pd.DataFrame:
        """The table as it is printed: a row of text for each candidate."""
        table = self.table
        verdicts = np.where(table["gap_low"] <= 0, "tied", "worse")
        gaps = each_with_limits(table, "gap", "gap_low", "gap_high")
        cells = pd.DataFrame(
            {
                "Model": distinct_labels(table["name"]),
                capitalised(self.label): each_with_limits(table),
                "Behind the leader by": ["", *gaps[1:]],
                "Verdict": ["leads", *verdicts[1:]],
            }
        )
        return cells if self.versus is None else cells.iloc[:, :2]


def rank(
    models: Mapping[Any, Predictions],
    values: Sequence[Influences],
    level: float,
    seed: int,
    baseline: Any = None,
    margin: float = 0.0,
    segments: Mapping[Any, pd.Categorical] | None = None,
) -> Comparison:
    """Compare candidates whose influence values share their plan and their loss or score.

    `segments` holds, by its name, each column in whose segments the gains are wanted too.
    """
    names, score = list(models), values[0].score
    if len(names) > 1:
        score.check_has_gains()
    order = np.argsort([each.mean for each in values], kind="stable")
    winner = int(order[0])
    intervals = [interval(*own, level) for own in zip(values, models.values(), strict=True)]
    gaps = gap_limits(values, winner, level, stream(seed, "gaps"))
    lines = [
        (own.estimate, own.low, own.high, *gap) for own, gap in zip(intervals, gaps, strict=True)
    ]
    table = pd.DataFrame(lines, columns=["estimate", "low", "high", "gap", "gap_low", "gap_high"])
    table.insert(0, "name", pd.Series(names, dtype=object))
    table = table.iloc[order].reset_index(drop=True)
    n_fits = sum(own.n_fits for own in intervals)
    corrected = selected_limits(values, winner, level, stream(seed, "optimism"))
    estimate, *ends = map(score.reported, corrected)
    selected = replace(
        intervals[winner], estimate=estimate, low=min(ends), high=max(ends), n_fits=n_fits
    )
    doubts = {names[i]: intervals[i].diagnostics for i in order}
    diagnostics, gains, by_segment = merged(doubts, "risk_interval gives them"), None, None
    joint = "Differences are paired, with limits that hold for all of them at once"
    if baseline is None:
        joint += ", and the score of the best model is corrected for its having been chosen."
    else:
        joint += f", from the baseline {quote(baseline)}"
        joint += f"; the margin of non-inferiority was {margin:g}." if margin else "."
        rng = stream(seed, "gains")
        gains = gains_over(models, values, baseline, margin, level, rng)
        if segments:
            by_segment, found = _in_segments(models, values, segments, baseline, margin, level, rng)
            diagnostics += found
            joint += " The gains in the segments have limits that hold for all segments at once."
    best = models[names[winner]]
    how = about_estimate(best, score, f" of {count(len(values), 'model')}")
    return Comparison(
        table=table,
        best=names[winner],
        tied=table["name"][table["gap_low"] <= 0].tolist(),
        selected=selected,
        level=level,
        n_fits=n_fits,
        diagnostics=diagnostics,
        methods=f"{how} {about_limits(best.plan, level, 'limits')} {joint}",
        versus=gains,
        baseline=baseline,
        margin=margin,
        segments=by_segment,
    )


def check_baseline(baseline: Any, margin: Any, names: Collection[Any]) -> None:
    if not isinstance(margin, Real):
        raise TypeError(f"{option('margin')} must be a number, not {margin!r}")
    if not 0 <= float(margin) < math.inf:
        raise ValueError(
            f"{option('margin')} is how much worse a model may be, in the units of the score, so "
            f"it must be a finite number from 0, not {margin}"
        )
    if baseline is None:
        if margin:
            raise ValueError(f"{option('margin')} needs {option('baseline')}")
    elif baseline not in list(names):
        raise ValueError(
            f"{option('baseline')} must be the name of one of the models, {listing(names)}, and "
            f"not {quote(baseline)}"
        )
    elif len(names) == 1:
        raise ValueError(f"the baseline {quote(baseline)} is the only model: give one to compare")


def gains_over(
    models: Mapping[Any, Predictions],
    values: Sequence[Influences],
    baseline: Any,
    margin: float,
    level: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each other candidate, the greatest gain first. The limits hold all at once."""
    others = dict(zip(models, values, strict=True))
    own = others.pop(baseline)
    each_level = level_against(own, list(others.values()), level, rng)
    gains = [
        (0.0, 0.0, 0.0)
        if _is_unchanged(models[name], models[baseline])
        else difference_limits(own, other, each_level)
        for name, other in others.items()
    ]
    table = pd.DataFrame(gains, columns=_GAINS)
    table.insert(0, "name", pd.Series(list(others), dtype=object))
    shown = [table["gain_low"] > 0, table["gain_low"] >= -margin, table["gain_high"] < 0]
    table["verdict"] = np.select(shown, [*GOOD, "worse"], "undecided")
    return table.sort_values("gain", ascending=False, kind="stable", ignore_index=True)


def _is_unchanged(first: Predictions, second: Predictions) -> bool:
    """Two models may agree on every label of a sample, but only one gives the same fractions."""
    own, others = first.outputs, second.outputs
    if own.keys() != others.keys() or not all(np.array_equal(own[m], others[m]) for m in own):
        return False
    return any(each.dtype.kind == "f" and (each != each.round()).any() for each in own.values())


def _in_segments(
    models: Mapping[Any, Predictions],
    values: Sequence[Influences],
    columns: Mapping[Any, pd.Categorical],
    baseline: Any,
    margin: float,
    level: float,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, list[Diagnostic]]:
    """`Comparison.segments`, and the doubts about it."""
    cuts = {column: Segmentation(models[baseline], each) for column, each in columns.items()}
    each_level = joint_level(level, sum(len(cut.judged) for cut in cuts.values()))
    lines: dict[Any, list[tuple]] = {name: [] for name in models if name != baseline}
    for column, cut in cuts.items():
        for segment, places in cut.places.items():
            gains = dict.fromkeys(lines, (np.nan, np.nan, np.nan, "undecided"))
            if segment in cut.judged and (found := cut.influences(segment, models, values)):
                own_values, parts = found
                own_models = dict(zip(models, parts, strict=True))
                table = gains_over(own_models, own_values, baseline, margin, each_level, rng)
                gains = {row[0]: row[1:] for row in table.itertuples(index=False)}
            title = segment if len(cuts) == 1 else f"{column} = {segment}"
            for name, own in lines.items():
                own.append((name, title, len(places), *gains[name]))
    headings = ["name", "segment", "rows", *_GAINS, "verdict"]
    table = pd.DataFrame([line for own in lines.values() for line in own], columns=headings)
    return table, [doubt for cut in cuts.values() for doubt in cut.doubts()]


def versus_finding(versus: pd.DataFrame, baseline: Any, margin: float) -> str:
    """The verdicts in one sentence."""
    phrases = {
        "better": "better than {}",
        "no worse": f"at most {margin:g} worse than {{}}" if margin else "no worse than {}",
        "worse": "worse than {}",
        "undecided": "not shown to be "
        + (f"within {margin:g} of {{}}" if margin else "better or worse than {}"),
    }
    clauses: list[str] = []
    for verdict, phrase in phrases.items():
        if names := versus["name"][versus["verdict"] == verdict].tolist():
            whom = "it" if clauses else f"the baseline {quote(baseline)}"
            verb = "is" if len(names) == 1 else "are"
            clauses.append(f"{listing(names, 2)} {verb} {phrase.format(whom)}")
    return "; ".join(clauses) + "."


def versus_cells(versus: pd.DataFrame, measure: str, level: float) -> pd.DataFrame:
    """`versus` or `segments`, as it is printed."""
    cells = {"Model": distinct_labels(versus["name"])}
    if "segment" in versus:
        cells["Model"] = list(map(printable, versus["name"]))
        cells["Segment"] = list(map(printable, versus["segment"]))
        cells["Rows"] = [f"{rows:,}" for rows in versus["rows"]]
    cells[f"Gain in {measure} ({percent(level)} limits)"] = each_with_limits(versus, *_GAINS)
    return pd.DataFrame(cells | {"Verdict": versus["verdict"].tolist()})
