"""The disk space, threads and limits that one piece of work may use."""

import hashlib
import os
import shutil
import threading
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np
from numpy.typing import DTypeLike

from feedhorn.core.arrays import Array
from feedhorn.core.memory import need
from feedhorn.core.tiles import Shape, Tiler
from feedhorn.errors import BadInput, DiskFull, TooLarge

UNCHECKED_BYTES = 2**20  # a write of up to this size is allowed however little disk space is free
CACHE_BYTES = 384 * 2**20
TILE_BYTES = 360 * 2**20  # the most memory that the work on one tile takes
PIXEL_BYTES, LAYER_BYTES = 450, 12  # memory for each pixel of a tile, and for each of its planes and class scores
DECODED = "decoded"  # the folder of what has been unpacked or decoded from the input


class Threads(Protocol):
    size: int

    def map[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]: ...

    def check(self) -> None:
        """Raise `Stopped` if the work has been cancelled."""


@dataclass(frozen=True)
class Workspace:
    directory: Path
    threads: Threads
    tiler: Tiler
    max_pixels: int
    max_unpacked_bytes: int
    min_free_bytes: int
    shared: Path | None = None  # a job's folder, in which its first step leaves `DECODED` for the later ones
    cache_bytes: int = CACHE_BYTES  # the most memory that one `ChunkedArray` may use for its cache
    _unpacked: dict[int, int] = field(default_factory=dict)

    def new_path(self, suffix: str = "") -> Path:
        return self.directory / f"{uuid.uuid4().hex}{suffix}"

    def new_array(self, shape: tuple[int, ...], dtype: DTypeLike, path: Path | None = None) -> Array:
        """Return an array backed by a file, so that it takes no memory of its own however large it is."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        with (path or self.new_path()).open("w+b") as file:
            self._reserve(file, size)
            return np.asarray(np.memmap(file, dtype, "r+", shape=shape))

    def new_npy(self, path: Path, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """Return an array backed by a new .npy file at `path`."""
        array = np.lib.format.open_memmap(path, "w+", dtype, shape)
        with path.open("r+b") as file:
            self._reserve(file, path.stat().st_size)
        return np.asarray(array)

    def unpacked(self, source: Path, member: object, write: Callable[[Path], object]) -> Path:
        """Return the file into which `write` unpacks a member of `source`. A request or a job unpacks it only once."""
        path = self._decoded_path(source, member)
        if not path.exists():
            write(staged := self.new_path())
            staged.rename(path)
        return path

    def decoded(self, source: Path | None, part: object, write: Callable[[Path], object]) -> Array:
        """Memory-map the .npy file that `write` saves. Later steps of a job reuse the file from its first step."""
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
        """Claim the memory to process a scene in tiles. `layers` counts a pixel's planes and class scores."""
        whole = shape[0] * shape[1] * (PIXEL_BYTES + LAYER_BYTES * layers)
        need("tiles", min(whole, self.threads.size * TILE_BYTES), is_rough=True)

    def check_room(self, size: int) -> None:
        """Raise `DiskFull` unless `size` more bytes fit on the disk."""
        if size > UNCHECKED_BYTES and shutil.disk_usage(self.directory).free - size < self.min_free_bytes:
            raise DiskFull

    def count_unpacked(self, size: int) -> None:
        counts, thread = self._unpacked, threading.get_ident()  # each thread adds to its own count
        counts[thread] = counts.get(thread, 0) + size
        if sum(counts.copy().values()) > self.max_unpacked_bytes:
            raise TooLarge(
                f"The input unpacks to more than the limit of {self.max_unpacked_bytes:,} bytes. "
                "Cut it into parts, or raise FEEDHORN_MAX_UNPACKED_BYTES."
            )

    def _decoded_path(self, source: Path | None, part: object) -> Path:
        """Return the cache path for a part of `source`. Its name is the same on every machine that runs a job."""
        for folder in (self.directory, self.shared):
            if source and folder and source.is_relative_to(folder):
                source = source.relative_to(folder)
        name = hashlib.sha256(repr((source, part)).encode()).hexdigest()[:32]
        if self.shared and (self.shared / DECODED / name).exists():
            return self.shared / DECODED / name
        (self.directory / DECODED).mkdir(exist_ok=True)
        return self.directory / DECODED / name

    def _reserve(self, file: BinaryIO, size: int) -> None:
        """Allocate a file's space now, so that a full disk raises an error instead of crashing a later write."""
        self.check_room(size)
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)
