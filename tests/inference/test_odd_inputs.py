"""Inputs in less usual forms give what their plain forms give, or a refusal."""

import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

import foldwise as fw
from foldwise.cv.leakage import LeakError
from foldwise.diagnostics.columns import coded, coded_columns
from foldwise.diagnostics.suspects import interpolated_class

X = np.random.default_rng(0).normal(size=(60, 3))
Y = X[:, 0] + np.random.default_rng(1).normal(size=60)
FRAME, ROW = pd.DataFrame(X, columns=list("abc")), np.arange(60)
P = (np.arange(200) + 0.5) / 200
EVENT = (np.arange(200) * 37 % 100) / 100 < P
of_test_set = fw.Predictions.from_test_set


def figures(X=X, y=Y, **options):
    result = fw.risk_interval(DummyRegressor(), X, y, **{"k": 3} | options)
    return result.estimate, result.low, result.high


def test_features_of_any_type_reach_the_model():
    assert figures(FRAME.to_records(index=False)) == figures()
    assert figures(FRAME.assign(raw=[b"\xff", b"a"] * 30)) == figures()
    lists = pl.from_pandas(FRAME).with_columns(pair=pl.concat_list("a", "b"))
    assert fw.importance(DummyRegressor(), lists, Y, columns="pair", k=3).table["gain"][0] == 0


