import math
from itertools import permutations
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from foldwise.seeds import stream
from foldwise.simulation.datasets.synthetic import Linear, RandomLabels, TwoGaussians
from foldwise.simulation.trial import draw_deletions

X, Y = Linear().sample(60, stream(0, "rows"))


class Spy(RegressorMixin, BaseEstimator):
    """Records the first column of the rows that each fit trained on and predicted."""

    fits: ClassVar[list] = []

    def fit(self, X, y):
        self.trained_ = set(X[:, 0])
        return self

    def predict(self, X):
        Spy.fits.append((self.trained_, set(X[:, 0])))
        return np.full(len(X), float(len(self.trained_)))


def assert_calibrated(results, truth):
    errors = np.array([result.beta - truth for result in results])
    stderrs = np.array([result.stderr for result in results])
    # The jackknife counts the noise of single entries twice, so it may be √2 too wide.
    assert 0.75 < np.sqrt(np.mean(stderrs**2) / np.mean(errors**2)) < 1.25 * math.sqrt(2)
    assert np.mean(np.abs(errors) < 2 * stderrs) >= 0.8
    assert abs(errors.mean()) < 0.1 * truth
    assert np.mean([result.low <= truth <= result.high for result in results]) >= 0.9
    assert np.median([result.high for result in results]) < 2.5 * truth


def test_ten_rows_give_the_mean_over_all_pairs_of_plain_refits():
    def loss(test, *dropped):
        train = np.delete(np.arange(10), [test, *dropped])
        return (Ridge().fit(X[train], Y[train]).predict(X[[test]])[0] - Y[test]) ** 2

    changes = np.array([loss(i) - loss(i, j) for i, j in permutations(range(10), 2)])
    result = fw.stability(Ridge(), X[:10], Y[:10], q=3)
    assert result.n == 9
    assert result.beta == pytest.approx(np.mean(np.abs(changes) ** 3) ** (1 / 3))
    assert result.n_fits == 100


def test_calibrated_for_one_nearest_neighbour():
    rng, labels = stream(0, "1-NN"), RandomLabels(2, 0.3)
    results = [fw.stability(KNeighborsClassifier(1), *labels.sample(50, rng)) for _ in range(60)]
    assert_calibrated(results, math.sqrt(2 * 0.3 * 0.7 / results[0].n))


@pytest.mark.parametrize("m", [1, 5])
@pytest.mark.slow
def test_calibrated_for_the_gaussian_mean(m):
    """Ridge on a constant feature predicts the mean."""
    rng, n = stream(0, "mean", m), 45
    results = [
        fw.stability(Ridge(), np.zeros((50, 1)), rng.normal(size=50), m=m, max_fits=300)
        for _ in range(60)
    ]
    # The change is a·b, with a the shift in the mean and b the sum of both residuals of the fold.
    shift = 1 / (n - m) - 1 / n
    residuals = 4 / m + 3 / n + 1 / (n - m)
    assert {result.n for result in results} == {n}
    assert_calibrated(results, math.sqrt(shift * residuals + 2 * shift**2))


@pytest.mark.slow
def test_calibrated_for_a_tree_whose_stability_depends_on_the_sample():
    rng, tree = stream(0, "tree"), DecisionTreeClassifier()
    results = [
        fw.stability(tree, *TwoGaussians().sample(100, rng), random_state=state)
        for state in range(60)
    ]
    truth = draw_deletions(tree, TwoGaussians(), 90, 1, draws=300, drops=20, test_size=50, rng=rng)
    assert_calibrated(results, np.sqrt(np.mean(truth.changes**2)))


def test_a_model_that_needs_more_than_half_of_the_rows_gets_a_warning():
    with pytest.warns(UserWarning, match="stderr may be too small.*n_neighbors"):
        result = fw.stability(KNeighborsRegressor(40), X, Y, max_fits=150)
    assert result.beta > 0


def test_more_fits_cannot_remove_the_error_of_having_one_data_set():
    few, many = (fw.stability(Ridge(), X, Y, max_fits=fits) for fits in (550, 20_000))
    assert many.n_fits > 10 * few.n_fits
    assert many.stderr > few.stderr / 2


def test_no_change_seen_is_no_proof_of_stability():
    y = np.arange(200) < 20
    result = fw.stability(DummyClassifier(), np.zeros((200, 1)), y, q=1, max_fits=100)
    assert result.beta == 0
    assert 2 * result.stderr == pytest.approx(0.5 / 90**0.5)
    assert (result.low, result.high) == pytest.approx((0, 0.5 / 90**0.5))
    assert "changed no loss" in str(result) and "at most 0.053" in str(result)


def test_the_interval_covers_where_most_samples_show_no_change():
    """A flip needs the dropped row to be the nearest, and of another class than the next."""
    rng, labels = stream(0, "rare"), RandomLabels(2, 0.01)
    results = [fw.stability(KNeighborsClassifier(1), *labels.sample(50, rng)) for _ in range(40)]
    truth = math.sqrt(2 * 0.01 * 0.99 / 45)
    assert 10 < sum(result.beta == 0 for result in results) < 35
    assert np.mean([result.low <= truth <= result.high for result in results]) >= 0.9


