"""Disk space for jobs: how much must be free to accept one, and how a job waits when the disk is full."""

import heapq
import shutil
import time
from collections.abc import Iterable

from feedhorn.errors import DiskFull
from feedhorn.jobs.folder import JobFolder
from feedhorn.settings import Settings

WORK_FACTOR = 2  # what a job writes, as a multiple of its upload
LARGEST_JOBS = 8  # space is reserved for this many of the largest jobs to run at once
PAUSES = (1, 2, 4, 8, 15, *[30] * 119)  # seconds between the attempts of a job that does not fit: an hour in all
MAX_FULL_SECONDS = 24 * 3600
LEAST_FREE_BYTES = 2**20  # a disk with less counts as full, whatever `min_free_bytes` is


def spare_bytes(settings: Settings) -> int:
    """Return the data folder's free space above `min_free_bytes`. It is negative when the disk counts as full."""
    return shutil.disk_usage(settings.data_dir).free - max(settings.min_free_bytes, LEAST_FREE_BYTES)


def check_admission(settings: Settings, uploads: Iterable[int], unwritten: int = 0) -> None:
    """Raise `DiskFull` unless jobs with uploads of these sizes have room to run after `unwritten` more bytes."""
    if unwritten + WORK_FACTOR * sum(heapq.nlargest(LARGEST_JOBS, uploads)) > spare_bytes(settings):
        raise DiskFull(
            "The data folder has no room for this job beside those that it holds. "
            "Try again when they have ended, or ask its operator to free space."
        )


def wait_for_room(settings: Settings, folder: JobFolder, pause: float) -> bool:
    """Wait `pause` seconds, and then while the disk is full. Return whether the job should try again."""
    start = time.monotonic()
    while not folder.is_dismissed() and (waited := time.monotonic() - start) < MAX_FULL_SECONDS:
        if waited >= pause and spare_bytes(settings) >= 0:
            return True
        time.sleep(0.5)
    return False
