"""An interval as a result, with the reasons to doubt it and the sentences for a paper."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

import numpy as np

from foldwise.diagnostics import over_time
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import count, listing, percent, with_limits
from foldwise.inference.influences import Influences
from foldwise.inference.limits import (
    beyond_the_largest,
    has_one_of_a_class,
    limits,
    periods_worth,
    unit_shares,
)
from foldwise.inference.plan import Plan
from foldwise.inference.predictions import Predictions, held_out
from foldwise.inference.results import Result
from foldwise.metrics.losses import squared
from foldwise.metrics.means import Explained
from foldwise.metrics.score import MeanLoss, Score

NameRows = Callable[[np.ndarray], tuple[str, tuple[int, ...]]]
WILD = 100
"""A row is wild if its loss is so many times further out than those of 19 rows in 20."""
FEWEST_UNITS = 5
NAMED_ROWS = 5
LONG_SPELLS = 1 / 3
"""Periods that are worth less than this are the main reason for an interval's width."""
_VERSION = version("foldwise")


@dataclass(frozen=True, repr=False, eq=False)
class RiskInterval(Result):
    """The result of `risk_interval`.

    Attributes
    ----------
    estimate : float
        The k-fold estimate, as `cross_validate` gives it for the same k and `random_state`. That of
        a ranking score, such as AUC, differs: it compares rows across folds too.
    low, high : float
        The ends of the interval, which need not be symmetric about the estimate. An end that the
        data cannot support is that of the score's range, or infinite, and a warning says why.
    level : float
        The nominal coverage.
    n_fits : int
        The number of models behind the interval.
    losses : ndarray
        The k-fold loss of each tested row, in row order. For a score, it is the score's shortfall
        from its best value plus the row's influence on that, so the worst rows are the highest.
        For an uncommon or custom scorer, blocks of rows share one value.
    rows : ndarray
        The tested rows: all of them, unless `time` was given.
    name : str
        The loss or score.
    method : str
        The engine that ran; ``"refit"`` is the general one. For outputs made elsewhere, it is
        ``"collected"``, or ``"fixed"`` for a test set.
    why_refitted : str or None
        Why no fast engine ran.
    methods : str
        How the interval was made, in sentences for a paper's methods section.
    warnings : list of str
        Reasons to doubt the interval, as sentences; empty when all is well.
    diagnostics : list of Diagnostic
        The same reasons, each with a `code` and its `rows`.
    """

    estimate: float
    low: float
    high: float
    level: float
    n_fits: int
    losses: np.ndarray
    rows: np.ndarray | None = None
    name: str = "loss"
    method: str = "refit"
    why_refitted: str | None = None
    label: str = "loss"

    def with_limits(self, level: bool = False) -> str:
        """The estimate and its limits as text, optionally with their level."""
        return with_limits(self.estimate, self.low, self.high, self.level if level else None)

    def finding(self) -> str:
        text = self.with_limits(level=True)
        if self.n_fits:
            text = f"{text.removesuffix(')')}; {count(self.n_fits, 'fit')})"
        return f"The {self.label} is {text}."


def reported_limits(values: Influences, level: float) -> tuple[float, float, float]:
    """The estimate and its limits as the user reads them. For ``a - b``: how much worse a is."""
    low, high = sorted(map(values.score.reported, limits(values, level)))
    return values.estimate, low, high


def interval(values: Influences, predictions: Predictions, level: float) -> RiskInterval:
    """The interval for one model's risk or score, from the influence values of its outputs."""
    diagnostics = cautions(values, predictions)
    return RiskInterval(
        *reported_limits(values, level),
        level=level,
        n_fits=predictions.n_fits,
        losses=values.losses,
        rows=values.plan.rows,
        name=values.score.name,
        method=predictions.method,
        why_refitted=predictions.why_refitted,
        diagnostics=diagnostics,
        label=values.score.label,
        methods=f"{about_estimate(predictions, values.score)} {about_limits(values.plan, level)}",
    )


def cautions(values: Influences, predictions: Predictions) -> list[Diagnostic]:
    plan, n, counted = values.plan, len(values.losses), values.counted
    name_rows = partial(_name_rows, values, predictions)
    found = [*values.diagnostics, *_missing_limits(values, name_rows)]
    if values.range.has_tail and not values.range.is_rate:
        table = values.table
        if isinstance(values.score, Explained):  # One wild error inflates every row's influence.
            runs = held_out(predictions, "predict")
            table = np.array([squared(run.y[:, None], run.predictions) for run in runs])
        distances = np.abs(table - np.median(table[0, counted, 0])).max(axis=(0, 2))
        found += wild_rows(distances[counted], name_rows)
    if plan.units is not None or values.weights is not None:
        unit = "period" if plan.in_time_order else "row" if plan.units is None else "group"
        found += few_units(unit_shares(n, plan.units, values.weights), unit)
    if plan.in_time_order:
        weights = np.ones(n) if values.weights is None else values.weights
        found += _over_time(values, predictions, weights)
    return found


def wild_rows(distances: np.ndarray, name_rows: NameRows) -> Iterator[Diagnostic]:
    """`distances` is each row's furthest loss from the median, in any fit: two wild rows hide
    each other, until a fit drops both."""
    usual = np.quantile(distances, 0.95, method="lower")
    wild = int(np.count_nonzero(distances > WILD * usual))
    if usual and wild:
        phrase, rows = name_rows(np.argsort(-distances, kind="stable")[:wild])
        yield Diagnostic(
            "wild_rows",
            f"The loss of {phrase} is over {WILD} times as far out as is usual, and dominates the "
            "interval. Look there for a typing error, or for a code such as -999 that stands for "
            "a missing value.",
            rows,
        )


