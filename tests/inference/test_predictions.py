"""Predictions that are made here or elsewhere, saved, and asked several questions."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet
from runs import ROOT, snakemake
from scipy import stats
from sklearn import metrics
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB

import foldwise as fw

N = 60
RNG = np.random.default_rng(0)
X = RNG.standard_normal((N, 3))
NUMBER = X[:, 0] + RNG.standard_normal(N)
TWO = (NUMBER > 0).astype(int)
THREE = np.array(["low", "mid", "high"])[np.digitize(NUMBER, [-0.5, 0.5])]
GROUPS, TIME, WEIGHTS = RNG.integers(20, size=N), RNG.permutation(N), RNG.uniform(0.5, 2, N)
PLANS = [
    {"k": 4},
    {"max_fits": 15, "random_state": 3},
    {"k": 3, "repeats": 2},
    {"k": 4, "groups": GROUPS},
    {"k": 4, "time": TIME, "gap": 2},
    {"k": 3, "time": TIME, "groups": GROUPS},
]
each_plan = pytest.mark.parametrize("options", PLANS, ids=lambda options: "+".join(options))
PLAN = fw.make_plan(NUMBER, k=3)
SAVED = Path(__file__).parents[1] / "data" / "predictions-1.parquet"


def by_hand(model, y, plan, method="predict"):
    fits = ((clone(model).fit(X[train], y[train]), test) for train, test in plan.split())
    return [getattr(fitted, method)(X[test]) for fitted, test in fits]


def ends(result):
    return result.estimate, result.low, result.high


def with_outputs(plan, outputs, columns=("predict",)):
    frame = plan.to_frame().query("role == 'test'").reset_index(drop=True)
    frame[list(columns)] = np.concatenate(outputs).reshape(len(frame), -1)
    return frame


@each_plan
def test_fits_made_by_hand_give_the_interval_of_risk_interval(options):
    expected = fw.risk_interval(Ridge(), X, NUMBER, sample_weight=WEIGHTS, **options)
    plan = fw.make_plan(NUMBER, **options)
    outputs = by_hand(Ridge(), NUMBER, plan)
    shuffled = with_outputs(plan, outputs).sample(frac=1, random_state=0)
    for predictions in (
        fw.fit_folds(Ridge(), X, NUMBER, sample_weight=WEIGHTS, **options),
        plan.collect(predict=outputs, sample_weight=WEIGHTS),
        plan.collect(shuffled, sample_weight=WEIGHTS),
        plan.collect(pl.from_pandas(shuffled), sample_weight=WEIGHTS),
    ):
        assert ends(predictions.interval()) == pytest.approx(ends(expected))
        assert predictions.n_fits == plan.get_n_splits() == expected.n_fits


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc_ovr", "neg_log_loss"])
def test_probabilities_are_matched_to_their_classes(scoring):
    expected = fw.risk_interval(GaussianNB(), X, THREE, k=3, stratify=True, scoring=scoring)
    plan, classes = fw.make_plan(THREE, k=3, stratify=True), np.unique(THREE)
    outputs = by_hand(GaussianNB(), THREE, plan, "predict_proba")
    frame = with_outputs(plan, outputs, [f"predict_proba_{name}" for name in classes])
    for predictions in (
        plan.collect(predict_proba=outputs),
        plan.collect(predict_proba=[each[:, ::-1] for each in outputs], classes=classes[::-1]),
        plan.collect(
            predict_proba=[pd.DataFrame(e, columns=classes).iloc[:, ::-1] for e in outputs]
        ),
        plan.collect(frame.iloc[::-1, ::-1]),
        plan.collect(plan.collect(frame).to_frame()),
    ):
        assert ends(predictions.interval(scoring)) == pytest.approx(ends(expected))


@each_plan
def test_a_plan_is_a_splitter_and_its_frame_lists_the_same_rows(options):
    plan = fw.make_plan(NUMBER, **options)
    used = cross_validate(Ridge(), X, NUMBER, cv=plan, return_indices=True)["indices"]
    for (fit, role), lines in plan.to_frame().groupby(["fit", "role"], observed=True):
        np.testing.assert_array_equal(lines["row"], used[role][fit])
    for train, test in plan.split():
        assert not {*train} & {*test}
        assert "groups" not in options or not {*GROUPS[train]} & {*GROUPS[test]}
        assert "time" not in options or TIME[train].max() + options.get("gap", 0) < TIME[test].min()


def test_a_second_question_fits_nothing(monkeypatch):
    predictions = fw.fit_folds(LogisticRegression(), X, TWO, k=3)
    scores = ["roc_auc", "f1", "neg_brier_score"]
    expected = fw.risk_interval(LogisticRegression(), X, TWO, k=3, scoring=scores)
    monkeypatch.setattr(LogisticRegression, "fit", lambda *_: pytest.fail("it was fitted again"))
    for name in scores:
        assert ends(predictions.interval(name)) == ends(expected[name])
    assert fw.compare({"only": predictions}, scoring="f1").best == "only"


@pytest.mark.parametrize(("errors", "n"), [(0, 50), (1, 50), (10, 100), (30, 1000), (500, 1000)])
def test_a_test_sets_error_rate_is_near_the_exact_binomial_limits(errors, n):
    y = RNG.permutation(n) % 2
    result = fw.Predictions.from_test_set(y, predict=y ^ (np.arange(n) < errors)).interval()
    exact = stats.binomtest(errors, n).proportion_ci()
    assert ends(result) == pytest.approx((errors / n, *exact), abs=0.12 * (exact.high - exact.low))
    assert not result.warnings and result.n_fits == 0


def test_a_test_sets_auc_is_near_delongs_limits():
    rng = np.random.default_rng(1)
    y = 1 * (rng.random(1000) < 0.3)
    output = (y + rng.standard_normal(1000)).round(1)
    wins = (1 + np.sign(output[y == 1, None] - output[y == 0])) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    reach = 1.96 * variance**0.5
    result = fw.Predictions.from_test_set(y, decision_function=output).interval("roc_auc")
    assert result.estimate == pytest.approx(metrics.roc_auc_score(y, output))
    assert ends(result) == pytest.approx(wins.mean() + np.array([0, -reach, reach]), abs=reach / 10)


def test_one_run_of_folds_is_wider_than_a_test_set_and_a_plan_can_start_from_it():
    predicted = cross_val_predict(Ridge(), X, NUMBER, cv=KFold(10))
    folds = np.repeat(list("abcdefghij"), N // 10)
    result = fw.Predictions.from_folds(NUMBER, folds, predict=predicted).interval()
    usual = fw.Predictions.from_test_set(NUMBER, predict=predicted).interval()
    assert result.estimate == pytest.approx(metrics.mean_squared_error(NUMBER, predicted))
    assert result.low < usual.low and usual.high < result.high
    assert "No further fits" in result.methods and not result.warnings
    plan = fw.make_plan(NUMBER, folds=folds, max_fits=15)
    outputs = by_hand(Ridge(), NUMBER, plan)
    np.testing.assert_allclose(np.concatenate(outputs[:10]), predicted)
    assert "measured by 5 further fits" in plan.collect(predict=outputs).interval().methods


def test_one_run_of_folds_ranks_rows_only_within_a_fold():
    folds = np.arange(N) % 3
    output = X[:, 0] + 100 * folds
    result = fw.Predictions.from_folds(TWO, folds, decision_function=output).interval("roc_auc")
    by_fold = [metrics.roc_auc_score(TWO[folds == i], output[folds == i]) for i in range(3)]
    pairs = [TWO[folds == i].var() for i in range(3)]
    assert result.estimate == pytest.approx(np.average(by_fold, weights=pairs))


def spoilt(fit, change):
    outputs = [np.zeros(len(test)) for _, test in PLAN.split()]
    outputs[fit] = change(outputs[fit])
    return outputs


FRAME = with_outputs(PLAN, spoilt(0, np.copy))
ROWS = [test for _, test in PLAN.split()]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (spoilt(0, np.copy)[1:], "each of the 6 fits, not 5"),
        (spoilt(2, lambda zeros: zeros[1:]), "fit 2 has 19 rows, but that fit tests 20"),
        (spoilt(4, lambda zeros: zeros + np.nan), f"NaN, in row {ROWS[4][0]} of fit 4"),
        (spoilt(4, lambda zeros: zeros - np.inf), f"infinite in row {ROWS[4][0]} of fit 4"),
        (spoilt(4, lambda zeros: [np.inf, *zeros[1:].astype(object)]), "infinite in row"),
        (spoilt(1, lambda zeros: pd.Series(zeros, ROWS[1][::-1])), "fit 1 is misaligned"),
        (spoilt(1, lambda zeros: pd.Series(zeros, ROWS[2])), "fit 1 is misaligned"),
        (spoilt(3, lambda zeros: None), "fit 3 must hold one output per row"),
        (FRAME.iloc[1:], f"row {ROWS[0][0]} of fit 0 is missing"),
        (FRAME.iloc[[*range(len(FRAME)), 20]], f"row {ROWS[1][0]} of fit 1 is in the frame more"),
        (FRAME.assign(row=FRAME["row"] + 1), "of fit 0 is not tested in this plan"),
        (FRAME.assign(y=NUMBER[FRAME["row"] - 1]), f"misaligned: .* row {ROWS[0][0]} of fit 0"),
        (FRAME.drop(columns="predict"), "no column predict"),
    ],
)
def test_outputs_that_do_not_fit_the_plan_name_the_fit_or_row(given, cause):
    with pytest.raises(ValueError, match=cause):
        PLAN.collect(given) if isinstance(given, pd.DataFrame) else PLAN.collect(predict=given)


@pytest.mark.parametrize(
    ("y", "given", "cause"),
    [
        ([0, 1, 1], {"predict": [0, 1]}, "y has 3 rows but predict has 2"),
        ([0, 1, 1], {"predict": [0, 1, None]}, "missing, or NaN, in row 2"),
        ([0.5, 1, 2], {"predict": [0, np.inf, 1]}, "infinite in row 1"),
        ([0, 1, 1], {"predict": [0.2, 0.9, 0.7]}, "looks like probabilities"),
        (["a", "b", "b"], {"predict": [0, 1, 1]}, "predict is 0 in row 0"),
        (["a", "b", "b"], {"predict": ["a", "b", "B"]}, "predict is 'B' in row 2"),
        ([0, 1, 2], {"predict_proba": [0.2, 0.9, 0.7]}, "is for 2 classes, but there are 3"),
        ([0, 1, 1], {"predict_proba": [20, 90, 70]}, "outside 0 to 1 in row 0"),
        ([0, 1], {"predict_proba": [[0.5, 0.5], [0.5, 0.7]]}, "sums to 1.2, not 1, in row 1"),
        ([0, 1], {"predict_proba": [0.5, 0.5], "classes": [1, 2]}, "'0' in row 0: not in classes"),
        (pd.Series([0, 1]), {"predict": pd.Series([0, 1])[::-1]}, "predict is misaligned"),
        ([0, 1], {}, "at least one of"),
    ],
)
def test_outputs_that_do_not_fit_the_target_name_the_row(y, given, cause):
    with pytest.raises(ValueError, match=cause):
        fw.Predictions.from_test_set(y, **given)


@pytest.mark.parametrize("max_fits", [15, 55])
def test_arrays_in_the_wrong_order_are_warned_of(max_fits):
    x = np.random.default_rng(0).standard_normal((400, 1))
    y = x[:, 0] + np.random.default_rng(1).standard_normal(400)
    plan = fw.make_plan(y, max_fits=max_fits)
    outputs = [Ridge().fit(x[train], y[train]).predict(x[test]) for train, test in plan.split()]
    assert not plan.collect(predict=outputs).diagnostics
    outputs[12], outputs[13] = outputs[13], outputs[12]
    (warning,) = plan.collect(predict=outputs).diagnostics
    assert warning.code == "stray_fit" and "12 and 13" in warning.sentence


def test_later_changes_to_the_callers_arrays_change_nothing():
    y, predicted = NUMBER.copy(), X[:, 0].copy()
    predictions = fw.Predictions.from_test_set(y, predict=predicted)
    before = ends(predictions.interval())
    y[:], predicted[:] = 0, 1
    assert ends(predictions.interval()) == before


@each_plan
@pytest.mark.parametrize("y", [THREE, TWO == 1], ids=["text", "bool"])
def test_a_saved_file_gives_the_same_answers(tmp_path, options, y):
    predictions = fw.fit_folds(GaussianNB(), X, y, sample_weight=WEIGHTS, **options)
    predictions.save(tmp_path / "p.parquet")
    loaded = fw.Predictions.load(tmp_path / "p.parquet")
    pd.testing.assert_frame_equal(loaded.to_frame(), predictions.to_frame())
    for scoring in ("f1_macro", "neg_brier_score"):
        assert str(loaded.interval(scoring)) == str(predictions.interval(scoring))
    assert len(fw.compare({"loaded": loaded, "kept": predictions}).tied) == 2
    assert len(pd.read_parquet(tmp_path / "p.parquet")) == N


LABELS = {
    "long text": np.array(["a" * 140, "é\0b", ""], object),
    "big-endian": np.array([3, 1, 2], ">i4"),
    "half floats": np.array([3, 1, 2], np.float16),
    "bytes": np.array([b"c", b"\xff", b"a"]),
    "months": np.array(["2024-03", "2024-01", "2024-02"], "M8[M]"),
    "spans": np.array([3, 1, 2], "m8[h]"),
    "dates": pd.date_range("2024", periods=3).date,
    "zoned times": pd.date_range("2024", periods=3, tz="Asia/Tokyo").to_numpy(),
    "huge numbers": np.array([10**30, 9 * 10**20, 1], object),
    "intervals": pd.IntervalIndex.from_breaks([5, 10, 20, 100]).to_numpy(),
}


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("size", [2, 3])
def test_any_labels_are_saved(tmp_path, kind, size):
    y = LABELS[kind][np.arange(N) % size]
    shares = np.random.default_rng(0).dirichlet(np.ones(size), N)
    predicted = np.unique(y)[shares.argmax(axis=1)]
    predictions = fw.Predictions.from_test_set(
        y, predict=predicted, predict_proba=shares, pos_label=y[0] if size == 2 else None
    )
    predictions.save(tmp_path / "p.parquet")
    loaded = fw.Predictions.load(tmp_path / "p.parquet")
    is_text = kind in ("huge numbers", "intervals")
    assert loaded.y.tolist() == (list(map(str, y)) if is_text else y.tolist())
    for scoring in "accuracy", "log_loss", "recall" if size == 2 else "f1_macro":
        assert ends(loaded.interval(scoring)) == pytest.approx(ends(predictions.interval(scoring)))


def test_a_long_label_costs_no_memory_and_many_are_saved(tmp_path):
    y = np.array(["no", "a label of many characters " * 5])[np.arange(125_000) % 2]
    fw.Predictions.from_test_set(y, predict=y).save(tmp_path / "p.parquet")
    loaded = fw.Predictions.load(tmp_path / "p.parquet")
    fitted = fw.fit_folds(GaussianNB(), X, y[:N], k=3)
    assert (loaded.y == y).all() and pd.read_parquet(tmp_path / "p.parquet")["y"][1] == y[1]
    for labels in loaded.y, loaded.outputs["predict"], fitted.y, fitted.outputs["predict"]:
        assert labels.itemsize == 8 and len(set(map(id, labels))) == 2


def test_a_file_of_format_version_1_opens():
    loaded = fw.Predictions.load(SAVED)
    options = {"k": 3, "groups": GROUPS, "sample_weight": WEIGHTS, "stratify": False}
    expected = fw.fit_folds(GaussianNB(), X, THREE, **options)
    pd.testing.assert_frame_equal(loaded.to_frame(), expected.to_frame())
    assert ends(loaded.interval(loss="log")) == pytest.approx(ends(expected.interval(loss="log")))


def test_a_damaged_file_is_refused_or_read_rightly(tmp_path):
    whole, path = SAVED.read_bytes(), tmp_path / "p.parquet"
    expected = fw.Predictions.load(SAVED).to_frame()
    for place in range(0, len(whole), len(whole) // 60):
        path.write_bytes(whole[:place])
        with pytest.raises(ValueError, match=r"p\.parquet is damaged"):
            fw.Predictions.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            found = fw.Predictions.load(path).to_frame()
        except ValueError as error:
            assert "p.parquet" in str(error)
        else:
            pd.testing.assert_frame_equal(found, expected)


def test_a_file_that_is_foreign_edited_or_newer_is_refused(tmp_path):
    table, path = parquet.read_table(SAVED), tmp_path / "p.parquet"
    about = table.schema.metadata[b"foldwise"].replace(b'_version": 1', b'_version": 3')
    for changed, cause in (
        (pa.table({"y": [1]}), "not one that Predictions.save wrote"),
        (table.slice(1), "changed after saving"),
        (table.replace_schema_metadata({b"foldwise": about}), "format version 3.*upgrade"),
    ):
        parquet.write_table(changed, path)
        with pytest.raises(ValueError, match=cause):
            fw.Predictions.load(path)


def test_compare_takes_predictions_in_place_of_estimators():
    models = {"plain": Ridge(), "shrunk": Ridge(50)}
    expected = fw.compare(models, X, NUMBER, k=4, groups=GROUPS).table
    kept = {
        name: fw.fit_folds(each, X, NUMBER, k=4, groups=GROUPS) for name, each in models.items()
    }
    pd.testing.assert_frame_equal(fw.compare(kept).table, expected)
    pd.testing.assert_frame_equal(fw.compare(kept | {"shrunk": Ridge(50)}, X).table, expected)


def test_an_estimator_beside_grouped_predictions_gets_their_groups():
    search = GridSearchCV(Ridge(), {"alpha": [1]}, cv=GroupKFold(2))
    kept = fw.fit_folds(Ridge(), X, NUMBER, k=3, groups=GROUPS)
    assert fw.compare({"kept": kept, "search": search}, X).table["gap"].max() < 1e-9


def test_frozen_models_are_compared_as_their_test_sets_are():
    models = {alpha: Ridge(alpha).fit(X[:20], NUMBER[:20]) for alpha in (1, 99)}
    frozen = {name: FrozenEstimator(model) for name, model in models.items()}
    given = {
        name: fw.Predictions.from_test_set(NUMBER[20:], predict=model.predict(X[20:]))
        for name, model in models.items()
    }
    result = fw.compare(frozen, X[20:], NUMBER[20:])
    pd.testing.assert_frame_equal(result.table, fw.compare(given).table)
    assert result.n_fits == 0 and "never seen these rows" in result.methods


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (NUMBER, {"k": 4}, "different plan from candidate 'a': 10 fits on 60 rows against 6"),
        (NUMBER, {"k": 3, "random_state": 1}, "different plan .* folds differ, first at row"),
        (NUMBER[::-1], {"k": 3}, "the target of candidate 'b' differs .* first in row 0"),
    ],
)
def test_candidates_on_different_plans_are_refused(y, options, cause):
    first, second = fw.fit_folds(Ridge(), X, NUMBER, k=3), fw.fit_folds(Ridge(), X, y, **options)
    with pytest.raises(ValueError, match=cause):
        fw.compare({"a": first, "b": second})


@pytest.mark.slow
def test_the_manuals_snakefile_gives_the_interval_of_risk_interval(tmp_path):
    page = (ROOT / "docs" / "predictions.md").read_text("utf-8")
    (tmp_path / "Snakefile").write_text(page.partition("```py\n")[2].partition("```")[0])
    # Threads spare each job the start of Python.
    snakemake(tmp_path, "--force-use-threads", root=tmp_path, files=[], cores=1)
    expected = fw.risk_interval(Ridge(0.1), *load_diabetes(return_X_y=True), max_fits=15)
    found = fw.Predictions.load(tmp_path / "predictions.parquet").interval()
    assert ends(found) == pytest.approx(ends(expected)) and len(list(tmp_path.glob("fits/*"))) == 15
