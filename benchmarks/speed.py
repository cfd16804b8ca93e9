"""Each job against its rival on Titanic, and with ten times the rows."""

import signal
from concurrent.futures.process import BrokenProcessPool
from functools import partial

from jobs import JOBS
from measure import duration, in_fresh_process, mebibytes, passengers, peak_memory, timed

ROWS = JOBS
PATIENCE = 60
"""The seconds after which our side is stopped, with ten times the rows.

They are by the wall clock: a timer on CPU time would round that clock to the ticks of the kernel.
"""


def run(name: str) -> dict[str, str]:
    job = JOBS[name]
    seconds, speed_up, _ = measure(name, 1)
    try:
        large_seconds, large_speed_up, peak = in_fresh_process(measure, name, 10, PATIENCE)
        large = f"{duration(large_seconds)}, {_times(large_speed_up)}, {mebibytes(peak)}"
    except BrokenProcessPool:
        large = f"no result within {PATIENCE} s"
    return {
        "Job": job.title,
        "Rival": job.rival_name,
        "891 rows": f"{duration(seconds)}, {_times(speed_up)}",
        "8,910 rows": large,
    }


def measure(name: str, copies: int, patience: int = 0) -> tuple[float, float, int]:
    """Our time, the rival's over ours, and the peak memory before the rival ran.

    If our side takes over `patience` seconds, an alarm ends the process.
    """
    job = JOBS[name]
    job.ours(*passengers(1, job.raw))  # Loads the compiled code.
    X, y = passengers(copies, job.raw)
    signal.setitimer(signal.ITIMER_REAL, patience)
    result, seconds = timed(partial(job.ours, X, y))
    signal.setitimer(signal.ITIMER_REAL, 0)
    peak = peak_memory()
    return seconds, job.rival(X, y, result) / seconds, peak


def _times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 10 else 1}f}×"
