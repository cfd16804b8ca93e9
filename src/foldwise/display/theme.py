"""The one look of every figure: sizes, colours and names."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import NullLocator

from foldwise.uncertainty import t_95

BLUE, ORANGE, GREEN, RED, PURPLE, BROWN, PINK, GREY, YELLOW, SKY = sns.color_palette(
    "colorblind"
).as_hex()
BLACK = "#222222"

# One colour per quantity, in every figure.
COLOURS = {
    "risk": BLACK,
    "train_error": ORANGE,
    "cv": BLUE,
    "holdout": GREY,
    "bound": RED,
    "repaired_bound": GREEN,
    "stability": PURPLE,
}
# Where learners share a panel, they differ by marker as well as by colour.
# The colours are from Paul Tol's muted scheme, which is also safe for colour-blind readers.
LEARNER_STYLES = [
    ("#332288", "o"),
    ("#999933", "s"),
    ("#CC6677", "^"),
    ("#44AA99", "D"),
    ("#882255", "v"),
    (BLACK, "x"),
]

# Inches: a column of a two-column paper, and the height that leaves a page room for a caption.
COLUMN_WIDTH, PAGE_HEIGHT = 3.3, 7.5
# These fonts come with matplotlib, so they are the same on every machine.
FONTS = {"sans-serif": "DejaVu Sans", "serif": "STIXGeneral"}


class Drawing(NamedTuple):
    """A figure, and its caption as plain text."""

    figure: Figure
    caption: str


@contextmanager
def theme(width: float = 7.0, font_size: float = 8.0, font: str = "sans-serif") -> Iterator[None]:
    """Draw and save inside this context. The width is in inches, the font size in points.

    The font is `serif`, `sans-serif` or a font's name. Others fill in the symbols that it lacks.
    """
    with mpl.rc_context():
        mpl.rcdefaults()
        style: dict[Any, Any] = {
            **sns.axes_style("ticks"),
            "font.family": [font, "STIXGeneral", "DejaVu Serif", "DejaVu Sans"],
            "font.serif": FONTS["serif"],
            "font.sans-serif": FONTS["sans-serif"],
            "mathtext.fontset": "dejavusans" if font == "sans-serif" else "stix",
            "mathtext.default": "it" if font in FONTS else "regular",
            "font.size": font_size,
            "axes.titlesize": "medium",
            "axes.titley": 1.0,
            "axes.titlepad": 4,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.linewidth": 0.6,
            "figure.figsize": (width, width * 0.6),
            "figure.labelsize": "medium",
            "figure.constrained_layout.use": True,
            "legend.frameon": False,
            "legend.columnspacing": 1.4,
            "legend.handletextpad": 0.5,
            "legend.labelspacing": 0.25,
            "lines.linewidth": 1.2,
            "lines.markersize": 3,
            "pdf.fonttype": 42,
            "svg.hashsalt": "foldwise",
        }
        mpl.rcParams.update(style)
        sns.set_palette("colorblind")
        yield


def check_font(font: str) -> None:
    """Refuse a font that matplotlib would replace by another."""
    installed = sorted(set(fontManager.get_font_names()))
    if font not in FONTS and font.lower() not in map(str.lower, installed):
        raise ValueError(
            f"there is no font {font!r}. Choose serif, sans-serif or one of these: "
            f"{', '.join(get_close_matches(font, installed, 8, cutoff=0))}. If you have just "
            f"installed it, delete matplotlib's list of fonts in {mpl.get_cachedir()}"
        )


def panels(
    rows: int = 1,
    columns: int = 1,
    *,
    aspect: float = 0.8,
    lines: float | None = None,
    span: float = 1.0,
    narrowest: float = 13,
    sharex: bool = False,
    sharey: bool | str = False,
) -> tuple[Figure, np.ndarray]:
    """A figure `span` times the theme's width, and its panels as a rows-by-columns array.

    Panels wrap, in reading order, where they would be under `narrowest` font sizes wide. A panel's
    height is `aspect` times its width, or less if the figure then fits a page; with `lines`, it is
    that of so many tick labels. `sharey` may be "row", which means a row of the array.
    """
    full_width, em = mpl.rcParams["figure.figsize"][0], mpl.rcParams["font.size"] / 72
    width = max(span * full_width, min(full_width, COLUMN_WIDTH))
    fitting = max(1, int(width / (narrowest * em)))
    across = math.ceil(columns / math.ceil(columns / fitting))
    down = math.ceil(rows * columns / across)
    if lines is None:
        # Leave a page room for the shared labels and for a legend of a few lines.
        height = min(aspect * width / across, max((PAGE_HEIGHT - 10 * em) / down, 8 * em))
    else:
        height = (1.1 * lines + 3) * em
    figure = Figure(figsize=(width, down * height + 5 * em))
    FigureCanvasAgg(figure)
    cells = figure.add_gridspec(down, across)
    grid = np.empty((rows, columns), dtype=object)
    for place, (row, column) in enumerate(np.ndindex(rows, columns)):
        leader = grid[row if sharey == "row" else 0, 0] if sharey else None
        axes = figure.add_subplot(
            cells[place], sharex=grid[0, 0] if sharex else None, sharey=leader
        )
        if leader is not None and place % across:
            axes.tick_params(axis="y", which="both", labelleft=False)
        if sharex and place + across < grid.size:
            axes.tick_params(axis="x", which="both", labelbottom=False)
        grid[row, column] = axes
    return figure, grid


def is_narrow() -> bool:
    """Whether the theme's width, for its font size, is nearer a column's than a page's."""
    return mpl.rcParams["figure.figsize"][0] * 72 < 45 * mpl.rcParams["font.size"]


def band(axes: Axes, x: Any, y: Any, low: Any, high: Any, *, color: str, **line: Any) -> None:
    """A line with a shaded band. The caption must say what the band means."""
    axes.plot(x, y, color=color, **line)
    axes.fill_between(x, low, high, color=color, alpha=0.2, linewidth=0)


def confidence_band(
    axes: Axes,
    x: Any,
    y: pd.Series,
    stderr: pd.Series,
    *,
    draws: Any = math.inf,
    log: bool = False,
    **line: Any,
) -> None:
    """A line with Student's 95% band, for a `stderr` from so many `draws`.

    `log` puts both, and the y axis, on a scale that has no 0.
    """
    margin = t_95(draws) * stderr
    if log:
        axes.set_yscale("log")
        y = y.where(y > 0)
        factor = np.exp(margin / y)
        band(axes, x, y, y / factor, y * factor, **line)
    else:
        band(axes, x, y, y - margin, y + margin, **line)


def log_x(axes: Axes, ticks: Iterable[float]) -> None:
    """A logarithmic x axis with these ticks. Rendering drops the labels that have no room."""
    places = sorted(set(ticks))
    axes.set_xscale("log")
    axes.set_xticks(places, [f"{place:g}" for place in places])
    axes.xaxis.set_minor_locator(NullLocator())


def legend_above(figure: Figure, columns: int = 4) -> None:
    """One legend for all panels, with each label once, in as many of `columns` as fit."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    for count in range(min(columns, len(entries)), 0, -1):
        legend = figure.legend(
            entries.values(), list(entries), loc="outside upper center", ncols=count
        )
        if count == 1 or legend.get_window_extent().width < 0.97 * figure.bbox.width:
            extra_lines = math.ceil(len(entries) / count) - 1
            line_height = 1.25 * mpl.rcParams["font.size"] / 72
            figure.set_figheight(figure.get_figheight() + extra_lines * line_height)
            return
        legend.remove()
