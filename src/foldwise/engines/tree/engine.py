"""Decision trees: scikit-learn's own trees, regrown in compiled code that shares work among fits.

This leans on how scikit-learn draws features and orders rows, which it does not promise. So the
engine runs only if it has first reproduced scikit-learn's trees on a sample full of ties.
"""

import copy
from functools import cache, lru_cache
from numbers import Integral
from typing import Any

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldwise.cv.problem import Problem
from foldwise.cv.refit import ByMethod, Fits
from foldwise.cv.splits import Splits, scored_on
from foldwise.engines import compiled, guard
from foldwise.engines.guard import Unserved, Wanted
from foldwise.engines.tree.growth import Memory, Trees, Work, grow
from foldwise.engines.tree.splits import CRITERIA, SQUARED, Ranked
from foldwise.seeds import stream

FREE = (
    *("max_depth", "max_features", "random_state", "min_impurity_decrease"),
    *("min_samples_split", "min_samples_leaf", "min_weight_fraction_leaf"),
)
SERVED: dict[str, list[Any]] = {
    "criterion": list(CRITERIA),
    "splitter": ["best"],
    "ccp_alpha": [0],
    "max_leaf_nodes": [None],
    "class_weight": [None],
    "monotonic_cst": [None],
}
MOST_ROWS, MOST_CLASSES = 200_000, 50
MEMORY_BYTES = 64 * 2**20  # for remembered splits


def read(estimator: Any) -> dict[str, Any]:
    compiled.require_compiler()
    given, name = guard.options(estimator, FREE, **SERVED), type(estimator).__name__
    # A least weight changes the order in which scikit-learn adds up the targets.
    if (least := given["min_weight_fraction_leaf"]) and CRITERIA[given["criterion"]] == SQUARED:
        raise guard.unserved_option(name, "min_weight_fraction_leaf", least, 0.0)
    if given["random_state"] is None or _first_state(given["random_state"]) == 0:
        raise guard.unserved_option(name, "random_state", given["random_state"], 1)
    if not has_parity(given["criterion"]):
        cause = f"scikit-learn {sklearn.__version__} breaks ties otherwise than the tree engine"
        raise Unserved(cause, "scikit-learn 1.9")
    return given


def predict(problem: Problem, splits: Splits, options: dict[str, Any], wanted: Wanted) -> Fits:
    X, classes = guard.finite_matrix(problem.X), problem.classes
    guard.require_rows(splits)
    if splits.n > MOST_ROWS:
        raise Unserved(f"its engine serves at most {MOST_ROWS:,} rows")
    if classes is None:
        y = problem.y.astype(float)
    else:
        y = guard.class_positions(problem, most=MOST_CLASSES)
    if max(-float(X.min()), float(X.max())) > 1e30 or np.abs(y).max() > 1e100:
        raise Unserved("its sums might overflow", "values of a smaller size")
    outputs: ByMethod = {}
    if classes is None:
        outputs["predict"] = _leaves(options, X, y, splits, 1)[:, 0]
    elif "predict_proba" not in wanted:
        outputs["predict"] = classes[_leaves(options, X, y, splits, 1)[:, 0].astype(np.intp)]
    else:
        k = len(classes)
        shares = (
            _leaves(options, X, y, splits, k) if k > 1 else np.ones((len(splits.scored.rows), 1))
        )
        outputs = {"predict": classes[shares.argmax(axis=1)], "predict_proba": shares}
    outputs = {name: outputs[name] for name in wanted}
    return Fits(problem, splits, outputs, doubtful=np.zeros(len(splits), dtype=bool))


@cache
def has_parity(criterion: str) -> bool:
    """Whether the engine's predictions equal this scikit-learn's, to the bit, on a hard sample."""
    rng, n = stream(0, "tree parity"), 150
    X = rng.standard_normal((3 * n, 6))
    X[:n, :4] = np.round(X[:n, :4] * [0.5, 1, 1, 3])
    X[:n, 2:4] *= [1e-7, 4e-8]  # about the least gap that a split may pass through
    regression = CRITERIA[criterion] == SQUARED
    kind = DecisionTreeRegressor if regression else DecisionTreeClassifier
    splits = scored_on(n, [[]], np.arange(len(X)))
    weight = 0.0 if regression else 0.01
    for outcomes, limits in (
        (2, {}),
        (3, {}),
        (3, {"max_features": 0.5, "min_samples_leaf": 0.01, "min_samples_split": 0.04}),
        (2, {"max_depth": 7, "min_weight_fraction_leaf": weight, "min_impurity_decrease": 2e-5}),
    ):
        y = rng.integers(outcomes, size=n) / (10 if regression else 1)
        model = kind(criterion=criterion, random_state=1, **limits).fit(X[:n], y)
        expected = model.predict(X)[:, None] if regression else model.predict_proba(X)
        if not np.array_equal(
            _leaves(model.get_params(), X, y, splits, expected.shape[1]), expected
        ):
            return False
    return True


