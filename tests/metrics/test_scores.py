"""Every score against scikit-learn's own, and every influence against a finite difference."""

from functools import partial

import numpy as np
import pytest
from sklearn import metrics, model_selection
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import foldwise as fw
from foldwise.metrics import general
from foldwise.metrics.score import HeldOut
from foldwise.metrics.scoring import scores_for

N = 90
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N, 2))
SIGNAL = X[:, 0] + RNG.normal(size=N)
TARGETS = {"two": (SIGNAL > 0.3) * 1, "three": np.digitize(SIGNAL, [-0.4, 0.9]), "real": SIGNAL + 9}
WEIGHTS = RNG.uniform(0.2, 2, N)
WEIGHTS /= WEIGHTS.mean()
REAL = [
    n for n in get_scorer_names() if "_error" in n or n.endswith(("deviance", "variance", "r2"))
]
CLASSES = [n for n in get_scorer_names() if n not in REAL and not n.endswith("_samples")]
TWO_ONLY = ("f1", "precision", "recall", "jaccard", "roc_auc")
CASES = [
    *((name, "real") for name in REAL),
    *((name, "two") for name in CLASSES),
    *((name, "three") for name in CLASSES if name not in TWO_ONLY and "likelihood" not in name),
]
COLUMNS = np.array([[0, 1, 2], [1, 0, 2], [1, 2, 0]])


def fixed_model(scoring, target):
    """A score, a fitted model, and its outputs as if no training row moved it."""
    y = TARGETS[target]
    model = (Ridge() if target == "real" else KNeighborsClassifier(9)).fit(X[::2], y[::2])
    classes = None if target == "real" else np.unique(y)
    (score,) = scores_for(scoring, None, y, classes, partial(hasattr, model)).values()
    outputs = getattr(model, score.response)(X)
    table = np.stack([outputs] * 3, axis=1)
    return score, model, HeldOut(y, table, np.arange(N) % 3, WEIGHTS, columns=COLUMNS)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "target"), CASES)
def test_value_is_scikit_learns(name, target):
    score, model, held = fixed_model(name, target)
    expected = get_scorer(name)(model, X, held.y)
    assert score.value(held.y, held.own, np.ones(N)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "target"),
    [case for case in CASES if not isinstance(fixed_model(*case)[0], general.GeneralScore)],
)
def test_table_holds_the_weighted_score_and_its_derivatives(name, target):
    score, model, held = fixed_model(name, target)
    losses = score.linearise(held).table[:, 0]
    value = score.value(held.y, held.own, WEIGHTS)
    assert score.best - np.average(losses, weights=WEIGHTS) == pytest.approx(value)
    if "ovo" not in name:  # scikit-learn takes no weights there.
        assert value == pytest.approx(get_scorer(name)(model, X, held.y, sample_weight=WEIGHTS))
    step = 1e-7 * np.random.default_rng(1).normal(size=N)
    change = score.value(held.y, held.own, WEIGHTS + step) - value
    assert change == pytest.approx((score.best - value - losses) @ step / N, rel=1e-3)


@pytest.mark.parametrize(
    "scorer",
    [
        make_scorer(metrics.fbeta_score, beta=2, pos_label=0),
        make_scorer(metrics.average_precision_score, response_method="predict_proba", pos_label=0),
        make_scorer(metrics.roc_auc_score, response_method="predict_proba", max_fpr=0.3),
        make_scorer(metrics.brier_score_loss, response_method="predict_proba", pos_label=0),
        make_scorer(metrics.f1_score, greater_is_better=False),
        make_scorer(metrics.cohen_kappa_score),
    ],
    ids=repr,
)
def test_a_made_scorer_keeps_its_options_and_sign(scorer):
    score, model, held = fixed_model(scorer, "two")
    expected = scorer(model, X, held.y, sample_weight=WEIGHTS)
    assert score.value(held.y, held.own, WEIGHTS) == pytest.approx(expected)


def test_auc_compares_two_rows_under_the_fit_that_saw_neither():
    y, fold = TARGETS["two"], np.arange(N) % 3
    outputs = np.random.default_rng(2).integers(5, size=(N, 3)).astype(float)
    (score,) = scores_for("roc_auc", None, y, np.arange(2), lambda method: True).values()
    wins = [
        np.sign(outputs[a, COLUMNS[fold[a], fold[b]]] - outputs[b, COLUMNS[fold[b], fold[a]]]) / 2
        + 0.5
        for a in np.flatnonzero(y)
        for b in np.flatnonzero(1 - y)
    ]
    table = score.linearise(HeldOut(y, outputs, fold, np.ones(N), columns=COLUMNS)).table
    assert 1 - table[:, 0].mean() == pytest.approx(np.mean(wins))


