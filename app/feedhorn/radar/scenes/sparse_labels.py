"""Label maps in which few pixels have a label."""

import math
from itertools import product

import numpy as np

from feedhorn.core.arrays import Array, Labels

LABEL_RADIUS = 3


def positions_by_class(labels: Labels) -> dict[int, Array]:
    """Return the flat indexes of each class's pixels, by ascending id."""
    positions = np.flatnonzero(labels)
    ids = labels.flat[positions]
    return {int(class_id): positions[ids == class_id] for class_id in np.unique(ids)}


def thinned(labels: Labels, per_class: int) -> Labels:
    """Keep at most `per_class` randomly chosen labels of each class."""
    kept, rng = np.zeros(labels.shape, np.uint8), np.random.default_rng(0)
    for class_id, positions in positions_by_class(labels).items():
        kept.flat[rng.choice(positions, min(per_class, len(positions)), replace=False, shuffle=False)] = class_id
    return kept


def spread_labels(labels: Labels, radius: int = LABEL_RADIUS) -> Labels:
    """Give unlabelled pixels the nearest point label within `radius`, since land cover comes in patches.

    A label with three or more labelled neighbours is part of a drawn region, whose edge is deliberate, so it does not
    spread.
    """
    padded = np.pad(labels, radius)
    width, positions = padded.shape[1], np.flatnonzero(padded)
    neighbours = np.zeros(len(positions), np.uint8)
    for step in _steps(1.5, width):
        neighbours += padded.take(positions + step) > 0
    points = positions[neighbours < 3]
    for step in _steps(radius + 0.25, width):
        free = points[padded.take(points + step) == 0]
        padded.flat[free + step] = padded.flat[free]
    return padded[radius:-radius, radius:-radius].copy()


def _steps(distance: float, width: int) -> list[int]:
    """Return the offsets in a flattened array to each pixel within `distance`, the nearest first."""
    offsets = sorted(product(range(-int(distance), int(distance) + 1), repeat=2), key=lambda pair: math.hypot(*pair))
    return [down * width + right for down, right in offsets if 0 < math.hypot(down, right) <= distance]
