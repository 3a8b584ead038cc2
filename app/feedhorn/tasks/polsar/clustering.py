"""A map without labels: H/alpha-Wishart clusters, found once for the whole scene."""

import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from feedhorn.bundles.bundle import Bundle
from feedhorn.core.arrays import Floats
from feedhorn.core.tiles import Tile, plan_tiles
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadBundle
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.pipeline.plan import Outputs, Plan, Stage, TileOutputs
from feedhorn.radar.scenes import wishart
from feedhorn.radar.scenes.polarimetry import QUAD_POL, span
from feedhorn.radar.scenes.speckle import Filter
from feedhorn.scenes.conversion import adapted
from feedhorn.scenes.scene import Scene
from feedhorn.tasks.preprocessing import load_features

SAMPLE_PIXELS = 16_000


@dataclass(frozen=True)
class Clustering(Filter):
    name: ClassVar[str] = "h-alpha-wishart"


def cluster(bundle: Bundle, scene: Scene, workspace: Workspace) -> Plan[LabelMap]:
    speckle, classes = load_features(bundle, [Clustering]), bundle.manifest.classes
    if len(classes) != len(wishart.MECHANISMS) * wishart.PER_ZONE:
        raise BadBundle(f"The classes of {bundle.name} do not fit the zones of the H/alpha plane.")
    scene = adapted(scene, QUAD_POL, 1, f"The model {bundle.name}")
    rate = 8 * SAMPLE_PIXELS / math.prod(scene.shape)

    def filtered(tile: Tile) -> Floats:
        return speckle(scene.read(tile.window))[:, *tile.core_in_window]

    def draw(_: Outputs, tile: Tile) -> TileOutputs:
        t3 = filtered(tile)
        positions = np.flatnonzero(span(t3) > 0)
        count = min(len(positions), max(int(rate * t3[0].size), 64))
        rows, columns = np.divmod(np.random.default_rng(0).choice(positions, count, replace=False), t3.shape[2])
        return {"drawn": t3[:, rows, columns], "count": np.array(len(positions))}

    def find_centres(found: Outputs) -> Outputs:
        share = SAMPLE_PIXELS / max(sum(found["count"]), 1)
        pixels = np.hstack(
            [drawn[:, : math.ceil(share * n)] for drawn, n in zip(found["drawn"], found["count"], strict=True)]
        )
        if not pixels.size:
            return {"indexes": []}
        centres, indexes = wishart.cluster(pixels)
        return {"indexes": indexes, "discriminants": wishart.discriminants(centres)}

    def label(found: Outputs, tile: Tile) -> TileOutputs:
        t3, ids = filtered(tile), np.array([classes[index].id for index in found["indexes"]], np.uint8)
        return {
            "labels": ids[wishart.nearest(t3, *found["discriminants"])] * (span(t3) > 0) if len(ids) else np.array(0)
        }

    tiles = plan_tiles(scene.shape, speckle.halo, 1, max_pixels=2**16)
    stages = [
        Stage("sample", tiles, draw, reduce=find_centres),
        Stage("label", tiles, label, {"labels": partial(workspace.new_array, scene.shape, np.uint8)}),
    ]
    return Plan(
        stages,
        lambda found: LabelMap(found["labels"], [classes[i] for i in sorted(found["indexes"])], scene.georeference),
    )
