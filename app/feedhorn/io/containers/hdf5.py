"""Reads HDF5 files in a helper process, since the library crashes on some damaged files."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.chunks import ChunkedArray, ChunkedPlane, chunk_shape
from feedhorn.core.tiles import Window, blocks
from feedhorn.core.workspace import Workspace
from feedhorn.errors import TooLarge
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.isolation import run_isolated

MAX_CHUNK_VALUES = 2**24
MAX_SMALL_BYTES = 2**28
STEP_VALUES = 2**23  # values decoded in one call of the helper process, so that other files get a turn


@dataclass(frozen=True)
class Dataset:
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    dtype: np.dtype

    @property
    def is_numeric(self) -> bool:
        return self.dtype.kind in "iufc" or len(self.dtype.names or ()) == 2

    @property
    def decoded_type(self) -> np.dtype:
        return np.dtype(np.complex64 if self.dtype.names or self.dtype.kind == "c" else np.float32)


@dataclass(frozen=True)
class Hdf5:
    """An HDF5 file on disk."""

    name: str
    path: Path

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        with reporting_damage(self.name):
            return run_isolated(_describe, self.path)

    def read(self, key: str) -> Array:
        """Read a small dataset, such as metadata, whole."""
        if math.prod(self.datasets[key].shape) * self.datasets[key].dtype.itemsize > MAX_SMALL_BYTES:
            raise TooLarge(f"{key} in {self.name} is above the limit of {MAX_SMALL_BYTES:,} bytes for metadata.")
        with reporting_damage(self.name):
            return run_isolated(_read, self.path, key)

    def plane(self, key: str, workspace: Workspace) -> ChunkedPlane:
        """Return a two-dimensional dataset as a plane that is decoded to single precision on demand."""
        dataset = self.datasets[key]
        (height, width), block = dataset.shape, (dataset.chunks[0], dataset.chunks[1])

        def decode(window: Window) -> Array:
            with reporting_damage(self.name):
                return run_isolated(_read_window, self.path, key, window, dataset.decoded_type)[None]

        chunk = chunk_shape(block if block != (1, 1) else (1, width), (height, width), 1)
        return ChunkedPlane(ChunkedArray((1, height, width), dataset.decoded_type, chunk, decode, workspace), 0)

    def decode(self, key: str, workspace: Workspace) -> Array:
        """Decode a whole dataset into a single-precision array on disk."""
        dataset = self.datasets[key]

        def write(target: Path) -> None:
            size = workspace.new_npy(target, dataset.shape, dataset.decoded_type).size
            first, second = sorted(np.argsort(dataset.shape, kind="stable")[-2:].tolist())
            plane, unit = ((sizes[first], sizes[second]) for sizes in (dataset.shape, dataset.chunks))
            for window in blocks(plane, unit, STEP_VALUES * math.prod(plane) // size):
                index = [slice(None)] * len(dataset.shape)
                index[first], index[second] = window
                with reporting_damage(self.name):
                    run_isolated(_copy, self.path, key, tuple(index), target)

        return workspace.decoded(self.path, key, write)


def plain_datasets(root: Any) -> Iterator[tuple[str, Any]]:
    """Yield the name and dataset of everything stored in the file itself. Links and external data are skipped."""
    import h5py

    names: list[str] = []
    root.visit(names.append)  # follows hard links only
    for name in names:
        item = root[name]
        is_stored_here = isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual)
        # an empty MATLAB array stores its shape as its values
        if is_stored_here and item.shape is not None and "MATLAB_empty" not in item.attrs:
            yield name, item


def values_of(dataset: Any, index: tuple[slice, ...] = ()) -> Array:
    """Read part of a dataset. A compound type of two fields is read as complex numbers."""
    if math.prod(dataset.chunks or ()) > MAX_CHUNK_VALUES:
        raise ValueError("its chunks are larger than any array that is read")
    values = np.asarray(dataset[index])
    if not values.dtype.names:
        return values
    real, imag = (values[name] for name in values.dtype.names)
    joined = real.astype(np.result_type(np.complex64, real))
    joined.imag = imag
    return np.asarray(joined)


def _open(path: Path) -> Any:
    import h5py

    return h5py.File(path, locking=False)


def _describe(path: Path) -> dict[str, Dataset]:
    with _open(path) as root:
        return {
            name: Dataset(item.shape, item.chunks or (1,) * item.ndim, item.dtype)
            for name, item in plain_datasets(root)
        }


def _read(path: Path, key: str) -> Array:
    with _open(path) as root:
        return values_of(root[key])


def _read_window(path: Path, key: str, window: Window, dtype: np.dtype) -> Array:
    with _open(path) as root, np.errstate(over="ignore", invalid="ignore"):
        return values_of(root[key], window).astype(dtype, copy=False)


def _copy(path: Path, key: str, index: tuple[slice, ...], target: Path) -> None:
    with _open(path) as root, np.errstate(over="ignore", invalid="ignore"):
        np.load(target, mmap_mode="r+")[index] = values_of(root[key], index)
