"""The plot of how far bounds lie above what they bound: a line for each, and a mark per setting."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from foldwise.display.theme import BLACK, BLUE, GREY, RED, legend_above, panels

# A mark beyond these ratios stands at the edge.
LEAST, MOST = 0.01, 1000
STYLES = {
    "fails": (RED, "x"),
    "holds": (BLUE, "o"),
    "holds but says nothing": (GREY, "o"),
}
EXPLAINED = (
    "A bound fails to the left of the line, and is grey if it is no smaller than the largest "
    f"possible error. Ratios beyond {LEAST:g} and {MOST:g} are drawn at those values."
)


def slack_plot(bounds: pd.DataFrame, names: Mapping[str, str]) -> Figure:
    """`names` labels each `statement`. Its bound is `right`, and the true value is `left`.

    Settings in which the true value is not above 0 have no ratio, and no mark.
    """
    figure, ((axes,),) = panels(lines=2.6 * len(names))
    rows = bounds[(bounds["left"] > 1e-12) & bounds["statement"].isin(names)]
    ratios = (rows["right"] / rows["left"]).clip(LEAST, MOST)
    # Marks are spread over the height of their line, in a fixed pattern, so that fewer are hidden.
    spread = rows.groupby("statement").cumcount() * 0.382 % 1 - 0.5
    places = rows["statement"].map(list(names).index) + 0.55 * spread
    outcomes = np.select([ratios < 1, rows["right"] < 1], list(STYLES)[:2], list(STYLES)[2])
    for outcome, (colour, marker) in STYLES.items():
        if (own := outcomes == outcome).any():
            look = {"color": colour, "markersize": 2.5, "markeredgewidth": 0.6, "label": outcome}
            axes.plot(ratios[own], places[own], marker, **look)
    axes.axvline(1, color=BLACK, linewidth=0.6)
    axes.set(xscale="log", xlabel="bound / true value", ylim=(len(names) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.set_yticks(range(len(names)), list(names.values()))
    legend_above(figure)
    return figure
