from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from refitting import (
    PLANS,
    TEST_ROWS,
    agrees,
    asking,
    cases,
    features,
    for_all,
    make_plan,
    refitted,
)
from scipy import sparse
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.svm import SVC, SVR

import foldwise as fw
from foldwise.cv.splits import hold_out, join, leave_one_out, scored_on
from foldwise.engines import dispatch
from foldwise.engines.svm import engine as svm
from foldwise.engines.svm import warm as svm_warm

pytestmark = pytest.mark.filterwarnings("ignore")

SHARED = {
    "C": st.sampled_from([1.0, 0.01, 20]),
    "kernel": st.sampled_from(["rbf", "linear", "poly", "sigmoid"]),
    "degree": st.sampled_from([3, 0, 2]),
    "gamma": st.sampled_from(["scale", "auto", 0.3, 0.0]),
    "coef0": st.sampled_from([0.0, 1]),
    "shrinking": st.booleans(),
    "tol": st.sampled_from([1e-3, 1e-6]),
    "cache_size": st.sampled_from([200, 1]),
    "max_iter": st.just(-1),
    "verbose": st.just(False),
}
CLASSIFIER = {
    "class_weight": st.sampled_from([None, "balanced", {"yes": 3}]),
    "decision_function_shape": st.sampled_from(["ovr", "ovo"]),
    "break_ties": st.just(False),
    "probability": st.just(SVC().probability),
    "random_state": st.sampled_from([None, 5]),
}
REGRESSOR = {"epsilon": st.sampled_from([0.1, 0, 5])}
TASKS = [(SVC, "predict"), (SVC, "decision_function"), (SVR, "predict")]


def sample(n=24, p=3, classes=2, flaws=(), seed=0):
    rng = np.random.default_rng(seed)
    X = features(rng, n, p, flaws)
    ranks = (X[:, 0] / (X[:, 0].std() or 1) + rng.standard_normal(n)).argsort().argsort()
    return X, ranks * classes // n


def tamed(options, X):
    """libsvm takes hours over huge inner products, so those get the bounded RBF kernel."""
    return options | {"kernel": "rbf"} if np.abs(X).max() > 12 else options


def tolerance(options):
    return svm.AGREEMENT.get(options["kernel"], 2e-2)


@pytest.fixture
def cold_counts(monkeypatch):
    """How many fits each machine did cold."""
    svm.follows_libsvm()
    counts, cold_fits = [], svm.cold_fits
    monkeypatch.setattr(
        svm, "cold_fits", lambda fits, *rest: (counts.append(len(fits)), cold_fits(fits, *rest))
    )
    return counts


def test_the_strategies_cover_every_option():
    assert SHARED.keys() | CLASSIFIER.keys() == SVC().get_params().keys()
    assert SHARED.keys() | REGRESSOR.keys() == SVR().get_params().keys()


@for_all(
    cases(st.integers(1, 4)),
    st.fixed_dictionaries(SHARED | CLASSIFIER),
    st.sampled_from(["predict", "decision_function"]),
    engine="svm",
)
def test_classifier_agrees_with_refitting(case, options, response):
    options = tamed(options, case[0])
    return agrees(SVC(**options), *case, response, tolerance(options))


@for_all(cases(st.just(0)), st.fixed_dictionaries(SHARED | REGRESSOR), engine="svm")
def test_regressor_agrees_with_refitting(case, options):
    options = tamed(options, case[0])
    return agrees(SVR(**options), *case, "predict", tolerance(options))


