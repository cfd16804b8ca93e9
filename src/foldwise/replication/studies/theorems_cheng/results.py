"""Cheng's bounds against what they bound, the counterexamples, and what bagging does to a tree."""

import math
import re
from collections.abc import Iterable
from functools import partial
from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from foldwise.display.theme import (
    COLOURS,
    Drawing,
    band,
    confidence_band,
    legend_above,
    log_x,
    panels,
)
from foldwise.replication.studies.theorems_cheng import EXPERIMENTS
from foldwise.replication.studies.theorems_cheng.sgd import THEOREM_11_ONE_SEED
from foldwise.replication.studies.theorems_cheng.statements import theorem_6
from foldwise.replication.studies.theorems_cheng.trees import BAGGED
from foldwise.replication.verdicts import SMALLEST, decide, evidence_table, judge
from foldwise.simulation.findings import Findings, Headline, about, label, span
from foldwise.simulation.study import figure, study_findings
from foldwise.uncertainty import Estimate

CHECKS = list(EXPERIMENTS)
BOUNDS = {
    "Theorem 2": "|R − training error|",
    "Theorem 3": "|LOO − R|",
    "Theorem 5": "|LOO − R|",
    "Theorem 6": "|LOO − R|",
    "Theorem 9a repaired": "R − training error",
    "Theorem 9b": "R − LOO",
    "Theorem 10a": "R − training error",
    "Theorem 10b": "R − LOO",
}
COUNTEREXAMPLES = {
    "Theorem 7": "error stability",
    "Theorem 9a": "R − training error",
    "Theorem 9a, any row": "R − training error",
    "Section 5 k-NN": "uniform stability",
    "Section 5 SVM, free intercept": "largest change",
    "Section 5 SVM, rescaled C": "largest change",
    "Theorem 11": "expected change",
    "Theorem 11, one seed": "largest change",
}


def closest_settings(checks: pd.DataFrame, statements: Iterable[str]) -> pd.DataFrame:
    checks = checks.assign(statement=checks["statement"].fillna(checks["illustrates"]))
    checks = checks[checks["m"].notna()].reset_index(drop=True)
    checks = checks.join(judge(checks)[["ratio", "outcome"]])
    lines = [_closest(checks[checks["statement"] == statement]) for statement in statements]
    sides = ["left", "left_stderr", "right", "right_stderr"]
    return pd.concat(lines)[["statement", "setting", "m", *sides, "family", "trivial"]]


def at_usual_delta(checks: pd.DataFrame) -> pd.DataFrame:
    """At the δ that is nearest to the usual 5%."""
    deltas = checks["delta"].dropna()
    delta = deltas.iloc[(deltas - 0.05).abs().argmin()]
    return closest_settings(checks[checks["delta"] == delta], BOUNDS).assign(delta=delta)


@figure(at_usual_delta, checks=CHECKS)
def cheng_bounds(table: pd.DataFrame) -> Drawing:
    return _plot(
        table,
        BOUNDS,
        f"Cheng's tail bounds stand against the true {1 - table['delta'].max():.0%} quantile of "
        "what they bound, each in the setting where the two come closest. Above the dotted line a "
        "bound says nothing.",
    )


@figure(partial(closest_settings, statements=COUNTEREXAMPLES), checks=CHECKS)
def cheng_counterexamples(table: pd.DataFrame) -> Drawing:
    return _plot(
        table,
        COUNTEREXAMPLES,
        "Each counterexample is in its worst setting. A title with a comma is our reading, and "
        "not what Cheng states. For Theorem 7 the red line is the hypothesis stability, which the "
        "theorem takes to control error stability.",
    )


def bagged_and_single(checks: pd.DataFrame) -> pd.DataFrame:
    sides = ["single", "single_stderr", "left", "left_stderr", "right"]
    return checks.loc[checks["statement"] == BAGGED.label, ["dataset", "m", "samples", *sides]]


@figure(bagged_and_single, checks="cheng_trees")
def bagging(table: pd.DataFrame) -> Drawing:
    parts = list(table.groupby("dataset", sort=False))
    figure, grid = panels(1, len(parts), aspect=0.7, narrowest=22, sharey=True)
    for axes, (dataset, line) in zip(grid.flat, parts, strict=True):
        for name, style in (
            ("single", {"label": "one tree", "color": COLOURS["holdout"], "marker": "s"}),
            ("left", {"label": "bagged trees", "color": COLOURS["stability"], "marker": "o"}),
        ):
            values = line["m"], line[name], line[f"{name}_stderr"]
            confidence_band(axes, *values, draws=line["samples"], log=True, **style)
        style = {"label": "guarantee for any bagged learner", "color": COLOURS["repaired_bound"]}
        axes.plot(line["m"], line["right"], "--", **style)
        log_x(axes, line["m"])
        axes.set(title=label(str(dataset)), xlabel="sample size m", ylabel="mean squared change")
    legend_above(figure)
    caption = (
        "Deleting a training row changes one tree's prediction "
        f"{about(table['single'] / table['left'])} times as much as that of bagged trees, in mean "
        "square. Bagging predicts by the share of votes among trees grown on all halves of the "
        "sample; we estimate that from random halves. "
        "The guarantee is the constant of Soloff, Barber and Willett's Theorem 8. Bands are "
        "95% confidence intervals."
    )
    return Drawing(figure, caption)


