"""Effects that no training echo has, for measuring how often a model is wrong about an echo unlike its training.

`DEVELOPMENT` is for choosing a design and its threshold. `HELD_OUT` is for a finished model's figures alone.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import Generator

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import Echo
from feedhorn_training.echoes.simulators.bodies import CLASSES, Body, Cone, lines
from feedhorn_training.echoes.simulators.centres import Centres
from feedhorn_training.echoes.simulators.echoes import (
    FREQUENCIES,
    PAPER_ANGLE,
    PAPER_TEST,
    PAPER_TRAINING,
    PULSES,
    RADAR,
    TIMES,
    Precession,
    Scatterer,
    Signature,
    added,
    echo_along,
    level,
    moved,
    points,
)
from feedhorn_training.echoes.simulators.solvers import Grid, Mesh

MAX_NOD = 2  # degrees

Effect = Callable[[Cone, Precession, Generator], Echo]  # for precessions at the paper's elevations


@cache
def _signature(cone: Cone, sides: int = 0, impedance: float = 0) -> Signature:
    return _over_papers_aspects(Mesh(cone.body, sides, impedance) if sides else cone.body)


def _over_papers_aspects(body: Scatterer) -> Signature:
    return Signature(body, PAPER_TRAINING[0] - PAPER_ANGLE - MAX_NOD, PAPER_TEST[-1] + PAPER_ANGLE + MAX_NOD)


@cache
def _on_grid(cone: Cone, step: float) -> Signature:
    return _over_papers_aspects(Grid(cone.body, step))


@cache
def _filleted(cone: Cone, radius: float) -> Signature:
    """The rim of a flat base is cut off by a parabola that starts `radius` before it."""
    outline = list(cone.body.outline)
    if not cone.round_base:
        [start], [side] = outline[-2](np.zeros(1))
        corner = start + side
        before, after = corner - radius * side / abs(side), corner - 1j * radius

        def fillet(along: Array) -> tuple[Array, Array]:
            first, second = before + along * (corner - before), corner + along * (after - corner)
            return first + along * (second - first), 2 * (second - first)

        outline[-2:] = [*lines(start, before), fillet, *lines(after, corner.real)]
    return _over_papers_aspects(Body(outline))


def _gain(lowest_db: float, highest_db: float, rng: Generator) -> complex:
    return complex(10 ** (rng.uniform(lowest_db, highest_db) / 20) * np.exp(2j * np.pi * rng.random()))


def _with_points(cone: Cone, motion: Precession, ranges: Array, gain: complex) -> Echo:
    """The body's echo with points at `ranges`, (pulses, points), each `gain` times as strong as its nose."""
    strengths = np.full(ranges.shape[1], np.sqrt(np.pi) * cone.nose)
    return added(_signature(cone).echo(motion), points(ranges, strengths), gain)


def _ranges(motion: Precession, along: Array | float, across: Array | float) -> Array:
    aspects = np.radians(motion.aspects(TIMES))[:, None]
    return np.asarray(along * np.cos(aspects) - across * np.sin(aspects))


