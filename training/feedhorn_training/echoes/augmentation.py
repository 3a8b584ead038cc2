"""An endless supply of augmented echoes, in which nothing but the body's shape tells the class."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from tqdm import trange

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import Echo
from feedhorn_training.echoes.simulators.bodies import CLASSES, Body, Cone, frustum, spheroid
from feedhorn_training.echoes.simulators.echoes import (
    ASPECT_STEP,
    FREQUENCIES,
    PULSES,
    RADAR,
    Precession,
    Signature,
    moved,
    noise_alone,
    noisy,
    points,
)

FOREIGN = len(CLASSES)  # the label of an echo that belongs to no class
# Each span of elevations has a third of the bodies. None reaches into the 26 to 30 degrees of the tests.
ELEVATIONS = ((10, 25), (20, 25), (31, 45))
MAX_ANGLE, FREQUENCY, SNR_DB = 6.5, (0.3, 4.5), (-5, 30)
MAX_SCALING = 0.14
TIMES = np.arange(PULSES) / RADAR.prf


@dataclass(frozen=True)
class Target:
    signature: Signature
    elevation: float


class AugmentedEchoes:
    """Draws echoes from `count` bodies, which are slow to simulate, each time with new motion and radar faults."""

    def __init__(self, count: int, rng: Generator) -> None:
        self._targets: list[list[Target]] = [[] for _ in range(FOREIGN + 1)]
        cones = list(CLASSES.values())
        for index in trange(count, desc="Simulating bodies"):
            label = min(index % (FOREIGN + 2), FOREIGN)
            body, elevation = _foreign_body(rng) if label == FOREIGN else _known_body(cones[label], rng)
            signature = Signature(body, max(elevation - MAX_ANGLE, 0), elevation + MAX_ANGLE)
            self._targets[label].append(Target(signature, elevation))

    def draw(self, rng: Generator) -> tuple[Echo, int]:
        label = int(rng.integers(FOREIGN + 1))
        echo = self._foreign(rng) if label == FOREIGN else self._moving(label, rng)
        return _with_radar_faults(echo, rng), label

    def _moving(self, label: int, rng: Generator) -> Echo:
        target = self._targets[label][rng.integers(len(self._targets[label]))]
        aspects = _precession(target.elevation, rng).aspects(TIMES)
        if rng.random() < 0.15:  # a simulator that takes the nearest aspect of its table
            aspects = np.round(aspects / ASPECT_STEP) * ASPECT_STEP
        echo = target.signature.along(aspects)
        if rng.random() < 0.25:  # the faint returns of a coarse mesh, or of waves that physical optics leaves out
            strength = np.abs(echo.parts["narrowband"]).mean() * 10 ** rng.uniform(-2, -1.2, 2)
            faint = _scatterers(aspects, strength, 1.2, rng)
            echo = echo.with_parts({part: samples + faint.parts[part] for part, samples in echo.parts.items()})
        return echo

    def _foreign(self, rng: Generator) -> Echo:
        kind = rng.choice(["body", "points", "noise", "transposed", "conjugate"], p=[0.6, 0.2, 0.1, 0.04, 0.06])
        if kind == "body":
            return self._moving(FOREIGN, rng)
        if kind == "points":
            aspects = _precession(rng.uniform(10, 90), rng).aspects(TIMES)
            return _scatterers(aspects, 10 ** rng.uniform(-0.6, 0, rng.integers(1, 12)), rng.uniform(0.2, 3.5), rng)
        if kind == "noise":
            return noise_alone(rng)
        # A file in another convention is better unknown than wrong. Only its wideband part shows the mistake.
        echo = self._moving(int(rng.integers(FOREIGN)), rng)
        wideband = echo.parts["wideband"]
        return replace(echo, wideband=wideband.T if kind == "transposed" else wideband.conj())


def _known_body(cone: Cone, rng: Generator) -> tuple[Body, float]:
    """A random body of this class, and its elevation.

    The field is never across the edges, since a flat cone then looks like a round one.
    """
    body = replace(_variant(cone, rng).body, polarisation="along" if rng.random() < 0.2 else None)
    return body, _elevation(rng)


def _elevation(rng: Generator) -> float:
    return rng.uniform(*ELEVATIONS[rng.integers(len(ELEVATIONS))])


def _precession(elevation: float, rng: Generator) -> Precession:
    angle = rng.uniform(0, 1) if rng.random() < 0.03 else rng.uniform(0.8, MAX_ANGLE)
    return Precession(elevation, angle, rng.uniform(*FREQUENCY), rng.uniform(0, 2 * np.pi))


def _variant(cone: Cone, rng: Generator) -> Cone:
    """The cone with random proportions.

    The nose's radius varies widely: it sets the nose's return against the edges', on which simulators and polarisations
    differ most.
    """
    spread = np.exp(rng.normal(0, [0.015, 0.015, 0.02, 0.1, 0.1]).clip(-0.25, 0.25))
    length, cylinder, *rest = spread * [cone.cone, cone.cylinder, cone.radius, cone.nose, cone.pivot]
    return Cone(length, cylinder, cone.round_base, *rest).scaled(1 + rng.uniform(-MAX_SCALING, MAX_SCALING))


def _foreign_body(rng: Generator) -> tuple[Body, float]:
    """A random body that belongs to no class, and its elevation."""
    kind = rng.choice(["sphere", "spheroid", "frustum", "size", "aspect"], p=[0.1, 0.1, 0.4, 0.25, 0.15])
    length, radius, middle = rng.uniform(0.05, 3), rng.uniform(0.05, 0.6), rng.uniform(-0.8, 0.8)
    cone = _variant(list(CLASSES.values())[rng.integers(FOREIGN)], rng)
    if kind == "size":  # far enough from 1 that a shrunken cone is not the front of a cone with a cylinder
        factor = rng.choice([rng.uniform(0.15, 0.35), rng.uniform(1.9, 2.4)], p=[0.7, 0.3])
        return cone.scaled(factor).body, _elevation(rng)
    if kind == "aspect":
        return cone.body, rng.uniform(62, 173)
    if kind == "frustum":
        radii = radius * rng.choice([1, 1, rng.uniform(0.2, 1), 0]), radius
        return frustum(length, *radii, middle), rng.uniform(5, 60 if rng.random() < 0.7 else 173)
    return spheroid(2 * radius if kind == "sphere" else length, radius, middle), rng.uniform(5, 90)


def _scatterers(aspects: Array, amplitudes: Array, reach: float, rng: Generator) -> Echo:
    """Points that turn with a body, up to `reach` from its pivot."""
    along, across = rng.uniform(-1, 1, (2, len(amplitudes))) * [[reach], [0.35]]
    angles = np.radians(aspects)[:, None]
    phases = np.exp(2j * np.pi * rng.random(len(amplitudes)))
    return points(along * np.cos(angles) + across * np.sin(angles), amplitudes * phases)


def _with_radar_faults(echo: Echo, rng: Generator) -> Echo:
    """Add a drift in range, an uneven band, noise and lost pulses, each at random."""
    drift = rng.uniform(-0.3, 0.3) * TIMES if rng.random() < 0.1 else 0
    wideband, narrowband = moved(echo, rng.uniform(-1, 1) + drift).parts.values()
    band = np.linspace(-1, 1, FREQUENCIES, dtype=np.float32)
    if rng.random() < 0.3:
        tilt, taper, curvature = rng.uniform([-0.3, 0, -0.5], [0.3, 1.5, 0.5]).tolist()
        wideband = wideband * np.exp(tilt * band - (taper + 1j * curvature) * band**2)
    snr_db = rng.uniform(*SNR_DB) if rng.random() < 0.95 else 80
    echo = noisy(Echo(wideband, narrowband, RADAR), snr_db, rng)
    if rng.random() < 0.05:
        lost = rng.random(PULSES) < rng.uniform(0, 0.1)
        for samples in echo.parts.values():
            samples[lost] = 0
    return echo
