"""`choose_k`: the number of folds and of repeats, from a pilot cross-validation.

Besides the sampling error, which no plan removes, a k-fold estimate has a bias, which more folds
remove, and noise from the shuffle, which repeats remove. The pilot measures both.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import check_count, group_numbers
from foldwise.cv.splits import hold_out, partition
from foldwise.display.wording import count
from foldwise.engines.dispatch import evaluate
from foldwise.inference.limits import sampling_variance
from foldwise.inference.results import Result
from foldwise.metrics.general import GeneralScore
from foldwise.metrics.losses import RowLoss
from foldwise.metrics.score import HeldOut, MeanLoss, Score
from foldwise.seeds import stream
from foldwise.uncertainty import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FITS = 100
# The three plans, as (folds, repeats).
USUAL, MORE_REPEATS, MORE_FOLDS = (10, 1), (5, 10), (25, 2)
# The bias of ten folds that is allowed, in standard errors. It adds 2% to the RMSE, and the bias
# of five folds, which is over twice as large, would cancel what their repeats gain.
BIAS_LIMIT = 0.2
# The share of the losses' variance that the shuffle may cause. It adds 3% to the RMSE.
SHUFFLE_LIMIT = 0.06
# Shuffles by k. The full pilot repeats these as far as the fits allow.
SMALL_ROUND = {2: 2, 5: 2}
ROUND = {2: 3, 3: 3, 5: 3, 10: 2}


class RepeatedFolds(BaseCrossValidator):
    """k shuffled folds, drawn `repeats` times. Unlike `RepeatedKFold`, it keeps groups whole.

    Every call of `split` gives the same folds. `groups` serve the calls that name none.

    >>> splitter = RepeatedFolds(2, repeats=3, groups=["a", "a", "b"])
    >>> sorted(test.tolist() for _, test in splitter.split(np.zeros((3, 1))))
    [[0, 1], [0, 1], [0, 1], [2], [2], [2]]
    """

    # With metadata routing on, this is how a splitter asks scikit-learn for the groups.
    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, k: int, repeats: int = 1, random_state: int = 0, groups: Any = None) -> None:
        self.k = k
        self.repeats = repeats
        self.random_state = random_state
        self.groups = groups

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of fits."""
        return self.k * self.repeats

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The training rows and the test rows of each fit."""
        n = X.shape[0] if hasattr(X, "shape") else len(X)
        if groups is None and self.groups is not None:
            if len(self.groups) != n:
                raise ValueError(
                    f"this splitter knows the groups of {len(self.groups)} rows, but X has {n}: "
                    "pass groups"
                )
            groups = self.groups
        numbers, rng = group_numbers(groups, n), stream(self.random_state, "folds")
        for _ in range(self.repeats):
            for test in partition(n, self.k, rng, numbers):
                yield np.delete(np.arange(n), test), test

    def __repr__(self) -> str:
        grouped = "" if self.groups is None else ", groups=..."
        return (
            f"RepeatedFolds(k={self.k}, repeats={self.repeats}, "
            f"random_state={self.random_state}{grouped})"
        )


@dataclass(frozen=True, repr=False, eq=False)
class Choice(Result):
    """The result of `choose_k`. It prints as the advice and its reason.

    Attributes
    ----------
    k, repeats : int
        The number of folds, and how many shuffles to average. Their product is at most 50.
    cv : splitter
        That plan, for the `cv` argument of scikit-learn or `cross_validate`. It keeps groups whole:
        those passed to it, or else those that `choose_k` was given, row for row.
    reason : str
        Why, in one sentence.
    n_fits : int
        The fits that the choice took.
    table : DataFrame
        A row per `k` of the pilot, and for the advised one: the `estimate`, averaged over shuffles;
        its `bias` against leave-one-out; the sampling error `stderr`, s/√n; and `shuffle_share`,
        the share of the losses' variance that is due to the shuffle. Where `measured` is false,
        the row is extrapolated from smaller k, and has no `shuffle_share`.
    warnings, diagnostics : list
        Signs that the rows are not independent, as for `RiskInterval`.
    """

    k: int
    n_fits: int
    table: pd.DataFrame = field(compare=False)
    repeats: int
    cv: RepeatedFolds = field(compare=False)
    reason: str

    def finding(self) -> str:
        times = "once" if self.repeats == 1 else f"repeated {self.repeats} times"
        return f"Use {self.k} folds, {times}. {self.reason}"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the table on `ax`, or else on a new pyplot figure, and return the axes."""
        from foldwise.display.forest import forest

        table = self.table
        return forest(
            table["k"].astype(str) + np.where(table["measured"], " folds", " folds, extrapolated"),
            table[["estimate"]].to_numpy() + np.outer(table["stderr"], [0, -1, 1]),
            (table["k"] == self.k).to_numpy(),
            legend=("advised", "other"),
            lines={},
            label="estimate, with one standard error",
            axes=ax,
        )


