"""Leave-one-out against training error as the sample grows (Cheng, Figures 1 and 2)."""

from collections.abc import Iterable
from functools import partial
from itertools import cycle, product

import pandas as pd
from matplotlib.axes import Axes

from foldwise.display.theme import (
    COLOURS,
    GREY,
    LEARNER_STYLES,
    Drawing,
    confidence_band,
    is_narrow,
    legend_above,
    log_x,
    panels,
)
from foldwise.display.wording import capitalised, listed
from foldwise.replication.studies.learning_curves.remarks import (
    MODERATE,
    summarise_curves,
    whole_curves,
)
from foldwise.simulation.findings import (
    Findings,
    Headline,
    in_a_sentence,
    label,
    markdown_table,
    percent,
    span,
    the_data,
    written,
)
from foldwise.simulation.study import figure, study_findings
from foldwise.simulation.tables import estimate_in
from foldwise.uncertainty import Estimate, t_95

SETTING = ["dataset", "learner"]
MEMORISERS = ["tree", "nearest_neighbour", "brute_neighbour", "bagged_tree"]
PLOTTED = "Training error, leave-one-out error and risk (the true error on new rows)"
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
    """The paper's setting, or else the run's first data set and its learner at `otherwise`.

    `top` is the highest mean of any learner on that data set, so that both figures share an axis.
    """
    table = mean_curves(curves, ["train_error", "loo_error"])
    table = table.assign(top=table.groupby("dataset")["mean"].transform("max"))
    for column, wanted, place in (("dataset", "titanic", 0), ("learner", learner, otherwise)):
        present = (table[column] == wanted).any()
        table = table[table[column] == (wanted if present else table[column].iloc[place])]
    return table


@figure(
    partial(cheng_curves, learner="svm", otherwise=0),
    curves="learning_curves",
    title="Cheng's first figure",
    group="papers",
    section="Cheng, §4, Figure 1",
    point="Does an SVM's training error meet its leave-one-out error as the sample grows?",
)
def cheng_figure_1(table: pd.DataFrame) -> Drawing:
    return _cheng_figure(table, 1)


@figure(
    partial(cheng_curves, learner="tree", otherwise=-1),
    curves="learning_curves",
    title="Cheng's second figure",
    group="papers",
    section="Cheng, §4, Figure 2",
    point="Do the two estimates meet for a decision tree too?",
)
def cheng_figure_2(table: pd.DataFrame) -> Drawing:
    return _cheng_figure(table, 2)


@figure(
    controls="cheng_controls_summary",
    title="Controls for Cheng's experiment",
    group="papers",
    section="Cheng, §4 and §5",
    point="Is a gap between the two estimates a sign of instability, or of memorising?",
)
def cheng_controls(table: pd.DataFrame) -> Drawing:
    figure, grid = panels(1, 2, aspect=0.75, narrowest=20)
    gaps, changes = grid.flat
    lines = [line for _, line in table.groupby(SETTING, sort=False)]
    for line, (colour, marker) in zip(lines, cycle(LEARNER_STYLES)):
        style = {"color": colour, "marker": marker, "label": _control_name(line.iloc[0], table)}
        style |= {"linestyle": "-" if line["is_stable"].all() else "--"}
        for axes, name in ((gaps, "gap"), (changes, "change")):
            values = line["n"], line[name], line[f"{name}_stderr"]
            confidence_band(axes, *values, draws=line["repetitions"], log=axes is changes, **style)
            log_x(axes, table["n"])
    gaps.set(title="leave-one-out less training error", ylim=(0, None))
    changes.set_title("instability: changed predictions")
    figure.supxlabel("training rows")
    legend_above(figure, 3)
    last = table[table["n"] == table["n"].max()]
    ranges = [
        f"{span(part['gap'], '.2f')} for the {'stable' if is_stable else 'unstable'} ones"
        for is_stable, part in last.groupby("is_stable", sort=False)
    ]
    caption = (
        "The gap between leave-one-out error and training error, and the share of new rows whose "
        "prediction changes when one training row is deleted, against the sample size. Solid lines "
        "are stable learners, for which twice the rows about halve that share, and dashed lines "
        f"unstable ones. On {last['n'].max():,} rows the gap is {listed(ranges)}"
    )
    stable, unstable = (last.loc[last["is_stable"] == kind, "gap"] for kind in (True, False))
    if stable.max() > unstable.min():
        caption += ", so stability does not decide it"
    memorises = last["learner"].isin(MEMORISERS)
    if last.loc[memorises, "gap"].min() > last.loc[~memorises, "gap"].max():
        caption += ". It is widest for the learners that memorise their rows"
    caption += f". Unless named, the data are {label(table['dataset'].iloc[0])}. {_bands(table)}"
    return Drawing(figure, caption)


