"""Tables derived from the k-sweep: the accuracy of each plan, and the checks of §6's remarks."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from foldwise.inference.choose_k import USUAL
from foldwise.replication.statement import ABOU_MOUSTAFA, Statement, unchecked
from foldwise.replication.studies.k_sweep.run import DELTA, REPEATED, RIVAL
from foldwise.seeds import stream
from foldwise.simulation import estimates
from foldwise.simulation.study import derived_table
from foldwise.simulation.tables import columns, estimate_in
from foldwise.uncertainty import Estimate, t_95

SETTING = ["dataset", "learner", "n"]
PLAN = ["k", "repeats"]
CHOSEN = "choose_k"


@derived_table("k_sweep_summary", sweep="k_sweep")
@derived_table("k_choice_summary", sweep=["k_sweep", "k_choice"])
def summarise(sweep: pd.DataFrame) -> pd.DataFrame:
    """One row per setting and plan, and one for `choose_k`, with the plan it advised most often.

    `bias`, `spread` and `rmse` are about the risk. The RMSE is divided by that of the best k in
    `ratio`, of k = n in `gain`, of 10 folds in `over_ten`, of five repeats of those in
    `over_rival`, and of the best plan in `over_best`.
    `tail` and `holdout_tail` are 95% quantiles of the error. `instability` is √n β₂(n, 1) over the
    deviation of the loss, and `plan_share` the share of samples that got this plan. The columns
    `corrected_*` are for Burman's estimate, whose `corrected_ratio` is to the plain one's RMSE.
    """
    rows = []
    distinct = sweep.drop_duplicates([*SETTING, "repetition", "rule", *PLAN])
    for key, part in distinct.groupby(SETTING, sort=False):
        about = dict(zip(SETTING, key, strict=True))
        part = part.assign(error=part["estimate"] - part["risk"]).sort_values("repetition")
        is_chosen = part["rule"] == "chosen"
        errors = part[~is_chosen].pivot(index="repetition", columns=["rule", *PLAN], values="error")
        plans = [own for _, own in part[~is_chosen].groupby(["rule", *PLAN])]
        plans += [part[is_chosen]] if is_chosen.any() else []
        measured = part.filter(["loss", "test_rows", "pairs"]).iloc[0].to_dict()
        rows += [about | _row(own, errors) | measured for own in plans]
    return pd.DataFrame(rows)


def _row(own: pd.DataFrame, all_errors: pd.DataFrame) -> dict[str, Any]:
    n, errors = own["n"].iloc[0], own["error"].to_numpy()
    by_k = np.asarray(all_errors.sort_index(axis=1)["fixed"])
    counts = own.groupby(PLAN).size().reset_index(name="samples")
    k, repeats, samples = counts.to_numpy()[counts["samples"].argmax()]
    row = {
        "rule": own["rule"].iloc[0],
        "k": k,
        "repeats": repeats,
        "plan_share": samples / len(own),
        "repetitions": len(own),
        "n_fits": own["n_fits"].mean(),
        "rows_fitted": n * (k - 1) * repeats,
    }
    row |= columns(
        bias=estimates.mean(errors),
        spread=estimates.root_mean_square(errors - errors.mean()),
        rmse=estimates.root_mean_square(errors),
        ratio=estimates.against_the_best(errors, by_k),
        gain=estimates.root_ratio(errors**2, by_k[:, -1] ** 2),
        over_ten=estimates.root_ratio(errors**2, (own["ten_folds"] - own["risk"]).to_numpy() ** 2),
        over_best=estimates.against_the_best(errors, all_errors.to_numpy()),
        tail=_tail(errors),
        holdout_tail=_tail((own["holdout"] - own["risk"]).to_numpy()),
        instability=estimates.instability(
            n, own["squared_change"].to_numpy(), own["loss_variance"].to_numpy()
        ),
    )
    if (rival := all_errors.get(("repeated", *RIVAL))) is not None:
        row |= columns(over_rival=estimates.root_ratio(errors**2, rival.to_numpy() ** 2))
    if "corrected" in own and own["corrected"].notna().all():
        corrected = (own["corrected"] - own["risk"]).to_numpy()
        row |= columns(
            corrected_bias=estimates.mean(corrected),
            corrected_spread=estimates.root_mean_square(corrected - corrected.mean()),
            corrected_rmse=estimates.root_mean_square(corrected),
            corrected_ratio=estimates.root_ratio(corrected**2, errors**2),
        )
    return row


def _tail(errors: np.ndarray) -> Estimate:
    """The 1 − δ quantile of |error|, interpolated, since a setting may have only 60 samples."""
    margin = 2 * math.sqrt(DELTA * (1 - DELTA) / len(errors))
    levels = np.clip(1 - DELTA + np.array([-margin, 0, margin]), 0, 1)
    under, value, over = np.quantile(np.abs(errors), levels)
    return Estimate(float(value), float(over - under) / 4)


def plan_name(k: int, repeats: int) -> str:
    """
    >>> plan_name(10, 1), plan_name(5, 10)
    ('10 folds', '5 folds × 10')
    """
    return f"{k} folds" + (f" × {repeats}" if repeats > 1 else "")


def by_plan(summary: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each plan that is compared, if any setting has it."""
    is_chosen = summary["rule"] == "chosen"
    given = summary[~is_chosen]
    plans = {
        plan_name(k, repeats): given[(given["k"] == k) & (given["repeats"] == repeats)]
        for k, repeats in [(2, 1), (5, 1), USUAL, *REPEATED]
    }
    plans[CHOSEN] = summary[is_chosen]
    return {name: rows for name, rows in plans.items() if len(rows)}


