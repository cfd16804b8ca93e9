"""How often intervals for the risk or a score cover it, and how wide they are."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from foldwise.display.theme import BLACK, BLUE, GREY, Drawing, legend_above, log_x, panels
from foldwise.simulation.findings import (
    Findings,
    Headline,
    label,
    markdown_table,
    percent,
    rounded,
    setting_name,
    span,
)
from foldwise.simulation.study import Study, figure, study_findings
from foldwise.simulation.tables import columns, estimate_in
from foldwise.uncertainty import Z_95
from foldwise.validation.plot import MeasurePanel, by_setting
from foldwise.validation.summary import (
    CHEAP,
    LEVEL,
    OURS,
    covers_as_well,
    is_short,
    percentile,
    pooled,
    rows_of,
)

STUDY = Study(
    title="Intervals for the risk and for any score",
    stage="validation",
    experiments=dict.fromkeys(
        ["coverage", "nested_cv", "scores", "hard_samples", "benchmark", "published"],
        "foldwise.validation.harness",
    ),
)

HIGH_LEVEL = 0.95
"""The level of the benchmark's rivals and of the hard samples."""
NEAR, FLOOR = 0.87, 0.84
"""At 90%, a coverage of NEAR or more counts as close, and one under FLOOR as a failure."""
WIDE = 1.2
"""An interval is listed as wide from this multiple of the ideal width."""
FEW_SAMPLES = 20
"""A coverage from fewer samples says little of its cell, and has too small a standard error."""
LIBRARY = {"from_folds": "from_folds", CHEAP: "max_fits=15", OURS: "risk_interval"}
RIVALS = {
    "usual": "usual",
    "corrected_t": "corrected t",
    "nested_cv_mlr3": "nested CV",
    "conservative_z": "conservative z",
}
PUBLISHED_SAMPLES = 500
PUBLISHED = {
    ("bates_regr_20", 100): [(0.884, 0.696), (0.918, 1.05), (0.982, 1.40)],
    ("bates_regr_20", 500): [(0.922, 0.258), (0.942, 0.393), (0.964, 0.300)],
    ("bates_regr_100", 500): [(0.882, 0.317), (0.910, 0.489), (1.000, 0.800)],
    ("bates_classif_20", 100): [(0.918, 0.176), (0.940, 0.277), (0.978, 0.250)],
    ("bates_classif_20", 500): [(0.934, 0.0726), (0.958, 0.111), (0.968, 0.0820)],
    ("bates_classif_100", 500): [(0.884, 0.0782), (0.946, 0.121), (0.994, 0.160)],
    ("friedman1", 100): [(0.900, 4.82), (0.902, 7.21), (0.950, 6.62)],
    ("friedman1", 500): [(0.938, 2.09), (0.956, 3.17), (0.946, 2.27)],
    ("chen_10", 500): [(0.910, 0.821), (0.936, 1.25), (0.988, 1.35)],
}
"""Coverage and median width of the first three RIVALS at 95%, for linear models, from
results/ci_aggr.rds at commit 9676cef of slds-lmu/paper_2023_ci_for_ge. Corrected t has 10 splits
there, and nested CV 200 partitions."""


@study_findings(
    coverage="coverage_summary",
    nested="nested_cv_summary",
    scores="scores_summary",
    hard="hard_samples_summary",
    benchmark="benchmark_summary",
    published="published_summary",
)
def findings(
    coverage: pd.DataFrame,
    nested: pd.DataFrame,
    scores: pd.DataFrame,
    hard: pd.DataFrame,
    benchmark: pd.DataFrame,
    published: pd.DataFrame,
) -> Findings:
    ours, usual = rows_of(coverage, OURS), rows_of(coverage, "usual")
    cheap = rows_of(pd.concat([benchmark, coverage, scores], ignore_index=True), CHEAP)
    methods, rivals = by_method(benchmark), beside_published(published)
    passages = {
        "coverage_summary": _coverage(ours, usual),
        "coverage_failures": _coverage_failures(coverage[coverage["method"] == OURS]),
        "nested_cv_summary": _nested(rows_of(nested, OURS), rows_of(nested, "experiments")),
        "scores_summary": _scores(rows_of(scores, OURS), rows_of(scores, CHEAP)),
        "scores_hard": _hard(rows_of(hard, OURS, HIGH_LEVEL)),
        "few_fits_summary": _few_fits(cheap),
        "few_fits_failures": _few_fits_failures(cheap),
        "few_fits_learners": _learners(benchmark),
        "benchmark_default": _default(benchmark),
        "benchmark_warnings": _warnings(benchmark),
        "benchmark_rivals": _rivals(methods),
        "published_rivals": _published(rivals),
    }
    headlines = {
        "coverage_foldwise_mean": pooled(ours),
        "coverage_usual_mean": pooled(usual),
        "nested_cv_coverage": pooled(rows_of(nested, "experiments")),
        "scores_coverage": pooled(rows_of(scores, OURS)),
        "few_fits_coverage": pooled(cheap),
        "few_fits_width": percentile(cheap["relative_width"], 0.5),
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
        f"the rows' errors as independent, did so in {span(usual['coverage'], '.0%')}. Each figure "
        f"is uncertain by about {100 * ours['coverage_stderr'].median():.0f} points."
    )


