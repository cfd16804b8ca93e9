"""Time `foldwise audit` from start to exit. A run of all rows fills the table in docs/audit.md."""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import ROOT, SEED, Disagreement, duration, mebibytes

from foldwise.seeds import stream
from run import main, markdown

LARGE = 100_000

# A child process starts with its parent's peak memory, so a small process must start the command.
_LAUNCHER = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""
_COMMAND = "import sys; from foldwise.cli.main import main; sys.exit(main())"


def titanic(folder: Path) -> Path:
    return ROOT / "data" / "titanic.csv"


def numbers(folder: Path) -> Path:
    """20 Gaussian columns, and a linear target with noise."""
    table = _gaussian(20)
    return _saved(table.assign(y=_signal(table)), folder / "numbers.csv")


def mixed(folder: Path) -> Path:
    """An identifier, 15 numbers with gaps, 3 categories and a date, and two classes."""
    rng, table = stream(SEED, "benchmark", "mixed"), _gaussian(15)
    y = np.where(_signal(table) > 0, "yes", "no")
    table = table.mask(rng.random(table.shape) < 0.02)
    for levels in (3, 10, 30):
        table[f"kind{levels}"] = rng.choice([f"level {i}" for i in range(levels)], LARGE)
    days = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(1500, size=LARGE), "D")
    return _saved(table.assign(id=range(LARGE), day=days, y=y), folder / "mixed.csv")


def _gaussian(width: int) -> pd.DataFrame:
    values = stream(SEED, "benchmark", "audit", width).normal(size=(LARGE, width))
    return pd.DataFrame(values).add_prefix("x")


def _signal(table: pd.DataFrame) -> pd.Series:
    return table.sum(axis=1) + stream(SEED, "benchmark", "noise").normal(scale=2, size=LARGE)


def _saved(table: pd.DataFrame, path: Path) -> Path:
    table.to_csv(path, index=False, float_format="%.5f")
    return path


@dataclass(frozen=True)
class Row:
    """`table` gives the file, which it may write into a folder."""

    title: str
    table: Callable[[Path], Path]
    target: str
    model: str


ROWS = {
    f"titanic-{model}": Row("Raw Titanic", titanic, "Survived", model)
    for model in ("svm", "tree", "knn", "ridge")
} | {
    "large-numbers": Row("20 numbers", numbers, "y", "ridge"),
    "large-mixed": Row("20 mixed columns, with gaps", mixed, "y", "ridge"),
}


def run(name: str) -> dict[str, str]:
    """Run the command once. A time counts only if all rows were used and the constant is beaten."""
    row = ROWS[name]
    with TemporaryDirectory() as folder:
        options = [str(row.table(Path(folder))), "--target", row.target, "--model", row.model]
        command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-c", _COMMAND, "audit"]
        start = time.perf_counter()
        done = subprocess.run(
            [*command, *options, "--json"], stdout=subprocess.PIPE, text=True, check=False
        )
        seconds = time.perf_counter() - start
    if done.returncode:
        raise Disagreement(f"exit code {done.returncode}")
    answer, _, usage = done.stdout.rstrip().rpartition("\n")
    result, peak = json.loads(answer), int(usage) * (1 if sys.platform == "darwin" else 1024)
    if result["n_rows_used"] < result["n_rows"] or result["against_baseline"] != "better":
        raise Disagreement("took a subsample, or did not beat the constant")
    return {
        "Table": row.title,
        "Model": f"`{row.model}`",
        "Rows": f"{result['n_rows']:,}",
        "Time": duration(seconds),
        "Peak memory": mebibytes(peak),
    }


def summary(cells: list[dict[str, str]]) -> str:
    versions = ", ".join(f"{name} {version(name)}" for name in ("scikit-learn", "pandas"))
    return (
        f"{markdown(cells)}\n\nMeasured on {os.cpu_count()} cores ({platform.machine()}, "
        f"{platform.system()}), with Python {platform.python_version()}, {versions}."
    )


if __name__ == "__main__":
    sys.exit(main({"audit": sys.modules[__name__]}, "audit.md", dict))
