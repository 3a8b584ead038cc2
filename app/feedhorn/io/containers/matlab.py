"""MATLAB's .mat files. Version 7.3 is HDF5, with the axes reversed."""

import io
import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.core.workspace import Workspace
from feedhorn.io.containers.array_request import ArrayRequest, Choose, Shapes
from feedhorn.io.containers.damage import check_numeric, reporting_damage
from feedhorn.io.containers.hdf5 import Hdf5, plain_datasets, values_of
from feedhorn.io.containers.isolation import run_isolated
from feedhorn.io.containers.mat4 import read_mat4
from feedhorn.io.containers.mat5 import read_mat5
from feedhorn.io.sources.files import File, MemoryFile

HDF5_START = b"MATLAB 7.3"
VALUE_BYTES = 16  # assume complex doubles, since a variable's type is not known when it is chosen
UNCLAIMED_VALUES = 2**22  # this many values are read from HDF5 without first claiming memory
HDF5_COPIES = 3  # how many copies of an array exist while it passes from the helper process to this one


def read_matlab(file: MemoryFile, choose: Choose) -> dict[str, Array]:
    """Read the variables that `choose` names. `choose` must pickle, since a helper process reads version 7.3."""
    with reporting_damage(file.name):
        if file.content.startswith(HDF5_START):
            need("helper's file", 2 * len(file.content))
            count, arrays = run_isolated(_read_hdf5, file.content, choose, UNCLAIMED_VALUES)
            if count > UNCLAIMED_VALUES:
                need("arrays", HDF5_COPIES * VALUE_BYTES * count)
                _, arrays = run_isolated(_read_hdf5, file.content, choose, count)
        else:
            arrays = _reader(file.content)(file.content, partial(_choose_and_claim, choose))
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
        return _reader(file.head())(np.memmap(path, mode="r").data, choose, store, workspace.threads.map)


def matlab_shapes(file: File) -> Shapes:
    """Return the shapes of a large file's numeric variables."""
    if file.head().startswith(HDF5_START):
        return _hdf5_shapes(Hdf5(file.name, file.fetch()))
    with reporting_damage(file.name):
        return variable_shapes(np.memmap(file.fetch(), mode="r").data)


def variable_shapes(content: bytes | memoryview) -> Shapes:
    """Return the shapes of the numeric variables of a level 4 or 5 file, without reading their values."""
    found: dict[str, Sequence[int]] = {}

    def choose_none(shapes: Shapes) -> list[str]:
        found.update(shapes)
        return []

    _reader(content)(content, choose_none)
    return found


def read_matlab_picture(file: MemoryFile, request: ArrayRequest) -> Array:
    [values] = read_matlab(file, partial(request.choose_picture, file.name)).values()
    return values


def _hdf5_shapes(stored: Hdf5) -> Shapes:
    return {key: item.shape[::-1] for key, item in stored.datasets.items() if "/" not in key and item.is_numeric}


def _reader(start: bytes | memoryview) -> Callable[..., dict[str, Array]]:
    return read_mat5 if start[:6] == b"MATLAB" else read_mat4


def _choose_and_claim(choose: Choose, shapes: Shapes) -> list[str]:
    chosen = choose(shapes)
    need("arrays", VALUE_BYTES * sum(math.prod(shapes[name]) for name in chosen))
    return chosen


def _read_hdf5(content: bytes, choose: Choose, max_values: int) -> tuple[int, dict[str, Array]]:
    """Count the chosen variables' values, and read them unless they are more than `max_values`."""
    import h5py

    with h5py.File(io.BytesIO(content)) as root:
        items = {name: item for name, item in plain_datasets(root) if "/" not in name and item.dtype.itemsize <= 16}
        chosen = choose({key: items[key].shape[::-1] for key in items})
        count = sum(math.prod(items[name].shape) for name in chosen)
        return count, {name: values_of(items[name]).T for name in chosen if count <= max_values}
