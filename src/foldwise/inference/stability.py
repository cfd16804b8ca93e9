"""`stability`: β_q(n, m) from one data set, with an interval.

The rows are cut into blocks. Each in turn supplies the fresh folds, while the others are the
training sample and supply the deleted rows. That fills a table of moments, by fresh block and by
deleted block, whose mean is unbiased for β_q(n, m)^q.
"""

import math
import warnings
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import check_count
from foldwise.cv.splits import Splits, partition, scored_on
from foldwise.display.wording import number, percent
from foldwise.engines.dispatch import by_engine, evaluate
from foldwise.inference.results import Result
from foldwise.metrics.losses import RowLoss
from foldwise.metrics.score import MeanLoss
from foldwise.seeds import stream
from foldwise.uncertainty import Estimate

MAX_FITS, MOST_CUTS = 400, 100
# What a fast engine does whatever the budget: cuts that delete every row, and fits on halves.
ENGINE_CUTS, ENGINE_HALF_FITS = 2, 120
# A few of the ten blocks carry most of the jackknife's variance, so it has fewer than nine.
MOST_DEGREES_OF_FREEDOM = 5
FEWEST_BLOCKS, MOST_BLOCKS = 3, 10
# Deleting every one of n rows takes n²/10 predictions, so this stops it at 10,000 rows.
MOST_PREDICTIONS = 10_100_000
SMALLEST_HALF, MOST_DROPS, MOST_PAIRS = 10, 11, 100


@dataclass(frozen=True, repr=False, eq=False)
class Stability(Result):
    """The result of `stability`. It prints as a sentence.

    Attributes
    ----------
    beta : float
        The estimate of β_q(n, m), in the units of the loss.
    low, high : float
        An interval for β at the confidence `level`. It reaches further above `beta` than below.
    stderr : float
        The standard error of `beta` over data sets like this one. If no loss changed, `beta` is 0
        and twice `stderr` is the largest β that could have gone unseen, at 95% confidence.
    n : int
        The training size that `beta` speaks of: the rows left when a block is set aside as fresh
        ones. With `groups` the blocks differ in size, and this is the mean.
    m, q, level
        As given.
    n_fits : int
        The number of models fitted, a fast engine's included.
    rows_deleted : int
        The number of different rows that were deleted.
    warnings, diagnostics : list
        Signs that the rows are not independent, as for `RiskInterval`.
    """

    beta: float
    stderr: float
    n: int
    n_fits: int
    low: float
    high: float
    level: float
    m: int
    q: float
    rows_deleted: int

    def finding(self) -> str:
        dropping = f"Dropping {self.m:,} of {self.n:,} training rows"
        level = percent(self.level)
        if self.beta == 0:
            return (
                f"{dropping} changed no loss on fresh rows: beta (q = {self.q:g}) is at most "
                f"{number(self.high, 2)}, at {level} confidence. Other samples may be much less "
                "stable."
            )
        fresh = "the loss on a fresh row" if self.m == 1 else f"the mean loss on {self.m:,} others"
        return (
            f"{dropping} changes {fresh} by beta = {number(self.beta, 2)} "
            f"(q = {self.q:g}; {level} interval {number(self.low, 2)} to {number(self.high, 2)})."
        )


