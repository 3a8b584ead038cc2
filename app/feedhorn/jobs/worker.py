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

from feedhorn.core.processes import first_free
from feedhorn.jobs import heartbeat, workflows
from feedhorn.jobs.step_runner import StepRunner
from feedhorn.jobs.store import Jobs
from feedhorn.settings import Settings

BEAT_SECONDS, EXPIRY_SECONDS = 1, 30

logger = logging.getLogger(__name__)


def work(settings: Settings, device: str | None, ready: Path | None) -> NoReturn:
    """Without a device it takes no steps, and only does the rounds. `ready` beats while jobs can be accepted."""
    beats = settings.data_dir / "workers"
    beats.mkdir(parents=True, exist_ok=True)
    # A replacement gets the same id, and with it at once the work that was under way.
    seat = first_free(beats / f"{socket.gethostname()}-{number}.lock" for number in count())
    assert seat
    own = Path(seat.lock_file).with_suffix("")
    runner, stopping = StepRunner(settings, device) if device else None, threading.Event()
    heartbeat.beat(own)
    workflows.launch(settings, own.name, runner)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    logger.info("Job worker %d, %s, takes %s.", os.getpid(), own.name, f"steps on {device}" if device else "no steps")
    jobs = Jobs(settings)
    threading.Thread(target=_beat, args=(jobs, own, ready, stopping), daemon=True).start()
    threading.Thread(target=_expire, args=(jobs, min(EXPIRY_SECONDS, settings.job_ttl_seconds)), daemon=True).start()
    stopping.wait()
    if runner:
        runner.close()
    own.unlink(missing_ok=True)
    os._exit(0)  # as in a crash, so that no workflow records the shutdown as its own failure


def _beat(jobs: Jobs, own: Path, ready: Path | None, stopping: threading.Event) -> None:
    """A beat shows that both the database and the data folder answer."""
    watch, was_well = heartbeat.Watch(own.parent), True
    while not stopping.is_set():
        try:
            others = jobs.busy_workers() - {own.name}
            for path in filter(None, (own, ready)):
                heartbeat.beat(path)
            if dead := watch.dead(others):
                logger.warning("Taking over the work of %s.", ", ".join(dead))
                DBOS.recover_workflows(dead)
            was_well = True
        except Exception as error:
            if was_well:
                logger.error("Jobs are unavailable: %s", error.__cause__ or error)
            if ready:
                ready.unlink(missing_ok=True)
            watch, was_well = heartbeat.Watch(own.parent), False  # the others may be cut off as well
        time.sleep(BEAT_SECONDS)


def _expire(jobs: Jobs, seconds: int) -> None:
    while True:
        try:
            jobs.remove_expired()
        except Exception as error:
            logger.warning("Expired jobs could not be removed: %s", error)
        time.sleep(seconds)
