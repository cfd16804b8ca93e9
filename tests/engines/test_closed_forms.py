"""Kernel ridge, naive Bayes and linear discriminant analysis, against refitting."""

import numpy as np
import pytest
from hypothesis import strategies as st
from refitting import agrees, cases, for_all
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB, MultinomialNB

import foldwise as fw

pytestmark = pytest.mark.filterwarnings("ignore")

CLASSIFIED = cases(st.integers(2, 3), sizes=(6, 24, 40), widths=(1, 2, 5))
LABELS_OR_CHANCES = st.sampled_from(["predict", "predict_proba"])
KERNEL_RIDGES = st.builds(
    KernelRidge,
    alpha=st.sampled_from([1.0, 1e-3, 100.0]),
    kernel=st.sampled_from(["rbf", "linear", "laplacian", "poly", "cosine", "sigmoid"]),
    gamma=st.sampled_from([None, 0.1]),
)


@for_all(cases(st.just(0)), KERNEL_RIDGES, engine="kernel_ridge")
def test_kernel_ridge(case, estimator):
    return agrees(estimator, *case, tolerance=1e-6)


def test_kernel_ridge_keeps_the_order_of_predictions_near_zero():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((60, 3)), rng.standard_normal(60)
    model = KernelRidge(kernel="rbf", gamma=100)
    ours, theirs = fw.cross_validate(model, X, y, cv=KFold()), cross_val_predict(model, X, y)
    assert ours.method == "kernel_ridge" and np.abs(theirs).min() < 1e-30
    np.testing.assert_array_equal(ours.predictions.argsort(), theirs.argsort())


@for_all(CLASSIFIED, st.sampled_from([1e-9, 0.1]), LABELS_OR_CHANCES, engine="naive_bayes")
def test_gaussian_naive_bayes(case, smoothing, response):
    return agrees(GaussianNB(var_smoothing=smoothing), *case, response, 1e-6)


@for_all(
    CLASSIFIED, st.sampled_from([1.0, 0.01]), st.booleans(), LABELS_OR_CHANCES, engine="naive_bayes"
)
def test_multinomial_naive_bayes(case, alpha, fit_prior, response):
    X, y, splits = case
    estimator = MultinomialNB(alpha=alpha, fit_prior=fit_prior)
    return agrees(estimator, np.abs(X), y, splits, response, 1e-6)


@for_all(CLASSIFIED, LABELS_OR_CHANCES | st.just("decision_function"), engine="lda")
def test_linear_discriminant_analysis(case, response):
    return agrees(LinearDiscriminantAnalysis(), *case, response, 1e-6)
