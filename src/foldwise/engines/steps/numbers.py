"""`SimpleImputer`, `StandardScaler` and `MinMaxScaler` on columns of numbers.

A sum's rounding depends on whether its array is stored by rows or by columns. So a step keeps the
`order` of the array that scikit-learn's own step was given.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.cv.splits import Splits
from foldwise.engines.batches import training_sums
from foldwise.engines.drift import Drift
from foldwise.engines.guard import Unserved
from foldwise.engines.steps.categories import level_counts
from foldwise.engines.steps.layout import Step

_EPSILON = np.finfo(float).eps
# Subtraction keeps eleven digits of a variance that is at least this share of that on all rows,
# and of a value whose column's standard deviation is at least this share of its mean.
_LEAST_SHARE = 1e-4


@dataclass(frozen=True)
class Imputed:
    source: Step
    fitted: Any
    order: Any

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

    def drift(self, plan: Splits) -> Drift:
        """Only a column that no step has touched yet can have gaps, so it has not drifted."""
        before, overall = self.source.drift(plan), self.fitted.statistics_.astype(float)
        gaps, fill = np.isnan(before.values), before.fill.copy()
        columns = np.flatnonzero(gaps.any(axis=0))
        missing = training_sums(plan, gaps[:, columns].astype(float))
        observed = plan.n - plan.dropped.sizes[:, None] - missing
        if not gaps[: plan.n].mean(axis=0).max() < 1:
            raise Unserved("a column is empty")
        for j, counts in zip(columns, observed.T.astype(np.intp), strict=True):
            fill[:, j] = self._fills(before.values[: plan.n, j], overall[j], counts, plan)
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
        indicators = Drift.none(gaps[:, columns].astype(float), len(plan))
        return Drift.side_by_side([after, indicators.only((missing > 0).all(axis=1))])

    def _fills(self, column: np.ndarray, overall: float, counts: np.ndarray, plan: Splits) -> Any:
        """Each fit's statistic of its `counts` observed values, less that of all rows."""
        if self.fitted.strategy == "mean":
            return training_sums(plan, np.nan_to_num(column - overall)) / counts
        if self.fitted.strategy == "median":
            low, high = (ranked(column, rank, plan) for rank in ((counts - 1) // 2, counts // 2))
            return (low + high) / 2 - overall
        if self.fitted.strategy == "most_frequent":
            levels, codes = np.unique(column, return_inverse=True)
            by_level = level_counts(plan, codes, len(levels))[:, ~np.isnan(levels)]
            return levels[by_level.argmax(axis=1)] - overall
        return 0.0


@dataclass(frozen=True)
class Standardised:
    source: Step
    fitted: Any
    order: Any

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

    def drift(self, plan: Splits) -> Drift:
        before = self.source.drift(plan)
        mean, variance = before.moments(plan)
        spread = np.sqrt(variance) if self.fitted.with_std else np.ones_like(variance)
        return _rescaled(before, mean, variance, mean * self.fitted.with_mean, spread)


@dataclass(frozen=True)
class MinMaxed:
    source: Step
    fitted: Any
    order: Any

    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        values, (low, high) = self.source.replay(rows, n), self.fitted.feature_range
        least, span = values[:n].min(axis=0), np.ptp(values[:n], axis=0)
        scale = (float(high) - low) / np.where(span < 10 * _EPSILON, 1, span)
        return values * scale + (low - least * scale)

    def drift(self, plan: Splits) -> Drift:
        before, (low, high) = self.source.drift(plan), self.fitted.feature_range
        least, most = np.empty((2, *before.scale.shape))
        sizes, missing = plan.n - plan.dropped.sizes, training_sums(plan, before.gaps * 1.0)
        for j, (values, gaps) in enumerate(zip(before.values.T, before.gaps.T, strict=True)):
            column = np.where(gaps, np.nan, values)[: plan.n]
            filled = np.where(missing[:, j] > 0, values[gaps.argmax()] + before.fill[:, j], np.nan)
            last = sizes - missing[:, j].astype(np.intp) - 1
            least[:, j] = np.fmin(ranked(column, np.zeros_like(last), plan), filled)
            most[:, j] = np.fmax(ranked(column, last, plan), filled)
        span = (most - least) * before.scale
        spread = np.where(span < 10 * _EPSILON, 1, span)
        after = _rescaled(
            before, *before.moments(plan), least * before.scale + before.shift, spread
        )
        width = high - low
        return replace(after, scale=after.scale * width, shift=after.shift * width + low)


def ranked(column: np.ndarray, ranks: np.ndarray, plan: Splits) -> np.ndarray:
    """For each fit, the training value of its rank, counted from 0 at the smallest. NaN is last."""
    order, owners = column.argsort(), plan.dropped.owners
    gone = np.sort(owners * plan.n + order.argsort()[plan.dropped.rows]) % plan.n
    kept_below = gone - (np.arange(len(gone)) - plan.dropped.starts[owners])
    skipped = np.bincount(owners[kept_below <= ranks[owners]], minlength=len(plan))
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
