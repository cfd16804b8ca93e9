"""Cheng's bounds against what they bound, the counterexamples, and what bagging does to a tree."""

import math

import pandas as pd

from foldwise.display.theme import (
    COLOURS,
    Drawing,
    confidence_band,
    is_narrow,
    legend_above,
    log_x,
    panels,
)
from foldwise.replication.slack import EXPLAINED, slack_plot
from foldwise.replication.studies.theorems_cheng import EXPERIMENTS
from foldwise.replication.studies.theorems_cheng.sgd import THEOREM_11_ONE_SEED
from foldwise.replication.studies.theorems_cheng.statements import theorem_6
from foldwise.replication.studies.theorems_cheng.trees import BAGGED
from foldwise.simulation.findings import Findings, about, label, written
from foldwise.simulation.study import figure, study_findings
from foldwise.uncertainty import Estimate

CHECKS = list(EXPERIMENTS)
BOUNDS = {
    "Theorem 2": "Theorem 2: training error\nof a simple class",
    "Theorem 3": "Theorem 3: leave-one-out\nof a stable learner",
    "Theorem 5": "Theorem 5: leave-one-out\nwith a stable risk",
    "Theorem 6": "Theorem 6: leave-one-out\nof an error minimiser",
    "Theorem 9b": "Theorem 9b: leave-one-out\nif stable on average",
    "Theorem 10a": "Theorem 10a: training error\nif uniformly stable",
    "Theorem 10b": "Theorem 10b: leave-one-out\nif uniformly stable",
}
# statement: the title, what is measured, and the learner that refutes it
COUNTEREXAMPLES = {
    "Theorem 7": ("Theorem 7", "largest change in risk", "knn"),
    "Theorem 9a": ("Theorem 9a", "risk less training error", "alternating memoriser"),
    "Section 5 k-NN": ("§5 on k-NN", "largest change in loss", "knn"),
    "Theorem 11": ("Theorem 11", "mean change in loss", "SGD"),
}


def by_family(checks: pd.DataFrame) -> pd.DataFrame:
    """The columns that the figures keep. A `family` is a setting at all of its sizes."""
    family = checks["setting"].str.replace(r", m = \d+", "", regex=True)
    sides = ["left", "left_stderr", "right", "right_stderr"]
    return checks[["statement", "setting", "m", *sides, "trivial"]].assign(family=family)


def at_usual_delta(checks: pd.DataFrame) -> pd.DataFrame:
    """The bounds at the δ that is nearest to the usual 5%."""
    deltas = checks["delta"].dropna()
    delta = deltas.iloc[(deltas - 0.05).abs().argmin()]
    rows = checks[(checks["delta"] == delta) & checks["statement"].isin(BOUNDS)]
    return by_family(rows).assign(delta=delta)


@figure(
    at_usual_delta,
    checks=CHECKS,
    title="How loose Cheng's bounds are",
    group="theorems",
    section="Cheng, §2 and §3",
    point="How far above the true distance are the bounds that hold?",
)
def cheng_bounds(table: pd.DataFrame) -> Drawing:
    plotted = (
        "Cheng's bounds on the distance from an estimate to the risk, each divided by the smallest "
        f"bound that would hold on {1 - table['delta'].max():.0%} of samples. A mark is one "
        "learner and sample size."
    )
    loosest = table.loc[table["statement"].isin(["Theorem 5", "Theorem 6"]), "right"]
    found = written(
        "These bounds never fail, but they are loose: at this level of confidence, Theorems 5 and "
        f"6 say nothing in {(loosest >= 1).sum()} of their {len(loosest)} settings.",
        holds=(table["left"] <= table["right"]).all() and (loosest >= 1).mean() > 0.5,
    )
    return Drawing(slack_plot(table, BOUNDS), f"{plotted} {found} {EXPLAINED}")


def worst_families(checks: pd.DataFrame) -> pd.DataFrame:
    """For each counterexample, every size of the setting that exceeds its bound most."""
    checks = checks.assign(statement=checks["statement"].fillna(checks["illustrates"]))
    lines = []
    for statement, (_, _, learner) in COUNTEREXAMPLES.items():
        own = (checks["statement"] == statement) & (checks["learner"] == learner)
        rows = by_family(checks[own & checks["m"].notna()])
        worst = rows.iloc[(rows["left"] / rows["right"]).round(6).argmax()]
        lines.append(rows[rows["family"] == worst["family"]].sort_values("m"))
    return pd.concat(lines)


