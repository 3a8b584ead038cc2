"""GeoJSON, as a layer.

`json` parses it rather than GDAL, which fetches the URL in a `crs` member, and which forces a property into one type,
so that long codes are rounded.
"""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS

from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.containers.vectors.layer import MAX_FEATURES, MAX_VERTICES, VectorLayer, check_size
from feedhorn.io.sources.files import File
from feedhorn.scenes.georeference import WGS84

MAX_BYTES = 2**26
MAX_OBJECTS = 5 * MAX_FEATURES


def is_geojson(file: File) -> bool:
    return file.head().lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")


def read_geojson(name: str, path: Path) -> VectorLayer:
    content = path.read_bytes()
    check_size(name, vertices=content.count(b"["))
    if content.count(b"{") > MAX_OBJECTS or content.count(b",") > 3 * MAX_VERTICES:
        raise TooLarge(f"{name} is too large for a layer of at most {MAX_FEATURES:,} features. Cut it to the scene.")
    document = json.loads(content)
    if document.get("type") not in ("FeatureCollection", "Feature"):
        raise BadInput(f"{name} is not a GeoJSON FeatureCollection. Send one, with each feature's properties.")
    features = document.get("features", [document])
    check_size(name, features=len(features))
    geometries = [to_shapely(feature["geometry"]) if feature.get("geometry") else None for feature in features]
    return VectorLayer(
        name,
        [feature.get("id") for feature in features],
        [dict(feature.get("properties") or {}) for feature in features],
        [geometry.wkb if geometry else None for geometry in geometries],
        _crs(document.get("crs")),
    )


def to_shapely(member: dict[str, Any]) -> Any:
    """Build a shapely geometry, closing its rings and dropping parts that have too few vertices to draw."""
    import shapely

    def polygon(rings: list[Any]) -> Any:
        if not rings or len(rings[0]) < 3:
            return shapely.Polygon()
        return shapely.Polygon(_path(rings[0]), [_path(ring) for ring in rings[1:] if len(ring) >= 3])

    def line(path: list[Any]) -> Any:
        return shapely.LineString(_path(path) if len(path) >= 2 else None)

    match member["type"], member.get("coordinates") or []:
        case "GeometryCollection", _:
            return shapely.GeometryCollection([to_shapely(part) for part in member["geometries"]])
        case _, []:
            return shapely.GeometryCollection()
        case "Point", position:
            return shapely.points(_path([position])[0])
        case "MultiPoint", positions:
            return shapely.multipoints(_path(positions))
        case "LineString", path:
            return line(path)
        case "MultiLineString", paths:
            return shapely.MultiLineString(list(filter(None, map(line, paths))))
        case "Polygon", rings:
            return polygon(rings)
        case "MultiPolygon", polygons:
            return shapely.MultiPolygon(list(filter(None, map(polygon, polygons))))
    raise ValueError(f"a geometry has the type {member['type']!r:.40}")


def _path(positions: list[Any]) -> Any:
    """Return positions as an array of vertices, with heights only if every position has one."""
    size = 3 if all(len(position) > 2 and position[2] is not None for position in positions) else 2
    return np.asarray_chkfinite([position[:size] for position in positions], float)


def _crs(member: dict[str, Any] | None) -> CRS | None:
    """Return the coordinate system that a `crs` member names by EPSG code, or a compound one's horizontal part."""
    if not member:
        return None
    name = str(member["properties"].get("name") or member["properties"])[:200]
    if code := re.search(r"EPSG\D.*?(\d{4,6})($|[+,&])", name, re.IGNORECASE):
        return CRS.from_epsg(int(code[1]))
    if not name.endswith(("CRS84", "CRS84h")):
        raise BadInput(f"The coordinate system {name[:80]!r} is not an EPSG code. Save the features in EPSG:4326.")
    return WGS84
