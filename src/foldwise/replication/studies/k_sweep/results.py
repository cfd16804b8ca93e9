"""How the error of the k-fold estimate depends on k and repeats, and how many folds suffice."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from scipy import stats

from foldwise.display.theme import (
    BLACK,
    BROWN,
    COLOURS,
    GREY,
    LEARNER_STYLES,
    PURPLE,
    SKY,
    Drawing,
    confidence_band,
    legend_above,
    log_x,
    panels,
)
from foldwise.display.wording import listed
from foldwise.inference.choose_k import MORE_REPEATS, USUAL
from foldwise.replication.studies.k_sweep.run import DELTA, REPEATED, RIVAL
from foldwise.replication.studies.k_sweep.summary import (
    CHOSEN,
    NEAR_BEST,
    SETTING,
    by_plan,
    extremes,
    median,
    plan_name,
    shown_good_k,
    smallest_good_k,
    worst,
)
from foldwise.simulation.findings import (
    Findings,
    Headline,
    about,
    change,
    in_a_sentence,
    label,
    span,
    the_data,
    written,
)
from foldwise.simulation.study import figure, study_findings
from foldwise.simulation.tables import estimate_in
from foldwise.uncertainty import Estimate, t_95

CORRECTED = {"linestyle": "--", "marker": "^"}
ERRORS: dict[str, dict[str, Any]] = {
    "spread": {"label": "spread", "color": COLOURS["cv"], "marker": "o"},
    "corrected_spread": {"label": "spread, corrected", "color": SKY, **CORRECTED},
    "bias": {"label": "bias", "color": BROWN, "marker": "s"},
    "corrected_bias": {"label": "bias, corrected", "color": PURPLE, **CORRECTED},
}
TAILS: dict[str, dict[str, Any]] = {
    "theorem_4": {"label": "Theorem 4 as printed", "color": COLOURS["bound"], "marker": "x"},
    "repaired": {"label": "Theorem 4 repaired", "color": COLOURS["repaired_bound"], "marker": "s"},
    "tail": {"label": "true distance", "color": BLACK, "marker": "o"},
}
# A panel's height over its width, where so few share the page.
ASPECTS = {1: 0.4, 2: 0.65}
SECTION = "Abou-Moustafa and Szepesvári, §6"


def single_runs(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[summary["rule"] == "fixed"]


@figure(
    single_runs,
    summary="k_sweep_summary",
    title="The error against the number of folds",
    group="k_sweeps",
    section=SECTION,
    point="How many folds are enough?",
)
def k_sweep(table: pd.DataFrame) -> Drawing:
    learners = list(table.groupby("learner", sort=False))
    sources = [key for key, _ in table.groupby(["dataset", "n"], sort=False)]
    styles = dict(zip(sources, cycle(LEARNER_STYLES)))
    aspect = ASPECTS.get(len(learners), 0.85)
    figure, grid = panels(1, len(learners), aspect=aspect, sharey=True)
    for axes, (learner, own) in zip(grid.flat, learners, strict=True):
        axes.axhspan(1, NEAR_BEST, color=GREY, alpha=0.25, linewidth=0)
        for (dataset, n), line in own.groupby(["dataset", "n"], sort=False):
            colour, marker = styles[dataset, n]
            look = {
                "color": colour,
                "marker": marker,
                "label": f"{label(str(dataset))}, {n:,} rows",
            }
            values = line["k"], line["ratio"], line["ratio_stderr"]
            confidence_band(axes, *values, draws=line["repetitions"], log=True, **look)
        landmarks = own["k"].isin([2, USUAL[0], *own["n"]])
        log_x(axes, own.loc[landmarks, "k"] if len(learners) > 2 else own["k"])
        axes.set_title(label(str(learner)), parse_math=False)
    ticks = [1, 1.5, 2, 3, 4, 6, 10, 30, 100]
    low, high = grid[0, 0].get_ylim()
    grid[0, 0].set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    grid[0, 0].set_ylim(max(low, 0.9), high)
    figure.supxlabel("number of folds k")
    figure.supylabel("error relative to the best k")
    legend_above(figure, 3)
    usual = table.loc[table["k"] <= USUAL[0], "k"].max()
    two, ten = (table.loc[table["k"] == k, "ratio"] for k in (2, usual))
    caption = (
        "The error of the k-fold estimate, its root mean squared distance from the risk, relative "
        f"to that of the best number of folds. The grey strip is within {NEAR_BEST - 1:.0%} of the "
        f"best. In the settings shown, two folds have up to {two.max():.1f} times the least error, "
        f"and {usual} folds up to {ten.max():.1f} times. {_how_measured(table)}"
    )
    return Drawing(figure, caption)


@figure(
    single_runs,
    summary="k_sweep_summary",
    title="Bias, spread and Burman's correction",
    group="k_sweeps",
    section=SECTION,
    point="What do few folds lose through bias, and can Burman's correction win it back?",
)
def k_bias(table: pd.DataFrame) -> Drawing:
    """The first data set and size of the table."""
    source = table[["dataset", "n"]]
    table = table[(source == source.iloc[0]).all(axis=1)]
    figure, parts = _setting_panels(table)
    for axes, part in parts:
        _lines(axes, part, ERRORS)
        axes.axhline(0, color=BLACK, linewidth=0.4, zorder=0)
    figure.supxlabel("number of folds k")
    figure.supylabel(f"estimate − risk, in {label(table['loss'].iloc[0])}")
    legend_above(figure)
    two = table[table["k"] == 2]
    caption = (
        "The mean (bias) and standard deviation (spread) of the k-fold estimate less the risk. "
        f"With two folds the bias is {about(two['bias'])}, and the spread "
        f"{about(two['spread'])}."
    )
    if "corrected_ratio" in two and two["corrected_ratio"].notna().all():
        factors = [
            f"{row['corrected_ratio']:.1f} for {in_a_sentence(row['learner'])}"
            for _, row in two.iterrows()
        ]
        caption += (
            " Burman's correction estimates the bias from the same fits, and subtracts it. That "
            f"multiplies the root mean squared error of two folds by {listed(factors)}."
        )
    return Drawing(figure, f"{caption} {_how_measured(table)}")


def _how_measured(table: pd.DataFrame) -> str:
    last = "The last k is leave-one-out."
    if "pairs" in table:
        last = (
            "This score compares rows within a fold, and the last k stands for leaving out pairs."
        )
    return (
        f"{last} Bands are 95% Monte Carlo intervals over {span(table['repetitions'], ',d')} "
        f"samples. Where the risk is not exact, it is measured on at most "
        f"{table['test_rows'].max():,} rows, whose noise adds to the error at every k."
    )


def with_bounds(summary: pd.DataFrame, bounds: pd.DataFrame) -> pd.DataFrame:
    """The settings that have bounds; all of them, if none has."""
    table = single_runs(summary).merge(bounds, on=[*SETTING, "k"], how="left")
    has_bounds = table.groupby(SETTING)["repaired"].transform("count") > 0
    return table[has_bounds] if has_bounds.any() else table


@figure(
    with_bounds,
    summary="k_sweep_summary",
    bounds="k_bounds",
    title="The error's tail and its bounds",
    group="k_sweeps",
    section="Abou-Moustafa and Szepesvári, §5.2, Theorem 4",
    point="How near do Theorem 4 and our repair come to the true distance, at each k?",
)
def k_tails(table: pd.DataFrame) -> Drawing:
    figure, parts = _setting_panels(table)
    for axes, part in parts:
        _lines(axes, part, TAILS, log=True)
        axes.axhline(1, color=BLACK, linewidth=0.6, linestyle=":", label="largest possible error")
    figure.supxlabel("number of folds k")
    figure.supylabel("distance to the risk")
    legend_above(figure)
    caption = (
        "Two bounds on the distance from the k-fold estimate to the risk, and the true distance: "
        f"the distance that {1 - DELTA:.0%} of samples stay within."
    )
    if len(bounded := table.dropna(subset="theorem_4")):
        repaired = (table["repaired"] / table["tail"]).dropna()
        caption += (
            f" Theorem 4 allows a distance of {about(bounded['theorem_4'])}, for a loss of at most "
            f"1. Its repair is {about(repaired)} times the true distance."
        )
    caption += " Both have estimated coefficients, and Theorem 4 needs at least three folds."
    if unequal := sorted(set(table.loc[table["equal_folds"].eq(False), "k"])):
        ks = listed(map(str, unequal))
        caption += f" At k = {ks} the folds are unequal, which only the repair allows."
    return Drawing(figure, f"{caption} Bands are 95% Monte Carlo intervals.")


def _setting_panels(table: pd.DataFrame) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A column for each learner and a row for each data set and size.

    Returns the figure, and each panel with its part of the table. A panel's title names its
    setting in full, so that the grid can wrap, and close up where a setting is missing.
    """
    learners = list(table["learner"].unique())
    parts = [
        group[group["learner"] == learner]
        for _, group in table.groupby(["dataset", "n"], sort=False)
        for learner in learners
        if learner in set(group["learner"])
    ]
    rows = table.groupby(["dataset", "n"]).ngroups
    aspect = ASPECTS.get(len(learners), 1.0)
    if len(parts) == rows * len(learners):
        figure, grid = panels(rows, len(learners), aspect=aspect, sharey="row")
    else:
        figure, grid = panels(1, len(parts), aspect=aspect)
    for axes, part in zip(grid.flat, parts, strict=True):
        first = part.iloc[0]
        title = f"{label(first['learner'])}, {first['n']:,} rows\n{label(first['dataset'])}"
        axes.set_title(title, parse_math=False)
    return figure, list(zip(grid.flat, parts, strict=True))


