"""Inverts the colour maps whose brightness does not rise with the value, which a conversion to grey would scramble."""

from functools import cache

import numpy as np

from feedhorn.core.arrays import Array

NAMES = ("jet", "turbo")
MAX_DISTANCE = 16  # how many 8-bit levels the median pixel may be from a map's colours, to allow for JPEG


def without_colour_map(bands: Array) -> tuple[Array, str | None]:
    """Return the 8-bit levels behind a picture in jet or turbo, and the map's name. Other arrays stay as they are."""
    if bands.dtype != np.uint8 or bands.ndim != 3 or min(bands.shape[0], bands.shape[2]) not in (3, 4):
        return bands, None
    red, green, blue = (bands if bands.shape[0] < bands.shape[2] else np.moveaxis(bands, 2, 0))[:3]
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return np.asarray(red), None
    colours = (red >> 3).astype(np.uint16) << 10 | (green >> 3).astype(np.uint16) << 5 | blue >> 3
    misfits = {name: np.quantile(_lookup_table(name)[1][colours[::4, ::4]], [0.5, 0.98]) for name in NAMES}
    best = min(NAMES, key=lambda name: misfits[name].sum())
    if not (misfits[best] < [MAX_DISTANCE, 4 * MAX_DISTANCE]).all():
        return bands, None
    levels, _ = _lookup_table(best)
    return np.asarray(levels[colours]), best


@cache
def _lookup_table(name: str) -> tuple[Array, Array]:
    """Return the colour map's nearest level and its distance, for each colour at 5 bits a band."""
    from matplotlib import colormaps  # both slow to import
    from scipy.spatial import KDTree

    distances, levels = KDTree(255 * colormaps[name](np.arange(256))[:, :3]).query(
        np.indices((32, 32, 32)).reshape(3, -1).T * 8 + 3.5
    )
    return levels.astype(np.uint8), distances
