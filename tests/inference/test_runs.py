"""Cross-validations that were run elsewhere: scikit-learn's result, and files of predictions."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn import model_selection as splitters
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_validate

import foldwise as fw
from foldwise import Predictions

N = 120
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N, 2))
Y = X[:, 0] + RNG.normal(size=N)
LABELS = np.where(Y > 0, "yes", "no")
GROUPS = np.arange(N) // 4
KEPT = {"return_estimator": True, "return_indices": True}
REPEATED = splitters.RepeatedKFold(n_splits=4, n_repeats=3, random_state=0)
SHUFFLED = splitters.ShuffleSplit(6, test_size=30, random_state=0)
SPLITTERS = [
    splitters.KFold(4),
    splitters.LeaveOneOut(),
    REPEATED,
    SHUFFLED,
    splitters.ShuffleSplit(1, test_size=30, random_state=0),
    splitters.GroupKFold(5),
    splitters.GroupShuffleSplit(5, random_state=0),
    splitters.TimeSeriesSplit(5),
    splitters.TimeSeriesSplit(3, gap=4, max_train_size=20),
]
I = np.arange(200)  # noqa: E741
P = (I + 0.5) / 200
EVENTS = 1 * ((I * 37 % 100) / 100 < P)


def ends(result):
    return result.estimate, result.low, result.high


def run(cv, model=None, y=Y, scoring="neg_mean_squared_error", X=X):
    groups = GROUPS if "Group" in type(cv).__name__ else None
    result = cross_validate(model or Ridge(), X, y, cv=cv, groups=groups, scoring=scoring, **KEPT)
    return result, groups


def as_file(result):
    """A line for each split and row, as caret saves them."""
    fits = enumerate(zip(result["estimator"], result["indices"]["test"], strict=True))
    return pd.concat(
        pd.DataFrame({"pred": model.predict(X[test]), "obs": Y[test], "row": test + 1, "fit": fit})
        for fit, (model, test) in fits
    ).reset_index(drop=True)


@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
def test_any_splitter_gives_scikit_learns_score_with_no_refit(cv, monkeypatch, tmp_path):
    result, groups = run(cv)
    monkeypatch.setattr(Ridge, "fit", lambda *_: pytest.fail("it was fitted again"))
    predictions = Predictions.from_cross_validate(result, X, Y, groups=groups)
    found = predictions.interval()
    assert found.low < found.estimate == pytest.approx(-result["test_score"].mean())
    assert predictions.plan.in_time_order == isinstance(cv, splitters.TimeSeriesSplit)
    assert all(code == "trend" or code == "dependence" for code in warned(found))
    lines, splits = as_file(result), list(cv.split(X, Y, groups))
    by_split = [part["pred"].to_numpy() for _, part in lines.groupby("fit")]
    listed = Predictions.from_folds(Y, splits, predict=by_split, groups=groups)
    predictions.save(tmp_path / "p.parquet")
    loaded = Predictions.load(tmp_path / "p.parquet")
    assert ends(listed.interval()) == ends(loaded.interval()) == ends(found)
    halves = loaded.by(np.arange(N) % 2).table.dropna()
    errors = ((lines["obs"] - lines["pred"]) ** 2).groupby((lines["row"] - 1) % 2).mean()
    assert halves["estimate"].tolist() == pytest.approx(errors[halves["name"]].tolist())
    assert fw.compare({"old": loaded, "new": predictions}, baseline="old").passed


def warned(result):
    return [each.code for each in result.diagnostics if not each.is_note]


def test_a_classifier_keeps_all_its_outputs_and_its_table():
    table = pd.DataFrame(X, columns=["a", "b"]).assign(band=np.arange(N) % 2)
    cv = splitters.RepeatedStratifiedKFold(n_splits=4, n_repeats=2, random_state=0)
    scoring = ["neg_log_loss", "roc_auc", "accuracy"]
    result, _ = run(cv, LogisticRegression(), LABELS, scoring, table)
    predictions = Predictions.from_cross_validate(result, table, LABELS)
    for name, found in predictions.interval(scoring).items():
        assert found.estimate == pytest.approx(result[f"test_{name}"].mean(), abs=1e-3)
    assert predictions.by("band").table["rows"].tolist() == [60, 60]


def test_groups_that_the_splits_keep_whole_are_found_and_those_they_part_are_refused():
    result, _ = run(splitters.GroupKFold(5))
    named = Predictions.from_cross_validate(result, X, Y, groups=GROUPS).interval()
    assert ends(Predictions.from_cross_validate(result, X, Y).interval()) == ends(named)
    for cv in splitters.KFold(4), splitters.StratifiedKFold(10), REPEATED, SHUFFLED:
        result, _ = run(cv, LogisticRegression(), LABELS, "accuracy")
        assert "as groups" not in str(Predictions.from_cross_validate(result, X, LABELS))
    with pytest.raises(ValueError, match="had seen the row's group"):
        Predictions.from_cross_validate(result, X, LABELS, groups=GROUPS)
    with pytest.raises(ValueError, match="do not follow `time`"):
        Predictions.from_cross_validate(result, X, LABELS, time=np.arange(N))


def test_a_column_of_patients_that_the_splits_ignore_is_warned_of():
    table = pd.DataFrame({"x": X[:, 0], "patient_id": RNG.permutation(GROUPS)})
    result, _ = run(REPEATED, X=table)
    assert warned(Predictions.from_cross_validate(result, table, Y)) == ["related_rows"]


@pytest.mark.parametrize("cv", [REPEATED, SHUFFLED], ids=["repeats", "overlapping"])
def test_a_files_repeats_are_averaged_under_any_names_of_the_folds(cv):
    result, _ = run(cv)
    expected = Predictions.from_cross_validate(result, X, Y)
    lines = as_file(result).sample(frac=1, random_state=0)
    repeat, fold = np.divmod(lines["fit"], 4)
    caret = "Fold" + fold.astype(str) + ".Rep" + repeat.astype(str)
    forms = [lines["fit"], caret, pd.DataFrame({"id": repeat, "id2": fold})]
    for folds in forms + [fold] * (cv is REPEATED):
        found = Predictions.from_folds(
            lines["obs"], folds, rows=lines["row"], predict=lines["pred"]
        )
        assert ends(found.interval()) == pytest.approx(ends(expected.interval()))
    by_line = found.by(lines["row"] > 60).table
    pd.testing.assert_frame_equal(by_line, expected.by(np.arange(N) >= 60).table)
    with pytest.raises(ValueError, match="Name each line's row with `rows`"):
        Predictions.from_folds(lines["obs"], caret, predict=lines["pred"])


@pytest.mark.parametrize("repeats", [3, 10])
def test_repeats_are_not_taken_for_more_rows(repeats):
    result, _ = run(splitters.RepeatedKFold(n_splits=4, n_repeats=repeats, random_state=0))
    lines = as_file(result)
    given = {"y": lines["obs"], "folds": lines["fit"], "predict": lines["pred"]}
    with pytest.raises(ValueError, match="row with `rows`"):
        Predictions.from_folds(**given)
    once = Predictions.from_folds(**{name: each[:N] for name, each in given.items()}).interval()
    found = Predictions.from_folds(**given, rows=lines["row"]).interval()
    assert found.high - found.low > 0.9 * (once.high - once.low)
    with pytest.raises(ValueError, match="differ in y"):
        Predictions.from_folds(**given, rows=np.arange(len(lines)) % N)
    twice = pd.concat([lines, lines], ignore_index=True)
    with pytest.raises(ValueError, match="lines of one model"):
        Predictions.from_folds(twice["obs"], twice["fit"], rows=twice["row"], predict=twice["pred"])


@pytest.mark.parametrize(("fold", "value"), [(-1, 0), (np.nan, 0), (np.nan, np.nan), (0, np.nan)])
def test_the_first_block_of_forward_folds_is_left_out(fold, value):
    folds = np.append(np.full(20, fold), np.arange(20, N) // 20)
    predicted = np.append(np.full(20, value), X[20:, 0])
    found = Predictions.from_folds(Y, folds, predict=predicted).interval()
    assert found.estimate == pytest.approx(metrics.mean_squared_error(Y[20:], X[20:, 0]))
    order, dates = RNG.permutation(N), pd.date_range("2024", periods=N)
    dated = Predictions.from_folds(
        Y[order], folds[order], predict=predicted[order], time=dates[order]
    )
    splits = splitters.TimeSeriesSplit(5).split(X)
    for other in dated, Predictions.from_folds(Y, splits, predict=predicted):
        assert ends(other.interval()) == pytest.approx(ends(found))


def test_other_gaps_and_shuffled_folds_with_time_are_refused():
    folds = np.arange(N) % 4
    for given, cause in [
        ({"predict": np.where(folds == 2, np.nan, Y)}, "missing, or NaN, in row 2"),
        ({"folds": np.where(folds == 2, np.nan, folds)}, "folds is missing in 30 rows"),
        ({"time": np.arange(N)}, "do not follow `time`"),
        ({"folds": splitters.KFold(4)}, r"list\(cv.split"),
        ({"folds": list(REPEATED.split(X))}, "an array for each split"),
        ({"folds": [(np.arange(N), np.arange(9))]}, "also trains on"),
    ]:
        with pytest.raises((ValueError, TypeError), match=cause):
            Predictions.from_folds(**{"y": Y, "folds": folds, "predict": X[:, 0]} | given)


def test_a_test_set_in_time_order_allows_for_spells():
    time = RNG.permutation(2000)
    y = RNG.normal(size=2000) * np.exp(RNG.normal(size=20))[time // 100]
    given = {"y": y, "predict": np.zeros(2000)}
    plain, timed = (Predictions.from_test_set(**given, time=each) for each in (None, time))
    usual, found = plain.interval("mae"), timed.interval("mae")
    assert found.estimate == usual.estimate and found.high - found.low > 2 * (
        usual.high - usual.low
    )
    table = fw.compare({"plain": plain, "timed": timed}, scoring="mae").table
    assert table["high"].tolist() == [found.high] * 2
    assert Predictions.from_test_set(**given, time=time, groups=time // 5).interval("mae").low > 0
    with pytest.raises(ValueError, match="groups span most of the time"):
        Predictions.from_test_set(**given, time=time, groups=time % 50)


@pytest.mark.parametrize("marker", [I, I - 20.0, np.exp(5 * P)])
def test_a_marker_has_an_auc(marker):
    predictions = Predictions.from_test_set(EVENTS, decision_function=marker)
    assert predictions.interval("roc_auc").estimate == pytest.approx(0.832, abs=5e-4)
    if marker.min() >= 0:
        with pytest.raises(ValueError, match="nothing says where to cut"):
            predictions.interval()
    for method in "predict", "predict_proba":
        with pytest.raises(ValueError, match="decision_function"):
            Predictions.from_test_set(EVENTS, **{method: marker}).interval("roc_auc")


def test_a_lone_confidence_is_refused_where_the_classes_are_uneven():
    risk = RNG.beta(1, 4, 2000)
    with pytest.raises(ValueError, match="look like the confidence"):
        Predictions.from_test_set(RNG.random(2000) < risk, predict_proba=np.maximum(risk, 1 - risk))


def test_a_yes_or_no_test_has_a_net_benefit():
    calls = 1 * (P > 0.4)
    predictions = Predictions.from_test_set(EVENTS, predict=calls)
    found = predictions.interval("net_benefit", threshold=0.2)
    assert found.estimate == pytest.approx(np.mean(calls * (EVENTS - (1 - EVENTS) / 4)))
    assert len(predictions.interval("net_benefit", threshold=[0.1, 0.2]).table) == 2
    with pytest.raises(ValueError, match="needs predict_proba"):
        predictions.interval("recall", threshold=0.2)


def test_ratings_with_fractional_predictions_are_a_regression():
    found = Predictions.from_test_set(1 + I % 5, predict=1.5 + I % 5, independent=True).interval()
    assert (found.name, found.estimate) == ("squared", 0.25)


@pytest.mark.parametrize(("scoring", "label"), [("recall", 1), ("specificity", 0)])
def test_a_segment_of_one_class_has_that_classs_score(scoring, label):
    calls = 1 * (P > 0.5)
    row = Predictions.from_test_set(EVENTS, predict=calls).by(EVENTS, scoring).table.iloc[label]
    assert row.low < row.estimate == pytest.approx(np.mean(calls[label == EVENTS] == label))


def test_what_stands_in_for_predictions_is_shown_the_call_to_make():
    booster = lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, Y), 1)
    search = splitters.GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2).fit(X, Y)
    scores = cross_validate(Ridge(), X, Y, cv=2)
    for given, call in [
        (booster, r"from_test_set\(y, predict_proba=booster.predict\(X\)"),
        (FrozenEstimator(booster), "from_test_set"),
        (type("Booster", (), {"__module__": "xgboost.core"})(), r"xgboost.DMatrix\(X\)"),
        (search.cv_results_, r"fw.compare\(search, X, y\)"),
        (pd.DataFrame(search.cv_results_), r"fw.compare\(search, X, y\)"),
        (scores, "return_estimator=True, return_indices=True"),
        (scores["test_score"], "return_estimator=True, return_indices=True"),
    ]:
        for function in fw.risk_interval, fw.compare, Predictions.from_cross_validate:
            with pytest.raises(TypeError, match=call):
                function(given, X, Y)
        with pytest.raises(TypeError, match=f"candidate 'old'.*{call}"):
            fw.compare({"old": given})
