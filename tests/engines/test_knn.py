import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from refitting import PLANS, TEST_ROWS, agrees, cases, features, for_all, make_plan
from scipy import sparse
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import foldwise as fw
from foldwise.cv.splits import hold_out, leave_one_out
from foldwise.engines import knn

pytestmark = pytest.mark.filterwarnings("ignore")

OPTIONS = st.fixed_dictionaries(
    {
        "n_neighbors": st.sampled_from([3, 1, 2, 5]),
        "weights": st.sampled_from(["uniform", "distance", None]),
        "algorithm": st.sampled_from(["auto", "kd_tree", "ball_tree", "brute"]),
        "leaf_size": st.sampled_from([2, 30]),
        "metric": st.sampled_from(["minkowski", "euclidean", "cityblock", "chebyshev"]),
        "p": st.sampled_from([2, 1, np.inf]),
        "metric_params": st.sampled_from([None, {}]),
        "n_jobs": st.sampled_from([None, 1]),
    }
)
TASKS = [
    (KNeighborsClassifier, "predict"),
    (KNeighborsClassifier, "predict_proba"),
    (KNeighborsRegressor, "predict"),
]


def sample(n=16, p=3, flaws=()):
    rng = np.random.default_rng(0)
    return features(rng, n, p, flaws), rng.permutation(n) % 3


@for_all(
    cases(st.integers(1, 4)),
    OPTIONS,
    st.sampled_from(["predict", "predict_proba"]),
    engine="knn",
    examples=40,
)
def test_classifier_agrees_with_refitting(case, options, response):
    return agrees(KNeighborsClassifier(**options), *case, response)


@for_all(cases(st.just(0)), OPTIONS, engine="knn", examples=40)
def test_regressor_agrees_with_refitting(case, options):
    return agrees(KNeighborsRegressor(**options), *case)


@pytest.mark.parametrize("kind", PLANS)
@pytest.mark.parametrize(("estimator", "response"), TASKS)
def test_every_plan_takes_the_fast_path_in_spite_of_ties(kind, estimator, response):
    X, y = sample(20 + TEST_ROWS, 2, ["grid"])
    splits = make_plan(kind, 20, np.random.default_rng(1))
    assert agrees(estimator(3, leaf_size=3), X, y, splits, response) == "knn"


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(("estimator", "response"), TASKS)
def test_titanic_ties_go_as_in_scikit_learn(titanic, weights, estimator, response):
    model, cv = estimator(weights=weights), KFold(10, shuffle=True, random_state=0)
    expected = cross_val_predict(model, *titanic, cv=cv, method=response)
    predictions = fw.cross_val_predict(model, *titanic, cv=cv, method=response)
    np.testing.assert_allclose(predictions, expected, rtol=0, atol=1e-12)


def test_titanic_leave_one_out_takes_the_fast_path(titanic):
    X, y = titanic
    assert agrees(KNeighborsClassifier(), X[:300], y[:300], leave_one_out(300)) == "knn"


def test_a_fold_that_holds_all_near_rows_and_lists_made_in_parts(monkeypatch):
    monkeypatch.setattr(knn, "MOST_LISTED", 200)
    X, y = sample(1000, 1)
    splits = hold_out(1000, np.split(np.argsort(X[:, 0]), [20, 50, 300])[:3])
    assert agrees(KNeighborsRegressor(1), X, y, splits) == "knn"


def test_large_samples_use_scikit_learns_search(monkeypatch):
    monkeypatch.setattr(knn, "MOST_ROWS_SCANNED", 10)
    assert agrees(KNeighborsRegressor(), *sample(flaws=["grid"]), leave_one_out(16)) == "knn"


class Contrary(KNeighborsClassifier):
    def predict(self, X):
        return 2 - super().predict(X)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (Contrary(), "refit"),
        (KNeighborsClassifier(weights=np.exp), "refit"),
        (KNeighborsClassifier(metric="cosine"), "refit"),
        (KNeighborsClassifier(p=3), "refit"),
        (KNeighborsClassifier(metric_params={"w": np.array([9.0, 1, 1])}), "refit"),
        (KNeighborsClassifier(7), "knn"),
        (KNeighborsClassifier(8), "error"),
        (KNeighborsClassifier(0), "error"),
        (KNeighborsClassifier(None), "error"),
        (KNeighborsClassifier(n_jobs=0), "error"),
        (KNeighborsRegressor(weights="nearest"), "error"),
    ],
    ids=str,
)
def test_other_options_are_refitted_or_refused(estimator, method):
    assert agrees(estimator, *sample(8), leave_one_out(8)) == method


@pytest.mark.parametrize(
    ("convert", "method"),
    [
        (lambda X, y: (X.astype(np.float32), y), "knn"),
        (lambda X, y: ((3 * X).astype(np.int8), y), "knn"),
        (lambda X, y: (X > 0, y > 0), "knn"),
        (lambda X, y: (pd.DataFrame({"a": X[:, 0], "b": X[:, 1] > 0}), y), "knn"),
        (lambda X, y: (X * 1e-170, y), "knn"),
        (lambda X, y: (sparse.csr_array(X), y), "refit"),
        (lambda X, y: (np.where(X > 1, np.nan, X), y), "error"),
        (lambda X, y: (X, y + 0.5), "error"),
    ],
)
def test_forms_of_input(convert, method):
    assert agrees(KNeighborsClassifier(), *convert(*sample()), leave_one_out(16)) == method
