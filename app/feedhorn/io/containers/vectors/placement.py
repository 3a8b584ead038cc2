"""Where a layer's features lie on a scene, in columns and rows."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import TransformError

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Shape
from feedhorn.errors import BadInput
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.scenes.georeference import WGS84, Georeference

MIN_PIXEL_SPAN = 4  # coordinates that span less are taken for degrees, not pixels
MAX_PIXEL_COORDINATE = 1e8
MAX_HALVINGS = 12

Coordinates = Literal["map", "pixel"]
PIXEL_MARK = {"coordinates": "pixel"}  # the property of features that are in columns and rows


def stated_coordinates(layer: VectorLayer) -> Coordinates | None:
    return "pixel" if all(PIXEL_MARK.items() <= properties.items() for properties in layer.properties) else None


def in_pixels(layer: VectorLayer, shape: Shape, place: Georeference, coordinates: Coordinates | None) -> Array:
    """Return each feature's geometry in columns and rows of the scene, or None if it lies outside the scene.

    The possible coordinate systems are tried in turn, and the first that puts a feature on the scene is used. Call this
    through `run_in_helper`.
    """
    import shapely

    geometries = shapely.force_2d(layer.geometries())
    points, owners = shapely.get_coordinates(geometries, return_index=True)
    if not len(points):
        return np.full(len(geometries), None)
    is_placed = place != Georeference()
    are_pixels = coordinates == "pixel" if coordinates else _could_be_pixels(geometries, points, layer.crs, is_placed)
    if not (is_placed or are_pixels):
        raise BadInput(
            f"The scene has no georeference, so the map coordinates of {layer.name} cannot be placed on it. Send a "
            "georeferenced scene, or if the positions are columns and rows, say so with coordinates=pixel."
        )

    def interpretations() -> Iterator[Array]:
        if is_placed and coordinates != "pixel":
            for crs in [layer.crs] if layer.crs and layer.crs != WGS84 else [WGS84, place.crs]:
                if crs and not (crs.is_geographic and np.median(np.abs(points[:, 1])) > 90):
                    yield _transformed(points, owners, crs, place)
        if are_pixels:
            yield points * (1, -1 if np.median(points[:, 1]) < 0 else 1)  # QGIS gives rows as negative numbers

    for pixels in interpretations():
        is_lost = np.zeros(len(geometries), bool)
        is_lost[owners[~(np.abs(pixels) < MAX_PIXEL_COORDINATE).all(axis=1)]] = True
        placed = shapely.set_coordinates(np.where(is_lost, np.array(None), geometries), pixels[~is_lost[owners]])
        if (is_on_scene := shapely.intersects(shapely.box(0, 0, shape[1], shape[0]), placed)).any():
            placed[~is_on_scene] = None
            return np.asarray(placed)
    return np.full(len(geometries), None)


def _could_be_pixels(geometries: Array, points: Array, crs: CRS | None, is_placed: bool) -> bool:
    """Guess whether positions are pixels. Those in the range of degrees must be round, or several pixels apart."""
    import shapely

    if crs and (is_placed or np.median(points[:, 1]) >= 0):  # QGIS declares a system for its negative rows too
        return False
    if (np.abs(points) > (360, 90)).any(axis=1).mean() > 0.1:
        return True
    left, top, right, bottom = shapely.bounds(geometries).T
    is_round = not (points % 0.5).any() and np.ptp(points, axis=0).max() > MIN_PIXEL_SPAN
    return bool(is_round or np.nanmedian(np.maximum(right - left, bottom - top)) >= MIN_PIXEL_SPAN)


def _transformed(points: Array, owners: Array, crs: CRS, place: Georeference, halvings: int = MAX_HALVINGS) -> Array:
    """Transform points to columns and rows. One bad point fails a whole call, so bisection sets it to NaN."""
    try:
        return place.to_pixels(points[:, 0], points[:, 1], crs, owners).T
    except TransformError:
        if not halvings or len(points) == 1:
            return np.full(points.shape, np.nan)
        halves = zip(np.array_split(points, 2), np.array_split(owners, 2), strict=True)
        return np.concatenate([_transformed(*half, crs, place, halvings - 1) for half in halves])
