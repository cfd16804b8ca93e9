"""From the config to jobs, and running one."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import product
from typing import Any, TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

from foldwise.catalogue import make_learner
from foldwise.simulation.config import Config, Dataset, Learner, Section, checked, section_of
from foldwise.simulation.datasets import (
    Distribution,
    Population,
    Table,
    processes,
    synthetic,
    titanic,
)
from foldwise.simulation.datasets.real import bundled
from foldwise.simulation.fingerprint import fingerprint
from foldwise.simulation.setting import Setting


def build_setting(
    dataset_name: str, dataset: Dataset, learner_name: str, learner: Learner, titanic_path: str
) -> Setting:
    distribution = build_distribution(dataset, titanic_path)
    if distribution.task == "classification" and learner.classifier:
        learner = learner.classifier
    estimator = make_learner(learner.kind, distribution.task, learner.params)
    if dataset.kind != "table" or not isinstance(distribution, Table):
        return Setting(dataset_name, learner_name, distribution, estimator)
    from foldwise.simulation.pipeline import user_table  # The audit is slow to load.

    estimator, X = user_table.prepared(estimator, distribution.X, distribution.y, learner.kind)
    scorer = user_table.scorer(distribution.X, distribution.y, distribution.task)
    return Setting(dataset_name, learner_name, replace(distribution, X=X), estimator, scorer)


def check_learner(learner: Learner) -> None:
    """Refuse a learner that cannot be built for either task."""
    if learner.classifier:
        check_learner(learner.classifier)
    try:
        make_learner(learner.kind, "classification", learner.params)
    except ValueError as first:
        try:
            make_learner(learner.kind, "regression", learner.params)
        except ValueError as second:
            raise (second if "cannot do" in str(first) else first) from None


def build_distribution(dataset: Dataset, titanic_path: str) -> Distribution:
    return _distribution(dataset.model_dump_json(), titanic_path)


@cache
def _distribution(entry: str, titanic_path: str) -> Distribution:
    dataset = Dataset.model_validate_json(entry)
    kind, params = dataset.kind, dataset.params
    table = Population if dataset.resample else Table
    if kind == "titanic":
        if params:
            raise ValueError(f"unknown key {next(iter(params))!r}: Titanic takes no params")
        return table(*titanic.arrays(pd.read_csv(titanic_path)), "classification")
    if kind == "table":
        from foldwise.simulation.pipeline import user_table

        return table(*user_table.load(params))
    if dataset.resample is not None:
        raise ValueError(f"resample is for the kinds titanic and table, not {kind!r}")
    if kind == "bundled":
        return bundled.population(**checked(bundled.population, params))
    simulated = synthetic.KINDS | processes.KINDS
    if kind not in simulated:
        kinds = ", ".join(["titanic", "table", "bundled", *simulated])
        raise ValueError(f"unknown kind {kind!r}: choose from {kinds}")
    return simulated[kind](**checked(simulated[kind], params))


T = TypeVar("T")


class Case(Section):
    """All that a case's result depends on. It runs the repetitions from `first` on."""

    module: str
    case: str
    seed: int
    options: dict[str, Any]
    dataset: tuple[str, Dataset] | None
    learner: tuple[str, Learner] | None
    first: int = 0

    @property
    def is_optional(self) -> bool:
        return self.learner is not None and self.learner[1].optional

    def data_files(self, titanic_path: str) -> list[str]:
        if self.dataset and self.dataset[1].kind == "table":
            return [self.dataset[1].params["path"]]
        return [titanic_path] if self.dataset and self.dataset[1].kind == "titanic" else []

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

    def data_files(self, titanic_path: str) -> list[str]:
        return sorted({path for case in self.cases for path in case.data_files(titanic_path)})

    def code(self) -> str:
        """The fingerprint of the code that the job runs, a user's own models included."""
        kinds = [case.learner[1].kind for case in self.cases if case.learner]
        own_models = [kind.partition(":")[0] for kind in kinds if ":" in kind]
        own_table = any(case.dataset and case.dataset[1].kind == "table" for case in self.cases)
        skip = () if own_table else (f"{__package__}.user_table",)
        return fingerprint(self.cases[0].module, __name__, *own_models, skip=skip)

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
    named |= dict(_entry(own, name, "cases") for name in section.run)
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
        found[f"{name}+{len(others)}" if others else name] = Job(cases=batch)
    return found


def _split(case: Case, step: int | None) -> Iterator[Case]:
    total = case.options.get("repetitions")
    if total is None or step is None:
        yield case
        return
    for first in range(0, total, step):
        options = case.options | {"repetitions": min(first + step, total)}
        yield case.model_copy(update={"first": first, "options": options})


def _entry(catalogue: dict[str, T], name: str, where: str) -> tuple[str, T]:
    if name not in catalogue:
        raise ValueError(f"{name!r} is not among the {where}: {', '.join(catalogue)}")
    return name, catalogue[name]
