"""Writing files so that they outlast a power cut."""

import os
from pathlib import Path


def flush(path: Path) -> None:
    """A file, or a folder with all in it, to the disk."""
    for item in (*path.rglob("*"), path):
        _sync(item)


def publish(staged: Path, final: Path) -> None:
    """Moves a file or a folder to its place, where even a power cut leaves it whole or absent."""
    flush(staged)
    staged.replace(final)
    _sync(final.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
