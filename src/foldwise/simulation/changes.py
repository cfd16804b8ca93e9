"""β_q(n, m) of Abou-Moustafa and Szepesvári's Definition 1, by fresh draws from a distribution."""

from typing import Any

import numpy as np

from foldwise.cv.problem import check_inputs
from foldwise.cv.splits import scored_on
from foldwise.engines.primitive import evaluate
from foldwise.inference.stability.halves import fold_means
from foldwise.simulation.datasets.base import Distribution


def draw_changes(
    estimator: Any,
    distribution: Distribution,
    n: int,
    m: int,
    *,
    draws: int,
    rng: np.random.Generator,
    drops: int = 1,
    test_size: int = 500,
    loss: Any = None,
) -> np.ndarray:
    """Draw training samples of n rows, and refit each without m of them.

    The result, by draw, drop and fresh fold of m rows, is the change in mean loss on that fold. Its
    q-norm is β_q(n, m).

    Each draw drops its first m rows, then the next m, up to `drops` times: more than one is right
    only for a symmetric learner. Its test rows, at least m, are cut into folds of m.

    >>> from sklearn.dummy import DummyRegressor
    >>> from foldwise.simulation.datasets.synthetic import BernoulliMean
    >>> rng = np.random.default_rng(0)
    >>> changes = draw_changes(DummyRegressor(), BernoulliMean(), 6, 2, draws=50, rng=rng)
    >>> changes.shape, bool(abs(changes).max() <= 1)
    ((50, 1, 250), True)
    """
    if not 1 <= m < n:
        raise ValueError(f"m must be from 1 to n - 1 = {n - 1}, not {m}")
    dropped = np.arange(min(drops, n // m) * m).reshape(-1, m)
    on_folds = []
    for _ in range(draws):
        draw = distribution.draw(n, max(test_size, m), rng)
        if len(draw.test_rows) < m and not draw.exhaustive:
            raise ValueError(f"a sample of {n} leaves too few rows for a fresh fold of {m}")
        problem = check_inputs(
            estimator, draw.X, draw.y, loss=loss, random_state=int(rng.integers(2**31))
        )
        plan = scored_on(n, [[], *dropped], draw.test_rows)
        losses = evaluate(problem, plan).losses.reshape(len(plan), -1)
        change = losses[0] - losses[1:]
        if draw.exhaustive and m > 1:
            # The test rows are the population itself, from which a fold is drawn with replacement.
            change = change[:, rng.integers(change.shape[1], size=max(test_size, m))]
        on_folds.append(fold_means(change, m))
    return np.array(on_folds)
