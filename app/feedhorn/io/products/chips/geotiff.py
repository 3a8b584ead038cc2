"""Reads a chip from a TIFF, with the pixel size that its georeference states."""

import math

from rasterio.io import DatasetReader

from feedhorn.core.arrays import Array
from feedhorn.io.containers.array_request import ArrayRequest
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.gdal import open_content
from feedhorn.io.containers.pictures import read_bands
from feedhorn.io.sources.files import MemoryFile
from feedhorn.radar.chips.pixel_size import PixelSize, stated_size

EARTH_RADIUS = 6_371_000  # metres


def read_geotiff(file: MemoryFile, request: ArrayRequest) -> tuple[Array, PixelSize | None]:
    with reporting_damage(file.name), open_content(file, "GTiff") as dataset:
        return read_bands(dataset, file.name, request), _pixel_size(dataset)


def _pixel_size(dataset: DatasetReader) -> PixelSize | None:
    """Return the pixel size in metres on the ground, or None if there is no coordinate system to give the unit."""
    transform = dataset.transform
    if transform.is_identity or not (crs := dataset.crs):
        return None
    east = north = crs.units_factor[1]  # a unit in metres, or in radians
    if crs.is_geographic:
        east, north = EARTH_RADIUS * east * math.cos(transform.f * north), EARTH_RADIUS * north
    elif crs.to_dict().get("proj") == "merc":  # Mercator's metres are true only at the equator
        east = north = north / math.cosh(transform.f * north / EARTH_RADIUS)
    steps = (transform.b, transform.e), (transform.a, transform.d)
    return stated_size([math.hypot(east * x, north * y) for x, y in steps])
