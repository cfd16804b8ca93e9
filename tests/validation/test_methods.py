from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from trials import GAUSSIANS, LINEAR, rows, trial

from foldwise.replication.learners.coin import CoinLearner
from foldwise.seeds import stream
from foldwise.simulation.datasets.processes import BatesRegression, GaussianClasses
from foldwise.simulation.datasets.synthetic import BernoulliMean, Linear, RandomLabels
from foldwise.validation import calibration, intervals, questions
from foldwise.validation.certificates import binomial_limits, certify, holdout_limits
from foldwise.validation.studies import certificates
from foldwise.validation.studies.questions import gaps
from foldwise.validation.summary import summarise
from foldwise.validation.trial import true_scores

NOISE = replace(GAUSSIANS, distribution=RandomLabels())


def variance_of(answer, degrees_of_freedom=np.inf):
    return (np.ptp(answer.limits[0]) / 2 / stats.t.ppf(0.95, degrees_of_freedom)) ** 2


def test_the_usual_interval_is_that_of_scikit_learns_folds():
    own = trial()
    X, y, cv = own.sample.X, own.sample.y, PredefinedSplit(intervals.k_fold(own).fold)
    losses = (cross_val_predict(Ridge(), X, y, cv=cv) - y) ** 2
    usual = stats.norm.interval(0.9, losses.mean(), stats.sem(losses))
    assert intervals.usual(own).limits[0] == pytest.approx(usual)


def test_halves_are_disjoint_and_keep_the_test_size():
    plan = intervals.splits_in_halves(51, 15, stream(0))
    used = [{*plan.training_rows(i), *plan.scored[i]} for i in range(len(plan))]
    assert len(plan) == 300 and set(plan.scored.sizes) == {5}
    assert {len(plan.training_rows(i)) for i in range(300)} == {20}
    assert used[0] == used[14] and not used[0] & used[15] and used[0] != used[30]


def test_variances_have_their_closed_forms_for_a_model_that_learns_nothing():
    """J random splits that each test m of n rows have the variance σ²(1/n + (1/m − 1/n)/J)."""
    setting, found = replace(LINEAR, estimator=Ridge(1e12, fit_intercept=False)), []
    for seed in range(200):
        own = trial(setting, seed, n=200, percents=[90], splits=15, splits_per_half=15)
        variances = [
            variance_of(intervals.corrected_t(own), 14),
            variance_of(intervals.conservative_z(own)),
        ]
        found.append(variances / (own.sample.y**2).var())
    expected = (1 / 15 + 1 / 9) * (1 / 20 - 1 / 200), 1 / 100 + (1 / 20 - 1 / 100) / 15
    assert np.mean(found, axis=0) == pytest.approx(expected, rel=0.1)


def test_nested_cv_equals_nested_loops_of_scikit_learn():
    own = trial(replace(LINEAR, distribution=Linear(15)), n=42, nested_folds=5, nested_partitions=4)
    X, y, excess, inner, outer = own.sample.X, own.sample.y, [], [], []
    for fold in own.predictions(k=5, repeats=4).plan.fold:
        for held in (fold == i for i in range(5)):
            cv = PredefinedSplit(fold[~held])
            inside = (cross_val_predict(Ridge(), X[~held], y[~held], cv=cv) - y[~held]) ** 2
            outside = (Ridge().fit(X[~held], y[~held]).predict(X[held]) - y[held]) ** 2
            excess.append((inside.mean() - outside.mean()) ** 2 - stats.sem(outside) ** 2)
            inner += [*inside]
            outer += [*outside]
    independent, error = np.var(inner, ddof=1) / 42, np.mean(excess) * 4 / 5
    assert independent < error < 5 * independent
    centre = np.mean(inner) - 1.6 * (np.mean(inner) - np.mean(outer))
    found = intervals.nested_cv(own)
    assert (found.estimate, found.n_fits) == pytest.approx((centre, 100))
    assert found.limits[0][1] == pytest.approx(stats.norm.ppf(0.95, centre, error**0.5))


def test_the_rivals_reproduce_the_benchmarks_published_figures():
    """Schulz-Kümpel et al.'s results/ci_aggr.rds at commit 9676cef: bates_regr_20, n = 100."""
    setting = replace(LINEAR, distribution=BatesRegression(20), estimator=LinearRegression())
    options = {"n": 100, "percents": [95], "splits": 10}
    table = rows(setting, range(300), methods=["folds.usual", "splits.corrected_t"], **options)
    found = summarise(table)
    assert table["truth"].mean() == pytest.approx(1.269, rel=0.02)
    assert found["coverage"].tolist() == pytest.approx([0.884, 0.918], abs=0.05)
    assert found["width"].tolist() == pytest.approx([0.696, 1.05], rel=0.07)


