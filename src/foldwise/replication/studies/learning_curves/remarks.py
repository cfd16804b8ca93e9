"""The mean learning curves, and the papers' remarks on them as contrasts.

Cheng's §4 describes how training error and leave-one-out error (LOO) part and meet on Titanic.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from foldwise.replication.statement import (
    ABOU_MOUSTAFA,
    CHENG,
    RATE_TOLERANCE,
    Row,
    Statement,
    unchecked,
)
from foldwise.simulation import estimates
from foldwise.simulation.study import derived_table
from foldwise.simulation.tables import columns, estimate_in
from foldwise.uncertainty import Estimate


def summarise_curves(curves: pd.DataFrame) -> pd.DataFrame:
    """One row per data set, learner, size and quantity: its mean and that mean's standard error.

    `gap` is LOO less training error. `train_miss` and `loo_miss` are each estimate's absolute
    distance from the risk, and `loo_advantage` is their difference within a repetition.
    """
    train_miss = (curves["train_error"] - curves["risk"]).abs()
    loo_miss = (curves["loo_error"] - curves["risk"]).abs()
    keys = ["dataset", "learner", "loss", "n"]
    counts = curves.filter([*keys, "test_rows", "pairs"]).drop_duplicates(keys)
    wide = curves[[*keys, "train_error", "loo_error", "risk"]].assign(
        gap=curves["loo_error"] - curves["train_error"],
        train_miss=train_miss,
        loo_miss=loo_miss,
        loo_advantage=train_miss - loo_miss,
    )
    values = wide.melt(keys, var_name="quantity").groupby([*keys, "quantity"], sort=False)["value"]
    means = values.agg(mean="mean", stderr="sem", repetitions="size").reset_index()
    return means.merge(counts, how="left")


MODERATE = range(25, 176)
"""The sizes at which, says Cheng, the two estimates differ significantly."""

ESTIMATES = ["train_error", "loo_error"]


def whole_curves(small: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """The summary of both experiments for the settings of `small`, with each estimate's spread."""
    setting = ["dataset", "learner"]
    larger = curves[curves["n"] > small["n"].max()].merge(small[setting].drop_duplicates())
    both, keys = pd.concat([small, larger], ignore_index=True), [*setting, "n"]
    means = summarise_curves(both)
    squares = (both[ESTIMATES] - both.groupby(keys)[ESTIMATES].transform("mean")) ** 2
    spreads = summarise_curves(both.assign(**squares)).query(f"quantity in {ESTIMATES}")
    deviation = np.sqrt(spreads["mean"] * spreads["repetitions"] / (spreads["repetitions"] - 1))
    spreads = spreads.assign(
        quantity=spreads["quantity"] + "_spread",
        mean=deviation,
        stderr=(spreads["stderr"] / (2 * deviation)).fillna(0),
    )
    return pd.concat([means, spreads], ignore_index=True)


@derived_table("cheng_controls_summary", controls="cheng_controls")
def summarise_controls(controls: pd.DataFrame) -> pd.DataFrame:
    """One row per data set, learner and size, with the means and their standard errors.

    `gap` is leave-one-out error less training error, and `change` is β₁(n, 1). `exponent` is the
    slope of log `change` on log n. A learner `is_stable` in Cheng's sense if that is −1 or less,
    within the tolerance of every rate.
    """
    controls = controls.assign(gap=controls["loo_error"] - controls["train_error"])
    rows = []
    for (dataset, learner), own in controls.groupby(["dataset", "learner"], sort=False):
        samples = [part for _, part in own.groupby("n")]
        changes = [estimates.mean(part["change"]) for part in samples]
        slope = estimates.exponent([part["n"].iloc[0] for part in samples], changes)
        for part in samples:
            means = {name: estimates.mean(part[name]) for name in [*ESTIMATES, "gap", "change"]}
            about = {"dataset": dataset, "learner": learner, "n": part["n"].iloc[0]}
            rate = columns(exponent=slope) | {"is_stable": slope.value < RATE_TOLERANCE - 1}
            rows.append(about | {"repetitions": len(part)} | columns(**means) | rate)
    return pd.DataFrame(rows)


