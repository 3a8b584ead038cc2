"""The disk space, threads and limits that one piece of work may use."""

import os
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from feedhorn.errors import BadInput, TooLarge
from feedhorn.radar.arrays import Array
from feedhorn.radar.tiles import Shape

Item = TypeVar("Item")
Result = TypeVar("Result")


class Threads(Protocol):
    size: int

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]: ...


@dataclass(frozen=True)
class Workspace:
    directory: Path
    threads: Threads
    max_pixels: int

    def new_path(self, suffix: str = "") -> Path:
        return self.directory / f"{uuid.uuid4().hex}{suffix}"

    def new_array(self, shape: tuple[int, ...], dtype: DTypeLike, path: Path | None = None) -> Array:
        """An array backed by a file, so that it takes no memory of its own however large it is."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        with (path or self.new_path()).open("w+b") as file:
            _reserve(file, size)
            return np.asarray(np.memmap(file, dtype, "r+", shape=shape))

    def new_npy(self, path: Path, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """The same, in a .npy file."""
        array = np.lib.format.open_memmap(path, "w+", dtype, shape)
        with path.open("r+b") as file:
            _reserve(file, path.stat().st_size)
        return np.asarray(array)

    def check_shape(self, shape: Shape) -> None:
        height, width = shape
        if min(shape) < 1:
            raise BadInput(f"The scene is empty: it has {height} rows and {width} columns.")
        if height * width > self.max_pixels:
            raise TooLarge(
                f"The input declares {height} x {width} pixels, above the limit of {self.max_pixels:,}. "
                "Cut it into parts, or raise FEEDHORN_MAX_PIXELS."
            )


def _reserve(file: BinaryIO, size: int) -> None:
    """So that a full disk is an error now, rather than a crash on a later write."""
    if hasattr(os, "posix_fallocate"):
        os.posix_fallocate(file.fileno(), 0, size)
