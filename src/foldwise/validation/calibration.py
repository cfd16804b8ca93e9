"""Does the interval of `fw.stability` cover β, and do the standard errors match its spread?"""

import math
from typing import Annotated

import numpy as np
import pandas as pd
from annotated_types import Ge

import foldwise as fw
from foldwise.inference.deletions import FEWEST_BLOCKS
from foldwise.inference.stability import MAX_FITS
from foldwise.seeds import stream
from foldwise.simulation.config import Count, Size
from foldwise.simulation.estimates import norm
from foldwise.simulation.setting import Setting
from foldwise.simulation.tables import columns
from foldwise.simulation.trial import draw_deletions
from foldwise.uncertainty import Z_95, Estimate


def check(setting: Setting, *, rows: int, m: int, **_: object) -> None:
    if rows < FEWEST_BLOCKS * m:
        raise ValueError(f"m: must be at most a third of the {rows} rows")
    setting.check("rows", smallest=rows - rows // FEWEST_BLOCKS - m, largest=rows)


def run(
    setting: Setting,
    *,
    rows: Size,
    m: Count,
    q: Count,
    samples: Size,
    draws_per_sample: Size,
    drops: Count,
    test_size: Size,
    max_fits: Annotated[int, Ge(FEWEST_BLOCKS**2)] = MAX_FITS,
    seed: int,
) -> pd.DataFrame:
    """Estimate β_q `samples` times from each `source`, and compare with the true `beta`.

    `one_data_set` is `stability` on `rows` rows, and `fresh_draws` takes `draws_per_sample`
    samples; all of those together give the truth. `mean` is the mean estimate, `ratio` the stated
    error over the actual one, and `coverage` the share within 1.96 standard errors.
    `interval_coverage` is that of the interval. In `unchanged` samples no loss changed, and
    `unchanged_covered` of them covered.
    """
    rng = stream(seed, "stability_calibration", setting.dataset, rows, m)
    estimator, distribution = setting.estimator, setting.distribution
    results = []
    for state in map(int, rng.integers(2**31, size=samples)):
        X, y = distribution.sample(rows, rng)
        found = fw.stability(estimator, X, y, m=m, q=q, max_fits=max_fits, random_state=state)
        results.append(found)
    n, draws = results[0].n, samples * draws_per_sample
    changes = draw_deletions(
        estimator, distribution, n, m, draws=draws, rng=rng, drops=drops, test_size=test_size
    ).changes
    truth = norm(changes, q)
    batches = [norm(batch, q) for batch in np.split(changes, samples)]
    estimates = {
        "one_data_set": [(result.beta, result.stderr) for result in results],
        "fresh_draws": [(batch.value, batch.stderr) for batch in batches],
    }
    shared = {"dataset": setting.dataset, "learner": setting.learner, "rows": rows, "n": n, "m": m}
    shared |= {"q": q, "samples": samples, "draws_per_sample": draws_per_sample}
    shared |= {"max_fits": max_fits} | columns(beta=truth)
    one_data_set, fresh_draws = (
        shared | {"source": source} | _calibration(pairs, truth.value, rng)
        for source, pairs in estimates.items()
    )
    return pd.DataFrame([one_data_set | _intervals(results, truth.value), fresh_draws])


def _intervals(results: list[fw.Stability], truth: float) -> dict[str, float]:
    """How often the interval covers: in all samples, and in those where no loss changed."""
    betas, lows, highs = np.transpose([(each.beta, each.low, each.high) for each in results])
    covers, unchanged = (lows <= truth) & (truth <= highs), betas == 0
    return columns(interval_coverage=_share(covers)) | {
        "level": results[0].level,
        "median_low": np.median(lows),
        "median_high": np.median(highs),
        "unchanged": unchanged.sum(),
        "unchanged_covered": covers[unchanged].sum(),
    }


def _share(events: np.ndarray) -> Estimate:
    """If every sample agrees, the standard error is that of one sample that had not."""
    share = events.mean()
    return Estimate(share, math.sqrt(share * (1 - share) / len(events)) or 1 / len(events))


def _calibration(
    estimates: list[tuple[float, float]], truth: float, rng: np.random.Generator
) -> dict[str, float]:
    """The ratio is the root mean square of the stated errors over that of the actual errors."""
    values, stderrs = np.transpose(estimates)
    stated, actual = stderrs**2, (values - truth) ** 2
    resamples = rng.integers(len(values), size=(1000, len(values)))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.sqrt(stated[resamples].sum(axis=1) / actual[resamples].sum(axis=1))
        ratio = np.sqrt(stated.sum() / actual.sum())
    coverage = np.mean(actual <= Z_95**2 * stated)
    return {
        "mean": values.mean(),
        "mean_stderr": values.std(ddof=1) / np.sqrt(len(values)),
        "ratio": ratio,
        "ratio_stderr": ratios.std(),
        "coverage": coverage,
        "coverage_stderr": np.sqrt(coverage * (1 - coverage) / len(values)),
    }
