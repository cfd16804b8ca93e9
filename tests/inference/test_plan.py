import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from refitting import pair_losses
from sklearn.linear_model import Ridge

import foldwise as fw
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.inference.plan import draw_folds

N = 60
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N, 2))
y = X[:, 0] + RNG.normal(size=N)


@given(st.lists(st.integers(0, 30), min_size=N, max_size=N), st.integers(2, 6))
def test_no_model_sees_a_row_as_late_as_one_it_is_tested_on(times, k):
    time = np.array([*range(k + 1), *times[k + 1 :]])
    options = Options(time=time)
    drawn = draw_folds(make_problem(Ridge(), X, y, options), k, options)
    for plan in drawn.splits, drawn.fold_splits:
        assert len(plan) == k
        for fit in range(k):
            trained = time[plan.training_rows(fit)]
            assert trained.max() < time[plan.scored[fit]].min()
            assert (np.diff(trained) >= 0).all()


def test_table_in_time_order_holds_the_losses_of_plain_refits():
    time = RNG.permutation(N)
    table = pair_losses(
        make_problem(Ridge(), X, y, Options(independent=True)), 4, None, 0, time=time
    )
    rows, (fold,) = table.plan.rows, table.plan.fold
    assert sorted(time[rows]) == list(range(20, N))
    for i in range(4):
        for j in range(4):
            train, test = time < 20 + 10 * min(i, j), rows[fold == i]
            expected = (Ridge().fit(X[train], y[train]).predict(X[test]) - y[test]) ** 2
            np.testing.assert_allclose(table.table[0, fold == i, max(i - j, 0)], expected)


def test_time_may_be_numbers_dates_or_iso_text():
    days = RNG.permutation(N)
    dates = pd.Series(pd.Timestamp("2023-12-01") + pd.to_timedelta(days, "D"))
    expected = fw.risk_interval(Ridge(), X, y, time=days)
    assert expected.estimate == pytest.approx(fw.cross_validate(Ridge(), X, y, time=days).estimate)
    for time in dates, dates.dt.tz_localize("Asia/Tokyo"), dates.astype(str), dates.dt.date:
        assert fw.risk_interval(Ridge(), X, y, time=time).high == expected.high


@pytest.mark.parametrize("groups", [None, np.arange(N) // 2])
def test_stratified_folds_share_out_a_rare_class(groups):
    labels = np.arange(N) % 12 == 0
    plan = fw.make_plan(labels, k=5, groups=groups, stratify=True)
    assert [labels[fold].sum() for fold in plan.members(0)] == [1] * 5
    if groups is not None:
        assert (plan.fold[0, ::2] == plan.fold[0, 1::2]).all()


def test_weights_weigh_the_score_and_their_unit_does_not_matter():
    weights = RNG.uniform(size=N)
    plain = fw.risk_interval(Ridge(), X, y)
    small, large = (
        fw.risk_interval(Ridge(), X, y, sample_weight=weights * by) for by in (1, 1e200)
    )
    assert small.estimate == pytest.approx(np.average(plain.losses, weights=weights))
    assert small.estimate == pytest.approx(
        fw.cross_validate(Ridge(), X, y, cv=20, sample_weight=weights).estimate
    )
    assert (small.low, small.high) == pytest.approx((large.low, large.high))
    assert fw.risk_interval(Ridge(), X, y, sample_weight=np.full(N, 3)).high == plain.high


def test_with_fewer_groups_than_folds_each_group_is_a_fold():
    assert fw.risk_interval(Ridge(), X, y, groups=np.arange(N) % 8, k=10).n_fits == 8 * 9 / 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"groups": pd.to_datetime([None, *range(1, N)])}, "groups is missing"),
        ({"time": pd.to_datetime([None, *range(1, N)])}, "time is missing"),
        ({"time": ["3 May", "1 June"] * (N // 2)}, "does not sort"),
        ({"time": np.arange(N) % 3}, "3 distinct values"),
        ({"gap": 3}, "needs `time`"),
        ({"time": np.arange(N), "gap": 20}, "too long"),
        ({"time": np.arange(N), "gap": -1}, "from 0"),
        ({"time": np.arange(N), "gap": "2D"}, "unit of time"),
        ({"time": pd.date_range("2020", periods=N, freq="h"), "gap": 2}, "needs a unit"),
        ({"time": np.arange(N), "stratify": True}, "cannot be combined"),
        ({"stratify": True}, "needs a classifier"),
        ({"stratify": y > 0}, "True or False"),
        ({"sample_weight": -np.ones(N)}, "negative"),
        ({"sample_weight": np.zeros(N)}, "0 in every row"),
        ({"sample_weight": np.ones(3)}, "sample_weight has 3"),
        ({"sample_weight": ["a"] * N}, "numbers"),
        ({"params": [1]}, "dict"),
        ({"params": {"unknown": 1}}, "unknown"),
    ],
)
def test_bad_plans_name_their_cause(arguments, cause):
    for function in (fw.cross_validate, fw.risk_interval):
        with pytest.raises((ValueError, TypeError), match=cause):
            function(Ridge(), X, y, **arguments)
