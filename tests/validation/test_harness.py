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
from foldwise.simulation.datasets.synthetic import Linear, TwoGaussians
from foldwise.validation import harness, intervals
from foldwise.validation.samples import HarnessOptions
from foldwise.validation.studies import intervals as study
from foldwise.validation.summary import covers_as_well, summarise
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
    cheap += ["splits.corrected_t", "splits.five_by_two", "splits.nested_cv_once"]
    expensive = ["splits.conservative_z", "splits.nested_cv", "splits.package"]
    table = rows(
        methods=cheap, expensive_methods=expensive, expensive_repetitions=2, nested_partitions=6
    )
    found = table.groupby("method", sort=False)["n_fits"].agg(["max", "size"])
    assert found["max"].tolist() == [55, 15, 10, 10, 15, 10, 55, 315, 330, 350]
    assert found["size"].tolist() == [3] * 7 + [2] * 3


@pytest.mark.parametrize("design", ["rows", "weights", "groups", "time", "twice"])
def test_an_answer_is_the_users_interval_beside_the_score_of_a_plain_refit(design):
    own = trial(GAUSSIANS, 7, n=120, design=design, scoring="roc_auc")
    X, y, fresh = own.sample.X, own.sample.y, own.sample.fresh()
    outputs = clone(GAUSSIANS.estimator).fit(X, y).decision_function(fresh.X)
    users = fw.risk_interval(
        GAUSSIANS.estimator, X, y, scoring="roc_auc", random_state=7, **own.sample.arguments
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
        ({"methods": ["folds.corrected_t", "splits.corrected_t"]}, "same name"),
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


@pytest.mark.parametrize(("scale", "as_well"), [(1.0, True), (0.8, False)])
def test_a_rival_covers_as_well_if_it_reaches_the_level(scale, as_well):
    summary = summarise(normal_intervals(foldwise=1.2, usual=scale))
    assert covers_as_well(summary[summary["method"] == "usual"]) == as_well


def passages_from(**scales):
    """The study's passages, had every experiment given these intervals."""
    scales = dict.fromkeys(["from_folds", "foldwise", "foldwise_15", "experiments"], 1) | scales
    first = "foldwise_15" if "corrected_t" in scales else "foldwise"
    at_90 = summarise(normal_intervals(**{first: scales[first]} | scales))
    summary = pd.concat([at_90, at_90.assign(level=0.95, coverage=at_90["coverage"] + 0.05)])
    summary = summary[summary["method"] != "experiments"]
    return study.findings(at_90, at_90, at_90, summary, summary, summary).passages


@pytest.mark.parametrize(
    ("scale", "covered", "failures"), [(1.0, "90%", 0), (0.8, "81%", 1), (1.3, "97%", 1)]
)
def test_the_coverage_sentences_follow_from_the_results(scale, covered, failures):
    passages = passages_from(foldwise=scale, usual=1)
    assert f"contained the risk in {covered} of samples" in passages["coverage_summary"]
    assert ("at 1 of 1 pairs" if failures else "In none of the 1 ") in passages["coverage_failures"]


@pytest.mark.parametrize(
    ("ours", "rival", "near", "failed", "ahead"),
    [
        (1.2, 1.0, 3, "none", "corrected t"),
        (1.0, 0.8, 3, "none", "no rival"),
        (0.7, 1, 0, 3, "no rival"),
    ],
)
def test_the_benchmarks_sentences_follow_from_the_results(ours, rival, near, failed, ahead):
    passages = passages_from(foldwise_15=ours, corrected_t=rival, usual=0.5)
    assert f"in {near} of 3 settings" in passages["few_fits_summary"]
    assert f"under 84% in {failed}." in passages["few_fits_summary"]
    assert f"{ahead} was narrower than" in passages["benchmark_rivals"]
