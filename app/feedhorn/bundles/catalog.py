"""Finds bundles. A bundle's name is that of its folder."""

import hashlib
import logging
import re
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from feedhorn.bundles.manifest import FILE_NAME, Manifest
from feedhorn.errors import BadBundle, UnknownModel, explain

MANIFEST, WEIGHTS, CARD = "manifest.json", "model.onnx", "CARD.md"
BUNDLED = Path(str(resources.files("feedhorn_models")))

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bundle:
    directory: Path
    manifest: Manifest

    @classmethod
    def open(cls, directory: Path) -> Self:
        if not re.fullmatch(FILE_NAME, directory.name):
            raise BadBundle("Its name must be letters, digits, '.', '_' and '-'. Rename the folder.")
        try:
            return cls(directory, Manifest.model_validate_json((directory / MANIFEST).read_bytes()))
        except ValidationError as error:
            raise BadBundle(f"Its {MANIFEST} is not valid for this release: {explain(error)}") from error

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def sample(self) -> Path:
        return self.directory / self.manifest.sample.input

    def weights(self) -> bytes:
        weights = (self.directory / WEIGHTS).read_bytes()
        if hashlib.sha256(weights).hexdigest() != self.manifest.sha256:
            raise BadBundle(f"The {WEIGHTS} of {self.name} does not match its manifest. Copy the bundle again.")
        return weights


class Catalog:
    """The bundled models and those in `extra`, a folder of bundles or one bundle, which win a clash of names."""

    def __init__(self, extra: Path | None = None) -> None:
        manifests = sorted(BUNDLED.glob(f"*/{MANIFEST}"))
        if extra:
            manifests += [*extra.resolve().glob(MANIFEST), *sorted(extra.glob(f"[!.]*/{MANIFEST}"))]
        self.bundles: dict[str, Bundle] = {}
        for directory in (manifest.parent for manifest in manifests):
            try:
                self.bundles[directory.name] = Bundle.open(directory)
            except (BadBundle, OSError) as error:
                self.reject(directory.name, error)

    def reject(self, name: str, reason: Exception) -> None:
        logger.error("The model %s is left out. %s", name, reason)
        self.bundles.pop(name, None)

    def get(self, name: str, task: str | None = None) -> Bundle:
        if (bundle := self.bundles.get(name)) and task in (None, bundle.manifest.task):
            return bundle
        choices = (key for key, other in self.bundles.items() if task in (None, other.manifest.task))
        kind = f"{task} model" if task else "model"
        raise UnknownModel(f"There is no {kind} {name!r}. Choose from: {', '.join(choices)}.")
