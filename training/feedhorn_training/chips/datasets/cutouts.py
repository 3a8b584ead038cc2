"""Segments a training chip into target, shadow and ground, so that augmentation can change each by itself."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.radar.chips.target import locate
from feedhorn.radar.chips.windows import NO_DATA, central, window_at
from feedhorn_training.chips.simulator import ground

BESIDE = 255  # marks a pixel in `behind` that is neither on the target nor behind it
SPECKLE_QUARTILE_RATIO = 2.2  # the upper quartile of Rayleigh amplitudes over the lower one


@dataclass(frozen=True)
class Cutout:
    """A square around the target, shadow upwards, in units of the clutter's median amplitude.

    `behind` has a plane for each of several outlines, tight to loose: how far a pixel lies behind that outline, seen
    from the radar, with 0 inside it.
    """

    amplitude: Floats
    behind: Labels

    @classmethod
    def of(cls, chip: Floats, side: int, mask: Floats | None = None) -> Self:
        """Cut out a chip's target. An optional `mask`, above 0 on the target and its shadow, adds one more outline."""
        row, column, turns = locate(chip, side)

        def cut(image: Floats) -> Floats:
            return np.rot90(window_at(image, row, column, 7 * side // 4), turns).copy()

        amplitude = _linear_amplitude(cut(chip))
        blobs, _ = ndimage.label(ndimage.gaussian_filter(np.minimum(amplitude, 6), 2) > 1.7)
        sizes = np.bincount(central(blobs, side // 2).ravel(), minlength=2)
        target = np.isin(blobs, 1 + np.flatnonzero(sizes[1:] >= 12))
        if not target.any():  # a texture, or a dark object: there is no ground to change
            return cls(amplitude, np.zeros((1, *amplitude.shape), np.uint8))
        tight, loose = ndimage.binary_erosion(target, iterations=2), ndimage.binary_dilation(target, iterations=3)
        behind = [_distance_behind(outline) for outline in (tight, target, loose) if outline.sum() > target.sum() / 3]
        if mask is not None:
            inside = np.nan_to_num(cut(mask), posinf=0) > 0
            behind.append(np.where(inside, np.minimum(behind[-1], side // 2), BESIDE))
        return cls(amplitude, np.stack(behind).astype(np.uint8))


def _linear_amplitude(square: Floats) -> Floats:
    """Undo a stretch that flattened the speckle, so that simulated ground and noise match. Gaps become ground."""
    missing = square == NO_DATA
    low, median, high = np.quantile(square[~missing], (0.25, 0.5, 0.75))
    exponent = np.log(SPECKLE_QUARTILE_RATIO) / np.log(high / low) if 0 < low < high < 1.7 * low else 1
    relative = np.minimum(square / (median or square[~missing].mean() or 1), 1e4) ** min(exponent, 4)
    return np.where(missing, ground(np.random.default_rng(0), len(square)), np.minimum(relative, 1e4)).astype("f4")


def _distance_behind(outline: Array) -> Array:
    """Count how many rows each pixel lies above the outline, up to `BESIDE`. With the radar below, that is behind."""
    rows = np.arange(len(outline))[:, None]
    next_below = np.minimum.accumulate(np.where(outline, rows, np.inf)[::-1])[::-1]
    return np.asarray(np.minimum(next_below - rows, BESIDE))
