"""Labels drawn as GeoJSON features, in map or pixel coordinates."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from rasterio import features
from rasterio._err import CPLE_BaseError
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
LEAST_SPAN = 4  # of pixel coordinates; less is taken for degrees

Coordinates = Literal["map", "pixel"]


@dataclass(frozen=True)
class _Figure:
    """A polygon's rings, or one line, or some points."""

    feature: int
    kind: str
    paths: list[Array]


@dataclass(frozen=True)
class Drawing:
    name: str
    properties: list[dict[str, Any]]  # of each feature, by lower-case key
    figures: list[_Figure]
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
            figures = [figure for index, item in enumerate(items) for figure in _figures(index, item["geometry"])]
            if not figures:
                raise BadInput(f"{file.name} has no feature with a geometry. Draw some regions.")
            return cls(file.name, properties, figures, _crs(document.get("crs")))

    def burn(self, ids: Sequence[int], shape: Shape, place: Georeference, coordinates: Coordinates | None) -> Labels:
        """Each feature's id where it covers a pixel's centre. Where two classes overlap, there is none."""
        paths = [path for figure in self.figures for path in figure.paths]
        pixels = self._in_pixels(np.concatenate(paths).T, shape, place, coordinates).T
        placed = iter(np.split(pixels, np.cumsum([len(path) for path in paths])))
        shapes = []
        for figure in self.figures:
            own = [next(placed) for _ in figure.paths]
            if all(np.abs(path).max() < 1e8 for path in own):  # false for NaN too
                lists = [path.tolist() for path in own]
                geometry = {"type": figure.kind, "coordinates": lists if figure.kind == "Polygon" else lists[0]}
                shapes.append((geometry, ids[figure.feature]))
        if not shapes:
            return np.zeros(shape, np.uint8)
        shapes.sort(key=lambda item: item[1])
        with reporting_damage(self.name), gdal.environment():
            highest, lowest = (
                features.rasterize(order, shape, transform=Affine.identity(), dtype=np.uint8)
                for order in (shapes, shapes[::-1])
            )
        return np.asarray(highest * (highest == lowest))

    def _in_pixels(self, points: Array, shape: Shape, place: Georeference, coordinates: Coordinates | None) -> Array:
        """By the first reading that puts them on the scene."""
        for pixels in self._readings(points, place, coordinates):
            low, high = np.fmin.reduce(pixels, axis=1), np.fmax.reduce(pixels, axis=1)
            if (high >= 0).all() and (low <= shape[::-1]).all():
                return pixels
        has_place = place != Georeference()
        raise BadInput(
            f"The features of {self.name}, from ({points[0].min():g}, {points[1].min():g}) to ({points[0].max():g}, "
            f"{points[1].max():g}), lie outside the scene, which has {'a' if has_place else 'no'} georeference. Give "
            + ("longitude and latitude, the scene's map coordinates, or " if has_place else "")
            + "columns and rows with coordinates=pixel."
        )

    def _readings(self, points: Array, place: Georeference, coordinates: Coordinates | None) -> Iterator[Array]:
        has_place = place != Georeference()
        if has_place and coordinates != "pixel":
            for crs in [self.crs] if self.crs and self.crs != WGS84 else [WGS84, place.crs]:
                if crs and not (crs.is_geographic and np.abs(points[1]).max() > 90):
                    try:
                        with gdal.environment():
                            pixels = place.to_pixels(points[0], points[1], crs)
                    except (CPLE_BaseError, TransformError, ValueError):  # they lie outside that system
                        continue
                    yield pixels
        could_be_pixels = np.ptp(points, axis=1).max() > LEAST_SPAN and not (has_place and self.crs)
        if coordinates == "pixel" or (coordinates is None and could_be_pixels):
            yield points * [[1], [-1 if np.median(points[1]) < 0 else 1]]  # QGIS counts rows downwards from 0


def is_geojson(file: File) -> bool:
    return file.head().lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")


def _figures(feature: int, geometry: dict[str, Any]) -> Iterator[_Figure]:
    if geometry["type"] == "GeometryCollection":
        for member in geometry["geometries"]:
            yield from _figures(feature, member)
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
    kind, figures = pieces[kind]
    for paths in figures if nested else ():
        closed = [[*path, path[0]] if kind == "Polygon" else path for path in paths]
        arrays = [np.asarray_chkfinite([(x, y) for x, y, *_ in path], float) for path in closed]
        if len(arrays[0]) >= {"MultiPoint": 1, "LineString": 2, "Polygon": 4}[kind]:
            yield _Figure(feature, kind, arrays)


def _crs(member: dict[str, Any] | None) -> CRS | None:
    """Only a code is taken from it: GDAL would follow a path or a URL."""
    name = str(member["properties"]["name"]) if member else ""
    if code := re.search(r"EPSG\D.*?(\d{4,6})$", name, re.IGNORECASE):
        return CRS.from_epsg(int(code[1]))
    if name and not name.endswith("CRS84"):
        raise BadInput(f"The coordinate system {name[:80]!r} is not an EPSG code. Save the features in EPSG:4326.")
    return WGS84 if name else None