def test_a_model_that_ignores_x_has_an_auc_of_one_half():
    own = make_scorer(lambda y, p: metrics.roc_auc_score(y, p), response_method="predict_proba")
    y = TARGETS["two"]
    found = fw.risk_interval(DummyClassifier(), X, y, scoring=["roc_auc", own], k=4, stratify=False)
    pooled = cross_val_predict(DummyClassifier(), X, y, cv=KFold(10), method="predict_proba")
    assert metrics.roc_auc_score(y, pooled[:, 1]) < 0.47
    assert [result.estimate for result in found.values()] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("function", "name", "model", "target"),
    [
        (metrics.f1_score, "f1", RidgeClassifier(), "two"),
        (metrics.r2_score, "r2", Ridge(), "real"),
    ],
)
def test_half_samples_agree_with_exact_influences(function, name, model, target):
    hidden = make_scorer(lambda y, predicted: function(y, predicted))
    exact, sampled = fw.risk_interval(
        model, X, TARGETS[target], scoring=[name, hidden], k=4
    ).values()
    assert sampled.estimate == pytest.approx(exact.estimate)
    assert sampled.high - sampled.low == pytest.approx(exact.high - exact.low, rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("target", list(TARGETS))
def test_every_scorer_gets_an_interval_about_its_estimate(target):
    names = [
        name
        for name, kind in CASES
        if kind == target and not name.endswith(("info_score", "measure_score"))
    ]
    model = Ridge() if target == "real" else GaussianNB()
    for name, result in fw.risk_interval(model, X, TARGETS[target], scoring=names, k=3).items():
        assert -np.inf < result.low < result.estimate <= result.high < np.inf, name


def test_several_scores_cost_one_set_of_fits():
    fits = []

    class Counted(GaussianNB):
        def fit(self, X, y):
            fits.append(len(y))
            return super().fit(X, y)

    names = ["f1", "roc_auc", "neg_log_loss"]
    assert list(fw.risk_interval(Counted(), X, TARGETS["two"], scoring=names, k=5)) == names
    assert len(fits) == 15
    assert list(fw.cross_validate(Counted(), X, TARGETS["two"], scoring=names, cv=5)) == names
    assert len(fits) == 20


def test_an_engine_serves_labels_and_decision_values_together():
    found = fw.risk_interval(RidgeClassifier(), X, TARGETS["two"], scoring=["f1", "roc_auc"])
    assert [result.method for result in found.values()] == ["ridge", "ridge"]


def test_cross_validate_pools_labels_but_ranks_within_splits():
    y, cv = TARGETS["two"], model_selection.StratifiedKFold(4)
    model = LogisticRegression()
    found = fw.cross_validate(model, X, y, cv=cv, scoring={"a": "f1", "b": "roc_auc"})
    pooled = model_selection.cross_val_predict(model, X, y, cv=cv)
    by_split = model_selection.cross_val_score(model, X, y, cv=cv, scoring="roc_auc")
    assert found["a"].estimate == pytest.approx(metrics.f1_score(y, pooled))
    assert found["b"].estimate == pytest.approx(by_split.mean())
    with pytest.raises(ValueError, match="no split tests rows of every class"):
        fw.cross_validate(RidgeClassifier(), X, y, cv="loo", scoring="roc_auc")


def test_a_score_that_is_a_mean_loss_has_that_losss_interval():
    for model, target, name, transform in [
        (RidgeClassifier(), "two", "accuracy", lambda loss: 1 - loss),
        (Ridge(), "real", "neg_root_mean_squared_error", lambda loss: -(loss**0.5)),
    ]:
        loss = fw.risk_interval(model, X, TARGETS[target])
        score = fw.risk_interval(model, X, TARGETS[target], scoring=name)
        expected = [transform(value) for value in (loss.high, loss.estimate, loss.low)]
        assert [score.low, score.estimate, score.high] == pytest.approx(expected)


def test_a_model_that_never_predicts_a_class_gets_honest_limits():
    y = (np.arange(N) < 9) * 1
    found = fw.risk_interval(DummyClassifier(), X, y, scoring=["precision", "recall"], k=3)
    assert (found["precision"].low, found["precision"].high) == (0, 1)
    assert "never predicts class 1" in found["precision"].warnings[0]
    # The exact binomial limit for none of 9 is 0.34.
    assert found["recall"].low == 0 and 0.25 < found["recall"].high < 0.45


@pytest.mark.parametrize(
    ("model", "y", "scoring", "cause"),
    [
        (Ridge(), np.ones(N), "r2", "y is constant"),
        (Ridge(), SIGNAL, "neg_mean_squared_log_error", "-1 or less"),
        (Ridge(), SIGNAL, "neg_mean_gamma_deviance", "strictly positive"),
        (Ridge(), SIGNAL.round(), "neg_mean_absolute_percentage_error", "y is 0"),
        (Ridge(), SIGNAL, "f1", "needs a classifier"),
        (Ridge(), SIGNAL, "r3", "unknown score"),
        (Ridge(), SIGNAL, metrics.r2_score, "make_scorer"),
        (Ridge(), SIGNAL, [], "empty"),
        (Ridge(), SIGNAL, ["r2", "r2"], "twice"),
        (Ridge(), SIGNAL, make_scorer(lambda y, p: np.nan), "returned nan"),
        (DummyClassifier(), np.ones(N), "roc_auc", "only one class"),
        (RidgeClassifier(), TARGETS["three"], "f1", "f1_macro"),
        (RidgeClassifier(), TARGETS["three"], "roc_auc", "roc_auc_ovr"),
        (RidgeClassifier(), TARGETS["two"], "f1_samples", "multilabel"),
        (RidgeClassifier(), TARGETS["two"], "neg_log_loss", "needs predict_proba"),
    ],
)
def test_a_score_that_cannot_be_had_says_why(model, y, scoring, cause):
    for function in (fw.cross_validate, fw.risk_interval):
        with pytest.raises((ValueError, TypeError), match=cause):
            function(model, X, y, scoring=scoring)


def test_scoring_and_loss_exclude_each_other():
    with pytest.raises(ValueError, match="not both"):
        fw.risk_interval(Ridge(), X, SIGNAL, scoring="r2", loss="squared")
