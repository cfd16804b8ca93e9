"""Outputs that were made elsewhere. Each error names the fit or the row at fault."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd

from foldwise.cv import estimators, refit
from foldwise.cv.arguments import PER_ROW, make_problem
from foldwise.cv.leakage import check_copies_stay_together
from foldwise.cv.problem import Options, Problem
from foldwise.cv.rows import (
    as_column,
    as_features,
    as_plain,
    as_times,
    as_values,
    as_weights,
    check_count,
    check_order,
    classes_of,
    group_numbers,
    is_among,
    is_frame,
    shared_index,
)
from foldwise.cv.splits import Splits, as_splits
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import capitalised, count, listing, option, quote
from foldwise.inference import runs
from foldwise.inference.class_scores import (
    check_agreement,
    check_column_order,
    columns_by_class,
    read_single_column,
)
from foldwise.inference.plan import Plan
from foldwise.inference.predictions import Predictions
from foldwise.inference.storage import Entries, to_entries
from foldwise.metrics.losses import Response
from foldwise.metrics.positive import as_class

MOST_NUMBERED_CLASSES = 20
ROUNDING = 0.01
"""How far from 1 probabilities may sum: a text file often holds them to three digits."""
_NO_OUTPUTS = "give at least one of predict, predict_proba and decision_function"
Place = Callable[[np.ndarray], str]
"""Says where the first marked entry is."""
USUAL, STRAY = 0.9, 0.5
"""A fit strays if its correlation with the others is under `STRAY`, where most are over `USUAL`."""
FEWEST_VALUES = 15
"""With fewer distinct outputs, as a stump has, one changed split can undo the correlation."""


def outputs_among(arguments: Mapping[str, Any]) -> dict[Response, Any]:
    """The outputs that were given among a function's arguments, by method."""
    return {name: arguments[name] for name in get_args(Response) if arguments[name] is not None}


def from_rows(
    y: Any, folds: Any, given: Mapping[Any, Any], options: Options, rows: Any = None
) -> Predictions:
    """From a line for each prediction: of a run on these folds, or without them of a fixed model.

    `rows` names each line's row, where a row has several.
    """
    if not given:
        raise ValueError(_NO_OUTPUTS)
    folds = list(folds) if isinstance(folds, Iterator) else folds
    per_line = {name: getattr(options, name) for name in PER_ROW}
    index = shared_index({"y": y, **given, "folds": folds, "rows": rows, **per_line})
    y = as_column(y, "y").copy()
    check_count("the number of rows", len(y), 2)
    n, labels, checked = len(y), _labels(y, options), partial(_checked, names=_names(given))
    options = replace(
        options,
        groups=group_numbers(options.groups, n),
        time=None if options.time is None else as_times(options.time, n),
        sample_weight=as_weights(options.sample_weight, n, options.row_names),
    )
    if runs.are_splits(folds):
        if rows is not None:
            raise ValueError("splits name their own rows, so they go without `rows`")
        run = runs.of_splits(as_splits(n, folds))
        entries = {
            method: _by_split(run, values, method, labels) for method, values in given.items()
        }
        return _of_run(run, y, entries, options, index, checked)
    outputs = {method: _as_array(values, method, labels) for method, values in given.items()}
    for method, values in outputs.items():
        if len(values) != n:
            raise ValueError(f"y has {n:,} rows but {method} has {len(values):,}")
    if folds is None:
        plan = replace(runs.of_test_set(y, options.groups, options.time), index=index)
        entries = {method: values.copy() for method, values in outputs.items()}
        return checked(plan, entries, options)
    numbers = firsts = np.arange(n)
    if rows is not None:
        per_line = {name: getattr(options, name) for name in PER_ROW}
        row_names, firsts, numbers = runs.row_numbers(rows, {"y": y, **per_line}, n)
        options = replace(_on_rows(options, firsts), row_names=row_names)
    elif not options.independent:
        runs.refuse_repeats(folds, y)
    run, lines = runs.of_labels(folds, numbers, outputs)
    entries = {method: values[lines] for method, values in outputs.items()}
    found = _of_run(run, y[firsts], entries, options, index, checked)
    if rows is None:
        return found
    source = firsts if found.plan.source is None else firsts[found.plan.source]
    return replace(found, plan=replace(found.plan, source=source, n_source=n))


