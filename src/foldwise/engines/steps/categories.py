"""`OneHotEncoder`, alone or behind a `SimpleImputer` that fills in a category."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from foldwise.cv.splits import Splits
from foldwise.engines.drift import Drift
from foldwise.engines.guard import Unserved, class_counts

MOST_COUNTS = 2**24  # fits times levels


def level_counts(plan: Splits, codes: np.ndarray, n_levels: int) -> np.ndarray:
    if len(plan) * n_levels > MOST_COUNTS:
        raise Unserved("a column has too many levels to count for all fits at once")
    return class_counts(plan, codes, n_levels)


@dataclass(frozen=True)
class OneHot:
    """One column. Its `codes` are places among `n_levels` sorted levels; the code `n_levels` is a
    gap, which gets each fit's most frequent level."""

    codes: np.ndarray
    n_levels: int
    encoder: Any

    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        codes = self.codes[rows]
        counts = np.bincount(codes[:n], minlength=self.n_levels + 1)
        if not counts[:-1].any():
            raise Unserved("a fit has an empty column")
        if (
            self.encoder.handle_unknown == "error"
            and not counts[codes[codes < self.n_levels]].all()
        ):
            raise Unserved("a fit meets an unknown category")
        columns = self._columns(counts[None])[0]
        return (columns[codes, None] == np.arange(columns.max() + 1)).astype(float)

    def drift(self, plan: Splits) -> Drift:
        """A fit is regular if it gives every level the column that it has on all rows."""
        overall = np.bincount(self.codes, minlength=self.n_levels + 1)
        counts = level_counts(plan, self.codes, self.n_levels + 1)
        same = self._columns(counts) == self._columns(overall[None])
        regular = same[:, overall > 0].all(axis=1) & counts[:, :-1].any(axis=1)
        if self.encoder.handle_unknown == "error":
            regular &= counts[:, :-1].all(axis=1)
        everywhere = self.replay(np.arange(len(self.codes)), len(self.codes))
        return Drift.none(everywhere, len(plan)).only(regular)

    def _columns(self, counts: np.ndarray) -> np.ndarray:
        """By fit and code, the column that holds its 1, or −1 if none does."""
        fits, counts, gaps = np.arange(len(counts)), counts[:, :-1].copy(), counts[:, -1]
        modes = counts.argmax(axis=1)
        counts[fits, modes] += gaps
        seen = counts > 0
        frequent = self._frequent(counts)
        rare = seen & ~frequent
        if self.encoder.handle_unknown == "infrequent_if_exist":
            rare |= ~seen & rare.any(axis=1, keepdims=True)
        columns = np.where(frequent, frequent.cumsum(axis=1) - 1, -1)
        columns = np.where(rare, frequent.sum(axis=1, keepdims=True), columns)
        if self.encoder.drop is not None:
            drops = (self.encoder.drop == "first") | (columns.max(axis=1, keepdims=True) == 1)
            columns = np.maximum(columns - drops, -1)
        return np.column_stack([columns, columns[fits, modes]])

    def _frequent(self, counts: np.ndarray) -> np.ndarray:
        """The levels that get a column of their own. Of equal counts, the later level wins."""
        least, most = self.encoder.min_frequency or 1, self.encoder.max_categories
        if not isinstance(least, Integral):
            least = counts.sum(axis=1, keepdims=True) * least
        frequent = counts >= least
        if most is None:
            return frequent
        ranks = counts.argsort(axis=1, kind="stable").argsort(axis=1)
        crowded = frequent.sum(axis=1, keepdims=True) >= most
        return frequent & (~crowded | (ranks > self.n_levels - most))