def _control_name(row: pd.Series, table: pd.DataFrame) -> str:
    is_usual = row["dataset"] == table["dataset"].iloc[0]
    return label(row["learner"]) + ("" if is_usual else f" on {label(row['dataset'])}")


@figure(
    mean_curves,
    curves="learning_curves",
    title="Learning curves with the risk",
    group="papers",
    section="Cheng, §4",
    point="Which of the two estimates follows the risk, for other learners and data?",
)
def risk_curves(table: pd.DataFrame) -> Drawing:
    """A row for each data set. If some learner lacks one, the panels follow on in one row."""
    parts = [part for _, part in table.groupby(SETTING, sort=False)]
    shape = table["dataset"].nunique(), table["learner"].nunique()
    is_full = len(parts) == shape[0] * shape[1]
    if is_full:
        # The grid never wraps, so only its edges need names.
        aspect = 1.5 if is_narrow() and shape[1] > 2 else 0.72 if shape[1] > 1 else 0.4
        figure, grid = panels(*shape, aspect=aspect, narrowest=1, sharey="row")
        by_setting = dict(iter(table.groupby(SETTING)))
        parts = [by_setting[key] for key in product(*(table[name].unique() for name in SETTING))]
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
    figure.supxlabel("training rows")
    legend_above(figure)
    means = _wide(table)
    train, loo = (means[name] - means["risk"] for name in ("train_error", "loo_error"))
    caption = (
        f"{PLOTTED} against the sample size, for each learner and data set. On average, training "
        f"error is below the risk in {_share(train < 0)}, and the mean of leave-one-out error is "
        f"the nearer of the two in {(loo.abs() < train.abs()).sum()}. "
        f"{_measured_on(table)} {_bands(table)}"
    )
    return Drawing(figure, caption)


@figure(
    whole_curves,
    small="small_samples",
    curves="learning_curves",
    title="Two estimates of the risk",
    group="papers",
    section="Cheng, §4",
    point="Where Cheng's two estimates differ, which one is right?",
)
def small_samples(table: pd.DataFrame) -> Drawing:
    last = _wide(table).reset_index().query("n == n.max()")
    rates = [
        f"{row['train_error']:.0%} for {in_a_sentence(row['learner'])}, whose risk is "
        f"{row['risk']:.0%}"
        for _, row in last.iterrows()
    ]
    caption = (
        f"{PLOTTED} against the sample size. On {table['n'].max():,} rows, training error is "
        f"{', and '.join(rates)}."
    )
    return _regimes(table, {"error rate": LINES}, caption)


@figure(
    whole_curves,
    small="small_samples",
    curves="learning_curves",
    title="How far each estimate strays",
    group="papers",
    section="Cheng, §4; Abou-Moustafa and Szepesvári, §2.2",
    point="Does leave-one-out's larger variance cost it its lead on a single sample?",
)
def small_sample_errors(table: pd.DataFrame) -> Drawing:
    means = _wide(table)
    caption = (
        "Each estimate's mean distance from the risk (top), and its standard deviation between "
        "samples (bottom). Leave-one-out error varies more than training error in "
        f"{_share(means['loo_error_spread'] > means['train_error_spread'])}, yet it is nearer "
        f"to the risk in {(means['loo_advantage'] > 0).sum()}."
    )
    return _regimes(table, ERRORS, caption)


