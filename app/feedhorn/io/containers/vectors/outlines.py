"""A layer's features as zones on a scene's grid. Call this module through `run_in_helper`."""

from contextlib import suppress

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import TransformError

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Shape
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.io.containers.vectors.placement import Coordinates, in_pixels
from feedhorn.radar.scenes.zonal import Outlines
from feedhorn.scenes.georeference import WGS84, Georeference

MAX_CROSSINGS = 2**28  # crossings of a polygon edge with a row of pixels
MAX_LINE_PIXELS = 4_000_000
LINE_STEP = 0.5  # pixels between the places at which a line is sampled


def outline(
    layer: VectorLayer, shape: Shape, place: Georeference, coordinates: Coordinates | None
) -> tuple[Outlines, CRS | None]:
    """Return the zones' outlines, and the layer's coordinate system: the declared one, or else the inferred one."""
    import shapely

    zones = in_pixels(layer, shape, place, coordinates)
    if shapely.is_missing(zones).all():
        raise BadInput(
            f"No feature of {layer.name} lies on the scene. Check their coordinate system, or if their positions are "
            "columns and rows, say so with coordinates=pixel."
        )
    crs = layer.crs or _implied_crs(layer, zones, place)
    is_invalid = ~shapely.is_valid(zones)
    zones[is_invalid] = shapely.make_valid(zones[is_invalid], method="structure")
    is_mixed = shapely.get_type_id(zones) == shapely.GeometryType.GEOMETRYCOLLECTION
    zones[is_mixed] = [shapely.union_all(zone) for zone in zones[is_mixed]]
    frame, clipped = shapely.box(0, 0, shape[1], shape[0]), zones.copy()
    overhangs = ~shapely.covers(frame, zones)
    clipped[overhangs] = shapely.intersection(zones[overhangs], frame)
    is_region = shapely.get_dimensions(zones) == 2
    if shapely.length(clipped[~is_region & ~shapely.is_missing(zones)]).sum() > MAX_LINE_PIXELS:
        raise TooLarge(f"The lines of {layer.name} are longer than {MAX_LINE_PIXELS:,} pixels. Send fewer at a time.")
    rings = _ring_edges(np.where(is_region, zones, np.array(None)))
    squares = _pixel_edges(np.where(is_region, np.array(None), clipped), shape)
    edges, owners = (np.concatenate(pair) for pair in zip(rings, squares, strict=True))
    outlines = Outlines(edges, owners, _anchors(clipped))
    if np.diff(outlines.row_spans(shape[0]), axis=0).sum() > MAX_CROSSINGS:
        raise TooLarge(f"The outlines of {layer.name} are too long for one request. Send fewer at a time.")
    return outlines, crs


def _ring_edges(regions: Array) -> tuple[Array, Array]:
    """Return the edges of the regions' rings as (x0, y0, x1, y1) with y0 <= y1, and the zone of each edge."""
    import shapely

    parts, zones = shapely.get_parts(regions, return_index=True)
    rings, polygons = shapely.get_rings(parts, return_index=True)
    points, ring_of = shapely.get_coordinates(rings, return_index=True)
    starts = np.flatnonzero(ring_of[:-1] == ring_of[1:])
    edges = np.hstack([points[starts], points[starts + 1]])
    is_rising = edges[:, 1] > edges[:, 3]
    edges[is_rising] = np.roll(edges[is_rising], 2, axis=1)
    return edges, zones[polygons[ring_of[starts]]]


def _pixel_edges(geometries: Array, shape: Shape) -> tuple[Array, Array]:
    """Return the left and right edges of the pixels that points and lines lie on, and the zone of each edge."""
    import shapely

    points, owners = shapely.get_coordinates(shapely.segmentize(geometries, LINE_STEP), return_index=True)
    pixels = np.column_stack([owners, points.clip(0, np.subtract(shape[::-1], 1))]).astype(np.intp)
    zones, columns, rows = np.unique(pixels, axis=0).T
    sides = [np.column_stack([x, rows, x, rows + 1]) for x in (columns, columns + 1)]
    return np.concatenate(sides, dtype=float), np.tile(zones, 2)


def _anchors(zones: Array) -> Array:
    """Return the column and row of a pixel inside each zone, or -1 for a zone without area."""
    import shapely

    anchors, has_area = np.full((len(zones), 2), -1), shapely.area(zones) > 0
    inside = shapely.get_coordinates(shapely.point_on_surface(zones[has_area]))
    anchors[has_area] = (np.ceil(inside) - 1).clip(0)
    return anchors


def _implied_crs(layer: VectorLayer, zones: Array, place: Georeference) -> CRS | None:
    """Infer the coordinate system that put a vertex where it lies in `zones`. Return None for pixel coordinates."""
    import shapely

    if place == Georeference():
        return None
    index = int(shapely.is_geometry(zones).argmax())
    vertex = shapely.get_coordinates(shapely.from_wkb(layer.wkb[index], on_invalid="fix"))[:1]
    placed = shapely.get_coordinates(zones[index])[0]
    for crs in filter(None, [WGS84, place.crs]):
        with suppress(TransformError):
            if np.allclose(place.to_pixels(vertex[:, 0], vertex[:, 1], crs)[:, 0], placed):
                return crs
    return None
