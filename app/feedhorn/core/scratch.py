"""A process's scratch folder, and the removal of those that killed processes left."""

import shutil
import socket
import time
import uuid
from contextlib import suppress
from pathlib import Path

from feedhorn.core.processes import lock_first_free

STALE_SECONDS = 24 * 3600  # another machine's lock may be invisible here, so its folder is kept this long


class Scratch:
    def __init__(self, parent: Path) -> None:
        parent.mkdir(parents=True, exist_ok=True)
        machine = f"{socket.gethostname()}@"
        for lock_file in parent.glob("*.lock"):
            with suppress(OSError):
                is_old = lock_file.stat().st_mtime < time.time() - STALE_SECONDS
                folder = parent / lock_file.stem
                if (is_old or lock_file.name.startswith(machine)) and folder.exists() and lock_first_free([lock_file]):
                    _remove(folder)
        self.directory = parent / f"{machine}{uuid.uuid4().hex}"
        self._lock = lock_first_free([_lock_file(self.directory)])
        self.directory.mkdir(0o700)

    def close(self) -> None:
        _remove(self.directory)
        if self._lock:
            self._lock.release()


def _lock_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _lock_file(folder).unlink(missing_ok=True)
