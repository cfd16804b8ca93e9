import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from trials import GAUSSIANS, LINEAR, SMALL, rows, trial

import foldwise as fw
from foldwise.simulation.datasets import Table
from foldwise.simulation.datasets.processes import GaussianClasses
from foldwise.simulation.datasets.synthetic import Linear, TwoGaussians
from foldwise.validation import harness, intervals
from foldwise.validation.samples import HarnessOptions
from foldwise.validation.studies import intervals as study
from foldwise.validation.summary import summarise
from foldwise.validation.trial import METHODS, MethodResult

LINE = replace(LINEAR, distribution=Linear(1, 0))


def test_rows_depend_only_on_their_repetition_and_method():
    both = ["splits.corrected_t", "ours.foldwise"]
    parts = [rows(LINEAR, each, methods=both) for each in (range(1), range(1, 3))]
    whole = rows(methods=both)
    pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), whole)
    pd.testing.assert_frame_equal(whole.iloc[1::2].reset_index(drop=True), rows())


def test_each_method_reports_its_fits_and_the_expensive_ones_stop_early():
    cheap = ["ours.foldwise", "ours.foldwise_15", "ours.from_folds", "folds.usual"]
    expensive = ["splits.corrected_t", "splits.nested_cv", "splits.conservative_z"]
    table = rows(methods=cheap, expensive_methods=expensive, expensive_repetitions=2)
    found = table.groupby("method", sort=False)["n_fits"].agg(["max", "size"])
    assert found["max"].tolist() == [25, 15, 10, 10, 25, 75, 105]
    assert found["size"].tolist() == [3] * 4 + [2] * 3


@pytest.mark.parametrize("design", ["rows", "weights", "groups", "time", "twice"])
def test_an_answer_is_the_users_interval_beside_the_score_of_a_plain_refit(design):
    own = trial(GAUSSIANS, 7, n=120, design=design, scoring="roc_auc")
    X, y, fresh = own.sample.X, own.sample.y, own.sample.fresh()
    outputs = clone(GAUSSIANS.estimator).fit(X, y).decision_function(fresh.X)
    users = fw.risk_interval(
        GAUSSIANS.estimator,
        X,
        y,
        scoring="roc_auc",
        random_state=7,
        independent=True,
        **own.sample.arguments,
    )
    answer = intervals.foldwise(own)
    assert answer.truth == pytest.approx(
        roc_auc_score(fresh.y, outputs, sample_weight=fresh.weights)
    )
    assert answer.limits[1] == pytest.approx((users.low, users.high))


def test_a_tables_fresh_rows_are_those_outside_the_sample():
    table = Table(np.arange(100.0)[:, None], np.arange(100.0), "regression")
    sample = trial(replace(LINEAR, distribution=table)).sample
    assert sorted([*sample.y, *sample.fresh().y]) == list(range(100))


@pytest.mark.parametrize(("noise", "last_variance"), [("serial", 1), ("growing", 4)])
def test_the_truth_counts_the_noise_that_the_next_row_has(noise, last_variance):
    options = {"design": "time", "scoring": "neg_mean_squared_error", "autocorrelation": 0.5}
    own = trial(LINE, n=20_000, noise=noise, **options)
    errors = own.sample.y - own.sample.X[:, 0]
    assert own.truth == pytest.approx(-last_variance, abs=0.01)
    assert errors[-1000:].var() == pytest.approx(last_variance, rel=0.15)
    lagged = np.corrcoef(errors[1:], errors[:-1])[0, 1]
    assert lagged == pytest.approx(0.5 * (noise == "serial"), abs=0.03)


def test_the_truth_of_a_lognormal_target_is_its_closed_form():
    own = trial(LINE, n=500, noise="product", scoring="neg_mean_squared_error", test_size=200_000)
    model, mean = own.full.model, np.exp(1.25)
    slope, intercept = model.coef_[0], model.intercept_
    risk = np.exp(5) - 2 * mean * (intercept + slope / 2) + intercept**2 + slope**2
    assert own.truth == pytest.approx(-risk, rel=0.02)


def test_a_test_set_is_held_against_the_score_of_the_fixed_model():
    own = trial(GAUSSIANS, positives=3, scoring="roc_auc", test_size=20_000)
    assert (len(own.sample.y), own.sample.y.sum()) == (60, 3)
    assert intervals.on_test_set(own).truth == pytest.approx(stats.norm.cdf(2**0.5), abs=0.01)