def _coverage_failures(ours: pd.DataFrame) -> str:
    failed = ours[is_short(ours, ours["level"]) | (ours["relative_width"] > WIDE)]
    if failed.empty:
        return (
            f"In none of the {ours['setting'].nunique()} small settings is `risk_interval` clearly "
            f"short of its level, or over {WIDE} times the ideal width."
        )
    rows = [
        {
            "Setting": setting_name(row) + (" (reserved)" if row["reserved"] else ""),
            "Level": f"{row['level']:.0%}",
            "Coverage": percent(estimate_in(row, "coverage")),
            "Risk above / below it": f"{row['risk_above']:.1%} / {row['risk_below']:.1%}",
            "Width / ideal": rounded(estimate_in(row, "relative_width")),
        }
        for _, row in failed.sort_values(["level", "coverage"]).iterrows()
    ]
    return (
        f"`risk_interval` is clearly short of its level, or over {WIDE} times the ideal width, at "
        f"{len(rows)} of {len(ours)} pairs of setting and level.\n\n{markdown_table(rows)}"
    )


def _nested(ours: pd.DataFrame, rival: pd.DataFrame) -> str:
    return (
        f"Nested cross-validation, run as its authors run it, needs {rival['n_fits'].max():,} fits "
        f"to the {ours['n_fits'].max()} of `risk_interval`. At a nominal {LEVEL:.0%} it covered "
        f"the risk in {percent(pooled(rival))} of {rival['repetitions'].sum():,} samples, against "
        f"{percent(pooled(ours))}. It had {rounded(pooled(rival, 'width_over_ours'))} times the "
        f"width, and its estimate {rounded(pooled(rival, 'rmse'))} times the RMSE."
    )


def _scores(ours: pd.DataFrame, cheap: pd.DataFrame) -> str:
    text = (
        f"At a nominal {LEVEL:.0%}, over {len(ours)} settings, `risk_interval` covered the true "
        f"score in {span(ours['coverage'], '.0%')} of samples, give or take "
        f"{ours['coverage_stderr'].median():.0%}, at a median {ours['width'].median():.2f} times "
        f"the ideal width. With `max_fits=15` it covered {span(cheap['coverage'], '.0%')}, at "
        f"{cheap['width'].median():.2f} times."
    )
    if refused := ours["refused"].sum():
        text += f" Samples that it refused, {refused} in all, count as misses."
    return text


def _hard(ours: pd.DataFrame) -> str:
    names = ours["title"].astype(object).where(ours["title"].notna(), ours["setting"].map(label))
    return markdown_table(
        {
            f"At a nominal {HIGH_LEVEL:.0%}": name,
            "Covers": percent(estimate_in(row, "coverage")),
            "Warns": percent(estimate_in(row, "warned")),
            "Misses with no warning": percent(estimate_in(row, "silent")),
        }
        for name, (_, row) in zip(names, ours.iterrows(), strict=True)
    )


def by_method(summary: pd.DataFrame) -> pd.DataFrame:
    """Each method's means over the cells in which all ran. `width` is over that of 15 fits."""
    table = summary[summary["level"] == HIGH_LEVEL]
    counts = table.groupby(["setting", "n"])["method"].transform("size")
    rows = [
        {"method": method, "level": HIGH_LEVEL, "n_fits": own["n_fits"].max(), "cells": len(own)}
        | {"samples": own["repetitions"].sum(), "covers_as_well": covers_as_well(own)}
        | {"thin_cells": (own["repetitions"] < FEW_SAMPLES).sum()}
        | columns(coverage=pooled(own), width=pooled(own, "width_over_ours"))
        | columns(coverage_gap=pooled(own, "ours_gap"))
        for method, own in table[counts == counts.max()].groupby("method", sort=False)
    ]
    return pd.DataFrame(rows).sort_values("n_fits", kind="stable")


def _few_fits(cheap: pd.DataFrame) -> str:
    failed, reserved = is_short(cheap, FLOOR).sum(), cheap[cheap["reserved"]]
    text = (
        f"At a nominal {LEVEL:.0%}, `max_fits=15` covered at least {NEAR:.0%} in "
        f"{(cheap['coverage'] >= NEAR).sum()} of {len(cheap)} settings, at a median "
        f"{rounded(percentile(cheap['relative_width'], 0.5))} times the ideal width. It was "
        f"significantly under {FLOOR:.0%} in {failed or 'none'}."
    )
    if len(reserved):
        text += (
            f" Of the {len(reserved)} reserved settings, {(reserved['coverage'] >= NEAR).sum()} "
            f"reached {NEAR:.0%}, at {rounded(percentile(reserved['relative_width'], 0.5))} times "
            "the ideal width."
        )
    return text


