"""Where a raster lies on the Earth."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import rasterio
from rasterio import warp
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.errors import TransformError
from rasterio.rpc import RPC

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Shape, Window, extent
from feedhorn.errors import BadInput

GEOCENTRIC = "EPSG:4978"
WGS84 = CRS.from_epsg(4326)
KNOTS = 11  # the most control points along one side

Box = tuple[float, float, float, float]  # left, bottom, right, top


@dataclass(frozen=True)
class Georeference:
    """A map grid, control points or rational polynomials. The default is no georeference."""

    crs: CRS | None = None
    transform: rasterio.Affine | None = None
    gcps: tuple[GroundControlPoint, ...] = ()
    rpcs: RPC | None = None

    @classmethod
    def of(cls, dataset: rasterio.DatasetReader) -> Self:
        gcps, gcp_crs = dataset.gcps
        if dataset.transform.is_identity and not dataset.crs:
            return cls(gcp_crs, None, tuple(gcps), dataset.rpcs)
        return cls(dataset.crs, dataset.transform, (), dataset.rpcs)

    @classmethod
    def of_lattice(cls, rows: Array, columns: Array, x: Array, y: Array, crs: CRS = WGS84) -> Self:
        """Build control points from `x` and `y` at `rows` and `columns`. The first pixel's centre is 0.5."""
        down, across = (np.unique(np.linspace(0, size - 1, KNOTS).round().astype(int)) for size in x.shape)
        knots = [(i, j) for i in down for j in across if np.isfinite([x[i, j], y[i, j]]).all()]
        east = np.array([x[knot] for knot in knots], float)
        if crs.is_geographic:
            east = np.unwrap(east, period=360)  # across the antimeridian
        gcps = tuple(
            GroundControlPoint(float(rows[i]), float(columns[j]), float(easting), float(y[i, j]), 0, str(number))
            for number, ((i, j), easting) in enumerate(zip(knots, east, strict=True), 1)
        )
        return cls(crs, None, gcps) if gcps else cls()

    @classmethod
    def shared(cls, by_file: Mapping[str, Self]) -> Self:
        """Return the georeference that a scene's files have in common. Files that have none are ignored."""
        known = {name: georeference for name, georeference in by_file.items() if georeference != cls()}
        if len(grids := {georeference.transform: name for name, georeference in known.items()}) > 1:
            names = " and ".join(grids.values())
            raise BadInput(f"The bands lie in different places: compare {names}. Send those of one scene.")
        return next(iter(known.values()), cls())

    def nearly_equals(self, other: Georeference) -> bool:
        """Return whether two map grids differ only by rounding: half a pixel at the corner, and 0.1% in pixel size."""
        if not (self.transform and other.transform) or other.transform.is_degenerate or self.crs != other.crs:
            return False
        difference = np.subtract((~other.transform @ self.transform)[:6], (1, 0, 0, 0, 1, 0))
        return bool((np.abs(difference) <= (1e-3, 1e-3, 0.5) * 2).all())

    def coarsened(self, looks: Shape) -> Georeference:
        """Return the georeference after multilooking, where each new pixel covers `looks` rows and columns."""
        down, across = looks
        gcps = tuple(
            GroundControlPoint(point.row / down, point.col / across, point.x, point.y, point.z, point.id)
            for point in self.gcps
        )
        rpcs = self.rpcs and RPC(**self.rpcs.to_dict())
        if rpcs:  # RPC offsets count from the first pixel's centre
            rpcs.line_off, rpcs.line_scale = (rpcs.line_off + 0.5) / down - 0.5, rpcs.line_scale / down
            rpcs.samp_off, rpcs.samp_scale = (rpcs.samp_off + 0.5) / across - 0.5, rpcs.samp_scale / across
        return Georeference(
            self.crs, self.transform and self.transform @ rasterio.Affine.scale(across, down), gcps, rpcs
        )

    def starting_at(self, top: int, left: int) -> Georeference:
        """Return the georeference of a subset whose first pixel is at row `top` and column `left`."""
        gcps = tuple(
            GroundControlPoint(point.row - top, point.col - left, point.x, point.y, point.z, point.id)
            for point in self.gcps
        )
        rpcs = self.rpcs and RPC(**self.rpcs.to_dict())
        if rpcs:
            rpcs.line_off, rpcs.samp_off = rpcs.line_off - top, rpcs.samp_off - left
        return Georeference(
            self.crs, self.transform and self.transform @ rasterio.Affine.translation(left, top), gcps, rpcs
        )

    def window_of(self, box: Box) -> Window:
        """Return the window that a box in the raster's coordinates touches. Without a georeference, x is the column."""
        left, bottom, right, top = box
        corners = np.array([[left, right, right, left], [top, top, bottom, bottom]])
        if self != Georeference():
            corners = self.to_pixels(corners[0], corners[1], self.crs or WGS84)
        columns, rows = (
            slice(math.floor(low), math.ceil(high))
            for low, high in np.sort(corners.round(3).clip(-1e15, 1e15))[:, [0, -1]]
        )
        return rows, columns

    @property
    def _longitude(self) -> float | None:
        """The longitude of some point of a raster in degrees, which may exceed 180. It is None for a projected one."""
        if self.crs and not self.crs.is_geographic:
            return None
        if self.transform:
            return float(self.transform.c)
        return float(self.gcps[0].x) if self.gcps else self.rpcs and float(self.rpcs.long_off)

    def to_pixels(self, x: Array, y: Array, crs: CRS, shapes: Array | None = None) -> Array:
        """Return the columns and rows of points given in `crs`, counted from the raster's corner.

        `shapes` numbers the geometry that each point belongs to, in ascending order; by default all belong to one. A
        geometry stays in one piece across the antimeridian. Raises `TransformError` if the points cannot be
        transformed.
        """
        mapping = self.transform or list(self.gcps) or self.rpcs
        with _as_transform_error():
            x, y = np.array(warp.transform(crs, self.crs or WGS84, x, y))
            if (centre := self._longitude) is not None:
                x = _unwrapped(x, centre, x[:1] if shapes is None else x[np.searchsorted(shapes, shapes)])
            return np.array(rasterio.transform.rowcol(mapping, x, y, op=np.positive)[::-1], float)

    def profile(self) -> dict[str, Any]:
        """Return the keyword arguments with which `rasterio.open` writes this georeference."""
        crs = self.crs or (CRS() if self.gcps else None)
        return {"crs": crs, "transform": self.transform, "gcps": list(self.gcps) or None, "rpcs": self.rpcs}

    def pixel_areas(self, window: Window) -> Array | None:
        """Return each pixel's area in square metres, or None if the raster has no map grid on the Earth.

        A projection that keeps areas to within 1%, such as UTM, gives its nominal pixel size. Degrees, and projections
        such as Web Mercator, give the area on the ellipsoid.
        """
        if self.transform is None or not self.crs or not (self.crs.is_projected or self.crs.is_geographic):
            return None
        rows, columns = (np.linspace(axis.start, axis.stop - 1, 9) for axis in window)
        try:
            ground = self._ground_areas(*np.meshgrid(rows, columns, indexing="ij"))
        except TransformError:  # the grid lies outside its coordinate system
            return None
        if self.crs.is_projected:
            nominal = abs(self.transform.determinant) * self.crs.linear_units_factor[1] ** 2
            if np.allclose(ground, nominal, rtol=0.01, atol=0):
                return np.full(extent(window), nominal)
        down, across = (_interpolation(size, 9) for size in extent(window))
        return down @ ground @ across.T if np.isfinite(ground).all() else None

    def _ground_areas(self, rows: Array, columns: Array) -> Array:
        def corner(down: int, right: int) -> Array:
            x, y = rasterio.transform.xy(self.transform, rows.ravel() + down, columns.ravel() + right, offset="ul")
            with _as_transform_error():
                return np.column_stack(warp.transform(self.crs, GEOCENTRIC, x, y, np.zeros(rows.size)))

        diagonals = np.cross(corner(1, 1) - corner(0, 0), corner(1, 0) - corner(0, 1))
        areas: Array = np.linalg.norm(diagonals, axis=1).reshape(rows.shape) / 2
        return areas


@contextmanager
def _as_transform_error() -> Iterator[None]:
    """Raise GDAL's errors as `TransformError`, since rasterio has no public class by which to catch them."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise TransformError(str(error)) from error


def _unwrapped(longitudes: Array, centre: float, anchors: Array) -> Array:
    """Shift longitudes by whole turns, so that each anchor is nearest to `centre`, and each longitude to its anchor."""
    anchors = anchors - 360 * np.round((anchors - centre) / 360)
    shifted: Array = longitudes - 360 * np.round((longitudes - anchors) / 360)
    return shifted


def _interpolation(size: int, knots: int) -> Array:
    """Return the (size, knots) matrix that interpolates linearly between evenly spaced values."""
    weights: Array = np.maximum(1 - np.abs(np.linspace(0, knots - 1, size)[:, None] - np.arange(knots)), 0)
    return weights
