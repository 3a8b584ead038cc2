"""The pieces that a satellite is made of."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from feedhorn.core.arrays import Array
from feedhorn.radar.isar.masks import BODY, PANEL

X, Y, Z = np.eye(3)
SHARP = np.radians(35)  # an edge is sharp if its faces' normals differ by more


@dataclass(frozen=True)
class Solid:
    triangles: Array  # (n, 3 corners, xyz)
    edges: Array  # (m, 2 ends, xyz), the sharp edges and the open ones
    part: int = BODY

    @classmethod
    def of(cls, mesh: trimesh.Trimesh, part: int = BODY) -> Self:
        mesh = trimesh.Trimesh(mesh.vertices, mesh.faces)  # joins the vertices that only a texture kept apart
        sharp = mesh.face_adjacency_edges[mesh.face_adjacency_angles > SHARP]
        rims = mesh.edges_unique[np.bincount(mesh.edges_unique_inverse) == 1]
        return cls(np.array(mesh.triangles), np.array(mesh.vertices)[np.concatenate([sharp, rims])], part)

    def moved(self, matrix: Array, offset: ArrayLike = 0) -> Self:
        return replace(self, triangles=self.triangles @ matrix.T + offset, edges=self.edges @ matrix.T + offset)

    def between(self, start: ArrayLike, end: ArrayLike, width: float, depth: float, twist: float = 0) -> Self:
        """Place this unit solid with its z axis from `start` to `end`.

        Without a twist, its `width` lies as nearly in the xy plane as it can.
        """
        axis = np.subtract(end, start)
        x, y, z = axis.tolist()
        a, b = (-y, x) if math.hypot(x, y) > 1e-9 else (1, 0)
        level, upright = (np.divide(way, math.hypot(*way)) for way in ((a, b, 0), (-z * b, z * a, x * b - y * a)))
        cos, sin = np.cos(twist), np.sin(twist)
        sides = width * (cos * level + sin * upright), depth * (cos * upright - sin * level)
        return self.moved(np.stack([*sides, axis], 1), np.add(start, end) / 2)


def box(size: ArrayLike, at: ArrayLike = 0) -> Solid:
    return prism(4).moved(np.diag(np.asarray(size, float)), at)


def drum(start: ArrayLike, end: ArrayLike, diameter: float, sides: int = 20, taper: float = 1) -> Solid:
    """A cylinder or prism from `start` to `end`. `taper` is the ratio of its last diameter to its first."""
    return prism(sides, round(taper, 1)).between(start, end, diameter, diameter)


def dish(at: ArrayLike, direction: Array, diameter: float) -> Solid:
    tip = np.add(at, 0.18 * diameter * direction / np.linalg.norm(direction))
    return _bowl().between(at, tip, diameter, diameter)


def plate(start: ArrayLike, end: ArrayLike, width: float, twist: float, part: int = PANEL) -> Solid:
    return replace(_square().between(start, end, width, 1, twist), part=part)


def polygon(corners: ArrayLike) -> Solid:
    """A flat, convex panel."""
    ring = np.asarray(corners, float)
    edges = np.stack([ring, np.roll(ring, -1, 0)], 1)
    return Solid(np.insert(edges[1:-1], 0, ring[0], 1), edges, PANEL)


@cache
def prism(sides: int, taper: float = 1) -> Solid:
    """A prism of unit length along z, and of unit width from face to face."""
    radius = 0.5 / np.cos(np.pi / sides)
    mesh = trimesh.creation.revolve([[0, -0.5], [radius, -0.5], [taper * radius, 0.5], [0, 0.5]], sections=sides)
    return Solid.of(mesh).moved(Rotation.from_rotvec([0, 0, np.pi / sides]).as_matrix())


@cache
def _bowl() -> Solid:
    radii = np.linspace(0, 0.5, 4)
    return Solid.of(trimesh.creation.revolve(np.stack([radii, 4 * radii**2 - 0.5], 1), sections=16))


@cache
def _square() -> Solid:
    corners = [(-0.5, 0, -0.5), (0.5, 0, -0.5), (0.5, 0, 0.5), (-0.5, 0, 0.5)]
    return Solid.of(trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)]))
