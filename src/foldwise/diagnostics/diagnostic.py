"""A reason to doubt a result."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Diagnostic:
    """One of a result's `diagnostics`.

    Attributes
    ----------
    code : str
        The kind of doubt, such as ``"duplicates"``. Unlike the sentence, it is stable.
    sentence : str
        The doubt in words, as in the result's `warnings`.
    rows : tuple of int
        The positions of the rows that it concerns, if it concerns single rows.
    is_note : bool
        Whether it only says what foldwise has done. A note is printed, but is no warning.
    """

    code: str
    sentence: str
    rows: tuple[int, ...] = field(default=(), repr=False)
    is_note: bool = field(default=False, repr=False)


def sentences(diagnostics: Iterable[Diagnostic]) -> list[str]:
    """The warnings."""
    return [each.sentence for each in diagnostics if not each.is_note]


def unsaid(further: Iterable[Diagnostic], said: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Those whose kind of doubt has not been raised yet."""
    codes = {each.code for each in said}
    return [each for each in further if each.code not in codes]
