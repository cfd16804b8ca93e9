"""How the prepared columns change from fit to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.cv.splits import Splits
from foldwise.engines.batches import training_sums


@dataclass(frozen=True)
class Drift:
    """Fit i sees the table ``(values + gaps * fill[i]) * scale[i] + shift[i]``.

    That holds up to rounding, and only if the fit is `regular`. A fit that loses a category has
    other columns, for one. An `unchanged` fit sees, to the bit, what steps fitted to all rows make.
    """

    values: np.ndarray
    gaps: np.ndarray
    fill: np.ndarray
    scale: np.ndarray
    shift: np.ndarray
    regular: np.ndarray
    unchanged: np.ndarray

    @classmethod
    def none(cls, values: np.ndarray, n_fits: int) -> "Drift":
        zeros, every = np.zeros((n_fits, values.shape[1])), np.ones(n_fits, dtype=bool)
        return cls(values, np.zeros(values.shape, bool), zeros, zeros + 1, zeros, every, every)

    @classmethod
    def side_by_side(cls, parts: Sequence["Drift"]) -> "Drift":
        return cls(
            values=np.hstack([part.values for part in parts]),
            gaps=np.hstack([part.gaps for part in parts]),
            fill=np.hstack([part.fill for part in parts]),
            scale=np.hstack([part.scale for part in parts]),
            shift=np.hstack([part.shift for part in parts]),
            regular=np.all([part.regular for part in parts], axis=0),
            unchanged=np.all([part.unchanged for part in parts], axis=0),
        )

    @property
    def gap_columns(self) -> np.ndarray:
        """The columns whose gaps are not filled alike in all fits."""
        return np.flatnonzero(self.fill.any(axis=0))

    def table(self, fit: int) -> np.ndarray:
        return (self.values + self.gaps * self.fill[fit]) * self.scale[fit] + self.shift[fit]

    def only(self, regular: np.ndarray | np.bool_) -> "Drift":
        return replace(self, regular=self.regular & regular)

    def from_last(self, fits: np.ndarray) -> "Drift":
        """Some fits, with the last fit's table as the values that they drift from."""
        scale = self.scale[fits] / self.scale[-1]
        fill = (self.fill[fits] - self.fill[-1]) * self.scale[-1]
        shift = self.shift[fits] - self.shift[-1] * scale
        flags = self.regular[fits], self.unchanged[fits]
        return Drift(self.table(-1), self.gaps, fill, scale, shift, *flags)

    def moments(self, plan: Splits) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of each column, on each fit's training rows."""
        centre, columns = self.values[: plan.n].mean(axis=0), self.gap_columns
        centred, sizes = self.values[: plan.n] - centre, plan.n - plan.dropped.sizes[:, None]
        mean, square = (training_sums(plan, terms) / sizes for terms in (centred, centred**2))
        gaps, fill = self.gaps[: plan.n, columns].astype(float), self.fill[:, columns]
        gap_share = training_sums(plan, gaps) / sizes
        gap_mean = training_sums(plan, centred[:, columns] * gaps) / sizes
        mean[:, columns] += fill * gap_share
        square[:, columns] += fill * (2 * gap_mean + fill * gap_share)
        return (mean + centre) * self.scale + self.shift, (square - mean**2) * self.scale**2
