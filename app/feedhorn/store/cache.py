"""The few results that a stored scene's tiles share. Each is computed by one process, while the others wait for it."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from feedhorn.core.arrays import Array
from feedhorn.core.durable import publish
from feedhorn.core.workspace import Workspace

KEPT = 8  # results of a scene
LOCKS = 16  # results share them, since a lock's file cannot safely be removed
CHECK_SECONDS = 0.02
RELEASE = version("feedhorn")

Arrays = dict[str, Array]


def cached(directory: Path, key: object, compute: Callable[[], Arrays], workspace: Workspace) -> Arrays:
    """What `compute` gives, or gave for the same `key` in this release."""
    digest = hashlib.sha256(repr((RELEASE, key)).encode())
    path = directory / f"{digest.hexdigest()[:32]}.npz"
    if (found := _load(path)) is not None:
        return found
    lock = FileLock(directory / f"{digest.digest()[-1] % LOCKS}.lock")
    while not lock.is_locked:
        workspace.threads.check()
        with suppress(Timeout):
            lock.acquire(CHECK_SECONDS, CHECK_SECONDS)
    try:
        if (found := _load(path)) is None:
            np.savez(staged := workspace.new_path(".npz"), allow_pickle=False, **(found := compute()))
            publish(staged, path)
            _remove_oldest(directory)
        return found
    finally:
        lock.release()


def _load(path: Path) -> Arrays | None:
    with suppress(FileNotFoundError), np.load(path) as stored:
        return dict(stored)
    return None


def _remove_oldest(directory: Path) -> None:
    with suppress(FileNotFoundError):  # another process is doing the same
        for path in sorted(directory.glob("*.npz"), key=lambda path: path.stat().st_mtime_ns)[:-KEPT]:
            path.unlink()
