"""MATLAB's .mat files. SciPy and HDF5 both crash on some damaged ones, so only a helper process loads them."""

import io
from collections.abc import Mapping, Sequence

import numpy as np

from feedhorn.errors import BadInput
from feedhorn.formats.apart import run_apart
from feedhorn.formats.files import MemoryFile
from feedhorn.formats.raster import Request, check_numeric, reporting_damage
from feedhorn.radar.arrays import Array

NUMERIC = ("double", "single", "int", "uint")  # the starts of MATLAB's class names
MIN_SIDE = 16  # smaller arrays are taken for metadata


def read_matlab(file: MemoryFile, request: Request) -> Array:
    with reporting_damage(file.name):
        values = run_apart(_read_hdf5 if file.content.startswith(b"MATLAB 7.3") else _read_level_5, file, request)
    check_numeric(values.dtype, file.name)
    return values


def _read_level_5(file: MemoryFile, request: Request) -> Array:
    from scipy.io import loadmat, whosmat

    shapes = {name: shape for name, shape, kind in whosmat(io.BytesIO(file.content)) if kind.startswith(NUMERIC)}
    name = _choose(shapes, file, request)
    return np.asarray(loadmat(io.BytesIO(file.content), variable_names=[name])[name])


def _read_hdf5(file: MemoryFile, request: Request) -> Array:
    """HDF5 stores the axes reversed. Links, and data kept in other files, are not followed."""
    import h5py

    with h5py.File(io.BytesIO(file.content)) as root:
        items = {name: root[name] for name in root if isinstance(root.get(name, getlink=True), h5py.HardLink)}
        shapes = {
            name: item.shape[::-1]
            for name, item in items.items()
            if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual) and item.dtype.itemsize <= 16
        }
        item = items[_choose(shapes, file, request)]
        request.check_shape(item.chunks or item.shape, file.name)
        values = item[()].T
    return np.asarray(values["real"] + 1j * values["imag"] if values.dtype.names else values)


def _choose(shapes: Mapping[str, Sequence[int]], file: MemoryFile, request: Request) -> str:
    pictures = [name for name, shape in shapes.items() if sum(size >= MIN_SIDE for size in shape) >= 2]
    chosen = [name for name in pictures if request.variable in (None, name)]
    if len(chosen) != 1:
        raise BadInput(
            f"{file.name} holds the pictures {', '.join(pictures[:10])}. Choose one with variable=NAME."
            if pictures
            else f"{file.name} holds no numeric picture. Save the chip as a variable of its own, not in a struct."
        )
    request.check_shape(shapes[chosen[0]], file.name)
    return chosen[0]