def _lines(
    axes: Axes, part: pd.DataFrame, lines: dict[str, dict[str, Any]], log: bool = False
) -> None:
    log_x(axes, part["k"])
    for name, style in lines.items():
        if name in part and part[name].notna().any():
            values = part["k"], part[name], part[f"{name}_stderr"]
            confidence_band(axes, *values, draws=part["repetitions"], log=log, **style)


def good_k_by_cell(cells: pd.DataFrame) -> pd.DataFrame:
    table = smallest_good_k(cells, ["dimension", "penalty"])
    table["share"] = table["dimension"] / table["n"]
    table["k_label"] = table["k"].astype(str) + np.where(table["unsure"], "?", "")
    table["instability_label"] = table["instability"].map("{:.2g}".format)
    table["candidates"] = listed(map(str, sorted(cells["k"].unique())))
    return table


@figure(
    good_k_by_cell,
    cells="ridge_map",
    title="Where the number of folds matters",
    group="k_sweeps",
    section=SECTION,
    point="Does ridge regression need more folds where it is less stable?",
)
def ridge_map(table: pd.DataFrame) -> Drawing:
    table = table.assign(instability_label=table["instability_label"].map("{:g}".format))
    figure, grid = panels(1, 2, aspect=0.62, narrowest=22)
    shown = {
        "k": ("fewest folds that are enough", COLOURS["cv"]),
        "instability": ("instability", COLOURS["stability"]),
    }
    for axes, (name, (title, colour)) in zip(grid.flat, shown.items(), strict=True):
        values, texts = (
            table.pivot(index="penalty", columns="share", values=column)
            for column in (name, f"{name}_label")
        )
        shades = sns.light_palette(colour, as_cmap=True)
        sns.heatmap(
            values, annot=texts, fmt="", norm=LogNorm(), cmap=shades, cbar=False, lw=0.5, ax=axes
        )
        axes.set(title=title, xlabel="features per row", ylabel="penalty")
        axes.set_xticklabels([f"{share:.2g}" for share in values.columns], rotation=0)
        axes.set_yticklabels([f"{penalty:g}" for penalty in values.index], rotation=0)
    least_stable = table[table["instability"] >= table["instability"].quantile(0.8)]
    error = (table["instability_stderr"] / table["instability"]).max()
    caption = (
        "The fewest folds whose error is within 10% of the best, for ridge regression, and its "
        "instability, against its penalty (scikit-learn's alpha) and its number of features. Ten "
        f"folds or fewer are enough in {(table['k'] <= 10).sum()} of {len(table)} cells, and the "
        f"least stable fifth of the cells need {span(least_stable['k'], 'd')}. We tried "
        f"{table['candidates'].iloc[0]} folds, and a question mark means that two standard errors "
        "could change the answer. Instability is the root mean square effect on the loss of "
        "deleting one row, over the loss's standard deviation and times the root of the number of "
        f"rows; its standard error is at most {error:.0%}. Each cell has {table['draws'].min():,} "
        f"designs of {table['n'].max()} rows from the linear model with unit signal and noise, and "
        f"{table['responses'].min()} responses on each."
    )
    return Drawing(figure, caption)


