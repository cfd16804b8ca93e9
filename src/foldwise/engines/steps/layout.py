"""Steps that learn nothing: fixed columns, a function of each row, and parts side by side."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from sklearn.base import clone

from foldwise.cv.splits import Splits
from foldwise.engines.batches import training_sums
from foldwise.engines.drift import Drift
from foldwise.engines.guard import Unserved


class Step(Protocol):
    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        """These rows, prepared by the step as fitted to the first n of them."""

    def drift(self, plan: Splits) -> Drift: ...


@dataclass(frozen=True)
class Fixed:
    values: np.ndarray

    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        return self.values.take(rows, axis=0)

    def drift(self, plan: Splits) -> Drift:
        return Drift.none(self.values, len(plan))


@dataclass(frozen=True)
class RowWise:
    """A transformer that treats each row on its own, behind a step that learns."""

    source: Step
    transformer: Any
    order: Any

    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        values = np.asarray(self.source.replay(rows, n), order=self.order)
        return np.asarray(clone(self.transformer).fit_transform(values), dtype=float)

    def drift(self, plan: Splits) -> Drift:
        raise Unserved("a function of rescaled columns does not just drift")


@dataclass(frozen=True)
class Observed:
    """A step that serves only fits with an `observed` value in each column. An imputer drops a
    column that has none, even if it fills in a constant."""

    source: Step
    observed: np.ndarray

    def replay(self, rows: np.ndarray, n: int) -> np.ndarray:
        if not self.observed[rows[:n]].any(axis=0).all():
            raise Unserved("a fit has an empty column")
        return self.source.replay(rows, n)

    def drift(self, plan: Splits) -> Drift:
        counts = training_sums(plan, self.observed.astype(float))
        return self.source.drift(plan).only(counts.all(axis=1))


@dataclass(frozen=True)
class SideBySide:
    """A `ColumnTransformer`. If some parts are `sparse`, so is its output in a fit where the share
    of stored values is below `threshold`; the learner then takes another path."""

    parts: list[Step]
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

    def drift(self, plan: Splits) -> Drift:
        drifts = [part.drift(plan) for part in self.parts]
        stored = sum(
            drift.moments(plan)[0].sum(axis=1) if is_sparse else drift.values.shape[1]
            for drift, is_sparse in zip(drifts, self.sparse, strict=True)
        )
        whole = Drift.side_by_side(drifts)
        share = np.asarray(stored) / whole.values.shape[1]
        return whole.only(share > self.threshold + 1e-9) if any(self.sparse) else whole
