import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.random_projection import GaussianRandomProjection

from foldwise import risk_interval
from foldwise.inference.compare import compare

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 4))
Y = 2 * X[:, 0] + RNG.normal(size=90)
LABELS = np.where(Y > 0, "up", "down")
REGRESSORS = {"mean": DummyRegressor(), "ridge": Ridge(), "3-NN": KNeighborsRegressor(3)}
CLASSIFIERS = {"3-NN": KNeighborsClassifier(3), "logistic": LogisticRegression()}


@pytest.mark.parametrize(
    ("estimators", "y", "options"),
    [
        (REGRESSORS, Y, {}),
        (REGRESSORS, Y, {"loss": "absolute", "groups": np.arange(90) // 3}),
        (REGRESSORS, Y, {"scoring": "r2", "sample_weight": np.arange(90) % 4}),
        (REGRESSORS, Y, {"scoring": "neg_root_mean_squared_error", "time": np.arange(90)[::-1]}),
        (REGRESSORS, Y, {"scoring": "neg_median_absolute_error"}),
        ({"a": Ridge(), "b": Ridge(9)}, Y, {"params": {"sample_weight": 1 + np.arange(90) % 3}}),
        (CLASSIFIERS, LABELS, {"scoring": "roc_auc", "stratify": True}),
        (CLASSIFIERS, LABELS, {"scoring": "f1_macro"}),
    ],
)
def test_each_row_is_the_candidates_own_interval_and_the_best_comes_first(estimators, y, options):
    options = options | {"k": 4, "level": 0.9, "random_state": 3}
    result = compare(estimators, X, y, **options)
    table, sign = result.table, -1 if "scoring" in options else 1
    own = [risk_interval(estimators[name], X, y, **options) for name in table["name"]]
    expected = [[each.estimate, each.low, each.high] for each in own]
    np.testing.assert_allclose(table[["estimate", "low", "high"]], expected)
    np.testing.assert_allclose(table["gap"], sign * (table["estimate"] - own[0].estimate))
    assert table["gap"].is_monotonic_increasing
    assert table["gap"].between(table["gap_low"], table["gap_high"]).all()
    assert result.best == result.tied[0] == table["name"][0]
    assert result.n_fits == sum(each.n_fits for each in own)
    assert result.selected.low < result.selected.estimate < result.selected.high
    assert sign * result.selected.estimate >= sign * own[0].estimate


def test_a_clear_winner_stands_alone_and_keeps_its_own_score():
    result = compare({"mean": DummyRegressor(), "ridge": Ridge()}, X, Y)
    assert result.tied == ["ridge"]
    assert result.selected.estimate == pytest.approx(result.table["estimate"][0], rel=1e-3)
    assert repr(result).startswith("ridge is the best of 2 candidates")
    assert result.warnings == []


def test_twenty_models_on_pure_noise_give_no_winner():
    rng = np.random.default_rng(1)
    noise, coins = rng.normal(size=(100, 30)), rng.integers(2, size=100)
    models = {
        seed: make_pipeline(GaussianRandomProjection(2, random_state=seed), KNeighborsClassifier(1))
        for seed in range(20)
    }
    result = compare(models, noise, coins, k=4)
    assert len(result.tied) == 20
    assert result.table["estimate"][0] < result.selected.estimate
    assert result.selected.low < 0.5 < result.selected.high
    lines = repr(result).splitlines()
    assert lines[0].startswith("There is no clear winner among 20 candidates")
    assert len(lines) == 24  # two sentences, a gap, a heading and every candidate


def test_copies_of_one_model_tie_and_cost_nothing():
    alone = compare({"a": Ridge()}, X, Y)
    copies = compare({name: Ridge() for name in "cab"}, X, Y)
    own = risk_interval(Ridge(), X, Y)
    assert copies.tied == ["c", "a", "b"]
    for selected in (alone.selected, copies.selected):
        figures = selected.estimate, selected.low, selected.high
        assert figures == pytest.approx((own.estimate, own.low, own.high))


def test_a_grid_gives_its_candidates_and_its_scoring_and_stays_unfitted():
    search = GridSearchCV(Ridge(), [{"alpha": [0.1, 500.0]}, {}], scoring="r2")
    result = compare(search, X, Y)
    models = {"alpha=0.1": Ridge(0.1), "alpha=500.0": Ridge(500.0), "Ridge": Ridge()}
    pd.testing.assert_frame_equal(result.table, compare(models, X, Y, scoring="r2").table)
    assert result.estimators["alpha=500.0"].alpha == 500
    assert compare(search, X, Y, loss="absolute").selected.name == "absolute"
    assert not hasattr(search, "cv_results_")


@pytest.mark.parametrize("state", [4, np.random.RandomState(4)])
def test_a_random_search_gives_the_candidates_that_it_would_draw(state):
    alphas = {"alpha": stats.loguniform(0.01, 100)}
    search = RandomizedSearchCV(Ridge(), alphas, n_iter=3, cv=2, random_state=state)
    drawn = [model.alpha for model in compare(search, X, Y).estimators.values()]
    assert drawn == search.fit(X, Y).cv_results_["param_alpha"].tolist()


def test_the_seed_decides_everything_that_is_unseeded():
    search = RandomizedSearchCV(Ridge(), {"alpha": stats.loguniform(0.01, 100)}, n_iter=3)
    first, again, other = (repr(compare(search, X, Y, random_state=seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_a_search_that_splits_by_time_is_not_shuffled_in_silence():
    search = GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=TimeSeriesSplit())
    with pytest.raises(ValueError, match="own cv is a TimeSeriesSplit"):
        compare(search, X, Y)
    assert not any("own cv" in w for w in compare(search, X, Y, time=np.arange(90)).warnings)


def test_several_scores_give_a_comparison_each():
    results = compare(CLASSIFIERS, X, LABELS, scoring=["accuracy", "roc_auc"], k=3)
    for name in ("accuracy", "roc_auc"):
        alone = compare(CLASSIFIERS, X, LABELS, scoring=name, k=3)
        pd.testing.assert_frame_equal(results[name].table, alone.table)


def test_a_warning_names_the_candidate_that_it_concerns():
    models = {"never": DummyClassifier(strategy="constant", constant=0), **CLASSIFIERS}
    result = compare(models, X, (Y > 0).astype(int), scoring="precision", k=3)
    assert any(warning.startswith("For 'never': ") for warning in result.warnings)


def test_any_name_survives_the_table_the_plot_and_pickling():
    names = [("a", 1), 1, "1", r"$\oops$"]
    result = compare({name: Ridge(10.0**i) for i, name in enumerate(names)}, X, Y)
    assert set(result.table["name"]) == set(names)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    figure = Figure()
    axes = result.plot(figure.subplots())
    figure.draw_without_rendering()
    assert {label.get_text() for label in axes.get_yticklabels()} == {
        "('a', 1)", "1", "1 (2)", r"$\oops$"
    }  # fmt: skip
    ends = [segment[:, 0] for segment in axes.collections[0].get_segments()]
    np.testing.assert_allclose(ends, result.table[["gap_low", "gap_high"]])


@pytest.mark.parametrize(
    ("estimators", "options", "error", "message"),
    [
        ([Ridge()], {}, TypeError, "must be a dict"),
        ({}, {}, ValueError, "from 1 to 2,000 candidates, not 0"),
        (
            GridSearchCV(Ridge(), {"alpha": range(10**5), "tol": range(10**4)}),
            {},
            ValueError,
            "2,0",
        ),
        (GridSearchCV(Ridge(), {"beta": [1]}), {}, ValueError, "candidate 'beta=1'"),
        ({"a": Ridge(), "b": Ridge}, {}, TypeError, "candidate 'b'.*instance"),
        ({"a": Ridge(), "b": Ridge(-1)}, {}, ValueError, "candidate 'b'.*alpha"),
        ({"a": Ridge(), "b": LogisticRegression()}, {}, ValueError, "share one task"),
        ({"a": Ridge()}, {"scoring": "r2", "loss": "squared"}, ValueError, "not both"),
        ({"a": Ridge()}, {"level": 95}, ValueError, "level"),
        ({"a": Ridge()}, {"k": 2}, ValueError, "k must"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(estimators, options, error, message):
    with pytest.raises(error, match=message):
        compare(estimators, X, (Y > 0).astype(int), **options)
