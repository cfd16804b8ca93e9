"""Sphinx's settings: `sphinx-build --fail-on-warning docs site`."""

from importlib import import_module
from typing import Any

from foldwise.replication.verdicts import decide, judge
from foldwise.simulation.study import TABLES, all_studies

project = "foldwise"
copyright = "The foldwise maintainers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "foldwise"
myst_heading_anchors = 3
default_role = "literal"
autodoc_typehints = "none"
# A result is made by its function, so its class shows attributes and no constructor.
autodoc_class_signature = "separated"
autodoc_default_options = {"exclude-members": "__init__"}
# Several attributes share a line, as parameters may.
napoleon_custom_sections = [("Attributes", "params_style")]
add_module_names = False
toc_object_entries_show_parents = "hide"


def list_tables(app: Any, page: str, source: list[str]) -> None:
    """End the page of tables with the function behind each of them."""
    if page != "tables":
        return
    functions: dict[Any, list[str]] = {judge: ["checks"], decide: ["verdicts"]}
    for study in all_studies().values():
        for name, module in study.experiments.items():
            functions.setdefault(import_module(module).run, []).append(name)
    for name, table in TABLES.items():
        functions.setdefault(table.compute, []).append(name)
    for function, names in functions.items():
        directive = f".. autofunction:: {function.__module__}.{function.__name__}"
        source[0] += f"\n### {', '.join(names)}\n\n```{{eval-rst}}\n{directive}\n```\n"


def setup(app: Any) -> None:
    app.connect("source-read", list_tables)
