"""A scene with its training labels, and optionally labels that are held out for validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import scipy

from feedhorn.bundles.manifest import Class
from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Tile, plan_tiles
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.labels.table import read_table
from feedhorn.io.products.scenes.opening import open_scenes
from feedhorn.io.sources.files import File
from feedhorn.radar.scenes.polarimetry import has_data
from feedhorn.radar.scenes.samples import CELL
from feedhorn.radar.scenes.sparse_labels import positions_by_class, thinned
from feedhorn.radar.scenes.speckle import means_at
from feedhorn.scenes.collection import alike, laid_out
from feedhorn.scenes.scene import Scene
from feedhorn.tasks.polsar.labelling import LabelOptions
from feedhorn.tasks.polsar.pairing import count_rasters, labels_by_scene
from feedhorn.tasks.polsar.reference_labels import ReferenceLabels, joined

PIXELS_PER_CLASS = 3000
TILE_PIXELS = 2**17


@dataclass(frozen=True)
class LabelledScene:
    scene: Scene
    classes: list[Class]
    training: Labels
    validation: Labels
    workspace: Workspace
    remarks: tuple[str, ...] = ()  # sentences about labels that were left out, or whose meaning was inferred

    @classmethod
    def load(
        cls,
        files: Sequence[File],
        labels: Sequence[File],
        table: File | None,
        options: LabelOptions,
        workspace: Workspace,
    ) -> Self:
        """Load a scene with all its labels for training, except those on nodata. Several scenes are joined."""
        rasters = count_rasters(labels)
        scenes = open_scenes(files, workspace, options.request(), rasters if rasters > 1 else None)
        known = read_table(table) if table else []
        references = [
            options.labels(own, scene, known, workspace)
            for scene, own in zip(scenes.values(), labels_by_scene(scenes, labels), strict=True)
        ]
        scene, places = laid_out(alike(scenes))
        reference = references[0] if len(references) == 1 else joined(references, places, scene.shape, workspace)
        return cls.of(scene, reference, workspace, may_lose_classes=bool(table))

    @classmethod
    def of(cls, scene: Scene, reference: ReferenceLabels, workspace: Workspace, may_lose_classes: bool = False) -> Self:
        """Unless it `may_lose_classes`, this refuses features of a class that has no pixel with data."""
        reference.check_on_scene()
        ids, source, remarks = reference.ids, reference.source, reference.remarks

        def drop_nodata(tile: Tile) -> None:
            ids[tile.core] *= has_data(scene.read(tile.core))

        workspace.threads.map(drop_nodata, _labelled_tiles(scene, ids, 0, 1))
        present = reference.present_ids()
        if lost := ", ".join(entry.name for entry in reference.classes if entry.id not in present):
            remarks += (f"In {source}, {lost} cover(s) no pixel with data.",)
            if reference.features and not may_lose_classes:
                raise BadInput(" ".join([*remarks, "Redraw or remove that."]))
        if len(present) < 2:
            problem = f"{source} has {len(present)} class(es) on the scene's data. Label at least two."
            raise BadInput(" ".join([problem, *remarks]))
        classes = [entry for entry in reference.classes if entry.id in present]
        return cls(scene, classes, ids, np.zeros(scene.shape, np.uint8), workspace, remarks)

    def labelled_tiles(self, labels: Labels, halo: int, alignment: int = 1) -> list[Tile]:
        return _labelled_tiles(self.scene, labels, halo, alignment)

    def holding_out(self, share: float, seed: int) -> Self:
        """Move randomly chosen whole fields to validation, until they make up `share` of their class.

        A class's largest field stays in training, so a class with a single field has no validation.
        """
        rng, validation = np.random.default_rng(seed), np.zeros(self.scene.shape, np.uint8)
        for class_id, positions in positions_by_class(self.training).items():
            fields = _fields(positions, self.scene.shape[1])
            sizes = np.bincount(fields)
            drawn = rng.permutation(np.delete(np.arange(len(sizes)), sizes.argmax()))
            is_needed = sizes[drawn].cumsum() - sizes[drawn] < share * len(positions)
            validation.flat[positions[np.isin(fields, drawn[is_needed])]] = class_id
        return replace(self, training=self.training - validation, validation=validation)

    def gather(
        self, labels: Labels, halo: int, at: Callable[[Floats, Array, Array], Floats], alignment: int = 1
    ) -> tuple[Floats, Array]:
        """Return each label's features and class index. `at` computes features from (planes, rows, columns)."""

        def from_tile(tile: Tile) -> tuple[Floats, Labels]:
            (rows, columns), (down, across) = np.nonzero(labels[tile.core]), tile.core_in_window
            ids, planes = labels[tile.core][rows, columns], self.scene.read(tile.window)
            rows, columns = rows + down.start, columns + across.start
            is_data = has_data(planes[:, rows, columns])
            return at(planes, rows[is_data], columns[is_data]), ids[is_data]

        found = self.workspace.threads.map(from_tile, self.labelled_tiles(labels, halo, alignment))
        values, ids = (np.concatenate(pieces) for pieces in zip(*found, strict=True))
        return values, np.searchsorted([entry.id for entry in self.classes], ids)

    def means(self, window: int) -> list[Floats]:
        """Return each class's (planes, pixels) boxcar means, at up to `PIXELS_PER_CLASS` of its training labels."""
        values, indexes = self.gather(self._sample, window // 2, lambda planes, y, x: means_at(planes, y, x, window).T)
        return [values[indexes == index].T for index in range(len(self.classes))]

    def patches(self, side: int) -> list[Floats]:
        """Return the planes around one training pixel of each class."""
        centres = (
            divmod(int(found[len(found) // 2]), self.scene.shape[1])
            for found in positions_by_class(self._sample).values()
        )
        corners = ((row - side // 2, column - side // 2) for row, column in centres)
        return [self.scene.read((slice(top, top + side), slice(left, left + side))) for top, left in corners]

    @cached_property
    def _sample(self) -> Labels:
        return thinned(self.training, PIXELS_PER_CLASS)


def _fields(positions: Array, width: int) -> Array:
    """Number the field of each of a class's flat positions. Labels in touching cells belong to one field."""
    rows, columns = (axis // CELL for axis in np.divmod(positions, width))
    is_labelled = np.zeros((rows.max() + 1, columns.max() + 1), bool)
    is_labelled[rows, columns] = True
    return np.asarray(scipy.ndimage.label(is_labelled, np.ones((3, 3)))[0][rows, columns] - 1)


def _labelled_tiles(scene: Scene, labels: Labels, halo: int, alignment: int) -> list[Tile]:
    tiles = scene.tiles(partial(plan_tiles, max_pixels=TILE_PIXELS), halo, alignment)
    return [tile for tile in tiles if labels[tile.core].any()]
