"""The claims of docs/repair.md, on arbitrary small learners."""

from functools import cache
from itertools import permutations

import numpy as np
import pytest
from enumeration import Enumerated, blocks
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from foldwise.replication.bounds import tail_bounds
from foldwise.replication.bounds.coins import Coin, CrossValidated
from foldwise.seeds import stream

EQUAL = [(1, 1, 1), (2, 2, 2), (1, 1, 1, 1)]
ANY = [*EQUAL, (2, 3), (2, 1, 2), (1, 1)]


@st.composite
def learners(draw, layouts, symmetric=False):
    """A random loss for every training set, from nearly constant to wholly unstable."""
    seed, sway = draw(st.integers(0, 10**6)), draw(st.sampled_from([0.01, 0.3, 1]))

    @cache
    def losses(rows):
        own = stream(seed, sorted(rows) if symmetric else rows).random(2)
        return (1 - sway) * np.array([0, 1]) + sway * own

    return Enumerated(losses, draw(st.floats(0.02, 0.98)), blocks(*draw(st.sampled_from(layouts))))


def norms(case, variables):
    def norm(q):
        each = np.array([case.norm(values, q) for values in variables])
        return each.max() if np.isinf(q) else np.mean(each**q) ** (1 / q)

    return np.vectorize(norm)


def second_fold_changes(case):
    return [case.error(i, *i) - case.error(i, *i, *j) for i, j in permutations(case.folds, 2)]


@given(learners(ANY))
def test_the_second_moment_bound_of_part_c(case):
    variance, interaction, change = case.ingredients()
    error = case.cv() - case.risk()
    assert case.mean((error - change) ** 2) <= variance / case.n + interaction + 1e-12
    bound = tail_bounds.part_c(case.n, variance, interaction, case.norm(change, 2), delta=1)
    assert case.norm(error, 2) <= bound + 1e-12


def test_the_interaction_is_needed_and_attained():
    """Under the loss (y xor the other row), the two held-out losses are always equal."""
    case = Enumerated(lambda rows: (rows[0], 1 - rows[0]), 0.5, blocks(1, 1))
    variance, interaction, change = case.ingredients()
    assert (variance / 2, interaction) == (0.125, 0.125)
    assert case.mean((case.cv() - case.risk() - change) ** 2) == 0.25


@given(learners(EQUAL), st.sampled_from([0.5, 0.1, 0.001]))
def test_each_part_fails_with_chance_at_most_delta(case, delta):
    variance, interaction, change = case.ingredients()
    rho = norms(case, [case.risk(*fold) - case.risk() for fold in case.folds])
    bounds = [
        tail_bounds.part_a(case.n // case.k, norms(case, [change]), delta),
        tail_bounds.part_b(
            case.n, case.k, variance, norms(case, second_fold_changes(case)), rho, delta
        ),
        tail_bounds.part_c(case.n, variance, interaction, case.norm(change, 2), delta),
    ]
    assert case.mean(np.abs(case.cv() - case.risk()) > min(bounds)) <= delta


@given(learners(EQUAL), st.sampled_from([2, 2.5, 4, 10]))
def test_steps_3_and_4_of_part_b(case, q):
    rows, factor = set(range(case.n)), 2 ** (1 - 2 / q) * np.sqrt(q - 1) + 1e-9
    errors = [(case.error(fold, *fold), rows - set(fold)) for fold in case.folds]
    third = np.mean([error - case.out(error, rest) for error, rest in errors], axis=0)
    beta = norms(case, second_fold_changes(case))(q)
    assert case.norm(third, q) <= factor * np.sqrt(case.k - 1) * beta
    rho = norms(case, [case.risk(*fold) - case.risk() for fold in case.folds])(q)
    assert case.norm(case.risk() - case.mean(case.risk()), q) <= factor * np.sqrt(case.k) * rho


@given(learners(EQUAL, symmetric=True))
def test_the_corollary(case):
    beta = case.norm(second_fold_changes(case)[0], 2)
    assert case.ingredients()[1] <= (1 - 1 / case.k) * beta**2 + 1e-12


@given(learners(EQUAL, symmetric=True), st.sampled_from([0.5, 1, 3]))
def test_lemma_2_repaired(case, q):
    cv, first = case.cv(), case.folds[0]
    without = [
        np.mean([case.error(j, *i, *j) for j in case.folds if j != i], axis=0) for i in case.folds
    ]
    beta = case.norm(second_fold_changes(case)[0], 4 * q)
    bound = tail_bounds.lemma_2_repaired(
        case.k, beta, case.norm(case.error(first, *first) - cv, 4 * q)
    )
    assert case.norm(sum((cv - z) ** 2 for z in without), 2 * q) <= bound + 1e-12


def test_the_formulas_on_plain_numbers():
    def flat(value):
        return lambda q: np.full(np.shape(q), value)

    log = np.log(80)
    assert tail_bounds.part_a(10, flat(0.01), 0.05) == pytest.approx(np.sqrt(log / 20) + 0.01)
    assert tail_bounds.part_b(100, 5, 0.25, flat(0), flat(0), 0.05) == pytest.approx(
        (log / 200) ** 0.5
    )
    best = min(2 ** (1 - 2 / q) * (q - 1) ** 0.5 * 40 ** (1 / q) for q in np.arange(2, 20, 0.01))
    expected = log / 300 + 0.02 + best * (2 * 0.01 + 5**0.5 * 0.02)
    found = tail_bounds.part_b(100, 5, 0, flat(0.01), flat(0.02), 0.05)
    assert found == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("n", "k", "near", "chance"), [(100, 5, 1, 0.744), (1000, 1000, 17, 0.227)]
)
def test_the_counterexample(n, k, near, chance):
    case = CrossValidated(Coin("constant", 0.3), n, k)
    bound = tail_bounds.theorem_4(case.coefficients, 0.05, np.array([1000.0])).value
    assert bound == pytest.approx(4 * np.log(80) / 1000)
    failure = (case.errors.cv - case.errors.risk).chance_beyond(bound).value
    inside = stats.binom.pmf(round(0.3 * n) + np.arange(-near, near + 1), n, 0.3).sum()
    assert failure == pytest.approx(1 - inside)
    assert round(failure, 3) == chance
