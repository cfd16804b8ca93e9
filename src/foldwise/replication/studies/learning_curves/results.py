"""Leave-one-out against training error as the sample grows (Cheng, Figures 1 and 2)."""

from collections.abc import Iterable
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from foldwise.display.theme import (
    COLOURS,
    GREY,
    Drawing,
    confidence_band,
    is_narrow,
    legend_above,
    log_x,
    panels,
)
from foldwise.replication.studies.learning_curves import remarks
from foldwise.replication.studies.learning_curves.remarks import (
    MODERATE,
    summarise_curves,
    whole_curves,
)
from foldwise.replication.verdicts import decide, evidence_table
from foldwise.simulation.findings import Findings, Headline, label, listed, markdown_table, span
from foldwise.simulation.study import figure, study_findings
from foldwise.uncertainty import Estimate, t_95

LINES = {
    "train_error": {"label": "training error", "color": COLOURS["train_error"], "marker": "s"},
    "loo_error": {"label": "leave-one-out error", "color": COLOURS["cv"], "marker": "o"},
    "risk": {"label": "risk", "color": COLOURS["risk"], "linestyle": "--"},
}
TRAIN, LOO = LINES["train_error"], LINES["loo_error"]
ERRORS = {
    "distance from the risk": {"train_miss": TRAIN, "loo_miss": LOO},
    "standard deviation": {"train_error_spread": TRAIN, "loo_error_spread": LOO},
}


def mean_curves(curves: pd.DataFrame, quantities: Iterable[str] = tuple(LINES)) -> pd.DataFrame:
    table = summarise_curves(curves)
    return table[table["quantity"].isin(list(quantities))]


def cheng_curves(curves: pd.DataFrame, learner: str, otherwise: int) -> pd.DataFrame:
    """The paper's setting, or else the run's first data set and its learner at `otherwise`."""
    for column, wanted, place in (("dataset", "titanic", 0), ("learner", learner, otherwise)):
        present = (curves[column] == wanted).any()
        curves = curves[curves[column] == (wanted if present else curves[column].iloc[place])]
    return mean_curves(curves, ["train_error", "loo_error"])


@figure(partial(cheng_curves, learner="svm", otherwise=0), curves="learning_curves")
def cheng_figure_1(table: pd.DataFrame) -> Drawing:
    return _cheng_figure(table, 1)


@figure(partial(cheng_curves, learner="tree", otherwise=-1), curves="learning_curves")
def cheng_figure_2(table: pd.DataFrame) -> Drawing:
    return _cheng_figure(table, 2)


