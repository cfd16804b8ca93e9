"""How often intervals for the risk or a score cover it, and how wide they are."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from foldwise.display.theme import BLACK, BLUE, GREY, Drawing, legend_above, log_x, panels
from foldwise.simulation.findings import (
    Findings,
    Headline,
    change,
    label,
    markdown_table,
    percent,
    setting_name,
    span,
)
from foldwise.simulation.study import Study, figure, study_findings
from foldwise.simulation.tables import columns, estimate_in
from foldwise.uncertainty import Z_95, Estimate
from foldwise.validation.plot import MeasurePanel, by_setting
from foldwise.validation.summary import LEVEL, OURS, is_short, percentile, pooled, rows_of

STUDY = Study(
    title="Intervals for the risk and for any score",
    stage="validation",
    experiments=dict.fromkeys(
        ["coverage", "scores", "hard_samples", "benchmark", "published"],
        "foldwise.validation.harness",
    ),
)

FLOOR = 0.9
"""A setting fails if its coverage is significantly under this."""
LIBRARY = {OURS: "risk_interval", "foldwise_15": "max_fits=15", "from_folds": "from_folds"}
RIVALS = {
    "usual": "usual",
    "corrected_t": "corrected t",
    "nested_cv": "nested CV",
    "conservative_z": "conservative z",
}
PUBLISHED_SAMPLES = 500
PUBLISHED = {
    ("bates_regr_20", 100): [(0.884, 0.696), (0.918, 1.05), (0.982, 1.40)],
    ("bates_regr_20", 500): [(0.922, 0.258), (0.942, 0.393), (0.964, 0.300)],
    ("bates_regr_100", 500): [(0.882, 0.317), (0.910, 0.489), (1.000, 0.800)],
    ("bates_classif_20", 100): [(0.918, 0.176), (0.940, 0.277), (0.978, 0.250)],
    ("bates_classif_20", 500): [(0.934, 0.0726), (0.958, 0.111), (0.968, 0.0820)],
    ("friedman1", 100): [(0.900, 4.82), (0.902, 7.21), (0.950, 6.62)],
    ("friedman1", 500): [(0.938, 2.09), (0.956, 3.17), (0.946, 2.27)],
    ("chen_10", 500): [(0.910, 0.821), (0.936, 1.25), (0.988, 1.35)],
}
"""Coverage and median width of the first three RIVALS at 95%, for linear models, from
results/ci_aggr.rds at commit 9676cef of slds-lmu/paper_2023_ci_for_ge. Corrected t has 10 splits
there, and nested CV 200 partitions."""


@study_findings(
    coverage="coverage_summary",
    scores="scores_summary",
    hard="hard_samples_summary",
    benchmark="benchmark_summary",
    published="published_summary",
)
def findings(
    coverage: pd.DataFrame,
    scores: pd.DataFrame,
    hard: pd.DataFrame,
    benchmark: pd.DataFrame,
    published: pd.DataFrame,
) -> Findings:
    ours, usual = rows_of(coverage, OURS), rows_of(coverage, "usual")
    methods, rivals = by_method(benchmark), beside_published(published)
    passages = {
        "coverage_summary": _coverage(ours, usual),
        "scores_summary": _scores(rows_of(scores, OURS)),
        "scores_hard": _hard(hard[hard["level"] == LEVEL]),
        "benchmark_headline": _headline(benchmark),
        "benchmark_summary": _benchmark(benchmark),
        "benchmark_learners": _learners(benchmark),
        "benchmark_rivals": _rivals(methods),
        "published_rivals": _published(rivals),
    }
    headlines = {
        "coverage_foldwise_mean": pooled(ours),
        "coverage_usual_mean": pooled(usual),
        "scores_coverage": pooled(rows_of(scores, OURS)),
        "hard_coverage": pooled(hard[hard["level"] == LEVEL]),
        "benchmark_width": _over_corrected_t(benchmark),
    }
    for _, row in methods.iterrows():
        headlines[f"benchmark_{row['method']}_coverage"] = estimate_in(row, "coverage")
    for method, own in rivals.groupby("method"):
        headlines[f"published_{method}_width"] = pooled(own, "ratio")
    return Findings(passages, {name: Headline.of(value) for name, value in headlines.items()})


def _coverage(ours: pd.DataFrame, usual: pd.DataFrame) -> str:
    return (
        f"In {len(ours)} simulated settings, the {LEVEL:.0%} interval of `risk_interval` contained "
        f"the risk in {span(ours['coverage'], '.0%')} of samples. The usual interval, which takes "
        f"the rows' errors as independent, did so in {span(usual['coverage'], '.0%')}. A figure's "
        f"standard error is typically {ours['coverage_stderr'].median():.0%}."
    )


def _scores(ours: pd.DataFrame) -> str:
    text = (
        f"In {len(ours)} settings, the {LEVEL:.0%} interval contained the true score in "
        f"{span(ours['coverage'], '.0%')} of samples, and in {percent(pooled(ours))} on average. "
        f"It was typically {percentile(ours['relative_width'], 0.5)} times as wide as the "
        "ideal."
    )
    if len(reserved := ours[ours["reserved"]]):
        text += f" The {len(reserved)} reserved settings averaged {percent(pooled(reserved))}."
    if refused := ours["refused"].sum():
        text += f" Samples that were refused, {refused} in all, count as misses."
    return text


def _hard(ours: pd.DataFrame) -> str:
    names = ours["title"].astype(object).where(ours["title"].notna(), ours["setting"].map(label))
    return markdown_table(
        {
            f"At a nominal {LEVEL:.0%}": f"{name} (reserved)" if row["reserved"] else name,
            "Covers": percent(estimate_in(row, "coverage")),
            "Width / ideal": _if_known(estimate_in(row, "relative_width")),
            "Has an infinite limit": f"{row['unlimited']:.0%}",
            "Warns": f"{row['warned']:.0%}",
        }
        for name, (_, row) in zip(names, ours.iterrows(), strict=True)
    )


def _if_known(ratio: Estimate) -> Estimate | str:
    return ratio if ratio.stderr < ratio.value or np.isinf(ratio.value) else "too noisy to tell"


def _headline(table: pd.DataFrame) -> str:
    ours, rival = rows_of(table, OURS), rows_of(table, "corrected_t")
    return (
        f"On {len(ours)} settings of a public benchmark, the default {LEVEL:.0%} interval held the "
        f"risk in {percent(pooled(ours))} of samples. Corrected t, a published rival that makes as "
        f"many fits, held it in {percent(pooled(rival))}, and its width was "
        f"{change(pooled(rival, 'width_over_ours'))}."
    )


def _benchmark(table: pd.DataFrame) -> str:
    ours = rows_of(table, OURS)
    lowest = ours.loc[ours["coverage"].idxmin()]
    parts = {"All": table} | {
        "Reserved" if reserved else "Development": part
        for reserved, part in table.groupby("reserved")
    }
    measures = pd.DataFrame({name: _measures(part) for name, part in parts.items()})
    return (
        f"{markdown_table(measures.reset_index(names='The default plan'))}\n\n"
        f"The lowest coverage was that of {setting_name(lowest)}, "
        f"at {percent(estimate_in(lowest, 'coverage'))}."
    )


def _measures(table: pd.DataFrame) -> dict[str, object]:
    ours, usual = rows_of(table, OURS), rows_of(table, "usual")
    widths = [pooled(part, "relative_width") for _, part in ours.groupby("learner")]
    return {
        "Cells": len(ours),
        "Coverage": percent(pooled(ours)),
        f"Cells significantly under {FLOOR:.0%}": is_short(ours, FLOOR).sum(),
        "Width / that of corrected t, median cell": _over_corrected_t(table),
        "Width / ideal, widest kind of learner": max(widths, key=lambda w: w.value),
        "Error of the estimate / that of ten folds": _inverse(pooled(usual, "rmse")),
        "Samples with a warning": percent(pooled(ours, "warned")),
    }


def _over_corrected_t(table: pd.DataFrame) -> Estimate:
    return _inverse(percentile(rows_of(table, "corrected_t")["width_over_ours"], 0.5))


def _inverse(ratio: Estimate) -> Estimate:
    return Estimate(1 / ratio.value, ratio.stderr / ratio.value**2)


def _learners(table: pd.DataFrame) -> str:
    return markdown_table(
        {
            "Learner": label(str(learner)),
            "Cells": part["setting"].nunique(),
            "Coverage": percent(pooled(rows_of(part, OURS))),
            "Width / ideal": pooled(rows_of(part, OURS), "relative_width"),
            "Coverage of corrected t": percent(pooled(rows_of(part, "corrected_t"))),
        }
        for learner, part in table.groupby("learner", sort=False)
    )


def by_method(summary: pd.DataFrame) -> pd.DataFrame:
    """Each method's means over the cells in which it ran. `width` is over that of the default."""
    rows = [
        {"method": method, "level": LEVEL, "n_fits": own["n_fits"].max(), "cells": len(own)}
        | {"fewest_samples": own["repetitions"].min()}
        | columns(coverage=pooled(own), width=pooled(own, "width_over_ours"))
        | columns(coverage_gap=pooled(own, "ours_gap"))
        for method, own in summary[summary["level"] == LEVEL].groupby("method", sort=False)
    ]
    return pd.DataFrame(rows).sort_values("n_fits", kind="stable")


