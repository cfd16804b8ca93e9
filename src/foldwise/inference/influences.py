"""A score as the mean of one value per row, with what leaving out further folds does to it."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.inference.plan import Plan
from foldwise.inference.predictions import Predictions, held_out
from foldwise.metrics.calibration import Calibration
from foldwise.metrics.general import GeneralScore
from foldwise.metrics.pooling import FoldMean, SplitOutputs, check_pooling
from foldwise.metrics.score import HeldOut, Linearised, MeanLoss, Score

UNSEEN_COST = 0.5
"""What a score from 0 to 1 loses if all rows of a class are ranked, or labelled, at random."""
UNCORRECTED = Diagnostic(
    "pooled_calibration",
    "Calibration from the pooled outputs of one run is biased: with few events, the slope comes "
    "out too low. Further fits correct it; make_plan lists them.",
)


@dataclass(frozen=True)
class Range:
    """Where a mean of losses can lie, and what a row that the sample lacks could do to it.

    Attributes
    ----------
    low, high : float
        The range of the mean.
    error_cost : float
        About what a wrong prediction costs.
    extremes : (float, float) or None
        The lowest and highest value that any row could have, if known.
    is_rate : bool
        Whether the loss comes from errors, which may be so rare that the sample has none.
    has_floor : bool
        Whether the mean is one of losses from 0. If not, it can err as far to either side.
    has_tail : bool
        Whether a single row's loss has no bound of its own.
    """

    low: float = -math.inf
    high: float = math.inf
    error_cost: float = 1.0
    extremes: tuple[float, float] | None = None
    is_rate: bool = False
    has_floor: bool = False
    has_tail: bool = True

    def __sub__(self, other: "Range") -> "Range":
        spans = [each.extremes[1] - each.extremes[0] for each in (self, other) if each.extremes]
        cost = max(self.error_cost, other.error_cost, *spans)
        return Range(self.low - other.high, self.high - other.low, cost, has_tail=self.has_tail)

    def __truediv__(self, unit: float) -> "Range":
        extremes = self.extremes and (self.extremes[0] / unit, self.extremes[1] / unit)
        low, high, cost = self.low / unit, self.high / unit, self.error_cost / unit
        return replace(self, low=low, high=high, error_cost=cost, extremes=extremes)


@dataclass(frozen=True, eq=False)
class Influences:
    """Per-row influence values, laid out as `Plan.entries`. Lower is better in every table.

    For a loss they are the rows' losses. For another score, their mean is its shortfall from the
    best value, which `score.reported` turns into the score.

    Attributes
    ----------
    weights : ndarray or None
        The tested rows' weights, with mean 1.
    blocks : ndarray or None
        If only sets of rows have a value of their own: the set of each row.
    rarest : ndarray or None
        For a score by class whose range has no `extremes`: which rows are of the rarest class.
    is_defined : bool
        False if the mean is a convention for 0/0.
    """

    table: np.ndarray
    plan: Plan
    score: Score
    range: Range = field(default_factory=Range)
    weights: np.ndarray | None = None
    blocks: np.ndarray | None = None
    rarest: np.ndarray | None = None
    is_defined: bool = True
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def units(self) -> np.ndarray | None:
        """The set of rows that each row is in, if sets are what counts as independent."""
        return self.plan.units if self.blocks is None else self.blocks

    @property
    def counted(self) -> np.ndarray:
        """Whether each tested row has any weight."""
        return np.ones(len(self.losses), bool) if self.weights is None else self.weights > 0

    @cached_property
    def losses(self) -> np.ndarray:
        """The k-fold value of each row, averaged over the repeats."""
        return self.table[..., 0].mean(axis=0)

    @cached_property
    def mean(self) -> float:
        """The k-fold estimate of the mean loss, or of a score's shortfall."""
        return float(np.average(self.losses, weights=self.weights))

    @property
    def estimate(self) -> float:
        return self.score.reported(self.mean)

    def __sub__(self, other: "Influences") -> "Influences":
        """How much worse this model is than another, on the same folds, for a loss or a score."""
        if self.plan is not other.plan and self.plan.difference(other.plan):
            raise ValueError("two models can be compared only on the same folds")
        name, label = f"difference in {self.score.name}", f"difference in {self.score.label}"
        as_loss = replace(self.score, best=0.0, is_loss=True, is_root=False)
        return replace(
            self,
            table=self.table - other.table,
            score=replace(as_loss, name=name, label=label),
            range=self.range - other.range,
            is_defined=self.is_defined and other.is_defined,
            diagnostics=(),
        )


def influences_of(predictions: Predictions, score: Score) -> Influences:
    """The influence values of one model."""
    may_pool, doubts = _may_pool(predictions, score)
    return _linearised(predictions, score if may_pool else FoldMean.of(score), doubts)


def influences_of_all(
    models: Mapping[Any, Predictions], scores: Sequence[Score]
) -> list[Influences]:
    """The influence values of models on one plan, each with its form of one score.

    If the outputs of one model may not be pooled, all are scored fold by fold, to be comparable.
    """
    found = []
    for (name, model), score in zip(models.items(), scores, strict=True):
        with naming(name):
            found.append(influences_of(model, score))
    if any(isinstance(each.score, FoldMean) for each in found):
        for place, ((name, model), score) in enumerate(zip(models.items(), scores, strict=True)):
            if not isinstance(found[place].score, FoldMean):
                with naming(name):
                    found[place] = _linearised(model, FoldMean.of(score), [])
    return found


