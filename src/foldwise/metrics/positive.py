"""The one rule for the positive class, and how a column of scores names its class."""

import re
from typing import Any

import numpy as np

from foldwise.display.wording import listing, option, quote

RARE = 0.2
"""Where the other classes hold less than this share, a good model may never predict them."""
_OBVIOUS = ("1", "1.0", "true", "yes")
_OF_PROBABILITY = r"p|pr|probs?|proba|probability|pred|predict|predicted|prediction|score|class|x|y"


def positive_position(
    y: np.ndarray, classes: np.ndarray, *chosen: Any, threshold: Any = None
) -> int:
    """Of two classes: the first of `chosen` that is given; else 1, true or yes; else the rarer.

    The codes 1 and 2 often mean no and yes. So where 2 is rare, a threshold is about that class:
    on the other, it would call nearly every row positive.

    >>> y = np.array(["ok", "ok", "fraud"])
    >>> positive_position(y, np.unique(y)), positive_position(y, np.unique(y), None, "ok")
    (0, 1)
    """
    for label in chosen:
        if label is not None:
            return position_of(label, classes)
    if threshold is not None and classes.tolist() == [1, 2] and np.mean(y == 2) < RARE:
        return 1
    if (obvious := obvious_position(classes)) is not None:
        return obvious
    return int(2 * np.count_nonzero(y == classes[0]) >= len(y))


def obvious_position(classes: np.ndarray) -> int | None:
    found = [i for i, label in enumerate(classes) if str(label).strip().casefold() in _OBVIOUS]
    return found[0] if len(found) == 1 else None


def as_class(pos_label: Any, classes: np.ndarray | None) -> Any:
    """A user's `pos_label`, as it is spelt among the classes."""
    position = position_of(pos_label, classes)
    return np.asarray(classes).tolist()[position]


def position_of(pos_label: Any, classes: np.ndarray | None) -> int:
    """Check a user's `pos_label`. On the command line it is text, whatever the classes are."""
    if classes is None or len(classes) != 2:
        task = "a regression" if classes is None else f"{len(classes)} classes"
        raise ValueError(f"{option('pos_label')} is one of two classes, and does not suit {task}")
    if pos_label in classes.tolist():
        return classes.tolist().index(pos_label)
    spelt = [_words(label) for label in classes]
    if spelt.count(_words(pos_label)) == 1:
        return spelt.index(_words(pos_label))
    raise ValueError(
        f"{option('pos_label')} must be one of the classes, {listing(classes)}, and not "
        f"{quote(pos_label)}"
    )


def class_named_by(name: Any, classes: np.ndarray, is_alone: bool = False) -> int | None:
    """The position of the class that a column is named after, as `.pred_bad` or `p(bad)` is.

    A column that `is_alone` may be named after its model instead, as `model_1` is. So beside a
    number, it must hold no other words than those for a probability.

    >>> classes = np.array(["fraud", "not fraud"])
    >>> [class_named_by(name, classes) for name in (".pred_fraud", "prob.not.fraud", "xgb")]
    [0, 1, None]
    >>> class_named_by("p1", np.array([0, 1])), class_named_by("p1", np.array(["p1", "p2"]))
    (1, 0)
    """
    if classes.dtype == bool and not re.search("true|false", str(name), re.IGNORECASE):
        classes = classes.astype(int)
    found = {}
    for position, label in enumerate(classes):
        own, words = _words(label), _words(name)
        if own[:1].isdigit():  # As in R's X1, or H2O's p1.
            words = re.sub(rf"^(?:{_OF_PROBABILITY})(?=\d)", "", words)
        before, match, after = f" {words} ".rpartition(f" {own} ")
        is_plain = all(re.fullmatch(_OF_PROBABILITY, word) for word in f"{before} {after}".split())
        is_suffix = not after and not own.replace(" ", "").lstrip("-").isdigit()
        if own and match and (is_plain or is_suffix or not is_alone):
            found[position] = len(own)
    longest = [position for position, size in found.items() if size == max(found.values())]
    return longest[0] if len(longest) == 1 else None


def _words(name: Any) -> str:
    """Without case and punctuation. A number keeps its sign, and 1.0 is 1."""
    text = re.sub(r"(?<=\d)\.0$", "", str(name).casefold())
    return " ".join(re.findall(r"(?:(?<![^\W_])-(?=\d))?[^\W_]+", text)) or text.strip()


def for_class(classes: np.ndarray | None, position: int) -> str:
    """Words that name the positive class, unless it is the 1 of 0 and 1."""
    assert classes is not None
    is_plain = classes.tolist() == [0, 1] and position == 1
    return "" if is_plain else f" for {quote(classes[position])}"
