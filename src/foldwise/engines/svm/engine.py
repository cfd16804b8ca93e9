"""SVC and SVR: libsvm's steps in vectorised code, and warm starts for fits that drop few rows."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.svm import SVC

from foldwise.cv import refit
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options, Problem
from foldwise.cv.refit import ByMethod, Fits
from foldwise.cv.splits import Splits, hold_out, join, scored_on
from foldwise.engines import compiled, guard
from foldwise.engines.batches import Drift, fits_with
from foldwise.engines.guard import Unserved, Wanted
from foldwise.engines.svm.cold import KINDS, Batch, Gram, Kernel, Machine, Points, Space, cold_fits
from foldwise.engines.svm.warm import drifting_fits, starting_point, warm_fits

FREE = {
    *("C", "class_weight", "epsilon", "gamma", "coef0", "degree", "tol", "shrinking"),
    *("cache_size", "random_state", "decision_function_shape"),
}
# The sigmoid kernel makes a problem that is not convex, with many optima.
SERVED: dict[str, list[Any]] = {
    "kernel": list(KINDS),
    "max_iter": [-1],
    "verbose": [False],
    "probability": [False, "deprecated"],
    "break_ties": [False],
}
MOST_CLASSES = 50
CACHE_BYTES = 384 * 2**20  # for kernel rows; libsvm's own cache takes 200 MiB
# How far libsvm may stop from the optimum, by kernel, for fits to start warm. Others never do.
AGREEMENT = {"rbf": 2e-3, "linear": 2e-2}
DOUBT = 5  # a value within this many such distances of 0 might have the other sign in libsvm
# A fit starts warm if it drops and scores so few rows, and the call has so many rows and such fits.
WARM_DROPPED, WARM_SCORED, WARM_ROWS, WARM_FITS = 2, 2, 300, 20
# Magnified this much, rounding may turn the solver off libsvm's path; and then spoil its values.
_HARMLESS, _MOST_MAGNIFIED = 1e3, 1e5


@dataclass(frozen=True)
class SvmJob:
    """What all machines of a call share. `gamma` is by fit, and last for all training rows.

    With `same_path`, a cold fit takes libsvm's very steps.
    """

    problem: Problem
    splits: Splits
    options: dict[str, Any]
    X: np.ndarray
    gamma: np.ndarray
    same_path: bool
    drift: Drift | None = None


def read(estimator: Any) -> dict[str, Any]:
    compiled.require_compiler()
    given, name = guard.options(estimator, FREE, **SERVED), type(estimator).__name__
    if given["C"] == np.inf:
        raise guard.unserved_option(name, "C", np.inf, 1.0)
    if given["degree"] > 100:
        raise guard.unserved_option(name, "degree", given["degree"], 3)
    if given["kernel"] == "poly" and given["coef0"] < 0:  # Not convex either.
        raise guard.unserved_option(name, "coef0", given["coef0"], 0.0)
    return given


def predict(
    problem: Problem,
    splits: Splits,
    options: dict[str, Any],
    wanted: Wanted,
    drift: Drift | None = None,
) -> Fits:
    X = np.require(guard.finite_matrix(problem.X), np.float64, ["C", "W"])
    guard.require_rows(splits)
    if "predict_proba" in wanted:
        raise Unserved("no engine serves an SVM's probabilities")
    gamma = _gammas(options, X[: splits.n], splits, drift)
    magnified = _magnification(options, X, gamma)
    if not magnified < _MOST_MAGNIFIED:
        raise Unserved("rounding would spoil its kernel", "a StandardScaler in front")
    same_path = follows_libsvm(options["kernel"]) and magnified < _HARMLESS
    values = _values(SvmJob(problem, splits, options, X, gamma, same_path, drift))
    # Rounding decides the sign of a tiny value; so may the solver's path, if it can differ.
    margin = 1e-7 if same_path else DOUBT * _agreement(problem, options)
    if problem.classes is None:
        outputs: ByMethod = {"predict": values[:, 0]}
        unsure = ~np.isfinite(values[:, 0])
    else:
        outputs = {name: _respond(problem.classes, name, options, values) for name in wanted}
        unsure = ~(np.isfinite(values) & (np.abs(values) > margin)).all(axis=1)
    return Fits(problem, splits, outputs, doubtful=fits_with(unsure, splits.scored))


@cache
def follows_libsvm(kernel: str = "rbf") -> bool:
    """Whether cold fits stop where this build of scikit-learn stops, and not just near it."""
    rows = np.arange(WARM_ROWS)
    X = np.sin(np.outer(rows + 1, [1.0, 2.3, 3.7]) ** 2)
    problem = make_problem(
        SVC(kernel=kernel), X, X[:, 0] > X[:, 1] * X[:, 2], Options(independent=True)
    )
    # The further fits start warm, so that the engine's first use compiles all of it.
    splits = join(scored_on(len(rows), [[]], rows), hold_out(len(rows), rows[:WARM_FITS, None]))
    options = problem.estimator.get_params()
    values = _values(
        SvmJob(problem, splits, options, X, _gammas(options, X, splits), same_path=True)
    )
    expected = refit.fit(problem, rows).decision_function(X)
    return bool(np.abs(values[rows, 0] + expected).max() < 1e-9)


def _values(job: SvmJob) -> np.ndarray:
    """A row per scored row and a column per pair of classes; NaN where a fit must be refitted."""
    problem, splits, options = job.problem, job.splits, job.options
    if problem.classes is None:
        y, epsilon = problem.y[: splits.n].astype(np.float64), float(options["epsilon"])
        caps = np.full((len(splits) + 1, 2), float(options["C"]))
        rows, wanted = np.arange(splits.n), np.ones(len(splits), bool)
        dual = (
            np.tile(rows, 2),
            np.repeat([1.0, -1.0], splits.n),
            np.append(y - epsilon, y + epsilon),
        )
        return _machine_values(job, rows, dual, caps, wanted)[:, None]

    k, codes = len(problem.classes), guard.class_positions(problem, 2, MOST_CLASSES)[: splits.n]
    counts = np.vstack([guard.class_counts(splits, codes, k), np.bincount(codes, minlength=k)])
    wanted = np.asarray(counts[:-1].all(axis=1))  # a fit that lacks a class is refitted
    class_caps = _caps(options, problem.classes, counts)
    if not wanted.any():
        return np.full((len(splits.scored.rows), k * (k - 1) // 2), np.nan)
    columns = []
    for pair in combinations(range(k), 2):
        rows = np.concatenate([np.flatnonzero(codes == code) for code in pair])
        sign = np.where(codes[rows] == pair[0], 1.0, -1.0)
        dual, caps = (np.arange(len(rows)), sign, sign), np.ascontiguousarray(class_caps[:, pair])
        columns.append(_machine_values(job, rows, dual, caps, wanted))
    return np.stack(columns, axis=1)


def _machine_values(
    job: SvmJob,
    rows: np.ndarray,
    dual: tuple[np.ndarray, np.ndarray, np.ndarray],
    caps: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    """Run the fits for one machine, whose points are `rows`."""
    splits, options, gamma = job.splits, job.options, job.gamma
    kind, tol, points = options["kernel"], float(options["tol"]), Points.of(job.X[rows])
    point_of = np.full(splits.n, len(rows))
    point_of[rows] = np.arange(len(rows))
    # Only the RBF kernel has an exact diagonal, so that rounding cannot turn a tied step.
    needs_pinning = kind != "rbf" or not job.same_path
    machine = Machine(*dual, rows, point_of, tol, bool(options["shrinking"]), needs_pinning)
    kernel = Kernel(KINDS[kind], float(gamma[-1]), float(options["coef0"]), int(options["degree"]))
    # One more fit, on all rows, drops and scores nothing.
    (dropped, dropped_starts), (scored, scored_starts) = (
        (np.require(sets.rows, np.intp, ["C", "W"]), np.append(sets.starts, len(sets.rows)))
        for sets in (splits.dropped, splits.scored)
    )
    values = np.full(len(scored), np.nan)
    fits = Batch(job.X, dropped, dropped_starts, scored, scored_starts, gamma, caps, values)
    shared = machine, fits, Gram.of(kernel, points, CACHE_BYTES), Space.of(machine, points)

    cold = wanted
    if kind in AGREEMENT and tol <= 1e-3 and len(rows) >= WARM_ROWS:
        few = (splits.dropped.sizes <= WARM_DROPPED) & (splits.scored.sizes <= WARM_SCORED)
        warm = np.flatnonzero(wanted & few & (caps[:-1] == caps[-1]).all(axis=1))
        agreement = _agreement(job.problem, options)
        if len(warm) >= WARM_FITS and (start := starting_point(*shared, agreement)):
            if job.drift is None:
                warm_fits(warm, *shared, start)
            else:
                drifting_fits(warm, *shared, start, job.drift)
            # Near 0, the label could differ from scikit-learn's: such a fit is done again cold.
            sure = np.abs(values) >= (0 if job.problem.classes is None else DOUBT * agreement)
            cold = wanted & fits_with(~sure, splits.scored)
            values[cold[splits.scored.owners]] = np.nan
    # A cold fit needs its own table to the bit, which a drift does not give.
    if job.drift is None:
        cold_fits(np.flatnonzero(cold), *shared)
    return values


def _agreement(problem: Problem, options: dict[str, Any]) -> float:
    unit = min(1.0, float(problem.y.std())) if problem.classes is None else 1.0
    return AGREEMENT.get(options["kernel"], 2e-2) * unit * max(1.0, float(options["tol"]) / 1e-3)


def _gammas(
    options: dict[str, Any], X: np.ndarray, splits: Splits, drift: Drift | None = None
) -> np.ndarray:
    """Gamma for each fit, then for all training rows."""
    gamma, d, fits = options["gamma"], X.shape[1], len(splits) + 1
    if options["kernel"] == "linear":
        return np.ones(fits)
    if gamma != "scale":
        return np.full(fits, 1 / d if gamma == "auto" else float(gamma))
    with np.errstate(all="ignore"):
        if drift is not None:
            means, variances = drift.moments(splits)
            variance = np.append(variances.mean(axis=1) + means.var(axis=1), X.var())
        elif options["kernel"] == "poly":  # The last bit of its gamma settles tied steps.
            variance = np.array(
                [*(X[splits.training_rows(i)].var() for i in range(len(splits))), X.var()]
            )
        else:
            variance = _variances(X, splits)
        return np.where(variance != 0, 1 / (d * variance), 1.0)


def _variances(X: np.ndarray, splits: Splits) -> np.ndarray:
    """The variance of all values in each fit's training rows, and last in all of them."""
    owners, dropped, centred = splits.dropped.owners, splits.dropped.rows, X - X.mean()
    entries = X.shape[1] * (splits.n - np.append(splits.dropped.sizes, 0))
    mean, square = (
        (sums.sum() - np.bincount(owners, sums[dropped], len(entries))) / entries
        for sums in (centred.sum(axis=1), (centred**2).sum(axis=1))
    )
    variance = square - mean**2
    # Subtraction loses digits where the dropped rows held most of the variance.
    for fit in np.flatnonzero(variance[:-1] * entries[:-1] < variance[-1] * entries[-1] / 8):
        variance[fit] = X[splits.training_rows(int(fit))].var()
    return variance


