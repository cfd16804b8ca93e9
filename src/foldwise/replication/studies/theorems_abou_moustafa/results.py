"""Theorem 4 of Abou-Moustafa and Szepesvári, its steps and its repair, against the truth."""

import pandas as pd

from foldwise.display.theme import BLACK, COLOURS, GREY, Drawing, legend_above, panels
from foldwise.replication.slack import EXPLAINED, slack_plot
from foldwise.replication.statement import ABOU_MOUSTAFA
from foldwise.replication.verdicts import judge
from foldwise.simulation.findings import Findings, Headline, about, label, written
from foldwise.simulation.study import figure, study_findings
from foldwise.simulation.tables import estimate_in

SECTION = "Abou-Moustafa and Szepesvári, §5"
PRINTED, ADMISSIBLE, REPAIRED = "Theorem 4", "Theorem 4, admissible a", "Theorem 4 repaired"


def rows_of(checks: pd.DataFrame, statement: str) -> pd.DataFrame:
    return checks[checks["statement"] == statement]


def at_largest_delta(checks: pd.DataFrame) -> pd.DataFrame:
    """Rows at the largest δ, and those that have none."""
    return checks[~(checks["delta"] < checks["delta"].max())]


def penalty_sweep(coins: pd.DataFrame) -> pd.DataFrame:
    """Theorem 4 and its repair for the shrunk mean, at one size: the largest that is exact."""
    rows = at_largest_delta(coins)
    rows = rows[rows["statement"].isin([PRINTED, ADMISSIBLE, REPAIRED]) & (rows["k"] > 2)]
    rows = rows[(rows["learner"] == "mean") & (rows.get("penalty", 0) > 0)]
    if rows.empty:
        raise ValueError("coin_checks needs the rule 'mean' with a penalty, at some k of 3 or more")
    chosen = rows.assign(exact=rows["left_stderr"] == 0).sort_values(["exact", "n"]).iloc[-1]
    size = ["p", "n", "k"]
    return rows[(rows[size] == chosen[size]).all(axis=1)].sort_values("penalty")


def plain_mean(coins: pd.DataFrame) -> pd.DataFrame:
    """The sample mean, on the coin of `penalty_sweep`."""
    p = penalty_sweep(coins)["p"].iloc[0]
    return coins[(coins["learner"] == "mean") & (coins["p"] == p) & coins["penalty"].isna()]


TRUTH = {"label": "true distance", "color": BLACK, "marker": "o"}
AS_PRINTED = {"label": "Theorem 4 as printed", "color": COLOURS["bound"], "marker": "x"}
REPAIR = {"label": "Theorem 4 repaired", "color": COLOURS["repaired_bound"], "marker": "s"}
SIDES = ["statement", "setting", "left", "left_stderr", "right", "right_stderr"]


def bound_rows(learners: pd.DataFrame) -> pd.DataFrame:
    rows = at_largest_delta(learners).assign(source="real learners")
    columns = [*SIDES, "source", "learner", "dataset", "n", "k", "delta"]
    return rows.loc[rows["statement"].isin([PRINTED, REPAIRED]), columns]


@figure(
    bound_rows,
    learners="learner_checks",
    title="Theorem 4 and its repair",
    group="theorems",
    section=f"{SECTION}.2",
    point="How near does the main bound come to the true distance for ordinary learners?",
)
def tail_bounds(table: pd.DataFrame) -> Drawing:
    printed, repaired = rows_of(table, PRINTED), rows_of(table, REPAIRED)
    pairs = list(dict.fromkeys(zip(table["learner"], table["dataset"], strict=True)))
    sizes = list(table.groupby(["n", "k"], sort=False))
    figure, grid = panels(
        1, len(sizes), lines=1.4 * len(pairs), narrowest=22, sharex=True, sharey=True
    )
    for axes, ((n, k), part) in zip(grid.flat, sizes, strict=True):
        for statement, side, style in (
            (REPAIRED, "left", TRUTH),
            (REPAIRED, "right", REPAIR),
            (PRINTED, "right", AS_PRINTED),
        ):
            rows = rows_of(part, statement)
            places = list(map(pairs.index, zip(rows["learner"], rows["dataset"], strict=True)))
            axes.errorbar(rows[side], places, xerr=2 * rows[f"{side}_stderr"], ls="", **style)
        axes.grid(axis="y", linewidth=0.3)
        axes.axvline(1, color=BLACK, linewidth=0.6, linestyle=":", label="largest possible error")
        axes.set(xscale="log", title=f"{n:,.0f} rows, {k:.0f} folds")
    names = [f"{label(learner)} on {label(dataset)}" for learner, dataset in pairs]
    grid[0, 0].set_yticks(range(len(pairs)), names)
    grid[0, 0].set_ylim(len(pairs) - 0.5, -0.5)
    for axes in grid.flat:
        axes.tick_params(axis="y", labelsize="small")
    figure.supxlabel("distance to the risk")
    legend_above(figure)
    plotted = (
        "Two bounds on the distance from cross-validation to the risk, and the true distance: the "
        f"distance that {1 - repaired['delta'].max():.0%} of samples stay within."
    )
    found = written(
        "As printed, Theorem 4 always exceeds the largest possible error, and so says nothing. "
        f"Its repair is {about(repaired['right'] / repaired['left'])} times the true distance.",
        holds=(printed["right"] >= 1).all(),
    )
    details = "A squared loss is capped and scaled to be at most 1. Bars are ± 2 standard errors."
    return Drawing(figure, f"{plotted} {found} {details}")


