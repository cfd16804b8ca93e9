"""A score that foldwise does not know is declared or checked, and never guessed at."""

import tracemalloc

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB

import foldwise as fw

RNG = np.random.default_rng(0)
X = RNG.standard_normal((100, 3))
NUMBER = X[:, 0] + RNG.standard_normal(100)
CLASS = (NUMBER > 0).astype(int)
FOLDS = KFold(10, shuffle=True, random_state=0)


def correlation(y, predicted):
    return np.corrcoef(y, predicted)[0, 1]


def codes(result):
    return [each.code for each in result.diagnostics]


def test_an_undeclared_correlation_is_not_pooled():
    model, scorer = Ridge(1e4), metrics.make_scorer(correlation)
    expected = cross_val_score(model, X, NUMBER, cv=FOLDS, scoring=scorer).mean()
    assert correlation(NUMBER, cross_val_predict(model, X, NUMBER, cv=FOLDS)) < 0.1 < 0.5 < expected
    found = fw.cross_validate(model, X, NUMBER, cv=FOLDS, scoring=scorer)
    assert found.estimate == pytest.approx(expected) and codes(found) == ["not_pooled"]
    interval = fw.risk_interval(model, X, NUMBER, scoring=scorer)
    assert 0.3 < interval.low < 0.5**0.5 < interval.high and "not_pooled" in codes(interval)


def test_shrinking_a_model_does_not_change_its_correlation():
    models = {"plain": Ridge(1), "shrunk": Ridge(1e4)}
    result = fw.compare(models, X, NUMBER, scoring=metrics.make_scorer(correlation))
    assert sorted(result.tied) == ["plain", "shrunk"] and result.table["gap"].max() < 0.05


@pytest.mark.parametrize("pooled", [True, False])
def test_a_declared_score_is_pooled_or_not_as_it_says(pooled):
    model, score = Ridge(1e4), fw.make_score(correlation, low=-1, high=1, pooled=pooled)
    together = correlation(NUMBER, cross_val_predict(model, X, NUMBER, cv=FOLDS))
    apart = cross_val_score(model, X, NUMBER, cv=FOLDS, scoring=score).mean()
    found = fw.cross_validate(model, X, NUMBER, cv=FOLDS, scoring=score)
    assert found.estimate == pytest.approx(together if pooled else apart) and not found.warnings


@pytest.mark.parametrize("wrapped", [False, True])
def test_an_auc_of_several_classes_is_not_pooled_whatever_its_options(wrapped):
    def own(y, probabilities, **options):
        return metrics.roc_auc_score(y, probabilities, **options)

    scorer = metrics.make_scorer(
        own if wrapped else metrics.roc_auc_score,
        response_method="predict_proba",
        multi_class="ovr",
        labels=[0, 1, 2],
    )
    data, folds = (LogisticRegression(C=1e-4), *load_iris(return_X_y=True)), KFold(5, shuffle=True)
    folds.random_state = 0
    expected = cross_val_score(*data, cv=folds, scoring="roc_auc_ovr").mean()
    assert fw.cross_validate(*data, cv=folds, scoring=scorer).estimate == pytest.approx(expected)
    assert fw.risk_interval(*data, k=4, scoring=scorer).estimate == pytest.approx(0.83, abs=0.05)


def test_a_total_cost_keeps_its_weights_and_has_no_interval():
    def cost(y, predicted, sample_weight=None):
        return np.sum((y != predicted) * (1 if sample_weight is None else sample_weight))

    options = {"scoring": metrics.make_scorer(cost, greater_is_better=False)}
    options["sample_weight"] = np.full(100, 500)
    errors = (cross_val_predict(RidgeClassifier(), X, CLASS, cv=FOLDS) != CLASS).sum()
    found = fw.cross_validate(RidgeClassifier(), X, CLASS, cv=FOLDS, **options)
    assert found.estimate == -500 * errors and codes(found) == ["sum"]
    with pytest.raises(ValueError, match="is a sum over the rows"):
        fw.risk_interval(RidgeClassifier(), X, CLASS, **options)


def test_log_probabilities_come_from_an_engines_probabilities():
    def of_truth(y, logarithms):
        return logarithms[np.arange(len(y)), y].mean()

    scorer = metrics.make_scorer(of_truth, response_method=("predict_log_proba",))
    data, folds = (LinearDiscriminantAnalysis(), *load_iris(return_X_y=True)), StratifiedKFold(5)
    found = fw.cross_validate(*data, cv=folds, scoring=scorer)
    expected = cross_val_score(*data, cv=folds, scoring=scorer).mean()
    assert (found.method, found.estimate) == ("lda", pytest.approx(expected))


@pytest.mark.filterwarnings("ignore:the model gave probability 0")
def test_the_log_loss_is_clipped_at_the_precision_of_the_probabilities():
    features = np.float32(X + 8 * CLASS[:, None])
    y = np.where(np.arange(100) == 0, 1 - CLASS, CLASS)
    options = {"cv": FOLDS, "scoring": "neg_log_loss"}
    expected = cross_val_score(GaussianNB(), features, y, **options).mean()
    found = fw.cross_validate(GaussianNB(), features, y, **options)
    assert found.estimate == pytest.approx(expected, rel=1e-5)