def choose_k(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    loss: str | RowLoss | None = None,
    max_fits: int = MAX_FITS,
    groups: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    scoring: Any = None,
    pos_label: Any = None,
    independent: bool = False,
) -> Choice:
    """Choose the folds and repeats whose estimate should come nearest to the model's risk.

    The advice is 25 folds × 2 if the learning curve is steep enough to bias ten folds, else
    5 folds × 10 if the shuffle adds noise, and else one run of 10 folds. No k exceeds the number
    of rows, or groups.

    Parameters
    ----------
    estimator, X, y, loss, scoring, n_jobs, pos_label, independent
        As for `risk_interval`, but with one common score at most, such as ``"f1"`` or ``"r2"``.
    max_fits : int
        The most fits to spend on choosing, at least 14. A plainly stable learner takes at most 24.
        With more fits the advice depends less on `random_state`.
    groups : array, optional
        Rows of one group stay in one fold, in the pilot and in the advised splitter.
    random_state : int
        Seeds the pilot, the advised splitter, and whatever is unseeded in the estimator.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from sklearn.model_selection import cross_val_score
    >>> data = np.random.default_rng(0).normal(size=(100, 51))
    >>> X, y = data[:, :50], data[:, 50]
    >>> choose_k(Ridge(), X[:, :2], y).cv
    RepeatedFolds(k=10, repeats=1, random_state=0)
    >>> choice = choose_k(Ridge(), X, y)
    >>> choice.k, choice.repeats, len(cross_val_score(Ridge(), X, y, cv=choice.cv))
    (25, 2, 50)
    """
    options = Options.among(locals())
    problem = make_problem(estimator, X, y, options)
    score = problem.one_score(options)
    if isinstance(score, GeneralScore):
        raise ValueError(
            f"choosing k needs each row's effect on the score, which {score.name} does not give: "
            "use a loss, or a common score such as 'f1', 'roc_auc' or 'r2'"
        )
    return choose(problem, max_fits, random_state, n_jobs, score)


def choose(
    problem: Problem,
    max_fits: int,
    seed: int,
    n_jobs: int | None = None,
    score: Score | None = None,
) -> Choice:
    """`choose_k` for checked inputs."""
    check_count("max_fits", max_fits, FEWEST_FITS)
    pilot = Pilot(problem, score or MeanLoss.of(problem.loss, problem.classes), seed, n_jobs)
    unit = "row" if problem.groups is None else "group"
    if pilot.units < 3:
        raise ValueError(f"choosing k needs at least 3 {unit}s, not {pilot.units}")
    pilot.extend({2: 2, max(full_pilot(max_fits)): 2})  # Two shuffles at each end come first.
    if pilot.units > USUAL[0] and not _is_plainly_stable(pilot):
        pilot.extend(full_pilot(max_fits))
    (k, repeats), reason = _advise(pilot, unit)
    if k >= pilot.units:
        k, repeats = pilot.units, 1
    cv = RepeatedFolds(k, repeats, seed, problem.groups)
    methods = (
        f"We chose {k} folds and {count(repeats, 'shuffle')} with foldwise, from a pilot of "
        f"{count(pilot.n_fits, 'fit')}. It weighs the bias from smaller training sets, and the "
        "noise of the shuffle, against the sampling error."
    )
    table, found = pilot.table(k), problem.diagnostics
    return Choice(k, pilot.n_fits, table, repeats, cv, reason, methods=methods, diagnostics=found)


def _is_plainly_stable(pilot: "Pilot") -> bool:
    """Whether the bias and the shuffle's deviation are both under half of their limits."""
    run, bias = pilot.largest, pilot.bias(USUAL[0], pilot.runs[0])
    return abs(bias.value) <= BIAS_LIMIT / 2 * run.stderr and run.shuffle_share <= SHUFFLE_LIMIT / 4


def _advise(pilot: "Pilot", unit: str) -> tuple[tuple[int, int], str]:
    """The plan, and the reason for it."""
    run = pilot.largest
    if pilot.units <= USUAL[0]:
        return USUAL, (
            f"With only {pilot.units} {unit}s, leaving out one at a time is cheap and needs no "
            "shuffle."
        )
    if run.stderr == 0:
        return USUAL, f"Every {unit} had the same loss, so more fits have nothing to improve."
    # A learning curve with a peak hides its slope from some k, so any one of them may show it.
    for smaller in pilot.runs[:-1]:
        bias = pilot.bias(USUAL[0], smaller)
        if bias.value - bias.stderr > BIAS_LIMIT * run.stderr:
            gap = (smaller.estimate - run.estimate) / run.stderr
            return MORE_FOLDS, (
                f"The model still gains from more rows (its loss with {smaller.k} folds is "
                f"{gap:.1f} standard errors above that with {run.k}), so few folds would overstate "
                "its risk."
            )
    share = "under 1%" if run.shuffle_share < 0.01 else f"{run.shuffle_share:.0%}"
    if run.shuffle_share > SHUFFLE_LIMIT:
        return MORE_REPEATS, (
            f"The shuffle causes {share} of the losses' variance, which repeats average out, "
            "and the pilot shows no clear gain from more folds."
        )
    return USUAL, (
        f"The shuffle causes {share} of the losses' variance and the pilot shows no clear "
        "gain from more folds, so more fits would buy little."
    )


