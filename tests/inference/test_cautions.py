"""Samples on which an interval could fail: it must cover, and say why where it has no limit."""

from functools import partial

import numpy as np
import pytest
from scipy import signal, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import average_precision_score, get_scorer, roc_auc_score
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw


def line(rng, noise):
    x = rng.standard_normal((200, 1))
    return x, x[:, 0] + noise


def risk(X, y, variance=1):
    """Of the ridge fitted to these rows, where x is standard normal and y is x plus noise."""
    model = Ridge().fit(X, y)
    return variance + (model.coef_[0] - 1) ** 2 + model.intercept_**2


@pytest.mark.parametrize("scoring", [None, "r2", "neg_root_mean_squared_error"])
def test_wild_rows_are_named_and_leave_limits_on_both_sides(scoring):
    rng = np.random.default_rng(0)
    X, y = line(rng, rng.standard_normal(200))
    X[17] = -999
    result = fw.risk_interval(Ridge(), X, y, scoring=scoring)
    assert result.low < result.estimate < result.high
    assert "row 17 is over" in str(result)


def of_errors(errors):
    return fw.Predictions.from_test_set(errors, predict=0 * errors, independent=True).interval()


def test_heavy_tails_are_covered_and_light_ones_pay_little_for_it():
    rng = np.random.default_rng(0)
    heavy = [of_errors(rng.standard_t(3, 200)) for _ in range(300)]
    assert np.mean([each.low <= 3 <= each.high for each in heavy]) >= 0.91
    light = [of_errors(rng.standard_normal(500)) for _ in range(50)]
    exact = np.ptp(stats.chi2.interval(0.95, 500)) / 500
    assert np.median([each.high - each.low for each in light]) < 1.1 * exact
    assert not any(each.warnings for each in light)


def test_a_tail_with_no_mean_has_no_upper_limit_and_the_result_says_why():
    result = of_errors(np.random.default_rng(0).standard_cauchy(1000))
    assert result.high == np.inf and "mean may be infinite" in str(result)


@pytest.mark.slow
def test_one_large_group_among_small_ones_is_covered_and_warned_of():
    rng, groups, covered = np.random.default_rng(0), np.repeat(range(30), [500] + [5] * 29), []
    for _ in range(100):
        X = rng.standard_normal((len(groups), 1))
        y = X[:, 0] + rng.standard_normal(30)[groups] + rng.standard_normal(len(groups))
        result = fw.risk_interval(Ridge(), X, y, groups=groups)
        covered.append(result.low <= risk(X, y, 2) <= result.high)
    assert np.mean(covered) >= 0.91 and "One group holds 78%" in str(result)


@pytest.mark.parametrize("unit", [1e80, 1e-100])
def test_a_change_of_unit_changes_neither_limits_nor_warnings(unit):
    rng = np.random.default_rng(0)
    X, y = line(rng, rng.standard_t(3, 200))
    y[7] = 100
    plain, scaled = (fw.risk_interval(Ridge(), X, y * by) for by in (1, unit))
    assert [scaled.low / unit**2, scaled.high / unit**2] == pytest.approx([plain.low, plain.high])
    assert scaled.warnings == plain.warnings != []


@pytest.mark.slow
def test_the_auc_of_pure_noise_is_covered():
    rng = np.random.default_rng(0)
    samples = ((rng.standard_normal((100, 5)), rng.integers(2, size=100)) for _ in range(200))
    results = [
        fw.risk_interval(RidgeClassifier(), *s, scoring="roc_auc", level=0.9) for s in samples
    ]
    assert np.mean([result.low <= 0.5 <= result.high for result in results]) >= 0.86


def test_a_long_series_is_not_charged_for_a_whole_period_of_errors():
    X = np.random.default_rng(0).standard_normal((3000, 1))
    result = fw.risk_interval(RidgeClassifier(), X, X[:, 0] > 0, time=np.arange(3000))
    assert 0 < result.estimate < result.high < 0.05


def series(rng, memory=0.0, growth=1.0):
    """AR(1) noise of variance 1, whose size grows by a factor. The risk is that at the end."""
    noise = signal.lfilter([(1 - memory**2) ** 0.5], [1, -memory], rng.standard_normal(1200))[-200:]
    X, y = line(rng, noise * np.linspace(1, growth, 200))
    return fw.risk_interval(Ridge(), X, y, time=np.arange(200)), risk(X, y, growth**2)


def clouds(rng, n, shares, scoring):
    centres = 1.5 * np.random.default_rng(0).standard_normal((len(shares), 5))
    y = rng.choice(len(shares), n + 10_000, p=shares)
    y[:3] = 1
    X, model = centres[y] + rng.standard_normal((len(y), 5)), LinearDiscriminantAnalysis()
    result = fw.risk_interval(model, X[:n], y[:n], scoring=scoring)
    return result, get_scorer(scoring)(model.fit(X[:n], y[:n]), X[n:], y[n:])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "sample",
    [
        partial(series, memory=0.95),
        partial(series, growth=2),
        partial(clouds, n=200, shares=[0.97, 0.03], scoring="average_precision"),
    ],
)
def test_hard_samples_are_covered(sample):
    found = [sample(np.random.default_rng(seed)) for seed in range(100)]
    covered = sum(each.low <= truth <= each.high for each, truth in found)
    assert stats.binomtest(covered, 100, 0.91, alternative="less").pvalue > 0.05


