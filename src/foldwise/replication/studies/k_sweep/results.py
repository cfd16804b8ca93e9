"""How the error of the k-fold estimate depends on k and repeats, and how many folds suffice."""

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
    PINK,
    PURPLE,
    SKY,
    Drawing,
    confidence_band,
    is_narrow,
    legend_above,
    log_x,
    panels,
)
from foldwise.display.wording import count
from foldwise.inference.choose_k import MORE_FOLDS, MORE_REPEATS, USUAL
from foldwise.replication.studies.k_sweep.run import DELTA
from foldwise.replication.studies.k_sweep.summary import (
    CHOSEN,
    FEWEST_SAMPLES,
    HIGHLY_STABLE,
    NEAR_BEST,
    NEAR_UNSTABLE,
    SETTING,
    by_plan,
    fold_checks,
    median,
    plan_name,
    shown_good_k,
    smallest_good_k,
    worst,
)
from foldwise.replication.verdicts import decide, evidence_table
from foldwise.simulation.findings import (
    Findings,
    Headline,
    about,
    change,
    label,
    setting_name,
    span,
)
from foldwise.simulation.study import figure, study_findings
from foldwise.simulation.tables import estimate_in
from foldwise.uncertainty import t_95

ERRORS: dict[str, dict[str, Any]] = {
    "rmse": {"label": "RMSE", "color": COLOURS["cv"], "marker": "o", "zorder": 3},
    "spread": {"label": "spread (standard deviation)", "color": SKY, "linestyle": "--"},
    "bias": {"label": "bias", "color": BROWN, "marker": "s"},
    "corrected_rmse": {"label": "RMSE with Burman's correction", "color": PURPLE, "marker": "^"},
}
TAILS: dict[str, dict[str, Any]] = {
    "repaired": {"label": "Theorem 4 repaired", "color": COLOURS["repaired_bound"], "marker": "v"},
    "holdout_tail": {"label": "true, one hold-out", "color": COLOURS["holdout"], "marker": "s"},
    "tail": {"label": "true, k-fold", "color": COLOURS["cv"], "marker": "o"},
}


