"""`foldwise audit`: read the file, audit, print."""

import json
import os
import shutil
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from foldwise.auditing.audit import audit
from foldwise.auditing.models import Column, Named
from foldwise.auditing.results import Audit
from foldwise.auditing.summary import summarise
from foldwise.cli.arguments import DEFAULT_MODEL
from foldwise.cli.interrupts import WRITING
from foldwise.diagnostics.diagnostic import Diagnostic
from foldwise.display.wording import on_command_line, option, quote
from foldwise.files import write_atomically
from foldwise.tables.cells import Format
from foldwise.tables.names import find, find_all
from foldwise.tables.reading import read_table

_PASSED_ON = (
    *("task", "loss", "k", "level", "prepare", "max_rows", "quick", "certify", "max_fits"),
    *("repeats", "gap", "cache", "margin", "threshold", "importance"),
)
"""The flags that are arguments of `audit` as they stand."""


@on_command_line()
def run(arguments: Namespace) -> None:
    _check_predictions(arguments)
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


def _audit(arguments: Namespace) -> Audit:
    models: list[Any] = [Named(*model) for model in arguments.models or [(DEFAULT_MODEL, {})]]
    form = Format(**{field.name: getattr(arguments, field.name) for field in fields(Format)})
    as_text = [*filter(None, [arguments.group, arguments.fold]), *arguments.drop]
    table, notes = read_table(arguments.data, arguments.target, form, as_text)
    target = find(arguments.target, table.columns)
    drop, keep = (find_all(names, table.columns) for names in (arguments.drop, arguments.keep))
    group, weight, time = (
        None if name is None else find(name, table.columns)
        for name in (arguments.group, arguments.weight, arguments.time)
    )
    if target in (*drop, *keep, group, weight, time):
        raise ValueError(
            f"the target {quote(target)} cannot also be dropped, kept, or the group, weight or time"
        )
    scoring = arguments.scoring and list(dict.fromkeys(",".join(arguments.scoring).split(",")))
    baseline, by = arguments.baseline, table[find_all(arguments.by, table.columns)]
    if arguments.predictions:
        fold = arguments.fold and find(arguments.fold, table.columns)
        baseline = baseline and find(baseline, table.columns)
        named = [*find_all(arguments.predictions, table.columns), *filter(None, [baseline])]
        columns = list(dict.fromkeys(named))
        if {target, *drop} & {*columns, fold}:
            raise ValueError("the predictions and the fold cannot also be the target, or dropped")
        models, keep = [Column(name, fold) for name in columns], [*columns, *filter(None, [fold])]
    y = table.pop(target)
    result = audit(
        models,
        table,
        y,
        scoring=scoring,
        groups=group,
        sample_weight=weight,
        time=time,
        drop=drop,
        keep=keep,
        details=arguments.report is not None,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        baseline=baseline,
        by=by,
        **{name: getattr(arguments, name) for name in _PASSED_ON},
    )
    about_file = [Diagnostic("file", note) for note in notes]
    return replace(result, diagnostics=about_file + result.diagnostics)


def _check_predictions(arguments: Namespace) -> None:
    sources = [arguments.test_set, arguments.fold is not None]
    if not arguments.predictions:
        if any(sources):
            raise ValueError("--test-set and --fold describe --predictions, and need it")
        return
    if sum(sources) != 1:
        raise ValueError(
            "--predictions needs either --test-set, for a fixed model that never saw these rows, "
            "or --fold COLUMN, for one run of cross-validation"
        )
    for_fitting = ["k", "max_fits", "gap", "cache", "time", "certify", "prepare", "importance"]
    given = [option(name) for name in for_fitting if getattr(arguments, name) not in (None, False)]
    if arguments.models:
        given.append("--model")
    if arguments.repeats != 1:
        given.append("--repeats")
    if given:
        raise ValueError(f"--predictions fits nothing, so it takes no {given[0]}")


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
