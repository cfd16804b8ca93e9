"""A hash of the code that a job depends on, so that editing the library reruns the job."""

import ast
import hashlib
import re
from collections.abc import Collection, Iterator
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path

SOURCES = Path(__file__).parents[2]
NUMERICAL = ("numpy", "scipy", "scikit-learn", "pandas", "numba")
GRAPHICAL = ("matplotlib", "seaborn")


@cache
def fingerprint(*modules: str, skip: Collection[str] = ()) -> str:
    """Hash the modules, all of foldwise that they reach, and the libraries' versions."""
    found = reached(modules, skip)
    draws = any(module.endswith("display.theme") for module in found)
    libraries = NUMERICAL + GRAPHICAL if draws else NUMERICAL
    digest = hashlib.sha256(" ".join(map(_version, libraries)).encode())
    for module in sorted(found | {"foldwise"}):
        digest.update(module.encode() + _path(module).read_bytes())
    return digest.hexdigest()[:16]


def reached(modules: Collection[str], skip: Collection[str] = ()) -> set[str]:
    """Follow imports within foldwise, without importing anything.

    A module runs the `__init__.py` of its packages too. That of foldwise itself loads a function
    on first use, so it is followed only from a module that imports it.
    """
    found: set[str] = set()
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module not in found and module not in skip:
            found.add(module)
            pending += _imports(module)
    return found


_version = cache(version)


def _path(module: str) -> Path:
    """A module outside foldwise is a user's own model."""
    if module.partition(".")[0] != "foldwise" and (spec := find_spec(module)) and spec.origin:
        return Path(spec.origin)
    path = SOURCES.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _imports(module: str) -> list[str]:
    path, parent = _path(module), module.rpartition(".")[0]
    package = module if path.name == "__init__.py" else parent
    names = [parent] if parent.startswith("foldwise.") else []
    names += _mentioned(ast.parse(path.read_bytes()), package)
    names = [name for name in names if re.fullmatch(r"foldwise(\.\w+)*", name)]
    return [name for name in names if _path(name).is_file()]


def _mentioned(tree: ast.AST, package: str) -> Iterator[str]:
    """Imported names, and strings, since a module that loads on first use is named in one.

    A result's method `plot` is passed over: no fit depends on how its result can be drawn.
    """
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield source
            yield from (f"{source}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and "." in node.value:
            yield node.value.partition(":")[0]
        elif not (isinstance(node, ast.FunctionDef) and node.name == "plot"):
            yield from _mentioned(node, package)
