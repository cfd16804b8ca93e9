import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from foldwise.seeds import stream
from foldwise.simulation.datasets import processes


@pytest.mark.parametrize(
    ("source", "model", "loss"),
    [
        (processes.BatesRegression(), LinearRegression(), "squared"),
        (processes.BatesClassification(), LogisticRegression(), "zero_one"),
    ],
)
def test_the_exact_risk_is_the_mean_loss_on_many_rows(source, model, loss):
    model.fit(*source.sample(60, stream(0)))
    X, y = source.sample(200_000, stream(1))
    assert source.exact_risk(model, loss) == pytest.approx(
        np.mean((model.predict(X) - y) ** 2), 0.01
    )


@pytest.mark.parametrize(
    ("source", "risk"), [(processes.Friedman(), 7.137), (processes.Chen(), 3.176)]
)
def test_a_linear_model_has_the_benchmarks_published_risk(source, risk):
    """At n = 500, in results/ci_aggr.rds of Schulz-Kümpel et al.'s repository at commit 9676cef."""
    X, y = source.sample(50_000, stream(0))
    models = [LinearRegression().fit(*source.sample(500, stream(1, i))) for i in range(20)]
    assert np.mean([(model.predict(X) - y) ** 2 for model in models]) == pytest.approx(risk, 0.03)


def test_the_classes_have_their_shares():
    assert processes.BatesClassification().sample(100, stream(0))[1].sum() == 50
    y = processes.GaussianClasses(classes=3, rare=0.04).sample(50_000, stream(0))[1]
    assert np.bincount(y) / len(y) == pytest.approx([0.48, 0.48, 0.04], abs=0.006)