def _regimes(table: pd.DataFrame, rows: dict[str, dict], opening: str) -> Drawing:
    parts = [part for _, part in table.groupby(SETTING, sort=False)]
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
    return Drawing(figure, f"{opening} {grey} {_measured_on(table)} {_bands(table)}")


def _wide(table: pd.DataFrame) -> pd.DataFrame:
    return table.pivot(index=["dataset", "learner", "n"], columns="quantity", values="mean")


def _share(is_true: pd.Series) -> str:
    return f"{is_true.sum()} of {len(is_true)} settings"


def _cheng_figure(table: pd.DataFrame, number: int) -> Drawing:
    dataset, learner, loss = map(label, table.iloc[0][["dataset", "learner", "loss"]])
    figure, grid = panels(aspect=0.6 if is_narrow() else 0.4)
    axes = grid[0, 0]
    _draw_lines(axes, table, LINES)
    axes.set(xlabel="training rows", ylabel=loss, title=f"{learner} on {dataset}")
    top = table.get("top", table["mean"]).max()
    axes.set_ylim(0, 1.1 * top or None)
    legend_above(figure)
    means = _wide(table).droplevel(SETTING)
    gaps = (means["loo_error"] - means["train_error"]).iloc[[0, -1]]
    first, last = (f"{Estimate(gap).brief()} on {n:,} rows" for n, gap in gaps.items())
    caption = (
        f"Training error and leave-one-out error of {in_a_sentence(table['learner'].iloc[0])} on "
        f"{the_data(table['dataset'].iloc[0])}, against the sample size. The gap between them goes "
        f"from {first} to {last}. This follows the description of Cheng's Figure {number}. "
        f"{_bands(table)}"
    )
    return Drawing(figure, caption)


def _draw_lines(axes: Axes, table: pd.DataFrame, lines: dict[str, dict]) -> None:
    for quantity, style in lines.items():
        line = table[table["quantity"] == quantity].sort_values("n")
        if line["mean"].notna().any():
            values = line["n"], line["mean"], line["stderr"]
            confidence_band(axes, *values, draws=line["repetitions"], clip_on=False, **style)


def _measured_on(table: pd.DataFrame) -> str:
    counts: dict[str, list[str]] = {}
    for dataset, rows in table.groupby("dataset", sort=False)["test_rows"]:
        counts.setdefault(span(rows, ",.0f"), []).append(label(str(dataset)))
    sizes = ", and on ".join(
        f"{count} other rows of {listed(names)}" for count, names in counts.items()
    )
    return f"Where no formula gives the risk, it is measured on {sizes}."


def _bands(table: pd.DataFrame) -> str:
    counts = " or ".join(map(str, sorted(table["repetitions"].unique())))
    text = f"Lines are means over {counts} samples; bands are their 95% confidence intervals."
    if "pairs" in table:
        text += " This score compares rows, so each fit leaves out two, of different classes."
    return text


COLUMNS = {"risk": "Risk", "train_error": "Training error", "loo_error": "Leave-one-out error"}


@study_findings(small="small_samples", curves="learning_curves", controls="cheng_controls_summary")
def findings(
    curves: pd.DataFrame, small: pd.DataFrame | None = None, controls: pd.DataFrame | None = None
) -> Findings:
    summary = summarise_curves(curves)
    ends = summary.groupby(SETTING)["n"].transform("max")
    largest = summary[summary["n"] == ends]
    passages = {
        "learning_curves_summary": _summary(summary),
        "learning_curves_largest": _largest(largest),
    }
    shown = largest.query("dataset == 'titanic' and quantity in ['loo_error', 'train_error']")
    headlines = {
        f"titanic_{row['learner']}_{row['quantity']}": Headline.of(_estimate(row))
        for _, row in shown.iterrows()
    }
    if {"svm", "tree"} <= set(shown["learner"]):
        passages["learning_curves_cheng"] = _cheng_result(summary)
    if controls is not None:
        passages |= _controls_results(controls)
        for _, row in controls[controls["n"] == controls["n"].max()].iterrows():
            name = f"controls_{row['dataset']}_{row['learner']}_gap"
            headlines[name] = Headline.of(estimate_in(row, "gap"))
    if small is not None:
        gaps = whole_curves(small, curves).query("quantity == 'gap'")
        gaps = gaps[(gaps[SETTING] == gaps[SETTING].iloc[0]).all(axis=1)]
        gap = gaps.nlargest(1, "mean").iloc[0]
        passages["small_samples_summary"] = written(
            f"For {in_a_sentence(gap['learner'])}, the gap does not peak at the sizes that Cheng "
            f"names. It is widest on the fewest rows: {_points(gap['mean'])} percentage points on "
            f"{gap['n']}.",
            holds=gap["n"] == gaps["n"].min() < MODERATE[0],
        )
        headlines["small_samples_largest_gap"] = Headline.of(_estimate(gap))
    return Findings(passages, headlines)


