"""What a process needs to run tasks: models on a device, threads and scratch space."""

import copy
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Self

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import Catalog
from feedhorn.core.arrays import Floats
from feedhorn.core.processes import allow_many_open_files
from feedhorn.core.scratch import Scratch
from feedhorn.core.threads import ThreadPool, default_cores
from feedhorn.core.tiles import Tiler
from feedhorn.core.workspace import Workspace
from feedhorn.runtime.batching import DeviceBatcher, EventLoopBatcher
from feedhorn.runtime.device_network import device_batcher
from feedhorn.runtime.devices import select_devices
from feedhorn.runtime.network import CPU, Network
from feedhorn.settings import Settings


@dataclass(frozen=True, eq=False)
class Model:
    """A bundle with its network loaded on one device."""

    bundle: Bundle
    network: Callable[[Floats], Floats]
    derived: dict[object, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def batched(self) -> Callable[[Floats], Awaitable[Floats]]:
        """The network as an awaitable call, which is batched with those of other requests."""
        return self.network.awaited if isinstance(self.network, DeviceBatcher) else EventLoopBatcher(self.network)


def per_model[Derived](make: Callable[[Model], Derived]) -> Callable[[Model], Derived]:
    """Cache a function of a model for as long as the model is served."""

    @wraps(make)
    def cached(model: Model) -> Derived:
        if make not in model.derived:
            model.derived[make] = make(model)
        value: Derived = model.derived[make]
        return value

    return cached


class Engine:
    def __init__(self, settings: Settings, device: str) -> None:
        allow_many_open_files()
        self.device = device
        self.catalog = Catalog(settings.models, settings.fitted_dir)
        self.threads = ThreadPool(settings.threads or default_cores(settings.max_memory_bytes))
        self.tiler = Tiler(self.threads.size, fixed=device != CPU)
        self._limits = settings.max_pixels, settings.max_unpacked_bytes, settings.min_free_bytes
        self._scratch = Scratch(settings.data_dir / "scratch")

    def model(self, name: str, task: str | None = None) -> Model:
        return self.load(self.catalog.get(name, task))

    def load(self, bundle: Bundle) -> Model:
        """Return the bundle's model on this device. It is loaded at first use, and freed with its bundle."""
        if self.device not in bundle.loaded:
            weights = bundle.weights()
            network = Network(weights) if self.device == CPU else device_batcher(weights, self.device)
            bundle.loaded[self.device] = Model(bundle, network)
        model: Model = bundle.loaded[self.device]
        return model

    def pinned(self, bundle: Bundle) -> Self:
        """Return a copy of the engine in which `bundle` replaces any other bundle of its name."""
        engine = copy.copy(self)
        engine.catalog = self.catalog.pinned(bundle)
        return engine

    def on_cpu(self) -> Self:
        """Return a copy of the engine that runs its models on the CPU."""
        engine = copy.copy(self)
        engine.device, engine.tiler = CPU, Tiler(self.threads.size)
        return engine

    @contextmanager
    def workspace(self, is_stopped: Callable[[], bool] = lambda: False) -> Iterator[Workspace]:
        """Open a private folder, which is removed with its contents when the context ends."""
        self._scratch.directory.mkdir(0o700, parents=True, exist_ok=True)  # a temp-file cleaner may have removed it
        with tempfile.TemporaryDirectory(dir=self._scratch.directory, ignore_cleanup_errors=True) as directory:
            yield Workspace(Path(directory), self.threads.until(is_stopped), self.tiler, *self._limits)

    def close(self) -> None:
        self.threads.close()
        self._scratch.close()


def open_engine(settings: Settings) -> closing[Engine]:
    """Open an engine on the first device that `settings` ask for."""
    return closing(Engine(settings, select_devices(settings.device)[0]))
