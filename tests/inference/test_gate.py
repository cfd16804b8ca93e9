"""`compare` as a release gate: the gains in each segment, and `passed`."""

import shlex

import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure
from runs import ROOT
from scipy import special, stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

import foldwise as fw
from foldwise.cli.main import main
from foldwise.display.theme import BLUE, RED
from foldwise.inference import segments

N = 6000
RNG = np.random.default_rng(0)
Y, SEGMENT = RNG.integers(2, size=N), RNG.choice(["north", "south", "west"], N, p=[0.4, 0.2, 0.4])
OLD_ERRS = RNG.random(N) < 0.2
NEW_ERRS = RNG.random(N) < np.where(SEGMENT == "south", 0.29, 0.1)


def erring(errs):
    return fw.Predictions.from_test_set(Y, predict=Y ^ errs)


MODELS = {"old": erring(OLD_ERRS), "new": erring(NEW_ERRS)}


def test_a_model_that_is_better_overall_but_worse_in_one_segment_does_not_pass():
    assert fw.compare(MODELS, baseline="old").passed is True
    found = fw.compare(MODELS, baseline="old", by=SEGMENT)
    assert found.passed is False and found.versus["verdict"].tolist() == ["better"]
    assert " ".join(found.segments) == "name segment rows gain gain_low gain_high verdict"
    assert found.segments["verdict"].tolist() == ["better", "worse", "better"]
    assert "'new' is worse than the baseline in segment 'south'" in str(found)
    for row in found.segments.itertuples():
        own = row.segment == SEGMENT
        exact = stats.ttest_rel(1.0 * OLD_ERRS[own], 1.0 * NEW_ERRS[own])
        limits = exact.confidence_interval(0.95 ** (1 / 3))
        assert (row.gain_low, row.gain_high) == pytest.approx(limits, abs=0.002)
        assert row.rows == own.sum()


@pytest.mark.parametrize("margin", [0, 0.005])
@pytest.mark.parametrize("signal", [0.3, 0.6], ids=["imperfect", "perfect"])
def test_a_model_that_has_not_changed_passes(margin, signal):
    probability = signal * Y + (1 - signal) * RNG.random(N)
    models = {name: fw.Predictions.from_test_set(Y, predict_proba=probability) for name in "ab"}
    found = fw.compare(models, scoring="roc_auc", baseline="a", margin=margin, by=SEGMENT)
    assert found.passed and not found.segments[["gain", "gain_low", "gain_high"]].any(axis=None)


def test_an_undecided_or_a_second_worse_candidate_does_not_pass():
    assert fw.compare(MODELS).passed is None
    alike = erring(RNG.permutation(OLD_ERRS))
    assert not fw.compare({"old": MODELS["old"], "alike": alike}, baseline="old").passed
    assert fw.compare({"old": MODELS["old"], "alike": alike}, baseline="old", margin=0.05).passed
    assert not fw.compare(MODELS | {"bad": erring(~OLD_ERRS)}, baseline="old").passed


def test_each_score_has_its_own_margin():
    scoring = ["accuracy", "recall"]
    found = fw.compare(MODELS, scoring=scoring, baseline="new", margin={"recall": 0.2})
    assert [each.passed for each in found.values()] == [False, True] and found.passed is False
    with pytest.raises(ValueError, match="margin names 'auc', but the scores are 'accuracy' and"):
        fw.compare(MODELS, scoring=scoring, baseline="new", margin={"auc": 0.1})


