"""Diffraction by a circular edge: the wedge coefficients of Keller and of physical optics."""

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import LIGHT_SPEED
from feedhorn_training.echoes.simulators.physical_optics import phase_factors

# A polarisation is the cosine of twice the angle between the electric field and the edge.
ALONG, ACROSS = 1.0, -1.0

Slopes = tuple[float, float]  # of the outline before and after an edge, in radians


def keller(slopes: Slopes, polarisation: float, aspects: Array) -> Array:
    """The backscatter coefficient of a wedge. It does not hold where a face is square to the radar."""
    wedge = 1 + (slopes[0] - slopes[1]) / np.pi
    cos = np.cos(np.pi / wedge)
    reflected = 1 / (cos - np.cos(2 * (aspects + slopes[0]) / wedge))
    return np.asarray(-np.sin(np.pi / wedge) / wedge * (reflected + polarisation / (cos - 1)))


def optics(slopes: Slopes, aspects: Array) -> Array:
    """The coefficient that physical optics gives the same wedge."""
    return np.asarray((np.tan(aspects + slopes[0]) - np.tan(np.maximum(aspects + slopes[1], 0))) / 2)


def ring(corner: complex, coefficients: Array, aspects: Array, frequencies: Array) -> Array:
    """The field, as (aspects, frequencies), from the near side of a circular edge with a coefficient at each aspect.

    It holds well away from nose-on, where the whole ring shines. A negative radius gives the far side.
    """
    ranges = corner.real * np.cos(aspects) - corner.imag * np.sin(aspects)
    by_aspect = (
        coefficients * np.sqrt(abs(corner.imag) / np.sin(aspects)) * np.exp(-0.25j * np.pi * np.sign(corner.imag))
    )
    by_frequency = np.sqrt(LIGHT_SPEED / (2 * np.pi * frequencies), dtype=np.float32)
    return np.asarray(by_aspect.astype(np.complex64)[:, None] * by_frequency * phase_factors(ranges, frequencies))
