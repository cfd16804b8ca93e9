"""Both k-NN estimators: one neighbour search, whose lists each fit reads without its dropped rows.

Which of several equally distant rows scikit-learn takes depends on its search. Where that choice
could change the output, the engine runs the same search on the fit's own rows.
"""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.neighbors import KDTree

from foldwise.cv.executor import with_progress
from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits
from foldwise.engines import compiled, guard
from foldwise.engines.batches import fits_with
from foldwise.engines.drift import Drift
from foldwise.engines.guard import Answer, Outputs, Unserved, Wanted
from foldwise.engines.knn import neighbours
from foldwise.engines.knn.neighbours import LABEL, MEAN, PENDING, SETTLED, SHARES, SMALLEST_LEAD
from foldwise.engines.knn.search import DriftingFinder, Finder, Search, algorithm_for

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
    problem: Problem, plan: Splits, search: Search, wanted: Wanted, drift: Drift | None = None
) -> Answer:
    X, classes = guard.finite_matrix(problem.X), problem.classes
    guard.require_rows(plan, search.k)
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
    X, targets = np.ascontiguousarray(X, dtype=float), targets[: plan.n].astype(float)

    if drift is None:
        finder: Finder = Finder(X, plan, search, rounding)
    else:
        finder = DriftingFinder(X, plan, search, DRIFT_ROUNDING, drift)
    output, doubtful = _vote(finder, targets, n_classes, mode)
    refitted = fits_with(doubtful, plan.scored)
    if drift is None and not search.weighted:
        for fit in with_progress(np.flatnonzero(refitted).tolist()):
            training = plan.training_rows(fit)
            if algorithm_for(search, len(training), X.shape[1]) == "kd_tree":
                first, last = plan.scored.starts[fit : fit + 2]
                entries = first + np.flatnonzero(doubtful[first:last])
                nearest = _ask_tree(X[training], X[plan.scored.rows[entries]], search)
                output[entries] = _tally(targets[training[nearest]], n_classes, mode)
                refitted[fit] = False
    if classes is None:
        return {"predict": output[:, 0]}, refitted
    if mode == LABEL:
        return {"predict": classes.take(output[:, 0].astype(np.intp))}, refitted
    outputs: Outputs = {"predict_proba": output}
    if "predict" in wanted:
        outputs["predict"] = classes.take(output.argmax(axis=1))
        if search.weighted:
            leaders = output >= output.max(axis=1, keepdims=True) - SMALLEST_LEAD
            refitted |= fits_with(leaders.sum(axis=1) > 1, plan.scored)
    return outputs, refitted


def _vote(
    finder: Finder, targets: np.ndarray, n_classes: int, mode: int
) -> tuple[np.ndarray, np.ndarray]:
    """Every entry's output, and whether scikit-learn's search must decide it instead."""
    plan, search, rows = finder.plan, finder.search, finder.queries
    n, most_dropped = plan.n, int(plan.dropped.sizes.max())
    # Brute force gets a small Euclidean distance only roughly, and so its inverse, the weight.
    floor = 1e7 if search.weighted and finder.algorithm not in ("kd_tree", "ball_tree") else 0.0
    rule = (search.k, n_classes, mode, search.weighted, finder.rounding, floor)
    output = np.zeros((len(rows), n_classes if mode == SHARES else 1))
    status = np.full(len(rows), PENDING, dtype=np.int8)
    dropped, scored = (plan.dropped.rows, plan.dropped.starts), (rows, plan.scored.starts)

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
            neighbours.vote(dropped, scored, lists, targets, rule, output, status)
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
