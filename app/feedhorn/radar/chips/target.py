"""Finds the target of a SAR chip, and describes it in a way that no gain or grey-level stretch changes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.chips.windows import NO_DATA, search_area, window_at
from feedhorn.radar.kernels import kernel

SHADOW_MARGIN = 0.25  # the shadow is taken to lie above unless another side's share of dark pixels is this much higher


@dataclass(frozen=True)
class RankedTarget:
    """A square around the target, its shadow upwards, in which each pixel is the logit of its rank."""

    name: ClassVar[str] = "ranked-target"
    side: int

    def __call__(self, amplitude: Floats, jitter: tuple[int, int] = (0, 0)) -> Floats:
        """Return (1, side, side) features, with 0 where there is no data. Training shifts the square by `jitter`."""
        search = search_area(amplitude, self.side)
        row, column, turns = locate(search, self.side)
        shift = self.side // 16  # towards the shadow
        down, right = ((-shift, 0), (0, shift), (shift, 0), (0, -shift))[turns]
        square = window_at(search, row + down + jitter[0], column + right + jitter[1], self.side)
        return ranked(np.rot90(square, turns) if turns else square)[None]


@dataclass(frozen=True)
class RankedMiddle:
    """The square at the middle of a chip, as it lies, in which each pixel is the logit of its rank."""

    name: ClassVar[str] = "ranked-middle"
    side: int

    def __call__(self, amplitude: Floats) -> Floats:
        """Return (1, side, side) features, with 0 where there is no data."""
        search = search_area(amplitude, self.side)
        return ranked(window_at(search, search.shape[0] // 2, search.shape[1] // 2, self.side))[None]


def ranked(image: Floats) -> Floats:
    """Return the logit of each pixel's rank, and 0 where there is no data."""
    values = image.ravel()
    order = _counting_argsort(values)
    return _rank_logits(values, order if order.size else values.argsort()).reshape(image.shape)


def locate(chip: Floats, side: int) -> tuple[int, int, int]:
    """Return the target's row and column, and the anticlockwise quarter turns that put its shadow above it."""
    row, column, darkness = _find_target(chip, side)
    darkness[0] = max(darkness[0], 0) + SHADOW_MARGIN
    return row, column, int(darkness.argmax())


def has_shadow_above(chip: Floats, side: int = 64) -> bool:
    """Return whether the chip is darker above the target than below it, by more than speckle would explain."""
    above, _, below, _ = _find_target(search_area(chip, side), side)[2]
    return bool(above > max(below, 0) + SHADOW_MARGIN / 3)


def _find_target(chip: Floats, side: int) -> tuple[int, int, Array]:
    """Return the target's row and column, and the darkness on each of its four sides."""
    sample = chip[::2, ::2].ravel()
    order = _counting_argsort(sample)
    return _find_target_sorted(chip, sample[order] if order.size else np.sort(sample), side)


@kernel
def _counting_argsort(levels: Floats) -> Array:
    """Sort 8-bit levels by counting, far faster than `argsort`. For any other values, return an empty array."""
    whole = 0
    for level in levels:
        whole += (level >= 0) & (level <= 255) & (level == np.floor(level))
    if whole < len(levels):
        return np.empty(0, np.intp)
    starts, order = np.zeros(257, np.intp), np.empty(len(levels), np.intp)
    for level in levels:
        starts[int(level) + 1] += 1
    for index in range(256):
        starts[index + 1] += starts[index]
    for index, level in enumerate(levels):
        order[starts[int(level)]] = index
        starts[int(level)] += 1
    return order


@kernel
def _find_target_sorted(chip: Floats, ordered: Floats, side: int) -> tuple[int, int, Array]:
    """Find the target and the darkness on its sides, given every fourth pixel of the chip in ascending order."""
    count = int(np.searchsorted(ordered, NO_DATA))
    if count == 0:
        return chip.shape[0] // 2, chip.shape[1] // 2, np.zeros(4)
    bright = ordered[count - 1 - min(side * side // 48, count // 8)]
    row, column = _bright_centre(chip, bright, ordered[0], side)
    return row, column, _darkness(chip, row, column, ordered[count // 3], side)


@kernel
def _bright_centre(chip: Floats, bright: float, darkest: float, side: int) -> tuple[int, int]:
    """Find the centre of the bright pixels, by mean shift from the middle of the chip with a shrinking radius."""
    height, width = chip.shape
    points, count = np.empty((chip.size + 1, 2), np.float32), 0
    for y in range(height):
        for x in range(width):
            if bright <= chip[y, x] < NO_DATA and chip[y, x] > darkest:
                points[count, 0], points[count, 1] = y, x
                count += 1
    row, column = height / 2, width / 2
    for radius in np.linspace(0.75 * side, 0.4 * side, 8):
        total = down = right = 0.0
        for index in range(count):
            dy, dx = points[index, 0] - row, points[index, 1] - column
            weight = max(radius * radius - dy * dy - dx * dx, 0.0)
            total, down, right = total + weight, down + weight * dy, right + weight * dx
        if total > 0:
            row, column = row + down / total, column + right / total
    return round(row), round(column)


@kernel
def _darkness(chip: Floats, row: int, column: int, dark: float, side: int) -> Array:
    """Measure the shadow above, right of, below and left of the target.

    Each figure is the share of pixels below `dark` on that side, less the third that is expected anywhere.
    """
    near, far, half_width = 5 * side // 16, 5 * side // 8, side // 9
    excess = np.zeros(4)
    for turn, (down, right) in enumerate(((-1, 0), (0, 1), (1, 0), (0, -1))):
        for away in range(near, far):
            for across in range(-half_width, half_width):
                y, x = row + away * down + across * right, column + away * right + across * down
                if 0 <= y < chip.shape[0] and 0 <= x < chip.shape[1]:
                    excess[turn] += (chip[y, x] < dark) + (chip[y, x] == dark) / 2 - 1 / 3
    return excess / max((far - near) * 2 * half_width, 1)


@kernel
def _rank_logits(values: Floats, order: Array) -> Floats:
    """Return the logit of each value's rank, with ties at their mean rank. Small offsets limit the extremes."""
    logits = np.zeros(len(values), np.float32)
    count = len(values) - np.isinf(values).sum()
    start = 0
    while start < count:
        end = start + 1
        while end < count and values[order[end]] == values[order[start]]:
            end += 1
        rank = (start + end) / (2 * count)
        logit = np.log(np.float32((rank + 0.05) / (1.002 - rank))) / 2
        for index in range(start, end):
            logits[order[index]] = logit
        start = end
    return logits