@contextmanager
def naming(name: Any) -> Iterator[None]:
    """Say in an error which candidate it concerns."""
    try:
        yield
    except (ValueError, TypeError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"candidate {name!r}: {error}") from error


def _may_pool(predictions: Predictions, score: Score) -> tuple[bool, list[Diagnostic]]:
    plan = predictions.plan
    if score.corrects_pooling:
        is_biased = not plan.has_further_fits and not plan.is_test_set
        return True, [UNCORRECTED] if is_biased else []
    if score.ranks:
        is_known = plan.has_further_fits or not score.needs_all_pairs
    else:
        is_known = score.pooled is not None
    if is_known or plan.is_test_set:
        return score.ranks or score.pooled is not False or plan.is_test_set, []
    run = held_out(predictions, score.response, score.threshold)[0]
    groups = None if plan.groups is None else plan.groups[plan.rows]
    return check_pooling(score, SplitOutputs(run.y, run.own, run.user_weights, run.fold, groups))


def _linearised(predictions: Predictions, score: Score, doubts: list[Diagnostic]) -> Influences:
    first, *others = runs = held_out(predictions, score.response, score.threshold)
    sample = first.y, first.own, first.user_weights
    general = score.inner if isinstance(score, FoldMean) else score
    if isinstance(general, GeneralScore):
        if general.is_sum(*sample):
            raise ValueError(
                f"{score.name} is a sum over the rows, so it has no value on new rows for an "
                "interval to hold. Divide it by the number of rows, or by their total weight"
            )
        general.value(*sample)  # It refuses a value outside the declared range.
        score = replace(score, by_class=score.by_class and not general.is_mean(*sample))
    linear = score.linearise(first)
    repeats = [linear, *map(score.linearise, others)]
    weights = first.weights if linear.weights is None else linear.weights
    table = np.array([each.table for each in repeats])
    if linear.blocks is not None and others:
        table = _on_first_blocks(repeats, runs)
    has_rarest = score.by_class and linear.extremes is None
    return Influences(
        table,
        predictions.plan,
        score,
        _range(score, first, repeats, has_rarest),
        weights=weights if np.ptp(weights) else None,
        blocks=linear.blocks,
        rarest=_of_rarest_class(first) if has_rarest else None,
        is_defined=all(each.is_defined for each in repeats),
        diagnostics=(*predictions.diagnostics, *doubts, *score.caveats(*sample)),
    )


def _on_first_blocks(repeats: list[Linearised], runs: list[HeldOut]) -> np.ndarray:
    """Each repeat has blocks of its own. So all keep their means, and take the first's spread."""
    own = [each.table[:, 0] for each in repeats]
    means = [
        np.average(losses, weights=run.weights if each.weights is None else each.weights)
        for losses, each, run in zip(own, repeats, runs, strict=True)
    ]
    shifts = own[0] - means[0] + np.array(means)[:, None] - own
    return np.array([each.table for each in repeats]) + shifts[..., None]


def _range(score: Score, run: HeldOut, repeats: list[Linearised], has_rarest: bool) -> Range:
    low, high = score.low, score.high
    if not isinstance(score, MeanLoss):
        ends = [end for each in repeats for end in each.extremes or ()]
        scale = high - low if isinstance(score, GeneralScore) and high - low < math.inf else 1.0
        return Range(
            low,
            high,
            error_cost=scale * (UNSEEN_COST if has_rarest else 1.0),
            extremes=(min(ends), max(ends)) if ends else None,
            is_rate=not has_rarest and scale == high - low,
            has_floor=low == 0,
            # A calibration's influences are skewed by rare events, which its limits allow for.
            has_tail=math.isinf(high) and not isinstance(score, Calibration),
        )
    if score.loss.is_capped:
        # An event that is rarer than 1/n is too rare to add much, whatever it costs.
        least = np.maximum(run.own.min(axis=1), 1 / np.count_nonzero(run.weights))
        cost = float(np.average(-np.log(least), weights=run.weights))
        return Range(low, high, cost, is_rate=True, has_floor=True)
    has_tail = math.isinf(high)
    cost = _cost_of_error(score, run) if has_tail else high - low
    table = np.array([each.table for each in repeats])
    if math.isinf(low) and table.min() >= 0:
        # A user's function states no range, so its values must tell.
        low = 0.0
        if np.isin(table, (0, 1)).all() and max(cost, table.max()) == 1:
            high, cost, has_tail = 1.0, 1.0, False
    return Range(low, high, cost, is_rate=not has_tail, has_floor=low == 0, has_tail=has_tail)


def _cost_of_error(score: MeanLoss, run: HeldOut) -> float:
    """The mean cost of predicting another row's target."""
    order = np.lexsort([run.fold, run.y])
    others = run.y[order[::-1]]
    wrong = others != run.y[order]
    with warnings.catch_warnings(action="ignore"):
        costs = np.abs(score.loss(others, run.own[order], score.classes)[wrong])
    return float(costs.mean() ** (0.5 if score.is_root else 1)) if costs.any() else 1.0


def _of_rarest_class(run: HeldOut) -> np.ndarray:
    classes, sizes = np.unique(run.y[run.weights > 0], return_counts=True)
    return run.y == classes[sizes.argmin()]