def stability(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    m: int = 1,
    q: float = 2,
    level: float = 0.95,
    loss: str | RowLoss | None = None,
    groups: Any = None,
    max_fits: int = MAX_FITS,
    every_row: bool | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    scoring: Any = None,
    pos_label: Any = None,
    independent: bool = False,
) -> Stability:
    """Estimate how much the loss on fresh rows changes when m training rows are dropped.

    This is β_q(n, m) of Abou-Moustafa and Szepesvári (2017), Definition 1: the L_q norm of the
    change in mean loss on m fresh rows. Some rows must play the fresh ones, so n is about nine
    tenths of the data; it is less if m is over a tenth, or `max_fits` under 100.

    Parameters
    ----------
    estimator, X, y, loss, scoring, level, random_state, n_jobs, pos_label, independent
        As for `risk_interval`, but a score must be a mean of a loss per row, or the root of one.
    m : int
        The number of rows dropped, at most a third of the data.
    q : float
        The order of the norm, at least 1. A higher order rests on rarer events.
    groups : array, optional
        Fresh rows then come from groups that the model has not seen, and the interval treats
        groups as the independent units. What is dropped is still m rows.
    max_fits : int
        The most models to refit, at least 9. Raise it if the interval is wide. At 100 or less,
        `stderr` is too small for a very unstable learner, such as a fully grown tree.
    every_row : bool, optional
        Whether a fast engine, if the estimator has one, deletes every row, up to 10,000, even
        where that exceeds `max_fits`. By default it does, unless `max_fits` is set below 400.

    Examples
    --------
    The mean of n values of variance 1 has β₂(n, 1) close to 2/n.

    >>> from sklearn.linear_model import Ridge
    >>> y = np.random.default_rng(0).normal(size=200)
    >>> result = stability(Ridge(), np.zeros((200, 1)), y)
    >>> result.n, result.low < 2 / result.n < result.high
    (180, True)
    """
    options = Options.among(locals())
    check_count("m", m, 1)
    check_count("max_fits", max_fits, FEWEST_BLOCKS**2)
    if isinstance(q, bool) or not isinstance(q, Real):
        raise TypeError(f"q must be a number, not {q!r}")
    if not 1 <= float(q) < math.inf:
        raise ValueError(f"q must be finite and at least 1, not {q}")
    problem = make_problem(estimator, X, y, options)
    score = problem.one_score(options)
    if not isinstance(score, MeanLoss):
        raise ValueError(
            f"stability is about the loss on single rows, and {score.name} is no mean of such a "
            "loss. Use accuracy or the Brier score for classes, or an error for numbers"
        )
    problem = replace(problem, loss=score.loss)
    rng = stream(random_state, "stability")
    blocks = shuffled_blocks(problem, m, max_fits, rng)
    is_allowed = max_fits >= MAX_FITS if every_row is None else every_row
    rows, splits = blocks.splits(0, 1)
    is_fast = is_allowed and by_engine(problem.on_rows(rows), splits) is not None
    cuts = _cuts(problem, blocks, max_fits, is_fast, rng, n_jobs)
    n_fits = sum(cut.n_fits for cut in cuts)
    if any(cut.largest_change for cut in cuts):
        beta, stderr = _pool(cuts, q)
        spare = max(min(max_fits - n_fits, n_fits // 2), ENGINE_HALF_FITS if is_fast else 0)
        between, spent = relative_variance(problem, m, q, spare, rng, n_jobs)
        # The two errors overlap, and each misses something, so the larger stands.
        stderr, n_fits = max(stderr, beta * math.sqrt(between) / q), n_fits + spent
        found = _with_limits(beta, stderr, q, level, len(blocks))
    else:
        found = _unseen(problem, cuts, m, q, level)
    found = replace(found, high=min(found.high, problem.loss.high - problem.loss.low))
    if score.is_root:
        found = _as_root(found, sum(cut.mean_loss for cut in cuts) / len(cuts))
    n = round(sum(cut.training_size for cut in cuts) / len(cuts))
    methods = (
        f"With foldwise we measured stability: the {q:g}-norm of the change in held-out loss when "
        f"{m:,} of {n:,} training rows are dropped. It rests on {n_fits:,} fits, and its "
        f"{percent(level)} interval allows for the sampling of rows."
    )
    return Stability(
        beta=found.value,
        stderr=found.stderr,
        n=n,
        n_fits=n_fits,
        low=found.low,
        high=found.high,
        level=level,
        m=m,
        q=q,
        rows_deleted=len(np.unique(np.concatenate([cut.deleted for cut in cuts]))),
        methods=methods,
        diagnostics=problem.diagnostics,
    )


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


def shuffled_blocks(problem: Problem, m: int, max_fits: int, rng: np.random.Generator) -> Blocks:
    """As many blocks of at least m rows as the fits allow; k blocks need k² fits."""
    rows, groups = len(problem.y), problem.groups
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


def relative_variance(
    problem: Problem, m: int, q: float, max_fits: int, rng: np.random.Generator, n_jobs: int | None
) -> tuple[float, int]:
    """The variance of β^q given the data set, over its squared mean; and the fits spent.

    Some samples give a shakier tree than others, which fits that share most of their rows cannot
    show. So the rows are cut into disjoint halves.

    Each half trains while the other supplies the fresh folds. The variance is taken to halve when
    the rows double. It is 0 where there are too few rows or fits to measure it.
    """
    tables, n_fits, groups = [], 0, problem.groups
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


def _as_root(change: Estimate, mean_loss: float) -> Estimate:
    """A small change in a mean squared error, as the change in its root."""
    ends = np.array([change.value, change.stderr, change.low, change.high])
    return Estimate(*(ends / (2 * math.sqrt(mean_loss)) if mean_loss else np.sqrt(ends)).tolist())


def _cuts(
    problem: Problem,
    blocks: Blocks,
    max_fits: int,
    every_row: bool,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> list[Cut]:
    """Delete rows from `blocks`, and from fresh cuts while the fits last."""
    rows, cuts = len(problem.y), list[Cut]()
    # The last quarter of the fits is kept for the halves.
    budget = max(max_fits * 3 // 4, min(max_fits, MOST_BLOCKS**2))
    while len(cuts) < MOST_CUTS:
        drops = blocks.drops_within(budget - sum(cut.n_fits for cut in cuts))
        if every_row and len(cuts) < ENGINE_CUTS:
            drops = max(blocks.drops_within(budget), blocks.drops_for_every_row())
        if drops < 1:
            break
        cuts.append(delete(problem, blocks, drops, n_jobs))
        if len(blocks) == rows:
            break
        blocks = shuffled_blocks(problem, blocks.m, max_fits, rng)
    return cuts


def _pool(cuts: list[Cut], q: float) -> tuple[float, float]:
    """β and its standard error from all cuts.

    Averaging over cuts removes the variance between them, and leaves what is due to the data.
    """
    scale = max(cut.largest_change for cut in cuts)
    moments, variances = np.transpose([cut.moment(q, scale) for cut in cuts])
    variance = max(variances.mean() - moments.var(), variances.mean() / len(cuts))
    beta = scale * moments.mean() ** (1 / q)
    return float(beta), float(beta * math.sqrt(variance) / (q * moments.mean()))


def _with_limits(beta: float, stderr: float, q: float, level: float, blocks: int) -> Estimate:
    """Limits for β^q, a mean of rare and skewed terms, and then their q-th roots.

    The upper limit is symmetric on the log scale, since a low estimate comes with a low standard
    error. That would keep the lower limit too far from 0 after one lucky event, so it is a quantile
    of the gamma law with the same mean and variance, as for a Poisson count.
    """
    if stderr == 0:
        return Estimate(beta, 0.0, beta, beta)
    t = special.stdtrit(min(blocks - 1, MOST_DEGREES_OF_FREEDOM), (1 + level) / 2)
    count = (beta / (q * stderr)) ** 2
    low = beta * (special.gammaincinv(count, special.ndtr(-t)) / count) ** (1 / q)
    with np.errstate(over="ignore"):
        high = beta * np.exp(t * stderr / beta)
    return Estimate(beta, stderr, float(low), float(high))


def _unseen(problem: Problem, cuts: list[Cut], m: int, q: float, level: float) -> Estimate:
    """What could have gone unseen where no loss changed, by the rule of three.

    A share of deletions above −ln(1 − level)/tried would have shown, and each could change every
    loss by its whole range. But the deletions share one sample, and other samples may lie on the
    edge of a decision: of those for a majority vote, just under 1/(2√tried) do. For an unbounded
    loss, the largest one seen stands in for the range, and if that is 0, the largest cost of
    predicting another row's target.
    """
    tried = min(sum(cut.n_deletions for cut in cuts), len(problem.y) // m, problem.n_units)
    span = problem.loss.high - problem.loss.low
    if math.isinf(span):
        span = max(cut.largest_loss for cut in cuts) or _cost_of_error(problem)

    def limit(expected_count: float) -> float:
        share = max(expected_count / tried, 0.5 / math.sqrt(tried))
        return span * min(share, 1) ** (1 / q)

    return Estimate(0.0, limit(3) / 2, 0.0, limit(-math.log(1 - level)))


def _cost_of_error(problem: Problem) -> float:
    if problem.loss.response != "predict":
        return math.inf
    ordered = np.sort(problem.y)
    return float(np.abs(problem.loss(ordered, ordered[::-1])).max())
