import pickle

import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score

import foldwise as fw
from foldwise.inference.choose_k import RepeatedFolds

X = np.random.default_rng(0).normal(size=(40, 2))
Y = X.sum(axis=1) + np.random.default_rng(1).normal(size=40)
GROUPS = np.arange(40) // 4


@given(st.integers(2, 10), st.integers(1, 4), st.booleans())
def test_each_shuffle_tests_every_row_once(k, repeats, is_grouped):
    splitter = RepeatedFolds(k, repeats)
    splits = list(splitter.split(sparse.csr_array(X), groups=GROUPS if is_grouped else None))
    assert len(splits) == splitter.get_n_splits() == k * repeats
    shuffles = np.concatenate([test for _, test in splits]).reshape(repeats, -1)
    assert (np.sort(shuffles) == np.arange(40)).all()
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(40))
        assert not (is_grouped and set(GROUPS[train]) & set(GROUPS[test]))


def test_scikit_learn_and_foldwise_get_the_same_folds():
    splitter = pickle.loads(pickle.dumps(RepeatedFolds(5, 3, groups=GROUPS)))
    scores = cross_val_score(Ridge(), X, Y, cv=splitter, scoring="neg_mean_squared_error")
    assert len(set(scores)) > 5
    assert fw.cross_validate(Ridge(), X, Y, cv=splitter).estimate == pytest.approx(-scores.mean())


def test_one_shuffle_is_that_of_a_number_of_folds():
    assert cross_val_predict(Ridge(), X, Y, cv=RepeatedFolds(5, random_state=3)) == pytest.approx(
        fw.cross_val_predict(Ridge(), X, Y, cv=5, random_state=3)
    )


@pytest.mark.parametrize("is_routed", [False, True])
def test_a_search_hands_over_its_groups(is_routed):
    def best_score(splitter, **groups):
        return GridSearchCV(Ridge(), {"alpha": [1]}, cv=splitter).fit(X, Y, **groups).best_score_

    with sklearn.config_context(enable_metadata_routing=is_routed):
        handed = best_score(RepeatedFolds(5), groups=GROUPS)
        assert handed == best_score(RepeatedFolds(5, groups=GROUPS)) != best_score(RepeatedFolds(5))


def test_remembered_groups_of_other_rows_are_refused():
    with pytest.raises(ValueError, match="groups of 40 rows, but X has 30"):
        list(RepeatedFolds(5, groups=GROUPS).split(X[:30]))
