"""Signs, in the held-out losses, that the data need a look.

`name_rows` turns positions among the losses into a phrase such as "rows 3 and 8", and into their
positions in the data.
"""

from collections.abc import Callable, Iterator

import numpy as np

from foldwise.diagnostics.diagnostic import Diagnostic

NameRows = Callable[[np.ndarray], tuple[str, tuple[int, ...]]]

WILD = 100
"""A row is wild if its loss is so many times further out than those of 19 rows in 20."""
FEWEST_UNITS = 5


def wild_rows(distances: np.ndarray, name_rows: NameRows) -> Iterator[Diagnostic]:
    """`distances` is each row's furthest loss from the median, in any fit: two wild rows hide
    each other, until a fit drops both."""
    usual = np.quantile(distances, 0.95, method="lower")
    wild = int(np.count_nonzero(distances > WILD * usual))
    if usual and wild:
        phrase, rows = name_rows(np.argsort(-distances, kind="stable")[:wild])
        yield Diagnostic(
            "wild_rows",
            f"The loss of {phrase} is over {WILD} times as far out as is usual, and dominates the "
            "interval. Look there for a typing error, or for a code such as -999 that stands for "
            "a missing value.",
            rows,
        )


def few_units(shares: np.ndarray, unit: str) -> Iterator[Diagnostic]:
    """`shares` is each independent unit's share of the weight."""
    effective = 1 / (shares @ shares)
    if effective < FEWEST_UNITS - 1e-9:
        yield Diagnostic(
            "few_units",
            f"One {unit} holds {shares.max():.0%} of the weight, so the data are worth only about "
            f"{effective:.1f} independent {unit}s, and the interval is rough. More {unit}s would "
            "help, or more even weights in sample_weight.",
        )
