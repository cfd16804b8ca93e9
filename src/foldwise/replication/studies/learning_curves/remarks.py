"""The mean learning curves, and the papers' remarks on them as inequalities.

Cheng's §4 describes how training error and leave-one-out error (LOO) part and meet on Titanic.
"""

from functools import partial

import numpy as np
import pandas as pd

from foldwise.replication.statement import (
    ABOU_MOUSTAFA,
    CHENG,
    RATE_TOLERANCE,
    Statement,
    unchecked,
)
from foldwise.simulation import estimates
from foldwise.simulation.study import derived_table
from foldwise.uncertainty import Estimate


def summarise_curves(curves: pd.DataFrame) -> pd.DataFrame:
    """One row per data set, learner, size and quantity: its mean and that mean's standard error.

    `gap` is LOO less training error. `train_miss` and `loo_miss` are each estimate's absolute
    distance from the risk, and `loo_advantage` is their difference within a repetition.
    """
    train_miss = (curves["train_error"] - curves["risk"]).abs()
    loo_miss = (curves["loo_error"] - curves["risk"]).abs()
    keys = ["dataset", "learner", "loss", "n"]
    counts = curves.reindex(columns=[*keys, "test_rows"]).drop_duplicates(keys)
    wide = curves[[*keys, "train_error", "loo_error", "risk", "risk_stderr"]].assign(
        gap=curves["loo_error"] - curves["train_error"],
        loo_bias=curves["loo_error"] - curves["risk"],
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
NO_CURVE = "a run with no such curve on Titanic"
GAP = "LOO less training error"
_remark = partial(Statement, CHENG, "4", assumptions="Titanic", kind="remark")
POOR = _remark(
    "Section 4 SVM, poor on few rows",
    "the distance from the risk at the largest n",
    "that at the smallest",
)
DIFFER = _remark(f"Section 4 SVM, gap at {MODERATE[0]} to {MODERATE[-1]}", "0", GAP)
VANISH = _remark("Section 4 SVM, gap vanishes", f"the exponent in n of {GAP}", f"−{RATE_TOLERANCE}")
# Of the tree, Cheng says only that "the previous bounds and relationships do not hold". The
# relationship that a figure of the two estimates can show is that they meet.
APART = _remark(
    "Section 4 tree, gap stays",
    f"half of {GAP} at the smallest n",
    "all of it at the largest",
)
UNTIED = _remark(
    "Section 4 tree, LOO misleads",
    "how much nearer the risk LOO is than training error",
    "0",
    origin="reading",
    cause="Cheng compares the estimates, not the risk",
)
VARIES = Statement(
    ABOU_MOUSTAFA,
    "2.2",
    "Section 2.2 LOO may vary more",
    "the variance of the training error less that of LOO",
    "0",
    "one case suffices: the SVM on the smallest sample of Titanic",
    "remark",
)


@derived_table("curve_checks", curves="learning_curves")
def curve_checks(curves: pd.DataFrame) -> pd.DataFrame:
    """A remark on a learner that the run did not try on Titanic is left undecided."""
    summary, rows = summarise_curves(curves).query("dataset == 'titanic'").sort_values("n"), []

    def curve(learner: str, quantity: str) -> dict[int, Estimate]:
        line = summary[(summary["learner"] == learner) & (summary["quantity"] == quantity)]
        points = map(estimates.normal, line["mean"], line["stderr"], line["repetitions"])
        return dict(zip(line["n"], points, strict=True))

    if gaps := curve("svm", "gap"):
        for name, quantity in (("training error", "train_miss"), ("LOO", "loo_miss")):
            distances = curve("svm", quantity)
            rows.append(POOR.check(distances[max(gaps)], distances[min(gaps)], estimate=name))
        rows += [DIFFER.check(0, gap, n=n) for n, gap in gaps.items() if n in MODERATE]
        slope = estimates.exponent(list(gaps), list(gaps.values()))
        rows.append(VANISH.check(slope, -RATE_TOLERANCE, span=f"n from {min(gaps)} to {max(gaps)}"))
        errors = curves.query(f"dataset == 'titanic' and learner == 'svm' and n == {min(gaps)}")
        train, loo = ((errors[name] - errors[name].mean()) ** 2 for name in ESTIMATES)
        rows.append(VARIES.check(estimates.mean(train - loo), 0, n=min(gaps)))
    if gaps := curve("tree", "gap"):
        half = estimates.increasing(lambda gap: gap / 2, gaps[min(gaps)])
        rows.append(APART.check(half, gaps[max(gaps)], span=f"n from {min(gaps)} to {max(gaps)}"))
        rows += [UNTIED.check(lead, 0, n=n) for n, lead in curve("tree", "loo_advantage").items()]
    rows += unchecked([POOR, DIFFER, VANISH, APART, UNTIED, VARIES], rows, NO_CURVE)
    return pd.DataFrame(rows)


PEAKS = {
    quantity: Statement(
        CHENG,
        "4",
        f"Section 4 SVM, {name} peaks at {MODERATE[0]} to {MODERATE[-1]}",
        f"{difference} on the smallest sample",
        f"its largest value from n = {MODERATE[0]} to {MODERATE[-1]}",
        "Titanic",
        "remark",
        origin="reading",
        cause="a significant difference taken for the largest",
    )
    for quantity, name, difference in (
        ("gap", "gap", GAP),
        ("loo_advantage", "lead", "how much nearer the risk LOO is than training error"),
    )
}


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


@derived_table("regime_checks", small="small_samples", curves="learning_curves")
def regime_checks(small: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    svm = whole_curves(small, curves).query("dataset == 'titanic' and learner == 'svm'")
    rows = []
    for quantity, statement in PEAKS.items():
        line = svm[svm["quantity"] == quantity].sort_values("n")
        points = list(map(estimates.normal, line["mean"], line["stderr"], line["repetitions"]))
        middle = [point for n, point in zip(line["n"], points, strict=True) if n in MODERATE]
        if middle and line["n"].min() < MODERATE[0]:
            largest = estimates.increasing(lambda *values: max(values), *middle)
            rows.append(statement.check(points[0], largest, n=line["n"].min()))
    rows += unchecked(PEAKS.values(), rows, NO_CURVE)
    return pd.DataFrame(rows)
