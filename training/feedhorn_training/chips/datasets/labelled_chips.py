"""A folder of class folders, read into memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from feedhorn.bundles.classes import name_classes
from feedhorn.bundles.manifest import Class
from feedhorn.core.arrays import Array, Floats
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import LocalFile
from feedhorn.radar.chips.windows import NO_DATA, search_area
from feedhorn.tasks.chips.classifier import check_size
from feedhorn.tasks.chips.reading import ChipOptions
from feedhorn.tasks.classes import UNKNOWN
from feedhorn.tasks.folders import class_folders
from feedhorn_training.common.reading import read_all

MIN_CHIPS, MAX_CLASSES = 3, 255


@dataclass(frozen=True)
class Chips:
    amplitudes: Sequence[Floats]
    masks: Sequence[Floats | None]
    labels: Array  # indices of classes

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def arrays(self) -> list[Array]:
        return [self.labels, *self.amplitudes, *(mask for mask in self.masks if mask is not None)]

    def where(self, chosen: Array) -> "Chips":
        indices = np.flatnonzero(chosen).tolist()
        return Chips([self.amplitudes[i] for i in indices], [self.masks[i] for i in indices], self.labels[indices])

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """A class-balanced random sample of the chips' indices."""
        weights = 1 / np.bincount(self.labels)[self.labels]
        return rng.choice(len(self), count, p=weights / weights.sum())


@dataclass(frozen=True)
class LabelledChips:
    classes: list[Class]
    training: Chips
    validation: Chips

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.classes]


@dataclass(frozen=True)
class ChipFolder:
    path: Path
    only: Sequence[str]  # the classes to take; all if empty
    options: ChipOptions
    validation_share: float
    seed: int

    def load(self, side: int, masks: Path | None = None) -> LabelledChips:
        """Read the chips, cropped to the area that a network of this `side` searches, and hold some out."""
        folders = self._class_folders()
        pairs = read_all(lambda file: self._read(file, side, masks), list(chain.from_iterable(folders.values())))
        counts = [len(files) for files in folders.values()]
        labels = np.repeat(np.arange(len(counts)), counts)
        chips = Chips([chip for chip, _ in pairs], [mask for _, mask in pairs], labels)
        rng = np.random.default_rng(self.seed)
        held_out = np.concatenate([rng.permutation(count) < self.validation_share * count for count in counts])
        return LabelledChips(name_classes(folders), chips.where(~held_out), chips.where(held_out))

    def _class_folders(self) -> dict[str, list[LocalFile]]:
        folders = class_folders(self.path)
        if missing := set(self.only) - set(folders):
            raise BadInput(f"{self.path} has no folder of chips named {', '.join(sorted(missing))}.")
        folders = {name: files for name, files in folders.items() if name in self.only or not self.only}
        if not 2 <= len(folders) <= MAX_CLASSES:
            raise BadInput(f"Training needs 2 to {MAX_CLASSES} class folders, and found {', '.join([*folders][:10])}.")
        for name, files in folders.items():
            if name.casefold() == UNKNOWN:
                raise BadInput(f"The label {UNKNOWN!r} is for what has no class. Rename that folder, or move it.")
            if len(files) < MIN_CHIPS:
                raise BadInput(f"A class needs at least {MIN_CHIPS} chips, and {name} has {len(files)}.")
        return folders

    def _read(self, file: LocalFile, side: int, masks: Path | None) -> tuple[Floats, Floats | None]:
        whole = self.options.read(file)
        check_size(whole, side, file.name)
        chip = search_area(whole, side).copy()
        values = chip[chip != NO_DATA]
        if not values.size or values.min() == values.max():
            raise BadInput(f"{file.name} is blank in the middle.")
        if masks is None:
            return chip, None
        path = masks / file.path.relative_to(self.path).with_suffix(".png")
        mask = ChipOptions.parse({}).read(LocalFile(str(path), path)) if path.is_file() else None
        if mask is None or mask.shape != whole.shape:
            raise BadInput(f"{file.name} needs a mask of its own size at {path}.")
        return chip, search_area(mask, side).copy()
