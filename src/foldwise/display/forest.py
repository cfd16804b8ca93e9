"""A forest plot: one estimate with its limits on each line. This module loads matplotlib."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.display.theme import BLACK, BLUE, GREY, RED
from foldwise.display.wording import distinct_labels

MOST_ROWS = 60
LABEL_WIDTH = 45


def forest(
    names: Iterable[Any],
    values: np.ndarray,
    good: np.ndarray,
    *,
    legend: tuple[str, str],
    lines: Mapping[str, float],
    label: str,
    bad: tuple[str, np.ndarray] | None = None,
    axes: Axes | None = None,
) -> Axes:
    """Draw the first rows of `values`, which hold an estimate, a low and a high limit.

    In every plot, blue is for the rows that are shown to be `good`, red for those shown to be
    `bad`, and grey for the rest. `legend` names the blue and the grey, and `bad` starts with the
    name of the red. `lines` are vertical lines by their names; an empty name is not in the legend.
    """
    labels = [textwrap.fill(name, LABEL_WIDTH) for name in distinct_labels(names)[:MOST_ROWS]]
    if len(values) > MOST_ROWS:
        label += f"\n(the first {MOST_ROWS} of {len(values):,})"
    bad_name, is_bad = bad or ("", False)
    colours = np.select([good, is_bad], [BLUE, RED], GREY)[:MOST_ROWS]
    values = values[:MOST_ROWS].astype(float)
    heights = np.array([name.count("\n") + 1 for name in labels])
    places = heights.cumsum() - heights / 2
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(figsize=(7, 1.5 + 0.25 * heights.sum()), layout="constrained")[1]
    # An infinite limit is drawn to the edge of the finite ones.
    finite = [*values[np.isfinite(values)], *lines.values()]
    estimate, low, high = values.clip(min(finite), max(finite)).T
    is_known = ~np.isnan(estimate)
    for colour, marker, name in (
        (BLUE, "o", legend[0]),
        (GREY, "s", legend[1]),
        (RED, "X", bad_name),
    ):
        if (chosen := is_known & (colours == colour)).any():
            axes.plot(estimate[chosen], places[chosen], marker, color=colour, label=name)
    axes.hlines(places, low, high, colors=colours.tolist())
    for place in places[~is_known]:
        across = axes.get_yaxis_transform()
        axes.text(0.02, place, "not judged", transform=across, va="center", color=GREY)
    for (name, place), style in zip(lines.items(), ("-", "--"), strict=False):
        axes.axvline(place, color=BLACK, linewidth=0.6, linestyle=style, zorder=0, label=name)
    axes.set_yticks(places, labels, parse_math=False)
    axes.set_ylim(heights.sum(), 0)
    axes.locator_params(axis="x", nbins=5)  # Small gains have long labels.
    axes.set_xlabel(label, parse_math=False)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    return axes
