"""A chip's pixel size, and resampling to another."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from feedhorn.core.arrays import Floats
from feedhorn.radar.chips.windows import NO_DATA

PixelSize = tuple[float, float]  # metres between rows, and between columns

TOLERANCE = 0.02  # a smaller difference moves the end of a target by less than a pixel


def stated_size(spacings: Sequence[float]) -> PixelSize | None:
    """The pixel size, if a file states both spacings and they can be true."""
    if len(spacings) != 2 or not all(0 < spacing < math.inf for spacing in spacings):
        return None
    return spacings[0], spacings[1]


def in_metres(size: PixelSize) -> str:
    return f"{size[0]:.3g} x {size[1]:.3g} m"


def resampled(chip: Floats, zoom: tuple[float, float]) -> Floats:
    """The chip with `zoom` times its rows and its columns. Gaps stay gaps, and a zoom near 1 changes nothing."""
    if max(abs(zoom[0] - 1), abs(zoom[1] - 1)) <= TOLERANCE:
        return chip
    size = max(round(chip.shape[1] * zoom[1]), 1), max(round(chip.shape[0] * zoom[0]), 1)
    known = chip != NO_DATA
    sums, weights = (
        np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.LANCZOS))
        for plane in (np.where(known, chip, 0), known.astype(np.float32))
    )
    return np.asarray(np.divide(np.abs(sums), weights, out=np.full_like(sums, NO_DATA), where=weights > 0.5))
