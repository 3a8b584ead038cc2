"""The grid of a stored scene's tiles. A pixel of level L covers 2**L rows and columns of the scene."""

from feedhorn.core.tiles import Shape, Window, clip, extent, shifted, whole
from feedhorn.errors import NotFound

TILE_SIDE = 256


def shape_at(shape: Shape, level: int) -> Shape:
    return -(-shape[0] // 2**level), -(-shape[1] // 2**level)


def count_levels(shape: Shape) -> int:
    """So many that the last is one tile."""
    return ((max(shape) - 1) // TILE_SIDE).bit_length() + 1


def tile_window(shape: Shape, level: int, x: int, y: int) -> Window:
    """The pixels of its level that a tile covers."""
    if level < count_levels(shape):
        window = clip(shifted(whole((TILE_SIDE, TILE_SIDE)), y * TILE_SIDE, x * TILE_SIDE), shape_at(shape, level))
        if min(extent(window)):
            return window
    raise NotFound(f"The scene has no tile {level}/{x}/{y}. Its description gives its size and its levels.")
