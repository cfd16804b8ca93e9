"""From the config to jobs. Run as a program, it carries out one: `JOB_AS_JSON OUTPUT`."""

import inspect
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

from foldwise.catalogue import KINDS, make_learner
from foldwise.simulation.config import (
    Config,
    DatasetEntry,
    LearnerEntry,
    Section,
    checked,
    section_of,
)
from foldwise.simulation.datasets import (
    Distribution,
    Population,
    Table,
    imported,
    processes,
    real,
    synthetic,
)
from foldwise.simulation.fingerprint import fingerprint
from foldwise.simulation.setting import Setting

if TYPE_CHECKING:
    from foldwise.simulation.user_table import UserTable

T = TypeVar("T")
TITANIC = "results/data/titanic.csv"
SIMULATED = synthetic.KINDS | processes.KINDS
# Modules that an experiment reaches by its imports, but that cannot change a fit.
NOT_OF_FITS = (
    *("foldwise.display.forest", "foldwise.display.theme"),
    *("foldwise.simulation.fingerprint", "foldwise.simulation.study"),
)


def build_setting(
    dataset_name: str,
    dataset: DatasetEntry,
    learner_name: str,
    learner: LearnerEntry,
    titanic_path: str,
) -> Setting:
    distribution = build_distribution(dataset, titanic_path)
    if distribution.task == "classification" and learner.classifier:
        learner = learner.classifier
    estimator = make_learner(learner.kind, distribution.task, learner.params)
    if dataset.kind != "table" or not isinstance(distribution, Table):
        return Setting(dataset_name, learner_name, distribution, estimator)
    table = _user_table(dataset.model_dump_json())
    estimator, X = table.prepared(estimator, learner.kind)
    rows = replace(distribution, X=X)
    return Setting(dataset_name, learner_name, rows, estimator, table.pos_label)


@cache
def _user_table(entry: str) -> "UserTable":
    from foldwise.simulation.user_table import UserTable  # The audit is slow to load.

    return UserTable.of(DatasetEntry.model_validate_json(entry).params)


def build_distribution(dataset: DatasetEntry, titanic_path: str) -> Distribution:
    return _distribution(dataset.model_dump_json(), titanic_path)


@cache
def _distribution(entry: str, titanic_path: str) -> Distribution:
    dataset = DatasetEntry.model_validate_json(entry)
    kind, params = dataset.kind, dataset.params
    table = Population if dataset.resample else Table
    if kind == "titanic":
        if params:
            raise ValueError(f"unknown key {next(iter(params))!r}: Titanic takes no params")
        return table(*real.titanic_arrays(pd.read_csv(titanic_path)), "classification")
    if kind == "table":
        own = _user_table(entry)
        return table(own.X, own.data.y, own.data.task)
    if dataset.resample is not None:
        raise ValueError(f"resample is for the kinds titanic and table, not {kind!r}")
    if kind == "bundled":
        return real.bundled(**checked(real.bundled, params))
    if ":" in kind:
        return imported.load(kind, params)
    if kind not in SIMULATED:
        kinds = ", ".join(["titanic", "table", "bundled", *SIMULATED])
        raise ValueError(f"unknown kind {kind!r}: choose from {kinds} or module:object")
    return SIMULATED[kind](**checked(SIMULATED[kind], params))


class Case(Section):
    """All that a case's result depends on. It runs the repetitions from `first` on."""

    module: str
    case: str
    seed: int
    options: dict[str, Any]
    dataset: tuple[str, DatasetEntry] | None
    learner: tuple[str, LearnerEntry] | None
    first: int = 0

    @property
    def is_optional(self) -> bool:
        return self.learner is not None and self.learner[1].optional

    @property
    def own_models(self) -> list[str]:
        """The modules of the learners and the distribution that are given as ``module:object``."""
        learners = [self.learner[1], self.learner[1].classifier] if self.learner else []
        entries = [*learners, self.dataset[1] if self.dataset else None]
        return [each.kind.partition(":")[0] for each in entries if each and ":" in each.kind]

    @property
    def data_file(self) -> str | None:
        if self.dataset and self.dataset[1].kind == "table":
            return self.dataset[1].params["path"]
        return TITANIC if self.dataset and self.dataset[1].kind == "titanic" else None

    def arguments(self, titanic_path: str) -> dict[str, Any]:
        """The checked arguments of the experiment's `run`, which may take its `options` as one."""
        function = import_module(self.module).run
        wanted, options = inspect.signature(function).parameters, dict(self.options)
        given = {name: getattr(self, name) for name in ("seed", "case") if name in wanted}
        if "repetitions" in wanted:
            if "repetitions" not in options:
                raise ValueError("repetitions is missing")
            given["repetitions"] = range(self.first, options.pop("repetitions"))
        if self.dataset and self.learner:
            given["setting"] = build_setting(*self.dataset, *self.learner, titanic_path)
        elif "setting" in wanted:
            raise ValueError("needs a dataset and a learner")
        if "options" in wanted:
            return given | {"options": section_of(wanted["options"].annotation, options)}
        return given | checked(function, options, given)


