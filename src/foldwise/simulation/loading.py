"""The one check of the config: whatever cannot be run is refused by name, before any job starts."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import product
from typing import Any

from foldwise.catalogue import make_learner
from foldwise.display.theme import check_font
from foldwise.display.wording import listed
from foldwise.simulation import jobs
from foldwise.simulation.config import Config, Experiment, LearnerEntry, checked
from foldwise.simulation.study import FIGURES, all_studies

# What stored configs may hold from earlier versions.
RENAMED_OPTIONS = {
    "dear_repetitions": "expensive_repetitions",
    "dependence": "design",
    "partitions": "nested_partitions",
    "population": "test_size",
}
RENAMED_METHODS = {"folds.delta": "folds.usual", "splits.nested_cv_mlr3": "splits.nested_cv"}
REMOVED_METHODS = [
    *("comparisons.bootstrap", "comparisons.foldwise_15", "comparisons.nested", "folds.bootstrap"),
    *("folds.corrected_t", "folds.corrected_t_folds", "folds.folds_t", "folds.ledell"),
    *("ours.foldwise_5", "splits.experiments", "splits.five_by_two", "splits.nested_cv_once"),
    *("splits.package", "comparisons.one_run", "comparisons.three_repeats"),
]
REMOVED_CASES = [
    *("every_row_once", "every_row_twice", "lognormal_groups", "stratified_classes"),
    *("twelve_groups", "chen_10-forest-100", "chen_10-network-500", "classif_20-lightgbm-500"),
    *("classif_20-network-100", "classif_100-linear-500", "friedman1-boosting-1000"),
    *("friedman1-forest-500", "regr_20-lightgbm-1000", "classif_100-500", "specificity_booster"),
    *("calibration_intercept_booster", "cancer_tree", "row_by_row", "titanic_knn"),
    "twenty_features",
]
REMOVED_OPTIONS = {
    "coin_checks": ["asymmetric_sizes"],
    "cheng_trees": ["split_size", "slack", "max_depth"],
}
REMOVED_STUDIES = [
    "certificate_on_table",
    "k_seeds",
    "nested_cv",
    "repeats",
    "stability_calibration",
]
REMOVED_FIGURES = [
    *("cheng_constants", "consistency", "coverage_against_width", "estimate_errors"),
    *("score_coverage", "stability_gain", "stability_regularisation", "training_error"),
]


class ConfigError(ValueError):
    """Something in the config cannot be run."""


def read_config(values: dict[str, Any]) -> tuple[Config, list[str]]:
    """The config in today's form, and a sentence on each entry that is passed over.

    A former option wins over its successor, since it comes from a file merged over today's config.
    """
    gone = []
    if isinstance(studies := values.get("studies"), dict):
        gone = [f"studies.{name}" for name in REMOVED_STUDIES if name in studies]
        values = values | {"studies": {k: studies[k] for k in studies if k not in REMOVED_STUDIES}}
    with _at("config"):
        config = Config(**checked(Config, values))
    for name in REMOVED_FIGURES:
        if config.figures.only and name in config.figures.only:
            config.figures.only.remove(name)
            gone.append(f"the figure {name}")
    for name, section in config.studies.items():
        if _is_validation(name):
            gone += [f"the case {each} of studies.{name}" for each in _drop_cases(section)]
        for overrides in [section.options, *section.cases.values()]:
            options = overrides.model_extra or {}
            for key in [key for key in REMOVED_OPTIONS.get(name, []) if key in options]:
                del options[key]
                gone.append(f"the option {key} of studies.{name}")
            if _is_validation(name):
                gone += [f"{each} of studies.{name}" for each in _migrate(options)]
    return config, [f"{what} no longer exists, and is ignored: delete it." for what in gone]


def _drop_cases(section: Experiment) -> Iterator[str]:
    """Remove and yield the former cases that the section names, but does not define itself."""
    for name in REMOVED_CASES:
        case, run = section.cases.get(name), section.run or []
        if case.dataset is None if case else name in run:
            section.cases.pop(name, None)
            section.run = section.run and [each for each in run if each != name]
            yield name


def _migrate(options: dict[str, Any]) -> Iterator[str]:
    """Rename the validation's former keys and methods. Remove and yield those that are gone."""
    if options.pop("seeds", None) is not None:
        yield "the option seeds"
    for former in RENAMED_OPTIONS.keys() & options.keys():
        options[RENAMED_OPTIONS[former]] = options.pop(former)
    if isinstance(options.get("sizes"), str):
        options["group_sizes"] = options.pop("sizes")
    if options.get("noise") == "student_3":
        options["noise"] = "student"
    for key in ("methods", "expensive_methods"):
        if isinstance(methods := options.get(key), list):
            yield from (f"the method {name}" for name in methods if name in REMOVED_METHODS)
            kept = (name for name in methods if name not in REMOVED_METHODS)
            options[key] = [RENAMED_METHODS.get(str(name), name) for name in kept]