TERMS = {
    "Lemma 3": "Lemma 3: spread\nof the estimate",
    "Lemma 5": "Lemma 5: spread\nof the risk",
    "Lemma 6": "Lemma 6: bias\nof the estimate",
}


def step_rows(coins: pd.DataFrame, learners: pd.DataFrame) -> pd.DataFrame:
    """The three terms at the largest δ, each row with its `source`."""
    tables = {"coins": coins, "real learners": learners}
    both = pd.concat(at_largest_delta(rows).assign(source=name) for name, rows in tables.items())
    both = both[both["statement"].isin(TERMS)].reset_index(drop=True)
    return both[[*SIDES, "source", "delta"]].assign(outcome=judge(both)["outcome"])


@figure(
    step_rows,
    coins="coin_checks",
    learners="learner_checks",
    title="The three terms of Theorem 4",
    group="theorems",
    section=f"{SECTION}.1",
    point="Which of the three bounds that add up to the main theorem is at fault?",
)
def three_terms(table: pd.DataFrame) -> Drawing:
    plotted = (
        "The three bounds that Theorem 4 adds up, each divided by its true value. They limit how "
        "far the estimate strays from its mean, how far the risk strays from its mean, and how far "
        "the two means lie apart."
    )
    details = (
        "A mark is one learner and sample size, and the two spreads are taken at "
        f"{1 - table['delta'].max():.0%} confidence."
    )
    failing = table[table["outcome"] == "violated"]
    of_order = rows_of(failing, "Lemma 5")["setting"].str.contains("last row")
    found = written(
        "Lemma 3 fails for very stable learners, Lemma 5 only for one that predicts its last row's "
        "label, and Lemma 6 never.",
        holds=set(failing["statement"]) == {"Lemma 3", "Lemma 5"} and of_order.all(),
    )
    return Drawing(slack_plot(table, TERMS), f"{plotted} {found} {details} {EXPLAINED}")


def counterexample_rows(coins: pd.DataFrame, rates: pd.DataFrame) -> pd.DataFrame:
    """The plotted counterexample to Theorem 4, then those to Lemma 2 and to §6's misprint."""
    mean, sizes = plain_mean(coins), ["p", "n", "k"]
    lemmas = [rows_of(mean, "Equation 10"), rows_of(mean, "Lemma 2 repaired").query("q == 0.5")]
    sweep = penalty_sweep(coins)[[*SIDES, "failure", "failure_stderr", *sizes, "penalty", "delta"]]
    points = rates[rates["claimed"].notna() & (rates["folds"] == "k = n")]
    return pd.concat(
        [
            sweep,
            *(rows[[*SIDES, *sizes]] for rows in lemmas),
            points[["p", "size", "value", "stderr", "claimed"]],
        ]
    )


@figure(
    counterexample_rows,
    coins="coin_checks",
    rates="rate_checks",
    title="A counterexample to Theorem 4",
    group="theorems",
    section=f"{SECTION}.2",
    point="What becomes of the main bound as a learner is made ever more stable?",
)
def counterexamples(table: pd.DataFrame) -> Drawing:
    figure, ((bounds, failures),) = panels(1, 2, aspect=0.7, narrowest=22)
    printed, repaired = rows_of(table, ADMISSIBLE), rows_of(table, REPAIRED)
    first = repaired.iloc[0]
    for rows, style in ((printed, AS_PRINTED), (repaired, REPAIR)):
        bounds.loglog(rows["penalty"], rows["right"], **style)
        failures.semilogx(rows["penalty"], rows["failure"], **style)
    bounds.plot(repaired["penalty"], repaired["left"], **TRUTH)
    bounds.set_ylabel("distance to the risk")
    failures.axhline(first["delta"], color=GREY, linestyle=":", label="allowed chance")
    failures.set_ylabel("chance that the bound fails")
    failures.yaxis.set_major_formatter("{x:.0%}")
    for axes in (bounds, failures):
        axes.set_xlabel("penalty (larger is more stable)")
        axes.xaxis.set_major_formatter("{x:g}")
    legend_above(figure)
    plotted = (
        "Two bounds on the distance from cross-validation to the risk (first panel), and how often "
        f"each fails (second). The true distance is the distance that {1 - first['delta']:.0%} of "
        "samples stay within."
    )
    details = (
        f"The learner predicts a coin that shows heads with chance {first['p']:g}, by the share of "
        f"heads in {first['n']:,.0f} flips, divided by one plus a penalty. The loss is squared, "
        f"and there are {first['k']:,.0f} folds. All values are exact, and Theorem 4 has the best "
        "free parameters that its proof allows."
    )
    found = written(
        "As the learner grows more stable, Theorem 4 falls below the noise of the test rows, and "
        f"fails up to {printed['failure'].max():.0%} of the time. The repair keeps its promise.",
        holds=printed["failure"].max() > first["delta"] >= repaired["failure"].max(),
    )
    return Drawing(figure, f"{plotted} {found} {details}")


