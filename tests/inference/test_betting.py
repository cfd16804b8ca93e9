"""The theorem of docs/certificate-proof.md, by exact enumeration."""

from functools import cache
from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from sklearn.base import BaseEstimator, RegressorMixin

from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.inference.certificate import betting
from foldwise.inference.certificate.forward import forward

SIZE, BLOCKS = 5, 4
RISKS = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
# So few losses barely move the usual prior of the slope. Under a vague one, they decide who waits.
VAGUE = 10
RULES_OF_STAKES = [(0.025, betting.SLOPE_SPREAD), (0.3, betting.SLOPE_SPREAD), (0.6, VAGUE)]
unit_interval = st.floats(0, 1)


@cache
def tallies(tail, spread):
    """The tally for every count of errors in each block."""
    ends = SIZE * np.arange(1, BLOCKS + 2)
    with patch.object(betting, "SLOPE_SPREAD", spread):
        return {
            counts: betting.tally([1.0 * (np.arange(SIZE) < c) for c in counts], ends, tail)
            for counts in product(range(SIZE + 1), repeat=BLOCKS)
        }


def worst_mean(payoff, tail, spread=betting.SLOPE_SPREAD):
    """The largest mean of payoff(tally, risks) for a learner that picks each model's risk after
    seeing the earlier blocks' errors."""
    risks = np.stack(np.meshgrid(*[RISKS] * BLOCKS, indexing="ij"), axis=-1)
    values = np.array([payoff(each, risks) for each in tallies(tail, spread).values()], dtype=float)
    values = values.reshape((SIZE + 1,) * BLOCKS + (len(RISKS),) * BLOCKS)
    chances = stats.binom.pmf(np.arange(SIZE + 1)[:, None], SIZE, RISKS)
    for block in reversed(range(BLOCKS)):
        values = (np.moveaxis(values, block, -2) * chances).sum(axis=-2).max(axis=-1)
    return float(values)


def fails(side, tail):
    def payoff(tally, risks):
        low, _, high = betting.limits([tally], tail)
        risk = risks @ tally.weights / tally.weights.sum()
        return risk > high + 1e-12 if side == "upper" else risk < low - 1e-12

    return payoff


@pytest.mark.parametrize(("tail", "spread"), RULES_OF_STAKES)
@pytest.mark.parametrize("side", ["upper", "lower"])
def test_the_worst_learner_breaks_a_limit_at_most_as_often_as_allowed(side, tail, spread):
    assert 0 < worst_mean(fails(side, tail), tail, spread) <= tail


def test_the_enumeration_holds_stakes_that_wait_or_not_by_the_earlier_losses():
    falling, flat = (
        tallies(0.6, VAGUE)[counts].weights[2] for counts in [(5, 1, 0, 0), (1, 1, 0, 0)]
    )
    assert falling == pytest.approx(SIZE * betting.SMALLEST_STAKE)
    assert flat > SIZE / 2


def test_the_enumeration_refutes_a_margin_that_is_too_small():
    assert worst_mean(fails("upper", 0.025**0.25), 0.025) > 0.025


@pytest.mark.parametrize(("tail", "spread"), RULES_OF_STAKES)
def test_the_exponential_has_mean_just_under_one_for_the_worst_learner(tail, spread):
    upper = worst_mean(
        lambda tally, risks: np.exp(risks @ tally.weights - tally.upper), tail, spread
    )
    lower = worst_mean(
        lambda tally, risks: np.exp(tally.lower - risks @ tally.weights), tail, spread
    )
    assert 0.9 < upper <= 1
    assert 0.9 < lower <= 1


class CoinLearner(RegressorMixin, BaseEstimator):
    def __init__(self, rule):
        self.rule = rule

    def fit(self, X, y):
        self.prediction_ = self.rule(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.prediction_)


def refuses_one_class(y):
    if y.min() == y.max():
        raise ValueError("one class")
    return y[-1]


RULES = {
    "constant": lambda y: 0.0,
    "mean": np.mean,
    "parity": lambda y: y.sum() % 2,
    "refuses one class": refuses_one_class,
}


@pytest.mark.parametrize("units", [[0, 1, 2, 3, 4, 5], [0, 0, 0, 1, 2, 3]], ids=["rows", "groups"])
@pytest.mark.parametrize("rule", RULES)
def test_the_exponential_has_mean_at_most_one_over_every_sample_of_coins(rule, units):
    """Through the real plans, with two shuffles that share their rows."""
    units, p, repeats = np.array(units), 0.3, 2
    means = np.zeros(2)
    for coins in product([0.0, 1.0], repeat=units.max() + 1):
        chance = np.prod(np.where(coins, p, 1 - p))
        problem = make_problem(
            CoinLearner(RULES[rule]),
            np.zeros((6, 1)),
            np.array(coins)[units],
            Options(independent=True),
        )
        try:
            run = forward(problem, units, (0, 1), k=4, repeats=repeats, tail=0.4, seed=0)
        except ValueError:
            means += chance
            continue
        predictions = np.array([member.fitted.prediction_ for member in run.members])
        risk = run.weights @ (p * (1 - predictions) ** 2 + (1 - p) * predictions**2)
        staked = risk * sum(each.weights.sum() for each in run.tallies)
        upper = staked - sum(each.upper for each in run.tallies)
        lower = sum(each.lower for each in run.tallies) - staked
        means += chance * np.exp(np.array([upper, lower]) / repeats)
    assert (means <= 1).all()
    assert (means > 0.7).all()


