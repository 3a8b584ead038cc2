"""A stored scene's levels, and their tiles. A pixel of level L covers 2**L rows and columns of the scene."""

from dataclasses import replace
from typing import Literal

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.tiles import Shape, Window, clip, extent, shifted, whole
from feedhorn.errors import NotFound
from feedhorn.radar.scenes.pixel_features import from_log_coherences, log_coherences
from feedhorn.radar.scenes.polarimetry import has_data
from feedhorn.radar.scenes.speckle import multilook
from feedhorn.scenes.scene import Scene

TILE_SIDE = 256
FIRST_STORED_LEVEL = 2  # level 1 is computed on demand, since each of its means would add a quarter to the scene's size

# Models that average log powers and coherences would misread arithmetic means, which speckle lifts by up to 2.5 dB.
Mean = Literal["arithmetic", "geometric"]


def shape_at(shape: Shape, level: int) -> Shape:
    return -(-shape[0] // 2**level), -(-shape[1] // 2**level)


def count_levels(shape: Shape) -> int:
    """Return the number of levels, of which the last fits in one tile."""
    return ((max(shape) - 1) // TILE_SIDE).bit_length() + 1


def tile_window(shape: Shape, level: int, x: int, y: int) -> Window:
    """Return the window that a tile covers, in the pixels of its level."""
    if level < count_levels(shape):
        window = clip(shifted(whole((TILE_SIDE, TILE_SIDE)), y * TILE_SIDE, x * TILE_SIDE), shape_at(shape, level))
        if min(extent(window)):
            return window
    raise NotFound(f"The scene has no tile {level}/{x}/{y}. Its description gives its size and its levels.")


def coarsened(date: Scene, levels: int, mean: Mean) -> Scene:
    """Return the scene of one date, made coarser by `levels` levels."""
    looks = 2**levels, 2**levels

    def read(window: Window) -> Floats:
        rows, columns = (slice(axis.start << levels, axis.stop << levels) for axis in window)
        planes = date.read((rows, columns))
        if mean == "arithmetic":
            return multilook(planes, looks)
        is_data = has_data(planes)[None].astype(np.float32)  # a logarithm can be zero on data too
        logs = multilook(np.concatenate([is_data, log_coherences(planes, date.polarimetry)]), looks)
        return from_log_coherences(logs[1:], date.polarimetry) * logs[:1]

    return replace(date, shape=shape_at(date.shape, levels), read=read, level=date.level + levels)
