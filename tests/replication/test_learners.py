from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import SGDRegressor
from sklearn.svm import LinearSVC

from foldwise.replication.studies.theorems_cheng.sgd import descend
from foldwise.replication.studies.theorems_cheng.svm import PenalisedSVM
from foldwise.replication.studies.theorems_cheng.vc_classes import (
    fit_cells,
    fit_thresholds,
    on_cells,
    on_thresholds,
)
from foldwise.seeds import stream


def lowest_best_cut(x, y):
    return min([0, *sorted(x)], key=lambda cut: ((x > cut) != y).sum())


@given(st.lists(st.booleans(), min_size=2, max_size=14), st.integers(0, 99))
def test_thresholds_match_a_search_over_every_cut(labels, seed):
    y, x = np.array(labels), stream(seed).random(len(labels))
    fits, cut = fit_thresholds(x[None], y[None]), lowest_best_cut(x, y)
    held_out = [x[i] > lowest_best_cut(np.delete(x, i), np.delete(y, i)) for i in range(len(y))]
    assert fits.hypothesis[0] == cut
    assert fits.train_error[0] == pytest.approx(np.mean((x > cut) != y))
    assert fits.loo_error[0] == pytest.approx(np.mean(held_out != y))


def best_labelling(cells, y, rule):
    """Of all labellings of three cells; the first wins a tie."""
    ones_first = (rule == "parity" and len(y) % 2) or rule == "minority"
    labellings = map(np.array, product([1, 0] if ones_first else [0, 1], repeat=3))
    sign = -1 if rule == "minority" else 1
    return min(labellings, key=lambda labels: sign * (labels[cells] != y).sum())


@pytest.mark.parametrize("rule", ["majority", "parity", "minority"])
@given(rows=st.lists(st.integers(0, 5), min_size=2, max_size=12))
def test_cells_match_a_search_over_every_labelling(rule, rows):
    cells, y = np.divmod(rows, 2)
    fits = fit_cells(np.bincount(rows, minlength=6).reshape(1, 3, 2), rule)
    labels = best_labelling(cells, y, rule)
    held_out = [
        best_labelling(np.delete(cells, i), np.delete(y, i), rule)[cells[i]] for i in range(len(y))
    ]
    assert fits.hypothesis[0].tolist() == labels.tolist()
    assert fits.train_error[0] == pytest.approx(np.mean(labels[cells] != y))
    assert fits.loo_error[0] == pytest.approx(np.mean(held_out != y))


@pytest.mark.parametrize(
    "draw",
    [
        lambda m, rng: on_thresholds(0.2, m, 20_000, rng),
        lambda m, rng: on_cells("parity", 4, 0.3, m, 20_000, rng),
    ],
)
def test_loo_is_unbiased_for_the_exact_risk_on_one_row_fewer(draw):
    loo, risk = draw(10, stream(0, 10)).fits.loo_error, draw(9, stream(0, 9)).risk
    assert abs(loo.mean() - risk.mean()) < 4 * np.sqrt((loo.var() + risk.var()) / len(loo))


def test_descent_matches_scikit_learn_on_the_same_picks():
    rng = stream(0, "sgd")
    X, y, picks = rng.normal(size=(8, 3)) / 3, 2 * rng.normal(size=8), rng.integers(8, size=30)
    plain = {"penalty": None, "fit_intercept": False, "shuffle": False}
    model = SGDRegressor("huber", epsilon=1, learning_rate="constant", eta0=0.5, **plain)
    weights = model.partial_fit(X[picks], y[picks]).coef_
    assert descend(X, y, picks[None], 0.5)[0] == pytest.approx(weights)


@pytest.mark.parametrize("C", [0.01, 5])
def test_the_penalised_svm_is_scikit_learns_with_or_without_its_closed_form(C):
    y = np.resize([-1, 1], 20)
    X = np.random.default_rng(0).normal(size=(20, 3)) / 2 + y[:, None] / 4
    solver = LinearSVC(loss="hinge", C=C, fit_intercept=False, tol=1e-10, max_iter=10**6)
    assert PenalisedSVM(C).fit(X, y).coef_ == pytest.approx(solver.fit(X, y).coef_[0], abs=1e-6)
