"""One cut of the rows into blocks, and what deleting rows from one block does on another.

Each block in turn supplies the fresh folds, while the others are the training sample and supply the
deleted rows. That fills a table of moments, by fresh block and by deleted block, whose mean is
unbiased for β_q(n, m)^q.
"""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from foldwise.cv.folds import partition
from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits, scored_on
from foldwise.engines.dispatch import evaluate

FEWEST_BLOCKS, MOST_BLOCKS = 3, 10
# Deleting every one of n rows takes n²/10 predictions, so this stops it at 10,000 rows.
MOST_PREDICTIONS = 10_100_000


@dataclass(frozen=True)
class Blocks:
    """The rows of each block, and those of them that serve as `fresh` rows in its turn.

    Without groups, a block's odd row is never fresh, so that all training samples have one size.
    """

    members: list[np.ndarray]
    fresh: list[np.ndarray]
    m: int

    def __len__(self) -> int:
        return len(self.members)

    def drops_within(self, fits: int) -> int:
        """The most deletions for each pair of blocks that fit the budget and repeat no row."""
        k = len(self)
        return min((fits - k) // (k * (k - 1)), min(map(len, self.members)) // self.m)

    def drops_for_every_row(self) -> int:
        """The fewest deletions for each pair of blocks that reach every row, or the limit."""
        others = len(self) - 1
        needed = math.ceil(max(map(len, self.members)) / (self.m * others))
        return min(needed, MOST_PREDICTIONS // (others * sum(map(len, self.fresh))))

    def splits(self, fresh: int, drops: int) -> tuple[np.ndarray, Splits]:
        """The training rows and then the fresh rows, and a plan whose first fit deletes nothing."""
        train = np.delete(np.arange(sum(map(len, self.members))), self.fresh[fresh])
        dropped, count = [np.arange(0)], drops * self.m
        for other, block in enumerate(self.members):
            if other != fresh:
                # Each fresh block goes on where the last one stopped, so that no row is skipped.
                start = (fresh - (fresh > other)) * count
                taken = np.take(block, start + np.arange(count), mode="wrap")
                dropped.extend(np.sort(np.searchsorted(train, taken).reshape(drops, self.m)))
        rows = np.concatenate([train, self.fresh[fresh]])
        return rows, scored_on(len(train), dropped, np.arange(len(train), len(rows)))


@dataclass(frozen=True)
class Cut:
    """What the deletions of one cut changed.

    `changes` holds an array for each fresh block, of shape (other blocks, deletions, fresh folds):
    the size of the change in a fresh fold's mean loss. `deleted` lists the rows, with repeats.
    """

    changes: list[np.ndarray]
    deleted: np.ndarray
    training_size: float
    largest_loss: float
    mean_loss: float

    @property
    def n_deletions(self) -> int:
        return sum(block.shape[0] * block.shape[1] for block in self.changes)

    @property
    def n_fits(self) -> int:
        return self.n_deletions + len(self.changes)

    @property
    def largest_change(self) -> float:
        return float(max(block.max() for block in self.changes))

    def moment(self, q: float, scale: float) -> tuple[float, float]:
        """The q-th moment of change/scale, and its variance by the jackknife.

        The jackknife leaves each block out of both its roles.
        """
        k = len(self.changes)
        cells = np.ravel([((block / scale) ** q).mean(axis=(1, 2)) for block in self.changes])
        fresh, deleted = np.nonzero(~np.eye(k, dtype=bool))
        without = [cells[(fresh != block) & (deleted != block)].mean() for block in range(k)]
        return float(cells.mean()), float((k - 1) * np.var(without))


def shuffled_blocks(
    rows: int, m: int, max_fits: int, groups: np.ndarray | None, rng: np.random.Generator
) -> Blocks:
    """As many blocks of at least m rows as the fits allow; k blocks need k² fits."""
    most = min(math.isqrt(max_fits), MOST_BLOCKS, rows // m)
    if most < FEWEST_BLOCKS:
        raise ValueError(f"m = {m} needs at least {FEWEST_BLOCKS * m} rows, but there are {rows}")
    if groups is None:
        members = np.array_split(rng.permutation(rows), most)
        return Blocks(members, [block[: rows // most] for block in members], m)
    for k in range(min(most, groups.max() + 1), FEWEST_BLOCKS - 1, -1):
        members = [rng.permutation(block) for block in partition(rows, k, rng, groups)]
        if min(map(len, members)) >= m:
            return Blocks(members, members, m)
    raise ValueError(f"the groups do not fill {FEWEST_BLOCKS} blocks of at least m = {m} rows each")


def delete(problem: Problem, blocks: Blocks, drops: int, n_jobs: int | None) -> Cut:
    """For each fresh block, delete m rows `drops` times from each other block."""
    changes, deleted, sizes, means, largest_loss = [], [], [], [], 0.0
    for fresh in range(len(blocks)):
        rows, splits = blocks.splits(fresh, drops)
        losses = evaluate(problem.on_rows(rows), splits, n_jobs).losses.reshape(len(splits), -1)
        change = np.abs(fold_means(losses[0] - losses[1:], blocks.m))
        changes.append(change.reshape(len(blocks) - 1, drops, -1))
        deleted.append(rows[splits.dropped.rows])
        sizes.append(splits.n)
        means.append(losses[0].mean())
        largest_loss = max(largest_loss, float(np.abs(losses).max()))
    size, mean_loss = float(np.mean(sizes)), float(np.mean(means))
    return Cut(changes, np.concatenate(deleted), size, largest_loss, mean_loss)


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

    Some samples give a shakier tree than others, which fits that share most of their rows cannot
    show. So the rows are cut into disjoint halves.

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
    splits = scored_on(n, [[], *np.arange(drops * m).reshape(drops, m)], np.arange(n, 2 * n))
    losses = evaluate(problem, splits, n_jobs).losses.reshape(len(splits), -1)
    return np.abs(fold_means(losses[0] - losses[1:], m))


def _squared_mean(table: np.ndarray) -> float:
    """The mean product of entries that share neither row nor column, which is free of their noise.

    >>> _squared_mean(np.array([[1.0, 2.0], [3.0, 4.0]]))
    5.0
    """
    rows, columns = table.shape
    shared = (table.sum(axis=0) ** 2).sum() + (table.sum(axis=1) ** 2).sum() - (table**2).sum()
    return float((table.sum() ** 2 - shared) / (rows * (rows - 1) * columns * (columns - 1)))
