"""From the harness's long table to each method's record in each setting."""

import re

import numpy as np
import pandas as pd

from foldwise.simulation import estimates
from foldwise.simulation.study import derived_table
from foldwise.simulation.tables import columns
from foldwise.uncertainty import Z_95, Estimate

OURS = "foldwise"
LEVEL = 0.95
"""The level of the findings on intervals for one model."""
CELL = ["setting", "n", "target"]
ABOUT = [*CELL, "dataset", "learner", "reserved", "title", "scoring", "design"]
ABOUT += ["candidates", "unlabeled"]
_NOT_MEASURES = r"(low|high|width|covered)_\d+|truth|estimate|refusal|n_fits|groups|sizes|noise"


@derived_table("coverage_summary", samples="coverage")
@derived_table("benchmark_summary", samples="benchmark")
@derived_table("published_summary", samples="published")
@derived_table("scores_summary", samples="scores")
@derived_table("hard_samples_summary", samples="hard_samples")
@derived_table("questions_summary", samples="questions")
@np.errstate(invalid="ignore")  # A width may be infinite.
def summarise(samples: pd.DataFrame) -> pd.DataFrame:
    """One row per setting, target, level and method.

    A sample that was `refused` counts as a miss. `risk_above` and `risk_below` are the shares that
    miss on each side, and `silent` the share that miss with no warning. `width` is the median,
    and `unlimited` the share with an infinite limit.
    `bias` is the mean of estimate less truth, in standard deviations of that error. Each measure of
    a method has its mean.

    The first method of each target is the yardstick. The `ideal_width` is that of the narrowest
    band about its estimate that covers at the level, and `relative_width` is over that. The columns
    with `ours` in their name, and `rmse`, set a method against it on the samples that both ran on.
    """
    percents = [int(name[8:]) for name in samples if name.startswith("covered_")]
    known = [*ABOUT, "method", *filter(re.compile(_NOT_MEASURES).fullmatch, samples)]
    rows = []
    for _, cell in samples.set_index("repetition").groupby(CELL, sort=False):
        methods = dict(list(cell.groupby("method", sort=False)))
        ours = next(iter(methods.values()))
        for percent in (each for each in percents if ours[f"covered_{each}"].notna().all()):
            ideal = percentile(2 * (ours["estimate"] - ours["truth"]).abs(), percent / 100)
            for method, own in methods.items():
                measures = own.drop(columns=known, errors="ignore").dropna(axis=1, how="all")
                rows.append(
                    dict(own.iloc[0][ABOUT])
                    | {"level": percent / 100, "method": method}
                    | _record(own, percent, ideal)
                    | _against(own, ours, percent)
                    | columns(**{k: estimates.mean(v.dropna()) for k, v in measures.items()})
                )
    return pd.DataFrame(rows)


def rows_of(summary: pd.DataFrame, method: str, level: float = LEVEL) -> pd.DataFrame:
    return summary[(summary["method"] == method) & (summary["level"] == level)]


def percentile(values: pd.Series, level: float) -> Estimate:
    """Of the samples that were not refused."""
    if not values.count():
        return Estimate(np.nan, np.nan)
    return estimates.quantile(values.dropna(), level)


def pooled(rows: pd.DataFrame, name: str = "coverage") -> Estimate:
    """The mean of a column over independent settings."""
    return Estimate(rows[name].mean(), float(np.linalg.norm(rows[f"{name}_stderr"]) / len(rows)))


def is_short(rows: pd.DataFrame, of: float | pd.Series) -> pd.Series:
    """Whether each coverage is significantly under a level."""
    return rows["coverage"] + Z_95 * rows["coverage_stderr"] < of


def standardised_mean(values: np.ndarray) -> Estimate:
    """The mean over the standard deviation, with the delta method's standard error."""
    if len(values) < 2 or not np.ptp(values):
        return Estimate(np.nan, np.nan)
    ratio, scores = values.mean() / values.std(), (values - values.mean()) / values.std()
    influences = scores - ratio * (scores**2 - 1) / 2
    return Estimate(float(ratio), float(influences.std() / np.sqrt(len(values) - 1)))


def _record(own: pd.DataFrame, percent: int, ideal: Estimate) -> dict[str, float]:
    covered = own[f"covered_{percent}"].astype(bool)
    width = percentile(own[f"width_{percent}"], 0.5)
    relative = Estimate(np.nan, np.nan)
    if ideal.value and width.value:
        error = np.hypot(width.stderr / width.value, ideal.stderr / ideal.value)
        relative = Estimate(width.value / ideal.value, error * width.value / ideal.value)
    return {
        "repetitions": len(own),
        "refused": own["refusal"].notna().sum(),
        "n_fits": own["n_fits"].max(),
        "risk_above": (own["truth"] > own[f"high_{percent}"]).mean(),
        "risk_below": (own["truth"] < own[f"low_{percent}"]).mean(),
        "unlimited": np.isinf(own[f"width_{percent}"]).mean(),
        "ideal_width": ideal.value,
    } | columns(
        coverage=estimates.mean(covered),
        silent=estimates.mean(~covered & ~own["warned"]),
        width=width,
        relative_width=relative,
        bias=standardised_mean((own["estimate"] - own["truth"]).dropna().to_numpy()),
    )


def _against(own: pd.DataFrame, ours: pd.DataFrame, percent: int) -> dict[str, float]:
    ours, covered, width = ours.reindex(own.index), f"covered_{percent}", f"width_{percent}"
    ours_covered = ours[covered].eq(True)
    squares = pd.concat([each["estimate"] - each["truth"] for each in (own, ours)], axis=1) ** 2
    return {"ours_coverage": ours_covered.mean(), "ours_width": ours[width].median()} | columns(
        ours_gap=estimates.mean(own[covered].astype(int) - ours_covered),
        width_over_ours=percentile(own[width] / ours[width], 0.5),
        rmse=estimates.root_ratio(*squares.dropna().to_numpy().T),
    )
