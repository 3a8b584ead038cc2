"""Labels a scene tile by tile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from feedhorn.bundles.manifest import Class, Tiling
from feedhorn.core.arrays import Floats, Labels
from feedhorn.core.tiles import MAX_TILE_PIXELS, Tile
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadBundle, BadInput
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.pipeline.plan import Outputs, Plan, Stage, TileOutputs
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.labelling import best_classes
from feedhorn.radar.scenes import familiarity
from feedhorn.radar.scenes.features import LogCoherence
from feedhorn.radar.scenes.paper_features import ScaledBands
from feedhorn.radar.scenes.polarimetry import Polarimetry, has_data
from feedhorn.radar.scenes.speckle import means_at
from feedhorn.runtime.engine import Model
from feedhorn.scenes.conversion import adapted
from feedhorn.scenes.scene import Scene
from feedhorn.tasks.preprocessing import load_features

FAMILIARITY_PIXELS = 4000  # that are compared with the training data, in a scene

Features = LogCoherence | ScaledBands


@dataclass(frozen=True)
class Classifier:
    """`network` takes (tiles, channels, H, W) features to (tiles, classes, H / stride, W / stride) scores."""

    features: Features
    network: Callable[[Floats], Floats]
    tiling: Tiling
    classes: Sequence[Class]
    familiar: Sequence[Sequence[float]] | None = None
    dates: int = 1
    name: str = "in training"

    @classmethod
    def of(cls, model: Model) -> Self:
        manifest = model.bundle.manifest
        if manifest.tiling is None:
            raise BadBundle(f"{model.bundle.name} must state its tiling.")
        kinds: list[type[Features]] = [LogCoherence, ScaledBands]
        features = load_features(model.bundle, kinds)
        return cls(
            features,
            model.network,
            manifest.tiling,
            manifest.classes,
            manifest.familiar,
            len(manifest.dates or [None]),
            model.bundle.name,
        )

    @property
    def class_ids(self) -> Labels:
        return np.array([entry.id for entry in self.classes], np.uint8)

    def plan(self, scene: Scene, workspace: Workspace, needed: Labels | None = None) -> Plan[LabelMap]:
        """With `needed`, tiles in which that is all zero are left as nodata."""
        scene = adapted(scene, self.features.polarimetry, self.dates, f"The model {self.name}")
        tiling, rate = self.tiling, FAMILIARITY_PIXELS / (scene.shape[0] * scene.shape[1])

        def label(_: Outputs, tile: Tile) -> TileOutputs:
            planes = scene.read(tile.window)
            found = self.classify_tile(planes, tile)
            return {"labels": found, "familiar": np.array(self._count_familiar(planes, tile, found, rate), float)}

        def finish(outputs: Outputs) -> LabelMap:
            familiar, judged = sum(outputs.get("familiar", []), np.zeros(2)).tolist()
            share = round(familiar / judged, 3) if judged else None
            return LabelMap(outputs["labels"], self.classes, scene.georeference, share)

        tiles = workspace.tiler.plan(scene.shape, tiling.halo, tiling.alignment, tiling.pixels)
        tiles = [tile for tile in tiles if needed is None or needed[tile.core].any()]
        rasters = {"labels": partial(workspace.new_array, scene.shape, np.uint8)}
        return Plan([Stage("label", tiles, label, rasters, cost=self.dates)], finish)

    def classify(self, scene: Scene, workspace: Workspace, needed: Labels | None = None) -> LabelMap:
        return self.plan(scene, workspace, needed).run(workspace)

    def classify_tile(self, planes: Floats, tile: Tile) -> Labels:
        is_data = has_data(planes[:, *tile.core_in_window])
        if not is_data.any():
            return np.zeros(is_data.shape, np.uint8)
        features = self.features(planes)
        scores = self.network(features[None])[0]
        if len(scores) != len(self.classes) or scores.shape[2] * self.tiling.stride != features.shape[2]:
            raise BadBundle("The network's scores do not fit the classes and the stride in its manifest.")
        labels: Labels = best_classes(scores, self.tiling.stride, tile.core_in_window, self.class_ids) * is_data
        return labels

    def compare(self, scene: Scene, truth: Labels, workspace: Workspace) -> Confusion:
        """Over the pixels that have both a label and data."""
        labelled = truth > 0
        if len(unknown := np.setdiff1d(truth[labelled], self.class_ids)):
            raise BadInput(f"The labels hold the ids {unknown.tolist()}, and the model only {self.class_ids.tolist()}.")
        predicted = self.classify(scene, workspace, needed=truth).labels
        scored = labelled & (predicted > 0)
        if not scored.any():
            raise BadInput("No labelled pixel lies on data.")
        index = np.zeros(256, np.uint8)
        index[self.class_ids] = np.arange(len(self.classes))
        return Confusion.of(tuple(entry.name for entry in self.classes), index[truth[scored]], index[predicted[scored]])

    def _count_familiar(self, planes: Floats, tile: Tile, labels: Labels, rate: float) -> tuple[float, int]:
        """An estimate of how many of the core's pixels with data resemble the training data, and of how many."""
        count = int(np.count_nonzero(labels))
        if not (self.familiar and count):
            return 0, 0
        draws = np.random.default_rng(0).integers(count, size=max(int(rate * labels.size), 64))
        rows, columns = np.divmod(draws if count == labels.size else np.flatnonzero(labels)[draws], labels.shape[1])
        down, across = tile.core_in_window
        means = means_at(planes, rows + down.start, columns + across.start, familiarity.WINDOW)
        return count * familiarity.is_familiar(means, self.features.polarimetry, np.array(self.familiar)).mean(), count


def tile_pixels(polarimetry: Polarimetry) -> int | None:
    """For a manifest's tiling: smaller tiles than usual, where a pixel has many planes."""
    return None if polarimetry.planes <= 16 else MAX_TILE_PIXELS * 16 // polarimetry.planes