def _rivals(methods: pd.DataFrame) -> str:
    table = markdown_table(
        {
            "Method": (LIBRARY | RIVALS)[row["method"]],
            "Fits": row["n_fits"],
            "Cells": row["cells"],
            "Coverage": percent(estimate_in(row, "coverage")),
            "Coverage less the default's": percent(estimate_in(row, "coverage_gap")),
            "Width / the default's": estimate_in(row, "width"),
        }
        for _, row in methods.iterrows()
    )
    return (
        f"Each method ran on at least {methods['fewest_samples'].min()} samples in each of its "
        f"cells. The last two columns compare it with the default on the same samples.\n\n{table}"
    )


def beside_published(summary: pd.DataFrame) -> pd.DataFrame:
    """The rows with a `published` coverage. `ratio` is the width over the published one."""
    published = pd.DataFrame(
        [
            (dataset, n, method, *figures)
            for (dataset, n), cell in PUBLISHED.items()
            for method, figures in zip(RIVALS, cell, strict=False)
        ],
        columns=["dataset", "n", "method", "published", "published_width"],
    )
    linear = summary[(summary["level"] == LEVEL) & (summary["learner"] == "linear_model")]
    table = linear.merge(published)
    # A published median has the error that ours would have with as many samples.
    both_errors = table["width_stderr"] * np.sqrt(1 + table["repetitions"] / PUBLISHED_SAMPLES)
    return table.assign(
        published_stderr=np.sqrt(table["published"] * (1 - table["published"]) / PUBLISHED_SAMPLES),
        ratio=table["width"] / table["published_width"],
        ratio_stderr=both_errors / table["published_width"],
    )