def _default(benchmark: pd.DataFrame) -> str:
    ours = rows_of(benchmark, OURS)
    judged = ours[ours["repetitions"] >= FEW_SAMPLES]
    if judged.empty:
        return "No cell of the benchmark had samples enough to judge the default interval."
    lowest = judged.iloc[judged["coverage"].argmin()]
    return (
        f"On the benchmark, the default's lowest coverage at {LEVEL:.0%} was "
        f"{percent(estimate_in(lowest, 'coverage'))}, for {setting_name(lowest)}."
    )


def _few_fits_failures(cheap: pd.DataFrame) -> str:
    lowest = cheap.iloc[cheap["coverage"].argmin()]
    widest = cheap.iloc[cheap["relative_width"].argmax()]
    return (
        f"With `max_fits=15`, the lowest coverage at {LEVEL:.0%} was "
        f"{percent(estimate_in(lowest, 'coverage'))}, for {setting_name(lowest)}. The widest "
        f"interval was {rounded(estimate_in(widest, 'relative_width'))} times the ideal, for "
        f"{setting_name(widest)}."
    )


def _warnings(benchmark: pd.DataFrame) -> str:
    cheap = rows_of(benchmark, CHEAP)
    most = cheap.iloc[cheap["warned"].argmax()]
    return (
        f"On the benchmark's independent rows, {percent(pooled(cheap, 'warned'))} of samples got a "
        f"warning: {cheap['warned'].median():.0%} in the median cell, and "
        f"{percent(estimate_in(most, 'warned'))} for {setting_name(most)}."
    )


def _learners(table: pd.DataFrame) -> str:
    rows = []
    for learner, part in table.groupby("learner", sort=False):
        usual, folds, cheap = (rows_of(part, each) for each in ("usual", "from_folds", CHEAP))
        rows.append(
            {
                f"Coverage at {LEVEL:.0%}": label(str(learner)),
                "Usual": percent(pooled(usual)),
                "`from_folds`": percent(pooled(folds)),
                "`max_fits=15`": percent(pooled(cheap)),
                "Its width / ideal": rounded(pooled(cheap, "relative_width")),
            }
        )
    return markdown_table(rows)


def _rivals(methods: pd.DataFrame) -> str:
    rivals = methods[methods["method"].isin(list(RIVALS))]
    ahead = rivals[rivals["covers_as_well"] & (rivals["width"] < 1)]
    remarks = "".join(
        f" On the same samples, the coverage of {RIVALS[row['method']]} less ours was "
        f"{percent(estimate_in(row, 'coverage_gap'))}."
        for _, row in ahead.iterrows()
    )
    if thin := methods["thin_cells"].max():
        remarks += (
            f" In {thin} costly cells the rivals had under {FEW_SAMPLES} samples, so their "
            "coverage is less sure than its standard error says."
        )
    rows = [
        {
            "Method": (LIBRARY | RIVALS)[row["method"]],
            "Fits": row["n_fits"],
            "Samples": f"{row['samples']:,}",
            "Coverage": percent(estimate_in(row, "coverage")),
            "Relative width": rounded(estimate_in(row, "width")),
        }
        for _, row in methods.iterrows()
    ]
    return (
        f"At a nominal {HIGH_LEVEL:.0%}, over {methods['cells'].max()} cells of the benchmark, "
        f"{' and '.join(ahead['method'].map(RIVALS)) or 'no rival'} was narrower than "
        "`max_fits=15` while covering, on average, as often as it or as promised."
        f"{remarks}\n\n{markdown_table(rows)}"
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
    linear = summary[(summary["level"] == HIGH_LEVEL) & (summary["learner"] == "linear_model")]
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
            f"At {HIGH_LEVEL:.0%}, over {len(own)} cells": RIVALS[str(method)],
            "Coverage here": percent(pooled(own)),
            "Published": percent(pooled(own, "published")),
            "Width / published": rounded(pooled(own, "ratio")),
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
        "about the 10-fold estimate that covers at that level. A star marks the reserved settings, "
        "which were not run until the formula was fixed. Bars are 95% Monte Carlo intervals."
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
    width.set_ylabel("width / that of max_fits=15")
    drawn.supxlabel("number of fits")
    legend_above(drawn)
    cheap = methods.loc[CHEAP]
    caption = (
        f"With {cheap['n_fits']} fits, the interval covers the risk in {cheap['coverage']:.0%} of "
        f"samples at a nominal {level:.0%}. Points are means over {cheap['cells']} cells of the "
        "benchmark, blue for foldwise and grey for its rivals, with 95% Monte Carlo intervals. A "
        "cell's width is the median ratio on the same samples."
    )
    return Drawing(drawn, caption)
