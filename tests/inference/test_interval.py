from collections import namedtuple
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from refitting import fixed_model, pair_losses, table_of
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from foldwise import cross_validate, risk_interval
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.inference.interval import reported_limits
from foldwise.inference.limits import squared_error
from foldwise.inference.plan import Plan

Ends = namedtuple("Ends", ["estimate", "low", "high"])


def linear(n, dimension, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, dimension))
    return X, X[:, 0] + rng.normal(size=n)


def interval(values, level):
    return Ends(*reported_limits(values, level))


def test_table_holds_the_losses_of_plain_refits_when_k_does_not_divide_n():
    X, y = linear(23, 3)
    pairs = pair_losses(make_problem(Ridge(), X, y, Options(independent=True)), 4, None, 0)
    for i in range(4):
        for j in range(4):
            train, test = ~np.isin(pairs.plan.fold[0], [i, j]), pairs.plan.fold[0] == i
            expected = (Ridge().fit(X[train], y[train]).predict(X[test]) - y[test]) ** 2
            np.testing.assert_allclose(pairs.table[0, test, pairs.plan.columns[i, j]], expected)


def test_squared_error_of_a_case_small_enough_to_write_out():
    # One row a fold. A = [[., 2, 0], [4, ., 0], [0, 0, .]]: b = 1, c = (3 + 3 + 4 × 1)/6.
    table = np.array([[1.0, 3, 1], [6, 2, 2], [3, 3, 3]])
    assert squared_error(table_of(table, np.arange(3))) == pytest.approx(10 / 9 + 1)


def test_the_default_holds_the_losses_of_plain_refits_without_one_fold_and_without_four():
    X, y = linear(47, 3)
    values = pair_losses(make_problem(Ridge(), X, y, Options()), None, None, 0)
    (fold,) = values.plan.fold
    assert sorted(values.plan.sets.ravel()) == list(range(20))
    for column, dropped in [*((0, [i]) for i in range(20)), *((1, s) for s in values.plan.sets)]:
        test = np.isin(fold, dropped)
        expected = (Ridge().fit(X[~test], y[~test]).predict(X[test]) - y[test]) ** 2
        np.testing.assert_allclose(values.table[0, test, column], expected)


@pytest.mark.parametrize("low", [0, -np.inf])
def test_squared_error_of_two_fits_that_each_leave_out_three_folds(low):
    # A = (4, 3, 2) and (0, -1, -2): its mean is 1, its variance 14/3, and c = (6 + 3 + 2)/3.
    table = np.array([[9.0] * 6, [13, 12, 11, 9, 8, 7]]).T
    plan = Plan(np.zeros(6), np.arange(6)[None], np.arange(6).reshape(2, 3))
    values = replace(fixed_model(np.zeros(6), low=low), table=table[None], plan=plan)
    seen, unseen = (1 / 2) ** 2 + 11 / 3 * 5 / 6, (9 / 15) * (14 / 3) / 6
    assert squared_error(values) == pytest.approx(seen + unseen * (low < 0))


