"""The one way in: from a caller's arguments to a `Problem`.

It alone decides whether the inputs line up, which rows belong together, their order in time, and
which class is positive. Where there is one sensible reading it acts, and where there are two it
refuses.
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import get_config

from foldwise.cv import estimators
from foldwise.cv.leakage import LeakError, refuse_leaks
from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import (
    Features,
    as_column,
    as_features,
    as_labels,
    as_times,
    as_weights,
    classes_of,
    column_of,
    group_numbers,
    is_among,
    is_frame,
    shared_index,
    without,
)
from foldwise.diagnostics import copies
from foldwise.diagnostics.columns import coded_columns
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.diagnostics.suspects import find_suspects, interpolated_class
from foldwise.display.wording import count, listing, option, quote
from foldwise.metrics import losses
from foldwise.metrics.positive import as_class
from foldwise.metrics.scoring import requested_metadata, without_root

PER_ROW = ("groups", "time", "sample_weight")


def make_problem(
    estimator: Any, X: Any, y: Any, options: Options, traces: np.ndarray | None = None
) -> Problem:
    """Check a caller's arguments, and decide what the rows are.

    For predictions made elsewhere, `options.task` stands in for the estimator. Without X, `traces`
    are numbers that follow from each row's features, such as the outputs of a fixed model.
    """
    has_estimator = estimator is not None or options.task is None
    if has_estimator:
        estimators.check_estimator(estimator)
        task: losses.Task = "classification" if estimators.classifies(estimator) else "regression"
        options = replace(options, task=task)
    problem = _lined_up(as_features(X) if has_estimator or X is not None else None, y, options)
    has_text_for_numbers = problem.classes is None and problem.y.dtype.kind not in "biuf"
    if not options.independent and not has_text_for_numbers:  # The caller refuses those.
        is_pairwise = has_estimator and estimators.is_pairwise(estimator)
        problem = _with_related_rows(problem, options, traces, is_pairwise)
    return with_estimator(problem, estimator, options) if has_estimator else problem


def with_estimator(rows: Problem, estimator: Any, options: Options, X: Features = None) -> Problem:
    """A seeded copy of an estimator on checked rows. `X` is them in the form that it takes.

    If the rows have suspects, a few fits are made here, and a leak is refused.
    """
    X, y, name = rows.X if X is None else X, rows.y, type(estimator).__name__
    if rows.classes is None and y.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} is no classifier, so y must be numeric; its first value is {quote(y[0])}"
        )
    loss = losses.resolve(without_root(options.loss), y, rows.classes)
    if not estimators.offers(estimator, loss.response):
        raise ValueError(
            f"loss {loss.name!r} needs {loss.response}, which this {name} does not have"
        )
    pairwise = estimators.is_pairwise(estimator)
    if pairwise and X.shape != (len(y), len(y)):
        raise ValueError(f"a precomputed kernel or distance matrix must be square, not {X.shape}")
    clone = estimators.pinned(estimator, int(options.random_state))
    parts, params = clone.get_params(), _fit_params(clone, options)
    check_splitters(parts, options)
    has_groups = rows.group_labels is not None
    splitters = estimators.group_splitters(clone) if has_groups else {}
    if splitters:
        estimators.check_rows_reach(clone, splitters)
    about_model = tuple(estimators.cautions(parts, has_groups))
    if any(each.code == "frozen" for each in about_model):
        warnings.warn(estimators.FROZEN, stacklevel=4)
    is_unseeded = any(v is None and k.endswith("__random_state") for k, v in parts.items())
    problem = replace(
        rows,
        estimator=clone,
        X=X,
        loss=loss,
        params=params,
        inner_groups=rows.group_labels if splitters else None,
        pairwise=pairwise,
        global_seed=int(options.random_state) if is_unseeded else None,
        about_model=about_model,
        suspects=(),
    )
    if not rows.suspects:
        return problem
    return replace(
        problem, about_model=(*about_model, *refuse_leaks(problem, rows.suspects, options))
    )


def check_splitters(parts: dict[str, Any], options: Options) -> None:
    """A splitter for time or groups, among a model's parameters, says what the rows are like."""
    if options.independent or not estimators.is_for_independent_rows(options.cv):
        return
    for name, cv in parts.items():
        kind = type(cv).__name__
        if name.rpartition("__")[2] != "cv":
            continue
        if kind == "TimeSeriesSplit" and options.time is None:
            gap = f", gap={cv.gap}" if cv.gap else ""
            remedy = f"pass `time=np.arange(len(y)){gap}`, or each row's date"
            if not options.takes_time:
                remedy = "use risk_interval or cross_validate with `time`"
        elif "Group" in kind and options.groups is None:
            remedy = f"pass {option('groups')}"
        else:
            continue
        raise LeakError(
            f"the model's own {name} is a {kind}, but the folds around it would be shuffled. To "
            f"honour it, {remedy}. If the rows are independent, pass {option('independent', True)}"
        )


