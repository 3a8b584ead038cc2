"""A sample of a stored scene's values, which reads little of a large file."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.chunks import ChunkedPlane
from feedhorn.core.tiles import Window, clip, extent, intersection, whole
from feedhorn.core.workspace import Threads
from feedhorn.radar.scenes.diagnosis import FILL_VALUES, diagnose, is_informative
from feedhorn.scenes.stored import StoredScene

SAMPLE_PIXELS, CELLS = 2048, 16
CELL = (256, 256)  # of a mapped file; the cells of a decoded one are its chunks


@dataclass(frozen=True)
class Sample:
    """(planes, pixels) stored values that are no fill, from `cells` that lie all over the scene."""

    scene: StoredScene
    cells: list[Window]
    values: Floats

    @classmethod
    def of(cls, scene: StoredScene, threads: Threads, area: Window | None = None, wanted: int = CELLS) -> Self:
        """From `wanted` cells that have data. Where there is little, the search goes on through the whole area."""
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
        """Each plane's values, without those that are nodata in it."""
        finite = (values[np.isfinite(values)] for values in self.values)
        return [values[~np.isin(values, FILL_VALUES)] for values in finite]

    def problem(self) -> str | None:
        return diagnose(self.values, self.scene.polarimetry, (self.scene.matrix or "c")[0].upper())


def cells_of(scene: StoredScene, area: Window | None = None) -> list[Window]:
    """Windows that cover the area, in a shuffled order that is the same each time."""
    values, area = scene.bands[0].values, clip(area or whole(scene.shape), scene.shape)
    height, width = values.array.chunk if isinstance(values, ChunkedPlane) else CELL
    if not min(extent(area)):
        return []
    tops, lefts = (range(axis.start // n * n, axis.stop, n) for axis, n in zip(area, (height, width), strict=True))
    corners = list(product(tops, lefts))
    corners = [corners[index] for index in np.random.default_rng(0).permutation(len(corners))]
    return [intersection((slice(top, top + height), slice(left, left + width)), area) for top, left in corners]