def _cost(shuffles: dict[int, int]) -> int:
    return sum(k * count for k, count in shuffles.items())


FEWEST_FITS = _cost(SMALL_ROUND)


def full_pilot(max_fits: int) -> dict[int, int]:
    """The number of shuffles at each k.

    >>> full_pilot(100), full_pilot(30)
    ({2: 6, 3: 6, 5: 6, 10: 4}, {2: 4, 5: 4})
    """
    shuffles = ROUND if max_fits >= _cost(ROUND) else SMALL_ROUND
    return {k: count * max_fits // _cost(shuffles) for k, count in shuffles.items()}


@dataclass(frozen=True)
class PilotRun:
    """Several shuffles into k folds.

    `stderr` is the sampling error s/√n of one shuffle's estimate. `shuffle_share` is the part of
    its square that comes from a row's loss differing between shuffles.
    """

    k: int
    shuffles: int
    estimate: float
    stderr: float
    shuffle_share: float

    @property
    def shuffle_variance(self) -> float:
        """What the shuffles leave in the variance of `estimate`, were the rows independent."""
        return self.shuffle_share * self.stderr**2 / self.shuffles


class Pilot:
    """The losses seen so far, and the learning curve that they imply."""

    def __init__(self, problem: Problem, score: Score, seed: int, n_jobs: int | None) -> None:
        self.units = problem.n_units
        self.n_fits = 0
        self.runs: list[PilotRun] = []
        self._problem, self._score, self._n_jobs = problem, score, n_jobs
        self._rng = stream(seed, "choose_k")
        self._losses: dict[int, list[np.ndarray]] = {}

    def extend(self, shuffles: dict[int, int]) -> None:
        """Cross-validate until each k has so many shuffles. Leave-one-out needs only one."""
        n = len(self._problem.y)
        wanted = {
            min(k, self.units): count if k < self.units else 1 for k, count in shuffles.items()
        }
        ks = [k for k, count in wanted.items() for _ in range(count - len(self._losses.get(k, [])))]
        if not ks:
            return
        splits = hold_out(
            n, [fold for k in ks for fold in partition(n, k, self._rng, self._problem.groups)]
        )
        problem = self._problem.with_response(self._score.response)
        outputs = evaluate(problem, splits, self._n_jobs).predictions
        entries = splits.scored.rows.reshape(-1, n).argsort() + n * np.arange(len(ks))[:, None]
        folds = splits.scored.owners[entries]
        for k, own, fold in zip(ks, outputs[entries], folds, strict=True):
            held_out = HeldOut(self._problem.y, own[:, None], fold - fold.min(), np.ones(n))
            self._losses.setdefault(k, []).append(self._score.linearise(held_out).table[:, 0])
        self.n_fits += len(splits)
        self.runs = [self._run(k) for k in sorted(self._losses)]

    @property
    def largest(self) -> PilotRun:
        return self.runs[-1]

    def bias(self, k: int, through: PilotRun) -> Estimate:
        """The excess of the k-fold estimate over leave-one-out, with its error from the shuffles.

        It is read off the line in 1/(k − 1) from the run `through` to the largest. That is exact
        for a risk of a + b/size: k folds drop one row for every k − 1 that they keep.
        """
        largest = self.largest
        step = 1 / (min(k, self.units) - 1) - 1 / (self.units - 1)
        share = step / (1 / (through.k - 1) - 1 / (largest.k - 1))
        stderr = math.sqrt(through.shuffle_variance + largest.shuffle_variance)
        return Estimate(share * (through.estimate - largest.estimate), share * stderr)

    def table(self, advised: int) -> pd.DataFrame:
        """A row for each k measured, and one for the advised k if it is larger."""
        *_, second, largest = runs = list(self.runs)
        leave_one_out = largest.estimate - self.bias(largest.k, second).value
        if advised > largest.k:
            estimate = leave_one_out + self.bias(advised, second).value
            runs.append(PilotRun(advised, 0, estimate, largest.stderr, math.nan))
        reported = self._score.reported
        return pd.DataFrame(
            {
                "k": run.k,
                "estimate": reported(run.estimate),
                "bias": reported(run.estimate) - reported(leave_one_out),
                "stderr": run.stderr,
                "measured": run.shuffles > 0,
                "shuffle_share": run.shuffle_share,
            }
            for run in runs
        )

    def _run(self, k: int) -> PilotRun:
        losses = np.array(self._losses[k])
        total = np.mean([sampling_variance(own, self._problem.groups) for own in losses])
        deviations = losses - losses.mean(axis=0)
        within = sum(sampling_variance(own, self._problem.groups) for own in deviations)
        share = within / (len(losses) - 1) / total if total and len(losses) > 1 else 0.0
        return PilotRun(k, len(losses), float(losses.mean()), math.sqrt(total), float(share))
