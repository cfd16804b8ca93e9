"""Curves over a classifier's probabilities: a score at each threshold, and the calibration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.cv.problem import Options
from foldwise.display.showing import all_passed
from foldwise.display.wording import (
    capitalised,
    count,
    each_with_limits,
    percent,
    printable,
    quote,
)
from foldwise.inference.predictions import (
    Predictions,
    at_each_threshold,
    held_out,
    scores_of,
    targets_and_weights,
)
from foldwise.inference.results import Result, merged
from foldwise.metrics.positive import position_of, positive_position
from foldwise.metrics.scoring import at_threshold

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ENDS = ["estimate", "low", "high"]
MOST_LINES, MOST_CLASSES = 6, 4
ROWS_PER_BIN = 30


@dataclass(frozen=True, repr=False, eq=False)
class ThresholdCurve(Result):
    """The result for a list of thresholds. For the net benefit, it is the decision curve.

    Attributes
    ----------
    table : DataFrame
        For each `threshold`: the `estimate`, `low` and `high`, as a call with that one gives them.
        A comparison, or `by`, has a line for each `name`, and a baseline adds the columns of
        `versus`. The net benefit also has `treat_all`: that of acting on every row.
    passed : bool or None
        With a baseline, whether the gate is passed at every threshold.
    level, methods, warnings, diagnostics
        As for `RiskInterval`.
    """

    table: pd.DataFrame
    level: float
    label: str
    passed: bool | None = None

    def finding(self) -> str:
        thresholds = count(self.table["threshold"].nunique(), "threshold")
        text = f"The {self.label} at {thresholds}, with limits that hold for each alone."
        if self.passed is None:
            return text
        return f"{text} The gate is {'passed' if self.passed else 'not passed'}."

    def cells(self) -> pd.DataFrame:
        table = self.table
        cells = {"Threshold": [f"{each:g}" for each in table["threshold"]]}
        if "name" in table:
            cells["Name"] = list(map(printable, table["name"]))
        cells[f"{capitalised(self.label)} ({percent(self.level)} limits)"] = each_with_limits(table)
        if "verdict" in table:
            cells["Verdict"] = table["verdict"].fillna("baseline").tolist()
        return pd.DataFrame(cells)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the curve on `ax`, or else on a new pyplot figure, and return the axes."""
        from foldwise.display.theme import BLACK, GREY, band

        axes, table = new_axes(ax), self.table.sort_values("threshold", kind="stable")
        lines, label = {"model": table}, f"{self.label}, with {percent(self.level)} limits"
        if "name" in table:
            lines = {quote(name): own for name, own in table.groupby("name", sort=False)}
        if len(lines) > MOST_LINES:
            label += f"\n(the first {MOST_LINES} of {len(lines):,})"
        for name, style in zip(list(lines)[:MOST_LINES], _styles(len(lines)), strict=False):
            band(axes, *(lines[name][key] for key in ["threshold", *_ENDS]), label=name, **style)
        if "treat_all" in table:
            axes.axhline(0, color=BLACK, linewidth=0.6, label="treat none")
            limits = axes.get_ylim()  # Treating all falls far below the rest.
            axes.plot(table["threshold"], table["treat_all"], "--", color=GREY, label="treat all")
            axes.set_ylim(limits)
        return labelled(axes, "threshold", label)


def over_thresholds(
    ask: Callable[[Options], dict[str, Any]], options: Options, predictions: Predictions
) -> dict[str, ThresholdCurve]:
    """A curve for each score. `ask` gives the results at one threshold, by score."""
    each = {own.threshold: own for own in at_each_threshold(options)}
    answers = {threshold: ask(own) for threshold, own in each.items()}
    curves = {}
    for name in scores_of(predictions, each[next(iter(each))]):
        results = {threshold: found[name] for threshold, found in answers.items()}
        threshold, first = next(iter(results.items()))
        # A curve names no winner, so a comparison's sentence about one does not apply.
        table, methods = _table(results), getattr(first, "selected", first).methods
        if first.label.startswith("net benefit"):
            benefits = {t: _of_treating_all(predictions, own, name) for t, own in each.items()}
            table["treat_all"] = table["threshold"].map(benefits)
        doubts = {
            f"threshold {t:g}": [d for d in own.diagnostics if d.code != "like_constant"]
            for t, own in results.items()
        }
        curves[name] = ThresholdCurve(
            table,
            options.level,
            first.label.replace(at_threshold(threshold), ""),
            all_passed(results.values()),
            methods=methods.replace(at_threshold(threshold), " at each threshold"),
            diagnostics=merged(doubts, "one threshold at a time gives them"),
        )
    return curves