class Job(Section):
    """Cases of one experiment that share a process, and so its start-up."""

    cases: list[Case]
    module_folders: tuple[str, ...] = ()

    def data_files(self) -> list[str]:
        return sorted({case.data_file for case in self.cases if case.data_file})

    def code(self) -> str:
        """The fingerprint of the code that the job runs, a user's own models included."""
        models = sorted({model for case in self.cases for model in case.own_models})
        own_table = any(case.dataset and case.dataset[1].kind == "table" for case in self.cases)
        skip = NOT_OF_FITS if own_table else (*NOT_OF_FITS, "foldwise.simulation.user_table")
        # An option may name a kind too, as of a learner to compare against.
        words = set(re.findall(r"\w+", self.model_dump_json()))
        kinds = frozenset(words & {*KINDS, *SIMULATED})
        return fingerprint(self.cases[0].module, __name__, *models, skip=skip, kinds=kinds)

    def run(self, titanic_path: str) -> pd.DataFrame:
        """Run on one thread: a sum split over threads would depend on their number."""
        function = import_module(self.cases[0].module).run
        arguments = [case.arguments(titanic_path) for case in self.cases]
        with threadpool_limits(1):
            return pd.concat(function(**each) for each in arguments)


def cases(config: Config, experiment: str, module: str) -> Iterator[Case]:
    """Each case of the experiment, with all of its repetitions."""
    section = config.studies[experiment]
    own = {name: case.model_dump(exclude_none=True) for name, case in section.cases.items()}
    named: dict[str, dict[str, Any]] = {}
    for dataset, learner in product(section.datasets, section.learners):
        name, pair = f"{dataset}-{learner}", {"dataset": dataset, "learner": learner}
        named[name] = own.get(dataset, {}) | own.get(name, {}) | pair
    # Beside a grid, an entry that names no data set only overrides the grid's options.
    further = [name for name in own if "dataset" in own[name] or not section.datasets]
    for name in further if section.run is None else section.run:
        named[name] = _entry(own, name, "cases")[1]
    for name, overrides in (named or {experiment: {}}).items():
        options = section.options.model_dump(exclude_none=True) | overrides
        dataset, learner = options.pop("dataset", None), options.pop("learner", None)
        yield Case(
            module=module,
            case=name,
            seed=config.seed,
            options=options,
            dataset=_entry(config.datasets, dataset, "datasets") if dataset else None,
            learner=_entry(config.learners, learner, "learners") if learner else None,
        )


def jobs(config: Config, experiment: str, module: str) -> dict[str, Job]:
    """The experiment's jobs by name, in the order of their rows in the result."""
    section = config.studies[experiment]
    parts = [
        part
        for case in cases(config, experiment, module)
        for part in _split(case, section.repetitions_per_job)
    ]
    found = {}
    for start in range(0, len(parts), section.cases_per_job):
        first, *others = batch = parts[start : start + section.cases_per_job]
        name = first.case + (f".{first.first}" if first.first else "")
        folders = tuple(config.module_folders) if any(part.own_models for part in batch) else ()
        job = Job(cases=batch, module_folders=folders)
        found[f"{name}+{len(others)}" if others else name] = job
    return found


def _split(case: Case, step: int | None) -> Iterator[Case]:
    total = case.options.get("repetitions")
    if total is None or step is None:
        yield case
        return
    for first in range(0, total, step):
        options = case.options | {"repetitions": min(first + step, total)}
        yield case.model_copy(update={"first": first, "options": options})


def _entry(entries: dict[str, T], name: str, where: str) -> tuple[str, T]:
    if name not in entries:
        raise ValueError(f"{name!r} is not among the {where}: {', '.join(entries)}")
    return name, entries[name]


if __name__ == "__main__":
    given = Job.model_validate_json(sys.argv[1])
    sys.path += [".", *given.module_folders]
    given.run(TITANIC).to_parquet(sys.argv[2])
