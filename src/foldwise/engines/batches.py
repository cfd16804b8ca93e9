"""Many fits at once, stacked into arrays of a bounded size."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from foldwise.cv.splits import RowSets, Splits
from foldwise.engines.guard import Answer

# The most numbers in one working array, unless a single fit needs more.
BLOCK = 2**18


def by_size(sets: RowSets, width: int, extra: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the numbers of lists of one size, and their positions in `sets.rows`, a list a row.

    Each list is taken to need `width` numbers per entry, and `extra` more.
    """
    sizes = sets.sizes
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        lists = np.flatnonzero(sizes == size)
        step = max(1, BLOCK // max(1, size * width + extra))
        for first in range(0, len(lists), step):
            batch = lists[first : first + step]
            yield batch, sets.starts[batch, None] + np.arange(size)


def linear_scores(design: np.ndarray, weights: np.ndarray, scored: RowSets) -> np.ndarray:
    """Multiply each fit's scored rows of `design` by its weights (fits × columns × outputs)."""
    n_rows, (n_fits, width, outputs) = len(design), weights.shape
    scores = np.empty((len(scored.rows), outputs))
    # Where fits score a good share of the rows, one product with all of them beats gathering.
    if 16 * len(scored.rows) >= n_rows * n_fits:
        step, sizes = max(1, BLOCK // n_rows), scored.sizes
        for first in range(0, n_fits, step):
            last = min(first + step, n_fits)
            entries = slice(scored.starts[first], scored.starts[last])
            cells = np.arange(0, (last - first) * n_rows, n_rows).repeat(sizes[first:last])
            cells += scored.rows[entries]
            for j in range(outputs):
                scores[entries, j] = (weights[first:last, :, j] @ design.T).take(cells)
    else:
        for fits, places in by_size(scored, width + outputs, width * outputs):
            scores[places] = design.take(scored.rows[places], axis=0) @ weights[fits]
    return scores


def fits_with(marked: np.ndarray, scored: RowSets) -> np.ndarray:
    """For each fit, whether any of its scored entries is marked."""
    fits = np.zeros(len(scored), dtype=bool)
    fits[np.searchsorted(scored.starts, np.flatnonzero(marked), side="right") - 1] = True
    return fits


def training_sums(plan: Splits, values: np.ndarray) -> np.ndarray:
    """For each fit, the sum of the values of its training rows."""
    rows, starts, values = plan.dropped.rows, plan.dropped.starts, values[: plan.n]
    dropped = sparse.csr_array((np.ones(len(rows)), rows, starts), shape=(len(plan), plan.n))
    return values.sum(axis=0) - dropped @ values


def some_fits(plan: Splits, fits: np.ndarray) -> tuple[Splits, np.ndarray]:
    """The plan of some fits, given in rising order, and the places of their scored rows."""
    if len(fits) == len(plan):
        return plan, np.arange(len(plan.scored.rows))
    scored, entries = _some_sets(plan.scored, fits)
    dropped = scored if plan.dropped is plan.scored else _some_sets(plan.dropped, fits)[0]
    ordered = None if plan.ordered is None else _some_sets(plan.ordered, fits)[0]
    return Splits(plan.n, dropped, scored, ordered), entries


def in_batches(predict: Callable[[Splits], Answer], plan: Splits, width: int) -> Answer:
    """Predict for so few fits at a time that `width` numbers per scored row stay within bounds."""
    # A batch may be as large as the data, since it passes over all of them anyway.
    batches = plan.scored.starts[:-1] // max(plan.n, BLOCK // width)
    parts = np.split(np.arange(len(plan)), 1 + np.flatnonzero(np.diff(batches)))
    outputs, doubtful = zip(*(predict(some_fits(plan, fits)[0]) for fits in parts), strict=True)
    joined = {name: np.concatenate([part[name] for part in outputs]) for name in outputs[0]}
    return joined, np.concatenate(doubtful)


def _some_sets(sets: RowSets, chosen: np.ndarray) -> tuple[RowSets, np.ndarray]:
    sizes = sets.sizes[chosen]
    starts = np.append(0, sizes.cumsum())
    entries = np.arange(starts[-1]) + (sets.starts[chosen] - starts[:-1]).repeat(sizes)
    return RowSets(sets.rows[entries], starts), entries