def test_holms_method_stops_at_the_first_gap_that_fails():
    noise = np.resize([1.0, -1.0], 10)
    stderr = np.sqrt((1 / 10 + 1 / 9) * noise.var(ddof=1))
    # Holm's limits at 10% are 0.033, 0.05 and 0.1 in turn.
    gaps = stats.t.isf(np.array([0.07, 0.03, 0.06]) / 2, 9) * stderr
    means = np.array([np.zeros(10), *(gap + noise for gap in gaps)])
    assert questions.holm_exclusions(means, 0, 0.9).tolist() == [False, False, True, False]


@pytest.mark.parametrize("scoring", [None, "accuracy"])
def test_the_winner_among_equals_is_flattered_by_its_own_estimate_alone(scoring):
    methods = [f"comparisons.{name}" for name in ("foldwise", "holm", "own")]
    options = {"candidates": 10, "separations": (0, 0), "percents": [90], "test_size": 5000}
    table = rows(NOISE, range(10), methods=methods, scoring=scoring, **options)
    winners = table[table["target"] == "winner"]
    means = winners.groupby("method")["estimate"].mean()
    assert winners["truth"].mean() == pytest.approx(0.5, abs=0.01) and means["own"] < 0.42
    assert means["foldwise"] > means["own"] + 0.04
    assert gaps(table)["coverage"].isna().tolist() == [False, True]


def test_the_true_risks_of_candidates_have_their_closed_forms():
    """With no penalty the risk is near the noise, and with a vast one, the variance of y."""
    found = true_scores(trial(n=2000, vary=("alpha", 1e-3, 1e9)))
    assert found == pytest.approx([1, 2], rel=0.01)
    found = true_scores(trial(NOISE, n=2000, separations=(1, 3)))
    assert found == pytest.approx(stats.norm.cdf([-0.5, -1.5]), abs=0.003)


def test_the_brier_risk_counts_a_class_that_the_model_never_saw():
    three = GaussianClasses(classes=3, rare=0.002)
    setting = replace(GAUSSIANS, distribution=three, estimator=DummyClassifier())
    own = trial(setting, loss="brier", percents=[95], test_size=5000)
    shares, fresh = np.bincount(own.sample.y, minlength=3) / 60, own.sample.fresh()
    assert shares[2] == 0 and (fresh.y == 2).any()
    expected = brier_score_loss(fresh.y, np.tile(shares, (5000, 1)), scale_by_half=True)
    assert certify(own)[0].measures["full_risk"] == pytest.approx(expected)


def test_a_certificate_is_set_beside_the_known_risk_of_a_constant():
    setting = replace(LINEAR, distribution=BernoulliMean(0.3), estimator=CoinLearner())
    options = {"methods": ["certificates.certify", "certificates.holdout"], "percents": [95]}
    samples = rows(setting, range(4), test_size=5700, **options)
    ours, holdout, half = (samples.iloc[first::3] for first in range(3))
    np.testing.assert_allclose(ours[["truth", "full_risk"]], 0.3, atol=0.03)
    (row,) = certificates.summarise(samples).itertuples()
    assert row.covered == 4
    assert row.high_difference == pytest.approx(ours["high_95"].mean() - row.holdout_high)
    of_twelve = [binomial_limits(errors, 12, 0.95)[1] for errors in range(13)]
    assert holdout["high_95"].isin(of_twelve).all()
    of_thirty = [binomial_limits(errors, 30, 0.95)[1] for errors in range(31)]
    assert half["high_95"].isin(of_thirty).all()
    lowest = min(holdout["high_95"].mean(), half["high_95"].mean())
    assert row.best_difference == pytest.approx(ours["high_95"].mean() - lowest)
    missed = certificates.summarise(samples.assign(covered_95=False))
    assert missed["p_value"].item() == pytest.approx(0.05**4)


def test_a_holdouts_bets_cover_and_gain_from_a_small_variance():
    samples = stream(0, "bets").beta(2, 8, (100, 200))
    low, high = np.transpose([holdout_limits(losses, 0.8) for losses in samples])
    assert np.mean((low <= 0.2) & (high >= 0.2)) >= 0.8
    assert np.mean(high - low) < 0.8 * np.ptp(binomial_limits(40, 200, 0.8))


def test_the_true_stability_of_a_nearest_neighbour_on_random_labels_has_its_closed_form():
    """One row in n loses its neighbour, and its loss then changes half of the time."""
    setting = replace(NOISE, estimator=KNeighborsClassifier(1))
    effort = {"samples": 4, "draws_per_sample": 25, "drops": 10, "test_size": 200}
    row = calibration.run(setting, rows=40, m=1, q=1, seed=1, **effort).iloc[0]
    assert row["beta"] == pytest.approx(1 / (2 * row["n"]), abs=4 * row["beta_stderr"])
    assert row["median_low"] < row["beta"] < row["median_high"]
