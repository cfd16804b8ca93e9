"""Sample sizes and repetitions that suit a table, and the time that its models take to fit."""

import math
import time
from dataclasses import dataclass

import numpy as np
from scipy import stats

from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits, hold_out, scored_on
from foldwise.display.wording import count
from foldwise.engines.primitive import evaluate
from foldwise.simulation.setting import Setting
from foldwise.simulation.trials import Trials

FEWEST_ROWS, FIRST_SIZE, LARGEST_SIZE = 50, 25, 1600
KS, DROPS, FRESH_ROWS, TEST_ROWS = [3, 5, 10, 20], 10, 200, 2000
FOLD_SIZES = [1, 2, 5, 10, 20]
# For each model and experiment: the seconds that its repetitions fill, and those that a further
# sample size may not take it beyond.
SECONDS, MOST_SECONDS = 12, 40
REPETITIONS = {"learning_curves": (20, 200), "stability_curves": (30, 100), "k_sweep": (30, 300)}
# The chance that one sample may have of too few rows of a class.
RARE = 1e-5


@dataclass(frozen=True)
class Cost:
    """Seconds on one sample, for leave-one-out and for one fit that is scored on fresh rows."""

    leave_one_out: float
    fit: float


@dataclass(frozen=True)
class Sizing:
    """`sizes` are those of the curves, and `n` that of the k-sweep. Costs are by model and size."""

    sizes: list[int]
    n: int
    costs: dict[str, dict[int, Cost]]

    @property
    def fold_sizes(self) -> list[int]:
        return [m for m in FOLD_SIZES if m <= self.n / 5]

    def seconds(self, learner: str, experiment: str) -> float:
        """The time of one repetition."""
        curve = [self.costs[learner][size] for size in self.sizes]
        at_n = self.costs[learner][self.n]
        if experiment == "learning_curves":
            return sum(cost.leave_one_out + 2 * cost.fit for cost in curve)
        if experiment == "k_sweep":
            return at_n.leave_one_out + (sum(KS) + 7) * at_n.fit
        fits = sum(cost.fit for cost in curve) + (len(self.fold_sizes) + 1) * at_n.fit
        return at_n.leave_one_out + (DROPS + 1) * fits

    def repetitions(self, learner: str, experiment: str) -> int:
        fewest, most = REPETITIONS[experiment]
        affordable = SECONDS / self.seconds(learner, experiment)
        return int(np.clip(affordable // 10 * 10, fewest, most))


def size_up(settings: list[Setting], y: np.ndarray, scoring: str | None, quick: bool) -> Sizing:
    """Double the sample size while the table and the time allow, but take at least three sizes."""
    smallest, largest = _limits(settings[0], y, scoring)
    first = max(smallest, min(FIRST_SIZE, largest // 4))
    ladder = [first * 2**i for i in range(7) if first * 2**i <= min(largest, LARGEST_SIZE)]
    if len(ladder) < 3:
        ladder = np.geomspace(first, min(largest, 4 * first), 3).round().astype(int).tolist()
    costs: dict[str, dict[int, Cost]] = {setting.learner: {} for setting in settings}

    def measure(size: int) -> None:
        for setting in settings:
            if size not in costs[setting.learner]:
                costs[setting.learner][size] = _cost(setting, size, scoring)

    sizes: list[int] = []
    for size in ladder:
        spent = (sum(cost.leave_one_out for cost in own.values()) for own in costs.values())
        # Twice the rows take at least as long as all smaller sizes together.
        is_slow = 2 * max(spent) * REPETITIONS["learning_curves"][0] > MOST_SECONDS
        if len(sizes) >= 3 and (quick or is_slow):
            break
        measure(size)
        sizes.append(size)
    # Three rows in four are left to measure the risk, unless each half needs more to fit.
    usual = max(size for size in [0, *sizes] if size <= min(len(y) / 4, 400))
    n = 10 * math.ceil(max(usual, 2 * first) / 10)
    measure(n)
    return Sizing(sizes, n, costs)


def _limits(setting: Setting, y: np.ndarray, scoring: str | None) -> tuple[int, int]:
    """The smallest sample that has enough of each class, and the largest that leaves test rows."""
    rows = len(y)
    if rows < FEWEST_ROWS:
        raise ValueError(
            f"too few rows: samples and test rows need {FEWEST_ROWS} in all, and there are {rows}"
        )
    smallest, largest = 10, int(0.8 * rows)
    if setting.distribution.task == "classification":
        counts = np.unique(y, return_counts=True)[1]
        problem = setting.draw(2, rows, 0)[0]
        by_class = scoring is not None and setting.score(problem, scoring).by_class
        # A fit needs two classes, even once a row is left out. Some scores need them all.
        scarce = int(counts.min() if by_class else rows - counts.max())
        sizes = np.arange(10, rows + 5, 5).clip(max=rows)
        is_safe = stats.hypergeom.cdf(1, rows, scarce, sizes) <= RARE
        smallest = int(sizes[is_safe].min(initial=rows))
        largest = min(largest, rows - smallest) if by_class else largest
        if 2 * smallest + 10 > largest:
            where = "the rarest class has" if by_class else "outside the commonest class there are"
            raise ValueError(
                f"too few rows of a class: {where} {count(scarce, 'row')} of {rows:,}, so a "
                "sample could lack it. foldwise audit can still judge a model on this table"
            )
    return smallest, largest


def _cost(setting: Setting, n: int, scoring: str | None) -> Cost:
    """Slow fits are timed on a few rows of the plan."""
    problem, draw = Trials(setting, n, FRESH_ROWS, 0, "sizing", scoring=scoring).draw(0)
    fits = 2
    while True:
        seconds = _seconds(problem, hold_out(n, np.arange(fits)[:, None]))
        if fits == n or seconds > 0.3:
            break
        fits = min(4 * fits, n)
    few = min(fits, DROPS + 1)
    scored = scored_on(n, np.arange(few)[:, None], draw.test_rows)
    return Cost(seconds * n / fits, _seconds(problem, scored) / few)


def _seconds(problem: Problem, plan: Splits) -> float:
    """Processor time, which other work does not change. The first of two runs may compile."""
    times = []
    for _ in range(2):
        start = time.process_time()
        evaluate(problem, plan)
        times.append(time.process_time() - start)
    return max(min(times), 1e-4)
