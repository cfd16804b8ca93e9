"""The predictor that a certificate is about."""

from typing import Any, NoReturn

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from foldwise.cv.rows import as_features, take
from foldwise.diagnostics.columns import row_hashes
from foldwise.seeds import stream


class Mixture(BaseEstimator):
    """Predicts each row with one of several fitted models, drawn at random.

    Parameters
    ----------
    estimators : list of fitted estimators
    weights : array
        The chance of drawing each.
    random_state : int or numpy.random.Generator
        With an integer, a row's draw is a hash of that seed, its values, and the number of equal
        rows before it in the call. Calls are then repeatable, and a row without an equal gets the
        same prediction in any batch. A generator makes every draw afresh, as is needed if the same
        feature values recur in separate calls, where they would always meet the same model.
        `certify` sets a seeded generator if feature values recur in its rows, and else an integer.

    Attributes
    ----------
    classes_ : ndarray
        For classifiers, the classes that any of the models has seen.
    """

    def __init__(
        self,
        estimators: list[Any],
        weights: np.ndarray,
        random_state: int | np.random.Generator = 0,
    ) -> None:
        self.estimators = estimators
        self.weights = weights
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """Refuse, since new fits would void the limits."""
        raise TypeError("a certified model cannot be fitted again: call certify on the new rows")

    def predict(self, X: Any) -> np.ndarray:
        """Each row's prediction by the model drawn for it."""
        return self._respond("predict", X)

    @available_if(lambda self: hasattr(self.estimators[0], "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """The drawn model's probabilities, which are 0 for a class that it never saw."""
        return self._respond("predict_proba", X)

    @available_if(lambda self: hasattr(self.estimators[0], "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """The drawn model's decision values."""
        if any(len(model.classes_) < len(self.classes_) for model in self.estimators):
            raise ValueError("some of the models never saw a class, so lack its decision values")
        return self._respond("decision_function", X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy for a classifier, and R² for a regressor."""
        score = accuracy_score if is_classifier(self) else r2_score
        return float(score(y, self.predict(X), sample_weight=sample_weight))

    @property
    def classes_(self) -> np.ndarray:
        return np.unique(np.concatenate([model.classes_ for model in self.estimators]))

    @property
    def n_features_in_(self) -> int:
        return self.estimators[0].n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.estimators[0].feature_names_in_

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimators[0])

    def __sklearn_clone__(self) -> "Mixture":
        return Mixture(self.estimators, self.weights, self.random_state)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"Mixture of {len(self.estimators)} fitted {type(self.estimators[0]).__name__}"

    def _respond(self, method: str, X: Any) -> np.ndarray:
        X = as_features(X)
        if X.shape[0] == 0:
            raise ValueError("X has no rows")
        drawn = np.searchsorted(np.cumsum(self.weights)[:-1], self._uniforms(X), side="right")
        outputs = []
        for number in np.unique(drawn):
            model = self.estimators[number]
            output = np.asarray(getattr(model, method)(take(X, np.flatnonzero(drawn == number))))
            if method == "predict_proba":
                output = output @ (model.classes_[:, None] == self.classes_)
            outputs.append(output)
        by_model = np.argsort(drawn, kind="stable")
        return np.concatenate(outputs)[np.argsort(by_model)]

    def _uniforms(self, X: Any) -> np.ndarray:
        hashes = pd.Series(row_hashes(X))
        if isinstance(self.random_state, np.random.Generator | np.random.RandomState):
            # Copies of a saved model start from one state. The shift by the row's hash keeps them
            # from all giving their first row to the same model.
            return (self.random_state.random(len(hashes)) + hashes.to_numpy() / 2.0**64) % 1
        occurrences = hashes.groupby(hashes).cumcount().to_numpy(np.uint64)
        key = stream(self.random_state, "mixture").integers(2**64, dtype=np.uint64)
        keyed = pd.util.hash_array(hashes.to_numpy() ^ key)
        return pd.util.hash_array(keyed + occurrences) / 2.0**64
