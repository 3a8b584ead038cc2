"""Training crops from one scene and its labels, however sparse."""

from dataclasses import dataclass

import numpy as np

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Window, clip, extent, relative
from feedhorn.radar.scenes.features import LogCoherence
from feedhorn.radar.scenes.polarimetry import QUAD_POL, has_data, plane_views, to_matrices
from feedhorn.radar.scenes.sparse_labels import positions_by_class, spread_labels
from feedhorn.radar.scenes.variation import TILT_LOSS_DB, TILT_RADIANS
from feedhorn.scenes.scene import Scene

CROP = 96
GAIN_DB = 1.0
POINT_BALANCE, REGION_BALANCE = 0.25, 0.6  # 0 draws labelled pixels evenly, 1 draws classes evenly
PASTE_CHANCE, PASTES = 0.5, 2
MOSAIC_FIELDS = 4
DRIFTS = np.array([0.1] * 2 + [0.15] * 4, np.float32)  # how much a T3's six coherence features vary within a class
UNIT_MATRICES = to_matrices(np.eye(9))
WARP_CHANCE, WARP_RADIANS, WARP_LOG_ZOOM = 0.5, 0.4, 0.25
NODATA_CHANCE = 0.25


@dataclass
class Crop:
    planes: Floats
    labels: Labels

    def paste(self, other: Crop, where: Array) -> None:
        np.copyto(self.planes, other.planes, where=where)
        np.copyto(self.labels, other.labels, where=where)


class CropSampler:
    """Draws crops around labelled pixels, altered so that a network learns the cover and not the layout."""

    def __init__(self, scene: Scene, labels: Labels) -> None:
        self._scene = scene
        self._targets = spread_labels(labels)
        self.has_regions = np.count_nonzero(self._targets) < 1.1 * np.count_nonzero(labels)
        self._positions = list(positions_by_class(labels).values())
        balance = REGION_BALANCE if self.has_regions else POINT_BALANCE
        weights = np.array([len(positions) for positions in self._positions]) ** (1 - balance)
        self._class_shares = weights / weights.sum()

    def batch(self, features: LogCoherence, size: int, rng: np.random.Generator) -> tuple[Floats, Labels]:
        crops = [self._draw(rng) for _ in range(size)]
        inputs = np.stack([features(crop.planes) for crop in crops])
        if self.has_regions:  # scattered points show this variety by themselves
            coherences = inputs[:, len(features.reference_powers) : -1]
            drifts = np.resize(DRIFTS, coherences.shape[1]) * rng.standard_normal(coherences.shape[:2], np.float32)
            coherences += drifts[..., None, None] * inputs[:, -1:]
        return inputs, np.stack([crop.labels for crop in crops])

    def _draw(self, rng: np.random.Generator) -> Crop:
        crop = self._around_label(rng, rng.integers(CROP, size=2))
        if self.has_regions:
            self._lay_fields(crop, rng)
        elif rng.random() < PASTE_CHANCE:  # new borders between classes, at known places
            for anchor in rng.integers(CROP, size=(PASTES, 2)):
                crop.paste(self._around_label(rng, anchor), _rectangle(rng, anchor))
        if rng.random() < WARP_CHANCE:  # otherwise the network memorises the speckle around each label
            crop = _warped(crop, rng)
        if rng.random() < NODATA_CHANCE:  # holes, edges and tiny scenes
            crop.planes *= _rectangle(rng, rng.integers(CROP, size=2)) ^ (rng.random() < 0.5)
        crop.labels *= has_data(crop.planes)
        return _mirrored(crop, rng)

    def _lay_fields(self, crop: Crop, rng: np.random.Generator) -> None:
        """Paste labelled fields at random places, so that the network cannot recognise a region by its neighbours."""
        crop.labels[:] = 0
        for anchor in rng.integers(CROP, size=(MOSAIC_FIELDS, 2)):
            other = self._around_label(rng, anchor)
            other.labels *= other.labels == other.labels[*anchor]
            if self._scene.polarimetry == QUAD_POL:
                other = _tilted(other, rng)
            other = _mirrored(other, rng)
            crop.paste(other, other.labels > 0)

    def _around_label(self, rng: np.random.Generator, anchor: Array) -> Crop:
        """Return a crop that has a labelled pixel at `anchor`."""
        positions = self._positions[rng.choice(len(self._positions), p=self._class_shares)]
        top, left = (np.unravel_index(positions[rng.integers(len(positions))], self._scene.shape) - anchor).tolist()
        window: Window = slice(top, top + CROP), slice(left, left + CROP)
        inside = clip(window, self._scene.shape)
        labels = np.zeros(extent(window), np.uint8)
        labels[relative(inside, window)] = self._targets[inside]
        return Crop(self._scene.read(window) * np.float32(10 ** (rng.uniform(-GAIN_DB, GAIN_DB) / 10)), labels)


