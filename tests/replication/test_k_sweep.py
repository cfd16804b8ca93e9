import numpy as np
import pandas as pd
import pytest
import yaml
from runs import ROOT
from scipy.special import comb
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from foldwise.catalogue import make_learner
from foldwise.cv.splits import partition
from foldwise.replication.studies.k_sweep import k_bounds, results, ridge_map
from foldwise.replication.studies.k_sweep import run as k_sweep
from foldwise.replication.studies.k_sweep.ridge_map import LinearSamples, RidgeFits
from foldwise.replication.studies.k_sweep.summary import (
    fold_checks,
    shown_good_k,
    smallest_good_k,
    summarise,
)
from foldwise.replication.verdicts import decide
from foldwise.seeds import stream
from foldwise.simulation.datasets import Table
from foldwise.simulation.datasets.synthetic import Linear, RandomLabels
from foldwise.simulation.findings import DOUBT
from foldwise.simulation.setting import Setting, trials

RIDGE = Setting("linear", "ridge", Linear(), Ridge())


def sweep(repetitions, setting=RIDGE, **options):
    return k_sweep.run(
        setting, n=30, ks=[4, 50], test_size=100, repetitions=repetitions, seed=1, **options
    )


def test_rows_depend_only_on_their_repetition():
    parts = pd.concat([sweep(range(1)), sweep(range(1, 4))], ignore_index=True)
    pd.testing.assert_frame_equal(parts, sweep(range(4)))


def test_instability_of_the_nearest_neighbour_has_its_closed_form():
    setting = Setting("a", "b", RandomLabels(), KNeighborsClassifier(1))
    nearest = summarise(sweep(range(300), setting, compare_plans=False)).iloc[0]
    assert nearest["instability"] == pytest.approx(2**0.5, abs=3 * nearest["instability_stderr"])


def test_k_makes_no_difference_to_a_constant_classifier():
    constant = DummyClassifier(strategy="constant", constant=0)
    table = sweep(range(4), Setting("a", "b", RandomLabels(), constant))
    assert (table.groupby("repetition")["estimate"].agg(np.ptp) < 1e-12).all()
    assert set(table.query("rule == 'fixed'")["k"]) == {2, 4, 30}
    assert (summarise(table)[["ratio", "instability"]] == [1, 0]).all(axis=None)


def test_ridge_map_finds_that_k_matters_far_more_under_the_weak_penalty():
    cells = ridge_map.run(n=30, dimensions=[12], penalties=[0.1, 1e4], ks=[10], draws=80, seed=1)
    weak, strong = cells.query("k == 2").to_dict("records")
    assert strong["ratio"] < 1.3 and weak["ratio"] > 3
    assert strong["instability"] < 0.5 < weak["instability"]


def test_smallest_good_k_is_unsure_near_the_threshold():
    cells = pd.DataFrame({"cell": [0, 0, 0, 1, 1, 1], "k": [2, 5, 10] * 2, "ratio_stderr": 0.01})
    good = smallest_good_k(cells.assign(ratio=[1.5, 1.05, 1, 1.09, 1.05, 1]), ["cell"])
    assert good[["k", "unsure"]].to_dict("list") == {"k": [5, 2], "unsure": [False, True]}


def test_bounds_refuse_rows_that_are_not_independent():
    table = Table(np.zeros((50, 1)), np.arange(50) % 2, "classification")
    with pytest.raises(ValueError, match="independent rows"):
        k_bounds.check(Setting("a", "b", table, RidgeClassifier()), n=20)


@pytest.mark.parametrize("dimension", [3, 20])
def test_the_closed_form_of_the_map_is_scikit_learns_ridge(dimension):
    rng = np.random.default_rng(0)
    samples = LinearSamples.draw(1, 12, dimension, 1, rng)
    X, w, y, fits = samples.X[0], samples.w[0, :, 0], samples.y[0, :, 0], RidgeFits(samples, 2.0)
    for k in (5, 12):
        expected = np.mean((cross_val_predict(Ridge(2), X, y, cv=KFold(k)) - y) ** 2)
        assert fits.cross_validated(k).item() == pytest.approx(expected)
    fresh = rng.standard_normal((200_000, dimension))
    targets = fresh @ w + rng.standard_normal(len(fresh))
    full, fewer = ((Ridge(2).fit(X[i:], y[i:]).predict(fresh) - targets) ** 2 for i in (0, 1))
    found = fits.risk.item(), fits.loss_variance.item(), fits.squared_change().item()
    assert found == pytest.approx((full.mean(), full.var(), np.mean((full - fewer) ** 2)), rel=0.03)


