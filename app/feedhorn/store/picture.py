"""A scene's picture: Pauli colours for quad-pol, false colours for several channels, and grey for one."""

from collections.abc import Sequence

from feedhorn.core.arrays import Floats, Labels
from feedhorn.core.tiles import Window, extent, whole
from feedhorn.io.writers.band_picture import Range, band_colours, band_ranges
from feedhorn.radar.scenes.decompositions import bands_of, decompose, ratio_channel, stretch_of
from feedhorn.radar.scenes.polarimetry import Polarimetry
from feedhorn.scenes.scene import Scene


def caption(polarimetry: Polarimetry) -> str:
    first, second = polarimetry.channels[0], polarimetry.channels[ratio_channel(polarimetry)]
    if polarimetry.kind == "t3":
        return "Pauli colours: red is double bounce, green volume and blue surface scattering."
    if first == second:
        return f"{first} in grey, from dark to bright."
    return f"False colours: red is {first}, green {second} and blue their ratio."


def picture_ranges(planes: Floats, polarimetry: Polarimetry) -> list[Range]:
    """Return the values to show as black and white in each band, given pixels from all over a scene."""
    bands = _bands(polarimetry)
    return band_ranges(decompose(planes, bands, polarimetry), list(map(stretch_of, bands)))


def picture(scene: Scene, window: Window, ranges: Sequence[Range]) -> Labels:
    """Return a window of the scene's picture in RGBA, transparent at nodata."""
    bands = _bands(scene.polarimetry)
    values = decompose(scene.read(window), bands, scene.polarimetry)
    return band_colours(values, list(map(stretch_of, bands)), ranges)(whole(extent(window)))


def _bands(polarimetry: Polarimetry) -> list[str]:
    if polarimetry.kind == "t3":
        return bands_of(["pauli"])
    return bands_of(["false_colour" if len(polarimetry.channels) > 1 else "channels"], polarimetry)
