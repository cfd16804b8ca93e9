"""How stability changes with n, m and q: fitted exponents and envelopes, and their figures."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foldwise.display.theme import (
    LEARNER_STYLES,
    Drawing,
    confidence_band,
    is_narrow,
    legend_above,
    log_x,
    panels,
)
from foldwise.replication.statement import RATE_TOLERANCE
from foldwise.simulation import estimates
from foldwise.simulation.findings import Findings, Headline, label, listed
from foldwise.simulation.study import figure, study_findings
from foldwise.simulation.tables import estimate_in
from foldwise.uncertainty import Estimate, t_95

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
            line[[*SETTING, "sweep", "n", "m"]].assign(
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
    ("n", 1, "training rows n", "β₁(n, 1)"),
    ("n", 2, "training rows n", "β₂(n, 1)"),
    ("m", 2, "dropped rows m", "β₂({n}, m)"),
]
ASSUMPTIONS = {
    "assumption_1": r"Assumption 1: k·$\beta_{{4q}}^2$({n}, {m})",
    "assumption_2": r"Assumption 2: n·$\beta_{{4q}}^2$({n}, 1)",
}


def with_exponents(curves: pd.DataFrame) -> pd.DataFrame:
    return curves.merge(exponents(curves)).dropna(axis="columns", how="all")


@figure(with_exponents, curves="stability_curves")
def stability_sizes(table: pd.DataFrame) -> Drawing:
    figure, grid = _three_columns(table)
    for column, (sweep, q, x_name, title) in enumerate(SIZE_PANELS):
        part = table[(table["sweep"] == sweep) & (table["q"] == q)]
        for axes, line, style in _lines(grid[:, column], part):
            _band(axes, line, sweep, **style)
            log_x(axes, line[sweep])
        for axes, (_, panel) in zip(
            grid[:, column], part.groupby("dataset", sort=False), strict=True
        ):
            _list_exponents(axes, panel)
        grid[0, column].set_title(title.format(n=part["n"].iloc[0]))
        grid[-1, column].set_xlabel(x_name)
    _name_rows(grid, table)
    legend_above(figure)
    first = table[table["dataset"] == table["dataset"].iloc[0]].query("sweep == 'n' and q == 1")
    largest = first[first["n"] == first["n"].max()]
    changes = [
        f"{Estimate(row['value'], row['stderr']).brief()} for {label(row['learner'])}"
        for _, row in largest.iterrows()
    ]
    caption = (
        f"On {first['n'].max():,} rows of {label(first['dataset'].iloc[0])}, deleting one changes "
        f"the loss on a new row by {listed(changes)}. "
        "The panels show that change when m of n training rows are dropped: on average "
        "(β₁), and as a root mean square (β₂). Lower is more stable. The numbers in each panel are "
        "the fitted exponents, and the figure's table has their standard errors."
    )
    if "zero_one" in set(table["loss"]):
        caption += " Under 0-1 loss with m = 1 a change is 0 or 1, so β₂ is the root of β₁."
    caption += f" {_bands(table)}"
    return Drawing(figure, caption)


def norms_and_envelopes(curves: pd.DataFrame) -> pd.DataFrame:
    """The norms, and then the envelopes, whose rows have an `order`."""
    norms = curves[curves["sweep"] == "assumption_2"].dropna(axis="columns", how="all")
    return pd.concat([norms, envelopes(curves)], ignore_index=True)


@figure(norms_and_envelopes, curves="stability_curves")
def stability_orders(table: pd.DataFrame) -> Drawing:
    norms, fits = table[table["order"].isna()], table[table["order"].notna()]
    figure, grid = _three_columns(table)
    learners, reach = list(table["learner"].unique()), t_95(norms["draws"].min())

    def beside(line: pd.DataFrame, width: float) -> float:
        """The factor that moves a learner aside from the others, on a logarithmic axis."""
        return width ** ((learners.index(line["learner"].iloc[0]) + 0.5) / len(learners) - 0.5)

    for axes, line, style in _lines(grid[:, 0], norms):
        x, is_few = line["q"] * beside(line, 1.3), line["effective_draws"] < FEWEST_EFFECTIVE_DRAWS
        _points(axes, x, line["value"], reach * line["stderr"], is_few, style)
        axes.plot(x, line["value"].where(line["value"] > 0), color=style["color"], linewidth=0.6)
        log_x(axes, [q for q in line["q"] if np.log2(q) % 1 == 0])
    grid[0, 0].set_title(rf"$\beta_q({norms['n'].iloc[0]:g}, 1)$")
    for column, (sweep, title) in enumerate(ASSUMPTIONS.items(), start=1):
        part = fits[fits["sweep"] == sweep]
        for axes, line, style in _lines(grid[:, column], part):
            x, is_few = line["order"] * beside(line, 1.25), line["is_measured"].eq(False)
            _points(axes, x, line["left"], reach * line["left_stderr"], is_few, style)
            axes.plot(x, line["envelope"], color=style["color"], linestyle="--", linewidth=0.6)
            log_x(axes, line["order"])
        grid[0, column].set_title(title.format(n=int(part["n"].iloc[0]), m=int(part["m"].iloc[0])))
    figure.supxlabel("order q")
    _name_rows(grid, norms)
    legend_above(figure)
    caption = (
        "Stability against the order of the norm (left), and the left sides of Assumptions 1 and 2 "
        "with the fitted envelopes max(√(qu), qw), dashed. A hollow point rests on fewer than "
        f"{FEWEST_EFFECTIVE_DRAWS} effective draws: it is likely too low, and so is its bar. "
        "Learners stand side by side at each order. "
        f"{_bands(norms)}"
    )
    return Drawing(figure, caption)


def _three_columns(table: pd.DataFrame) -> tuple[Figure, np.ndarray]:
    """A row for each data set. The grid never wraps, so only its edges need names."""
    return panels(table["dataset"].nunique(), 3, aspect=1.7 if is_narrow() else 0.85, narrowest=1)


def _lines(column: np.ndarray, table: pd.DataFrame) -> Iterator[tuple[Axes, pd.DataFrame, dict]]:
    """Each learner's rows and style, with the panel of their data set."""
    datasets, styles = list(table["dataset"].unique()), _learner_styles(table)
    for (dataset, learner), line in table.groupby(["dataset", "learner"], sort=False):
        yield column[datasets.index(dataset)], line, styles[str(learner)]


