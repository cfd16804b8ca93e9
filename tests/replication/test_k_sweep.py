import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from foldwise.cv.folds import partition
from foldwise.replication.studies.k_sweep import k_bounds, results, ridge_map
from foldwise.replication.studies.k_sweep import run as k_sweep
from foldwise.replication.studies.k_sweep.ridge_map import LinearSamples, RidgeFits
from foldwise.replication.studies.k_sweep.summary import shown_good_k, smallest_good_k, summarise
from foldwise.seeds import stream
from foldwise.simulation.datasets import Table
from foldwise.simulation.datasets.synthetic import Linear, RandomLabels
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


def test_the_advice_follows_from_the_results():
    errors = np.random.default_rng(0).normal(size=20)
    about = {"dataset": "a", "learner": "b", "n": 20}
    shared = about | {"repetition": range(20), "risk": 0.0, "holdout": 2 * errors, "n_fits": 1}
    shared |= {"ten_folds": 1.2 * errors, "squared_change": 1.0, "loss_variance": 1.0}
    plans = [("fixed", 2, 1, 2), ("fixed", 10, 1, 1.2), ("fixed", 20, 1, 1)]
    table = pd.concat(
        pd.DataFrame(shared | {"rule": rule, "k": k, "repeats": repeats, "estimate": by * errors})
        for rule, k, repeats, by in [*plans, ("repeated", 5, 10, 0.6), ("chosen", 5, 10, 0.9)]
    )
    summary = summarise(table)
    bounds = pd.DataFrame([about | {"k": 10, "theorem_4": 9, "repaired": 1, "repaired_high": 2}])
    cells = summary.query("rule == 'fixed'").assign(dimension=1, penalty=1, draws=20)
    cells = cells.assign(resubstitution_ratio=3, resubstitution_ratio_stderr=0.1)
    passages = results.findings(summary, summary, bounds, cells).passages
    assert "often not enough: in 0 of 1 settings" in passages["folds_summary"]
    assert "typically about 25% lower" in passages["folds_summary"]
    assert "× 10 repeats. At best the error is then about 50% lower" in passages["folds_advice"]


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
