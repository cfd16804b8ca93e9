import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn.linear_model import Ridge, RidgeClassifier

from foldwise.display.theme import theme
from foldwise.replication.bounds import printed, tail_bounds
from foldwise.replication.bounds.coins import Coin
from foldwise.replication.bounds.laws import Law
from foldwise.replication.bounds.listed import Listed
from foldwise.replication.studies.theorems_abou_moustafa import (
    on_coins,
    on_learners,
    rates,
    results,
    statements,
)
from foldwise.replication.studies.verdicts import outcomes_by_statement
from foldwise.replication.verdicts import decide, judge
from foldwise.seeds import stream
from foldwise.simulation.datasets.synthetic import TwoGaussians
from foldwise.simulation.findings import DOUBT
from foldwise.simulation.setting import Setting

RIDGE = Setting("two_gaussians", "ridge", TwoGaussians(), RidgeClassifier())


def run_coins(coins, sizes, **options):
    return on_coins.run(coins=coins, sizes=sizes, deltas=[0.05, 1e-4], draws=100, seed=0, **options)


def verdicts_of(checks):
    return decide(checks).set_index("statement")["verdict"]


@pytest.fixture(scope="module")
def coins():
    rules = [("constant", 0), ("mean", 0), ("mean", 1), ("mean", 100), ("mean_near_half", 0)]
    coins = [*((rule, 0.3, penalty) for rule, penalty in rules), ("vote", 0.1, 0)]
    return run_coins(coins, [(6, 3), (20, 2), (60, 3), (400, 400)])


@pytest.fixture(scope="module")
def fitted():
    sizes = {"sizes": [50, 400], "fold_sizes": [4, 32], "tail_sizes": [100, 10_000]}
    return rates.run(**sizes, delta=0.05, ridge_draws=100, tail_draws=2000, seed=0)


@pytest.fixture(scope="module")
def learners():
    draws = {"error_draws": 100, "stability_draws": 40, "fold_draws": 40}
    options = {"sizes": [(60, 2), (60, 5)], "deltas": [0.05], "population": 200, "loss_cap": 1}
    return on_learners.run(RIDGE, **options, **draws, seed=0)


def test_verdicts_on_coins(coins):
    assert (judge(coins)["basis"] == "exact").all()
    found = verdicts_of(coins)
    assert set(found[found != "holds"].index) == set(found[found == "refuted"].index)
    assert set(found[found == "refuted"].index) == {
        *(
            "Kale et al.",
            "Lemma 1, Chernoff step",
            "Corollary 3, literal",
            "Theorem 4, admissible a",
        ),
        *("Lemma 2", "Equation 10", "Corollary 2", "Lemma 3"),
        *("Lemma 4", "Corollary 3", "Lemma 5", "Theorem 4"),
    }


def test_every_counterexample_meets_every_statement_whose_assumptions_it_has(coins):
    def checked(learner):
        return set(coins.loc[coins["learner"] == learner, "statement"])

    everything = checked("mean") - {"Theorem 4, admissible a"}
    symmetric = set(coins.loc[coins["assumptions"].str.contains("a symmetric"), "statement"])
    assert checked("vote") >= everything == checked("nearest_neighbour")
    assert checked("last_row") == everything - symmetric
    assert "Theorem 4 repaired" in checked("last_row")


def test_the_error_of_the_last_row_is_that_of_a_list_of_samples_and_has_a_limit():
    listed = Listed(on_coins.OTHERS["last_row"], 0.1, 9, 3)
    drawn = rates.last_row_error(0.1, 9, 3, 20_000, stream(0)).size(2)
    assert listed.coefficients.drop_second_fold.norm(2) == 0
    exact = (listed.errors.cv - listed.errors.risk).norm(2)
    assert drawn.value == pytest.approx(exact, abs=4 * drawn.stderr)
    limit = rates.last_row_error(0.1, 10**7, 10, 2000, stream(0)).tail(0.05)
    assert limit.value == pytest.approx((1 - 2 * 0.1) / 10, abs=1e-3)


