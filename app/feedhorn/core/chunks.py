"""Arrays that are decoded or computed chunk by chunk, as windows of them are read."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Shape, Window, clip, extent, intersection, relative
from feedhorn.core.workspace import Workspace

CHUNK_VALUES = 2**19
KEPT_ROWS = 1024  # more than a tile has with its halo
AHEAD_COLUMNS = 2048


def chunk_shape(block: Shape, shape: Shape, bands: int) -> Shape:
    """Of about `CHUNK_VALUES`, in whole blocks of a file, and as square as those allow."""
    pixels = max(CHUNK_VALUES // bands, 1)
    width = min(max(math.isqrt(pixels) // block[1], 1) * block[1], shape[1])
    return min(max(pixels // width // block[0], 1) * block[0], shape[0]), width


class ChunkedArray:
    """(bands, rows, columns) values, of which `compute` gives any chunk.

    Tiles go row by row, so keeping the chunks of `kept_rows` rows is enough to compute each once. They are kept in
    memory if the workspace allows that much, and otherwise on disk.

    `prefetch` is told of chunks before they are computed: those of a read, and those to its right within `expected`.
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
        self.expected: Window | None = None  # the part that tiles are about to cover
        self._compute, self._workspace, self._prefetch = compute, workspace, prefetch
        rows = min(math.ceil(kept_rows / chunk[0]) + 1, math.ceil(shape[1] / chunk[0]))
        self._capacity = rows * math.ceil(shape[2] / chunk[1])
        kept_bytes = min(rows * chunk[0], shape[1]) * shape[2] * self.bands * self.dtype.itemsize
        self._is_on_disk = kept_bytes > workspace.cache_bytes
        self._kept: OrderedDict[Shape, Future[Array | Path]] = OrderedDict()
        self._lock = threading.Lock()

    def read(self, window: Window, bands: int | slice = slice(None)) -> Array:
        """A new array, with zeros where the window overhangs."""
        inside = clip(window, self.shape)
        leading = np.empty(self.bands)[bands].shape
        values = (np.empty if inside == window else np.zeros)((*leading, *extent(window)), self.dtype)
        if not min(extent(inside)):
            return values
        if self._prefetch:
            corners = dict.fromkeys([*self._corners(inside), *self._corners_ahead(inside)])
            with self._lock:
                self._prefetch([self._window_at(corner) for corner in corners if corner not in self._kept])
        # Every chunk is requested before any is awaited, so that threads which need the same ones share the work.
        for corner, chunk in [(corner, self._request(corner)) for corner in self._corners(inside)]:
            own = self._window_at(corner)
            common = intersection(own, inside)
            values[..., *relative(common, window)] = self._values(corner, chunk)[bands, *relative(common, own)]
        return values

    def _corners(self, window: Window) -> list[Shape]:
        tops, lefts = (range(axis.start // n * n, axis.stop, n) for axis, n in zip(window, self.chunk, strict=True))
        return list(product(tops, lefts))

    def _corners_ahead(self, window: Window) -> list[Shape]:
        """None unless the read continues a row. They advance in steps, so that neighbours are fetched together."""
        (rows, columns), (height, width) = window, self.chunk
        before = rows.start // height * height, (columns.start - 1) // width * width
        if not self.expected or before not in self._kept:
            return []
        end = (columns.stop // AHEAD_COLUMNS + 2) * AHEAD_COLUMNS
        ahead = intersection((rows, slice(columns.start, end)), clip(self.expected, self.shape))
        return self._corners(ahead) if min(extent(ahead)) > 0 else []

    def _window_at(self, corner: Shape) -> Window:
        (top, left), (height, width) = corner, self.chunk
        return clip((slice(top, top + height), slice(left, left + width)), self.shape)

    def _request(self, corner: Shape) -> Future[Array | Path]:
        """The chunk, which this thread computes unless another has started to."""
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
        except FileNotFoundError:  # other chunks have taken its place since it was requested
            return self._compute(self._window_at(corner))


@dataclass(frozen=True)
class ChunkedPlane:
    """One band, which can be sliced by a window as an array can."""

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
