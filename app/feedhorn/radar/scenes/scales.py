"""Intensities as power, amplitude or decibels, and what calibrated backscatter looks like in each."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.scenes.polarimetry import CROSS_POLAR

Scale = Literal["power", "amplitude", "db"]

LEAST_DB = -99  # this and less is what exporters write for no power


def to_power(values: Floats, scale: Scale) -> None:
    """Convert in place. Noise removal leaves some negative powers, which become zero. NaN stays."""
    if scale == "db":
        values[values <= LEAST_DB] = -np.inf
        values *= np.float32(np.log(10) / 10)
        np.exp(values, out=values)
        return
    np.maximum(values, 0, out=values)
    if scale == "amplitude":
        values *= values


def is_decibels(values: Array) -> bool:
    """Backscatter is mostly below -1 dB, and no power or amplitude can be."""
    return bool(len(values) and np.mean(values < -1) > 0.3)


def is_linear(values: Array) -> bool:
    """Whether values are small and positive, as decibels of a whole scene never are."""
    return bool(len(values) and np.mean((values > -0.01) & (values < 1)) > 0.7)


def may_be_amplitude(medians: Sequence[float], channels: Sequence[str]) -> bool:
    """Whether the channels' median values are unusual for calibrated power, and so could be its square root.

    Over land and water, co-polar power lies below -4 dB, and cross-polar power below -10.5 dB and at least 4 dB below
    the co-polar. A square root halves all three figures.
    """
    levels = dict(zip(channels, 10 * np.log10(np.maximum(medians, 1e-30)), strict=True))
    co = max((level for channel, level in levels.items() if channel not in CROSS_POLAR), default=None)
    cross = max((level for channel, level in levels.items() if channel in CROSS_POLAR), default=None)
    if cross is None:
        return bool(max(levels.values()) > -6)
    if co is None:
        return bool(cross > -10.5)
    unusual_as_power = co > -4 or cross > -10.5 or co - cross < 4
    usual_as_amplitude = co - cross < 6.5 and 2 * cross > -36 and 2 * co > -30
    return bool(co > 3 or (unusual_as_power and usual_as_amplitude))