def from_cross_validate(result: Any, X: Any, y: Any, options: Options) -> Predictions:
    """Ask each fitted model of scikit-learn's result for its outputs on its test rows."""
    if not isinstance(result, Mapping) or not {"estimator", "indices"} <= result.keys():
        estimators.refuse_stand_ins(result)
        raise TypeError(
            "result must be what scikit-learn's cross_validate returns with return_estimator=True "
            f"and return_indices=True, not this {type(result).__name__}"
        )
    models, indices, features = result["estimator"], result["indices"], as_features(X)
    splits = as_splits(features.shape[0], zip(indices["train"], indices["test"], strict=True))
    run, has_classes = runs.of_splits(splits), estimators.classifies(models[0])
    options = replace(options, task="classification" if has_classes else "regression")
    rows = make_problem(None, X, y, options)
    check_copies_stay_together(rows, splits, "Remove the copies, and cross-validate again.")
    groups, found = group_numbers(rows.group_labels, splits.n), list(rows.about_rows)
    is_decided = groups is not None or rows.time is not None or run.goes_forward(splits.n)
    if not (is_decided or options.independent):
        if kept := runs.groups_kept_whole(rows, splits):
            sentence = f"{capitalised(kept[1])}, and no split parts them, so they count as groups."
            groups = group_numbers(kept[0], splits.n)
            found.append(Diagnostic("groups_kept", sentence, is_note=True))
        else:
            found += runs.ignored_suspects(rows, splits)
    # The models were given all of X, also any column that is named for a role.
    problem = replace(rows, X=features, pairwise=estimators.is_pairwise(models[0]))
    entries = {
        method: np.concatenate(
            [
                refit.respond(problem.with_response(method), model, splits.scored[fit], train)
                for fit, (model, train) in enumerate(zip(models, indices["train"], strict=True))
            ]
        )
        for method in shared_methods(models, rows.classes)
    }
    options = replace(options, groups=groups, time=rows.time, sample_weight=rows.weights)
    collected = _of_run(run, rows.y.copy(), entries, options, rows.index, partial(_as_made, rows))
    found = [each for each in found if each.code != "set_aside"]
    return replace(collected, diagnostics=(*found, *collected.diagnostics))


def _as_made(rows: Problem, plan: Plan, outputs: Entries, options: Options) -> Predictions:
    """Outputs that come straight from the models need no checks."""
    source = "fixed" if plan.is_test_set else "collected"
    found = Predictions(plan, outputs, rows.classes, options.sample_weight, source)
    return replace(found, row_names=options.row_names, positive=rows.positive, table=rows.table)


def shared_methods(models: Any, classes: np.ndarray | None) -> list[Response]:
    """A model that has not seen every class has no decision value for the others."""
    if classes is None:
        return ["predict"]
    methods = [name for name in get_args(Response) if all(hasattr(m, name) for m in models)]
    if any(len(getattr(model, "classes_", classes)) < len(classes) for model in models):
        return [name for name in methods if name != "decision_function"]
    return methods


def _by_split(run: runs.Run, values: Any, method: Response, labels: np.ndarray) -> np.ndarray:
    """Outputs for the splits' test rows: an array for each, all of those joined, or one per row."""
    assert run.splits is not None
    rows, n = run.tests.rows, run.splits.n
    if _is_by_fit(values) and len(values) == len(run.tests) != n:
        return _from_fits(run.splits, {method: values}, labels, None)[method]
    array = _as_array(values, method, labels)
    if len(array) == n and np.bincount(rows).max() == 1:
        return array[rows]
    if len(array) == len(rows) != n:
        return array
    raise ValueError(
        f"{method} has {len(array):,} rows, but the splits test {len(rows):,} of {n:,}, or some "
        "several times: give a list with an array for each split"
    )


def _is_by_fit(values: Any) -> bool:
    return isinstance(values, list | tuple) and len(values) > 0 and np.ndim(values[0]) > 0


def _of_run(
    run: runs.Run,
    y: np.ndarray,
    entries: Entries,
    options: Options,
    index: pd.Index | None,
    read: Callable[[Plan, Entries, Options], Predictions],
) -> Predictions:
    """`entries` follow `run.tests.rows`. `read` takes them once they follow the plan."""
    notes, time = [], options.time
    if time is None and not options.independent and run.goes_forward(len(y)):
        time = np.arange(len(y))
        notes.append(Diagnostic("forward", "The folds go forward in row order.", is_note=True))
    plan, places = run.plan(y, options.groups, time)
    plan, entries = replace(plan, index=index), {m: values[places] for m, values in entries.items()}
    if untested := len(y) - int(np.count_nonzero(np.bincount(run.tests.rows))):
        sentence = f"No fit was tested on {count(untested, 'row')}, so the score is of the others."
        notes.append(Diagnostic("untested_rows", sentence, is_note=True))
    if plan.source is not None:
        options = replace(_on_rows(options, plan.source), independent=True)
    found = read(plan, entries, options)
    return replace(found, diagnostics=(*notes, *found.diagnostics))


