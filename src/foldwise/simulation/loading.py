"""The one check of the config: whatever cannot be run is refused by name, before any job starts."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import product
from types import ModuleType
from typing import Any

from foldwise.simulation.config import Config, checked
from foldwise.simulation.jobs import jobs
from foldwise.simulation.pipeline import selection, settings
from foldwise.simulation.study import all_studies


class ConfigError(ValueError):
    """Something in the config cannot be run."""


def check_config(values: dict[str, Any], titanic_path: str) -> Config:
    """Build every data set, learner and case, and put each case to its experiment's `check`.

    The package of an `optional` learner may be missing, so its cases are left to `check_optional`.
    """
    with _at("config"):
        config = Config(**checked(Config, values))
    for name, dataset in config.datasets.items():
        with _at(f"config.datasets.{name}"):
            settings.build_distribution(dataset, titanic_path)
    for name, learner in config.learners.items():
        if not learner.optional:
            with _at(f"config.learners.{name}"):
                settings.check_learner(learner)
    modules = {k: m for study in all_studies().values() for k, m in study.experiments.items()}
    for name in config.studies.keys() - modules.keys():
        raise ConfigError(f"config.studies: unknown key {name!r}; there are {', '.join(modules)}")
    _check_selection(config)
    for name in config.studies:
        _check_experiment(config, name, modules[name], titanic_path)
    return config


def _check_selection(config: Config) -> None:
    studies = selection.studies_of(config).values()
    running = {name for study in studies for name in study.experiments}
    for name in config.studies.keys() - running:
        raise ConfigError(f"config.studies: {name} needs the other experiments of its study")
    drawn = {name for study in studies for name in study.figures}
    for name in set(config.figures.only or []) - drawn:
        raise ConfigError(f"config.figures.only: these studies draw no figure {name!r}")


def _check_experiment(config: Config, name: str, module: ModuleType, titanic_path: str) -> None:
    section = config.studies[name]
    known = {*config.datasets, *map("-".join, product(config.datasets, config.learners))}
    with _at(f"config.studies.{name}"):
        for case, options in section.cases.items():
            if section.datasets and case not in known and options.dataset is None:
                raise ValueError(f"case {case!r} is no data set, nor dataset-learner pair")
        cases = list(jobs.cases(config, name, module.__name__))
    for each in cases:
        if not each.is_optional:
            _check_case(each, name, titanic_path)


def check_optional(job: jobs.Job, experiment: str, titanic_path: str) -> None:
    """Check the cases of optional learners, once a target is known to need this job."""
    for each in job.cases:
        if each.is_optional:
            _check_case(each, experiment, titanic_path)


def _check_case(case: jobs.Case, experiment: str, titanic_path: str) -> None:
    with _at(f"config.studies.{experiment}, case {case.case}"):
        arguments, module = case.arguments(titanic_path), import_module(case.module)
        if hasattr(module, "check"):
            module.check(**arguments)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ConfigError(f"{place}: {error}") from None
