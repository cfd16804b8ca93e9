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
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

import foldwise as fw
from foldwise.cv.splits import hold_out, leave_one_out, scored_on
from foldwise.engines.tree import engine as tree

pytestmark = pytest.mark.filterwarnings("ignore")

SHARED = {
    "max_depth": st.sampled_from([None, 1, 3, 10**6]),
    "max_features": st.sampled_from([None, 1, 40, 0.5, "sqrt", "log2"]),
    "min_samples_split": st.sampled_from([2, 5, 0.3, 1.0]),
    "min_samples_leaf": st.sampled_from([1, 2, 0.1]),
    "min_impurity_decrease": st.sampled_from([0.0, 0.01]),
    "random_state": st.one_of(st.none(), st.integers(0, 2**32 - 1)),
}
CLASSIFIER = {
    "criterion": st.sampled_from(["gini", "entropy", "log_loss"]),
    "min_weight_fraction_leaf": st.sampled_from([0, 0.1, 0.5]),
}
REFITTED = [
    (DecisionTreeClassifier, {"splitter": "random"}),
    (DecisionTreeClassifier, {"max_leaf_nodes": 3}),
    (DecisionTreeClassifier, {"class_weight": "balanced"}),
    (DecisionTreeClassifier, {"ccp_alpha": 0.05}),
    (DecisionTreeClassifier, {"monotonic_cst": [1, 0, 0]}),
    (DecisionTreeRegressor, {"criterion": "absolute_error"}),
    (DecisionTreeRegressor, {"criterion": "poisson"}),
    (DecisionTreeRegressor, {"min_weight_fraction_leaf": 0.1}),
    (ExtraTreeClassifier, {}),
]
TASKS = [
    (DecisionTreeClassifier, "predict"),
    (DecisionTreeClassifier, "predict_proba"),
    (DecisionTreeRegressor, "predict"),
]
METHOD = {DecisionTreeClassifier: "tree", DecisionTreeRegressor: "tree" if IS_RECENT else "refit"}
SIZES = (2, 3, 6, 12, 24, 40)


def identical(estimator, X, y, splits, response="predict"):
    return agrees(estimator, X, y, splits, response, tolerance=0)


def sample(n=16, p=3, flaws=(), classes=2):
    rng = np.random.default_rng(0)
    return features(rng, n, p, flaws), rng.permutation(n) % classes


@pytest.mark.parametrize("criterion", tree.CRITERIA)
def test_the_engine_has_parity_with_scikit_learn(criterion):
    assert tree.has_parity(criterion) == (IS_RECENT or criterion != "squared_error")


def test_the_tests_cover_every_option():
    covered = {*SHARED, *CLASSIFIER, *(name for _, options in REFITTED for name in options)}
    assert covered == DecisionTreeClassifier().get_params().keys()
    assert covered >= DecisionTreeRegressor().get_params().keys()


@for_all(
    cases(st.integers(1, 4), SIZES),
    st.fixed_dictionaries({}, optional=SHARED | CLASSIFIER),
    st.sampled_from(["predict", "predict_proba"]),
    engine="tree",
    examples=80,
)
def test_classifier_is_identical_to_refitting(case, options, response):
    return identical(DecisionTreeClassifier(**options), *case, response)


@for_all(
    cases(st.just(0), SIZES),
    st.fixed_dictionaries({}, optional=SHARED),
    st.sampled_from([lambda y: y, np.round, lambda y: np.round(y) / 10, lambda y: y + 1e7]),
    engine=METHOD[DecisionTreeRegressor],
    examples=80,
)
def test_regressor_is_identical_to_refitting(case, options, reshape):
    X, y, splits = case
    return identical(DecisionTreeRegressor(**options), X, reshape(y), splits)


@pytest.mark.parametrize("splits", PLANS)
@pytest.mark.parametrize(("kind", "response"), TASKS)
def test_every_plan_takes_the_fast_path(splits, kind, response):
    X, y = sample(18 + TEST_ROWS, flaws=["grid"], classes=3)
    splits = make_plan(splits, 18, np.random.default_rng(0))
    assert identical(kind(), X, y, splits, response) == METHOD[kind]