def _on_rows(options: Options, rows: np.ndarray) -> Options:
    given = {name: getattr(options, name) for name in PER_ROW}
    cut: dict[str, Any] = {
        name: None if values is None else values[rows] for name, values in given.items()
    }
    cut["groups"] = group_numbers(cut["groups"], len(rows))
    names = rows if options.row_names is None else options.row_names[rows]
    return replace(options, **cut, row_names=names)


def from_plan(plan: Plan, frame: Any, given: Mapping[Any, Any], options: Options) -> Predictions:
    """From a frame with a line for each fit and row, or from one array per fit."""
    labels = _labels(plan.y, options)
    options = replace(options, independent=True)  # The plan has decided what belongs together.
    if frame is not None:
        if given:
            raise ValueError("give either a frame or lists of outputs, not both")
        return _checked(plan, to_entries(frame, plan.splits, plan.y, labels), options, {})
    if not given:
        raise ValueError(_NO_OUTPUTS)
    given = {m: list(each) if isinstance(each, Iterator) else each for m, each in given.items()}
    entries = _from_fits(plan.splits, given, labels, plan.index)
    return _checked(plan, entries, options, _names(given))


def _labels(y: np.ndarray, options: Options) -> np.ndarray:
    """The classes, in the order of the outputs' columns."""
    return classes_of(y) if options.classes is None else as_column(options.classes, "classes")


def _from_fits(
    splits: Splits, given: Mapping[Response, Any], classes: Any, index: pd.Index | None
) -> Entries:
    """From one array per fit."""
    entries = {}
    tested = {np.sort(splits.scored[i]).tobytes() for i in range(len(splits))}
    for method, by_fit in given.items():
        if isinstance(by_fit, pd.DataFrame | Mapping) or not np.iterable(by_fit):
            raise TypeError(f"{method} must be a list of one array per fit; a frame goes first")
        by_fit = list(by_fit)
        if len(by_fit) != len(splits):
            raise ValueError(
                f"{method} must hold one array for each of the {len(splits)} fits, "
                f"not {len(by_fit)}"
            )
        arrays = [_as_array(own, f"{method} of fit {i}", classes) for i, own in enumerate(by_fit)]
        for i, (values, array) in enumerate(zip(by_fit, arrays, strict=True)):
            rows, name = splits.scored[i], f"{method} of fit {i}"
            if len(array) != len(rows):
                raise ValueError(f"{name} has {len(array)} rows, but that fit tests {len(rows)}")
            if array.shape[1:] != arrays[0].shape[1:]:
                raise ValueError(
                    f"{name} has shape {array.shape}, but that of fit 0 has {arrays[0].shape}. A "
                    "fit that saw no row of some class still needs a column for it"
                )
            if _names_rows(values, tested) and (differs := values.index != rows).any():
                place = differs.argmax()
                raise ValueError(
                    f"{name} is misaligned: at position {place} its index has row "
                    f"{values.index[place]}, where row {rows[place]} is due. Reorder it, or if it "
                    "is in the right order, pass a plain array"
                )
            if isinstance(values, pd.Series | pd.DataFrame) and not _names_rows(values, tested):
                due = pd.RangeIndex(len(rows)) if index is None else index[rows]
                check_order(name, values.index, due, "the fit")
        entries[method] = np.concatenate(arrays)
    return entries


def _names_rows(values: Any, tested: set[bytes]) -> bool:
    """Whether a pandas index lists the rows of one of the fits, and does not merely count."""
    if not isinstance(values, pd.Series | pd.DataFrame) or values.index.dtype.kind not in "iu":
        return False
    index = values.index.to_numpy(np.intp)
    return np.sort(index).tobytes() in tested and (index != np.arange(len(index))).any()


def _as_array(values: Any, name: str, classes: Any) -> np.ndarray:
    """Columns that are named after the classes are put into the order of `classes`."""
    if is_frame(values) and name.startswith(("predict_proba", "decision")) and values.shape[1] > 1:
        return np.asarray(values)[:, columns_by_class(list(values.columns), classes, name)]
    array = as_values(values)
    if array.dtype == object and array.ndim == 1 and len(array) and np.ndim(array[0]) == 1:
        array = np.stack(list(array))  # A column of vectors, as Spark saves probabilities.
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must hold one output per row, but has shape {array.shape}")
    return array[:, 0] if array.shape[1:] == (1,) else array