@pytest.mark.parametrize("splits", PLANS)
@pytest.mark.parametrize(("kind", "response"), TASKS)
def test_every_plan_takes_the_fast_path(splits, kind, response):
    X, y = sample(18 + TEST_ROWS, classes=3)
    splits = make_plan(splits, 18, np.random.default_rng(0))
    assert agrees(kind(), X, y, splits, response, 2e-3) == "svm"


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(),
        SVC(C=100),
        SVC(C=100, shrinking=False),
        SVC(C=1e-3),  # no free support vector, so the intercept is a midpoint
        SVC(kernel="linear", C=5),
        SVC(kernel="poly", degree=2, coef0=1, class_weight="balanced"),
        SVC(class_weight={0: 2.5}),
        SVR(C=10),
        SVR(kernel="linear"),
    ],
    ids=repr,
)
def test_cold_fits_stop_where_libsvm_stops(estimator):
    assert svm.follows_libsvm(estimator.kernel)
    X, y = sample(450)
    splits = scored_on(150, [[], range(0, 150, 5), range(20)], np.arange(450))
    response = "decision_function" if isinstance(estimator, SVC) else "predict"
    assert agrees(estimator, X, y, splits, response, 1e-9) == "svm"


@pytest.mark.parametrize(
    ("estimator", "classes", "flaws"),
    [
        (SVC(), 2, ()),
        (SVC(), 2, ("duplicates", "constant", "collinear")),
        (SVC(gamma=0.5, C=5), 2, ("rare",)),
        (SVC(kernel="linear"), 2, ()),
        (SVC(decision_function_shape="ovo"), 3, ()),
        (SVR(), 4, ()),
    ],
    ids=repr,
)
def test_warm_fits_agree_within_the_tolerance(estimator, classes, flaws, cold_counts):
    n = 300 if classes == 2 else 480
    X, y = sample(n, 5, classes, flaws)
    splits = hold_out(n, [*np.arange(26)[:, None], *combinations(range(3), 2)])
    response = "decision_function" if isinstance(estimator, SVC) else "predict"
    problem = asking(estimator, X, y, response)
    values = dispatch.evaluate(problem, splits).predictions
    assert max(cold_counts) < len(splits) / 2
    atol = tolerance(estimator.get_params())
    np.testing.assert_allclose(values, refitted(problem, splits), rtol=0, atol=atol)


@for_all(
    cases(st.sampled_from([2, 3, 0]), sizes=(3, 6, 12, 24)),
    st.fixed_dictionaries({key: SHARED[key] for key in ("C", "gamma")}),
    st.sampled_from(["rbf", "linear"]),
    engine="svm",
)
def test_warm_fits_survive_awkward_samples(case, options, kernel):
    X, y, splits = case
    options = tamed(options | {"kernel": kernel}, X)
    kind = SVR if y.dtype.kind == "f" else SVC
    svm.follows_libsvm()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(svm, "WARM_ROWS", 2)
        patch.setattr(svm, "WARM_FITS", 1)
        return agrees(kind(**options), X, y, leave_one_out(splits.n), "predict", tolerance(options))


def test_a_warm_value_near_zero_is_computed_again_cold(monkeypatch, cold_counts):
    X, y = sample(300)
    monkeypatch.setitem(svm.AGREEMENT, "rbf", 0.3 / svm.DOUBT)
    splits = hold_out(300, np.arange(40)[:, None])
    values = dispatch.evaluate(asking(SVC(), X, y, "decision_function"), splits).predictions
    assert cold_counts == [(np.abs(values) < 0.3).sum()] != [0]


def test_titanic_agrees_with_scikit_learn(titanic):
    X, y = titanic
    folds = KFold(5, shuffle=True, random_state=0)
    expected = cross_val_predict(SVC(), X, y, cv=folds)
    np.testing.assert_array_equal(fw.cross_val_predict(SVC(), X, y, cv=folds), expected)
    values = fw.cross_val_predict(SVC(), X, y, cv="loo", method="decision_function")
    for row in np.argsort(np.abs(values))[:200:10]:
        model = SVC().fit(np.delete(X, row, axis=0), np.delete(y, row))
        assert values[row] == pytest.approx(model.decision_function(X[[row]])[0], abs=2e-3)


