"""Assigns labels to each of several scenes: one vector layer or map for all, or a raster for each."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from rasterio.errors import TransformError

from feedhorn.errors import BadInput
from feedhorn.io.containers.tiff import open_tiff
from feedhorn.io.labels.rasters import RASTER_KINDS
from feedhorn.io.sources.files import File, kind_of
from feedhorn.scenes.scene import Scene


def count_rasters(labels: Sequence[File]) -> int:
    return sum(kind_of(file) in RASTER_KINDS for file in labels)


def labels_by_scene(scenes: Mapping[str, Scene], labels: Sequence[File]) -> list[Sequence[File]]:
    """Return each scene's label files. Rasters are paired by location, or failing that in the order sent."""
    if not count_rasters(labels) or len(scenes) == 1:
        return [labels] * len(scenes)
    if len(labels) == 1 and all(_centre_on(labels[0], scene) is not None for scene in scenes.values()):
        return [labels] * len(scenes)
    if len(labels) != len(scenes):
        raise BadInput(
            f"The input holds several scenes ({', '.join(list(scenes)[:5])}), {len(scenes)} in all, and "
            f"{len(labels)} label file(s). Send a raster for each scene in the same order, or one vector layer for all."
        )
    on_scene = [[file for file in labels if _lies_on(file, scene)] for scene in scenes.values()]
    if sorted(id(file) for found in on_scene for file in found) == sorted(map(id, labels)) and all(on_scene):
        return [*on_scene]
    return [[file] for file in labels]


def _lies_on(file: File, scene: Scene) -> bool:
    centre = _centre_on(file, scene)
    return centre is not None and 0 <= centre[0] <= scene.shape[1] and 0 <= centre[1] <= scene.shape[0]


def _centre_on(file: File, scene: Scene) -> tuple[float, float] | None:
    """Return the scene's column and row at the centre of a label raster, or None unless both have a map grid."""
    if kind_of(file) != "TIFF" or not (scene.georeference.crs and scene.georeference.transform):
        return None
    raster = open_tiff(file)
    if not (raster.georeference.crs and raster.georeference.transform):
        return None
    x, y = raster.georeference.transform @ (raster.shape[1] / 2, raster.shape[0] / 2)
    with suppress(TransformError):
        column, row = scene.georeference.to_pixels(np.array([x]), np.array([y]), raster.georeference.crs)[:, 0]
        return column, row
    return np.inf, np.inf