GAP = "leave-one-out error less training error"
LAST, HALF = f"{GAP} on the most rows", "half of that gap on the fewest"
_remark = partial(Statement, CHENG, "4", assumptions="the SVM on Titanic", kind="remark")
POOR = _remark(
    "Section 4: both estimates are poor on few rows",
    "an estimate's distance from the risk on the most rows",
    "that on the fewest",
)
DIFFER = _remark(
    f"Section 4: the gap is clearest on {MODERATE[0]} to {MODERATE[-1]} rows",
    f"{GAP} at a size outside that range",
    "its mean within the range",
)
VANISH = _remark("Section 4: the SVM's gap closes", LAST, HALF)
# Of the tree, Cheng says only that "the previous bounds and relationships do not hold". The
# relationship that a figure of the two estimates can show is that they meet.
APART = _remark(
    "Section 4: the tree's gap does not close",
    f"half of {GAP} on the fewest rows",
    "all of it on the most",
    assumptions="the tree on Titanic",
)
STABLE_VANISH = replace(
    VANISH,
    label="Section 4: every stable learner's gap closes",
    assumptions="the controls that are stable on new rows",
    origin="reading",
)
UNSTABLE_APART = replace(
    APART,
    label="Section 4: no unstable learner's gap closes",
    assumptions="the controls that are unstable on new rows",
    origin="reading",
)
VARIES = Statement(
    ABOU_MOUSTAFA,
    "2.2",
    "Section 2.2: leave-one-out may vary more",
    "the deviation of training error between samples",
    "that of leave-one-out error",
    "each learner on the smallest sample of its Titanic curve",
    "remark",
)


@derived_table(
    "curve_checks",
    curves="learning_curves",
    small="small_samples",
    controls="cheng_controls_summary",
)
def curve_checks(
    curves: pd.DataFrame, small: pd.DataFrame | None = None, controls: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A remark on a learner that the run did not try on Titanic is left undecided."""
    titanic, rows = curves[curves["dataset"] == "titanic"], []
    for learner, own in titanic.groupby("learner", sort=False):
        fewest = own[own["n"] == own["n"].min()]
        train, loo = (estimates.root_mean_square(_centred(fewest[name])) for name in ESTIMATES)
        rows.append(VARIES.check(train, loo, learner=learner, n=own["n"].min()))
    summary = summarise_curves(titanic)
    if gaps := _curve(summary, "svm", "gap"):
        rows.append(VANISH.check(gaps[max(gaps)], _half(gaps[min(gaps)]), learner="svm"))
        rows += _regimes(summary if small is None else whole_curves(small, curves))
    if gaps := _curve(summary, "tree", "gap"):
        rows.append(APART.check(_half(gaps[min(gaps)]), gaps[max(gaps)], learner="tree"))
    if controls is not None:
        rows += _controls(controls.dropna(subset="exponent"))
    remarks = [POOR, DIFFER, VANISH, APART, STABLE_VANISH, UNSTABLE_APART, VARIES]
    return pd.DataFrame(rows + unchecked(remarks, rows, "a run with no such curve"))


def _regimes(summary: pd.DataFrame) -> Iterator[Row]:
    """Cheng's account of the SVM on few rows, and on moderately many."""
    for name, quantity in (("training error", "train_miss"), ("leave-one-out", "loo_miss")):
        if distances := _curve(summary, "svm", quantity):
            yield POOR.check(distances[max(distances)], distances[min(distances)], estimate=name)
    gaps = _curve(summary, "svm", "gap")
    if middle := [gap for n, gap in gaps.items() if n in MODERATE]:
        usual = estimates.increasing(lambda *values: sum(values) / len(values), *middle)
        yield from (DIFFER.check(gap, usual, n=n) for n, gap in gaps.items() if n not in MODERATE)


def _controls(controls: pd.DataFrame) -> Iterator[Row]:
    for (dataset, learner), line in controls.groupby(["dataset", "learner"], sort=False):
        first, last = (estimate_in(line.iloc[end], "gap") for end in (0, -1))
        if line["is_stable"].all():
            yield STABLE_VANISH.check(last, _half(first), learner=learner, dataset=dataset)
        else:
            yield UNSTABLE_APART.check(_half(first), last, learner=learner, dataset=dataset)


def _curve(summary: pd.DataFrame, learner: str, quantity: str) -> dict[int, Estimate]:
    """By size, the learner's mean on Titanic."""
    keys = summary[["dataset", "learner", "quantity"]]
    line = summary[(keys == ["titanic", learner, quantity]).all(axis=1)]
    points = map(estimates.normal, line["mean"], line["stderr"], line["repetitions"])
    return dict(zip(line["n"], points, strict=True))


def _half(gap: Estimate) -> Estimate:
    return estimates.increasing(lambda value: value / 2, gap)


def _centred(values: pd.Series) -> np.ndarray:
    return (values - values.mean()).to_numpy()
