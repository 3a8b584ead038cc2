"""What the service's child processes have in common."""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


def end_with(parent: int) -> None:
    """A parent that is killed has no chance to stop its children."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def first_free(paths: Iterable[Path]) -> BaseFileLock | None:
    """A lock on the first that no process holds. It dies with its holder, whose replacement then finds it free."""
    for path in paths:
        lock = FileLock(path, thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return lock
    return None