def _estimate(row: pd.Series) -> Estimate:
    return Estimate(row["mean"], row["stderr"])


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
    names = ["leave-one-out error", "training error"]
    winner, loser = names if better > worse else reversed(names)
    return (
        f"{capitalised(winner)} is a better guide to the risk than {loser}. It is clearly nearer "
        f"in {max(better, worse)} of {len(advantage)} settings, and clearly further in "
        f"{min(better, worse) or 'none'}."
    )


def _cheng_result(summary: pd.DataFrame) -> str:
    """His result on Titanic, where the run has both of his curves."""
    gaps = summary.query("dataset == 'titanic' and quantity == 'gap'").sort_values("n")
    svm, tree = (gaps.loc[gaps["learner"] == name, "mean"] for name in ("svm", "tree"))
    return written(
        "On the Titanic data we see what Cheng describes. A support vector machine's training "
        "error meets its leave-one-out error as the sample grows: on "
        f"{gaps['n'].max()} rows they are {_points(svm.iloc[-1])} percentage points apart. For a "
        f"decision tree they stay {_points(tree.iloc[-1])} points apart. We never saw his figures, "
        "so we can compare only with his text.",
        holds=_closes(svm) and not _closes(tree),
    )


def _controls_results(controls: pd.DataFrame) -> dict[str, str]:
    """The table of the controls and, if they are those of the default config, their lesson."""
    last = controls[controls["n"] == controls["n"].max()]
    rows = [
        {
            "Learner": _control_name(row, controls),
            "Training error": percent(estimate_in(row, "train_error")),
            "Gap": percent(estimate_in(row, "gap")),
            "Change on a new row": percent(estimate_in(row, "change")),
            "Its exponent in n": estimate_in(row, "exponent"),
        }
        for _, row in last.iterrows()
    ]
    heading = f"On {last['n'].max():,} rows (mean ± one standard error):"
    passages = {"learning_curves_controls_table": f"{heading}\n\n{markdown_table(rows)}"}
    lines = dict(iter(controls.groupby(controls["dataset"] + "-" + controls["learner"])))
    names = "titanic-brute_neighbour", "two_gaussians-shallow_tree"
    if set(names) <= lines.keys():
        neighbour, shallow = (lines[name] for name in names)
        passages["learning_curves_controls"] = written(
            "A lasting gap between training error and leave-one-out error is a sign of memorising, "
            "and not of instability. The nearest-neighbour rule is stable but memorises its rows, "
            f"and on Titanic it keeps a gap of {_points(neighbour['gap'].iloc[-1])} percentage "
            "points. A tree of depth 3 cannot memorise. On synthetic data it is unstable, yet its "
            f"gap falls from {_points(shallow['gap'].iloc[0])} points to "
            f"{_points(shallow['gap'].iloc[-1])} as the sample grows.",
            holds=neighbour["is_stable"].all()
            and not _closes(neighbour["gap"])
            and not shallow["is_stable"].any()
            and _closes(shallow["gap"]),
        )
    return passages


def _closes(gaps: pd.Series) -> bool:
    """Whether the gap on the most rows is under half of that on the fewest."""
    return bool(gaps.iloc[-1] < gaps.iloc[0] / 2)


def _points(gap: float) -> str:
    return f"{100 * gap:.{int(abs(gap) < 0.03)}f}"
