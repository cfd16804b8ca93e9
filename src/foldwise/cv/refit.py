"""Refitting, which every engine must equal: on several processes, from a cache, with a bar."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any, TypeVar

import joblib
import numpy as np
import pandas as pd
from joblib.parallel import get_active_backend
from sklearn.base import clone, is_regressor
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from foldwise.cv.cache import Arrays, Cache
from foldwise.cv.estimators import SplitsOfRows, group_splitters
from foldwise.cv.problem import Problem
from foldwise.cv.rows import as_plain
from foldwise.cv.splits import Splits
from foldwise.cv.workers import new_workers, pool_options
from foldwise.metrics.losses import Response

T = TypeVar("T")
Split = tuple[np.ndarray, np.ndarray]
"""Training rows and tested rows. Dask keeps a tuple with its task, whereas it would park a bare
array on one worker, and lose it with that worker."""

ByMethod = dict[Response, np.ndarray]

RESTARTS = 3
PATIENCE = 2.0
"""The seconds before a bar or a message shows, so that quick work prints nothing."""
_BAR = "fitting: {n}/{total} |{bar:12}| {elapsed} so far, {remaining} left"
_SILENT = ContextVar("silent", default=False)
_GLOBAL_GENERATOR = threading.RLock()


@dataclass(frozen=True)
class Executor:
    """Runs a task for each fit. `bar` counts the fits of the whole call."""

    n_jobs: int | None = None
    cache: Cache | None = None
    bar: tqdm | None = None

    def run(
        self,
        task: Callable[[Problem, Split], T],
        problem: Problem,
        splits: Splits,
        fits: Sequence[int] | None = None,
        keep: Callable[[int, T], None] | None = None,
    ) -> list[T]:
        """The results for some fits, by default all. `keep` gets each as soon as it arrives."""
        fits = range(len(splits)) if fits is None else fits
        results: dict[int, T] = {}

        def run_the_rest() -> list[T]:
            rest = [i for i in fits if i not in results]
            for i, result in self._as_they_end(task, problem, splits, rest):
                if keep is not None:
                    keep(i, result)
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
        self, task: Callable[[Problem, Split], T], problem: Problem, splits: Splits, fits: list[int]
    ) -> Iterator[tuple[int, T]]:
        def calls(numbers: list[int]) -> Iterator[Any]:
            return (delayed(_numbered)(i, task, problem, _split(splits, i)) for i in numbers)

        backend = get_active_backend()[0]
        if backend.supports_return_generator:
            options = pool_options(backend)
            yield from Parallel(self.n_jobs, return_as="generator_unordered", **options)(
                calls(fits)
            )
            return
        # joblib's "multiprocessing" returns all results at once, so it gets one round at a time.
        with Parallel(self.n_jobs) as parallel:
            size = joblib.effective_n_jobs(self.n_jobs)
            for start in range(0, len(fits), size):
                yield from parallel(calls(fits[start : start + size]))


class FitError(ValueError):
    """The estimator failed to fit or to predict. Its own error is the cause."""


@dataclass(frozen=True, eq=False)
class Fits:
    """What refitting and every engine return: each method's output, by entry of the scored rows.

    An engine marks as `doubtful` the fits that it cannot promise, and the dispatcher refits those.
    `method` names the engine that ran. If none did, `why_refitted` is a sentence that says why.
    """

    problem: Problem
    splits: Splits
    outputs: ByMethod
    doubtful: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=bool))
    method: str = "refit"
    why_refitted: str | None = None

    @property
    def predictions(self) -> np.ndarray:
        """The output that the problem's loss needs."""
        return self.outputs[self.problem.loss.response]

    @cached_property
    def losses(self) -> np.ndarray:
        y = self.problem.y[self.splits.scored.rows]
        return self.problem.loss(y, self.predictions, self.problem.classes)

    def of_fit(self, i: int) -> np.ndarray:
        """The losses of fit i."""
        return self.losses[self.splits.scored.starts[i] : self.splits.scored.starts[i + 1]]

    @property
    def means(self) -> np.ndarray:
        """The mean loss of each fit."""
        scored = self.splits.scored
        return np.add.reduceat(self.losses, scored.starts[:-1]) / scored.sizes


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
    # Even a disabled bar takes as long to set up as a small call takes to run.
    if progress or (fits > 1 and is_watched()):
        delay = 0 if progress else PATIENCE
        bar = tqdm(total=fits, bar_format=_BAR + advice, delay=delay, leave=False)
    try:
        # Workers that hold older code would store its fits as those of the present code.
        with nullcontext() if folder is None else new_workers():
            yield Executor(n_jobs, folder, bar)
    finally:
        _SILENT.reset(token)
        if bar is not None:
            bar.close()
    if folder is not None and folder.reused and progress is not False:
        print(f"Reused {folder.reused:,} of {fits:,} fits from {cache}.", file=sys.stderr)