def worst(rows: pd.DataFrame, column: str) -> Estimate:
    return estimate_in(rows.iloc[rows[column].argmax()], column)


def median(rows: pd.DataFrame, column: str) -> Estimate:
    """The median over the settings. Its standard error comes from redrawing each within its own."""
    noise = stream(0, "median").standard_normal((2000, len(rows)))
    redrawn = rows[column].to_numpy() + noise * rows[f"{column}_stderr"].to_numpy()
    return Estimate(rows[column].median(), np.median(redrawn, axis=1).std())


NEAR_BEST = 1.1
# With fewer, the standard error of a ratio of RMSEs is itself mostly noise.
FEWEST_SAMPLES = 30


def smallest_good_k(table: pd.DataFrame, cell: list[str]) -> pd.DataFrame:
    """For each cell, the row of the smallest k whose RMSE is within 10% of the best.

    It is `unsure` if Monte Carlo error, at two standard errors, could make it another k.
    """
    rows = []
    for _, part in table.groupby(cell, sort=False):
        part = part.sort_values("k")
        first, *others = (
            (part["ratio"] + shift * part["ratio_stderr"] <= NEAR_BEST).idxmax()
            for shift in (0, -2, 2)
        )
        rows.append(part.loc[[first]].assign(unsure=others != [first, first]))
    return pd.concat(rows, ignore_index=True)


def shown_good_k(sweep: pd.DataFrame) -> pd.DataFrame:
    """The row of the smallest k that one sweep shows to be within 10% of the best, if any.

    The ratios are to the k that did best, which shows nothing if another could be 10% better.
    """
    margin = t_95(sweep["repetitions"]) * sweep["ratio_stderr"]
    best_is_good = (sweep["ratio"] - margin).min() >= 1 / NEAR_BEST
    is_shown = (sweep["ratio"] + margin <= NEAR_BEST) & (sweep["repetitions"] >= FEWEST_SAMPLES)
    return sweep[is_shown & best_is_good].nsmallest(1, "k")


# Instability is √n β₂(n, 1) over the deviation of the loss. The paper gives no thresholds for it,
# nor for "immaterial" or "good": these are ours.
HIGHLY_STABLE, NEAR_UNSTABLE = 0.5, 2.0

_remark = partial(Statement, ABOU_MOUSTAFA, "6", kind="remark")
STABLE = f"ridge with instability below {HIGHLY_STABLE:g}"
UNSTABLE = f"ridge with instability over {NEAR_UNSTABLE:g}"
FEW_FOLDS = "the RMSE of two folds over that of the best k"
TRAINING = "the RMSE of training error over that of the best k"
IMMATERIAL = _remark(
    "Section 6: k is immaterial to a stable learner", FEW_FOLDS, f"{NEAR_BEST:g}", STABLE
)
GOOD = _remark(
    "Section 6: training error may do if it is stable", TRAINING, f"{NEAR_BEST:g}", STABLE
)
LARGER = _remark(
    "Section 6: an unstable learner needs more folds",
    f"{FEW_FOLDS}, in the median stable cell",
    "the same in an unstable cell",
    UNSTABLE,
)
POOR = _remark(
    "Section 6: training error is poor near instability",
    f"{TRAINING}, in the median stable cell",
    "the same in an unstable cell",
    UNSTABLE,
)
CELL = ["n", "dimension", "penalty", "instability"]


def extremes(cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows at k = 2 of the map's highly stable cells, and of those near instability."""
    two = cells[cells["k"] == 2]
    return two[two["instability"] < HIGHLY_STABLE], two[two["instability"] > NEAR_UNSTABLE]


@derived_table("fold_checks", cells="ridge_map")
def fold_checks(cells: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell of the map that a remark speaks of."""
    (stable, unstable), rows = extremes(cells), []
    for column, if_stable, if_unstable in (
        ("ratio", IMMATERIAL, LARGER),
        ("resubstitution_ratio", GOOD, POOR),
    ):
        rows += [if_stable.check(own, NEAR_BEST, **cell) for own, cell in _cells(stable, column)]
        if len(stable):
            usual = median(stable, column)
            rows += [
                if_unstable.check(usual, own, **cell) for own, cell in _cells(unstable, column)
            ]
    rows += unchecked([IMMATERIAL, GOOD, LARGER, POOR], rows, "a map with no such cell")
    return pd.DataFrame(rows)


def _cells(cells: pd.DataFrame, column: str) -> Iterator[tuple[Estimate, dict[Any, Any]]]:
    """Each cell's estimate, and the columns that describe the cell."""
    found = map(estimates.normal, cells[column], cells[f"{column}_stderr"], cells["draws"])
    return zip(found, cells[CELL].assign(learner="ridge").to_dict("records"), strict=True)
