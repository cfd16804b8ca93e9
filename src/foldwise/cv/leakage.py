"""Does it matter that the rows seem related? A few fits measure it, and a leak is refused."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from foldwise.cv.estimators import offers
from foldwise.cv.problem import Options, Problem
from foldwise.cv.refit import Fits, executing, fit_afresh
from foldwise.cv.splits import RowSets, Splits, hold_out, members, partition
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.diagnostics.suspects import Suspect
from foldwise.display.wording import capitalised, numbers, one_line, option
from foldwise.metrics import losses
from foldwise.metrics.losses import Response
from foldwise.metrics.score import MeanLoss, Score
from foldwise.seeds import stream

FITS = 3
FORWARD = (0.55, 0.7, 0.85)
"""The shares of the rows on which the forward fits train: on average, as many as shuffled ones."""
RATIO, SIGNIFICANT = 1.2, 3.0
"""A leak raises the squared error by so much, and by so many standard errors."""
FEW_COPIES = 0.01
_HELD_OUT = {
    "groups": "when such rows are held out together",
    "time": "on rows later than the training rows",
    "order": "when blocks of neighbouring rows are held out",
}


class LeakError(ValueError):
    """Shuffled folds would flatter the model, or else would answer another question."""


def refuse_leaks(
    problem: Problem, suspects: Sequence[Suspect], options: Options
) -> Iterator[Diagnostic]:
    """Set three shuffled fits against three for each suspect. Yield what could not be measured."""
    scores = [*problem.scores(options).values(), MeanLoss.of(problem.loss, problem.classes)]
    has_probabilities = problem.classes is not None and offers(problem.estimator, "predict_proba")
    judged: Response = "predict_proba" if has_probabilities else "predict"
    responses = list(dict.fromkeys([judged, scores[0].needs, scores[-1].needs]))
    n, rng = len(problem.y), stream(int(options.random_state), "leakage")
    fits = FITS * (1 + len(suspects))
    with executing(fits, options.n_jobs, None, options.progress) as executor:
        try:
            folds = partition(n, FITS, rng, problem.groups)
            shuffled = fit_afresh(problem, hold_out(n, folds), responses, executor)
        except ValueError:
            return  # The call's own fits will say why the model fails.
        for suspect in suspects:
            try:
                apart = fit_afresh(problem, _splits(suspect, rng), responses, executor)
            except ValueError as error:
                yield suspicion(suspect, options, f"it could not be measured ({one_line(error)})")
                continue
            if _is_worse(apart, shuffled, judged):
                figures = _figures([scores[0], scores[-1]], shuffled, apart)
                raise LeakError(
                    f"the rows seem related: {suspect.sign}. In a trial, {figures} "
                    f"{_HELD_OUT[suspect.kind]}. {_readings(suspect, options)}"
                )


def suspicion(suspect: Suspect, options: Options, why_unmeasured: str) -> Diagnostic:
    """A warning for a suspect whose harm is unknown."""
    return Diagnostic(
        "related_rows" if suspect.kind == "groups" else "order",
        f"{capitalised(suspect.sign)}, which may flatter the result, but {why_unmeasured}. "
        + _readings(suspect, options),
    )


def _splits(suspect: Suspect, rng: np.random.Generator) -> Splits:
    labels, n = suspect.labels, len(suspect.labels)
    rows = np.flatnonzero(labels >= 0)
    if suspect.kind == "time":
        starts = np.unique(np.quantile(labels[rows], FORWARD, method="higher").clip(min=1))
        period = np.searchsorted(starts, labels, side="right") - 1
        dropped = RowSets.of(np.flatnonzero(period >= i) for i in range(len(starts)))
        return Splits(
            n, dropped, RowSets.of(np.flatnonzero(period == i) for i in range(len(starts)))
        )
    units = np.unique(labels[rows], return_inverse=True)[1]
    # Neighbouring blocks go to different fits, so that no fit has a wide hole to bridge.
    folds = (
        members(units % FITS) if suspect.kind == "order" else partition(len(rows), FITS, rng, units)
    )
    return hold_out(n, [rows[fold] for fold in folds])


def _is_worse(apart: Fits, shuffled: Fits, response: Response) -> bool:
    """Were the rows independent, their paired differences would be too, and have mean 0."""
    problem, rows = apart.problem, apart.splits.scored.rows
    y, both = problem.y[rows], [apart.outputs[response], _on_rows(shuffled, response, rows)]
    ratio = RATIO
    if problem.classes is None:
        # The absolute error, since a few rows could carry the squared one.
        higher, lower, ratio = *(losses.absolute(y, each) for each in both), math.sqrt(RATIO)
    else:
        loss = losses.NAMED["brier" if response == "predict_proba" else "zero_one"]
        higher, lower = (loss(y, each, problem.classes) for each in both)
    rounding = 1e-9 * np.abs(y, dtype=float).max() if problem.classes is None else 1e-3
    if higher.mean() <= ratio * lower.mean() + rounding:
        return False
    differences = (higher - lower) / higher.max()
    return bool(differences.mean() > SIGNIFICANT * differences.std() / math.sqrt(len(rows)))


def _on_rows(shuffled: Fits, response: Response, rows: np.ndarray) -> np.ndarray:
    return shuffled.outputs[response][np.argsort(shuffled.splits.scored.rows)[rows]]


def _figures(scores: list[Score], shuffled: Fits, apart: Fits) -> str:
    """Both figures on the same rows, for the first score that is defined on them."""
    problem, rows = apart.problem, apart.splits.scored.rows
    for score in scores:
        both = [_on_rows(shuffled, score.needs, rows), apart.outputs[score.needs]]
        if score.threshold is not None and problem.classes is not None:
            both = [score.threshold.labels(each, problem.classes) for each in both]
        with suppress(ValueError):
            values = [score.value(problem.y[rows], each, np.ones(len(rows))) for each in both]
            values = [score.reported(score.best - value) for value in values]
            first, second = numbers(values, abs(values[0] - values[1]))
            return f"the {score.label} was {first} with shuffled folds, but {second}"
    return "the loss was lower with shuffled folds than"


def _readings(suspect: Suspect, options: Options) -> str:
    """The argument that says what the user means, for each thing that they may mean."""
    asked = {"groups": ["groups"], "time": ["time"], "order": ["time", "groups"]}[suspect.kind]
    purposes = {"groups": "new groups of rows", "time": "later rows"}
    contents = {"groups": "each row's group", "time": "each row's time or place in the order"}
    sentences = []
    for argument in asked:
        if argument == "time" and not options.takes_time:
            sentences.append("For later rows, use risk_interval or cross_validate with `time`.")
            continue
        given = f"{option(argument)} with {contents[argument]}"
        if isinstance(suspect.column, str):
            given = option(argument, suspect.column)
        sentences.append(f"If the model is for {purposes[argument]}, pass {given}.")
    flag = option("independent", True)
    return " ".join([*sentences, f"If new rows will be mixed in as these are, pass {flag}."])


def check_copies_stay_together(problem: Problem, splits: Splits, remedy: str) -> None:
    """For splits that foldwise did not draw. A few parted copies cannot move a score."""
    if problem.originals is None:
        return
    parted = np.mean(seen_in_training(splits, problem.originals))
    if parted > FEW_COPIES:
        raise LeakError(
            f"{parted:.0%} of the tested rows have a copy among their model's training rows, which "
            f"flatters it. {remedy} If new rows will repeat old ones in the same way, pass "
            + option("independent", True)
        )


def seen_in_training(splits: Splits, groups: np.ndarray) -> np.ndarray:
    """For each scored entry, whether its fit trains on a row of its group."""
    sizes, seen = np.bincount(groups), []
    for fit in range(len(splits)):
        trains = np.bincount(groups[splits.dropped[fit]], minlength=len(sizes)) < sizes
        seen.append(trains[groups[splits.scored[fit]]])
    return np.concatenate(seen)
