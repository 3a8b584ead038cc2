"""Caches the results that a stored scene's tiles share. One process computes each, while the others wait."""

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

KEPT = 8  # the most results that are kept for one scene
LOCKS = 16  # results share a fixed set of lock files, since such a file cannot safely be removed
CHECK_SECONDS = 0.02
RELEASE = version("feedhorn")

Arrays = dict[str, Array]


def cached(directory: Path, key: object, compute: Callable[[], Arrays], workspace: Workspace) -> Arrays:
    """Return the arrays that this release has cached for `key`, or compute and cache them."""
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
            found = compute()
            staged = workspace.new_path(".npz")
            np.savez(staged, allow_pickle=False, **found)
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