def _magnification(options: dict[str, Any], X: np.ndarray, gamma: np.ndarray) -> float:
    """About how many times a kernel value's error exceeds the rounding of a number near 1."""
    with np.errstate(all="ignore"):
        argument = gamma.max() * np.einsum("ij,ij->i", X, X).max()
        if options["kernel"] == "poly":
            return float((argument + abs(options["coef0"])) ** options["degree"])
    return float(argument)


def _caps(options: dict[str, Any], classes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """C times the class weight, by fit and class."""
    weights = options["class_weight"] or {}
    if weights == "balanced":
        by_class = counts.sum(axis=1, keepdims=True) / (len(classes) * np.maximum(counts, 1))
        return float(options["C"]) * by_class
    are_plain = all(isinstance(w, int | float) and 0 < w < np.inf for w in weights.values())
    if not (are_plain and set(weights) <= set(classes.tolist())):
        raise Unserved("a class weight is not positive, or names no class")
    by_class = np.tile([float(weights.get(c, 1)) for c in classes.tolist()], (len(counts), 1))
    return float(options["C"]) * by_class


def _respond(
    classes: np.ndarray, response: str, options: dict[str, Any], values: np.ndarray
) -> np.ndarray:
    """Labels or decision values from the pairs' values, which are positive for the lower class."""
    if len(classes) == 2:
        lower = values[:, 0]
        return classes[(lower <= 0).astype(np.intp)] if response == "predict" else -lower
    if response != "predict" and options["decision_function_shape"] == "ovo":
        return values.copy()
    votes, confidence = np.zeros((2, len(values), len(classes)))
    for value, (a, b) in zip(values.T, combinations(range(len(classes)), 2), strict=True):
        votes[:, a] += value > 0
        votes[:, b] += value <= 0
        confidence[:, a] += value
        confidence[:, b] -= value
    if response == "predict":
        return classes[votes.argmax(axis=1)]
    return votes + confidence / (3 * (np.abs(confidence) + 1))
