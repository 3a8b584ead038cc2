"""Arrays that are decoded or computed chunk by chunk, as windows of them are read."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from feedhorn.core.arrays import Array
from feedhorn.core.memory import can_spare
from feedhorn.core.tiles import Shape, Window, clip, extent, grid_corners, intersection, relative
from feedhorn.core.workspace import Workspace

CHUNK_VALUES = 2**19
KEPT_ROWS = 1024  # rows of chunks to cache, which is more than a tile has with its halo
AHEAD_COLUMNS = 2048


def chunk_shape(block: Shape, shape: Shape, bands: int) -> Shape:
    """Return a chunk shape of about `CHUNK_VALUES` values, made of whole file blocks and as square as they allow."""
    pixels = max(CHUNK_VALUES // bands, 1)
    width = min(max(math.isqrt(pixels) // block[1], 1) * block[1], shape[1])
    return min(max(pixels // width // block[0], 1) * block[0], shape[0]), width


def new_window_array(leading: tuple[int, ...], window: Window, inside: Window, dtype: DTypeLike) -> Array:
    """Allocate an array for `window`. It is zeroed only if the window extends past `inside`, which the caller fills."""
    shape = (*leading, *extent(window))
    return np.empty(shape, dtype) if inside == window else np.zeros(shape, dtype)


class ChunkedArray:
    """A (bands, rows, columns) array whose chunks are computed on demand by `compute`, and cached.

    Tiles are read row by row, so caching `kept_rows` rows is enough to compute each chunk once. The cache is in memory
    if the workspace and the memory budget allow it, and otherwise on disk.

    `prefetch` is called with the chunks that a read is about to compute, and with those to their right that lie within
    the `expected` window.
    """

    def __init__(
        self,
        shape: tuple[int, int, int],
        dtype: DTypeLike,
        chunk: Shape,
        compute: Callable[[Window], Array],
        workspace: Workspace,
        kept_rows: int = KEPT_ROWS,
        prefetch: Callable[[Sequence[Window]], None] | None = None,
    ) -> None:
        self.bands, self.shape, self.dtype, self.chunk = shape[0], shape[1:], np.dtype(dtype), chunk
        self.expected: Window | None = None  # the region that is about to be read, tile by tile
        self._compute, self._workspace, self._prefetch = compute, workspace, prefetch
        rows = min(math.ceil(kept_rows / chunk[0]) + 1, math.ceil(shape[1] / chunk[0]))
        self._capacity = rows * math.ceil(shape[2] / chunk[1])
        kept_bytes = min(rows * chunk[0], shape[1]) * shape[2] * self.bands * self.dtype.itemsize
        self._is_on_disk = kept_bytes > workspace.cache_bytes or not can_spare(kept_bytes)
        self._kept: OrderedDict[Shape, Future[Array | Path]] = OrderedDict()
        self._lock = threading.Lock()

    def read(self, window: Window, bands: int | slice = slice(None)) -> Array:
        """Return a window's values as a new array, with zeros where the window lies outside the array."""
        inside = clip(window, self.shape)
        leading = np.empty(self.bands)[bands].shape
        values = new_window_array(leading, window, inside, self.dtype)
        if not min(extent(inside)):
            return values
        if self._prefetch:
            corners = dict.fromkeys([*grid_corners(inside, self.chunk), *self._corners_ahead(inside)])
            with self._lock:
                self._prefetch([self._window_at(corner) for corner in corners if corner not in self._kept])
        # Every chunk is requested before any is awaited, so that threads which need the same ones share the work.
        for corner, chunk in [(corner, self._request(corner)) for corner in grid_corners(inside, self.chunk)]:
            own = self._window_at(corner)
            common = intersection(own, inside)
            values[..., *relative(common, window)] = self._values(corner, chunk)[bands, *relative(common, own)]
        return values

    def _corners_ahead(self, window: Window) -> list[Shape]:
        """Return the chunks to prefetch, if this read continues a row of reads from its left.

        The read-ahead advances in steps of `AHEAD_COLUMNS`, so that neighbouring chunks are fetched together.
        """
        (rows, columns), (height, width) = window, self.chunk
        before = rows.start // height * height, (columns.start - 1) // width * width
        if not self.expected or before not in self._kept:
            return []
        end = (columns.stop // AHEAD_COLUMNS + 2) * AHEAD_COLUMNS
        ahead = intersection((rows, slice(columns.start, end)), clip(self.expected, self.shape))
        return grid_corners(ahead, self.chunk) if min(extent(ahead)) > 0 else []

    def _window_at(self, corner: Shape) -> Window:
        (top, left), (height, width) = corner, self.chunk
        return clip((slice(top, top + height), slice(left, left + width)), self.shape)

    def _request(self, corner: Shape) -> Future[Array | Path]:
        """Return the future of a chunk, and compute it in this thread unless another thread has started to."""
        with self._lock:
            if corner in self._kept:
                self._kept.move_to_end(corner)
                return self._kept[corner]
            chunk = self._kept[corner] = Future()
            oldest = self._kept.popitem(last=False)[1] if len(self._kept) > self._capacity else None
        if oldest and self._is_on_disk:
            oldest.add_done_callback(_remove_file)
        try:
            self._workspace.threads.check()
            values = self._compute(self._window_at(corner))
            chunk.set_result(self._saved(values) if self._is_on_disk else values)
        except BaseException as error:
            chunk.set_exception(error)
            raise
        return chunk

    def _saved(self, values: Array) -> Path:
        self._workspace.check_room(values.nbytes)
        np.save(path := self._workspace.new_path(".npy"), values)
        return path

    def _values(self, corner: Shape, chunk: Future[Array | Path]) -> Array:
        kept = chunk.result()
        try:
            return np.asarray(np.load(kept, mmap_mode="r")) if isinstance(kept, Path) else kept
        except FileNotFoundError:  # it was evicted from the cache after it was requested
            return self._compute(self._window_at(corner))


@dataclass(frozen=True)
class ChunkedPlane:
    """One band of a `ChunkedArray`, which can be indexed by a window like a NumPy array."""

    array: ChunkedArray
    band: int

    @property
    def shape(self) -> Shape:
        return self.array.shape

    @property
    def dtype(self) -> np.dtype:
        return self.array.dtype

    def __getitem__(self, window: Window) -> Array:
        rows, columns = (slice(*axis.indices(size)[:2]) for axis, size in zip(window, self.shape, strict=True))
        return self.array.read((rows, columns), self.band)[:: window[0].step, :: window[1].step]


Plane = Array | ChunkedPlane


def _remove_file(chunk: Future[Array | Path]) -> None:
    if not chunk.exception() and isinstance(path := chunk.result(), Path):
        path.unlink()
