"""A model's bundle: a folder, named after the model, that holds its manifest, weights and card."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Any, Self

from pydantic import ValidationError

from feedhorn.bundles.manifest import FILE_NAME, Manifest
from feedhorn.errors import BadBundle, explain

MANIFEST, WEIGHTS, CARD = "manifest.json", "model.onnx", "CARD.md"


@dataclass(frozen=True)
class Bundle:
    directory: Path
    manifest: Manifest
    loaded: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)  # models, by device
    is_warm: Event = field(default_factory=Event, init=False, repr=False, compare=False)  # it has run in this process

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

    @cached_property
    def version(self) -> str:
        """A digest of the manifest, which holds one of the weights."""
        return hashlib.sha256(self.manifest.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]

    @property
    def sample(self) -> Path:
        return self.directory / self.manifest.sample.input

    def weights(self) -> bytes:
        if self.manifest.sha256 is None:
            raise BadBundle(f"{self.name} has no network: it is unsupervised, so it cannot be scored against labels.")
        weights = (self.directory / WEIGHTS).read_bytes()
        if hashlib.sha256(weights).hexdigest() != self.manifest.sha256:
            raise BadBundle(f"The {WEIGHTS} of {self.name} does not match its manifest. Copy the bundle again.")
        return weights


@dataclass(frozen=True)
class Snapshot(Bundle):
    """A bundle with its weights in memory, so that it keeps working when its folder is replaced."""

    content: bytes = field(default=b"", repr=False)

    @classmethod
    def open(cls, directory: Path) -> Self:
        bundle = Bundle.open(directory)
        return cls(directory, bundle.manifest, bundle.weights() if bundle.manifest.sha256 else b"")

    def weights(self) -> bytes:
        return self.content or super().weights()
