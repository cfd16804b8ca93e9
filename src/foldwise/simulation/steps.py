"""What the workflow's scripts do with result tables: derive others, and draw figures."""

import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.files import write_atomically
from foldwise.seeds import stream
from foldwise.simulation import study
from foldwise.simulation.tables import read_tables, write_table

FIGURE_DIGITS = 6
SMOKE = "This is a smoke run: its samples are too few to show a result."


def log_to(path: str) -> None:
    """Snakemake's `log:` captures nothing from a script, so send what it prints there."""
    sys.stdout = sys.stderr = Path(path).open("w", buffering=1, encoding="utf-8")  # noqa: SIM115


def compute(products: dict[str, study.Product], module: str, name: str, files: Mapping) -> Any:
    """Make a product that `module` declares. `files` has the tables of each of its arguments."""
    import_module(module)
    return products[name].compute(**{key: read_tables(paths) for key, paths in files.items()})


def draw(module: str, table: str, style: dict[str, Any], images: list[str], caption: str) -> None:
    """Draw a figure that `module` declares. Its own `table` is a file that bears its name."""
    from foldwise.display.rendering import render  # Only figures wait for matplotlib to load.
    from foldwise.display.theme import RED, theme

    import_module(module)
    function: Any = study.FIGURES[Path(table).stem].draw
    with theme(style["width"], style["font_size"]):
        drawing = function(read_tables([table]))
        figure, text = drawing.figure, drawing.caption
        if style["smoke"]:
            look = {"color": RED, "alpha": 0.35, "size": 24, "weight": "bold", "in_layout": False}
            figure.text(0.5, 0.5, "SMOKE RUN", ha="center", va="center", **look)
            text = f"{SMOKE} {text}"
        formats = {image: Path(image).suffix[1:] for image in images}
        rendered = {f: render(figure, f, style["dpi"]) for f in sorted(set(formats.values()))}
    for image, file_format in formats.items():
        write_atomically(image, rendered[file_format])
    write_atomically(caption, f"{text}\n".encode())


def write_samples(
    distributions: dict[str, Any], rows: int, seed: int, paths: list[str], overview: str
) -> None:
    """Write each distribution's features `x1`, `x2`, … and target `y`, and one table of them all.

    There, `x` is a row's position along the diagonal, the one direction that carries any signal.
    """
    parts = []
    for (name, distribution), path in zip(distributions.items(), paths, strict=True):
        X, y = distribution.sample(rows, stream(seed, "synthetic", name))
        width = X.shape[1]
        write_table(path, pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(width)]).assign(y=y))
        about = {"dataset": name, "task": distribution.task, "features": width}
        points = {"x": X.sum(axis=1) / np.sqrt(width), "y": y}
        parts.append(pd.DataFrame(about | {"best_risk": distribution.best_risk} | points))
    write_table(overview, pd.concat(parts))
