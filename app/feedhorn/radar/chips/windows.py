"""Cuts squares out of a chip. A pixel without data is infinite, so that it sorts last."""

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import kernel

NO_DATA = np.float32(np.inf)


def central(chip: Array, side: int) -> Array:
    """Return a view of the chip's middle, at most `side` pixels each way."""
    top, left = (max(size - side, 0) // 2 for size in chip.shape[:2])
    return chip[top : top + side, left : left + side]


def search_area(chip: Floats, side: int) -> Floats:
    """Return the chip's middle, where the target is sought. It is contiguous, so Numba compiles for one layout."""
    return np.ascontiguousarray(central(chip, 2 * side))


@kernel
def window_at(chip: Floats, row: int, column: int, side: int) -> Floats:
    """Cut the square around a pixel, with `NO_DATA` beyond the chip."""
    top, left = row - side // 2, column - side // 2
    square = np.full((side, side), NO_DATA)
    for y in range(max(-top, 0), min(side, chip.shape[0] - top)):
        for x in range(max(-left, 0), min(side, chip.shape[1] - left)):
            square[y, x] = chip[top + y, left + x]
    return square


def filled_square(chip: Floats, row: int, column: int, side: int) -> Floats:
    """Cut the square around a pixel, with the median where there is no data."""
    square = window_at(chip, row, column, side)
    missing = square == NO_DATA
    if missing.any():
        square[missing] = 0 if missing.all() else np.median(square[~missing])
    return square
