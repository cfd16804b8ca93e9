import math

import numpy as np
import pandas as pd
import pytest

from foldwise.replication.statement import CHENG, Statement
from foldwise.replication.verdicts import MOST_SETTINGS, decide, judge
from foldwise.seeds import stream
from foldwise.simulation import estimates

BOUND = Statement(CHENG, "3", "Bound", "left", "right", "none")
RATE = Statement(CHENG, "3", "Rate", "miss", "tolerance", "none", "rate")
REMARK = Statement(CHENG, "3", "Remark", "left", "right", "none", "remark")


def verdict(*rows):
    return decide(pd.DataFrame(rows))["verdict"].item()


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (0.1, 0.2, "holds"),
        (0.1 + 0.2, 0.3, "holds"),
        (0.0, 0.0, "holds"),
        (0.3001, 0.3, "refuted"),
        (0.01, 0.0, "refuted"),
        (0.1, 1.0, "vacuous"),
        (0.1, math.inf, "vacuous"),
        (math.nan, 0.5, "undecided"),
        (estimates.normal(0.32, 0.01), 0.3, "holds"),
        (estimates.normal(0.34, 0.01), 0.3, "undecided"),
        (estimates.normal(0.35, 0.01), 0.3, "refuted"),
        (estimates.normal(0.35, 0.01), estimates.normal(0.3, 0.005), "undecided"),
        (0.5, estimates.at_least(0.3), "undecided"),
        (0.01, estimates.mean(np.zeros(100), (0, 1)), "undecided"),
    ],
)
def test_the_rule(left, right, expected):
    assert verdict(BOUND.check(left, right, trivial=1, n=1)) == expected


@pytest.mark.parametrize(
    ("lefts", "expected"),
    [
        ([0.27, 0.1], "supported"),
        ([0.27, 0.29], "mixed"),
        ([0.27, 0.5], "mixed"),
        ([0.29], "unsupported"),
        ([0.5], "unsupported"),
        ([math.nan], "undecided"),
    ],
)
def test_a_remark_is_judged_by_its_contrasts(lefts, expected):
    rows = [REMARK.check(estimates.normal(left, 0.01), 0.3, n=1) for left in lefts]
    assert verdict(*rows) == expected


def test_a_contrast_counts_equally_in_both_directions_and_a_tie_in_neither():
    lefts = [estimates.normal(0.27, 0.01), 0.1 + 0.2, estimates.normal(0.33, 0.01)]
    outcomes = judge(pd.DataFrame(REMARK.check(left, 0.3, n=1) for left in lefts))["outcome"]
    assert list(outcomes) == ["met", "unclear", "violated"]


def test_rates():
    sizes = np.array([10, 100, 1000])
    slope = estimates.exponent(sizes, 3.0 / sizes)
    assert verdict(RATE.check_rate(slope, -1)) == "holds"
    assert verdict(RATE.check_rate(slope, -0.5)) == "refuted"
    assert verdict(RATE.check_rate(slope, -0.5, or_faster=True)) == "holds"
    assert verdict(RATE.check_rate(slope, -2, or_faster=True)) == "refuted"
    assert verdict(RATE.check_rate(estimates.exponent(sizes, [1, 0.1, 0]), -1)) == "undecided"


@pytest.mark.parametrize(("shrink", "expected"), [(1, "holds"), (0.5, "refuted")])
def test_hoeffding_shrunk_on_purpose_is_refuted(shrink, expected):
    deviations = np.abs(stream(0, "coins").binomial(100, 0.5, 2000) / 100 - 0.5)
    bound = shrink * math.sqrt(math.log(2 / 0.05) / 200)
    assert verdict(BOUND.check(estimates.quantile(deviations, 0.95), bound, n=100)) == expected


def test_an_attained_bound_survives_many_settings():
    draws = stream(0, "attained").standard_normal((1000, 30))
    rows = [BOUND.check(estimates.mean(values), 0.0, n=i) for i, values in enumerate(draws)]
    assert verdict(*rows) != "refuted"


def test_past_the_error_budget_only_exact_settings_refute():
    rows = [BOUND.check(estimates.normal(1, 0.01), 0.5, n=1)] * (MOST_SETTINGS + 1)
    assert verdict(*rows) == "undecided"
    assert verdict(*rows, BOUND.check(1, 0.5, n=2)) == "refuted"


def test_tightness_and_evidence_come_from_the_closest_setting_that_is_not_vacuous():
    sides = [(0.1, 0.4), (0.2, 0.4), (0.9, 1.0)]
    checks = pd.DataFrame([BOUND.check(*pair, trivial=1, n=i) for i, pair in enumerate(sides)])
    row = decide(checks).iloc[0]
    assert (row["tightness"], row["settings"]) == (0.5, 3)
    assert "0.2 against 0.4 (exact), for n = 1." in row["evidence"]
    assert list(judge(checks)["outcome"]) == ["met", "met", "vacuous"]


def test_a_bound_that_holds_is_refuted_just_beyond_its_shrink_factor():
    left = estimates.mean(stream(0, "power").random(5000) / 4, within=(0, 1))
    row = decide(pd.DataFrame([BOUND.check(left, 0.5, trivial=1, n=1)])).iloc[0]
    assert (row["verdict"], row["non_vacuous"]) == ("holds", 1)
    factor = row["shrink_factor"]
    assert verdict(BOUND.check(left, 0.5 / (1.01 * factor), n=1)) == "refuted"
    assert verdict(BOUND.check(left, 0.5 / (0.99 * factor), n=1)) != "refuted"
