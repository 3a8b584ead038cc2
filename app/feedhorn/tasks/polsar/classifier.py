"""Labels a scene tile by tile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from feedhorn.bundles.manifest import Class, Tiling
from feedhorn.errors import BadBundle, BadInput
from feedhorn.formats.scene import Scene
from feedhorn.formats.workspace import Workspace
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.arrays import Floats, Labels
from feedhorn.radar.features import LogCoherence
from feedhorn.radar.labelling import best_classes
from feedhorn.radar.polarimetry import span
from feedhorn.radar.tiles import Tile, plan_tiles
from feedhorn.runtime.engine import Model
from feedhorn.tasks.preprocessing import load_features


@dataclass(frozen=True)
class Classifier:
    """`network` takes (1, channels, H, W) features to (1, classes, H / stride, W / stride) scores."""

    features: Callable[[Floats], Floats]
    network: Callable[[Floats], Floats]
    tiling: Tiling
    classes: Sequence[Class]

    @classmethod
    def of(cls, model: Model) -> Self:
        manifest = model.bundle.manifest
        if manifest.tiling is None:
            raise BadBundle(f"{model.bundle.name} must state its tiling.")
        return cls(load_features(model.bundle, [LogCoherence]), model.network, manifest.tiling, manifest.classes)

    @property
    def class_ids(self) -> Labels:
        return np.array([entry.id for entry in self.classes], np.uint8)

    def classify(self, scene: Scene, workspace: Workspace, needed: Labels | None = None) -> Labels:
        """The label map. With `needed`, tiles in which that is all zero are left as nodata."""
        labels = workspace.new_array(scene.shape, np.uint8)

        def fill(tile: Tile) -> None:
            if needed is None or needed[tile.core].any():
                labels[tile.core] = self.classify_tile(scene, tile)

        tiles = plan_tiles(scene.shape, self.tiling.halo, self.tiling.alignment, workspace.threads.size)
        workspace.threads.map(fill, tiles)
        return labels

    def classify_tile(self, scene: Scene, tile: Tile) -> Labels:
        t3 = scene.read(tile.window)
        has_data = span(t3[:, *tile.core_in_window]) > 0
        if not has_data.any():
            return np.zeros(has_data.shape, np.uint8)
        features = self.features(t3)
        del t3  # before the network takes its memory
        scores = self.network(features[None])[0]
        if len(scores) != len(self.classes) or scores.shape[2] * self.tiling.stride != features.shape[2]:
            raise BadBundle("The network's scores do not fit the classes and the stride in its manifest.")
        labels: Labels = best_classes(scores, self.tiling.stride, tile.core_in_window, self.class_ids) * has_data
        return labels

    def compare(self, scene: Scene, truth: Labels, workspace: Workspace) -> Confusion:
        """Over the pixels that have both a label and data."""
        labelled = truth > 0
        if len(unknown := np.setdiff1d(truth[labelled], self.class_ids)):
            raise BadInput(f"The labels hold the ids {unknown.tolist()}, and the model only {self.class_ids.tolist()}.")
        predicted = self.classify(scene, workspace, needed=truth)
        scored = labelled & (predicted > 0)
        if not scored.any():
            raise BadInput("No labelled pixel lies on data.")
        index = np.zeros(256, np.uint8)
        index[self.class_ids] = np.arange(len(self.classes))
        return Confusion.of(tuple(entry.name for entry in self.classes), index[truth[scored]], index[predicted[scored]])