def test_the_sample_mean_breaks_equation_10(coins):
    rows = coins.query("statement == 'Equation 10' and learner == 'mean' and n == 6")
    row = rows[rows["penalty"].isna()].iloc[0]
    assert row["left"] / row["right"] == pytest.approx(1.146, abs=5e-4)


def test_theorem_4_fails_for_a_learner_that_is_not_constant(coins):
    assert verdicts_of(coins[coins["penalty"] == 100])["Theorem 4"] == "refuted"
    assert verdicts_of(coins[coins["penalty"] == 1])["Theorem 4"] != "refuted"


def test_the_counterexample_meets_every_condition_and_fails_as_a_binomial_sum_says(coins):
    row = coins.query("statement == 'Theorem 4, admissible a' and penalty == 100 and n == 4000")
    row, n = row.query("delta == 0.05").iloc[0], 4000
    assert row["a"] * row["largest_deletion"] <= 1 and row["largest_deletion"] >= 0.9 / n
    ones = np.arange(n + 1)
    without_one, without_zero, full = (
        (ones - 1) / (n - 1) / 101,
        ones / (n - 1) / 101,
        ones / n / 101,
    )
    loo = (ones * (1 - without_one) ** 2 + (n - ones) * without_zero**2) / n
    error = np.abs(loo - (0.3 * (1 - full) ** 2 + 0.7 * full**2))
    assert row["failure"] == pytest.approx(binom.pmf(ones, n, 0.3) @ (error > row["right"]))
    assert row["failure"] == pytest.approx(0.44, abs=0.005)


def test_ridge_on_counts_is_ridge_on_the_rows_counted():
    counts = stream(0).integers(5, size=16)
    rows = np.repeat(np.arange(16), counts)
    model = rates.MeanLossRidge(0.1).fit(rates.COUNTED_X[rows], rates.COUNTED_Y[rows])
    expected = model.predict(rates.COUNTED_X)
    assert rates.counted_predictions(0.1, counts[None])[0] == pytest.approx(expected)


def test_the_repair_shrunk_on_purpose_is_refuted(monkeypatch):
    def verdict():
        return verdicts_of(run_coins([("mean", 0.3, 0)], [(60, 3)]))["Theorem 4 repaired"]

    assert verdict() == "holds"
    part_c = tail_bounds.part_c
    monkeypatch.setattr(tail_bounds, "part_c", lambda *arguments: part_c(*arguments) / 3)
    assert verdict() == "refuted"


def test_a_real_learner_refutes_nothing(learners):
    found = verdicts_of(learners)
    assert found["Theorem 4"] == "vacuous"
    assert found["Theorem 4 repaired"] == found["Lemma 6"] == "holds"
    assert "refuted" not in set(found)


def test_rates(fitted):
    found = verdicts_of(fitted)
    assert found["Section 3 rate for the mean"] == found["Section 6 rate for the mean"] == "holds"
    assert found["Section 3 rate for the mean, attained"] == "refuted"
    assert found["Section 6 rate for the mean, literal"] == "refuted"
    assert found.filter(like="consistency").to_dict() == {
        "Section 5 consistency, fixed k": "refuted",
        "Section 5 consistency, fixed k, symmetric": "holds",
        "Section 5 consistency, k = n": "holds",
    }
    assert found["Section 5 ridge, λ = 0.001, small folds"] == "refuted"
    assert found["Section 5 ridge, λ = 0.001"] == "holds"
    assert "refuted" not in (found["Section 5 ridge, λ = 1"], found["Celisse and Guedj"])
    tails = fitted[fitted["statement"] == "Section 6 rate for the mean"]
    assert list(tails["fitted_exponent"]) == pytest.approx([-0.5, -1, -0.5, -1], abs=0.08)


def test_the_beta_of_the_mean_hardly_grows_with_m():
    scaled = [300 * Coin("mean", 0.3).change(300, m).size(2).value for m in (1, 60)]
    assert scaled == pytest.approx([0.42, 0.52], abs=0.006)


