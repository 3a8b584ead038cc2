"""Labels drawn as GeoJSON features, in map or pixel coordinates.

rasterio reprojects and rasterizes; this module only flattens the geometries into arrays of vertices. shapely does that
about as fast, but refuses a whole feature for one stray ring of two points, and would add 10 MB to an install.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from rasterio import features
from rasterio.crs import CRS
from rasterio.errors import TransformError
from rasterio.transform import Affine

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.tiles import Shape
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.containers import gdal
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.sources.files import File, in_memory
from feedhorn.scenes.georeference import WGS84, Georeference

MAX_BYTES, MAX_FEATURES = 2**26, 200_000
MIN_PIXEL_SPAN = 4  # coordinates that span less are taken for degrees, not pixels
MAX_PIXEL_COORDINATE = 1e8
MIN_VERTICES = {"MultiPoint": 1, "LineString": 2, "Polygon": 4}

Coordinates = Literal["map", "pixel"]


@dataclass(frozen=True)
class _Geometry:
    """A polygon's rings, or one line, or some points."""

    feature: int  # the index of the feature that it belongs to
    kind: str
    paths: list[Array]


@dataclass(frozen=True)
class Drawing:
    name: str
    properties: list[dict[str, Any]]  # of each feature, by lower-case key
    geometries: list[_Geometry]
    crs: CRS | None

    @classmethod
    def read(cls, file: File) -> Self:
        content = in_memory(file, MAX_BYTES, "for GeoJSON. Simplify it, or send a raster.").content
        with reporting_damage(file.name), gdal.environment():
            document = json.loads(content)
            if document.get("type") not in ("FeatureCollection", "Feature"):
                raise BadInput(f"{file.name} is no GeoJSON FeatureCollection. Send one, with each feature's class.")
            items = [item for item in document.get("features", [document]) if item.get("geometry")]
            if len(items) > MAX_FEATURES:
                raise TooLarge(f"{file.name} has {len(items):,} features, above the limit of {MAX_FEATURES:,}.")
            properties = [
                {key.lower(): value for key, value in (item.get("properties") or {}).items()} for item in items
            ]
            geometries = [part for index, item in enumerate(items) for part in _flatten(index, item["geometry"])]
            if not geometries:
                raise BadInput(f"{file.name} has no feature with a geometry. Draw some regions.")
            return cls(file.name, properties, geometries, _crs(document.get("crs")))

    def burn(
        self, ids: Sequence[int], shape: Shape, georeference: Georeference, coordinates: Coordinates | None
    ) -> Labels:
        """Rasterize the features, each with its class id in `ids`. A pixel that two classes cover gets 0."""
        paths = [path for geometry in self.geometries for path in geometry.paths]
        pixels = self._in_pixels(np.concatenate(paths).T, shape, georeference, coordinates).T
        pixel_paths = iter(np.split(pixels, np.cumsum([len(path) for path in paths])))
        shapes = []
        for geometry in self.geometries:
            own_paths = [next(pixel_paths) for _ in geometry.paths]
            if all(np.abs(path).max() < MAX_PIXEL_COORDINATE for path in own_paths):  # false for NaN too
                lists = [path.tolist() for path in own_paths]
                mapping = {"type": geometry.kind, "coordinates": lists if geometry.kind == "Polygon" else lists[0]}
                shapes.append((mapping, ids[geometry.feature]))
        if not shapes:
            return np.zeros(shape, np.uint8)
        shapes.sort(key=lambda item: item[1])
        with reporting_damage(self.name), gdal.environment():
            highest, lowest = (  # the last shape drawn wins, so these differ where classes overlap
                features.rasterize(ordered, shape, transform=Affine.identity(), dtype=np.uint8)
                for ordered in (shapes, shapes[::-1])
            )
        return np.asarray(highest * (highest == lowest))

    def _in_pixels(
        self, points: Array, shape: Shape, georeference: Georeference, coordinates: Coordinates | None
    ) -> Array:
        """The points as columns and rows, under the first interpretation that puts them on the scene."""
        for pixels in self._interpretations(points, georeference, coordinates):
            low, high = np.fmin.reduce(pixels, axis=1), np.fmax.reduce(pixels, axis=1)
            if (high >= 0).all() and (low <= shape[::-1]).all():
                return pixels
        is_georeferenced = georeference != Georeference()
        raise BadInput(
            f"The features of {self.name}, from ({points[0].min():g}, {points[1].min():g}) to ({points[0].max():g}, "
            f"{points[1].max():g}), lie outside the scene, which has {'a' if is_georeferenced else 'no'} georeference. "
            "Give "
            + ("longitude and latitude, the scene's map coordinates, or " if is_georeferenced else "")
            + "columns and rows with coordinates=pixel."
        )

    def _interpretations(
        self, points: Array, georeference: Georeference, coordinates: Coordinates | None
    ) -> Iterator[Array]:
        """The points as columns and rows for each coordinate system that they may be in, the likeliest first."""
        is_georeferenced = georeference != Georeference()
        if is_georeferenced and coordinates != "pixel":
            candidates = [self.crs] if self.crs and self.crs != WGS84 else [WGS84, georeference.crs]
            for crs in candidates:
                if crs and not (crs.is_geographic and np.abs(points[1]).max() > 90):
                    try:
                        with gdal.environment():
                            pixels = georeference.to_pixels(points[0], points[1], crs)
                    except TransformError:  # the points lie outside this coordinate system
                        continue
                    yield pixels
        could_be_pixels = np.ptp(points, axis=1).max() > MIN_PIXEL_SPAN and not (is_georeferenced and self.crs)
        if coordinates == "pixel" or (coordinates is None and could_be_pixels):
            row_sign = -1 if np.median(points[1]) < 0 else 1  # QGIS gives rows as negative numbers
            yield points * [[1], [row_sign]]


def is_geojson(file: File) -> bool:
    return file.head().lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")


def _flatten(feature: int, geometry: dict[str, Any]) -> Iterator[_Geometry]:
    """Split any GeoJSON geometry into simple ones, leaving out those with too few vertices to draw."""
    if geometry["type"] == "GeometryCollection":
        for member in geometry["geometries"]:
            yield from _flatten(feature, member)
        return
    kind, nested = geometry["type"], geometry["coordinates"]
    pieces = {
        "Point": ("MultiPoint", [[[nested]]]),
        "MultiPoint": (kind, [[nested]]),
        "LineString": (kind, [[nested]]),
        "MultiLineString": ("LineString", [[line] for line in nested]),
        "Polygon": (kind, [nested]),
        "MultiPolygon": ("Polygon", nested),
    }
    kind, members = pieces[kind]
    if not nested:
        return
    for paths in members:
        closed = [[*path, path[0]] if kind == "Polygon" else path for path in paths]
        arrays = [np.asarray_chkfinite([(x, y) for x, y, *_ in path], float) for path in closed]
        if len(arrays[0]) >= MIN_VERTICES[kind]:
            yield _Geometry(feature, kind, arrays)


def _crs(member: dict[str, Any] | None) -> CRS | None:
    """The system that a `crs` member names. Only an EPSG code is accepted, since GDAL would follow a path or a URL."""
    name = str(member["properties"]["name"]) if member else ""
    if code := re.search(r"EPSG\D.*?(\d{4,6})$", name, re.IGNORECASE):
        return CRS.from_epsg(int(code[1]))
    if name and not name.endswith("CRS84"):
        raise BadInput(f"The coordinate system {name[:80]!r} is not an EPSG code. Save the features in EPSG:4326.")
    return WGS84 if name else None
