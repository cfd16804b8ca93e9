"""How often `certify` covers, what its predictor costs, and how it compares with other bounds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator
from scipy import stats

from foldwise.display.theme import (
    COLOURS,
    PURPLE,
    Drawing,
    confidence_band,
    legend_above,
    log_x,
    panels,
)
from foldwise.simulation import estimates
from foldwise.simulation.findings import Findings, Headline, about, label, span, written
from foldwise.simulation.study import Study, figure, study_findings
from foldwise.simulation.tables import columns, estimate_in
from foldwise.uncertainty import Estimate
from foldwise.validation.certificates import HOLDOUTS, LEVEL, K, binomial_limits
from foldwise.validation.plot import MeasurePanel, by_setting

STUDY = Study(
    title="A bound from the data alone",
    stage="validation",
    experiments={
        "certificate": "foldwise.validation.certificates",
        "certificate_coverage": "foldwise.validation.harness",
    },
)

SIGNIFICANCE = 0.05
# Upper limits that differ by less, in the median setting, count as about equal.
ABOUT_EQUAL = 0.02
SETTING = ["dataset", "learner"]
KEYS = ["setting", *SETTING, "n", "unlabeled"]
# Dashed lines need the distribution, and solid ones only the data.
STYLES: dict[str, dict[str, Any]] = {
    "repaired": {"label": "Theorem 4 repaired", "color": COLOURS["repaired_bound"], "ls": "--"},
    "holdout": {"label": "20% hold-out", "color": COLOURS["holdout"], "marker": "D"},
    "half_holdout": {"label": "50% hold-out", "color": COLOURS["train_error"], "marker": "^"},
    "certify": {"label": "certify", "color": PURPLE, "marker": "s"},
    "risk_interval": {"label": "risk_interval (unproved)", "color": COLOURS["cv"], "marker": "o"},
    "true_quantile": {"label": "true distance of ten folds", "color": COLOURS["risk"], "ls": "--"},
}


def summarise(samples: pd.DataFrame) -> pd.DataFrame:
    """`excess` is the predictor's risk less that of the model fitted to all rows.

    `high_difference` is the upper limit less that of the 20% hold-out on the same rows, and
    `half_difference` less that of the 50% one. `best_difference` is against the one of them whose
    mean limit is lower. `p_value` is the chance of so few covering samples at the nominal level.
    """
    rows = []
    for key, cell in samples.set_index("repetition").groupby(KEYS, sort=False):
        full, fifth, half = (cell[cell["target"] == name] for name in ("full", *HOLDOUTS))
        # A sample that the library refused has no mixture, and counts as a miss.
        ours = cell[(cell["method"] == "certify") & (cell["target"] != "full")]
        covered = int(ours["covered_95"].sum())
        low, high = binomial_limits(covered, len(ours), 0.95)
        row = dict(zip(KEYS, key, strict=True)) | {
            "title": cell["title"].iloc[0],
            "repetitions": len(ours),
            "covered": covered,
            "coverage": covered / len(ours),
            "coverage_low": low,
            "coverage_high": high,
            "p_value": stats.binom.cdf(covered, len(ours), LEVEL),
        }
        differences = [_mean(ours["high_95"] - rival["high_95"]) for rival in (fifth, half)]
        row |= columns(
            width=_mean(ours["width_95"]),
            width_ratio=ratio_of_means(ours["width_95"], fifth["width_95"]),
            excess=_mean(ours["truth"] - ours["full_risk"]),
            high=_mean(ours["high_95"]),
            holdout_high=_mean(fifth["high_95"]),
            high_difference=differences[0],
            half_difference=differences[1],
            best_difference=max(differences, key=lambda difference: difference.value),
        )
        if len(full):
            row["full_covered"] = int(full["covered_95"].sum())
            row |= columns(full_width=_mean(full["width_95"]))
        rows.append(row)
    return pd.DataFrame(rows)


def _mean(values: pd.Series) -> Estimate:
    """Over the samples to which every method concerned could be fitted."""
    return estimates.mean(values.dropna())


def ratio_of_means(above: pd.Series, below: pd.Series) -> Estimate:
    """From paired draws, with the delta method's standard error."""
    ratio = above.mean() / below.mean()
    return Estimate(ratio, _mean(above - ratio * below).stderr / below.mean())


