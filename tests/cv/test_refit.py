"""Refitting gives one answer for models that draw at random, and takes a fit on one class."""

import time
from functools import partial

import joblib
import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeRegressor

import foldwise as fw

RNG = np.random.default_rng(0)
X, y = RNG.integers(3, size=(40, 5)).astype(float), np.arange(40) % 2


def selecting(score, searched):
    model = make_pipeline(SelectKBest(score, k=1), GaussianNB())
    return GridSearchCV(model, {"selectkbest__score_func": [score]}, cv=2) if searched else model


@pytest.mark.parametrize("searched", [False, True])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_mutual_information_is_seeded(searched, n_jobs):
    options = {"cv": KFold(4), "method": "predict_proba"}
    seeded = selecting(partial(mutual_info_classif, random_state=0), searched)
    with joblib.parallel_config(backend="threading"):
        model = selecting(mutual_info_classif, searched)
        ours = fw.cross_val_predict(model, X, y, n_jobs=n_jobs, **options)
    np.testing.assert_array_equal(ours, cross_val_predict(seeded, X, y, **options))


class Drawing(RegressorMixin, BaseEstimator):
    """An ensemble of a user's own, whose members draw from NumPy's global generator."""

    def __init__(self, member=None, copies=3):
        self.member, self.copies = member, copies

    def fit(self, X, y):
        time.sleep(0.01)
        self.draw_ = np.random.random()  # noqa: NPY002
        return self

    def predict(self, X):
        return np.full(len(X), self.draw_)


def test_threads_do_not_mix_their_draws_from_the_global_generator():
    with joblib.parallel_config(backend="threading"):
        draws = fw.cross_val_predict(Drawing(ExtraTreeRegressor()), X, X[:, 0], cv=4, n_jobs=2)
    assert set(draws) == {np.random.RandomState(0).random()}


@pytest.mark.parametrize("rare", [0, 1])
def test_lightgbm_is_sure_of_the_one_class_that_it_was_trained_on(rare):
    labels = np.where(np.arange(40) < 3, rare, 1 - rare)
    model = LGBMClassifier(n_estimators=2, verbose=-1, n_jobs=1)
    chances = fw.cross_val_predict(model, X, labels, cv=KFold(4), method="predict_proba")
    assert (chances[:10, 1 - rare] == 1).all() and (chances[:10, rare] == 0).all()
