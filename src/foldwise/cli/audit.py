"""`foldwise audit`: read the file, audit, print."""

import json
import os
import shutil
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import fields, replace
from inspect import signature
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.auditing import given, scoring
from foldwise.auditing.audit import audit
from foldwise.auditing.models import Named
from foldwise.auditing.results import Audit
from foldwise.auditing.summary import summarise
from foldwise.cli.arguments import DEFAULT_MODEL
from foldwise.cli.interrupts import WRITING
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import listing, on_command_line, option, quote
from foldwise.files import write_atomically
from foldwise.metrics.losses import Task
from foldwise.tables.cells import Format
from foldwise.tables.names import find, find_all, folded
from foldwise.tables.reading import Contents, read_table

MOST_CODES = 100


@on_command_line()
def run(arguments: Namespace) -> int:
    """Return the exit code."""
    _check_predictions(arguments)
    if arguments.gate and arguments.baseline is None:
        raise ValueError("--gate needs --baseline, the model in use that the others must match")
    report = None if arguments.report is None else Path(arguments.report)
    if report is not None:
        _check_destination(report, Path(arguments.data))
    # A model may print as it fits, and standard output is for the result alone.
    with redirect_stdout(sys.stderr):
        result = _audit(arguments)
        if report is not None:
            _write_report(result, Path(arguments.data).name, report)
    if arguments.json:
        text = json.dumps(result.to_dict(), indent=2, allow_nan=False)
    else:
        text = summarise(result, min(max(shutil.get_terminal_size((100, 0)).columns, 60), 100))
        if report is not None:
            text += f"\n\nThe report is in {report}"
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    return 1 if arguments.gate and not result.passed else 0


def _audit(arguments: Namespace) -> Audit:
    contents = _read(arguments)
    table = contents.table
    target = find(arguments.target, table.columns)
    drop, keep = (find_all(names, table.columns) for names in (arguments.drop, arguments.keep))
    group, weight, time = roles = [
        None if name is None else find(name, table.columns)
        for name in (arguments.group, arguments.weight, arguments.time)
    ]
    if target in (*drop, *keep, *roles):
        raise ValueError(
            f"the target {quote(target)} cannot also be dropped, kept, or the group, weight or time"
        )
    if time is not None:
        _refuse_codes(contents, time, "write them as dates, such as 2024-01")
    if arguments.task != "regression" and table[target].nunique() <= MOST_CODES:
        remedy = "name it, and any predictions of it, with --categorical; or pass --task regression"
        _refuse_codes(contents, target, remedy)
    by = {name: contents.labels(name) for name in find_all(arguments.by, table.columns)}
    # A flag with the name of an argument is that argument, unless it is replaced below.
    asked = {k: v for k, v in vars(arguments).items() if k in signature(audit).parameters}
    asked["estimator"] = [Named(*model) for model in arguments.models or [(DEFAULT_MODEL, {})]]
    asked["scoring"] = arguments.scoring and list(
        dict.fromkeys(",".join(arguments.scoring).split(","))
    )
    X, y = table.drop(columns=target), table[target]
    if arguments.predictions:
        task = arguments.task or scoring.task_for(asked["scoring"], arguments.loss)
        read, found = _predictions(arguments, table, y, drop, task)
        is_infinite = X.isin([np.inf, -np.inf]).any()
        unused = {*read, *X.columns[is_infinite]} - {*roles, *drop, *keep}
        X, asked = X.drop(columns=list(unused)), asked | found
    asked |= {"groups": group, "sample_weight": weight, "time": time, "drop": drop, "keep": keep}
    asked |= {"by": pd.DataFrame(by) if by else None, "details": arguments.report is not None}
    result = audit(X=X, y=y, random_state=arguments.seed, n_jobs=arguments.jobs, **asked)
    about_file = [Diagnostic("file", note) for note in contents.notes]
    return replace(result, diagnostics=about_file + result.diagnostics)


def _refuse_codes(contents: Contents, name: str, remedy: str) -> None:
    """1.1 and 1.10 are one number, but as classes or as months they are two."""
    if name in contents.written:
        spelt = contents.written[name].str.replace(r"[.,]0+$", "", regex=True)
        firsts = contents.table[name][~spelt.duplicated()].dropna()
        if len(alike := firsts[firsts.duplicated(keep=False)].sort_values()):
            raise ValueError(
                f"in column {quote(name)}, {listing(spelt[alike.index[:2]])} are one number. If "
                f"they are the same, write them alike. If they differ, {remedy}"
            )


