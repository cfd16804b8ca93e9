"""The stability of a learner averaged over every half of its sample, from a few of the halves."""

import numpy as np

from foldwise.cv.splits import scored_on
from foldwise.engines.primitive import evaluate
from foldwise.seeds import stream
from foldwise.simulation.setting import Setting


def mean_square(
    setting: Setting, m: int, bags: int, test_size: int, seed: int, repetition: int
) -> float:
    """For one sample: the squared change in the bagged loss, over deleted rows and test rows.

    Two independent sets of bags each estimate the change without bias. So their product estimates
    its square without the noise that a finite number of bags would add.
    """
    problem, draw = setting.draw(m, test_size, seed, "bagging", repetition)
    rng = stream(seed, "bagging", m, repetition)
    left_out = rng.permuted(np.tile(np.arange(m) >= m // 2, (2 * bags, 1)), axis=1)
    plan = scored_on(m, map(np.flatnonzero, left_out), draw.test_rows)
    losses = evaluate(problem, plan).losses.reshape(2 * bags, -1)
    first, second = map(changes, np.split(left_out, 2), np.split(losses, 2))
    return float(np.mean(first * second))


def changes(left_out: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """By deleted row and test row, the mean loss of the bags that lack the row, less that of all.

    That is the covariance of the loss with lacking the row, over the chance of lacking it. So every
    deletion shares the same fits.
    """
    return left_out.T @ (losses - losses.mean(axis=0)) / (len(losses) - 1) / left_out.mean()
