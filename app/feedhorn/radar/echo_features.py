"""What an echo model sees of one window of pulses."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from feedhorn.radar.arrays import Array, Floats
from feedhorn.radar.echo import Echo, Radar
from feedhorn.radar.echo_views import doppler_spectra, power, range_profiles

VIEWS = {"hrrp": "wideband", "jtf": "narrowband", "rid": "wideband"}  # and the part of an echo that each is made from
CELLS_PER_RESOLUTION = 1.28
HRRP_ROWS = 20
JTF_INSTANTS, JTF_BINS, JTF_LENGTHS = 20, 64, (12, 28, 64)
RID_INSTANTS, RID_BINS, RID_LENGTH = 4, 24, 24
DEPTH_DB = 40


@dataclass(frozen=True)
class EchoViews:
    """The views side by side in one row, each in decibels below its own peak, from 0 to 1. An absent one is zeros.

    Range is centred on the strongest scatterer. So neither gain, phase nor the body's range changes what is seen.
    """

    name: ClassVar[str] = "echo-views"
    radar: Radar = field(default_factory=Radar)
    frequencies: int = 101  # what an echo that does not describe its band must have
    pulses: int = 100
    cells: int = 80

    @cached_property
    def shapes(self) -> dict[str, tuple[int, int, int]]:
        """Of each view, as channels, rows and columns."""
        return {
            "hrrp": (1, HRRP_ROWS, self.cells),
            "jtf": (len(JTF_LENGTHS), JTF_INSTANTS, JTF_BINS),
            "rid": (RID_INSTANTS, self.cells, RID_BINS),
        }

    @property
    def cell_rate(self) -> float:
        """The bandwidth whose range resolution is one cell."""
        return CELLS_PER_RESOLUTION * self.radar.bandwidth

    def __call__(self, echo: Echo, start: int = 0) -> Floats:
        """`echo` must have this pulse rate and about this band, in any number of frequencies."""
        window, powers = slice(start, start + self.pulses), {}
        if echo.wideband is not None:
            step = echo.radar.bandwidth / (echo.wideband.shape[1] - 1)
            profiles = range_profiles(echo.wideband[window], round(self.cell_rate / step))
            strengths = power(profiles)
            around = strengths.sum(0).argmax() + np.arange(self.cells) - self.cells // 2
            powers["hrrp"] = strengths.take(around, 1, mode="wrap").reshape(HRRP_ROWS, -1, self.cells).sum(1)
            by_cell = profiles.T.take(around, 0, mode="wrap")
            powers["rid"] = self._doppler(by_cell, RID_INSTANTS, RID_LENGTH, RID_BINS).swapaxes(0, 1)
        if echo.narrowband is not None:
            signal = echo.narrowband[window]
            powers["jtf"] = np.stack([self._doppler(signal, JTF_INSTANTS, length, JTF_BINS) for length in JTF_LENGTHS])
        return np.concatenate(
            [
                _levels(powers[view]).ravel() if view in powers else np.zeros(math.prod(shape), np.float32)
                for view, shape in self.shapes.items()
            ]
        )

    def _doppler(self, signals: Array, count: int, length: int, bins: int) -> Floats:
        instants = (2 * np.arange(count) + 1) * self.pulses // (2 * count)
        return power(doppler_spectra(signals, instants, length, bins))


def _levels(powers: Floats) -> Floats:
    floor = 10 ** (-DEPTH_DB / 10)
    levels: Array = np.log10(1 + powers * (1 / (floor * (float(powers.max()) or 1)))) * (10 / DEPTH_DB)
    return levels
