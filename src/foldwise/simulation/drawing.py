"""From a figure's table to its files: an image in each format, and its captions."""

from pathlib import Path
from threading import Lock
from typing import Any

import pandas as pd

from foldwise.display import latex
from foldwise.display.rendering import measured_as_latex, render
from foldwise.display.theme import RED, Drawing, theme
from foldwise.files import write_atomically
from foldwise.simulation.config import Figures, Panels
from foldwise.simulation.study import FIGURES, Product
from foldwise.simulation.tables import read_tables, write_table

FIGURE_DIGITS = 6
SMOKE = "This is a smoke run: its samples are too few to show a result."
# Matplotlib's settings are global, and the workflow draws in threads.
_DRAWING = Lock()


def write_figure(
    name: str, table: pd.DataFrame, style: Figures, stamp: str, folder: str, preview: str
) -> None:
    """Write the table, and draw from its rounded numbers. `stamp` opens the LaTeX caption."""
    path = f"{folder}/{name}.csv"
    write_table(path, table, FIGURE_DIGITS)
    with _DRAWING:
        files = figure_files(name, FIGURES[name], read_tables([path]), style)
    files["caption.tex"] = stamp.encode() + files["caption.tex"]
    for suffix in [*style.formats, "txt", "caption.tex"]:
        write_atomically(Path(folder, f"{name}.{suffix}"), files[suffix])
    write_atomically(preview, files["png"])


def figure_files(
    name: str, figure: Product, table: pd.DataFrame, style: Figures
) -> dict[str, bytes]:
    """The content of each file by its suffix. There is always a PNG, for the report."""
    rows = chosen_rows(name, table, style.panels.get(name, Panels()))
    files: dict[str, bytes] = {}
    with theme(style.width, style.font_size, style.font):
        drawing = _draw(figure, rows, style.smoke)
        for suffix in sorted({"png", *style.formats} - {"pgf"}):
            files[suffix] = render(drawing.figure, suffix, style.dpi)
        if "pgf" in style.formats:
            with measured_as_latex():
                files["pgf"] = render(_draw(figure, rows, style.smoke).figure, "pgf")
    files["txt"] = f"{drawing.caption}\n".encode()
    files["caption.tex"] = latex.caption(name, figure.title, drawing.caption).encode()
    return files


def chosen_rows(name: str, table: pd.DataFrame, panels: Panels) -> pd.DataFrame:
    """The rows of these learners and data sets, and those that belong to none."""
    place, rows = f"config.figures.panels.{name}", table
    for column, wanted in (("learner", panels.learners), ("dataset", panels.datasets)):
        if wanted is None:
            continue
        if column not in table:
            raise ValueError(f"{place}: this figure has no {column}s to choose from")
        present = list(rows[column].dropna().unique())
        for lacking in (each for each in wanted if each not in present):
            raise ValueError(f"{place}: it has no {lacking!r}, but only {', '.join(present)}")
        rows = rows[rows[column].isin(wanted) | rows[column].isna()]
    return rows.reset_index(drop=True)


def _draw(figure: Any, rows: pd.DataFrame, is_smoke: bool) -> Drawing:
    drawing = figure.draw(rows.copy())
    if not is_smoke:
        return drawing
    look = {"color": RED, "alpha": 0.35, "size": 24, "weight": "bold", "in_layout": False}
    drawing.figure.text(0.5, 0.5, "SMOKE RUN", ha="center", va="center", **look)
    return Drawing(drawing.figure, f"{SMOKE} {drawing.caption}")