def _tilted(crop: Crop, rng: np.random.Generator) -> Crop:
    """Rotate built-up ground as if its streets ran another way, which also weakens its double bounce."""
    surface, double, volume = crop.planes[[0, 5, 8]][:, crop.labels > 0].mean(axis=1)
    if double < max(0.6 * surface, 2 * volume):
        return crop
    tilt = rng.normal(0, TILT_RADIANS)
    cos, sin, gain = np.cos(2 * tilt), np.sin(2 * tilt), 10 ** (-TILT_LOSS_DB * abs(tilt) / 10)
    turn = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
    on_planes = np.array(plane_views(gain * turn @ UNIT_MATRICES @ turn.T), np.float32)
    return Crop(np.tensordot(on_planes, crop.planes, 1), crop.labels)


def _turned_axes(origin: Array, angle: float) -> Array:
    """Return each pixel's two coordinates from `origin`, in a frame rotated by `angle`."""
    rows, columns = np.arange(CROP)[:, None] - origin[0], np.arange(CROP) - origin[1]
    return np.stack([rows * np.cos(angle) + columns * np.sin(angle), columns * np.cos(angle) - rows * np.sin(angle)])


def _warped(crop: Crop, rng: np.random.Generator) -> Crop:
    """Rotate and stretch a crop a little, by nearest neighbours so that each pixel stays a measured matrix."""
    axes = _turned_axes(np.full(2, CROP // 2), angle=rng.uniform(-WARP_RADIANS, WARP_RADIANS))
    zoom = np.exp(rng.uniform(-WARP_LOG_ZOOM, WARP_LOG_ZOOM, (2, 1, 1)))
    rows, columns = np.rint(CROP // 2 + zoom * axes).clip(0, CROP - 1).astype(np.intp)
    sources = rows * CROP + columns
    return Crop(crop.planes.reshape(len(crop.planes), -1).take(sources, axis=1), crop.labels.take(sources))


def _rectangle(rng: np.random.Generator, anchor: Array) -> Array:
    """Return the mask of a random rectangle that contains `anchor`. Half of the rectangles are upright."""
    along, across = _turned_axes(anchor, angle=rng.uniform(0, np.pi) * (rng.random() < 0.5))
    half_sides, shifts = rng.uniform(0.5, CROP / 2.5, 2), rng.uniform(-1, 1, 2)
    mask: Array = (abs(along / half_sides[0] - shifts[0]) <= 1) & (abs(across / half_sides[1] - shifts[1]) <= 1)
    return mask


def _mirrored(crop: Crop, rng: np.random.Generator) -> Crop:
    """Apply a random one of the eight symmetries of a square."""
    turns, flip = int(rng.integers(4)), rng.choice([1, -1])
    return Crop(np.rot90(crop.planes, turns, (1, 2))[..., ::flip].copy(), np.rot90(crop.labels, turns)[..., ::flip])
