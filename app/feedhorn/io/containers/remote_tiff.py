"""A remote TIFF, which GDAL reads from sparse local copies that hold only the header and the blocks at hand.

GDAL is given no URL, because its own client follows any redirect and does not notice a changed object. Nor does it
call back into Python, because rasterio's `opener` changes GDAL's global table of file systems at each opening.
"""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.chunks import ChunkedArray, chunk_shape
from feedhorn.core.tiles import Window
from feedhorn.core.workspace import Workspace
from feedhorn.io.containers.tiff_layout import Layout
from feedhorn.io.sources.remote import Piece, RemoteFile

MIN_CHUNK_SIDE = 256  # smaller TIFF tiles are grouped into one chunk


class RemoteTiff:
    def __init__(self, file: RemoteFile) -> None:
        self._file, self._layout = file, Layout.of(file)

    def has_large_strips(self, limit: int) -> bool:
        """Return whether a strip spans the image or exceeds `limit` values, so that downloading the file is better."""
        image = self._layout.image
        (height, width), shape = image.block, image.shape
        return width == shape[1] and (height == shape[0] or height * width * image.bands > limit)

    def copy(self, pieces: Iterable[Piece] = ()) -> Path:
        """Write a sparse local file that has only the header and `pieces`, each at its own offset."""
        contents = [(offset, memoryview(page)) for offset, page in self._layout.header.items()]
        contents += [(piece.span.start, piece.content()) for piece in pieces]
        self._file.workspace.check_room(sum(len(content) for _, content in contents))
        with (path := self._file.workspace.new_path()).open("wb") as file:
            file.truncate(self._file.size)
            for offset, content in contents:
                file.seek(offset)
                file.write(content)
        return path

    @contextmanager
    def holding(self, window: Window, bands: Sequence[int] | None) -> Iterator[Path]:
        """Yield a temporary sparse copy that holds the blocks of `window`."""
        with _removing(self.copy(self._file.request(self._spans(window, bands)).values())) as path:
            yield path

    def array(
        self, bands: Sequence[int] | None, dtype: np.dtype, read: Callable[[Path, Window], Array], workspace: Workspace
    ) -> ChunkedArray:
        """Return `bands`, or the mask if that is None, as a chunked array. `read` decodes a window from a copy."""
        image, count = self._layout.image, len(bands or [0])
        chunk = image.block if min(image.block) >= MIN_CHUNK_SIDE else chunk_shape(image.block, image.shape, count)
        capacity = max(workspace.cache_bytes // (2 * math.prod(chunk) * count * dtype.itemsize), 1)
        under_way: dict[tuple[int, int], list[Piece]] = {}
        lock = threading.RLock()

        def prefetch(windows: Sequence[Window]) -> None:
            with lock:
                spans = {_corner(w): self._spans(w, bands) for w in windows[:capacity] if _corner(w) not in under_way}
                pieces = self._file.request(span for own in spans.values() for span in own)
                under_way.update({corner: [pieces[span] for span in own] for corner, own in spans.items()})
                for corner in list(under_way)[:-capacity]:
                    del under_way[corner]

        def compute(window: Window) -> Array:
            with lock:
                prefetch([window])
                pieces = under_way.pop(_corner(window))
            with _removing(self.copy(pieces)) as path:
                return read(path, window)

        return ChunkedArray((count, *image.shape), dtype, chunk, compute, workspace, prefetch=prefetch)

    def _spans(self, window: Window, bands: Sequence[int] | None) -> list[range]:
        """Return the byte ranges of a window's blocks, leaving out empty blocks and anything past the file's end."""
        if bands is None:  # a mask that is not stored is computed from the image
            masks = self._layout.masks or [self._layout.image]
            spans = [span for mask in masks for span in mask.spans(window, range(mask.bands))]
        else:
            spans = list(self._layout.image.spans(window, bands))
        return list(filter(None, (range(span.start, min(span.stop, self._file.size)) for span in spans)))


def _corner(window: Window) -> tuple[int, int]:
    return window[0].start, window[1].start


@contextmanager
def _removing(path: Path) -> Iterator[Path]:
    try:
        yield path
    finally:
        path.unlink()
