"""The audit and the command decide on classes and rows as the library does."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

import foldwise as fw
from foldwise.cli.main import main

N = 300
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(N, 3)), columns=["a", "b", "c"])
Y = X["a"] + RNG.normal(size=N)
EVENT = RNG.random(N) < special.expit(2 * X["a"] - 2)


class Nearest(KNeighborsRegressor):
    """No fast engine serves a subclass, so none has to be compiled."""


def ends(result):
    return pytest.approx([result.estimate, result.low, result.high])


@pytest.fixture
def run(tmp_path, capsys):
    def run(X, y, options=""):
        X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
        start = ["audit", str(tmp_path / "t.csv"), "--target", "y", "--quick", "--json"]
        code = main([*start, *options.split()])
        text, error = capsys.readouterr()
        assert code == (2 if error else 0)
        return error or json.loads(text)

    return run


def patients(n_patients=60, rows=5):
    """Near rows of each patient, shuffled, and a target that only the patient's rows reveal."""
    rng = np.random.default_rng(1)
    patient = rng.permutation(n_patients * rows) % n_patients
    features = rng.normal(size=(n_patients, 3))[patient] + rng.normal(0, 0.02, (len(patient), 3))
    table = pd.DataFrame(features, columns=X.columns).assign(patient_id=patient + 500)
    return table, rng.normal(size=n_patients)[patient] + rng.normal(0, 0.1, len(patient))


@pytest.mark.parametrize(
    ("labels", "asked", "positive"),
    [
        ((1, 2), {}, 1),
        (("fraud", "ok"), {}, "fraud"),
        (("fraud", "ok"), {"pos_label": "ok"}, "ok"),
        (("No", "YES"), {}, "YES"),
        (("a", "b"), {"scoring": make_scorer(recall_score, pos_label="b")}, "b"),
    ],
)
def test_the_positive_class_is_the_librarys(labels, asked, positive):
    y, asked = np.where(EVENT, *labels), {"scoring": "recall", "threshold": 0.2, "k": 3} | asked
    found = fw.audit(LogisticRegression(), X, y, quick=True, **asked)
    expected = fw.risk_interval(LogisticRegression(), X, y, **asked)
    assert found.positive_class == positive and f"'{positive}' is positive" in str(found)
    assert [found.selected.estimate, found.selected.low, found.selected.high] == ends(expected)


def test_the_flag_names_a_class_that_is_a_number(run):
    found = run(X, 1 * EVENT, "--pos-label 0 --scoring recall")
    assert found["positive_class"] == 0 and found["selected"]["estimate"] > 0.8
    assert "--pos-label must be one of the classes" in run(X, 1 * EVENT, "--pos-label 2")


@pytest.mark.parametrize("argument", ["y", "groups", "time", "sample_weight", "by"])
def test_a_series_in_another_order_is_refused(argument):
    given = {"y": Y} | {argument: pd.Series(np.arange(N) % 9 + 1.0).sort_values()}
    with pytest.raises(ValueError, match=f"{argument} is misaligned"):
        fw.audit(Ridge(), X, **given)


def test_a_model_gets_the_users_own_polars_frame():
    class OfIntegers(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            self.fitted_ = True
            return self

        def predict(self, X):
            return X.select(pl.selectors.integer()).fill_null(0).sum_horizontal().to_numpy()

    counts = [None, *range(1, 60)]
    table = pl.DataFrame({"count": counts, "zero": [0, 1] * 30, "w": Y[:60].abs().to_numpy()})
    y = np.arange(60) + np.arange(60) % 2 + 1.0
    found = fw.audit(OfIntegers(), table, y, sample_weight="w", quick=True, independent=True)
    assert found.estimate == pytest.approx(1)


def test_periods_and_their_gap_are_read_as_the_library_reads_them():
    months = pd.Series(pd.period_range("2020-01", periods=30, freq="M").repeat(10))
    found = fw.audit(Ridge(), X, Y, time=months, gap=2, quick=True)
    assert [found.estimate, found.low, found.high] == ends(
        fw.risk_interval(Ridge(), X, Y, time=months, gap=2)
    )
    assert found.to_dict()["periods"][0]["first"] == "2020-11"


def test_copies_count_once_even_behind_serial_numbers():
    twice, y = pd.concat([X, X], ignore_index=True), np.tile(Y, 2)
    found = fw.audit(Nearest(), twice.assign(id=range(2 * N)), y, quick=True, k=3)
    assert [found.estimate, found.low, found.high] == ends(
        fw.risk_interval(Nearest(), twice, y, k=3)
    )
    assert (found.warnings, found.weighted, found.n_groups) == ([], False, None)
    assert str(found).count("Found 300 copies") == 1


@pytest.mark.parametrize("options", ["", "--drop patient_id"])
def test_a_leak_is_refused_with_the_flags_that_settle_it(run, options):
    table, y = patients()
    options += f" --model {__name__}:Nearest --k 3"
    message = run(table, y, options)
    assert "--group patient_id" in message and "--independent" in message
    assert run(table, y, f"{options} --independent")["estimate"] < 0.7
    assert run(table, y, f"{options} --group patient_id")["estimate"] > 1


def test_each_model_is_tried_and_later_steps_do_not_look_again():
    table, y = patients()
    with pytest.raises(ValueError, match="for 'near', the rows seem related"):
        fw.audit({"line": Ridge(), "near": Nearest()}, table, y)
    found = fw.audit(Nearest(), table, y, k=3, independent=True, details=True)
    assert (
        found.beta > 0
        and found.recommended_k
        and "not_measured" not in found.to_dict()["warning_codes"]
    )


def test_a_sample_does_not_hide_a_leak():
    table, y = patients(n_patients=2000)
    with pytest.raises(ValueError, match="groups='patient_id'"):
        fw.audit(Nearest(), table, y, max_rows=200, quick=True)


def test_interpolated_rows_are_refused(run):
    rng = np.random.default_rng(2)
    real = rng.normal(size=(N, 6))
    rare, first = real[:45], rng.integers(45, size=210)
    distances = np.linalg.norm(rare[:, None] - rare, axis=2)
    second = distances.argsort(axis=1)[first, rng.integers(1, 6, 210)]
    made = rare[first] + rng.random((210, 1)) * (rare[second] - rare[first])
    table, y = (
        pd.DataFrame(np.r_[real, made]).add_prefix("x"),
        1 * np.r_[np.arange(N) < 45, [True] * 210],
    )
    assert "SMOTE" in run(table, y) and "--independent" in run(table, y)


def test_a_search_in_time_order_is_not_shuffled():
    search = GridSearchCV(Ridge(), {"alpha": [1, 9]}, cv=TimeSeriesSplit(2))
    with pytest.raises(ValueError, match="TimeSeriesSplit"):
        fw.audit(search, X, Y)


def test_dates_are_refused_only_if_the_target_follows_them():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        days, x = rng.integers(600, size=1500), rng.normal(size=1500)
        table = pd.DataFrame({"x": x, "sold": pd.Timestamp("2023") + pd.to_timedelta(days, "D")})
        y = 2 * x + rng.normal(size=1500)
        assert fw.audit("ridge", table, y, quick=True, k=3).warnings == []
    with pytest.raises(ValueError, match="time='sold'"):
        fw.audit("ridge", table, y + 9 * (days > 450), quick=True)
