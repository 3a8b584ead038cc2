"""Simulated training echoes, in which nothing but the body's shape tells the class.

An ordinary echo is by physical optics, at most with edge diffraction and the field along the edges. Unusual ones stand
for other polarisations, edges, noses and simulators. They can make one class look like another but for faint details,
so they are shown only where those details can be seen: with the wideband part, and above an SNR of 1 dB.
"""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import Echo
from feedhorn.radar.echoes.features import EchoViews
from feedhorn_training.echoes.examples import NO_LABEL, Examples, Labels, gather
from feedhorn_training.echoes.faults import with_faults
from feedhorn_training.echoes.simulators.bodies import CLASSES, Body, Cone, frustum, spheroid
from feedhorn_training.echoes.simulators.centres import Centres
from feedhorn_training.echoes.simulators.diffraction import ACROSS, ALONG
from feedhorn_training.echoes.simulators.echoes import (
    ASPECT_STEP,
    TIMES,
    Precession,
    Signature,
    added,
    echo_along,
    level,
    moved,
    noise_alone,
    points,
)

FEATURES = EchoViews()
FOREIGN = len(CLASSES)  # the label of an echo that belongs to no class
# Each span of elevations has a third of the bodies. None reaches into the 26 to 30 degrees of the tests.
ELEVATIONS = ((10, 25), (20, 25), (31, 45))
MAX_ANGLE, FREQUENCY = 6.5, (0.3, 4.5)
SNR_DB, UNUSUAL_SNR_DB = (-5, 30), (1, 15, 35)  # the second is a triangular distribution
MAX_SCALING, ECHOES_EACH = 0.14, 128
FOREIGN_EVERY = 9  # bodies
UNUSUAL_SHARE, CENTRES_SHARE = 0.38, 0.6  # of a class's echoes


def simulate(total: int, minutes: float | None, rng: Generator) -> Examples:
    """Simulate examples.

    Physical optics is slow, so a body gives many echoes, each with its own motion, nose and edges. The other echoes are
    of scattering centres, which are quick enough for each to have a body of its own.
    """
    jobs = (partial(_examples, index, rng.spawn(1)[0]) for index in itertools.count())
    return gather(jobs, ECHOES_EACH, total, minutes)


def _examples(index: int, rng: Generator) -> Examples:
    label = index % len(CLASSES)
    nominal, elevation = list(CLASSES.values())[label], _elevation(rng)
    cone = _variant(nominal, rng)
    body = cone.body
    if index % FOREIGN_EVERY == 0:
        body, elevation = _foreign_body(cone, elevation, rng)
        label = FOREIGN
    signature = Signature(body, max(elevation - MAX_ANGLE, 0), elevation + MAX_ANGLE)
    examples = []
    for _ in range(ECHOES_EACH):
        unusual = label != FOREIGN and rng.random() < UNUSUAL_SHARE
        if label != FOREIGN and rng.random() < CENTRES_SHARE:
            aspects = _aspects(_elevation(rng), rng)
            echo = echo_along(_centres(_variant(nominal, rng), unusual, rng), aspects)
        else:
            aspects = _aspects(elevation, rng)
            echo = signature.along(aspects)
            if label != FOREIGN:
                echo = _with_centres(echo, _centres(cone, unusual, rng), aspects)
        echo, labels = _draw(echo, aspects, (label, NO_LABEL if unusual else label), rng)
        examples.append((FEATURES(_recorded(echo, unusual, rng)), labels))
    return Examples.of(examples)


def _with_centres(echo: Echo, centres: Centres, aspects: Array) -> Echo:
    """An echo by physical optics, with these centres in place of its own."""
    plain = Centres(centres.cone)
    if centres == plain:
        return echo
    return added(added(echo, echo_along(centres, aspects)), echo_along(plain, aspects), -1)


def _draw(echo: Echo, aspects: Array, labels: Labels, rng: Generator) -> tuple[Echo, Labels]:
    """The body's echo, or at times a changed one or a foreign one in its place."""
    chance = rng.random()
    if labels[0] == FOREIGN and chance < 0.3:
        strengths = 10 ** rng.uniform(-0.6, 0, rng.integers(1, 12))
        return _scatterers(aspects, strengths, rng.uniform(0.2, 3.5), rng), labels
    if labels[0] == FOREIGN and chance < 0.4:
        return noise_alone(rng), labels
    if chance < 0.06:  # something else as well, on the body or moving by itself
        motion = aspects if rng.random() < 0.6 else _aspects(rng.uniform(10, 90), rng)
        others = _scatterers(motion, 10 ** rng.uniform(-0.5, 0.2, rng.integers(1, 4)), 1.8, rng)
        return added(echo, others, level(echo)), (FOREIGN, NO_LABEL)
    if chance < 0.08:  # a file in another convention is better unknown than wrong
        wideband = echo.parts["wideband"]
        return replace(echo, wideband=wideband.T if rng.random() < 0.4 else wideband.conj()), (FOREIGN, labels[1])
    if chance < 0.26:  # stray returns as strong as an edge's
        count = rng.choice([1, 1, 1, 2, 3, 8])
        strays = _scatterers(aspects, 10 ** rng.uniform(-1.2, -0.35, count) / count**0.25, 1.4, rng)
        return added(echo, strays, level(echo)), (labels[0], NO_LABEL)
    if chance < 0.38:  # fainter ones
        return added(echo, _scatterers(aspects, 10 ** rng.uniform(-2, -1.2, 2), 1.2, rng), level(echo)), labels
    return echo, labels


