"""`certify`: proved limits for a mixture of models, and for the model fitted to all rows."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from foldwise.cv import refit
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import (
    as_features,
    as_keys,
    as_labels,
    check_count,
    column_of,
    is_frame,
    without,
)
from foldwise.diagnostics.columns import row_hashes
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display import wording
from foldwise.inference.certificate import betting
from foldwise.inference.certificate.forward import Forward, forward
from foldwise.inference.certificate.mixture import Mixture
from foldwise.inference.results import Result
from foldwise.metrics import losses
from foldwise.metrics.losses import Loss, RowLoss
from foldwise.seeds import stream

BLOCKS, SHUFFLES = 20, 3
HASHED = (
    "imitates the draw by a hash of each row, so that calls repeat. The proof does not cover that."
)


@dataclass(frozen=True, repr=False, eq=False)
class Certificate(Result):
    """The result of `certify`.

    Attributes
    ----------
    model : Mixture
        The fitted predictor. It answers each row with one of the models of forward
        cross-validation, drawn at random. If a fast engine scored them, they are fitted on first
        use. If feature values recur in `X`, every call draws afresh. Otherwise a hash of the row
        imitates the draw, so that calls repeat.
    estimate, low, high : float
        An estimate of the risk of that random draw, and the proved limits. The proof does not cover
        the hash; ``model.set_params(random_state=numpy.random.default_rng(0))`` turns it off.
    full_model : estimator or None
        With `unlabeled`, the estimator fitted to all rows.
    full_low, full_high : float or None
        With `unlabeled`, proved limits for its risk. They hold at `level` on their own, not jointly
        with `low` and `high`.
    loss : str
        The name of the loss. ``"brier"`` is half the squared distance, for any number of classes.
    unit : str
        ``"row"`` or ``"group"``: what counts as independent, and weighs equally in the risk.
    n_fits : int
    level, methods, warnings, diagnostics
        As for `RiskInterval`.
    """

    estimate: float
    low: float
    high: float
    level: float
    loss: str
    unit: str
    n_fits: int
    _build_model: Callable[[], Mixture] = field(repr=False, compare=False)
    _loss_in_words: str
    _is_hashed: bool
    full_model: Any = field(default=None, compare=False)
    full_low: float | None = None
    full_high: float | None = None

    @cached_property
    def model(self) -> Mixture:
        return self._build_model()

    def finding(self) -> str:
        ends = [self.low, self.high, self.estimate]
        low, high, estimate = wording.numbers(ends, self.high - self.low)
        predictor = "a random draw among the models" if self._is_hashed else ".model"
        text = (
            f"The {self._loss_in_words} of {predictor} on a new {self.unit} is from {low} to "
            f"{high}, proved at {wording.percent(self.level)} for independent {self.unit}s. The "
            f"estimate is {estimate}."
        )
        if self.full_low is not None and self.full_high is not None:
            low, high = wording.numbers([self.full_low, self.full_high], self.high - self.low)
            text += f"\nThat of the model fitted to all rows is from {low} to {high}."
        return f"{text}\n.model {HASHED}" if self._is_hashed else text


def certify(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    level: float = 0.95,
    loss: str | Loss | RowLoss | None = None,
    bounds: tuple[float, float] | None = None,
    unlabeled: Any = None,
    groups: Any = None,
    unlabeled_groups: Any = None,
    k: int = BLOCKS,
    repeats: int = SHUFFLES,
    random_state: int = 0,
    n_jobs: int | None = None,
    pos_label: Any = None,
    independent: bool = False,
) -> Certificate:
    """A fitted predictor, and limits for its risk that are proved for any learner and any size.

    The rows are shuffled into blocks, and each block is scored by the model fitted to those before
    it. The predictor draws one of these models for each row, so it is not the model fitted to all
    rows. The more the learner improves from block to block, the more the draw favours the last
    ones. The proof needs independent rows from one source, and no argument chosen by their losses.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline
        Cloned, never changed. Where it cannot be fitted to the earlier blocks, that model is left
        out, with a warning.
    X, y, n_jobs, pos_label, independent
        As for `risk_interval`.
    level : float
        The least probability with which the limits hold.
    loss : str or function, optional
        As for `cross_validate`. Any but ``"zero_one"`` and ``"brier"`` needs `bounds`. The
        Brier loss is half the squared distance for any number of classes, so it lies in [0, 1]. For
        three or more, that is half of `cross_validate`'s.
    bounds : (float, float), optional
        The range of the loss on every row that could occur, known without looking at these rows.
        A loss outside it is an error.
    unlabeled : array, sparse matrix or DataFrame, optional
        Features of further rows from the same source. They give limits for the model fitted to all
        rows, by how far it disagrees with the predictor.
    groups : array, optional
        Rows of one group stay in one block, and only groups need be independent. The risk is then
        the expected mean loss of a new group, so groups of any size weigh equally.
    unlabeled_groups : array or column name, optional
        The groups of the unlabelled rows, which must be new ones. Needed with `groups`.
    k : int
        The number of blocks, or that of the rows or groups if they are fewer. The first block is
        never scored, so fewer blocks give wider limits.
    repeats : int
        The number of shuffles. More make the result depend less on the seed, but no narrower. The
        cost is ``repeats * (k - 1)`` fits.
    random_state : int
        Seeds the shuffles, the predictor's draws, and whatever is unseeded in the estimator.
    """
    options = Options.among(locals())
    check_count("k", k, 2)
    check_count("repeats", repeats, 1)
    problem = make_problem(estimator, X, y, options)
    if isinstance(loss, str) and loss == "rmse":
        raise ValueError("certify bounds a mean: use loss='squared', and take the limits' roots")
    if problem.pairwise:
        raise ValueError("certify needs rows of features, not a precomputed kernel or distances")
    bounds = _range(problem.loss, bounds)
    units = _units(problem.groups, "groups", len(problem.y))
    if units.max() == 0:
        raise ValueError("certify needs at least 2 groups")
    if unlabeled is not None:
        if isinstance(unlabeled_groups, str):
            unlabeled_groups = column_of(unlabeled, unlabeled_groups, "unlabeled_groups")
        unlabeled = _unlabelled_rows(unlabeled, problem, groups, unlabeled_groups)
        new_units = _units(unlabeled_groups, "unlabeled_groups", unlabeled.shape[0])
    elif unlabeled_groups is not None:
        raise ValueError("unlabeled_groups needs unlabeled")

    tail = (1 - level) / 2
    run = forward(
        problem, units, bounds, k=k, repeats=repeats, tail=tail, seed=random_state, n_jobs=n_jobs
    )
    loss_in_words = wording.describe(problem.loss.name)
    if loss == "brier":
        # Its usual range doubles with a third class, which a sample may happen to lack.
        run = replace(run, bounds=(0.0, 1.0))
        loss_in_words += " (half the squared distance)"
    low, estimate, high = run.limits(tail)
    n_units = int(units.max()) + 1
    # The model is fitted on first use. By then the caller may have changed X, or pickled the
    # result, so it keeps a copy of the rows and the default loss in place of the caller's function.
    default_loss = losses.resolve(None, problem.y, problem.classes)
    kept = replace(problem.on_rows(np.arange(len(units))), loss=default_loss)
    unit = "row" if groups is None else "group"
    lowest, highest = wording.numbers([low, high], high - low)
    methods = (
        f"We cut the {n_units:,} {unit}s into {min(k, n_units):,} blocks, in "
        f"{wording.count(repeats, 'shuffle')}, and scored each block but the first with a model "
        "fitted to the blocks before it (Blum, Kalai and Langford, 1999); the predictor answers "
        f"each row with one of these models, drawn at random. Its {loss_in_words} on a new {unit} "
        f"is from {lowest} to {highest}, by {wording.percent(level)} betting limits (Waudby-Smith "
        f"and Ramdas, arXiv:2010.09686) that hold at any sample size for independent {unit}s from "
        f"one source and a loss between {run.bounds[0]:g} and {run.bounds[1]:g}."
    )
    is_hashed = not _features_recur(problem, units)
    if is_hashed:
        methods += f" The predictor {HASHED}"
    draws = random_state if is_hashed else stream(random_state, "draws")
    result = Certificate(
        estimate=estimate,
        low=low,
        high=high,
        level=level,
        loss=problem.loss.name,
        unit=unit,
        n_fits=len(run.members) + len(run.failures),
        methods=methods,
        diagnostics=[*problem.diagnostics, *_about_failures(run)],
        _build_model=partial(_mixture, kept, run, draws),
        _loss_in_words=loss_in_words,
        _is_hashed=is_hashed,
    )
    if unlabeled is None:
        return result
    return _with_full_model(result, problem, run, unlabeled, new_units, random_state)


def _range(loss: Loss, bounds: Any) -> tuple[float, float]:
    if bounds is None:
        if math.isfinite(loss.high - loss.low) and not loss.is_capped:
            return loss.low, loss.high
        raise ValueError(
            f"loss {loss.name!r} is unbounded, and no sample can prove limits for the mean of such "
            "a loss. Pass bounds=(low, high) if it cannot leave that range; or cap it, as in "
            "loss=lambda y, predicted: np.minimum(abs(y - predicted), 10), bounds=(0, 10); or, for "
            "probabilities, use loss='brier'."
        )
    if loss.function is losses.brier:
        raise ValueError("the Brier loss takes no bounds: its range is known")
    ends = np.array(bounds, dtype=object)
    if ends.shape != (2,) or not all(isinstance(end, Real) for end in ends):
        raise TypeError(f"bounds must be two numbers, (low, high), not {bounds!r}")
    low, high = map(float, bounds)
    if not 0 < high - low < math.inf:
        raise ValueError(f"bounds must be finite, with low below high, not {bounds!r}")
    if high <= loss.low or low >= loss.high:
        raise ValueError(f"bounds {bounds!r} lie outside the range of loss {loss.name!r}")
    return max(low, loss.low), min(high, loss.high)


def _units(groups: Any, name: str, n: int) -> np.ndarray:
    """Number the groups as they appear: the order of their labels could depend on the data."""
    if groups is None:
        return np.arange(n)
    return pd.factorize(as_labels(groups, n, name))[0]


def _unlabelled_rows(unlabeled: Any, problem: Problem, groups: Any, new_groups: Any) -> Any:
    if np.isscalar(unlabeled):
        raise TypeError(f"unlabeled must hold rows like those of X, not {unlabeled!r}")
    rows = as_features(unlabeled)
    if isinstance(groups, str):
        rows = without(rows, [groups]) if is_frame(rows) and groups in rows.columns else rows
        groups = problem.table[groups]
    if rows.shape[0] == 0 or rows.shape[1:] != problem.X.shape[1:]:
        raise ValueError(
            f"unlabeled must hold rows like those of X, which has shape {problem.X.shape}; "
            f"it has shape {rows.shape}"
        )
    if is_frame(problem.X) and not (
        is_frame(rows) and list(rows.columns) == list(problem.X.columns)
    ):
        raise ValueError("unlabeled must be a DataFrame with the columns of X, in their order")
    if (groups is None) != (new_groups is None):
        raise ValueError("with unlabeled, give both groups and unlabeled_groups, or neither")
    if groups is not None and set(as_keys(groups)) & set(as_keys(new_groups)):
        raise ValueError("unlabeled_groups must be new groups, but some are also in groups")
    return rows


def _about_failures(run: Forward) -> list[Diagnostic]:
    if not run.failures:
        return []
    sentence = (
        f"{len(run.failures)} of {len(run.failures) + len(run.members)} models could not be fitted "
        f"to the earlier blocks and are left out. The limits still hold. First: {run.failures[0]}"
    )
    return [Diagnostic("failed_fits", sentence)]


def _features_recur(problem: Problem, units: np.ndarray) -> bool:
    """If so, a draw fixed by the row would give a common row one model for ever."""
    rows = pd.DataFrame({"features": row_hashes(problem.X), "unit": units}).drop_duplicates()
    return bool(rows["features"].duplicated().any())


def _mixture(problem: Problem, run: Forward, draws: int | np.random.Generator) -> Mixture:
    models = [
        refit.fit(problem, member.training_rows) if member.fitted is None else member.fitted
        for member in run.members
    ]
    return Mixture(models, run.weights, draws)


def _with_full_model(
    result: Certificate, problem: Problem, run: Forward, rows: Any, units: np.ndarray, seed: int
) -> Certificate:
    mixture = result.model
    full_model = refit.fit(problem, np.arange(len(problem.y)))
    respond = partial(refit.respond, replace(problem, X=rows), rows=np.arange(len(units)))
    outputs = respond(full_model), map(respond, mixture.estimators)
    low, high = full_limits(run, problem.loss, *outputs, units, level=result.level, seed=seed)
    found = list(result.diagnostics)
    if shared := np.isin(row_hashes(rows), row_hashes(problem.X)).sum():
        sentence = (
            f"{shared} of {len(units)} unlabelled rows duplicate a row of X. Unless that is by "
            "chance, the limits for the model fitted to all rows do not hold."
        )
        found.append(Diagnostic("shared_rows", sentence))
    if (low, high) == run.bounds:
        sentence = (
            "The limits for the model fitted to all rows span the whole range of the loss: the "
            "rows are too few, or its predictions differ too often from the predictor's."
        )
        found.append(Diagnostic("whole_range", sentence))
    lowest, highest = wording.numbers([low, high], result.high - result.low)
    methods = (
        f"{result.methods} Allowing for disagreement on unlabelled rows, the risk of the model "
        f"fitted to all rows is from {lowest} to {highest}, at the same level but not jointly."
    )
    return replace(
        result,
        methods=methods,
        n_fits=result.n_fits + 1,
        diagnostics=found,
        _build_model=partial(Mixture, mixture.estimators, mixture.weights, mixture.random_state),
        full_model=full_model,
        full_low=low,
        full_high=high,
    )


def full_limits(
    run: Forward,
    loss: Loss,
    full: np.ndarray,
    of_members: Iterable[np.ndarray],
    units: np.ndarray,
    *,
    level: float,
    seed: int,
) -> tuple[float, float]:
    """Widen the mixture's limits by an upper limit for the disagreement.

    `full` and `of_members` are the models' outputs on the unlabelled rows, whose groups `units`
    numbers. The two limits for the mixture and the one for the disagreement share 1 − `level`.
    """
    tail = (1 - level) / 3
    least, most = run.bounds
    gaps = sum(
        weight * largest_change(loss, full, outputs, run.bounds)
        for weight, outputs in zip(run.weights, of_members, strict=True)
    )
    by_unit = stream(seed, "unlabelled").permutation(np.bincount(units, gaps) / np.bincount(units))
    disagreement = (most - least) * betting.of_a_mean(by_unit, tail)[2]
    low, _, high = run.limits(tail)
    return max(low - disagreement, least), min(high + disagreement, most)


def largest_change(
    loss: Loss, first: np.ndarray, second: np.ndarray, bounds: tuple[float, float]
) -> np.ndarray:
    """For each row, how far two outputs' losses can differ for any target, as a share of the range.

    >>> absolute = losses.NAMED["absolute"]
    >>> largest_change(absolute, np.array([1.0, 1.0]), np.array([2.0, 9.0]), (0, 4))
    array([0.25, 1.  ])
    """
    least, most = bounds
    if loss.function is losses.absolute:
        change = losses.absolute(first, second)
    elif loss.function is losses.squared:
        # The difference of two squares, neither of which exceeds `most`.
        change = 2 * math.sqrt(most) * losses.absolute(first, second)
    elif loss.function is losses.brier:
        # The last column stands for a class that no row has shown.
        by_class = np.pad(first - second, ((0, 0), (0, 1)))
        norms = (first**2 - second**2).sum(axis=1, keepdims=True)
        change = (most - least) * np.abs(norms / 2 - by_class).max(axis=1)
    else:
        change = (most - least) * (first != second).reshape(len(first), -1).any(axis=1)
    return np.minimum(change / (most - least), 1)
