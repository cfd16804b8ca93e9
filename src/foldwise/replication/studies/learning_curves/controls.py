"""Controls for Cheng's experiment: is the gap between the two estimates a sign of instability?

His decision tree is unstable, and it also memorises its training rows. To tell the two apart, this
measures the gap and the stability of further learners on the same samples.
"""

from itertools import product

import numpy as np
import pandas as pd

from foldwise.cv.problem import Problem
from foldwise.cv.splits import RowSets, Splits, join, leave_one_out, scored_on
from foldwise.engines.dispatch import evaluate
from foldwise.replication.studies.learning_curves.run import point_from_losses
from foldwise.seeds import stream
from foldwise.simulation.config import Count, Size, Sizes
from foldwise.simulation.setting import Setting


def check(setting: Setting, *, sizes: Sizes, bags: int = 1, **_: object) -> None:
    if setting.distribution.task != "classification":
        raise ValueError("dataset: this study needs a classification task")
    smallest = min(sizes) if bags == 1 else min(sizes) // 2
    setting.check("sizes", smallest=smallest - 1, largest=max(sizes))


def run(
    setting: Setting,
    *,
    sizes: Sizes,
    test_size: Size,
    drops: Count,
    bags: Count = 1,
    repetitions: range,
    seed: int,
) -> pd.DataFrame:
    """The rows and columns of `learning_curves` under 0-1 loss, and `change`.

    That is the share of the test rows whose loss changes when a training row is deleted, averaged
    over `drops` deletions. Its mean is the hypothesis stability β₁(n, 1). With more `bags` than
    one, the learner is the majority vote of that many fits, each to a random half of the sample.
    """
    rows = []
    for repetition, n in product(repetitions, sizes):
        trial = setting.draw(n, test_size, seed, "cheng_controls", repetition)
        own_rows, dropped = np.arange(n), np.arange(min(drops, n))[:, None]
        plan = join(
            scored_on(n, [[]], own_rows),
            leave_one_out(n),
            scored_on(n, [[], *dropped], trial.test_rows),
        )
        if bags == 1:
            losses = evaluate(trial.problem, plan).losses
        else:
            rng = stream(seed, "cheng_controls", "bags", n, repetition)
            halves = [np.sort(rng.permutation(n)[: n // 2]) for _ in range(bags)]
            losses = vote(trial.problem, plan, halves) != trial.problem.y[plan.scored.rows]
        train, held_out, tested = np.split(losses, [n, 2 * n])
        test, *after_deletion = tested.reshape(len(dropped) + 1, -1)
        row = point_from_losses(setting, trial, repetition, (train, held_out, test))
        name = setting.learner if bags == 1 else f"bagged_{setting.learner}"
        rows.append(row | {"learner": name, "change": np.mean(after_deletion != test)})
    return pd.DataFrame(rows)


def vote(problem: Problem, plan: Splits, bags: list[np.ndarray]) -> np.ndarray:
    """The plan's predictions by the majority of the learner's fits to these bags of rows.

    A dropped row leaves every bag. The other rows stay in theirs, so that no new draw of the bags
    passes for instability.
    """
    all_rows, classes = np.arange(len(problem.y)), np.unique(problem.y)
    votes = np.zeros((len(plan.scored.rows), len(classes)))
    for bag in bags:
        # The bag becomes the training sample, and all rows follow it to be scored.
        is_held = np.isin(plan.dropped.rows, bag)
        starts = np.append(0, is_held.cumsum())[plan.dropped.starts]
        dropped = RowSets(np.searchsorted(bag, plan.dropped.rows[is_held]), starts)
        scored = RowSets(len(bag) + plan.scored.rows, plan.scored.starts)
        fits = evaluate(
            problem.on_rows(np.append(bag, all_rows)), Splits(len(bag), dropped, scored)
        )
        votes += fits.predictions[:, None] == classes
    return classes[votes.argmax(axis=1)]