def over_the_quantile(distances: pd.DataFrame) -> pd.DataFrame:
    """Add `ratio`. Its standard error takes the two estimates to be independent."""
    is_truth = distances["method"] == "true_quantile"
    table = distances.merge(distances[is_truth], on=[*SETTING, "n"], suffixes=("", "_true"))
    ratio = table["distance"] / table["distance_true"]
    spread = np.hypot(table["distance_stderr"], ratio * table["distance_stderr_true"])
    return table[distances.columns].assign(
        ratio=ratio, ratio_stderr=spread / table["distance_true"]
    )


@study_findings(samples="certificate_coverage", distances="certificate")
def findings(samples: pd.DataFrame, distances: pd.DataFrame) -> Findings:
    summary = summarise(samples)
    settings = [part for _, part in over_the_quantile(distances).groupby(SETTING, sort=False)]
    passages = {
        "certificate_summary": _against_unproved(settings[0], summary),
        "certificate_ratios": "\n\n".join(map(_ratios, settings)),
        "certificate_coverage": f"{_coverage(summary)}\n\n{_upper_limits(summary)}",
    }
    if summary["unlabeled"].any():
        passages["certificate_full_model"] = _full_model(summary[summary["unlabeled"] > 0])
    ours = samples[(samples["method"] == "certify") & (samples["target"] != "full")]
    headlines = {"certificate_coverage": Headline.of(estimates.mean(ours["covered_95"]))}
    for table in settings:
        largest = table[table["method"] == "certify"].sort_values("n").iloc[-1]
        name = f"certificate_half_width_{largest['dataset']}_{largest['learner']}"
        headlines[name] = Headline.of(estimate_in(largest, "distance"))
    return Findings(passages, headlines)


def _is_about_equal(summary: pd.DataFrame) -> bool:
    return abs(summary["best_difference"].median()) < ABOUT_EQUAL


def _against_unproved(table: pd.DataFrame, summary: pd.DataFrame) -> str:
    first, widths = table.iloc[0], table.pivot(index="n", columns="method", values="distance")
    return written(
        "`certify` proves an interval from your data alone, for a random draw among models that it "
        "returns, and not for the model fitted to all rows. Its upper limit is about as low as "
        "that of a well-chosen hold-out, without your having to choose the split. For "
        f"{label(first['learner'])} on {label(first['dataset'])}, its interval is "
        f"{span(widths['certify'] / widths['risk_interval'], '.1f')} times as wide as the unproved "
        "one of `risk_interval`.",
        holds=_is_about_equal(summary),
    )


def _ratios(table: pd.DataFrame) -> str:
    first, of = table.iloc[0], dict(list(table.groupby("method")))
    ratios = {method: span(rows["ratio"], ".1f") for method, rows in of.items()}
    return (
        f"For {label(first['learner'])} on {label(first['dataset'])}, half the width of `certify` "
        f"is {ratios['certify']} times the true {LEVEL:.0%} quantile of cross-validation's error. "
        f"The factor is {ratios['half_holdout']} for a 50% hold-out, {ratios['holdout']} for a 20% "
        f"hold-out, and {ratios['repaired']} for the repaired Theorem 4. Theorem 4 as printed "
        f"gives {about(of['theorem_4']['distance'])}, where no error can exceed 1."
    )


def _coverage(summary: pd.DataFrame) -> str:
    worst = summary.iloc[summary["coverage"].argmin()]
    return written(
        f"The {LEVEL:.0%} limits covered as promised in all {len(summary)} settings, each of which "
        f"had at least {summary['repetitions'].min():,} samples. They held the risk in "
        f"{summary['covered'].sum():,} of {summary['repetitions'].sum():,} samples in all, and in "
        f"{worst['covered']} of {worst['repetitions']} in the worst setting.",
        holds=summary["p_value"].min() >= SIGNIFICANCE,
    )


