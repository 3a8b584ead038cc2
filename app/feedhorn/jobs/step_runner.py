"""Runs steps in a child process, so that one which crashes or hangs harms no other job."""

import logging
import os
import threading
import time
from functools import cache

from feedhorn.core.helper_process import HelperProcess, Hung
from feedhorn.core.logs import start_logging
from feedhorn.core.memory import Claim
from feedhorn.core.memory_budget import process_budget
from feedhorn.errors import DISK_FULL, DiskFull, JobFailed
from feedhorn.jobs.folder import Outcome
from feedhorn.jobs.room import spare_bytes
from feedhorn.settings import Settings

ATTEMPTS = 5
NICENESS = 5  # requests come first

logger = logging.getLogger(__name__)


class StepRunner:
    def __init__(self, settings: Settings, device: str) -> None:
        self._settings, self._device = settings, device
        self._busy = threading.Lock()
        self._is_closing = False
        self._helper = HelperProcess(idle_seconds=300, max_seconds=3600)

    def __call__(self, job_id: str, block: tuple[str, int] | None) -> Outcome:
        for attempt in range(ATTEMPTS):
            time.sleep(attempt / 2)
            self._block_if_closing()
            with self._busy:
                try:
                    outcome = self._helper.call(_perform, self._settings, self._device, job_id, block)
                    is_unexplained = outcome.kind == JobFailed.__name__
                    return Outcome.of(DiskFull()) if is_unexplained and self._disk_is_full() else outcome
                except Hung as error:
                    return Outcome.of(JobFailed(f"A step of the job hung: it gave {error}."))
                except Exception as error:
                    logger.warning("A step of job %s ended with %r.", job_id, error)
                    self._helper.end()
                    if getattr(error, "errno", None) in DISK_FULL or self._disk_is_full():
                        return Outcome.of(DiskFull())
        self._block_if_closing()
        return Outcome.of(JobFailed(f"A step of the job crashed {ATTEMPTS} times; the service's log has more."))

    def close(self) -> None:
        """Give the running step up to `drain_seconds` to finish, and start no other."""
        self._is_closing = True
        self._busy.acquire(timeout=self._settings.drain_seconds)
        self._helper.end()

    def _disk_is_full(self) -> bool:
        """Check the disk itself, since libraries report a full disk in many ways, and a mapped file by crashing."""
        return spare_bytes(self._settings) < 0

    def _block_if_closing(self) -> None:
        """Block for good during shutdown, so that the step stays pending and another worker takes it over."""
        if self._is_closing:
            threading.Event().wait()


@cache
def _initialize_process(settings: Settings) -> None:
    os.nice(NICENESS)
    start_logging(settings)


def _perform(settings: Settings, device: str, job_id: str, block: tuple[str, int] | None) -> Outcome:
    _initialize_process(settings)
    from feedhorn.jobs.steps import perform  # only the child pays for the tasks' imports

    return Claim(process_budget()).run(lambda: perform(settings, device, job_id, block))
