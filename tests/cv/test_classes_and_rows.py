"""Which class a score is about, and which row a value belongs to."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from foldwise.seeds import stream

N = 200
ROWS = np.arange(N)
P = (ROWS + 0.5) / N
EVENT = (ROWS * 37 % 100) / 100 < P
AUC = metrics.roc_auc_score(EVENT, P)
X = stream(0, "X").normal(size=(N, 2))
NUMBER = X[:, 0] + stream(0, "noise").normal(size=N)
RARE = NUMBER > 1.3
CHANCE = expit(2 * X[:, 0] - 3)
on_test_set = fw.Predictions.from_test_set


def spelt(is_positive, positive, negative):
    return np.where(is_positive, positive, negative)


@pytest.mark.parametrize(
    ("positive", "negative"),
    [(1, 2), (2, 1), ("fraud", "ok"), ("Yes", "no"), ("TRUE", "false"), (1, -1)],
)
def test_scores_are_about_the_positive_class_however_it_is_spelt(positive, negative):
    y, called = spelt(RARE, positive, negative), CHANCE >= 0.1
    columns = pd.DataFrame({positive: CHANCE, negative: 1 - CHANCE})
    expected = {
        "recall": called[RARE].mean(),
        "specificity": 1 - called[~RARE].mean(),
        "precision": RARE[called].mean(),
        "net_benefit": (called & RARE).mean() - (called & ~RARE).mean() / 9,
        "average_precision": metrics.average_precision_score(RARE, CHANCE),
    }
    found = on_test_set(y, predict_proba=columns).interval(list(expected), threshold=0.1)
    for name, value in expected.items():
        assert found[name].estimate == pytest.approx(value)
        assert f"for '{positive}'" in repr(found[name])


def test_of_1_and_2_only_a_threshold_makes_a_rare_2_positive():
    y, called = 1 + RARE, 1 + (CHANCE >= 0.1)
    found = on_test_set(y, predict=called).interval("f1")
    assert found.estimate == pytest.approx(metrics.f1_score(y, called))
    even = on_test_set(1 + EVENT, predict_proba=np.column_stack([1 - P, P]))
    found = even.interval("recall", threshold=0.3)
    assert found.estimate == pytest.approx((P[~EVENT] <= 0.7).mean())


def test_pos_label_goes_before_the_scorers_own_which_goes_before_the_rule():
    y = spelt(RARE, "fraud", "ok")
    predictions = on_test_set(y, predict_proba=np.column_stack([CHANCE, 1 - CHANCE]))
    of_ok, of_fraud = (CHANCE[~RARE] <= 0.2).mean(), (CHANCE[RARE] >= 0.8).mean()
    for options in {}, {"zero_division": 0}:
        scorer = metrics.make_scorer(metrics.recall_score, pos_label="ok", **options)
        assert predictions.interval(scorer, threshold=0.8).estimate == pytest.approx(of_ok)
        named = predictions.interval(scorer, threshold=0.8, pos_label="fraud")
        assert named.estimate == pytest.approx(of_fraud)
    with pytest.raises(ValueError, match="one of the classes, 'fraud' and 'ok'"):
        predictions.interval("recall", pos_label="spam")
    with pytest.raises(ValueError, match=r"pos_label.*regression"):
        fw.risk_interval(Ridge(), X, NUMBER, pos_label=1)


def test_the_positive_class_of_a_fit_is_kept_and_saved(tmp_path):
    kept = fw.fit_folds(LogisticRegression(), X, spelt(RARE, "a", "b"), pos_label="b")
    kept.save(tmp_path / "p.parquet")
    assert "recall for 'b'" in repr(fw.Predictions.load(tmp_path / "p.parquet").interval("recall"))


@pytest.mark.parametrize(
    "name", [".pred_bad", "p_bad", "predict_proba_bad", "prob.bad", "P(bad)", "bad"]
)
def test_a_column_is_for_the_class_that_it_names(name):
    y, other = spelt(EVENT, "bad", "good"), name.replace("bad", "good")
    both = {other: 1 - P, name: P}
    for scores in pd.Series(P, name=name), pd.DataFrame(both), pl.DataFrame(both):
        assert on_test_set(y, predict_proba=scores).interval("roc_auc").estimate == pytest.approx(
            AUC
        )


def test_an_unnamed_column_that_ranks_the_other_way_round_is_refused():
    for positive, negative in ("bad", "good"), (1, 2):
        y = spelt(EVENT, positive, negative)
        with pytest.raises(ValueError, match=r"AUC would be 0.17.*pos_label"):
            on_test_set(y, predict_proba=P)
        named = on_test_set(y, predict_proba=P, pos_label=positive)
        assert named.interval("roc_auc").estimate == pytest.approx(AUC)
    capitals = on_test_set(spelt(EVENT, "Yes", "no"), predict_proba=P)
    assert capitals.interval("roc_auc").estimate == pytest.approx(AUC)
    # Labels of 0 and 1 leave no doubt, so this model is just bad.
    assert on_test_set(1 * EVENT, predict_proba=1 - P).interval(
        "roc_auc"
    ).estimate == pytest.approx(1 - AUC)


def test_numbered_columns_are_taken_by_name_but_a_models_number_is_no_class():
    for scores in pd.DataFrame({1: P, 0: 1 - P}), pd.Series(P, name="model_0"):
        found = on_test_set(1 * EVENT, predict_proba=scores).interval("roc_auc")
        assert found.estimate == pytest.approx(AUC)


def test_labels_and_probabilities_must_agree():
    y, labels, confidence = 1 * EVENT, 1 * (P > 0.5), np.maximum(P, 1 - P)
    with pytest.raises(ValueError, match="contradict"):
        on_test_set(y, predict=labels, predict_proba=np.column_stack([P, 1 - P]))
    on_test_set(y, predict=1 * (P > 0.1), predict_proba=P)
    found = on_test_set(y, predict=labels, predict_proba=confidence).interval("roc_auc")
    assert found.estimate == pytest.approx(AUC) and "predicted label" in repr(found)
    with pytest.raises(ValueError, match="confidence"):
        on_test_set(y, predict_proba=confidence)


def test_log_odds_are_no_probabilities():
    class Raw(LogisticRegression):
        def predict_proba(self, X):
            return np.column_stack([1 - self.decision_function(X), self.decision_function(X)])

    with pytest.raises(ValueError, match="no probabilities"):
        fw.risk_interval(Raw(), X, RARE, scoring="brier")


@pytest.mark.parametrize(
    ("name", "negated"),
    [
        ("mae", "neg_mean_absolute_error"),
        ("mse", "neg_mean_squared_error"),
        ("rmse", "neg_root_mean_squared_error"),
    ],
)
def test_short_names_give_errors_as_they_are(name, negated):
    found = on_test_set(NUMBER, predict=X[:, 0]).interval([name, negated])
    assert found[name].estimate == -found[negated].estimate > 0
    assert found[name].low == -found[negated].high


@pytest.mark.parametrize("argument", ["y", "groups", "time", "sample_weight"])
@given(order=st.permutations(range(N)).filter(lambda order: order != list(range(N))))
def test_a_series_in_another_order_is_refused(argument, order):
    inputs = {"y": pd.Series(NUMBER), argument: pd.Series(1.0 + ROWS).iloc[order]}
    with pytest.raises(ValueError, match=f"{argument} is misaligned"):
        fw.risk_interval(Ridge(), pd.DataFrame(X), **inputs)


def test_outputs_and_segments_in_another_order_are_refused():
    y = pd.Series(NUMBER, index=3 * ROWS)
    with pytest.raises(ValueError, match="predict is misaligned"):
        on_test_set(y, predict=y.sort_values())
    for target in y, NUMBER:
        with pytest.raises(ValueError, match="segments is misaligned"):
            on_test_set(target, predict=X[:, 0]).by(pd.Series(target > 1).sort_values())
    plan = fw.make_plan(y, k=3)
    with pytest.raises(ValueError, match="fit 0 is misaligned"):
        plan.collect(predict=[y.iloc[test].sort_values() for _, test in plan.split()])


def test_other_indexes_are_matched_by_position():
    found = fw.risk_interval(Ridge(), pd.DataFrame(X, index=7 * ROWS[::-1]), pd.Series(NUMBER))
    assert found.losses == pytest.approx(fw.risk_interval(Ridge(), X, NUMBER).losses)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("argument", ["groups", "time", "sample_weight"])
def test_a_column_can_be_named_and_is_then_no_feature(frame, argument):
    values = 1 + ROWS // 5
    table = frame({"a": X[:, 0], "b": X[:, 1], "role": values})
    named = fw.cross_validate(Ridge(), table, NUMBER, **{argument: "role"})
    plain = fw.cross_validate(Ridge(), X, NUMBER, **{argument: values})
    assert named.estimate == pytest.approx(plain.estimate)
    with pytest.raises(ValueError, match="no such column"):
        fw.cross_validate(Ridge(), table, NUMBER, **{argument: "other"})


@pytest.mark.parametrize("gap", [7, "7", "7D", np.timedelta64(7, "D"), pd.Timedelta(days=7)])
def test_a_gap_is_read_in_days_beside_dates(gap):
    days = pd.date_range("2020-01-01", periods=N)
    for train, test in fw.make_plan(NUMBER, time=days, gap=gap).split():
        assert test.min() - train.max() == 8


def test_a_gap_does_not_wrap_round_in_a_narrow_type():
    months = (ROWS * 127 // N).astype(np.int8)
    for train, test in fw.make_plan(NUMBER, time=months, gap=24).split():
        assert int(months[test].min()) - int(months[train].max()) == 25


@pytest.mark.parametrize("groups", [None, ROWS // 2])
def test_classifiers_get_stratified_folds_by_default(groups):
    y = 1 * (ROWS % 10 == 0)
    plan = fw.fit_folds(DummyClassifier(), X, y, groups=groups).plan
    assert np.bincount(plan.folds[0], y).tolist() == [1] * 20
    np.testing.assert_array_equal(plan.folds, fw.make_plan(y, groups=groups).folds)


def test_tuples_are_groups_and_decimals_are_numbers():
    pairs = [(f"site {row % 4}", row % 5) for row in ROWS]
    found = fw.cross_validate(Ridge(), X, list(map(Decimal, NUMBER)), groups=pairs, cv="loo")
    expected = fw.cross_validate(Ridge(), X, NUMBER, groups=ROWS % 20, cv="loo")
    assert found.estimate == pytest.approx(expected.estimate)


def test_a_search_may_swap_its_learner_for_one_with_other_methods():
    choices = {"model": [DecisionTreeClassifier(max_depth=2)]}
    search = GridSearchCV(Pipeline([("model", LogisticRegression())]), choices, cv=2)
    found = fw.fit_folds(search, X, RARE, max_fits=5).interval("roc_auc")
    plain = fw.risk_interval(choices["model"][0], X, RARE, max_fits=5, scoring="roc_auc")
    assert found.estimate == pytest.approx(plain.estimate)


def test_adaboost_takes_weights():
    weights = {"sample_weight": np.where(RARE, 1e6, 1)}
    found = fw.cross_validate(AdaBoostClassifier(n_estimators=1), X, RARE, params=weights, cv=3)
    assert found.predictions.mean() > 1.5 * RARE.mean()


@pytest.mark.parametrize("stratify", [False, True])
def test_very_many_groups_stay_whole_in_even_folds(stratify):
    groups = stream(0, "many").integers(30_000, size=60_000)
    y = 1 * (groups % 50 == 0)
    (fold,) = fw.make_plan(y, groups=groups, stratify=stratify).folds
    assert pd.Series(fold).groupby(groups).nunique().max() == 1
    assert np.ptp(np.bincount(fold)) < 30
    assert (np.ptp(np.bincount(fold, y)) < 10) == stratify
