import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier

from foldwise.cv.splits import leave_one_out
from foldwise.simulation.datasets.synthetic import TwoGaussians
from foldwise.simulation.setting import Setting
from foldwise.simulation.trials import Trials


@pytest.mark.parametrize("estimator", [RidgeClassifier(), KNeighborsClassifier()])
def test_risk_is_that_of_the_model_trained_on_all_rows(estimator):
    source = TwoGaussians()
    trials = Trials(Setting("a", "b", source, estimator), 20, 20_000, 1, "test")
    problem, draw = trials.draw(0)
    risk, _ = trials.carry_out(problem, draw, [leave_one_out(20)])
    model = estimator.fit(draw.X[:20], draw.y[:20])
    error = 1 - model.score(*source.sample(20_000, np.random.default_rng(0)))
    assert risk.value == pytest.approx(error, abs=0.012)
