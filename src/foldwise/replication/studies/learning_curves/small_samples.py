"""Learning curves on samples so small that a class may be missing."""

from itertools import product

import numpy as np
import pandas as pd

from foldwise.cv.problem import Problem
from foldwise.cv.splits import hold_out, join, scored_on
from foldwise.engines.dispatch import evaluate
from foldwise.replication.studies.learning_curves.run import point_from_losses
from foldwise.simulation.config import Size, Sizes
from foldwise.simulation.setting import Setting


def check(setting: Setting, *, sizes: Sizes, **_: object) -> None:
    if setting.distribution.task != "classification":
        raise ValueError("dataset: this study needs a classification task")
    setting.check("sizes", smallest=min(sizes) - 1, largest=max(sizes))


def run(
    setting: Setting, *, sizes: Sizes, test_size: Size, repetitions: range, seed: int
) -> pd.DataFrame:
    """The rows and columns of `learning_curves`, under 0-1 loss."""
    rows = []
    for repetition, n in product(repetitions, sizes):
        trial = setting.draw(n, test_size, seed, "small_samples", repetition)
        rows.append(point_from_losses(setting, trial, repetition, losses(trial.problem, n)))
    return pd.DataFrame(rows)


def losses(problem: Problem, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The 0-1 loss on the first n rows, without and with leaving each out, and on the others.

    No classifier predicts a class that it has not seen. That settles the fits on a single class,
    which an SVM refuses: it predicts that class, and errs on a left-out row alone in its own.
    """
    _, classes, counts = np.unique(problem.y[:n], return_inverse=True, return_counts=True)
    if len(counts) == 1:
        return np.zeros(n), np.zeros(n), 1.0 * (problem.y[n:] != problem.y[0])
    in_company = np.flatnonzero(counts[classes] > 1)
    plans = [scored_on(n, [[]], np.arange(len(problem.y)))]
    plans += [hold_out(n, in_company[:, None])] if len(in_company) else []
    train, test, fitted = np.split(evaluate(problem, join(*plans)).losses, [n, len(problem.y)])
    held_out = np.ones(n)
    held_out[in_company] = fitted
    return train, held_out, test