def _table(results: Mapping[float, Any]) -> pd.DataFrame:
    parts = []
    for threshold, result in results.items():
        if hasattr(result, "table"):
            part = result.table[["name", *_ENDS]]
        else:
            part = pd.DataFrame([{end: getattr(result, end) for end in _ENDS}])
        if getattr(result, "versus", None) is not None:
            part = part.merge(result.versus, how="left", on="name")
        parts.append(part.assign(threshold=threshold)[["threshold", *part]])
    return pd.concat(parts, ignore_index=True)


def _of_treating_all(predictions: Predictions, options: Options, name: str) -> float:
    """Treating none has no benefit, so this is the sum over both constant rules."""
    score, (y, weights) = scores_of(predictions, options)[name], targets_and_weights(predictions)
    rules = np.asarray(score.classes)[:, None].repeat(len(y), axis=1)
    return sum(score.value(y, labels, weights) for labels in rules)


def plot_calibration(predictions: Predictions, ax: "Axes | None", pos_label: Any) -> "Axes":
    """`Predictions.plot_calibration`."""
    from foldwise.display.theme import GREY

    classes = predictions.classes
    if classes is None or "predict_proba" not in predictions.outputs:
        raise ValueError("a calibration plot needs predict_proba, which these predictions lack")
    if pos_label is not None:
        position_of(pos_label, classes)
    runs, axes = held_out(predictions, "predict_proba"), new_axes(ax)
    y, weights = np.tile(runs[0].y, len(runs)), np.tile(runs[0].weights, len(runs))
    probabilities = np.concatenate([run.own for run in runs])
    if len(classes) == 2:
        shown = [positive_position(predictions.y, classes, pos_label, predictions.positive)]
    else:
        sizes = np.bincount(np.searchsorted(classes, y))
        shown = np.argsort(-sizes, kind="stable")[:MOST_CLASSES].tolist()
    bins = int(np.clip(len(runs[0].y) // ROWS_PER_BIN, 3, 10))
    for position, style in zip(shown, _styles(len(shown)), strict=False):
        points = _binned(probabilities[:, position], y == classes[position], weights, bins)
        axes.plot(*points, label=f"class {quote(classes[position])}", **style)
    top = max(*axes.dataLim.max, 0.01)
    axes.plot([0, top], [0, top], "--", color=GREY, linewidth=0.8, label="calibrated")
    return labelled(axes, "predicted probability", "observed share")


def _binned(
    probability: np.ndarray, occurs: np.ndarray, weights: np.ndarray, bins: int
) -> list[np.ndarray]:
    """The mean probability and the observed share, in each bin that has any weight."""
    edges = np.linspace(0, 1, bins + 1)[1:-1]
    # Quantiles would merge the bins of a model that gives few different probabilities.
    if len(np.unique(probability)) > 2 * bins:
        edges = np.quantile(probability, edges)
    places = np.searchsorted(edges, probability)
    totals = np.bincount(places, weights)
    sums = (np.bincount(places, weights * values) for values in (probability, occurs))
    return [each[totals > 0] / totals[totals > 0] for each in sums]


def new_axes(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(6, 4), layout="constrained")[1]


def _styles(lines: int) -> list[dict[str, Any]]:
    """Several lines get colours that only tell them apart, and give no verdict."""
    from foldwise.display.theme import COLOURS, LEARNER_STYLES

    styles = LEARNER_STYLES if lines > 1 else [(COLOURS["cv"], "o")]
    return [{"color": colour, "marker": marker} for colour, marker in styles]


def labelled(axes: "Axes", across: str, up: str) -> "Axes":
    axes.set_xlabel(across)
    axes.set_ylabel(up, parse_math=False)
    for text in axes.legend(frameon=False).get_texts():
        text.set_parse_math(False)
    return axes
