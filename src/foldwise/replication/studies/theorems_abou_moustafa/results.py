"""Theorem 4 of Abou-Moustafa and Szepesvári, its steps and its repair, against the truth."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from foldwise.display.theme import (
    BLACK,
    BLUE,
    COLOURS,
    GREY,
    Drawing,
    legend_above,
    panels,
)
from foldwise.replication.statement import ABOU_MOUSTAFA
from foldwise.replication.verdicts import evidence_table, judge
from foldwise.simulation.findings import Findings, Headline, about, label, listed
from foldwise.simulation.study import figure, study_findings
from foldwise.simulation.tables import estimate_in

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


BOUNDS = {
    PRINTED: ("as printed", COLOURS["bound"], "x"),
    REPAIRED: ("repaired", COLOURS["repaired_bound"], "s"),
}
SOURCES = {"coins": (GREY, "o"), "real learners": (BLUE, "^")}
SIDES = ["statement", "setting", "left", "left_stderr", "right", "right_stderr"]
# A left side below this is 0 but for rounding.
ZERO = 1e-12


def bound_rows(coins: pd.DataFrame, learners: pd.DataFrame) -> pd.DataFrame:
    both = _stacked(coins, learners)
    columns = [*SIDES, "source", "learner", "dataset", "n", "k", "delta"]
    return both.loc[both["statement"].isin(BOUNDS), columns]


@figure(bound_rows, coins="coin_checks", learners="learner_checks")
def tail_bounds(table: pd.DataFrame) -> Drawing:
    coins, learners = (table[table["source"] == source] for source in SOURCES)
    figure, ((left, right),) = panels(1, 2, aspect=0.95, narrowest=22)
    repaired = learners[learners["statement"] == REPAIRED]
    places = pd.Series(np.arange(len(repaired)), repaired["setting"])
    _with_errors(left, repaired, "left", places, "true quantile", BLACK, "o")
    for statement, (name, colour, marker) in BOUNDS.items():
        _with_errors(left, rows_of(learners, statement), "right", places, name, colour, marker)
        _against(right, rows_of(coins, statement), _floor(coins), colour, marker)
    names = [
        f"{label(row.learner)}, {label(row.dataset)}, {row.n:.0f}/{row.k:.0f}"
        for row in repaired.itertuples()
    ]
    left.set_yticks(places, names, fontsize="small")
    left.invert_yaxis()
    left.grid(axis="y", linewidth=0.3)
    left.axvline(1, color=GREY, linewidth=0.6)
    left.set(xscale="log", xlabel="|CV − R(h)|", title="Real learners")
    right.axhline(1, color=GREY, linewidth=0.6)
    _diagonal(right, "true quantile", "bound", "Coins", _floor(coins))
    legend_above(figure)
    vacuous = [(rows_of(learners, name)["right"] >= 1).sum() or "none" for name in BOUNDS]
    caption = (
        f"On real learners, Theorem 4 says nothing in {vacuous[0]} of {len(repaired)} settings, "
        f"and its repair in {vacuous[1]}. Both bound the {1 - repaired['delta'].max():.0%} "
        "quantile of |CV − R(h)|. Real learners are labelled by rows/folds, with bars of two "
        "standard errors. Coins: one mark for each learner and size; a mark under the diagonal is "
        "a bound that fails. A bound beyond the grey line at 1 says nothing. A triangle on the "
        "lower edge is a bound below the panel: for a constant learner, Theorem 4 tends to 0."
    )
    return Drawing(figure, caption)


V_DEL = r"$V_\mathrm{del}$"
TERMS = {
    "Theorem 1": ("Efron–Stein", "Var CV", "E V"),
    "Corollary 1": ("its removal form", "E V", f"E {V_DEL}"),
    "Equation 10": (f"{V_DEL} by β", f"E {V_DEL}", "k β₂²(n − m, m)"),
    "Lemma 3": ("term I", "quantile of |CV − E CV|", "bound"),
    "Lemma 5, symmetric": ("term II", "quantile of |R(h) − E R(h)|", "bound"),
    "Lemma 6": ("term III", "|E R(h) − E CV|", "β₂(n, m)"),
}


def step_rows(coins: pd.DataFrame, learners: pd.DataFrame) -> pd.DataFrame:
    both = _stacked(coins, learners)
    both = both[both["statement"].isin([*TERMS, "Lemma 5"])].reset_index(drop=True)
    return both[[*SIDES, "source", "delta"]].assign(outcome=judge(both)["outcome"])


@figure(step_rows, coins="coin_checks", learners="learner_checks")
def three_terms(table: pd.DataFrame) -> Drawing:
    figure, axes = panels(2, 3, aspect=0.95)
    for panel, (statement, (title, *names)) in zip(axes.flat, TERMS.items(), strict=True):
        title = f"{statement.split(',')[0]}: {title}"
        own = table[table["statement"].isin([statement, statement.split(",")[0]])]
        violated = own["outcome"] == "violated"
        for name, style in SOURCES.items():
            _against(panel, own[~violated & (own["source"] == name)], _floor(own), *style, name)
        _against(panel, own[violated], _floor(own), COLOURS["bound"], "x", "violations")
        _diagonal(panel, names[0], names[1], title, _floor(own))
    legend_above(figure)
    failing = table.loc[table["outcome"] == "violated", "statement"].unique()
    caption = (
        "Of the steps that lead to Theorem 4, we refute "
        f"{listed(failing) if len(failing) else 'none'}. A mark is a setting. Each step claims "
        "that the marks lie on or above the diagonal, and red marks violate it. Those of Lemma 5 "
        "are for the learner that predicts its last y; all other learners are symmetric. The first "
        "three steps bound the variance of CV, and the others terms I, II and III of equation 6, I "
        f"and II at δ = {table['delta'].max():g}. A triangle on the lower edge is a bound below "
        "the panel, such as 0. A left side of 0 is not drawn. Bars are two standard errors."
    )
    return Drawing(figure, caption)


def counterexample_rows(coins: pd.DataFrame, rates: pd.DataFrame) -> pd.DataFrame:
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


@figure(counterexample_rows, coins="coin_checks", rates="rate_checks")
def counterexamples(table: pd.DataFrame) -> Drawing:
    figure, ((bounds, failures), (deletion, rate)) = panels(2, 2, aspect=0.6, narrowest=22)
    sweep = table[table["statement"].isin([ADMISSIBLE, REPAIRED])]
    first = sweep.iloc[0]
    for statement, (name, colour, marker) in zip(
        [ADMISSIBLE, REPAIRED], BOUNDS.values(), strict=True
    ):
        rows = rows_of(sweep, statement)
        bounds.loglog(rows["penalty"], rows["right"], color=colour, marker=marker, label=name)
        failures.semilogx(rows["penalty"], rows["failure"], color=colour, marker=marker)
    bounds.plot(rows["penalty"], rows["left"], "o-", color=BLACK, label="true quantile")
    bounds.set(title="a. Theorem 4", xlabel="penalty λ", ylabel="|CV − R(h)|")
    failures.axhline(first["delta"], color=GREY, linestyle=":")
    failures.set(title="b. Theorem 4", xlabel="penalty λ", ylabel="chance that the bound fails")

    lemmas = [rows_of(table, "Equation 10"), rows_of(table, "Lemma 2 repaired")]
    for rows, (_, colour, marker) in zip(lemmas, BOUNDS.values(), strict=True):
        deletion.loglog(rows["n"] / rows["k"], rows["left"] / rows["right"], marker, color=colour)
    deletion.axhline(1, color=GREY, linestyle=":")
    deletion.set(title="c. Lemma 2", xlabel="rows in a fold, m", ylabel=f"E {V_DEL} over its bound")

    points = table[table["claimed"].notna()]
    for (p, rows), style in zip(points.groupby("p"), ("o-", "^--"), strict=True):
        rate.loglog(rows["size"], rows["value"], style, color=BLACK)
        end = rows.iloc[-1][["size", "value"]].to_list()
        rate.annotate(f"  p = {p:g}", end, va="center", fontsize="small")
    rate.plot(rows["size"], rows["claimed"], "x-", color=COLOURS["bound"])
    rate.set(title="d. §6, the sample mean", xlabel="rows, n", ylabel="|CV − R(h)|")
    rate.set_xlim(right=points["size"].max() * 8)
    legend_above(figure)
    caption = (
        f"Theorem 4 can fail {rows_of(sweep, ADMISSIBLE)['failure'].max():.0%} of the time. "
        "The data are coin flips, under squared loss. a, b: the sample mean over 1 + λ, at "
        f"p = {first['p']:g}, n = {first['n']:.0f}, k = {first['k']:.0f}, with the best a that the "
        "proof allows; a bound may fail with "
        f"chance δ = {first['delta']:g} (dotted). c: the plain sample mean at several n and k; a "
        "ratio over 1 (dotted) breaks equation 10. d: leave-one-out against the rate of §6 as "
        "printed, which we take for a misprint. Values are exact where their standard error in the "
        "figure's table is 0."
    )
    return Drawing(figure, caption)


def _stacked(coins: pd.DataFrame, learners: pd.DataFrame) -> pd.DataFrame:
    """Both tables at their largest δ, each row with its `source`."""
    tables = zip(SOURCES, (coins, learners), strict=True)
    return pd.concat([at_largest_delta(table).assign(source=name) for name, table in tables])


def _floor(rows: pd.DataFrame) -> float:
    """The lower edge of a panel: a little below every left side, or else every right side."""
    drawn = rows[rows["left"] > ZERO]
    return max(drawn["left"].min(), drawn["right"].min()) / 5


def _against(
    panel: Axes, rows: pd.DataFrame, floor: float, colour: str, marker: str, name: str = ""
) -> None:
    """Each right side against its left."""
    rows = rows[rows["left"] > ZERO]
    shown, below = rows[rows["right"] >= floor], rows[rows["right"] < floor]
    if len(shown):
        errors = 2 * shown["right_stderr"], 2 * shown["left_stderr"]
        sides = shown["left"], shown["right"]
        panel.errorbar(*sides, *errors, marker, c=colour, label=name, mew=0.6, elinewidth=0.4)
    edge = np.full(len(below), floor)
    panel.plot(below["left"], edge, "v", color=colour, clip_on=False, in_layout=False)


def _with_errors(
    panel: Axes, rows: pd.DataFrame, side: str, places: pd.Series, *style: str
) -> None:
    name, colour, marker = style
    errors = 2 * rows[f"{side}_stderr"]
    lines = places[rows["setting"]]
    panel.errorbar(rows[side], lines, xerr=errors, fmt=marker, color=colour, label=name)


def _diagonal(panel: Axes, left: str, right: str, title: str, floor: float) -> None:
    panel.set(xscale="log", yscale="log", xlabel=left, ylabel=right, title=title)
    panel.autoscale_view()
    panel.set_ylim(bottom=floor)
    panel.autoscale(False)
    panel.plot([ZERO, 1e6], [ZERO, 1e6], color=BLACK, linewidth=0.6)


@study_findings(verdicts="verdicts", coins="coin_checks", learners="learner_checks")
def findings(verdicts: pd.DataFrame, coins: pd.DataFrame, learners: pd.DataFrame) -> Findings:
    repair = _repair_rows(learners)
    passages = {
        "theorems_summary": _summary(verdicts, coins, repair),
        "theorems_evidence": evidence_table(verdicts[verdicts["paper"] == ABOU_MOUSTAFA]),
        "theorems_slack": _slack(repair),
    }
    ours = verdicts[verdicts["paper"] == ABOU_MOUSTAFA].set_index("statement")["verdict"]
    headlines = {
        f"verdict_{name.lower().replace(' ', '_')}": Headline(ours[name])
        for name in ("Lemma 2", "Lemma 6", PRINTED, REPAIRED)
    }
    headlines["theorems_refuted"] = Headline("; ".join(ours.index[ours == "refuted"]))
    for learner, rows in repair[repair["learner"].isin(["ridge", "knn"])].groupby("learner"):
        worst = rows.loc[rows["factor"].idxmax()]
        headlines[f"repair_{learner}"] = Headline.of(estimate_in(worst, "factor"))
    headlines["theorem_4_failure"] = Headline.of(estimate_in(_counterexample(coins), "failure"))
    return Findings(passages, headlines)


def _summary(verdicts: pd.DataFrame, coins: pd.DataFrame, repair: pd.DataFrame) -> str:
    ours = verdicts[verdicts["paper"] == ABOU_MOUSTAFA].set_index("statement")["verdict"]
    worst = _counterexample(coins)
    share = (repair["printed"] >= 1).mean()
    vacuous = (
        "was larger than any possible error in every setting, so it says nothing"
        if share == 1
        else f"is larger than any possible error in {share:.0%} of settings"
    )
    return (
        "The first paper's main theorem, which limits how far cross-validation can be from a "
        f"stable model's risk, {_is(ours[PRINTED])}. It forgets that test rows are noisy, so in a "
        f"constructed case it fails {worst['failure']:.0%} of the time where {worst['delta']:.0%} "
        f"is promised. For ordinary models its limit {vacuous}. The authors mended the flaw "
        "in 2019 for leave-one-out. Our repair mends it for any number of folds, and "
        f"{_is(ours[REPAIRED])}."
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
        f"On real learners the repair is {about(repair['factor'])} times the true "
        f"{1 - repair['delta'].max():.0%} quantile of the error, with estimated coefficients "
        f"plugged in. Without part C it would be {about(exponential)} times."
    )


def _is(verdict: str) -> str:
    return verdict if verdict == "holds" else f"is {verdict}"
