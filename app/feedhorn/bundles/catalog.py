"""Finds bundles by name."""

import copy
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Self

from feedhorn.bundles.bundle import MANIFEST, Bundle, Snapshot
from feedhorn.bundles.fitted import FittedModels
from feedhorn.errors import Conflict, DeviceUnavailable, UnknownModel

BUNDLED = Path(str(resources.files("feedhorn_models")))
GONE_SECONDS = 5  # a model is dropped once its folder has been missing this long, which allows for replacing it

Stamp = frozenset[tuple[str, int, int, int]]  # each file's name, inode, size and time of change

logger = logging.getLogger(__name__)


class Catalog:
    """The bundled models, the operator's models in `extra`, and the fitted models in `fitted`.

    `extra` is a folder of bundles, or a single bundle. Its models override bundled ones of the same name, and `refresh`
    picks up changes to it.
    """

    def __init__(self, extra: Path | None = None, fitted: Path | None = None) -> None:
        self._bundled = {path.parent.name: Bundle.open(path.parent) for path in sorted(BUNDLED.glob(f"*/{MANIFEST}"))}
        self.installed = self._bundled
        self.rejected: dict[str, str] = {}  # why each broken bundle in `extra` was refused
        self._extra = extra
        self._fitted = FittedModels(fitted) if fitted else None
        self._validate: Callable[[Bundle], None] = lambda _: None
        self._seen: dict[str, tuple[Stamp, float]] = {}
        self._lock = threading.Lock()
        self._is_serving = False
        self.refresh()

    @property
    def bundles(self) -> dict[str, Bundle]:
        fitted = self._fitted.all() if self._fitted else {}
        return self.installed | {name: bundle for name, bundle in fitted.items() if name not in self.installed}

    def get(self, name: str, task: str | None = None) -> Bundle:
        bundle = self.installed.get(name) or (self._fitted and self._fitted.get(name))
        if not bundle and self._extra:  # another worker may have seen it first
            self.refresh()
            bundle = self.installed.get(name)
        if bundle and task in (None, bundle.manifest.task):
            return bundle
        if not bundle and name in self.rejected:
            raise UnknownModel(f"The model {name} is broken and was not loaded. The service's log has the reason.")
        choices = (key for key, other in self.bundles.items() if task in (None, other.manifest.task))
        kind = f"{task} model" if task else "model"
        raise UnknownModel(f"There is no {kind} {name!r}. Choose from: {', '.join(choices)}.")

    def pinned(self, bundle: Bundle) -> Self:
        """Return a copy of the catalog in which this bundle's name always resolves to it."""
        catalog = copy.copy(self)
        catalog.installed, catalog._extra = self.installed | {bundle.name: bundle}, None
        return catalog

    def store_for(self, name: str) -> FittedModels:
        """Return the store of fitted models, or raise `Conflict` if `name` belongs to an installed model."""
        if name in self.installed or not self._fitted:
            raise Conflict(f"{name} is installed with the service. Only a fitted model can be replaced or deleted.")
        return self._fitted

    def may_change(self, name: str) -> bool:
        """Return whether the caller may replace or delete the model."""
        return bool(self._fitted and name not in self.installed and self._fitted.may_change(name))

    def delete(self, name: str) -> None:
        if not self.store_for(name).remove(name):
            raise UnknownModel(f"There is no fitted model {name!r}.")

    def vet(self, validate: Callable[[Bundle], None]) -> None:
        """Check each bundle in `extra` with `validate`, now and when it changes. A bundle that fails is not served."""
        self._validate, self.installed, self._seen = validate, self._bundled, {}
        self.refresh()
        self._is_serving = True

    def refresh(self) -> bool:
        """Rescan `extra`, and return whether a model changed.

        A bundle that is broken or half copied leaves its last good version in service.
        """
        if not self._extra:
            return False
        with self._lock:
            before, now = self.installed, time.monotonic()
            manifests = [*self._extra.resolve().glob(MANIFEST), *sorted(self._extra.glob(f"[!.]*/{MANIFEST}"))]
            for directory in (manifest.parent for manifest in manifests):
                with suppress(OSError):
                    stamp, known = _stamp(directory), self._seen.get(directory.name)
                    if not known or known[0] != stamp:
                        self._install(directory)
                    self._seen[directory.name] = stamp, time.monotonic()
            for name in [name for name, (_, seen) in self._seen.items() if seen < now - GONE_SECONDS]:
                del self._seen[name]
                self.rejected.pop(name, None)
                installed = {key: kept for key, kept in self.installed.items() if key != name}
                if name in self._bundled:
                    installed[name] = self._bundled[name]
                self.installed = installed
            return self.installed is not before

    def _install(self, directory: Path) -> None:
        name = directory.name
        try:
            bundle = Snapshot.open(directory)
            self._validate(bundle)
        except DeviceUnavailable:
            raise
        except Exception as error:
            self.rejected[name] = str(error)
            if not self._is_serving:  # at start-up, do not serve a bundled model in place of a broken override
                self.installed = {key: kept for key, kept in self.installed.items() if key != name}
            outcome = "stays as it was" if name in self.installed else "is left out"
            logger.error("The model %s %s. %s", name, outcome, error)
        else:
            self.rejected.pop(name, None)
            self.installed = self.installed | {name: bundle}


def _stamp(directory: Path) -> Stamp:
    statuses = ((path.name, path.stat()) for path in directory.iterdir() if path.exists())
    return frozenset((name, status.st_ino, status.st_size, status.st_ctime_ns) for name, status in statuses)
