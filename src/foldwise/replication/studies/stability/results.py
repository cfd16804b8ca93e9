"""How stability changes with n, m and q: fitted exponents and envelopes, and their figures."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from foldwise.display.theme import (
    LEARNER_STYLES,
    Drawing,
    confidence_band,
    is_narrow,
    legend_above,
    log_x,
    panels,
)
from foldwise.display.wording import capitalised, listed
from foldwise.replication.statement import RATE_TOLERANCE
from foldwise.simulation import estimates
from foldwise.simulation.findings import Findings, Headline, about, in_a_sentence, label, the_data
from foldwise.simulation.study import figure, study_findings
from foldwise.simulation.tables import estimate_in

SETTING = ["dataset", "learner"]
FEWEST_EFFECTIVE_DRAWS = 10
"""A moment that rests on fewer draws than this is taken as a lower bound only."""


def exponents(curves: pd.DataFrame) -> pd.DataFrame:
    """The slope of log β_q on log n and on log m. It is missing where some β is 0."""
    rows = []
    for sweep in ("n", "m"):
        for _, line in curves[curves["sweep"] == sweep].groupby([*SETTING, "q"], sort=False):
            points = list(map(estimates.normal, line["value"], line["stderr"]))
            slope = estimates.exponent(line[sweep], points)
            names = line.iloc[0][[*SETTING, "sweep", "q"]]
            rows.append({**names, "exponent": slope.value, "exponent_stderr": slope.stderr})
    return pd.DataFrame(rows)


def envelopes(curves: pd.DataFrame) -> pd.DataFrame:
    """Both sides of Assumptions 1 and 2 at each integer `order`, which is a quarter of q.

    The left side is a count of folds, k or n, times β²_q. `every_order` marks an envelope that
    goes on to pass the ceiling which a bounded loss sets to the left side.
    """
    is_wanted = curves["sweep"].str.startswith("assumption") & (curves["q"] % 4 == 0)
    parts = []
    for (*_, sweep), line in curves[is_wanted].groupby([*SETTING, "sweep"], sort=False):
        count = line["n"] / line["m"] + (sweep == "assumption_1")
        orders, left = (line["q"] // 4).to_numpy(int), count * line["value"] ** 2
        u, w = fit_envelope(left.to_numpy())
        # Each of u and w has the error of the point that its branch touches.
        error = (2 * line["stderr"] / line["value"]).fillna(0).to_numpy()
        on_root, on_line = (np.isclose(b / left, 1) for b in (np.sqrt(orders * u), orders * w))
        ceiling = (count * line["loss_range"] ** 2).max()
        parts.append(
            line[[*SETTING, "sweep", "q"]].assign(
                order=orders,
                left=left,
                left_stderr=2 * count * line["value"] * line["stderr"],
                is_measured=np.minimum.accumulate(line["effective_draws"])
                >= FEWEST_EFFECTIVE_DRAWS,
                u=u,
                u_stderr=2 * u * error[on_root].max(initial=0),
                w=w,
                w_stderr=w * error[on_line].max(initial=0),
                envelope=envelope(orders, u, w),
                every_order=bool(envelope(orders[-1] + 1, u, w) >= ceiling),
            )
        )
    return pd.concat(parts, ignore_index=True)


def envelope(orders: np.ndarray, u: float, w: float) -> np.ndarray:
    """√(qu) ∨ qw, for each order q."""
    return np.maximum(np.sqrt(orders * u), orders * w)


def fit_envelope(values: np.ndarray) -> tuple[float, float]:
    """The (u, w) whose envelope covers `values`, given for q = 1, 2, …, with the least excess.

    The root is the larger branch up to some q and the line after it, so each such q is tried.

    >>> fit_envelope(np.array([3.0, 4.0, 6.0, 8.0]))
    (9.0, 2.0)
    """
    orders = np.arange(1, len(values) + 1)
    pairs = [
        (
            float((values**2 / orders)[:split].max(initial=0)),
            float((values / orders)[split:].max(initial=0)),
        )
        for split in range(len(values), -1, -1)
    ]
    return min(pairs, key=lambda pair: envelope(orders, *pair).sum())


SIZE_PANELS = [
    ("n", 1, "training rows n", "one row deleted: β₁(n, 1)"),
    ("m", 2, "deleted rows m", "several deleted: β₂({n}, m)"),
]


def with_exponents(curves: pd.DataFrame) -> pd.DataFrame:
    return curves.merge(exponents(curves)).dropna(axis="columns", how="all")


@figure(
    with_exponents,
    curves="stability_curves",
    title="Stability against sample size",
    group="stability",
    section="Abou-Moustafa and Szepesvári, §3; Cheng, §3 and §5",
    point="How fast does the effect of deleting rows shrink as the sample grows?",
)
def stability_sizes(table: pd.DataFrame) -> Drawing:
    """A row for each data set. The grid never wraps, so only its edges need names."""
    aspect = 1.1 if is_narrow() else 0.55
    figure, grid = panels(table["dataset"].nunique(), 2, aspect=aspect, narrowest=1)
    for column, (sweep, q, x_name, title) in enumerate(SIZE_PANELS):
        part = table[(table["sweep"] == sweep) & (table["q"] == q)]
        for axes, panel in _draw_panels(grid[:, column], part, sweep):
            _list_exponents(axes, panel)
        grid[0, column].set_title(title.format(n=part["n"].iloc[0]))
        grid[-1, column].set_xlabel(x_name)
    for axes, name in zip(grid[:, 0], _dataset_names(table), strict=True):
        axes.set_ylabel(name)
    legend_above(figure)
    caption = (
        "The mean change in loss on a new row when one of n training rows is deleted (β₁, left), "
        "and the root mean square change in the mean loss on m new rows when m are deleted (β₂, "
        "right). Lower is more stable, and the numbers are the slopes of the lines. "
        f"{_decay(table)}"
    )
    return Drawing(figure, f"{caption} {_bands(table)}")


def by_order(curves: pd.DataFrame) -> pd.DataFrame:
    """The figure draws Assumption 2. Its table has both, with their `envelopes`."""
    rows = curves[curves["sweep"].str.startswith("assumption")].dropna(axis="columns", how="all")
    return rows.merge(envelopes(curves), how="left")


@figure(
    by_order,
    curves="stability_curves",
    title="Stability in the higher moments",
    group="stability",
    section="Abou-Moustafa and Szepesvári, §3 and §5.1",
    point="Is a learner that is stable on average still stable when rare large changes count?",
)
def stability_orders(table: pd.DataFrame) -> Drawing:
    table = table[table["sweep"] == "assumption_2"]
    count = table["dataset"].nunique()
    figure, grid = panels(1, count, aspect=0.9 if count > 1 else 0.45)
    styles = _learner_styles(table)
    for axes, panel in _draw_panels(grid[0], table, "q"):
        is_few = (panel["effective_draws"] < FEWEST_EFFECTIVE_DRAWS) & (panel["value"] > 0)
        for learner, few in panel[is_few].groupby("learner"):
            style = styles[str(learner)]
            axes.plot(few["q"], few["value"], style["marker"], color=style["color"], mfc="white")
    for axes, name in zip(grid[0], _dataset_names(table), strict=True):
        axes.set_title(name)
    figure.supxlabel("order q of the norm")
    figure.supylabel("change in loss on a new row")
    legend_above(figure)
    caption = (
        f"The q-norm of the change in loss on a new row when one of {table['n'].max():g} training "
        "rows is deleted. At q = 1 that is the mean change, and at higher orders rare large "
        "changes count for more."
    )
    norms = table.pivot(index=SETTING, columns="q", values="value")
    if len(growth := (norms.iloc[:, -1] / norms.iloc[:, 0]).dropna()):
        caption += f" At q = {table['q'].max():g} the norm is {about(growth)} times the mean."
    caption += (
        f" A hollow point rests on fewer than {FEWEST_EFFECTIVE_DRAWS} samples in effect, and is "
        f"likely too low. {_bands(table)}"
    )
    return Drawing(figure, caption)


def _draw_panels(
    all_axes: np.ndarray, table: pd.DataFrame, x: str
) -> list[tuple[Axes, pd.DataFrame]]:
    """A line for each learner in its data set's panel. Returns the panels where a loss changed."""
    styles, drawn = _learner_styles(table), []
    for axes, (_, panel) in zip(all_axes, table.groupby("dataset", sort=False), strict=True):
        log_x(axes, panel[x])
        if not panel["value"].any():
            axes.set(yticks=[], xlim=(panel[x].min() / 1.2, panel[x].max() * 1.2))
            axes.text(0.5, 0.5, "no loss\nchanged", ha="center", transform=axes.transAxes)
            continue
        for learner, line in panel.groupby("learner", sort=False):
            values = line[x], line["value"], line["stderr"]
            confidence_band(axes, *values, draws=line["draws"], log=True, **styles[str(learner)])
        drawn.append((axes, panel))
    return drawn


