"""Job workers show that they live, and take over from those that do not."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

DEAD_SECONDS = 15


def beat(path: Path) -> None:
    path.touch()
    os.utime(path, (time.time(),) * 2)  # by this machine's clock, not the file server's


def is_beating(path: Path) -> bool:
    """Of a file that this machine writes."""
    return (_last_beat(path) or 0) > time.time() - DEAD_SECONDS


class Watch:
    """Judges by whether a file changes, so the machines' clocks need not agree."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._changes: dict[str, tuple[float | None, float]] = {}

    def dead(self, workers: Iterable[str]) -> list[str]:
        """A worker that ends in good order removes its file."""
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
