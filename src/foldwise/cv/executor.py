"""How fits are run: on several processes, from a cache, and with a progress bar."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from foldwise.cv.cache import Cache
from foldwise.cv.problem import Problem
from foldwise.cv.splits import Splits

T = TypeVar("T")
Split = tuple[np.ndarray, np.ndarray]
"""Training rows and tested rows. Dask keeps a tuple with its task, whereas it would park a bare
array on one worker, and lose it with that worker."""

RESTARTS = 3
PATIENCE = 2.0
"""The seconds before a bar or a message shows, so that quick work prints nothing."""
_BAR = "fitting: {n}/{total} |{bar:12}| {elapsed} so far, {remaining} left"
_SILENT = ContextVar("silent", default=False)


@dataclass(frozen=True)
class Executor:
    """Runs a task for each fit of a plan. `bar` counts the fits of the whole call."""

    n_jobs: int | None = None
    cache: Cache | None = None
    bar: tqdm | None = None

    def run(
        self,
        task: Callable[[Problem, Split], T],
        problem: Problem,
        plan: Splits,
        fits: Sequence[int] | None = None,
    ) -> list[T]:
        """The results for some fits, by default all. Each is cached as soon as it arrives."""
        fits = range(len(plan)) if fits is None else fits
        results: dict[int, T] = {}
        keys = {}
        if self.cache is not None:
            keys = self.cache.keys(task, problem, {i: _split(plan, i) for i in fits})
            for i in fits:
                if keys[i] in self.cache:
                    results[i] = self.cache.get(keys[i], partial(task, problem, _split(plan, i)))
            self.skip(len(results))

        def run_the_rest() -> list[T]:
            rest = [i for i in fits if i not in results]
            for i, result in self._as_they_end(task, problem, plan, rest):
                if self.cache is not None:
                    self.cache.put(keys[i], result)
                results[i] = result
                if self.bar is not None:
                    self.bar.update()
            return [results[i] for i in fits]

        # Dask cancels the fits if the worker that holds the only copy of the data dies.
        for _ in range(RESTARTS):
            with suppress(CancelledError):
                return run_the_rest()
        return run_the_rest()

    def skip(self, fits: int) -> None:
        """Take fits that need no work off the bar, so that its time left stays right."""
        if self.bar is not None:
            self.bar.total -= fits

    def _as_they_end(
        self, task: Callable[[Problem, Split], T], problem: Problem, plan: Splits, fits: list[int]
    ) -> Iterator[tuple[int, T]]:
        def calls(numbers: list[int]) -> Iterator[Any]:
            return (delayed(_numbered)(i, task, problem, _split(plan, i)) for i in numbers)

        if get_active_backend()[0].supports_return_generator:
            yield from Parallel(self.n_jobs, return_as="generator_unordered")(calls(fits))
            return
        # joblib's "multiprocessing" returns all results at once, so it gets one round at a time.
        with Parallel(self.n_jobs) as parallel:
            size = parallel._effective_n_jobs()
            for start in range(0, len(fits), size):
                yield from parallel(calls(fits[start : start + size]))


@contextmanager
def executing(
    fits: int,
    n_jobs: int | None = None,
    cache: Any = None,
    progress: bool | None = None,
    advice: str = "",
) -> Iterator[Executor]:
    """An executor for a user's arguments. The bar counts to `fits`, and ends with `advice`."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}")
    if cache is not None and not isinstance(cache, str | os.PathLike):
        raise TypeError(f"cache must be the path of a folder, not {cache!r}")
    if progress not in (None, True, False):
        raise TypeError(f"progress must be True, False or None, not {progress!r}")
    folder = None if cache is None else Cache(cache)
    bar, token = None, _SILENT.set(progress is False or _SILENT.get())
    # Even a disabled bar takes as long to set up as a small plan takes to run.
    if progress or (fits > 1 and is_watched()):
        delay = 0 if progress else PATIENCE
        bar = tqdm(total=fits, bar_format=_BAR + advice, delay=delay, leave=False)
    try:
        yield Executor(n_jobs, folder, bar)
    finally:
        _SILENT.reset(token)
        if bar is not None:
            bar.close()


def is_watched() -> bool:
    """Whether this runs on a terminal or in a notebook, for a caller who wants progress."""
    is_shown = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return is_shown and not _SILENT.get()


def with_progress(fits: Sequence[T]) -> Iterable[T]:
    """A bar for the fits that an engine makes one by one."""
    if len(fits) < 2 or not is_watched():
        return fits
    return tqdm(fits, bar_format=_BAR, delay=PATIENCE, leave=False)


def _split(plan: Splits, fit: int) -> Split:
    return plan.training_rows(fit), plan.scored[fit]


def _numbered(
    fit: int, task: Callable[[Problem, Split], T], problem: Problem, split: Split
) -> tuple[int, T]:
    return fit, task(problem, split)
