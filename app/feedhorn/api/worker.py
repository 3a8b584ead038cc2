"""One server process: its engine, and the lane on which scenes run away from the event loop."""

import asyncio
import logging
import os
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TypeVar

from fastapi import Request

from feedhorn.errors import DeviceUnavailable
from feedhorn.formats.files import local_files
from feedhorn.formats.workspace import Workspace
from feedhorn.runtime.engine import Engine
from feedhorn.settings import Settings
from feedhorn.tasks import task_of

SCENES_AT_ONCE = 8  # they share the engine's threads; further ones wait their turn

Result = TypeVar("Result")

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, device: str) -> None:
        self.settings = settings
        self.engine = Engine(settings, device)
        self._scene_lane = ThreadPoolExecutor(SCENES_AT_ONCE, "feedhorn-scene")

    def warm_up(self) -> None:
        """Run each model on its sample, so that no request waits for loading and a broken bundle is not offered."""
        engine = self.engine
        for name, bundle in list(engine.catalog.installed.items()):
            try:
                predict = task_of(bundle).predict
                with engine.workspace() as workspace:
                    unlimited = replace(workspace, max_pixels=sys.maxsize)  # the limit is for uploads
                    predict.run(local_files([bundle.sample]), predict.options.parse({"model": name}), engine, unlimited)
            except DeviceUnavailable:
                raise
            except Exception as error:
                engine.catalog.reject(name, error)
        if not engine.catalog.installed:
            raise RuntimeError("No model runs; the reasons are logged above.")
        logger.info(
            "Worker %d serves %d models on %s with %d threads.",
            *(os.getpid(), len(engine.catalog.bundles), engine.device, engine.threads.size),
        )

    async def run_scene(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._scene_lane, work)

    @asynccontextmanager
    async def workspace(self) -> AsyncIterator[Workspace]:
        """The engine's workspace, removed in a thread: deleting a large scene takes a while."""
        context = self.engine.workspace()
        workspace = context.__enter__()
        try:
            yield workspace
        finally:
            await asyncio.to_thread(context.__exit__, None, None, None)

    def close(self) -> None:
        self._scene_lane.shutdown(cancel_futures=True)
        self.engine.close()


def worker_of(request: Request) -> Worker:
    worker: Worker = request.state.worker
    return worker