def is_watched() -> bool:
    """Whether this runs on a terminal or in a notebook, for a caller who wants progress."""
    is_shown = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return is_shown and not _SILENT.get()


def with_progress(fits: Sequence[T]) -> Iterable[T]:
    """A bar for the fits that an engine makes one by one."""
    if len(fits) < 2 or not is_watched():
        return fits
    return tqdm(fits, bar_format=_BAR, delay=PATIENCE, leave=False)


def _split(splits: Splits, fit: int) -> Split:
    return splits.training_rows(fit), splits.scored[fit]


def _numbered(
    fit: int, task: Callable[[Problem, Split], T], problem: Problem, split: Split
) -> tuple[int, T]:
    return fit, task(problem, split)


def fit_afresh(
    problem: Problem, splits: Splits, responses: Sequence[Response], executor: Executor
) -> Fits:
    """Make each fit, and call each of several methods on its scored rows."""
    if executor.cache is None:
        by_fit = executor.run(partial(_fit_and_respond, responses), problem, splits)
    else:
        by_fit = _resume(problem, splits, responses, executor, executor.cache)
    outputs = map(np.concatenate, zip(*by_fit, strict=True))
    return Fits(problem, splits, dict(zip(responses, outputs, strict=True)))


def _resume(
    problem: Problem,
    splits: Splits,
    responses: Sequence[Response],
    executor: Executor,
    cache: Cache,
) -> list[Arrays]:
    """Make the probe where the other fits would run, and then those that the cache lacks."""
    probed = int(splits.dropped.sizes.argmin())  # It trains on the most rows.

    def probe(executor: Executor) -> Arrays:
        return executor.run(partial(_probe, responses), problem, splits, [probed])[0]

    outputs = probe(executor)
    asked = _split(splits, probed), list(responses)
    shelf = cache.shelf(problem, asked, outputs, partial(probe, replace(executor, bar=None)))
    by_fit = {probed: outputs[: len(responses)]}
    others = [i for i in range(len(splits)) if i != probed]
    entries = {i: shelf / joblib.hash(_split(splits, i)) for i in others} if shelf else {}
    for i, entry in entries.items():
        if (stored := cache.read(entry)) is not None:
            by_fit[i] = stored
            cache.reused += 1
            executor.skip(1)

    def keep(i: int, outputs: Arrays) -> None:
        by_fit[i] = outputs
        if i in entries:
            cache.write(entries[i], outputs)

    if missing := [i for i in others if i not in by_fit]:
        executor.run(partial(_fit_and_respond, responses), problem, splits, missing, keep)
    return [by_fit[i] for i in range(len(splits))]


def _fit_and_respond(responses: Sequence[Response], problem: Problem, split: Split) -> Arrays:
    train, scored = split
    model = fit(problem, train)
    return [respond(problem.with_response(name), model, scored, train) for name in responses]


