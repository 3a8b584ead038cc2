"""Starts and supervises the workers."""

import gc
import ipaddress
import logging
import os
import socket
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from filelock import BaseFileLock
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from feedhorn.api.precompile import precompiling
from feedhorn.api.sockets import worker_sockets
from feedhorn.core.logs import start_logging
from feedhorn.core.memory_budget import sharing_memory
from feedhorn.core.memory_limit import memory_limit
from feedhorn.core.processes import allow_many_open_files, exit_with_parent, limit_blas_in_children, lock_first_free
from feedhorn.core.threads import default_cores
from feedhorn.errors import Forbidden
from feedhorn.jobs.worker_pool import WorkerPool
from feedhorn.runtime.devices import assign_devices, select_devices
from feedhorn.runtime.network import CPU
from feedhorn.settings import Settings

if TYPE_CHECKING:
    from starlette.types import ASGIApp

JOBS_READY = "jobs-ready"

logger = logging.getLogger(__name__)

_device_locks: list[BaseFileLock | None] = []  # held for as long as the process lives


def serve(settings: Settings) -> bool:
    """Serve until a signal comes. Return False if a worker could not start."""
    _check_exposure(settings)
    allow_many_open_files()
    limit_blas_in_children()
    devices = select_devices(settings.device)
    workers = settings.workers or (default_cores(settings.max_memory_bytes) if devices == [CPU] else len(devices))
    settings.data_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="feedhorn-") as shared:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
        config = uvicorn.Config(
            partial(_start_worker, settings, assign_devices(devices, workers), Path(shared), os.getpid()),
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=workers,
            lifespan="on",
            loop="feedhorn.api.loop:AcceptAllLoop",
            http="feedhorn.api.upgrades:DeclineUpgrades",
            ws="none",
            access_log=False,
            log_config=None,
            timeout_worker_healthcheck=10,
            timeout_graceful_shutdown=settings.drain_seconds,
        )
        pool, limit = WorkerPool(settings, devices, Path(shared, JOBS_READY)), memory_limit(settings.max_memory_bytes)
        with config.bind_socket() as listener, sharing_memory(limit, workers + pool.size):
            supervisor = _Supervisor(config, listener, pool)
            with precompiling(Path(shared, "precompiling")):
                supervisor.run()
    return all(process.exitcode != STARTUP_FAILURE for process in supervisor.processes)


class _Supervisor(Multiprocess):
    """Supervises the server processes and the job workers.

    uvicorn documents neither `Multiprocess` nor its methods, so pyproject.toml bounds its version.
    """

    def __init__(self, config: uvicorn.Config, listener: socket.socket, pool: WorkerPool) -> None:
        super().__init__(config, worker_sockets(listener))
        self._listener, self._pool = listener, pool

    def init_processes(self) -> None:
        super().init_processes()
        self._pool.keep_alive()

    def keep_subprocess_alive(self) -> None:
        for process in self.processes:
            process.child_conn.close()  # otherwise the health check would keep waiting for a worker that has died
        super().keep_subprocess_alive()
        if not self.should_exit.is_set():
            self._pool.keep_alive()

    def terminate_all(self) -> None:
        self._listener.close()  # new connections are refused, rather than left waiting
        super().terminate_all()
        self._pool.terminate()

    def join_all(self) -> None:
        super().join_all()
        self._pool.join()


def claim_device(devices: list[str], folder: Path) -> tuple[str, BaseFileLock | None]:
    """Claim the first of `devices` that no other worker holds, by a lock file in `folder`."""
    lock = lock_first_free(folder / str(index) for index in range(len(devices)))
    if lock is None:  # in a restart, the old worker and the new one overlap
        return devices[0], None
    return devices[int(Path(lock.lock_file).name)], lock


def _start_worker(settings: Settings, devices: list[str], shared: Path, parent: int) -> ASGIApp:
    exit_with_parent(parent)
    start_logging(settings)
    try:
        from feedhorn.api.app import create_app  # imported here, so that the supervisor stays small

        device, lock = claim_device(devices, shared)
        _device_locks.append(lock)
        app = create_app(settings, device, shared / JOBS_READY)
    except Exception:
        logger.exception("A worker could not start.")
        sys.exit(STARTUP_FAILURE)  # after any other status, the supervisor starts it again
    gc.freeze()  # otherwise each full collection would block the event loop while it walks all imported objects
    return app


def _check_exposure(settings: Settings) -> None:
    """Refuse to listen beyond loopback without keys, unless the settings allow it."""
    found = socket.getaddrinfo(settings.host or None, None, flags=socket.AI_PASSIVE)
    if settings.api_keys or all(ipaddress.ip_address(address[0]).is_loopback for *_, address in found):
        return
    if not settings.allow_anonymous:
        raise Forbidden(
            f"On {settings.host}, anyone who reaches this machine could use the service. "
            "Set FEEDHORN_API_KEYS, or give --allow-anonymous if you intend that."
        )
    logger.warning("Anyone who reaches %s can use the service, and sees all its jobs.", settings.host)
