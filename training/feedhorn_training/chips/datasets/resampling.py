"""Cubic interpolation, which keeps speckle sharp. SciPy's and PyTorch's take several times as long on a chip."""

from functools import cache

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import kernel

ONE, HALF = np.float32(1), np.float32(0.5)


@cache
def grid(side: int) -> tuple[Floats, Floats]:
    """Return each pixel's offset from the middle, down and across."""
    offsets = np.indices((side, side), np.float32) - side // 2
    return offsets[0], offsets[1]


def rotated(rows: Floats, columns: Floats, angle: float) -> tuple[Floats, Floats]:
    cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
    return cos * rows - sin * columns, sin * rows + cos * columns


@kernel
def cubic(image: Floats, rows: Floats, columns: Floats) -> Floats:
    """Interpolate the image at offsets from its middle, mirrored beyond its edges."""
    values = np.empty_like(rows)
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            y, x = _position(rows[i, j], image.shape[0]), _position(columns[i, j], image.shape[1])
            top, left = int(y), int(x)
            down, (a, b, c, d) = _weights(y - np.float32(top)), _weights(x - np.float32(left))
            total = np.float32(0)
            for k in range(4):
                line = image[top + k - 1]
                total += down[k] * (a * line[left - 1] + b * line[left] + c * line[left + 1] + d * line[left + 2])
            values[i, j] = abs(total)
    return values


@kernel
def nearest(image: Array, rows: Floats, columns: Floats) -> Array:
    values = np.empty(rows.shape, image.dtype)
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            y, x = _position(rows[i, j], image.shape[0]), _position(columns[i, j], image.shape[1])
            values[i, j] = image[int(y + HALF), int(x + HALF)]
    return values


@kernel
def _position(offset: np.float32, size: int) -> np.float32:
    """Return the coordinate at `offset` from an axis's middle, reflected so that its four neighbours lie inside."""
    last = np.float32(size - 3)
    inside = ONE + abs(offset + np.float32(size // 2) - ONE)
    return np.float32(max(last - abs(last - inside), ONE))


@kernel
def _weights(t: np.float32) -> tuple[np.float32, np.float32, np.float32, np.float32]:
    """Return the four Catmull-Rom weights at the fraction `t` between two pixels."""
    u = ONE - t
    first, last = -HALF * t * u * u, -HALF * t * t * u
    return first, u - first - first + last, t - last - last + first, last
