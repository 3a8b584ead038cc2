"""A model's map of a stored scene, in tiles and in figures, at a cost that does not grow with the scene."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from pydantic import Field

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Window, shifted, whole
from feedhorn.core.workspace import Workspace
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.pipeline.plan import Outputs
from feedhorn.radar.scenes import familiarity
from feedhorn.radar.scenes.features import GuidedFeatures
from feedhorn.radar.scenes.polarimetry import has_data
from feedhorn.runtime.engine import Engine
from feedhorn.scenes.mosaic import mosaic
from feedhorn.scenes.scene import Scene, clipped
from feedhorn.scenes.stack import stacked, temporal_mean
from feedhorn.store.cache import Arrays, cached
from feedhorn.store.folder import SceneFolder
from feedhorn.store.levels import count_levels
from feedhorn.tasks.polsar.classifier import Layer
from feedhorn.tasks.polsar.clustering import K_MEANS, clusters_from, find_clusters
from feedhorn.tasks.polsar.legend import Legend, summarise
from feedhorn.tasks.polsar.mapping import MapOptions, map_plan

PATCHES, LEAST_PATCHES = 800, 200  # from which a large scene's legend is estimated; a stack has fewer
# The patches' level and side, and one of how many is taken. A network that sees texture needs it at its own scale.
COARSE_PATCHES, TEXTURED_PATCHES = (2, 12, 1), (0, 48, 5)


class SceneLegend(Legend):
    version: str = Field(description="The model's.")
    exact: bool = Field(description="If not, the figures are estimates from a sample of the scene.")


class SceneMaps:
    """A small scene is mapped whole, once. A large one is mapped tile by tile, and above level 0 as a preview."""

    def __init__(self, folder: SceneFolder, options: MapOptions, engine: Engine, workspace: Workspace) -> None:
        self._folder, self._options, self._engine, self._workspace = folder, options, engine, workspace
        self._bundle = options.bundle(engine)

    def tile(self, level: int, window: Window, layer: Layer) -> tuple[Array, list[tuple[int, ...]]]:
        """The class ids or the layer's values in a window of a level, and the colour of each id."""
        if self._folder.is_small:
            found = self._whole(layer)
            return found["values"][:: 2**level, :: 2**level][window], found["palette"].tolist()
        dates = [clipped(date, window) for date in self._dates(level, layer)]
        label_map = self._map(dates, layer, self._clusters, is_tile=True)
        return _values(label_map), label_map.palette()

    def legend(self) -> SceneLegend:
        found = self._whole("classes") if self._folder.is_small else self._cached("legend", self._estimate)
        legend = Legend.model_validate_json(found["legend"].item())
        return SceneLegend(**dict(legend), version=self._bundle.version, exact=self._folder.is_small)

    def _whole(self, layer: Layer) -> Arrays:
        def compute() -> Arrays:
            label_map = self._map(self._folder.dates(), layer, None)
            legend = summarise(replace(label_map, georeference=self._folder.georeference), self._bundle.name)
            return {
                "values": _values(label_map),
                "palette": np.array(label_map.palette()),
                "legend": np.array(legend.model_dump_json()),
            }

        return self._cached(layer, compute)

    def _estimate(self) -> Arrays:
        """The legend of small patches from all over the scene's data, scaled up.

        The coarsest preview would not do: its pixels mix many fields, and a mixture looks like some middling class.
        """
        (height, width), coarsest = self._folder.shape, count_levels(self._folder.shape) - 1
        dates = self._folder.dates(coarsest)
        is_data = has_data(temporal_mean(dates).read(whole(dates[0].shape)))
        places = _scattered(is_data, 2**coarsest, max(PATCHES // len(dates), LEAST_PATCHES))
        manifest = self._bundle.manifest
        sees_texture = manifest.sha256 and manifest.preprocessing.name != GuidedFeatures.name
        level, side, step = TEXTURED_PATCHES if sees_texture else COARSE_PATCHES
        patches = self._patches(places[::step], level, side, "classes")
        inner = slice(side // 4, -side // 4)  # away from the seams between the patches
        labels = np.vstack(list(patches.labels.reshape(-1, side, side)[:, inner, inner]))
        legend = summarise(replace(patches, labels=labels), self._bundle.name)

        scene, with_data = self._folder.describe(), round(height * width * float(is_data.mean()))
        legend.height, legend.width, legend.crs = height, width, scene.crs
        legend.nodata_pixels = height * width - with_data
        for entry in legend.classes:
            entry.pixels = round(entry.share * with_data)
            entry.area_m2 = scene.pixel_area_m2 and scene.pixel_area_m2 * entry.pixels
        if legend.familiar_share is not None:
            legend.familiar_share = self._familiar_share(places)
        return {"legend": np.array(legend.model_dump_json())}

    def _familiar_share(self, places: Array) -> float | None:
        side = familiarity.WINDOW
        centres = _values(self._patches(places, 0, side, "familiarity"))[side // 2 :: side, side // 2]
        judged = centres[~np.isnan(centres)]
        return round(float(np.mean(judged >= familiarity.FAMILIAR)), 3) if len(judged) else None

    def _patches(self, places: Array, level: int, side: int, layer: Layer) -> LabelMap:
        """Map squares of a level around these rows and columns of the scene, below each other."""
        windows = [shifted(whole((side, side)), *corner) for corner in ((places >> level) - side // 2).tolist()]
        return self._map([mosaic(date, windows) for date in self._dates(level, layer)], layer, self._clusters)

    @cached_property
    def _clusters(self) -> Outputs | None:
        """Those of the whole scene, if the model finds any."""
        if self._bundle.manifest.sha256:
            return None

        def compute() -> Arrays:
            scene = stacked(self._folder.dates())
            plan = map_plan(scene, self._bundle, self._options.clusters, "classes", self._engine, self._workspace)
            return find_clusters(plan, self._workspace)

        return clusters_from(self._cached("clusters", compute))

    def _dates(self, level: int, layer: Layer) -> list[Scene]:
        """Return the scene at a level, with the kind of mean that the model itself takes for that layer."""
        manifest = self._bundle.manifest
        averages_logs = layer != "familiarity" and (manifest.smoothing or manifest.preprocessing.name == K_MEANS)
        return self._folder.dates(level, "geometric" if averages_logs else "arithmetic")

    def _map(self, dates: Sequence[Scene], layer: Layer, known: Outputs | None, is_tile: bool = False) -> LabelMap:
        scene, workspace = stacked(dates), self._workspace
        if is_tile:  # the other threads have tiles of their own, and a cut would only add halo
            workspace = replace(workspace, tiler=replace(workspace.tiler, threads=1))
        workspace.claim_tiles(scene.shape, scene.polarimetry.planes)
        plan = map_plan(scene, self._bundle, self._options.clusters, layer, self._engine, workspace, known)
        return plan.run(workspace)

    def _cached(self, what: str, compute: Callable[[], Arrays]) -> Arrays:
        key = what, self._bundle.name, self._bundle.version, self._options.clusters
        return cached(self._folder.cache, key, compute, self._workspace)


def _values(label_map: LabelMap) -> Array:
    return label_map.layer.values[0] if label_map.layer else label_map.labels


def _scattered(is_chosen: Array, side: int, count: int) -> Array:
    """Draw rows and columns evenly from the chosen squares of that side in a grid, or from all if none is chosen."""
    rng, cells = np.random.default_rng(0), np.argwhere(is_chosen if is_chosen.any() else ~is_chosen)
    picks = ((np.arange(count) + rng.random(count)) * len(cells) / count).astype(int)
    return np.asarray(side * cells[picks] + rng.integers(side, size=(count, 2)))
