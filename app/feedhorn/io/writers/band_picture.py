"""One or three bands as a picture."""

from collections.abc import Callable, Sequence

import numpy as np

from feedhorn.core.arrays import Floats, Labels
from feedhorn.core.tiles import Window, blocks
from feedhorn.core.workspace import Workspace
from feedhorn.radar.scenes.decompositions import Stretch

STRETCH = (0.02, 0.99)  # quantiles
MOST_DB, LEAST_DB = 35, 10  # the largest and smallest range from black to white

Range = tuple[float, float]


def colour_bands(bands: Floats, stretches: Sequence[Stretch], workspace: Workspace) -> Labels:
    shape = bands.shape[1], bands.shape[2]
    colours_of, rgba = band_colours(bands, stretches), workspace.new_array((*shape, 4), np.uint8)

    def fill(window: Window) -> None:
        rgba[window] = colours_of(window)

    workspace.threads.map(fill, blocks(shape))
    return rgba


def band_ranges(bands: Floats, stretches: Sequence[Stretch]) -> list[Range]:
    """Return the values that are to be black and white in each band."""
    shared = _decibel_range([band for band, stretch in zip(bands, stretches, strict=True) if stretch == "shared"])

    def range_of(band: Floats, stretch: Stretch) -> Range:
        if stretch == "shared":
            return shared
        return _decibel_range([band]) if stretch == "own" else stretch

    return [range_of(band, stretch) for band, stretch in zip(bands, stretches, strict=True)]


def band_colours(
    bands: Floats, stretches: Sequence[Stretch], ranges: Sequence[Range] = ()
) -> Callable[[Window], Labels]:
    """Return a function that renders a window as RGBA, transparent at NaN. The ranges default to `band_ranges`."""
    ranges = ranges or band_ranges(bands, stretches)

    def colours_of(window: Window) -> Labels:
        rgba = np.empty((*bands[0][window].shape, 4), np.uint8)
        for index, (band, (low, high)) in enumerate(zip(bands, ranges, strict=True)):
            values = _decibels(band[window]) if isinstance(stretches[index], str) else band[window]
            levels = np.fmin(np.fmax((values - low) * np.float32(255 / (high - low)) + 0.5, 0), 255)
            rgba[..., index : index + 4 - len(bands)] = levels[..., None]
        rgba[..., 3] = 255 * ~np.isnan(bands[0][window])
        return rgba

    return colours_of


def _decibel_range(powers: Sequence[Floats]) -> tuple[float, float]:
    samples = [band.ravel()[:: 1 + 2 * (band.size // 100_000)] for band in powers]
    levels = [_decibels(sample[sample > 0]) for sample in samples]
    if not sum(map(len, levels)):
        return -MOST_DB, 0
    low, high = np.quantile(np.concatenate(levels), STRETCH).tolist()
    return high - min(max(high - low, LEAST_DB), MOST_DB), high


def _decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(np.maximum(power, np.float32(1e-37))))
