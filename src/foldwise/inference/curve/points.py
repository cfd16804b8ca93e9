"""The points of a learning curve: the design's folds, fitted on fewer and fewer training rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.cv.design import NO_PAIRS, Design
from foldwise.cv.executor import Executor
from foldwise.cv.outputs import Outputs
from foldwise.cv.problem import Problem
from foldwise.cv.splits import RowSets, Splits
from foldwise.engines.primitive import predict_alike
from foldwise.metrics.losses import Response
from foldwise.metrics.pooling import SplitOutputs
from foldwise.metrics.score import Score
from foldwise.seeds import stream

MOST_HALVINGS = 5
FEWEST_ROWS, FEWEST_GROUPS = 10, 2
SCORED_TRAINING_ROWS = 1000


@dataclass(frozen=True)
class Point:
    """Fits to about `rows` training rows, with their outputs on test rows and on their own.

    `training` has the outputs of each fold's fit on its entry of `training_rows`.
    """

    rows: int
    held_out: Outputs
    training: dict[Response, np.ndarray]
    training_rows: RowSets

    def training_scores(self, score: Score) -> np.ndarray:
        """Each fold's score on its own training rows, as the user reads it; NaN if undefined."""
        outputs, rows = self.held_out, self.training_rows
        values = replace(outputs, outputs=self.training).at_threshold(score.threshold)
        weights = np.ones(len(outputs.y)) if outputs.weights is None else outputs.weights
        splits = SplitOutputs(
            outputs.y[rows.rows], values.output(score.response), weights[rows.rows], rows.owners
        )
        return np.array([score.reported(score.best - value) for value in splits.scores(score)])


def count_halvings(design: Design) -> int:
    """How often the training rows can be halved."""
    share = 1 - 1 / design.k
    room = share * design.n / FEWEST_ROWS
    if design.groups is not None:
        room = min(room, share * (design.groups.max() + 1) / FEWEST_GROUPS)
    return min(max(math.floor(math.log2(room)), 0), MOST_HALVINGS)


def fit_points(
    problem: Problem,
    design: Design,
    weights: np.ndarray | None,
    responses: Sequence[Response],
    seed: int,
    executor: Executor,
) -> Iterator[Point | ValueError]:
    """The whole design, and then its folds alone at each halving; or else a failed fit's error."""
    folds_alone = replace(design, pairs=NO_PAIRS)
    for halvings in range(count_halvings(design) + 1):
        own = folds_alone if halvings else design
        # Each fit draws its own rows, so that their luck averages out over the folds.
        trains = [
            _part(problem, own, fit, 0.5**halvings, stream(seed, "curve", fit))
            for fit in range(len(own.plan))
        ]
        yield _fit_point(problem, own, weights, responses, trains, executor)


def _part(
    problem: Problem, design: Design, fit: int, share: float, rng: np.random.Generator
) -> np.ndarray:
    """A random share of a fit's training rows: of their groups, or else of each class's rows."""
    rows = rng.permutation(design.plan.training_rows(fit))
    if design.groups is not None:
        groups = rng.permutation(np.unique(design.groups[rows]))
        return rows[np.isin(design.groups[rows], groups[: math.ceil(share * len(groups))])]
    if problem.classes is None:
        return rows[: math.ceil(share * len(rows))]
    by_class = rows[np.argsort(problem.y[rows], kind="stable")]
    step = round(1 / share)
    return rows[np.isin(rows, by_class[rng.integers(step) :: step])]


def _fit_point(
    problem: Problem,
    design: Design,
    weights: np.ndarray | None,
    responses: Sequence[Response],
    trains: list[np.ndarray],
    executor: Executor,
) -> Point | ValueError:
    tests = [design.plan.scored[fit] for fit in range(len(trains))]
    seen = [train[: SCORED_TRAINING_ROWS * (fit < design.k)] for fit, train in enumerate(trains)]
    scored = RowSets.of(map(np.concatenate, zip(tests, seen, strict=True)))
    dropped = RowSets.of(np.delete(np.arange(design.n), train) for train in trains)
    (found,) = predict_alike([problem], Splits(design.n, dropped, scored), responses, executor)
    if isinstance(found, ValueError):
        return found
    place_in_fit = np.arange(len(scored.rows)) - scored.starts[scored.owners]
    is_test = place_in_fit < design.plan.scored.sizes[scored.owners]
    held_out = {method: values[is_test] for method, values in found.outputs.items()}
    return Point(
        round(np.mean([len(train) for train in trains[: design.k]])),
        Outputs(problem.y, design, held_out, problem.classes, weights, found.method),
        {method: values[~is_test] for method, values in found.outputs.items()},
        RowSets.of(seen[: design.k]),
    )
