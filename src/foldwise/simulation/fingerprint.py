"""A hash of the code that a job depends on, so that a change to it reruns the job.

What is hashed is the syntax tree without docstrings, so comments and layout do not count.
"""

import ast
import hashlib
import sysconfig
from collections.abc import Collection, Iterator
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path

NUMERICAL = ("numpy", "scipy", "scikit-learn", "pandas", "numba")
GRAPHICAL = ("matplotlib", "seaborn")
CATALOGUES = (
    "foldwise.catalogue",
    "foldwise.simulation.datasets.synthetic",
    "foldwise.simulation.datasets.processes",
)
INSTALLED = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]


@cache
def fingerprint(
    *modules: str, skip: Collection[str] = (), kinds: Collection[str] | None = None
) -> str:
    """Hash the modules, the code that they reach, and the libraries' versions.

    With `kinds`, the other learners and distributions of the CATALOGUES do not count.
    """
    found = reached(modules, skip)
    libraries = NUMERICAL + GRAPHICAL if "foldwise.display.theme" in found else NUMERICAL
    digest = hashlib.sha256(" ".join(map(_version, libraries)).encode())
    for module in sorted(found):
        if kinds is not None and module in CATALOGUES:
            users = [other for other in found if module in _imports(other)]
            code = _used_part(module, kinds, frozenset().union(*map(_names_in, users)))
        else:
            code = _code(module)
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


def _parse(module: str) -> ast.Module:
    """The syntax tree without docstrings, and without the declaration of a study."""
    path = _path(module)
    tree = ast.parse(path.read_bytes() if path else "")
    if module.startswith("foldwise."):
        tree.body = [node for node in tree.body if _defines(node) != {"STUDY"}]
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [line for line in node.body if not _is_docstring(line)]
    return tree


_tree = cache(_parse)


@cache
def _code(module: str) -> str:
    return hashlib.sha256(ast.dump(_tree(module)).encode()).hexdigest()


@cache
def _imports(module: str) -> list[str]:
    """The modules that this one runs: of its own package and, for a user's, their other helpers.

    A module runs the `__init__.py` of its packages too. That of foldwise itself loads a function
    on first use, so it is followed only from a module that imports it.
    """
    top, parent = module.partition(".")[0], module.rpartition(".")[0]
    package = module if str(_path(module)).endswith("__init__.py") else parent
    names = {*_mentioned(_tree(module), package), *({parent} - {"foldwise"})}

    def is_followed(name: str) -> bool:
        if name.partition(".")[0] in (top, "foldwise"):
            return _path(name) is not None
        path = None if top == "foldwise" else _path(name)
        return path is not None and not any(map(path.is_relative_to, INSTALLED))

    return list(filter(is_followed, names))


def _mentioned(tree: ast.AST, package: str) -> Iterator[str]:
    """Imported names, and strings, since a module that loads on first use is named in one.

    Our results' method `plot` is passed over: no fit depends on how its result can be drawn.
    """
    is_ours = package.partition(".")[0] == "foldwise"
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield source
            yield from (f"{source}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            if node.value != "foldwise":
                yield node.value.partition(":")[0]
        elif not (is_ours and isinstance(node, ast.FunctionDef) and node.name == "plot"):
            yield from _mentioned(node, package)


@cache
def _used_part(module: str, kinds: Collection[str], wanted: frozenset[str]) -> str:
    """The code behind the `wanted` names of a catalogue, whose KINDS holds only these `kinds`."""
    statements: list[ast.stmt] = []
    for node in _parse(module).body:
        if _defines(node) == {"KINDS"} and isinstance(entries := vars(node)["value"], ast.Dict):
            pairs = zip(entries.keys, entries.values, strict=True)
            kept = [(k, v) for k, v in pairs if not isinstance(k, ast.Constant) or k.value in kinds]
            entries.keys, entries.values = [k for k, _ in kept], [v for _, v in kept]
        if isinstance(node, ast.ImportFrom):
            statements += [ast.ImportFrom(node.module, [name], node.level) for name in node.names]
        else:
            statements.append(node)
    while True:
        used = [node for node in statements if _defines(node) & wanted or not _defines(node)]
        needed = wanted.union(*map(_names, used))
        if needed == wanted:
            return " ".join(map(ast.dump, used))
        wanted = needed


def _defines(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.ClassDef | ast.FunctionDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    targets = [node.target] if isinstance(node, ast.AnnAssign) else getattr(node, "targets", [])
    return {target.id for target in targets if isinstance(target, ast.Name)}


def _names(tree: ast.AST) -> set[str]:
    """The variables, attributes and imported names that the code uses."""
    fields = {ast.Name: "id", ast.Attribute: "attr", ast.alias: "name"}
    return {getattr(node, fields[type(node)]) for node in ast.walk(tree) if type(node) in fields}


@cache
def _names_in(module: str) -> set[str]:
    return _names(_tree(module))


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
