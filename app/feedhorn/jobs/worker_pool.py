"""Keeps a machine's job workers running."""

import logging
import os
import signal
import threading
import time
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from pathlib import Path

from feedhorn.core.logs import start_logging
from feedhorn.core.memory_budget import sharing_memory
from feedhorn.core.memory_limit import memory_limit
from feedhorn.core.processes import exit_with_parent, limit_blas_in_children
from feedhorn.runtime.devices import assign_devices, select_devices
from feedhorn.settings import Settings

RESTART_SECONDS = 3  # the minimum interval between restarts, since a worker exits at once while the database is down

logger = logging.getLogger(__name__)


class WorkerPool:
    def __init__(self, settings: Settings, devices: list[str], ready: Path | None = None) -> None:
        self._settings, self._ready = settings, ready
        count = len(devices) if settings.job_workers is None else settings.job_workers
        self._devices: list[str | None] = [*assign_devices(devices, count)] or [None]
        self.size = len(self._devices)
        self._processes: dict[int, tuple[BaseProcess, float]] = {}

    def keep_alive(self) -> None:
        for index, device in enumerate(self._devices):
            process, started = self._processes.get(index, (None, 0))
            if process is None or (not process.is_alive() and started < time.monotonic() - RESTART_SECONDS):
                if process:
                    logger.warning("Job worker %s ended with %s, and is replaced.", process.pid, process.exitcode)
                arguments = self._settings, device, self._ready, os.getpid()
                process = get_context("spawn").Process(target=_run_worker, args=arguments)
                process.start()
                self._processes[index] = process, time.monotonic()

    def terminate(self) -> None:
        for process, _ in self._processes.values():
            process.terminate()

    def join(self) -> None:
        for process, _ in self._processes.values():
            process.join()


def run_workers(settings: Settings) -> None:
    """Run this machine's job workers until SIGTERM or SIGINT."""
    limit_blas_in_children()
    pool, stopping = WorkerPool(settings, select_devices(settings.device)), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    with sharing_memory(memory_limit(settings.max_memory_bytes), pool.size):
        while not stopping.is_set():
            pool.keep_alive()
            time.sleep(0.5)
        pool.terminate()
        pool.join()


def _run_worker(settings: Settings, device: str | None, ready: Path | None, parent: int) -> None:
    exit_with_parent(parent)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    start_logging(settings)
    try:
        from feedhorn.jobs.worker import work  # the supervisor never pays for this import

        work(settings, device, ready)
    except Exception as error:
        logger.error("A job worker could not start: %s", error)
        os._exit(1)
