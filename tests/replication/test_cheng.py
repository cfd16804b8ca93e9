from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

from foldwise.replication.statement import Statement
from foldwise.replication.studies.theorems_cheng import (
    classifiers,
    exact,
    labels,
    results,
    sgd,
    statements,
    svm,
    trees,
    vc_classes,
)
from foldwise.replication.verdicts import decide
from foldwise.seeds import stream
from foldwise.simulation.datasets import Table
from foldwise.simulation.datasets.synthetic import Linear, TwoGaussians
from foldwise.simulation.setting import Setting

RIDGE = Setting("two_gaussians", "ridge", TwoGaussians(), RidgeClassifier())
TREE = Setting("two_gaussians", "tree", TwoGaussians(), DecisionTreeClassifier())
COMMON = {"deltas": [0.05, 0.5], "seed": 0}
EFFORT = {"draws": 30, "drops": 5, "test_size": 200}
MODULES = [statements, classifiers, exact, labels, sgd, svm, trees, vc_classes]
REFUTED = {
    "Theorem 7",
    "Theorem 9a",
    "Theorem 9a, any row",
    "Section 3.2 0-1 loss",
    "Section 5 ramp loss, literal",
    "Section 5 k-NN",
    "Section 5 SVM, free intercept",
    "Section 5 SVM, rescaled C",
    "Theorem 11",
    "Theorem 11, one seed",
}


def run_vc():
    return vc_classes.run(threshold_sizes=[30, 300], cell_sizes=[30, 10**6], draws=300, **COMMON)


def run_exact():
    sizes = {"sizes": [10, 1000], "neighbour_sizes": [4, 8]}
    return exact.run(**sizes, penalties=[0, 100], deltas=[0.05, 0.5])


@pytest.fixture(scope="module")
def table():
    tails = {"tail_sizes": [20], "tail_penalties": [2], "draws": 10}
    parts = [
        classifiers.run(RIDGE, sizes=[25, 200], **EFFORT, **COMMON),
        run_vc(),
        run_exact(),
        svm.run(sizes=[20, 100], penalties=[1], searches=1, **tails, **COMMON),
        sgd.run(sizes=[20, 100], steps=[10], step_sizes=[0.1], draws=300, seed=0),
        trees.run(TREE, sizes=[20, 80], **EFFORT, seed=0),
        labels.run(sizes=[20, 40], neighbours=[1], m=30, **EFFORT, seed=0),
    ]
    return pd.concat(parts, ignore_index=True)


def test_every_statement_gets_a_verdict_and_just_the_false_ones_are_refuted(table):
    verdicts = decide(table).set_index("statement")["verdict"]
    declared = {s.label for m in MODULES for s in vars(m).values() if isinstance(s, Statement)}
    assert set(verdicts.index) == declared
    assert set(verdicts.index[verdicts == "refuted"]) == REFUTED
    assert verdicts[vc_classes.NO_HOPE.label] == "mixed"
    unsettled = {trees.TREES.label, vc_classes.THEOREM_5_RATE.label}
    unsettled |= {vc_classes.NO_HOPE.label, labels.RANDOM_LABELS.label}
    assert set(verdicts.drop([*REFUTED, *unsettled])) == {"holds"}


@pytest.mark.parametrize(
    ("function", "factor", "statement", "run"),
    [
        ("theorem_2", 0.1, "Theorem 2", run_vc),
        ("theorem_3", 0.01, "Theorem 3", run_vc),
        ("theorem_5", 0.001, "Theorem 5", run_vc),
        ("theorem_6", 0.001, "Theorem 6", run_vc),
        ("theorem_9b", 0.2, "Theorem 9b", run_exact),
        ("theorem_10a", 0.5, "Theorem 10a", run_exact),
    ],
)
def test_a_bound_shrunk_on_purpose_is_refuted(monkeypatch, function, factor, statement, run):
    printed = getattr(statements, function)
    monkeypatch.setattr(statements, function, lambda *arguments: factor * printed(*arguments))
    assert decide(run()).set_index("statement")["verdict"][statement] == "refuted"


