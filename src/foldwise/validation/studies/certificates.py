"""How often `certify` covers, what its predictor costs, and how it compares with other bounds."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from foldwise.display.theme import (
    BLACK,
    BROWN,
    COLOURS,
    Drawing,
    confidence_band,
    legend_above,
    log_x,
    panels,
)
from foldwise.simulation import estimates
from foldwise.simulation.findings import (
    Findings,
    Headline,
    about,
    label,
    rounded,
    setting_name,
    span,
)
from foldwise.simulation.study import Study, figure, study_findings
from foldwise.simulation.tables import columns, estimate_in
from foldwise.uncertainty import Estimate
from foldwise.validation.certificates import LEVEL, K, binomial_limits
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
SETTING = ["dataset", "learner"]
KEYS = ["setting", *SETTING, "n", "unlabeled"]
# Dashed lines need the distribution, and solid ones only the data.
STYLES: dict[str, dict[str, Any]] = {
    "repaired": {
        "label": "Theorem 4 repaired",
        "color": COLOURS["repaired_bound"],
        "ls": "--",
        "marker": "^",
    },
    "true_quantile": {"label": "true quantile", "color": COLOURS["risk"], "ls": "--"},
    "holdout": {"label": "20% hold-out", "color": COLOURS["holdout"], "marker": "D"},
    "certify": {"label": "certify", "color": BROWN, "marker": "s"},
    "risk_interval": {"label": "risk_interval", "color": COLOURS["cv"], "marker": "o"},
}


def summarise(samples: pd.DataFrame) -> pd.DataFrame:
    """`excess` is the predictor's risk less that of the model fitted to all rows.

    `high_difference` is the upper limit less the hold-out's on the same rows.
    `p_value` is the chance of so few covering samples if the coverage were the nominal level.
    """
    rows = []
    for key, cell in samples.set_index("repetition").groupby(KEYS, sort=False):
        full, holdout = cell[cell["target"] == "full"], cell[cell["target"] == "holdout"]
        # A sample that the library refused has no mixture, and counts as a miss.
        ours = cell[(cell["method"] == "certify") & (cell["target"] != "full")]
        covered = int(ours["covered_95"].sum())
        low, high = binomial_limits(covered, len(ours), 0.95)
        row = dict(zip(KEYS, key, strict=True)) | {
            "repetitions": len(ours),
            "covered": covered,
            "coverage": covered / len(ours),
            "coverage_low": low,
            "coverage_high": high,
            "p_value": stats.binom.cdf(covered, len(ours), LEVEL),
        }
        row |= columns(
            width=estimates.mean(ours["width_95"]),
            width_ratio=ratio_of_means(ours["width_95"], holdout["width_95"]),
            excess=estimates.mean(ours["truth"] - ours["full_risk"]),
            high=estimates.mean(ours["high_95"]),
            holdout_high=estimates.mean(holdout["high_95"]),
            high_difference=estimates.mean(ours["high_95"] - holdout["high_95"]),
        )
        if len(full):
            row["full_covered"] = int(full["covered_95"].sum())
            row |= columns(full_width=estimates.mean(full["width_95"]))
        rows.append(row)
    return pd.DataFrame(rows)


def ratio_of_means(above: pd.Series, below: pd.Series) -> Estimate:
    """From paired draws, with the delta method's standard error."""
    ratio = above.mean() / below.mean()
    return Estimate(ratio, estimates.mean(above - ratio * below).stderr / below.mean())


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
        "certificate_summary": _against_unproved(settings[0]),
        "certificate_ratios": "\n\n".join(map(_ratios, settings)),
        "certificate_coverage": _coverage(summary),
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


def _against_unproved(table: pd.DataFrame) -> str:
    first, widths = table.iloc[0], table.pivot(index="n", columns="method", values="distance")
    wider = widths["certify"] / widths["risk_interval"]
    return (
        "`certify` proves an interval from your data alone. It holds for a mixture of models, "
        "which `certify` returns for you to deploy, and not for the model fitted to all rows. "
        f"For {label(first['learner'])} on {label(first['dataset'])}, it is "
        f"{span(wider, '.1f')} times as wide as the unproved interval of `risk_interval`."
    )


def _ratios(table: pd.DataFrame) -> str:
    first, of = table.iloc[0], dict(list(table.groupby("method")))
    ratios = {method: span(rows["ratio"], ".1f") for method, rows in of.items()}
    printed = of["theorem_4"].sort_values("n")
    growth = estimates.exponent(printed["n"], printed["distance"].to_list())
    trend = "grows" if growth.value > 0 else "falls"
    return (
        f"For {label(first['learner'])} on {label(first['dataset'])}, `certify` reaches "
        f"{ratios['certify']} times as far as the true {LEVEL:.0%} quantile of cross-validation's "
        f"error. A hold-out reaches {ratios['holdout']} times as far, and the repaired Theorem 4 "
        f"{ratios['repaired']} times. As printed, Theorem 4 {trend} with the sample, about as n to "
        f"the power {growth.value:.1f}."
    )


