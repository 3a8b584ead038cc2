"""Converts a stored scene's regions to a vector layer, and back."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.core.tiles import Shape
from feedhorn.errors import BadInput
from feedhorn.io.containers.vectors.geojson import to_shapely
from feedhorn.io.containers.vectors.helper import run_in_helper
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.io.containers.vectors.placement import PIXEL_MARK, Coordinates, in_pixels
from feedhorn.io.containers.vectors.projection import on_map
from feedhorn.io.labels.burning import simple_parts
from feedhorn.io.labels.definitions import ClassDefinition
from feedhorn.io.labels.regions import PARSED_BYTES, Regions
from feedhorn.io.sources.files import File
from feedhorn.scenes.georeference import Georeference

NAME = "the scene's regions"
DECIMALS = 3  # pixel coordinates are rounded to this many decimals
INSET = 10**-DECIMALS  # from the scene's far edges, which belong to no pixel


def read_stored(file: File, shape: Shape) -> tuple[VectorLayer, dict[int, ClassDefinition]]:
    """Read a scene's stored regions as a layer in pixels, with the class of each."""
    need("regions", PARSED_BYTES * file.size, is_rough=True)
    layer = run_in_helper(NAME, _pixel_layer, file.fetch().absolute(), shape)
    if not layer.wkb:
        raise BadInput("The scene has no regions yet. Draw some, or load a vector file.")
    classes = (
        ClassDefinition(own.get("class_id", own["class"]), own["class"], own["color"]) for own in layer.properties
    )
    return layer, dict(enumerate(classes))


def _pixel_layer(path: Path, shape: Shape) -> VectorLayer:
    """Read the regions in a file, with brush strokes as polygons, and clip them to the scene."""
    import shapely

    regions = Regions.parse(path.read_bytes())
    if not regions.features:
        return VectorLayer(NAME, [], [], [], None)
    shapes = np.array([to_shapely(dict(region.geometry)) for region in regions.features], object)
    radii = np.array([region.properties.radius or 0 for region in regions.features])
    shapes[radii > 0] = shapely.buffer(shapes[radii > 0], radii[radii > 0])
    frame = shapely.box(0, 0, shape[1] - INSET, shape[0] - INSET)
    left, top, right, bottom = shapely.bounds(shapes).T
    overhangs = (np.minimum(left, top) < 0) | (right > shape[1]) | (bottom > shape[0])
    cut = shapely.intersection(shapely.make_valid(shapes[overhangs], method="structure"), frame)
    shapes[overhangs] = np.where(shapely.is_empty(cut), shapes[overhangs], cut)
    by_name = {name: _properties(entry) for name, entry in regions.definitions().items()}
    properties = [by_name[region.properties.class_name] for region in regions.features]
    return VectorLayer(NAME, [None] * len(shapes), properties, shapely.to_wkb(shapes).tolist(), None)


def _properties(entry: ClassDefinition) -> dict[str, Any]:
    """Return the properties from which `fit` reads a feature's class."""
    code = {} if entry.code == entry.name else {"class_id": entry.code}
    return {"class": entry.name, **code, "color": entry.color, **PIXEL_MARK}


def map_layer(layer: VectorLayer, place: Georeference) -> VectorLayer:
    """Convert regions to the scene's coordinate system, or without one to pixels with negative rows, as in QGIS.

    Call this through `run_in_helper`.
    """
    import shapely

    layer = replace(layer, name="regions")
    pixels = layer.geometries()
    shapes, crs = on_map(pixels, place)
    if not crs:
        return replace(layer, wkb=shapely.to_wkb(shapely.transform(pixels, lambda points: points * (1, -1))).tolist())
    properties = [{key: value for key, value in own.items() if key not in PIXEL_MARK} for own in layer.properties]
    return replace(layer, properties=properties, wkb=shapely.to_wkb(shapes).tolist(), crs=crs)


def pixel_geometries(
    layer: VectorLayer, shape: Shape, place: Georeference, coordinates: Coordinates | None
) -> Mapping[int, list[dict[str, Any]]]:
    """Return the GeoJSON geometries, in pixels, of each feature that lies on the scene, by the feature's index.

    A collection is split into its members. Call this through `run_in_helper`.
    """
    import shapely

    shapes = shapely.transform(in_pixels(layer, shape, place, coordinates), lambda points: points.round(DECIMALS))

    def pieces(index: int) -> Array:
        is_mixed = shapely.get_type_id(shapes[index]) == shapely.GeometryType.GEOMETRYCOLLECTION
        return simple_parts(shapes[[index]])[0] if is_mixed else shapes[[index]]

    on_scene = np.flatnonzero(shapely.is_geometry(shapes)).tolist()
    return {index: list(map(json.loads, shapely.to_geojson(pieces(index)))) for index in on_scene}
