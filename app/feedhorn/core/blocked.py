"""Planes that are kept in square blocks, so that a window takes few reads from the disk however wide the whole is."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.tiles import Shape, Window, clip, extent, intersection, relative, shifted, whole

MAX_SIDE = 128


@dataclass(frozen=True)
class BlockedPlanes:
    """Planes stored in rectangular blocks, so that any window takes few reads.

    `blocks` is (rows of blocks, columns of blocks, planes, height, width), and may reach beyond `shape`.
    """

    blocks: Floats
    shape: Shape

    @staticmethod
    def layout(planes: int, shape: Shape) -> tuple[int, ...]:
        """Return the shape of `blocks`, with sides chosen so that they overhang the planes by under 1%."""
        rows, columns = (-(-size // MAX_SIDE) for size in shape)
        return rows, columns, planes, -(-shape[0] // rows), -(-shape[1] // columns)

    @property
    def block_shape(self) -> Shape:
        return self.blocks.shape[3], self.blocks.shape[4]

    def read(self, window: Window) -> Floats:
        """Copy a window to a new array, which is zero beyond the edge."""
        planes = np.zeros((self.blocks.shape[2], *extent(window)), np.float32)
        for piece, place in self._pieces(window):
            planes[:, *place] = piece
        return planes

    def write(self, window: Window, planes: Floats) -> None:
        for piece, place in self._pieces(window):
            piece[...] = planes[:, *place]

    def _pieces(self, window: Window) -> Iterator[tuple[Floats, Window]]:
        """Give a view of each block's part of the window, with its place in the window."""
        (height, width), (rows, columns) = self.block_shape, clip(window, self.shape)
        if not min(extent((rows, columns))):
            return
        down = range(rows.start // height, -(-rows.stop // height))
        for row, column in product(down, range(columns.start // width, -(-columns.stop // width))):
            block = shifted(whole(self.block_shape), row * height, column * width)
            common = intersection((rows, columns), block)
            yield self.blocks[row, column, :, *relative(common, block)], relative(common, window)
