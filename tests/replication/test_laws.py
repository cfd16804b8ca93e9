"""Exact laws against brute force, and sampled laws against exact ones."""

import numpy as np
import pytest
from enumeration import Enumerated, blocks, squared_losses
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge, RidgeClassifier

from foldwise.replication.bounds import tail_bounds
from foldwise.replication.bounds.coins import RULES, Coin, CrossValidated
from foldwise.replication.bounds.listed import Listed
from foldwise.replication.bounds.sampled import Sampler
from foldwise.simulation.datasets import Population, Table
from foldwise.simulation.datasets.synthetic import Linear, TwoGaussians
from foldwise.simulation.setting import Setting

COIN = Population(np.zeros((10, 1)), np.array([1.0] * 3 + [0.0] * 7), "regression")


@pytest.mark.parametrize(
    ("rule", "beta", "deletion", "bias"),
    [("constant", 0, 0.0525, 0), ("mean", 0.101838993, 0.127443750, 0.0175)],
)
def test_known_values(rule, beta, deletion, bias):
    case = CrossValidated(Coin(rule, 0.3), 6, 3)
    errors = case.errors.cv - case.errors.risk
    found = case.coefficients.drop_fold.size(2), case.deletion_variance.mean(), errors.mean()
    assert [part.value for part in found] == pytest.approx([beta, deletion, bias], abs=1e-9)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("n", "k"), [(6, 3), (4, 4)])