PLANS = {plan_name(*plan): f"{plan[0]} folds, {plan[1]} repeats" for plan in REPEATED} | {
    CHOSEN: "as choose_k advises"
}


def plans_of_equal_cost(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[summary["rule"] != "fixed"]


@figure(
    plans_of_equal_cost,
    summary="k_choice_summary",
    title="Repeats, and choosing a plan",
    group="k_sweeps",
    section=SECTION,
    point="Does choosing folds and repeats from the data beat a fixed plan?",
)
def k_choice(table: pd.DataFrame) -> Drawing:
    plans = {name: rows for name, rows in by_plan(table).items() if name in PLANS}
    figure, grid = panels(lines=3.5 * len(plans))
    axes = grid[0, 0]
    for place, rows in enumerate(plans.values()):
        heights = place + np.linspace(-0.3, 0.3, len(rows) + 2)[1:-1]
        margins = t_95(rows["repetitions"]) * rows["over_ten_stderr"]
        look: dict[str, Any] = {"color": COLOURS["cv"], "ecolor": SKY, "elinewidth": 0.3}
        axes.errorbar(
            rows["over_ten"], heights, xerr=margins, fmt="o", ms=2, label="one setting", **look
        )
        middle = rows["over_ten"].median()
        axes.plot([middle], [place], "|", ms=18, mew=1.2, color=BLACK, label="median", zorder=3)
    axes.axvline(1, color=GREY, linewidth=0.6, zorder=0)
    axes.set_yticks(range(len(plans)), [PLANS[name] for name in plans])
    axes.set(xlabel="error relative to 10 folds", ylim=(len(plans) - 0.5, -0.5))
    legend_above(figure)
    medians = [
        f"{change(median(plans[name], 'over_ten'))} with {words}"
        for name, words in ((plan_name(*RIVAL), "five repeats of ten folds"), (CHOSEN, CHOSEN))
        if name in plans
    ]
    caption = (
        "The root mean squared error of three plans of 50 fits, and of the plan that foldwise's "
        "choose_k advises, relative to one run of 10 folds on the same samples. In the median "
        f"setting it is {listed(medians)}. Each dot is one of {len(plans[CHOSEN])} settings, with "
        "its 95% Monte Carlo interval."
    )
    return Drawing(figure, caption)


@study_findings(sweep="k_sweep_summary", summary="k_choice_summary", cells="ridge_map")
def findings(
    sweep: pd.DataFrame, summary: pd.DataFrame | None = None, cells: pd.DataFrame | None = None
) -> Findings:
    sweep = single_runs(sweep)
    passages, headlines = _burman(sweep) | _majority(sweep), {}
    if cells is not None:
        passages |= _ridge(cells)
    plans = {} if summary is None else by_plan(summary)
    if summary is None or not {plan_name(*USUAL), *PLANS} <= plans.keys():
        return Findings({"folds_learners": _learners(sweep)} | passages)
    passages |= {"folds_summary": _summary(plans), "folds_advice": _advice(plans)}
    passages |= _stability(single_runs(summary))
    for name, key in ((plan_name(5, 1), "5"), (plan_name(*USUAL), "10"), (CHOSEN, "chosen")):
        if name in plans:
            headlines[f"folds_worst_ratio_{key}"] = Headline.of(worst(plans[name], "ratio"))
    headlines["folds_median_chosen"] = Headline.of(median(plans[CHOSEN], "over_ten"))
    headlines["folds_median_over_rival"] = Headline.of(_over_rival(plans))
    return Findings(passages, headlines)


def _learners(sweep: pd.DataFrame) -> str:
    """For each setting, how many folds are enough, and how near they come."""
    paragraphs = []
    for _, part in sweep.groupby(SETTING, sort=False):
        good = shown_good_k(part)
        row = (good if len(good) else part[part["k"] <= USUAL[0]]).iloc[-1]
        folds = "leave-one-out" if row["k"] == row["n"] else f"{row['k']} folds"
        finding = "these samples do not settle how many folds are enough"
        if len(good):
            finding = f"no other number of folds beats {folds} by more than {NEAR_BEST - 1:.0%}"
        paragraphs.append(
            f"For {in_a_sentence(row['learner'])} on {row['n']:,} rows of "
            f"{the_data(row['dataset'])}, {finding}. With {folds}, the estimate typically misses "
            f"the risk by {estimate_in(row, 'rmse').brief()}."
        )
    return "\n\n".join(paragraphs)


def _summary(plans: dict[str, pd.DataFrame]) -> str:
    usual, repeated = plans[plan_name(*USUAL)], median(plans[plan_name(*RIVAL)], "over_ten")
    near, over_rival = (usual["ratio"] <= NEAR_BEST).sum(), _over_rival(plans)
    return written(
        f"Ten folds are a good default: in {near} of {len(usual)} settings their error was within "
        f"{NEAR_BEST - 1:.0%} of that of the best number of folds. Repeating them five times "
        f"typically lowers the error by {1 - repeated.value:.0%}. Choosing the folds and repeats "
        "from the data, as our `choose_k` does, typically gains nothing more.",
        holds=near > 0.75 * len(usual)
        and repeated.value < 1
        and abs(over_rival.value - 1) <= 2 * over_rival.stderr,
    )


def _over_rival(plans: dict[str, pd.DataFrame]) -> Estimate:
    return median(plans[CHOSEN].dropna(subset="over_rival"), "over_rival")


def _advice(plans: dict[str, pd.DataFrame]) -> str:
    """The plans that a user might take, and what each gained or lost."""
    near = {name: (rows["ratio"] <= NEAR_BEST).sum() for name, rows in plans.items()}
    usual, chosen, rival = plan_name(*USUAL), plans[CHOSEN], plans[plan_name(*RIVAL)]
    repeats = plans[plan_name(*MORE_REPEATS)]["over_ten"]
    lines = [
        f"Start from 10 folds. Their error was within {NEAR_BEST - 1:.0%} of the best k's in "
        f"{near[usual]} of {len(plans[usual])} settings, and that of 2 folds in only "
        f"{near[plan_name(2, 1)]}. At worst, 10 folds had {plans[usual]['ratio'].max():.1f} times "
        "the least error.",
        "If you can afford 50 fits, repeat the 10 folds 5 times. That lowered the error by up to "
        f"{1 - rival['over_ten'].min():.0%}, and never raised it by much.",
        "Ten repeats of 5 folds cost the same, but are a gamble. They lowered the error by up to "
        f"{1 - repeats.min():.0%}, and raised it by up to {repeats.max() - 1:.0%}.",
        f"`choose_k` first spends about {chosen['n_fits'].median():.0f} fits on choosing. Against "
        f"5 repeats of 10 folds, the error of its plan was typically {change(_over_rival(plans))}, "
        f"and ranged from {span(chosen['over_rival'], '.2f')} times theirs.",
    ]
    is_safer = rival["over_ten"].max() < 1.05 < repeats.max()
    return written("\n".join(f"- {line}" for line in lines), holds=is_safer)


def _majority(sweep: pd.DataFrame) -> dict[str, str]:
    line = sweep.query("learner == 'majority_rule' and dataset == 'random_labels'").sort_values("k")
    if line.empty:
        return {}
    two, last = line.iloc[0], line.iloc[-1]
    text = (
        "More folds can be worse. For a rule that predicts the commoner class, on labels that are "
        f"fair coin flips, two folds typically miss the risk by {two['rmse']:.2f} on "
        f"{two['n']} rows, and leave-one-out by {last['rmse']:.2f}."
    )
    return {"folds_majority": written(text, holds=two["ratio"] <= NEAR_BEST < last["ratio"])}


def _burman(sweep: pd.DataFrame) -> dict[str, str]:
    rows = sweep.reindex(columns=[*SETTING, "k", "corrected_ratio", "corrected_ratio_stderr"])
    if (rows := rows.dropna()).empty:
        return {}
    few, many = (rows[rows["k"] == k] for k in (rows["k"].min(), rows["k"].max()))
    least = few.loc[few["corrected_ratio"].idxmax()]
    text = (
        f"With Burman's correction, the error of {few['k'].max()} folds is typically "
        f"{change(median(few, 'corrected_ratio'))}, and that of {many['k'].max()} folds "
        f"{change(median(many, 'corrected_ratio'))}. It does worst for "
        f"{in_a_sentence(least['learner'])} on {the_data(least['dataset'])}, where it "
        f"multiplies the error of {least['k']} folds by {least['corrected_ratio']:.1f}."
    )
    return {"folds_burman": text}


def _ridge(cells: pd.DataFrame) -> dict[str, str]:
    stable, unstable = extremes(cells)
    if stable.empty or unstable.empty:
        return {}
    training = [part["resubstitution_ratio"] for part in (stable, unstable)]
    text = (
        "For ridge regression, k matters whether or not it is stable. Two folds have "
        f"{span(stable['ratio'], '.1f')} times the error of the best k where it is highly stable, "
        f"and {span(unstable['ratio'], '.1f')} times near instability. Training error does get "
        f"worse with instability: its median error goes from {training[0].median():.1f} times that "
        f"of the best k to {training[1].median():.1f} times."
    )
    matters = min(stable["ratio"].median(), unstable["ratio"].median()) > NEAR_BEST
    is_worse = training[0].median() < training[1].median()
    return {"folds_ridge": written(text, holds=matters and is_worse)}


def _stability(sweep: pd.DataFrame) -> dict[str, str]:
    two = sweep[(sweep["k"] == 2) & np.isfinite(sweep["gain"]) & np.isfinite(sweep["instability"])]
    if len(two) < 5:
        return {}
    correlation, p_value = stats.spearmanr(two["instability"], two["gain"])
    text = (
        "Across all our learners, we see no sign that a less stable one gains more from a larger "
        f"k. Over {len(two)} settings, the rank correlation between instability and the gain from "
        f"2 folds to leave-one-out is {correlation:.1f} (p = {p_value:.1g})."
    ).replace(" -", " −")
    return {"folds_stability": written(text, holds=p_value >= 0.05 or correlation < 0)}