def _elevation(rng: Generator) -> float:
    return rng.uniform(*ELEVATIONS[rng.integers(len(ELEVATIONS))])


def _aspects(elevation: float, rng: Generator) -> Array:
    angle = rng.uniform(0, 1) if rng.random() < 0.03 else rng.uniform(0.8, MAX_ANGLE)
    aspects = Precession(elevation, angle, rng.uniform(*FREQUENCY), rng.uniform(0, 2 * np.pi)).aspects(TIMES)
    if rng.random() < 0.15:  # a simulator that takes the nearest aspect of its table
        return np.asarray(np.round(aspects / ASPECT_STEP) * ASPECT_STEP)
    return aspects


def _variant(cone: Cone, rng: Generator) -> Cone:
    """The cone with random proportions.

    The nose's radius varies widely: it sets the nose's return against the edges', on which simulators and polarisations
    differ most.
    """
    spread = np.exp(rng.normal(0, [0.015, 0.015, 0.02, 0.1, 0.1]).clip(-0.25, 0.25))
    length, cylinder, *rest = spread * [cone.cone, cone.cylinder, cone.radius, cone.nose, cone.pivot]
    return Cone(length, cylinder, cone.round_base, *rest).scaled(1 + rng.uniform(-MAX_SCALING, MAX_SCALING))


def _centres(cone: Cone, unusual: bool, rng: Generator) -> Centres:
    if not unusual:
        return Centres(cone, ALONG if rng.random() < 0.2 else None)
    kind = rng.choice(["diffraction", "edges", "nose", "simple"], p=[0.35, 0.25, 0.2, 0.2])
    if kind == "diffraction":
        return Centres(cone, ACROSS if rng.random() < 0.65 else rng.uniform(ACROSS, ALONG))
    if kind == "edges":
        return Centres(cone, edge_gains=tuple(10 ** rng.uniform(-1, 0.6, 2)))
    polarisation = [None, ALONG, ACROSS, rng.uniform(ACROSS, ALONG)][rng.choice(4, p=[0.5, 0.2, 0.15, 0.15])]
    if kind == "nose":
        gain = rng.uniform(0.03, 0.75) if rng.random() < 0.7 else rng.uniform(1.3, 2.5)
        return Centres(cone, polarisation, nose_gain=gain)
    gains = np.exp(rng.normal(0, 0.45, 2) + 2j * np.pi * rng.random(2))
    far_side = rng.uniform(0.1, 1) if rng.random() < 0.3 else 0
    return Centres(cone, polarisation, edge_gains=tuple(gains), far_side=far_side, steady=rng.random() < 0.4)


def _foreign_body(cone: Cone, elevation: float, rng: Generator) -> tuple[Body, float]:
    """A random body that belongs to no class, and its elevation."""
    kind = rng.choice(["sphere", "spheroid", "frustum", "size", "aspect"], p=[0.2, 0.1, 0.35, 0.2, 0.15])
    length, radius, middle = rng.uniform(0.05, 3), rng.uniform(0.05, 0.6), rng.uniform(-0.8, 0.8)
    if kind == "size":  # far enough from 1 that a shrunken cone is not the front of a cone with a cylinder
        factor = rng.choice([rng.uniform(0.15, 0.35), rng.uniform(1.9, 2.4)], p=[0.7, 0.3])
        return cone.scaled(float(factor)).body, elevation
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


def _recorded(echo: Echo, unusual: bool, rng: Generator) -> Echo:
    """The echo at any range, at times with a drift, and with a radar's faults."""
    drift = rng.uniform(-0.3, 0.3) * TIMES if rng.random() < 0.1 else 0
    snr_db = rng.triangular(*UNUSUAL_SNR_DB) if unusual else rng.uniform(*SNR_DB)
    return with_faults(moved(echo, rng.uniform(-1, 1) + drift), snr_db if rng.random() < 0.95 else 80, rng)
