"""Forward cross-validation: each block is scored by the model fitted to the blocks before it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.cv import refit
from foldwise.cv.problem import Problem
from foldwise.cv.refit import Split, executing
from foldwise.cv.rows import take
from foldwise.cv.splits import RowSets, Splits
from foldwise.engines import dispatch
from foldwise.inference.certificate import betting
from foldwise.seeds import stream

# The share of a loss's range by which rounding may carry it past an end.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Member:
    """One model of the mixture. `fitted` is None if an engine stood in for the fit."""

    training_rows: np.ndarray
    fitted: Any = None


@dataclass(frozen=True)
class Forward:
    """The models, each shuffle's tally, and the messages of the fits that failed."""

    members: list[Member]
    tallies: list[betting.Tally]
    failures: list[str]
    bounds: tuple[float, float]

    @property
    def weights(self) -> np.ndarray:
        """The chance with which the mixture draws each member."""
        weights = np.concatenate([each.weights for each in self.tallies])
        return weights[weights > 0] / weights.sum()

    def limits(self, tail: float) -> tuple[float, float, float]:
        """`betting.limits`, on the scale of the loss."""
        least, most = self.bounds
        low, estimate, high = (
            least * (1 - share) + most * share for share in betting.limits(self.tallies, tail)
        )
        return low, estimate, high


Fit = tuple[Member, np.ndarray] | ValueError
"""A model with its predictions on the next block, or the reason why there is none."""


def forward(
    problem: Problem,
    units: np.ndarray,
    bounds: tuple[float, float],
    *,
    k: int,
    repeats: int,
    tail: float,
    seed: int,
    n_jobs: int | None = None,
) -> Forward:
    """Run `repeats` shuffles. `units` numbers each row's group, or the row itself, from 0."""
    n_units = int(units.max()) + 1
    ends = betting.block_ends(n_units, k)
    members, tallies, failures = [], [], []
    for repeat in range(repeats):
        places = stream(seed, "forward", repeat).permutation(n_units)
        splits = forward_splits(np.searchsorted(ends, places, side="right")[units] - 1)
        blocks: list[np.ndarray | None] = []
        for i, fit in enumerate(_fits(problem, splits, n_jobs)):
            if isinstance(fit, ValueError):
                failures.append(str(fit))
                blocks.append(None)
            else:
                member, predictions = fit
                rows = splits.scored[i]
                members.append(member)
                blocks.append(_unit_means(_scaled(problem, rows, predictions, bounds), units[rows]))
        tallies.append(betting.tally(blocks, ends[1:], tail))
    if not members:
        raise ValueError(f"no model could be fitted to the earlier blocks: {failures[-1]}")
    return Forward(members, tallies, failures, bounds)


def forward_splits(blocks: np.ndarray) -> Splits:
    """One fit for each block but the first. `blocks` holds each row's block number."""
    later = range(1, int(blocks.max()) + 1)
    dropped = RowSets.of(np.flatnonzero(blocks >= block) for block in later)
    scored = RowSets.of(np.flatnonzero(blocks == block) for block in later)
    return Splits(len(blocks), dropped, scored)


def _fits(problem: Problem, splits: Splits, n_jobs: int | None) -> list[Fit]:
    """Ask the engines; else refit and keep the models, which a second fit might not reproduce."""
    training = [splits.training_rows(i) for i in range(len(splits))]
    try:
        served = dispatch.by_engine(problem, splits)
    except ValueError:
        served = None  # Refitting tells which of the fits fail.
    if served is not None:
        predictions = np.split(served.predictions, splits.scored.starts[1:-1])
        return list(zip(map(Member, training), predictions, strict=True))
    with executing(len(splits), n_jobs) as executor:
        return executor.run(_refit, problem, splits)


def _refit(problem: Problem, split: Split) -> Fit:
    """Whether a model takes part must depend on its training rows alone, so it is tried on one.

    A failure on the scored rows is therefore an error, and no reason to leave the model out.
    """
    response, (training, scored) = problem.loss.response, split
    if response == "decision_function" and len(np.unique(problem.y[training])) < 2:
        return ValueError("training rows of one class give no decision values")
    try:
        model = refit.fit(problem, training)
        getattr(model, response)(take(problem.X, training[:1]))
    except Exception as error:
        return ValueError(str(error))
    try:
        return Member(training, model), refit.respond(problem, model, scored)
    except ValueError as error:
        raise ValueError(
            f"{error}\nThis model was fitted to {len(training)} rows, and must predict any other. "
            "If it encodes categories, set its handle_unknown."
        ) from error


def _scaled(
    problem: Problem, rows: np.ndarray, predictions: np.ndarray, bounds: tuple[float, float]
) -> np.ndarray:
    """The losses of some rows, with `bounds` mapped to [0, 1]."""
    losses = problem.loss(problem.y[rows], predictions, problem.classes)
    least, most = bounds
    scaled = (losses - least) / (most - least)
    worst = np.abs(scaled - 0.5).argmax()
    if abs(scaled[worst] - 0.5) > 0.5 + ROUNDING:
        raise ValueError(
            f"loss {problem.loss.name!r} is {losses[worst]:.6g} on row {rows[worst]}, outside the "
            f"bounds ({least:g}, {most:g}). The bounds must hold for every row that could occur: "
            "cap the loss in a function of your own, rather than widen them to fit these rows."
        )
    return scaled


def _unit_means(losses: np.ndarray, units: np.ndarray) -> np.ndarray:
    numbers = np.unique(units, return_inverse=True)[1]
    return np.bincount(numbers, losses) / np.bincount(numbers)
