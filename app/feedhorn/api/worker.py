"""One server process: its engine, and the lane on which scenes run away from the event loop."""

import asyncio
import gc
import logging
import os
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from fastapi import Request

from feedhorn.api import metrics
from feedhorn.core.workspace import Workspace
from feedhorn.errors import Unavailable
from feedhorn.runtime.engine import Engine
from feedhorn.settings import Settings
from feedhorn.tasks.trial import try_out

if TYPE_CHECKING:
    from feedhorn.jobs.store import Jobs

SCENES_AT_ONCE = 8  # they share the engine's threads; further ones wait their turn
REFRESH_SECONDS = 1

Result = TypeVar("Result")

logger = logging.getLogger(__name__)


def overloaded() -> Unavailable:
    return Unavailable("The service is overloaded. Try again shortly.")


@dataclass(frozen=True)
class Turn:
    """A request's place on the scene lane."""

    request: Request
    workspace: Workspace
    lane: ThreadPoolExecutor
    stopped: threading.Event

    async def run(self, work: Callable[[], Result]) -> Result:
        """Once the body has been read. If the client leaves, the work ends at its next tile, or never starts."""

        def unless_stopped() -> Result:
            self.workspace.threads.check()
            return work()

        watcher = asyncio.ensure_future(self.request.receive())
        watcher.add_done_callback(lambda _: self.stopped.set())
        try:
            return await asyncio.get_running_loop().run_in_executor(self.lane, copy_context().run, unless_stopped)
        finally:
            watcher.cancel()


class Worker:
    def __init__(self, settings: Settings, device: str, jobs_ready: Path | None = None) -> None:
        self.settings, self.jobs_ready = settings, jobs_ready
        self.engine = Engine(settings, device)
        self._scene_lane = ThreadPoolExecutor(SCENES_AT_ONCE, "feedhorn-scene")
        self._turns = 0
        self._closed = threading.Event()

    @cached_property
    def jobs(self) -> "Jobs":
        """Blocks at first use."""
        from feedhorn.jobs.store import Jobs  # slow to import

        return Jobs(self.settings)

    def warm_up(self) -> None:
        engine = self.engine
        engine.catalog.vet(partial(try_out, engine))
        threading.Thread(target=self._follow_models, daemon=True).start()
        logger.info(
            "Worker %d serves %d models on %s with %d threads.",
            *(os.getpid(), len(engine.catalog.bundles), engine.device, engine.threads.size),
        )

    @asynccontextmanager
    async def turn(self, request: Request) -> AsyncIterator[Turn]:
        """Its workspace is removed in a thread: deleting a large scene takes a while."""
        with self._admitted():
            context = self.engine.workspace((stopped := threading.Event()).is_set)
            workspace = context.__enter__()
            try:
                yield Turn(request, workspace, self._scene_lane, stopped)
            finally:
                await asyncio.to_thread(context.__exit__, None, None, None)

    def close(self) -> None:
        self._closed.set()
        self._scene_lane.shutdown(cancel_futures=True)
        self.engine.close()

    @contextmanager
    def _admitted(self) -> Iterator[None]:
        if self._turns >= self.settings.max_queue:
            raise overloaded()
        self._turns += 1
        try:
            with metrics.QUEUE.track_inprogress():
                yield
        finally:
            self._turns -= 1

    def _follow_models(self) -> None:
        while self.settings.models and not self._closed.wait(REFRESH_SECONDS):
            try:
                if self.engine.catalog.refresh():
                    gc.collect()  # the network that was replaced
            except Exception:
                logger.exception("The models' folder could not be read.")


def worker_of(request: Request) -> Worker:
    worker: Worker = request.state.worker
    return worker


async def take_turn(request: Request) -> AsyncIterator[Turn]:
    """A dependency, which lasts until the reply has been sent."""
    async with worker_of(request).turn(request) as turn:
        yield turn
