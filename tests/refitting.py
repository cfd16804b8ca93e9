"""Awkward samples, every kind of plan, and plain scikit-learn refits to compare an engine with."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import sklearn
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import foldwise as fw
from foldwise.cv import refit
from foldwise.cv import splits as plans
from foldwise.cv.arguments import make_problem
from foldwise.cv.problem import Options
from foldwise.cv.splits import partition
from foldwise.engines import dispatch, guard
from foldwise.inference.influences import Influences, Range, influences_of
from foldwise.inference.plan import Plan, choose_pairs
from foldwise.metrics.losses import NAMED
from foldwise.metrics.score import MeanLoss

# Before 1.9, scikit-learn orders a regression tree's tied rows otherwise, and lets rounding decide
# which columns `LinearRegression` takes as collinear. The engines then give way.
IS_RECENT = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 9)
TEST_ROWS = 4
FLAWS = ["duplicates", "grid", "constant", "collinear", "rare", "offset", "units", "outlier"]
PLANS = ["loo", "folds", "repeated", "pairs", "test", "joined"]


def features(rng, n, p, flaws=()):
    X = rng.standard_normal((n, p))
    if "grid" in flaws:
        X = np.round(X) / 10
    if "duplicates" in flaws:
        X = X[rng.integers(n, size=n)]
    if "rare" in flaws:
        X[:, rng.integers(p)] = np.arange(n) == 1
    if "constant" in flaws:
        X[:, rng.integers(p)] = 0.1
    if "outlier" in flaws:
        X[0] *= 10.0 ** rng.integers(2, 9)
    if "collinear" in flaws:
        X = np.column_stack([X, X[:, 0] - 2 * X[:, -1]])
    if "units" in flaws:
        X = X * 10.0 ** rng.integers(-4, 5, X.shape[1])
    if "offset" in flaws:
        X = X + 10.0 ** rng.integers(1, 10)
    return X


def make_plan(kind, n, rng):
    k = min(n, 4)
    if kind == "loo":
        return plans.leave_one_out(n)
    if kind == "folds":
        return plans.hold_out(n, partition(n, k, rng))
    if kind == "repeated":
        return plans.hold_out(n, [*partition(n, 2, rng), *partition(n, k, rng)])
    if kind == "pairs":
        return plans.hold_out(n, map(np.concatenate, combinations(partition(n, k, rng), 2)))
    if kind == "test":
        return plans.scored_on(n, [[], [0], [1], [n - 1, 0]], np.arange(n, n + TEST_ROWS))
    everywhere = plans.scored_on(n, [[], [1]], np.arange(n + TEST_ROWS))
    return plans.join(everywhere, make_plan("folds", n, rng), plans.leave_one_out(n))


@st.composite
def cases(draw, classes, sizes=(2, 3, 6, 12, 24), widths=(1, 2, 5, 30)):
    """X, y and splits. `classes` is a strategy for their number; 0 gives a numeric target."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, p = draw(st.sampled_from(sizes[::-1])), draw(st.sampled_from(widths))
    X = features(rng, n + TEST_ROWS, p, draw(st.sets(st.sampled_from(FLAWS), max_size=3)))
    if count := draw(classes):
        y = np.array(["no", "yes", "maybe", "never"])[rng.integers(count, size=len(X))]
        if draw(st.integers(0, 3)) == 3:
            y[0] = "alone"
    else:
        y = 3 + rng.standard_normal(len(X))
    return X, y, make_plan(draw(st.sampled_from(PLANS)), n, rng)


def asking(estimator, X, y, response="predict"):
    problem = make_problem(estimator, X, y, Options(independent=True))
    return replace(problem, loss=replace(problem.loss, response=response))


def refitted(problem, splits):
    return refit.fit_afresh(problem, splits, [problem.loss.response], refit.Executor()).predictions


def agrees(estimator, X, y, splits, response="predict", tolerance=1e-9):
    """Assert that the primitive returns, or raises, what refitting does. Return the engine."""
    problem = asking(clone(estimator), X, y, response)
    try:
        expected = refitted(problem, splits)
    except ValueError as error:
        with pytest.raises(ValueError) as raised:
            dispatch.evaluate(problem, splits)
        assert str(raised.value) == str(error)
        return "error"
    made = dispatch.evaluate(problem, splits)
    predictions, method = made.predictions, made.method
    assert (predictions.shape, predictions.dtype.kind) == (expected.shape, expected.dtype.kind)
    if expected.dtype.kind == "f":
        scale = max(1, np.abs(expected).max())
        np.testing.assert_allclose(predictions, expected, rtol=0, atol=tolerance * scale)
    else:
        np.testing.assert_array_equal(predictions, expected)
    return method


def for_all(*strategies, engine, examples=25):
    """Make a property test of a function that returns what `agrees` does.

    Refitting agrees with itself, so only the examples on which `engine` ran count. The others,
    which are refused or awkward enough to be refitted, are checked too.
    """

    def decorate(check):
        def test():
            methods = Counter()

            @settings(max_examples=examples, suppress_health_check=list(HealthCheck))
            @given(st.tuples(*strategies))
            def run(arguments):
                method = check(*arguments)
                methods[method] += 1
                assume(method == engine)

            run()
            assert methods.keys() <= {engine, "refit", "error"}
            assert methods[engine] >= max(examples, methods["refit"] / 4)

        return test

    return decorate


def add_an_option(monkeypatch, kind):
    """Make a class report one more option, as a later scikit-learn might."""
    names, construct = kind._get_param_names(), kind.__init__

    def with_option(self, *args, novelty=False, **options):
        construct(self, *args, **options)
        self.novelty = novelty

    monkeypatch.setattr(kind, "__init__", with_option)
    monkeypatch.setattr(kind, "_get_param_names", classmethod(lambda _: [*names, "novelty"]))


def pair_losses(problem, k, groups, seed, **plan):
    """The table behind an interval for the problem's loss."""
    found = fw.fit_folds(
        problem.estimator, problem.X, problem.y, k=k, groups=groups, random_state=seed, **plan
    )
    return influences_of(found, MeanLoss.of(problem.loss, problem.classes))


def table_of(table, fold, groups=None, low=-np.inf, high=np.inf):
    """Made-up losses of every pair of folds: entry [row, j] is without fold j too."""
    plan = Plan(np.zeros(len(fold)), fold[None], choose_pairs(table.shape[1], np.inf), groups)
    span = Range(low, high, is_rate=(low, high) == (0, 1), has_floor=low == 0, has_tail=high > 1)
    laid_out = np.take_along_axis(table, plan.columns.argsort(axis=1)[fold], axis=1)
    return Influences(laid_out[None], plan, MeanLoss.of(NAMED["squared"], None), span)


def fixed_model(losses, k=5, **ends):
    """The losses of a model that no training row moves."""
    losses = np.asarray(losses, dtype=float)
    return table_of(np.tile(losses[:, None], k), np.arange(len(losses)) % k, **ends)


def let_engines_fail(monkeypatch):
    """Make an error inside an engine fail the test. Refitting would otherwise hide it."""

    def strict(error):
        if not isinstance(error, guard.Unserved):
            raise error
        return error

    monkeypatch.setattr(guard, "reason_for", strict)
