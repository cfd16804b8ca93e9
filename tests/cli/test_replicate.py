"""`foldwise replicate --data`: what it refuses, the config that it writes, and a whole run."""

import os
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import f1_score, mean_absolute_error, recall_score, roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from foldwise.cli import replicate
from foldwise.cv.leakage import LeakError
from foldwise.display.wording import on_command_line
from foldwise.replication.own_table import Cost, Sizing
from foldwise.replication.studies.k_sweep import run as k_sweep
from foldwise.replication.studies.learning_curves import run as learning_curves
from foldwise.simulation.config import DatasetEntry, LearnerEntry
from foldwise.simulation.datasets.synthetic import ThresholdLabels, TwoGaussians
from foldwise.simulation.jobs import build_setting
from foldwise.simulation.setting import Setting, trials
from foldwise.simulation.trial import pairs_of_classes

DATA = ["--data", "ward 3.csv", "--target", "outcome"]
MODELS = """from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVR
model, regressor, number = GaussianNB(), SVR(), 3
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(size=160), "ward": rng.choice(["a", "b"], 160)})
    table["outcome"] = np.where(table["age"] + rng.normal(size=160) > 0, "well", "ill")
    table.to_csv(tmp_path / "ward 3.csv", index=False)
    table[:40].to_csv(tmp_path / "short.csv", index=False)
    rare = table.assign(outcome=np.arange(160) < 4)
    rare.to_csv(tmp_path / "rare.csv", index=False)
    (tmp_path / "ward_models.py").write_text(MODELS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--data", "none.csv", "--target", "outcome"], "none.csv"),
        (["--data", "ward 3.csv"], "needs --target"),
        (["--target", "outcome"], "need --data"),
        (["--data", "ward 3.csv", "--target", "outcom"], "'outcome'"),
        (["--data", "short.csv", "--target", "outcome"], "too few rows"),
        (["--data", "rare.csv", "--target", "outcome"], "4 rows of 160"),
        ([*DATA, "--drop", "weight"], "'weight'"),
        ([*DATA, "--model", "svn"], "'svn'"),
        ([*DATA, "--model", "ward_models:missing"], "missing"),
        ([*DATA, "--model", "ward_models:number"], "cannot load model"),
        ([*DATA, "--model", "ward_models:regressor"], "regression"),
        ([*DATA, "--model", "ridge", "--param", "alfa=1"], "alfa"),
        ([*DATA, "--scoring", "auc"], "'auc'"),
        ([*DATA, "--scoring", "f1,accuracy"], "one score"),
        ([*DATA, "--scoring", "neg_log_loss"], "predict_proba"),
        ([*DATA, "--scoring", "average_precision"], "Use roc_auc here"),
        ([*DATA, "--pos-label", "sick"], "'ill' and 'well'"),
        ([*DATA, "--group=ward"], "independent rows"),
    ],
)
def test_bad_input_is_refused_by_name_and_leaves_nothing(folder, arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        replicate.command(arguments)
    assert not list(folder.glob("foldwise-*"))


def test_an_edited_config_is_kept_and_never_used_for_other_options(folder, capsys):
    arguments = [*DATA, "--smoke"]
    replicate.command(arguments)
    assert "this takes about" in capsys.readouterr().err
    path = folder / "foldwise-ward_3-smoke/config.yaml"
    edited = path.read_text().replace("seed: 1\n", "seed: 7\n")
    path.write_text(edited)
    replicate.command(arguments)
    with pytest.raises(ValueError, match="not written for these options"):
        replicate.command([*arguments, "--scoring", "f1"])
    assert path.read_text() == edited and yaml.safe_load(edited)["seed"] == 7


def test_the_audits_doubts_about_the_table_are_passed_on(folder, capsys):
    table = pd.read_csv("ward 3.csv")
    table.loc[0, "ward"], table.loc[[1, 2], "outcome"] = "A", None
    table.to_csv("ward 3.csv", index=False)
    replicate.command([*DATA, "--smoke"])
    said = capsys.readouterr().err
    assert "on 158 rows" in said and "2 rows" in said and "'A'" in said


def setting_of(arguments):
    """The first setting of the config that the command writes."""
    replicate.command([*arguments, "--smoke", "-d", "out"])
    config = yaml.safe_load(Path("out/config.yaml").read_text())
    shutil.rmtree("out")
    [(name, dataset)], [(kind, learner)] = config["datasets"].items(), config["learners"].items()
    return build_setting(name, DatasetEntry(**dataset), kind, LearnerEntry(**learner), "")


@pytest.mark.parametrize("named", [None, "ill", "well"])
def test_every_sample_is_scored_for_the_named_class_or_else_the_tables_rarer(folder, named):
    setting = setting_of([*DATA, "--scoring", "recall", *(["--pos-label", named] if named else [])])
    positive = named or pd.read_csv("ward 3.csv")["outcome"].value_counts().idxmin()
    for trial in trials(setting, 20, 10, 1, "test", range(6), scoring="recall"):
        X, y = trial.sample.X[20:], trial.sample.y[20:]
        recall = recall_score(y, trial.model.predict(X), pos_label=positive)
        assert trial.fit([])[0].value == pytest.approx(1 - recall)


def test_copies_count_once_unless_the_rows_are_said_to_be_independent(folder, capsys):
    pd.concat([pd.read_csv("ward 3.csv")] * 2).to_csv("twice.csv", index=False)
    arguments = ["--data", "twice.csv", "--target", "outcome"]
    assert len(setting_of(arguments).distribution.y) == 160
    assert "Left out 160 copies" in capsys.readouterr().err
    assert len(setting_of([*arguments, "--independent"]).distribution.y) == 320


def test_related_rows_are_refused_unless_they_are_said_to_be_independent(folder):
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.arange(300) // 5)
    near = rng.normal(size=(60, 3))[patient] + rng.normal(size=(300, 3)) / 100
    table = pd.DataFrame(near, columns=list("abc")).assign(patient_id=patient, outcome=patient % 2)
    table.to_csv("visits.csv", index=False)
    arguments = ["--data", "visits.csv", "--target", "outcome"]
    arguments += ["--model", "sklearn.tree:ExtraTreeClassifier"]
    advice = r"seem related.*--independent.*only foldwise audit"
    with pytest.raises(LeakError, match=advice), on_command_line():
        replicate.command(arguments)
    assert not list(folder.glob("foldwise-*"))
    assert len(setting_of([*arguments, "--independent"]).distribution.y) == 300


def test_a_slow_model_gets_fewer_repetitions_but_never_too_few():
    seconds = {"fast": 1e-4, "middling": 0.05, "slow": 5}
    costs = {name: {25: Cost(each, each)} for name, each in seconds.items()}
    sizing = Sizing([25], 25, costs)
    assert [sizing.repetitions(name, "learning_curves") for name in costs] == [200, 70, 20]


@pytest.mark.parametrize(
    ("scoring", "method", "error"),
    [
        ("f1", "predict", lambda y, found: 1 - f1_score(y, found)),
        ("neg_mean_absolute_error", "predict", mean_absolute_error),
    ],
)
def test_a_score_is_scikit_learns_on_the_pooled_predictions(scoring, method, error):
    setting = Setting("mine", "bayes", TwoGaussians(), GaussianNB())
    options = {"sizes": [20], "test_size": 50, "repetitions": range(1), "seed": 1}
    found = learning_curves.run(setting, scoring=scoring, **options).iloc[0]
    draw = setting.draw(20, 50, 1, "learning_curves", 0).sample
    X, y = draw.X[:20], draw.y[:20]
    respond = getattr(GaussianNB().fit(X, y), method)
    held_out = cross_val_predict(GaussianNB(), X, y, cv=LeaveOneOut(), method=method)
    assert found["train_error"] == pytest.approx(error(y, respond(X)))
    assert found["loo_error"] == pytest.approx(error(y, held_out))
    assert found["risk"] == pytest.approx(error(draw.y[20:], respond(draw.X[20:])))


class Shifted(GaussianNB):
    """Ranks by the first feature, at a level that every fit has of its own."""

    def predict_proba(self, X):
        second = expit(X[:, 0] + 30 * (self.class_prior_[1] - 0.5))
        return np.column_stack([1 - second, second])


def test_auc_compares_two_rows_under_one_fit_that_saw_neither():
    setting = Setting("mine", "bayes", TwoGaussians(), GaussianNB())
    options = {"test_size": 50, "repetitions": range(1), "seed": 1, "scoring": "roc_auc"}
    found = learning_curves.run(setting, sizes=[15], **options).iloc[0]
    draw = setting.draw(15, 50, 1, "learning_curves", 0).sample
    X, y, wrong = draw.X[:15], draw.y[:15], []
    for pair in map(list, product(np.flatnonzero(y == 0), np.flatnonzero(y == 1))):
        model = GaussianNB().fit(np.delete(X, pair, 0), np.delete(y, pair))
        wrong.append(1 - roc_auc_score([0, 1], model.predict_proba(X[pair])[:, 1]))
    assert len(wrong) <= 4 * 15 and found["loo_error"] == pytest.approx(np.mean(wrong))
    ranked = GaussianNB().fit(X, y).predict_proba(draw.X[15:])[:, 1]
    assert found["risk"] == pytest.approx(1 - roc_auc_score(draw.y[15:], ranked))


def test_no_k_pools_the_outputs_of_different_fits():
    """The first feature parts the classes, so only pooling could rank a pair wrongly."""
    setting = Setting("mine", "shifted", ThresholdLabels(), Shifted())
    options = {"test_size": 50, "repetitions": range(2), "seed": 1, "scoring": "roc_auc"}
    table = k_sweep.run(setting, n=24, ks=[5, 20], compare_plans=False, **options)
    assert set(table["k"]) == {2, 5, 20, 24} and np.allclose(table[["estimate", "ten_folds"]], 0)


@given(st.lists(st.integers(1, 30), min_size=2, max_size=2))
def test_every_row_of_a_class_is_in_about_as_many_pairs(sizes):
    y = np.repeat([0, 1], sizes)
    pairs = pairs_of_classes(y)
    assert len(np.unique(pairs, axis=0)) == min(4 * len(y), np.prod(sizes))
    assert (y[pairs].sum(axis=1) == 1).all()
    counts = np.bincount(pairs.ravel(), minlength=len(y))
    assert max(np.ptp(counts[y == each]) for each in (0, 1)) <= 2


@pytest.mark.slow
def test_a_run_shows_only_what_was_asked_for_and_follows_the_tables_content(folder):
    file = (folder / "ward 3.csv").rename(folder / "ward {3}.csv")
    arguments = ["--data", file.name, "--target", "outcome", "--model", "ward_models:model"]
    arguments += ["--scoring", "f1", "--smoke", "-d", "out"]
    program = Path(sys.executable).with_name("foldwise")
    done = subprocess.run([program, "replicate", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    assert "(100%) done" in done.stderr and not list(folder.glob("out/results/.compiled*"))
    for name in ("risk_curves", "stability_sizes", "k_sweep"):
        table = pd.read_csv(folder / f"out/figures/{name}.csv")
        assert set(table["dataset"] + " " + table["learner"]) == {"ward_3 ward_models__model"}
    report = (folder / "out/results/report.html").read_text()
    assert report.count("<img") == len(list(folder.glob("out/figures/*.png"))) == 6
    assert "smoke run" in report and "ward_models:model" in report and "Titanic" not in report

    written = file.stat().st_mtime_ns
    file.write_text(file.read_text().replace("well", "ill", 1))
    os.utime(file, ns=(written, written))
    plan = subprocess.check_output([program, "replicate", *arguments, "-n"], text=True)
    assert "loo_vs_empirical_case" in plan
