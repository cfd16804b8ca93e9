import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import foldwise as fw
from foldwise.auditing.data import gather
from foldwise.cv.problem import Options

N = 80
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(N, 3)), columns=["a", "b", "c"])
Y = (2 * X["a"] + RNG.normal(size=N)).rename("price")


class MeanOfManyRows(RegressorMixin, BaseEstimator):
    def __init__(self, fewest=0):
        self.fewest = fewest

    def fit(self, X, y):
        if len(y) < self.fewest:
            raise RuntimeError("needs more rows")
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def test_the_figures_are_those_of_the_parts():
    model = Ridge()
    result = fw.audit(model, X, Y, level=0.9, random_state=3)
    risk = fw.risk_interval(model, X, Y, level=0.9, random_state=3)
    assert (result.estimate, result.low, result.high) == (risk.estimate, risk.low, risk.high)
    assert (
        result.beta == fw.stability(model, X, Y, max_fits=200, every_row=True, random_state=3).beta
    )
    assert result.recommended_k == fw.choose_k(model, X, Y, random_state=3).k
    assert result.baseline == pytest.approx(np.var(Y))
    assert result.train_error == pytest.approx(((Ridge().fit(X, Y).predict(X) - Y) ** 2).mean())
    assert (result.target, result.task, result.warnings) == ("price", "regression", risk.warnings)
    assert not hasattr(model, "coef_")
    assert json.loads(json.dumps(result.to_dict()))["estimate"] == result.estimate


def test_the_json_and_the_result_keep_every_name_of_version_1():
    path = Path(__file__).parents[1] / "data" / "version-1" / "surface.yaml"
    released = yaml.safe_load(path.read_bytes())
    result = fw.audit([Ridge(), Ridge(9)], X, Y, k=3, quick=True, details=True)
    found, keys = json.loads(json.dumps(result.to_dict())), released["json"]
    assert set(keys["audit"]) <= found.keys()
    assert set(keys["models"]) <= found["models"][1].keys()
    assert set(keys["differences"]) <= found["differences"][0].keys()
    assert set(released["details"]) <= vars(result.winner.details).keys()
    alone = fw.audit(Ridge(), X, Y, k=3, quick=True)
    assert [name for name in released["attributes"]["audit"] if not hasattr(alone, name)] == []


def test_the_learning_curve_is_the_librarys():
    found = fw.audit(Ridge(), X, Y, k=3, scoring="r2", details=True).details.curve
    expected = fw.learning_curve(Ridge(), X, Y, k=3, scoring="r2")
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert found.finding() == expected.finding()


def test_a_sample_keeps_each_rows_group_weight_and_time():
    rows = np.arange(N)
    data = gather(X, Y, Options(groups=rows // 2, sample_weight=rows + 1, time=-rows))
    problem = data.on_rows(np.array([4, 5, 9])).problem
    assert problem.groups.tolist() == [0, 0, 1]
    assert (problem.weights.tolist(), problem.time.tolist()) == ([5, 6, 10], [-4, -5, -9])


def test_the_baseline_of_even_classes_is_not_worse_than_chance():
    result = fw.audit("ridge", X, np.arange(N) % 2)
    assert result.baseline == 0.5
    assert any("not shown to beat a constant" in warning for warning in result.warnings)


def test_models_are_compared_on_the_same_folds():
    result = fw.audit({"one": Ridge(), "same": Ridge(), "flat": Ridge(1e9)}, X, Y)
    same, flat, _ = result.differences
    assert same.low <= same.estimate == 0 <= same.high
    assert flat.estimate == pytest.approx(result.models[0].estimate - result.models[2].estimate)
    assert flat.low < flat.estimate < flat.high < 0
    assert (result.best, result.tied) == ("one", ["one", "same"])
    assert str(result).startswith("Best      No clear winner")


def test_only_the_unstable_model_is_warned_of():
    rows = np.random.default_rng(1).normal(size=(300, 4))
    result = fw.audit(["ridge", "tree"], rows[:, :3], 2 * rows[:, 0] + rows[:, 3])
    assert [model.stability for model in result.models] == ["stable", "unstable"]
    assert [text[:26] for text in result.warnings] == ["The model tree is unstable"]


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_a_total_of_several_columns_is_warned_of(loss):
    warnings = fw.audit(LinearRegression(), X, X.sum(axis=1), loss=loss).warnings
    assert "almost perfect" in " ".join(warnings)


@pytest.mark.parametrize("unit", [1e-2, 1e3])
def test_svr_is_told_the_settings_for_the_targets_unit(unit):
    class Refitted(SVR):
        """No fast engine serves a subclass, so none has to be compiled."""

    y, audit = Y / Y.std(), partial(fw.audit, k=3, quick=True)
    scaled = audit(Refitted(), X, y * unit)
    (advice,) = (text for text in scaled.warnings if "epsilon=" in text)
    params = {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]*\d)", advice)}
    advised, plain = audit(Refitted(**params), X, y * unit), audit(Refitted(), X, y)
    assert advised.estimate == pytest.approx(plain.estimate * unit**2, rel=0.05)
    assert advised.estimate < scaled.estimate / 2
    assert "epsilon=" not in str(advised) + str(plain)


def test_a_forests_instability_is_put_down_to_its_draws():
    (warning,) = fw.audit(RandomForestRegressor(2), X, Y, k=3).warnings
    assert "unstable" in warning and "changes every draw" in warning


def test_columns_can_be_dropped_and_kept():
    table = X.assign(id=range(N), row=range(N))
    result = fw.audit(Ridge(), table, Y, drop=["b"], keep=["row"])
    assert result.dropped == {"b": "as asked", "id": "identifier"}
    expected = fw.risk_interval(Ridge(), table[["a", "c", "row"]], Y).estimate
    assert result.estimate == pytest.approx(expected)


def test_no_column_is_taken_from_under_a_pipeline_that_selects_by_position():
    table = pd.concat([pd.Series(range(N), name="id"), X], axis=1)
    model = make_pipeline(make_column_transformer(("passthrough", [1])), Ridge())
    result = fw.audit(model, table, Y, k=3)
    assert (result.inputs, result.dropped) == ("all", {})
    assert result.estimate == pytest.approx(fw.cross_validate(Ridge(), X[["a"]], Y, cv=3).estimate)


def test_an_estimator_that_cannot_fit_the_raw_table_is_prepared_for():
    table = X.mask(X > 1.5)
    assert fw.audit(Ridge(), table, Y).inputs == "prepared"
    with pytest.raises(ValueError, match=r"Ridge failed to fit: .*NaN"):
        fw.audit(Ridge(), table, Y, prepare=False)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: X.to_numpy().tolist()])
