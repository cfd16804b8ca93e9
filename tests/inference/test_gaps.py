import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from refitting import fixed_model
from scipy import stats

from foldwise import Predictions
from foldwise.inference.comparison import rank
from foldwise.inference.gaps import level_for_each_pair


def ranked(losses, level):
    """The comparison of models that no training row moves."""
    values = [fixed_model(row, 4) for row in losses]
    blank = Predictions(values[0].plan, {})
    return rank(dict.fromkeys(range(len(losses)), blank), values, level, 0)


@pytest.mark.parametrize("count", [3, 10, 50])
def test_independent_candidates_get_tukeys_critical_value(count):
    level = level_for_each_pair(np.eye(count), 0.9, np.random.default_rng(0))
    tukey = stats.studentized_range.ppf(0.9, count, np.inf) / np.sqrt(2)
    assert stats.norm.ppf((1 + level) / 2) == pytest.approx(tukey, abs=0.07)


def test_candidates_along_one_line_cost_as_much_as_two():
    influences = np.outer([1.0, -2.0, 1.0], np.arange(30))
    level = level_for_each_pair(influences, 0.9, np.random.default_rng(0))
    assert level == pytest.approx(0.9, abs=0.015)


def test_a_level_beyond_the_draws_gets_sidaks_bound():
    level = level_for_each_pair(np.eye(4), 0.9999, np.random.default_rng(0))
    assert level**6 == pytest.approx(0.9999, abs=1e-12)


def test_two_fixed_models_get_nearly_the_paired_t_interval():
    losses = np.random.default_rng(0).normal([[0], [0.2]], size=(2, 4000))
    ends = ranked(losses, 0.95).table.loc[1, ["gap_low", "gap_high"]]
    paired = stats.ttest_rel(losses[1], losses[0]).confidence_interval()
    assert ends.tolist() == pytest.approx(paired, abs=1e-3)


@given(st.integers(0, 99), st.integers(2, 6), st.sampled_from([1e-100, 3.0, 1e100]))
def test_the_unit_of_the_loss_changes_nothing_else(seed, count, unit):
    losses = np.random.default_rng(seed).exponential(1 + np.arange(count)[:, None], (count, 40))
    plain, scaled = (ranked(losses * factor, 0.9) for factor in (1, unit))
    assert plain.tied == scaled.tied
    np.testing.assert_allclose(plain.table.iloc[:, 1:] * unit, scaled.table.iloc[:, 1:], rtol=1e-6)
    assert scaled.selected.high == pytest.approx(plain.selected.high * unit, rel=1e-6, abs=0)


def test_a_fine_grid_gets_the_level_of_a_coarse_one_from_fewer_draws():
    def critical_value(count):
        angles = np.linspace(0, 1, count)
        influences = np.array([np.cos(angles), np.sin(angles)])
        return stats.norm.isf(
            (1 - level_for_each_pair(influences, 0.9, np.random.default_rng(0))) / 2
        )

    assert critical_value(1000) == pytest.approx(critical_value(50), abs=0.2)
