"""Heartbeat files, by which job workers show that they are alive and notice those that are not."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

DEAD_SECONDS = 15


def beat(path: Path) -> None:
    path.touch()
    now = time.time()
    os.utime(path, (now, now))  # by this machine's clock, not the file server's


def is_beating(path: Path) -> bool:
    """Return whether a heartbeat is recent. This uses the local clock, so the file must be this machine's."""
    return (_last_beat(path) or 0) > time.time() - DEAD_SECONDS


class HeartbeatMonitor:
    """Finds dead workers by whether their files change, so that the machines' clocks need not agree."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._changes: dict[str, tuple[float | None, float]] = {}

    def dead(self, workers: Iterable[str]) -> list[str]:
        """Return the `workers` whose heartbeat has stopped, or is missing, as it is after a clean shutdown."""
        now, known = time.monotonic(), self._changes
        beats = {worker: _last_beat(self._directory / worker) for worker in workers}
        self._changes = {
            worker: known[worker] if worker in known and known[worker][0] == last else (last, now)
            for worker, last in beats.items()
        }
        return [worker for worker, (last, since) in self._changes.items() if not last or since < now - DEAD_SECONDS]


def _last_beat(path: Path) -> float | None:
    try:
        with path.open() as file:  # opening makes NFS ask its server
            return os.fstat(file.fileno()).st_mtime
    except FileNotFoundError:
        return None
