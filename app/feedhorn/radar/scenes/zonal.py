"""Counts a map's classes within zones that may overlap.

Each zone becomes runs of pixels along the rows, which are summed from the rows' running totals. Burning zones into a
raster would give a pixel to one zone only, and burning them one by one is slow for a country's parcels.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Shape

STRIP_VALUES = 2**21  # the most pixels and edge crossings in memory at once


@dataclass(frozen=True)
class Outlines:
    """Zones as the edges of their rings. A zone has the pixels whose centres lie inside, by the even-odd rule."""

    edges: Array  # a row (x0, y0, x1, y1) for each edge, in columns and rows, with y0 <= y1
    owners: Array  # the zone of each edge
    anchors: Array  # for each zone, the column and row of the pixel to use if it covers no centre, or -1

    def row_spans(self, height: int) -> Array:
        """Return, for each edge, the first row whose centre line it crosses and the row after the last."""
        return np.asarray(np.ceil(self.edges[:, 1::2] - 0.5).clip(0, height).astype(np.intp).T)


def tally(outlines: Outlines, labels: Labels, ids: Labels, values: Floats | None) -> tuple[Array, Array]:
    """Count each zone's pixels of each of `ids`, and sum its `values`, in which NaN counts as 0."""
    size = len(outlines.anchors)
    counts, sums, is_covered = np.zeros((size, len(ids)), np.int64), np.zeros(size), np.zeros(size, bool)
    for strip, zones, runs in _runs_by_strip(outlines, labels.shape):
        is_covered[zones] = True
        for index in np.flatnonzero(np.bincount(labels[strip].ravel(), minlength=256)[ids]):
            np.add.at(counts[:, index], zones, _run_sums(labels[strip] == ids[index], runs))
        if values is not None:
            np.add.at(sums, zones, _run_sums(np.nan_to_num(values[strip]), runs))
    small = np.flatnonzero(~is_covered & (outlines.anchors >= 0).all(axis=1))
    columns, rows = outlines.anchors[small].T
    counts[small] = labels[rows, columns][:, None] == ids
    if values is not None:
        sums[small] = np.nan_to_num(values[rows, columns])
    return counts, sums


def _runs_by_strip(outlines: Outlines, shape: Shape) -> Iterator[tuple[slice, Array, Array]]:
    """Yield strips of rows, each with the zone of each run and the runs as (row in the strip, start, end)."""
    height, width = shape
    firsts, ends = outlines.row_spans(height)
    crossings = np.cumsum(np.bincount(firsts, minlength=height + 1) - np.bincount(ends, minlength=height + 1))
    strip_of_row = np.cumsum(crossings[:height] + width) // STRIP_VALUES
    for top, bottom in pairwise([0, *(np.flatnonzero(np.diff(strip_of_row)) + 1), height]):
        near = np.flatnonzero((firsts < bottom) & (ends > top))
        starts = firsts[near].clip(top)
        lengths = ends[near].clip(max=bottom) - starts
        edges = np.repeat(near, lengths)
        rows = np.arange(len(edges)) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        x0, y0, x1, y1 = outlines.edges[edges].T
        columns = np.floor(x0 + (rows + 0.5 - y0) / (y1 - y0) * (x1 - x0) + 0.5).clip(0, width).astype(np.intp)
        zones = outlines.owners[edges]
        enters, leaves = np.lexsort((columns, rows, zones)).reshape(-1, 2).T
        if (is_run := columns[leaves] > columns[enters]).any():
            enters, leaves = enters[is_run], leaves[is_run]
            yield slice(top, bottom), zones[enters], np.array([rows[enters] - top, columns[enters], columns[leaves]])


def _run_sums(values: Array, runs: Array) -> Array:
    totals = np.zeros((len(values), values.shape[1] + 1), np.int64 if values.dtype == bool else float)
    np.cumsum(values, axis=1, dtype=totals.dtype, out=totals[:, 1:])
    rows, starts, ends = runs
    return np.asarray(totals[rows, ends] - totals[rows, starts])
