"""Inputs that trip other tools, each against the library and the command."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import f1_score, r2_score
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from foldwise.auditing.data import Encoding
from foldwise.cli.main import main

N = 60
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(N, 2)).round(4), columns=["a", "b"])
POSITIVE = (X["a"] + RNG.normal(size=N) > 0).to_numpy()
WORDS = np.where(POSITIVE, "yes", "no")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Audit features and a target through a file; return the JSON, or else the message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def command(X, y, options="", name="t.csv"):
        table = pd.DataFrame(X).rename(columns=str).assign(y=y)
        (table.to_csv if name.endswith("csv") else table.to_parquet)(name, index=False)
        code = main(["audit", name, "--target", "y", "--json", *options.split()])
        out, err = capsys.readouterr()
        assert code in (0, 2)
        return err if code else json.loads(out)

    return command


def warns_of(result, words):
    return any(words in warning for warning in result["warnings"])


def test_rmse_is_the_root_of_the_pooled_loss(command):
    y = np.array([1, 2, 3, 10])
    result = fw.cross_validate(DummyRegressor(), np.zeros((4, 1)), y, cv="loo", loss="rmse")
    assert result.estimate == pytest.approx((200 / 9) ** 0.5)
    # Leaving one of n rows out scales its distance from the mean by n / (n − 1).
    mean = "--model sklearn.dummy:DummyRegressor --k 12"
    squared = command(X[:12], np.tile(y, 3), mean)["estimate"]
    assert squared == pytest.approx((12 / 11) ** 2 * y.var())
    root = command(X[:12], np.tile(y, 3), f"{mean} --loss rmse")["estimate"]
    assert root == pytest.approx(squared**0.5)


@pytest.mark.parametrize(
    ("score", "model", "y"),
    [
        ("r2", Ridge(), X["b"]),
        ("explained_variance", Ridge(), X["b"]),
        ("f1", RidgeClassifier(), WORDS),
    ],
)
def test_a_score_of_a_whole_sample_is_refused_with_the_reason(command, score, model, y):
    with pytest.raises(ValueError, match="no mean of per-row losses"):
        fw.cross_validate(model, X[["a"]], y, cv="loo", loss=score)
    assert "no mean of per-row losses" in command(X[["a"]], y, f"--loss {score}")


@pytest.mark.parametrize(
    ("score", "model", "y"), [(r2_score, Ridge(), X["b"]), (f1_score, RidgeClassifier(), POSITIVE)]
)
def test_such_a_score_comes_from_pooled_predictions(score, model, y):
    with pytest.raises(ValueError, match="one loss per row"):
        fw.cross_validate(model, X[["a"]], y, cv="loo", loss=score)
    pooled = score(y, fw.cross_val_predict(model, X[["a"]], y, cv="loo"))
    assert pooled == pytest.approx(
        score(y, cross_val_predict(model, X[["a"]], y, cv=LeaveOneOut()))
    )


def test_pooled_auc_is_refused_with_the_cause(command):
    with pytest.raises(ValueError, match="away from its own class"):
        fw.cross_validate(DummyClassifier(), X, POSITIVE, cv="loo", loss="roc_auc")
    assert "away from its own class" in command(X, POSITIVE, "--loss auc")


def test_rows_sorted_by_class_are_shuffled(command):
    features, y = load_iris(return_X_y=True)
    model = KNeighborsClassifier()
    assert fw.cross_validate(model, features, y, cv=KFold(3)).estimate == 1
    assert fw.cross_validate(model, features, y, cv=3).estimate < 0.1
    assert command(features, y, "--k 3")["estimate"] < 0.3


def test_a_class_with_one_row_under_log_loss(command):
    # It sorts first, so a fit without it has its probability columns one place to the left.
    y = np.where(np.arange(N) == 7, "lone", WORDS)
    with pytest.warns(UserWarning, match="'lone'"):
        result = fw.cross_validate(LogisticRegression(), X, y, cv=5, loss="log")
    assert np.isfinite(result.losses).all() and result.losses.argmax() == 7
    shares = "--model sklearn.dummy:DummyClassifier --loss log --k 3"
    audited = command(X, y, shares)
    assert np.isfinite([audited["estimate"], audited["high"], audited["beta"]]).all()
    assert warns_of(audited, "'lone' has 1 row") and warns_of(audited, "probability 0")
    (fold,) = (rows for _, rows in KFold(6).split(X) if 7 in rows)
    rest = np.delete(np.arange(N), fold)
    expected = LogisticRegression().fit(X.iloc[rest], y[rest]).predict_proba(X.iloc[fold])
    found = fw.cross_val_predict(LogisticRegression(), X, y, cv=KFold(6), method="predict_proba")
    np.testing.assert_allclose(found[fold], np.c_[np.zeros(len(fold)), expected], atol=1e-3)


@pytest.mark.parametrize(
    "y",
    [
        pd.Series(WORDS, dtype="string[pyarrow]"),
        pd.Series(pd.Categorical(WORDS, ["yes", "unused", "no"])),
        pd.Series(POSITIVE),
        pd.Series(POSITIVE, dtype="boolean"),
        pd.Series(POSITIVE, dtype="bool[pyarrow]"),
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_of_pandas_types_act_as_plain_strings(command, y):
    model = RidgeClassifier()
    for function in (fw.cross_validate, fw.risk_interval, fw.audit):
        assert function(model, X, y).estimate == function(model, X, WORDS).estimate
    assert fw.stability(model, X, y) == fw.stability(model, X, WORDS)
    assert fw.choose_k(model, X, y).k == fw.choose_k(model, X, WORDS).k
    assert command(X, y, name="t.parquet")["estimate"] == command(X, WORDS)["estimate"]


def test_none_is_a_class(command):
    y = np.array(["None", "Mild", "Severe"])[np.arange(N) % 3]
    for result in command(X, y), fw.audit("ridge", X, y).to_dict():
        assert (result["n_rows"], result["n_classes"]) == (N, 3)


def test_a_pipeline_selects_columns_by_name(command):
    table = X.assign(name=[f"person {i}" for i in range(N)])
    model = make_pipeline(make_column_transformer(("passthrough", ["a"])), RidgeClassifier())
    expected = fw.cross_validate(RidgeClassifier(), X[["a"]], WORDS, cv=3).estimate
    assert fw.cross_validate(model, table, WORDS, cv=3).estimate == expected
    Path("by_name.py").write_text(
        "from sklearn.compose import make_column_transformer\n"
        "from sklearn.linear_model import RidgeClassifier\n"
        "from sklearn.pipeline import make_pipeline\n"
        "model = make_pipeline(make_column_transformer(('passthrough', ['a'])), RidgeClassifier())"
    )
    assert command(table, WORDS, "--model by_name:model --k 3")["estimate"] == expected


def test_groups_stay_together_and_so_do_copies(command):
    # Five copies of each patient, whose target is noise of variance 1 that only a copy reveals.
    patient = np.random.default_rng(1).permutation(5 * N) % N
    features, y = X.iloc[patient], np.random.default_rng(2).normal(size=N)[patient]
    model = KNeighborsRegressor(1)
    assert fw.cross_validate(model, features, y, independent=True).estimate < 0.01
    assert fw.cross_validate(model, features, y, groups=patient).estimate > 1
    grouped = fw.risk_interval(model, features, y, groups=patient)
    assert grouped.low > 1
    assert grouped.high - grouped.low > 2 * 1.96 * 2 * grouped.losses.std() / np.sqrt(5 * N)
    nearest = "--model knn --param n_neighbors=1"
    assert command(features, y, f"{nearest} --independent")["estimate"] < 0.01
    tied = command(features, y, nearest)
    assert tied["low"] < 2 < tied["high"] and "240 copies" in tied["notes"][0]
    honest = command(features.assign(patient=patient), y, f"{nearest} --group patient")
    assert honest["low"] < 2 < honest["high"] and honest["n_groups"] == N and not honest["notes"]


def test_preparation_is_fitted_inside_each_fold(command, titanic_path):
    table = pd.read_csv(titanic_path)
    y, tickets = table["Survived"], table[["Ticket", "Sex"]].astype("category")
    encoded_first = tickets[[]].assign(rate=y.groupby(table["Ticket"]).transform("mean"))
    assert fw.cross_validate(RidgeClassifier(), encoded_first, y).estimate < 0.08
    encoding = Encoding.of(tickets)
    model = encoding.pipeline(RidgeClassifier())
    assert fw.cross_validate(model, encoding.encode(tickets), y).estimate > 0.15
    # One far row would shrink the other rows' scale, if the scaler saw it from its test fold.
    far, target = X.assign(a=[1e3, *X["a"][1:]]), X["a"] + X["b"]
    inside = fw.risk_interval(make_pipeline(StandardScaler(), Ridge()), far, target).estimate
    before = fw.cross_validate(Ridge(), StandardScaler().fit_transform(far), target).estimate
    assert command(far, target)["estimate"] == pytest.approx(inside)
    assert inside != pytest.approx(before, rel=0.1)


def test_a_tree_with_no_seed_is_pinned(command):
    unseeded = DecisionTreeClassifier(splitter="random")
    seeded = DecisionTreeClassifier(splitter="random", random_state=0)
    first = fw.stability(unseeded, X, WORDS, max_fits=100)
    assert first == fw.stability(seeded, X, WORDS, max_fits=100)
    assert unseeded.random_state is None
    options = "--model tree --param splitter=random --k 3"
    pinned = command(X, WORDS, f"{options} --param random_state=0")
    free = command(X, WORDS, options)
    assert (free["estimate"], free["beta"]) == (pinned["estimate"], pinned["beta"])


def test_nearest_neighbours_break_ties_as_scikit_learn_does(command):
    tied, model = X.round(0), KNeighborsClassifier(3)
    errors = set()
    for order in np.argsort(WORDS, kind="stable"), np.argsort(WORDS, kind="stable")[::-1]:
        features, y = tied.iloc[order], WORDS[order]
        expected = cross_val_predict(model, features, y, cv=LeaveOneOut())
        found = fw.cross_validate(model, features, y, cv="loo")
        np.testing.assert_array_equal(found.predictions, expected)
        errors.add(found.estimate)
    assert len(errors) == 2, "the ties must matter for this to be a test"
    even = fw.cross_val_predict(KNeighborsClassifier(2), [[0], [1], [2]], ["b", "c", "a"], cv="loo")
    assert even.tolist() == ["a", "a", "b"]
    own = "--model sklearn.neighbors:KNeighborsClassifier --param n_neighbors=3"
    assert command(tied, WORDS, own)["estimate"] == fw.risk_interval(model, tied, WORDS).estimate