def test_top_k_accuracy_is_a_mean_over_rows_however_rare_a_class():
    y = np.repeat([0, 1, 2], [500, 494, 6])
    probabilities = np.tile([0.5, 0.4, 0.1], (1000, 1))
    held_out = fw.Predictions.from_test_set(y, predict_proba=probabilities)
    result = held_out.interval("top_k_accuracy")
    assert result.estimate == pytest.approx(0.994) and 0.96 < result.low < 0.987


def test_limits_stay_inside_a_declared_range_and_a_value_outside_is_refused():
    def sensitivity(y, predicted):
        return predicted[y == 1].mean()

    predicted = np.where(np.arange(100) == CLASS.argmax(), 0, CLASS)
    held_out = fw.Predictions.from_test_set(CLASS, predict=predicted)
    result = held_out.interval(fw.make_score(sensitivity, low=0, high=1))
    assert result.low < result.estimate == 1 - 1 / CLASS.sum() < result.high <= 1
    with pytest.raises(ValueError, match="outside its declared range"):
        held_out.interval(fw.make_score(sensitivity, low=0, high=0.5))


def test_a_declared_loss_keeps_its_sign_and_the_lowest_wins():
    score = fw.make_score(metrics.mean_absolute_error, low=0, best=0)
    result = fw.compare({"shrunk": Ridge(1e4), "plain": Ridge()}, X, NUMBER, scoring=score)
    expected = fw.cross_validate(Ridge(), X, NUMBER, cv=20, loss="absolute").estimate
    assert result.best == "plain" and result.table["estimate"][0] == pytest.approx(expected)
    assert fw.cross_validate(Ridge(), X, NUMBER, cv=20, scoring=score).estimate == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"low": 1, "high": 0}, "low must be below high"),
        ({"low": 0, "best": -1}, "best must lie from low to high"),
        ({"high": "1"}, "high must be a number"),
        ({"greater_is_better": False}, "best=low"),
    ],
)
def test_a_bad_declaration_is_refused(options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        fw.make_score(correlation, **options)


@pytest.mark.parametrize("function", [fw.cross_validate, fw.risk_interval])
def test_a_renamed_error_prints_with_its_sign(function):
    result = function(GaussianNB(), X, CLASS, scoring={"brier": "neg_brier_score"})["brier"]
    assert result.estimate < 0 and "negated Brier score is -0." in str(result)


def test_a_search_without_scoring_is_told_that_it_does_not_get_its_own_score():
    assert codes(fw.compare(GridSearchCV(Ridge(), {"alpha": [1]}), X, NUMBER)) == ["default_loss"]
    assert codes(fw.compare(GridSearchCV(RidgeClassifier(), {"alpha": [1]}), X, CLASS)) == []


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["f1_macro", "balanced_accuracy"])
def test_a_class_that_is_never_tested_is_named(name):
    y = np.where(np.arange(100) < 3, 2, CLASS)
    for function in (fw.cross_validate, fw.risk_interval):
        result = function(RidgeClassifier(), X, y, scoring=name, time=np.arange(100))
        assert "untested_class" in codes(result)
    found = fw.cross_validate(RidgeClassifier(), X, y, scoring=name, time=np.arange(100))
    scorer = metrics.get_scorer(name)
    expected = scorer._score_func(y[found.rows], found.predictions, **scorer._kwargs)
    assert found.estimate == pytest.approx(expected)


def test_thousands_of_classes_need_no_square_matrix():
    y = np.arange(9000) % 3000
    predicted = np.where(np.arange(9000) % 7, y, 0)
    tracemalloc.start()
    result = fw.Predictions.from_test_set(y, predict=predicted).interval("f1_macro")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.estimate == pytest.approx(metrics.f1_score(y, predicted, average="macro"))
    assert peak < 3000**2


def test_cross_validate_takes_a_threshold():
    probabilities = cross_val_predict(GaussianNB(), X, CLASS, cv=FOLDS, method="predict_proba")
    found = fw.cross_validate(GaussianNB(), X, CLASS, cv=FOLDS, scoring="recall", threshold=0.2)
    assert found.estimate == pytest.approx(metrics.recall_score(CLASS, probabilities[:, 1] >= 0.2))


def test_a_regression_in_time_order_may_have_a_boolean_target():
    found, expected = (
        fw.risk_interval(Ridge(), X, y, scoring="r2", time=np.arange(100))
        for y in (CLASS == 1, CLASS)
    )
    assert found.high == pytest.approx(expected.high)


def test_a_share_of_the_top_rows_is_no_sum():
    def of_top_three(y, output):
        return y[np.argsort(-output)[:3]].mean()

    score = metrics.make_scorer(of_top_three, response_method="decision_function")
    held_out = fw.Predictions.from_test_set(
        np.arange(100) % 3 == 0, decision_function=-np.arange(100)
    )
    assert held_out.interval(score).estimate == pytest.approx(1 / 3)


def test_a_score_that_expects_a_series_is_told_what_it_gets():
    score = metrics.make_scorer(lambda y, predicted: (y - predicted).abs().mean())
    with pytest.raises(ValueError, match="gets NumPy arrays"):
        fw.cross_validate(Ridge(), X, NUMBER, scoring=score)
