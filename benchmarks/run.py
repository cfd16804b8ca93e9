"""Run the benchmarks. A run of all rows rewrites the tables in docs/engines.md."""

import argparse
import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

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


def main() -> int:
    names = [name for table in TABLES.values() for name in table.ROWS]
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Rows: {', '.join(names)}.")
    parser.add_argument("prefixes", nargs="*", help="only print the rows whose names start so")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "engines.md")
    arguments = parser.parse_args()
    for prefix in arguments.prefixes:
        if not any(name.startswith(prefix) for name in names):
            parser.error(f"no row's name starts with {prefix!r}")

    passages, failed = {}, False
    with threadpool_limits(1):
        for key, table in TABLES.items():
            cells = []
            for name in table.ROWS:
                if name.startswith(tuple(arguments.prefixes) or ""):
                    print(name, file=sys.stderr, flush=True)
                    try:
                        cells.append(table.run(name))
                    except Disagreement as error:
                        print(f"FAILED: {name}: {error}")
                        failed = True
            if cells:
                passages[key] = markdown(cells)
                if table is costs:  # The manual has room for its worst rows only.
                    print(passages[key], end="\n\n")
                    passages[key] = costs.summary(cells)
    passages["machine"] = machine()
    print("\n\n".join(passages.values()))
    if not (arguments.prefixes or failed):
        page = filled(arguments.page.read_text(encoding="utf-8"), passages)
        write_atomically(arguments.page, page.encode())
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
    sys.exit(main())
