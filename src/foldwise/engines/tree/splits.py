"""The best split of a node on one feature, compiled, with scikit-learn's arithmetic.

A node's sums are its class counts, or for regression its number of rows and its sum of targets.

A regression tree's tied splits are decided by the rounding of sums of targets, so by the order in
which they are added. The sorts, `partition` and `scan` move and add rows as scikit-learn does.
"""

from typing import NamedTuple

import numpy as np

from foldwise.engines.compiled import ZERO, inlined, inner, trailing_zeros

GINI, ENTROPY, SQUARED = range(3)
CRITERIA = {"gini": GINI, "entropy": ENTROPY, "log_loss": ENTROPY, "squared_error": SQUARED}


class Ranked(NamedTuple):
    """The data, a row per feature. A training row's rank is its value's place in `levels`."""

    values: np.ndarray  # single precision; test rows too
    ranks: np.ndarray
    levels: np.ndarray  # the distinct values, rising
    n_levels: np.ndarray
    labels: np.ndarray  # class numbers, for classification
    targets: np.ndarray  # the same as numbers, or regression's
    criterion: int
    gap: np.float32  # no split passes between two values this close, added in single precision


class Bins(NamedTuple):
    """Work space in which a node's rows are binned by rank; `bits` and `sums` rest at zero."""

    bits: np.ndarray
    sums: np.ndarray
    left: np.ndarray
    right: np.ndarray


@inner
def impurity(criterion: int, counts: np.ndarray, size: float) -> float:
    total = 0.0
    if criterion == GINI:
        for k in range(len(counts)):
            total += counts[k] * counts[k]
        return 1.0 - total / (size * size)
    for k in range(len(counts)):
        if counts[k] > 0:
            share = counts[k] / size
            total -= share * (np.log(share) / np.log(2.0))
    return total


@inner
def survey(
    table: Ranked, feature: int, rows: np.ndarray, sums: np.ndarray, least_leaf: int, bins: Bins
) -> tuple[float, float, int]:
    """The best split's score and threshold, and the number of distinct values, without sorting.

    The score is NaN for a constant feature, and −∞ if no split is allowed. For regression it is
    right only up to rounding, which depends on the order of the rows.
    """
    if len(sums) == 2 and table.criterion != ENTROPY:
        return _survey_by_sum(table, feature, rows, sums[1], least_leaf, bins)
    return _survey_by_class(table, feature, rows, sums, least_leaf, bins)


