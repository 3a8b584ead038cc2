"""The memory budget that all worker processes of a machine share."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

from feedhorn.core.memory_limit import memory_limit

UNIT_BYTES = 2**24
PROCESS_BYTES = 320 * 2**20  # an idle worker's memory: libraries, models and ONNX Runtime's arena
USABLE_SHARE = 0.9  # the rest of the limit is for small requests, helper processes and mapped files
MIN_BYTES = 2**28
VARIABLE = "_FEEDHORN_MEMORY_BUDGET"  # tells child processes the size and the file


class Budget:
    """Hands out units of memory. Each is a lock on one byte of a shared file, so a process that dies frees its own."""

    def __init__(self, size: int, file: IO[bytes]) -> None:
        self.size, self._file = size // UNIT_BYTES * UNIT_BYTES, file
        self._held: set[int] = set()
        self._lock = threading.Lock()

    def take(self, count: int) -> list[int]:
        """Take `count` free units and return them. Return an empty list if fewer are free."""
        taken: list[int] = []
        with self._lock:
            for unit in range(self.size // UNIT_BYTES):
                if len(taken) == count:
                    break
                if unit not in self._held:
                    with suppress(BlockingIOError, PermissionError):  # another process holds it
                        self._set_lock(unit, os.F_TLOCK)
                        taken.append(unit)
            self._held.update(taken)
        if len(taken) == count:
            return taken
        self.give_back(taken)
        return []

    def give_back(self, units: list[int]) -> None:
        with self._lock:
            for unit in units:
                self._set_lock(unit, os.F_ULOCK)
            self._held.difference_update(units)

    def _set_lock(self, unit: int, command: int) -> None:
        os.lseek(self._file.fileno(), unit, os.SEEK_SET)
        os.lockf(self._file.fileno(), command, 1)


@contextmanager
def sharing_memory(limit: int, workers: int) -> Iterator[None]:
    """Give the processes that start in this context one shared budget: `limit`, less the idle workers' memory."""
    size = max(int(USABLE_SHARE * limit) - workers * PROCESS_BYTES, MIN_BYTES)
    with tempfile.NamedTemporaryFile(prefix="feedhorn-memory-") as file:
        os.environ[VARIABLE] = f"{size}:{file.name}"
        try:
            yield
        finally:
            del os.environ[VARIABLE]


@cache
def process_budget() -> Budget:
    """Return the budget that this process inherited, or else a private one."""
    if VARIABLE not in os.environ:
        return Budget(memory_limit(), tempfile.TemporaryFile())
    size, path = os.environ[VARIABLE].split(":", 1)
    return Budget(int(size), Path(path).open("ab"))
