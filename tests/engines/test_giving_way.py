"""An engine gives way to refitting when it fails, is unsure, or would cost more."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import strategies as st
from refitting import add_an_option, agrees, cases, for_all
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from foldwise.cv import refit
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.cv.refit import Executor
from foldwise.cv.splits import hold_out
from foldwise.engines import dispatch, guard
from foldwise.engines.guard import reason_for

pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(0)
X, y = RNG.standard_normal((30, 2)), RNG.standard_normal(30)
FRAME = pd.DataFrame(X, columns=["a", "b"])
TIGHT_LOGISTIC = LogisticRegression(solver="newton-cholesky", tol=1e-10)


def folds(n, k):
    return hold_out(n, np.array_split(np.arange(n), k))


def as_scikit_learn(estimator, X):
    result = fw.cross_validate(estimator, X, y, cv=KFold(3))
    np.testing.assert_allclose(result.predictions, cross_val_predict(estimator, X, y, cv=KFold(3)))
    return result


@pytest.mark.parametrize(
    "part",
    ["ridge.read", "ridge.predict", "pipelines._read", "batches.Drift.moments"],
)
def test_a_failure_inside_an_engine_ends_in_refitting(monkeypatch, part):
    def fail(*_):
        raise MemoryError("no room\nfor the array")

    monkeypatch.setattr(f"foldwise.engines.{part}", fail)
    model = make_pipeline(StandardScaler(), Ridge())
    with pytest.raises(MemoryError):  # In the other tests of the engines, nothing hides it.
        fw.cross_validate(model, X, y)
    monkeypatch.setattr(guard, "reason_for", reason_for)
    result = as_scikit_learn(model, X)
    assert result.method == "refit"
    assert "its fast engine failed (MemoryError: no room)." in result.why_refitted


@pytest.mark.parametrize("kind", [Ridge, StandardScaler])
def test_an_option_of_a_later_scikit_learn_is_refitted(monkeypatch, kind):
    add_an_option(monkeypatch, kind)
    result = as_scikit_learn(make_pipeline(StandardScaler(), Ridge()), X)
    assert f"no engine knows the option novelty of {kind.__name__}" in result.why_refitted


def row_wise(function):
    function.row_wise = True
    return FunctionTransformer(function)


@pytest.mark.parametrize(
    ("steps", "table", "cause"),
    [
        (
            [SimpleImputer(missing_values=pd.NA)],
            FRAME.mask(FRAME > 1).astype("Float64"),
            "missing_values",
        ),
        (
            [StandardScaler().set_output(transform="pandas"), row_wise(lambda X: X[["a"]])],
            FRAME,
            "no array of float64",
        ),
        (
            [OneHotEncoder(dtype=bool, sparse_output=False), row_wise(lambda X: ~X)],
            X > 0,
            "no array of float64",
        ),
    ],
)
def test_steps_that_the_engines_cannot_follow_are_refitted(steps, table, cause):
    assert cause in as_scikit_learn(make_pipeline(*steps, Ridge()), table).why_refitted


@pytest.mark.parametrize("handle_unknown", ["ignore", "error"])
def test_a_constant_imputer_drops_a_column_whose_values_all_lie_in_one_fold(handle_unknown):
    table = pd.DataFrame({"full": ["a", "b"] * 15, "few": ["c"] * 4 + [np.nan] * 26}, dtype=object)
    encoder = OneHotEncoder(handle_unknown=handle_unknown, sparse_output=False)
    model = make_pipeline(SimpleImputer(strategy="constant"), encoder, KernelRidge(kernel="rbf"))
    assert agrees(model, table, y, folds(30, 3)) in ("kernel_ridge", "error")


@pytest.mark.parametrize(
    ("estimator", "method"),
    [(LinearDiscriminantAnalysis(), "predict_log_proba"), (RidgeClassifier(), "predict_proba")],
)
def test_no_engine_serves_a_method_that_it_does_not_know(estimator, method):
    (found,) = dispatch.attempt(
        [make_problem(estimator, X, y > 0, Options(independent=True))], folds(30, 3), [method]
    )
    assert f"the method {method}" in found


@pytest.mark.parametrize("steps", [[], [SimpleImputer(), StandardScaler()]])
def test_a_polars_frame_is_served(steps):
    frame = pl.from_pandas(FRAME.mask(FRAME > 1) if steps else FRAME)
    problem = replace(
        make_problem(make_pipeline(*steps, Ridge()), X, y, Options(independent=True)), X=frame
    )
    made = dispatch.evaluate(problem, folds(30, 3))
    predictions, method = made.predictions, made.method
    expected = cross_val_predict(problem.estimator, frame, y, cv=KFold(3))
    assert (predictions, method) == (pytest.approx(expected), "ridge")


def in_one_pass(engine, *estimators, classes=(2, 3), tolerance=1e-6):
    samples = cases(st.sampled_from(classes), sizes=(24, 40), widths=(2, 5))

    @for_all(samples, st.sampled_from(estimators), st.booleans(), engine=engine, examples=6)
    def test(case, estimator, scaled):
        X, y, splits = case
        wanted = [method for method in dispatch.METHODS if hasattr(estimator, method)]
        model = make_pipeline(StandardScaler(), estimator) if scaled else estimator
        problem = make_problem(model, X, y, Options(independent=True))
        (found,) = dispatch.attempt([problem], splits, wanted)
        if isinstance(found, str):
            return "refit"
        assert found.outputs.keys() == set(wanted)
        expected = refit.fit_afresh(problem, splits, wanted, Executor()).outputs
        np.testing.assert_array_equal(found.outputs["predict"], expected.pop("predict"))
        for method, output in expected.items():
            scale = max(1, np.abs(output).max())
            np.testing.assert_allclose(found.outputs[method], output, atol=tolerance * scale)
        return found.method

    return test


test_ridge_in_one_pass = in_one_pass("ridge", RidgeClassifier())
test_lda_in_one_pass = in_one_pass("lda", LinearDiscriminantAnalysis())
test_naive_bayes_in_one_pass = in_one_pass("naive_bayes", GaussianNB())
test_logistic_in_one_pass = in_one_pass("logistic", TIGHT_LOGISTIC, classes=(2,), tolerance=1e-4)
test_svm_in_one_pass = in_one_pass("svm", SVC(), tolerance=2e-3)
test_tree_in_one_pass = in_one_pass("tree", DecisionTreeClassifier(max_depth=2, random_state=0))
test_knn_in_one_pass = in_one_pass(
    "knn", KNeighborsClassifier(4), KNeighborsClassifier(2, weights="distance")
)


@pytest.mark.parametrize(
    ("estimator", "rows", "columns", "classes", "k"),
    [
        (make_pipeline(StandardScaler(), Ridge()), 100, 10_000, 2, 10),
        (Ridge(), 100, 1000, 2, 3),
        (LinearRegression(), 50, 100, 2, 10),
        (KernelRidge(), 500, 2, 2, 3),
        (TIGHT_LOGISTIC, 200, 100, 2, 10),
        (LinearDiscriminantAnalysis(), 1000, 2, 200, 10),
        (LinearDiscriminantAnalysis(), 20_000, 10, 20, 3),
        (GaussianNB(), 5000, 10, 500, 3),
        (KNeighborsClassifier(), 5000, 2, 2, 3),
        (make_pipeline(StandardScaler(), SVC()), 300, 2, 30, 10),
        (DecisionTreeClassifier(max_features=1), 50, 1000, 2, 3),
    ],
)
def test_an_engine_that_would_cost_more_gives_way(estimator, rows, columns, classes, k):
    table = np.random.default_rng(0).standard_normal((rows, columns))
    problem = make_problem(estimator, table, np.arange(rows) % classes, Options(independent=True))
    (found,) = dispatch.attempt([problem], folds(rows, k), ["predict"])
    assert "costs less than its engine" in found


@pytest.mark.parametrize(
    ("estimator", "rows", "columns", "engine"),
    [
        (Ridge(), 100, 1000, "ridge"),
        (make_pipeline(StandardScaler(), Ridge()), 10_000, 20, "ridge"),
        (KernelRidge(), 500, 2, "kernel_ridge"),
        (TIGHT_LOGISTIC, 5000, 20, "logistic"),
        (GaussianNB(), 10_000, 20, "naive_bayes"),
        (KNeighborsClassifier(), 5000, 2, "knn"),
    ],
)
def test_ten_folds_of_a_large_table_are_served(estimator, rows, columns, engine):
    table = np.random.default_rng(0).standard_normal((rows, columns))
    assert fw.cross_validate(estimator, table, np.arange(rows) % 2).method == engine
