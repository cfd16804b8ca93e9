"""Seeds for whatever a user left unseeded, so that results repeat and members still differ."""

import copy
import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

from sklearn.base import clone

from foldwise.seeds import stream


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
