"""The tables behind the report: the learning curve, the k-sweep and the influential rows."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.auditing.data import Data
from foldwise.auditing.models import Fitted
from foldwise.cv.folds import partition
from foldwise.cv.problem import Problem
from foldwise.cv.rows import take
from foldwise.cv.splits import hold_out, scored_on
from foldwise.engines import primitive
from foldwise.inference.curve.points import Point
from foldwise.inference.interval.influences import influences_of
from foldwise.inference.interval.variance import sampling_variance
from foldwise.metrics.losses import NAMED
from foldwise.metrics.score import Score
from foldwise.seeds import stream

CURVE_COLUMNS = ["n", "cv_error", "cv_stderr", "train_error", "train_deviation"]
SWEEP_COLUMNS = ["k", "shuffle", "estimate"]
SWEEP = (2, 3, 5, 10, 20)
PARTITIONS = 3
CANDIDATES, SHOWN = 20, 10
_SCORED_ROWS = 1000


def curve_table(points: list[Point], loss: Score) -> pd.DataFrame:
    """The learning curve of the loss, in the columns of `Details.learning_curve`."""
    rows = []
    for point in reversed(points):
        values, training = influences_of(point.held_out, loss), point.training_scores(loss)
        stderr = math.sqrt(sampling_variance(values.losses, values.units, values.weights))
        rows.append((point.rows, values.estimate, stderr, training.mean(), training.std(ddof=1)))
    return pd.DataFrame(rows, columns=CURVE_COLUMNS)


def k_sweep(problem: Problem, data: Data, seed: int, n_jobs: int | None) -> pd.DataFrame:
    """The k-fold estimate on a few shuffles, for each k at which the model can be fitted."""
    n, rows = len(problem.y), []
    for k in SWEEP:
        rng = stream(seed, "audit", "sweep", k)
        with suppress(ValueError):
            folds = [fold for _ in range(PARTITIONS) for fold in partition(n, k, rng, data.groups)]
            losses = primitive.evaluate(problem, hold_out(n, folds), n_jobs).losses
            weights = np.ones(n) if data.weights is None else data.weights
            weighted = (losses * weights[np.concatenate(folds)]).reshape(PARTITIONS, n)
            rows += [(k, i, part.sum() / weights.sum()) for i, part in enumerate(weighted)]
    return pd.DataFrame(rows, columns=SWEEP_COLUMNS)


def influence(
    fitted: Fitted, rows: np.ndarray, losses: np.ndarray, seed: int, n_jobs: int | None
) -> tuple[pd.DataFrame, int]:
    """Among `rows`, those whose removal changes the predictions most, and how many were tried.

    The change is the share of predicted classes that differ, or the root mean square change in
    the predicted value. A fast engine screens every row, with the preparation held fixed; without
    one, the candidates are the rows of highest held-out loss. Each candidate is then refitted.
    """
    problem = replace(fitted.problem.on_rows(rows), loss=NAMED["zero_one"])
    rng = stream(seed, "audit", "influence")
    shuffled = rng.permutation(len(rows))
    bare = problem
    if fitted.inputs == "prepared":
        X = fitted.model[:-1].transform(take(fitted.problem.X, rows))
        bare = replace(problem, estimator=problem.estimator[-1], X=X)
    # Leaving out the only row of a class would leave another problem, not another model.
    if problem.classes is not None:
        _, position, sizes = np.unique(problem.y, return_inverse=True, return_counts=True)
        shuffled = shuffled[sizes[position[shuffled]] > 1]
    scored = np.sort(shuffled[:_SCORED_ROWS])
    if len(shuffled) > CANDIDATES and _changes(bare, shuffled[:CANDIDATES], scored, n_jobs)[1]:
        scores, tried = _changes(bare, shuffled, scored, n_jobs)[0], len(rows)
    else:
        scores, tried = losses[rows][shuffled], min(CANDIDATES, len(rows))
    candidates = np.sort(shuffled[np.argsort(-scores, kind="stable")[:CANDIDATES]])
    changes = _changes(problem, candidates, np.arange(len(rows)), n_jobs)[0]
    table = pd.DataFrame({"position": rows[candidates], "change": changes})
    return table[changes > 0].nlargest(SHOWN, "change"), tried


def _changes(
    problem: Problem, dropped: np.ndarray, scored: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, bool]:
    """The change on the scored rows without each dropped row, and whether an engine was fast."""
    plan = scored_on(len(problem.y), [[], *dropped[:, None]], scored)
    predictions, method = primitive.predict(problem, plan, n_jobs)
    full, without = np.split(predictions.reshape(len(plan), -1), [1])
    if problem.classes is None:
        return np.sqrt(((without - full) ** 2).mean(axis=1)), method != "refit"
    return (without != full).mean(axis=1), method != "refit"
