"""The winner's score with the choosing allowed for.

The best of several estimates is too good, since the winner was partly lucky. Two estimates of that
*optimism* need no further fits. Nested cross-validation is nearly unbiased but noisy. Choosing on
half of the rows is steadier, but blind to the dependence between folds. Their mean is used,
or the second alone where not every pair of folds was left out.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldwise.inference.gaps import influence_matrix
from foldwise.inference.influences import Influences
from foldwise.inference.limits import limits

HALVINGS = 500
MOST_BLOCKS = 200
"""More units than this are halved in so many random blocks, which keeps the cost down."""
LUCK_TAIL = 0.05
"""The chance that any candidate is luckier than the most optimism that is believed."""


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
