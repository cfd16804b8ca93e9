import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from refitting import (
    IS_RECENT,
    PLANS,
    TEST_ROWS,
    agrees,
    cases,
    features,
    for_all,
    make_plan,
)
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import foldwise as fw
from foldwise.cv import refit
from foldwise.cv.splits import hold_out, leave_one_out

pytestmark = pytest.mark.filterwarnings("ignore")

COLLINEAR = "ridge" if IS_RECENT else "refit"  # what serves LinearRegression on such columns

RIDGE_OPTIONS = st.fixed_dictionaries(
    {
        "alpha": st.sampled_from([1.0, 1e-2, 100, 1e-8, 0.0]),
        "fit_intercept": st.sampled_from([True, True, False]),
        "solver": st.sampled_from(["auto", "cholesky", "svd"]),
        "copy_X": st.booleans(),
        "tol": st.sampled_from([1e-4, 0.5]),
        "max_iter": st.sampled_from([None, 1]),
    }
)
SCALERS = st.none() | st.builds(
    StandardScaler,
    copy=st.booleans(),
    with_mean=st.booleans(),
    with_std=st.sampled_from([True, True, False]),
)
# The awkward samples reach the largest condition that the engine accepts.
WORST = 1e-7


def behind(scaler, estimator):
    return estimator if scaler is None else make_pipeline(scaler, estimator)


def sample(n=16, p=3, flaws=()):
    rng = np.random.default_rng(0)
    return features(rng, n, p, flaws), rng.permutation(n) % 3


@for_all(cases(st.just(0)), RIDGE_OPTIONS, SCALERS, engine="ridge")
def test_ridge_agrees_with_refitting(case, options, scaler):
    return agrees(behind(scaler, Ridge(**options)), *case, tolerance=WORST)


@for_all(
    cases(st.integers(2, 4)),
    RIDGE_OPTIONS,
    SCALERS,
    st.sampled_from(["predict", "decision_function"]),
    engine="ridge",
)
def test_ridge_classifier_agrees_with_refitting(case, options, scaler, response):
    return agrees(behind(scaler, RidgeClassifier(**options)), *case, response, tolerance=WORST)


@for_all(
    cases(st.just(0)),
    st.booleans(),
    st.sampled_from([1e-6, 0.0, 0.1]),
    SCALERS,
    engine="ridge",
)
def test_linear_regression_agrees_with_refitting(case, intercept, tol, scaler):
    estimator = LinearRegression(fit_intercept=intercept, tol=tol)
    return agrees(behind(scaler, estimator), *case, tolerance=WORST)


@pytest.mark.parametrize("kind", PLANS)
@pytest.mark.parametrize("scaler", [None, StandardScaler()])
@pytest.mark.parametrize(
    ("estimator", "p"),
    [(Ridge(), 3), (Ridge(), 40), (RidgeClassifier(), 3), (LinearRegression(), 2)],
)
def test_every_plan_takes_the_fast_path(kind, scaler, estimator, p):
    X, y = sample(18 + TEST_ROWS, p)
    splits = make_plan(kind, 18, np.random.default_rng(1))
    assert agrees(behind(scaler, estimator), X, y, splits) == "ridge"


@pytest.mark.parametrize("scaler", [None, StandardScaler()])
@pytest.mark.parametrize("estimator", [Ridge(), RidgeClassifier(), LinearRegression()])
def test_titanic_with_its_collinear_columns_equals_scikit_learn(titanic, scaler, estimator):
    model, cv = behind(scaler, estimator), KFold(10, shuffle=True, random_state=0)
    result = fw.cross_validate(model, *titanic, cv=cv)
    assert result.method == (COLLINEAR if type(estimator) is LinearRegression else "ridge")
    expected = cross_val_predict(model, *titanic, cv=cv)
    np.testing.assert_allclose(result.predictions, expected, rtol=0, atol=1e-9)


def test_only_the_row_of_leverage_one_is_refitted(monkeypatch):
    X, y = sample(flaws=["rare"])
    assert agrees(LinearRegression(), X, y, leave_one_out(16)) == "ridge"
    left_out, fit = [], refit.fit

    def spy(problem, rows):
        left_out.extend(set(range(16)) - set(rows))
        return fit(problem, rows)

    monkeypatch.setattr(refit, "fit", spy)
    fw.cross_validate(LinearRegression(), X, y, cv="loo")
    assert left_out == [1]