@figure(
    worst_families,
    checks=CHECKS,
    title="Counterexamples to Cheng's statements",
    group="theorems",
    section="Cheng, §3 and §5",
    point="How does each of the statements that we refute fail?",
)
def cheng_counterexamples(table: pd.DataFrame) -> Drawing:
    figure, grid = panels(2, 2, aspect=1.0 if is_narrow() else 0.5, narrowest=1)
    for axes, (statement, (title, measured, _)) in zip(
        grid.flat, COUNTEREXAMPLES.items(), strict=True
    ):
        line = table[table["statement"] == statement]
        axes.loglog(line["m"], line["left"], "o-", color=COLOURS["risk"], label="true value")
        axes.loglog(line["m"], line["right"], color=COLOURS["bound"], label="claimed limit")
        log_x(axes, line["m"])
        low, high = axes.get_ylim()
        axes.set(title=title, ylabel=measured, ylim=(min(low, high / 30), high))
    figure.supxlabel("training rows")
    legend_above(figure)
    plotted = "Four quantities that Cheng bounds, each for a learner built to break its bound."
    details = (
        "A change is that from deleting one training row. The learners are a nearest neighbour on "
        "two possible rows (Theorem 7 and §5), one that memorises its rows (Theorem 9a), and "
        "stochastic gradient descent with one informative row (Theorem 11). For Theorem 7 the "
        "limit is the mean change in loss, which the theorem takes to control the largest."
    )
    largest = table.sort_values("m").groupby("statement").tail(1)
    found = written(
        "In every panel the true value, which is computed exactly, exceeds the limit.",
        holds=(largest["left"] > largest["right"]).all(),
    )
    return Drawing(figure, f"{plotted} {found} {details}")


def bagged_and_single(checks: pd.DataFrame) -> pd.DataFrame:
    sides = ["single", "single_stderr", "left", "left_stderr", "right"]
    return checks.loc[checks["statement"] == BAGGED.label, ["dataset", "m", "samples", *sides]]


@figure(
    bagged_and_single,
    checks="cheng_trees",
    title="One tree and bagged trees",
    group="stability",
    section="Cheng, §5",
    point="Does averaging many trees make them less sensitive to one training row?",
)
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
        axes.set_title(label(str(dataset)))
    figure.supxlabel("training rows")
    figure.supylabel("mean squared change")
    legend_above(figure)
    caption = (
        "The mean squared change in a prediction when one training row is deleted. It is "
        f"{about(table['single'] / table['left'])} times as large for one tree as for bagged "
        "trees, which predict by the share of votes among trees grown on halves of the sample. The "
        "guarantee is Theorem 8 of Soloff, Barber and Willett. Bands are 95% confidence intervals."
    )
    return Drawing(figure, caption)


TITANIC_ROWS = 891


@study_findings(trees="cheng_trees", sgd="cheng_sgd")
def findings(trees: pd.DataFrame, sgd: pd.DataFrame) -> Findings:
    seeds = sgd.loc[sgd["statement"] == THEOREM_11_ONE_SEED.label, "seeds_violating"]
    least = theorem_6(TITANIC_ROWS, 1, 1.0)
    passages = {
        "cheng_on_titanic": written(
            f"On Titanic's {TITANIC_ROWS} rows, Theorem 6 allows an error rate to be off by "
            f"{least:.2f} even for the simplest class of models, so it says nothing about Cheng's "
            "own experiment.",
            holds=least >= 1,
        ),
        "cheng_bagging": _bagging(trees[trees["statement"] == BAGGED.label]),
        "cheng_seeds": "The corrected Theorem 11 bounds an average over runs. It does not bound "
        f"each run: in our worst setting, {seeds.max():.0%} of them exceed it.",
    }
    return Findings(passages)


def _bagging(rows: pd.DataFrame) -> str:
    last = rows[rows["dataset"] == rows["dataset"].iloc[0]].nlargest(1, "m").iloc[0]
    factor = last["single"] / last["left"]
    error = math.hypot(last["single_stderr"] / last["single"], last["left_stderr"] / last["left"])
    return written(
        f"Bagging steadies the share of trees that vote for a class. On {last['m']:g} rows of "
        f"{label(last['dataset'])}, the mean squared effect of deleting a row on that share is "
        f"about {Estimate(factor, factor * error).brief()} times smaller than on a single tree.",
        holds=factor * (1 - 2 * error) > 1,
    )