def test_the_true_balanced_accuracy_counts_a_class_that_the_sample_lacks():
    setting = replace(GAUSSIANS, distribution=GaussianClasses(classes=3, radius=20, rare=0.002))
    own = trial(setting, scoring="balanced_accuracy", test_size=5000)
    assert own.sample.y.max() == 1 and own.truth == pytest.approx(2 / 3)


def test_a_sample_that_the_library_refuses_counts_as_a_miss():
    rare = replace(GAUSSIANS, distribution=TwoGaussians(prior=0.03))
    table = rows(rare, range(12), scoring="roc_auc")
    answered = table[table["refusal"].isna()]
    assert 0 < len(answered) < len(table) == 12
    found = summarise(table).iloc[0]
    assert found["refused"] == 12 - len(answered)
    covered = answered["truth"].between(answered["low_90"], answered["high_90"])
    assert found["coverage"] == covered.sum() / 12


def test_a_new_method_may_give_limits_that_hold_at_once_and_measures_of_its_own(monkeypatch):
    def joint(trial):
        limits = [(np.zeros(2), np.array([1, level])) for level in trial.options.levels]
        return MethodResult(np.array([0.5, 0.92]), np.zeros(2), limits, 1, measures={"found": 0.25})

    monkeypatch.setitem(METHODS, "ours.joint", joint)
    found = summarise(rows(methods=["ours.joint"]))[["coverage", "width", "found"]]
    np.testing.assert_allclose(found, [[0, 0.95, 0.25], [1, 0.975, 0.25]])


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"methods": ["ours.foldwize"]}, "foldwize"),
        ({"methods": ["splits.corrected_t"], "scoring": "r2"}, "need a loss"),
        ({"methods": ["comparisons.foldwise"], "percents": [90]}, "exactly one of"),
        ({"methods": ["certificates.certify"]}, "one level"),
        ({"methods": ["questions.corrected_t", "splits.corrected_t"]}, "same name"),
        ({"noise": "gaussian"}, "with noise"),
        ({"sizes": [100]}, "either n or sizes"),
        ({"scoring": "r3"}, "r3"),
    ],
)
def test_a_setting_that_cannot_be_run_is_refused(options, named):
    with pytest.raises(ValueError, match=named):
        harness.check(LINEAR, options=HarnessOptions(**SMALL | options))


def normal_intervals(**scales):
    """Intervals about a standard normal error, each a multiple of the exact one."""
    errors = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)
    table = rows(percents=[90]).iloc[[0] * 1000].reset_index(drop=True)
    table = table.assign(repetition=range(1000), truth=0.0, estimate=errors, warned=errors > 0)
    halves = {name: scale * stats.norm.ppf(0.95) for name, scale in scales.items()}
    return pd.concat(
        table.assign(method=name, low_90=errors - half, high_90=errors + half).assign(
            width_90=2 * half, covered_90=abs(errors) <= half
        )
        for name, half in halves.items()
    )


def test_the_summary_of_exact_and_of_halved_intervals():
    exact, halved = summarise(normal_intervals(foldwise=1, usual=0.5)).to_dict("records")
    found = [exact[name] for name in ("coverage", "risk_above", "silent", "warned")]
    assert found == pytest.approx([0.9, 0.05, 0.05, 0.5])
    assert halved["coverage"] == pytest.approx(2 * stats.norm.cdf(1.645 / 2) - 1, abs=0.002)
    assert (exact["relative_width"], halved["relative_width"]) == pytest.approx((1, 0.5), 0.005)
    assert (halved["width_over_ours"], halved["rmse"]) == pytest.approx((0.5, 1))


@pytest.mark.parametrize(
    ("ours", "covered", "width", "short"),
    [(1, "90", "20% higher", 0), (0.8, "81", "50% higher", 1)],
)
def test_the_sentences_follow_from_the_results(ours, covered, width, short):
    table = summarise(normal_intervals(foldwise=ours, usual=0.5, corrected_t=1.2)).assign(
        level=0.95
    )
    passages = study.findings(*[table] * 5).passages
    assert f"contained the risk in {covered}% of samples" in passages["coverage_summary"]
    assert f"its width was about {width}" in passages["benchmark_headline"]
    assert re.search(rf"significantly under 90% +\| {short} ", passages["benchmark_summary"])
