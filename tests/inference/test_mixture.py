import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import get_scorer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from foldwise.inference.certificate.certify import certify
from foldwise.inference.certificate.mixture import Mixture
from foldwise.seeds import stream

WEIGHTS = np.array([0.1, 0.3, 0.6])
ROWS = stream(0, "rows").normal(size=(3000, 2))


def numbered(random_state=0):
    """A mixture whose prediction is the number of the model drawn."""
    models = [DummyRegressor().fit([[0, 0]], [number]) for number in range(3)]
    return Mixture(models, WEIGHTS, random_state)


class RightOneTimeInFour(DummyClassifier):
    def fit(self, X, y):
        self.wrong_ = y.sum() % 4 > 0
        return super().fit(X, y)

    def predict(self, X):
        return X[:, 0] ^ self.wrong_


def follows_the_weights(drawn):
    counts = np.bincount(np.asarray(drawn, dtype=int), minlength=3)
    return stats.chisquare(counts, WEIGHTS * len(drawn)).pvalue > 1e-3


FORMS = {
    "floats": ROWS,
    "counting": np.arange(6000).reshape(-1, 2),
    "equal rows": np.zeros((3000, 2)),
    "sparse": sparse.csr_array(ROWS),
    "empty sparse rows": sparse.csr_matrix((3000, 2)),
    "frame": pd.DataFrame({"text": ROWS[:, 0].astype(str), "gap": pd.array([None] * 3000, "Int8")}),
    "images": ROWS.reshape(-1, 2, 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_models_are_drawn_by_their_weights(form):
    assert follows_the_weights(numbered().predict(FORMS[form]))


@pytest.mark.parametrize("form", ["floats", "sparse", "frame"])
def test_a_row_gets_the_same_answer_in_any_batch_and_after_pickling(form):
    X, model = FORMS[form], numbered()
    whole = model.predict(X)
    np.testing.assert_array_equal(model.predict(X[::-1]), whole[::-1])
    loaded = pickle.loads(pickle.dumps(model))
    assert [loaded.predict(X[i : i + 1])[0] for i in range(30)] == whole[:30].tolist()


def test_seeds_draw_independently():
    agreement = np.mean(numbered(1).predict(ROWS) == numbered(2).predict(ROWS))
    assert agreement == pytest.approx(WEIGHTS @ WEIGHTS, abs=0.03)


def test_a_generator_draws_afresh_for_one_row_asked_again_and_again():
    model = numbered().set_params(random_state=np.random.default_rng(0))
    drawn = [model.predict([[0, 0]])[0] for _ in range(300)]
    assert follows_the_weights(drawn)
    assert drawn == numbered(np.random.default_rng(0)).predict(np.zeros((300, 2))).tolist()


def test_copies_of_a_saved_generator_do_not_all_draw_the_same_model():
    saved = pickle.dumps(numbered(np.random.default_rng(0)))
    assert follows_the_weights([pickle.loads(saved).predict([row])[0] for row in ROWS[:200]])


@pytest.mark.parametrize("unlabeled", [None, np.zeros((5, 1), dtype=int)])
def test_the_limits_hold_for_one_binary_feature_and_a_row_per_call(unlabeled):
    """Each model is right or wrong on every row, so a draw fixed by the row has risk 0, ½ or 1."""
    X = stream(0, "binary").integers(2, size=(1000, 1))
    result = certify(RightOneTimeInFour(), X, X[:, 0], unlabeled=unlabeled)
    errors = [result.model.predict([row])[0] != row[0] for row in X]
    assert 0.5 < result.low < np.mean(errors) < result.high < 1


@pytest.mark.parametrize("recur", [True, False])
def test_the_limits_are_called_proved_for_the_model_only_if_it_draws_afresh(recur):
    X = np.arange(60)[:, None] % (2 if recur else 60)
    result = certify(DummyClassifier(), X, X[:, 0] % 2, k=3, independent=True)
    assert isinstance(result.model.random_state, np.random.Generator) == recur
    assert ("of .model on a new row" in str(result)) == recur
    assert ("hash" in str(result)) == ("hash" in result.methods) == (not recur)


def test_a_seed_fixes_the_fresh_draws_too():
    X = np.arange(200)[:, None] % 2
    first, second = (certify(RightOneTimeInFour(), X, X[:, 0]).model for _ in range(2))
    np.testing.assert_array_equal(first.predict(X), second.predict(X))


def test_probabilities_have_a_column_for_every_class_and_match_the_labels():
    models = [DummyClassifier().fit([[0, 0]], [label]) for label in ("b", "longer", "a")]
    model = Mixture(models, WEIGHTS)
    assert model.classes_.tolist() == ["a", "b", "longer"]
    np.testing.assert_array_equal(
        model.predict_proba(ROWS), model.predict(ROWS)[:, None] == model.classes_
    )


def test_it_behaves_as_a_fitted_scikit_learn_predictor():
    X = pd.DataFrame(ROWS[:100], columns=["a", "b"])
    y = X["a"] > 0
    model = certify(SVC(), X, y, k=3, repeats=1).model
    check_is_fitted(model)
    assert is_classifier(model)
    assert is_regressor(numbered())
    assert not hasattr(model, "predict_proba")
    assert (model.n_features_in_, model.feature_names_in_.tolist()) == (2, ["a", "b"])
    assert get_scorer("roc_auc")(model, X, y) > 0.95
    assert get_scorer("accuracy")(clone(model), X, y) == model.score(X, y)
    np.testing.assert_array_equal(model.decision_function(X) > 0, model.predict(X))
    with pytest.raises(TypeError, match="cannot be fitted again"):
        model.fit(X, y)
    with pytest.raises(ValueError, match="no rows"):
        model.predict(X[:0])


def test_it_takes_text():
    texts = [f"{word} film number{i}" for i, word in enumerate(["good", "bad"] * 30)]
    learner = make_pipeline(CountVectorizer(), MultinomialNB())
    model = certify(learner, texts, [1, 0] * 30, k=2, repeats=2).model
    assert model.predict(["good", "bad"]).tolist() == [1, 0]