def _plot(table: pd.DataFrame, quantities: dict[str, str], caption: str) -> Drawing:
    figure, grid = panels(1, len(quantities), aspect=0.95, narrowest=14)
    for place, (statement, quantity) in enumerate(quantities.items()):
        axes, letter = grid[0, place], ascii_lowercase[place]
        line = table[table["statement"] == statement]
        _draw(axes, line)
        axes.set_ylabel(quantity, fontsize="small")
        setting = re.sub(r", δ = [^,]+", "", line["family"].iloc[0])
        name = statement.replace("Section ", "§")
        axes.set_title(f"{letter}. {name}\n{setting}", fontsize="small")
    figure.supxlabel("sample size m")
    legend_above(figure)
    bands = "Bands, where a side is estimated, reach two standard errors to each side."
    is_over = table["left"] - 2 * table["left_stderr"] > table["right"] + 2 * table["right_stderr"]
    over = table.loc[is_over, "statement"].nunique() or "none"
    finding = f"The measured value clearly exceeds the bound in {over} of {len(quantities)} panels."
    return Drawing(figure, f"{finding} {caption} {bands}")


def _closest(rows: pd.DataFrame) -> pd.DataFrame:
    """Every size of the setting with the highest ratio, among informative bounds if any."""
    rows = rows.assign(
        family=rows["setting"].str.replace(r", m = \d+", "", regex=True),
        informative=rows["outcome"] != "vacuous",
        ratio=(rows["left"] / rows["right"]).round(6),
    )
    best = rows.sort_values(["informative", "ratio"], ascending=False, kind="stable").iloc[0]
    return rows[rows["family"] == best["family"]].sort_values("m")


def _draw(axes: Axes, line: pd.DataFrame) -> None:
    is_repaired = line["statement"].iloc[0].endswith("repaired")
    bound = "repaired_bound" if is_repaired else "bound"
    for side, style in (
        ("right", {"color": COLOURS[bound], "label": bound.replace("_", " "), "linewidth": 2}),
        ("left", {"color": COLOURS["risk"], "label": "measured", "marker": "o", "linewidth": 0.8}),
    ):
        y = line[side].where(line[side] > SMALLEST)
        factor = np.exp(np.minimum(2 * line[f"{side}_stderr"] / y, 3))
        band(axes, line["m"], y, y / factor, y * factor, **style)
    trivial = line["trivial"].iloc[0]
    if line["right"].max() > trivial / 3:
        axes.axhline(trivial, color=COLOURS["holdout"], linestyle=":", label="trivial bound")
    axes.set(xscale="log", yscale="log")
    sizes = line["m"].to_numpy()
    if sizes[-1] < 1000:
        log_x(axes, sizes)
    else:
        axes.xaxis.set_major_locator(LogLocator(numticks=4))
    low, high = axes.get_ylim()
    axes.set_ylim(bottom=min(low, high / 30))


TITANIC_ROWS = 891


@study_findings(checks=CHECKS)
def findings(checks: pd.DataFrame) -> Findings:
    verdicts = decide(checks)
    passages = {
        "cheng_verdicts": evidence_table(verdicts),
        "cheng_on_titanic": _theorem_6_on_titanic(),
        "cheng_bagging": _bagging(checks[checks["statement"] == BAGGED.label]),
        "cheng_seeds": _seeds(checks[checks["statement"] == THEOREM_11_ONE_SEED.label]),
    }
    refuted = "; ".join(verdicts.loc[verdicts["verdict"] == "refuted", "statement"])
    return Findings(passages, {"cheng_refuted": Headline(refuted)})


def _theorem_6_on_titanic() -> str:
    least = theorem_6(TITANIC_ROWS, 1, 1.0)
    return (
        f"At Titanic's {TITANIC_ROWS} rows and d = 1, Theorem 6 gives {least:.2f}/δ, so it is "
        f"vacuous for {'every' if least >= 1 else 'small'} δ."
    )


def _bagging(rows: pd.DataFrame) -> str:
    last = rows[rows["dataset"] == rows["dataset"].iloc[0]].nlargest(1, "m").iloc[0]
    factor = last["single"] / last["left"]
    error = math.hypot(last["single_stderr"] / last["single"], last["left_stderr"] / last["left"])
    verdict = "steadies" if factor * (1 - 2 * error) > 1 else "does not clearly steady"
    return (
        f"Bagging {verdict} a tree. On {last['m']:g} rows of {label(last['dataset'])}, it divides "
        "the mean squared effect of deleting a row by about "
        f"{Estimate(factor, factor * error).brief()}."
    )


def _seeds(rows: pd.DataFrame) -> str:
    return (
        "Theorem 11 bounds an average over runs of SGD. Single runs exceed it for "
        f"{span(rows['seeds_violating'], '.0%')} of seeds, depending on the setting."
    )