def test_a_steady_series_rarely_gets_a_warning_and_one_in_long_spells_does():
    def warned(**options):
        found = (series(np.random.default_rng(seed), **options)[0] for seed in range(40))
        return np.mean([bool(each.warnings) for each in found])

    assert warned() <= 0.1 and warned(memory=0.99) >= 0.5


def test_r2_earns_no_credit_for_a_trend_between_periods():
    time = np.arange(1500)
    X, y = 1.0 * time[:, None], time / 100 + np.random.default_rng(0).standard_normal(1500)
    model = DecisionTreeRegressor(min_samples_leaf=20)
    expected = cross_val_score(model, X, y, cv=TimeSeriesSplit(10, test_size=100)).mean()
    for function in (fw.risk_interval, fw.cross_validate):
        found = function(model, X, y, time=time, scoring="r2")
        assert found.estimate == pytest.approx(expected, abs=0.1) and expected < 0


@pytest.mark.parametrize("positives", [1, 2, 3])
def test_an_auc_with_very_few_positives_is_covered(positives):
    rng, y = np.random.default_rng(0), np.arange(100) < positives
    found = [
        fw.Predictions.from_test_set(y, decision_function=y + noise).interval("roc_auc")
        for noise in rng.standard_normal((60, 100))
    ]
    truth = stats.norm.cdf(0.5**0.5)
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.91
    assert ("a single tested row" in str(found[0])) == (positives == 1)


def test_the_log_loss_allows_for_an_event_that_the_sample_lacks():
    probabilities = np.random.default_rng(0).uniform(0.0009, 0.0011, 1000)
    tested = fw.Predictions.from_test_set(
        np.zeros(1000, int), predict_proba=probabilities, classes=[0, 1]
    )
    most_events = stats.binomtest(0, 1000).proportion_ci().high
    assert tested.interval(loss="log").high == pytest.approx(most_events * np.log(1000), rel=0.01)


def test_ranking_across_folds_takes_out_the_level_of_each_fit():
    """With a vast penalty, the outputs differ more between the fits than between the rows."""
    rng, model = np.random.default_rng(0), RidgeClassifier(alpha=1e5)
    y = rng.integers(2, size=300)
    x = (2 * y + rng.standard_normal(300))[:, None]
    predictions = fw.fit_folds(model, x, y, stratify=False)
    for name, function in {
        "roc_auc": roc_auc_score,
        "average_precision": average_precision_score,
    }.items():
        assert predictions.interval(name).estimate == pytest.approx(function(y, x), abs=0.01)


@pytest.mark.parametrize(("positives", "negatives"), [(30, 30), (30, 300), (200, 200)])
def test_the_gap_between_two_aucs_is_as_wide_as_delongs(positives, negatives):
    rng, y = np.random.default_rng(0), np.arange(positives + negatives) < positives
    first = y + rng.standard_normal(len(y))
    outputs = {"a": first, "b": first + rng.standard_normal(len(y))}
    wins = np.subtract(*(1.0 * (each[y, None] > each[~y]) for each in outputs.values()))
    delong = 2 * 1.96 * np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    models = {k: fw.Predictions.from_test_set(y, decision_function=v) for k, v in outputs.items()}
    row = fw.compare(models, scoring="roc_auc").table.iloc[1]
    assert row["gap_high"] - row["gap_low"] == pytest.approx(delong, rel=0.05)


@pytest.mark.parametrize("scoring", ["roc_auc", "accuracy", "f1", "neg_log_loss"])
def test_identical_predictions_have_a_gap_of_exactly_zero(scoring):
    rng = np.random.default_rng(0)
    probabilities = rng.random(100)
    same = fw.Predictions.from_test_set(
        rng.random(100) < probabilities, predict_proba=probabilities
    )
    table = fw.compare({"a": same, "b": same}, scoring=scoring).table
    assert not table[["gap", "gap_low", "gap_high"]].any(axis=None)


@pytest.mark.parametrize("folds", [False, True])
def test_a_recall_in_a_segment_is_near_the_exact_binomial_limits(folds):
    y, place = np.arange(400) % 100 < 15, np.arange(400) % 100
    predicted = (place < 7) | (place > 90)
    predictions = fw.Predictions.from_test_set(y, predict=predicted, independent=True)
    if folds:
        plan = fw.make_plan(y)
        predictions = plan.collect(predict=[predicted[test] for _, test in plan.split()])
    row = predictions.by(np.arange(400) // 100, "recall").table.iloc[0]
    exact = stats.binomtest(7, 15).proportion_ci(0.95 ** (1 / 4))
    assert (row["low"], row["high"]) == pytest.approx(exact, abs=0.05)


def test_a_majority_vote_that_never_changed_may_be_tied_on_another_sample():
    y = np.arange(100) < 65
    result = fw.stability(DummyClassifier(), np.zeros((100, 1)), y, independent=True)
    # On a tie, dropping a row of the winning class flips every prediction.
    assert result.beta == 0 and result.high**2 >= stats.binom.pmf(45, 90, 0.5) / 2
