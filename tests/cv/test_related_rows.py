"""Copies count once, a leak is refused, and independent rows pass in silence."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy import signal, sparse
from sklearn import datasets
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor, RadiusNeighborsRegressor

import foldwise as fw
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.diagnostics.columns import row_hashes
from foldwise.seeds import stream

N = 200
ROWS = np.arange(N)
X = stream(0, "X").normal(size=(N, 5))
NOISE = stream(0, "noise").normal(size=N)
LABELS = stream(0, "y").integers(2, size=N)
TWICE = stream(0, "twice").permutation(2 * N) % N
PATIENT = stream(0, "patient").permutation(N) // 5
VISITS = X[PATIENT] + X / 10
OUTCOME = NOISE[PATIENT] + NOISE / 10


class Neighbour(KNeighborsRegressor):
    """No engine serves it, so each of its fits can be counted."""

    fits = 0

    def __init__(self):
        super().__init__(n_neighbors=1)

    def fit(self, X, y):
        Neighbour.fits += 1
        return super().fit(X, y)


CALLS = {
    "cross_validate": fw.cross_validate,
    "risk_interval": fw.risk_interval,
    "fit_folds": lambda *data, **given: fw.fit_folds(*data, **given).interval(),
    "compare": lambda model, *data, **given: fw.compare({"a": model}, *data, **given),
    "importance": partial(fw.importance, columns=[0], max_fits=5),
    "learning_curve": partial(fw.learning_curve, max_fits=5),
    "certify": partial(fw.certify, bounds=(0, 100), repeats=1, k=4),
    "stability": partial(fw.stability, max_fits=20),
    "choose_k": partial(fw.choose_k, max_fits=14),
}


def rows_of(features, y, **options):
    task = "regression" if np.asarray(y).dtype.kind == "f" else "classification"
    return make_problem(None, features, y, Options(task=task, **options))


@pytest.mark.parametrize("name", CALLS)
def test_every_call_treats_the_rows_alike(name):
    call = partial(CALLS[name], Neighbour())
    assert call(X, NOISE).warnings == []
    copied = call(X[TWICE], NOISE[TWICE])
    assert copied.warnings == [] and "Found 200 copies" in repr(copied)
    with pytest.raises(ValueError, match=r"near twins.*`groups`.*`independent=True`"):
        call(VISITS, OUTCOME)
    call(VISITS, OUTCOME, independent=True)
    call(VISITS, OUTCOME, groups=PATIENT)


def test_copies_give_the_score_of_the_table_without_them():
    rows = np.append(ROWS, stream(0, "extra").integers(20, size=N))
    once = fw.cross_validate(Neighbour(), X, NOISE, cv="loo")
    assert fw.cross_validate(Neighbour(), X[rows], NOISE[rows], cv="loo").estimate == pytest.approx(
        once.estimate
    )
    assert (
        fw.cross_validate(Neighbour(), X[TWICE], NOISE[TWICE], cv="loo", independent=True).estimate
        == 0
    )


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        sparse.csr_matrix,
        lambda rows: np.column_stack([rows, np.arange(len(rows))]),
        lambda rows: pd.DataFrame(rows).assign(key=[f"r{i}" for i in range(len(rows))], gap=pd.NA),
        lambda rows: pd.DataFrame({"a": list(map(list, rows))}),
        lambda rows: rows[:, :1],
    ],
)
@given(extra=st.lists(st.integers(0, N - 1), min_size=1, max_size=30))
def test_each_copy_is_tied_to_its_original(form, extra):
    rows = np.append(ROWS, extra)
    np.testing.assert_array_equal(rows_of(form(X[rows]), LABELS[rows]).originals, rows)


def test_a_plain_table_keeps_its_own_repeats_when_it_is_doubled(titanic):
    assert rows_of(*titanic).originals is None
    doubled = rows_of(*(part[np.tile(np.arange(891), 2)] for part in titanic))
    assert doubled.groups.max() + 1 == 891 and (doubled.weights == 0.5).all()


def test_repeats_by_chance_are_ordinary_rows():
    for sample in range(40):
        rng = stream(sample, "categories")
        features = rng.integers(2 + sample % 4, size=(N, 1 + sample // 4))
        assert rows_of(features, rng.integers(2, size=N)).originals is None
    rounded = stream(0, "p").beta(0.3, 0.3, 1000).round(3)
    events = stream(0, "events").random(1000) < rounded
    assert rows_of(rounded[:, None], events).originals is None
    assert fw.Predictions.from_test_set(events, predict_proba=rounded).interval().diagnostics == []
    # Customers who bought nothing.
    assert rows_of(X * (ROWS % 2)[:, None], LABELS * (ROWS % 2)).originals is None
    # Many columns that all follow from one.
    powers = (np.round(10 * X[:, :1]) / 7) ** np.arange(1, 6)
    assert rows_of(powers, NOISE.round(1)).originals is None


def test_copies_in_predictions_count_once_or_are_refused():
    test_set = partial(fw.Predictions.from_test_set, task="regression")
    once = test_set(NOISE, predict=X[:, 0]).interval()
    twice = test_set(NOISE[TWICE], predict=X[TWICE, 0]).interval()
    assert twice.estimate == pytest.approx(once.estimate)
    assert twice.high - twice.low == pytest.approx(once.high - once.low, rel=0.1)
    with pytest.raises(ValueError, match="have a copy among"):
        fw.Predictions.from_folds(NOISE[TWICE], np.arange(2 * N) % 5, predict=X[TWICE, 0])


def test_a_refusal_gives_both_figures_and_the_column():
    table = pd.DataFrame(VISITS).add_prefix("x").assign(patient_id=PATIENT / 100)
    with pytest.raises(ValueError, match="`groups='patient_id'`") as refusal:
        fw.risk_interval(Neighbour(), table, OUTCOME)
    shuffled, apart = map(
        float, re.search(r"was (\S+) with.* but (\S+)", str(refusal.value)).groups()
    )
    assert shuffled < 0.3 and 1.2 < apart < 3  # A stranger's outcome misses by twice the variance.
    named = fw.risk_interval(Neighbour(), table, OUTCOME, groups="patient_id")
    given = fw.risk_interval(Neighbour(), VISITS, OUTCOME, groups=PATIENT)
    assert (named.low, named.high) == (given.low, given.high)


def test_a_series_is_refused_in_order_and_when_shuffled_with_its_dates():
    paths = signal.lfilter([1], [1, -0.97], np.column_stack([X, NOISE]), axis=0)
    with pytest.raises(ValueError, match=r"resembles the one before.*`time`"):
        fw.risk_interval(Neighbour(), paths[:, :5], paths[:, 5])
    days = pd.date_range("2020-01-01", periods=N)
    table = pd.DataFrame(paths, index=days).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match=r"the index holds times.*`time`"):
        fw.risk_interval(Neighbour(), table.iloc[:, :5], table[5])
    fw.risk_interval(Neighbour(), table.iloc[:, :5], table[5], time=table.index)


def test_only_a_suspect_costs_fits_and_a_harmless_one_says_nothing():
    for features, fits in (X, 15), (pd.DataFrame(X, index=ROWS // 4), 15 + 6):
        Neighbour.fits = 0
        assert fw.risk_interval(Neighbour(), features, NOISE, max_fits=15).diagnostics == []
        assert Neighbour.fits == fits


def test_a_suspect_that_cannot_be_measured_gets_a_warning():
    class Strict(RadiusNeighborsRegressor):
        def predict(self, X):
            if not all(map(len, self.radius_neighbors(X)[1])):
                raise ValueError("an unknown site")
            return super().predict(X)

    sites = pd.DataFrame({"site": 10 * (TWICE[:N] % 8)})
    (warning,) = fw.cross_validate(Strict(), sites, NOISE).warnings
    assert "an unknown site" in warning and "`groups='site'`" in warning


def test_interpolated_rows_are_refused_but_not_inside_a_pipeline():
    rare = 1 * (ROWS % 7 == 0)
    with pytest.raises(ValueError, match=r"class '1' lie on a straight line.*make_pipeline"):
        fw.risk_interval(RidgeClassifier(), *SMOTE(random_state=0).fit_resample(X, rare))
    inside = fw.risk_interval(make_pipeline(SMOTE(), RidgeClassifier()), X, rare, scoring="roc_auc")
    assert inside.low < 0.5 < inside.high


@pytest.mark.parametrize(
    ("cv", "argument", "value"),
    [(TimeSeriesSplit(3), "time", ROWS), (GroupKFold(3), "groups", PATIENT)],
)
def test_a_splitter_for_time_or_groups_is_never_dropped(cv, argument, value):
    search = GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=cv)
    for call in fw.compare, fw.risk_interval:
        with pytest.raises(ValueError, match=f"{type(cv).__name__}.*`{argument}"):
            call(search, X, NOISE)
        call(search, X, NOISE, max_fits=5, **{argument: value})


def test_a_splitter_that_parts_groups_or_copies_is_refused():
    with pytest.raises(ValueError, match="ignores the groups"):
        fw.cross_validate(Ridge(), X, NOISE, cv=list(KFold(5).split(X)), groups=PATIENT)
    with pytest.raises(ValueError, match="have a copy among"):
        fw.cross_val_predict(Ridge(), X[TWICE], NOISE[TWICE], cv=KFold(5))


@pytest.mark.parametrize(
    "call", [partial(fw.choose_k, max_fits=14), partial(fw.stability, max_fits=9)]
)
def test_an_inner_group_splitter_gets_its_groups(call):
    search = GridSearchCV(Ridge(), {"alpha": [1]}, cv=GroupKFold(3))
    assert call(search, X, NOISE, groups=PATIENT).n_fits >= 9


@pytest.mark.parametrize("name", ["iris", "wine", "diabetes", "breast_cancer", "digits"])
def test_the_usual_tables_have_no_suspect(name):
    rows = rows_of(*getattr(datasets, f"load_{name}")(return_X_y=True))
    assert rows.suspects == () and rows.diagnostics == []


def test_independent_rows_have_no_suspect_even_with_wild_or_rare_columns():
    for sample in range(20):
        rng = stream(sample, "independent")
        features = np.hstack([rng.standard_cauchy((N, 5)), rng.random((N, 20)) < 0.02])
        assert rows_of(features, rng.random(N) < 0.1).suspects == ()


@pytest.mark.parametrize("key", [X[:, 0], X[:, 0] + NOISE])
def test_rows_that_were_merely_sorted_pass(key):
    order = np.argsort(key)
    related, y = (X + X[:, :1])[order], (X[:, 0] + NOISE)[order]
    for model in LinearRegression(), Neighbour():
        assert fw.cross_validate(model, related, y).diagnostics == []


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_hashes_tell_apart_rows_that_differ_only_in_the_place_of_a_value(form):
    rows = (np.arange(1024)[:, None] >> np.arange(10)) % 2
    assert len(set(row_hashes(form(rows)))) == 1024
