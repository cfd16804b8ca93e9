"""Limits for the gaps between candidates, which hold all at once, and for the winner's score."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special
from scipy.spatial.distance import pdist, squareform

from foldwise.inference.influences import Influences
from foldwise.inference.limits import limits, unit_influences

DRAWS = 2000
FEWEST_IN_TAIL = 20
"""A quantile with fewer draws beyond it is too noisy to use."""
MOST_WORK = DRAWS * math.comb(500, 2)
"""Draws times pairs. Over 500 candidates get fewer draws, as far as `FEWEST_IN_TAIL` allows."""
CACHED_ROWS = 16
"""The draws of so many candidates fit the processor's cache, which triples the speed."""
ROUNDING = 1e-9
"""Losses that differ by less than this share of their size are the same."""

HALVINGS = 500
MOST_BLOCKS = 200
"""More units than this are halved in so many random blocks, which keeps the cost down."""
LUCK_TAIL = 0.05
"""The chance that any candidate is luckier than the most optimism that is believed."""


def influence_matrix(tables: Sequence[Influences]) -> np.ndarray:
    """How far each independent unit (a row of the matrix) moves each candidate's mean."""
    return np.column_stack([unit_influences(t.losses, t.units, t.weights) for t in tables])


def gap_limits(
    tables: Sequence[Influences], winner: int, level: float, rng: np.random.Generator
) -> np.ndarray:
    """One row per candidate: its gap to the winner, and that gap's low and high limit.

    The data chose the winner, so the limits must hold for every pair that it could have been in.
    """
    pair_level = level_for_each_pair(influence_matrix(tables), level, rng)
    gaps = np.zeros((len(tables), 3))
    for position, table in enumerate(tables):
        if position != winner:
            gaps[position] = difference_limits(table, tables[winner], pair_level)
    return gaps


def difference_limits(a: Influences, b: Influences, level: float) -> tuple[float, float, float]:
    """How much worse a is than b, which is b's gain over a, and its low and high limit."""
    difference = a - b
    if np.abs(difference.table).max() <= ROUNDING * np.abs(a.table).max():
        # Models that err alike on every row are one model. Two that never err need not be.
        if np.ptp(a.losses[a.counted]):
            return 0.0, 0.0, 0.0
        difference = replace(difference, table=np.zeros_like(a.table))
    return a.mean - b.mean, *limits(difference, level)


def level_against(
    baseline: Influences, others: Sequence[Influences], level: float, rng: np.random.Generator
) -> float:
    """As `level_for_each_pair`, for the differences from one baseline alone: Dunnett's test."""
    influences = influence_matrix([baseline, *others])
    columns, errors = _draw_errors(influences[:, 1:] - influences[:, :1], rng)
    sizes = np.linalg.norm(columns, axis=1)
    varies = sizes > 0
    largest = np.abs(errors[varies] / sizes[varies, None]).max(axis=0, initial=0)
    return _level_of_largest(largest, int(varies.sum()), level)


def level_for_each_pair(influences: np.ndarray, level: float, rng: np.random.Generator) -> float:
    """The level at which limits for single differences hold for all pairs together at `level`.

    It comes from a Gaussian multiplier bootstrap of the largest standardised difference, which is
    Tukey's range test if the candidates are independent. Candidates that err on the same rows, as
    neighbours in a grid do, cost much less.

    >>> level_for_each_pair(np.array([[1.0, 0.0], [-1.0, 0.0]]), 0.9, np.random.default_rng(0))
    0.9
    """
    columns, errors = _draw_errors(influences, rng)
    sizes = np.linalg.norm(columns, axis=1)
    distances = squareform(pdist(columns))
    affordable = MOST_WORK // max(math.comb(len(columns), 2), 1)
    errors = errors[:, : max(affordable, math.ceil(FEWEST_IN_TAIL / (1 - level)))].copy()
    largest, distinct = np.zeros(errors.shape[1]), [0]
    for candidate in range(1, len(columns)):
        deviations = distances[candidate, distinct]
        if deviations.min() > ROUNDING * sizes[candidate]:
            for start in range(0, len(distinct), CACHED_ROWS):
                some = slice(start, start + CACHED_ROWS)
                standardised = errors[distinct[some]]
                standardised -= errors[candidate]
                standardised *= 1 / deviations[some, None]
                np.maximum(largest, np.abs(standardised, out=standardised).max(axis=0), out=largest)
            distinct.append(candidate)
    return _level_of_largest(largest, math.comb(len(distinct), 2), level)


