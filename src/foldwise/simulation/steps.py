"""What the workflow's scripts do with result tables: derive others, and write samples."""

import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.seeds import stream
from foldwise.simulation import study
from foldwise.simulation.tables import read_tables, write_table


def log_to(path: str) -> None:
    """Snakemake's `log:` captures nothing from a script, so send what it prints there."""
    sys.stdout = sys.stderr = Path(path).open("w", buffering=1, encoding="utf-8")  # noqa: SIM115


def compute(products: dict[str, study.Product], module: str, name: str, files: Mapping) -> Any:
    """Make a product that `module` declares. `files` has the tables of each of its arguments."""
    import_module(module)
    return products[name].compute(**{key: read_tables(paths) for key, paths in files.items()})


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
