"""`learning_curve`: the folds, fitted on fewer and fewer training rows."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options, Problem
from foldwise.cv.refit import Executor, executing
from foldwise.cv.splits import RowSets, Splits
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import (
    capitalised,
    count,
    each_with_limits,
    number,
    one_line,
    percent,
    with_limits,
)
from foldwise.engines.dispatch import fit_splits
from foldwise.inference.curves import labelled, new_axes
from foldwise.inference.fitting import predictions_of
from foldwise.inference.gaps import difference_limits
from foldwise.inference.influences import Influences, influences_of, influences_of_all
from foldwise.inference.interval import about_estimate, cautions, reported_limits
from foldwise.inference.plan import NO_SETS, Plan, draw_plan
from foldwise.inference.predictions import Predictions, output_of
from foldwise.inference.results import Result
from foldwise.metrics.losses import Loss, Response, RowLoss
from foldwise.metrics.pooling import SplitOutputs
from foldwise.metrics.score import Score
from foldwise.metrics.scoring import one_or_several
from foldwise.seeds import stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FURTHEST = 4
"""A forecast reaches to so many times today's rows, which is as far as it has been validated."""
MOST_HALVINGS = 5
FEWEST_ROWS, FEWEST_GROUPS = 10, 2
SCORED_TRAINING_ROWS = 1000


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Result):
    """The result of `LearningCurve.forecast`.

    Attributes
    ----------
    rows : int
        The rows that the model would be trained on.
    estimate, low, high : float
        The gain over the model fitted to today's rows. It is positive when it is for the better.
    level, methods, warnings, diagnostics
        As for `RiskInterval`.
    """

    rows: int
    estimate: float
    low: float
    high: float
    level: float
    label: str

    def finding(self) -> str:
        gain = with_limits(self.estimate, self.low, self.high, self.level)
        text = f"With {count(self.rows, 'row')}, the forecast gain in {self.label} is {gain}."
        return text if self.low > 0 else f"More rows are not shown to help. {text}"


@dataclass(frozen=True)
class Doubling:
    """The same folds fitted on `half_rows` and on `full_rows`."""

    half: Influences
    full: Influences
    half_rows: int
    full_rows: int

    def forecast(self, rows: float, level: float) -> tuple[float, float, float]:
        """The gain of `rows` over all of today's rows, and its limits."""
        today = self.full.plan.n
        if not isinstance(rows, Real):
            raise TypeError(f"rows must be a number, not {rows!r}")
        if not today <= rows <= FURTHEST * today:
            raise ValueError(
                f"rows must be from today's {today:,} to {FURTHEST * today:,}, not {rows:,}: the "
                f"curve cannot tell what more than {FURTHEST} times as many would give"
            )
        gain, low, high = difference_limits(self.half, self.full, level)
        flat = math.log(rows / today) / math.log(self.full_rows / self.half_rows)
        steep = self._steep_share(today, rows)
        # Two fits differ by luck however near their sizes, so short of a doubling that is added.
        luck = max(1 - math.log2(rows / today), 0)
        return (
            (steep + flat) / 2 * gain,
            min(steep * low, flat * low) - luck * (gain - low),
            max(steep * high, flat * high) + luck * (high - gain),
        )

    def _steep_share(self, today: int, rows: float) -> float:
        """The gain as a share of the last doubling's, if 1/loss is a straight line in 1/rows."""
        ratio = 1.0
        if self.full.range.has_floor and self.full.mean < self.half.mean:
            ratio = self.full.mean / self.half.mean
        step = 1 / self.half_rows - 1 / self.full_rows
        near, far = ((1 / self.full_rows - 1 / size) / step for size in (today, rows))
        return ratio * (far - near) / ((1 + (1 - ratio) * near) * (1 + (1 - ratio) * far))


