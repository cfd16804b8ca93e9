"""Results as HTML and as plain data, several scores as one table, and curves."""

import json
from importlib.metadata import version

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB

import foldwise as fw

N = 300
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N, 2))
P = 1 / (1 + np.exp(1 - 2 * X[:, 0]))
Y = 1 * (RNG.random(N) < P)
MARKUP = r"<b>$\oops$ & {0}"
SEGMENT = np.where(np.arange(N) < 5, "few", np.where(X[:, 1] > 0, MARKUP, "_other"))
FIXED = fw.Predictions.from_test_set(Y, predict_proba=P)
MODELS = {MARKUP: FIXED, ("old", 1): fw.Predictions.from_test_set(Y, predict_proba=P**2)}
GATE = {"baseline": ("old", 1), "by": SEGMENT}
RESULTS = {
    "interval": lambda: FIXED.interval(),
    "intervals": lambda: FIXED.interval(["roc_auc", "neg_log_loss"]),
    "segments": lambda: FIXED.by(SEGMENT, ["accuracy", "brier"]),
    "ranking": lambda: fw.compare(MODELS),
    "gate": lambda: fw.compare(MODELS, **GATE),
    "gates": lambda: fw.compare(MODELS, scoring=["brier", "f1"], **GATE),
    "curve": lambda: fw.compare(MODELS, scoring="recall", threshold=[0.2, 0.4], **GATE),
    "cross_validate": lambda: fw.cross_validate(Ridge(), X, P, scoring=["r2", "mae"]),
    "importance": lambda: fw.importance(
        Ridge(), X, P, columns={MARKUP: [0]}, scoring=["r2", "mae"]
    ),
    "learning_curve": lambda: fw.learning_curve(Ridge(), X, P, k=3),
    "forecast": lambda: fw.learning_curve(Ridge(), X, P, k=3).forecast(600),
    "choice": lambda: fw.choose_k(Ridge(), X, P),
    "stability": lambda: fw.stability(Ridge(), X, P),
    "certificate": lambda: fw.certify(GaussianNB(), X[:60], Y[:60]),
    "predictions": lambda: FIXED,
    "plan": lambda: fw.make_plan(Y),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_is_plain_data_and_html_in_which_text_stays_text(name):
    result = RESULTS[name]()
    found, html = result.to_dict(), result._repr_html_()
    assert found and json.loads(json.dumps(found, allow_nan=False)) == found
    assert "<b>" not in html and ("&lt;b&gt;" in html) == ("<b>" in str(result))
    assert name == "plan" or result == RESULTS[name]()
    assert result != FIXED.interval(level=0.9)
    if hasattr(result, "plot"):
        result.plot(Figure().subplots()).figure.draw_without_rendering()


def test_the_dict_holds_the_attributes_and_none_for_a_missing_figure():
    result = fw.compare(MODELS, **GATE)
    found = result.to_dict()
    assert found["passed"] is result.passed and found["selected"]["low"] == result.selected.low
    assert [line["gain"] is None for line in found["segments"]] == [False, False, True]


def test_several_scores_are_a_dict_that_shows_as_one_table():
    for result in RESULTS["intervals"](), RESULTS["segments"]():
        assert isinstance(result, dict) and result._repr_html_().count("<table") == 1
    lines = str(RESULTS["intervals"]()).splitlines()
    assert [line.split("  ")[0] for line in lines] == ["Measure", "ROC AUC", "Negated log loss"]


def test_a_negated_score_prints_the_numbers_that_it_holds():
    negated, plain = FIXED.interval(["neg_brier_score", "brier"]).values()
    assert (negated.low, negated.high) == (-plain.high, -plain.low)
    assert f"is {negated.estimate:.3f} (95% interval {negated.low:.3f} to" in str(negated)


@pytest.mark.parametrize("scoring", [None, "accuracy"])
def test_an_error_rate_says_when_it_equals_a_constants(scoring):
    rare = np.arange(N) % 30 == 0
    for function in fw.risk_interval, fw.cross_validate:
        assert "the model equals it" in str(function(DummyClassifier(), X, rare, scoring=scoring))
    assert "constant" not in str(FIXED.interval(scoring))


def test_a_decision_curve_holds_each_thresholds_interval():
    thresholds = np.array([0.1, 0.3, 0.5])
    odds, curve = thresholds / (1 - thresholds), FIXED.interval("net_benefit", threshold=thresholds)
    calls = P[:, None] >= thresholds
    benefit = (calls * (Y[:, None] - odds * (1 - Y[:, None]))).mean(axis=0)
    assert curve.table["estimate"].tolist() == pytest.approx(benefit)
    assert curve.table["treat_all"].tolist() == pytest.approx(Y.mean() - odds * (1 - Y.mean()))
    assert curve.table["low"][1] == FIXED.interval("net_benefit", threshold=0.3).low
    legend = curve.plot(Figure().subplots()).get_legend().get_texts()
    assert [text.get_text() for text in legend] == ["model", "treat none", "treat all"]


def test_a_list_of_thresholds_is_taken_or_refused_before_any_fit():
    asked = {"scoring": "recall", "threshold": [0.2, 0.6], "k": 3}
    alone = fw.risk_interval(LogisticRegression(), X, Y, **asked | {"threshold": 0.6})
    assert fw.risk_interval(LogisticRegression(), X, Y, **asked).table["high"][1] == alone.high
    assert len(FIXED.by(SEGMENT, "recall", threshold=[0.2, 0.6]).table) == 6
    with pytest.raises(TypeError, match="one probability here"):
        fw.importance(LogisticRegression(), X, Y, **asked)
    for bad in [], [0.2, 20]:
        with pytest.raises(ValueError, match="threshold"):
            fw.risk_interval(LogisticRegression(C=-1), X, Y, threshold=bad)


def test_the_calibration_plot_is_scikit_learns_curve_for_the_positive_class():
    labels = np.where(Y == 1, MARKUP, "ok")
    predictions = fw.Predictions.from_test_set(labels, predict_proba=np.column_stack([P, 1 - P]))
    axes = predictions.plot_calibration(Figure().subplots())
    axes.figure.draw_without_rendering()
    observed, predicted = calibration_curve(Y, P, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(axes.lines[0].get_data(), [predicted, observed])
    with pytest.raises(ValueError, match="needs predict_proba"):
        fw.Predictions.from_test_set(Y, predict=Y).plot_calibration()


def test_the_version_is_that_of_the_distribution():
    assert fw.__version__ == version("foldwise")
