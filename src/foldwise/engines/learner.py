"""An engine bound to one estimator's options, and to the methods wanted of it."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits
from foldwise.engines.costs import Size, too_expensive
from foldwise.engines.drift import Drift
from foldwise.engines.guard import Answer, Unserved, Wanted


@dataclass(frozen=True)
class Engine:
    """An engine's module, the scikit-learn classes that it serves, and its rule in `costs`.

    The module loads on first use, since some need numba. An engine with `any_order` takes shuffled
    training rows too, and doubts a fit wherever their order could matter. One that `follows_drift`
    takes a `Drift` as a fifth argument, and so shares work among fits behind a scaler or imputer.
    """

    name: str
    module: str
    classes: tuple[str, ...]
    pays: Callable[[Size, Any], bool]
    any_order: bool = True
    follows_drift: bool = False


@dataclass(frozen=True)
class Learner:
    engine: Engine
    module: ModuleType
    options: Any
    wanted: Wanted

    def pays(self, size: Size) -> bool:
        return self.engine.pays(size, self.options)

    def predict(self, problem: Problem, plan: Splits, *drift: Drift) -> Answer:
        if plan.repeats_rows:
            raise Unserved("the splitter repeats training rows")
        if plan.ordered is not None and not self.engine.any_order:
            raise Unserved("the splitter shuffles the training rows", "folds such as KFold's")
        if not self.pays(Size.of(problem, plan, bool(drift))):
            raise too_expensive()
        return self.module.predict(problem, plan, self.options, self.wanted, *drift)
