"""Ctrl-C that ends the command at once.

KeyboardInterrupt does not: compiled code such as libsvm finishes its fit first, some estimators
catch it, and each worker process prints its own traceback.
"""

import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from foldwise.cv.workers import new_workers, pool_options

EXIT_CODE = 130
WRITING = threading.Lock()
"""Held while a file is written, so that no part of one is left behind."""


@contextmanager
def immediate() -> Iterator[None]:
    """Inside, Ctrl-C wakes a thread that ends this process and its workers."""
    if not _is_ours_to_handle():
        yield
        return
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    threading.Thread(target=_watch, args=[receiver], daemon=True).start()
    previous = signal.set_wakeup_fd(sender.fileno())
    signal.signal(signal.SIGINT, _leave_to_the_watcher)
    try:
        with new_workers():  # They also end if this process is killed.
            yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.set_wakeup_fd(previous)
        sender.close()


def start_workers(n_jobs: int | None) -> None:
    """Start joblib's workers while Ctrl-C is ignored. They inherit that, and are ended here."""
    if n_jobs in (None, 0, 1) or signal.getsignal(signal.SIGINT) is not _leave_to_the_watcher:
        return
    from joblib.parallel import Parallel, delayed, get_active_backend

    # joblib's tracker clears up after killed workers, and would warn that it had to.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    options = pool_options(get_active_backend()[0])
    started = Parallel(n_jobs, return_as="generator", **options)([delayed(int)()])
    signal.signal(signal.SIGINT, _leave_to_the_watcher)
    list(started)


def _is_ours_to_handle() -> bool:
    in_main_thread = threading.current_thread() is threading.main_thread()
    return in_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler


def _leave_to_the_watcher(number: int, frame: object) -> None:
    """Python wakes the watcher only for a signal that has a handler."""


def _watch(receiver: socket.socket) -> None:
    with receiver:
        while numbers := receiver.recv(64):
            if signal.SIGINT in numbers:
                WRITING.acquire()
                for worker in multiprocessing.active_children():
                    worker.terminate()
                os._exit(EXIT_CODE)
