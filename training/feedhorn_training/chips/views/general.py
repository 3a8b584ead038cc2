"""Random views of any chips, such as tight crops of aircraft or ships. No shadow or open ground is assumed."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from feedhorn.core.arrays import Floats
from feedhorn.radar.chips.target import RankedMiddle
from feedhorn.radar.chips.windows import NO_DATA, central
from feedhorn_training.chips.datasets.labelled_chips import Chips
from feedhorn_training.chips.datasets.renderings import rendered
from feedhorn_training.chips.datasets.resampling import grid, nearest, rotated
from feedhorn_training.chips.simulator import boxy_target, foreign, random_field

BOX_SHARE = 0.3  # the share of outliers that are compact objects with a shadow


class GeneralViews:
    """Makes random views of chips.

    A view takes the size of a random chip of any class, so that size tells nothing about the class. The share
    `augmented` is rotated by any angle, and the rest lie nearly upright or upside down.
    """

    def __init__(self, chips: Chips, side: int, mirror: bool, augmented: float) -> None:
        self._side, self.mirror, self.augmented = side, mirror, augmented
        self.features = RankedMiddle(side)
        self._canvases = [_extended(chip, 5 * side // 4) for chip in chips.amplitudes]
        self._shapes = np.array([chip.shape for chip in chips.amplitudes])

    def of_chip(self, rng: Generator, index: int) -> Floats:
        """Return the features of a random view of a chip."""
        side = self._side
        rows, columns = grid(side)
        down, across = np.exp(rng.normal(0, 0.05, 2)).tolist()
        if self.mirror and rng.random() < 0.5:
            across = -across
        is_any = rng.random() < self.augmented
        angle = rng.uniform(0, 2 * np.pi) if is_any else rng.normal(np.pi * rng.integers(2), 0.08)
        rows, columns = rotated(down * rows, across * columns, angle)
        down, across = rng.uniform(-side / 16, side / 16, 2).tolist()
        view = nearest(self._canvases[index], rows + down, columns + across)
        return self._framed(view * np.exp(rng.uniform(0, 0.3) * random_field(rng, side, 16)), rng)

    def of_outlier(self, rng: Generator) -> Floats:
        """Return the features of a simulated picture that belongs to no class."""
        if rng.random() < BOX_SHARE:
            length, width = self._side * rng.uniform((0.1, 0.05), (0.7, 0.25))
            return self._framed(boxy_target(rng, self._side, length, width, rng.uniform(0, np.pi)), rng)
        return self._framed(foreign(rng, self._side), rng)

    def _framed(self, view: Floats, rng: Generator) -> Floats:
        shape = self._shapes[rng.integers(len(self._shapes))] * np.exp(rng.normal(0, 0.08, 2))
        top, left = np.maximum(self._side - shape, 0).astype(int) // 2
        view = rendered(view, rng, self._side, noise_share=0.3)
        return self.features(view[top : self._side - top, left : self._side - left])


def _extended(chip: Floats, side: int) -> Floats:
    """Scale a chip by its clutter level, and pad it to a square with mirror images whose bright parts are dimmed."""
    chip = central(chip, side)
    known = chip != NO_DATA
    level = np.median(chip[known]) or chip[known].mean() or 1
    chip = np.minimum(np.where(known, chip / level, 1), 1e4)
    smooth = ndimage.gaussian_filter(chip, 2) + 1e-3
    clutter = chip * np.minimum(np.quantile(smooth, 0.6) / smooth, 1)
    (top, left), (height, width) = (side - np.array(chip.shape)) // 2, chip.shape
    padding = (top, side - top - height), (left, side - left - width)
    square = np.pad(np.minimum(clutter, np.quantile(chip, 0.9)), padding, "symmetric")
    square[top : top + height, left : left + width] = chip
    return square.astype(np.float32)
