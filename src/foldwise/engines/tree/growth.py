"""Growing each fit's tree as scikit-learn does, compiled.

Features are drawn in scikit-learn's seeded order, which settles tied splits. A node's best split
on a feature depends only on its rows, so it is remembered under a hash of them: a fit searches only
the nodes that no recent fit had. Growth stops once every scored row has reached its leaf.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foldwise.engines.compiled import ZERO, borrow, entry, inlined, inner
from foldwise.engines.tree.splits import (
    SQUARED,
    Bins,
    Ranked,
    impurity,
    left_sum,
    partition,
    scan,
    sort_distinct,
    sort_tied,
    survey,
)
from foldwise.seeds import stream

_EPSILON = float(np.finfo(float).eps)


# A waiting node: where its rows start and end, its first and last scored rows, its depth, its
# number of known constant features, its hash and its impurity.
_COUNTS = ("start", "end", "first", "last", "depth", "constants", "key")
NODE = np.dtype([*((name, np.int64) for name in _COUNTS), ("impurity", float)], align=True)


class Trees(NamedTuple):
    """The splits' row sets, and the limits on growth; those in arrays are by fit."""

    dropped: np.ndarray
    dropped_starts: np.ndarray
    scored: np.ndarray
    scored_starts: np.ndarray
    least_split: np.ndarray
    least_leaf: np.ndarray
    most_depth: int
    most_features: int
    least_decrease: float
    seed: int


