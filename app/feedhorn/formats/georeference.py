"""Where a raster lies on the Earth."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import rasterio
from rasterio import warp
from rasterio._err import CPLE_BaseError
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.rpc import RPC

from feedhorn.radar.arrays import Array
from feedhorn.radar.tiles import Window, extent

GEOCENTRIC = "EPSG:4978"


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
