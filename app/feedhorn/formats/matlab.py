"""MATLAB's .mat files. Version 7.3 is HDF5, which crashes on some damaged files, so a helper process reads it."""

import asyncio
import io
import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from feedhorn.formats.apart import run_apart
from feedhorn.formats.files import MemoryFile
from feedhorn.formats.level_5 import read_level_5
from feedhorn.formats.raster import Choose, Request, check_numeric, reporting_damage
from feedhorn.radar.arrays import Array

HDF5_START = b"MATLAB 7.3"
MAX_CHUNK_VALUES = 2**24

Content = TypeVar("Content")


def read_matlab(file: MemoryFile, choose: Choose) -> dict[str, Array]:
    """`choose` may run in the helper, so it must pickle."""
    with reporting_damage(file.name):
        if file.content.startswith(HDF5_START):
            arrays = run_apart(_read_hdf5, file.content, choose)
        else:
            arrays = (read_level_5 if file.content.startswith(b"MATLAB") else _read_level_4)(file.content, choose)
    for values in arrays.values():
        check_numeric(values.dtype, file.name)
    return arrays


def read_matlab_picture(file: MemoryFile, request: Request) -> Array:
    [values] = read_matlab(file, partial(request.choose_picture, file.name)).values()
    return values


async def off_loop_if_apart(file: MemoryFile, read: Callable[[], Content]) -> Content:
    """An event loop can read any small file itself, but cannot wait for the helper."""
    return await asyncio.to_thread(read) if file.content.startswith(HDF5_START) else read()


def _read_level_4(content: bytes, choose: Choose) -> dict[str, Array]:
    from scipy.io import loadmat, whosmat  # for this level, SciPy's reader is plain Python

    names = choose({name: shape for name, shape, kind in whosmat(io.BytesIO(content)) if kind == "double"})
    loaded = loadmat(io.BytesIO(content), variable_names=names)
    return {name: loaded[name] for name in names}


def _read_hdf5(content: bytes, choose: Choose) -> dict[str, Array]:
    """HDF5 stores the axes reversed. Links, and data kept in other files, are not followed."""
    import h5py

    with h5py.File(io.BytesIO(content)) as root:
        items = {name: root[name] for name in root if isinstance(root.get(name, getlink=True), h5py.HardLink)}
        shapes = {
            name: item.shape[::-1]
            for name, item in items.items()
            if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual) and item.dtype.itemsize <= 16
            if "MATLAB_empty" not in item.attrs  # its values are its shape
        }
        return {name: _values(items[name]) for name in choose(shapes)}


def _values(dataset: Any) -> Array:
    if math.prod(dataset.chunks or ()) > MAX_CHUNK_VALUES:
        raise ValueError("its chunks are larger than any array that is read")
    values = np.asarray(dataset[()]).T
    return np.asarray(values["real"] + 1j * values["imag"] if values.dtype.names else values)
