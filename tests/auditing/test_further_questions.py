"""The audit's answers about a baseline, segments and columns are those of the library."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, recall_score

import foldwise as fw
from foldwise.cli.main import main

N = 150
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.normal(size=(N, 2)).round(3), columns=["a", "b"])
TABLE["shop"] = np.where(np.arange(N) < 4, "<b>$x$", RNG.choice(["east", "west"], N))
TABLE["price"] = (TABLE["a"] + 3 * (TABLE["shop"] == "east") + RNG.normal(size=N)).round(3)
X, Y = TABLE[["a", "b"]], TABLE["price"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*options, table=TABLE):
        table.to_csv("t.csv", index=False)
        code = main(["audit", "t.csv", "--target", "price", "--quick", *options])
        return code, *capsys.readouterr()

    return run


def test_the_audit_gives_the_librarys_tables():
    models = {"old": Ridge(alpha=500), "new": Ridge()}
    asked = {"baseline": "old", "margin": 0.1}
    found = fw.audit(models, X, Y, by=TABLE["shop"], importance=True, quick=True, **asked)
    segments = fw.fit_folds(models[found.best], X, Y).by(TABLE["shop"])
    pd.testing.assert_frame_equal(found.versus, fw.compare(models, X, Y, **asked).versus)
    pd.testing.assert_frame_equal(found.segments["shop"].table, segments.table)
    pd.testing.assert_frame_equal(found.importance.table, fw.importance(Ridge(), X, Y).table)


def test_a_prepared_category_is_left_out_whole():
    features = TABLE.drop(columns="price")
    found = fw.audit("ridge", features, Y, importance=True, quick=True)
    gain = fw.audit("ridge", X, Y, quick=True).estimate - found.estimate
    assert found.importance.table.iloc[0, :2].tolist() == ["shop", pytest.approx(gain)]


def test_segments_follow_the_rows_that_are_used():
    y = Y.mask(np.arange(N) % 10 == 0)
    found = fw.audit("ridge", TABLE.drop(columns="price"), y, by="shop", drop="shop", quick=True)
    sizes = found.segments["shop"].table.set_index("name")["rows"]
    assert sizes.to_dict() == TABLE["shop"][y.notna()].value_counts().to_dict()


def test_the_threshold_speaks_of_the_audits_positive_class():
    y = np.where(np.quantile(Y, 0.93) < Y, "fraud", "honest")
    found = fw.audit(LogisticRegression(), X, y, scoring="recall", threshold=0.05, quick=True)
    frame = found.predictions.to_frame().query("fit < 20").sort_values("row")
    called = frame.filter(like="fraud").iloc[:, 0] >= 0.05
    assert found.positive_class == "fraud"
    assert found.selected.estimate == pytest.approx(recall_score(y == "fraud", called))


def test_text_json_and_page_hold_the_answers(run, tmp_path):
    asked = ["--baseline", "knn", "--by", "SHOP", "--importance", "--max-fits", "15"]
    code, text, _ = run(*asked, "--report", "a.html")
    assert code == 0 and len(text.split("\n\n")[0].splitlines()) <= 12
    assert text.startswith("Versus") and "not judged" in text and "useful" in text
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<h2>Segments by shop</h2>" in page
    for title in ("Gains over the baseline", "Columns"):
        assert f"<h2>{title}</h2>" in page and f'alt="{title}' in page
    assert "<b>" not in page
    found = json.loads(run(*asked, "--json")[1])
    assert (found["baseline_model"], found["versus"][0]["name"]) == ("knn", "ridge")
    small = {"name": "<b>$x$", "rows": 4, "estimate": None, "low": None, "high": None}
    assert found["segments"]["shop"][0] == small
    assert [row["name"] for row in found["importance"]] == ["shop", "a", "b"]


def test_a_column_of_predictions_can_be_the_baseline(run):
    table = TABLE.assign(old=Y + 2, new=Y + 1)
    asked = ["--predictions", "new", "--baseline", "old", "--test-set", "--json"]
    assert json.loads(run(*asked, table=table)[1])["versus"][0]["gain"] == pytest.approx(3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "region"], "region"),
        (["--by", "a"], "at most 100"),
        (["--baseline", "production"], "one of the models"),
        (["--baseline", "ridge"], "only model"),
        (["--margin", "0.1"], "--margin needs --baseline"),
        (["--baseline", "knn", "--scoring", "r2", "--margin", "mae=1"], "gate is on 'r2'"),
        (["--gate"], "--gate needs --baseline"),
        (["--row", "a"], "describe --predictions"),
        (["--predictions", "a", "--test-set", "--importance"], "takes no --importance"),
    ],
)
def test_a_bad_question_is_refused_before_any_fit(run, monkeypatch, options, message):
    monkeypatch.setattr("foldwise.auditing.models.fit_to_all", None)
    code, text, error = run(*options)
    assert (code, text) == (2, "") and message in error


def gate_table(loss_in_south):
    """The new model errs less in the north, where most rows are."""
    rng, n = np.random.default_rng(0), 4000
    region = np.where(np.arange(n) % 4 == 0, "south", "north")
    truth, luck = rng.integers(2, size=n), rng.random(n)
    chances = np.where(region == "south", 0.2 + loss_in_south, 0.1)
    old, new = truth ^ (luck < 0.2), truth ^ (luck < chances)
    return pd.DataFrame({"price": truth, "old": old, "new": new, "region": region})


@pytest.mark.parametrize(("loss", "code"), [(0.09, 1), (-0.02, 0)])
def test_the_gate_fails_a_model_that_is_better_overall_and_worse_in_a_segment(run, loss, code):
    asked, table = ["--predictions", "new", "--baseline", "old", "--test-set"], gate_table(loss)
    found, text, _ = run(*asked, "--by", "region", "--gate", table=table)
    assert found == code and "'new' is better than the baseline 'old'" in text
    assert ("worse than the baseline in segment 'south'" in text) == bool(code)
    assert ("Replace the baseline" in text) != bool(code)
    found, text, _ = run(*asked, "--by", "region", "--json", table=table)
    result, south = json.loads(text), table.query("region == 'south'")
    gain = (south["old"] != south["price"]).mean() - (south["new"] != south["price"]).mean()
    assert (found, result["passed"]) == (0, not code)
    assert result["versus_segments"][1]["gain"] == pytest.approx(gain)
    assert run(*asked, "--gate", table=table)[0] == 0


@pytest.mark.parametrize(
    ("margin", "code"), [("0.01", 1), ("roc_auc=0.01", 1), ("roc_auc=0.01,log_loss=0.9", 0)]
)
def test_the_gate_holds_the_models_to_every_score(run, margin, code):
    """The new model ranks as the old one does, but its probabilities are far too high."""
    rng = np.random.default_rng(0)
    p = rng.random(600)
    table = pd.DataFrame({"price": rng.random(600) < p, "old": p, "new": p**0.2})
    asked = "--predictions new --baseline old --test-set --gate --scoring roc_auc,log_loss"
    options = [*asked.split(), "--scoring", "calibration_slope", "--margin", margin]
    found, text, _ = run(*options, table=table)
    assert found == code and ("In log loss: 'new' is worse" in " ".join(text.split())) == bool(code)
    assert ("Replace the baseline" in text) != bool(code)
    further = json.loads(run(*options, "--json", table=table)[1])["further"]
    gain = log_loss(table["price"], p) - log_loss(table["price"], p**0.2)
    assert list(further) == ["log_loss"]
    assert further["log_loss"]["versus"][0]["gain"] == pytest.approx(gain)


def test_a_crash_does_not_get_the_exit_code_of_a_failed_gate(run, monkeypatch):
    monkeypatch.setattr("foldwise.auditing.models.fit_to_all", lambda *_: {}["missing"])
    code, _, error = run("--baseline", "knn", "--gate")
    assert code == 2 and "KeyError" in error


def test_the_gate_passes_an_unchanged_model_and_fails_an_undecided_one(run):
    table = TABLE.assign(old=X["a"], same=X["a"], other=X["a"] + X["b"] / 50)
    asked = ["--baseline", "old", "--test-set", "--gate", "--predictions"]
    assert [run(*asked, name, table=table)[0] for name in ("same", "other")] == [0, 1]


@pytest.mark.parametrize("codes", [["1.1", "1.10"], ["01", "1"], ["9", "10"]])
def test_segments_are_as_they_are_written_and_stay_numbers_for_the_model(run, codes):
    table = TABLE.assign(code=np.resize(codes, N))
    found = json.loads(run("--by", "code", "--json", table=table)[1])
    assert [row["name"] for row in found["segments"]["code"]] == codes
    assert found["estimate"] == json.loads(run("--json", table=table)[1])["estimate"]


def test_with_time_the_score_is_given_period_by_period(run, tmp_path):
    table = pd.concat([TABLE, TABLE.assign(price=Y + 0.5, b=X["a"])])
    table["day"] = pd.date_range("2024-01-01", periods=2 * N)
    asked = ["--predictions", "a", "--test-set", "--time", "day", "--json"]
    periods = json.loads(run(*asked, table=table)[1])["periods"]
    assert (len(periods), periods[0]["first"][:10], periods[0]["rows"]) == (10, "2024-01-01", 30)
    assert periods[0]["estimate"] == pytest.approx(((Y - X["a"])[:30] ** 2).mean())
    assert run("--time", "day", "--report", "a.html", table=table)[0] == 0
    assert "<h2>Period by period</h2>" in (tmp_path / "a.html").read_text(encoding="utf-8")
