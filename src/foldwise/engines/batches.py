"""Many fits at once, stacked into arrays of a bounded size, and how their columns drift."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import softmax

from foldwise.cv.problem import Problem
from foldwise.cv.refit import ByMethod, Fits
from foldwise.cv.splits import RowSets, Splits
from foldwise.metrics.losses import Response

# The most numbers in one working array, unless a single fit needs more.
BLOCK = 2**18
# A fit is refitted if rounding could move a probability, or a decision value of size 1, this far.
LARGEST_ERROR = 1e-7


@dataclass(frozen=True)
class Drift:
    """Fit i sees the table ``(values + gaps * fill[i]) * scale[i] + shift[i]``.

    That holds up to rounding, and only if the fit is `regular`. A fit that loses a category has
    other columns, for one. An `unchanged` fit sees, to the bit, what steps fitted to all rows make.
    """

    values: np.ndarray
    gaps: np.ndarray
    fill: np.ndarray
    scale: np.ndarray
    shift: np.ndarray
    regular: np.ndarray
    unchanged: np.ndarray

    @classmethod
    def none(cls, values: np.ndarray, n_fits: int) -> "Drift":
        zeros, every = np.zeros((n_fits, values.shape[1])), np.ones(n_fits, dtype=bool)
        return cls(values, np.zeros(values.shape, bool), zeros, zeros + 1, zeros, every, every)

    @classmethod
    def side_by_side(cls, parts: Sequence["Drift"]) -> "Drift":
        return cls(
            values=np.hstack([part.values for part in parts]),
            gaps=np.hstack([part.gaps for part in parts]),
            fill=np.hstack([part.fill for part in parts]),
            scale=np.hstack([part.scale for part in parts]),
            shift=np.hstack([part.shift for part in parts]),
            regular=np.all([part.regular for part in parts], axis=0),
            unchanged=np.all([part.unchanged for part in parts], axis=0),
        )

    @property
    def gap_columns(self) -> np.ndarray:
        """The columns whose gaps are not filled alike in all fits."""
        return np.flatnonzero(self.fill.any(axis=0))

    def table(self, fit: int) -> np.ndarray:
        return (self.values + self.gaps * self.fill[fit]) * self.scale[fit] + self.shift[fit]

    def only(self, regular: np.ndarray | np.bool_) -> "Drift":
        return replace(self, regular=self.regular & regular)

    def from_last(self, fits: np.ndarray) -> "Drift":
        """Some fits, with the last fit's table as the values that they drift from."""
        scale = self.scale[fits] / self.scale[-1]
        fill = (self.fill[fits] - self.fill[-1]) * self.scale[-1]
        shift = self.shift[fits] - self.shift[-1] * scale
        flags = self.regular[fits], self.unchanged[fits]
        return Drift(self.table(-1), self.gaps, fill, scale, shift, *flags)

    def moments(self, splits: Splits) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of each column, on each fit's training rows."""
        centre, columns = self.values[: splits.n].mean(axis=0), self.gap_columns
        centred, sizes = self.values[: splits.n] - centre, splits.n - splits.dropped.sizes[:, None]
        mean, square = (training_sums(splits, terms) / sizes for terms in (centred, centred**2))
        gaps, fill = self.gaps[: splits.n, columns].astype(float), self.fill[:, columns]
        gap_share = training_sums(splits, gaps) / sizes
        gap_mean = training_sums(splits, centred[:, columns] * gaps) / sizes
        mean[:, columns] += fill * gap_share
        square[:, columns] += fill * (2 * gap_mean + fill * gap_share)
        return (mean + centre) * self.scale + self.shift, (square - mean**2) * self.scale**2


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


def training_sums(splits: Splits, values: np.ndarray) -> np.ndarray:
    """For each fit, the sum of the values of its training rows."""
    rows, starts, values = splits.dropped.rows, splits.dropped.starts, values[: splits.n]
    dropped = sparse.csr_array((np.ones(len(rows)), rows, starts), shape=(len(splits), splits.n))
    return values.sum(axis=0) - dropped @ values


def some_fits(splits: Splits, fits: np.ndarray) -> tuple[Splits, np.ndarray]:
    """The splits of some fits, given in rising order, and the places of their scored rows."""
    if len(fits) == len(splits):
        return splits, np.arange(len(splits.scored.rows))
    scored, entries = _some_sets(splits.scored, fits)
    dropped = scored if splits.dropped is splits.scored else _some_sets(splits.dropped, fits)[0]
    ordered = None if splits.ordered is None else _some_sets(splits.ordered, fits)[0]
    return Splits(splits.n, dropped, scored, ordered), entries


def in_batches(predict: Callable[[Splits], Fits], splits: Splits, width: int) -> Fits:
    """Predict for so few fits at a time that `width` numbers per scored row stay within bounds."""
    # A batch may be as large as the data, since it passes over all of them anyway.
    batches = splits.scored.starts[:-1] // max(splits.n, BLOCK // width)
    parts = np.split(np.arange(len(splits)), 1 + np.flatnonzero(np.diff(batches)))
    done = [predict(some_fits(splits, fits)[0]) for fits in parts]
    outputs = {name: np.concatenate([d.outputs[name] for d in done]) for name in done[0].outputs}
    return Fits(done[0].problem, splits, outputs, np.concatenate([d.doubtful for d in done]))


def invert(matrices: np.ndarray) -> np.ndarray:
    """Invert a stack of matrices; a singular one gives NaN."""
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        regular = np.linalg.slogdet(matrices).sign != 0
        inverses = np.full_like(matrices, np.nan)
        inverses[regular] = np.linalg.inv(matrices[regular])
        return inverses


def norms(matrices: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...ij,...ij->...", matrices, matrices))


def _some_sets(sets: RowSets, chosen: np.ndarray) -> tuple[RowSets, np.ndarray]:
    sizes = sets.sizes[chosen]
    starts = np.append(0, sizes.cumsum())
    entries = np.arange(starts[-1]) + (sets.starts[chosen] - starts[:-1]).repeat(sizes)
    return RowSets(sets.rows[entries], starts), entries


def from_scores(
    problem: Problem,
    splits: Splits,
    scores: np.ndarray,
    errors: np.ndarray,
    wanted: Sequence[Response],
    doubtful: np.ndarray,
) -> Fits:
    """What a classifier returns, from each class's log-probability up to a constant.

    Scores and the bounds on their errors have a row per scored row and a column per class.
    """
    entries, winners = np.arange(len(scores)), scores.argmax(axis=1)
    errors = errors + errors[entries, winners, None]
    leads = scores[entries, winners, None] - scores - errors
    leads[entries, winners] = np.inf
    outputs: ByMethod = {}
    sure = np.isfinite(scores)
    if "predict" in wanted:
        outputs["predict"] = np.asarray(problem.classes)[winners]
        sure &= leads > 0
    if "predict_proba" in wanted:
        outputs["predict_proba"] = softmax(scores, axis=1)
        sure &= errors * np.exp(-leads.clip(min=0)) < LARGEST_ERROR
    if "decision_function" in wanted:
        is_binary = scores.shape[1] == 2
        outputs["decision_function"] = scores[:, 1] - scores[:, 0] if is_binary else scores
        sure &= errors < LARGEST_ERROR * (1 + np.abs(scores))
    doubtful = doubtful | fits_with(~sure.all(axis=1), splits.scored)
    return Fits(problem, splits, outputs, doubtful)