def _learner_styles(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """The colour, marker and label of each learner, for a panel that they share."""
    styles = {}
    for place, learner in enumerate(table["learner"].unique()):
        colour, marker = LEARNER_STYLES[place % len(LEARNER_STYLES)]
        marker = marker if place < len(LEARNER_STYLES) else "*"
        styles[learner] = {"color": colour, "marker": marker, "label": label(learner)}
    return styles


def _list_exponents(axes: Axes, panel: pd.DataFrame) -> None:
    fitted = panel.drop_duplicates("learner").reindex(columns=["exponent", "exponent_stderr"])
    form = "{:+.2f}" if is_narrow() else "{:+.2f} ± {:.2f}"
    texts = [
        "none" if np.isnan(slope) else form.format(slope, stderr).replace("-", "−")
        for slope, stderr in fitted.to_numpy()
    ]
    low, high = axes.get_ylim()
    axes.set_ylim(bottom=low / (high / low) ** 0.3)
    axes.legend(
        axes.get_lines(),
        texts,
        loc="lower center",
        ncols=2,
        fontsize="small",
        handlelength=0,
        handletextpad=0.8,
        borderaxespad=0.2,
    )


def _dataset_names(table: pd.DataFrame) -> list[str]:
    firsts = table.drop_duplicates("dataset").iterrows()
    return [f"{label(row['dataset'])}\n{label(row['loss'])}" for _, row in firsts]


def _bands(table: pd.DataFrame) -> str:
    counts = " or ".join(map(str, sorted(table["draws"].astype(int).unique())))
    return (
        f"Each point comes from {counts} samples; bands are 95% confidence intervals. "
        "A point at which no loss changed is left out."
    )


@study_findings(curves="stability_curves")
def findings(curves: pd.DataFrame) -> Findings:
    table = with_exponents(curves)
    first = _slopes(table).query("dataset == dataset.iloc[0]").dropna()
    headlines = {
        f"stability_exponent_{row['dataset']}_{row['learner']}": Headline.of(
            estimate_in(row, "exponent")
        )
        for _, row in first.iterrows()
    }
    return Findings({"stability_summary": _decay(table)}, headlines)


def _slopes(table: pd.DataFrame) -> pd.DataFrame:
    """The exponent of β₁ in n for each setting, and on which `side` of stability it surely lies.

    Stable means that β₁ falls as 1/n, within the tolerance of every rate.
    """
    slopes = table.query("sweep == 'n' and q == 1").drop_duplicates(SETTING)
    slopes = slopes.reindex(columns=[*SETTING, "exponent", "exponent_stderr"])
    excess, margin = slopes["exponent"] + 1 - RATE_TOLERANCE, 2 * slopes["exponent_stderr"]
    return slopes.assign(side=np.sign(excess) * (excess.abs() > margin))


def _decay(table: pd.DataFrame) -> str:
    """Which learners are stable on the first data set, and where else one of those is not."""
    dataset, everywhere = table["dataset"].iloc[0], _slopes(table)
    slopes, own = (rows[rows["dataset"] == dataset] for rows in (everywhere, table))
    side, has_changed = slopes["side"], slopes["learner"].map(own.groupby("learner")["value"].any())
    groups = {
        "{names} {be} stable in Cheng's sense: twice the rows about halve the effect of deleting "
        "one, or do better.": side < 0,
        "{names} {be} unstable: the effect of deleting a row shrinks more slowly than the sample "
        "grows.": side > 0,
        "{names} may or may not be stable: the rate is too uncertain to tell, and more draws "
        "would narrow it.": side == 0,
        "{names} changed too rarely for a rate to be fitted: at some size, no deletion changed a "
        "loss.": side.isna() & has_changed,
        "{names} never changed an answer, whichever rows we deleted. That says nothing of "
        "accuracy: a model that always predicts the commonest class is as stable.": ~has_changed,
    }
    sentences = [
        text.format(
            names=listed(map(in_a_sentence, slopes.loc[within, "learner"])),
            be="is" if within.sum() == 1 else "are",
        )
        for text, within in groups.items()
        if within.any()
    ]
    was_stable = everywhere["learner"].isin(slopes.loc[side < 0, "learner"])
    sentences += [
        f"On {the_data(row['dataset'])}, however, {in_a_sentence(row['learner'])} is unstable."
        for _, row in everywhere[was_stable & (everywhere["side"] > 0)].iterrows()
    ]
    first, *others = sentences
    return " ".join([f"On {the_data(dataset)}, {first}", *map(capitalised, others)])
