"""Both k-NN estimators: one neighbour search, whose lists each fit reads without its dropped rows.

Which of several equally distant rows scikit-learn takes depends on its search. Where that choice
could change the output, the engine runs the same search on the fit's own rows.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.neighbors import KDTree, NearestNeighbors

from foldwise.cv.problem import Problem
from foldwise.cv.refit import ByMethod, Fits, with_progress
from foldwise.cv.splits import Splits
from foldwise.engines import compiled, guard
from foldwise.engines.batches import Drift, fits_with
from foldwise.engines.compiled import inlined, inner
from foldwise.engines.guard import Unserved, Wanted

FREE = {"n_neighbors", "algorithm", "leaf_size", "p", "metric", "metric_params", "n_jobs"}
METRICS = {
    **dict.fromkeys([2, "euclidean", "l2"], "euclidean"),
    **dict.fromkeys([1, "manhattan", "cityblock", "l1"], "manhattan"),
    **dict.fromkeys([np.inf, "chebyshev"], "chebyshev"),
}

MOST_LISTED = 2**22  # neighbours at a time
# Lists that prove too short are made again four times as long, twice at most.
DEEPENINGS = (1, 4, 16)
# The relative error of a squared distance that is computed from a drift.
DRIFT_ROUNDING = 1e-9

MOST_DISTANCES = 2**17  # at a time
# For this few rows and neighbours, scanning every distance beats a call of scikit-learn's search.
MOST_ROWS_SCANNED, DEEPEST_SCAN = 4000, 64

Lists = tuple[np.ndarray, np.ndarray, np.ndarray]
"""By query: the nearest rows, their squared distances, and the squared norm that limits their
precision."""

PENDING, SETTLED, TIED = 0, 1, 2
LABEL, SHARES, MEAN = 0, 1, 2
# Weighted votes closer than this share of their total could be swapped by rounding.
SMALLEST_LEAD = 1e-7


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
    """Lists by row. `queries` holds, for each scored entry, the number of its list."""

    def __init__(self, X: np.ndarray, splits: Splits, search: Search, rounding: float) -> None:
        self.X, self.splits, self.search, self.rounding = X, splits, search, rounding
        self.queries, self.algorithm = splits.scored.rows, search.algorithm
        self.is_plain = search.metric == "euclidean" and not search.weighted
        if search.weighted:
            fewest_rows = splits.n - int(splits.dropped.sizes.max())
            self.algorithm = algorithm_for(search, fewest_rows, X.shape[1])

    def nearest(self, queries: np.ndarray, depth: int) -> Lists:
        X, n, search = self.X, self.splits.n, self.search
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
        self, X: np.ndarray, splits: Splits, search: Search, rounding: float, drift: Drift
    ) -> None:
        super().__init__(X, splits, search, rounding)
        if not self.is_plain:
            raise Unserved("its fits have no work to share")
        self.drift, self.queries = drift, np.arange(len(splits.scored.rows))

    def nearest(self, queries: np.ndarray, depth: int) -> Lists:
        drift, columns, n = self.drift, self.drift.gap_columns, self.splits.n
        fits, rows = self.splits.scored.owners[queries], self.splits.scored.rows[queries]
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


def read(estimator: Any) -> Search:
    compiled.require_compiler()
    given = guard.options(estimator, FREE, weights=["uniform", "distance", None])
    metric = METRICS.get(given["p"] if given["metric"] == "minkowski" else given["metric"])
    if metric is None or given["metric_params"]:
        raise Unserved("no engine serves its metric", "Euclidean, Manhattan or Chebyshev distance")
    if given["n_neighbors"] is None or given["n_jobs"] == 0:
        raise Unserved("it has an invalid option")
    k, weighted = int(given["n_neighbors"]), given["weights"] == "distance"
    return Search(k, metric, given["algorithm"], given["leaf_size"], weighted, given["n_jobs"])


def predict(
    problem: Problem, splits: Splits, search: Search, wanted: Wanted, drift: Drift | None = None
) -> Fits:
    X, classes = guard.finite_matrix(problem.X), problem.classes
    guard.require_rows(splits, search.k)
    if (X.dtype.kind == "f" and X.itemsize not in (4, 8)) or float(np.abs(X).max()) > 1e100:
        raise Unserved("its distances might overflow", "scaled columns of type float64")
    if classes is None:
        targets, mode = problem.y, MEAN
        if targets.dtype.kind == "f" and targets.dtype != np.float64:
            raise Unserved(f"y is of type {targets.dtype}", "y of type float64")
    else:
        targets = guard.class_positions(problem)
        mode = SHARES if "predict_proba" in wanted else LABEL
    n_classes = 0 if classes is None else len(classes)
    # Twice the worst error of ‖a‖² − 2a·b + ‖b‖², in this search and scikit-learn's together.
    precision = np.finfo(X.dtype if X.dtype.kind == "f" else float).eps
    rounding = 12 * (X.shape[1] + 2) * float(precision)
    X, targets = np.ascontiguousarray(X, dtype=float), targets[: splits.n].astype(float)

    if drift is None:
        finder: Finder = Finder(X, splits, search, rounding)
    else:
        finder = DriftingFinder(X, splits, search, DRIFT_ROUNDING, drift)
    output, doubtful = _vote(finder, targets, n_classes, mode)
    refitted = fits_with(doubtful, splits.scored)
    if drift is None and not search.weighted:
        for fit in with_progress(np.flatnonzero(refitted).tolist()):
            training = splits.training_rows(fit)
            if algorithm_for(search, len(training), X.shape[1]) == "kd_tree":
                first, last = splits.scored.starts[fit : fit + 2]
                entries = first + np.flatnonzero(doubtful[first:last])
                nearest = _ask_tree(X[training], X[splits.scored.rows[entries]], search)
                output[entries] = _tally(targets[training[nearest]], n_classes, mode)
                refitted[fit] = False
    if classes is None:
        return Fits(problem, splits, {"predict": output[:, 0]}, doubtful=refitted)
    if mode == LABEL:
        labels = classes.take(output[:, 0].astype(np.intp))
        return Fits(problem, splits, {"predict": labels}, doubtful=refitted)
    outputs: ByMethod = {"predict_proba": output}
    if "predict" in wanted:
        outputs["predict"] = classes.take(output.argmax(axis=1))
        if search.weighted:
            leaders = output >= output.max(axis=1, keepdims=True) - SMALLEST_LEAD
            refitted |= fits_with(leaders.sum(axis=1) > 1, splits.scored)
    return Fits(problem, splits, outputs, doubtful=refitted)


def _vote(
    finder: Finder, targets: np.ndarray, n_classes: int, mode: int
) -> tuple[np.ndarray, np.ndarray]:
    """Every entry's output, and whether scikit-learn's search must decide it instead."""
    splits, search, rows = finder.splits, finder.search, finder.queries
    n, most_dropped = splits.n, int(splits.dropped.sizes.max())
    # Brute force gets a small Euclidean distance only roughly, and so its inverse, the weight.
    floor = 1e7 if search.weighted and finder.algorithm not in ("kd_tree", "ball_tree") else 0.0
    rule = (search.k, n_classes, mode, search.weighted, finder.rounding, floor)
    output = np.zeros((len(rows), n_classes if mode == SHARES else 1))
    status = np.full(len(rows), PENDING, dtype=np.int8)
    dropped, scored = (splits.dropped.rows, splits.dropped.starts), (rows, splits.scored.starts)

    # Enough for k rows and one beyond them to be left, unless far more than their share is dropped.
    wanted, share = search.k + 1, most_dropped / n
    spare = 1 + (wanted * share + 6 * np.sqrt(wanted * share)) / (1 - share)
    for factor in DEEPENINGS:
        pending = np.flatnonzero(np.bincount(rows[status == PENDING]))
        if not len(pending):
            break
        depth = min(n, factor * (wanted + min(most_dropped, int(spare))))
        step = max(1, MOST_LISTED // depth)
        for first in range(0, len(pending), step):
            queries = pending[first : first + step]
            slots = np.full(rows.max() + 1, -1)
            slots[queries] = np.arange(len(queries))
            lists = (slots, *finder.nearest(queries, depth))
            settle(dropped, scored, lists, targets, rule, output, status)
    return output, status != SETTLED


def _ask_tree(training: np.ndarray, queries: np.ndarray, search: Search) -> np.ndarray:
    with config_context(assume_finite=True):
        tree = KDTree(training, search.leaf_size, metric=search.metric)
        return tree.query(queries, search.k, return_distance=False)


def _tally(targets: np.ndarray, n_classes: int, mode: int) -> np.ndarray:
    """The output for each row of neighbours' targets. A tied vote goes to the lowest class."""
    if mode == MEAN:
        return targets.mean(axis=1, keepdims=True)
    shares = (targets[:, :, None] == np.arange(n_classes)).mean(axis=1)
    return shares if mode == SHARES else shares.argmax(axis=1, keepdims=True)