def _coverage(summary: pd.DataFrame) -> str:
    short = summary[summary["p_value"] < SIGNIFICANCE]
    below = "; ".join(setting_name(row) for _, row in short.iterrows()) or "no setting"
    return (
        f"At {LEVEL:.0%}, the limits held the risk in {summary['covered'].sum():,} of "
        f"{summary['repetitions'].sum():,} samples, and were significantly short of that level in "
        f"{below}. {_upper_limits(summary)} In the median setting the interval was "
        f"{summary['width_ratio'].median():.2f} times as wide as the hold-out's."
    )


def _upper_limits(summary: pd.DataFrame) -> str:
    differences = summary["high_difference"]
    median, worst = differences.median(), summary.iloc[differences.argmax()]
    return (
        "The mean upper limit was below the exact binomial one of a 20% hold-out in "
        f"{(differences < 0).sum()} of {len(summary)} settings, and in the median one it was "
        f"{abs(median):.3f} {'lower' if median < 0 else 'higher'}. At worst, the difference was "
        f"{rounded(estimate_in(worst, 'high_difference'))} ({setting_name(worst)})."
    )


def _full_model(summary: pd.DataFrame) -> str:
    largest = summary[summary["n"] == summary["n"].max()]
    worst = largest.iloc[largest["excess"].argmax()]
    return (
        f"With {span(summary['unlabeled'], ',')} unlabelled rows, the limits for the model fitted "
        f"to all rows held in {summary['full_covered'].sum():,.0f} of "
        f"{summary['repetitions'].sum():,} samples. At n = {worst['n']:,} they were "
        f"{span(largest['full_width'], '.2f')} wide, and the predictor's risk exceeded that "
        f"model's by at most {rounded(estimate_in(worst, 'excess'))} ({label(worst['learner'])})."
    )


@figure(summarise, samples="certificate_coverage")
def certificate_coverage(table: pd.DataFrame) -> Drawing:
    names = table.apply(setting_name, axis=1)
    shown = [
        MeasurePanel("coverage", "coverage", LEVEL, is_share=True),
        MeasurePanel("high_difference", "upper limit\n− hold-out's", 0),
        MeasurePanel("width_ratio", "width\n/ hold-out's", 1),
        MeasurePanel("excess", "excess\nrisk", 0),
    ]
    caption = (
        f"How often certify covers its predictor's risk at a nominal {LEVEL:.0%}, its mean upper "
        "limit and width against the exact binomial limits of a 20% hold-out, and its predictor's "
        "risk less that of the model fitted to all rows. Its upper limit is the lower one in "
        f"{(table['high_difference'] < 0).sum()} of {len(table)} settings. Bars are 95% Monte "
        f"Carlo intervals, from {span(table['repetitions'], 'd')} samples."
    )
    drawn = by_setting(table.assign(method="certify"), names, {"certify": "certify"}, shown)
    return Drawing(drawn, caption)


@figure(over_the_quantile, distances="certificate")
def proved_bounds(table: pd.DataFrame) -> Drawing:
    settings = list(table.groupby(SETTING, sort=False))
    drawn, grid = panels(len(settings), 2, aspect=0.7, narrowest=22)
    for (absolute, relative), ((dataset, learner), part) in zip(grid, settings, strict=True):
        for method, style in STYLES.items():
            rows = part[part["method"] == method].sort_values("n")
            n, draws = rows["n"], rows["draws"]
            distance, stderr = rows["distance"], rows["distance_stderr"]
            confidence_band(absolute, n, distance, stderr, draws=draws, log=True, **style)
            if method == "true_quantile":
                relative.plot(n, rows["ratio"], **style)
            else:
                stderr = rows["ratio_stderr"]
                confidence_band(relative, n, rows["ratio"], stderr, draws=draws, **style)
        absolute.axhline(1, color=BLACK, linewidth=0.6, linestyle=":", zorder=0)
        absolute.set(yscale="log", ylabel="distance to the risk")
        printed = part.loc[part["method"] == "theorem_4", "distance"]
        absolute.set_ylim(top=2.5)
        note = {"transform": absolute.transAxes, "va": "top", "color": COLOURS["bound"]}
        absolute.text(0.03, 0.99, f"↑ Theorem 4 as printed: {about(printed)}", size="small", **note)
        absolute.yaxis.set_major_formatter("{x:g}")
        absolute.minorticks_off()
        relative.set(ylim=(0, None), ylabel="distance / true quantile")
        name = f"{label(str(learner))} on {label(str(dataset))}"
        absolute.set_title(name, parse_math=False)
        relative.set_title("the same, over the true quantile")
        for axes in (absolute, relative):
            log_x(axes, part["n"])
    drawn.supxlabel("number of rows n")
    legend_above(drawn, columns=6)
    widths = table.pivot(index=[*SETTING, "n"], columns="method", values="distance")
    caption = (
        f"The proved {LEVEL:.0%} interval of certify is "
        f"{span(widths['certify'] / widths['holdout'], '.1f')} times as wide as a hold-out's. "
        "The true quantile is "
        f"that of the distance from the {K}-fold estimate to the risk of the model fitted to "
        "all rows. Dashed lines need the distribution; solid lines are mean half-widths of "
        "intervals computed from one sample. Those of the hold-out and of certify are proved, each "
        "for its own predictor. The loss lies in [0, 1], so a bound above the dotted line says "
        "nothing. Bands are 95% Monte Carlo intervals."
    )
    return Drawing(drawn, caption)
