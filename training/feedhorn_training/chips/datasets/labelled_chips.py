"""Reads a folder that has a subfolder of chips for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from statistics import median_high

import numpy as np

from feedhorn.bundles.classes import name_classes
from feedhorn.bundles.manifest import Class
from feedhorn.core.arrays import Array, Floats
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import LocalFile
from feedhorn.radar.chips.pixel_size import PixelSize
from feedhorn.radar.chips.windows import NO_DATA, central, search_area
from feedhorn.tasks.chips.classifier import Features, check_size
from feedhorn.tasks.chips.reading import ChipOptions, at_pixel_size
from feedhorn_training.chips.datasets.duplicates import duplicate_groups, held_out
from feedhorn_training.chips.datasets.layout import MAX_SIDE, Layout
from feedhorn_training.common.reading import read_all, training_folders

LAYOUT_SAMPLE = 40  # how many chips of each class are measured to find the layout


@dataclass(frozen=True)
class Chips:
    amplitudes: Sequence[Floats]
    masks: Sequence[Floats | None]
    labels: Array  # indices of classes
    groups: Array  # near-duplicates share a number

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def arrays(self) -> list[Array]:
        return [self.labels, *self.amplitudes, *(mask for mask in self.masks if mask is not None)]

    def where(self, chosen: Array) -> Chips:
        indices = np.flatnonzero(chosen).tolist()
        amplitudes, masks = [self.amplitudes[i] for i in indices], [self.masks[i] for i in indices]
        return Chips(amplitudes, masks, self.labels[indices], self.groups[indices])

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Draw random indices of chips, with equal weight for each class, and for each group within a class."""
        weights = 1 / np.bincount(self.groups)[self.groups]
        weights /= np.bincount(self.labels, weights)[self.labels]
        return rng.choice(len(self), count, p=weights / weights.sum())


@dataclass(frozen=True)
class LabelledChips:
    classes: list[Class]
    training: Chips
    validation: Chips
    pixel_size: PixelSize | None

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

    def layout(self, shadows: bool | None) -> Layout:
        """Measure the targets of a sample of the chips. `shadows` says whether they cast shadows, if that is known."""
        rng = np.random.default_rng(self.seed)

        def sample(files: list[LocalFile]) -> list[Floats]:
            chosen = [files[index] for index in rng.permutation(len(files))[:LAYOUT_SAMPLE]]
            return read_all(lambda file: central(self.options.read(file, size), 2 * MAX_SIDE).copy(), chosen)

        size = self._pixel_size
        return Layout.of({name: sample(files) for name, files in self._classes.items()}, shadows)

    def load(self, features: Features, masks: Path | None = None) -> LabelledChips:
        """Read the chips, cropped to the area that `features` searches, and hold out whole groups of them."""
        size = self._pixel_size
        pairs = read_all(lambda file: self._read(file, size, features, masks), self._files)
        amplitudes = [chip for chip, _ in pairs]
        labels = np.repeat(np.arange(len(self._classes)), [len(files) for files in self._classes.values()])
        chips = Chips(amplitudes, [mask for _, mask in pairs], labels, duplicate_groups(amplitudes))
        held = held_out(labels, chips.groups, self.validation_share, np.random.default_rng(self.seed))
        return LabelledChips(name_classes(self._classes), chips.where(~held), chips.where(held), size)

    @property
    def _files(self) -> list[LocalFile]:
        return list(chain.from_iterable(self._classes.values()))

    @cached_property
    def _pixel_size(self) -> PixelSize | None:
        """The median of the pixel sizes that the files state. Reading them also reports every unusable file."""
        sizes = [size for size in read_all(self._stated_size, self._files) if size]
        if not sizes:
            return None
        return median_high(down for down, _ in sizes), median_high(across for _, across in sizes)

    def _stated_size(self, file: LocalFile) -> PixelSize | None:
        chip = self.options.read_as_stored(file)
        _check_not_blank(chip.amplitude, file.name)
        return chip.pixel_size

    @cached_property
    def _classes(self) -> dict[str, list[LocalFile]]:
        return training_folders(self.path, self.only, "chips")

    def _read(
        self, file: LocalFile, size: PixelSize | None, features: Features, masks: Path | None
    ) -> tuple[Floats, Floats | None]:
        stored = self.options.read_as_stored(file)
        whole = at_pixel_size(stored, size, file.name)
        check_size(whole, features, file.name)
        chip = search_area(whole, features.side).copy()
        _check_not_blank(chip, file.name)
        if masks is None:
            return chip, None
        path = masks / file.path.relative_to(self.path).with_suffix(".png")
        mask = ChipOptions.parse({}).read(LocalFile(str(path), path)) if path.is_file() else None
        if mask is None or mask.shape != stored.amplitude.shape:
            raise BadInput(f"{file.name} needs a mask of its own size at {path}.")
        inside = at_pixel_size(
            stored._replace(amplitude=((mask > 0) & (mask != NO_DATA)).astype("f4")), size, str(path)
        )
        return chip, search_area(inside, features.side).round()


def _check_not_blank(chip: Floats, name: str) -> None:
    values = chip[chip != NO_DATA]
    if not values.size or values.min() == values.max():
        raise BadInput(f"{name} is blank in the middle.")
