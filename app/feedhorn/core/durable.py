"""Writing files so that they outlast a power cut."""

import os
from pathlib import Path


def flush(path: Path) -> None:
    """Flush a file, or a folder with all its contents, to the disk."""
    for item in (*path.rglob("*"), path):
        _sync(item)


def publish(staged: Path, final: Path) -> None:
    """Move a file or a folder to its place, so that even a power cut leaves it either whole or absent."""
    flush(staged)
    staged.replace(final)
    _sync(final.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
