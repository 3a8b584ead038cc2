"""An echo, and the radar that recorded it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from feedhorn.core.arrays import Array

LIGHT_SPEED = 299_792_458.0

Samples = NDArray[np.complex64]


@dataclass(frozen=True)
class Radar:
    """A radar's parameters, in hertz. The band's first and last frequencies are `bandwidth` apart, around `carrier`."""

    prf: float = 200.0
    carrier: float = 10e9
    bandwidth: float = 2e9

    def frequencies(self, count: int) -> Array:
        return self.carrier + np.linspace(-0.5, 0.5, count) * self.bandwidth


@dataclass(frozen=True)
class Echo:
    """Complex samples, in which a point at range R from the radar has the phase exp(-j 4 pi f R / c)."""

    wideband: Samples | None  # pulse by ascending frequency
    narrowband: Samples | None  # at the carrier
    radar: Radar

    @property
    def parts(self) -> dict[str, Samples]:
        both = {"wideband": self.wideband, "narrowband": self.narrowband}
        return {name: samples for name, samples in both.items() if samples is not None}

    @property
    def pulses(self) -> int:
        return min(map(len, self.parts.values()))

    def with_parts(self, parts: Mapping[str, Samples]) -> Echo:
        return Echo(parts.get("wideband"), parts.get("narrowband"), self.radar)
