"""The published chip models' features: a fixed-size crop, median-filtered or split into variational modes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.chips.target import locate
from feedhorn.radar.chips.vmd import decompose
from feedhorn.radar.chips.windows import filled_square, search_area


@dataclass(frozen=True)
class FilteredCrop:
    """The middle of the chip under a 3 x 3 median filter, from 0 to 1 and compressed by `exponent`."""

    name: ClassVar[str] = "filtered-crop"
    side: int
    ceiling: float
    exponent: float

    def __call__(self, amplitude: Floats) -> Floats:
        square = filled_square(amplitude, amplitude.shape[0] // 2, amplitude.shape[1] // 2, self.side + 2)
        return median_3x3(unit_range(square, self.ceiling))[None] ** self.exponent


@dataclass(frozen=True)
class ModeStack:
    """A square around the target, from 0 to 1 and compressed by `exponent`, and then its variational modes."""

    name: ClassVar[str] = "variational-modes"
    side: int
    ceiling: float
    exponent: float
    modes: int
    alpha: float
    sweeps: int

    def __call__(self, amplitude: Floats) -> Floats:
        search = search_area(amplitude, self.side)
        row, column, _ = locate(search, self.side)
        square = filled_square(search, row, column, self.side)
        square = unit_range(square, self.ceiling) ** self.exponent
        return np.concatenate([square[None], decompose(square, self.modes, self.alpha, self.sweeps)[0]])


def unit_range(square: Floats, ceiling: float) -> Floats:
    """Scale to 0..1 at any gain. 1 is `ceiling` times the clutter level, which is the mean of the darkest 75%."""
    ordered = np.sort(square, axis=None)
    top = ceiling * ordered[: 3 * len(ordered) // 4].mean() or ordered[-1] or 1
    return np.asarray(np.minimum(square, top) / top, np.float32)


def median_3x3(image: Floats) -> Floats:
    """Apply a 3 x 3 median filter. The output lacks the one-pixel border.

    With each column of three sorted, the median is that of the largest low, the median middle and the smallest high.
    """
    above, level, below = image[:-2], image[1:-1], image[2:]
    low, high = np.minimum(np.minimum(above, level), below), np.maximum(np.maximum(above, level), below)
    middle = _median_of(above, level, below)
    return _median_of(
        np.maximum(np.maximum(low[:, :-2], low[:, 1:-1]), low[:, 2:]),
        _median_of(middle[:, :-2], middle[:, 1:-1], middle[:, 2:]),
        np.minimum(np.minimum(high[:, :-2], high[:, 1:-1]), high[:, 2:]),
    )


def _median_of(a: Floats, b: Floats, c: Floats) -> Floats:
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
