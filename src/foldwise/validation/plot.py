"""The validation's plot: a line for each setting, and a panel for each measure."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from foldwise.display.theme import BLACK, BLUE, GREEN, GREY, ORANGE, is_narrow, legend_above, panels
from foldwise.uncertainty import Z_95

STYLES = [(BLUE, "o"), (GREY, "D"), (ORANGE, "^"), (GREEN, "s")]


class MeasurePanel(NamedTuple):
    """A column of the table, the words for its axis, and a value to mark with a line."""

    column: str
    label: str
    reference: float | None = None
    is_share: bool = False


def by_setting(
    table: pd.DataFrame, names: pd.Series, methods: Mapping[str, str], shown: Sequence[MeasurePanel]
) -> Figure:
    """`names` labels each row's line, and `methods` each method in the legend, ours first."""
    places = table.groupby(["setting", "n"], sort=False).ngroup().to_numpy()
    lines = names.groupby(places).first()
    height = len(lines) * (1 if len(methods) == 1 else 1.4)
    figure, grid = panels(1, len(shown), lines=height, narrowest=36 / len(shown), sharey=True)
    offsets = 0.2 * (np.arange(len(methods)) - (len(methods) - 1) / 2)
    for axes, panel in zip(grid.flat, shown, strict=True):
        for method, offset, (colour, marker) in zip(methods, offsets, STYLES, strict=False):
            own = (table["method"] == method).to_numpy()
            axes.errorbar(
                table.loc[own, panel.column],
                places[own] + offset,
                xerr=_margins(table[own], panel.column),
                fmt=marker,
                color=colour,
                elinewidth=0.7,
                label=methods[method],
            )
        if panel.reference is not None:
            axes.axvline(panel.reference, color=BLACK, linewidth=0.6, zorder=0)
        axes.xaxis.set_major_locator(MaxNLocator(6 if len(shown) < 3 else 3, steps=[1, 2, 5, 10]))
        if panel.is_share:
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_xlabel(panel.label)
        axes.set_yticks(range(len(lines)), lines, parse_math=False)
        axes.tick_params(labelsize="small" if is_narrow() else "medium")
        axes.tick_params(axis="x", labelrotation=90 if is_narrow() else 0)
        axes.grid(axis="y", linewidth=0.3)
    grid[0, 0].invert_yaxis()
    if len(methods) > 1:
        legend_above(figure)
    return figure


def _margins(rows: pd.DataFrame, column: str) -> pd.DataFrame | pd.Series:
    """The reach of a 95% interval: to the column's exact limits, or from its standard error."""
    if f"{column}_low" in rows:
        return (rows[[f"{column}_low", f"{column}_high"]].T - rows[column]).abs()
    return Z_95 * rows[f"{column}_stderr"]