@given(st.floats(1e-6, 1), st.floats(1e-200, 1))
def test_the_envelope_holds_at_every_integer(size, chance):
    """A rare large change decides the fit at a high q."""
    law = Law(np.array([1e-3 * size, size]), np.array([1 - chance, chance]))
    fit = printed.Term.of(10, law.norm).fit
    q = np.append(np.arange(1, 400), [2500, 10**6])
    envelope = np.maximum(np.sqrt(np.outer(fit.u, q)), np.outer(fit.w, q))
    assert (printed.deletion_bound(10, law.norm, q) <= envelope * (1 + 1e-9)).all()


def test_theorem_4_and_lemma_3_are_as_printed():
    first = printed.Term(0.01, printed.Envelope(np.array([0.002]), np.array([0.03])))
    second = printed.Term(0.02, printed.Envelope(np.array([0.004]), np.array([0.05])))
    pi = 2 * np.sqrt([0.01 + 8.8 * 0.002 + 4.28 * 0.03**2, 0.02 + 8.8 * 0.004 + 4.28 * 0.05**2])
    at_two = 2 * (0.06 + 0.1 + 1) * np.log(40) + 0.07 + pi.sum() * np.log(40) ** 0.5
    assert printed.theorem_4(first, second, 0.07, 0.1, np.array([2]))[0] == pytest.approx(at_two)
    assert printed.theorem_4(first, second, 0.07, 0.1)[0] < at_two
    lemma = 4 / 3 * (1.46 * 0.06 + 0.5) * np.log(20) + pi[0] * np.log(20) ** 0.5
    assert printed.lemma_3(first, 0.1, np.array([2])) == pytest.approx(lemma)


@given(st.floats(1e-3, 10), st.floats(0, 10))
def test_the_bound_of_theorem_3_that_we_check_implies_its_other_two(v, c):
    q = np.arange(1, 30)
    bounds = printed.theorem_3(v, c, q)
    assert bounds[0] == pytest.approx((8 * v + 32 * c**2) ** 0.5)
    assert (bounds <= np.maximum(np.sqrt(16.8 * q * v), 9.6 * q * c)).all()


def test_sub_gamma_parameters_of_a_coin():
    """Kearns and Saul's constant is the best sub-Gaussian variance of a coin."""
    law = Law(np.array([0.0, 1.0]), np.array([0.9, 0.1]))
    factors = statements.variance_factor(law, np.array([0, 1]))
    assert factors == pytest.approx([0.8 / (2 * np.log(9)), 0.09], rel=1e-3)
    tail = max(0.9**2 / (2 * np.log(10)), 0.1**2 / (2 * np.log(1 / 0.9)))
    assert statements.tail_variance_factor(law, np.zeros(1)) == pytest.approx([tail])


def test_mean_loss_ridge_is_scikit_learns():
    X, y = rates.BoundedLinear().sample(30, stream(0, "ridge"))
    expected = Ridge(alpha=30 * 0.2, fit_intercept=False).fit(X, y).predict(X)
    assert rates.MeanLossRidge(0.2).fit(X, y).predict(X) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("coins", "sizes", "message"),
    [
        ([("median", 0.3, 0)], [(6, 3)], "unknown rule"),
        ([("mean", 0.3, 0)], [(7, 3)], "divide"),
        ([("mean", 0.3, 0)], [(10_000, 2)], "at most"),
    ],
)
def test_bad_options(coins, sizes, message):
    with pytest.raises(ValueError, match=message):
        on_coins.check(coins=coins, sizes=sizes)


def test_figures_and_passages_follow_the_tables(coins, learners, fitted):
    checks = pd.concat([coins, learners, fitted])
    verdicts = decide(checks)
    assert len(outcomes_by_statement(verdicts, judge(checks))) == len(verdicts)
    with theme():
        captions = [
            results.three_terms(results.step_rows(coins, learners)).caption,
            results.tail_bounds(results.bound_rows(learners)).caption,
            results.counterexamples(results.counterexample_rows(coins, fitted)).caption,
        ]
    passages = results.findings(verdicts, coins, learners, fitted).passages
    assert [text for text in [*captions, *passages.values()] if DOUBT in text] == []
    passages = results.findings(verdicts.assign(verdict="holds"), coins, learners, fitted).passages
    assert DOUBT in passages["theorems_summary"] and DOUBT in passages["theorems_consistency"]
