"""Trials and deletions, against closed forms and enumeration."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

from foldwise.cv.splits import leave_one_out
from foldwise.replication.studies.stability.run import notions
from foldwise.seeds import stream
from foldwise.simulation.datasets import Population, Table
from foldwise.simulation.datasets.synthetic import BernoulliMean, Linear, RandomLabels, TwoGaussians
from foldwise.simulation.estimates import effective_draws, norm
from foldwise.simulation.setting import Setting, trials
from foldwise.simulation.trial import draw_deletions


@pytest.mark.parametrize("estimator", [RidgeClassifier(), KNeighborsClassifier()])
def test_risk_is_that_of_the_model_trained_on_all_rows(estimator):
    source = TwoGaussians()
    [trial] = trials(Setting("a", "b", source, estimator), 20, 20_000, 1, "test", [0])
    risk, _ = trial.fit([leave_one_out(20)])
    model = estimator.fit(trial.sample.X[:20], trial.sample.y[:20])
    error = 1 - model.score(*source.sample(20_000, np.random.default_rng(0)))
    assert risk.value == pytest.approx(error, abs=0.012)


TEN_COINS = Population(np.zeros((10, 1)), np.repeat([1.0, 0.0], [3, 7]), "regression")


def beta_of_mean(n, m, q, p=0.3):
    """Definition 1 for the sample mean, summed over every sample and fresh fold."""
    rows = np.array(list(product([0, 1], repeat=n + m)))
    sample, fold = rows[:, :n], rows[:, n:]
    full, fewer = sample.mean(1, keepdims=True), sample[:, m:].mean(1, keepdims=True)
    change = ((fold - full) ** 2 - (fold - fewer) ** 2).mean(1)
    return (np.where(rows, p, 1 - p).prod(1) @ np.abs(change) ** q) ** (1 / q)


def assert_near(estimate, truth, precision):
    assert abs(estimate.value - truth) < 3.5 * estimate.stderr
    assert estimate.stderr < precision * truth


def test_the_enumeration_gives_the_known_value():
    assert beta_of_mean(6, 2, 2) == pytest.approx(0.101838993, abs=1e-9)


@pytest.mark.parametrize("coins", [BernoulliMean(0.3), TEN_COINS], ids=["sampled", "population"])
def test_the_mean_matches_enumeration_at_every_order(coins):
    changes = draw_deletions(
        DummyRegressor(), coins, 6, 2, draws=500, drops=3, test_size=100, rng=stream(0, "mean")
    ).changes
    for q in (1, 1.5, 2, 4):
        assert_near(norm(changes, q), beta_of_mean(6, 2, q), 0.04)


def test_a_constant_learner_is_perfectly_stable():
    zero = DummyRegressor(strategy="constant", constant=0)
    assert not draw_deletions(zero, BernoulliMean(), 6, 2, draws=5, rng=stream(0)).changes.any()


def test_one_nearest_neighbour_matches_its_closed_form():
    n, p = 20, 0.3
    effort = {"draws": 200, "drops": n, "test_size": 100, "rng": stream(0, "1-NN")}
    changes = draw_deletions(KNeighborsClassifier(1), RandomLabels(2, p), n, 1, **effort).changes
    for q in (1, 2, 8):
        assert_near(norm(changes, q), (2 * p * (1 - p) / n) ** (1 / q), 0.04)


def test_standard_errors_match_the_spread_though_drops_share_a_sample():
    changes = draw_deletions(
        Ridge(), Linear(2), 12, 1, draws=1500, drops=12, test_size=20, rng=stream(0, "spread")
    ).changes
    batches = [norm(batch, 1) for batch in np.split(changes, 60)]
    stated = np.sqrt(np.mean([batch.stderr**2 for batch in batches]))
    assert stated == pytest.approx(np.std([batch.value for batch in batches], ddof=1), rel=0.25)


def test_notions_of_one_nearest_neighbour_match_their_closed_forms():
    n = 20
    effort = {"draws": 200, "drops": n, "test_size": 100, "rng": stream(0, "notions")}
    found = notions(
        draw_deletions(KNeighborsClassifier(1), RandomLabels(2), n, leave_one_out=True, **effort),
        1e-6,
    )
    assert_near(found["hypothesis"], 0.5 / n, 0.04)
    assert_near(found["pointwise"], 0.5, 0.04)
    assert_near(found["loo_error"], 0.5, 0.04)
    assert found["error_probability"].value < found["hypothesis_probability"].value
    assert found["overestimate"].value == 0 < found["overestimate"].stderr
    assert found["uniform"].value == 1
    assert np.isnan(found["uniform"].stderr)


def test_notions_of_the_mean_match_enumeration():
    n, p = 4, 0.3
    samples = np.array(list(product([0, 1], repeat=n)))
    chances = np.where(samples, p, 1 - p).prod(1)
    risk_change = np.abs((samples.mean(1) - p) ** 2 - (samples[:, 1:].mean(1) - p) ** 2)
    effort = {"draws": 400, "drops": n, "rng": stream(0, "mean notions")}
    found = notions(
        draw_deletions(DummyRegressor(), TEN_COINS, n, leave_one_out=True, **effort), tolerance=0.05
    )
    assert_near(found["hypothesis"], beta_of_mean(n, 1, 1), 0.05)
    assert_near(found["error_probability"], chances @ (risk_change >= 0.05), 0.1)
    assert found["error"].value == pytest.approx(risk_change.max())
    assert found["uniform"].value == pytest.approx(1 - 0.75**2)


def test_impossible_sizes_are_refused():
    with pytest.raises(ValueError, match="m must be from 1 to"):
        draw_deletions(DummyRegressor(), BernoulliMean(), 6, 6, draws=2, rng=stream(0))
    table = Table(TEN_COINS.X, TEN_COINS.y, "regression")
    with pytest.raises(ValueError, match="too few rows for a fresh fold"):
        draw_deletions(DummyRegressor(), table, 8, 3, draws=2, rng=stream(0))


@given(arrays(float, (5, 3), elements=st.floats(-1e100, 1e100)), st.floats(1, 50), st.floats(0, 50))
def test_norms_grow_with_the_order_and_never_overflow(values, q, more):
    low, high = norm(values, q).value, norm(values, q + more).value
    assert low <= high * (1 + 1e-9) + 1e-300
    assert high <= np.abs(values).max() * (1 + 1e-9)


def test_effective_draws_counts_the_draws_that_carry_a_moment():
    values = np.array([1.0, 1.0, 1.0, 2.0, 2.0, 0.0])
    assert effective_draws(values, 1) == pytest.approx(49 / 11)
    assert effective_draws(values, 60) == pytest.approx(2)
