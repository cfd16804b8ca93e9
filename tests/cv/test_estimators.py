"""Estimators and arguments of every kind, against scikit-learn's own cross-validation."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge, RidgeClassifier, RidgeCV
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import all_estimators, get_tags

import foldwise as fw
from foldwise.cv.estimators import pinned
from foldwise.metrics.losses import make_loss

N = 48
RNG = np.random.default_rng(0)
X = RNG.uniform(0, 3, size=(N, 2))
REAL = X[:, 0] + RNG.uniform(0.1, 2, size=N)
LABELS = np.digitize(REAL, np.quantile(REAL, [1 / 3, 2 / 3]))
GROUPS = np.arange(N) // 4
CV = KFold(3)


def refitted(model, y, cv):
    """scikit-learn's own cross_val_predict refuses a stack with the default final estimator."""
    splits = cv.split(X)
    return np.concatenate([clone(model).fit(X[a], y[a]).predict(X[b]).ravel() for a, b in splits])


def agrees(model, X, y, **options):
    found = fw.cross_val_predict(model, X, y, cv=CV, **options)
    expected = model_selection.cross_val_predict(model, X, y, cv=CV, **options)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


class Undeclared(BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.zeros(len(X), dtype=int)


class MixinLast(Undeclared, ClassifierMixin):
    pass


@pytest.mark.parametrize("model", [MixinLast(), make_pipeline(StandardScaler(), MixinLast())])
def test_a_classifier_with_its_mixin_last_gets_the_error_rate(model):
    assert fw.cross_validate(model, X, LABELS).estimate == pytest.approx(2 / 3)


def test_a_classifier_with_no_mixin_is_not_scored_as_a_regressor():
    with pytest.raises(ValueError, match="ClassifierMixin"):
        fw.cross_validate(Undeclared(), X, LABELS)
    assert fw.cross_validate(Undeclared(), X, LABELS, loss=np.not_equal).estimate == 2 / 3


def test_a_frozen_model_is_refused_alone_and_warned_of_inside_another():
    frozen = FrozenEstimator(KNeighborsClassifier(1).fit(X, LABELS))
    with pytest.raises(ValueError, match="rows it was trained on"):
        fw.cross_validate(frozen, X, LABELS)
    with pytest.warns(UserWarning, match="its own training rows"):
        result = fw.cross_validate(CalibratedClassifierCV(frozen, cv=2), X, LABELS, cv=2)
    assert "FrozenEstimator" in str(result)


def test_stacks_run_with_their_default_final_estimator():
    stack = StackingRegressor([("ridge", Ridge())], cv=2)
    np.testing.assert_allclose(
        fw.cross_val_predict(stack, X, REAL, cv=CV), refitted(stack, REAL, CV)
    )
    stack = StackingClassifier([("bayes", GaussianNB())], cv=2)
    assert 0 < fw.cross_validate(stack, X, LABELS, cv=2, loss="brier").estimate < 1


@pytest.mark.parametrize("form", [list, iter])
def test_cv_as_splits(form):
    expected = fw.cross_validate(Ridge(), X, REAL, cv=CV).estimate
    assert fw.cross_validate(Ridge(), X, REAL, cv=form(CV.split(X))).estimate == expected


@pytest.mark.parametrize(
    "cv", [[1, 2], [(0, 1)], [([0, 1], [99])], [([0.5], [1])], [([0], [])], []]
)
def test_bad_splits_are_named(cv):
    with pytest.raises(ValueError, match="split"):
        fw.cross_validate(Ridge(), X, REAL, cv=cv)


def test_token_lists_of_unequal_length():
    tokens = [["word", f"w{label}"] * (1 + row % 3) for row, label in enumerate(LABELS)]
    agrees(make_pipeline(CountVectorizer(analyzer=list), MultinomialNB()), tokens, LABELS)


def test_precomputed_kernels_and_distances_are_cut_to_the_training_columns():
    agrees(SVC(kernel="precomputed"), X @ X.T, LABELS)
    model, distances = KNeighborsClassifier(metric="precomputed"), pairwise_distances(X)
    found = fw.risk_interval(model, pd.DataFrame(distances), LABELS, k=3)
    assert found.high == fw.risk_interval(KNeighborsClassifier(), X, LABELS, k=3).high
    with pytest.raises(ValueError, match="square"):
        fw.cross_validate(model, X, LABELS)


@pytest.mark.parametrize("form", [np.array, list, pd.Series])
def test_params_are_cut_to_the_training_rows(form):
    agrees(Ridge(), X, REAL, params={"sample_weight": form(REAL**4)})
    model = make_pipeline(StandardScaler(), RidgeClassifier())
    agrees(model, X, LABELS, params={"ridgeclassifier__sample_weight": form(REAL**4)})


def test_groups_reach_an_inner_search():
    search = GridSearchCV(Ridge(), {"alpha": [0.1, 10]}, cv=GroupKFold(2))
    outer = {"cv": GroupKFold(3), "groups": GROUPS}
    expected = model_selection.cross_val_predict(
        search, X, REAL, params={"groups": GROUPS}, **outer
    )
    for model in search, make_pipeline("passthrough", search):
        np.testing.assert_allclose(fw.cross_val_predict(model, X, REAL, **outer), expected)
    inner = RidgeCV(alphas=[0.1, 10], cv=GroupKFold(2))
    np.testing.assert_allclose(fw.cross_val_predict(inner, X, REAL, **outer), expected)


def test_a_custom_loss_can_ask_for_probabilities():
    def own(y, probabilities):
        return -np.log(probabilities[np.arange(len(y)), y])

    words = np.array(["low", "middle", "high"])[LABELS]
    loss = make_loss(own, response_method="predict_proba")
    expected = fw.cross_validate(GaussianNB(), X, words, cv=3, loss="log").estimate
    assert fw.cross_validate(GaussianNB(), X, words, cv=3, loss=loss).estimate == expected
    with pytest.raises(ValueError, match="make_loss"):
        fw.cross_validate(GaussianNB(), X, LABELS, cv=3, loss=own)


def small(kind):
    """An instance that is quick to fit, with whatever its constructor requires."""
    base = GaussianNB() if issubclass(kind, ClassifierMixin) else Ridge()
    for required in {}, {"estimator": base}, {"estimators": [("base", base)]}:
        try:
            model = kind(**required)
            break
        except TypeError:
            continue
    options = {
        "n_estimators": 3,
        "max_iter": 20,
        "max_subpopulation": 20,
        "n_components": 1,
        "thresholds": 3,
    }
    if "estimator" in model.get_params() and "SelfTraining" in kind.__name__:
        options["estimator"] = base
    return pinned(
        model.set_params(**{k: options[k] for k in options.keys() & model.get_params()}), 0
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "kind",
    [kind for _, kind in all_estimators(["classifier", "regressor"])],
    ids=lambda k: k.__name__,
)
def test_every_estimator_gives_scikit_learns_number_or_its_cause(kind):
    model = small(kind)
    is_classifier = get_tags(model).estimator_type == "classifier"
    y = (LABELS > 0) * 1 if is_classifier else REAL
    cv = KFold(2)
    try:
        expected = refitted(model, y, cv)
    except Exception as error:
        with pytest.raises(ValueError) as raised:
            fw.cross_validate(model, X, y, cv=cv)
        assert str(error) in str(raised.value)
        return
    losses = expected != y if is_classifier else (expected - y) ** 2
    if not np.isfinite(losses).all():
        with pytest.raises(ValueError, match="NaN"):
            fw.cross_validate(model, X, y, cv=cv)
        return
    assert fw.cross_validate(model, X, y, cv=cv).estimate == pytest.approx(losses.mean())
