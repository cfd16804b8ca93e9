"""The outputs of finished fits, kept on disk for the model that can repeat one of them.

No reading of a model's code finds all that it depends on, so the model is asked. Each call makes
one fit afresh, the probe, and reuses only the fits that were stored beside the same outputs:

    foldwise-fits/<data, parameters and the probe's rows>/<the probe's outputs>/<a fit's rows>

So a changed model starts a shelf of its own, and never adds to that of another.
"""

import hashlib
import inspect
import io
import os
import pickle
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import joblib
import numpy as np
import sklearn
from joblib.hashing import NumpyHasher

from foldwise.cv.problem import Problem
from foldwise.cv.rows import as_plain
from foldwise.files import write_atomically

Arrays = list[np.ndarray]

SUBFOLDER = "foldwise-fits"
PROBE = "probe"
# A forest on several threads adds up its trees in any order, which moves the last digits.
ROUNDING = 1e-13


class Cache:
    """One call's use of a folder. Workers never touch it, so they need not share its disk."""

    def __init__(self, folder: str | os.PathLike) -> None:
        self.root = Path(folder).expanduser() / SUBFOLDER
        self.reused = 0
        self._keys: Counter[str] = Counter()
        self._can_write = True
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            write_atomically(self.root / ".gitignore", b"*\n")
        except OSError as error:
            raise ValueError(f"cannot use {folder} as the cache: {error.strerror}") from error

    def shelf(
        self, problem: Problem, asked: Any, outputs: Arrays, probe_again: Callable[[], Arrays]
    ) -> Path | None:
        """Where the fits lie of the model whose probe gave `outputs`; None if it cannot repeat it.

        `asked` is the probe's rows and methods.
        """
        key = _key(problem, asked)
        self._keys[key] += 1  # Two candidates of one call never share, however alike they look.
        folder = self.root / f"{key}-{self._keys[key]}"
        own, shelves = folder / joblib.hash(outputs), sorted(folder.glob("*"))
        if own not in shelves:
            for shelf in shelves:
                if _same(outputs, self.read(shelf / PROBE)):
                    return shelf
            if shelves and not _same(outputs, probe_again()):
                warnings.warn(
                    f"{type(problem.estimator).__name__} gave other outputs when a fit was "
                    "repeated, so it cannot resume from the cache. Seed all that it draws.",
                    stacklevel=2,
                )
                return None
        self.write(own / PROBE, outputs)
        return own

    def read(self, entry: Path) -> Arrays | None:
        """None if the entry is missing or damaged."""
        try:
            stored = entry.read_bytes()
        except OSError:
            return None
        checksum, content = stored[:32], stored[32:]
        if checksum != self._checksum(entry, content):
            return None
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return [as_plain(a, "") if a.dtype.kind == "U" else a for a in arrays.values()]

    def write(self, entry: Path, outputs: Arrays) -> None:
        """After a failure, the call goes on without keeping its fits."""
        if not self._can_write:
            return
        outputs = [each.astype(str) if isinstance(each.flat[0], str) else each for each in outputs]
        if any(output.dtype.hasobject for output in outputs):
            self._stop_writing("the model's outputs are neither numbers nor text")
            return
        buffer = io.BytesIO()
        np.savez(buffer, *outputs)
        try:
            entry.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(entry, self._checksum(entry, buffer.getvalue()) + buffer.getvalue())
        except OSError as error:
            self._stop_writing(str(error.strerror).lower())

    def _stop_writing(self, cause: str) -> None:
        self._can_write = False
        warnings.warn(
            f"The run goes on, but {self.root} keeps no more fits: {cause}.", stacklevel=2
        )

    def _checksum(self, entry: Path, content: bytes) -> bytes:
        """It covers the entry's place too, so that a misplaced file counts as damaged."""
        return hashlib.sha256(entry.relative_to(self.root).as_posix().encode() + content).digest()


class _ModelHasher(NumpyHasher):
    """Takes a class or function, even a lambda, by its name, its version and its own text.

    The text catches an edit that happens to leave the probe's outputs as they were.
    """

    def reducer_override(self, part: Any) -> Any:
        if part is str or not isinstance(part, type | FunctionType):
            return NotImplemented
        package = sys.modules.get(str(part.__module__).partition(".")[0])
        version, text = getattr(package, "__version__", ""), ""
        with suppress(OSError, TypeError):  # It was typed at a prompt, or is built in.
            if "site-packages" not in inspect.getfile(part):
                text = inspect.getsource(part)
        return str, (f"{part.__module__}:{part.__qualname__} {version}\n{text}",)


def _key(problem: Problem, asked: Any) -> str:
    try:
        model = _ModelHasher().hash((problem.estimator, dict(problem.params)))
        data = joblib.hash((problem.X, problem.y, problem.classes, problem.inner_groups))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise ValueError(f"a cache needs a model and data that can be pickled: {error}") from error
    return joblib.hash((model, data, asked, problem.global_seed, sklearn.get_config()))


def _same(ours: Arrays, theirs: Arrays | None) -> bool:
    if theirs is None or [(a.shape, a.dtype) for a in ours] != [(b.shape, b.dtype) for b in theirs]:
        return False
    return all(map(_equal_but_for_rounding, ours, theirs))


def _equal_but_for_rounding(a: np.ndarray, b: np.ndarray) -> bool:
    if a.dtype.kind != "f":
        return np.array_equal(a, b)
    size = np.median(np.nan_to_num(np.abs(a), posinf=0))
    return np.allclose(a, b, rtol=ROUNDING, atol=ROUNDING * size)