def _probe(responses: Sequence[Response], problem: Problem, split: Split) -> Arrays:
    """A fit's outputs, and then those for all rows: a change may show in only one of them."""
    train, scored = split
    model, problems = fit(problem, train), [problem.with_response(name) for name in responses]
    outputs = [respond(each, model, scored, train) for each in problems]
    with suppress(ValueError):  # It need not be able to predict rows that it is not scored on.
        outputs += [respond(each, model, np.arange(len(problem.y)), train) for each in problems]
    return outputs


def fit(problem: Problem, rows: np.ndarray) -> Any:
    """Fit a clone of the estimator on some rows."""
    part = problem.on_rows(rows)
    try:
        model = clone(problem.estimator)
        if part.inner_groups is not None:
            for name, splitter in group_splitters(model).items():
                splits = SplitsOfRows(splitter, part.X, part.y, part.inner_groups)
                model.set_params(**{name: splits})
        with global_generator(problem.global_seed):
            model.fit(part.X, part.y, **part.params)
    except Exception as error:
        raise _failure(problem, f"fit on {len(rows)} rows", error) from error
    is_squared = problem.classes is None and problem.loss.name == "squared"
    if is_squared and hasattr(model, "classes_") and not is_regressor(model):
        raise ValueError(
            f"{type(model).__name__} learns classes but does not declare itself a classifier: "
            "let it inherit from ClassifierMixin"
        )
    return model


def respond(
    problem: Problem, model: Any, rows: np.ndarray, train: np.ndarray | None = None
) -> np.ndarray:
    """The model's output that the loss needs; probabilities get a column for every class.

    A precomputed kernel needs the model's training rows, `train`, unless they are all rows.
    """
    response = problem.loss.response
    try:
        output = np.asarray(getattr(model, response)(problem.features(rows, train)))
    except Exception as error:
        raise _failure(problem, "predict", error) from error
    if output.dtype.kind in "fO" and (gaps := pd.isna(output)).any():
        row = rows[np.nonzero(gaps)[0][0]]
        raise FitError(f"{type(model).__name__}.{response} gave NaN for row {row}")
    # An infinite decision value can be meant: it rules a class out.
    if output.dtype.kind == "f" and response != "decision_function" and np.isinf(output).any():
        row = rows[np.nonzero(np.isinf(output))[0][0]]
        raise FitError(f"{type(model).__name__}.{response} gave infinity for row {row}")
    if response == "predict_proba" and not -1e-6 <= output.min() <= output.max() <= 1 + 1e-6:
        raise FitError(
            f"{type(model).__name__}.predict_proba gave values from {output.min():.3g} to "
            f"{output.max():.3g}, which are no probabilities: choose an objective that gives them"
        )
    if response == "predict" or problem.classes is None:
        output = output.reshape(len(rows))  # Labels get the type that those of y have.
        return as_plain(output, response) if output.dtype.kind in "OU" else output
    if response == "predict_proba" and len(getattr(model, "classes_", ())) == 1:
        output = np.ones((len(rows), 1), output.dtype)  # LightGBM would give two columns.
    if len(getattr(model, "classes_", problem.classes)) == len(problem.classes):
        return output
    if response == "decision_function":
        missing = np.setdiff1d(problem.classes, model.classes_).tolist()
        raise ValueError(
            f"a fit has no training rows of class {missing}, so no decision values: "
            "the class is too rare for these folds"
        )
    probabilities = np.zeros((len(rows), len(problem.classes)), output.dtype)
    probabilities[:, np.searchsorted(problem.classes, model.classes_)] = output
    return probabilities


def fit_and_predict(problem: Problem, train: np.ndarray, scored: np.ndarray) -> np.ndarray:
    return respond(problem, fit(problem, train), scored, train)


@contextmanager
def global_generator(seed: int | None) -> Iterator[None]:
    """Inside, NumPy's global generator starts from the seed. The caller's draws are not moved."""
    if seed is None:
        yield
        return
    with _GLOBAL_GENERATOR:  # Threads share the generator, so their fits take turns.
        state = np.random.get_state()  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002


def _failure(problem: Problem, action: str, error: Exception) -> FitError:
    return FitError(f"{type(problem.estimator).__name__} failed to {action}: {error}")
