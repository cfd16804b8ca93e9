"""What an audit says first, on tables that invite a wrong conclusion."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeRegressor

import foldwise as fw

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(300, 3)), RNG.normal(size=300)
COINS = RNG.integers(2, size=300)


def answer(audit):
    return str(audit).partition("\n\n")[0]


def rare(n=2000):
    """About 3% positives, which a model ranks well and hardly ever predicts."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, 1))
    return x, np.where(rng.random(n) < special.expit(2 * x[:, 0] - 5), "fraud", "ok")


def test_a_rare_class_leads_with_a_score_that_suits_it_and_is_no_warning():
    result = fw.audit("ridge", *rare(), quick=True)
    assert (result.judged_by, result.against_baseline, result.warnings) == ("roc_auc", "better", [])
    assert {"balanced_accuracy", "average_precision", "recall"} <= result.scores.keys()
    assert (result.loss, result.positive_class) == ("zero_one", "fraud")
    assert result.estimate == pytest.approx(np.mean(rare()[1] == "fraud"))


def test_only_a_leading_error_rate_is_warned_of_for_a_rare_class():
    assert "a class is rare" in answer(fw.audit("ridge", *rare(), loss="zero_one", quick=True))
    by_recall = fw.audit("logistic", *rare(), scoring="recall", threshold=0.05, quick=True)
    assert by_recall.warnings == []


@pytest.mark.parametrize("score", ["recall", "specificity"])
def test_a_score_that_a_constant_maximises_gives_no_verdict(score):
    good = fw.audit("ridge", X, X[:, 0] + NOISE / 9 > 0, scoring=score, quick=True)
    assert (good.against_baseline, good.warnings) == ("better", [])
    assert "Do not rely" not in str(good) and "balanced accuracy" in answer(good)
    assert "Do not rely" in answer(fw.audit("ridge", X, COINS, scoring=score, quick=True))


def test_errors_that_nobody_asked_for_read_as_errors_and_keep_their_keys():
    result = fw.audit("ridge", X, 100 * (X[:, 0] + NOISE), quick=True)
    stored = result.to_dict()["scores"]["neg_root_mean_squared_error"]["estimate"]
    assert stored == pytest.approx(-(result.estimate**0.5))
    assert f"RMSE {-stored:.0f} (" in answer(result) and "baseline" not in str(result).lower()


def test_a_notebook_shows_the_answer_and_keeps_markup_as_text():
    result = fw.audit({"<b>one": Ridge(), "two": Ridge(9)}, X, X[:, 0] + NOISE, quick=True)
    html = result._repr_html_()
    assert "&lt;b&gt;one" in html and "<b>" not in html
    assert "<table" in html and result.selected.with_limits(level=True) in html


def test_a_stable_model_of_random_labels_is_no_better_than_a_constant():
    result = fw.audit(KNeighborsClassifier(1), X, COINS)
    assert "Do not rely on this model" in answer(result)
    assert "stable, but no better than a constant" in str(result)


def test_twenty_models_of_noise_give_one_table_and_no_winner():
    result = fw.audit([KNeighborsClassifier(k) for k in range(1, 21)], X, COINS, quick=True)
    assert len(result.tied) == 20 and answer(result).startswith("Best      No winner")
    assert len(answer(result).splitlines()) <= 12 and len(str(result).splitlines()) < 50
    assert result.selected.low < 0.5 < result.selected.high


def test_a_perfect_model_still_gets_a_limit():
    result = fw.audit(ExtraTreeRegressor(), X[:, :1] > 0, 1e6 * (X[:, 0] > 0), quick=True)
    assert result.estimate == 0 < result.high


def test_rows_in_time_order_are_told_the_argument_and_get_a_worse_estimate_with_it():
    table = pd.DataFrame({"hour": np.arange(300) / 7, "time": np.arange(300)})
    y = np.cumsum(NOISE)
    with pytest.raises(ValueError, match="pass `time='time'`"):
        fw.audit("knn", table, y, quick=True)
    shuffled = fw.audit("knn", table, y, quick=True, independent=True)
    forward = fw.audit("knn", table, y, quick=True, time="time")
    assert forward.estimate > 5 * shuffled.high


def test_quick_makes_only_the_fits_of_the_interval():
    class Counted(DummyRegressor):
        fits: ClassVar = []

        def fit(self, X, y):
            self.fits.append(len(y))
            return super().fit(X, y)

    result = fw.audit(Counted(), X, NOISE, quick=True)
    assert (len(Counted.fits), result.beta, result.recommended_k) == (1 + 25, None, None)


def test_the_baseline_is_the_best_constant_under_a_loss_of_unequal_costs():
    def costs(y, predicted):
        return np.where(y == predicted, 0, np.where(y == 1, 100, 1))

    result = fw.audit("ridge", X, np.arange(300) < 10, loss=costs, quick=True)
    assert result.baseline == pytest.approx(290 / 300)


def test_the_baseline_of_the_pinball_loss_is_a_quantile():
    def pinball(y, predicted):
        return np.maximum(0.9 * (y - predicted), 0.1 * (predicted - y))

    least = min(pinball(NOISE, constant).mean() for constant in NOISE)
    assert fw.audit(Ridge(), X, NOISE, loss=pinball, quick=True).baseline == pytest.approx(least)