@pytest.mark.parametrize(("chosen", "is_doubted"), [(0.9, False), (0.6, True)])
def test_the_headline_sets_choose_k_against_repeated_ten_folds(chosen, is_doubted):
    errors = np.random.default_rng(0).normal(size=20)
    shared = {"dataset": "a", "learner": "b", "n": 20, "repetition": range(20), "risk": 0.0}
    shared |= {"holdout": 2 * errors, "n_fits": 1, "ten_folds": errors}
    shared |= {"squared_change": 1.0, "loss_variance": 1.0}
    plans = [("fixed", 2, 1, 2), ("fixed", 10, 1, 1), ("fixed", 20, 1, 1)]
    plans += [("repeated", k, repeats, 0.9) for k, repeats in k_sweep.REPEATED]
    table = pd.concat(
        pd.DataFrame(shared | {"rule": rule, "k": k, "repeats": repeats, "estimate": by * errors})
        for rule, k, repeats, by in [*plans, ("chosen", 5, 10, chosen)]
    )
    found = results.findings(summarise(table), summarise(table))
    assert found.headlines["folds_median_over_rival"].value == pytest.approx(chosen / 0.9)
    assert "lowers the error by 10%" in found.passages["folds_summary"]
    assert (DOUBT in found.passages["folds_summary"]) == is_doubted


def test_the_majority_rule_has_the_exact_error_of_nachum_urbanke_and_weinberger():
    """Their Proposition 4 and Theorem 8, for the learner that the default config defines."""
    entry = yaml.safe_load((ROOT / "config/config.yaml").read_text())["learners"]["majority_rule"]
    rule = make_learner(entry["kind"], "classification", entry["params"])
    options = {"n": 30, "ks": [5], "test_size": 2, "compare_plans": False, "seed": 1}
    table = k_sweep.run(Setting("a", "b", RandomLabels(), rule), repetitions=range(500), **options)
    for _, row in summarise(table).iterrows():
        k, m = row["k"], 30 // row["k"]
        ways = (comb(m - 1, j) ** 2 * comb(30 - 2 * m, (30 - m) // 2 - j) for j in range(m))
        exact = np.sqrt((k - 1) / k * sum(ways) / 2**30 + 1 / 120)
        assert row["rmse"] == pytest.approx(exact, abs=3 * row["rmse_stderr"])


@pytest.mark.parametrize(
    ("stable", "unstable", "verdicts"),
    [(1.05, 2, {"supported"}), (1.5, 1.2, {"unsupported"})],
)
def test_each_remark_on_ridge_can_go_either_way(stable, unstable, verdicts):
    about = {"n": 60, "dimension": 3, "penalty": 1, "k": 2, "draws": 100, "instability": [0.1, 3]}
    cells = pd.DataFrame(about)
    for column in ("ratio", "resubstitution_ratio"):
        cells[column], cells[f"{column}_stderr"] = [stable, unstable], 0.001
    assert set(decide(fold_checks(cells))["verdict"]) == verdicts


def test_burmans_correction_is_that_of_plain_refits():
    found = k_sweep.run(
        RIDGE, n=14, ks=[4], test_size=9, corrected_up_to=4, repetitions=range(1), seed=1
    ).query("rule == 'fixed'")
    problem = next(trials(RIDGE, 14, 9, 1, "k_sweep", [0], spare_rows=k_sweep.FRESH_ROWS)).problem
    X, y = problem.X[:14], problem.y[:14]
    expected = np.mean((Ridge().fit(X, y).predict(X) - y) ** 2)
    for fold in partition(14, 4, stream(1, "k_sweep", "linear", 14, 0, 4)):
        losses = (Ridge().fit(np.delete(X, fold, 0), np.delete(y, fold)).predict(X) - y) ** 2
        expected += len(fold) / 14 * (losses[fold].mean() - losses.mean())
    corrected = found.set_index("k")["corrected"]
    assert corrected[4] == pytest.approx(expected) and np.isnan(corrected[14])


@pytest.mark.parametrize(
    ("repetitions", "stderr", "circled"),
    [(500, 0.01, [5]), (500, 0.04, [10]), (500, 0.2, []), (2, 0, [])],
)
def test_a_k_is_circled_only_on_evidence(repetitions, stderr, circled):
    table = pd.DataFrame({"k": [2, 5, 10], "ratio": [1.5, 1.05, 1], "repetitions": repetitions})
    assert list(shown_good_k(table.assign(ratio_stderr=[stderr, stderr, 0]))["k"]) == circled