def _names(given: Mapping[Any, Any]) -> dict[Any, str | None]:
    return {m: _name_of(each[0] if _is_by_fit(each) else each) for m, each in given.items()}


def _name_of(values: Any) -> str | None:
    """The name of a single column."""
    name = values.columns[0] if is_frame(values) else getattr(values, "name", None)
    return name if isinstance(name, str) and name else None


def _checked(
    plan: Plan, entries: Entries, options: Options, names: Mapping[Any, Any]
) -> Predictions:
    place = partial(_place, plan, options.row_names)
    outputs = {method: _complete(method, values, place) for method, values in entries.items()}
    if options.task is None:
        has_classes = options.classes is not None or _has_classes(plan.y, outputs)
        options = replace(options, task="classification" if has_classes else "regression")
    numbers = outputs.get("predict_proba", outputs.get("decision_function"))
    options = replace(options, groups=plan.groups, time=plan.times)
    problem = make_problem(None, None, plan.y, options, numbers if plan.is_test_set else None)
    positive, notes = None, list[Diagnostic]()
    if problem.classes is not None:
        outputs, positive, notes = _by_class(outputs, names, plan, options)
    elif outputs.keys() != {"predict"} or options.classes is not None:
        raise ValueError("regression takes predict alone: no classes, and no probabilities")
    elif plan.y.dtype.kind not in "biuf" or outputs["predict"].dtype.kind not in "biuf":
        raise ValueError("regression needs numbers, in y and in predict")
    found, weights = [*problem.diagnostics, *notes], problem.weights
    if plan.is_test_set:
        tied = Plan.of_test_set(plan.y, problem.groups, time=plan.times)
        plan = replace(plan, groups=tied.groups, times=tied.times)
    elif problem.originals is not None:
        remedy = (
            "Remove the copies, and cross-validate again. If they are repeats of the folds, name "
            f"each line's row with {option('rows')}."
        )
        check_copies_stay_together(problem, plan.splits, remedy)
    if plan.has_further_fits:
        method = max(outputs, key=lambda method: method != "predict")
        found += stray_fits(outputs[method], plan.splits.scored.rows, plan.splits.scored.owners)
    source = "fixed" if plan.is_test_set else "collected"
    predictions = Predictions(plan, outputs, problem.classes, weights, source)
    return replace(
        predictions, diagnostics=tuple(found), positive=positive, row_names=options.row_names
    )


def _by_class(
    outputs: Entries, names: Mapping[Any, Any], plan: Plan, options: Options
) -> tuple[Entries, Any, list[Diagnostic]]:
    """Outputs in the order of the sorted classes, the class that they name, and notes on them."""
    labels, y = _labels(plan.y, options), plan.y[plan.splits.scored.rows]
    positive = None if options.pos_label is None else as_class(options.pos_label, labels)
    found: Entries = {}
    notes = []
    for method, values in outputs.items():
        order = labels
        if method != "predict" and values.ndim == 1 and len(labels) == 2:
            reading = read_single_column(
                method, values, names.get(method), y, labels, found.get("predict"), options
            )
            values, order = reading.values, labels[[1 - reading.position, reading.position]]
            positive = reading.named if positive is None else positive
            notes += reading.notes
        found[method] = _of_classes(method, values, order, partial(_place, plan, options.row_names))
        if method != "predict" and "predict" in found:
            check_agreement(method, found[method], found["predict"], np.sort(labels))
        elif method in names and values.ndim == 2 and options.classes is None:
            check_column_order(method, values, names[method], y, labels)
    return found, positive, notes


def _place(plan: Plan, row_names: Any, marked: np.ndarray) -> str:
    """The first marked entry, in words."""
    entry, scored = np.nonzero(marked)[0][0], plan.splits.scored
    row = f"row {scored.rows[entry] if row_names is None else row_names[scored.rows[entry]]}"
    has_several = plan.has_further_fits or plan.repeats > 1
    return f"{row} of fit {scored.owners[entry]}" if has_several else row


