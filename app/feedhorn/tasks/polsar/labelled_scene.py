"""One scene with labels to train on, and maybe others to test on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from feedhorn.bundles.classes import describe_classes, read_table
from feedhorn.bundles.manifest import Class
from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Tile, blocks, plan_tiles
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import File
from feedhorn.radar.scenes.polarimetry import has_data
from feedhorn.radar.scenes.sparse_labels import positions_by_class, thinned
from feedhorn.radar.scenes.speckle import means_at
from feedhorn.scenes.scene import Scene
from feedhorn.tasks.polsar.labelling import LabelOptions

PIXELS_PER_CLASS = 3000
TILE_PIXELS = 2**17


@dataclass(frozen=True)
class LabelledScene:
    scene: Scene
    classes: list[Class]
    training: Labels
    validation: Labels
    workspace: Workspace

    @classmethod
    def load(cls, scene: Scene, labels: File, table: File | None, options: LabelOptions, workspace: Workspace) -> Self:
        """With all labels for training. Those on nodata are dropped."""
        ids, named = options.labels(labels, scene, read_table(table) if table else {})
        for window in blocks(scene.shape):
            if ids[window].any():
                ids[window] *= has_data(scene.read(window))
        present = np.unique(ids[ids > 0]).tolist()
        if not table and (lost := [entry.name for entry in named.values() if entry.id not in present]):
            raise BadInput(f"In {labels.name}, {', '.join(lost)} cover(s) no pixel with data. Redraw or remove that.")
        if len(present) < 2:
            raise BadInput(f"{labels.name} has {len(present)} class(es) on the scene's data. Label at least two.")
        return cls(scene, describe_classes(present, named), ids, np.zeros(scene.shape, np.uint8), workspace)

    def holding_out(self, share: float, seed: int) -> Self:
        """With that share of each class, rounded down and drawn at random, for validation."""
        rng, validation = np.random.default_rng(seed), np.zeros(self.scene.shape, np.uint8)
        for class_id, positions in positions_by_class(self.training).items():
            validation.flat[rng.choice(positions, int(share * len(positions)), replace=False)] = class_id
        return replace(self, training=self.training - validation, validation=validation)

    def gather(
        self, labels: Labels, halo: int, at: Callable[[Floats, Array, Array], Floats], alignment: int = 1
    ) -> tuple[Floats, Array]:
        """What `at` makes of a tile's planes at some rows and columns, for each label, and the index of its class."""

        def from_tile(tile: Tile) -> tuple[Floats, Labels]:
            (rows, columns), (down, across) = np.nonzero(labels[tile.core]), tile.core_in_window
            ids, planes = labels[tile.core][rows, columns], self.scene.read(tile.window)
            rows, columns = rows + down.start, columns + across.start
            is_data = has_data(planes[:, rows, columns])
            return at(planes, rows[is_data], columns[is_data]), ids[is_data]

        tiles = plan_tiles(self.scene.shape, halo, alignment, max_pixels=TILE_PIXELS)
        found = self.workspace.threads.map(from_tile, [tile for tile in tiles if labels[tile.core].any()])
        values, ids = (np.concatenate(pieces) for pieces in zip(*found, strict=True))
        return values, np.searchsorted([entry.id for entry in self.classes], ids)

    def means(self, window: int) -> list[Floats]:
        """For each class, (planes, pixels) boxcar means at up to `PIXELS_PER_CLASS` of its training labels."""
        values, indexes = self.gather(self._sample, window // 2, lambda planes, y, x: means_at(planes, y, x, window).T)
        return [values[indexes == index].T for index in range(len(self.classes))]

    def patches(self, side: int) -> list[Floats]:
        """The planes around one training pixel of each class."""
        centres = (
            divmod(int(found[len(found) // 2]), self.scene.shape[1])
            for found in positions_by_class(self._sample).values()
        )
        corners = ((row - side // 2, column - side // 2) for row, column in centres)
        return [self.scene.read((slice(top, top + side), slice(left, left + side))) for top, left in corners]

    @cached_property
    def _sample(self) -> Labels:
        return thinned(self.training, PIXELS_PER_CLASS)
