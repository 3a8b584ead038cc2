"""Convex bodies of revolution: the four classes of echo, and other shapes.

A point of an outline is `x + 1j * radius`, with x along the axis from nose to tail and 0 at the pivot. Metres, radians.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.special import roots_legendre

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import LIGHT_SPEED
from feedhorn_training.echoes.simulators.diffraction import Slopes, keller, optics, ring
from feedhorn_training.echoes.simulators.physical_optics import Patches, backscatter

NODES_PER_CYCLE, SPARE_NODES = 2.2, 12  # Gauss-Legendre quadrature needs pi / 2 for each turn of the phase

Curve = Callable[[Array], tuple[Array, Array]]  # from 0..1 to points of an outline and their derivatives


@dataclass(frozen=True)
class Body:
    outline: Sequence[Curve]
    polarisation: float | None = None  # with one, the edges also diffract

    def backscatter(self, aspects: Array, frequencies: Array) -> Array:
        """The backscattered field as (aspects, frequencies), with aspect 0 nose-on and range 0 at the pivot."""
        cycles_per_metre = 2 * frequencies.max() / LIGHT_SPEED
        rings = [_rings(curve, cycles_per_metre) for curve in self.outline]
        points, steps = (np.concatenate(part) for part in zip(*rings, strict=True))
        lit = (_lit_patches(points, steps, aspect, cycles_per_metre) for aspect in aspects)
        fields = backscatter(lit, frequencies, np.abs(points).max())
        if self.polarisation is not None:
            for corner, slopes in self.edges():
                fringe = keller(slopes, self.polarisation, aspects) - optics(slopes, aspects)
                fields += ring(corner, fringe, aspects, frequencies)
        return fields

    def edges(self) -> Iterator[tuple[complex, Slopes]]:
        """The corners of the outline, from nose to tail."""
        for before, after in pairwise(self.outline):
            [corner], [arriving] = before(np.ones(1))
            _, [leaving] = after(np.zeros(1))
            slopes = np.angle(arriving), np.angle(leaving)
            if not np.isclose(*slopes):
                yield corner, slopes


@dataclass(frozen=True)
class Cone:
    """A cone with a rounded nose, then maybe a cylinder, then maybe a hemisphere. Lengths start at the sharp apex."""

    cone: float
    cylinder: float
    round_base: bool
    radius: float = 0.35
    nose: float = 0.03
    pivot: float = 0.6  # ahead of the base plane

    def scaled(self, factor: float) -> Cone:
        cone, cylinder, *rest = (factor * x for x in (self.cone, self.cylinder, self.radius, self.nose, self.pivot))
        return Cone(cone, cylinder, self.round_base, *rest)

    @property
    def nose_centre(self) -> float:
        return self.pivot - self.cylinder - self.cone + self.nose * math.hypot(self.cone, self.radius) / self.radius

    @property
    def body(self) -> Body:
        half_angle, shoulder, centre = np.arctan2(self.radius, self.cone), self.pivot - self.cylinder, self.nose_centre
        tangent = centre + 1j * self.nose * np.exp(1j * half_angle)
        nose = arc(centre, self.nose, self.nose, 0, np.pi / 2 - half_angle)
        sides = lines(tangent, shoulder + 1j * self.radius, self.pivot + 1j * self.radius)
        if self.round_base:
            base = [arc(self.pivot, self.radius, self.radius, np.pi / 2, np.pi)]
        else:
            base = lines(self.pivot + 1j * self.radius, self.pivot)
        return Body([nose, *sides, *base])


CLASSES = {
    "flat_cone": Cone(2.0, 0.0, round_base=False),
    "flat_cone_cylinder": Cone(1.3, 0.7, round_base=False),
    "round_cone": Cone(2.0, 0.0, round_base=True),
    "round_cone_cylinder": Cone(1.3, 0.7, round_base=True),
}


def spheroid(length: float, radius: float, middle: float = 0) -> Body:
    return Body([arc(middle, length / 2, radius, start, start + np.pi / 2) for start in (0, np.pi / 2)])


def frustum(length: float, front_radius: float, back_radius: float, middle: float = 0) -> Body:
    front, back = middle - length / 2, middle + length / 2
    return Body(lines(front, front + 1j * front_radius, back + 1j * back_radius, back))


def lines(*corners: complex) -> list[Curve]:
    def line(start: complex, end: complex) -> Curve:
        return lambda along: (start + along * (end - start), np.full(len(along), end - start, complex))

    return [line(start, end) for start, end in pairwise(corners) if start != end]


def arc(centre: complex, half_length: float, radius: float, start: float, end: float) -> Curve:
    """An arc of an ellipse, between two angles that are measured from its front."""

    def curve(along: Array) -> tuple[Array, Array]:
        angles = start + along * (end - start)
        cos, sin = np.cos(angles), np.sin(angles)
        return centre - half_length * cos + 1j * radius * sin, (end - start) * (half_length * sin + 1j * radius * cos)

    return curve


def _rings(curve: Curve, cycles_per_metre: float) -> tuple[Array, Array]:
    """Points of the outline, and the step along it that each stands for."""
    along, weights = _nodes(np.abs(curve(np.linspace(0, 1, 9))[1]).max() * cycles_per_metre)
    points, derivatives = curve(along)
    return points, derivatives * weights


def _lit_patches(points: Array, steps: Array, aspect: float, cycles_per_metre: float) -> Patches:
    """The patches that face the radar: on a convex body, an arc of each ring around its nearest point."""
    cos, sin = np.cos(aspect), abs(np.sin(aspect))
    radii, frontal, lateral = points.imag[:, None], steps.imag[:, None] * cos, steps.real[:, None] * sin
    edges = np.arccos(np.clip(-frontal / np.maximum(lateral, 1e-30), -1, 1))
    along, weights = _nodes(np.pi * radii.max() * sin * cycles_per_metre)
    facing = np.cos(edges * along)
    ranges = points.real[:, None] * cos - radii * sin * facing
    return ranges.ravel(), ((frontal + lateral * facing) * (2 * radii * edges) * weights).ravel()


def _nodes(cycles: float) -> tuple[Array, Array]:
    return _gauss_legendre(int(NODES_PER_CYCLE * cycles) + SPARE_NODES)


@cache
def _gauss_legendre(count: int) -> tuple[Array, Array]:
    nodes, weights = roots_legendre(count)
    return (nodes + 1) / 2, weights / 2