def _complete(method: Response, values: np.ndarray, place: Place) -> np.ndarray:
    """Outputs with no gaps, in a plain type."""
    if (gaps := pd.isna(values)).any():
        raise ValueError(f"{method} is missing, or NaN, in {place(gaps)}")
    if values.dtype.kind in "OU":
        values = as_plain(values.ravel(), method).reshape(values.shape)
    if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
        raise ValueError(f"{method} is infinite in {place(infinite)}")
    if method == "predict":
        if values.ndim != 1:
            raise ValueError("predict must hold one value per row: are these predict_proba?")
        return values
    if values.dtype.kind not in "biuf":
        raise ValueError(f"{method} must hold numbers, not {quote(values.flat[0])}")
    return values if values.dtype.kind == "f" else values.astype(float)


def _has_classes(y: np.ndarray, outputs: Entries) -> bool:
    if outputs.keys() != {"predict"} or y.dtype.kind not in "biuf":
        return True
    predicted, values = outputs["predict"], np.unique(y)
    if predicted.dtype.kind not in "biuf":
        return True
    if (predicted % 1 == 0).all() and (values % 1 == 0).all():
        # A regressor gives floats, even where they are whole numbers.
        many = len(y) // 3 if predicted.dtype.kind != "f" else 0
        return len(values) <= max(MOST_NUMBERED_CLASSES, many)
    if set(values.tolist()) == {0, 1} and 0 <= predicted.min() <= predicted.max() <= 1:
        raise ValueError(
            "y has two classes, and predict looks like probabilities: pass them as predict_proba, "
            "or else pass task='regression'"
        )
    return False


def _of_classes(method: Response, values: np.ndarray, given: np.ndarray, place: Place) -> Any:
    """Labels among the classes, or numbers with a column for each class, in sorted order."""
    classes = np.sort(given)
    if method == "predict":
        if (unknown := ~is_among(values, classes)).any():
            raise ValueError(
                f"predict is {values[unknown].tolist()[0]!r} in {place(unknown)}, but the "
                f"classes are {listing(classes)}. If that is a class that y lacks, pass classes; "
                "if these are counts, pass task='regression'; if they are scores that rank the "
                "rows, pass them as decision_function"
            )
        return values.astype(classes.dtype)
    columns = 2 if values.ndim == 1 else values.shape[1]
    if columns != len(given):
        raise ValueError(
            f"{method} is for {columns} classes, but there {'are' if len(given) > 1 else 'is'} "
            f"{len(given)}: {listing(given)}. If the model knows others, pass classes"
        )
    if method == "predict_proba":
        values = np.column_stack([1 - values, values]) if values.ndim == 1 else values
        if (outside := (values < -1e-6) | (values > 1 + 1e-6)).any():
            raise ValueError(
                f"predict_proba is outside 0 to 1 in {place(outside)}. Scores that only rank the "
                "rows, such as a marker, are a decision_function"
            )
        if (off := np.abs(values.sum(axis=1) - 1) > ROUNDING + 1e-6).any():
            total = values[off][0].sum()
            raise ValueError(f"predict_proba sums to {total:.4g}, not 1, in {place(off)}")
        return values[:, np.argsort(given)]
    if columns > 2:
        return values[:, np.argsort(given)]
    # As in scikit-learn, two classes have one decision value, which speaks for the later class.
    values = values if values.ndim == 1 else values[:, 1] - values[:, 0]
    return values if given[1] == classes[1] else -values


def stray_fits(outputs: np.ndarray, rows: np.ndarray, fits: np.ndarray) -> Iterator[Diagnostic]:
    """Several fits test each row, and a stable learner gives it nearly the same output in each.

    The arguments have one entry for each fit and each row that it tests.
    """
    if outputs.dtype.kind != "f":
        return
    values = outputs.reshape(len(rows), -1)[:, -1].astype(float)
    lines = pd.DataFrame({"own": values / (np.abs(values).max() or 1), "row": rows, "fit": fits})
    by_row = lines.groupby("row")["own"]
    lines["others"] = (by_row.transform("sum") - lines["own"]) / (by_row.transform("size") - 1)
    parts = lines.dropna().groupby("fit")
    agreement = pd.Series(
        {
            fit: part["own"].corr(part["others"])
            for fit, part in parts
            if part[["own", "others"]].round(9).nunique().min() >= FEWEST_VALUES
        },
        dtype=float,
    )
    stray = agreement.index[agreement < STRAY]
    if len(stray) and agreement.median() > USUAL:
        yield Diagnostic(
            "stray_fit",
            f"The outputs of {'fits' if len(stray) > 1 else 'fit'} {listing(stray, quoted=False)} "
            "do not follow those of the other fits on the same rows. Check that the arrays are in "
            "the order of the plan's splits, and each in the order of its test rows.",
        )
