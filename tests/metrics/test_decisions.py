"""Thresholds, net benefit and calibration, against counts and plain logistic regressions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier

import foldwise as fw

RNG = np.random.default_rng(0)
LOG_ODDS = RNG.normal(-1, 1.5, 4000)
Y = 1 * (RNG.random(4000) < special.expit(0.3 + 0.7 * LOG_ODDS))
P = special.expit(LOG_ODDS)
FIXED = fw.Predictions.from_test_set(Y, predict_proba=P)


@given(st.floats(0.05, 0.9))
def test_scores_of_labels_are_those_of_the_labels_at_the_threshold(threshold):
    labels = 1 * (threshold <= P)
    (true_negatives, false_positives), (_, true_positives) = metrics.confusion_matrix(Y, labels)
    expected = {
        "specificity": true_negatives / (true_negatives + false_positives),
        "net_benefit": (true_positives - false_positives * threshold / (1 - threshold)) / len(Y),
        "f1": metrics.f1_score(Y, labels),
        "accuracy": metrics.accuracy_score(Y, labels),
        "roc_auc": metrics.roc_auc_score(Y, P),
    }
    found = FIXED.interval(list(expected), threshold=threshold)
    assert {name: each.estimate for name, each in found.items()} == pytest.approx(expected)
    assert all(each.low < each.estimate < each.high for each in found.values())


def test_the_limits_of_specificity_are_near_the_exact_binomial_ones():
    found = FIXED.interval("specificity", threshold=0.3)
    exact = stats.binomtest(int((P[Y == 0] < 0.3).sum()), int((Y == 0).sum())).proportion_ci()
    assert (found.low, found.high) == pytest.approx(tuple(exact), abs=0.001)


def test_the_slope_and_its_limits_are_those_of_a_logistic_regression():
    model = LogisticRegression(C=1e12, tol=1e-12).fit(LOG_ODDS[:, None], Y)
    fitted = model.predict_proba(LOG_ODDS[:, None])[:, 1]
    terms = np.column_stack([np.ones(len(Y)), LOG_ODDS])
    stderr = np.linalg.inv(terms.T * (fitted * (1 - fitted)) @ terms)[1, 1] ** 0.5
    found = FIXED.interval("calibration_slope")
    assert found.estimate == pytest.approx(model.coef_.item(), abs=1e-5)
    assert found.high - found.low == pytest.approx(2 * 1.96 * stderr, rel=0.05)


def test_the_intercept_is_the_shift_that_matches_the_number_of_events():
    shift = optimize.brentq(lambda a: special.expit(a + LOG_ODDS).sum() - Y.sum(), -5, 5)
    assert FIXED.interval("calibration_intercept").estimate == pytest.approx(shift)


def test_a_threshold_speaks_of_the_later_class_and_says_so():
    named = fw.Predictions.from_test_set(np.where(Y, "sick", "healthy"), predict_proba=P)
    found = named.interval("net_benefit", threshold=0.2)
    assert found.estimate == FIXED.interval("net_benefit", threshold=0.2).estimate
    assert "threshold 0.2 for 'sick'" in repr(found)


def test_a_refitted_model_takes_the_threshold_too():
    X, y = LOG_ODDS[:200, None], Y[:200]
    plan, labels = fw.make_plan(y, stratify=True), np.empty(200)
    for train, test in list(plan.split())[:20]:
        model = LogisticRegression().fit(X[train], y[train])
        labels[test] = model.predict_proba(X[test])[:, 1] >= 0.2
    found = fw.risk_interval(LogisticRegression(), X, y, scoring="recall", threshold=0.2)
    assert found.estimate == pytest.approx(metrics.recall_score(y, labels))


def test_one_run_of_folds_says_that_its_slope_is_biased():
    run = fw.Predictions.from_folds(Y, np.arange(len(Y)) % 10, predict_proba=P)
    codes = [each.code for each in run.interval("calibration_slope").diagnostics]
    assert "pooled_calibration" in codes


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (LogisticRegression(), {"scoring": "net_benefit"}, "needs `threshold`"),
        (LogisticRegression(), {"threshold": 20}, "between 0 and 1"),
        (RidgeClassifier(), {"threshold": 0.2}, "needs predict_proba"),
        (RidgeClassifier(), {"scoring": "calibration_slope"}, "needs predict_proba"),
        (Ridge(), {"threshold": 0.2}, "does not apply to a regression"),
        (Ridge(), {"scoring": "specificity"}, "needs a classifier"),
    ],
)
def test_what_does_not_apply_is_refused(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        fw.risk_interval(model, LOG_ODDS[:50, None], Y[:50], **arguments)


def test_a_slope_is_refused_where_the_classes_are_separated_and_ranks_no_models():
    with pytest.raises(ValueError, match="separate the classes"):
        fw.Predictions.from_test_set(1 * (P > 0.5), predict_proba=P).interval("calibration_slope")
    with pytest.raises(ValueError, match="cannot rank"):
        fw.compare({"a": FIXED, "b": FIXED}, scoring="calibration_slope")
