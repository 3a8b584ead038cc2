"""The disk space, threads and limits that one piece of work may use."""

import os
import shutil
import threading
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Shape, Tile, Tiler
from feedhorn.errors import BadInput, DiskFull, TooLarge

if TYPE_CHECKING:
    from feedhorn.scenes.scene import Scene

SLIGHT_BYTES = 2**20  # may be written however little is free

Item = TypeVar("Item")
Result = TypeVar("Result")
TileWork = Callable[[Tile], Sequence[Array]]


class Threads(Protocol):
    size: int

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]: ...

    def check(self) -> None:
        """Raises `Stopped` once nobody waits for the work."""


class Stages:
    """The long stages of an operation on a scene. A request runs through them; a job stores and shares them out."""

    def scene(self, open_: Callable[[], "Scene"]) -> "Scene":
        return open_()

    def sweep(self, work: TileWork, tiles: Sequence[Tile], progress: int = 90) -> TileWork:
        """A function that gives what `work` gives for these tiles. After it, `progress` percent of all is done."""
        return work


@dataclass(frozen=True)
class Workspace:
    directory: Path
    threads: Threads
    tiler: Tiler
    max_pixels: int
    max_unpacked_bytes: int
    min_free_bytes: int
    stages: Stages = field(default_factory=Stages)
    _unpacked: dict[int, int] = field(default_factory=dict)

    def new_path(self, suffix: str = "") -> Path:
        return self.directory / f"{uuid.uuid4().hex}{suffix}"

    def new_array(self, shape: tuple[int, ...], dtype: DTypeLike, path: Path | None = None) -> Array:
        """An array backed by a file, so that it takes no memory of its own however large it is."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        with (path or self.new_path()).open("w+b") as file:
            self._reserve(file, size)
            return np.asarray(np.memmap(file, dtype, "r+", shape=shape))

    def new_npy(self, path: Path, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """The same, in a .npy file."""
        array = np.lib.format.open_memmap(path, "w+", dtype, shape)
        with path.open("r+b") as file:
            self._reserve(file, path.stat().st_size)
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

    def check_room(self, size: int) -> None:
        """For so many more bytes on disk."""
        if size > SLIGHT_BYTES and shutil.disk_usage(self.directory).free - size < self.min_free_bytes:
            raise DiskFull

    def count_unpacked(self, size: int) -> None:
        counts, thread = self._unpacked, threading.get_ident()  # each thread adds to its own count
        counts[thread] = counts.get(thread, 0) + size
        if sum(counts.copy().values()) > self.max_unpacked_bytes:
            raise TooLarge(
                f"The zip unpacks to more than the limit of {self.max_unpacked_bytes:,} bytes. "
                "Cut it up, or raise FEEDHORN_MAX_UNPACKED_BYTES."
            )

    def _reserve(self, file: BinaryIO, size: int) -> None:
        """So that a full disk is an error now, rather than a crash on a later write."""
        self.check_room(size)
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)
