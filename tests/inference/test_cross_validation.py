from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics, model_selection
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, SGDRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler, scale
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

import foldwise as fw
from foldwise.cv.splits import partition
from foldwise.metrics.losses import ramp

X, y = load_iris(return_X_y=True)


class Descending:
    """A splitter that hands over its training rows in reverse."""

    def split(self, X, y=None, groups=None):
        return ((train[::-1], test) for train, test in model_selection.KFold(3).split(X))

    def get_n_splits(self, X=None, y=None, groups=None):
        return 3


def test_majority_vote_on_iris_is_always_wrong_under_loo():
    # Kohavi 1995: the held-out row's class is the minority of what remains.
    assert fw.cross_validate(DummyClassifier(), X, y, cv="loo").estimate == 1


@given(st.lists(st.floats(-100, 100), min_size=2, max_size=12))
def test_loo_of_the_mean_has_a_closed_form(values):
    n = len(values)
    result = fw.cross_validate(DummyRegressor(), np.zeros((n, 1)), values, cv="loo")
    expected = (np.array(values) - np.mean(values)) ** 2 * (n / (n - 1)) ** 2
    np.testing.assert_allclose(result.losses, expected, atol=1e-8)
    assert result.method == "refit"


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function"])
def test_predictions_are_scikit_learns(method):
    model = make_pipeline(PolynomialFeatures(), StandardScaler(), LogisticRegression())
    cv = model_selection.StratifiedKFold(4, shuffle=True, random_state=3)
    np.testing.assert_array_equal(
        fw.cross_val_predict(model, X, y, cv=cv, method=method),
        model_selection.cross_val_predict(model, X, y, cv=cv, method=method),
    )


def test_a_splitters_row_order_reaches_the_estimator():
    model = SGDRegressor(shuffle=False, max_iter=2, tol=None, random_state=0)
    np.testing.assert_array_equal(
        fw.cross_val_predict(model, X, y, cv=Descending()),
        model_selection.cross_val_predict(model, X, y, cv=Descending()),
    )


@pytest.mark.parametrize(
    "cv",
    [
        model_selection.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
        model_selection.ShuffleSplit(4, test_size=20, random_state=0),
        model_selection.TimeSeriesSplit(3),
    ],
)
def test_splitters_that_are_no_partition(cv):
    scores = model_selection.cross_val_score(Ridge(), X, y, cv=cv, scoring="neg_mean_squared_error")
    result = fw.cross_validate(Ridge(), X, y, cv=cv)
    assert result.estimate == pytest.approx(-scores.mean())
    np.testing.assert_allclose(result.losses, (y[result.rows] - result.predictions) ** 2)
    with pytest.raises(ValueError, match="exactly once"):
        fw.cross_val_predict(Ridge(), X, y, cv=cv)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("loss", "metric"), [("log", metrics.log_loss), ("brier", metrics.brier_score_loss)]
)
def test_probability_losses_are_scikit_learns(loss, metric, n_classes):
    rows = y >= 3 - n_classes
    result = fw.cross_validate(GaussianNB(), X[rows], y[rows], loss=loss)
    assert result.estimate == pytest.approx(metric(y[rows], result.predictions))


def test_the_ramp_loss_lies_between_the_error_and_the_margin_error():
    rows = y > 0
    result = fw.cross_validate(SVC(), X[rows], y[rows], loss=ramp(0.5))
    margins = np.where(y[rows] == 2, 1, -1) * result.predictions
    assert (margins <= 0).mean() < result.estimate < (margins < 0.5).mean()
    assert 0 <= result.losses.min() < result.losses.max() <= 1


def test_the_estimator_is_untouched_and_pinned():
    model = ExtraTreeClassifier()
    first, second = (fw.cross_validate(model, X, y, n_jobs=jobs).predictions for jobs in (1, 2))
    np.testing.assert_array_equal(first, second)
    assert model.random_state is None and not hasattr(model, "tree_")


@pytest.mark.parametrize("form", [sparse.coo_matrix, pd.DataFrame, np.ndarray.tolist])
def test_forms_of_x(form):
    expected = fw.cross_validate(SVC(), X, y).predictions
    np.testing.assert_array_equal(fw.cross_validate(SVC(), form(X), y).predictions, expected)


@given(st.lists(st.integers(0, 9), min_size=2, max_size=40), st.data())
def test_folds_partition_the_rows_and_keep_groups_whole(labels, data):
    n, rng = len(labels), np.random.default_rng(0)
    sizes = [len(fold) for fold in partition(n, data.draw(st.integers(2, n)), rng)]
    assert sum(sizes) == n and max(sizes) - min(sizes) <= 1
    groups = np.unique(labels, return_inverse=True)[1]
    if groups.max() > 0:
        k = data.draw(st.integers(2, groups.max() + 1))
        folds = partition(n, k, rng, groups)
        assert len(folds) == k and sorted(np.concatenate(folds)) == list(range(n))
        assert sum(len(set(groups[fold])) for fold in folds) == groups.max() + 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cv": 1}, "number of folds"),
        ({"cv": 151}, "150 rows"),
        ({"cv": "kfold"}, "cv must be"),
        ({"cv": 2.5}, "cv must be"),
        ({"loss": "hinge"}, "unknown loss"),
        ({"loss": "log"}, "predict_proba"),
        ({"loss": metrics.accuracy_score}, "one loss per row"),
        ({"loss": lambda y, p: np.full(len(y), np.nan)}, "NaN"),
        ({"y": y[:-1]}, "150 rows but y has 149"),
        ({"y": np.where(y == 2, np.nan, y)}, "missing in 50 rows"),
        ({"y": np.zeros(150)}, "SVC failed to fit"),
        ({"X": np.where(X > 7.8, np.inf, X)}, "infinity"),
        ({"groups": np.zeros(150)}, "1 groups"),
        ({"random_state": None}, "random_state"),
        ({"estimator": SVC}, "instance"),
        ({"estimator": Ridge(), "y": y.astype(str)}, "numeric"),
    ],
)
def test_bad_arguments_name_their_cause(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fw.cross_validate(**{"estimator": SVC(), "X": X, "y": y} | change)


@pytest.mark.parametrize(
    ("degree", "published"), list(enumerate([24.23151, 19.24821, 19.33498, 19.42443, 19.03321], 1))
)
def test_loo_on_the_auto_data_is_as_published(degree, published):
    # James et al., An Introduction to Statistical Learning, lab 5. auto.csv holds two columns of
    # their ISLP package's copy of the cars data of the 1983 ASA Exposition (StatLib).
    cars = pd.read_csv(Path(__file__).parents[1] / "data/auto.csv")
    powers = PolynomialFeatures(degree, include_bias=False).fit_transform(
        scale(cars[["horsepower"]])
    )
    result = fw.cross_validate(LinearRegression(), powers, cars["mpg"], cv="loo")
    assert result.estimate == pytest.approx(published, abs=5e-6)
