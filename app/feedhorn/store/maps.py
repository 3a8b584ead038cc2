"""A model's map of a stored scene, in tiles and in figures, at a cost that does not grow with the scene."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from pydantic import Field

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Window, shifted, whole, widened
from feedhorn.core.workspace import Workspace
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.pipeline.plan import Outputs
from feedhorn.radar.scenes import familiarity
from feedhorn.runtime.engine import Engine
from feedhorn.scenes.mosaic import mosaic
from feedhorn.scenes.scene import Scene, clipped
from feedhorn.scenes.stack import stacked
from feedhorn.store.cache import Arrays, cached
from feedhorn.store.folder import SceneFolder
from feedhorn.store.levels import count_levels
from feedhorn.tasks.polsar.classifier import Layer
from feedhorn.tasks.polsar.clustering import K_MEANS, clusters_from, find_clusters
from feedhorn.tasks.polsar.legend import Legend, summarise
from feedhorn.tasks.polsar.mapping import MapOptions, map_plan

FAMILIARITY_PIXELS, LEAST_FAMILIARITY_PIXELS = 1000, 200  # that are sampled in a large scene; fewer in a stack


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
        """The legend of the coarsest preview, scaled up, with the familiar share of single pixels."""
        (height, width), level = self._folder.shape, count_levels(self._folder.shape) - 1
        preview = self._map(self._dates(level, "classes"), "classes", self._clusters)
        place = self._folder.georeference.coarsened((2**level, 2**level))
        legend = summarise(replace(preview, georeference=place), self._bundle.name)
        scale = height * width / preview.labels.size
        for entry in legend.classes:
            entry.pixels = round(entry.pixels * scale)
            entry.area_m2 = entry.area_m2 and entry.area_m2 * scale / 4**level
        legend.height, legend.width, legend.nodata_pixels = height, width, round(legend.nodata_pixels * scale)
        if legend.familiar_share is not None:
            legend.familiar_share = self._familiar_share(np.argwhere(preview.labels), 2**level)
        return {"legend": np.array(legend.model_dump_json())}

    def _familiar_share(self, cells: Array, side: int) -> float | None:
        """Of pixels that are drawn from the squares of that side at these rows and columns."""
        rng, dates, reach = np.random.default_rng(0), self._folder.dates(), familiarity.WINDOW // 2
        count = max(FAMILIARITY_PIXELS // len(dates), LEAST_FAMILIARITY_PIXELS)
        pixels = side * rng.choice(cells, count) + rng.integers(side, size=(count, 2))
        windows = [widened(shifted(whole((1, 1)), row, column), reach) for row, column in pixels.tolist()]
        patches = self._map([mosaic(date, windows) for date in dates], "familiarity", None)
        centres = _values(patches)[reach :: familiarity.WINDOW, reach]
        judged = centres[~np.isnan(centres)]
        return round(float(np.mean(judged >= familiarity.FAMILIAR)), 3) if len(judged) else None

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
