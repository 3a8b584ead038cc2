"""Labels a scene tile by tile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from feedhorn.bundles.manifest import Class, Tiling
from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Tile
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadBundle, BadInput
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.labelling import best_classes
from feedhorn.radar.scenes import familiarity
from feedhorn.radar.scenes.features import LogCoherence
from feedhorn.radar.scenes.paper_features import ScaledBands
from feedhorn.radar.scenes.polarimetry import span
from feedhorn.radar.scenes.speckle import means_at
from feedhorn.runtime.engine import Model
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

    @classmethod
    def of(cls, model: Model) -> Self:
        manifest = model.bundle.manifest
        if manifest.tiling is None:
            raise BadBundle(f"{model.bundle.name} must state its tiling.")
        kinds: list[type[Features]] = [LogCoherence, ScaledBands]
        features = load_features(model.bundle, kinds)
        return cls(features, model.network, manifest.tiling, manifest.classes, manifest.familiar)

    @property
    def class_ids(self) -> Labels:
        return np.array([entry.id for entry in self.classes], np.uint8)

    def classify(self, scene: Scene, workspace: Workspace, needed: Labels | None = None) -> LabelMap:
        """With `needed`, tiles in which that is all zero are left as nodata."""
        tiling, rate = self.tiling, FAMILIARITY_PIXELS / (scene.shape[0] * scene.shape[1])

        def label(tile: Tile) -> tuple[Labels, Array]:
            t3 = scene.read(tile.window)
            found = self.classify_tile(t3, tile)
            return found, np.array(self._count_familiar(t3, tile, found, rate), float)

        tiles = workspace.tiler.plan(scene.shape, tiling.halo, tiling.alignment, tiling.pixels)
        tiles = [tile for tile in tiles if needed is None or needed[tile.core].any()]
        labelled = workspace.stages.sweep(label, tiles)
        labels = workspace.new_array(scene.shape, np.uint8)

        def fill(tile: Tile) -> Array:
            labels[tile.core], count = labelled(tile)
            return count

        counts = workspace.threads.map(fill, tiles)
        familiar, judged = sum(counts, np.zeros(2)).tolist()
        return LabelMap(labels, self.classes, scene.georeference, round(familiar / judged, 3) if judged else None)

    def classify_tile(self, t3: Floats, tile: Tile) -> Labels:
        has_data = span(t3[:, *tile.core_in_window]) > 0
        if not has_data.any():
            return np.zeros(has_data.shape, np.uint8)
        features = self.features(t3)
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
        predicted = self.classify(scene, workspace, needed=truth).labels
        scored = labelled & (predicted > 0)
        if not scored.any():
            raise BadInput("No labelled pixel lies on data.")
        index = np.zeros(256, np.uint8)
        index[self.class_ids] = np.arange(len(self.classes))
        return Confusion.of(tuple(entry.name for entry in self.classes), index[truth[scored]], index[predicted[scored]])

    def _count_familiar(self, t3: Floats, tile: Tile, labels: Labels, rate: float) -> tuple[float, int]:
        """An estimate of how many of the core's pixels with data resemble the training data, and of how many."""
        count = int(np.count_nonzero(labels))
        if not (self.familiar and count):
            return 0, 0
        draws = np.random.default_rng(0).integers(count, size=max(int(rate * labels.size), 64))
        rows, columns = np.divmod(draws if count == labels.size else np.flatnonzero(labels)[draws], labels.shape[1])
        down, across = tile.core_in_window
        means = means_at(t3, rows + down.start, columns + across.start, familiarity.WINDOW)
        return count * familiarity.is_familiar(means, np.array(self.familiar)).mean(), count
