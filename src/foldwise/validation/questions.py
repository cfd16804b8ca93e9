"""The questions after the score, as the library and its rivals answer them from the same fits.

The methods `comparisons` choose among candidates. Their target `winner` is the true risk of the one
that was chosen, or its score's shortfall from the best value, and `gaps` is how much worse than it
each candidate truly is. The methods `questions` ask about segments, gains over a baseline, columns
and more rows.
"""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import special

import foldwise as fw
from foldwise.inference.influences import influences_of
from foldwise.inference.learning_curve import FURTHEST
from foldwise.seeds import stream
from foldwise.validation.trial import (
    MethodResult,
    SharedTrial,
    candidates,
    corrected_variance,
    method,
    true_scores,
)

CUTS = (0.1, 0.25, 0.45, 0.7)
"""Five segments of unequal size lie between these quantiles of the first feature."""


def _check_comparison(trial: SharedTrial) -> None:
    if len(trial.options.percents) > 1:
        raise ValueError("percents: a comparison takes one level")
    first, *_, last = candidates(trial)
    for each in (first, last):
        each.setting.check("n", smallest=len(each.sample.y) // 3, largest=len(each.sample.y))
        _ = each.score


@method("comparisons.foldwise", _check_comparison)
def foldwise(trial: SharedTrial) -> list[MethodResult]:
    result = trial.shared(_comparison)
    table, gaps = result.table.sort_values("name"), _true_gaps(trial, result.best)
    limits = [(table["gap_low"].to_numpy(), table["gap_high"].to_numpy())]
    measures = _exclusions(gaps, ~np.isin(table["name"], result.tied))
    return [
        _of_winner(trial, MethodResult.of(np.nan, [result.selected])),
        MethodResult(
            gaps, table["gap"], limits, result.n_fits, "gaps", bool(result.warnings), measures
        ),
    ]


@method("comparisons.holm", _check_comparison)
def holm(trial: SharedTrial) -> MethodResult:
    """Two-sided corrected t-tests against the winner, with Holm's method. They give no limits."""
    result = trial.shared(_comparison)
    means = np.array(list(map(_fold_losses, trial.shared(candidates))))
    gaps = _true_gaps(trial, result.best)
    measures = _exclusions(gaps, holm_exclusions(means, result.best, result.level))
    return MethodResult(
        gaps, gaps * np.nan, [(np.nan, np.nan)], means.size, "gaps", measures=measures
    )


@method("comparisons.own", _check_comparison)
def own(trial: SharedTrial) -> MethodResult:
    """The winner's own interval, which ignores the choosing."""
    winner = trial.shared(candidates)[trial.shared(_comparison).best]
    return _of_winner(trial, winner.interval(winner.predictions()))


def holm_exclusions(means: np.ndarray, winner: int, level: float) -> np.ndarray:
    """Which candidates differ from the winner, given each one's mean loss in each fold."""
    k, others = means.shape[1], np.delete(np.arange(len(means)), winner)
    differences = means[others] - means[winner]
    stderrs = np.sqrt(corrected_variance(differences, 1 / k))
    with np.errstate(divide="ignore", invalid="ignore"):
        p_values = 2 * special.stdtr(k - 1, -np.abs(differences.mean(axis=1)) / stderrs)
    # Two candidates that agree on every fold give NaN, which sorts last and is never rejected.
    order = np.argsort(p_values)
    passes = p_values[order] * np.arange(len(order), 0, -1) <= 1 - level
    excluded = np.zeros(len(means), dtype=bool)
    excluded[others[order]] = np.logical_and.accumulate(passes)
    return excluded


def _comparison(trial: SharedTrial) -> fw.Comparison:
    fits = [each.predictions() for each in trial.shared(candidates)]
    [level] = trial.options.levels
    return fw.compare(dict(enumerate(fits)), **trial.asked, level=level, random_state=trial.seed)


def _of_winner(trial: SharedTrial, answer: MethodResult) -> MethodResult:
    result, [ends] = trial.shared(_comparison), answer.limits
    scores = np.array([trial.shared(true_scores)[result.best], answer.estimate, *ends])
    truth, estimate, *limits = trial.score.best + scores * (1 if trial.score.is_loss else -1)
    return MethodResult(
        truth, estimate, [(min(limits), max(limits))], result.n_fits, "winner", answer.warned
    )


def _true_gaps(trial: SharedTrial, winner: int) -> np.ndarray:
    scores = trial.shared(true_scores)
    return (scores - scores[winner]) * (1 if trial.score.is_loss else -1)


def _exclusions(gaps: np.ndarray, excluded: np.ndarray) -> dict[str, float]:
    """Whether the truly best is kept, whether a false gap is reported, and the share found."""
    return {
        "keeps_best": float(not excluded[gaps.argmin()]),
        "false_gap": float((excluded & (gaps <= 0)).any()),
        "gaps_found": (excluded & (gaps > 0)).sum() / (len(gaps) - 1),
    }


def _check_question(trial: SharedTrial) -> None:
    if len(trial.options.percents) > 1:
        raise ValueError("percents: these questions take one level")
    if trial.options.test_size <= FURTHEST * max(trial.options.sample_sizes):
        raise ValueError(f"test_size must be over {FURTHEST} times n")
    if trial.sample.arguments or not isinstance(trial.sample.X, np.ndarray):
        raise ValueError("these questions need independent rows of numbers")


@method("questions.segments", _check_question)
def segments(trial: SharedTrial) -> MethodResult:
    """Whether the limits of all segments that were judged hold their true scores."""
    fresh, [level] = trial.sample.fresh(), trial.options.levels
    cuts = np.quantile(fresh.X[:, 0], CUTS)
    predictions = trial.predictions()
    result = predictions.by(np.digitize(trial.sample.X[:, 0], cuts), **trial.asked, level=level)
    table, of_fresh = result.table.dropna(), np.digitize(fresh.X[:, 0], cuts)
    truth = [
        trial.value(*(each[of_fresh == name] for each in (fresh.y, trial.outputs, fresh.weights)))
        for name in table["name"]
    ]
    limits = [(table["low"].to_numpy(), table["high"].to_numpy())]
    return MethodResult(np.array(truth), table["estimate"], limits, predictions.n_fits, "segments")


@method("questions.versus", _check_question)
def versus(trial: SharedTrial) -> MethodResult:
    """The gains of all other candidates over the first."""
    baseline, *others = trial.shared(candidates)
    table = _versus(baseline, others)
    truth = np.array([_true_gain(baseline, each) for each in others])
    limits = [(table["gain_low"].to_numpy(), table["gain_high"].to_numpy())]
    return MethodResult(truth, table["gain"], limits, baseline.predictions().n_fits, "gains")


@method("questions.gate", _check_question)
def gate(trial: SharedTrial) -> MethodResult:
    """The gate's two errors where each is likeliest, for two candidates in random segments.

    The truly better one is no worse in any segment, and must raise no `false_alarm`. The other is
    worse by the whole margin, so it must not pass.
    """
    better, worse = sorted(trial.shared(candidates), key=_true_shortfall)
    gain = _true_shortfall(worse) - _true_shortfall(better)
    models = {"better": better.predictions(), "worse": worse.predictions()}
    by = np.digitize(stream(trial.seed, "segments").random(len(trial.sample.y)), CUTS)
    asked = {"by": by, "level": trial.options.levels[0], "random_state": trial.seed, **trial.asked}
    good: Any = fw.compare(models, baseline="worse", **asked)
    bad = fw.compare(models, baseline="better", margin=gain, **asked)
    measures = {
        "false_alarm": (good.segments["verdict"] == "worse").any(),
        "false_pass": bad.passed,
    }
    row = good.versus.iloc[0]
    limits = [(row.gain_low, row.gain_high)]
    return MethodResult(gain, row.gain, limits, good.n_fits, "gate", measures=measures)


def _true_shortfall(trial: SharedTrial) -> float:
    return trial.truth if trial.score.is_loss else -trial.truth


@method("questions.importance", _check_question)
def importance(trial: SharedTrial) -> list[MethodResult]:
    """An added column's gain. These are the figures of `importance`, from fits that are shared."""
    without, answers = trial.shared(_with_column, None), []
    for target, effect in _effects(trial).items():
        full = trial.shared(_with_column, effect)
        row = _versus(without, [full]).iloc[0]
        answers.append(_of_column(without, full, target, row.gain, row.gain_low, row.gain_high))
    return answers


@method("questions.corrected_t", _check_question)
def corrected_t(trial: SharedTrial) -> list[MethodResult]:
    """Nadeau and Bengio's paired t-test of the same column, on the same folds."""
    without, answers = trial.shared(_with_column, None), []
    for target, effect in _effects(trial).items():
        full = trial.shared(_with_column, effect)
        gains = _fold_losses(without) - _fold_losses(full)
        quantile = special.stdtrit(len(gains) - 1, (1 + trial.options.levels[0]) / 2)
        gain, half = gains.mean(), quantile * corrected_variance(gains, 1 / len(gains)) ** 0.5
        answers.append(_of_column(without, full, target, gain, gain - half, gain + half))
    return answers


@method("questions.forecast", _check_question)
def forecast(trial: SharedTrial) -> list[MethodResult]:
    """The truth is the gain from adding fresh rows to the sample, judged on other fresh rows."""
    X, y, fresh = trial.sample.X, trial.sample.y, trial.sample.fresh()
    n, [level] = len(y), trial.options.levels

    def grown(added: int) -> SharedTrial:
        rows = np.r_[X, fresh.X[:added]], np.r_[y, fresh.y[:added]]
        return trial.with_rows(*rows, fresh_from=(FURTHEST - 1) * n)

    asked = {"level": level, "independent": True, "random_state": trial.seed, **trial.asked}
    curve = fw.learning_curve(trial.setting.estimator, X, y, **asked)
    today, answers = grown(0), []
    for times in (2, FURTHEST):
        truth, found = _true_gain(today, grown((times - 1) * n)), curve.forecast(times * n)
        limits = [(found.low, found.high)]
        answers.append(MethodResult(truth, found.estimate, limits, 0, f"rows_times_{times}"))
    return answers


def _versus(baseline: SharedTrial, others: list[SharedTrial]) -> Any:
    models = dict(enumerate(each.predictions() for each in [baseline, *others]))
    asked = {"level": baseline.options.levels[0], "random_state": baseline.seed, **baseline.asked}
    return fw.compare(models, baseline=0, **asked).versus.sort_values("name")


def _true_gain(baseline: SharedTrial, other: SharedTrial) -> float:
    fresh = baseline.sample.fresh()
    old, new = (t.value(fresh.y, t.outputs, fresh.weights) for t in (baseline, other))
    return old - new if baseline.score.is_loss else new - old


def _effects(trial: SharedTrial) -> dict[str, float]:
    return {"worthless_column": 0.0, "useful_column": trial.options.column_effect}


def _of_column(
    without: SharedTrial, full: SharedTrial, target: str, gain: float, low: float, high: float
) -> MethodResult:
    measures = {"called_useful": float(low > 0)}
    truth = _true_gain(without, full)
    return MethodResult(
        truth, gain, [(low, high)], 2 * full.predictions().n_fits, target, measures=measures
    )


def _fold_losses(trial: SharedTrial) -> np.ndarray:
    values = influences_of(trial.predictions(), trial.score)
    fold = values.plan.fold[0]
    return np.bincount(fold, values.losses) / np.bincount(fold)


def _with_column(trial: SharedTrial, effect: float | None) -> SharedTrial:
    """The sample with one more column, which is constant if it has no `effect`."""
    sample, rest = trial.sample, trial.sample.fresh()
    extended = partial(_extended, trial, effect)
    fresh = cache(lambda: rest._replace(X=extended(rest.X, rest.y, "fresh")))
    return replace(
        trial, sample=replace(sample, X=extended(sample.X, sample.y, "own"), fresh=fresh)
    )


def _extended(
    trial: SharedTrial, effect: float | None, X: Any, y: np.ndarray, part: str
) -> np.ndarray:
    """Noise that is correlated with the first feature, plus `effect` deviations of the target."""
    if effect is None:
        return np.column_stack([X, np.zeros(len(y))])
    fresh, correlation = trial.sample.fresh(), trial.options.column_correlation
    noise = stream(trial.seed, "column", part).standard_normal(len(y))
    noise += effect * (y - fresh.y.mean()) / fresh.y.std()
    first = (X[:, 0] - fresh.X[:, 0].mean()) / fresh.X[:, 0].std()
    return np.column_stack([X, correlation * first + (1 - correlation**2) ** 0.5 * noise])
