"""A hash of the code that a job depends on, so that a change to it reruns the job.

What is hashed is the syntax tree without docstrings, so comments and layout do not count.
"""

import ast
import hashlib
import sysconfig
from collections.abc import Collection
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

NUMERICAL = ("numpy", "scipy", "scikit-learn", "pandas", "numba")
GRAPHICAL = ("matplotlib", "seaborn")
# Modules of which an experiment uses only some names, and only some of the entries of KINDS.
CATALOGUES = (
    "foldwise.catalogue",
    "foldwise.simulation.datasets.synthetic",
    "foldwise.simulation.datasets.processes",
    "foldwise.simulation.findings",
)
STUDIES = ("foldwise.replication", "foldwise.validation")
INSTALLED = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]


@cache
def fingerprint(
    *modules: str, skip: Collection[str] = (), kinds: Collection[str] | None = None
) -> str:
    """Hash the modules, the code that they reach, and the libraries' versions.

    With `kinds`, a learner or distribution counts only if it is among them, or a study names it.
    """
    found = reached(modules, skip)
    libraries = NUMERICAL + GRAPHICAL if "foldwise.display.theme" in found else NUMERICAL
    digest = hashlib.sha256(" ".join(map(_version, libraries)).encode())
    if kinds is not None:
        studies = [name for name in found if name.startswith(STUDIES)]
        kinds = frozenset(kinds).union(*map(_mentioned_by, studies))
    for module in sorted(found):
        if kinds is not None and module in CATALOGUES:
            taken = [_taken(module, other) for other in found if module in _imports(other)]
            code = _used_part(_source(module), kinds, frozenset().union(*taken))
        else:
            code = _dump(_tree(_source(module)))
        digest.update(f"{module} {code}".encode())
    return digest.hexdigest()[:16]


@cache
def checksum(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def reached(modules: Collection[str], skip: Collection[str] = ()) -> set[str]:
    """Follow imports through foldwise and a user's own code, without importing anything."""
    found: set[str] = set()
    pending = [module for module in modules if _path(module)]
    while pending:
        module = pending.pop()
        if module not in found and module not in skip:
            found.add(module)
            pending += _imports(module)
    return found


_version = cache(version)


@cache
def _path(module: str) -> Path | None:
    """The source file of a module. scikit-learn counts by its version instead."""
    top, *rest = parts = module.split(".")
    if top in ("sklearn", "__main__") or not all(map(str.isidentifier, parts)):
        return None
    spec = find_spec(top)
    if spec is None:
        return None
    files = [] if rest else [Path(spec.origin or "")]
    for folder in spec.submodule_search_locations or []:
        files += [Path(folder, *rest, "__init__.py"), Path(folder, *rest).with_suffix(".py")]
    return next((file for file in files if file.suffix == ".py" and file.is_file()), None)


@cache
def _source(module: str) -> bytes:
    path = _path(module)
    return path.read_bytes() if path else b""


@cache
def _tree(source: bytes) -> ast.Module:
    """The syntax tree without docstrings, and without the declaration of a study."""
    tree = ast.parse(source)
    tree.body = [node for node in tree.body if not _declares_a_study(node)]
    pending: list[Any] = [tree]
    while pending:
        node = pending.pop()
        node.body = [line for line in node.body if not _is_docstring(line)]
        pending += [line for line in node.body if hasattr(line, "body")]
    return tree


_dump = cache(ast.dump)


@cache
def _imports(module: str) -> list[str]:
    """The modules that this one runs: of its own package and, for a user's, their other helpers.

    A module runs the `__init__.py` of its packages too. That of foldwise itself loads a function
    on first use, so it is followed only from a module that imports it.
    """
    top, parent = module.partition(".")[0], module.rpartition(".")[0]
    names = _mentioned_by(module) | {parent} - {"foldwise"}

    def is_followed(name: str) -> bool:
        if name.partition(".")[0] in (top, "foldwise"):
            return _path(name) is not None
        path = None if top == "foldwise" else _path(name)
        return path is not None and not any(map(path.is_relative_to, INSTALLED))

    return list(filter(is_followed, names))


def _mentioned_by(module: str) -> set[str]:
    is_package = str(_path(module)).endswith("__init__.py")
    return _mentioned(_tree(_source(module)), module if is_package else module.rpartition(".")[0])


def _taken(module: str, user: str) -> set[str]:
    """The names that `user` imports from the module, or may reach as its attributes."""
    prefix = f"{module}."
    names = {name.removeprefix(prefix) for name in _mentioned_by(user) if name.startswith(prefix)}
    return names | _names(_tree(_source(user)), ast.Attribute, "attr")


@cache
def _mentioned(tree: ast.AST, package: str) -> set[str]:
    """Imported names, and strings, since a module that loads on first use is named in one."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            source = resolve_name("." * node.level + (node.module or ""), package)
            names |= {source, *(f"{source}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Constant) and node.value != "foldwise":
            names.add(str(node.value).partition(":")[0])
    return names


@cache
def _used_part(source: bytes, kinds: Collection[str], wanted: frozenset[str]) -> str:
    """The code behind the `wanted` names of a catalogue, whose KINDS holds only these `kinds`."""
    statements: list[ast.stmt] = []
    for node in _tree(source).body:
        entries = getattr(node, "value", None)
        if _defines(node) == {"KINDS"} and isinstance(entries, ast.Dict):
            pairs = zip(entries.keys, entries.values, strict=True)
            kept = [(k, v) for k, v in pairs if not isinstance(k, ast.Constant) or k.value in kinds]
            entries = ast.Dict([k for k, _ in kept], [v for _, v in kept])
            statements.append(ast.Assign([ast.Name("KINDS")], entries))
        elif isinstance(node, ast.ImportFrom):
            statements += [ast.ImportFrom(node.module, [name], node.level) for name in node.names]
        else:
            statements.append(node)
    while True:
        used = [node for node in statements if _defines(node) & wanted or not _defines(node)]
        needed = wanted.union(*map(_names, used))
        if needed == wanted:
            return " ".join(map(_dump, used))
        wanted = needed


def _defines(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.ClassDef | ast.FunctionDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    return {target.id for target in targets if isinstance(target, ast.Name)}


@cache
def _names(tree: ast.AST, kind: type = ast.Name, field: str = "id") -> set[str]:
    return {getattr(node, field) for node in ast.walk(tree) if isinstance(node, kind)}


def _declares_a_study(node: ast.stmt) -> bool:
    return _defines(node) == {"STUDY"} and "Study" in _names(node)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
