"""Where a raster lies on the Earth."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import rasterio
from rasterio import warp
from rasterio._err import CPLE_BaseError
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Shape, Window, extent
from feedhorn.errors import BadInput

GEOCENTRIC = "EPSG:4978"
WGS84 = CRS.from_epsg(4326)
KNOTS = 11  # control points along a side, at most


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
        """`x` and `y` are known at these `rows` and `columns`, where the first pixel's centre is at 0.5."""
        down, across = (np.unique(np.linspace(0, size - 1, KNOTS).round().astype(int)) for size in x.shape)
        knots = [(i, j) for i in down for j in across if np.isfinite([x[i, j], y[i, j]]).all()]
        east = np.array([x[knot] for knot in knots], float)
        if crs.is_geographic:
            east = np.unwrap(east, period=360)  # across the antimeridian
        gcps = tuple(
            GroundControlPoint(float(rows[i]), float(columns[j]), float(at), float(y[i, j]), 0, str(number))
            for number, ((i, j), at) in enumerate(zip(knots, east, strict=True), 1)
        )
        return cls(crs, None, gcps) if gcps else cls()

    @classmethod
    def shared(cls, by_file: Mapping[str, Self]) -> Self:
        """That of a scene's files. Some may have none."""
        known = {name: place for name, place in by_file.items() if place != cls()}
        if len(grids := {place.transform: name for name, place in known.items()}) > 1:
            names = " and ".join(grids.values())
            raise BadInput(f"The bands lie in different places: compare {names}. Send those of one scene.")
        return next(iter(known.values()), cls())

    def coarsened(self, looks: Shape) -> "Georeference":
        """For pixels that are each so many rows and columns."""
        down, across = looks
        gcps = tuple(GroundControlPoint(at.row / down, at.col / across, at.x, at.y, at.z, at.id) for at in self.gcps)
        rpcs = self.rpcs and RPC(**self.rpcs.to_dict())
        if rpcs:  # these count from the first pixel's centre
            rpcs.line_off, rpcs.line_scale = (rpcs.line_off + 0.5) / down - 0.5, rpcs.line_scale / down
            rpcs.samp_off, rpcs.samp_scale = (rpcs.samp_off + 0.5) / across - 0.5, rpcs.samp_scale / across
        return Georeference(
            self.crs, self.transform and self.transform @ rasterio.Affine.scale(across, down), gcps, rpcs
        )

    def to_pixels(self, x: Array, y: Array, crs: CRS) -> Array:
        """Columns and rows of places given in `crs`, counted from the raster's corner."""
        x, y = warp.transform(crs, self.crs or WGS84, x, y)
        mapping = self.transform or list(self.gcps) or self.rpcs
        return np.array(rasterio.transform.rowcol(mapping, x, y, op=np.positive)[::-1], float)

    def profile(self) -> dict[str, Any]:
        """Arguments with which `rasterio.open` writes it."""
        crs = self.crs or (CRS() if self.gcps else None)
        return {"crs": crs, "transform": self.transform, "gcps": list(self.gcps) or None, "rpcs": self.rpcs}

    def pixel_areas(self, window: Window) -> Array | None:
        """Square metres of each pixel, or None without a map grid on the Earth.

        A projection that is true to 1%, such as UTM, gives its own pixel size. Degrees and projections such as
        Web Mercator give the area on the ellipsoid.
        """
        if self.transform is None or not self.crs or not (self.crs.is_projected or self.crs.is_geographic):
            return None
        rows, columns = (np.linspace(axis.start, axis.stop - 1, 9) for axis in window)
        try:
            ground = self._ground_areas(*np.meshgrid(rows, columns, indexing="ij"))
        except CPLE_BaseError:  # the grid lies outside its coordinate system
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
            return np.transpose(warp.transform(self.crs, GEOCENTRIC, x, y, np.zeros(rows.size)))

        diagonals = np.cross(corner(1, 1) - corner(0, 0), corner(1, 0) - corner(0, 1))
        areas: Array = np.linalg.norm(diagonals, axis=1).reshape(rows.shape) / 2
        return areas


def _interpolation(size: int, knots: int) -> Array:
    """The (size, knots) matrix that interpolates linearly between evenly spaced values."""
    weights: Array = np.maximum(1 - np.abs(np.linspace(0, knots - 1, size)[:, None] - np.arange(knots)), 0)
    return weights
