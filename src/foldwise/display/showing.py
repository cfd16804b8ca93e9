"""Results as text, as HTML for a notebook, and as plain data. Users' text stays text in each."""

import math
import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from tabulate import tabulate

from foldwise.display.wording import capitalised, number, percent, printable

PRINTED_ROWS = 30
Block: TypeAlias = str | pd.DataFrame
"""Some sentences, or a table whose cells are text."""


class Shown:
    """Something that prints as its `blocks`, on a terminal and in a notebook."""

    def blocks(self) -> list[Block]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def __repr__(self) -> str:
        text = "".join(
            f"\n{block}" if isinstance(block, str) else f"\n\n{aligned(block, PRINTED_ROWS)}"
            for block in self.blocks()
        )
        return text.lstrip("\n")

    def _repr_html_(self) -> str:
        # The classes keep MathJax from reading a name such as "$5 to $9" as a formula.
        body = "\n".join(map(_as_html, self.blocks()))
        return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


class Results(Shown, dict):
    """A result for each of several scores, by name. It prints as one table."""

    @property
    def passed(self) -> bool | None:
        """For comparisons with a baseline: whether the gate is passed under every score."""
        return all_passed(self.values())

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(text for each in self.values() for text in each.warnings))

    def to_dict(self) -> dict[str, Any]:
        """Each result's `to_dict`, by name."""
        return {str(name): each.to_dict() for name, each in self.items()}

    def blocks(self) -> list[Block]:
        results = list(self.values())
        remarks = list(dict.fromkeys(text for each in results for text in each.remarks()))
        if not any(each.tables() for each in results):
            return [pd.DataFrame([_line(each) for each in results]), *remarks]
        findings = [f"{capitalised(each.label)}: {each.finding()}" for each in results]
        labels = [each.label for each in results]
        alike = zip(*(each.tables() for each in results), strict=True)
        return [*findings, *(_stacked(tables, labels) for tables in alike), *remarks]


def all_passed(results: Iterable[Any]) -> bool | None:
    """None unless each result is a comparison with a baseline."""
    answers = [getattr(each, "passed", None) for each in results]
    return None if None in answers else all(answers)


def _line(result: Any) -> dict[str, str]:
    """A result that is one number, perhaps with limits."""
    line = {"Measure": capitalised(result.label)}
    if not hasattr(result, "level"):
        return line | {"Estimate": number(result.estimate, 4)}
    return line | {f"Estimate ({percent(result.level)} interval)": result.with_limits()}


def _stacked(tables: Iterable[pd.DataFrame], labels: list[str]) -> pd.DataFrame:
    """The tables of several scores as one. A heading that names its score says "score" instead."""
    tables = list(tables)
    shared = set.intersection(*(set(table) for table in tables))
    name = re.compile(rf"(?<!\w){re.escape(labels[0])}(?!\w)", re.IGNORECASE)
    headings = [h if h in shared else capitalised(name.sub("score", h, 1)) for h in tables[0]]
    lines = [
        [capitalised(label), *line]
        for label, table in zip(labels, tables, strict=True)
        for line in table.to_numpy().tolist()
    ]
    return pd.DataFrame(lines, columns=["Measure", *headings])


def aligned(cells: pd.DataFrame, most: int | None = None) -> str:
    """The cells are text, and stay as they are. Only the first `most` rows are shown.

    >>> print(aligned(pd.DataFrame({"name": ["1e3", "ridge"], "score": ["0.50", "0.75"]})))
    name    score
    1e3     0.50
    ridge   0.75
    """
    rows = cells.to_numpy().tolist()[:most]
    text = tabulate(rows, list(cells), "plain", disable_numparse=True)
    return text if len(rows) == len(cells) else f"{text}\n… and {len(cells) - len(rows):,} more"


def _as_html(block: Block) -> str:
    if isinstance(block, str):
        return "".join(f"<p>{escape(printable(line), False)}</p>" for line in block.split("\n"))
    return block.to_html(index=False, border=0, escape=True)


def plain(value: Any) -> Any:
    """In the types of JSON, which has None for a number that is missing or infinite.

    >>> plain({1: pd.DataFrame({"name": [("a", 1)], "high": [np.inf]})})
    {'1': [{'name': ['a', 1], 'high': None}]}
    """
    if isinstance(value, Shown):
        return value.to_dict()
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(each) for each in value]
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.generic) and value.dtype.kind in "biu":
        return value.item()
    return value if value is None or isinstance(value, int) else str(value)
