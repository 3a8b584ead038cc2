"""Intensities as power, amplitude or decibels, and what calibrated backscatter looks like in each."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.scenes.polarimetry import CROSS_POLAR

Scale = Literal["power", "amplitude", "db"]

LEAST_DB = -99  # exporters write this or less for zero power


def to_power(values: Floats, scale: Scale) -> None:
    """Convert values to power in place. Negative powers, which noise removal leaves, become zero. NaN stays."""
    if scale == "db":
        values[values <= LEAST_DB] = -np.inf
        values *= np.float32(np.log(10) / 10)
        np.exp(values, out=values)
        return
    np.maximum(values, 0, out=values)
    if scale == "amplitude":
        values *= values


def is_decibels(values: Array) -> bool:
    """Return whether values look like decibels: many are below -1, which no power or amplitude can be."""
    return bool(len(values) and np.mean(values < -1) > 0.3)


def is_linear(values: Array) -> bool:
    """Return whether values are mostly between 0 and 1, as the decibels of a whole scene never are."""
    return bool(len(values) and np.mean((values > -0.01) & (values < 1)) > 0.7)


def may_be_amplitude(samples: Mapping[str, Array]) -> bool:
    """Return whether the channels' values are unusual for calibrated power, and usual for its square root.

    In 18 measured scenes of four sensors, the median co-polar power lay below -6 dB and at least 5 dB above the
    cross-polar, nine tenths of which lay below -11 dB. A square root halves all three figures.
    """
    levels = {name: 10 * np.log10(np.quantile(values, [0.5, 0.9]).clip(1e-30)) for name, values in samples.items()}
    co_polar = [median for name, (median, _) in levels.items() if name not in CROSS_POLAR]
    cross_polar = [tuple(level) for name, level in levels.items() if name in CROSS_POLAR]
    if not cross_polar:
        return bool(max(co_polar) > -6)
    cross, cross_high = max(cross_polar)
    if not co_polar:
        return bool(cross_high > -9)
    co = max(co_polar)
    unusual_as_power = co > -4 or cross_high > -9 or co - cross < 4
    usual_as_amplitude = co - cross < 6.5 and 2 * cross > -36 and 2 * co > -30
    return bool(co > 3 or (unusual_as_power and usual_as_amplitude))
