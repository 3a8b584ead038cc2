"""One PolSAR scene with its labels, split for training."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from feedhorn.bundles.manifest import Class
from feedhorn.errors import BadInput
from feedhorn.formats.labels import read_labels
from feedhorn.formats.scene import Scene
from feedhorn.radar.arrays import Array, Floats, Labels
from feedhorn.radar.polarimetry import span
from feedhorn.radar.tiles import blocks
from feedhorn_training.datasets.classes import describe_classes

PIXELS_PER_CLASS = 5000


@dataclass(frozen=True)
class LabelledScene:
    scene: Scene
    classes: list[Class]
    training: Labels
    validation: Labels

    @classmethod
    def load(cls, scene: Scene, labels: Path, classes: Path | None, validation_share: float, seed: int) -> Self:
        """Labels on nodata are dropped. Of each class's others, `validation_share` (rounded down) is held out."""
        known = read_labels(labels, scene.shape)
        for window in blocks(scene.shape):
            if known[window].any():
                known[window] *= span(scene.read(window)) > 0
        by_class = positions_by_class(known)
        if len(by_class) < 2:
            raise BadInput(f"{labels.name} has {len(by_class)} class(es) on the scene's data. Label at least two.")
        rng, validation = np.random.default_rng(seed), np.zeros(scene.shape, np.uint8)
        for class_id, positions in by_class.items():
            validation.flat[rng.choice(positions, int(validation_share * len(positions)), replace=False)] = class_id
        beside = labels.with_name("classes.csv")
        legend = describe_classes(list(by_class), classes or (beside if beside.exists() else None))
        return cls(scene, legend, known - validation, validation)

    @cached_property
    def pixels(self) -> dict[int, Floats]:
        """(9, pixels) T3 values at each class's training labels, thinned to at most `PIXELS_PER_CLASS`."""
        thinned = np.zeros(self.scene.shape, np.uint8)
        for class_id, positions in positions_by_class(self.training).items():
            thinned.flat[positions[:: 1 + len(positions) // PIXELS_PER_CLASS]] = class_id
        windows = [window for window in blocks(self.scene.shape) if thinned[window].any()]
        values = np.hstack([self.scene.read(window)[:, thinned[window] > 0] for window in windows])
        ids = np.hstack([thinned[window][thinned[window] > 0] for window in windows])
        return {entry.id: values[:, ids == entry.id] for entry in self.classes}

    def patches(self, side: int) -> list[Floats]:
        """T3 planes around one training pixel of each class."""
        centres = (
            divmod(int(found[len(found) // 2]), self.scene.shape[1])
            for found in positions_by_class(self.training).values()
        )
        corners = ((row - side // 2, column - side // 2) for row, column in centres)
        return [self.scene.read((slice(top, top + side), slice(left, left + side))) for top, left in corners]


def positions_by_class(labels: Labels) -> dict[int, Array]:
    """Flat indices of each class's pixels, by ascending id."""
    positions = np.flatnonzero(labels)
    ids = labels.flat[positions]
    return {int(class_id): positions[ids == class_id] for class_id in np.unique(ids)}