def _read(arguments: Namespace) -> Contents:
    """A model uses every column that is not dropped, and predictions only those that are named."""
    form = Format(**{field.name: getattr(arguments, field.name) for field in fields(Format)})
    as_text = [*filter(None, [arguments.group, arguments.fold]), *arguments.drop]
    flags = ("target", "group", "weight", "time", "fold", "row", "baseline")
    named = [getattr(arguments, flag) for flag in flags] + arguments.by + arguments.predictions
    used, dropped = (
        {folded(part) for name in filter(None, names) for part in [name, *name.split(",")]}
        for names in (named, arguments.drop)
    )

    def is_used(name: str) -> bool:
        return folded(name) in used or not (arguments.predictions or folded(name) in dropped)

    return read_table(arguments.data, arguments.target, form, as_text, is_used)


def _predictions(
    arguments: Namespace, table: pd.DataFrame, y: pd.Series, drop: list[str], task: Task | None
) -> tuple[list[str], dict[str, Any]]:
    """The columns that hold predictions, folds and rows, and the audit's arguments for them."""
    typed = [*arguments.predictions, *filter(None, [arguments.baseline])]
    lists = [list(dict.fromkeys(find_all([name], table.columns))) for name in typed]
    folds = find_all(filter(None, [arguments.fold]), table.columns)
    row = arguments.row and find(arguments.row, table.columns)
    if {y.name, *drop} & {*chain(*lists), *folds, row}:
        raise ValueError("the predictions, fold and row cannot also be the target, or dropped")
    task = task or given.task_for(y, table[lists[0]])
    found = [given.models_among(names, table.drop(columns=y.name), y, task) for names in lists]
    if arguments.baseline and len(found[-1]) > 1:
        raise ValueError(f"--baseline must be one model, but {listing(found[-1])} are several")
    shared = table[folds] if folds else None, table[row] if row else None
    columns = {name: own for each in found for name, own in each.items()}
    return [*chain(*columns.values()), *folds, *filter(None, [row])], {
        "estimator": {name: given.Given(table[own], *shared) for name, own in columns.items()},
        "baseline": arguments.baseline and next(iter(found[-1])),
        "task": task,
    }


def _check_predictions(arguments: Namespace) -> None:
    has_folds = arguments.fold is not None
    if not arguments.predictions:
        if arguments.test_set or has_folds or arguments.row:
            raise ValueError("--test-set, --fold and --row describe --predictions, and need it")
        return
    if arguments.test_set and has_folds:
        raise ValueError("--predictions takes either --test-set or --fold, and not both")
    if not arguments.test_set and not has_folds:
        raise ValueError(
            "which predictions are these? If one fixed model made them, and never saw these rows, "
            "pass --test-set. If they are from cross-validation, pass --fold COLUMN. If the folds "
            "are lost, split again with the same splitter and seed, and save each row's fold; or "
            "pass --test-set, whose interval ignores the training and may be too short"
        )
    if arguments.row and not has_folds:
        raise ValueError("--row names the repeats of a cross-validation, and needs --fold")
    for_fitting = ["k", "max_fits", "max_rows", "gap", "cache", "certify", "prepare", "importance"]
    used = {name: getattr(arguments, name) not in (None, False) for name in for_fitting}
    for name, is_used in (
        used | {"model": arguments.models, "repeats": arguments.repeats != 1}
    ).items():
        if is_used:
            raise ValueError(f"--predictions fits nothing, so it takes no {option(name)}")


def _check_destination(report: Path, data: Path) -> None:
    """Refuse before the work, not after it."""
    is_data = os.path.realpath(report) == os.path.realpath(data)
    if report.suffix.lower() not in (".html", ".htm") or is_data:
        raise ValueError(f"--report takes the name of an .html file to write, not {str(report)!r}")
    try:
        is_usable = report.parent.is_dir() and not report.is_dir()
    except OSError as error:
        raise ValueError(f"cannot write {report}: {error.strerror}") from error
    if not is_usable or not os.access(report.parent, os.W_OK):
        raise ValueError(f"cannot write {report}: name a file in an existing, writable folder")


def _write_report(result: Audit, source: str, path: Path) -> None:
    from foldwise.auditing.page import audit_page  # Matplotlib is slow to load.

    page = audit_page(result, source).encode(errors="replace")
    try:
        with WRITING:
            write_atomically(path, page)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from error
