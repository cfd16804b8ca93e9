import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.replication.studies.theorems_cheng import statements as cheng

E = math.e


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (cheng.theorem_2(100, 10, 0.09), 2 * math.sqrt((12 * math.log(10) + 10) / 100)),
        (cheng.theorem_2_repaired(100, 2, 0.09), 2 * math.sqrt((6 * math.log(10) + 2) / 100)),
        (cheng.theorem_3(50, 0.01, 0.25), 0.4),
        (cheng.theorem_4_rate(400, 4, 0.25), 0.2 * math.sqrt(math.log(100))),
        (cheng.theorem_5(100, 9, 0.2, 0.5), 6 * math.sqrt((math.log(100) + 1) / 10) + 0.4),
        (cheng.theorem_6(100, 9, 0.5), 16 * math.sqrt((math.log(100) + 2) / 10)),
        (cheng.theorem_9a(100, 0, 0.05), math.sqrt(0.1)),
        (cheng.theorem_9a(100, 0.0125, 0.5), 0.4),
        (cheng.theorem_9a_repaired(100, 0.0075, 0.015, 0.5), 0.4),
        (cheng.theorem_9b(100, 0.025, 0.5), 0.4),
        (cheng.theorem_10a(50, 0.01, 1 / E), 0.32),
        (cheng.theorem_10b(50, 0.01, 1 / E), 0.31),
        (cheng.theorem_11(100, 3, 5), 0.9),
        (cheng.knn_stability(100, 5), 0.05),
        (cheng.svm_stability(100, 0.5), 0.01),
    ],
)
def test_each_bound_at_a_point_where_it_simplifies(value, expected):
    assert value == pytest.approx(expected)


@given(st.integers(1, 890), st.floats(1e-6, 1))
def test_theorem_6_says_nothing_on_titanic(d, delta):
    assert cheng.theorem_6(891, d, delta) > 1


def test_the_printed_ramp_goes_negative():
    assert cheng.printed_ramp(np.array([-1, 0.25, 1, 1.5]), 0.5).tolist() == [1, 0.5, -1, 0]
