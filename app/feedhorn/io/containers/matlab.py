"""MATLAB's .mat files. Version 7.3 is HDF5, with the axes reversed."""

import io
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from feedhorn.core.arrays import Array
from feedhorn.core.workspace import Workspace
from feedhorn.io.containers.array_request import ArrayRequest, Choose, Shapes
from feedhorn.io.containers.damage import check_numeric, reporting_damage
from feedhorn.io.containers.hdf5 import Hdf5, plain_datasets, values_of
from feedhorn.io.containers.isolation import run_isolated
from feedhorn.io.containers.mat4 import read_mat4
from feedhorn.io.containers.mat5 import read_mat5
from feedhorn.io.sources.files import File, MemoryFile

HDF5_START = b"MATLAB 7.3"


def read_matlab(file: MemoryFile, choose: Choose) -> dict[str, Array]:
    """The variables that `choose` names. It must pickle, since version 7.3 is read in a helper process."""
    with reporting_damage(file.name):
        if file.content.startswith(HDF5_START):
            arrays = run_isolated(_read_hdf5, file.content, choose)
        else:
            arrays = _reader(file)(file.content, choose)
    for values in arrays.values():
        check_numeric(values.dtype, file.name)
    return arrays


def map_matlab(file: File, choose: Choose, workspace: Workspace) -> dict[str, Array]:
    """Like `read_matlab` for a large file: the arrays are memory-mapped."""
    if file.head().startswith(HDF5_START):
        stored = Hdf5(file.name, file.fetch())
        return {name: stored.decode(name, workspace).T for name in choose(_hdf5_shapes(stored))}
    path = file.fetch()

    def store(name: str, size: int, dtype: DTypeLike, fill: Callable[[Array], None]) -> Array:
        return workspace.decoded(path, name, lambda target: fill(workspace.new_npy(target, (size,), dtype)))

    with reporting_damage(file.name):
        return _reader(file)(np.memmap(path, mode="r").data, choose, store, workspace.threads.map)


def matlab_shapes(file: File) -> Shapes:
    """Those of a large file's numeric variables."""
    if file.head().startswith(HDF5_START):
        return _hdf5_shapes(Hdf5(file.name, file.fetch()))
    found: dict[str, Sequence[int]] = {}

    def choose_none(shapes: Shapes) -> list[str]:
        found.update(shapes)
        return []

    with reporting_damage(file.name):
        _reader(file)(np.memmap(file.fetch(), mode="r").data, choose_none)
    return found


def read_matlab_picture(file: MemoryFile, request: ArrayRequest) -> Array:
    [values] = read_matlab(file, partial(request.choose_picture, file.name)).values()
    return values


def _hdf5_shapes(stored: Hdf5) -> Shapes:
    return {key: item.shape[::-1] for key, item in stored.datasets.items() if "/" not in key and item.is_numeric}


def _reader(file: File | MemoryFile) -> Callable[..., dict[str, Array]]:
    return read_mat5 if file.head().startswith(b"MATLAB") else read_mat4


def _read_hdf5(content: bytes, choose: Choose) -> dict[str, Array]:
    import h5py

    with h5py.File(io.BytesIO(content)) as root:
        items = {name: item for name, item in plain_datasets(root) if "/" not in name and item.dtype.itemsize <= 16}
        return {name: values_of(items[name]).T for name in choose({key: items[key].shape[::-1] for key in items})}