def test_a_higher_level_gives_a_wider_interval():
    narrow, wide = (fw.stability(Ridge(), X, Y, level=level) for level in (0.8, 0.99))
    assert 0 < wide.low < narrow.low < narrow.beta == wide.beta < narrow.high < wide.high
    assert f"99% interval {wide.low:.2g} to {wide.high:.2g}" in str(wide)


@pytest.mark.parametrize(
    ("rows", "arguments"),
    [(997, {}), (1003, {"m": 3}), (600, {"groups": np.arange(600) ** 2 // 9000})],
)
def test_a_fast_engine_deletes_every_row(rows, arguments):
    data = Linear().sample(rows, stream(0, "many"))
    assert fw.stability(Ridge(), *data, **arguments).rows_deleted == rows
    small = {"max_fits": 100, **arguments}
    assert fw.stability(Ridge(), *data, every_row=True, **small).rows_deleted == rows
    assert fw.stability(Ridge(), *data, **small).n_fits <= 100


def test_refitting_keeps_its_budget_even_if_asked_for_every_row():
    result = fw.stability(Spy(), X, Y, max_fits=30, every_row=True)
    assert result.n_fits <= 30 and result.rows_deleted < len(Y)


@settings(max_examples=15)
@given(st.integers(3, 40), st.integers(1, 13), st.integers(9, 150))
def test_fits_are_bounded_and_of_the_stated_size(rows, m, max_fits):
    m = min(m, rows // 3)
    Spy.fits.clear()
    result = fw.stability(Spy(), np.arange(rows)[:, None], Y[:rows], m=m, max_fits=max_fits)
    assert len(Spy.fits) == result.n_fits <= max_fits
    sizes = {len(trained) for trained, _ in Spy.fits}
    assert sizes - {rows // 2, rows // 2 - m} <= {result.n, result.n - m} <= sizes
    assert not any(trained & fresh for trained, fresh in Spy.fits)


def test_fresh_rows_come_from_unseen_groups():
    groups = np.repeat(np.arange(6), [5, 5, 10, 10, 10, 20])
    Spy.fits.clear()
    result = fw.stability(Spy(), groups[:, None], Y, m=2, groups=groups, max_fits=150)
    assert result.n == 50
    assert not any(trained & fresh for trained, fresh in Spy.fits)


def test_copied_rows_in_a_group_do_not_shrink_the_error():
    copies = np.repeat(np.arange(60), 10)
    grouped, naive = (
        fw.stability(
            Ridge(), X[copies], Y[copies], q=1, groups=groups, max_fits=5000, independent=True
        )
        for groups in (copies, None)
    )
    assert grouped.stderr / grouped.beta > 2 * naive.stderr / naive.beta


def test_every_form_of_input_gives_the_same_result():
    frame = pd.DataFrame(X, columns=list("abcde"), index=np.arange(60)[::-1])
    by_name = make_pipeline(make_column_transformer(("passthrough", list("abcde"))), Ridge())
    plain = fw.stability(Ridge(), X, Y, max_fits=16)
    assert fw.stability(by_name, frame, Y, max_fits=16).beta == pytest.approx(plain.beta)
    as_sparse = fw.stability(Ridge(tol=1e-12), sparse.csr_array(X), Y, max_fits=16)
    assert as_sparse.beta == pytest.approx(plain.beta)
    assert fw.stability(Ridge(), X, Y, max_fits=16) == plain
    assert fw.stability(Ridge(), X, Y, max_fits=16, random_state=1) != plain


def test_beta_has_the_units_of_the_loss_at_any_order():
    small, large = (fw.stability(Ridge(), X, Y * scale, q=200) for scale in (1, 1e50))
    assert (large.beta, large.stderr) == pytest.approx((1e100 * small.beta, 1e100 * small.stderr))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"m": 0}, ValueError, "m must be at least 1"),
        ({"m": 1.5}, TypeError, "m must be an integer"),
        ({"m": 21}, ValueError, "needs at least 63 rows"),
        ({"q": 0.5}, ValueError, "q must be finite and at least 1"),
        ({"q": math.inf}, ValueError, "q must be finite"),
        ({"q": math.nan}, ValueError, "q must be finite"),
        ({"q": "2"}, TypeError, "q must be a number"),
        ({"level": 95}, ValueError, "level must lie between 0 and 1"),
        ({"max_fits": 8}, ValueError, "max_fits must be at least 9"),
        ({"groups": np.arange(60) % 2}, ValueError, "groups do not fill 3 blocks"),
        ({"scoring": "r2"}, ValueError, "no mean of such a loss"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        fw.stability(DummyRegressor(), X, Y, **arguments)
