import math
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn.tree import DecisionTreeClassifier

from foldwise.replication.bounds.coins import Coin, loss
from foldwise.replication.studies.theorems_abou_moustafa.statements import rate_function
from foldwise.replication.studies.theorems_cheng import trees
from foldwise.replication.studies.theorems_cheng.exact import shrunken_mean
from foldwise.replication.studies.theorems_later import run


@pytest.mark.parametrize("penalty", [0, 3])
def test_the_uniform_stability_of_the_mean_is_that_of_every_deletion_and_replacement(penalty):
    case, beta = shrunken_mean(0.3, penalty, 9), run.uniform_stability(penalty, np.array(9))
    assert case.stabilities()["uniform"] == pytest.approx(beta)
    assert np.abs(np.diff(case.full, axis=0)).max() == pytest.approx(beta)


def test_the_mean_held_out_loss_is_the_risk_of_the_sample_mean():
    assert run.held_out_loss(Coin("mean", 0.3), 11).norm(1) == pytest.approx(0.21 * 1.1)


@pytest.mark.parametrize("coin", [Coin("mean", 0.3, 1), Coin("vote", 0.4)])
def test_kumars_loss_stability_is_that_of_its_definition(coin):
    *kept, old, new, fresh = rows = np.indices((2,) * 7)
    guesses = [coin.predict(sum(kept) + row, 5) for row in (old, new)]
    before, after = (loss(guess, fresh) - loss(guess, coin.p) for guess in guesses)
    mass = np.where(rows, coin.p, 1 - coin.p).prod(axis=0)
    assert run.loss_stability(coin, 5) == pytest.approx((mass * (before - after) ** 2).sum())


def test_aghbalous_bound_tends_to_their_corollary():
    found = run.aghbalou(10**5, 5, lambda sizes: 3 / sizes, 0.1)
    expected = 3 * math.log(5 / 4) + (4 * 3 + 2) * math.sqrt(math.log(1 / 0.05) / 2e5)
    assert found == pytest.approx(expected, rel=1e-4)


def test_for_a_constant_learner_the_bounds_of_2019_and_2020_have_closed_forms():
    zero, log = partial(np.zeros_like, dtype=float), math.log(4 / 0.05)
    # With u = 0, w is 2/n. The bound is then A·a + B/a, whose least value is 2√(AB).
    slope = 2 / 100 * (4 * math.sqrt(1.07 * log) + 4 / 3 * 1.46 * log)
    with_w = 2 * math.sqrt(slope * 4 / 3 * log)
    with_u = 2 * math.sqrt(2 / 100 * 4 * math.sqrt(2.2 * log) * 4 / 3 * log)
    found = run.abou_moustafa_2019(100, zero, zero, np.ones_like, 0.05)
    assert found == pytest.approx(min(with_w, with_u), rel=1e-3)
    # The best order is 2 ln(1/δ).
    expected = 4 * math.sqrt(2 * math.e * math.log(20) / 100)
    assert run.bousquet(100, zero, 0.05) == pytest.approx(expected, rel=1e-3)


def test_only_theorem_4_falls_below_the_true_error():
    sizes = {"n": 12, "ks": [3], "k": 3, "sizes": [30], "loo_sizes": [200]}
    table = run.run(p=0.3, penalties=[0, 100], **sizes, deltas=[0.05], draws=10, seed=0)
    wide = table.pivot_table("distance", ["penalty", "n", "k"], "method")
    assert list(wide.columns[wide.lt(wide["true_quantile"], axis=0).any()]) == ["theorem_4"]


def test_the_supremum_in_lemma_1_is_below_the_papers_claim_even_for_small_t():
    for t in (0.1, 10):
        best = minimize_scalar(lambda s, t=t: 2 * s**2 / (1 - 3 * s) - s * t, bounds=(0, 1 / 3))
        assert rate_function(t, 2, 3) == pytest.approx(-best.fun, rel=1e-4)
        assert rate_function(t, 2, 3) < t**2 / (4 * 2 + 2 * 3 * t / 3)


def test_few_bags_estimate_the_stability_of_all_bags_without_bias():
    X, y = np.arange(6.0)[:, None], np.array([0, 1, 0, 1, 1, 0])
    halves = np.array([np.isin(range(6), bag) for bag in combinations(range(6), 3)])
    wrong = np.array([DecisionTreeClassifier().fit(X[h], y[h]).predict(X) != y for h in halves])
    exact = np.mean([(wrong[~halves[:, i]].mean(0) - wrong.mean(0)) ** 2 for i in range(6)])
    picks = np.random.default_rng(0).integers(20, size=(2000, 2, 10))
    products = [
        np.mean(math.prod(trees.bagged_changes(~halves[p], wrong[p]) for p in two)) for two in picks
    ]
    assert np.mean(products) == pytest.approx(exact, abs=3 * np.std(products) / 2000**0.5)
    assert exact <= trees.bagging_guarantee(6, 3)