def _upper_limits(summary: pd.DataFrame) -> str:
    best, margin = summary["best_difference"], 2 * summary["best_difference_stderr"]
    lower, higher = (best < -margin).sum(), (best > margin).sum()
    worst, median = summary.iloc[best.argmax()], f"{best.median():.3f}".replace("-", "−")
    return written(
        "The upper limit is about as low as that of the better hold-out, which we chose for each "
        f"setting in hindsight. It is lower in {lower} of the {len(summary)} settings, higher in "
        f"{higher}, and within two standard errors in {len(summary) - lower - higher}. The median "
        f"difference is {median}, and the worst is "
        f"{estimate_in(worst, 'best_difference')} ({_name(worst)}).",
        holds=_is_about_equal(summary),
    )


def _full_model(summary: pd.DataFrame) -> str:
    largest = summary[summary["n"] == summary["n"].max()]
    worst = largest.iloc[largest["excess"].argmax()]
    return (
        f"With {span(summary['unlabeled'], ',')} unlabelled rows, the limits for the model fitted "
        f"to all rows held in {summary['full_covered'].sum():,.0f} of "
        f"{summary['repetitions'].sum():,} samples. On {worst['n']:,} labelled rows they were "
        f"{span(largest['full_width'], '.2f')} wide. The random draw had a risk up to "
        f"{estimate_in(worst, 'excess')} above that model's ({_name(worst)})."
    )


def _name(row: pd.Series) -> str:
    plain = f"{label(row['learner'])} on {label(row['dataset'])}"
    return f"{plain if pd.isna(row['title']) else row['title']}, {row['n']:,} rows"


@figure(summarise, samples="certificate_coverage")
def certificate_coverage(table: pd.DataFrame) -> Drawing:
    shown = [
        MeasurePanel("coverage", "coverage", LEVEL, is_share=True),
        MeasurePanel("best_difference", "upper limit less the\nbetter hold-out's", 0),
    ]
    plotted = (
        f"How often the {LEVEL:.0%} limits of certify hold its predictor's risk, and its mean "
        "upper limit less that of a 20% or a 50% hold-out, whichever is lower. In the second panel "
        "certify is better to the left of the line. Bars are 95% Monte Carlo intervals, from "
        f"{span(table['repetitions'], 'd')} samples."
    )
    found = written(
        "certify covers as promised, with an upper limit about as low as the better hold-out's.",
        holds=table["p_value"].min() >= SIGNIFICANCE and _is_about_equal(table),
    )
    names = table.apply(_name, axis=1)
    drawn = by_setting(table.assign(method="certify"), names, {"certify": "certify"}, shown)
    return Drawing(drawn, f"{plotted} {found}")


@figure(over_the_quantile, distances="certificate")
def proved_bounds(table: pd.DataFrame) -> Drawing:
    settings = list(table.groupby(SETTING, sort=False))
    drawn, grid = panels(1, len(settings), aspect=0.5, narrowest=22, sharey=True)
    for axes, ((dataset, learner), part) in zip(grid.flat, settings, strict=True):
        for method, rows in part.sort_values("n").groupby("method"):
            if method in STYLES:
                line = rows["n"], rows["distance"], rows["distance_stderr"]
                confidence_band(axes, *line, draws=rows["draws"], log=True, **STYLES[str(method)])
        axes.set_title(f"{label(str(learner))} on {label(str(dataset))}", parse_math=False)
        axes.set(xlabel="rows in the sample", ylabel="half-width of the interval")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        log_x(axes, part["n"])
    legend_above(drawn, columns=3)
    widths = table.pivot(index=[*SETTING, "n"], columns="method", values="distance")
    caption = (
        f"Half the width of five {LEVEL:.0%} intervals for the error rate, against the size of the "
        f"sample. The true distance is the {LEVEL:.0%} quantile of the distance from the {K}-fold "
        "estimate to the risk. Dashed lines need the distribution of the data, and solid lines "
        "only one sample. Bands are 95% Monte Carlo intervals. The proved interval of certify is "
        f"{span(widths['certify'] / widths['risk_interval'], '.1f')} times as wide as the unproved "
        f"one, and {span(widths['certify'] / widths['half_holdout'], '.1f')} times as wide as that "
        "of a 50% hold-out, whose model sees only half of the rows."
    )
    return Drawing(drawn, caption)
