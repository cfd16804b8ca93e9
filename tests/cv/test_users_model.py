"""Seeds, groups, routing and fitted state mean what they do in scikit-learn, or the result says."""

import joblib
import numpy as np
import polars as pl
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn import config_context, metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.datasets import load_diabetes
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_predict
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import ExtraTreeRegressor

import foldwise as fw

RNG = np.random.default_rng(0)
X = RNG.standard_normal((90, 3))
NUMBER = X[:, 0] + RNG.standard_normal(90)
CLASS = np.digitize(NUMBER, [-0.3, 0.9])
GROUPS, WEIGHTS = np.arange(90) % 15, RNG.uniform(0.1, 5, 90)


def codes(result):
    return [each.code for each in result.diagnostics]


def test_unseeded_members_of_an_ensemble_differ():
    data = load_diabetes(return_X_y=True)
    unseeded = VotingRegressor([(str(i), ExtraTreeRegressor()) for i in range(10)])
    seeded = VotingRegressor([(str(i), ExtraTreeRegressor(random_state=i)) for i in range(10)])
    found, expected = (fw.cross_validate(each, *data, cv=3).estimate for each in (unseeded, seeded))
    assert found == pytest.approx(expected, rel=0.15)
    assert found == fw.cross_validate(unseeded, *data, cv=3).estimate


def test_an_unseeded_estimator_inside_a_grid_gives_one_answer():
    search = GridSearchCV(Pipeline([("model", Ridge())]), {"model": [ExtraTreeRegressor()]}, cv=2)
    assert len({fw.cross_validate(search, X, NUMBER, cv=2).estimate for _ in range(3)}) == 1
    assert len({fw.compare(search, X, NUMBER, k=3).selected.estimate for _ in range(3)}) == 1


def test_a_fitted_candidate_is_refitted_with_a_warning_unless_it_is_frozen():
    deployed = Ridge().fit(X[:60], NUMBER[:60])
    refitted = fw.compare({"old": deployed, "new": Ridge(9)}, X[60:], NUMBER[60:])
    (warning,) = (each for each in refitted.diagnostics if each.code == "refitted")
    assert "'old'" in warning.sentence and "FrozenEstimator" in warning.sentence
    frozen = fw.compare({"old": FrozenEstimator(deployed), "new": Ridge(9)}, X[60:], NUMBER[60:])
    expected = metrics.mean_squared_error(NUMBER[60:], deployed.predict(X[60:]))
    assert frozen.table.set_index("name").loc["old", "estimate"] == pytest.approx(expected)
    assert frozen.warnings == []
    assert frozen.n_fits == 25


@pytest.mark.parametrize("cv", [None, 2, KFold(2), GroupKFold(2)], ids=str)
def test_an_inner_search_that_ignores_the_groups_is_warned_of(cv):
    search = GridSearchCV(Ridge(), {"alpha": [1]}, cv=cv)
    result = fw.cross_validate(search, X, NUMBER, cv=2, groups=GROUPS)
    assert codes(result) == ([] if isinstance(cv, GroupKFold) else ["inner_groups"])
    assert all("GroupKFold" in warning for warning in result.warnings)


def test_a_group_splitter_gets_the_groups():
    assert codes(fw.cross_validate(Ridge(), X, NUMBER, cv=GroupKFold(5), groups=GROUPS)) == []


@pytest.mark.parametrize(
    "around", [OneVsOneClassifier, lambda search: make_sampling_pipeline(SMOTE(), search)]
)
def test_a_step_that_changes_the_rows_before_a_group_splitter_is_refused(around):
    search = GridSearchCV(RidgeClassifier(), {"alpha": [1]}, cv=GroupKFold(2))
    with pytest.raises(ValueError, match="groups are unknown"):
        fw.cross_validate(around(search), X, CLASS, cv=3, groups=GROUPS)


def test_metadata_routing_is_followed_or_refused():
    options = {"cv": KFold(3), "params": {"sample_weight": WEIGHTS}}
    with config_context(enable_metadata_routing=True):
        scorer = metrics.get_scorer("r2").set_score_request(sample_weight=True)
        model = Ridge().set_fit_request(sample_weight=False)
        with pytest.raises(ValueError, match="the scorer requests 'sample_weight'"):
            fw.cross_validate(model, X, NUMBER, scoring=scorer, **options)
        unweighted = fw.cross_val_predict(model, X, NUMBER, **options)
        model = clone(model).set_fit_request(sample_weight=True)
        weighted = fw.cross_val_predict(model, X, NUMBER, **options)
    np.testing.assert_allclose(unweighted, cross_val_predict(Ridge(), X, NUMBER, cv=KFold(3)))
    np.testing.assert_allclose(weighted, cross_val_predict(Ridge(), X, NUMBER, **options))


class Gaps(BaseEstimator):
    """Predicts 1, but `value` for row 7."""

    def __init__(self, value=np.nan):
        self.value = value

    def fit(self, X, y):
        self.fitted_ = True
        return self

    def predict(self, features):
        return np.where(features[:, 0] == X[7, 0], self.value, 1.0)


class GapClassifier(ClassifierMixin, Gaps):
    pass


class GapRegressor(RegressorMixin, Gaps):
    pass


@pytest.mark.parametrize("function", [fw.cross_validate, fw.risk_interval])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
@pytest.mark.parametrize(("kind", "scoring"), [(GapClassifier, None), (GapRegressor, "r2")])
def test_a_prediction_that_is_no_number_is_an_error(function, value, word, kind, scoring):
    with pytest.raises(ValueError, match=f"gave {word} for row 7"):
        function(kind(value), X, CLASS, scoring=scoring)


@pytest.mark.parametrize("n_jobs", [None, pytest.param(2, marks=pytest.mark.slow)])
def test_the_multiprocessing_backend_of_joblib(n_jobs):
    with joblib.parallel_config(backend="multiprocessing"):
        found = fw.cross_val_predict(DummyRegressor(), X, NUMBER, cv=KFold(5), n_jobs=n_jobs)
    np.testing.assert_allclose(found, cross_val_predict(DummyRegressor(), X, NUMBER, cv=5))


def test_a_step_may_use_polars_expressions():
    frame = pl.DataFrame(X, schema=["a", "b", "c"])
    model = make_pipeline(FunctionTransformer(lambda rows: rows.select(pl.col("a") * 2)), Ridge())
    expected = fw.risk_interval(Ridge(), 2 * X[:, :1], NUMBER, k=3)
    assert fw.risk_interval(model, frame, NUMBER, k=3).high == pytest.approx(expected.high)
    assert fw.audit(model, frame, NUMBER, k=3, quick=True).high == pytest.approx(expected.high)


def test_an_invalid_point_of_a_grid_is_left_out_if_the_search_allows_that():
    search = GridSearchCV(Ridge(), {"alpha": [-1, 1]}, scoring="r2")
    result = fw.compare(search, X, NUMBER)
    assert result.table["name"].tolist() == ["alpha=1"] and codes(result) == ["failed_candidates"]
    with pytest.raises(ValueError, match="candidate 'alpha=-1'"):
        fw.compare(search.set_params(error_score="raise"), X, NUMBER)


def test_four_groups_give_four_folds():
    assert fw.risk_interval(Ridge(), X, NUMBER, groups=GROUPS % 4).n_fits == 4 + 6
