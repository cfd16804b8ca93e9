import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from legibility import faults
from sklearn.dummy import DummyClassifier

from foldwise.display.theme import theme
from foldwise.replication.studies.stability import results, run
from foldwise.replication.studies.stability.results import envelope, fit_envelope
from foldwise.simulation.datasets.synthetic import RandomLabels
from foldwise.simulation.setting import Setting


@given(arrays(float, st.integers(1, 8), elements=st.floats(1e-6, 1e6)))
def test_the_envelope_covers_every_value_and_touches_one(values):
    fitted = envelope(np.arange(1, len(values) + 1), *fit_envelope(values))
    assert (values / fitted).max() == pytest.approx(1)


def test_the_envelope_of_an_envelope_is_itself():
    assert fit_envelope(envelope(np.arange(1, 9), 3.0, 1.0)) == pytest.approx((3.0, 1.0))


def test_a_learner_that_never_changes_its_answer_is_said_to():
    setting = Setting(
        "mine", "constant", RandomLabels(p=0.05), DummyClassifier(strategy="constant", constant=0)
    )
    options = {"sizes": [10, 20], "n": 12, "fold_sizes": [1, 2], "k": 3, "highest_order": 1}
    options |= {"regularisation": {}, "tolerance": 0.1, "draws": 2, "drops": 2, "test_size": 10}
    curves = run.run(setting, seed=1, **options)
    assert (
        "constant never changed an answer" in results.findings(curves).passages["stability_summary"]
    )
    assert (results.envelopes(curves)["envelope"] == 0).all()
    with theme():
        sizes = results.stability_sizes(results.with_exponents(curves))
        for drawing in (sizes, results.stability_orders(results.by_order(curves))):
            assert faults(drawing.figure) == [] and "nan" not in drawing.caption
            assert drawing.figure.axes[0].texts[0].get_text() == "no loss\nchanged"
