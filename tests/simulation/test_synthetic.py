import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldwise.metrics.losses import NAMED
from foldwise.replication.studies.learning_curves import run as learning_curves
from foldwise.simulation.datasets import synthetic
from foldwise.simulation.setting import Setting


@pytest.mark.parametrize(
    ("distribution", "model"),
    [
        (synthetic.TwoGaussians(3, 1.5, prior=0.3), RidgeClassifier()),
        (synthetic.TwoGaussians(), LogisticRegression()),
        (synthetic.Linear(8, noise=0.5), Ridge(5)),
        (synthetic.HeavyTailed(2, noise=2.0, degrees_of_freedom=6), Ridge()),
        (synthetic.ThresholdLabels(0.3), RidgeClassifier()),
        (synthetic.ThresholdLabels(0.6, label_noise=0.2), RidgeClassifier()),
        (synthetic.ThresholdLabels(0.6, label_noise=0.5), RidgeClassifier()),
        (synthetic.RandomLabels(2), KNeighborsClassifier()),
        (synthetic.BernoulliMean(0.3), Ridge()),
        (synthetic.GaussianMean(1.0, 2.0), Ridge()),
    ],
)
def test_closed_form_risks_agree_with_a_large_test_set(distribution, model):
    rng = np.random.default_rng(0)
    model.fit(*distribution.sample(30, rng))
    loss = "zero_one" if distribution.task == "classification" else "squared"
    X, y = distribution.sample(100_000, rng)
    losses = NAMED[loss](y, model.predict(X))
    margin = 4 * losses.std() / np.sqrt(len(losses))
    assert distribution.exact_risk(model, loss) == pytest.approx(losses.mean(), abs=margin)


def test_learning_curves_of_one_neighbour_on_a_gaussian_mean():
    # The prediction is another draw of y, so LOO error and risk both have mean 2σ².
    setting = Setting("mean", "1nn", synthetic.GaussianMean(), KNeighborsRegressor(1))
    curves = learning_curves.run(setting, sizes=[5], test_size=2, repetitions=range(300), seed=0)
    for column in ("loo_error", "risk"):
        assert curves[column].mean() == pytest.approx(2, abs=4 * curves[column].sem())


def test_a_risk_from_a_test_set_states_its_error():
    setting = Setting("gaussians", "knn", synthetic.TwoGaussians(), KNeighborsClassifier())
    curves = learning_curves.run(setting, sizes=[40], test_size=500, repetitions=range(2), seed=0)
    binomial = np.sqrt(curves["risk"] * (1 - curves["risk"]) / 499)
    np.testing.assert_allclose(curves["risk_stderr"], binomial)


@pytest.mark.parametrize(
    "distribution",
    [
        synthetic.TwoGaussians(1, 1.5, prior=0.1),
        synthetic.TwoGaussians(1, 0, prior=0.3),
        synthetic.HeavyTailed(1, noise=0.5),
        synthetic.ThresholdLabels(label_noise=0.2),
        synthetic.RandomLabels(1, p=0.8),
        synthetic.BernoulliMean(0.3),
        synthetic.GaussianMean(1.0, 2.0),
    ],
)
def test_a_flexible_model_of_many_rows_comes_near_the_best_risk(distribution):
    rng, is_class = np.random.default_rng(0), distribution.task == "classification"
    tree = (DecisionTreeClassifier if is_class else DecisionTreeRegressor)(max_leaf_nodes=64)
    tree.fit(*distribution.sample(50_000, rng))
    X, y = distribution.sample(50_000, rng)
    assert ((tree.predict(X) - y) ** 2).mean() == pytest.approx(distribution.best_risk, rel=0.06)
