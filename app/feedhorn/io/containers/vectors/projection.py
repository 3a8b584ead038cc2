"""Moves geometries from a scene's pixels onto the map, and from there into longitude and latitude."""

from dataclasses import replace

import numpy as np
import rasterio
from rasterio import warp
from rasterio.crs import CRS

from feedhorn.core.arrays import Array
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.scenes.georeference import WGS84, Georeference

DEGREE_DECIMALS = 9


def on_map(geometries: Array, place: Georeference) -> tuple[Array, CRS | None]:
    """Transform geometries from pixels to the scene's coordinate system. Without one, they stay in pixels."""
    import shapely

    def locate(points: Array) -> Array:
        columns, rows = points.T
        if place.transform:
            return np.column_stack(place.transform @ (columns, rows))
        return np.column_stack(rasterio.transform.xy(list(place.gcps) or place.rpcs, rows, columns, offset="ul"))

    if not (place.transform or place.gcps or place.rpcs) or not len(geometries):
        return geometries, place.crs
    crs = place.crs if place.transform or place.gcps else WGS84
    return shapely.transform(geometries, locate), crs if crs and (crs.is_projected or crs.is_geographic) else None


def in_degrees(layer: VectorLayer) -> VectorLayer:
    """Convert a layer as RFC 7946 asks: to WGS 84, cut at the antimeridian, with outer rings anticlockwise."""
    import shapely

    geometries = layer.geometries()
    points, owners = shapely.get_coordinates(geometries, return_index=True)
    if layer.crs and len(points):
        x, y = np.array(warp.transform(layer.crs, WGS84, *points.T))
        x -= 360 * np.round(x / 360)
        # unwrap each geometry around its first vertex
        x -= 360 * np.round((x - x[np.searchsorted(owners, owners)]) / 360)
        geometries = shapely.set_coordinates(geometries, np.column_stack([x, y]).round(DEGREE_DECIMALS))
        for index in np.unique(owners[np.abs(x) > 180]):
            geometries[index] = _cut(geometries[index])
    return replace(layer, wkb=shapely.to_wkb(shapely.orient_polygons(geometries)).tolist(), crs=layer.crs and WGS84)


def _cut(geometry: object) -> object:
    """Split a geometry at the antimeridian."""
    import shapely
    from shapely.affinity import translate

    valid, world = shapely.make_valid(geometry), shapely.box(-180, -90, 180, 90)
    parts = shapely.get_parts([translate(valid, turn).intersection(world) for turn in (-360, 0, 360)])
    return shapely.union_all(parts[shapely.get_dimensions(parts) == shapely.get_dimensions(geometry)])
