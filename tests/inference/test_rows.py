"""Duplicates and order: every entry point finds them, and clean tables pass."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from foldwise.diagnostics.rows import check_rows
from scipy import signal, sparse
from sklearn import datasets
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import TimeSeriesSplit

import foldwise as fw
from foldwise.diagnostics.columns import row_hashes
from foldwise.seeds import stream

N = 200
ROWS = np.arange(N)
X = stream(0, "X").normal(size=(N, 3))
Y = stream(0, "y").integers(2, size=N)
DAYS = pd.date_range("2020-01-01", periods=N)
SERIES = signal.lfilter([1], [1, -0.6], X[:, 0])
ENTRY_POINTS = {
    "cross_validate": fw.cross_validate,
    "risk_interval": fw.risk_interval,
    "fit_folds": lambda *data: fw.fit_folds(*data).interval(),
    "compare": lambda model, *data: fw.compare({"a": model}, *data),
    "certify": fw.certify,
    "stability": lambda *data: fw.stability(*data, max_fits=20),
    "choose_k": fw.choose_k,
    "audit": lambda *data: fw.audit(*data, quick=True),
}


def checked(features, y, groups=None):
    return check_rows(features, y, has_classes=y.dtype.kind != "f", groups=groups)


def codes(features, y, groups=None):
    return [each.code for each in checked(features, y, groups)]


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_every_entry_point_makes_the_same_checks(name):
    def found(features, y):
        result = ENTRY_POINTS[name](RidgeClassifier(), features, y)
        assert result.warnings == [each.sentence for each in result.diagnostics]
        return {each.code for each in result.diagnostics} - {"baseline"}

    twice = stream(0, "twice").permutation(2 * N) % N
    assert found(X, Y) == set()
    assert found(X[twice], Y[twice]) == {"duplicates"}
    assert found(np.column_stack([X, SERIES]), Y) == {"order"}


@pytest.mark.parametrize("copies", [1, 2])
def test_copies_show_in_predictions_that_come_without_features(copies):
    rows = stream(0, "twice").permutation(copies * N) % N
    number, output, plan = X[rows, 0], X[rows, 1], fw.make_plan(X[rows, 0], k=3)
    for predictions in (
        fw.Predictions.from_test_set(Y[rows], decision_function=output),
        fw.Predictions.from_test_set(number, predict=output),
        fw.Predictions.from_folds(number, np.arange(len(rows)) % 5, predict=output),
        plan.collect(predict=[output[test] for _, test in plan.split()]),
    ):
        found = [each.code for each in predictions.interval().diagnostics]
        assert ("duplicates" in found) == (copies == 2)


@pytest.mark.parametrize("digits", [0, 1, 2])
def test_rounded_outputs_are_no_copies(digits):
    for sample in range(10):
        number = stream(sample, "rounded").normal(size=N).round(digits)
        assert not fw.Predictions.from_test_set(number, predict=number / 3).diagnostics
        assert not fw.Predictions.from_test_set(Y, decision_function=number).diagnostics


IN_TIME = {
    "cross_validate": partial(fw.cross_validate, time=ROWS),
    "splitter": partial(fw.cross_validate, cv=TimeSeriesSplit(10)),
    "risk_interval": partial(fw.risk_interval, time=ROWS),
    "compare": lambda model, *data, **score: fw.compare({"a": model}, *data, time=ROWS, **score),
    "audit": partial(fw.audit, time=ROWS),
}


@pytest.mark.parametrize("name", IN_TIME)
@pytest.mark.parametrize("scoring", [None, "r2"])
def test_every_entry_point_that_takes_time_checks_for_trend_and_dependence(name, scoring):
    def found(noise):
        result = IN_TIME[name](Ridge(), X, X[:, 0] + noise, scoring=scoring)
        return {each.code for each in result.diagnostics} & {"trend", "dependence"}

    noise = stream(0, "noise").normal(size=N)
    assert found(noise) == set()
    assert found(noise * np.linspace(1, 4, N)) == {"trend"}
    assert found(noise + 4 * (np.abs(ROWS - 120) < 20)) == {"dependence"}


def test_independent_rows_get_no_warning_even_with_rare_indicators():
    for sample in range(20):
        rng = stream(sample, "independent")
        features = np.hstack([rng.standard_cauchy((N, 5)), rng.random((N, 20)) < 0.02])
        assert checked(features, rng.random(N) < 0.1) == []


@pytest.mark.parametrize("name", ["iris", "diabetes", "breast_cancer"])
def test_the_usual_tables_are_clean(name):
    assert checked(*getattr(datasets, f"load_{name}")(return_X_y=True)) == []


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_matrix])
def test_copies_are_counted_unless_a_group_ties_them(form):
    rows = np.append(ROWS, [3, 3, 8])
    (copies,) = checked(form(X[rows]), Y[rows])
    assert copies.sentence.startswith("Found 3 duplicate rows") and copies.rows == (200, 201, 202)
    assert checked(form(X[rows]), Y[rows], rows) == []


def test_rows_that_repeat_by_chance_pass_but_not_when_each_is_doubled(titanic):
    assert codes(*titanic) == []
    twice = np.tile(np.arange(891), 2)
    assert codes(*(part[twice] for part in titanic)) == ["duplicates"]
    for sample in range(40):
        rng = stream(sample, "categories")
        features = rng.integers(2 + sample % 4, size=(N, 1 + sample // 4))
        assert codes(features, rng.integers(2, size=N)) == [], sample


def test_equal_features_with_other_targets_are_no_copies():
    assert checked(np.zeros((N, 1)), X[:, 0]) == []


@pytest.mark.parametrize(
    ("features", "y", "phrase"),
    [
        (X, SERIES, "the one before in the target"),
        (np.column_stack([X, SERIES]), Y, "the one before in column '3'"),
        (pd.DataFrame(X).assign(when=DAYS[::-1].tz_localize("UTC")), Y, "in time, by 'when'"),
        (pd.DataFrame(X, index=DAYS), Y, "in time, by the index"),
    ],
)
def test_order_in_time_is_named(features, y, phrase):
    (warning,) = checked(features, y)
    assert phrase in warning.sentence and "`time`" in warning.sentence


@pytest.mark.parametrize("days", [400, 800])
def test_a_column_that_cycles_is_never_offered_as_the_time(days):
    dates = pd.date_range("2020-01-01", periods=days)
    table = pd.DataFrame({"day": dates.day, "week": dates.day_of_year // 7})
    target = stream(0, "cycle").normal(size=days)
    assert not any("in time, by" in each.sentence for each in checked(table, target))


def test_rows_that_are_alike_within_groups_are_not_in_time_order():
    groups = ROWS // 4
    features = X[groups] + X / 10
    assert codes(features, Y) == codes(features, np.sort(Y)) == ["order"]
    assert codes(features, Y, groups) == []


def test_rows_that_were_merely_sorted_pass():
    related = X + X[:, :1] + Y[:, None]
    for order in (np.argsort(related[:, 0]), np.argsort(Y)):
        assert codes(related[order], Y[order]) == []


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_hashes_tell_apart_rows_that_differ_only_in_the_place_of_a_value(form):
    rows = (np.arange(1024)[:, None] >> np.arange(10)) % 2
    assert len(set(row_hashes(form(rows)))) == 1024


@pytest.mark.parametrize("cell", [list, tuple, str, np.array, lambda row: {"x": row[0]}])
def test_copies_are_found_among_cells_of_any_kind(cell):
    rows = np.append(ROWS, 3)
    table = pd.DataFrame({"a": [cell(row) for row in X[rows]], "c": pd.NA})
    assert codes(table, Y[rows]) == ["duplicates"] and codes(table[:N], Y) == []
