"""What all results share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from foldwise.diagnostics.diagnostic import Diagnostic, sentences
from foldwise.display.wording import listing, with_warnings

PRINTED_ROWS = 30
FURTHER_WARNINGS = 3
"""The warnings about others than the first that are given in full."""


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result:
    """The answer to a question. It prints as its `finding`, its `cells` and its warnings."""

    methods: str = ""
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        return sentences(self.diagnostics)

    def finding(self) -> str:
        """The answer in a sentence or two."""
        raise NotImplementedError

    def cells(self) -> pd.DataFrame | None:
        """The table as it is printed, if there is one."""
        return None

    def __repr__(self) -> str:
        text, cells = self.finding(), self.cells()
        if cells is not None:
            text += f"\n\n{aligned(cells, PRINTED_ROWS)}"
        notes = [each.sentence for each in self.diagnostics if each.is_note]
        return with_warnings("\n".join([text, *notes]), self.warnings)

    def __eq__(self, other: object) -> bool:
        names = [each.name for each in fields(self) if each.compare]
        return type(other) is type(self) and all(
            _is_same(getattr(self, name), getattr(other, name)) for name in names
        )


def _is_same(first: Any, second: Any) -> bool:
    if isinstance(first, pd.DataFrame):
        return first.equals(second)
    return np.array_equal(first, second) if isinstance(first, np.ndarray) else first == second


def merged(by_name: Mapping[Any, list[Diagnostic]], further: str) -> list[Diagnostic]:
    """Each diagnostic once, after the names that it concerns. `further` says where the rest are."""
    concerned: dict[Diagnostic, list[Any]] = {}
    for name, diagnostics in by_name.items():
        for each in diagnostics:
            concerned.setdefault(each, []).append(name)
    room = len(next(iter(by_name.values()), [])) + FURTHER_WARNINGS
    found, rest = [], []
    for place, (each, names) in enumerate(concerned.items()):
        if place >= room and not each.is_note:
            rest += names
        elif len(names) == len(by_name):
            found.append(each)
        else:
            found.append(replace(each, sentence=f"For {listing(names, 3)}: {each.sentence}"))
    if rest:
        sentence = f"There are further warnings for {listing(dict.fromkeys(rest), 3)}; {further}."
        found.append(Diagnostic("further_warnings", sentence))
    return found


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
