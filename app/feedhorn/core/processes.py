"""What the service's child processes have in common."""

import os
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


def exit_with_parent(parent: int) -> None:
    """Exit this process when `parent` dies, since a parent that is killed cannot stop its children."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def lock_first_free(paths: Iterable[Path]) -> BaseFileLock | None:
    """Lock the first of these files that no process holds. A lock is released when its process dies."""
    for path in paths:
        lock = FileLock(path, thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return lock
    return None


def limit_blas_in_children() -> None:
    """Give BLAS one thread in child processes, since more threads would spin on cores that are already busy."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def allow_many_open_files() -> None:
    """Raise the limit on open files to the maximum. The usual 1,024 is too few under load, or for a long stack."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, hard), hard))