@pytest.mark.parametrize("groups", [None, np.arange(47) // 2])
def test_estimate_is_that_of_cross_validate(groups):
    X, y = linear(47, 3)
    result = risk_interval(Ridge(), X, y, k=7, groups=groups, random_state=3)
    plain = cross_validate(Ridge(), X, y, cv=7, groups=groups, random_state=3)
    np.testing.assert_allclose(result.losses, plain.losses)
    assert result.low < result.estimate == pytest.approx(plain.estimate)


@pytest.mark.parametrize(
    ("n", "options", "expected"),
    [
        (40, {}, 25),
        (19, {}, 25),
        (40, {"groups": np.arange(40) % 5}, 15),
        (40, {"time": np.arange(40)}, 10),
        (40, {"k": 10}, 55),
        (40, {"max_fits": 15}, 15),
        (40, {"repeats": 2}, 50),
    ],
)
def test_n_fits_counts_the_fits(n, options, expected):
    fits = []

    class Counted(DummyRegressor):
        def fit(self, X, y):
            fits.append(len(y))
            return super().fit(X, y)

    result = risk_interval(Counted(), *linear(n, 1), independent=True, **options)
    assert result.n_fits == len(fits) == expected


@pytest.mark.parametrize("loss", ["zero_one", "brier", lambda y, predicted: y != predicted])
def test_no_error_gives_the_exact_binomial_limit(loss):
    y = np.arange(60) % 2
    result = risk_interval(KNeighborsClassifier(), y[:, None], y, loss=loss)
    exact = stats.binomtest(0, 60).proportion_ci(0.95)
    assert (result.low, result.high) == pytest.approx((0, exact.high))


def test_no_error_counts_groups_not_rows():
    y = np.arange(60) % 2
    result = risk_interval(KNeighborsClassifier(), y[:, None], y, groups=np.arange(60) // 5)
    assert result.high == pytest.approx(stats.binomtest(0, 12).proportion_ci(0.95).high)


def test_all_errors_keep_a_width_below_one():
    constant = DummyClassifier(strategy="constant", constant=1)
    result = risk_interval(constant, np.zeros((30, 1)), np.ones(30), loss=np.equal, k=3)
    assert result.low < result.estimate == 1 <= result.high


def test_no_error_keeps_a_width_in_the_units_of_an_unbounded_loss():
    y = np.arange(60) % 2
    small, large = (risk_interval(KNeighborsRegressor(), y[:, None], y * by) for by in (1, 10))
    assert small.low == small.estimate == 0 < small.high == pytest.approx(large.high / 100)
    tree = risk_interval(DecisionTreeClassifier(), y[:, None], y, loss="log", k=3)
    assert tree.low == 0 < tree.high


@pytest.mark.parametrize("n", [30, 200])
@pytest.mark.parametrize("level", [0.9, 0.95])
def test_exact_coverage_of_a_fixed_classifier(n, level):
    ends = [
        interval(fixed_model(np.arange(n) < errors, low=0, high=1), level)
        for errors in range(n + 1)
    ]
    low, high = np.array([(end.low, end.high) for end in ends]).T
    assert (np.diff(low) >= 0).all() and (np.diff(high) >= 0).all()
    risks = np.linspace(0.005, 0.995, 199)[:, None]
    chances = stats.binom.pmf(np.arange(n + 1), n, risks)
    coverage = (chances * ((low <= risks) & (risks <= high))).sum(axis=1)
    assert coverage.min() > level - 0.02
    assert level < coverage.mean() < level + 0.05


@given(
    st.lists(st.sampled_from([0, 1e-9, 0.1, 0.5, 1]), min_size=18, max_size=90),
    st.sampled_from([(0, 1), (0, np.inf), (-1, 1), (-np.inf, np.inf)]),
    st.floats(0.01, 0.9999),
    st.booleans(),
)
def test_interval_has_a_width_inside_the_range_and_grows_with_the_level(
    values, ends, level, grouped
):
    table = np.reshape(values[: len(values) // 3 * 3], (-1, 3)).astype(float)
    fold = np.arange(len(table)) % 3
    pairs = table_of(table, fold, fold if grouped else None, *ends)
    narrow, wide = interval(pairs, level / 2), interval(pairs, level)
    assert ends[0] <= wide.low <= narrow.low <= narrow.estimate
    assert narrow.estimate <= narrow.high <= wide.high <= ends[1]
    assert narrow.low < narrow.high


def test_covers_unstable_least_squares_where_the_usual_interval_does_not():
    ours, usual = [], []
    for seed in range(400):
        X, y = linear(60, 20, seed)
        model = LinearRegression().fit(X, y)
        risk = 1 + ((model.coef_ - np.eye(20)[0]) ** 2).sum() + model.intercept_**2
        result = risk_interval(LinearRegression(), X, y, level=0.9)
        ours.append(result.low <= risk <= result.high)
        usual.append(abs(result.estimate - risk) <= 1.645 * stats.sem(result.losses))
    assert 0.87 < np.mean(ours) < 0.98
    assert np.mean(usual) < 0.8


def test_groups_restore_coverage_when_rows_share_their_noise():
    covered, groups = [], np.repeat(np.arange(40), 6)
    for seed in range(300):
        X, y = (part[groups] for part in linear(40, 2, seed))
        y = y + np.random.default_rng([seed, 1]).normal(0, 0.3, len(y))
        model = Ridge().fit(X, y)
        risk = 1.09 + ((model.coef_ - [1, 0]) ** 2).sum() + model.intercept_**2
        both = [
            risk_interval(Ridge(), X, y, level=0.9, groups=own, independent=True)
            for own in (groups, None)
        ]
        covered.append([result.low <= risk <= result.high for result in both])
    with_groups, without = np.mean(covered, axis=0)
    assert without < 0.6 and 0.85 < with_groups < 0.97


def test_groups_of_one_row_change_nothing():
    X, y = linear(40, 2)
    alone = risk_interval(Ridge(), X, y, groups=np.arange(40))
    plain = risk_interval(Ridge(), X, y)
    assert (alone.low, alone.high) == pytest.approx((plain.low, plain.high))


def test_difference_covers_the_difference_in_risk():
    covered = []
    for seed in range(150):
        X, y = linear(100, 10, seed)
        models = [Ridge(1).fit(X, y), Ridge(60).fit(X, y)]
        risks = [((m.coef_ - np.eye(10)[0]) ** 2).sum() + m.intercept_**2 for m in models]
        first, second = (
            pair_losses(make_problem(model, X, y, Options(independent=True)), None, None, 0)
            for model in models
        )
        result = interval(first - second, 0.9)
        covered.append(result.low <= risks[0] - risks[1] <= result.high)
    assert 0.86 < np.mean(covered) < 0.99


@pytest.mark.parametrize("wins", range(9))
def test_difference_of_classifiers_excludes_zero_just_when_the_sign_test_does(wins):
    first, second = (fixed_model(np.arange(200) < 20 + w, low=0, high=1) for w in (wins, 0))
    result = interval(first - second, 0.95)
    assert result.low < result.high
    assert (result.low > 0) == (2 * 0.5**wins < 0.05)


def test_difference_needs_the_same_folds():
    problem = make_problem(Ridge(), *linear(30, 2), Options(independent=True))
    with pytest.raises(ValueError, match="same folds"):
        pair_losses(problem, 3, None, 0) - pair_losses(problem, 3, None, 1)


def test_loss_that_can_be_negative_is_not_clipped():
    X, y = linear(50, 2)
    result = risk_interval(Ridge(), X, y, loss=lambda y, predicted: y - predicted)
    assert result.low < 0 < result.high


def test_frames_sparse_matrices_and_jobs_give_the_same_interval():
    X, y = linear(40, 2)
    by_name = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), Ridge())
    expected = risk_interval(Ridge(), X, y, k=3).high
    frame = pd.DataFrame(X, columns=["a", "b"])
    with parallel_config("threading"):
        assert risk_interval(by_name, frame, y, k=3, n_jobs=2).high == pytest.approx(expected)
    assert risk_interval(Ridge(), sparse.csr_array(X), y, k=3).high == pytest.approx(expected, 1e-3)


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"k": 2}, ValueError, "k must be from 3"),
        ({"k": 101}, ValueError, "k must be from 3"),
        ({"k": 31}, ValueError, "30 rows"),
        ({"k": 5.0}, TypeError, "integer"),
        ({"level": 95}, ValueError, "level"),
        ({"level": np.nan}, ValueError, "level"),
        ({"level": "0.9"}, TypeError, "level"),
        ({"groups": np.arange(30) % 2}, ValueError, "at least 3 groups"),
        ({"groups": [1, 2]}, ValueError, "groups has 2"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, error, cause):
    with pytest.raises(error, match=cause):
        risk_interval(Ridge(), *linear(30, 2), **arguments)