def _published(rivals: pd.DataFrame) -> str:
    return markdown_table(
        {
            f"At {LEVEL:.0%}, over {len(own)} cells": RIVALS[str(method)],
            "Coverage here": percent(pooled(own)),
            "Published": percent(pooled(own, "published")),
            "Width / published": pooled(own, "ratio"),
        }
        for method, own in rivals.groupby("method", sort=False)
    )


@figure(
    lambda summary: summary[summary["method"].isin([OURS, "usual"])], summary="coverage_summary"
)
def coverage_by_setting(table: pd.DataFrame) -> Drawing:
    table = table[table["level"] == LEVEL].sort_values("reserved", kind="stable")
    names = table.apply(setting_name, axis=1) + np.where(table["reserved"], " *", "")
    shown = [
        MeasurePanel("coverage", f"coverage at a nominal {LEVEL:.0%}", LEVEL, is_share=True),
        MeasurePanel("relative_width", "median width / ideal", 1),
    ]
    lowest = table.groupby("method")["coverage"].min()
    caption = (
        "The coverage and width of two intervals in each setting. At a nominal "
        f"{LEVEL:.0%}, risk_interval covers {lowest[OURS]:.0%} in its worst setting, and the usual "
        f"interval {lowest['usual']:.0%}. The ideal width is that of the narrowest fixed band "
        "about the estimate of risk_interval that covers at that level. A star marks the "
        "reserved settings, which were not run until the formula was fixed. Bars are 95% Monte "
        "Carlo intervals."
    )
    methods = {OURS: "risk_interval", "usual": "usual"}
    return Drawing(by_setting(table, names, methods, shown), caption)


@figure(by_method, summary="benchmark_summary")
def coverage_against_fits(table: pd.DataFrame) -> Drawing:
    drawn, grid = panels(1, 2, aspect=0.7, narrowest=18, sharex=True)
    coverage, width = grid[0]
    level, methods = table["level"].iloc[0], table.set_index("method")
    for (method, name), marker in zip((LIBRARY | RIVALS).items(), "soPDv^X", strict=True):
        if method in methods.index:
            row, colour = methods.loc[method], BLUE if method in LIBRARY else GREY
            style = {"fmt": marker, "color": colour, "markersize": 5, "elinewidth": 0.8}
            for axes, column in ((coverage, "coverage"), (width, "width")):
                margin = Z_95 * row[f"{column}_stderr"]
                axes.errorbar(row["n_fits"], row[column], margin, label=name, **style)
    for axes, reference in ((coverage, level), (width, 1)):
        axes.axhline(reference, color=BLACK, linewidth=0.6, zorder=0)
    log_x(coverage, table["n_fits"])
    coverage.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    coverage.set_ylabel(f"coverage at a nominal {level:.0%}")
    width.set_ylabel("width / that of risk_interval")
    drawn.supxlabel("number of fits")
    legend_above(drawn)
    caption = (
        "The coverage and width of each method against its number of fits, blue for foldwise and "
        "grey for its rivals. Points are means over the cells of the benchmark in which a method "
        f"ran, with 95% Monte Carlo intervals. At a nominal {level:.0%}, risk_interval covers "
        f"{methods.loc[OURS, 'coverage']:.0%} with {methods.loc[OURS, 'n_fits']} fits."
    )
    return Drawing(drawn, caption)
