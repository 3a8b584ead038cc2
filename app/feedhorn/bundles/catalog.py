"""Finds bundles by name."""

import logging
from importlib import resources
from pathlib import Path

from feedhorn.bundles.bundle import MANIFEST, Bundle
from feedhorn.bundles.fitted import FittedModels
from feedhorn.errors import BadBundle, Conflict, UnknownModel

BUNDLED = Path(str(resources.files("feedhorn_models")))

logger = logging.getLogger(__name__)


class Catalog:
    """The bundled models, those in `extra`, and those fitted into the folder `fitted`.

    `extra` is a folder of bundles or one bundle, and wins a clash of names.
    """

    def __init__(self, extra: Path | None = None, fitted: Path | None = None) -> None:
        manifests = sorted(BUNDLED.glob(f"*/{MANIFEST}"))
        if extra:
            manifests += [*extra.resolve().glob(MANIFEST), *sorted(extra.glob(f"[!.]*/{MANIFEST}"))]
        self.installed: dict[str, Bundle] = {}
        for directory in (manifest.parent for manifest in manifests):
            try:
                self.installed[directory.name] = Bundle.open(directory)
            except (BadBundle, OSError) as error:
                self.reject(directory.name, error)
        self._fitted = FittedModels(fitted) if fitted else None

    @property
    def bundles(self) -> dict[str, Bundle]:
        fitted = self._fitted.all() if self._fitted else {}
        return self.installed | {name: bundle for name, bundle in fitted.items() if name not in self.installed}

    def reject(self, name: str, reason: Exception) -> None:
        logger.error("The model %s is left out. %s", name, reason)
        self.installed.pop(name, None)

    def get(self, name: str, task: str | None = None) -> Bundle:
        bundle = self.installed.get(name) or (self._fitted and self._fitted.get(name))
        if bundle and task in (None, bundle.manifest.task):
            return bundle
        choices = (key for key, other in self.bundles.items() if task in (None, other.manifest.task))
        kind = f"{task} model" if task else "model"
        raise UnknownModel(f"There is no {kind} {name!r}. Choose from: {', '.join(choices)}.")

    def store_for(self, name: str) -> FittedModels:
        """Where a model of this name may be added or removed."""
        if name in self.installed or not self._fitted:
            raise Conflict(f"{name} is installed with the service. Only a fitted model can be replaced or deleted.")
        return self._fitted