def test_the_shrunken_mean_matches_enumeration_of_every_sample():
    m, p, shrink = 6, 0.3, 1.5
    samples = np.array(list(product([0, 1], repeat=m)))
    chances, z = np.where(samples, p, 1 - p).prod(1), np.array([0, 1])
    full = samples.mean(1, keepdims=True) / shrink
    fewer = (samples.sum(1, keepdims=True) - samples) / (m - 1) / shrink
    change = (full - z) ** 2 - (fewer[:, :1] - z) ** 2
    own, held_out = (full - samples) ** 2, (fewer - samples) ** 2
    case = exact.shrunken_mean(p, shrink - 1, m)
    assert case.stabilities() == pytest.approx(
        {
            "hypothesis": chances @ np.abs(change) @ [1 - p, p],
            "pointwise": chances @ np.abs(own - held_out)[:, 0],
            "mean_error": chances @ np.abs(change @ [1 - p, p]),
            "error": np.abs(change @ [1 - p, p]).max(),
            "uniform": np.abs(change).max(),
        }
    )
    risk = (full - z) ** 2 @ [1 - p, p]
    for quantile, losses in zip(case.gaps(), (own, held_out), strict=True):
        gap = risk - losses.mean(1)
        for level in (0.3, 0.6, 0.95):
            assert chances @ (gap < quantile(level) - 1e-12) < level
            assert chances @ (gap <= quantile(level) + 1e-12) >= level


@pytest.mark.parametrize("m", [4, 9])
def test_one_nearest_neighbour_is_hypothesis_stable_but_not_error_stable(m):
    found = exact.neighbours(1, m).stabilities()
    assert (found["hypothesis"], found["error"], found["uniform"]) == pytest.approx((2**-m, 0.5, 1))


def test_which_memoriser_breaks_which_reading_of_theorem_9a():
    rows = pd.DataFrame(exact.memorisers(100, [0.05])).set_index(["learner", "statement"])
    sides = rows[["left", "right"]].apply(tuple, axis=1)
    assert sides["alternating memoriser", "Theorem 9a"] == pytest.approx((1, 0.1**0.5))
    assert sides["memoriser", "Theorem 9a"] == pytest.approx((1, 120.1**0.5))
    assert sides["memoriser", "Theorem 9a, any row"] == pytest.approx((1, 1.3**0.5))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_svm_bound_is_attained_and_needs_its_conditions(task):
    samples = [svm.opposed(100), svm.on_sphere(100, stream(0))]
    plain, free, rescaled = (row["left"] for row in svm.search(task, 100, 1.0, samples))
    assert plain == pytest.approx(0.005)
    assert free > 0.5
    # With every row at its bound, w is the mean of y·x over 2λ.
    assert rescaled == pytest.approx((97 / 99 - 96 / 100) / 2)


def test_sgd_matches_its_closed_forms():
    assert sgd.opposed_row(50, 20, 0.5)["left"] == pytest.approx(2 * 20 * 0.5 / 50)
    # One pick of the informative row takes its loss from 1/2 to 0.
    assert sgd.local_constant(50, 20, 1.0)["left"] == pytest.approx((1 - 0.98**20) / 2)


def test_the_best_pair_trades_probability_against_size():
    values = np.repeat([0.0, 0.02, 1.0], [50, 49, 1])
    assert statements.best_pair(values).value == pytest.approx(0.01 + 0.03)
    assert statements.best_pair(values, weight=3).value == pytest.approx(0.03 + 0.03)


def test_data_outside_the_assumptions_is_refused():
    rows = Table(*TwoGaussians().sample(50, stream(0)), "classification")
    for distribution, message in ((Linear(), "0-1 loss"), (rows, "i.i.d. rows")):
        with pytest.raises(ValueError, match=message):
            classifiers.check(Setting("own", "ridge", distribution, RIDGE.estimator), sizes=[20])


@given(st.integers(0, 2**32), st.integers(2, 5), st.sampled_from([0.01, 0.2, 1.0]))
def test_the_repair_of_theorem_9a_bounds_the_mean_square_for_any_symmetric_learner(seed, m, spread):
    """Rows take three values, and each multiset of rows gets losses of its own."""
    rng = stream(seed)
    chances, typical = rng.dirichlet(np.ones(3)), rng.random(3)

    def losses(sample):
        own = stream(seed, *sorted(sample)).integers(2, size=3)
        return (1 - spread) * typical + spread * own

    square = pointwise = hypothesis = 0
    for sample in map(list, product(range(3), repeat=m)):
        chance, full, fewer = chances[sample].prod(), losses(sample), losses(sample[1:])
        square += chance * (chances @ full - full[sample].mean()) ** 2
        pointwise += chance * abs(full - fewer)[sample[0]]
        hypothesis += chance * chances @ abs(full - fewer)
    assert square <= statements.theorem_9a_repaired(m, pointwise, hypothesis, delta=1) ** 2


def test_the_pairs_of_a_nearest_neighbour_on_two_points_have_closed_forms():
    """A deletion matters only if it takes the last row of a kind, and LOO never flatters."""
    assert exact.neighbours(1, 8).best_pairs() == pytest.approx((2**-7, 3 * 2**-7))


def test_each_counterexample_panel_shows_a_violation(table):
    drawn = results.worst_families(table)
    broken = drawn[drawn["left"] > drawn["right"]]
    assert set(broken["statement"]) == set(results.COUNTEREXAMPLES)
