"""A label map as polygons."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio import features

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.tiles import Shape, blocks, whole
from feedhorn.core.workspace import Workspace
from feedhorn.errors import TooLarge
from feedhorn.io.containers import gdal
from feedhorn.io.containers.vectors.helper import run_in_helper
from feedhorn.io.containers.vectors.layer import MAX_FEATURES, MAX_VERTICES, VectorLayer
from feedhorn.io.containers.vectors.projection import on_map
from feedhorn.io.writers.features import write_layer
from feedhorn.io.writers.label_map import NODATA, LabelMap
from feedhorn.scenes.georeference import Georeference

NAME = "The map"
LAYER_NAME = "map"
MAX_EDGE_PIXELS = 256  # a longer edge gets further vertices, so that it bends with a change of projection
AREA_GRID_SIDE = 512
TOO_DETAILED = (
    f"The map has more than {MAX_FEATURES:,} polygons or {MAX_VERTICES:,} vertices. Merge small patches into their "
    "neighbours with min_pixels, take a part with bbox, or ask for geotiff."
)


def write_polygons(label_map: LabelMap, format_: str, min_pixels: int, workspace: Workspace) -> Path:
    """Write a polygon for each patch of a class. Patches under `min_pixels` are first merged into a neighbour."""
    raster, path = workspace.new_path(".tif").absolute(), workspace.new_path(f".{format_}").absolute()
    workspace.check_room(label_map.labels.size)
    _save(label_map.labels, raster)
    if min_pixels > 1:
        sieved = workspace.new_array(label_map.labels.shape, np.uint8, target := workspace.new_path().absolute())
        run_in_helper(NAME, _sieve, raster, target, min_pixels)
        _save(sieved, raster)
    workspace.threads.check()
    classes = {entry.id: {"class_id": entry.id, "code": entry.code, "name": entry.name} for entry in label_map.legend}
    run_in_helper(NAME, _write, raster, classes, label_map.georeference, format_, path)
    return path


def _save(labels: Labels, path: Path) -> None:
    """Save the labels as a TIFF, which GDAL reads row by row. It would copy an array whole."""
    height, width = labels.shape
    with gdal.environment(), rasterio.open(path, "w", "GTiff", width, height, 1, dtype="uint8") as dataset:
        for rows, columns in blocks(labels.shape, pixels=2**22):
            dataset.write(labels[rows, columns], 1, window=((rows.start, rows.stop), (columns.start, columns.stop)))


def _sieve(source: Path, target: Path, min_pixels: int) -> None:
    with rasterio.open(source) as speckled:
        band, size = rasterio.band(speckled, 1), min(min_pixels, math.prod(speckled.shape) - 1)
        features.sieve(band, max(size, 1), out=np.memmap(target, np.uint8, "r+", shape=speckled.shape), mask=band)


def _write(raster: Path, classes: dict[int, dict[str, Any]], place: Georeference, format_: str, path: Path) -> None:
    import shapely

    with rasterio.open(raster) as dataset:
        polygons, ids = _trace(dataset)
        pixels, pixel_areas = shapely.area(polygons), _pixel_areas(polygons, dataset.shape, place)
    areas = [None] * len(ids) if pixel_areas is None else (pixels * pixel_areas).round(2).tolist()
    properties = [
        classes[id_] | {"pixels": round(count), "area_m2": area}
        for id_, count, area in zip(ids, pixels.tolist(), areas, strict=True)
    ]
    placed, crs = on_map(shapely.segmentize(polygons, MAX_EDGE_PIXELS), place)
    if shapely.get_num_coordinates(placed).sum() > MAX_VERTICES:
        raise TooLarge(TOO_DETAILED)
    layer = VectorLayer(LAYER_NAME, list(range(1, len(ids) + 1)), properties, shapely.to_wkb(placed).tolist(), crs)
    write_layer(layer, format_, path, keeps_crs=False)


def _trace(dataset: rasterio.DatasetReader) -> tuple[Array, list[int]]:
    """Return the map's polygons in columns and rows, and their class ids."""
    from shapely.geometry import shape

    if _count_corners(dataset) > MAX_VERTICES:  # GDAL holds every polygon before it gives the first
        raise TooLarge(TOO_DETAILED)
    polygons, ids, band = [], [], rasterio.band(dataset, 1)
    for geometry, value in features.shapes(band, mask=band):
        polygons.append(shape(geometry))
        ids.append(int(value))
        if len(ids) > MAX_FEATURES:
            raise TooLarge(TOO_DETAILED)
    return np.array(polygons, object), ids


def _count_corners(dataset: rasterio.DatasetReader) -> int:
    """Count the convex corners of the map's patches, which is a lower bound on the polygons' vertices."""
    count = 0
    for rows, columns in blocks(dataset.shape, pixels=2**22):
        labels = dataset.read(1, window=((rows.start, rows.stop), (columns.start, columns.stop)))
        inner = labels[1:-1, 1:-1]
        ends_across = (inner != labels[1:-1, :-2]).astype(np.uint8) + (inner != labels[1:-1, 2:])
        ends_down = (inner != labels[:-2, 1:-1]).astype(np.uint8) + (inner != labels[2:, 1:-1])
        count += int((ends_across * ends_down * (inner != NODATA)).sum())
    return count


def _pixel_areas(polygons: Array, shape: Shape, place: Georeference) -> Array | None:
    """Return the area of a pixel at each polygon's centroid in square metres, or None without a map grid."""
    import shapely
    from scipy.ndimage import map_coordinates

    step = math.ceil(max(shape) / AREA_GRID_SIDE)
    grid = place.coarsened((step, step)).pixel_areas(whole((math.ceil(shape[0] / step), math.ceil(shape[1] / step))))
    if grid is None:
        return None
    centres = shapely.get_coordinates(shapely.centroid(polygons))[:, ::-1] / step - 0.5
    return np.asarray(map_coordinates(grid, centres.T, order=1, mode="nearest") / step**2)
