"""Echoes of precessing bodies: the static return over aspect, sampled along the motion, with noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy.interpolate import make_interp_spline

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import Echo, Radar, Samples
from feedhorn.radar.echoes.views import power
from feedhorn_training.echoes.simulators.bodies import CLASSES
from feedhorn_training.echoes.simulators.physical_optics import phase_factors

RADAR, PULSES, FREQUENCIES = Radar(), 101, 101
TIMES = np.arange(PULSES) / RADAR.prf
ASPECT_STEP = 0.1  # degrees
PAPER_TRAINING, PAPER_TEST = range(21, 26), range(26, 31)  # elevations
PAPER_ANGLE = 5.5  # the paper's widest precession angle, in degrees
# Each class's lowest precession frequency and angle in the paper, which adds ten steps of 0.2 Hz and of 0.15 degrees.
FIRST_PRECESSION = dict(zip(CLASSES, [(2.0, 4.0), (1.5, 2.0), (1.0, 3.0), (0.5, 1.0)], strict=True))


@dataclass(frozen=True)
class Precession:
    """The axis circles at `angle` around a line that lies `elevation` from the radar. Degrees, hertz and radians."""

    elevation: float
    angle: float
    frequency: float
    phase: float

    def aspects(self, times: Array) -> Array:
        """The aspect angle at each time, in degrees from nose-on."""
        elevation, angle = np.radians([self.elevation, self.angle])
        swing = np.sin(elevation) * np.sin(angle) * np.cos(2 * np.pi * self.frequency * times + self.phase)
        return np.asarray(np.degrees(np.arccos(np.clip(np.cos(elevation) * np.cos(angle) + swing, -1, 1))))


class Scatterer(Protocol):
    def backscatter(self, aspects: Array, frequencies: Array) -> Array:
        """The field as (aspects, frequencies), for aspects in radians."""


class Signature:
    """A body's return over a span of aspects in degrees, at each frequency of a radar."""

    def __init__(
        self, body: Scatterer, lowest: float, highest: float, radar: Radar = RADAR, frequencies: int = FREQUENCIES
    ) -> None:
        aspects = np.arange(lowest - 3 * ASPECT_STEP, highest + 4 * ASPECT_STEP, ASPECT_STEP)
        fields = body.backscatter(np.radians(aspects), _grid(radar, frequencies))
        self.radar, self._fields = radar, make_interp_spline(aspects, fields.astype(complex).view(float), k=5)

    def along(self, aspects: Array) -> Echo:
        """An echo with one pulse at each of these aspects."""
        fields = self._fields(aspects).astype(np.float32).view(np.complex64)
        return Echo(fields[:, :-1], fields[:, -1], self.radar)

    def echo(self, motion: Precession, pulses: int = PULSES) -> Echo:
        return self.along(motion.aspects(np.arange(pulses) / self.radar.prf))


def echo_along(body: Scatterer, aspects: Array) -> Echo:
    """An echo with one pulse at each of these aspects in degrees, for a body that is quick to compute."""
    fields = body.backscatter(np.radians(aspects), _grid(RADAR, FREQUENCIES))
    return Echo(fields[:, :-1], fields[:, -1], RADAR)


def points(ranges: Array, amplitudes: Array, radar: Radar = RADAR, frequencies: int = FREQUENCIES) -> Echo:
    """The echo of point scatterers, whose `ranges` are (pulses, points)."""
    fields = amplitudes.astype(np.complex64) @ phase_factors(ranges, _grid(radar, frequencies))
    return Echo(fields[:, :-1], fields[:, -1], radar)


def moved(echo: Echo, ranges: Array | float, gain: complex = 1) -> Echo:
    """The echo of a target further away by `ranges`: one value, or one for each pulse."""
    ranges, parts = np.atleast_1d(ranges), {}
    for part, samples in echo.parts.items():
        grid_hz = echo.radar.frequencies(samples.shape[1]) if part == "wideband" else np.array(echo.radar.carrier)
        parts[part] = samples * (np.complex64(gain) * phase_factors(ranges, grid_hz))
    return echo.with_parts(parts)


def added(echo: Echo, other: Echo, gain: complex = 1) -> Echo:
    """The sum of an echo and `gain` times another."""
    scale = np.complex64(gain)
    return echo.with_parts({part: samples + scale * other.parts[part] for part, samples in echo.parts.items()})


def level(echo: Echo) -> float:
    """The root mean square of the samples of the echo's first part."""
    return float(np.sqrt(power(next(iter(echo.parts.values()))).mean()))


def noisy(echo: Echo, snr_db: float, rng: Generator) -> Echo:
    """Add noise to each part, at `snr_db` below that part's mean power per complex sample."""
    parts = {
        name: samples + noise(samples.shape, rng) * float(np.sqrt(power(samples).mean()) * 10 ** (-snr_db / 20))
        for name, samples in echo.parts.items()
    }
    return echo.with_parts(parts)


def noise_alone(rng: Generator) -> Echo:
    return Echo(noise((PULSES, FREQUENCIES), rng), noise((PULSES,), rng), RADAR)


def noise(shape: tuple[int, ...], rng: Generator) -> Samples:
    """White complex Gaussian noise of unit power."""
    return (rng.standard_normal((*shape, 2), np.float32) * np.float32(0.5**0.5)).view(np.complex64)[..., 0]


def paper_motions(name: str, elevations: range, rng: Generator) -> Iterator[Precession]:
    """A class's 121 precessions at each elevation, each at a random phase."""
    frequency, angle = FIRST_PRECESSION[name]
    for elevation, faster, wider in product(elevations, range(11), range(11)):
        yield Precession(elevation, angle + 0.15 * wider, frequency + 0.2 * faster, rng.uniform(0, 2 * np.pi))


def paper_set(elevations: range, rng: Generator) -> Iterator[tuple[str, Echo]]:
    """Each class's echoes without noise."""
    for name, cone in CLASSES.items():
        signature = Signature(cone.body, elevations[0] - PAPER_ANGLE, elevations[-1] + PAPER_ANGLE)
        yield from ((name, signature.echo(motion)) for motion in paper_motions(name, elevations, rng))


def _grid(radar: Radar, frequencies: int) -> Array:
    """The wideband echo's frequencies, and then the narrowband echo's."""
    return np.append(radar.frequencies(frequencies), radar.carrier)