@figure(mean_curves, curves="learning_curves")
def risk_curves(table: pd.DataFrame) -> Drawing:
    """A row for each data set. If some learner lacks one, the panels follow on in one row."""
    parts = [part for _, part in table.groupby(["dataset", "learner"], sort=False)]
    shape = table["dataset"].nunique(), table["learner"].nunique()
    is_full = len(parts) == shape[0] * shape[1]
    if is_full:
        # The grid never wraps, so only its edges need names.
        aspect = 1.5 if is_narrow() and shape[1] > 2 else 0.72 if shape[1] > 1 else 0.4
        figure, grid = panels(*shape, aspect=aspect, narrowest=1, sharey="row")
        datasets, learners = list(table["dataset"].unique()), list(table["learner"].unique())
        parts.sort(
            key=lambda part: (
                datasets.index(part["dataset"].iloc[0]),
                learners.index(part["learner"].iloc[0]),
            )
        )
    else:
        figure, grid = panels(1, len(parts))
    for place, (axes, part) in enumerate(zip(grid.flat, parts, strict=True)):
        row, column = divmod(place, grid.shape[1])
        dataset, learner, loss = map(label, part.iloc[0][["dataset", "learner", "loss"]])
        _draw_lines(axes, part, LINES)
        sizes = sorted(part["n"].unique())
        log_x(axes, sizes if len(sizes) <= 4 else [sizes[0], sizes[len(sizes) // 2], sizes[-1]])
        if row == 0:
            axes.set_title(learner)
        if column == 0 or not is_full:
            axes.set_ylabel(f"{dataset}\n{loss}")
    for axes in grid.flat:
        axes.set_ylim(bottom=0)
    figure.supxlabel("sample size")
    legend_above(figure)
    means = _wide(table)
    is_below = means["train_error"] < means["risk"]
    finding = f"On average, training error is below the risk in {_share(is_below)}."
    return Drawing(figure, f"{finding} {_measured_on(table)} {_bands(table)}")


@figure(whole_curves, small="small_samples", curves="learning_curves")
def small_samples(table: pd.DataFrame) -> Drawing:
    last = _wide(table).reset_index().query("n == n.max()").set_index("learner")
    rates = [
        f"{row['train_error']:.0%} for {label(str(learner))}, against a risk of {row['risk']:.0%}"
        for learner, row in last.iterrows()
    ]
    finding = f"On {table['n'].max():,} rows, training error is {', and '.join(rates)}."
    return _regimes(table, {"error rate": LINES}, finding)


@figure(whole_curves, small="small_samples", curves="learning_curves")
def small_sample_errors(table: pd.DataFrame) -> Drawing:
    means = _wide(table)
    finding = (
        "Leave-one-out error varies more between samples than training error does in "
        f"{_share(means['loo_error_spread'] > means['train_error_spread'])} (bottom). It is nearer "
        f"to the risk in {(means['loo_advantage'] > 0).sum()} (top)."
    )
    return _regimes(table, ERRORS, finding)


def _regimes(table: pd.DataFrame, rows: dict[str, dict], finding: str) -> Drawing:
    parts = [part for _, part in table.groupby(["dataset", "learner"], sort=False)]
    figure, grid = panels(
        len(rows), len(parts), aspect=0.65, narrowest=1, sharex=True, sharey="row"
    )
    for row, (name, lines) in zip(grid, rows.items(), strict=True):
        for axes, part in zip(row, parts, strict=True):
            _draw_lines(axes, part, lines)
            axes.axvspan(MODERATE[0], MODERATE[-1], color=GREY, alpha=0.12, linewidth=0)
        row[0].set(ylabel=name, ylim=(0, None))
    for axes, part in zip(grid[0], parts, strict=True):
        axes.set_title(f"{label(part['learner'].iloc[0])} on {label(part['dataset'].iloc[0])}")
    log_x(grid[0, 0], [table["n"].min(), MODERATE[0], MODERATE[-1], table["n"].max()])
    figure.supxlabel("training rows")
    legend_above(figure)
    grey = "Grey marks the sizes at which Cheng reports a clear gap between the two estimates."
    return Drawing(figure, f"{finding} {grey} {_measured_on(table)} {_bands(table)}")


def _wide(table: pd.DataFrame) -> pd.DataFrame:
    return table.pivot(index=["dataset", "learner", "n"], columns="quantity", values="mean")


def _share(is_true: pd.Series) -> str:
    return f"{is_true.sum()} of {len(is_true)} settings"


def _cheng_figure(table: pd.DataFrame, number: int) -> Drawing:
    dataset, learner, loss = map(label, table.iloc[0][["dataset", "learner", "loss"]])
    figure, grid = panels(span=0.6, aspect=0.55)
    axes = grid[0, 0]
    _draw_lines(axes, table, LINES)
    axes.set(xlabel="sample size", ylabel=f"mean {loss}", title=f"{learner} on {dataset}")
    axes.set_ylim(bottom=0)
    legend_above(figure)
    means = _wide(table).droplevel(["dataset", "learner"])
    gaps = (means["loo_error"] - means["train_error"]).iloc[[0, -1]]
    first, last = (f"{Estimate(gap).brief()} on {n:,} rows" for n, gap in gaps.items())
    caption = (
        f"The gap between training error and leave-one-out error goes from {first} to {last}. "
        f"This follows Cheng's Figure {number}. The learner is {learner}, and the data are "
        f"{dataset}. {_bands(table)}"
    )
    return Drawing(figure, caption)


def _draw_lines(axes: Axes, table: pd.DataFrame, lines: dict[str, dict]) -> None:
    for quantity, style in lines.items():
        line = table[table["quantity"] == quantity].sort_values("n")
        if line["mean"].notna().any():
            draws = line["repetitions"]
            confidence_band(axes, line["n"], line["mean"], line["stderr"], draws=draws, **style)


def _measured_on(table: pd.DataFrame) -> str:
    counts: dict[str, list[str]] = {}
    for dataset, rows in table.groupby("dataset", sort=False)["test_rows"]:
        counts.setdefault(span(rows, ",.0f"), []).append(label(str(dataset)))
    sizes = "; ".join(f"{count} other rows of {listed(names)}" for count, names in counts.items())
    return f"Where no formula gives the risk, it is measured on {sizes}."


def _bands(table: pd.DataFrame) -> str:
    counts = " or ".join(map(str, sorted(table["repetitions"].unique())))
    return f"Lines are means over {counts} samples; bands are their 95% confidence intervals."


COLUMNS = {"risk": "Risk", "train_error": "Training error", "loo_error": "Leave-one-out error"}


@study_findings(small="small_samples", curves="learning_curves")
def findings(curves: pd.DataFrame, small: pd.DataFrame | None = None) -> Findings:
    summary, verdicts = summarise_curves(curves), decide(remarks.curve_checks(curves))
    ends = summary.groupby(["dataset", "learner"])["n"].transform("max")
    largest = summary[summary["n"] == ends]
    passages = {
        "learning_curves_summary": _summary(summary),
        "learning_curves_largest": _largest(largest),
    }
    if {"svm", "tree"} <= set(curves.loc[curves["dataset"] == "titanic", "learner"]):
        passages["learning_curves_cheng"] = _cheng_result(summary, verdicts)
        passages["learning_curves_remarks"] = evidence_table(verdicts)
    shown = largest.query("dataset == 'titanic' and quantity in ['loo_error', 'train_error']")
    headlines = {
        f"titanic_{row['learner']}_{row['quantity']}": Headline.of(_estimate(row))
        for _, row in shown.iterrows()
    }
    if small is not None:
        gap, lead = _peaks(whole_curves(small, curves))
        passages["small_samples_summary"] = (
            f"For {label(gap['learner'])} on {label(gap['dataset'])}, the gap between the two "
            f"estimates is widest on {gap['n']} rows, at {_points(gap)}. Leave-one-out's lead in "
            f"accuracy is largest on {lead['n']} rows."
        )
        passages["small_samples_remarks"] = evidence_table(
            decide(remarks.regime_checks(small, curves))
        )
        headlines["small_samples_largest_gap"] = Headline.of(_estimate(gap))
    return Findings(passages, headlines)


def _estimate(row: pd.Series) -> Estimate:
    return Estimate(row["mean"], row["stderr"])


def _peaks(table: pd.DataFrame) -> list[pd.Series]:
    """For the first setting, the rows where the gap and leave-one-out's lead are largest."""
    setting = table[["dataset", "learner"]]
    own = table[(setting == setting.iloc[0]).all(axis=1)]
    return [own[own["quantity"] == name].nlargest(1, "mean").iloc[0] for name in remarks.PEAKS]


def _largest(largest: pd.DataFrame) -> str:
    first = largest.iloc[0]
    rows = []
    for learner, part in largest[largest["dataset"] == first["dataset"]].groupby(
        "learner", sort=False
    ):
        part = part.set_index("quantity")
        cells = {title: _estimate(part.loc[[name]].iloc[0]) for name, title in COLUMNS.items()}
        rows.append({"Model": label(str(learner)), "Rows": f"{part['n'].max():,}"} | cells)
    return (
        f"On the largest samples of {label(first['dataset'])}, measured by {label(first['loss'])} "
        f"(mean ± one standard error):\n\n{markdown_table(rows)}"
    )


def _summary(summary: pd.DataFrame) -> str:
    advantage = summary[summary["quantity"] == "loo_advantage"]
    margin = t_95(advantage["repetitions"]) * advantage["stderr"]
    better, worse = (advantage["mean"] > margin).sum(), (advantage["mean"] < -margin).sum()
    if better == worse:
        return "Neither training error nor leave-one-out error is clearly nearer to the risk."
    winner = "Leave-one-out error" if better > worse else "Training error"
    return (
        f"{winner} is the better guide to the risk. It is clearly nearer in {max(better, worse)} "
        f"of {len(advantage)} settings, and clearly further in {min(better, worse) or 'none'}."
    )


def _cheng_result(summary: pd.DataFrame, verdicts: pd.DataFrame) -> str:
    """His result on Titanic, where the run has both of his curves."""
    gaps = summary.query("dataset == 'titanic' and quantity == 'gap'").sort_values("n")
    svm, tree = (gaps[gaps["learner"] == name].iloc[-1] for name in ("svm", "tree"))
    claimed = verdicts["statement"].isin([remarks.VANISH.label, remarks.APART.label])
    holds = (verdicts.loc[claimed, "verdict"] == "holds").all()
    return (
        f"Cheng's experiment on the Titanic data {'replicates' if holds else 'is not confirmed'}. "
        "He finds that a stable support vector machine's training error approaches its "
        "leave-one-out error as the rows grow, and an unstable decision tree's does not. On "
        f"{svm['n']} rows we measure a gap of {_points(svm)} for the first, and of "
        f"{_points(tree)} for the second."
    )


def _points(gap: pd.Series) -> str:
    value = 100 * gap["mean"]
    return f"{value:.{int(abs(value) < 3)}f} percentage points"