def test_groups_and_times_in_other_forms():
    groups = ROW % 12
    assert figures(groups=[uuid.UUID(int=int(g)) for g in groups]) == figures(groups=groups)
    assert figures(groups=pl.DataFrame({"a": groups // 4, "b": groups % 4})) == figures(
        groups=groups
    )
    for steps in (["spring", "summer", "autumn", "winter"], [4, 3, 2, 1]):
        time = pd.Categorical.from_codes(ROW % 4, steps, ordered=True)
        assert figures(time=time) == figures(time=ROW % 4)


def test_a_masked_target_is_missing():
    with pytest.raises(ValueError, match="y is missing in 1 rows, first in row 5"):
        figures(y=np.ma.masked_where(ROW == 5, Y))


def test_the_default_folds_yield_to_few_rows_or_times():
    assert figures(X[:6], Y[:6], k=None) == figures(X[:6], Y[:6], k=6)
    assert figures(time=ROW // 10, k=None) == figures(time=ROW // 10, k=5)


@pytest.mark.parametrize("kind", [bool, int])
@pytest.mark.parametrize("names", [("p1", "p0"), ("prob_1", "prob_0")])
def test_columns_are_read_by_a_number_in_their_names(names, kind):
    columns = pd.DataFrame(np.c_[P, 1 - P], columns=names)
    found = of_test_set(EVENT.astype(kind), predict_proba=columns).interval("roc_auc")
    assert found.estimate == pytest.approx(roc_auc_score(EVENT, P))


def test_unnamed_columns_that_contradict_the_sorted_order_are_refused():
    y, vectors = np.where(EVENT, "bad", "good"), pd.Series(list(np.c_[1 - P, P]))
    with pytest.raises(ValueError, match="pass their order as classes"):
        of_test_set(y, predict_proba=vectors)
    found = of_test_set(y, predict_proba=vectors, classes=["good", "bad"])
    assert found.interval("roc_auc").estimate == pytest.approx(roc_auc_score(EVENT, P))
    partial = make_scorer(roc_auc_score, response_method="predict_proba", max_fpr=0.5)
    assert found.interval(partial, pos_label="bad").label.endswith("of the output for 'good'")


@pytest.mark.parametrize("index", [ROW.astype(str), pd.date_range("2024", periods=60)])
def test_loaded_predictions_refuse_a_misaligned_series(index, tmp_path):
    of_test_set(pd.Series(Y, index), predict=X[:, 0]).save(tmp_path / "saved")
    loaded, segments = fw.Predictions.load(tmp_path / "saved"), pd.Series(ROW % 2, index)
    assert loaded.by(segments).table["rows"].tolist() == [30, 30]
    with pytest.raises(ValueError, match="misaligned"):
        loaded.by(segments.sort_values())


def test_positions_count_the_columns_that_are_set_aside():
    table = FRAME.assign(site=ROW % 12)[["site", "a", "b", "c"]]
    found = fw.importance(Ridge(), table, Y, columns=[1, "a"], groups="site", k=3).table
    assert found["gain"][0] == found["gain"][1] > 0
    with pytest.raises(TypeError, match="no mask"):
        fw.importance(Ridge(), FRAME, Y, columns=[True, False, True])


def test_unlabelled_rows_take_groups_in_every_form():
    def limits(X, unlabeled, groups, new):
        options = {"groups": groups, "unlabeled": unlabeled, "unlabeled_groups": new}
        result = fw.certify(DummyClassifier(), X, Y > 0, k=3, repeats=1, **options)
        return result.estimate, result.full_high

    old, new = ROW // 2, 30 + ROW // 2
    plain = limits(FRAME, FRAME + 1, old, new)
    assert limits(FRAME.assign(g=old), (FRAME + 1).assign(g=new), "g", "g") == plain
    assert limits(FRAME, FRAME + 1, [(0, g) for g in old], [(0, g) for g in new]) == plain


def test_a_fixed_model_keeps_a_column_that_names_the_groups():
    table = FRAME.assign(site=ROW % 12)
    model = Ridge().fit(table, Y)
    found = fw.compare({"old": FrozenEstimator(model)}, table, Y, groups="site")
    assert found.table["estimate"][0] == pytest.approx(np.mean((Y - model.predict(table)) ** 2))


def test_compare_refuses_what_it_cannot_honour():
    fixed = of_test_set(Y > 0, predict_proba=np.full((60, 2), 0.5))
    with pytest.raises(ValueError, match="a test set has no folds"):
        fw.compare({"a": fixed, "b": fixed}, k=5)
    three = of_test_set(1 * (Y > 0), predict_proba=np.full((60, 3), 1 / 3), classes=[0, 1, 2])
    with pytest.raises(ValueError, match="different scales"):
        fw.compare({"a": fixed, "b": three}, scoring="brier")
    twice = np.r_[X, X], np.r_[Y, Y]
    parted = fw.fit_folds(Ridge(), *twice, k=3, independent=True)
    with pytest.raises(LeakError, match="have a copy"):
        fw.compare({"a": parted, "b": Ridge()}, *twice)


def test_predictions_in_time_order_settle_the_order_for_all_candidates():
    walks, model = np.random.default_rng(0).normal(size=(300, 4)).cumsum(0), KNeighborsRegressor(3)
    X, y = walks[:, :3], walks[:, 3]
    forward = fw.fit_folds(model, X, y, time=np.arange(300), k=3)
    assert fw.compare({"a": forward, "b": model}, X, y).table["gap"].tolist() == [0, 0]


def test_rounded_or_zero_values_are_not_taken_for_interpolation():
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(300, 2)), np.arange(300) < 35
        zeros = X * np.where(y[:, None] & (np.arange(300)[:, None] % 3 == 0), [0, 1], 1)
        for features in (X.round(1), X.round(1) / 7, zeros):
            assert interpolated_class(coded_columns(features), y) is None


def test_columns_are_read_in_any_container():
    for given in (sparse.csr_array(X), FRAME.astype(object)):
        columns = coded_columns(given)
        assert np.array_equal(np.column_stack([each.values for each in columns]), X)
    days = pd.date_range("2023-12-20", periods=60)[ROW * 7 % 60]
    for form in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M"):
        column = coded("when", days.strftime(form))
        assert column.content == "dates" and np.array_equal(column.values, ROW * 7 % 60)
    stray = pd.Index([*pd.date_range("2024", periods=120).strftime("%d/%m/%Y"), "unknown"])
    assert coded("when", stray).values.tolist() == [*range(1, 121), 0]


def test_the_methods_of_cross_validate_state_its_folds():
    assert "stratified 3-fold" in fw.cross_validate(GaussianNB(), X, Y > 0, cv=3).methods
    assert "a gap of 2" in fw.cross_validate(Ridge(), X, Y, cv=3, time=ROW, gap=2).methods