def _draw_errors(influences: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each column: a short vector with the same inner products, and draws of its error."""
    columns = np.transpose(np.linalg.qr(influences / (np.abs(influences).max() or 1), mode="r"))
    return columns, columns @ rng.standard_normal((columns.shape[1], DRAWS))


def _level_of_largest(largest: np.ndarray, pairs: int, level: float) -> float:
    """From draws of the largest standardised difference among so many pairs."""
    if pairs <= 1:
        return level
    # Šidák's level is enough whatever the correlations are.
    sidak = level ** (1 / pairs)
    if (1 - level) * DRAWS < FEWEST_IN_TAIL:
        return sidak
    return float(np.clip(2 * special.ndtr(np.quantile(largest, level)) - 1, level, sidak))


def selected_limits(
    tables: Sequence[Influences], winner: int, level: float, rng: np.random.Generator
) -> tuple[float, float, float]:
    """The winner's mean loss or shortfall, raised by the optimism, and its low and high limit.

    The low limit rises by only half as much. A winner that leads on merit but was unlucky looks
    like one of a tie, and is corrected when it should not be.
    """
    own = tables[winner]
    low, high = limits(own, level)
    shift = optimism(tables, winner, rng)
    return own.mean + shift, low + shift / 2, min(high + shift, own.range.high)


def optimism(tables: Sequence[Influences], winner: int, rng: np.random.Generator) -> float:
    """How much of the winner's estimate is luck.

    Choosing cannot make the winner look worse, nor better than the luckiest of so many candidates
    could. That bound matters when a rival fails wildly on one row: both estimates then choose it
    whenever that row is held out, and would charge its failure to the winner.
    """
    if len(tables) == 1:
        return 0.0
    own = tables[winner]
    estimate = split_half_estimate(tables, rng)
    if own.plan.has_further_fits and own.plan.has_all_pairs:
        estimate = (nested_table(tables).mean + estimate) / 2
    worst = limits(own, 1 - LUCK_TAIL / len(tables))[1]
    return max(min(estimate, worst) - own.mean, 0.0)


def nested_table(tables: Sequence[Influences]) -> Influences:
    """The table of nested cross-validation, in which each fold has its own choice of candidate.

    The fits without fold i and each other one cross-validate a candidate without that fold.
    """
    first, table = tables[0], np.empty_like(tables[0].table)
    for repeat, folds in enumerate(first.plan.fold):
        inner_weights = (folds[:, None] != np.arange(first.plan.k)).astype(float)
        if first.weights is not None:
            inner_weights *= first.weights[:, None]
        columns = first.plan.columns[folds]
        inner = (np.take_along_axis(each.table[repeat], columns, axis=1) for each in tables)
        choices = np.argmin([(losses * inner_weights).sum(axis=0) for losses in inner], axis=0)
        for fold, choice in enumerate(choices):
            table[repeat, folds == fold] = tables[choice].table[repeat, folds == fold]
    return replace(first, table=table)


def split_half_estimate(tables: Sequence[Influences], rng: np.random.Generator) -> float:
    """Choose on a random half of the independent units, and score the choice on the other half.

    This is the bootstrap bias correction of Tsamardinos et al. (2018), with halves for resamples:
    a half's mean varies as much as a resample's, and each halving can be used both ways.
    """
    influences = influence_matrix(tables)
    blocks = min(len(influences), MOST_BLOCKS)
    totals = np.zeros((blocks, len(tables)))
    np.add.at(totals, rng.permutation(len(influences)) % blocks, influences)
    sides = np.sign(np.arange(blocks) - (blocks - 1) / 2)
    moves = rng.permuted(np.tile(sides, (HALVINGS, 1)), axis=1) @ totals
    moves = np.concatenate([moves, -moves])
    means = np.array([table.mean for table in tables])
    choices = (means + moves).argmin(axis=1)
    return float((means - moves)[np.arange(len(moves)), choices].mean())
