"""Does the interval of `fw.stability` cover β?"""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Ge

import foldwise as fw
from foldwise.inference.stability import FEWEST_BLOCKS, MAX_FITS
from foldwise.seeds import stream
from foldwise.simulation.config import Count, Size
from foldwise.simulation.estimates import mean, norm
from foldwise.simulation.setting import Setting
from foldwise.simulation.tables import columns
from foldwise.simulation.trial import draw_deletions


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
    """Call `stability` on `samples` data sets of `rows` rows, and compare with the true `beta`.

    That comes from `draws_per_sample` further samples for each. `mean` is the mean estimate. In
    `unchanged` samples no loss changed, and `unchanged_covered` of them covered.
    """
    rng = stream(seed, "stability_calibration", setting.dataset, rows, m)
    estimator, distribution = setting.estimator, setting.distribution
    options: dict[str, Any] = {"m": m, "q": q, "max_fits": max_fits, "independent": True}
    results = [
        fw.stability(estimator, *distribution.sample(rows, rng), random_state=state, **options)
        for state in rng.integers(2**31, size=samples).tolist()
    ]
    n, draws = results[0].n, samples * draws_per_sample
    changes = draw_deletions(
        estimator, distribution, n, m, draws=draws, rng=rng, drops=drops, test_size=test_size
    ).changes
    truth = norm(changes, q)
    betas, lows, highs = np.transpose([(each.beta, each.low, each.high) for each in results])
    covers = (lows <= truth.value) & (truth.value <= highs)
    row = {"dataset": setting.dataset, "learner": setting.learner, "rows": rows, "n": n, "m": m}
    row |= {"q": q, "samples": samples, "max_fits": max_fits, "level": results[0].level}
    row |= {"median_low": np.median(lows), "median_high": np.median(highs)}
    row |= {"unchanged": np.sum(betas == 0), "unchanged_covered": covers[betas == 0].sum()}
    return pd.DataFrame(
        [row | columns(beta=truth, mean=mean(betas), interval_coverage=mean(covers))]
    )