def single_runs(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[summary["rule"] == "fixed"]


@figure(single_runs, summary="k_sweep_summary")
def k_sweep(table: pd.DataFrame) -> Drawing:
    table = pd.concat(rows for _, rows in table.groupby("dataset", sort=False))
    # Panels are square where many learners share a row, and flatter where they are wide.
    aspect = {1: 0.4, 2: 0.65}.get(table["learner"].nunique(), 1.0)
    figure, parts = _setting_panels(table, aspect=aspect, sharey=False)
    for axes, part in parts:
        _lines(axes, part, ERRORS)
        axes.axhline(0, color=BLACK, linewidth=0.4, zorder=0)
        good = shown_good_k(part)
        ring: dict[str, Any] = {"markersize": 8, "markerfacecolor": "none", "color": BLACK}
        if len(good):
            name = "smallest k shown to be within 10% of the best"
            axes.plot(good["k"], good["rmse"], "o", **ring, label=name)
    figure.supxlabel("number of folds k, which is also the cost in fits")
    figure.supylabel("k-fold estimate − risk")
    legend_above(figure, 3)
    usual = table[table["k"] <= 10]["k"].max()
    two, ten = (span(table.loc[table["k"] == k, "ratio"], ".1f") for k in (2, usual))
    caption = (
        f"Two folds have {two} times the RMSE of the best number of folds, and {usual} folds "
        f"{ten} times. Bias, spread and RMSE are about the risk of the model trained on the whole "
        f"sample. The last k is leave-one-out. A k is circled only where at least {FEWEST_SAMPLES} "
        "samples show it to be within 10% of the best. Bands are 95% Monte Carlo intervals over "
        f"{span(table['repetitions'], ',d')} samples."
    )
    if "corrected_rmse" in table:
        caption += " Burman's correction estimates the bias from the same fits, and subtracts it."
    if "test_rows" in table:
        most = "at most " if table["test_rows"].nunique() > 1 else ""
        caption += (
            f" The error is {' or '.join(map(label, table['loss'].unique()))}. Unless it is exact, "
            f"the risk is measured on {most}{table['test_rows'].max():,} rows, whose noise adds to "
            "the spread at every k."
        )
    return Drawing(figure, caption)


def with_bounds(summary: pd.DataFrame, bounds: pd.DataFrame) -> pd.DataFrame:
    """The settings that have bounds; all of them, if none has."""
    table = single_runs(summary).merge(bounds, on=[*SETTING, "k"], how="left")
    has_bounds = table.groupby(SETTING)["repaired"].transform("count") > 0
    return table[has_bounds] if has_bounds.any() else table


@figure(with_bounds, summary="k_sweep_summary", bounds="k_bounds")
def k_tails(table: pd.DataFrame) -> Drawing:
    figure, parts = _setting_panels(table, aspect=1)
    for axes, part in parts:
        _lines(axes, part, TAILS, log=True)
        axes.axhline(1, color=BLACK, linewidth=0.6, linestyle=":", label="trivial bound")
    for axes, part in parts:
        if part["theorem_4"].notna().any():
            axes.set_ylim(top=2.5)
            note = f"↑ Theorem 4: {about(part['theorem_4'])}"
            look: dict[str, Any] = {"va": "top", "color": COLOURS["bound"], "size": "small"}
            axes.text(0.03, 0.99, note, transform=axes.transAxes, **look)
    figure.supxlabel("number of folds k")
    figure.supylabel(f"{1 - DELTA:.0%} quantile of |estimate − risk|")
    legend_above(figure, 5)
    unequal = ", ".join(map(str, sorted(set(table.loc[table["equal_folds"].eq(False), "k"]))))
    caption = (
        f"A single hold-out of one fold has {about(table['holdout_tail'] / table['tail'])} times "
        f"the error of k folds, by the {1 - DELTA:.0%} quantile of the distance from the risk. The "
        "repaired Theorem 4 has estimated coefficients. The printed theorem needs k ≥ 3; its range "
        "is written above."
    )
    if unequal:
        caption += f" At k = {unequal} the folds are unequal, which only the repair allows."
    caption += " Bands are 95% Monte Carlo intervals."
    return Drawing(figure, caption)


def _setting_panels(
    table: pd.DataFrame, **layout: Any
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """A column for each learner and a row for each data set and size.

    Returns the figure, and each panel with its part of the table. A panel's title names its
    setting in full, so that the grid can wrap, and close up where a setting is missing.
    `layout` goes to `theme.panels`.
    """
    learners = list(table["learner"].unique())
    parts = [
        group[group["learner"] == learner]
        for _, group in table.groupby(["dataset", "n"], sort=False)
        for learner in learners
        if learner in set(group["learner"])
    ]
    count = table.groupby(["dataset", "n"]).ngroups
    if len(parts) == count * len(learners):
        figure, grid = panels(count, len(learners), **{"sharey": "row", **layout})
    else:
        figure, grid = panels(1, len(parts), **layout)
    for axes, part in zip(grid.flat, parts, strict=True):
        first = part.iloc[0]
        title = f"{label(first['learner'])}, n = {first['n']:,}\n{label(first['dataset'])}"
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


INSTABILITY = "instability √n β₂(n, 1)/σ"
SIGMA = "σ is the standard deviation of the loss on a fresh row"
PLAN_STYLES = {
    "5 folds × 10": (BROWN, "s"),
    "10 folds × 5": (PINK, "^"),
    "25 folds × 2": (SKY, "v"),
    "50 folds": (GREY, "D"),
    CHOSEN: (COLOURS["cv"], "o"),
}


def good_k_by_cell(cells: pd.DataFrame) -> pd.DataFrame:
    table = smallest_good_k(cells, ["dimension", "penalty"])
    table["share"] = table["dimension"] / table["n"]
    table["k_label"] = table["k"].astype(str) + np.where(table["unsure"], "?", "")
    table["instability_label"] = table["instability"].map("{:.2g}".format)
    table["candidates"] = ", ".join(map(str, sorted(cells["k"].unique())))
    return table


@figure(good_k_by_cell, cells="ridge_map")
def ridge_map(table: pd.DataFrame) -> Drawing:
    table = table.assign(instability_label=table["instability_label"].map("{:g}".format))
    figure, grid = panels(1, 2, aspect=0.62, narrowest=22)
    shown = {
        "k": ("smallest k within 10% of the best RMSE", COLOURS["cv"]),
        "instability": (INSTABILITY, COLOURS["stability"]),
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
        axes.set(title=title, xlabel="features per row, d/n", ylabel="penalty λ")
        axes.set_xticklabels([f"{share:.2g}" for share in values.columns], rotation=0)
        axes.set_yticklabels([f"{penalty:g}" for penalty in values.index], rotation=0)
    error = (table["instability_stderr"] / table["instability"]).max()
    caption = (
        f"Ten folds or fewer are enough in {(table['k'] <= 10).sum()} of {len(table)} cells. "
        "This is ridge regression on the linear model with unit signal and noise, n = "
        f"{table['n'].max()}, with {table['draws'].min():,} designs a cell and "
        f"{table['responses'].min()} responses on each; λ is scikit-learn's alpha. The smallest "
        f"good k is among {table['candidates'].iloc[0]}, and a question mark means that two "
        "standard errors could make it another. Instability is the effect of dropping one row, "
        f"with a standard error of at most {error:.0%}; {SIGMA}."
    )
    return Drawing(figure, caption)


def plans_of_equal_cost(summary: pd.DataFrame) -> pd.DataFrame:
    shown = [rows.index for name, rows in by_plan(summary).items() if name in PLAN_STYLES]
    return summary.loc[np.unique(np.concatenate(shown))]


@figure(plans_of_equal_cost, summary="k_choice_summary")
def k_choice(table: pd.DataFrame) -> Drawing:
    plans = {name: rows for name, rows in by_plan(table).items() if name in PLAN_STYLES}
    chosen = plans[CHOSEN].sort_values("over_ten", ascending=False, kind="stable")
    names = table.apply(setting_name, axis=1)
    places = pd.Series(np.arange(len(chosen)), names[chosen.index])
    figure, grid = panels(lines=len(chosen) * 2.2)
    axes = grid[0, 0]
    for shift, (name, rows) in enumerate(plans.items()):
        colour, marker = PLAN_STYLES[name]
        axes.errorbar(
            rows["over_ten"],
            places[names[rows.index]] + 0.16 * (shift - (len(plans) - 1) / 2),
            xerr=t_95(rows["repetitions"]) * rows["over_ten_stderr"],
            fmt=marker,
            color=colour,
            markersize=4 if name == CHOSEN else 2.5,
            elinewidth=0.6,
            label=name,
        )
    for place in places[::2]:
        axes.axhspan(place - 0.5, place + 0.5, color=GREY, alpha=0.12, linewidth=0)
    axes.axvline(1, color=BLACK, linewidth=0.6, zorder=0)
    advice = map(plan_name, chosen["k"], chosen["repeats"])
    ticks = [f"{name} ({plan})" for name, plan in zip(places.index, advice, strict=True)]
    if is_narrow():
        ticks = [tick.replace(", n = ", ",\nn = ") for tick in ticks]
    axes.set_yticks(places, ticks, parse_math=False, size="small" if is_narrow() else "medium")
    axes.set(xlabel="RMSE / RMSE of one 10-fold run", ylim=(-0.5, len(chosen) - 0.5))
    legend_above(figure, 5)
    caption = (
        f"The plan that choose_k advises has {about(chosen['over_ten'])} times the RMSE of one run "
        "of 10 folds on the same samples. The other plans cost 50 fits. Below 1 is better. In "
        "brackets: the plan advised most often. Bars are 95% Monte Carlo intervals."
    )
    return Drawing(figure, caption)


@study_findings(
    sweep="k_sweep_summary", summary="k_choice_summary", bounds="k_bounds", cells="ridge_map"
)
def findings(
    sweep: pd.DataFrame,
    summary: pd.DataFrame | None = None,
    bounds: pd.DataFrame | None = None,
    cells: pd.DataFrame | None = None,
) -> Findings:
    if summary is None or bounds is None or cells is None:
        return Findings({"folds_learners": _learners(sweep), "folds_burman": _burman(sweep)})
    plans = by_plan(summary)
    passages = {
        "folds_summary": _summary(plans),
        "folds_advice": _advice(plans),
        "folds_burman": _burman(sweep),
        "folds_training_error": _training_error(cells),
        "folds_tails": _tails(sweep, bounds),
        "folds_remarks": evidence_table(decide(fold_checks(cells))),
        "folds_stability": _stability(summary),
    }
    headlines = {
        f"folds_worst_ratio_{key}": Headline.of(worst(plans[name], "ratio"))
        for name, key in ((plan_name(5, 1), "5"), (plan_name(10, 1), "10"), (CHOSEN, "chosen"))
        if name in plans
    }
    headlines["folds_median_chosen"] = Headline.of(median(plans[CHOSEN], "over_ten"))
    return Findings(passages, headlines)


def _learners(sweep: pd.DataFrame) -> str:
    """For each setting, how many folds are enough, and how near they come."""
    paragraphs = []
    for _, part in sweep[sweep["rule"] == "fixed"].groupby(SETTING, sort=False):
        good = shown_good_k(part)
        row = (good if len(good) else part[part["k"] <= USUAL[0]]).iloc[-1]
        folds = "leave-one-out" if row["k"] == row["n"] else f"{row['k']} folds"
        finding = "these samples do not settle how many folds are enough"
        if len(good):
            finding = f"no number of folds is more than {NEAR_BEST - 1:.0%} better than {folds}"
        paragraphs.append(
            f"For {label(row['learner'])} on {row['n']:,} rows of {label(row['dataset'])}, "
            f"{finding}. With {folds}, the estimate typically misses the measured risk by "
            f"{estimate_in(row, 'rmse').brief()}."
        )
    return "\n\n".join(paragraphs)


def _summary(plans: dict[str, pd.DataFrame]) -> str:
    usual, chosen = plan_name(*USUAL), plans[CHOSEN]
    near = (plans[usual]["ratio"] <= NEAR_BEST).sum() if usual in plans else 0
    verdict = "are a good default" if near > len(chosen) / 2 else "are often not enough"
    return (
        f"Ten folds {verdict}: in {near} of {len(chosen)} settings their estimate was nearly as "
        "accurate as that of the best number of folds. With the folds and repeats that our "
        "`choose_k` advises, the estimate's error is typically "
        f"{change(median(chosen, 'over_ten'))}, against ten folds."
    )


def _advice(plans: dict[str, pd.DataFrame]) -> str:
    """The three plans of `choose_k`, and what each gained or lost."""
    usual, chosen = plan_name(*USUAL), plans[CHOSEN]
    near = {name: (rows["ratio"] <= NEAR_BEST).sum() for name, rows in plans.items()}
    lines = [
        f"Start from {usual}. Their error about the risk (RMSE) was within {NEAR_BEST - 1:.0%} of "
        f"the best k's in {near.get(usual, 0)} of {len(chosen)} settings. With 2 folds that held "
        f"in {count(near[plan_name(2, 1)], 'setting')}."
    ]
    conditions = {
        plan_name(*MORE_REPEATS): "the estimate moves much with the shuffle",
        plan_name(*MORE_FOLDS): "the model still gains from more rows",
    }
    for name, condition in conditions.items():
        if name in plans:
            best = plans[name].loc[plans[name]["over_ten"].idxmin()]
            lines.append(
                f"If {condition}, use {name} repeats. At best the error is then "
                f"{change(estimate_in(best, 'over_ten'))} ({setting_name(best)}). Used in every "
                f"setting, it is at worst {change(worst(plans[name], 'over_ten'))}."
            )
    lines.append(
        "Our `choose_k` picks among these plans for your data. The error is then "
        f"typically {change(median(chosen, 'over_ten'))}, and at worst "
        f"{change(worst(chosen, 'over_ten'))}."
    )
    return "\n".join(f"- {line}" for line in lines)


def _burman(sweep: pd.DataFrame) -> str:
    rows = sweep.reindex(columns=[*SETTING, "k", "corrected_ratio", "corrected_ratio_stderr"])
    rows = rows.dropna()
    if rows.empty:
        return "This run does not apply Burman's correction."
    few, many = (rows[rows["k"] == k] for k in (rows["k"].min(), rows["k"].max()))
    least = few.loc[few["corrected_ratio"].idxmax()]
    return (
        f"With Burman's correction, the error of {few['k'].max()} folds is typically "
        f"{change(median(few, 'corrected_ratio'))}, and that of {many['k'].max()} folds "
        f"{change(median(many, 'corrected_ratio'))}. It does worst for {label(least['learner'])} "
        f"on {label(least['dataset'])} data, where the error of {least['k']} folds is then "
        f"{change(estimate_in(least, 'corrected_ratio'))}."
    )


def _training_error(cells: pd.DataFrame) -> str:
    ranges = {
        "highly stable": cells["instability"] < HIGHLY_STABLE,
        "near instability": cells["instability"] > NEAR_UNSTABLE,
    }
    factors = [
        f"{about(cells.loc[within, 'resubstitution_ratio'])} times as much as the best k where "
        f"ridge is {name}"
        for name, within in ranges.items()
        if within.any()
    ]
    if not factors:
        return "No cell of the map is highly stable or near instability."
    return f"Training error misses the risk by {', and by '.join(factors)}."


def _tails(sweep: pd.DataFrame, bounds: pd.DataFrame) -> str:
    fixed = sweep[sweep["rule"] == "fixed"]
    both, printed = fixed.merge(bounds, on=[*SETTING, "k"]), bounds["theorem_4"].dropna()
    return (
        f"As printed, Theorem 4 is {about(printed)} here, for a loss of at most 1. Its repair is "
        f"{about(both['repaired'] / both['tail'])} times the true {1 - DELTA:.0%} quantile. That "
        "is with estimated coefficients: allowing for events that no draw showed, the repair "
        f"could be as high as {about(bounds['repaired_high'])}. A single hold-out's quantile is "
        f"{about(both['holdout_tail'] / both['tail'])} times that of k folds."
    )


def _stability(summary: pd.DataFrame) -> str:
    two = summary[(summary["rule"] == "fixed") & (summary["k"] == 2)]
    two = two[np.isfinite(two["gain"]) & np.isfinite(two["instability"])]
    if len(two) < 5:
        return f"{len(two)} settings are too few to relate instability to the gain from a larger k."
    correlation, p_value = stats.spearmanr(two["instability"], two["gain"])
    if p_value >= 0.05:
        finding = "Instability does not predict how much a larger k helps"
    else:
        finding = (
            f"A larger k helps {'more' if correlation > 0 else 'less'} if a learner is unstable"
        )
    shaky = two[two["instability"] > two["instability"].median()]
    return (
        f"{finding}: over {len(two)} settings their rank correlation is {correlation:.1f}. In the "
        f"less stable half, two folds have {about(shaky['gain'])} times the error of leave-one-out."
    ).replace(" -", " −")
