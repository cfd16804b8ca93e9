"""What the workflow's scripts do besides running experiments."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from foldwise.display.rendering import render
from foldwise.display.theme import RED, Drawing, theme
from foldwise.files import write_atomically
from foldwise.seeds import stream
from foldwise.simulation.config import checked
from foldwise.simulation.datasets.synthetic import KINDS
from foldwise.simulation.tables import read_tables, write_table


def log_to(path: str) -> None:
    """Snakemake's `log:` captures nothing from a script, so send what it prints there."""
    sys.stdout = sys.stderr = Path(path).open("w", buffering=1, encoding="utf-8")  # noqa: SIM115


def call(function: str, tables: dict[str, list[str]]) -> Any:
    """`function` is ``module:name``; `tables` gives the files behind each of its arguments."""
    return pkgutil.resolve_name(function)(**{k: read_tables(paths) for k, paths in tables.items()})


def write_samples(
    datasets: dict[str, dict[str, Any]], rows: int, seed: int, paths: list[str], overview: str
) -> None:
    """Write each data set's features `x1`, `x2`, … and target `y`, and one table of them all.

    There, `x` is a row's position along the diagonal, the one direction that carries any signal.
    """
    parts = []
    for (name, entry), path in zip(datasets.items(), paths, strict=True):
        kind = KINDS[entry["kind"]]
        distribution = kind(**checked(kind, entry["params"]))
        X, y = distribution.sample(rows, stream(seed, "synthetic", name))
        width = X.shape[1]
        write_table(path, pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(width)]).assign(y=y))
        about = {"dataset": name, "task": distribution.task, "features": width}
        points = {"x": X.sum(axis=1) / np.sqrt(width), "y": y}
        parts.append(pd.DataFrame(about | {"best_risk": distribution.best_risk} | points))
    write_table(overview, pd.concat(parts))


DIGITS = 6
SMOKE = "This is a smoke run: its samples are too few to show a result."


def draw(function: str, table: str, style: dict[str, Any], images: list[str], caption: str) -> None:
    """`function` is ``module:name``, and `table` the file of the figure's own table."""
    with theme(style["width"], style["font_size"]):
        drawing = pkgutil.resolve_name(function)(read_tables([table]))
        if style.get("smoke"):
            drawing = _marked_as_smoke(drawing)
        formats = {image: Path(image).suffix[1:] for image in images}
        rendered = {
            f: render(drawing.figure, f, style["dpi"]) for f in sorted(set(formats.values()))
        }
    for image, file_format in formats.items():
        write_atomically(image, rendered[file_format])
    write_atomically(caption, f"{drawing.caption}\n".encode())


def redraw(functions: dict[str, str], style: dict[str, Any], folder: str, n_jobs: int) -> None:
    """Draw into `folder` the figure of each table, by the function that the table maps to."""
    calls = []
    for table, function in functions.items():
        stem = f"{folder}/{Path(table).stem}"
        images = [f"{stem}.{suffix}" for suffix in style["formats"]]
        calls.append(delayed(draw)(function, table, style, images, f"{stem}.txt"))
    Parallel(n_jobs, batch_size=1)(calls)


def _marked_as_smoke(drawing: Drawing) -> Drawing:
    look: dict[str, Any] = {"color": RED, "alpha": 0.35, "size": 24, "weight": "bold"}
    drawing.figure.text(0.5, 0.5, "SMOKE RUN", ha="center", va="center", in_layout=False, **look)
    return Drawing(drawing.figure, f"{SMOKE} {drawing.caption}")
