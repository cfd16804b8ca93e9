"""Every served step before every served learner, against refitting the whole pipeline."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from refitting import PLANS, TEST_ROWS, agrees, features, for_all, make_plan
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    PolynomialFeatures,
    StandardScaler,
)
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from foldwise.cv.splits import hold_out

pytestmark = pytest.mark.filterwarnings("ignore")

IMPUTERS = st.builds(
    SimpleImputer,
    strategy=st.sampled_from(["mean", "median", "most_frequent", "constant"]),
    add_indicator=st.booleans(),
)
SCALERS = st.one_of(
    st.builds(StandardScaler, with_mean=st.booleans()),
    st.builds(MinMaxScaler, feature_range=st.sampled_from([(0, 1), (-2, 3)])),
    st.just("passthrough"),
)
ENCODERS = st.builds(
    OneHotEncoder,
    handle_unknown=st.sampled_from(["ignore", "infrequent_if_exist", "error"]),
    drop=st.sampled_from([None, "first", "if_binary"]),
    min_frequency=st.sampled_from([None, None, 3]),
    max_categories=st.sampled_from([None, None, 3]),
    sparse_output=st.just(False),
)


def preparation(imputer, scaler, encoder):
    categories = make_pipeline(SimpleImputer(strategy="most_frequent"), encoder)
    return make_column_transformer(
        (make_pipeline(imputer, scaler), make_column_selector(dtype_include="number")),
        (categories, ["colour", "size"]),
    )


@st.composite
def tables(draw, classes):
    """A frame with gaps, ties, perhaps a constant column, and a category that is seen once."""
    rng, n = np.random.default_rng(draw(st.integers(0, 2**32))), 16
    flaws = draw(st.sets(st.sampled_from(["grid", "constant", "duplicates", "rare", "units"])))
    X = pd.DataFrame(features(rng, n + TEST_ROWS, 3, flaws), columns=["a", "b", "c"])
    X["colour"] = pd.Series(rng.choice(["red", "green", "blue"], len(X)), dtype=object)
    X["size"] = pd.Series(rng.choice(["S", "L"], len(X)), dtype=object)
    if draw(st.booleans()):
        X.loc[2, "colour"] = "seen once"
    for column in draw(st.sets(st.sampled_from(["a", "b", "colour"]))):
        X.loc[rng.choice(len(X), draw(st.sampled_from([1, 5]))), column] = np.nan
    y = rng.permutation(len(X)) % classes if classes else rng.standard_normal(len(X))
    return X, y, make_plan(draw(st.sampled_from(PLANS)), n, rng)


def behind_any_steps(learner, engine, classes, response="predict", tolerance=1e-7):
    @for_all(tables(classes), IMPUTERS, SCALERS, ENCODERS, engine=engine, examples=6)
    def test(case, imputer, scaler, encoder):
        pipeline = make_pipeline(preparation(imputer, scaler, encoder), learner)
        return agrees(pipeline, *case, response, tolerance)

    return test


TIGHT_LOGISTIC = LogisticRegression(solver="newton-cholesky", tol=1e-10)
test_ridge = behind_any_steps(Ridge(), "ridge", 0)
test_ridge_classifier = behind_any_steps(RidgeClassifier(), "ridge", 3)
test_knn_classes = behind_any_steps(KNeighborsClassifier(3), "knn", 2)
test_knn_means = behind_any_steps(KNeighborsRegressor(2), "knn", 0)
test_svm = behind_any_steps(SVC(), "svm", 2, "decision_function", 2e-3)
test_tree = behind_any_steps(DecisionTreeClassifier(random_state=0), "tree", 3, "predict_proba", 0)
test_kernel_ridge = behind_any_steps(KernelRidge(kernel="rbf"), "kernel_ridge", 0)
test_naive_bayes = behind_any_steps(GaussianNB(), "naive_bayes", 2, "predict_proba", 1e-6)
test_logistic = behind_any_steps(TIGHT_LOGISTIC, "logistic", 2, "decision_function", 1e-4)


@pytest.fixture(scope="module")
def passengers(titanic_path):
    table = pd.read_csv(titanic_path)
    columns = ["Pclass", "Age", "SibSp", "Parch", "Fare", "Sex", "Embarked"]
    steps = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), columns[:5]),
        (OneHotEncoder(handle_unknown="ignore"), columns[5:]),
    )
    return steps, table[columns], table["Survived"].to_numpy()


@pytest.mark.parametrize(
    ("learner", "engine", "response", "tolerance"),
    [
        (RidgeClassifier(), "ridge", "decision_function", 1e-9),
        (KNeighborsClassifier(), "knn", "predict_proba", 1e-12),
        (SVC(), "svm", "decision_function", 2e-3),
        (SVC(kernel="linear"), "svm", "predict", 0),
        (LinearDiscriminantAnalysis(), "lda", "predict_proba", 1e-7),
    ],
)
def test_leaving_out_single_passengers(passengers, learner, engine, response, tolerance):
    steps, X, y = passengers
    splits = hold_out(400, np.arange(0, 400, 16)[:, None])
    pipeline = make_pipeline(steps, learner)
    assert agrees(pipeline, X[:400], y[:400], splits, response, tolerance) == engine


@pytest.mark.parametrize(
    "steps",
    [
        [PolynomialFeatures(2), StandardScaler()],
        [StandardScaler(), PolynomialFeatures(2)],
        [Normalizer()],
        [FunctionTransformer(np.tanh), MinMaxScaler()],
    ],
)
def test_steps_that_treat_each_row_alone(steps):
    rng = np.random.default_rng(0)
    X, y = features(rng, 24, 3), rng.standard_normal(24)
    assert agrees(make_pipeline(*steps, Ridge()), X, y, make_plan("joined", 20, rng)) == "ridge"


def centred(X):
    return X - X.mean(axis=0)


@pytest.mark.parametrize(
    ("estimator", "cause", "remedy"),
    [
        (RandomForestClassifier(2), "no engine serves RandomForestClassifier", "n_jobs"),
        (make_pipeline(PCA(1), SVC()), "the step PCA", "n_jobs"),
        (LogisticRegression(), "stops short", "solver='newton-cholesky'"),
        (SVC(kernel="sigmoid"), "kernel='sigmoid'", "fast with kernel="),
        (RidgeClassifier(positive=True), "positive=True", "positive=False"),
        (make_pipeline(FunctionTransformer(centred), SVC()), "from other rows", "row_wise"),
    ],
)
def test_a_refitted_model_says_why_and_what_would_help(estimator, cause, remedy):
    X, y = features(np.random.default_rng(0), 30, 2), np.arange(30) % 2
    for result in (
        fw.cross_validate(estimator, X, y, cv=3),
        fw.risk_interval(estimator, X, y, k=3),
    ):
        assert result.method == "refit"
        assert cause in result.why_refitted and remedy in result.why_refitted
    assert fw.cross_validate(RidgeClassifier(), X, y).why_refitted is None


def test_candidates_that_share_steps_get_their_own_results(passengers):
    steps, X, y = passengers
    grid = {
        "columntransformer__pipeline__simpleimputer__strategy": ["mean", "constant"],
        "kneighborsclassifier__n_neighbors": [1, 9],
    }
    search = GridSearchCV(make_pipeline(steps, KNeighborsClassifier()), grid)
    result = fw.compare(search, X[:200], y[:200], k=3, loss="brier")
    assert result.table["estimate"].nunique() == 4
    for name, estimate in zip(result.table["name"], result.table["estimate"], strict=True):
        alone = fw.cross_validate(result.estimators[name], X[:200], y[:200], cv=3, loss="brier")
        assert (alone.estimate, alone.method) == (pytest.approx(estimate), "knn")