def few_units(shares: np.ndarray, unit: str) -> Iterator[Diagnostic]:
    """`shares` is each independent unit's share of the weight."""
    effective = 1 / (shares @ shares)
    if effective < FEWEST_UNITS - 1e-9:
        yield Diagnostic(
            "few_units",
            f"One {unit} holds {shares.max():.0%} of the weight, so the data are worth only about "
            f"{effective:.1f} independent {unit}s, and the interval is rough. More {unit}s would "
            "help, or more even weights in sample_weight.",
        )


def _missing_limits(values: Influences, name_rows: NameRows) -> Iterator[Diagnostic]:
    """Why the data cannot support a limit, or only a distant one."""
    name = values.score.label
    if has_one_of_a_class(values):
        yield Diagnostic(
            "small_class",
            f"The {name} rests on a class with a single tested row, so it could be anything. It "
            "needs more rows of that class.",
        )
    elif values.plan.in_time_order and periods_worth(values) < LONG_SPELLS:
        yield Diagnostic(
            "dependence",
            "Errors come in spells that are nearly as long as the series, which makes the interval "
            "wide. A longer series helps, and so do features that carry the recent past.",
        )
    if math.isinf(beyond_the_largest(values)):
        phrase, rows = name_rows(np.argsort(-values.losses[values.counted], kind="stable")[:3])
        yield Diagnostic(
            "heavy_tail",
            f"The largest losses, led by {phrase}, grow so fast that their mean may be infinite, "
            f"so the {name} has no limit on the worse side. Score the absolute error, or model "
            "the logarithm of the target.",
            rows,
        )


def _over_time(
    values: Influences, predictions: Predictions, weights: np.ndarray
) -> Iterator[Diagnostic]:
    plan = values.plan
    # Rows of one block or group are alike by construction, so only periods can be compared.
    periods = np.asarray(plan.units)
    times = np.asarray(plan.times)[plan.rows] if plan.groups is None else periods
    if predictions.classes is None and not isinstance(values.score, MeanLoss):
        (run,) = held_out(predictions, "predict")
        return over_time.in_errors(run.y, run.own, weights, times)
    return over_time.in_losses(values.losses, weights, times if values.blocks is None else periods)


def _name_rows(
    values: Influences, predictions: Predictions, worst: np.ndarray
) -> tuple[str, tuple[int, ...]]:
    if values.blocks is not None and values.blocks.max() + 1 < len(values.blocks):
        return "some rows (a loss per row, in place of this score, would name them)", ()
    rows = values.plan.rows[values.counted][worst]
    names = rows if predictions.row_names is None else predictions.row_names[rows]
    noun = "rows" if len(rows) > 1 else "row"
    return f"{noun} {listing(names, NAMED_ROWS, quoted=False)}", tuple(rows.tolist())


def about_estimate(predictions: Predictions, score: Score, of: str = "") -> str:
    """How a score was estimated. `of` says whose it is, as in " of 3 models"."""
    plan, weighted = predictions.plan, "" if predictions.weights is None else "weighted "
    rows = count(plan.n, "row")
    if plan.n_distinct is not None:
        rows = count(plan.n_distinct, "row")
    elif plan.groups is not None:
        rows += f" in {count(plan.groups.max() + 1, 'group')}"
    how = f"on a test set of {rows}" if plan.is_test_set else f"on {rows} by {about_folds(plan)}"
    notes = [each.sentence for each in predictions.diagnostics if each.is_note]
    return " ".join([f"We estimated the {weighted}{score.label}{of} {how}.", *notes])


def about_limits(plan: Plan, level: float, subject: str = "interval") -> str:
    """What the limits allow for. `subject` is their name in the sentence."""
    is_by_row = plan.groups is None or plan.overlaps
    units = "periods" if plan.in_time_order else "rows" if is_by_row else "groups"
    effects, caveat = [f"for the sampling of {units}"], ""
    if plan.in_time_order:
        effects.append("for spells and trends in the losses up to the end of the series")
    if plan.is_test_set:
        caveat = (
            " The model was held fixed, and we assumed that it had never seen these rows, in "
            "training or in tuning."
        )
    elif not plan.has_further_fits:
        effects.append("for the overlap of the training sets")
        caveat = (
            " No further fits measured that overlap's effect, so Nadeau and Bengio's correction "
            "stands in for it."
        )
    elif plan.in_time_order:
        effects.append("for the smaller training sets of the earlier fits")
    else:
        effects += ["for the smaller training sets", "for the correlation between folds"]
        each = " in each repeat" if plan.repeats > 1 else ""
        caveat = f" The last two were measured by {plan.further_fits}{each}."
    allows = "allows" if subject == "interval" else "allow"
    return (
        f"The {percent(level)} {subject} (foldwise {_VERSION}) {allows} "
        f"{listing(effects, quoted=False)}.{caveat}"
    )


def about_folds(plan: Plan) -> str:
    if plan.overlaps:
        return f"{plan.n:,} held-out predictions from {plan.k} overlapping splits"
    grouped = "" if plan.groups is None else ", with no group on both sides of a split"
    if plan.in_time_order:
        gap = "" if plan.gap is None else f", after a gap of {plan.gap}"
        return (
            f"testing {plan.k} successive periods on models trained on earlier rows{gap}{grouped}"
        )
    repeats = f", repeated {plan.repeats} times" if plan.repeats > 1 else ""
    return f"{'stratified ' * plan.stratified}{plan.k}-fold cross-validation{repeats}{grouped}"
