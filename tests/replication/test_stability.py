import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from foldwise.replication.studies.stability.results import envelope, fit_envelope


@given(arrays(float, st.integers(1, 8), elements=st.floats(1e-6, 1e6)))
def test_the_envelope_covers_every_value_and_touches_one(values):
    fitted = envelope(np.arange(1, len(values) + 1), *fit_envelope(values))
    assert (values / fitted).max() == pytest.approx(1)


def test_the_envelope_of_an_envelope_is_itself():
    assert fit_envelope(envelope(np.arange(1, 9), 3.0, 1.0)) == pytest.approx((3.0, 1.0))
