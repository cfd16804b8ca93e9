"""The learning curves: their losses on few rows, the remarks' verdicts, and the results."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.cv.splits import join, leave_one_out, scored_on
from foldwise.display.theme import theme
from foldwise.replication.studies.learning_curves import controls, remarks, results
from foldwise.replication.studies.learning_curves.small_samples import losses
from foldwise.replication.verdicts import decide
from foldwise.simulation.datasets.synthetic import RandomLabels, TwoGaussians
from foldwise.simulation.findings import DOUBT
from foldwise.simulation.setting import Setting


@pytest.mark.parametrize("labels", ["00000", "00100", "11011", "01011", "01"])
def test_the_losses_are_those_of_refitting_where_a_class_may_be_missing(labels):
    n, y = len(labels), np.array([*map(int, labels), 0, 1, 1])
    X = np.random.default_rng(0).normal(size=(len(y), 2))

    def wrong(rows):
        model = SVC() if len(set(y[rows])) > 1 else DummyClassifier()
        return model.fit(X[rows], y[rows]).predict(X) != y

    train, held_out, test = losses(make_problem(SVC(), X, y, Options()), n)
    assert [*train, *test] == list(wrong(np.arange(n)))
    assert list(held_out) == [wrong(np.delete(np.arange(n), i))[i] for i in range(n)]


def with_gap(learner, gap):
    """LOO is the risk, and training error lies `gap(n)` below it, each up to a little noise."""
    n = np.repeat([25, 100, 400], 200)
    noise = np.random.default_rng(0).normal(size=(2, len(n))) / 10 / np.sqrt(n)
    about = {"dataset": "titanic", "learner": learner, "loss": "zero_one", "n": n}
    errors = {"train_error": 0.3 - gap(n) + noise[0], "loo_error": 0.3 + noise[1]}
    return pd.DataFrame(about | errors | {"risk": 0.3, "risk_stderr": 0.0})


@pytest.mark.parametrize(
    ("learner", "gap", "statement", "verdict"),
    [
        ("svm", lambda n: 5 / n, remarks.POOR, "supported"),
        ("svm", lambda n: 5 / n, remarks.DIFFER, "supported"),
        ("svm", lambda n: n / 2000, remarks.DIFFER, "unsupported"),
        ("svm", lambda n: 5 / n, remarks.VANISH, "supported"),
        ("svm", lambda n: 0.2, remarks.VANISH, "unsupported"),
        ("tree", lambda n: 0.2, remarks.APART, "supported"),
        ("tree", lambda n: 5 / n, remarks.APART, "unsupported"),
        ("tree", lambda n: 0.2, remarks.VANISH, "undecided"),
    ],
)
def test_each_remark_gets_its_verdict_from_the_one_rule(learner, gap, statement, verdict):
    verdicts = decide(remarks.curve_checks(with_gap(learner, gap))).set_index("statement")
    assert verdicts.loc[statement.label, "verdict"] == verdict


ERRORS = [0.2, 0.3]


def curves(*settings):
    return pd.DataFrame(
        {"dataset": dataset, "learner": learner, "loss": "zero_one", "n": n, "test_rows": 200}
        | dict.fromkeys(["train_error", "loo_error", "risk"], error)
        | {"risk_stderr": 0.0}
        for dataset, learner in settings
        for n in (20, 40)
        for error in ERRORS
    )


def drawn(*settings):
    with theme():
        return results.risk_curves(results.mean_curves(curves(*settings)))


def test_a_band_over_two_samples_is_students_interval():
    band = drawn(("mine", "my_model")).figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == pytest.approx(
        stats.ttest_1samp(ERRORS, 0).confidence_interval()
    )


def test_no_panel_is_empty_when_a_learner_lacks_a_data_set():
    panels = drawn(("mine", "a"), ("mine", "b"), ("other", "c")).figure.axes
    assert [len(axes.lines) for axes in panels] == [3, 3, 3]


def test_captions_give_the_true_test_size_and_put_no_article_before_a_name():
    assert "on 200 other rows of mine." in drawn(("mine", "my_model")).caption
    with theme():
        table = results.cheng_curves(curves(("mine", "my_model")), "svm", 0)
        assert "error of my model on the mine data" in results.cheng_figure_1(table).caption


def test_chengs_two_figures_share_their_axis_and_take_the_themes_width():
    table = pd.concat([with_gap("svm", lambda n: 0), with_gap("tree", lambda n: -0.2)])
    with theme(5.5):
        first = results.cheng_figure_1(results.cheng_curves(table, "svm", 0)).figure
        second = results.cheng_figure_2(results.cheng_curves(table, "tree", -1)).figure
    assert first.axes[0].get_ylim() == second.axes[0].get_ylim() and first.get_figwidth() == 5.5


@pytest.mark.parametrize(("gap", "is_doubted"), [(lambda n: 0.2, False), (lambda n: 5 / n, True)])
def test_the_finding_on_chengs_experiment_is_doubted_if_the_trees_gap_closes(gap, is_doubted):
    table = pd.concat([with_gap("svm", lambda n: 5 / n), with_gap("tree", gap)])
    assert (DOUBT in results.findings(table).passages["learning_curves_cheng"]) == is_doubted


def test_the_bagged_control_is_the_vote_of_plain_refits():
    trial = Setting("a", "b", TwoGaussians(), DecisionTreeClassifier()).draw(16, 6, 1)
    X, y, tree = trial.problem.X, trial.problem.y, trial.problem.estimator
    bags = [np.sort(np.random.default_rng(i).permutation(16)[:8]) for i in range(3)]
    plan, expected = join(leave_one_out(16), scored_on(16, [[], [3]], np.arange(22))), []
    for fit in range(len(plan)):
        kept = [np.setdiff1d(bag, plan.dropped[fit]) for bag in bags]
        ones = sum(tree.fit(X[rows], y[rows]).predict(X[plan.scored[fit]]) for rows in kept)
        expected += list(ones >= 2)
    assert list(controls.vote(trial.problem, plan, bags)) == expected


def test_the_nearest_neighbour_is_stable_and_keeps_its_gap_as_its_closed_forms_say():
    setting = Setting("coins", "neighbour", RandomLabels(), KNeighborsClassifier(1))
    effort = {"test_size": 50, "drops": 10, "repetitions": range(60), "seed": 1}
    summary = remarks.summarise_controls(controls.run(setting, sizes=[10, 80], **effort))
    assert (abs(summary["gap"] - 0.5) < 3.5 * summary["gap_stderr"]).all()
    assert (abs(summary["change"] - 0.5 / summary["n"]) < 3.5 * summary["change_stderr"]).all()
    verdicts = decide(remarks.curve_checks(with_gap("svm", lambda n: 0), controls=summary))
    assert verdicts.set_index("statement")["verdict"][remarks.STABLE_VANISH.label] == "unsupported"
