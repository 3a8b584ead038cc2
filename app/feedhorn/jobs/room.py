"""Disk space for jobs: what admission leaves free for them, and how they wait when there is none."""

import heapq
import shutil
import time
from collections.abc import Iterable

from feedhorn.errors import DiskFull
from feedhorn.jobs.folder import JobFolder
from feedhorn.settings import Settings

WORK_FACTOR = 2  # what a job writes, as a multiple of its upload
LARGEST_JOBS = 8  # room is kept for so many jobs to be under way together
PAUSES = (1, 2, 4, 8, 15, *[30] * 119)  # in seconds, between the attempts of a job that does not fit: an hour in all
MAX_FULL_SECONDS = 24 * 3600
LEAST_FREE_BYTES = 2**20  # with less, a disk counts as full whatever the floor


def spare_bytes(settings: Settings) -> int:
    """The data folder's free space above its floor. It is negative on a full disk."""
    return shutil.disk_usage(settings.data_dir).free - max(settings.min_free_bytes, LEAST_FREE_BYTES)


def check_admission(settings: Settings, uploads: Iterable[int], unwritten: int = 0) -> None:
    """Raise `DiskFull` unless jobs with uploads of these sizes can work, once `unwritten` more bytes are stored."""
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
