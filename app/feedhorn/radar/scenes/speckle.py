"""Speckle filters on (planes, H, W) arrays whose nodata is zero. They average around nodata, and never widen it."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.tiles import Shape
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.polarimetry import QUAD_POL, Polarimetry, has_data

# The steps (down, across) that cross a vertical, a horizontal and the two diagonal edges.
NORMALS = ((0, 1), (1, 0), (1, 1), (1, -1))
LANES = 16  # one vector for each pixel: up to nine planes, the three values below, and padding
WEIGHT, POWER, SQUARED_POWER = 9, 10, 11
MAX_WINDOW = 31

Method = Literal["boxcar", "refined-lee"]


@dataclass(frozen=True)
class Filter:
    window: int
    method: Method = "boxcar"
    looks: float = 1.0  # the scene's equivalent number of looks, for refined Lee

    def __post_init__(self) -> None:
        if self.window not in range(1, MAX_WINDOW + 1, 2) or self.looks <= 0:
            raise ValueError(f"the window must be odd and at most {MAX_WINDOW}, and the looks positive")

    @property
    def halo(self) -> int:
        return self.window // 2

    def __call__(self, planes: Floats, polarimetry: Polarimetry = QUAD_POL) -> Floats:
        """Filter the planes. For refined Lee, they must be those of a single period."""
        if self.window == 1:
            return planes
        if self.method == "boxcar":
            return boxcar(planes, self.window)
        return refined_lee(planes, self.window, self.looks, polarimetry)


def boxcar(planes: Floats, window: int) -> Floats:
    return _means(planes, has_data(planes).astype(np.float32), window)


def multilook(planes: Floats, looks: Shape) -> Floats:
    """Average each block of `looks` rows and columns, over the pixels that have data."""

    def total(values: Array) -> Array:
        rows = sum(values[..., row :: looks[0], :] for row in range(looks[0]))
        return np.asarray(sum(np.asarray(rows)[..., column :: looks[1]] for column in range(looks[1])), np.float32)

    return np.asarray(total(planes) / np.maximum(total(has_data(planes)), 1))


def refined_lee(planes: Floats, window: int, looks: float, polarimetry: Polarimetry = QUAD_POL) -> Floats:
    """Apply the refined Lee filter (Lee, Grunes and de Grandi 1999).

    Each pixel gets a least-squares estimate from the half of its window that lies on its own side of an edge.
    """
    radius, power = window // 2, polarimetry.span(planes)
    padded = np.zeros((planes.shape[1] + 2 * radius, planes.shape[2] + 2 * radius, LANES), np.float32)
    inside = padded[radius:-radius, radius:-radius]
    scale = np.float32(2.0 ** -np.frexp(power.max())[1] * 2**30)  # a power of two, which keeps squares in range
    inside[..., : len(planes)] = np.moveaxis(planes, 0, -1)
    inside[..., WEIGHT], inside[..., POWER], inside[..., SQUARED_POWER] = power > 0, power, np.square(power * scale)
    part = min(2 * ((window + 3) // 6) + 1, window - 2)  # the side of the nine windows that find the edge
    power = np.pad(power, radius)
    levels = _means(power[None], (power > 0).astype(np.float32), part)[0]
    filtered = np.zeros_like(planes)
    _filter_halves(padded, levels, (window - part) // 2, _halves(radius), scale, np.float32(1 / looks), filtered)
    return filtered


def estimate_looks(planes: Floats) -> int:
    """Estimate the equivalent number of looks from how much nearby powers differ: var(ln I) is about 1 / looks."""
    power = planes[0]
    pairs = (power[:, 2:] > 0) & (power[:, :-2] > 0)
    if not pairs.any():
        return 1
    spread = 1.4826 * np.median(np.abs(np.log(power[:, 2:][pairs] / power[:, :-2][pairs])))
    return int(np.clip(round(2 / max(spread**2, 1e-6) + 0.5), 1, 100))


@kernel
def box_sum(plane: Floats, y: int, window: int, padded_row: Floats, out: Floats) -> None:
    """Fill `out` with the window sums along row `y`. Running sums would make rounding depend on far pixels."""
    height, width = plane.shape
    radius = window // 2
    columns = padded_row[radius : radius + width]
    columns[:] = 0
    for row in range(max(y - radius, 0), min(y + radius + 1, height)):
        values = plane[row]
        for x in range(width):
            columns[x] += values[x]
    out[:] = 0
    for shift in range(window):
        shifted = padded_row[shift : shift + width]
        for x in range(width):
            out[x] += shifted[x]


@kernel
def means_at(planes: Floats, rows: Array, columns: Array, window: int) -> Floats:
    """Return the (planes, pixels) boxcar means at a few pixels, which must have data."""
    means, radius = np.zeros((len(planes), len(rows)), np.float32), window // 2
    for pixel in range(len(rows)):
        top, bottom = max(rows[pixel] - radius, 0), min(rows[pixel] + radius + 1, planes.shape[1])
        left, right = (
            np.uint64(max(columns[pixel] - radius, 0)),
            np.uint64(min(columns[pixel] + radius + 1, planes.shape[2])),
        )
        count = 0
        for y in range(top, bottom):
            for x in range(left, right):
                count += bool(planes[0, y, x] != 0 or planes[:, y, x].any())
        for index in range(len(planes)):
            total = np.float32(0)
            for y in range(top, bottom):
                for x in range(left, right):
                    total += planes[index, y, x]
            means[index, pixel] = total / np.float32(count)
    return means


@kernel
def _means(planes: Floats, valid: Floats, window: int) -> Floats:
    count, height, width = planes.shape
    means, weights = np.empty_like(planes), np.empty(width, np.float32)
    padded_row = np.zeros(width + window - 1, np.float32)
    for y in range(height):
        box_sum(valid, y, window, padded_row, weights)
        for x in range(width):
            weights[x] = valid[y, x] / max(weights[x], np.float32(1))
        for index in range(count):
            row = means[index, y]
            box_sum(planes[index], y, window, padded_row, row)
            for x in range(width):
                row[x] *= weights[x]
    return means


@cache
def _halves(radius: int) -> Array:
    """Return the (8, pixels, 2) positions of the half windows: the two sides of each edge, with the edge itself."""
    offsets = np.argwhere(np.ones((2 * radius + 1,) * 2)) - radius
    return np.array([offsets[side * offsets @ normal >= 0] + radius for normal in NORMALS for side in (-1, 1)])


@kernel
def _half_at(levels: Floats, y: int, x: int, step: int) -> int:
    """Choose a pixel's half window: the side of the strongest of four edges whose level is nearer the centre's."""
    centre, strongest, half = levels[y, x], np.float32(-1), 0
    for index, (down, across) in enumerate(NORMALS):
        gradient = np.float32(0)
        for row in (-1, 0, 1):
            for column in (-1, 0, 1):
                level = levels[y + step * row, x + step * column]
                gradient += np.float32(np.sign(row * down + column * across)) * (level if level > 0 else centre)
        behind, ahead = levels[y - step * down, x - step * across], levels[y + step * down, x + step * across]
        is_stronger = abs(gradient) > strongest
        half = 2 * index + (abs(ahead - centre) < abs(behind - centre)) if is_stronger else half
        strongest = max(strongest, abs(gradient))
    return half


@kernel
def _filter_halves(
    padded: Floats,
    levels: Floats,
    step: int,
    halves: Array,
    scale: np.float32,
    speckle: np.float32,
    out: Floats,
) -> None:
    count, height, width = out.shape
    radius, flat = (len(padded) - height) // 2, padded.ravel()
    offsets = ((halves[..., 0] * padded.shape[1] + halves[..., 1]) * LANES).astype(np.uint64)
    sums, one = np.empty(LANES, np.float32), np.float32(1)
    for y in range(height):
        for x in range(width):
            own = padded[y + radius, x + radius]
            if not own[WEIGHT]:
                continue
            corner = np.uint64((y * padded.shape[1] + x) * LANES)
            sums[:] = 0
            for offset in offsets[_half_at(levels, y + radius, x + radius, step)]:
                for lane in range(LANES):
                    sums[lane] += flat[corner + offset + np.uint64(lane)]
            share = one / sums[WEIGHT]
            mean = sums[POWER] * share * scale
            variation = sums[SQUARED_POWER] * share / (mean * mean) - one
            weight = (variation - speckle) / (variation * (one + speckle)) if variation > speckle else np.float32(0)
            for element in range(count):
                out[element, y, x] = (one - weight) * share * sums[element] + weight * own[element]