@pytest.mark.parametrize(("kind", "response"), TASKS[1:])
@pytest.mark.parametrize("flaws", [(), ("grid",), ("duplicates", "collinear", "units")])
def test_deep_trees_are_identical_on_test_rows(kind, response, flaws):
    X, y = sample(900, 5, flaws, classes=3)
    y = y / 10 if kind is DecisionTreeRegressor else y
    splits = scored_on(400, [[], *np.arange(6)[:, None], range(40)], np.arange(900))
    assert identical(kind(), X, y, splits, response) == METHOD[kind]


def test_titanic_is_identical_to_scikit_learn(titanic):
    X, y = titanic
    model, folds = DecisionTreeClassifier(random_state=3), KFold(10, shuffle=True, random_state=0)
    expected = cross_val_predict(model, X, y, cv=folds)
    np.testing.assert_array_equal(fw.cross_val_predict(model, X, y, cv=folds), expected)
    splits = hold_out(len(y), np.arange(0, len(y), 9)[:, None])
    assert identical(model, X, y, splits, "predict_proba") == "tree"
    regressor = DecisionTreeRegressor()
    assert identical(regressor, X[:, 2:], X[:, 1], splits) == METHOD[DecisionTreeRegressor]


def test_an_order_that_defeats_quicksort():
    """Rising then falling values drive the sort into its heapsort, with ties to place."""
    x = np.concatenate([np.arange(300), np.arange(300)[::-1]]) // 2
    X, y = np.column_stack([x, -x]), np.random.default_rng(0).standard_normal(600)
    splits = scored_on(600, [[], [5], range(50)], np.arange(600))
    assert identical(DecisionTreeRegressor(), X, y, splits) == METHOD[DecisionTreeRegressor]


def test_values_too_close_to_split():
    X = np.array([[0.0], [5e-8], [1e-7], [3e-7], [0.5], [0.5 + 1.2e-7], [0.5 + 3e-7]])
    splits = scored_on(7, [[], *np.arange(7)[:, None]], np.arange(7))
    assert (
        identical(DecisionTreeClassifier(), X, np.arange(7) % 2, splits, "predict_proba") == "tree"
    )


def test_a_small_memory_changes_nothing(monkeypatch):
    monkeypatch.setattr(tree, "MEMORY_BYTES", 1)
    assert identical(DecisionTreeClassifier(), *sample(40), leave_one_out(40)) == "tree"


def test_a_generator_as_random_state_starts_afresh_in_every_fit():
    model = DecisionTreeClassifier(max_features=1, random_state=np.random.RandomState(4))
    assert identical(model, *sample(30), leave_one_out(30)) == "tree"


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_a_scikit_learn_that_breaks_ties_otherwise_is_refitted(kind, monkeypatch):
    monkeypatch.setattr(tree, "has_parity", tree.has_parity.__wrapped__)
    monkeypatch.setattr(tree, "_first_state", lambda random_state: 12345)
    assert identical(kind(), *sample(), leave_one_out(16)) == "refit"


@pytest.mark.parametrize(("kind", "options"), REFITTED)
def test_other_options_are_refitted(kind, options):
    assert identical(kind(**options), *sample(), leave_one_out(16)) == "refit"


def test_other_data_are_refitted():
    (X, y), splits, model = sample(8), leave_one_out(8), DecisionTreeClassifier()
    assert identical(model, sparse.csr_matrix(X), y, splits) == "refit"
    assert identical(model, np.where(X > 1, np.nan, X), y, splits) == "refit"
    assert identical(model, X * 1e60, y, splits) == "error"
    assert identical(model, X, y + 0.5, splits) == "error"
    assert identical(model, X, y, hold_out(8, [range(8)])) == "error"
    assert identical(DecisionTreeClassifier(max_depth=0), X, y, splits) == "error"


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, np.asfortranarray, np.float32, lambda X: X > 0, np.int8]
)
def test_other_containers_take_the_fast_path(convert):
    X, y = sample(12)
    assert identical(DecisionTreeClassifier(), convert(X), y, leave_one_out(12)) == "tree"
