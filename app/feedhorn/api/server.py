"""Starts and supervises the workers."""

import tempfile
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from filelock import BaseFileLock, FileLock, Timeout
from uvicorn.config import LOGGING_CONFIG, STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from feedhorn.api.sockets import worker_sockets
from feedhorn.runtime.devices import select_devices
from feedhorn.runtime.network import CPU
from feedhorn.runtime.threads import default_cores
from feedhorn.settings import Settings

if TYPE_CHECKING:
    from fastapi import FastAPI

LOGGERS = {**LOGGING_CONFIG["loggers"], "feedhorn": {"handlers": ["default"], "level": "INFO", "propagate": False}}


def serve(settings: Settings) -> bool:
    """Serve until a signal comes. False if a worker could not start."""
    devices = select_devices(settings.device)
    workers = settings.workers or (default_cores() if devices == [CPU] else len(devices))
    settings.data_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="seats-", dir=settings.data_dir) as seats:
        config = uvicorn.Config(
            partial(_start_worker, settings, list(islice(cycle(devices), workers)), Path(seats)),
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=workers,
            lifespan="on",
            access_log=settings.access_log,
            log_config={**LOGGING_CONFIG, "loggers": LOGGERS},
            timeout_worker_healthcheck=10,  # a worker that dies during a check is replaced only after this long
        )
        with config.bind_socket() as socket:
            supervisor = Multiprocess(config, worker_sockets(socket))
            supervisor.run()
    return all(process.exitcode != STARTUP_FAILURE for process in supervisor.processes)


def _start_worker(settings: Settings, devices: list[str], seats: Path) -> "FastAPI":
    from feedhorn.api.app import create_app  # the supervisor never pays for this import

    device, seat = take_seat(devices, seats)
    app = create_app(settings, device)
    app.state.seat = seat
    return app


def take_seat(devices: list[str], seats: Path) -> tuple[str, BaseFileLock | None]:
    """The first free of `devices`, one for each worker. A lock dies with its holder, so a replacement inherits it."""
    for index, device in enumerate(devices):
        lock = FileLock(seats / str(index), thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return device, lock
    return devices[0], None  # for a moment in a restart, the old worker and the new one overlap
