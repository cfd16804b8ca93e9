"""Writing a file so that a failure leaves no half of it."""

import os
import shutil
from pathlib import Path
from uuid import uuid4


def write_atomically(path: str | os.PathLike, data: bytes) -> None:
    """Write the whole file or leave what was there. Follow a link, and keep the file's mode."""
    if Path(path).exists() and not Path(path).is_file():  # A pipe or a device is not replaced.
        Path(path).write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    # The name may be as long as the file system allows, so only its start is repeated.
    partial = target.with_name(f".{target.name[:50]}.{uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            if os.path.lexists(target):
                shutil.copymode(target, partial)
            file.write(data)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
