from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foldwise.engines import knn


@given(st.integers(1, 300), st.integers(1, 40), st.sampled_from([2, 1000]))
def test_keep_smallest_equals_sorting(n, depth, levels):
    table = np.random.default_rng(n).integers(levels, size=(3, n)).astype(float)
    values, columns = np.empty((3, min(n, depth))), np.empty((3, min(n, depth)), np.intp)
    knn.keep_smallest(table, values, columns)
    np.testing.assert_array_equal(values, np.sort(table)[:, :depth])
    np.testing.assert_array_equal(np.take_along_axis(table, columns, 1), values)
    assert all(len(set(row)) == len(row) for row in columns)


def test_a_vote_is_decided_exactly_when_every_choice_among_ties_gives_one_winner():
    rng = np.random.default_rng(0)
    for _ in range(500):
        labels, k = rng.integers(3, size=7), int(rng.integers(1, 7))
        sure = int(rng.integers(k))
        choices = combinations(labels[sure:], k - sure)
        winners = {np.bincount([*labels[:sure], *choice]).argmax() for choice in choices}
        winner, scratch = np.bincount(labels[:k]).argmax(), np.empty((2, 3))
        decided = knn._decided(labels.astype(float), sure, k, winner, *scratch)
        assert decided == (len(winners) == 1)
