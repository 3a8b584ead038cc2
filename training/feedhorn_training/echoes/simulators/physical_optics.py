"""Backscatter of perfect conductors by physical optics."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import LIGHT_SPEED, Samples
from feedhorn.radar.kernels import kernel

GRID_PER_WAVELENGTH = 32

Patches = tuple[Array, Array]  # each lit patch's range, and its area as seen from the radar


def backscatter(aspects: Iterable[Patches], frequencies: Array, reach: float) -> Array:
    """The field as (aspects, frequencies), in metres: its squared magnitude is the radar cross section.

    No patch may be further than `reach` from range 0. The areas are first gathered on a fine grid of ranges, so
    that one product of matrices does the sum over patches for all frequencies.
    """
    step = LIGHT_SPEED / frequencies.max() / GRID_PER_WAVELENGTH
    half = 1024 * int(reach / step / 1024 + 1.01)  # few sizes, so that `_radiation` is reused
    areas = np.stack([_gather(ranges / step + half, areas, 2 * half) for ranges, areas in aspects])
    return np.asarray(areas @ _radiation(tuple(frequencies), step, half)).view(np.complex128)


def phase_factors(ranges: Array, frequencies: Array) -> Samples:
    """The field of a unit point at each range, with frequency as a further last axis."""
    turns = np.multiply.outer(ranges, frequencies * (-2 / LIGHT_SPEED))
    phases = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    return np.stack([np.cos(phases), np.sin(phases)], -1).view(np.complex64)[..., 0]


@kernel
def _gather(positions: Array, areas: Array, size: int) -> Array:
    """Shares each area among the four grid points around its position, by a cubic B-spline."""
    grid = np.zeros(size)
    for index, position in enumerate(positions):
        below, sixth = int(position), areas[index] / 6
        past, short = position - below, below + 1 - position
        grid[below - 1] += sixth * short**3
        grid[below] += sixth * (4 - 6 * past**2 + 3 * past**3)
        grid[below + 1] += sixth * (4 - 6 * short**2 + 3 * short**3)
        grid[below + 2] += sixth * past**3
    return grid


@lru_cache(8)
def _radiation(frequencies: tuple[float, ...], step: float, half: int) -> Array:
    """The field from a unit area at each grid point, with real and imaginary parts side by side."""
    wavenumbers = 2 * np.pi * np.array(frequencies) / LIGHT_SPEED
    smoothing = np.sinc(wavenumbers * step / np.pi) ** 4  # the attenuation by `_gather`'s B-spline
    phases = np.exp(-2j * np.outer(np.arange(-half, half) * step, wavenumbers))
    return np.asarray(-1j * wavenumbers / np.sqrt(np.pi) / smoothing * phases).view(np.float64)
