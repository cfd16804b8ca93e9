"""Files of predictions in the layouts of the tools that write them. The samples are our own."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics

import foldwise as fw
from foldwise.cli.main import main

N = 200
ROW = np.arange(N)
P = (ROW + 0.5) / N
EVENT = (ROW * 37 % 100) / 100 < P
AUC = metrics.roc_auc_score(EVENT, P)
BAD = np.where(EVENT, "bad", "good")
RNG = np.random.default_rng(0)
SHARES = special.softmax(2 * RNG.normal(size=(N, 3)), axis=1)
PETS = np.array(["cat", "dog", "fox"])
PET = PETS[(RNG.random(N)[:, None] > SHARES.cumsum(axis=1)).sum(axis=1)]
SIGNAL, NOISE = RNG.normal(size=(2, N))


@pytest.fixture
def run(tmp_path, capsys):
    """The JSON for a table whose first column is the target, or else the message."""

    def run(columns, options, as_text=False, shuffle=False):
        table = pd.DataFrame(columns)
        table = table.sample(frac=1, random_state=0) if shuffle else table
        table.to_csv(tmp_path / "t.csv", index=False, na_rep="NA")
        start = ["audit", str(tmp_path / "t.csv"), "--target", table.columns[0]]
        code = main([*start, *options.split(), *["--json"] * (not as_text)])
        text, error = capsys.readouterr()
        return error if code else " ".join(text.split()) if as_text else json.loads(text)

    return run


def repeated(repeats=3):
    """Repeats of five folds, whose probabilities differ a little."""
    rng = np.random.default_rng(1)
    parts = [
        pd.DataFrame(
            {
                "y": BAD,
                "p": special.expit(special.logit(P) + rng.normal(0, 0.1, N)),
                "row": ROW + 1,
                "fold": rng.permutation(N) % 5 + 1,
                "repeat": repeat + 1,
            }
        ).sort_values("fold")
        for repeat in range(repeats)
    ]
    return pd.concat(parts, ignore_index=True)


def layouts():
    t = repeated()
    label, q = np.where(t["p"] > 0.5, "bad", "good"), 1 - t["p"]
    fold, repeat = "Fold" + t["fold"].astype(str), t["repeat"].astype(str)
    caret = {"obs": t["y"], "pred": label, "bad": t["p"], "good": q, "rowIndex": t["row"]}
    caret |= {"mtry": 2, "Resample": fold + ".Rep" + repeat}
    tidy = {"Class": t["y"], ".pred_class": label, ".pred_bad": t["p"], ".pred_good": q}
    tidy |= {"id": "Repeat" + repeat, "id2": fold, ".row": t["row"], ".config": "Model1"}
    mlr3 = {"truth": t["y"], "row_ids": t["row"], "response": label, "prob.good": q}
    mlr3 |= {"prob.bad": t["p"], "iteration": 5 * (t["repeat"] - 1) + t["fold"]}
    kaggle = {"target": t["y"], "id": t["row"] + 7000, "p_bad": t["p"], "kfold": t["fold"] - 1}
    return {"caret": caret, "tidymodels": tidy, "mlr3": mlr3, "kaggle": kaggle}


@pytest.mark.parametrize(
    ("tool", "options"),
    [
        ("caret", "bad,good --fold Resample --row rowIndex"),
        ("caret", "pred,bad,good --fold Resample"),
        ("caret", "good --fold Resample"),
        ("tidymodels", ".pred_bad --fold id,id2 --row .row"),
        ("tidymodels", ".pred_bad,.pred_good --fold id2"),
        ("mlr3", "prob.good,prob.bad --fold iteration"),
        ("kaggle", "p_bad --fold kfold --row id"),
    ],
)
def test_repeats_are_averaged(run, tool, options):
    found, t = run(layouts()[tool], f"--scoring brier --predictions {options}"), repeated()
    score = found["selected"]
    assert (found["n_rows"], found["k"], found["warnings"]) == (N, 5, [])
    assert score["estimate"] == pytest.approx(metrics.brier_score_loss(t["y"] == "bad", t["p"]))
    once = fw.Predictions.from_folds(EVENT, ROW % 5, predict_proba=P).interval("brier")
    assert score["high"] - score["low"] == pytest.approx(once.high - once.low, rel=0.15)


def test_repeats_that_nothing_names_are_refused_with_the_flag(run):
    files = layouts()
    assert "--row id" in run(files["kaggle"], "--predictions p_bad --fold kfold")
    assert "--row rowIndex" in run(files["caret"], "--predictions bad --test-set")
    del files["caret"]["rowIndex"]
    assert "--row" in run(files["caret"], "--predictions bad --fold Resample")


def test_every_setting_of_a_search_is_refused(run):
    one = pd.DataFrame(layouts()["caret"])
    both = pd.concat([one, one.assign(mtry=3)])
    assert "keep the lines of one model" in run(both, "--predictions bad --fold Resample")


def test_bootstraps_count_each_row_once(run):
    rng = np.random.default_rng(0)
    draws = [np.setdiff1d(ROW, rng.integers(N, size=N)) for _ in range(25)]
    rows, draw = np.concatenate(draws), np.repeat(np.arange(25), list(map(len, draws)))
    table = {"obs": BAD[rows], "bad": P[rows], "rowIndex": rows, "Resample": draw, "half": rows % 2}
    found = run(table, "--predictions bad --fold Resample --scoring brier --by half")
    once = fw.Predictions.from_test_set(EVENT, predict_proba=P).interval("brier")
    assert found["n_rows"] == N
    assert found["selected"]["high"] - found["selected"]["low"] > 0.9 * (once.high - once.low)


CONFIDENCE = {"prediction_label": np.where(P > 0.5, "bad", "good")}
CONFIDENCE["prediction_score"] = np.maximum(P, 1 - P)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"y": BAD, ".pred_bad": P}, ".pred_bad"),
        ({"y": np.where(EVENT, "Yes", "no"), "p": P}, "p"),
        ({"y": BAD, "p": P}, "p --pos-label bad"),
        ({"y": BAD, **CONFIDENCE}, "prediction_score"),
        ({"y": BAD, **CONFIDENCE}, "prediction_label,prediction_score"),
        (
            {"y": 1 * EVENT, "prediction_score_1": P, "prediction_score_0": 1 - P},
            "prediction_score_1,prediction_score_0",
        ),
        ({"y": 1 * EVENT, "p0": 1 - P}, "p0"),
        ({"y": 1 * EVENT, "label": 1 * (P > 0.3), "p": P}, "label,p"),
        ({"y": 1 * EVENT, "logit_0": 9 - ROW, "logit_1": ROW - 9}, "logit_0,logit_1"),
        ({"y": 1 * EVENT, "i": ROW}, "i"),
        ({"y": 1 * EVENT, "points": ROW - 3.5}, "points"),
        ({"y": 1 * EVENT, "p": P, "note": ["01/02/2024"] * N, "odds": np.inf}, "p"),
    ],
)
def test_the_scores_are_read_for_their_own_class(run, columns, options):
    found = run(columns, f"--test-set --scoring roc_auc --predictions {options}", shuffle=True)
    assert (found["selected"]["estimate"], found["warnings"]) == (pytest.approx(AUC), [])


def test_scores_that_could_be_for_either_class_are_refused(run):
    assert "--pos-label bad" in run({"y": BAD, "p": P}, "--predictions p --test-set")
    columns = {"y": BAD, "a": 1 - P, "b": P}
    assert "order 'bad' and 'good'" in run(columns, "--predictions a,b --test-set")
    found = run(columns, "--predictions b,a --test-set --scoring roc_auc")
    assert found["selected"]["estimate"] == pytest.approx(AUC)


def test_a_marker_is_never_cut(run):
    found = run({"y": EVENT, "marker": ROW - 3.5, "p": P}, "--predictions marker,p --test-set")
    assert (found["judged_by"], found["estimate"], found["loss"]) == ("roc_auc", None, None)
    assert found["scores"].keys() == {"roc_auc", "average_precision"}
    assert "ROC AUC 0.83" in run({"y": EVENT, "i": ROW}, "--predictions i --test-set", as_text=True)


def test_columns_of_several_models_stay_apart_though_named_like_classes(run):
    columns = {"y": 1 * EVENT, "model_0": P, "model_1": P**2}
    found = run(columns, "--predictions model_0,model_1 --test-set")
    assert [model["model"] for model in found["models"]] == ["model_0", "model_1"]


def test_a_column_for_each_class_is_one_model_and_can_be_the_baseline(run):
    flat = (SHARES + 1) / 4
    columns = {
        "y": PET,
        **dict(zip(PETS, SHARES.T, strict=True)),
        **dict(zip("abc", flat.T, strict=True)),
    }
    found = run(columns, "--predictions fox,cat,dog --baseline a,b,c --test-set --scoring log_loss")
    gain = metrics.log_loss(PET, flat) - metrics.log_loss(PET, SHARES)
    assert found["versus"][0]["gain"] == pytest.approx(gain)
    assert "a column for each class" in run(columns, "--predictions cat --test-set")


@pytest.mark.parametrize(
    "test",
    [np.where(P > 0.4, *words) for words in [(1, 0), ("yes", "no"), ("Positive", "Negative")]],
)
def test_a_yes_or_no_test_has_a_net_benefit(run, test):
    options = "--predictions test --test-set --scoring net_benefit --threshold 0.2"
    benefit = np.mean((P > 0.4) & EVENT) - np.mean((P > 0.4) & ~EVENT) / 4
    assert run({"y": 1 * EVENT, "test": test}, options)["selected"]["estimate"] == pytest.approx(
        benefit
    )


def test_the_summary_names_the_threshold(run):
    text = run(
        {"y": BAD, ".pred_bad": P},
        "--predictions .pred_bad --test-set --threshold 0.2",
        as_text=True,
    )
    assert "'bad' predicted from 0.2" in text and "0.5" not in text.partition("Model")[2]


@pytest.mark.parametrize(
    ("first", "options"),
    [
        ({"oof": np.nan, "fold": np.nan}, "--fold fold"),
        ({"oof": np.nan, "fold": 0}, "--fold fold --time day"),
        ({"oof": 0, "fold": -1}, "--fold fold"),
        ({"oof": 0, "fold": 0}, "--fold fold"),
        ({"oof": 0, "fold": 0}, "--test-set --time day"),
        ({"oof": 0, "fold": -1}, "--fold fold --time day"),
        ({"oof": np.nan, "fold": 0}, "--test-set --time day"),
    ],
)
def test_a_first_block_that_only_trained_is_left_out(run, first, options):
    table = pd.DataFrame({"y": 9 + SIGNAL + NOISE, "oof": 9 + SIGNAL, "fold": ROW // 40})
    table["day"] = pd.date_range("2024-01-01", periods=N)
    table = pd.concat([table[:40].assign(**first), table[40:]])
    found = run(table, f"--predictions oof {options}")
    assert found["estimate"] == pytest.approx(np.mean(NOISE[40:] ** 2))
    assert found["in_time_order"] and len(found["periods"]) == 10


def test_ratings_with_fractional_predictions_are_a_regression(run):
    rating = np.clip(np.round(3 + SIGNAL + NOISE), 1, 5)
    found = run({"y": rating, "guess": 3 + SIGNAL}, "--predictions guess --test-set")
    assert found["estimate"] == pytest.approx(np.mean((rating - 3 - SIGNAL) ** 2))


def test_a_name_may_occur_twice_unless_it_is_used(run):
    table = pd.DataFrame(np.c_[EVENT, P, SIGNAL, NOISE], columns=["y", "p", "x", "x"])
    assert run(table, "--predictions p --test-set")["scores"]["roc_auc"][
        "estimate"
    ] == pytest.approx(AUC)
    assert "2 columns are named 'x'" in run(table, "--predictions p --test-set --by x")
    assert run(table, "--drop x --quick")["columns"] == ["p"]


def test_related_rows_are_warned_of_only_where_they_matter(run):
    patient = np.random.default_rng(2).integers(40, size=N)
    table = {"y": SIGNAL + NOISE, "oof": SIGNAL, "patient_id": patient}
    table |= {"shuffled": np.random.default_rng(3).permutation(N) % 5, "whole": patient % 5}
    table["day"] = pd.date_range("2024-01-01", periods=N)

    def codes(options, **changes):
        return run(table | changes, f"--predictions oof {options}")["warning_codes"]

    assert codes("--fold shuffled") == ["related_rows"]
    assert (
        codes("--fold shuffled --independent") == codes("--fold whole") == codes("--test-set") == []
    )
    alike = SIGNAL + NOISE[patient] + np.roll(NOISE, 1) / 3
    assert codes("--test-set", y=alike) == ["related_rows"]
    assert codes("--test-set --group patient_id", y=alike) == []
    assert "order" in codes("--test-set", y=SIGNAL + np.sin(ROW / 5) + NOISE / 3)


def test_a_low_marker_is_told_the_flag_that_turns_it_round(run):
    table, options = {"y": 1 * EVENT, "egfr": N - ROW}, "--predictions egfr --test-set"
    text = run(table, options, as_text=True)
    assert "--pos-label 0" in text and "Do not rely" not in text
    assert run(table, f"{options} --pos-label 0")["selected"]["estimate"] == pytest.approx(AUC)


def test_a_good_model_with_no_gain_at_one_threshold_is_not_condemned(run):
    options = "--predictions p --test-set --scoring net_benefit --threshold 0.1"
    text = run({"y": 1 * EVENT, "p": P}, options, as_text=True)
    assert "not shown to beat" in text and "Try another --threshold" in text


def test_an_error_for_numbers_is_of_the_numbers_and_not_of_labels(run):
    found = run({"y": 1 * EVENT, "p": P}, "--predictions p --test-set --scoring rmse")
    assert found["selected"]["estimate"] == pytest.approx(metrics.root_mean_squared_error(EVENT, P))
    assert "--task regression" in run({"y": ROW % 3, "p": P}, "--predictions p --test-set")


def test_logits_are_no_predictions_of_a_rating(run):
    y, logits = np.searchsorted(PETS, PET), np.log(SHARES).T
    error = pytest.approx(np.mean(SHARES.argmax(axis=1) != y))
    table, options = {"y": y, **dict(zip("abc", logits, strict=True))}, "--test-set --predictions"
    assert "--task classification" in run(table, f"{options} a,b,c")
    assert run(table, f"{options} a,b,c --task classification")["estimate"] == error


def test_a_model_may_know_a_class_that_the_rows_lack(run):
    shares = np.c_[0.9 * SHARES, np.full(N, 0.1)].T
    for y, names in (PET, [*PETS, "ant"]), (np.searchsorted(PETS, PET), ["p0", "p1", "p2", "p3"]):
        options = f"--predictions {','.join(names)} --test-set --scoring log_loss"
        found = run({"y": y, **dict(zip(names, shares, strict=True))}, options)["selected"]
        assert found["estimate"] == pytest.approx(metrics.log_loss(PET, SHARES) - np.log(0.9))
    found = run({"y": PET, "p": np.where(ROW < 9, "ant", PET)}, "--predictions p --test-set")
    assert found["estimate"] == pytest.approx(9 / N)
    assert "'Cat'" in run(
        {"y": PET, "p": np.where(ROW < 9, "Cat", PET)}, "--predictions p --test-set"
    )


def test_codes_that_are_one_number_are_not_merged(run):
    codes = np.array(["1.1", "1.10", "1.2"])
    table = {"y": codes[ROW % 3], "p": codes[ROW % 2]}
    assert "--categorical" in run(table, "--predictions p --test-set --task classification")
    found = run(table, "--predictions p --test-set --categorical y,p")
    assert found["estimate"] == pytest.approx(np.mean(ROW % 3 != ROW % 2))
    months = {"y": SIGNAL, "p": NOISE, "month": [f"2024.{1 + row // 20}" for row in ROW]}
    assert "'2024.1' and '2024.10'" in run(months, "--predictions p --test-set --time month")


def test_copies_that_only_other_columns_show_count_once(run):
    once = pd.DataFrame({"y": EVENT, "label": P > 0.5, "a": SIGNAL, "b": NOISE})
    found = [run(t, "--predictions label --test-set") for t in (once, pd.concat([once, once]))]
    assert found[1]["selected"] == pytest.approx(found[0]["selected"], abs=0.005)


@pytest.mark.parametrize("key", ["p", "age"])
def test_a_file_that_is_sorted_by_risk_is_healthy(run, key):
    rng = np.random.default_rng(0)
    p = rng.random(1000)
    table = pd.DataFrame({"y": rng.random(1000) < p, "p": p, "fold": np.arange(1000) % 5})
    table = table.assign(age=(50 * p + rng.integers(20, 30, 1000)).round()).sort_values(key)
    assert run(table, "--predictions p --fold fold")["warnings"] == []


def test_a_series_that_is_sorted_by_its_periods_is_not_healthy(run):
    walk, fold = np.cumsum(SIGNAL), np.random.default_rng(0).permutation(N) % 5
    table = {"y": walk, "p": walk + NOISE / 3, "fold": fold, "batch": ROW // 20}
    assert "order" in run(table, "--predictions p --fold fold")["warning_codes"]