@dataclass(frozen=True, repr=False, eq=False)
class LearningCurve(Result):
    """The result of `learning_curve`.

    Attributes
    ----------
    table : DataFrame
        For each number of training `rows`, the smallest first: the score on those rows
        (`training`), and on held-out rows (`estimate`, `low`, `high`). The last line is that of
        `risk_interval`.
    level, methods, warnings, diagnostics
        As for `RiskInterval`.
    """

    table: pd.DataFrame
    level: float
    label: str
    _doubling: Doubling | str = field(compare=False)
    """The curve's last step, or else why there is no forecast."""

    def forecast(self, rows: int) -> Forecast:
        """The gain from training on `rows` rows in all, up to four times today's."""
        if isinstance(self._doubling, str):
            raise ValueError(f"there is no forecast: {self._doubling}")
        ends = self._doubling.forecast(rows, self.level)
        methods = (
            f"{self.methods} The gain from {rows:,} rows was forecast from that of the last "
            "doubling, with limits that span curves from log-linear to that of least squares."
        )
        return Forecast(
            rows, *ends, self.level, self.label, methods=methods, diagnostics=self.diagnostics
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the curve on `ax`, or else on a new pyplot figure, and return the axes."""
        from foldwise.display.theme import COLOURS, band, log_x

        axes = new_axes(ax)
        rows, training, *ends = (self.table[name] for name in self.table)
        name = f"held out, with {percent(self.level)} limits"
        band(axes, rows, *ends, color=COLOURS["cv"], marker="o", label=name)
        axes.plot(rows, training, color=COLOURS["train_error"], marker="s", label="training rows")
        log_x(axes, rows)
        return labelled(axes, "training rows", self.label)

    def finding(self) -> str:
        if isinstance(self._doubling, str):
            return f"There is no forecast: {self._doubling}."
        return self.forecast(2 * self._doubling.full.plan.n).finding()

    def cells(self) -> pd.DataFrame:
        heading = f"{capitalised(self.label)} held out ({percent(self.level)} limits)"
        training = [
            "undefined" if pd.isna(each) else number(each) for each in self.table["training"]
        ]
        return pd.DataFrame(
            {
                "Rows": [f"{rows:,}" for rows in self.table["rows"]],
                heading: each_with_limits(self.table),
                "On the training rows": training,
            }
        )


@dataclass(frozen=True)
class Point:
    """Fits to about `rows` training rows, with their outputs on test rows and on their own.

    `training` has the outputs of each fold's fit on its entry of `training_rows`.
    """

    rows: int
    held_out: Predictions
    training: dict[Response, np.ndarray]
    training_rows: RowSets

    def training_scores(self, score: Score) -> np.ndarray:
        """Each fold's score on its own training rows, as the user reads it; NaN if undefined."""
        trained, rows = replace(self.held_out, outputs=self.training), self.training_rows
        values = output_of(trained, score.response, score.threshold)
        weights = np.ones(len(trained.y)) if trained.weights is None else trained.weights
        splits = SplitOutputs(trained.y[rows.rows], values, weights[rows.rows], rows.owners)
        return np.array([score.reported(score.best - value) for value in splits.scores(score)])


def count_halvings(plan: Plan) -> int:
    """How often the training rows can be halved."""
    share = 1 - 1 / plan.k
    room = share * plan.n / FEWEST_ROWS
    if plan.groups is not None:
        room = min(room, share * (plan.groups.max() + 1) / FEWEST_GROUPS)
    return min(max(math.floor(math.log2(room)), 0), MOST_HALVINGS)


def fit_points(
    problem: Problem,
    plan: Plan,
    responses: Sequence[Response],
    seed: int,
    executor: Executor,
) -> Iterator[Point]:
    """The whole plan, and then its folds alone at each halving. Each is fitted as it is reached."""
    folds_alone = replace(plan, sets=NO_SETS)
    for halvings in range(count_halvings(plan) + 1):
        own = folds_alone if halvings else plan
        # Each fit draws its own rows, so that their luck averages out over the folds.
        trains = [
            _part(problem, own, fit, 0.5**halvings, stream(seed, "curve", fit))
            for fit in range(len(own.splits))
        ]
        yield _fit_point(problem, own, responses, trains, executor)


def _part(
    problem: Problem, plan: Plan, fit: int, share: float, rng: np.random.Generator
) -> np.ndarray:
    """A random share of a fit's training rows: of their groups, or else of each class's rows."""
    rows = rng.permutation(plan.splits.training_rows(fit))
    if plan.groups is not None:
        groups = rng.permutation(np.unique(plan.groups[rows]))
        return rows[np.isin(plan.groups[rows], groups[: math.ceil(share * len(groups))])]
    if problem.classes is None:
        return rows[: math.ceil(share * len(rows))]
    by_class = rows[np.argsort(problem.y[rows], kind="stable")]
    step = round(1 / share)
    return rows[np.isin(rows, by_class[rng.integers(step) :: step])]


def _fit_point(
    problem: Problem,
    plan: Plan,
    responses: Sequence[Response],
    trains: list[np.ndarray],
    executor: Executor,
) -> Point:
    tests = [plan.splits.scored[fit] for fit in range(len(trains))]
    seen = [train[: SCORED_TRAINING_ROWS * (fit < plan.k)] for fit, train in enumerate(trains)]
    scored = RowSets.of(map(np.concatenate, zip(tests, seen, strict=True)))
    dropped = RowSets.of(np.delete(np.arange(plan.n), train) for train in trains)
    found = fit_splits(problem, Splits(plan.n, dropped, scored), responses, executor)
    place_in_fit = np.arange(len(scored.rows)) - scored.starts[scored.owners]
    is_test = place_in_fit < plan.splits.scored.sizes[scored.owners]
    held_out = {method: values[is_test] for method, values in found.outputs.items()}
    return Point(
        round(np.mean([len(train) for train in trains[: plan.k]])),
        replace(predictions_of(problem, plan, found), outputs=held_out),
        {method: values[~is_test] for method, values in found.outputs.items()},
        RowSets.of(seen[: plan.k]),
    )


def learning_curve(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    loss: str | Loss | RowLoss | None = None,
    threshold: float | None = None,
    level: float = 0.95,
    k: int | None = None,
    max_fits: int | None = None,
    repeats: int = 1,
    groups: Any = None,
    time: Any = None,
    stratify: bool | None = None,
    random_state: int = 0,
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    cache: str | os.PathLike | None = None,
    progress: bool | None = None,
    pos_label: Any = None,
    independent: bool = False,
) -> Any:
    """The score as the training rows are halved, and a forecast of what more rows would give.

    It makes the fits of `risk_interval`, and k smaller ones at each of up to five halvings.

    Parameters
    ----------
    estimator, X, y, scoring, loss, threshold, level, k, max_fits, repeats, stratify
    random_state, sample_weight, params, n_jobs, cache, progress, pos_label, independent
        As for `risk_interval`. `max_fits` counts the fits at the full size.
    groups : array, optional
        Whole groups are left out, so more rows means more groups.
    time : None
        Rows in time order are refused: fewer of them are also older, or newer.

    Returns
    -------
    LearningCurve or dict
        For a list or dict of scores, a dict of results by name.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> curve = learning_curve(Ridge(alpha=0.1), *load_diabetes(return_X_y=True), scoring="r2")
    >>> curve.table["rows"].tolist()
    [14, 27, 53, 105, 210, 420]
    >>> curve.forecast(884)
    With 884 rows, the forecast gain in R² is 0.023 (95% interval 0.004 to 0.056).
    """
    options = Options.among(locals())
    if time is not None:
        raise ValueError(
            "a learning curve does not apply with time: it could not tell the effect of fewer rows "
            "from that of older ones"
        )
    problem = make_problem(estimator, X, y, options)
    scores, plan = problem.scores(options), draw_plan(problem, options)
    fits = plan.n_fits + count_halvings(plan) * plan.repeats * plan.k
    responses, failure = [score.needs for score in scores.values()], None
    with executing(fits, n_jobs, cache, progress) as executor:
        fitted = fit_points(problem, plan, responses, random_state, executor)
        points = [next(fitted)]
        try:
            points.extend(fitted)
        except ValueError as error:  # The curve ends at the first halving at which the model fails.
            failure = error
    curves = {name: curve_of(points, failure, score, level) for name, score in scores.items()}
    return one_or_several(curves, scoring)


def curve_of(
    fitted: list[Point], failure: ValueError | None, score: Score, level: float
) -> LearningCurve:
    full = fitted[0]
    values = influences_of(full.held_out, score)
    diagnostics, ends = cautions(values, full.held_out), [reported_limits(values, level)]
    try:
        for point in fitted[1:]:
            ends.append(reported_limits(influences_of(point.held_out, score), level))
    except ValueError as error:
        failure = error
    points = fitted[: len(ends)]
    if failure is not None:
        cause = one_line(failure)
        sentence = f"The curve starts at {points[-1].rows:,} rows. With half as many, {cause}."
        diagnostics.append(Diagnostic("curve_cut_short", sentence))
    table = pd.DataFrame(ends, columns=["estimate", "low", "high"])
    table.insert(0, "training", [pd.Series(each.training_scores(score)).mean() for each in points])
    table.insert(0, "rows", [each.rows for each in points])
    halved = "rows" if full.held_out.plan.groups is None else "groups"
    methods = (
        f"{about_estimate(full.held_out, score)} For the learning curve, each fold was refitted on "
        f"a random half, quarter and so on of its training {halved}."
    )
    table, doubling = table.iloc[::-1].reset_index(drop=True), _doubling(points, score)
    return LearningCurve(
        table, level, score.label, doubling, methods=methods, diagnostics=diagnostics
    )


def _doubling(points: list[Point], score: Score) -> Doubling | str:
    if score.target is not None:
        return f"the {score.label} should be near {score.target:g}, so it has no gain"
    if len(points) == 1:
        return "the model was not measured on half of the rows"
    full, half = points[:2]
    models = {"half of the rows": half.held_out, "all rows": _folds_alone(full.held_out)}
    smaller, larger = influences_of_all(models, [score] * 2)
    return Doubling(smaller, larger, half.rows, full.rows)


def _folds_alone(predictions: Predictions) -> Predictions:
    """Without the further fits."""
    plan = predictions.plan
    is_kept = plan.splits.scored.owners % (plan.k + len(plan.sets)) < plan.k
    kept = {method: values[is_kept] for method, values in predictions.outputs.items()}
    return replace(predictions, plan=replace(plan, sets=NO_SETS), outputs=kept)