def groove(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """A seam around the body, anywhere along it."""
    behind_apex = rng.uniform(0.2, 1.9)
    ranges = _ranges(motion, cone.pivot - 2 + behind_apex, cone.radius * min(behind_apex / cone.cone, 1))
    return _with_points(cone, motion, ranges, _gain(-20, -3, rng))


def second_body(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """A fainter body of any class within 2 m."""
    other_motion = replace(motion, frequency=rng.uniform(0.5, 4), phase=rng.uniform(0, 7))
    other = _signature(list(CLASSES.values())[rng.integers(len(CLASSES))]).echo(other_motion)
    return added(_signature(cone).echo(motion), moved(other, rng.uniform(-2, 2)), _gain(-20, -6, rng))


def clutter(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """Three points that stand still."""
    return _with_points(cone, motion, np.tile(rng.uniform(-2, 2, 3), (PULSES, 1)), _gain(-20, -3, rng))


def ripple(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """A phase that ripples over the band, which gives each scatterer a pair of false ones."""
    echo = _signature(cone).echo(motion)
    phases = rng.uniform(0.1, 0.7) * np.sin(np.linspace(0, 2 * np.pi * rng.uniform(2, 25), FREQUENCIES))
    return replace(echo, wideband=echo.parts["wideband"] * np.exp(1j * phases).astype(np.complex64))


def jitter(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """An error of up to 3 mm in each pulse's range."""
    return moved(_signature(cone).echo(motion), rng.normal(0, rng.uniform(0.0005, 0.003), PULSES))


def coarse_grid(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """Another solver, which sums over points 3 to 8 mm apart."""
    return _on_grid(cone, float(rng.choice([0.003, 0.005, 0.008]))).echo(motion)


def blunt_rim(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """A flat base's rim, rounded over 1 to 8 cm."""
    return _filleted(cone, float(rng.choice([0.01, 0.02, 0.04, 0.08]))).echo(motion)


def facets(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """Another solver, on a mesh of 24 to 96 sides."""
    return _signature(cone, int(rng.choice([24, 48, 96]))).echo(motion)


def coating(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """An absorber that takes 5 to 15 dB from the nose's return, and less from the edges'."""
    return _signature(cone, 96, float(rng.choice([0.3, 0.5, 0.7]))).echo(motion)


def creeping_wave(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """A late return that has crept around a round base, or crossed a flat one from rim to rim."""
    detour = cone.radius * (np.pi / 2 if cone.round_base else 1)
    return _with_points(cone, motion, _ranges(motion, cone.pivot, 0) + detour, _gain(-25, -8, rng))


def fins(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """The tips of four fins at the base, which spin about the axis at 0.5 to 3 Hz."""
    turns = 2 * np.pi * (rng.uniform(0.5, 3) * TIMES[:, None] + np.arange(4) / 4 + rng.random())
    ranges = _ranges(motion, cone.pivot, (cone.radius + 0.15) * np.cos(turns))
    return _with_points(cone, motion, ranges, _gain(-20, -6, rng))


def multipath(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """A fainter copy of the echo, 0.2 to 2.5 m behind it."""
    echo = _signature(cone).echo(motion)
    return added(echo, moved(echo, rng.uniform(0.2, 2.5)), _gain(-20, -6, rng))


def receiver(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """I and Q channels that differ, which mirrors the echo in range, and that saturate."""
    echo = moved(_signature(cone).echo(motion), rng.uniform(-1, 1))
    mirrored = echo.with_parts({part: samples.conj() for part, samples in echo.parts.items()})
    echo, limit = added(echo, mirrored, _gain(-25, -12, rng)), level(echo) * rng.uniform(0.5, 1.5)
    wideband, narrowband = (samples.view(np.float32).clip(-limit, limit) for samples in echo.parts.values())
    return Echo(wideband.view(np.complex64), narrowband.view(np.complex64), RADAR)


def _edges(cone: Cone, motion: Precession) -> Echo:
    """The part of the body's echo that comes from its edges."""
    return echo_along(Centres(cone, nose_gain=0), motion.aspects(TIMES))


def dented_edges(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """Edges that are out of round, so that their return swells and fades by 30 to 90% as the body spins."""
    swell = rng.uniform(0.3, 0.9) * np.sin(2 * np.pi * (rng.uniform(1, 10) * TIMES + rng.random()))
    edges = _edges(cone, motion)
    change = edges.with_parts({part: (samples.T * swell.astype(np.float32)).T for part, samples in edges.parts.items()})
    return added(_signature(cone).echo(motion), change)


def ringing_edges(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """A layer over the edges, in which their return bounces to and fro, 3 to 20 cm later each time."""
    echo, edges = _signature(cone).echo(motion), _edges(cone, motion)
    depth, loss = rng.uniform(0.03, 0.2), _gain(-8, -2, rng)
    for bounce in range(1, 6):
        echo = added(echo, moved(edges, bounce * depth), loss**bounce)
    return echo


def roughness(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """Forty bumps on the lit side, which together return 5 to 20 dB less than the nose."""
    behind_apex, facing = rng.uniform([0.1, 0], [2, 1], (40, 2)).T
    ranges = _ranges(motion, cone.pivot - 2 + behind_apex, facing * cone.radius * (behind_apex / cone.cone).clip(0, 1))
    return _with_points(cone, motion, ranges, _gain(-20, -5, rng) / np.sqrt(len(facing)))


def nutation(cone: Cone, motion: Precession, rng: Generator) -> Echo:
    """A nodding of 0.5 to 2 degrees at 3 to 8 Hz, on top of the precession."""
    nod = rng.uniform(0.5, MAX_NOD) * np.sin(2 * np.pi * (rng.uniform(3, 8) * TIMES + rng.random()))
    return _signature(cone).along(motion.aspects(TIMES) + nod)


DEVELOPMENT: dict[str, Effect] = {
    "a groove": groove,
    "a second body": second_body,
    "clutter": clutter,
    "ripple over the band": ripple,
    "range jitter": jitter,
    "a coarse grid of points": coarse_grid,
    "a blunt rim": blunt_rim,
}
HELD_OUT: dict[str, Effect] = {
    "a mesh of flat facets": facets,
    "an absorbing coat": coating,
    "a creeping wave": creeping_wave,
    "spinning fins": fins,
    "multipath": multipath,
    "an unbalanced, saturated receiver": receiver,
    "dented, spinning edges": dented_edges,
    "ringing edges": ringing_edges,
    "a rough surface": roughness,
    "nutation": nutation,
}
