"""Edge diffraction as a fringe wave: Keller's wedge coefficient, less the part that physical optics already has."""

from typing import Literal

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import LIGHT_SPEED

Polarisation = Literal["along", "across"]  # the direction of the electric field, relative to the edge


def fringe(
    corner: complex, slopes: tuple[float, float], polarisation: Polarisation, aspects: Array, frequencies: Array
) -> Array:
    """The field, as (aspects, frequencies), from the near side of a circular edge between faces with these slopes.

    It holds well away from nose-on, where the whole ring shines, and from where a face is square to the radar.
    """
    aspects, wavenumbers = aspects[:, None], 2 * np.pi * frequencies / LIGHT_SPEED
    before, after = aspects + slopes[0], aspects + slopes[1]  # grazing angles
    wedge = 1 + (slopes[0] - slopes[1]) / np.pi
    cos, sign = np.cos(np.pi / wedge), 1 if polarisation == "along" else -1
    keller = -np.sin(np.pi / wedge) / wedge * (1 / (cos - np.cos(2 * before / wedge)) + sign / (cos - 1))
    optics = (np.tan(before) - np.tan(np.maximum(after, 0))) / 2
    ranges = corner.real * np.cos(aspects) - corner.imag * np.sin(aspects)
    ring = np.sqrt(corner.imag / (wavenumbers * np.sin(aspects))) * np.exp(-1j * np.pi / 4)
    return np.asarray((keller - optics) * ring * np.exp(-2j * wavenumbers * ranges))
