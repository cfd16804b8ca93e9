"""Worker processes that run today's code, and do not outlive their caller.

joblib keeps its workers from call to call, and each keeps the modules and the environment that it
started with. It starts new ones when their initializer gets other arguments.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from uuid import uuid4

_POOL: ContextVar[str | None] = ContextVar("pool", default=None)


@contextmanager
def new_workers() -> Iterator[None]:
    """Inside, the fits run on one new pool of processes."""
    token = _POOL.set(_POOL.get() or uuid4().hex)
    try:
        yield
    finally:
        _POOL.reset(token)


def pool_options(backend: Any) -> dict[str, Any]:
    """The arguments of `Parallel` that ask joblib's active backend for that pool."""
    if _POOL.get() is None or type(backend).__name__ != "LokyBackend":
        return {}
    theirs = backend.backend_kwargs.get("initializer"), backend.backend_kwargs.get("initargs", ())
    return {"initializer": _start, "initargs": (_POOL.get(), os.getpid(), *theirs)}


def _start(pool: str, caller: int, initializer: Callable[..., Any] | None, arguments: Any) -> None:
    if os.name == "posix":  # Elsewhere a process keeps the number of its dead parent.
        threading.Thread(target=_end_with, args=[caller], daemon=True).start()
    if initializer is not None:
        initializer(*arguments)


def _end_with(caller: int) -> None:
    while os.getppid() == caller:
        time.sleep(0.2)
    os._exit(1)