class Memory(NamedTuple):
    """Surveys by slot and feature. A node's hash, the sum of its rows' tags, picks a slot."""

    tags: np.ndarray
    keys: np.ndarray
    scores: np.ndarray
    thresholds: np.ndarray
    distinct: np.ndarray  # 0 until surveyed

    @classmethod
    def of(cls, n: int, d: int, most_bytes: int) -> "Memory":
        slots = 2 ** int(np.log2(max(1, min(8 * n, most_bytes // (20 * d)))))
        keys, distinct = np.zeros(slots, np.int64), np.zeros((slots, d), np.int32)
        return cls(_tags(n), keys, np.empty((slots, d)), np.empty((slots, d)), distinct)


class Work(NamedTuple):
    """Work space."""

    rows: np.ndarray
    spare: np.ndarray
    queries: np.ndarray  # positions in the splits' scored rows
    features: np.ndarray  # rows: their order; the constant; the drawn; whose sort matters
    nodes: np.ndarray
    sums: np.ndarray  # by waiting node
    pending: np.ndarray
    bins: Bins

    @classmethod
    def of(cls, n: int, d: int, width: int, most_scored: int) -> "Work":
        """Room for n rows of d features, and `width` sums per node."""
        return cls(
            rows=np.empty(n, np.uint32),
            spare=np.empty(n, np.uint32),
            queries=np.empty(most_scored, np.uint64),
            features=np.empty((4, d), np.int64),
            nodes=np.empty(n + 2, NODE),
            sums=np.empty((n + 2, width)),
            pending=np.empty((64, 3), np.int64),
            bins=Bins(np.zeros(n // 64 + 1, np.int64), np.zeros((n, width)), *np.empty((2, width))),
        )


@entry
def grow(table: Ranked, fits: Trees, memory: Memory, work: Work, out: np.ndarray) -> None:
    """Write each scored row's leaf: its mean, its class shares or, in one column, its class."""
    table, fits, memory, work, out = borrow((table, fits, memory, work, out))
    nodes, regression = work.nodes, table.criterion == SQUARED
    for fit in range(len(fits.least_leaf)):
        n = _plant(table, fits, fit, memory, work)
        least_leaf, state, top, queries = fits.least_leaf[fit], fits.seed, ZERO, nodes[0].last
        while top >= 0 and nodes[top].first < queries:
            node, sums = nodes[top], work.sums[top]
            rows = work.rows[node.start : node.end]
            size, square, largest = len(rows), 0.0, 0.0
            if regression:
                sums[0] = size
                sums[1], square, largest = _moments(table.targets, rows)
                if node.depth == 0:
                    node.impurity = square / size - (sums[1] / size) ** 2
            feature, threshold = ZERO - 1, 0.0
            may_split = node.depth < fits.most_depth and size >= fits.least_split[fit]
            if may_split and node.impurity > _EPSILON:
                slot = _recall(memory, node.key ^ least_leaf)
                state, drawn = _draw(table, fits, fit, memory, slot, work, top, state)
                best = -np.inf
                for f in work.features[2, :drawn]:
                    if memory.scores[slot, f] > best:
                        best, feature = memory.scores[slot, f], f
                if feature >= 0:
                    threshold = memory.thresholds[slot, feature]
                if feature >= 0 and regression:
                    floor = best - 64 * _EPSILON * (size * largest) ** 2  # beyond any rounding
                    feature, threshold = _decide(
                        table, rows, sums[1], least_leaf, memory, slot, work, drawn, floor
                    )
            if feature >= 0:
                decrease = _split(table, memory, work, top, feature, threshold, square) * (size / n)
                if decrease + _EPSILON >= fits.least_decrease:
                    _descend(table.values[feature], threshold, fits.scored, work, top)
                    top += 1
                    continue
            _answer(sums, size, regression, work.queries[node.first : node.last], out)
            top -= 1


@inner
def _plant(table: Ranked, fits: Trees, fit: int, memory: Memory, work: Work) -> int:
    """Make the root of a fit's tree the one waiting node; return its number of rows."""
    kept, root, sums, n, key = work.spare, work.nodes[0], work.sums[0], 0, 0
    for row in range(len(kept)):
        kept[row] = 1
    for k in range(fits.dropped_starts[fit], fits.dropped_starts[fit + 1]):
        kept[fits.dropped[k]] = 0
    for k in range(len(sums)):
        sums[k] = 0.0
    for row in range(len(kept)):
        if kept[row]:
            work.rows[n], n, key = row, n + 1, key + memory.tags[row]
            sums[table.labels[row]] += 1.0
    first, last = fits.scored_starts[fit], fits.scored_starts[fit + 1]
    for q in range(last - first):
        work.queries[q] = first + q
    for f in range(work.features.shape[1]):
        work.features[0, f] = f
    root.start = root.first = root.depth = root.constants = 0
    root.end, root.last, root.key = n, last - first, key
    root.impurity = impurity(table.criterion, sums, float(n))
    return n


@inner
def _moments(targets: np.ndarray, rows: np.ndarray) -> tuple[float, float, float]:
    """The sum, the sum of squares and the largest size of the rows' targets."""
    total = square = largest = 0.0
    for row in rows:
        y = targets[row]
        total, square, largest = total + y, square + y * y, max(largest, abs(y))
    return total, square, largest


@inner
def _recall(memory: Memory, key: int) -> int:
    """The slot of a node, cleared if it held another."""
    slot = key & (len(memory.keys) - 1)
    if memory.keys[slot] != key:
        memory.keys[slot] = key
        for f in range(memory.distinct.shape[1]):
            memory.distinct[slot, f] = 0
    return slot


@inlined
def _draw(
    table: Ranked,
    fits: Trees,
    fit: int,
    memory: Memory,
    slot: int,
    work: Work,
    top: int,
    state: int,
) -> tuple[int, int]:
    """Draw and survey a node's features; return the generator's state and the number surveyed.

    The order holds in turn: constants known from the ancestors, drawn and then undrawn; constants
    found here; features still to draw; and drawn features that vary.
    """
    order, constants, node = work.features[0], work.features[1], work.nodes[top]
    rows, known = work.rows[node.start : node.end], node.constants
    sums, least_leaf = work.sums[top], fits.least_leaf[fit]
    end, skipped, found, drawn = len(order), 0, 0, 0
    while end > known + found and (drawn + skipped < fits.most_features or drawn == found):
        state ^= (state << 13) & 0xFFFFFFFF  # Marsaglia's 32-bit xorshift
        state ^= state >> 17
        state ^= (state << 5) & 0xFFFFFFFF
        pick = skipped + np.int64(np.uint32(state & 0x7FFFFFFF) % np.uint32(end - found - skipped))
        if pick < known:
            order[skipped], order[pick] = order[pick], order[skipped]
            skipped += 1
            continue
        f = order[pick + found]
        work.features[2, drawn], drawn = f, drawn + 1
        if not memory.distinct[slot, f]:
            score, threshold, distinct = survey(table, f, rows, sums, least_leaf, work.bins)
            memory.scores[slot, f], memory.thresholds[slot, f] = score, threshold
            memory.distinct[slot, f] = distinct
        if np.isnan(memory.scores[slot, f]):
            order[pick + found], order[known + found] = order[known + found], f
            constants[known + found], found = f, found + 1
        else:
            end -= 1
            order[pick + found], order[end] = order[end], f
    for k in range(known):
        order[k] = constants[k]
    node.constants = known + found
    return state, drawn


@inlined
def _decide(
    table: Ranked,
    rows: np.ndarray,
    total: float,
    least_leaf: int,
    memory: Memory,
    slot: int,
    work: Work,
    drawn: int,
    floor: float,
) -> tuple[int, float]:
    """Choose, as rounding does, among the regression splits that score above the floor.

    scikit-learn sorts the rows by each feature in turn. A sort matters only for a contender, for
    the order that the children inherit, or for the order of ties in a sort that matters.
    """
    features, matters, needed = work.features[2], work.features[3], True
    for t in range(drawn - 1, -1, -1):
        matters[t] = needed or memory.scores[slot, features[t]] >= floor
        needed = matters[t] != 0 and memory.distinct[slot, features[t]] < len(rows)
    best, feature, threshold = -np.inf, ZERO - 1, 0.0
    for t in range(drawn):
        f, distinct = features[t], memory.distinct[slot, features[t]]
        if not matters[t] or distinct == 1:
            continue
        if distinct == len(rows) > 8:
            sort_distinct(table.ranks[f], rows, work.bins.bits, work.spare)
        else:
            sort_tied(table.ranks[f], rows, work.spare, work.pending)
        if memory.scores[slot, f] >= floor:
            score, cut = scan(table, f, rows, total, least_leaf)
            if score > best:
                best, feature, threshold = score, f, cut
    return feature, threshold


@inner
def _split(
    table: Ranked, memory: Memory, work: Work, top: int, feature: int, cut: float, square: float
) -> float:
    """Divide the top node's rows, describe its children, and return the fall in impurity.

    The left child goes above it, and the right above that.
    """
    node, left_child, right_child = work.nodes[top], work.nodes[top + 1], work.nodes[top + 2]
    sums, left, right = work.sums[top], work.sums[top + 1], work.sums[top + 2]
    rows, values = work.rows[node.start : node.end], table.values[feature]
    size, key = len(rows), 0
    if table.criterion == SQUARED:
        n_left, left_square = partition(values, cut, rows), 0.0
        for row in rows[:n_left]:
            left_square += table.targets[row] * table.targets[row]
            key += memory.tags[row]
        n_right, total = size - n_left, left_sum(table.targets, rows, sums[1], 0.0, ZERO, n_left)
        left_impurity = left_square / n_left - (total / n_left) ** 2
        right_impurity = (square - left_square) / n_right - ((sums[1] - total) / n_right) ** 2
    else:
        n_left = 0
        for p in range(size):  # in any order, so without a branch
            row = rows[p]
            rows[p], rows[np.uint32(n_left)] = rows[np.uint32(n_left)], row
            n_left += values[row] <= cut
        for k in range(len(sums)):
            left[k] = 0.0
        for row in rows[:n_left]:
            left[table.labels[row]] += 1.0
            key += memory.tags[row]
        for k in range(len(sums)):
            right[k] = sums[k] - left[k]
        n_right = size - n_left
        left_impurity = impurity(table.criterion, left, float(n_left))
        right_impurity = impurity(table.criterion, right, float(n_right))
    left_child.end, left_child.key = node.start + n_left, key
    left_child.impurity, right_child.impurity = left_impurity, right_impurity
    return node.impurity - n_right / size * right_impurity - n_left / size * left_impurity


@inner
def _descend(
    values: np.ndarray, threshold: float, scored: np.ndarray, work: Work, top: int
) -> None:
    """Divide the top node's scored rows, and turn it into its right child."""
    node, left = work.nodes[top], work.nodes[top + 1]
    asking, going_left = work.queries[node.first : node.last], 0
    for q in range(len(asking)):
        query = asking[q]
        asking[q], asking[np.uint32(going_left)] = asking[np.uint32(going_left)], query
        going_left += values[scored[query]] <= threshold
    left.start, left.first, left.last = node.start, node.first, node.first + going_left
    left.depth, left.constants = node.depth + 1, node.constants
    node.start, node.first, node.depth = left.end, left.last, left.depth
    node.key -= left.key
    node.impurity = work.nodes[top + 2].impurity
    for k in range(work.sums.shape[1]):
        work.sums[top, k] = work.sums[top + 2, k]


@inner
def _answer(
    sums: np.ndarray, size: int, regression: bool, asking: np.ndarray, out: np.ndarray
) -> None:
    commonest = 0
    for k in range(len(sums)):
        commonest = k if sums[k] > sums[commonest] else commonest
    for query in asking:
        if out.shape[1] == 1:
            out[query, 0] = sums[1] / size if regression else commonest
        else:
            for k in range(len(sums)):
                out[query, k] = sums[k] / size


@lru_cache(maxsize=16)
def _tags(n: int) -> np.ndarray:
    """64 random bits per row, so two sets of rows have the same sum with probability 2⁻⁶⁴."""
    return stream(0, "tree tags").integers(-(2**63), 2**63, n)