def test_a_score_of_exactly_zero_gets_the_class_that_refitting_gives():
    X, y = np.full((7, 1), 0.3), np.array([0, 0, 0, 0, 1, 1, 1])
    agrees(RidgeClassifier(), X, y, leave_one_out(7))


class Shifted(Ridge):
    def predict(self, X):
        return super().predict(X) + 1


@pytest.mark.parametrize(
    "estimator",
    [
        Shifted(),
        Ridge(positive=True),
        Ridge(solver="lsqr"),
        Ridge(solver="sag"),
        Ridge(alpha=np.array([2.0])),
        LinearRegression(positive=True),
        RidgeClassifier(class_weight="balanced"),
        RidgeClassifier(class_weight={0: 5}),
        make_pipeline(MinMaxScaler(clip=True), Ridge()),
        make_pipeline(StandardScaler(), Shifted()),
    ],
    ids=str,
)
def test_what_the_engine_does_not_implement_is_refitted(estimator):
    assert agrees(estimator, *sample(8), leave_one_out(8)) == "refit"


@pytest.mark.parametrize(
    ("convert", "method"),
    [
        (lambda X: (4 * X).astype(int), "ridge"),
        (lambda X: X > 0, "ridge"),
        (np.asfortranarray, "ridge"),
        (lambda X: pd.DataFrame({"a": X[:, 0], "b": X[:, 1] > 0, "c": range(len(X))}), "ridge"),
        (lambda X: X.astype(np.float32), "refit"),
        (lambda X: pd.DataFrame({"a": X[:, 0].astype(np.float32), "b": X[:, 1] > 0}), "refit"),
        (lambda X: pd.DataFrame(X).astype("Float64"), "refit"),
        (lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)), "refit"),
        (sparse.csr_array, "refit"),
        (lambda X: pd.DataFrame(X, columns=["a", 1, "c"]), "error"),
        (lambda X: np.where(X > 1, np.nan, X), "error"),
        (lambda X: X[:, 0], "error"),
    ],
)
@pytest.mark.parametrize("estimator", [Ridge(), RidgeClassifier(), LinearRegression()])
def test_forms_of_input(convert, method, estimator):
    X, y = sample()
    splits = make_plan("folds", 16, np.random.default_rng(0))
    assert agrees(estimator, convert(X), y, splits) == method


@pytest.mark.parametrize(
    ("estimator", "shift"),
    [
        (Ridge(alpha=-1), 0),
        (Ridge(solver="lbfgs"), 0),
        (Ridge(fit_intercept="yes"), 0),
        (make_pipeline(StandardScaler(with_std="no"), Ridge()), 0),
        (Pipeline([("a__b", StandardScaler()), ("c", LinearRegression())]), 0),
        (RidgeClassifier(), 0.5),
    ],
    ids=str,
)
def test_what_refitting_refuses_is_refused_in_the_same_words(estimator, shift):
    X, y = sample()
    assert agrees(estimator, X, y + shift, leave_one_out(16)) == "error"


def test_a_fold_that_loses_two_directions_at_once():
    """The inverse is then rounding noise of both signs, which can cancel on its diagonal."""
    X = np.array(
        [
            [0, -1, 0, 1, 1],
            [-1, 1, 1, 0, 0],
            [-1, 0, 0, -1, 0],
            [0, 1, 0, 0, 1],
            [0, -1, 0, 1, 1],
            [0, 2, 1, -1, 1],
        ]
    )
    splits = hold_out(6, [[0, 1, 5], [2, 3, 4], [0], [4], [0], [4]])
    assert agrees(LinearRegression(), X / 10, np.arange(6.0) ** 2, splits) == COLLINEAR


def test_a_thin_direction_far_from_zero_is_refitted():
    X, y = sample(p=2)
    X[:, 1] = X[:, 0] + 1e-4 * X[:, 1]
    assert agrees(LinearRegression(), X, y, leave_one_out(16)) == "ridge"
    assert agrees(LinearRegression(), X + 1e7, y, leave_one_out(16)) == "refit"
