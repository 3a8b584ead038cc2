"""Combines several dates on one grid into one scene."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.tiles import Shape, Window, extent, shifted
from feedhorn.errors import BadInput
from feedhorn.radar.scenes.polarimetry import has_data
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.scene import Scene

MAX_DATES = 1000
MAX_PERIODS = {"intensities": 32, "c2": 16, "t3": 8}  # fewer periods where each has more planes
GRID_TOLERANCE = 0.05  # pixels


def stacked(dates: Sequence[Scene], periods: int | None = None) -> Scene:
    """Stack dates into one scene, averaged into at most `periods` runs of consecutive dates to bound memory.

    A pixel that has no data in a period takes its values from the nearest period that has.
    """
    if len(dates) == 1:
        return dates[0]
    runs = split_periods(len(dates), min(periods or MAX_PERIODS[dates[0].polarimetry.kind], len(dates)))
    polarimetry = replace(dates[0].polarimetry, periods=len(runs))

    def read(window: Window) -> Floats:
        means = np.empty((len(runs), len(polarimetry.names), *extent(window)), np.float32)
        for mean, run in zip(means, runs, strict=True):
            mean[...] = _mean([dates[index] for index in run], window)
        _fill_gaps(means)
        return means.reshape(polarimetry.planes, *extent(window))

    return replace(dates[0], polarimetry=polarimetry, read=read, date=None, layers=dates)


def split_periods(dates: int, periods: int) -> list[Array]:
    """Return the indexes of the dates in each period."""
    return np.array_split(np.arange(dates), periods)


def merged_by_date(scenes: Sequence[Scene]) -> list[Scene]:
    """Return one scene for each date, in order. Slices of the same date are mosaicked, and averaged in overlaps."""
    by_date: defaultdict[str, list[Scene]] = defaultdict(list)
    for scene in scenes:
        by_date[str(scene.date)].append(scene)
    return [temporal_mean(by_date[date]) for date in sorted(by_date)]


def temporal_mean(scenes: Sequence[Scene]) -> Scene:
    return replace(scenes[0], read=lambda window: _mean(scenes, window))


def on_one_grid(scenes: Sequence[Scene], names: Sequence[str]) -> list[Scene]:
    """Pad each scene with nodata to the rectangle that covers them all."""
    first = scenes[0]
    corners = np.array([_corner(scene, first, name, names[0]) for scene, name in zip(scenes, names, strict=True)])
    top_left = corners.min(axis=0)
    height, width = ((corners + [scene.shape for scene in scenes]).max(axis=0) - top_left).tolist()
    georeference = first.georeference
    if top_left.any():
        georeference = georeference.starting_at(*top_left.tolist())
    return [
        _placed(scene, top, left, (height, width), georeference)
        for scene, (top, left) in zip(scenes, (corners - top_left).tolist(), strict=True)
    ]


def corner_on(reference: Georeference, own: Georeference, shape: Shape) -> Shape | None:
    """Return the row and column of the reference grid where a raster starts, or None if the grids do not align."""
    if not (own.transform and reference.transform) or own.crs != reference.crs or reference.transform.is_degenerate:
        return None
    corners = np.array([(0, 0), (shape[1], 0), (0, shape[0])])
    offsets = np.array([~reference.transform @ own.transform @ tuple(corner) for corner in corners]) - corners
    if not np.abs(offsets - offsets[0].round()).max() <= GRID_TOLERANCE:
        return None
    return round(offsets[0, 1]), round(offsets[0, 0])


def _corner(scene: Scene, first: Scene, name: str, first_name: str) -> Shape:
    if not (scene.georeference.transform and first.georeference.transform):
        if scene.shape != first.shape:
            raise BadInput(f"{first_name} and {name} differ in size, and no map grid aligns them. Coregister them.")
        return 0, 0
    if corner := corner_on(first.georeference, scene.georeference, scene.shape):
        return corner
    raise BadInput(
        f"{first_name} and {name} lie on different grids, so they cannot be stacked. Resample the dates to one "
        "coordinate system and pixel size, as `gdalwarp -tap` does."
    )


def _placed(scene: Scene, top: int, left: int, shape: Shape, georeference: Georeference) -> Scene:
    return replace(
        scene, shape=shape, read=lambda window: scene.read(shifted(window, -top, -left)), georeference=georeference
    )


def _mean(scenes: Sequence[Scene], window: Window) -> Floats:
    """Average a window over the scenes. At each pixel, only the scenes that have data there count."""
    total = scenes[0].read(window)
    if len(scenes) == 1:
        return total
    count = has_data(total).astype(np.float32)
    for scene in scenes[1:]:
        planes = scene.read(window)
        total += planes
        count += has_data(planes)
    total /= np.maximum(count, 1)
    return total


def _fill_gaps(means: Floats) -> None:
    """Fill the nodata of (periods, planes, H, W) means in place, from the nearest period that has data."""
    observed = [has_data(mean) for mean in means]
    for period, mean in enumerate(means):
        gaps = ~observed[period]
        for other in sorted(range(len(means)), key=lambda other: abs(other - period))[1:]:
            if not gaps.any():
                break
            np.copyto(mean, means[other], where=gaps & observed[other])
            gaps &= ~observed[other]
