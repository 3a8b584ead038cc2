"""ISAR images of satellites, formed from simulated echoes, with their masks."""

from dataclasses import dataclass

import numpy as np
from finufft import nufft2d3
from numpy.random import Generator
from scipy import ndimage

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.tiles import Shape
from feedhorn.radar.echoes.echo import Samples
from feedhorn.radar.echoes.views import power
from feedhorn.radar.isar.imaging import NUFFT, Aperture, back_project, range_doppler, tapered
from feedhorn.radar.isar.masks import BODY, PANEL
from feedhorn_training.echoes.simulators.echoes import noise
from feedhorn_training.isar.simulators.pose import Pose
from feedhorn_training.isar.simulators.satellites import Satellite
from feedhorn_training.isar.simulators.scattering import MODELS

SIDE = 256


@dataclass(frozen=True)
class Radar:
    """The ranges from which an image's quality is drawn."""

    octaves: tuple[float, float]  # the base-2 logarithm of the pixels for each resolution cell
    imbalance: float  # the octaves by which each axis may differ from that
    # The ratio of the target's mean pixel power to the noise, with the brightest pixels clipped.
    snr_db: tuple[float, float]


USUAL, COARSE = Radar((0, 1.5), 0.3, (10, 40)), Radar((0.6, 2.4), 0.9, (4, 55))


@dataclass(frozen=True)
class Scene:
    echo: Samples
    image: Samples
    mask: Labels


def simulate(satellite: Satellite, scattering: str, rng: Generator, radar: Radar = USUAL) -> Scene:
    """Image a satellite at a random attitude, with a radar of random resolution, focus and noise."""
    pose, by_range_doppler = Pose.random(satellite, rng), rng.random() < 0.7
    oversampling = 2 ** (rng.uniform(*radar.octaves) + rng.uniform(-radar.imbalance, radar.imbalance, 2)).clip(0)
    pulses, frequencies = (SIDE / oversampling).astype(int).tolist()
    bandwidth = rng.uniform(0.002, 0.025) if by_range_doppler else rng.uniform(0.03, 0.3)
    aperture = Aperture(bandwidth, turn=bandwidth * (pulses - 1) / (frequencies - 1))  # the pixels are square
    points, powers = MODELS[scattering](pose, 1.3 / frequencies, rng)
    amplitudes = np.sqrt(powers) * np.exp(2j * np.pi * rng.random(len(powers)))
    echo = echo_of(points[powers > 0], amplitudes[powers > 0], (pulses, frequencies), aperture)
    if rng.random() < 0.4:
        echo *= _defocus(pulses, rng)[:, None]
    beta = rng.uniform(0, 7) if rng.random() < 0.7 else 0

    def form(samples: Samples) -> Samples:
        weighted = tapered(samples, beta)
        if by_range_doppler:
            return range_doppler(weighted, (SIDE, SIDE))
        return back_project(weighted, (SIDE, SIDE), aperture)

    mask, echo_noise = pose.mask(SIDE), noise(echo.shape, rng)
    image, image_noise = form(echo), form(echo_noise)
    on_target = power(image[mask > 0]) if mask.any() else power(image)
    level = np.minimum(on_target, np.quantile(on_target, 0.97)).mean() / power(image_noise).mean()
    gain = float(np.sqrt(level) * 10 ** (-rng.uniform(*radar.snr_db) / 20))
    return Scene(echo + gain * echo_noise, image + gain * image_noise, mask)


def echo_of(points: Array, amplitudes: Array, shape: Shape, aperture: Aperture) -> Samples:
    """Compute the echo of points that rotate about the image's middle. Coordinates are shares of its sides."""
    cross_range, range_ = np.ascontiguousarray(points.T[:2], np.float32)
    across, along = aperture.wavenumbers(shape)
    echo: Samples = nufft2d3(cross_range, range_, amplitudes.astype(np.complex64), across, -along, isign=1, **NUFFT)
    return echo.reshape(shape)


def imprecise(mask: Labels, rng: Generator) -> Labels:
    """Degrade a mask as hasty labelling would: shift edges, part the body from the panels, and drop pieces."""
    side = len(mask)
    shifts = [ndimage.zoom(rng.normal(0, 1.5, (8, 8)), side / 8, order=1) + rng.normal(0, 0.7) for _ in range(2)]
    drawn: Labels = ndimage.map_coordinates(mask, np.indices(mask.shape) + shifts, order=0)
    if rng.random() < 0.4:
        drawn[(drawn == PANEL) & ndimage.binary_dilation(drawn == BODY, iterations=rng.integers(2, 7))] = 0
    rows, columns = np.ogrid[:side, :side]
    for part, share in ((BODY, 0.6), (PANEL, 0.4)):
        pixels = np.argwhere(drawn == part)
        if len(pixels) and rng.random() < share:
            row, column = pixels[rng.integers(len(pixels))]
            hole = (rows - row) ** 2 + (columns - column) ** 2 < rng.uniform(0.1, 0.35) * len(pixels) / np.pi
            drawn[hole & (drawn == part)] = 0
    return drawn


def _defocus(pulses: int, rng: Generator) -> Array:
    """Return a phase error for each pulse, such as autofocus leaves: a smooth curve with no slope, plus jitter."""
    curve = np.polynomial.legendre.legval(np.linspace(-1, 1, pulses), [0, 0, *rng.normal(0, [2, 0.7, 0.4])])
    return np.asarray(np.exp(1j * (curve + rng.normal(0, rng.uniform(0, 0.25), pulses))), np.complex64)