def test_by_names_a_column_that_stays_a_feature():
    X = pd.DataFrame({"x": RNG.normal(size=200), "band": RNG.integers(3, size=200)})
    y = X["x"] + X["band"] + RNG.normal(size=200)
    models = {"old": DummyRegressor(), "new": Ridge()}
    kept = {name: fw.fit_folds(model, X, y) for name, model in models.items()}
    found = fw.compare(models, X, y, baseline="old", by="band").segments
    pd.testing.assert_frame_equal(found, fw.compare(kept, baseline="old", by="band").segments)
    old, new = (each.interval().losses for each in kept.values())
    assert found["gain"].tolist() == pytest.approx(pd.Series(old - new).groupby(X["band"]).mean())
    with pytest.raises(ValueError, match="by is misaligned"):
        fw.compare(kept, baseline="old", by=X["band"].sort_values())
    with pytest.raises(ValueError, match="needs `baseline`"):
        fw.compare(kept, by="band")


def test_a_segment_that_is_too_small_is_undecided_and_named():
    found = fw.compare(MODELS, baseline="old", by=np.where(np.arange(N) < 5, "few", "many"))
    assert found.segments["verdict"].tolist() == ["undecided", "better"] and found.passed
    assert np.isnan(found.segments["gain"][0]) and "'few'" in found.warnings[0]


def test_worse_is_red_and_better_is_blue_in_every_plot():
    def colours(result):
        legend = result.plot(Figure().subplots()).get_legend()
        return {line.get_label(): line.get_color() for line in legend.get_lines()}

    assert colours(fw.compare(MODELS, baseline="old", by=SEGMENT)) == {"better": BLUE, "worse": RED}
    assert colours(fw.compare(MODELS))["worse"] == RED
    assert colours(MODELS["new"].by(SEGMENT))["clearly worse"] == RED


@pytest.mark.parametrize("options", [{}, {"k": 3, "repeats": 2}, {"time": np.arange(N)}])
def test_a_segment_seen_alone_is_as_if_the_other_rows_weighed_nothing(options, monkeypatch):
    X = RNG.normal(size=(N, 2))
    predictions = fw.fit_folds(Ridge(), X, X[:, 0] + RNG.normal(size=N), **options)
    alone = predictions.by(SEGMENT).table
    monkeypatch.setattr(segments, "ROWS_PER_FOLD", N)
    # In time order, the stretches that show a trend start at the first row that is seen.
    tolerance = 0.01 if "time" in options else 1e-9
    pd.testing.assert_frame_equal(alone, predictions.by(SEGMENT).table, rtol=tolerance)


def test_a_segment_that_lies_in_two_folds_or_one_period_has_its_figure():
    fold, output = np.arange(N) // 600, Y + RNG.normal(size=N)
    predictions = fw.Predictions.from_folds(Y, fold, decision_function=output)
    for row in predictions.by(fold // 2, "roc_auc").table.itertuples():
        own = fold // 2 == row.name
        assert row.low < row.estimate < row.high
        assert row.estimate == pytest.approx(roc_auc_score(Y[own], output[own]), abs=0.003)
    timed = fw.fit_folds(Ridge(), output[:, None], output + Y, time=np.arange(N))
    table = timed.by(timed.plan.folds[0]).table.iloc[1:]
    assert table["estimate"].tolist() == pytest.approx(
        timed.interval().losses.reshape(10, -1).mean(1)
    )
    assert (table["low"] < table["estimate"]).all() and (table["high"] < 1).all()


@pytest.mark.parametrize(("in_south", "code"), [(1.5, 0), (0.6, 1)])
def test_the_manuals_ci_job(in_south, code, tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs" / "releasing.md").read_text("utf-8")
    job = yaml.safe_load(page.partition("```yaml\n")[2].partition("```")[0])
    program, *arguments = shlex.split(job["jobs"]["gate"]["steps"][-1]["run"])
    noise = np.random.default_rng(1).normal(size=N)
    signals = {"old": 1, "new": np.where(SEGMENT == "south", in_south, 1.5)}
    scored = {name: special.expit(signal * (Y - 0.5) + noise) for name, signal in signals.items()}
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(scored | {"churned": Y, "region": SEGMENT}).to_csv("scored.csv", index=False)
    assert program == "foldwise" and main(arguments) == code
    assert ("in segment 'south'" in " ".join(capsys.readouterr().out.split())) == bool(code)