@lru_cache(maxsize=4096)
def algorithm_for(search: Search, n_rows: int, n_columns: int) -> str:
    """The search that scikit-learn runs on a sample of this shape."""
    if search.algorithm != "auto":
        return search.algorithm
    probe = NearestNeighbors(n_neighbors=search.k, metric=search.metric, leaf_size=n_rows)
    return guard.chosen_algorithm(probe.fit(np.zeros((n_rows, n_columns))))


def _scan(asked: np.ndarray, known: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """The places and values of the smallest in each row of ``asked @ known``."""
    places, values = np.empty((len(asked), depth), np.intp), np.empty((len(asked), depth))
    step = max(1, MOST_DISTANCES // known.shape[1])
    for first in range(0, len(asked), step):
        block = slice(first, first + step)
        keep_smallest(asked[block] @ known, values[block], places[block])
    return places, values


@compiled.entry
def keep_smallest(table: np.ndarray, values: np.ndarray, columns: np.ndarray) -> None:
    """Fill each row of `values` with the smallest of that row of `table`, in order, and `columns`
    with their positions.

    The row is dealt into lanes. As many lane minima as there are places bound the last value kept,
    so only the lanes with the lowest minima are read again.
    """
    n, depth = table.shape[1], values.shape[1]
    n_lanes = min(n, max(64, 4 * depth))
    minima, lowest, lanes = np.empty(n_lanes), np.empty(depth), np.empty(depth, np.intp)
    for i in range(len(table)):
        row, kept, places = table[i], values[i], columns[i]
        minima[:] = np.inf
        for first in range(0, n, n_lanes):
            part = row[first : first + n_lanes]
            for lane in range(len(part)):
                minima[lane] = min(minima[lane], part[lane])
        lowest[:] = np.inf
        for lane in range(n_lanes):
            if minima[lane] < lowest[-1]:
                _insert(lowest, lanes, minima[lane], lane)
        kept[:] = np.inf
        for j in range(depth):
            for column in range(lanes[j], n, n_lanes):
                if row[column] <= lowest[-1] and row[column] < kept[-1]:
                    _insert(kept, places, row[column], column)


@inlined
def _insert(values: np.ndarray, places: np.ndarray, value: float, place: int) -> None:
    j = len(values) - 1
    while j > 0 and values[j - 1] > value:
        values[j], places[j] = values[j - 1], places[j - 1]
        j -= 1
    values[j], places[j] = value, place


@compiled.entry
def settle(
    dropped: tuple[np.ndarray, np.ndarray],
    scored: tuple[np.ndarray, np.ndarray],
    lists: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    targets: np.ndarray,
    rule: tuple[int, int, int, bool, float, float],
    output: np.ndarray,
    status: np.ndarray,
) -> None:
    """Settle the pending entries whose rows have a list, or mark them as tied.

    `lists` holds each row's slot, or −1, and by slot the nearest rows, their squared distances and
    the row's own squared norm. A squared distance d is known to within ``rounding * (d + norm)``.
    The rows that close to the k-th are its band: any of them may be among scikit-learn's k.
    An entry stays pending if its list ends before the band does.
    """
    (gone_rows, gone_starts), (rows, starts) = dropped, scored
    slots, nearest, squares, norms = lists
    k, n_classes, mode, weighted, rounding, floor = rule
    n, depth = len(targets), nearest.shape[1]
    dropped_by = np.full(n, -1)
    target, square = np.empty(depth), np.empty(depth)
    votes, spare = np.empty(max(n_classes, 1)), np.empty(max(n_classes, 1))
    for fit in range(len(starts) - 1):
        for j in range(gone_starts[fit], gone_starts[fit + 1]):
            dropped_by[gone_rows[j]] = fit
        for entry in range(starts[fit], starts[fit + 1]):
            slot = slots[rows[entry]]
            if slot < 0 or status[entry] != PENDING:
                continue
            found, j = 0, 0
            while found < k and j < depth:
                target[found], square[found] = targets[nearest[slot, j]], squares[slot, j]
                found += dropped_by[nearest[slot, j]] != fit
                j += 1
            if found < k:
                continue
            slack = rounding * (square[k - 1] + norms[slot]) + 1e-290
            while j < depth and squares[slot, j] <= square[k - 1] + slack:
                target[found] = targets[nearest[slot, j]]
                found += dropped_by[nearest[slot, j]] != fit
                j += 1
            if j == depth and depth < n:
                continue

            total, winner = 0.0, 0
            for c in range(len(votes)):
                votes[c] = 0
            for j in range(k):
                weight = _weight(square[j], square[0]) if weighted else 1.0
                total += weight
                if mode == MEAN:
                    votes[0] += weight * target[j]
                else:
                    votes[int(target[j])] += weight
            if mode == LABEL:
                for c in range(1, n_classes):
                    winner = c if votes[c] > votes[winner] else winner
                output[entry, 0] = winner
            else:
                for c in range(len(votes)):
                    output[entry, c] = votes[c] / total

            certain = True
            if found > k:
                sure = k - 1
                while sure > 0 and square[sure - 1] >= square[k - 1] - slack:
                    sure -= 1
                for j in range(sure + 1, found):
                    certain &= target[j] == target[sure]
                if not certain and mode == LABEL and not weighted:
                    certain = _decided(target[:found], sure, k, winner, votes, spare)
            if weighted:
                certain &= square[0] >= floor * slack
                for c in range(n_classes if mode == LABEL else 0):
                    certain &= c == winner or votes[winner] - votes[c] > SMALLEST_LEAD * total
            status[entry] = SETTLED if certain else TIED


@inlined
def _weight(square: float, smallest: float) -> float:
    """One over the distance; rows at distance 0, if there are any, share all of the weight."""
    if smallest <= 0:
        return 1.0 if square <= 0 else 0.0
    return 1 / np.sqrt(square)


@inner
def _decided(
    labels: np.ndarray, sure: int, k: int, winner: int, votes: np.ndarray, band: np.ndarray
) -> bool:
    """Whether the winner wins, whichever of ``labels[sure:]`` join the first `sure` to make k."""
    votes[:], band[:] = 0, 0
    for j in range(len(labels)):
        (votes if j < sure else band)[int(labels[j])] += 1
    for rival in range(len(votes)):
        if rival != winner:
            taken = min(k - sure, band[rival])
            neutral = len(labels) - sure - band[rival] - band[winner]
            lead = votes[winner] + max(0, k - sure - taken - neutral) - votes[rival] - taken
            if lead < 0 or (lead == 0 and rival < winner):
                return False
    return True
