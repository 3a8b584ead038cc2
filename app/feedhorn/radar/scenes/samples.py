"""What a fit keeps of a labelled scene: a bounded sample of each class, gathered tile by tile."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import scipy

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Tile
from feedhorn.radar.scenes.guide import FEATURE_HALO, Guide

PER_CLASS = 3000
RADIUS = 5  # a point label spreads to similar pixels within this distance
TOLERANCE = 0.1  # the largest squared difference of such a pixel's features, relative to the noise
CELL = 8  # pixels: labels of a class in touching cells belong to one field
SAMPLING_HALO = FEATURE_HALO + RADIUS


@dataclass(frozen=True)
class Samples:
    """Training samples. The same labels give the same ones, however the scene is tiled and the classes numbered."""

    rows: Floats  # rows of `Guide.features`
    classes: Labels
    positions: Array  # the (row, column) in the scene of the label that each row comes from
    priorities: Array  # the lowest are kept: below 1 for a labelled pixel, and above 1 for a pixel near a point
    cells: Array  # class, row, column and labelled pixels of each cell that has labels

    @classmethod
    def of(cls, guide: Guide, labels: Labels, tile: Tile) -> Self:
        """Sample the core of a tile, given the guide and labels of its window, which has a `SAMPLING_HALO`."""
        labels = labels * (guide.valid > 0)
        corner = np.array([axis.start for axis in tile.window])
        places = np.argwhere(labels[tile.core_in_window]) + [axis.start for axis in tile.core_in_window]
        classes, priorities = labels[*places.T], scattered(places + corner)
        cells = _totals(np.column_stack([classes, (places + corner) // CELL]), np.ones(len(places)))
        kept = _lowest(classes, priorities)
        places, classes, priorities = places[kept], classes[kept], priorities[kept]

        points, near = _near_points(guide, labels, places)
        sources = np.concatenate([np.arange(len(places)), points])
        near_priorities = 1 + scattered(np.hstack([near + corner, near - places[points]]))
        priorities = np.concatenate([priorities, near_priorities])
        kept = _lowest(classes[sources], priorities)
        ys, xs = np.concatenate([places, near])[kept].T
        rows = np.hstack([guide.pixels[:, ys, xs].T, guide.means[:, ys, xs].T])
        return cls(rows, classes[sources[kept]], places[sources[kept]] + corner, priorities[kept], cells)

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """Merge samples into one of bounded size, which can be merged again."""
        whole = cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))
        kept = _lowest(whole.classes, whole.priorities)
        return replace(
            whole,
            rows=whole.rows[kept],
            classes=whole.classes[kept],
            positions=whole.positions[kept],
            priorities=whole.priorities[kept],
        )

    @property
    def is_labelled(self) -> Array:
        return self.priorities < 1


def scattered(coordinates: Array) -> Array:
    """Hash each row of integers to a pseudo-random number in [0, 1), with SplitMix64."""
    state = np.zeros(len(coordinates), np.uint64)
    for column in coordinates.T.astype(np.uint64):
        state += column + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return (state >> np.uint64(12)) / 2.0**52


def _lowest(classes: Labels, priorities: Array) -> Array:
    """Return the indexes of each class's `PER_CLASS` lowest priorities, in ascending order of priority."""
    order = priorities.argsort()
    is_kept = np.zeros(len(order), bool)
    for class_id in np.unique(classes):
        is_kept[np.flatnonzero(classes[order] == class_id)[:PER_CLASS]] = True
    return order[is_kept]


def _totals(keys: Array, counts: Array) -> Array:
    """Return the distinct rows of `keys`, each followed by the sum of its counts."""
    flat = np.ravel_multi_index(tuple(keys.T), keys.max(axis=0, initial=0) + 1)
    _, firsts, indexes = np.unique(flat, return_index=True, return_inverse=True)
    return np.column_stack([keys[firsts], np.bincount(indexes, counts)]).astype(np.int32)


def _near_points(guide: Guide, labels: Labels, places: Array) -> tuple[Array, Array]:
    """Find the unlabelled pixels near a point label that resemble it. Return the points' indexes and the pixels.

    A label with three or more labelled neighbours is part of a drawn region, whose edge is deliberate, so it does not
    spread.
    """
    crowding = scipy.ndimage.convolve((labels > 0).view(np.uint8), np.ones((3, 3)), mode="constant")
    points = np.flatnonzero(crowding[*places.T] < 4)
    steps = np.argwhere(np.ones((2 * RADIUS + 1,) * 2)) - RADIUS
    found, near = [], []
    for step in steps[np.hypot(*steps.T) <= RADIUS + 0.25]:
        inside = points[((places[points] + step >= 0) & (places[points] + step < labels.shape)).all(axis=1)]
        here, there = places[inside].T, (places[inside] + step).T
        distances = sum(np.square(guide.means[:, *here] - guide.means[:, *there])) * guide.strictness[*here]
        is_alike = (distances < TOLERANCE) & (labels[*there] == 0) & (guide.valid[*there] > 0)
        found.append(inside[is_alike])
        near.append(there.T[is_alike])
    return np.concatenate(found), np.concatenate(near)
