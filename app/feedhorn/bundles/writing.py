"""Writes a bundle atomically."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from feedhorn.bundles.bundle import CARD, MANIFEST, WEIGHTS, Bundle
from feedhorn.bundles.card import write_card
from feedhorn.bundles.manifest import FILE_NAME
from feedhorn.errors import BadInput

STAGING, REPLACED = ".staging-", ".replaced-"  # the prefixes of a new bundle's folder, and of the old one's


@dataclass(frozen=True)
class Destination:
    """Where a new bundle goes: the folder `out/name`, with a checkpoint beside it during training."""

    out: Path
    name: str
    overwrite: bool = False

    @property
    def directory(self) -> Path:
        return self.out / self.name

    @property
    def checkpoint(self) -> Path:
        return self.out / f"{self.name}.checkpoint"

    @property
    def replaced(self) -> Path:
        """The folder that holds the old bundle until the new one is in place."""
        return self.out / f"{REPLACED}{self.name}"

    def settle(self) -> None:
        """Finish a replacement, even an interrupted one: delete the old bundle, or restore it if no new one arrived."""
        if self.replaced.exists():
            if self.directory.exists():
                with tempfile.TemporaryDirectory(prefix=STAGING, dir=self.out) as trash:
                    self.replaced.rename(Path(trash, self.name))
            else:
                self.replaced.rename(self.directory)

    def claim(self) -> None:
        """Check that the bundle may be written and create `out`, so that a bad name fails before training."""
        if not re.fullmatch(FILE_NAME, self.name):
            raise BadInput(f"The name {self.name!r} must be made of letters, digits, '.', '_' and '-'.")
        self.settle()
        if self.directory.exists() and not (self.directory / MANIFEST).exists():
            raise BadInput(f"{self.directory} exists and is not a bundle. Choose another --name or --out.")
        if self.directory.exists() and not self.overwrite:
            raise BadInput(f"The bundle {self.directory} exists. Choose another --name, or give --overwrite.")
        self.out.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yield an empty folder, which becomes the bundle if the context exits without an error."""
        with tempfile.TemporaryDirectory(prefix=STAGING, dir=self.out) as parent:
            staged = Path(parent, self.name)
            staged.mkdir()
            yield staged
            self.claim()
            for path in staged.iterdir():  # so that a power cut leaves no bundle of empty files
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            try:
                if self.directory.exists():
                    self.directory.rename(self.replaced)
                staged.rename(self.directory)
            finally:
                self.settle()
        if self.checkpoint.is_file():
            self.checkpoint.unlink()


def write_bundle(bundle: Bundle, weights: bytes | None) -> None:
    if weights:
        (bundle.directory / WEIGHTS).write_bytes(weights)
    (bundle.directory / MANIFEST).write_text(bundle.manifest.model_dump_json(indent=2) + "\n", "utf-8")
    write_card(bundle, bundle.directory / CARD)
