"""How a study declares what it runs and shows, and how the workflow finds it.

A study is a package or module in `replication/studies` or `validation/studies` that has a `STUDY`.
Its derived tables, figures and findings are functions of result tables, and each is declared where
it is defined: a keyword of the decorator names the table, or tables, of that argument.
"""

import inspect
import pkgutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from typing import Any, Literal, TypeVar

import pandas as pd

from foldwise.simulation.tables import read_tables

F = TypeVar("F", bound=Callable[..., Any])
Stage = Literal[
    "loo_vs_empirical", "estimate_stability", "evaluate_theorems", "sweep_k", "validation"
]
Group = Literal["papers", "k_sweeps", "stability", "theorems"]
PACKAGES = ("foldwise.replication.studies", "foldwise.validation.studies")


@dataclass(frozen=True)
class Study:
    """A section of the report, or a part of the validation.

    `experiments` maps a key of the config's `studies` to the module, perhaps relative, whose `run`
    writes the result table of that name. They run under the rule `stage`. `checks` names the tables
    whose rows go to the verdict rule.
    """

    title: str
    stage: Stage | None = None
    experiments: dict[str, str] = field(default_factory=dict)
    checks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Product:
    """What `compute` makes of result `tables`. For a figure, that is the table that `draw` gets.

    The last four fields are a figure's entry in the gallery, which `figure` describes.
    """

    module: str
    compute: Callable[..., Any]
    tables: dict[str, list[str]]
    draw: Callable[..., Any] | None = None
    title: str = ""
    group: Group | None = None
    section: str = ""
    point: str = ""

    @property
    def study(self) -> str:
        """The name of the study in whose package or module this is defined."""
        return self.module.split(".")[3]

    def inputs(self, present: Collection[str]) -> dict[str, list[str]] | None:
        """The arguments whose tables are present, or None if one with no default is lacking."""
        found = {name: own for name, own in self.tables.items() if set(own) <= set(present)}
        try:
            inspect.signature(self.compute).bind(**found)
        except TypeError:
            return None
        return found or None

    def from_files(self, files: Mapping[str, list[str]]) -> Any:
        """Compute it from the files of each argument's tables."""
        return self.compute(**{name: read_tables(paths) for name, paths in files.items()})


TABLES: dict[str, Product] = {}
FIGURES: dict[str, Product] = {}
FINDINGS: dict[str, Product] = {}


def derived_table(name: str, /, **tables: str | list[str]) -> Callable[[F], F]:
    """Declare a function that makes the result table `name`."""

    def declare(function: F) -> F:
        _add(TABLES, name, Product(function.__module__, function, _lists(tables)))
        return function

    return declare


def figure(
    plotted: Callable[..., pd.DataFrame] | None = None,
    /,
    name: str | None = None,
    *,
    title: str = "",
    group: Group | None = None,
    section: str = "",
    point: str = "",
    **tables: str | list[str],
) -> Callable[[F], F]:
    """Declare a function that returns a `theme.Drawing`. The figure takes its name by default.

    It gets one table, as read back from the figure's file, so it can be drawn again with no
    simulation. That is what `plotted` makes of the `tables`, or else all of their rows. The config
    may choose among the rows by their `learner` and `dataset`.

    The gallery lists the figure in its `group`, with a `title` of a few words, the `section` of the
    paper that treats it, and its `point`: one sentence that is true whatever the results are.
    """

    def declare(function: F) -> F:
        own_name = name or function.__name__
        product = Product(
            function.__module__,
            plotted or _whole,
            _lists(tables),
            function,
            title=title or own_name.replace("_", " ").capitalize(),
            group=group,
            section=section,
            point=point,
        )
        _add(FIGURES, own_name, product)
        return function

    return declare


def study_findings(**tables: str | list[str]) -> Callable[[F], F]:
    """Declare the function that returns its study's `Findings`."""

    def declare(function: F) -> F:
        product = Product(function.__module__, function, _lists(tables))
        _add(FINDINGS, product.study, product)
        return function

    return declare


@cache
def all_studies() -> dict[str, Study]:
    """Every study by name. Importing their modules fills TABLES, FIGURES and FINDINGS."""
    studies = {}
    for package in map(import_module, PACKAGES):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            module = import_module(found.name)
            if study := getattr(module, "STUDY", None):
                own = {k: resolve_name(v, module.__package__) for k, v in study.experiments.items()}
                studies[found.name.split(".")[3]] = replace(study, experiments=own)
    return studies


def derivable(tables: Collection[str], but: Collection[str] = ()) -> list[str]:
    """These tables, and then all that can be derived from them."""
    present = list(tables)
    while new := [k for k, v in TABLES.items() if k not in [*present, *but] and v.inputs(present)]:
        present += new
    return present


def _add(products: dict[str, Product], name: str, product: Product) -> None:
    if name in products and products[name].module != product.module:
        raise ValueError(f"{name} is declared in {products[name].module} and in {product.module}")
    products[name] = product


def _lists(tables: dict[str, str | list[str]]) -> dict[str, list[str]]:
    return {name: [own] if isinstance(own, str) else own for name, own in tables.items()}


def _whole(**tables: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(tables.values(), ignore_index=True)
