import numpy as np
import pytest
from hypothesis import strategies as st
from refitting import PLANS, TEST_ROWS, agrees, cases, features, for_all, make_plan
from sklearn.linear_model import LogisticRegression

from foldwise.cv.splits import hold_out
from foldwise.engines.logistic import LARGEST_SHORTFALL

pytestmark = pytest.mark.filterwarnings("ignore")

TIGHT = {"solver": "newton-cholesky", "tol": 1e-8}
THIRDS = hold_out(18, np.split(np.arange(18), 3))


def sample(n=18, classes=2):
    return features(np.random.default_rng(0), n, 3), np.arange(n) % classes


@for_all(
    cases(st.just(2), sizes=(3, 8, 14)),
    st.sampled_from([1, 1e-3, 100]),
    st.booleans(),
    st.sampled_from(["predict", "predict_proba", "decision_function"]),
    engine="logistic",
)
def test_agrees_with_refitting(case, C, intercept, response):
    estimator = LogisticRegression(C=C, fit_intercept=intercept, **TIGHT)
    return agrees(estimator, *case, response, tolerance=LARGEST_SHORTFALL)


@pytest.mark.parametrize("kind", PLANS)
def test_every_plan_takes_the_fast_path(kind):
    splits = make_plan(kind, 18, np.random.default_rng(1))
    estimator = LogisticRegression(warm_start=True, intercept_scaling=9, **TIGHT)
    X, y = sample(18 + TEST_ROWS)
    assert agrees(estimator, X, y, splits, "predict_proba", tolerance=1e-7) == "logistic"


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({"solver": "lbfgs"}, "refit"),
        ({"tol": 1e-4}, "refit"),
        ({"max_iter": 2}, "refit"),
        ({"C": np.inf}, "refit"),
        ({"class_weight": "balanced"}, "refit"),
        ({"dual": True}, "error"),
        ({"C": 0}, "error"),
    ],
)
def test_other_options_are_refitted_or_refused(options, method):
    assert agrees(LogisticRegression(**TIGHT | options), *sample(), THIRDS) == method


def test_three_classes_are_refitted():
    assert agrees(LogisticRegression(**TIGHT), *sample(classes=3), THIRDS) == "refit"


def test_a_fit_left_with_one_class_fails_as_refitting_does():
    assert agrees(LogisticRegression(**TIGHT), sample()[0], np.arange(18) < 2, THIRDS) == "error"
