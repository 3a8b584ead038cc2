"""The disk space, threads and limits that one piece of work may use."""

import hashlib
import os
import shutil
import threading
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.core.tiles import Shape, Tiler
from feedhorn.errors import BadInput, DiskFull, TooLarge

SLIGHT_BYTES = 2**20  # may be written however little is free
CACHE_BYTES = 384 * 2**20
TILE_BYTES, PIXEL_BYTES, LAYER_BYTES = 360 * 2**20, 450, 12  # of memory, in the work on one tile
DECODED = "decoded"  # the folder of what has been unpacked or decoded from the input

Item = TypeVar("Item")
Result = TypeVar("Result")


class Threads(Protocol):
    size: int

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]: ...

    def check(self) -> None:
        """Raises `Stopped` once nobody waits for the work."""


@dataclass(frozen=True)
class Workspace:
    directory: Path
    threads: Threads
    tiler: Tiler
    max_pixels: int
    max_unpacked_bytes: int
    min_free_bytes: int
    shared: Path | None = None  # a job's folder, in which its first step leaves `DECODED` for the later ones
    cache_bytes: int = CACHE_BYTES  # of decoded chunks, that one array may keep in memory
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

    def unpacked(self, source: Path, member: object, write: Callable[[Path], object]) -> Path:
        """The file that `write` makes of a part of `source`. It is written once for a request or a job."""
        path = self._decoded_path(source, member)
        if not path.exists():
            write(staged := self.new_path())
            staged.rename(path)
        return path

    def decoded(self, source: Path | None, part: object, write: Callable[[Path], object]) -> Array:
        """The array that `write` saves as a .npy file, mapped. A job's later steps get the one that its first made."""
        path = self._decoded_path(source, part)
        if not path.is_relative_to(self.directory):
            return np.asarray(np.load(path, mmap_mode="r"))
        write(staged := self.new_path(".npy"))
        array = np.asarray(np.load(staged, mmap_mode="r"))
        staged.replace(path)
        return array

    def check_shape(self, shape: Shape) -> None:
        height, width = shape
        if min(shape) < 1:
            raise BadInput(f"The scene is empty: it has {height} rows and {width} columns.")
        if height * width > self.max_pixels:
            raise TooLarge(
                f"The input declares {height} x {width} pixels, above the limit of {self.max_pixels:,}. "
                "Cut it into parts, or raise FEEDHORN_MAX_PIXELS."
            )

    def claim_tiles(self, shape: Shape, layers: int) -> None:
        """Claim the memory for working on a scene, whose pixels each have so many planes and class scores."""
        whole = shape[0] * shape[1] * (PIXEL_BYTES + LAYER_BYTES * layers)
        need("tiles", min(whole, self.threads.size * TILE_BYTES), is_rough=True)

    def check_room(self, size: int) -> None:
        """For so many more bytes on disk."""
        if size > SLIGHT_BYTES and shutil.disk_usage(self.directory).free - size < self.min_free_bytes:
            raise DiskFull

    def count_unpacked(self, size: int) -> None:
        counts, thread = self._unpacked, threading.get_ident()  # each thread adds to its own count
        counts[thread] = counts.get(thread, 0) + size
        if sum(counts.copy().values()) > self.max_unpacked_bytes:
            raise TooLarge(
                f"The input unpacks to more than the limit of {self.max_unpacked_bytes:,} bytes. "
                "Cut it up, or raise FEEDHORN_MAX_UNPACKED_BYTES."
            )

    def _decoded_path(self, source: Path | None, part: object) -> Path:
        """Named alike in each step of a job, wherever its machine mounts the job's folder."""
        for folder in (self.directory, self.shared):
            if source and folder and source.is_relative_to(folder):
                source = source.relative_to(folder)
        name = hashlib.sha256(repr((source, part)).encode()).hexdigest()[:32]
        if self.shared and (self.shared / DECODED / name).exists():
            return self.shared / DECODED / name
        (self.directory / DECODED).mkdir(exist_ok=True)
        return self.directory / DECODED / name

    def _reserve(self, file: BinaryIO, size: int) -> None:
        """So that a full disk is an error now, rather than a crash on a later write."""
        self.check_room(size)
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)
