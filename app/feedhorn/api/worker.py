"""The state of one server process: its engine, its lanes and its connection to the jobs."""

import gc
import logging
import os
import threading
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from fastapi import Request

from feedhorn.api.lanes import Lanes
from feedhorn.runtime.engine import Engine
from feedhorn.settings import Settings
from feedhorn.store.scenes import SceneStore
from feedhorn.tasks.trial import try_out

if TYPE_CHECKING:
    from feedhorn.jobs.store import Jobs

REFRESH_SECONDS = 1
SWEEP_SECONDS = 60

logger = logging.getLogger(__name__)


class Worker:
    """The state that all requests of one server process share.

    `jobs_ready` is the heartbeat file by which the job workers show that they can accept jobs.
    """

    def __init__(self, settings: Settings, device: str, jobs_ready: Path | None = None) -> None:
        self.settings, self.jobs_ready = settings, jobs_ready
        self.engine = Engine(settings, device)
        self.lanes = Lanes(self.engine, settings)
        self.scenes = SceneStore(settings)
        self._closed = threading.Event()

    @cached_property
    def jobs(self) -> Jobs:
        """The store of jobs. The first use connects to its database, and blocks."""
        from feedhorn.jobs.store import Jobs  # slow to import

        return Jobs(self.settings)

    def warm_up(self) -> None:
        """Try each of the operator's own models, leave out the broken ones, and start to watch their folder."""
        engine = self.engine
        engine.catalog.vet(partial(try_out, engine))
        threading.Thread(target=self._watch_models, daemon=True).start()
        threading.Thread(target=self._sweep_scenes, daemon=True).start()
        logger.info(
            "Worker %d serves %d models on %s with %d threads.",
            os.getpid(),
            len(engine.catalog.bundles),
            engine.device,
            engine.threads.size,
        )

    def close(self) -> None:
        self._closed.set()
        self.lanes.close()
        self.engine.close()

    def _watch_models(self) -> None:
        while self.settings.models and not self._closed.wait(REFRESH_SECONDS):
            try:
                if self.engine.catalog.refresh():
                    gc.collect()  # frees the network that was replaced
            except Exception:
                logger.exception("The models' folder could not be read.")

    def _sweep_scenes(self) -> None:
        while not self._closed.wait(min(SWEEP_SECONDS, self.settings.scene_ttl_seconds)):
            try:
                self.scenes.remove_expired()
            except OSError:
                logger.exception("Expired scenes could not be removed.")


def worker_of(request: Request) -> Worker:
    worker: Worker = request.scope["state"]["worker"]
    return worker