@study_findings(
    verdicts="verdicts", coins="coin_checks", learners="learner_checks", rates="rate_checks"
)
def findings(
    verdicts: pd.DataFrame, coins: pd.DataFrame, learners: pd.DataFrame, rates: pd.DataFrame
) -> Findings:
    repair = _repair_rows(learners)
    ours = verdicts[verdicts["paper"] == ABOU_MOUSTAFA].set_index("statement")["verdict"]
    passages = {
        "theorems_summary": _summary(ours, _counterexample(coins), repair),
        "theorems_consistency": _consistency(ours, rates),
        "theorems_slack": _slack(repair),
    }
    headlines = {
        f"verdict_{name.lower().replace(' ', '_')}": Headline(ours[name])
        for name in ("Lemma 2", "Lemma 6", PRINTED, REPAIRED)
    }
    for learner, rows in repair[repair["learner"].isin(["ridge", "knn"])].groupby("learner"):
        worst = rows.loc[rows["factor"].idxmax()]
        headlines[f"repair_{learner}"] = Headline.of(estimate_in(worst, "factor"))
    headlines["theorem_4_failure"] = Headline.of(estimate_in(_counterexample(coins), "failure"))
    return Findings(passages, headlines)


def _summary(verdicts: pd.Series, worst: pd.Series, repair: pd.DataFrame) -> str:
    return written(
        "Abou-Moustafa and Szepesvári claim that a model's stability alone limits how far k-fold "
        "cross-validation can be from its risk. That is false, because their proof forgets that "
        f"test rows are noisy. For a very stable model their bound fails {worst['failure']:.0%} of "
        f"the time, where it promises {worst['delta']:.0%}. For ordinary models it exceeds the "
        "largest possible error, and so says nothing. With a term for the noise the idea is sound: "
        f"our repaired bound holds, and with {about(repair['k'])} folds it is "
        f"{about(repair['factor'])} times the distance that cross-validation really keeps within.",
        holds=(verdicts[PRINTED], verdicts[REPAIRED]) == ("refuted", "holds")
        and (repair["printed"].dropna() >= 1).all(),
    )


def _consistency(verdicts: pd.Series, rates: pd.DataFrame) -> str:
    fixed = "Section 5 consistency, fixed k"
    points = rates[(rates["point_of"] == fixed) & (rates["learner"] == "last_row")]
    few, many = points.sort_values("size").iloc[[0, -1]].to_dict("records")
    found = verdicts[[fixed, f"{fixed}, symmetric", "Section 5 consistency, k = n"]]
    return written(
        "For the learner that predicts its last row's label, the true distance is "
        f"{few['value']:.2f} on {few['size']:,.0f} rows, and still {many['value']:.2f} on "
        f"{many['size']:,.0f}. That is with {few['folds']} folds, on a coin that shows heads with "
        f"chance {few['p']:g}. The error does vanish for our symmetric learners, and with "
        "leave-one-out for this one too.",
        holds=list(found) == ["refuted", "holds", "holds"],
    )


def _counterexample(coins: pd.DataFrame) -> pd.Series:
    return rows_of(penalty_sweep(coins), ADMISSIBLE).nlargest(1, "failure").iloc[0]


def _repair_rows(learners: pd.DataFrame) -> pd.DataFrame:
    rows = at_largest_delta(learners)
    repair = rows_of(rows, REPAIRED).set_index("setting")
    factor = repair["right"] / repair["left"]
    shares = [(repair[f"{side}_stderr"] / repair[side]) ** 2 for side in ("left", "right")]
    return repair.assign(
        factor=factor,
        factor_stderr=factor * sum(shares) ** 0.5,
        printed=rows_of(rows, PRINTED).set_index("setting")["right"],
    )


def _slack(repair: pd.DataFrame) -> str:
    exponential = repair.filter(["part_a", "part_b"]).min(axis=1) / repair["left"]
    return (
        f"For real learners, {about(repair['k'])} folds and {1 - repair['delta'].max():.0%} "
        "confidence, the repair is "
        f"{about(repair['factor'])} times the true distance, with estimated coefficients plugged "
        f"in. Parts A and B alone would give {about(exponential)} times."
    )
