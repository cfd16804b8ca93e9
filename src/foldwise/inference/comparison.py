"""The result of a comparison, and how it follows from the candidates' influence values."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.display.wording import (
    capitalised,
    count,
    distinct_labels,
    listing,
    option,
    percent,
    quote,
    with_limits,
)
from foldwise.inference.gaps import difference_limits, gap_limits, level_against
from foldwise.inference.influences import Influences
from foldwise.inference.interval import RiskInterval, about_estimate, about_limits, interval
from foldwise.inference.predictions import Predictions
from foldwise.inference.results import PRINTED_ROWS, Result, aligned, merged
from foldwise.inference.selection import selected_limits
from foldwise.seeds import stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    methods : str
        How the comparison was made, in sentences for a paper's methods section.
    level : float
        The nominal coverage.
    n_fits : int
        The number of models behind the comparison.
    estimators : dict
        Each estimator by name, seeded as it was here and not fitted.
    warnings : list of str
        Reasons to doubt the comparison, as sentences; empty when all is well.
    diagnostics : list of Diagnostic
        The same reasons, each with a `code` and its `rows`.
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

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each candidate's gap to the winner, or with a baseline its gain, and the limits.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; by default, a new pyplot figure.

        Returns
        -------
        matplotlib Axes
        """
        from foldwise.display.forest import forest

        measure = f"{self.selected.label.text}\n({percent(self.level)} limits for all at once)"
        if self.versus is None:
            table, ends = self.table, ["gap", "gap_low", "gap_high"]
            marked, legend = table["gap_low"] <= 0, ("the winner, or tied with it", "worse")
            label = f"gap to the winner in {measure}"
        else:
            table, ends = self.versus, ["gain", "gain_low", "gain_high"]
            good = "better, or no worse" if self.margin else "better"
            marked, legend = table["gain_low"] > -self.margin, (good, "worse, or undecided")
            label = f"gain over {quote(self.baseline)} in {measure}"
        lines = {"": 0.0} | ({"the margin": -self.margin} if self.margin else {})
        values, names = table[ends].to_numpy(), table["name"]
        return forest(
            names, values, marked.to_numpy(), legend=legend, lines=lines, label=label, axes=ax
        )

    def finding(self) -> str:
        own = self.selected
        if self.versus is not None:
            gains = aligned(versus_cells(self.versus, own.label.text, self.level), PRINTED_ROWS)
            return f"{versus_finding(self.versus, self.baseline, self.margin)}\n\n{gains}"
        fits = f", from {count(self.n_fits, 'fit')}" if self.n_fits else ""
        return (
            f"{self._verdict()}\nWith the choosing allowed for, its {own.label.text} is "
            f"{own.with_limits(level=True)}{fits}."
        )

    def _verdict(self) -> str:
        total, others = len(self.table), len(self.tied) - 1
        if total == 1:
            return f"{self.best} is the only candidate."
        if not others:
            return f"{self.best} is the best of {total} candidates, by more than chance explains."
        rivals = f"{others} of the other {total - 1}" if others < total - 1 else "any other"
        return (
            f"There is no clear winner among {total} candidates: {self.best} leads, but the data "
            f"cannot tell it from {rivals}."
        )

    def cells(self) -> pd.DataFrame:
        """The table as it is printed: a row of text for each candidate."""
        label, rows = self.selected.label, list(self.table.itertuples())
        gaps = [with_limits(row.gap, row.gap_low, row.gap_high) for row in rows[1:]]
        verdicts = ["tied" if row.gap_low <= 0 else "worse" for row in rows[1:]]
        cells = pd.DataFrame(
            {
                "Model": distinct_labels(self.table["name"]),
                capitalised(label.text): [
                    label.with_limits(row.estimate, row.low, row.high) for row in rows
                ],
                "Behind the leader by": ["", *gaps],
                "Verdict": ["leads", *verdicts],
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
) -> Comparison:
    """Compare candidates whose influence values share their plan and their loss or score."""
    names, score = list(models), values[0].score
    if len(names) > 1:
        score.check_has_gains()
    order = np.argsort([each.mean for each in values], kind="stable")
    winner = int(order[0])
    intervals = [interval(*own, level) for own in zip(values, models.values(), strict=True)]
    gaps = gap_limits(values, winner, level, stream(seed, "gaps"))
    table = pd.DataFrame(
        {
            "name": pd.Series(names, dtype=object),
            "estimate": [own.estimate for own in intervals],
            "low": [own.low for own in intervals],
            "high": [own.high for own in intervals],
            "gap": gaps[:, 0],
            "gap_low": gaps[:, 1],
            "gap_high": gaps[:, 2],
        }
    )
    table = table.iloc[order].reset_index(drop=True)
    n_fits = sum(own.n_fits for own in intervals)
    corrected = selected_limits(values, winner, level, stream(seed, "optimism"))
    estimate, *ends = map(score.reported, corrected)
    selected = replace(
        intervals[winner], estimate=estimate, low=min(ends), high=max(ends), n_fits=n_fits
    )
    doubts = {names[i]: intervals[i].diagnostics for i in order}
    diagnostics, gains = merged(doubts, "risk_interval gives them"), None
    if baseline is not None:
        by_name = dict(zip(names, values, strict=True))
        gains = gains_over(by_name, baseline, margin, level, stream(seed, "gains"))
    return Comparison(
        table=table,
        best=names[winner],
        tied=table["name"][table["gap_low"] <= 0].tolist(),
        selected=selected,
        level=level,
        n_fits=n_fits,
        diagnostics=diagnostics,
        methods=_methods(models[names[winner]], values, level, baseline, margin),
        versus=gains,
        baseline=baseline,
        margin=margin,
    )


def _methods(
    predictions: Predictions,
    values: Sequence[Influences],
    level: float,
    baseline: Any,
    margin: float,
) -> str:
    estimate = about_estimate(predictions, values[0].score, f" of {count(len(values), 'model')}")
    joint = "Differences are paired, with limits that hold for all of them at once"
    if baseline is None:
        joint += ", and the score of the best model is corrected for its having been chosen."
    else:
        joint += f", from the baseline {quote(baseline)}"
        joint += f"; the margin of non-inferiority was {margin:g}." if margin else "."
    return f"{estimate} {about_limits(predictions.plan, level, 'limits')} {joint}"


VERDICTS = ("better", "no worse", "worse", "undecided")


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
    values: Mapping[Any, Influences],
    baseline: Any,
    margin: float,
    level: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each other candidate, the greatest gain first. The limits hold all at once."""
    own, others = values[baseline], {n: each for n, each in values.items() if n != baseline}
    each_level = level_against(own, list(others.values()), level, rng)
    table = pd.DataFrame(
        [difference_limits(own, other, each_level) for other in others.values()],
        columns=["gain", "gain_low", "gain_high"],
    )
    table.insert(0, "name", pd.Series(list(others), dtype=object))
    shown = [table["gain_low"] > 0, table["gain_low"] > -margin, table["gain_high"] < 0]
    table["verdict"] = np.select(shown, VERDICTS[:3], VERDICTS[3])
    return table.sort_values("gain", ascending=False, kind="stable", ignore_index=True)


def versus_finding(versus: pd.DataFrame, baseline: Any, margin: float) -> str:
    """The verdicts in one sentence."""
    phrases = {
        "better": "better than {}",
        "no worse": f"at most {margin:g} worse than {{}}",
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
    """The table as it is printed."""
    limits = versus[["gain", "gain_low", "gain_high"]].to_numpy()
    return pd.DataFrame(
        {
            "Model": distinct_labels(versus["name"]),
            f"Gain in {measure} ({percent(level)} limits)": [with_limits(*row) for row in limits],
            "Verdict": versus["verdict"],
        }
    )
