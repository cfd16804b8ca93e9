"""Monte Carlo estimates, their standard errors and their limits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from foldwise.replication.bounds.laws import Law, functional, rounded_up
from foldwise.seeds import stream
from foldwise.simulation import estimates
from foldwise.simulation.estimates import LIMIT_ERROR


@pytest.mark.parametrize("p", [0.001, 0.05, 0.5])
def test_limits_err_no_more_than_stated(p):
    """Summed exactly over every sample of 60 flips."""
    ones = np.arange(61)
    samples, mass = ones[:, None] > np.arange(60), stats.binom.pmf(ones, 60, p)
    methods = [
        (lambda draws: estimates.mean(draws, (0, 1)), p),
        (lambda draws: estimates.variance(draws, 1), p * (1 - p)),
        (lambda draws: Law(draws).size(8), p**0.125),
    ]
    for method, truth in methods:
        found = [method(draws.astype(float)) for draws in samples]
        assert mass @ [estimate.low > truth for estimate in found] <= LIMIT_ERROR
        assert mass @ [estimate.high < truth for estimate in found] <= LIMIT_ERROR


def test_the_limits_of_a_quantile_are_the_right_order_statistics():
    found = estimates.quantile(np.arange(1, 1001), 0.95)
    assert found.value == 950
    # The r-th of n uniform draws is Beta(r, n + 1 − r).
    assert stats.beta.sf(0.95, found.low, 1001 - found.low) <= LIMIT_ERROR
    assert stats.beta.cdf(0.95, found.high, 1001 - found.high) <= LIMIT_ERROR
    assert found.high - found.low < 70
    assert estimates.quantile(np.arange(20), 0.95).high == np.inf


@pytest.mark.parametrize(
    "method",
    [
        lambda draws: estimates.quantile(draws, 0.95),
        lambda draws: estimates.variance(draws),
        lambda draws: Law(draws).size(2),
        lambda draws: functional(lambda law: float(law.norm(4)), Law(draws)),
    ],
)
def test_standard_errors_are_calibrated(method):
    found = [method(draws) for draws in stream(0, "calibration").beta(2, 5, (300, 500))]
    spread = np.std([estimate.value for estimate in found])
    assert np.mean([estimate.stderr for estimate in found]) == pytest.approx(spread, rel=0.15)


def test_the_tail_of_an_exact_law():
    law = Law(np.array([0.1, -0.2, 0.2, 0.9]), np.array([0.5, 0.2, 0.25, 0.05]))
    assert [law.tail(delta).value for delta in (0.5, 0.49, 0.05, 0.049)] == [0.1, 0.2, 0.2, 0.9]
    assert law.chance_beyond(0.2).value == pytest.approx(0.05)


@given(st.floats(-1, 1, allow_subnormal=False))
def test_rounding_never_lowers_a_magnitude(value):
    assert abs(value) * (1 - 1e-12) <= rounded_up(np.array(value)) <= abs(value) * 1.0011


@pytest.mark.parametrize(
    "measure",
    [
        lambda a, b: estimates.root_mean_square(a),
        lambda a, b: estimates.root_ratio((a + b) ** 2, a**2),
        lambda a, b: estimates.quantile(a, 0.95),
    ],
)
def test_standard_errors_match_the_spread_over_fresh_draws(measure):
    draws = np.random.default_rng(0).normal(size=(500, 2, 600))
    found = [measure(*both) for both in draws]
    values, stderrs = np.transpose([(each.value, each.stderr) for each in found])
    assert stderrs.mean() == pytest.approx(values.std(), rel=0.12)
