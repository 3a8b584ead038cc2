"""Decompositions of (9, H, W) T3 planes, pixel by pixel."""

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.polarimetry import DIAGONAL, OFF_DIAGONAL, span


def pauli(t3: Floats) -> Floats:
    return t3[[5, 8, 0]].clip(0)


def null_angles(t3: Floats) -> Floats:
    """Return the rotations about the line of sight, in degrees, that zero the real and the imaginary part of T12."""
    return np.asarray(np.arctan2(t3[1:3], t3[3:5]) * np.float32(-90 / np.pi))


def zhou(t3: Floats) -> Floats:
    """Return the features of Zhou et al. (2016): the span in dB, the shares of T22 and T33, and three coherences."""
    total, amplitudes = span(t3), {index: np.sqrt(t3[index].clip(0)) for index in DIAGONAL}
    coherences = (
        np.hypot(t3[real], t3[real + 1]) / np.maximum(amplitudes[row] * amplitudes[column], 1e-6 * total)
        for real, row, column in OFF_DIAGONAL
    )
    return np.stack([10 * np.log10(total), *(band.clip(0, 1) for band in (t3[5] / total, t3[8] / total, *coherences))])


def freeman_durden(t3: Floats) -> Floats:
    """Return the double-bounce, volume and surface powers, which sum to the span (Freeman and Durden 1998)."""
    powers = np.empty((3, *t3.shape[1:]), np.float32)
    _three_components(t3.reshape(9, -1), powers.reshape(3, -1))
    return powers


@kernel
def _three_components(t3: Floats, powers: Floats) -> None:
    """Fill in the three powers. In the Pauli basis the volume is diag(2, 1, 1), and T12 goes to the stronger other."""
    for i in range(t3.shape[1]):
        total = np.float64(t3[0, i]) + t3[5, i] + t3[8, i]
        volume = min(max(4.0 * t3[8, i], 0.0), total)
        rest = total - volume
        surface = t3[0, i] - volume / 2
        double = rest - surface
        if rest <= 2 * abs(t3[1, i]) and volume > 0:  # the volume would leave HH or VV no power
            volume, rest = total, 0.0
        shift = (np.float64(t3[1, i]) ** 2 + np.float64(t3[2, i]) ** 2) / max(surface, double, 1e-300)
        surface = min(max(surface + shift if surface >= double else surface - shift, 0.0), rest)
        powers[0, i], powers[1, i], powers[2, i] = rest - surface, volume, surface


def channel_powers(t3: Floats) -> Floats:
    """Return the powers of HH, VV and HV."""
    co_polar = (t3[0] + t3[5]) / 2
    return np.stack([co_polar + t3[1], co_polar - t3[1], t3[8] / 2]).clip(0)
