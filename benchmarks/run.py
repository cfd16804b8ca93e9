"""Run the benchmarks. A table whose rows all run is rewritten in docs/engines.md."""

import argparse
import os
import platform
import re
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import booster
import costs
import pandas as pd
import scale
import speed
from measure import ROOT, Disagreement
from threadpoolctl import threadpool_info, threadpool_limits

from foldwise.files import write_atomically

TABLES = {"booster": booster, "costs": costs, "scale": scale, "speed": speed}
PACKAGES = ["numpy", "scipy", "scikit-learn", "numba", "cvmatrix"]


def main(tables: dict[str, Any], page: str, about: Callable[[], dict[str, str]]) -> int:
    """Each table has `ROWS`, and `run` for one of them. `about` gives the further passages."""
    names = [*tables, *(name for table in tables.values() for name in table.ROWS)]
    parser = argparse.ArgumentParser(
        description=sys.modules["__main__"].__doc__, epilog=f"Tables and rows: {', '.join(names)}."
    )
    parser.add_argument("prefixes", nargs="*", help="only these tables, or rows that start so")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / page)
    arguments = parser.parse_args()
    for prefix in arguments.prefixes:
        if not any(name.startswith(prefix) for name in names):
            parser.error(f"no name starts with {prefix!r}")

    wanted, failed = tuple(arguments.prefixes) or "", False
    for key, table in tables.items():
        cells = []
        for name in table.ROWS:
            if name.startswith(wanted) or key in arguments.prefixes:
                print(name, file=sys.stderr, flush=True)
                try:
                    with threadpool_limits(1):
                        cells.append(table.run(name))
                except Disagreement as error:
                    print(f"FAILED: {name}: {error}")
                    failed = True
        if cells:
            print(markdown(cells), end="\n\n")
        if len(cells) == len(table.ROWS):
            passages = {key: getattr(table, "summary", markdown)(cells)} | about()
            text = filled(arguments.page.read_text(encoding="utf-8"), passages)
            write_atomically(arguments.page, text.encode())
    return int(failed)


def markdown(cells: list[dict[str, str]]) -> str:
    table = pd.DataFrame(cells, columns=list(max(cells, key=len))).fillna("")
    return table.to_markdown(index=False, disable_numparse=True)


def filled(page: str, passages: dict[str, str]) -> str:
    """The page with each passage between its markers."""
    for key, passage in passages.items():
        found = re.search(rf"<!-- benchmark: {key} -->\n(.*?)<!-- end -->", page, re.DOTALL)
        if found is None:
            raise ValueError(f"the page has no marker for the {key} table")
        page = f"{page[: found.start(1)]}{passage}\n{page[found.end(1) :]}"
    return page


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    blas = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), {})
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return (
        f"Measured on one thread of {model[1] if model else platform.machine()} "
        f"({os.cpu_count()} cores, {platform.system()}), with Python {platform.python_version()}, "
        f"{versions} and {blas.get('internal_api', 'the system BLAS')} "
        f"({blas.get('architecture', 'default')} kernels)."
    )


if __name__ == "__main__":
    sys.exit(main(TABLES, "engines.md", lambda: {"machine": machine()}))
