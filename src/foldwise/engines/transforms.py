"""The steps of a pipeline, without scikit-learn's cost per call.

A step knows its input on all rows, and answers in two ways. `replay` prepares the rows of one fit
with scikit-learn's own arithmetic, to the bit. `drift` describes all fits at once, by taking each
one's dropped rows out of the sums, counts and orders of all rows. Either may raise `Unserved`.

A sum's rounding depends on whether its array is stored by rows or by columns. So a step keeps the
`order` of the array that scikit-learn's own step was given.
"""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from sklearn.base import clone

from foldwise.cv.splits import Splits
from foldwise.engines.batches import Drift, training_sums
from foldwise.engines.guard import Unserved, class_counts

MOST_COUNTS = 2**24  # fits times levels
_EPSILON = np.finfo(float).eps
# Subtraction keeps eleven digits of a variance that is at least this share of that on all rows,
# and of a value whose column's standard deviation is at least this share of its mean.
_LEAST_SHARE = 1e-4


class Transform(Protocol):
    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        """These rows, prepared by the step as fitted to the first n of them."""

    def drift(self, splits: Splits) -> Drift: ...


@dataclass(frozen=True)
class Fixed:
    values: np.ndarray

    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        return self.values.take(rows, axis=0)

    def drift(self, splits: Splits) -> Drift:
        return Drift.none(self.values, len(splits))


@dataclass(frozen=True)
class Observed:
    """A step that serves only fits with an `observed` value in each column. An imputer drops a
    column that has none, even if it fills in a constant."""

    source: Transform
    observed: np.ndarray

    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        if not self.observed[rows[:n]].any(axis=0).all():
            raise Unserved("a fit has an empty column")
        return self.source.replay(rows, n)

    def drift(self, splits: Splits) -> Drift:
        counts = training_sums(splits, self.observed.astype(float))
        return self.source.drift(splits).only(counts.all(axis=1))


@dataclass(frozen=True)
class SideBySide:
    """A `ColumnTransformer`. If some parts are `sparse`, so is its output in a fit where the share
    of stored values is below `threshold`; the learner then takes another path."""

    parts: list[Transform]
    sparse: list[bool]
    threshold: float

    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        blocks = [part.replay(rows, n) for part in self.parts]
        stored = sum(
            np.count_nonzero(block[:n]) if is_sparse else block[:n].size
            for block, is_sparse in zip(blocks, self.sparse, strict=True)
        )
        table = np.hstack(blocks)
        if not table.size or (any(self.sparse) and stored / table[:n].size < self.threshold):
            raise Unserved("a fit's columns are sparse")
        return table

    def drift(self, splits: Splits) -> Drift:
        drifts = [part.drift(splits) for part in self.parts]
        stored = sum(
            drift.moments(splits)[0].sum(axis=1) if is_sparse else drift.values.shape[1]
            for drift, is_sparse in zip(drifts, self.sparse, strict=True)
        )
        whole = Drift.side_by_side(drifts)
        share = np.asarray(stored) / whole.values.shape[1]
        return whole.only(share > self.threshold + 1e-9) if any(self.sparse) else whole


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
        is_strict = self.encoder.handle_unknown == "error"
        if is_strict and not counts[codes[codes < self.n_levels]].all():
            raise Unserved("a fit meets an unknown category")
        columns = self._columns(counts[None])[0]
        return (columns[codes, None] == np.arange(columns.max() + 1)).astype(float)

    def drift(self, splits: Splits) -> Drift:
        """A fit is regular if it gives every level the column that it has on all rows."""
        overall = np.bincount(self.codes, minlength=self.n_levels + 1)
        counts = level_counts(splits, self.codes, self.n_levels + 1)
        same = self._columns(counts) == self._columns(overall[None])
        regular = same[:, overall > 0].all(axis=1) & counts[:, :-1].any(axis=1)
        if self.encoder.handle_unknown == "error":
            regular &= counts[:, :-1].all(axis=1)
        everywhere = self.replay(np.arange(len(self.codes)), len(self.codes))
        return Drift.none(everywhere, len(splits)).only(regular)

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


