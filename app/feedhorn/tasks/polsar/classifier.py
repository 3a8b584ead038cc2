"""Labels a scene tile by tile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import numpy as np

from feedhorn.bundles.manifest import Class, Tiling
from feedhorn.core.arrays import Floats, Labels
from feedhorn.core.tiles import MAX_TILE_PIXELS, Tile, Window, clip, relative, widened
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadBundle, BadInput
from feedhorn.io.writers.bands import Bands
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.pipeline.plan import Outputs, Plan, Stage, TileOutputs
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.labelling import best_classes, enlarged, softmax
from feedhorn.radar.scenes import familiarity
from feedhorn.radar.scenes.features import GuidedFeatures, GuidedLogCoherence, LogCoherence
from feedhorn.radar.scenes.guide import SMOOTHING_HALO, Guide, halo_saved
from feedhorn.radar.scenes.paper_features import ScaledBands
from feedhorn.radar.scenes.perceptron import sharpen
from feedhorn.radar.scenes.polarimetry import Polarimetry, has_data
from feedhorn.radar.scenes.speckle import boxcar, means_at
from feedhorn.runtime.engine import Model
from feedhorn.runtime.network import Network
from feedhorn.scenes.conversion import adapted
from feedhorn.scenes.scene import Scene
from feedhorn.tasks.preprocessing import load_features

FAMILIARITY_PIXELS = 4000  # that are compared with the training data, in a scene
STRIP_PIXELS = 3000
TILE_VALUES = 2**25  # that a thread holds at once

Features = LogCoherence | ScaledBands | GuidedFeatures
Layer = Literal["classes", "confidence", "probabilities", "familiarity"]


@dataclass(frozen=True)
class Classifier:
    """`network` takes (tiles, channels, H, W) features to (tiles, classes, H / stride, W / stride) scores."""

    features: Features
    network: Callable[[Floats], Floats]
    tiling: Tiling
    classes: Sequence[Class]
    is_smoothed: bool = False  # along the scene's edges, after the network
    dates: int = 1
    familiar: Sequence[Sequence[float]] | None = None
    name: str = "in training"
    gives_votes: bool = False  # the scores are sums of probabilities, and not their logarithms

    @classmethod
    def of(cls, model: Model) -> Self:
        manifest = model.bundle.manifest
        if manifest.tiling is None:
            raise BadBundle(f"{model.bundle.name} must state its tiling.")
        kinds: list[type[Features]] = [LogCoherence, ScaledBands, GuidedFeatures, GuidedLogCoherence]
        is_ensemble = manifest.training.recipe == "perceptron" or manifest.training.parameters.get("members", 1) != 1
        return cls(
            load_features(model.bundle, kinds),
            model.network,
            manifest.tiling,
            manifest.classes,
            is_smoothed=manifest.smoothing is not None,
            dates=len(manifest.dates) if manifest.dates else 1,
            familiar=manifest.familiar,
            name=model.bundle.name,
            gives_votes=is_ensemble and manifest.smoothing is None,
        )

    @property
    def class_ids(self) -> Labels:
        return np.array([entry.id for entry in self.classes], np.uint8)

    @property
    def _is_per_pixel(self) -> bool:
        """Whether the network sees one pixel at a time, so that all context comes from the guide."""
        return self.is_smoothed and isinstance(self.features, GuidedFeatures)

    def plan(
        self, scene: Scene, workspace: Workspace, needed: Labels | None = None, layer: Layer = "classes"
    ) -> Plan[LabelMap]:
        """The map, with another `layer` beside it. With `needed`, tiles in which that is all zero are left out."""
        if layer == "familiarity" and not self.familiar:
            raise BadInput(f"The model {self.name} has no record of its training data, and so no familiarity.")
        scene = adapted(scene, self.features.polarimetry, self.dates, f"The model {self.name}")
        workspace.claim_tiles(scene.shape, scene.polarimetry.planes + len(self.classes))
        tiling, rate = self.tiling, FAMILIARITY_PIXELS / (scene.shape[0] * scene.shape[1])
        rasters = {"labels": partial(workspace.new_array, scene.shape, np.uint8)}
        bands = None
        if layer != "classes":
            names = [entry.name for entry in self.classes] if layer == "probabilities" else [str(layer)]
            bands = Bands(names, workspace.new_path(".npy"), scene.georeference, stretch=(0, 1))
            rasters["layer"] = partial(workspace.new_npy, bands.path, (len(names), *scene.shape), np.float32)

        def label(_: Outputs, tile: Tile) -> TileOutputs:
            planes = scene.read(tile.window)
            found = self.classify_tile(planes, tile, layer, scene.level)
            return {**found, "familiar": np.array(self._count_familiar(planes, tile, found["labels"], rate), float)}

        def finish(outputs: Outputs) -> LabelMap:
            familiar, judged = sum(outputs.get("familiar", []), np.zeros(2)).tolist()
            share = round(familiar / judged, 3) if judged else None
            return LabelMap(outputs["labels"], self.classes, scene.georeference, share, layer=bands)

        halo = tiling.halo - halo_saved(scene.level) if self._is_per_pixel else tiling.halo
        tiles = scene.tiles(partial(workspace.tiler.plan, max_pixels=tiling.pixels), halo, tiling.alignment)
        tiles = [tile for tile in tiles if needed is None or needed[tile.core].any()]
        return Plan([Stage(layer, tiles, label, rasters, cost=self.dates)], finish)

    def classify(self, scene: Scene, workspace: Workspace, needed: Labels | None = None) -> LabelMap:
        return self.plan(scene, workspace, needed).run(workspace)

    def classify_tile(self, planes: Floats, tile: Tile, layer: Layer = "classes", level: int = 0) -> TileOutputs:
        """The core's `labels`, and its `layer` if another is asked for."""
        core = tile.core_in_window
        is_data = has_data(planes[:, *core])
        if not is_data.any():
            empty = {"labels": np.zeros(is_data.shape, np.uint8)}
            return empty if layer == "classes" else {**empty, "layer": np.array(np.nan, np.float32)}
        scores, stride, scored_core = self._scores(planes, core, level)
        labels = best_classes(scores, stride, scored_core, self.class_ids) * is_data
        if layer == "classes":
            return {"labels": labels}
        if layer == "familiarity":
            means = boxcar(planes, round(familiarity.WINDOW / 2**level) | 1)[:, *core][:, is_data]
            values = np.zeros((1, *is_data.shape), np.float32)
            values[0, is_data] = self._familiarity(means)
        else:
            values = self._probabilities(enlarged(scores, stride)[:, *scored_core])
            values = values.max(axis=0, keepdims=True) if layer == "confidence" else values
        return {"labels": labels, "layer": np.where(is_data, values, np.float32(np.nan))}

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

    def _scores(self, planes: Floats, core: Window, level: int) -> tuple[Floats, int, Window]:
        """A tile's class scores, their stride, and the core's place in them. Smoothed ones are probabilities."""
        guide = Guide.of(planes, self.features.polarimetry, level) if self.is_smoothed else None
        if guide and self._is_per_pixel:
            if isinstance(self.network, Network):  # on a CPU; a GPU keeps to one shape
                near = clip(widened(core, SMOOTHING_HALO), (planes.shape[1], planes.shape[2]))
                guide, core = guide.cropped(near), relative(core, near)
            features = guide.features
            scores = self._pixel_scores(features)
        else:
            own = self.features
            features = own(planes, guide) if isinstance(own, GuidedLogCoherence) else own(planes)
            scores = self.network(features[None])[0]
        stride = self.tiling.stride
        if len(scores) != len(self.classes) or scores.shape[2] * stride != features.shape[2]:
            raise BadBundle("The network's scores do not fit the classes and the stride in its manifest.")
        if not guide:
            return scores, stride, core
        return guide.smooth(enlarged(softmax(scores), stride)), 1, core

    def _pixel_scores(self, features: Floats) -> Floats:
        """Of a network that sees one pixel at a time. A CPU takes strips, whose hidden layer stays in its cache."""
        if not isinstance(self.network, Network):
            return np.asarray(self.network(features[None])[0])
        rows = max(STRIP_PIXELS // features.shape[2], 1)
        strips = (features[None, :, top : top + rows] for top in range(0, features.shape[1], rows))
        return np.concatenate([self.network(np.ascontiguousarray(strip))[0] for strip in strips], axis=1)

    def _probabilities(self, scores: Floats) -> Floats:
        if self.is_smoothed:
            return sharpen(scores)
        return np.asarray(scores / np.maximum(scores.sum(axis=0), 1e-12)) if self.gives_votes else softmax(scores)

    def _familiarity(self, means: Floats) -> Floats:
        balls, polarimetry = np.array(self.familiar), self.features.polarimetry
        if balls.shape[1:] != (polarimetry.planes + 1,):
            raise BadBundle(f"The record of {self.name}'s training data does not fit its channels.")
        return familiarity.familiarity(means, polarimetry, balls)

    def _count_familiar(self, planes: Floats, tile: Tile, labels: Labels, rate: float) -> tuple[float, int]:
        """An estimate of how many of the core's pixels with data resemble the training data, and of how many."""
        count = int(np.count_nonzero(labels))
        if not (self.familiar and count):
            return 0, 0
        draws = np.random.default_rng(0).integers(count, size=max(int(rate * labels.size), 64))
        rows, columns = np.divmod(draws if count == labels.size else np.flatnonzero(labels)[draws], labels.shape[1])
        down, across = tile.core_in_window
        means = means_at(planes, rows + down.start, columns + across.start, familiarity.WINDOW)
        return count * float(np.mean(self._familiarity(means) >= familiarity.FAMILIAR)), count


def tile_pixels(polarimetry: Polarimetry, classes: int) -> int | None:
    """For a manifest's tiling: smaller tiles than usual, where a pixel has many planes or classes."""
    pixels = TILE_VALUES // (4 * polarimetry.planes + 2 * classes)
    return pixels if pixels < MAX_TILE_PIXELS else None
