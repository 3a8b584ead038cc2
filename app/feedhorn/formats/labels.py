"""Reference labels for training and evaluation."""

from pathlib import Path

import numpy as np

from feedhorn.errors import BadInput, UnsupportedFormat
from feedhorn.formats import gdal
from feedhorn.formats.files import LocalFile, kind_of
from feedhorn.formats.npy import map_array
from feedhorn.radar.arrays import Labels
from feedhorn.radar.tiles import Shape


def read_labels(path: Path, shape: Shape) -> Labels:
    """Class ids from 1 to 255 on a scene's grid, with 0 for unlabelled, from a PNG, a GeoTIFF or an npy."""
    file = LocalFile(path.name, path)
    kind = kind_of(file)
    if kind == "npy":
        labels = map_array(file)
        _check_shape(path, labels.shape, shape)
    elif kind in ("PNG", "TIFF"):
        with gdal.open_raster(path, "PNG" if kind == "PNG" else "GTiff", path.name) as dataset:
            _check_shape(path, dataset.shape, shape)
            bands = dataset.read([1, 2, 3] if dataset.count >= 3 else [1], masked=True).filled(0)
        if len(bands) > 1 and (bands != bands[0]).any():
            raise BadInput(f"{path.name} is a colour picture. Labels are one band of class ids.")
        labels = bands[0]
    else:
        raise UnsupportedFormat(f"{path.name} is not a PNG, a GeoTIFF or an npy array of class ids.")
    ids: Labels = np.nan_to_num(labels.real).clip(0, 255).astype(np.uint8)
    if len(wrong := labels[(ids != labels) & ~np.isnan(labels)]):
        raise BadInput(f"{path.name} holds {wrong[0]}. Class ids are whole numbers from 1 to 255, and 0 is unlabelled.")
    return ids


def _check_shape(path: Path, found: tuple[int, ...], expected: Shape) -> None:
    if found != expected:
        raise BadInput(f"{path.name} has the shape {found} and the scene {expected}. Labels must be on its grid.")
