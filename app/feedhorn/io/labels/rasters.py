"""Reference labels as a raster."""

import math
from functools import partial

import numpy as np
import rasterio
from rasterio import warp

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


def read_labels(file: File, shape: Shape, place: Georeference | None = None, variable: str | None = None) -> Labels:
    """Class ids from 1 to 255 on a scene's grid, with 0 for unlabelled, from a PNG, a GeoTIFF, an npy or a .mat."""
    kind = kind_of(file)
    if kind == "npy":
        labels = map_array(file)
        _check_shape(file, labels.shape, shape)
    elif kind == "MATLAB":
        content = in_memory(file, MAX_MATLAB_BYTES, "for labels. Save them in a file of their own.")
        [labels] = read_matlab(content, partial(_choose, file.name, shape, variable)).values()
    elif kind in ("PNG", "TIFF"):
        with gdal.open_raster(file.fetch(), "PNG" if kind == "PNG" else "GTiff", file.name) as dataset:
            bands = _on_grid(dataset, file, shape, place or Georeference())
        if len(bands) > 1 and (bands != bands[0]).any():
            raise BadInput(f"{file.name} is a colour picture. Labels are one band of class ids.")
        labels = bands[0]
    else:
        raise UnsupportedFormat(f"{file.name} is not a PNG, a GeoTIFF, an npy or a .mat of class ids.")
    ids: Labels = np.nan_to_num(labels.real).clip(0, 255).astype(np.uint8, order="C")
    if len(wrong := labels[(ids != labels) & ~np.isnan(labels)]):
        raise BadInput(f"{file.name} holds {wrong[0]}. Class ids are whole numbers from 1 to 255, and 0 is unlabelled.")
    return ids


def _on_grid(dataset: rasterio.DatasetReader, file: File, shape: Shape, place: Georeference) -> Array:
    """A raster on another map grid than the scene's is resampled."""
    indexes, own = [1, 2, 3] if dataset.count >= 3 else [1], Georeference.of(dataset)
    if not (own.crs and own.transform and place.crs and place.transform):
        _check_shape(file, dataset.shape, shape)
        return np.asarray(dataset.read(indexes, masked=True).filled(0))
    block_values = math.prod(dataset.block_shapes[0]) * dataset.count
    if block_values > MAX_BLOCK_VALUES or math.prod(dataset.shape) > max(MAX_RESAMPLED_PIXELS, math.prod(shape)):
        raise TooLarge(f"{file.name} or its blocks are too large to resample. Cut it to the scene, and save it tiled.")
    with reporting_damage(file.name):
        bands = np.zeros((len(indexes), *shape), dataset.dtypes[0])
        source = rasterio.band(dataset, indexes)
        warp.reproject(
            source, bands, dst_transform=place.transform, dst_crs=place.crs, dst_nodata=0, init_dest_nodata=False
        )
    return bands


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
