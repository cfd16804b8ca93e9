"""Lists of the nearest rows, which all fits share."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from sklearn.neighbors import NearestNeighbors

from foldwise.cv.splits import Splits
from foldwise.engines.drift import Drift
from foldwise.engines.guard import Unserved
from foldwise.engines.knn.neighbours import keep_smallest

MOST_DISTANCES = 2**17  # at a time
# For this few rows and neighbours, scanning every distance beats a call of scikit-learn's search.
MOST_ROWS_SCANNED, DEEPEST_SCAN = 4000, 64

Lists = tuple[np.ndarray, np.ndarray, np.ndarray]
"""By query: the nearest rows, their squared distances, and the squared norm that limits their
precision."""


@dataclass(frozen=True)
class Search:
    """The estimator's options that decide who the neighbours are."""

    k: int
    metric: str
    algorithm: str
    leaf_size: int
    weighted: bool
    n_jobs: int | None


class Finder:
    """Lists by row. `queries` holds, for each entry of the plan, the number of its list."""

    def __init__(self, X: np.ndarray, plan: Splits, search: Search, rounding: float) -> None:
        self.X, self.plan, self.search, self.rounding = X, plan, search, rounding
        self.queries, self.algorithm = plan.scored.rows, search.algorithm
        self.is_plain = search.metric == "euclidean" and not search.weighted
        if search.weighted:
            fewest_rows = plan.n - int(plan.dropped.sizes.max())
            self.algorithm = algorithm_for(search, fewest_rows, X.shape[1])

    def nearest(self, queries: np.ndarray, depth: int) -> Lists:
        X, n, search = self.X, self.plan.n, self.search
        norms = np.einsum("ij,ij->i", X, X)
        if self.is_plain and n <= MOST_ROWS_SCANNED and depth <= DEEPEST_SCAN:
            asked = np.column_stack([X[queries], np.ones(len(queries))])
            rows, squares = _scan(asked, np.vstack([-2 * X[:n].T, norms[:n]]), depth)
            return rows, squares + norms[queries, None], norms[queries]
        model = NearestNeighbors(
            algorithm=self.algorithm, metric=search.metric, n_jobs=search.n_jobs
        )
        distances, rows = model.fit(X[:n]).kneighbors(X[queries], depth)
        return np.ascontiguousarray(rows), np.ascontiguousarray(distances**2), norms[queries]


class DriftingFinder(Finder):
    """Lists by entry, since each fit has its own distances.

    A squared distance is linear in the other row's values, their squares and its gaps. So one
    product of matrices still gives all of them.
    """

    def __init__(
        self, X: np.ndarray, plan: Splits, search: Search, rounding: float, drift: Drift
    ) -> None:
        super().__init__(X, plan, search, rounding)
        if not self.is_plain:
            raise Unserved("its fits have no work to share")
        self.drift, self.queries = drift, np.arange(len(plan.scored.rows))

    def nearest(self, queries: np.ndarray, depth: int) -> Lists:
        drift, columns, n = self.drift, self.drift.gap_columns, self.plan.n
        fits, rows = self.plan.scored.owners[queries], self.plan.scored.rows[queries]
        X, gaps = self.X[:n], drift.gaps[:n, columns]
        weights, fill = drift.scale[fits] ** 2, drift.fill[fits]
        own = self.X[rows] + drift.gaps[rows] * fill
        by_gap = (weights * fill)[:, columns]
        asked = [weights, -2 * weights * own, 2 * by_gap, by_gap * (fill - 2 * own)[:, columns]]
        known = np.hstack([X**2, X, gaps * X[:, columns], gaps])
        nearest, squares = _scan(np.hstack(asked), known.T.copy(), depth)
        norms = np.vecdot(weights, own**2)
        moved = np.vecdot(weights, fill**2) + (drift.shift[fits] ** 2).sum(axis=1)
        return nearest, squares + norms[:, None], 1 + norms + moved


@lru_cache(maxsize=4096)
def algorithm_for(search: Search, n_rows: int, n_columns: int) -> str:
    """The search that scikit-learn runs on a sample of this shape."""
    if search.algorithm != "auto":
        return search.algorithm
    probe = NearestNeighbors(n_neighbors=search.k, metric=search.metric, leaf_size=n_rows)
    return getattr(probe.fit(np.zeros((n_rows, n_columns))), "_fit_method", "brute")


def _scan(asked: np.ndarray, known: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """The places and values of the smallest in each row of ``asked @ known``."""
    places, values = np.empty((len(asked), depth), np.intp), np.empty((len(asked), depth))
    step = max(1, MOST_DISTANCES // known.shape[1])
    for first in range(0, len(asked), step):
        block = slice(first, first + step)
        keep_smallest(asked[block] @ known, values[block], places[block])
    return places, values
