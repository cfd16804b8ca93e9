"""A statement of a paper, and the row that checks it in one setting."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from foldwise.simulation.estimates import absolute, exact, increasing
from foldwise.simulation.findings import label
from foldwise.uncertainty import Estimate

ABOU_MOUSTAFA, CHENG = "abou-moustafa-2017", "cheng-2023"
PAPERS = {ABOU_MOUSTAFA: "Abou-Moustafa and Szepesvári 2017", CHENG: "Cheng 2023"}

# How far an exponent fitted over finite sizes may lie from the asymptotic one.
RATE_TOLERANCE = 0.15

Row = dict[str, Any]


@dataclass(frozen=True)
class Statement:
    """The claim `left` ≤ `right`, where `assumptions` hold. `label` is the paper's own.

    A bound may be attained. A rate must be shown, not merely left uncontradicted. An identity or a
    definition is true by construction, and a misprint is the letter of a slip. A remark is put in
    words by the paper, and by us as a contrast, `left` < `right`, that could go either way.

    `origin` tells what the paper asserts from our readings and repairs of it. `cause` names the
    error to blame should the statement be refuted; statements that inherit an error share its name.
    """

    paper: str
    section: str
    label: str
    left: str
    right: str
    assumptions: str
    kind: Literal["bound", "rate", "remark", "identity", "definition", "misprint"] = "bound"
    origin: Literal["paper", "reading", "repair"] = "paper"
    cause: str | None = None

    def reading(self, suffix: str, cause: str | None = None, **changes: Any) -> "Statement":
        """Our variant of this statement, which counts neither for nor against the paper."""
        label = f"{self.label}, {suffix}"
        return replace(self, label=label, origin="reading", cause=cause, **changes)

    def repair(self, suffix: str = " repaired", **changes: Any) -> "Statement":
        """Our corrected form of this statement."""
        return replace(self, label=self.label + suffix, origin="repair", cause=None, **changes)

    def check(
        self,
        left: float | Estimate,
        right: float | Estimate,
        *,
        trivial: float = math.inf,
        **setting: Any,
    ) -> Row:
        """The row for one setting that meets the assumptions. A plain number is taken as exact.

        `trivial` is what `left` cannot exceed anyway. Each keyword of `setting` becomes a column,
        and together they make the setting's description.

        >>> claim = Statement(CHENG, "3", "Example", "the gap", "1/n", "a loss in [0, 1]")
        >>> claim.check(0.05, 0.1, trivial=1, learner="knn", n=10)["setting"]
        'k-NN, n = 10'
        """
        sides = {
            f"{name}{suffix}": getattr(exact(side), part)
            for name, side in (("left", left), ("right", right))
            for suffix, part in _PARTS.items()
        }
        return {
            "paper": self.paper,
            "section": self.section,
            "statement": self.label,
            "kind": self.kind,
            "claim": f"{self.left} {'<' if self.kind == 'remark' else '≤'} {self.right}",
            "assumptions": self.assumptions,
            "origin": self.origin,
            "cause": self.cause or self.label,
            "setting": ", ".join(_describe(name, value) for name, value in setting.items()),
            **sides,
            "trivial": trivial,
            **setting,
        }

    def check_rate(
        self, fitted: float | Estimate, claimed: float, *, or_faster: bool = False, **setting: Any
    ) -> Row:
        """The row for a fitted exponent: its distance from the claim, against the tolerance.

        With `or_faster`, for a claim of the form O(n^claimed), a smaller exponent is no miss.
        """
        miss = increasing(lambda slope: slope - claimed, fitted)
        shown = round(exact(fitted).value, 9) + 0.0  # a flat line reads 0, whatever the rounding
        exponents = {"fitted_exponent": shown, "claimed_exponent": claimed}
        return self.check(
            miss if or_faster else absolute(miss), RATE_TOLERANCE, **setting, **exponents
        )


def unchecked(statements: Iterable[Statement], rows: list[Row], reason: str) -> list[Row]:
    """A row that leaves undecided each statement for which the run had no setting."""
    checked = {row["statement"] for row in rows}
    missing = [statement for statement in statements if statement.label not in checked]
    return [statement.check(math.nan, math.nan, reason=reason) for statement in missing]


_PARTS = {"": "value", "_stderr": "stderr", "_low": "low", "_high": "high"}
_SYMBOLS = {"delta": "δ", "penalty": "λ", "gamma": "γ", "theta": "θ"}


def _describe(name: str, value: Any) -> str:
    if isinstance(value, str):
        return label(value) if name in ("dataset", "learner") else value
    number = f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else str(value)
    return f"{_SYMBOLS.get(name, name.replace('_', ' '))} = {number}".replace("= -", "= −")
