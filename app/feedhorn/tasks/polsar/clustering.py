"""Unsupervised maps. The clusters are found for the whole scene, even if only a part of it is mapped."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from feedhorn.bundles.bundle import Bundle
from feedhorn.core.arrays import Array, Floats
from feedhorn.core.tiles import MAX_TILE_PIXELS, Tile, plan_tiles
from feedhorn.core.workspace import Workspace
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.pipeline.plan import Outputs, Plan, Stage, TileOutputs
from feedhorn.radar.scenes.clusters import Clusters, Survey, cluster_features
from feedhorn.radar.scenes.guide import HALO, Guide
from feedhorn.radar.scenes.mechanisms import WishartClusters
from feedhorn.radar.scenes.polarimetry import QUAD_POL, has_data
from feedhorn.radar.scenes.speckle import Filter
from feedhorn.scenes.conversion import adapted
from feedhorn.scenes.scene import Scene, unclipped
from feedhorn.tasks.polsar.classifier import tile_pixels
from feedhorn.tasks.polsar.cluster_legend import cluster_classes
from feedhorn.tasks.polsar.surveying import is_surveyed_whole, survey_tiles
from feedhorn.tasks.preprocessing import load_features

K_MEANS = "edge-aware-k-means"  # the preprocessing of the model `clusters`
WISHART_PIXELS, WISHART_TILE_PIXELS = 16_000, 2**16


@dataclass(frozen=True)
class WishartClustering(Filter):
    name: ClassVar[str] = "h-alpha-wishart"


def k_means_plan(scene: Scene, count: int, workspace: Workspace, known: Outputs | None = None) -> Plan[LabelMap]:
    whole, polarimetry = unclipped(scene), scene.polarimetry
    max_pixels = tile_pixels(polarimetry, 0) or MAX_TILE_PIXELS
    kept: dict[tuple[int, int], Floats] = {}  # features from the survey, which the labelling of the same tiles reuses

    def survey(_: Outputs, tile: Tile) -> TileOutputs:
        planes = whole.read(tile.window)
        guide = Guide.of(planes, polarimetry)
        features = cluster_features(guide, polarimetry)
        if whole is scene and is_surveyed_whole(scene):
            kept[tile.corner] = features
        return vars(Survey.of(planes, guide, features, tile))

    def find(found: Outputs) -> Outputs:
        parts = [Survey(*arrays) for arrays in zip(*found.values(), strict=True)]
        if not any(len(part.rows) for part in parts):
            return {"clusters": None}
        return {"clusters": Clusters.fit(Survey.merged(parts), polarimetry, count)}

    def label(found: Outputs, tile: Tile) -> TileOutputs:
        planes, features = scene.read(tile.window), kept.pop(tile.corner, None)
        is_data = has_data(planes[:, *tile.core_in_window])
        if not is_data.any():
            return {"labels": is_data}
        if features is None:
            features = cluster_features(Guide.of(planes, polarimetry, scene.level), polarimetry)
        return {"labels": found["clusters"].label(features)[tile.core_in_window] * is_data}

    def finish(found: Outputs) -> LabelMap:
        names = found["clusters"].names if found["clusters"] else ()
        return LabelMap(found["labels"], cluster_classes(names), scene.georeference)

    tiles, dates = scene.tiles(partial(plan_tiles, max_pixels=max_pixels), HALO), len(scene.by_date)
    rasters = {"labels": partial(workspace.new_array, scene.shape, np.uint8)}
    surveyed = [] if known else survey_tiles(whole, HALO, max_pixels, workspace)
    stages = [
        Stage("survey", surveyed, survey, reduce=lambda found: known or find(found), cost=dates),
        Stage("label", tiles, label, rasters, cost=dates),
    ]
    return Plan(stages, finish)


def wishart_plan(bundle: Bundle, scene: Scene, workspace: Workspace, known: Outputs | None = None) -> Plan[LabelMap]:
    speckle = load_features(bundle, [WishartClustering])
    scene = adapted(scene, QUAD_POL, 1, f"The model {bundle.name}, unlike `clusters`,")
    whole = unclipped(scene)

    def survey(_: Outputs, tile: Tile) -> TileOutputs:
        t3 = speckle(whole.read(tile.window))[:, *tile.core_in_window]
        positions = np.flatnonzero(has_data(t3))
        drawn = np.random.default_rng(0).choice(positions, min(len(positions), WISHART_PIXELS), replace=False)
        return {"drawn": t3[:, *np.divmod(drawn, t3.shape[2])], "count": np.array(len(positions))}

    def find(found: Outputs) -> Outputs:
        if not (total := sum(found.get("count", []))):
            return {"clusters": None}
        shares = zip(found["drawn"], found["count"], strict=True)
        pixels = np.hstack([drawn[:, : 1 + WISHART_PIXELS * count // total] for drawn, count in shares])
        return {"clusters": WishartClusters.fit(pixels)}

    def label(found: Outputs, tile: Tile) -> TileOutputs:
        t3 = speckle(scene.read(tile.window))[:, *tile.core_in_window]
        labels = found["clusters"].label(np.ascontiguousarray(t3)) if t3.any() else np.zeros(t3.shape[1:], np.uint8)
        return {"labels": labels, "present": np.flatnonzero(np.bincount(labels.ravel()))}

    def finish(found: Outputs) -> LabelMap:
        present = set(np.concatenate(found["present"]).tolist())
        legend = [entry for entry in bundle.manifest.classes if entry.id in present]
        return LabelMap(found["labels"], legend, scene.georeference)

    tiles = scene.tiles(partial(plan_tiles, max_pixels=WISHART_TILE_PIXELS), speckle.halo)
    surveyed = [] if known else survey_tiles(whole, speckle.halo, WISHART_TILE_PIXELS, workspace)
    stages = [
        Stage("survey", surveyed, survey, reduce=lambda found: known or find(found)),
        Stage("label", tiles, label, {"labels": partial(workspace.new_array, scene.shape, np.uint8)}),
    ]
    return Plan(stages, finish)


def find_clusters(plan: Plan[LabelMap], workspace: Workspace) -> dict[str, Array]:
    """Run only the survey of one of these plans. `clusters_from` makes its result `known` to further ones."""
    clusters = Plan(plan.stages[:1], lambda found: found["clusters"]).run(workspace)
    return {name: np.asarray(value) for name, value in vars(clusters).items()} if clusters else {}


def clusters_from(arrays: dict[str, Array]) -> Outputs:
    if "names" in arrays:
        return {"clusters": Clusters(arrays["centres"], tuple(arrays["names"].tolist()))}
    return {"clusters": WishartClusters(**arrays) if arrays else None}
