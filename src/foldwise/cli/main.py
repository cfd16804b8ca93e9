"""The entry point. It imports nothing heavy before the arguments are read."""

import gc
import os
import sys
import traceback
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from importlib import import_module
from pathlib import Path
from types import ModuleType

from foldwise.cli import interrupts
from foldwise.cli.arguments import parser


def _import_for_good(name: str) -> ModuleType:
    """Keep what the libraries load from the garbage collector, which would walk it during the
    import and again at exit: 0.6 s of the 3.6 s of CPU time that an audit of Titanic then takes."""
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A gate that fails gives the exit code 1; bad input, one message and 2."""
    argv = list(sys.argv[1:] if argv is None else argv)
    try:
        if argv[:1] == ["replicate"]:
            return import_module("foldwise.cli.replicate").main(argv[1:])
        arguments = parser().parse_args(argv)
        with interrupts.immediate():
            command = _import_for_good("foldwise.cli.audit")
            # A user's model may lie in the working directory. Workers copy the path as they start.
            if any(":" in kind for kind, _ in arguments.models or []):
                sys.path.insert(0, str(Path.cwd()))
            interrupts.start_workers(arguments.jobs)
            return command.run(arguments)
    except (ValueError, TypeError) as error:
        print("foldwise: error:", *str(error).split(), file=sys.stderr)
        return 2
    except MemoryError:
        print("foldwise: error: out of memory: lower --max-rows", file=sys.stderr)
        return 2
    except BrokenExecutor:
        print(
            "foldwise: error: a worker process died, as when memory runs out or a model crashes: "
            "lower --jobs or --max-rows",
            file=sys.stderr,
        )
        return 2
    except KeyboardInterrupt:
        return interrupts.EXIT_CODE
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except Exception:  # Python's own exit code, 1, would pass for the gate's verdict.
        traceback.print_exc()
        return 2