def test_a_small_cache_changes_nothing(monkeypatch):
    X, y = sample(300)
    splits = join(hold_out(300, np.arange(25)[:, None]), hold_out(300, [range(50)]))
    problem = asking(SVC(), X, y, "decision_function")
    expected = dispatch.evaluate(problem, splits).predictions
    monkeypatch.setattr(svm, "CACHE_BYTES", 1)
    monkeypatch.setattr(svm_warm, "SLOPE_BYTES", 3 * 4 * 300)
    np.testing.assert_array_equal(dispatch.evaluate(problem, splits).predictions, expected)


def test_a_value_of_zero_is_left_to_scikit_learn():
    X, y = np.array([[-1.0], [1.0], [0.0], [0.5]]), np.array([0, 1, 1, 1])
    assert agrees(SVC(kernel="linear"), X, y, scored_on(2, [[]], np.array([2]))) == "refit"
    assert agrees(SVC(kernel="linear"), X, y, scored_on(2, [[]], np.array([3]))) == "svm"


@pytest.mark.parametrize("kernel", ["sigmoid", "poly"])
@pytest.mark.parametrize("C", [0.01, 1, 100])
def test_kernels_whose_optimum_is_not_unique_give_refittings_answer(kernel, C):
    X, y = sample(60)
    estimator = SVC(kernel=kernel, degree=1, C=C)
    method = agrees(estimator, np.round(X), y, leave_one_out(60), "decision_function", 1e-9)
    assert method in ({"refit"} if kernel == "sigmoid" else {"svm", "refit"})


def test_another_libsvm_has_every_value_near_zero_refitted(monkeypatch):
    X, y = np.array([[-1.0], [1.0], [0.01]]), np.array([0, 1, 1])
    monkeypatch.setattr(svm, "follows_libsvm", lambda kernel: False)
    assert agrees(SVC(kernel="linear"), X, y, scored_on(2, [[]], np.array([2]))) == "refit"


def test_a_class_of_one_row():
    X, y = sample()
    y[0] = 2
    assert agrees(SVC(), X, y, leave_one_out(24)) == "svm"
    assert agrees(SVC(), X, y, leave_one_out(24), "decision_function") == "error"
    assert agrees(SVC(), X, y == 2, leave_one_out(24)) == "error"


def test_gamma_follows_a_dropped_outlier():
    X, y = sample()
    X[0] *= 30
    assert agrees(SVC(), X, y, leave_one_out(24), "decision_function", 2e-3) == "svm"


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({"kernel": lambda a, b: a @ b.T}, "refit"),
        ({"max_iter": 3}, "refit"),
        ({"probability": True}, "refit"),
        ({"break_ties": True}, "refit"),
        ({"verbose": True}, "refit"),
        ({"class_weight": {0: 1, 1: 2, 2: 1, 7: 1}}, "refit"),
        ({"C": np.inf}, "refit"),
        ({"kernel": "sigmoid"}, "refit"),
        ({"kernel": "poly", "coef0": -1}, "refit"),
        ({"class_weight": {7: 1}}, "error"),
        ({"C": -1}, "error"),
        ({"gamma": "big"}, "error"),
        ({"break_ties": True, "decision_function_shape": "ovo"}, "error"),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else value,
)
def test_other_options_are_refitted(options, outcome):
    assert agrees(SVC(**options), *sample(12, classes=3), leave_one_out(12)) == outcome


def test_other_data_are_refitted():
    (X, y), splits = sample(8), leave_one_out(8)
    assert agrees(SVC(), sparse.csr_matrix(X), y, splits) == "refit"
    assert agrees(SVC(), X + 1e6, y, splits) == "refit"
    assert agrees(SVC(), np.where(X > 1, np.nan, X), y, splits) == "error"
    assert agrees(SVC(), X, y + 0.5, splits) == "error"
    assert agrees(SVC(), X, y, hold_out(8, [range(8)])) == "error"


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, np.asfortranarray, np.float32, lambda X: np.int8(10 * X)]
)
def test_other_containers_take_the_fast_path(convert):
    X, y = sample(12)
    assert agrees(SVC(), convert(X), y, leave_one_out(12), "decision_function", 2e-3) == "svm"
