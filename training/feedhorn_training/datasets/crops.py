"""Training crops from one scene and its labels, however sparse."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from feedhorn.formats.scene import Scene
from feedhorn.radar.arrays import Array, Floats, Labels
from feedhorn.radar.polarimetry import span
from feedhorn.radar.tiles import Window, clip, extent, relative
from feedhorn_training.datasets.labelled_scene import positions_by_class

CROP = 96
LABEL_RADIUS = 3
GAIN_DB = 1.0
BALANCE = 0.25  # 0 draws labelled pixels evenly, 1 draws classes evenly
PASTE_CHANCE, PASTES = 0.5, 2
WARP_CHANCE, WARP_RADIANS, WARP_LOG_ZOOM = 0.5, 0.4, 0.25
NODATA_CHANCE = 0.25


def spread_labels(labels: Labels, radius: int) -> Labels:
    """Give unlabelled pixels the nearest point label within `radius`, since land cover comes in patches.

    A label with three or more labelled neighbours is part of a drawn region, whose edge is meant, and stays put.
    """
    neighbours = sum(np.minimum(shifted, 1) for shifted in _shifted_copies(labels, 1.5))
    spread = labels.copy()
    for shifted in _shifted_copies(labels * (neighbours < 3), radius + 0.25):
        np.copyto(spread, shifted, where=spread == 0)
    return spread


def _shifted_copies(labels: Labels, distance: float) -> Iterator[Labels]:
    """`labels` moved by each offset up to `distance`, the nearest first."""
    (height, width), pad = labels.shape, int(distance)
    padded = np.pad(labels, pad)
    for down, right in sorted(product(range(-pad, pad + 1), repeat=2), key=lambda offset: math.hypot(*offset)):
        if 0 < math.hypot(down, right) <= distance:
            yield padded[pad + down : pad + down + height, pad + right : pad + right + width]


@dataclass
class Crop:
    t3: Floats
    labels: Labels


class CropSampler:
    """Draws crops around labelled pixels, altered so that a network learns the cover and not the layout."""

    def __init__(self, scene: Scene, labels: Labels) -> None:
        self._scene = scene
        self._targets = spread_labels(labels, LABEL_RADIUS)
        self._positions = list(positions_by_class(labels).values())
        weights = np.array([len(positions) for positions in self._positions]) ** (1 - BALANCE)
        self._class_shares = weights / weights.sum()

    def draw(self, rng: np.random.Generator) -> Crop:
        crop = self._around_label(rng, rng.integers(CROP, size=2))
        if rng.random() < PASTE_CHANCE:  # new borders between classes, at known places
            for anchor in rng.integers(CROP, size=(PASTES, 2)):
                other, patch = self._around_label(rng, anchor), _rectangle(rng, anchor)
                np.copyto(crop.t3, other.t3, where=patch)
                np.copyto(crop.labels, other.labels, where=patch)
        if rng.random() < WARP_CHANCE:  # else the network learns the speckle around each label by heart
            crop = _warped(crop, rng)
        if rng.random() < NODATA_CHANCE:  # holes, edges and tiny scenes
            crop.t3 *= _rectangle(rng, rng.integers(CROP, size=2)) ^ (rng.random() < 0.5)
        crop.labels *= span(crop.t3) > 0
        return _mirrored(crop, rng)

    def _around_label(self, rng: np.random.Generator, anchor: Array) -> Crop:
        """A crop that has a labelled pixel at `anchor`."""
        positions = self._positions[rng.choice(len(self._positions), p=self._class_shares)]
        top, left = (np.unravel_index(positions[rng.integers(len(positions))], self._scene.shape) - anchor).tolist()
        window: Window = slice(top, top + CROP), slice(left, left + CROP)
        inside = clip(window, self._scene.shape)
        labels = np.zeros(extent(window), np.uint8)
        labels[relative(inside, window)] = self._targets[inside]
        return Crop(self._scene.read(window) * np.float32(10 ** (rng.uniform(-GAIN_DB, GAIN_DB) / 10)), labels)


def _turned_axes(origin: Array, angle: float) -> Array:
    """Each pixel's two coordinates from `origin`, in a frame turned by `angle`."""
    rows, columns = np.arange(CROP)[:, None] - origin[0], np.arange(CROP) - origin[1]
    return np.stack([rows * np.cos(angle) + columns * np.sin(angle), columns * np.cos(angle) - rows * np.sin(angle)])


def _warped(crop: Crop, rng: np.random.Generator) -> Crop:
    """Turned and stretched a little, by nearest neighbours so that each pixel stays a measured matrix."""
    axes = _turned_axes(np.full(2, CROP // 2), angle=rng.uniform(-WARP_RADIANS, WARP_RADIANS))
    zoom = np.exp(rng.uniform(-WARP_LOG_ZOOM, WARP_LOG_ZOOM, (2, 1, 1)))
    rows, columns = np.rint(CROP // 2 + zoom * axes).clip(0, CROP - 1).astype(np.intp)
    sources = rows * CROP + columns
    return Crop(crop.t3.reshape(9, -1).take(sources, axis=1), crop.labels.take(sources))


def _rectangle(rng: np.random.Generator, anchor: Array) -> Array:
    """A mask of a rectangle that holds `anchor`, upright half of the time."""
    along, across = _turned_axes(anchor, angle=rng.uniform(0, np.pi) * (rng.random() < 0.5))
    half_sides, shifts = rng.uniform(0.5, CROP / 2.5, 2), rng.uniform(-1, 1, 2)
    mask: Array = (abs(along / half_sides[0] - shifts[0]) <= 1) & (abs(across / half_sides[1] - shifts[1]) <= 1)
    return mask


def _mirrored(crop: Crop, rng: np.random.Generator) -> Crop:
    """One of the eight symmetries of a square."""
    turns, flip = int(rng.integers(4)), rng.choice([1, -1])
    return Crop(np.rot90(crop.t3, turns, (1, 2))[..., ::flip].copy(), np.rot90(crop.labels, turns)[..., ::flip])
