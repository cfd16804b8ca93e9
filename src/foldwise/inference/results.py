"""What all results share."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.diagnostics.diagnostic import Diagnostic, sentences
from foldwise.display.showing import Block, Shown, plain
from foldwise.display.wording import listing

FURTHER_WARNINGS = 3
"""The warnings about others than the first that are given in full."""


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result(Shown):
    """The answer to a question. It prints as its `finding`, its `tables` and its `remarks`."""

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

    def tables(self) -> list[pd.DataFrame]:
        cells = self.cells()
        return [] if cells is None else [cells]

    def remarks(self) -> list[str]:
        return remarks_on(self.diagnostics)

    def blocks(self) -> list[Block]:
        return [self.finding(), *self.tables(), *self.remarks()]

    def to_dict(self) -> dict[str, Any]:
        """The attributes, in types that `json.dumps` takes.

        A table is a list of its lines, and a missing or infinite number is None. Models, and
        arrays with an entry for each row, are left out.
        """
        found: dict[str, Any] = {}
        for each in fields(self):
            value = getattr(self, each.name)
            is_figure = each.compare and not isinstance(value, np.ndarray)
            if (is_figure or isinstance(value, pd.DataFrame)) and not each.name.startswith("_"):
                found[each.name] = value
        diagnostics = [asdict(each) for each in self.diagnostics]
        return plain(found | {"diagnostics": diagnostics, "warnings": self.warnings})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)) or self.to_dict() != other.to_dict():
            return False
        arrays = (name for name, value in vars(self).items() if isinstance(value, np.ndarray))
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in arrays)


def remarks_on(diagnostics: Sequence[Diagnostic]) -> list[str]:
    """The notes, and then the warnings, as they are printed."""
    notes = [each.sentence for each in diagnostics if each.is_note]
    return [*notes, *(f"Warning: {text}" for text in sentences(diagnostics))]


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
