"""How much stability itself differs between data sets, from disjoint halves of one.

Some samples give a shakier tree than others. Fits that share most of their rows cannot show that.
"""

import warnings

import numpy as np

from foldwise.cv.folds import partition
from foldwise.cv.problem import Problem
from foldwise.cv.splits import scored_on
from foldwise.engines.primitive import evaluate

SMALLEST_HALF, MOST_DROPS, MOST_PAIRS = 10, 11, 100


def relative_variance(
    problem: Problem,
    m: int,
    q: float,
    groups: np.ndarray | None,
    max_fits: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> tuple[float, int]:
    """The variance of β^q given the data set, over its squared mean; and the fits spent.

    Each half trains while the other supplies the fresh folds. The variance is taken to halve when
    the rows double. It is 0 where there are too few rows or fits to measure it.
    """
    tables, n_fits = [], 0
    for _ in range(MOST_PAIRS):
        halves = [rng.permutation(half) for half in partition(len(problem.y), 2, rng, groups)]
        size = min(map(len, halves))
        drops = min(MOST_DROPS, size // m, (max_fits - n_fits) // 2 - 1)
        if size < SMALLEST_HALF or drops < 2:
            break
        n_fits += 2 * (1 + drops)
        rows = np.concatenate([half[:size] for half in halves])
        try:
            tables.append(
                [_changes(problem.on_rows(r), m, drops, n_jobs) for r in (rows, rows[::-1])]
            )
        except ValueError as error:
            warnings.warn(f"stderr may be too small: on half of the rows, {error}", stacklevel=3)
            break
    scale = max((table.max() for pair in tables for table in pair), default=0)
    if not scale:
        return 0.0, n_fits
    powers = [[(table / scale) ** q for table in pair] for pair in tables]
    spread = [(_squared_mean(a) + _squared_mean(b)) / 2 - a.mean() * b.mean() for a, b in powers]
    moment = np.mean([table.mean() for pair in powers for table in pair])
    return float(max(np.mean(spread), 0) / moment**2 / 2), n_fits


def fold_means(changes: np.ndarray, m: int) -> np.ndarray:
    """Average each row of `changes` over consecutive folds of m entries; a remainder is unused."""
    folds = changes.shape[1] // m
    return changes[:, : folds * m].reshape(len(changes), folds, m).mean(axis=2)


def _changes(problem: Problem, m: int, drops: int, n_jobs: int | None) -> np.ndarray:
    """By deletion and by fresh fold, with the first half of the rows as the training sample."""
    n = len(problem.y) // 2
    plan = scored_on(n, [[], *np.arange(drops * m).reshape(drops, m)], np.arange(n, 2 * n))
    losses = evaluate(problem, plan, n_jobs).losses.reshape(len(plan), -1)
    return np.abs(fold_means(losses[0] - losses[1:], m))


def _squared_mean(table: np.ndarray) -> float:
    """The mean product of entries that share neither row nor column, which is free of their noise.

    >>> _squared_mean(np.array([[1.0, 2.0], [3.0, 4.0]]))
    5.0
    """
    rows, columns = table.shape
    shared = (table.sum(axis=0) ** 2).sum() + (table.sum(axis=1) ** 2).sum() - (table**2).sum()
    return float((table.sum() ** 2 - shared) / (rows * (rows - 1) * columns * (columns - 1)))