def test_coins_agree_with_brute_force(rule, n, k):
    coin = Coin(rule, 0.3, 0.5)
    case = CrossValidated(coin, n, k)
    losses = squared_losses(lambda rows: coin.predict(np.sum(rows), len(rows)))
    brute = Enumerated(losses, 0.3, blocks(*[n // k] * k))
    folds, cv, risk = brute.folds, brute.cv(), brute.risk()
    first, second = folds[:2]
    deleted = [np.mean([brute.error(j, *i, *j) for j in folds if j != i], 0) for i in folds]
    variance, interaction, change = brute.ingredients()
    holdout = brute.error(first, *first)
    pairs = [
        (case.errors.cv - case.errors.risk, cv - risk),
        (case.deletion_variance, sum((cv - z) ** 2 for z in deleted)),
        (case.coefficients.drop_second_fold, holdout - brute.error(first, *first, *second)),
        (case.coefficients.risk_change, brute.risk(*first) - risk),
        (case.coefficients.mean_risk_change, change),
        (case.folds.holdout_gap, holdout - brute.risk(*first)),
        (case.folds.cv_gap, cv - risk - change),
        (case.folds.spread, holdout - cv),
        (case.folds.deletion, cv - deleted[0]),
        (coin.risk_and_deletion_variance(n)[1], sum((risk - brute.risk(r)) ** 2 for r in range(n))),
    ]
    for law, values in pairs:
        assert law.norm([1, 3]) == pytest.approx([brute.norm(values, q) for q in (1, 3)], abs=1e-12)
    assert case.coefficients.loss_variance.mean().value == pytest.approx(variance)
    assert case.coefficients.interaction.mean().value == pytest.approx(interaction, abs=1e-12)
    resampled = brute.mean((cv - brute.out(cv, first)) ** 2)
    assert case.folds.resampling.mean().value == pytest.approx(resampled)


@pytest.mark.parametrize("rule", ["mean", "vote"])
def test_a_list_of_every_sample_gives_the_laws_that_counts_give(rule):
    coin = Coin(rule, 0.3, 0.5)

    def losses(rows):
        guess = coin.predict(rows.sum(axis=0), len(rows))
        return np.array([guess**2, (1 - guess) ** 2])

    listed, counted = Listed(losses, 0.3, 6, 3), CrossValidated(coin, 6, 3)
    for group in ("coefficients", "errors", "folds"):
        for name, law in vars(getattr(counted, group)).items():
            if name not in ("n", "k"):
                q = [1] if name in ("loss_variance", "interaction", "resampling") else [1, 3]
                assert getattr(getattr(listed, group), name).norm(q) == pytest.approx(law.norm(q))
    variances = counted.deletion_variance, coin.risk_and_deletion_variance(6)[1]
    for found, known in zip(listed.deletion_variances, variances, strict=True):
        assert found.norm(3) == pytest.approx(known.norm(3))
    assert listed.any_second_fold.norm(3) == pytest.approx(listed.change(4, 2).norm(3))


def agrees(estimate, truth):
    return abs(estimate.value - truth) <= 4 * estimate.stderr + 2e-3 * truth


def test_sampled_laws_agree_with_exact_ones():
    """Ridge with no feature to use predicts the mean."""
    sampler = Sampler(Setting("coin", "mean", COIN, Ridge()), 6, 3, 10, 0)
    case = CrossValidated(Coin("mean", 0.3), 6, 3)
    for group in ("coefficients", "errors", "folds"):
        drawn, known = getattr(sampler, group)(400), getattr(case, group)
        for name, law in vars(drawn).items():
            if name in ("loss_variance", "interaction", "resampling"):
                assert agrees(law.mean(), getattr(known, name).mean().value), name
            elif name not in ("n", "k"):
                estimate, truth = law.size(2), getattr(known, name).size(2).value
                assert agrees(estimate, truth), name
                assert estimate.low <= truth <= estimate.high, name


class LateRows(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.mean_ = np.average(y, weights=np.arange(1, len(y) + 1) ** 2)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def test_unequal_folds_and_a_learner_that_minds_the_order():
    losses = squared_losses(lambda rows: LateRows().fit(None, rows).mean_)
    brute = Enumerated(losses, 0.3, blocks(2, 2, 1))
    variance, interaction, change = brute.ingredients()
    drawn = Sampler(Setting("coin", "late", COIN, LateRows()), 5, 3, 10, 0).coefficients(500)
    assert agrees(drawn.loss_variance.mean(), variance)
    assert agrees(drawn.interaction.mean(), interaction)
    assert agrees(drawn.mean_risk_change.size(2), brute.norm(change, 2))


def test_a_random_learner_keeps_one_seed():
    class Seeded(LateRows):
        def __init__(self, random_state=None):
            self.random_state = random_state

        def fit(self, X, y):
            self.mean_ = self.random_state / 2**31
            return self

    risks = Sampler(Setting("coin", "seeded", COIN, Seeded()), 6, 3, 10, 0).errors(10).risk
    assert np.ptp(risks.values) == 0


def bounds(setting, **changes):
    arguments = {"n": 40, "k": 5, "delta": 0.05, "draws": 10, "test_size": 100, "seed": 0}
    return tail_bounds.for_setting(setting, **arguments | changes)


@pytest.mark.parametrize("k", [2, 3, 5, 39, 40])
def test_both_bounds_for_any_k(k):
    found = bounds(Setting("g", "ridge", TwoGaussians(), RidgeClassifier()), k=k)
    assert found.equal_folds == (40 % k == 0)
    assert np.isnan(found.printed.value) == (k == 2)
    assert 0 < found.repaired.value < found.repaired.high


def test_the_upper_limit_allows_for_instability_that_no_draw_showed():
    constant = DummyClassifier(strategy="constant", constant=0)
    found = bounds(Setting("g", "constant", TwoGaussians(), constant))
    assert found.printed.value < 1e-6 < 1 < found.printed.high


@pytest.mark.parametrize(
    ("source", "changes", "message"),
    [
        (Linear(), {}, "a loss in"),
        (Table(np.zeros((99, 1)), np.arange(99) % 2, "classification"), {}, "independent rows"),
        (TwoGaussians(), {"k": 41}, "k must be"),
    ],
)
def test_bad_input(source, changes, message):
    with pytest.raises(ValueError, match=message):
        bounds(Setting("data", "ridge", source, RidgeClassifier()), **changes)