@given(st.lists(unit_interval, min_size=1, max_size=5), st.floats(-0.99, 0.99), unit_interval)
def test_step_one_holds_for_any_law_of_the_loss(support, stake, guess):
    losses = np.array(support)
    assert np.exp(stake * losses.mean() - betting.terms(losses, stake, guess)).mean() <= 1 + 1e-12


@given(st.lists(unit_interval, min_size=4, max_size=40), st.integers(0, 3), st.floats(1e-9, 0.5))
def test_no_stake_depends_on_its_own_block_or_a_later_one(losses, first_changed, tail):
    ends = betting.block_ends(len(losses), 4)
    blocks = np.split(np.array(losses), ends[1:-1])
    changed = blocks[:first_changed] + [block / 2 for block in blocks[first_changed:]]
    before, after = (betting.tally(each, ends + 5, tail) for each in (blocks, changed))
    np.testing.assert_array_equal(
        before.weights[: first_changed + 1], after.weights[: first_changed + 1]
    )
    low, estimate, high = betting.limits([before], tail)
    assert 0 <= low <= estimate <= high <= 1


def on_curve(risk, n, scored=19):
    """The tally if each of 20 blocks shows its model's risk, and only so many have a model."""
    ends = betting.block_ends(n, 20)[1:]
    blocks = [1.0 * (np.arange(n // 20) < risk(end / n) * n / 20) for end in ends[:-1]]
    return betting.tally(blocks[:scored] + [None] * (19 - scored), ends, 0.025)


@pytest.mark.parametrize("n", [1000, 10_000])
@pytest.mark.parametrize(
    ("risk", "allowed"),
    [(lambda t: 0.2, 0), (lambda t: 0.5 * np.exp(-2 * t), 0.02), (lambda t: 0.1 / t**0.7, 0.02)],
    ids=["flat", "exponential", "power"],
)
def test_the_upper_limit_keeps_up_with_a_hold_outs(risk, allowed, n):
    errors = round(risk(0.8) * n / 5)
    holdout = stats.binomtest(errors, n // 5).proportion_ci(0.95).high
    assert betting.limits([on_curve(risk, n)], 0.025)[2] < holdout + allowed


def test_stakes_that_waited_for_fits_which_then_fail_give_the_whole_range():
    waited = on_curve(lambda t: 0.9 - t, 10_000, scored=5)
    assert 0 < waited.weights.sum() < 0.01
    assert betting.limits([waited], 0.025)[::2] == (0, 1)


@pytest.mark.parametrize("size", [5, 50, 5000])
def test_no_search_finds_better_stakes(size):
    risks, sizes = 0.1 - 0.1 * np.log(np.arange(1, 20) / 20), np.full(19, size)

    def limit(stakes):
        return (size * stakes @ (risks + stakes * 0.1 / 2) + np.log(40)) / (size * stakes.sum())

    allowed = [(betting.SMALLEST_STAKE, betting.LARGEST_STAKE)] * 19
    searched = optimize.minimize(limit, np.full(19, 0.1), bounds=allowed).fun
    assert limit(betting.best_stakes(risks, 0.1, sizes, 0.025)) <= searched + 1e-5


def test_a_shuffle_without_a_model_still_counts():
    ends = 100 + betting.block_ends(400, 4)
    scored = betting.tally(np.split(np.arange(400) % 2.0, 4), ends, 0.025)
    empty = betting.tally([None] * 4, ends, 0.025)
    assert betting.limits([scored, empty], 0.025) == pytest.approx(
        betting.limits([scored], 0.025**2)
    )


@pytest.mark.parametrize("spread", [0.5, 0.1])
def test_the_half_width_is_chernoffs_multiple_of_the_standard_error(spread):
    n = 100_000
    losses = 0.5 + spread * (-1.0) ** np.arange(n)
    ends = betting.block_ends(n, 100)
    tally = betting.tally(np.split(losses, 100), ends, 0.025, learning=False)
    low, _, high = betting.limits([tally], 0.025)
    assert (high - low) / 2 == pytest.approx(spread * np.sqrt(2 * np.log(40) / n), rel=0.02)
