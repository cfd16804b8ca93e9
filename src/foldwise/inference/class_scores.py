"""Which class is a column of scores about? For outputs that were made elsewhere."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from foldwise.cv.problem import Options
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import listing, option, quote
from foldwise.metrics.losses import Response
from foldwise.metrics.positive import class_named_by, obvious_position, position_of

CLEARLY = 3.0
"""Scores rank the classes one way if their AUC is so many standard errors from a half."""
REVERSED = 0.4
"""The pooled outputs of a useless model have an AUC a little under a half, but not under this."""
LEAST_AGREEMENT, FEWEST_OF_A_LABEL = 0.8, 5
"""Under any threshold, scores tell the predicted labels apart with an AUC of about 1."""


class Reading(NamedTuple):
    """`values` speak for the class at `position`. `named` is that class, if the column names it."""

    values: np.ndarray
    position: int
    named: Any
    notes: list[Diagnostic]


def columns_by_class(names: list[Any], classes: np.ndarray, method: str) -> list[int]:
    """The column of each class: by name if the columns name the classes, and else by position."""
    places = list(range(len(names)))
    if names == places or len(names) != len(classes):
        return places
    named = [class_named_by(name, classes) for name in names]
    if set(named) == set(places):
        return [named.index(place) for place in places]
    is_text = classes.dtype.kind not in "biuf"
    if is_text and any(own not in (None, place) for place, own in enumerate(named)):
        raise ValueError(
            f"the columns of {method}, {listing(names)}, name only some of the classes, and not in "
            f"their order, {listing(classes)}: name each column after its class"
        )
    return places


def read_single_column(
    method: Response,
    values: np.ndarray,
    name: str | None,
    y: np.ndarray,
    classes: np.ndarray,
    predicted: np.ndarray | None,
    options: Options,
) -> Reading:
    """The one column of scores for two classes, which are in the order that the caller gave."""
    named = None if name is None else class_named_by(name, classes, is_alone=True)
    given = None if options.pos_label is None else position_of(options.pos_label, classes)
    position = next(each for each in (named, given, 1) if each is not None)
    if method == "predict_proba" and _is_confidence(
        values, y == classes[position], classes, predicted
    ):
        sentence = f"The {method} is read as the probability of each row's predicted label."
        values = np.where(predicted == classes[1], values, 1 - values)
        return Reading(values, 1, None, [Diagnostic("confidence", sentence, is_note=True)])
    area, stderr = _area(values, y == classes[position])
    if area < 0.5 - CLEARLY * stderr:
        position = _despite_reversal(position, named, given, area, classes, options)
    notes = []
    if classes.tolist() != [0, 1] or position == 0:
        sentence = f"The single column of {method} is read as that of {quote(classes[position])}."
        notes.append(Diagnostic("column_class", sentence, is_note=True))
    return Reading(
        values, position, classes.tolist()[position] if named == position else None, notes
    )


def _despite_reversal(
    position: int,
    named: int | None,
    given: int | None,
    area: float,
    classes: np.ndarray,
    options: Options,
) -> int:
    """The scores are higher for the other class. That stands only if theirs is beyond doubt."""
    obvious = obvious_position(classes)
    if given is not None:
        return given
    if named is None and (options.classes is not None or obvious == position):
        return position
    # "Yes" sorts before "no" only by its capital.
    if named is None and obvious == 0 and str(classes[0]).casefold() > str(classes[1]).casefold():
        return 0
    own, other = classes[[position, 1 - position]].tolist()
    raise ValueError(
        f"the scores would be read as those of {quote(own)}, but they are higher for "
        f"{quote(other)}: the AUC would be {area:.2f}, and not {1 - area:.2f}. Say which class "
        "they are for, with "
        f"{option('pos_label', other)} or {option('pos_label', own)}"
    )


def _is_confidence(
    values: np.ndarray, marked: np.ndarray, classes: np.ndarray, predicted: np.ndarray | None
) -> bool:
    """Whether these are max(p, 1 − p), as PyCaret and Weka save them beside the predicted label.

    `marked` are the rows of the class that they would otherwise be read as.
    """
    if values.min() < 0.5 - 1e-6 or np.ptp(values) == 0:
        return False
    if predicted is not None:
        calls = predicted == classes[1]
        # With one label throughout, its probability cannot be that of the other class.
        return not calls.any() or (not calls.all() and 0.01 < _area(values, calls)[0] < 0.99)
    area, stderr = _area(values, marked)
    is_far = abs(values.mean() - marked.mean()) > 0.1
    if is_far and area < 0.5 + CLEARLY * stderr and values.min() < 0.55 and len(values) >= 50:
        raise ValueError(
            "no probability is under 0.5, and they do not rank the classes, so they look like the "
            "confidence in each row's predicted label. Give those labels too, or else a column of "
            f"probabilities for each class. If they are for one class, give {option('pos_label')}"
        )
    return False


def check_column_order(
    method: Response, scores: np.ndarray, name: str | None, y: np.ndarray, classes: np.ndarray
) -> None:
    """Unnamed columns are in the sorted order of the classes, which for text is easy to mistake."""
    is_plain = classes.dtype.kind in "biuf" or (
        len(classes) == 2 and obvious_position(classes) == 1
    )
    if is_plain or (name is not None and class_named_by(name, classes) is not None):
        return
    for label, column in zip(classes, scores.T, strict=True):
        area, stderr = _area(column, y == label)
        if area < min(0.5 - CLEARLY * stderr, REVERSED):
            raise ValueError(
                f"the columns of {method} would be read in the order {listing(classes)}, but that "
                f"of {quote(label)} is lower for its own rows, with an AUC of {area:.2f}. Name the "
                "columns after their classes, or pass their order as classes"
            )


def check_agreement(
    method: Response, scores: np.ndarray, predicted: np.ndarray, classes: np.ndarray
) -> None:
    """Refuse labels that no threshold on the scores could give."""
    columns = [-scores, scores] if scores.ndim == 1 else scores.T
    for label, column in zip(classes, columns, strict=True):
        calls = predicted == label
        if min(calls.sum(), (~calls).sum()) < FEWEST_OF_A_LABEL:
            continue
        area, _ = _area(column, calls)
        if area < LEAST_AGREEMENT:
            raise ValueError(
                f"predict and {method} contradict each other: rows predicted as {quote(label)} do "
                "not have the higher scores for it. Check that both are in the order of the rows. "
                f"Name the columns after their classes, or give {option('pos_label')} for a single "
                "one; or pass only one of the two"
            )


def _area(scores: np.ndarray, marked: np.ndarray) -> tuple[float, float]:
    """The AUC for the marked rows, and its standard error if the scores tell nothing."""
    some, others = int(marked.sum()), int((~marked).sum())
    if not some or not others:
        return 0.5, math.inf
    area = (rankdata(scores)[marked].mean() - (some + 1) / 2) / others
    return float(area), math.sqrt((some + others + 1) / (12 * some * others))
