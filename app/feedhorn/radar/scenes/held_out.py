"""Spatial cross-validation: estimates the accuracy on new fields from fits that each hold whole fields out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import scipy

from feedhorn.core.arrays import Array
from feedhorn.core.stopping import check_stopped
from feedhorn.radar.scenes.perceptron import Perceptron
from feedhorn.radar.scenes.polarimetry import Polarimetry
from feedhorn.radar.scenes.samples import CELL, Samples

FOLDS = 5
CELLS_AT_ONCE = 128  # cells whose probabilities are in memory together
STRIP_CELLS = (128 // CELL) ** 2  # a field with room for several strips of this many cells is cut into them
BULK_SHARE, BULK_CELLS = 0.85, (48 // CELL) ** 2  # so is a field this large that has this share of its class's labels

Mapper = Callable[[Callable[[Array], Array], list[Array]], Iterable[Array]]


@dataclass(frozen=True)
class Estimate:
    """A cross-validated confusion matrix: `counts[i, j]` held-out pixels of `ids[i]` were predicted as `ids[j]`.

    A class with a single field cannot be tested, and its row is zero. The row of a large class is scaled up from its
    sample.
    """

    ids: Array
    fields: Array  # the number of fields of each class
    counts: Array

    @property
    def untested(self) -> list[int]:
        return [int(class_id) for class_id in self.ids[self.counts.sum(axis=1) == 0]]

    @property
    def overall_accuracy(self) -> float | None:
        """The accuracy over the classes that could be tested, or None if there are none."""
        return float(np.trace(self.counts) / self.counts.sum()) if self.counts.any() else None


def estimate(samples: Samples, polarimetry: Polarimetry, map_folds: Mapper = map) -> Estimate:
    """Cross-validate `Perceptron.fit`. Every fit must know every class, so a class's only field is never held out.

    With two or three fields to a class the estimate is pessimistic, since the final model has one more to learn from.
    """
    ids, targets = np.unique(samples.classes, return_inverse=True)
    fields = _fields(samples)
    folds, field_counts, dealt = np.full(len(targets), -1), np.zeros(len(ids), int), 0
    for index in targets[np.sort(np.unique(targets, return_index=True)[1])]:  # in an order that ignores the ids
        _, own = np.unique(fields[targets == index], return_inverse=True)
        field_counts[index] = own.max() + 1
        if field_counts[index] > 1:
            folds[targets == index] = (dealt + own) % FOLDS
            dealt += field_counts[index]

    def choices_without(left_out: Array) -> Array:
        model = Perceptron.fit(samples.rows[~left_out], targets[~left_out], polarimetry)
        return _choices(model, samples.rows[left_out], fields[left_out], samples.positions[left_out])

    counts, masks = np.zeros((len(ids), len(ids))), [folds == fold for fold in np.unique(folds[folds >= 0])]
    for left_out, choices in zip(masks, map_folds(choices_without, masks), strict=True):
        np.add.at(counts, (targets[left_out], choices), samples.is_labelled[left_out])
    pixels = np.bincount(samples.cells[:, 0], samples.cells[:, 3])[ids]
    counts *= (pixels / np.maximum(counts.sum(axis=1), 1))[:, None]
    return Estimate(ids, field_counts, counts.round().astype(np.int64))


def _fields(samples: Samples) -> Array:
    """Number each row's field: one polygon, or several polygons or points of a class that nearly touch."""
    fields = np.zeros(len(samples.classes), np.intp)
    for class_id in np.unique(samples.classes):
        check_stopped()
        rows, columns, pixels = samples.cells[samples.cells[:, 0] == class_id, 1:].T.astype(np.int64)
        width = columns.max() + 2
        cells, indexes = np.unique(rows * width + columns, return_inverse=True)
        neighbours = cells[:, None] + [1, width - 1, width, width + 1]
        found = np.searchsorted(cells, neighbours).clip(max=len(cells) - 1)
        touches = cells[found] == neighbours
        links = scipy.sparse.coo_array((touches[touches], (touches.nonzero()[0], found[touches])), (len(cells),) * 2)
        _, components = scipy.sparse.csgraph.connected_components(links, directed=False)
        components = _cut_large(components, np.column_stack(np.divmod(cells, width)), np.bincount(indexes, pixels))
        own = samples.classes == class_id
        fields[own] = fields.max() + 1 + components[np.searchsorted(cells, samples.positions[own] // CELL @ [width, 1])]
    return fields


def _cut_large(fields: Array, cells: Array, pixels: Array) -> Array:
    """Renumber the fields of a class's (row, column) cells, with the largest cut crosswise into equal strips.

    In a fully labelled raster, one field holds most of a class and the rest are too small to learn from. A class's only
    polygon stays whole unless it is very large, since its parts are too much alike to test each other.
    """
    sizes, shares = np.bincount(fields), np.bincount(fields, pixels) / pixels.sum()
    is_bulk = (shares > BULK_SHARE) & (sizes >= BULK_CELLS) & (len(sizes) > 1)
    counts, strips = (sizes // STRIP_CELLS).clip(1 + is_bulk, FOLDS), np.zeros_like(fields)
    for field in np.flatnonzero(counts > 1):
        own = np.flatnonzero(fields == field)
        along = cells[own, cells[own].std(axis=0).argmax()]
        strips[own[along.argsort(kind="stable")]] = np.arange(len(own)) * counts[field] // len(own)
    return np.asarray(fields * FOLDS + strips)


def _choices(model: Perceptron, rows: Array, fields: Array, positions: Array) -> Array:
    """Predict each row's class. Summing a field's probabilities within each cell imitates the map's smoothing."""
    _, cells = np.unique(np.column_stack([fields, positions // CELL]), axis=0, return_inverse=True)
    order, choices = cells.argsort(kind="stable"), np.empty_like(cells)
    for part in np.split(order, np.searchsorted(cells[order], range(CELLS_AT_ONCE, cells.max() + 1, CELLS_AT_ONCE))):
        check_stopped()
        probabilities, own = model.probabilities(rows[part]), cells[part] % CELLS_AT_ONCE
        sums = np.zeros((CELLS_AT_ONCE, probabilities.shape[1]), np.float32)
        np.add.at(sums, own, probabilities)
        choices[part] = sums.argmax(axis=1)[own]
    return choices
