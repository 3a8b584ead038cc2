"""The input of an echo model: the HRRP, JTF and RID views of one window of pulses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.echoes.echo import Echo, Radar, Samples
from feedhorn.radar.echoes.views import doppler_spectra, power, range_profiles

VIEWS = {"hrrp": "wideband", "jtf": "narrowband", "rid": "wideband"}  # the part of an echo that each view is made from
CELLS_PER_RESOLUTION = 1.28
HRRP_ROWS = 20
JTF_INSTANTS, JTF_BINS, JTF_LENGTHS = 20, 64, (12, 28, 64)
RID_INSTANTS, RID_BINS, RID_LENGTH = 4, 24, 24
DYNAMIC_RANGE_DB, MIN_PEAK = 40, 1e-32


@dataclass(frozen=True)
class EchoViews:
    """An echo's views, side by side in one row.

    Each is in decibels below its own peak, scaled from 0 to 1, and an absent view is all zeros. Range is centred on the
    strongest scatterer, so gain, phase and the body's range have no effect.
    """

    name: ClassVar[str] = "echo-views"
    radar: Radar = field(default_factory=Radar)
    frequencies: int = 101  # the number of frequencies that an echo must have, unless it describes its band
    pulses: int = 100
    cells: int = 80
    only: Literal["wideband", "narrowband"] | None = None  # set for a model that takes only one part

    @cached_property
    def shapes(self) -> dict[str, tuple[int, int, int]]:
        """The shape of each view, as channels, rows and columns."""
        shapes = {
            "hrrp": (1, HRRP_ROWS, self.cells),
            "jtf": (len(JTF_LENGTHS), JTF_INSTANTS, JTF_BINS),
            "rid": (RID_INSTANTS, self.cells, RID_BINS),
        }
        return {view: shape for view, shape in shapes.items() if self.only in (None, VIEWS[view])}

    @property
    def width(self) -> int:
        """The length of a row."""
        return sum(map(math.prod, self.shapes.values()))

    @property
    def cell_rate(self) -> float:
        """The bandwidth whose range resolution is one cell."""
        return CELLS_PER_RESOLUTION * self.radar.bandwidth

    def __call__(self, echo: Echo, starts: Sequence[int] = (0,)) -> Floats:
        """Return a row for the window at each of `starts`.

        `echo` must have this radar's pulse rate and about its band, in frequency steps of any size.
        """
        windows = {
            part: [samples[start : start + self.pulses] for start in starts] for part, samples in echo.parts.items()
        }
        powers = {}
        if wideband := windows.get("wideband"):
            cells = round(self.cell_rate * (wideband[0].shape[1] - 1) / echo.radar.bandwidth)
            profiles = np.stack([self._around_peak(range_profiles(window, cells)) for window in wideband])
            powers["hrrp"] = power(profiles).reshape(len(starts), HRRP_ROWS, -1, self.cells).sum(2)
            powers["rid"] = self._doppler(profiles.swapaxes(1, 2), RID_INSTANTS, RID_LENGTH, RID_BINS).swapaxes(1, 2)
        if narrowband := windows.get("narrowband"):
            signals = np.stack(narrowband)
            powers["jtf"] = np.stack(
                [self._doppler(signals, JTF_INSTANTS, length, JTF_BINS) for length in JTF_LENGTHS], 1
            )
        views = []
        for view, shape in self.shapes.items():
            if view in powers:
                views.append(_to_decibel_scale(powers[view].reshape(len(starts), -1)))
            else:
                views.append(np.zeros((len(starts), math.prod(shape)), np.float32))
        return np.hstack(views)

    def _around_peak(self, profiles: Samples) -> Samples:
        peak = np.vecdot(profiles.T, profiles.T).real.argmax()
        return np.asarray(profiles[:, (peak + np.arange(self.cells) - self.cells // 2) % profiles.shape[1]])

    def _doppler(self, signals: Array, count: int, length: int, bins: int) -> Floats:
        instants = (2 * np.arange(count) + 1) * self.pulses // (2 * count)
        return power(doppler_spectra(signals, instants, length, bins))


def _to_decibel_scale(powers: Floats) -> Floats:
    """Map each row of powers, in place, from `DYNAMIC_RANGE_DB` below its peak to about 0 and from its peak to 1."""
    powers *= 10 ** (DYNAMIC_RANGE_DB / 10) / powers.max(1, keepdims=True, initial=MIN_PEAK)
    powers += 1
    np.log(powers, out=powers)
    powers *= 10 / DYNAMIC_RANGE_DB / math.log(10)
    return powers