def _learner_styles(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """The colour, marker and label of each learner, for a panel that they share."""
    styles = {}
    for place, learner in enumerate(table["learner"].unique()):
        colour, marker = LEARNER_STYLES[place % len(LEARNER_STYLES)]
        marker = marker if place < len(LEARNER_STYLES) else "*"
        styles[learner] = {"color": colour, "marker": marker, "label": label(learner)}
    return styles


def _band(axes: Axes, line: pd.DataFrame, x: str, **style: Any) -> None:
    values = line[x], line["value"], line["stderr"]
    confidence_band(axes, *values, draws=line["draws"], log=True, **style)


def _points(
    axes: Axes, x: pd.Series, y: pd.Series, margin: pd.Series, hollow: pd.Series, style: dict
) -> None:
    y = y.where(y > 0)
    factor = np.exp(margin / y)
    axes.set_yscale("log")
    axes.errorbar(x, y, [y - y / factor, y * factor - y], ls="none", elinewidth=0.7, **style)
    look = {"color": style["color"], "mfc": "white", "mew": 0.6, "zorder": 3}
    axes.plot(x[hollow], y[hollow], style["marker"], **look)


def _list_exponents(axes: Axes, panel: pd.DataFrame) -> None:
    fitted = panel.drop_duplicates("learner").reindex(columns=["exponent", "exponent_stderr"])
    form = "{:+.2f}" if is_narrow() else "{:+.2f} ± {:.2f}"
    texts = [
        "none" if np.isnan(slope) else form.format(slope, stderr).replace("-", "−")
        for slope, stderr in fitted.to_numpy()
    ]
    columns, room = (1, 0.5) if is_narrow() else (2, 0.25)
    low, high = axes.get_ylim()
    axes.set_ylim(bottom=low / (high / low) ** room)
    axes.legend(
        axes.get_lines(),
        texts,
        loc="lower center",
        ncols=columns,
        fontsize="small",
        handlelength=0,
        handletextpad=0.8,
        borderaxespad=0.2,
    )


def _name_rows(grid: np.ndarray, table: pd.DataFrame) -> None:
    for axes, (_, row) in zip(grid[:, 0], table.drop_duplicates("dataset").iterrows(), strict=True):
        axes.set_ylabel(f"{label(row['dataset'])}\n{label(row['loss'])}")


def _bands(table: pd.DataFrame) -> str:
    counts = " or ".join(map(str, sorted(table["draws"].astype(int).unique())))
    return (
        f"Each point comes from {counts} samples; bands and bars are 95% confidence intervals. "
        "A point at which no loss changed is left out."
    )


@study_findings(curves="stability_curves")
def findings(curves: pd.DataFrame) -> Findings:
    slopes = exponents(curves)
    first = slopes.query("sweep == 'n' and q == 1")
    first = first[first["dataset"] == curves["dataset"].iloc[0]]
    headlines = {
        f"stability_exponent_{row['dataset']}_{row['learner']}": Headline.of(
            estimate_in(row, "exponent")
        )
        for _, row in first.dropna().iterrows()
    }
    return Findings({"stability_summary": _decay(first)}, headlines)


def _decay(slopes: pd.DataFrame) -> str:
    """Stable means that β₁ falls as 1/n, within the tolerance of every rate."""
    excess, margin = slopes["exponent"] + 1 - RATE_TOLERANCE, 2 * slopes["exponent_stderr"]
    groups = {
        "twice the rows about halve the effect of deleting one, or do better: Cheng calls that "
        "stable": excess < -margin,
        "the effect of deleting a row shrinks more slowly than the rows grow: Cheng calls that "
        "unstable": excess > margin,
        "the effect of deleting a row shrinks at a rate too near the limit of stability to "
        "call": excess.abs() <= margin,
        "no rate could be fitted: at some size, no deletion changed a loss": excess.isna(),
    }
    data = label(slopes["dataset"].iloc[0])
    return " ".join(
        f"For {listed(map(label, slopes.loc[within, 'learner']))} on {data}, {text}."
        for text, within in groups.items()
        if within.any()
    )