@dataclass(frozen=True)
class Following:
    """A step that is given the output of `source`. scikit-learn's own was `fitted` to all rows."""

    source: Transform
    fitted: Any
    order: Any


class RowWise(Following):
    """A transformer that treats each row on its own, behind a step that learns."""

    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        values = np.asarray(self.source.replay(rows, n), order=self.order)
        return np.asarray(clone(self.fitted).fit_transform(values), dtype=float)

    def drift(self, splits: Splits) -> Drift:
        raise Unserved("a function of rescaled columns does not just drift")


class Imputed(Following):
    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        values = self.source.replay(rows, n)
        gaps = np.isnan(values)
        observed = n - gaps[:n].sum(axis=0)
        if not observed.all():
            raise Unserved("a fit has an empty column")
        if self.fitted.strategy == "mean":
            zeroed = np.asarray(np.where(gaps[:n], 0, values[:n]), order=self.order)
            fill = zeroed.sum(axis=0) / observed
        else:
            fill = self.fitted.statistics_.astype(float)
            for j in np.flatnonzero(gaps.any(axis=0)):
                column = values[:n, j][~gaps[:n, j]]
                if self.fitted.strategy == "median":
                    fill[j] = np.median(column)
                elif self.fitted.strategy == "most_frequent":
                    levels, counts = np.unique(column, return_counts=True)
                    fill[j] = levels[counts.argmax()]
        filled = np.where(gaps, fill, values)
        return np.hstack([filled, gaps[:, observed < n]]) if self.fitted.add_indicator else filled

    def drift(self, splits: Splits) -> Drift:
        """Only a column that no step has touched yet can have gaps, so it has not drifted."""
        before, overall = self.source.drift(splits), self.fitted.statistics_.astype(float)
        gaps, fill = np.isnan(before.values), before.fill.copy()
        columns = np.flatnonzero(gaps.any(axis=0))
        missing = training_sums(splits, gaps[:, columns].astype(float))
        observed = splits.n - splits.dropped.sizes[:, None] - missing
        if not gaps[: splits.n].mean(axis=0).max() < 1:
            raise Unserved("a column is empty")
        for j, counts in zip(columns, observed.T.astype(np.intp), strict=True):
            fill[:, j] = self._fills(before.values[: splits.n, j], overall[j], counts, splits)
        is_exact = self.fitted.strategy != "mean" or not len(columns)
        after = replace(
            before.only((observed > 0).all(axis=1)),
            values=np.where(gaps, overall, before.values),
            gaps=before.gaps | gaps,
            fill=fill,
            unchanged=before.unchanged & ~fill.any(axis=1) & is_exact,
        )
        if not self.fitted.add_indicator:
            return after
        indicators = Drift.none(gaps[:, columns].astype(float), len(splits))
        return Drift.side_by_side([after, indicators.only((missing > 0).all(axis=1))])

    def _fills(self, column: np.ndarray, overall: float, counts: np.ndarray, splits: Splits) -> Any:
        """Each fit's statistic of its `counts` observed values, less that of all rows."""
        if self.fitted.strategy == "mean":
            return training_sums(splits, np.nan_to_num(column - overall)) / counts
        if self.fitted.strategy == "median":
            low, high = (ranked(column, rank, splits) for rank in ((counts - 1) // 2, counts // 2))
            return (low + high) / 2 - overall
        if self.fitted.strategy == "most_frequent":
            levels, codes = np.unique(column, return_inverse=True)
            by_level = level_counts(splits, codes, len(levels))[:, ~np.isnan(levels)]
            return levels[by_level.argmax(axis=1)] - overall
        return 0.0


class Standardised(Following):
    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        values = self.source.replay(rows, n)
        training = np.asarray(values[:n], order=self.order)
        mean = training.sum(axis=0) / n
        centred = training - mean
        variance = ((centred**2).sum(axis=0) - centred.sum(axis=0) ** 2 / n) / n
        constant = variance <= n * _EPSILON * variance + (n * mean * _EPSILON) ** 2
        if self.fitted.with_mean:
            values = values - mean
        return values / np.sqrt(np.where(constant, 1, variance)) if self.fitted.with_std else values

    def drift(self, splits: Splits) -> Drift:
        before = self.source.drift(splits)
        mean, variance = before.moments(splits)
        spread = np.sqrt(variance) if self.fitted.with_std else np.ones_like(variance)
        return _rescaled(before, mean, variance, mean * self.fitted.with_mean, spread)


class MinMaxed(Following):
    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        values, (low, high) = self.source.replay(rows, n), self.fitted.feature_range
        least, span = values[:n].min(axis=0), np.ptp(values[:n], axis=0)
        scale = (float(high) - low) / np.where(span < 10 * _EPSILON, 1, span)
        return values * scale + (low - least * scale)

    def drift(self, splits: Splits) -> Drift:
        before, (low, high) = self.source.drift(splits), self.fitted.feature_range
        least, most = np.empty((2, *before.scale.shape))
        sizes, missing = splits.n - splits.dropped.sizes, training_sums(splits, before.gaps * 1.0)
        for j, (values, gaps) in enumerate(zip(before.values.T, before.gaps.T, strict=True)):
            column = np.where(gaps, np.nan, values)[: splits.n]
            filled = np.where(missing[:, j] > 0, values[gaps.argmax()] + before.fill[:, j], np.nan)
            last = sizes - missing[:, j].astype(np.intp) - 1
            least[:, j] = np.fmin(ranked(column, np.zeros_like(last), splits), filled)
            most[:, j] = np.fmax(ranked(column, last, splits), filled)
        span = (most - least) * before.scale
        spread = np.where(span < 10 * _EPSILON, 1, span)
        after = _rescaled(
            before, *before.moments(splits), least * before.scale + before.shift, spread
        )
        width = high - low
        return replace(after, scale=after.scale * width, shift=after.shift * width + low)


def level_counts(splits: Splits, codes: np.ndarray, n_levels: int) -> np.ndarray:
    if len(splits) * n_levels > MOST_COUNTS:
        raise Unserved("a column has too many levels to count for all fits at once")
    return class_counts(splits, codes, n_levels)


def ranked(column: np.ndarray, ranks: np.ndarray, splits: Splits) -> np.ndarray:
    """For each fit, the training value of its rank, counted from 0 at the smallest. NaN is last."""
    order, owners = column.argsort(), splits.dropped.owners
    gone = np.sort(owners * splits.n + order.argsort()[splits.dropped.rows]) % splits.n
    kept_below = gone - (np.arange(len(gone)) - splits.dropped.starts[owners])
    skipped = np.bincount(owners[kept_below <= ranks[owners]], minlength=len(splits))
    return column[order].take(ranks + skipped, mode="clip")


def _rescaled(
    before: Drift, mean: np.ndarray, variance: np.ndarray, origin: np.ndarray, spread: np.ndarray
) -> Drift:
    """Subtract each fit's `origin` and divide by its `spread`, which is 1 for a constant column."""
    constant = (before.values == before.values[0]).all(axis=0) & ~before.gaps.any(axis=0)
    spread = np.where(constant, 1, spread)
    deviation = np.sqrt(variance)
    overall = np.maximum(variance[-1] / before.scale[-1] ** 2, 0) * before.scale**2
    size = np.maximum(np.abs(mean), np.abs(mean - before.shift))
    precise = (variance > _LEAST_SHARE * overall) & (deviation > _LEAST_SHARE * size)
    return replace(
        before.only((precise | constant).all(axis=1)),
        scale=before.scale / spread,
        shift=(before.shift - origin) / spread,
        unchanged=np.zeros_like(before.unchanged),
    )
