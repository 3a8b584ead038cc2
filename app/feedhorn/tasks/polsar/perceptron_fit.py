"""The method of `fit`: a perceptron on single pixels and on means within fields, smoothed along the scene's edges."""

import numpy as np
from threadpoolctl import threadpool_limits

from feedhorn.bundles.manifest import Tiling
from feedhorn.core.tiles import Tile, clip, extent, relative
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.scenes.features import GuidedFeatures
from feedhorn.radar.scenes.guide import HALO, Guide
from feedhorn.radar.scenes.held_out import estimate
from feedhorn.radar.scenes.perceptron import Perceptron
from feedhorn.radar.scenes.samples import SAMPLING_HALO, Samples
from feedhorn.tasks.polsar.classifier import tile_pixels
from feedhorn.tasks.polsar.graphs import dense_graph
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.publishing import Trained

TILES_AT_ONCE = 16  # tiles whose samples are in memory before they are merged and thinned
METHOD = (
    "A perceptron classifies each pixel by its log powers and coherences, and by their means within its field. Its "
    "probabilities are then averaged within fields, up to the edges that the scene shows."
)


def train(data: LabelledScene, samples: Samples | None = None) -> tuple[Trained, Confusion]:
    """Return the model trained on all labels, and the result of spatial cross-validation."""
    polarimetry, samples = data.scene.polarimetry, samples or gather_samples(data)
    with threadpool_limits(1):  # BLAS threads spin while they wait, which on busy cores takes ten times the CPU
        fitted = Perceptron.fit(samples.rows, samples.classes, polarimetry)
        held_out = estimate(samples, polarimetry, data.workspace.threads.map)
    trained = Trained(
        dense_graph([(fitted.first, fitted.first_bias), (fitted.second, fitted.second_bias)]),
        GuidedFeatures(polarimetry),
        Tiling(halo=HALO, alignment=1, stride=1, pixels=tile_pixels(polarimetry, len(data.classes))),
        [METHOD],
        {"parameters": fitted.size},
        is_smoothed=True,
    )
    return trained, Confusion(tuple(entry.name for entry in data.classes), held_out.counts)


def gather_samples(data: LabelledScene) -> Samples:
    scene = data.scene

    def from_tile(tile: Tile) -> Samples:
        inside, labels = clip(tile.window, scene.shape), np.zeros(extent(tile.window), np.uint8)
        labels[relative(inside, tile.window)] = data.training[inside]
        return Samples.of(Guide.of(scene.read(tile.window), scene.polarimetry), labels, tile)

    tiles = data.labelled_tiles(data.training, SAMPLING_HALO)
    kept: list[Samples] = []
    for start in range(0, len(tiles), TILES_AT_ONCE):
        kept = [Samples.merged(kept + data.workspace.threads.map(from_tile, tiles[start : start + TILES_AT_ONCE]))]
    return kept[0]