def test_arrays_and_sparse_matrices(form):
    result = fw.audit(LinearRegression(), form(X), list(Y), k=4)
    expected = fw.cross_validate(LinearRegression(), X, Y, cv=4).estimate
    assert result.estimate == pytest.approx(expected, rel=1e-4)


def test_rows_without_a_target_are_counted_and_left_out():
    result = fw.audit(Ridge(), X, Y.mask(Y.index < 7))
    assert (result.n_rows, result.n_rows_without_target) == (N - 7, 7)
    assert result.warnings[0] == "Left out 7 rows with a missing target."
    assert result.estimate == pytest.approx(fw.risk_interval(Ridge(), X[7:], Y[7:]).estimate)


def test_a_subsample_is_announced():
    result = fw.audit(Ridge(), X, Y, max_rows=50, groups=np.arange(N))
    assert (result.n_rows, result.n_rows_used, result.n_groups) == (N, 50, 50)
    assert "subsample of 50 of the 80 rows" in result.warnings[0]


def test_a_sample_keeps_the_class_shares():
    data = gather(X, np.arange(N) < 8, Options())
    for seed in range(10):
        rows = data.sample(30, np.random.default_rng(seed))
        assert (len(set(rows)), data.y[rows].sum()) == (30, 3)


def test_what_fails_on_small_parts_is_missing_rather_than_wrong():
    result = fw.audit(MeanOfManyRows(fewest=60), X, Y, details=True)
    assert result.recommended_k is None
    assert any("choice of k" in text and "needs more rows" in text for text in result.warnings)
    assert result.details.learning_curve["n"].tolist() == [76]
    assert set(result.details.k_sweep["k"]) == {5, 10, 20}


def test_a_warning_of_the_fits_is_relayed_once():
    result = fw.audit(LogisticRegression(max_iter=1), X, Y > 0, k=3)
    assert sum("failed to converge" in warning for warning in result.warnings) == 1


def test_influence_is_cooks_distance_for_least_squares():
    table = X.set_axis([f"r{i}" for i in range(N)])
    details = fw.audit(make_pipeline(StandardScaler(), Ridge(1e-9)), table, Y, details=True).details
    design = np.c_[np.ones(N), X]
    hat = design @ np.linalg.pinv(design)
    leverage = np.diag(hat)
    change = np.abs(Y - hat @ Y) / (1 - leverage) * np.sqrt(leverage / N)
    top = change.nlargest(10)
    assert details.rows_tried == N
    assert details.influence["row"].tolist() == [f"r{i}" for i in top.index]
    np.testing.assert_allclose(details.influence["change"], top, rtol=1e-6)


def test_without_an_engine_the_worst_predicted_rows_are_tried():
    result = fw.audit(MeanOfManyRows(), X, Y, details=True)
    details, top = result.details, ((Y - Y.mean()).abs() / (N - 1)).nlargest(10)
    assert details.rows_tried == 20
    np.testing.assert_allclose(details.influence["change"], top)
    assert details.learning_curve["n"].tolist() == [19, 38, 76]
    assert details.learning_curve["cv_error"].iloc[-1] == pytest.approx(result.estimate)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"estimator": Ridge}, r"write Ridge\(\)"),
        ({"estimator": None}, "must have fit"),
        ({"estimator": []}, "at least one model"),
        ({"estimator": "rigde"}, "unknown model"),
        ({"estimator": [Ridge(), KNeighborsClassifier()]}, "cannot do regression"),
        ({"estimator": MeanOfManyRows(fewest=N)}, "failed in a fold: needs more rows"),
        ({"y": Y[:5]}, "X has 80 rows but y has 5"),
        ({"y": "price"}, "one value per row"),
        ({"y": Y.mask(Y.index == 4, np.inf)}, "'price' is infinite in row 4"),
        ({"X": X.mask(X > 2, np.inf).to_numpy()}, "is infinite in row"),
        ({"X": X * 0, "estimator": "ridge"}, "no column is left"),
        ({"X": X.to_numpy(), "drop": ["a"]}, "must be a DataFrame"),
        ({"groups": np.arange(N) % 2}, "at least 3 groups"),
        ({"groups": [None, *range(N - 1)]}, "missing in 1 of the rows"),
        ({"task": "clustering"}, "task must be"),
        ({"level": 95}, "level must"),
        ({"k": 1}, "k must"),
        ({"max_rows": 0}, "max_rows` must be at least 10"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        fw.audit(**{"estimator": Ridge(), "X": X, "y": Y} | arguments)
