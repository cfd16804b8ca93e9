"""What must be known of a user's estimator before it is fitted."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn import get_config, model_selection
from sklearn.base import ClassifierMixin, clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.validation import check_is_fitted

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.seeds import stream

FROZEN = (
    "A FrozenEstimator is not refitted. If it was trained on these rows, it is tested on its own "
    "training rows and looks better than it is. Pass it unfrozen, unless it was trained on others."
)


_FOR_INDEPENDENT_ROWS = (
    model_selection.KFold,
    model_selection.LeaveOneOut,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.ShuffleSplit,
    model_selection.StratifiedKFold,
    model_selection.StratifiedShuffleSplit,
)


def is_for_independent_rows(cv: Any) -> bool:
    """Whether this `cv` is known to heed neither groups nor time."""
    return cv is None or isinstance(cv, (Integral, str, *_FOR_INDEPENDENT_ROWS))


def check_estimator(estimator: Any) -> None:
    """Refuse what cannot be cross-validated."""
    refuse_stand_ins(estimator)
    if isinstance(estimator, type):
        raise TypeError(f"estimator must be an instance: write {estimator.__name__}()")
    if isinstance(estimator, FrozenEstimator):
        raise ValueError(
            "a FrozenEstimator cannot be refitted, so it would be tested on the rows it was "
            "trained on: pass the estimator inside it. To judge it on rows that it never saw, use "
            "compare, or Predictions.from_test_set"
        )
    can_fit = hasattr(estimator, "fit") and hasattr(estimator, "get_params")
    if not can_fit or not offers(estimator, "predict"):
        raise TypeError(f"estimator must have fit, predict and get_params; got {estimator!r}")
    if not hasattr(estimator, "__sklearn_tags__"):
        raise TypeError(f"{type(estimator).__name__} must inherit from sklearn's BaseEstimator")


def refuse_stand_ins(given: Any) -> None:
    """What people have in place of an estimator or of predictions: show the call to make."""
    model = given.estimator if isinstance(given, FrozenEstimator) else given
    booster = next((kind for kind in type(model).__mro__ if kind.__name__ == "Booster"), None)
    if booster is not None:
        is_xgboost = booster.__module__.startswith("xgboost")
        X, prefix = ("xgboost.DMatrix(X)", "XGB") if is_xgboost else ("X", "LGBM")
        raise TypeError(
            "a Booster is no scikit-learn estimator. To judge it on rows that it never saw, pass "
            f"fw.Predictions.from_test_set(y, predict_proba=booster.predict({X})), with predict= "
            f"for a regression. To refit it, pass {prefix}Classifier(**params) or "
            f"{prefix}Regressor(**params)"
        )
    if not is_scores(given):
        return
    keys = list(given.keys()) if hasattr(given, "keys") else []
    if "estimator" in keys and "indices" in keys:
        raise TypeError(
            "for a result of cross_validate, pass fw.Predictions.from_cross_validate(result, X, y)"
        )
    if "params" in keys:
        raise TypeError(
            "cv_results_ holds only scores by fold, and limits need each row's prediction. Pass "
            "the search itself: fw.compare(search, X, y)"
        )
    raise TypeError(
        "scores by fold are not enough: limits need each row's prediction. Run scikit-learn's "
        "cross_validate(model, X, y, cv=cv, return_estimator=True, return_indices=True), and pass "
        "fw.Predictions.from_cross_validate(result, X, y); or call fw.risk_interval(model, X, y)"
    )


def is_scores(given: Any) -> bool:
    """Whether it is an array of numbers, a result of `cross_validate`, or a `cv_results_`."""
    if isinstance(given, Mapping) or hasattr(given, "columns"):
        keys = list(getattr(given, "columns", given))
        return any(
            key in ("fit_time", "mean_fit_time", "test_score", "mean_test_score") for key in keys
        )
    is_list = isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1
    return is_list and len(given) > 0 and all(map(_is_number, given))


def offers(estimator: Any, method: str) -> bool:
    """Whether the fitted estimator will have this method."""
    if isinstance(estimator, Pipeline) and hasattr(estimator[-1], "refit"):
        return offers(estimator[-1], method)
    if choices := list(_searched(estimator)):
        return all(offers(choice, method) for choice in choices)
    if hasattr(estimator, method):
        return True
    # A stack hides its methods until it is fitted, if its final estimator is the default one.
    return hasattr(type(estimator), method) and any(
        name.rpartition("__")[2] == "final_estimator" and value is None
        for name, value in estimator.get_params().items()
    )


def _searched(search: Any) -> Iterator[Any]:
    """What a search may end as, for each choice that could change the methods: any but a number."""
    grids = getattr(search, "param_grid", None) or getattr(search, "param_distributions", [])
    for grid in [grids] if isinstance(grids, Mapping) else grids:
        lists = {
            name: each for name, each in grid.items() if isinstance(each, list | tuple) and each
        }
        first = {name: each[0] for name, each in lists.items()}
        others = (
            {n: value} for n, each in lists.items() for value in each[1:] if not _is_number(value)
        )
        for change in [{}, *others]:
            with suppress(ValueError, AttributeError):  # The fit will name a bad parameter.
                yield clone(search.estimator).set_params(**clone(first | change, safe=False))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def classifies(estimator: Any) -> bool:
    """Like `is_classifier`, which overlooks a ClassifierMixin listed after BaseEstimator."""
    if is_classifier(estimator) or isinstance(estimator, ClassifierMixin):
        return True
    if isinstance(estimator, Pipeline):
        return classifies(estimator[-1])
    is_search = hasattr(estimator, "refit") and hasattr(estimator, "estimator")
    return is_search and classifies(next(_searched(estimator), estimator.estimator))


def is_pairwise(estimator: Any) -> bool:
    """Whether X is a precomputed kernel or distance matrix, with a column for each row."""
    return bool(get_tags(estimator).input_tags.pairwise)


def is_fitted(estimator: Any) -> bool:
    """Whether it has learnt something, which a clone forgets."""
    try:
        check_is_fitted(estimator)
    except (NotFittedError, TypeError):
        return False
    return get_tags(estimator).requires_fit


def cautions(params: dict[str, Any], has_groups: bool) -> Iterator[Diagnostic]:
    """How the model that is judged may differ from what its user expects, from its parameters."""
    if any(isinstance(part, FrozenEstimator) for part in params.values()):
        yield Diagnostic("frozen", FROZEN)
    for name, cv in params.items() if has_groups else ():
        if name.rpartition("__")[2] == "cv" and _ignores_groups(cv):
            yield Diagnostic(
                "inner_groups",
                f"The model's own cross-validation ({name}) ignores the groups, so it tunes itself "
                "for rows of groups that it has seen. The estimate is right for that model, but "
                "one tuned with a group splitter, such as GroupKFold, may do better.",
            )


def _ignores_groups(cv: Any) -> bool:
    kind = type(cv)
    is_built_in = hasattr(cv, "get_n_splits") and kind.__module__.startswith("sklearn.")
    return cv is None or isinstance(cv, Integral) or (is_built_in and "Group" not in kind.__name__)


def group_splitters(estimator: Any) -> dict[str, Any]:
    """The inner splitters that can use groups, by the name of their parameter.

    One inside another resampling estimator is left out, since its rows are not known in advance.
    """
    params = estimator.get_params()
    resampling = [
        name.removesuffix(option)
        for name in params
        for option in ("cv", "max_samples")
        if name.rpartition("__")[2] == option
    ]
    found = {}
    for name, value in params.items():
        if name.rpartition("__")[2] != "cv" or not hasattr(value, "get_n_splits"):
            continue
        owner = name.removesuffix("cv")
        is_nested = any(owner != outer and owner.startswith(outer) for outer in resampling)
        if not _ignores_groups(value) and not is_nested:
            found[name] = value
    return found


def check_rows_reach(estimator: Any, splitters: dict[str, Any]) -> None:
    """Refuse a step that resamples the rows before a group splitter: their groups are lost."""
    for name, part in estimator.get_params().items():
        owner = name.rpartition("__")[0]
        if hasattr(part, "fit_resample") and any(each.startswith(owner) for each in splitters):
            raise ValueError(
                f"{type(part).__name__} changes the rows before the group splitter sees them, so "
                "their groups are unknown. Move it inside the search, in a pipeline"
            )


class SplitsOfRows:
    """Splits made for the rows of one fit, which refuse to serve any others."""

    def __init__(self, splitter: Any, X: Any, y: np.ndarray, groups: np.ndarray) -> None:
        self.splits, self.n_rows = list(splitter.split(X, y, groups)), len(y)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self.splits)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Any]:
        if (X.shape[0] if hasattr(X, "shape") else len(X)) != self.n_rows:
            raise ValueError(
                "an estimator around the group splitter passes it only some of the rows, so their "
                "groups are unknown. Move that estimator inside the search"
            )
        return iter(self.splits)


def routed(estimator: Any, params: dict[str, Any]) -> dict[str, Any]:
    """The arguments that `fit` gets. With metadata routing on, its requests decide."""
    if not get_config()["enable_metadata_routing"]:
        return params
    routing = get_routing_for_object(estimator)
    if not isinstance(routing, MetadataRequest):
        return params  # A pipeline or a search routes them itself.
    requests = routing.fit.requests
    aliases = {alias: name for name, alias in requests.items() if isinstance(alias, str)}
    return {
        aliases.get(name, name): value
        for name, value in params.items()
        if name in aliases or requests.get(name) in (True, None)
    }


def pinned(estimator: Any, seed: int) -> Any:
    """Clone the estimator, with a seed for every unset random state, an inner splitter's too.

    Members of an ensemble each get a seed of their own: with one seed, they would be one model.
    """
    model = clone(estimator)
    params = model.get_params()
    seeds: dict[str, Any] = {}
    seeded: list[tuple[str, Any]] = []
    for name in sorted(params, key=lambda name: name.count("__")):
        value, (path, _, own) = params[name], name.rpartition("__")
        if own == "random_state" and value is None and not is_copied(model, params, path):
            owner = params[path] if path else model
            kind = "predictor" if hasattr(owner, "predict") else type(owner)
            has_twin = any(kind == k and p and not name.startswith(f"{p}__") for p, k in seeded)
            seeds[name] = int(stream(seed, name).integers(2**31)) if has_twin else seed
            seeded.append((path, kind))
        elif hasattr(value, "split") and getattr(value, "random_state", seed) is None:
            seeds[name] = copy.copy(value)
            seeds[name].random_state = seed
        elif own == "score_func":
            seeds[name] = _with_seed(value, seed)
        elif own in ("param_grid", "param_distributions"):
            seeds[name] = _with_pinned_choices(value, seed)
    return model.set_params(**seeds)


def is_copied(model: Any, params: dict[str, Any], path: str) -> bool:
    """Whether the part at this path may be copied many times by an ensemble of the user's own.

    Such a part stays unseeded, and draws from NumPy's global generator, as it would outside.
    """
    steps = path.split("__") if path else []
    for depth in range(len(steps)):
        owner = params["__".join(steps[:depth])] if depth else model
        if not type(owner).__module__.startswith(("sklearn.", "imblearn.")):
            own = owner.get_params(deep=False)
            if any(type(v) is int and v > 1 and k != "random_state" for k, v in own.items()):
                return True
    return False


def _with_seed(score_func: Any, seed: int) -> Any:
    """A feature selector's score, such as `mutual_info_classif`, with its unset seed filled in."""
    if not (inspect.isfunction(score_func) or isinstance(score_func, partial)):
        return score_func
    random_state = inspect.signature(score_func).parameters.get("random_state")
    if random_state is None or random_state.default is not None:
        return score_func
    return partial(score_func, random_state=seed)


def _with_pinned_choices(grid: Any, seed: int) -> Any:
    """A search's grid, with every estimator among its choices seeded."""
    if isinstance(grid, Mapping):
        return {
            name: [_with_seed(choice, seed) for choice in choices]
            if name.endswith("score_func")
            else _with_pinned_choices(choices, seed)
            for name, choices in grid.items()
        }
    if isinstance(grid, list | tuple):
        return type(grid)(_with_pinned_choices(choice, seed) for choice in grid)
    return (
        pinned(grid, seed) if hasattr(grid, "get_params") and not isinstance(grid, type) else grid
    )