@inlined
def _survey_by_class(
    table: Ranked, feature: int, rows: np.ndarray, sums: np.ndarray, least_leaf: int, bins: Bins
) -> tuple[float, float, int]:
    ranks, levels, criterion = table.ranks[feature], table.levels[feature], table.criterion
    bits, binned, left, right = bins
    for row in rows:
        rank = ranks[row]
        bits[rank >> 6] |= 1 << (rank & 63)
        binned[rank, table.labels[row]] += 1.0
    for k in range(len(left)):
        left[k] = 0.0
    best, threshold, distinct, n_left = -np.inf, 0.0, 0, 0.0
    first = last = levels[0]
    for word in range((table.n_levels[feature] + 63) // 64):
        present, bits[word] = bits[word], 0
        while present:
            rank = np.uint32(64 * word + trailing_zeros(present))
            present &= present - 1
            value, n_right = levels[rank], len(rows) - n_left
            if not distinct:
                first = value
            elif value > last + table.gap and min(n_left, n_right) >= least_leaf:
                for k in range(len(left)):
                    right[k] = sums[k] - left[k]
                score = -n_right * impurity(criterion, right, n_right)
                score -= n_left * impurity(criterion, left, n_left)
                if score > best:
                    best, threshold = score, last / 2.0 + value / 2.0
            for k in range(len(left)):
                n_left += binned[rank, k]
                left[k] += binned[rank, k]
                binned[rank, k] = 0.0
            last, distinct = value, distinct + 1
    return (np.nan if last <= first + table.gap else best), threshold, distinct


@inlined
def _survey_by_sum(
    table: Ranked, feature: int, rows: np.ndarray, total: float, least_leaf: int, bins: Bins
) -> tuple[float, float, int]:
    """The same, faster, for the squared error and for Gini's index on two classes.

    On targets 0 and 1 these rank splits alike, so Gini's is computed only for likely winners.
    """
    levels, bits, binned, size = table.levels[feature], bins.bits, bins.sums, float(len(rows))
    _bin(table, feature, rows, total, bins)
    best, bar, threshold, distinct, n_left, left = -np.inf, -1.0, 0.0, 0, 0.0, 0.0
    first = last = levels[0]
    for word in range((table.n_levels[feature] + 63) // 64):
        present, bits[word] = bits[word], 0
        while present:
            rank = np.uint32(64 * word + trailing_zeros(present))
            present &= present - 1
            value, n_right, right = levels[rank], size - n_left, total - left
            top, bottom = left * left * n_right + right * right * n_left, n_left * n_right
            if not distinct:
                first = value
            elif (
                top > bar * bottom
                and value > last + table.gap
                and min(n_left, n_right) >= least_leaf
            ):
                score = bar = top / bottom
                if table.criterion == GINI:
                    score = -n_right * _gini(right, n_right) - n_left * _gini(left, n_left)
                    bar -= 1e-12 * size
                if score > best:
                    best, threshold = score, last / 2.0 + value / 2.0
            n_left, left = n_left + binned[rank, 0], left + binned[rank, 1]
            binned[rank, 0] = binned[rank, 1] = 0.0
            last, distinct = value, distinct + 1
    return (np.nan if last <= first + table.gap else best), threshold, distinct


@inlined
def _bin(table: Ranked, feature: int, rows: np.ndarray, total: float, bins: Bins) -> None:
    """Count the rows of each rank, and add up their targets."""
    ranks, targets, bits, binned = table.ranks[feature], table.targets, bins.bits, bins.sums
    if table.n_levels[feature] != 2:
        for row in rows:
            rank = ranks[row]
            bits[rank >> 6] |= 1 << (rank & 63)
            binned[rank, 0] += 1.0
            binned[rank, 1] += targets[row]
        return
    count, upper = 0, 0.0
    for row in rows:
        count, upper = count + ranks[row], upper + ranks[row] * targets[row]
    if count < len(rows):
        bits[0], binned[0, 0], binned[0, 1] = 1, len(rows) - count, total - upper
    if count:
        bits[0], binned[1, 0], binned[1, 1] = bits[0] | 2, count, upper


@inner
def _gini(ones: float, size: float) -> float:
    return 1.0 - ((size - ones) * (size - ones) + ones * ones) / (size * size)


@inner
def sort_distinct(ranks: np.ndarray, rows: np.ndarray, bits: np.ndarray, spare: np.ndarray) -> None:
    """Sort rows whose ranks all differ, where every method gives the same order."""
    for row in rows:
        rank = ranks[row]
        bits[rank >> 6] |= 1 << (rank & 63)
        spare[rank] = row
    p = word = 0
    while p < len(rows):
        present, bits[word] = bits[word], 0
        while present:
            rows[p] = spare[64 * word + trailing_zeros(present)]
            present, p = present & (present - 1), p + 1
        word += 1


@inner
def sort_tied(ranks: np.ndarray, rows: np.ndarray, keys: np.ndarray, pending: np.ndarray) -> None:
    """Introsort: three-way quicksort, heapsort where that goes too deep, insertion when short."""
    for p in range(len(rows)):
        keys[p] = ranks[rows[p]]
    start, end, credit, waiting = ZERO, len(rows), 2 * int(np.log2(len(rows))), 0
    while True:
        if end - start > 15 and credit:
            a, b, c = keys[start], keys[(start + end) // 2], keys[end - 1]
            pivot, credit = max(min(a, b), min(max(a, b), c)), credit - 1
            below, p, above = start, start, end
            while p < above:
                if keys[p] > pivot:
                    above -= 1
                    _swap(keys, rows, p, above)
                    continue
                if keys[p] < pivot:
                    _swap(keys, rows, p, below)
                    below += 1
                p += 1
            pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = above, end, credit
            end, waiting = below, waiting + 1
            continue
        if end - start > 15:
            _heapsort(keys[start:end], rows[start:end])
        else:
            for p in range(start + 1, end):
                while p > start and keys[p - 1] > keys[p]:
                    _swap(keys, rows, p - 1, p)
                    p -= 1
        if not waiting:
            return
        waiting -= 1
        start, end, credit = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]


@inner
def _swap(keys: np.ndarray, rows: np.ndarray, a: int, b: int) -> None:
    i, j = np.uint32(a), np.uint32(b)
    keys[i], keys[j], rows[i], rows[j] = keys[j], keys[i], rows[j], rows[i]


@inner
def _heapsort(keys: np.ndarray, rows: np.ndarray) -> None:
    unbuilt, end = len(keys) // 2, len(keys)
    while end > 1:
        if unbuilt:
            unbuilt -= 1
        else:
            end -= 1
            _swap(keys, rows, unbuilt, end)
        parent = unbuilt
        while 2 * parent + 1 < end:
            child = 2 * parent + 1
            if child + 1 < end and keys[child] < keys[child + 1]:
                child += 1
            if keys[parent] >= keys[child]:
                break
            _swap(keys, rows, parent, child)
            parent = child


@inner
def partition(values: np.ndarray, threshold: float, rows: np.ndarray) -> int:
    """Move the rows above the threshold to the end, by swaps; return how many stay."""
    p, end = 0, len(rows)
    while p < end:
        if values[rows[p]] <= threshold:
            p += 1
        else:
            end -= 1
            rows[p], rows[end] = rows[end], rows[p]
    return end


@inner
def left_sum(
    targets: np.ndarray, rows: np.ndarray, total: float, so_far: float, old: int, new: int
) -> float:
    """The sum of the first `new` targets, from that of the first `old` or, if nearer, of all."""
    if new - old <= len(rows) - new:
        for p in range(old, new):
            so_far += targets[rows[p]]
        return so_far
    for p in range(len(rows) - 1, new - 1, -1):
        total -= targets[rows[p]]
    return total


@inner
def scan(
    table: Ranked, feature: int, rows: np.ndarray, total: float, least_leaf: int
) -> tuple[float, float]:
    """The score and threshold of the best regression split of rows sorted by the feature."""
    values, size = table.values[feature], len(rows)
    best, threshold, left, summed = -np.inf, 0.0, 0.0, ZERO
    for p in range(least_leaf, size - least_leaf + 1):
        low, high = values[rows[p - 1]], values[rows[p]]
        if high > low + table.gap:
            left, summed = left_sum(table.targets, rows, total, left, summed, p), p
            score = left * left / p + (total - left) * (total - left) / (size - p)
            if score > best:
                best, threshold = score, low / 2.0 + high / 2.0
    return best, threshold
