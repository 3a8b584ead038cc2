"""What a process needs to run tasks: models on a device, threads and scratch space."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import Catalog
from feedhorn.formats.workspace import Workspace
from feedhorn.runtime.batching import BatchLane
from feedhorn.runtime.devices import select_devices
from feedhorn.runtime.network import Network
from feedhorn.runtime.threads import ThreadPool, default_cores
from feedhorn.settings import Settings

ABANDONED_AFTER_SECONDS = 24 * 3600


@dataclass(frozen=True, eq=False)
class Model:
    bundle: Bundle
    network: Network

    @cached_property
    def batched(self) -> BatchLane:
        """The network, for coroutines."""
        return BatchLane(self.network)


class Engine:
    def __init__(self, settings: Settings, device: str) -> None:
        self.device = device
        self.catalog = Catalog(settings.models, settings.fitted_dir)
        self.threads = ThreadPool(settings.threads or default_cores())
        self._max_pixels = settings.max_pixels
        self._models: dict[str, Model] = {}
        self._scratch = settings.data_dir / "scratch"
        self._scratch.mkdir(parents=True, exist_ok=True)
        self._remove_abandoned_workspaces()

    def model(self, name: str, task: str | None = None) -> Model:
        """Loaded at first use, and again once it has been replaced."""
        bundle, model = self.catalog.get(name, task), self._models.get(name)
        if model is None or model.bundle is not bundle:
            model = Model(bundle, Network(bundle.weights(), self.device))
            kept = {key: other for key, other in self._models.copy().items() if other.bundle.directory.exists()}
            self._models = kept | {name: model}
        return model

    @contextmanager
    def workspace(self) -> Iterator[Workspace]:
        """A private folder, removed with all in it when the context ends."""
        with tempfile.TemporaryDirectory(prefix="work-", dir=self._scratch, ignore_cleanup_errors=True) as directory:
            yield Workspace(Path(directory), self.threads, self._max_pixels)

    def close(self) -> None:
        self.threads.close()

    def _remove_abandoned_workspaces(self) -> None:
        """A killed process leaves its workspaces behind."""
        for directory in self._scratch.glob("work-*"):
            with suppress(OSError):
                if directory.stat().st_mtime < time.time() - ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(directory)


def open_engine(settings: Settings) -> closing[Engine]:
    """An engine on the first device that `settings` ask for."""
    return closing(Engine(settings, select_devices(settings.device)[0]))
