"""Samples a stored scene's values, reading only a little of a large file."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.chunks import ChunkedPlane
from feedhorn.core.tiles import Window, clip, extent, grid_corners, intersection, whole
from feedhorn.core.workspace import Threads
from feedhorn.radar.scenes.diagnosis import FILL_VALUES, diagnose, is_informative
from feedhorn.scenes.stored import StoredScene

SAMPLE_PIXELS, CELLS = 2048, 16
CELL = (256, 256)  # the cell size for a mapped file; a decoded file is sampled by its own chunks


@dataclass(frozen=True)
class Sample:
    """Stored values as (planes, pixels), without fill values, from `cells` that are spread over the scene."""

    scene: StoredScene
    cells: list[Window]
    values: Floats

    @classmethod
    def of(cls, scene: StoredScene, threads: Threads, area: Window | None = None, wanted: int = CELLS) -> Self:
        """Sample about `wanted` cells that have data. If data is sparse, the search covers the whole area."""
        cells = cells_of(scene, area)
        share = SAMPLE_PIXELS // max(min(len(cells), wanted), 1)

        def from_cell(cell: Window) -> Floats:
            step = max(math.isqrt(math.prod(extent(cell)) // (4 * share)), 1)
            rows, columns = (slice(axis.start, axis.stop, min(step, axis.stop - axis.start)) for axis in cell)
            values = scene.stored_values((rows, columns))
            values = values[:, is_informative(values, scene.polarimetry)]
            return values[:, :: max(values.shape[1] // share, 1)]

        found: list[tuple[Window, Floats]] = []
        for start in range(0, len(cells), wanted):
            batch = cells[start : start + wanted]
            is_decoded = isinstance(scene.bands[0].values, ChunkedPlane)
            pieces = threads.map(from_cell, batch) if is_decoded else map(from_cell, batch)
            found += [(cell, values) for cell, values in zip(batch, pieces, strict=True) if values.size]
            if len(found) > wanted // 2:
                break
        empty = np.empty((scene.polarimetry.planes, 0), np.float32)
        return cls(scene, [cell for cell, _ in found], np.hstack([empty, *(values for _, values in found)]))

    @cached_property
    def bands(self) -> list[Floats]:
        """Each plane's values, without NaN, infinite and fill values."""
        finite = (values[np.isfinite(values)] for values in self.values)
        return [values[~np.isin(values, FILL_VALUES)] for values in finite]

    def problem(self) -> str | None:
        return diagnose(self.values, self.scene.polarimetry, (self.scene.matrix or "c")[0].upper())


def cells_of(scene: StoredScene, area: Window | None = None) -> list[Window]:
    """Return windows that cover the area, shuffled in the same order each time."""
    values, area = scene.bands[0].values, clip(area or whole(scene.shape), scene.shape)
    height, width = values.array.chunk if isinstance(values, ChunkedPlane) else CELL
    if not min(extent(area)):
        return []
    corners = grid_corners(area, (height, width))
    corners = [corners[index] for index in np.random.default_rng(0).permutation(len(corners))]
    return [intersection((slice(top, top + height), slice(left, left + width)), area) for top, left in corners]