@cache
def _least_gap() -> np.float32:
    """The gap that a split needs. In scikit-learn 1.7 any will do."""
    splits = DecisionTreeClassifier().fit([[0], [5e-8]], [0, 1]).get_depth()
    return np.float32(0 if splits else 1e-7)


def _leaves(
    options: dict[str, Any], X: np.ndarray, y: np.ndarray, splits: Splits, columns: int
) -> np.ndarray:
    """Grow each fit's tree on targets or class positions; see `grow` for what is returned."""
    n, d, criterion = splits.n, X.shape[1], CRITERIA[options["criterion"]]
    width = max(2, columns, 0 if criterion == SQUARED else int(y.max()) + 1)
    memory, work = Memory.of(n, d, MEMORY_BYTES), Work.of(n, d, width, splits.scored.sizes.max())
    out = np.empty((len(splits.scored.rows), columns))
    grow(_table(X, y[:n], criterion), _fits(options, splits, d), memory, work, out)
    return out


def _table(X: np.ndarray, y: np.ndarray, criterion: int) -> Ranked:
    values = np.array(X.T, np.float32, order="C")
    order, feature = values[:, : len(y)].argsort(axis=1), np.arange(len(values))[:, None]
    rising = values[feature, order]
    steps, ranks = np.zeros((2, *order.shape), np.uint32)
    np.cumsum(rising[:, 1:] > rising[:, :-1], axis=1, out=steps[:, 1:])
    levels = np.empty_like(rising)
    ranks[feature, order], levels[feature, steps] = steps, rising
    labels = np.zeros(len(y), np.uint32) if criterion == SQUARED else y.astype(np.uint32)
    n_levels = steps[:, -1].astype(np.int64) + 1
    return Ranked(values, ranks, levels, n_levels, labels, y.astype(float), criterion, _least_gap())


def _fits(options: dict[str, Any], splits: Splits, d: int) -> Trees:
    sizes = splits.n - splits.dropped.sizes

    def rows(limit: float) -> np.ndarray:
        """A number of rows, or a fraction of each fit's."""
        if isinstance(limit, Integral):
            return np.full(len(sizes), min(int(limit), splits.n + 1))
        return np.ceil(limit * sizes.astype(np.result_type(limit))).astype(np.int64)

    leaf, weight = rows(options["min_samples_leaf"]), float(options["min_weight_fraction_leaf"])
    split = np.maximum(rows(options["min_samples_split"]), np.maximum(2 * leaf, rows(2 * weight)))
    features = options["max_features"] or d
    if isinstance(features, str):
        features = int(np.sqrt(d) if features == "sqrt" else np.log2(d))
    elif not isinstance(features, Integral):
        features = int(features * d)
    return Trees(
        np.require(splits.dropped.rows, np.uint32, ["C", "W"]),
        np.require(splits.dropped.starts, np.int64, ["C", "W"]),
        np.require(splits.scored.rows, np.uint32, ["C", "W"]),
        np.require(splits.scored.starts, np.int64, ["C", "W"]),
        least_split=split,
        least_leaf=np.maximum(leaf, rows(weight)),
        most_depth=min(int(options["max_depth"] or splits.n), splits.n),
        most_features=min(max(1, int(features)), d),
        least_decrease=float(options["min_impurity_decrease"]),
        seed=_first_state(options["random_state"]),
    )


def _first_state(random_state: Any) -> int:
    """The state that scikit-learn's tree draws for its own generator."""
    if isinstance(random_state, Integral):
        return _first_state_of_seed(int(random_state))
    return int(copy.deepcopy(random_state).randint(0, 2**31 - 1))


@lru_cache(maxsize=16)
def _first_state_of_seed(seed: int) -> int:
    return _first_state(np.random.RandomState(seed))
