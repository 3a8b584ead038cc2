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
    """Give BLAS one thread in the processes that start from now on. Further ones would spin on busy cores."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def allow_many_open_files() -> None:
    """Allow as many as the system does. The usual 1,024 are few for an overload, or for a stack's mapped bands."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, hard), hard))
