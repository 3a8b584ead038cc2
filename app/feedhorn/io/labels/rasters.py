"""A raster of labels, read strip by strip on a scene's grid."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import rasterio
from rasterio import warp
from rasterio.enums import ColorInterp

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.tiles import Shape
from feedhorn.errors import BadInput, TooLarge, UnsupportedFormat
from feedhorn.io.containers import gdal
from feedhorn.io.containers.array_request import Shapes
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.matlab import read_matlab
from feedhorn.io.containers.npy import map_array
from feedhorn.io.containers.tiff import MAX_BLOCK_VALUES
from feedhorn.io.sources.files import File, in_memory, kind_of
from feedhorn.scenes.georeference import Georeference

MAX_MATLAB_BYTES = MAX_RESAMPLED_PIXELS = 2**31
STRIP_PIXELS = 2**22
RASTER_KINDS = ("npy", "MATLAB", "PNG", "TIFF")
GREY = 0x010101  # a grey level times this is its colour


@dataclass(frozen=True)
class LabelRaster:
    name: str
    shape: Shape
    read: Callable[[slice], Array]  # reads rows as (bands, rows, columns), masked where there is no data
    is_rgb: bool = False  # if so, each value is a colour, 0xRRGGBB
    palette: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    has_nodata: bool = True  # if not, a masked pixel only lies outside the raster

    def strips(self) -> Iterator[tuple[slice, Array, Array]]:
        """Yield each strip's rows, its values, and a mask of the valid ones. Invalid values are set to 0."""
        height, width = self.shape
        step = max(STRIP_PIXELS // width, 1)
        for top in range(0, height, step):
            bands = self.read(rows := slice(top, min(top + step, height)))
            values, is_data = np.ma.getdata(bands), ~np.ma.getmaskarray(bands).all(axis=0)
            if self.is_rgb:
                values = values[:1].astype(np.int32) << 16 | values[1:2].astype(np.int32) << 8 | values[2:]
            elif len(values) > 1 and not np.array_equal(values[1:], values[:-1], equal_nan=True):
                raise BadInput(f"{self.name} has bands that differ. Labels are one band of codes, or 8-bit colours.")
            if values.dtype.kind == "c" and values.imag.any():
                raise BadInput(f"{self.name} holds complex values. Labels are one band of class codes.")
            is_data &= np.isfinite(values[0])
            yield rows, np.where(is_data, values[0].real, 0), is_data

    def color_of(self, value: float) -> str | None:
        """Return the colour that a picture shows for a value, or None if it has no colours."""
        if self.is_rgb:
            return f"#{int(value):06x}"
        return "#" + bytes(self.palette[int(value)][:3]).hex() if value in self.palette else None


@contextmanager
def open_label_raster(
    file: File, shape: Shape, place: Georeference | None = None, variable: str | None = None
) -> Iterator[LabelRaster]:
    """Open a PNG, GeoTIFF, .npy or .mat of labels. One on a different map grid from `place` is resampled."""
    kind = kind_of(file)
    if kind in ("PNG", "TIFF"):
        with gdal.open_raster(file.fetch(), "PNG" if kind == "PNG" else "GTiff", file.name) as dataset:
            yield _on_grid(dataset, file, shape, place or Georeference())
        return
    if kind == "npy":
        array = map_array(file)
        _check_shape(file, array.shape, shape)
    elif kind == "MATLAB":
        content = in_memory(file, MAX_MATLAB_BYTES, "for labels. Save them in a file of their own.")
        [array] = read_matlab(content, partial(_choose, file.name, shape, variable)).values()
    else:
        raise UnsupportedFormat(f"{file.name} is not a PNG, a GeoTIFF, an npy or a .mat of class codes.")
    yield LabelRaster(file.name, shape, lambda rows: array[None, rows])


def read_mask(file: File, shape: Shape) -> Labels:
    """Read a raster of whole numbers from 0 to 255, unchanged except that nodata becomes 0."""
    mask = np.zeros(shape, np.uint8)
    with open_label_raster(file, shape) as raster:
        for rows, values, _ in raster.strips():
            if raster.is_rgb:
                values, tints = np.divmod(values, GREY)
                if tints.any():
                    raise BadInput(f"{file.name} is a colour picture. A mask is one band of class ids.")
            mask[rows] = values.clip(0, 255)
            if len(wrong := values[mask[rows] != values]):
                raise BadInput(f"{file.name} holds {wrong[0]}. A mask holds whole numbers from 0 to 255.")
    return mask


def _on_grid(dataset: rasterio.DatasetReader, file: File, shape: Shape, place: Georeference) -> LabelRaster:
    indexes, own = [1, 2, 3] if dataset.count >= 3 else [1], Georeference.of(dataset)
    is_rgb = dataset.count >= 3 and dataset.dtypes[0] == "uint8"
    palette = dataset.colormap(1) if dataset.colorinterp[0] == ColorInterp.palette else {}

    def read(rows: slice) -> Array:
        bands: Array = dataset.read(indexes, window=((rows.start, rows.stop), (0, shape[1])), masked=True)
        return bands

    def resample(rows: slice) -> Array:
        assert place.transform
        grid = place.transform @ rasterio.Affine.translation(0, rows.start)
        bands = np.full((len(indexes), rows.stop - rows.start, shape[1]), np.nan)
        with reporting_damage(file.name):
            source = rasterio.band(dataset, indexes)
            warp.reproject(source, bands, dst_transform=grid, dst_crs=place.crs, dst_nodata=np.nan)
        is_missing = ~np.isfinite(bands)
        bands[is_missing] = 0
        return np.ma.array(bands.astype(dataset.dtypes[0]), mask=is_missing)

    has_map_grids = own.crs and own.transform and place.crs and place.transform
    if not has_map_grids or (dataset.shape == shape and own.nearly_equals(place)):
        _check_shape(file, dataset.shape, shape)
        return LabelRaster(file.name, shape, read, is_rgb, palette)
    block_values = math.prod(dataset.block_shapes[0]) * dataset.count
    if block_values > MAX_BLOCK_VALUES or math.prod(dataset.shape) > max(MAX_RESAMPLED_PIXELS, math.prod(shape)):
        raise TooLarge(f"{file.name} or its blocks are too large to resample. Cut it to the scene, and save it tiled.")
    return LabelRaster(file.name, shape, resample, is_rgb, palette, has_nodata=dataset.nodata is not None)


def _choose(name: str, shape: Shape, variable: str | None, shapes: Shapes) -> list[str]:
    fitting = [key for key, found in shapes.items() if tuple(found) == shape]
    if not fitting:
        found = ", ".join(f"{key} {tuple(sizes)}" for key, sizes in list(shapes.items())[:10])
        raise BadInput(f"{name} holds {found or 'no array'}, and the scene is {shape}. Labels must be on its grid.")
    if len(chosen := [key for key in fitting if variable in (None, key)]) != 1:
        raise BadInput(f"{name} holds the label maps {', '.join(fitting[:10])}. Choose one with class_field=NAME.")
    return chosen


def _check_shape(file: File, found: tuple[int, ...], expected: Shape) -> None:
    if found != expected:
        raise BadInput(f"{file.name} has the shape {found} and the scene {expected}. Labels must be on its grid.")