def _lined_up(X: Features, y: Any, options: Options) -> Problem:
    """The rows as plain arrays. A column of X that is named for a role is no feature."""
    table, given = X, {name: getattr(options, name) for name in PER_ROW}
    named = {role: name for role, name in given.items() if isinstance(name, str)}
    given |= {role: column_of(X, name, role) for role, name in named.items()}
    index = shared_index({"X": X, "y": y, **given, **(options.params or {})})
    notes = []
    if named:
        dropped = list(dict.fromkeys(named.values()))
        X = without(X, dropped)
        sentence = f"The model does not get {listing(dropped)} as a feature."
        notes.append(Diagnostic("set_aside", sentence, is_note=True))
    y = as_column(y, "y", None if X is None else X.shape[0])
    if len(y) < 2:
        raise ValueError(f"a score on new rows needs at least 2 rows, not {len(y)}")
    classes = _classes(y, options)
    groups, time, weights = given.values()
    labels = None if groups is None else as_labels(groups, len(y))
    return Problem(
        None,
        X,
        y,
        classes,
        losses.NAMED["squared" if classes is None else "zero_one"],
        positive=None if options.pos_label is None else as_class(options.pos_label, classes),
        group_labels=labels,
        groups=group_numbers(labels, len(y)),
        time=None if time is None else as_times(time, len(y)),
        weights=as_weights(weights, len(y), options.row_names),
        index=index,
        table=table if is_frame(table) else None,
        row_names=options.row_names,
        about_rows=tuple(notes),
    )


def _with_related_rows(
    problem: Problem, options: Options, traces: np.ndarray | None, is_pairwise: bool
) -> Problem:
    """Tie copies together, refuse interpolated rows, and find suspects for a fit to judge."""
    X, y, classes = problem.X, problem.y, problem.classes
    if classes is not None:
        y = np.searchsorted(classes, y)
    columns = coded_columns(X)
    originals = None
    if X is not None:
        originals = copies.originals(X, columns, y)
    elif traces is not None or problem.classes is None:  # Equal labels alone show nothing.
        originals = copies.originals_by_traces(traces, y)
    kept: Any = slice(None)
    if originals is not None:
        problem = _with_copies(problem, originals)
        kept = np.unique(originals)
        columns = [each.on_rows(kept) for each in columns]
    if X is None or is_pairwise:
        return problem
    if classes is not None and (found := interpolated_class(columns, y[kept])):
        raise LeakError(
            f"about {found[1]:.0%} of the rows of class {quote(classes[found[0]])} lie on a "
            "straight line between two others, as rows made by SMOTE do, so test rows would leak "
            "into training. Pass the original rows, and resample inside the model: "
            "imblearn.pipeline.make_pipeline(SMOTE(), model). If they are real rows, pass "
            + option("independent", True)
        )
    # A caller who gives groups, time or a splitter of their own has said what is new.
    is_decided = problem.group_labels is not None or problem.time is not None
    if is_decided or not estimators.is_for_independent_rows(options.cv):
        return problem
    index = None if problem.index is None else problem.index[kept]
    suspects = find_suspects(columns, index, y[kept], problem.classes is not None)
    if getattr(options.cv, "shuffle", True) is False:
        suspects = [each for each in suspects if each.kind != "order"]
    if originals is not None:
        places = np.searchsorted(kept, originals)
        suspects = [replace(each, labels=each.labels[places]) for each in suspects]
    return replace(problem, suspects=tuple(suspects))


def _with_copies(problem: Problem, originals: np.ndarray) -> Problem:
    """A copy joins its original's group, and they share one row's weight."""
    n, groups, time = len(originals), problem.groups, problem.time
    if groups is not None and (groups == groups[originals]).all():
        return problem
    # Copies of one time are in one fold already.
    if groups is not None or time is None or (time != time[originals]).any():
        groups = group_numbers(originals if groups is None else groups[originals], n)
    sizes = np.bincount(originals)[originals]
    rows = np.flatnonzero(originals != np.arange(n))
    first = rows[0] if problem.row_names is None else problem.row_names[rows[0]]
    sentence = (
        f"Found {count(len(rows), 'copy', 'copies')} of other rows (first: row {first}). Each "
        "stays in one fold with its original, and they count once."
    )
    return replace(
        problem,
        groups=groups,
        weights=(1 if problem.weights is None else problem.weights) / sizes,
        originals=originals,
        about_rows=(
            *problem.about_rows,
            Diagnostic("duplicates", sentence, tuple(rows.tolist()), is_note=True),
        ),
    )


def _classes(y: np.ndarray, options: Options) -> np.ndarray | None:
    if options.task != "classification":
        return None
    if options.classes is None:
        return classes_of(y)
    given = as_column(options.classes, "classes")
    classes = np.unique(given)
    if len(classes) < len(given):
        raise ValueError("classes holds a class twice")
    if (unknown := ~is_among(y, classes)).any():
        raise ValueError(f"y is {quote(y[unknown][0])} in row {unknown.argmax()}: not in classes")
    return classes


def _fit_params(estimator: Any, options: Options) -> dict[str, Any]:
    """The user's `params`, which go to `fit` alone."""
    given = dict(options.params or {})
    if "groups" in given and options.groups is None and get_config()["enable_metadata_routing"]:
        raise ValueError("params go to fit alone: to keep groups in one fold, pass them as groups")
    if wanted := requested_metadata(options.scoring) & given.keys():
        raise ValueError(
            f"the scorer requests {min(wanted)!r}, but params go to fit alone: pass the "
            "score's weights as sample_weight"
        )
    return estimators.routed(estimator, given) if given else {}
