"""A job worker: one process that takes steps from the queue, for one device."""

import logging
import os
import signal
import socket
import threading
import time
from itertools import count
from pathlib import Path
from typing import NoReturn

from dbos import DBOS

from feedhorn.core.processes import lock_first_free
from feedhorn.jobs import heartbeat, workflows
from feedhorn.jobs.step_runner import StepRunner
from feedhorn.jobs.store import Jobs
from feedhorn.settings import Settings

BEAT_SECONDS, EXPIRY_SECONDS = 1, 30

logger = logging.getLogger(__name__)


def work(settings: Settings, device: str | None, ready: Path | None) -> NoReturn:
    """Run a job worker until a signal stops it.

    Without a device it takes no steps, and only removes expired jobs and recovers dead workers' jobs. `ready` is a
    heartbeat file that stays fresh while jobs can be accepted.
    """
    directory = settings.data_dir / "workers"
    directory.mkdir(parents=True, exist_ok=True)
    # A replacement for a dead worker gets the same id, and so resumes its work at once.
    id_lock = lock_first_free(directory / f"{socket.gethostname()}-{number}.lock" for number in count())
    assert id_lock
    heartbeat_file = Path(id_lock.lock_file).with_suffix("")
    runner = StepRunner(settings, device) if device else None
    stopping = threading.Event()
    heartbeat.beat(heartbeat_file)
    workflows.launch(settings, heartbeat_file.name, runner)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    logger.info(
        "Job worker %d, %s, takes %s.", os.getpid(), heartbeat_file.name, f"steps on {device}" if device else "no steps"
    )
    jobs = Jobs(settings)
    threading.Thread(target=_heartbeat_loop, args=(jobs, heartbeat_file, ready, stopping), daemon=True).start()
    threading.Thread(
        target=_expiry_loop, args=(jobs, min(EXPIRY_SECONDS, settings.job_ttl_seconds)), daemon=True
    ).start()
    stopping.wait()
    if runner:
        runner.close()
    heartbeat_file.unlink(missing_ok=True)
    os._exit(0)  # as in a crash, so that no workflow records the shutdown as its own failure


def _heartbeat_loop(jobs: Jobs, heartbeat_file: Path, ready: Path | None, stopping: threading.Event) -> None:
    """Beat while both the database and the data folder answer, and take over the work of dead workers."""
    monitor, was_healthy = heartbeat.HeartbeatMonitor(heartbeat_file.parent), True
    while not stopping.is_set():
        try:
            others = jobs.busy_workers() - {heartbeat_file.name}
            for path in filter(None, (heartbeat_file, ready)):
                heartbeat.beat(path)
            if dead := monitor.dead(others):
                logger.warning("Taking over the work of %s.", ", ".join(dead))
                DBOS.recover_workflows(dead)
            was_healthy = True
        except Exception as error:
            if was_healthy:
                logger.error("Jobs are unavailable: %s", error.__cause__ or error)
            if ready:
                ready.unlink(missing_ok=True)
            # The other workers may have been cut off too, so their silence so far does not count.
            monitor, was_healthy = heartbeat.HeartbeatMonitor(heartbeat_file.parent), False
        time.sleep(BEAT_SECONDS)


def _expiry_loop(jobs: Jobs, seconds: int) -> None:
    while True:
        try:
            jobs.remove_expired()
        except Exception as error:
            logger.warning("Expired jobs could not be removed: %s", error)
        time.sleep(seconds)