def overridden(given: dict[str, Any], config: Config) -> Iterator[str]:
    """A sentence on each of a user's options that the default config sets anew for a data set."""
    for name, section in config.studies.items():
        own = given.get("studies", {}).get(name, {})
        for dataset in (each for each in section.datasets if each in section.cases):
            inherited = section.cases[dataset].model_fields_set - set(
                own.get("cases", {}).get(dataset, {})
            )
            if keys := sorted(inherited.intersection(own.get("options", {}))):
                yield (
                    f"{dataset} keeps the default config's {listed(keys)}, whatever the options of "
                    f"{name} say. To change that, set studies.{name}.cases.{dataset}."
                )


def check_config(config: Config, titanic_path: str) -> None:
    """Build every data set, learner and case, and put each case to its experiment's `check`.

    Two things are left to `check_job`: the cases of an `optional` learner, whose package may be
    missing, and the validation's `check`, whose fits would delay every run by seconds.
    """
    for name, dataset in config.datasets.items():
        with _at(f"config.datasets.{name}"):
            jobs.build_distribution(dataset, titanic_path)
    for name, learner in config.learners.items():
        if not learner.optional:
            with _at(f"config.learners.{name}"):
                _check_learner(learner)
    modules = {k: m for study in all_studies().values() for k, m in study.experiments.items()}
    for name in config.studies.keys() - modules.keys():
        raise ConfigError(f"config.studies: unknown key {name!r}; there are {', '.join(modules)}")
    _check_figures(config)
    known = {*config.datasets, *map("-".join, product(config.datasets, config.learners))}
    for name, section in config.studies.items():
        with _at(f"config.studies.{name}"):
            for case, options in section.cases.items():
                if section.datasets and case not in known and options.dataset is None:
                    raise ValueError(f"case {case!r} is no data set, nor dataset-learner pair")
            cases = list(jobs.cases(config, name, modules[name]))
        for each in cases:
            if not each.is_optional:
                _check_case(each, name, titanic_path, may_fit=not _is_validation(name))


def check_job(job: jobs.Job, experiment: str, titanic_path: str) -> None:
    """Finish the check of a job's cases, once a target is known to need it."""
    for each in job.cases:
        if each.is_optional or _is_validation(experiment):
            _check_case(each, experiment, titanic_path, may_fit=True)


def _is_validation(experiment: str) -> bool:
    studies = all_studies().values()
    return any(experiment in study.experiments for study in studies if study.stage == "validation")


def _check_figures(config: Config) -> None:
    style = config.figures
    for key, names in (("only", style.only or []), ("panels", style.panels)):
        for name in set(names) - FIGURES.keys():
            raise ConfigError(
                f"config.figures.{key}: there is no figure {name!r}; there are {', '.join(FIGURES)}"
            )
    for name, panels in style.panels.items():
        for key, known in (("learners", config.learners), ("datasets", config.datasets)):
            for unknown in set(getattr(panels, key) or []) - known.keys():
                raise ConfigError(
                    f"config.figures.panels.{name}: {unknown!r} is not among the {key}: "
                    f"{', '.join(known)}"
                )
    with _at("config.figures.font"):
        check_font(style.font)


def _check_learner(learner: LearnerEntry) -> None:
    """Refuse a learner that cannot be built for either task."""
    if learner.classifier:
        _check_learner(learner.classifier)
    try:
        make_learner(learner.kind, "classification", learner.params)
    except ValueError as first:
        try:
            make_learner(learner.kind, "regression", learner.params)
        except ValueError as second:
            raise (second if "cannot do" in str(first) else first) from None


def _check_case(case: jobs.Case, experiment: str, titanic_path: str, *, may_fit: bool) -> None:
    with _at(f"config.studies.{experiment}, case {case.case}"):
        arguments, module = case.arguments(titanic_path), import_module(case.module)
        if may_fit and hasattr(module, "check"):
            module.check(**arguments)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ConfigError(f"{place}: {error}") from None
