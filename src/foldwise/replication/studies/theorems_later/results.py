"""Theorem 4 and its repair beside the bounds that came after it: which is tightest where."""

from typing import Any

import pandas as pd

from foldwise.display.theme import (
    BLACK,
    COLOURS,
    LEARNER_STYLES,
    PURPLE,
    SKY,
    Drawing,
    confidence_band,
    legend_above,
    log_x,
    panels,
)
from foldwise.simulation.findings import Findings, Headline, about, listed
from foldwise.simulation.study import figure, study_findings

NAMES = {
    "theorem_4": "Theorem 4 (2017)",
    "repaired": "our repair",
    "abou_moustafa_2019": "the same authors (2019)",
    "aghbalou": "Aghbalou et al. (2023)",
    "bousquet": "Bousquet et al. (2020)",
    "true_quantile": "true quantile",
}
PUBLISHED = ["abou_moustafa_2019", "aghbalou", "bousquet"]
PROVED = ["repaired", *PUBLISHED]
STYLES: dict[str, dict[str, Any]] = {
    "theorem_4": {"color": COLOURS["bound"], "marker": "x"},
    "repaired": {"color": COLOURS["repaired_bound"], "marker": "s"},
    "abou_moustafa_2019": {"color": LEARNER_STYLES[0][0], "marker": "^", "linewidth": 0.6},
    "aghbalou": {"color": SKY, "marker": "D"},
    "bousquet": {"color": PURPLE, "marker": "v"},
    "true_quantile": {"color": COLOURS["risk"], "linestyle": "--"},
}
# sweep: the variable, its axis label, and what is held fixed
SWEEPS = {
    "k": ("k", "folds k", "n = {n:,}"),
    "n": ("n", "rows n", "k = {k}"),
    "loo": ("n", "rows n", "leave-one-out"),
}


def at_largest_delta(bounds: pd.DataFrame) -> pd.DataFrame:
    return bounds[bounds["delta"] == bounds["delta"].max()]


@figure(at_largest_delta, bounds="later_bounds")
def later_bounds(table: pd.DataFrame) -> Drawing:
    learners = list(table.groupby("penalty"))
    figure, grid = panels(len(learners), len(SWEEPS), aspect=1.15, narrowest=1, sharey="row")
    for row, (penalty, rows) in zip(grid, learners, strict=True):
        for axes, (sweep, (x, name, fixed)) in zip(row, SWEEPS.items(), strict=True):
            part = rows[rows["sweep"] == sweep]
            for method, style in STYLES.items():
                line = part[part["method"] == method]
                values = line[x], line["distance"], line["distance_stderr"]
                confidence_band(axes, *values, log=True, label=NAMES[method], **style)
            axes.axhline(1, color=BLACK, linewidth=0.6, linestyle=":", zorder=0)
            log_x(axes, part[x])
            axes.set(xlabel=name, title=fixed.format(**part.iloc[0]))
        learner = f"mean / {1 + float(str(penalty)):g}" if penalty else "sample mean"
        row[0].set_ylabel(f"{learner}: |CV − risk|")
    legend_above(figure, 3)
    wide = table.pivot_table("distance", ["penalty", "n", "k"], "method")
    failures = wide.lt(wide["true_quantile"], axis="index").sum()
    caption = (
        f"Theorem 4 fails in {failures['theorem_4']} of {len(wide)} settings, and the other four "
        f"bounds in {failures.drop('theorem_4').sum() or 'none'}. Each bounds the distance from "
        "cross-validation (CV) to the risk. Lower is better, but a bound fails below the dashed "
        f"true {1 - table['delta'].max():.0%} quantile, and says nothing above the dotted line. "
        f"The model predicts a coin with p = {table['p'].iloc[0]:g} by the mean of its flips, "
        "or by that mean divided by a constant, which is more stable. The loss is squared. The "
        "bounds of 2019 and 2020 are for leave-one-out only. "
        "Values are exact, or have 95% Monte Carlo bands."
    )
    return Drawing(figure, caption)


@study_findings(bounds="later_bounds")
def findings(bounds: pd.DataFrame) -> Findings:
    point = ["delta", "penalty", "n", "k"]
    wide = bounds.pivot_table(index=point, columns="method", values="distance")
    usual = wide[wide.index.get_level_values("delta") == bounds["delta"].max()]
    passages = {
        "later_bounds_summary": _summary(usual, bounds["delta"].max()),
        "later_bounds_best": _best(wide.loc[[bounds["delta"].min()]], bounds["delta"].min()),
    }
    headlines = {"later_bounds_best": Headline(usual[PROVED].idxmin(axis=1).mode()[0])}
    return Findings(passages, headlines)


def _summary(wide: pd.DataFrame, delta: float) -> str:
    winners = wide[PROVED].idxmin(axis=1)
    best, published = winners.mode()[0], wide[PUBLISHED].idxmin(axis=1).mode()[0]
    where = "every setting" if (winners == best).all() else "most settings"
    return (
        f"For the mean of coin flips at {1 - delta:.0%} confidence, the tightest valid bound in "
        f"{where} is {_name(best)}, at {about(wide[best] / wide['true_quantile'])} times the true "
        f"quantile. The best published one is usually {_name(published)}, at "
        f"{about(wide[published] / wide['true_quantile'])} times."
    )


def _best(wide: pd.DataFrame, delta: float) -> str:
    informative = wide.loc[wide[PROVED].min(axis=1) < 1, PROVED]
    wins = [
        _name(str(method)) + (f" ({_where(rows)})" if len(rows) < len(informative) else "")
        for method, rows in informative.groupby(informative.idxmin(axis=1))
    ]
    level = f"If a bound may fail once in {1 / delta:,.0f} samples"
    if not wins:
        return f"{level}, no valid one says anything."
    return (
        f"{level}, the tightest is {listed(wins)}. All of them say nothing in "
        f"{len(wide) - len(informative) or 'none'} of {len(wide)} settings."
    )


def _where(rows: pd.DataFrame) -> str:
    points = rows.index.to_frame()
    return ", ".join(
        f"{symbol} = " + " to ".join(dict.fromkeys(f"{end:,.0f}" for end in (own.min(), own.max())))
        for symbol, own in (("λ", points["penalty"]), ("n", points["n"]), ("k", points["k"]))
    )


def _name(method: str) -> str:
    return NAMES[method] if method == "repaired" else f"that of {NAMES[method]}"
