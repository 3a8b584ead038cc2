"""A satellite as the radar sees it: where its surface is, which of it is lit, and its outline in the image.

The axes are cross-range, range and height. The image covers -0.5 to 0.5 of the first two.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from feedhorn.core.arrays import Array, Labels
from feedhorn.radar.isar.masks import PANEL
from feedhorn.radar.kernels import kernel
from feedhorn_training.isar.simulators.satellites import Satellite

RANGE = 1  # the index of the range axis
SHADOW_PIXELS, SHADOW_SLACK = 384, 0.004


@dataclass(frozen=True)
class Pose:
    triangles: Array
    edges: Array
    triangle_solids: Array  # the index of each triangle's solid
    edge_solids: Array
    parts: Array  # `BODY` or `PANEL`, for each solid
    attitude: Array  # the rotation from the satellite's axes to the image's

    @classmethod
    def random(cls, satellite: Satellite, rng: Generator) -> Self:
        """Draw a random attitude, size and position. Cross-range may be stretched, as by an unknown rotation."""
        attitude = Rotation.random(rng=rng).as_matrix()
        stretch = np.exp(rng.uniform(-0.5, 0.5)) if rng.random() < 0.3 else 1
        matrix = np.diag([stretch, 1, 1]) @ attitude
        triangles = np.concatenate([solid.triangles for solid in satellite]) @ matrix.T
        edges = np.concatenate([solid.edges for solid in satellite]) @ matrix.T
        low, high = triangles.min((0, 1)), triangles.max((0, 1))
        scale = (rng.uniform(0.4, 0.95) if rng.random() < 0.9 else rng.uniform(0.2, 0.4)) / (high - low)[:2].max()
        room = np.maximum(0.98 - scale * (high - low), 0) * [1, 1, 0]
        offset = rng.triangular(-0.5, 0, 0.5, 3) * room - scale * (low + high) / 2
        solids = np.arange(len(satellite))
        return cls(
            scale * triangles + offset,
            scale * edges + offset,
            np.repeat(solids, [len(solid.triangles) for solid in satellite]),
            np.repeat(solids, [len(solid.edges) for solid in satellite]),
            np.array([solid.part for solid in satellite]),
            attitude,
        )

    def mask(self, side: int) -> Labels:
        """Draw each part's whole outline, lit or not. Where parts overlap, the body wins."""
        parts = self.parts[self.triangle_solids]
        flat = (self.triangles * side + side // 2) * [1, 1, 0]
        flat[parts == PANEL, :, 2] = 1
        return np.append(parts, 0).astype(np.uint8)[_z_buffer(flat, side)]

    def on_surface(self, count: int, rng: Generator) -> tuple[Array, Array, Array, float]:
        """Sample the surface evenly. Return the points, their unit normals, their solids and the area per point."""
        areas = np.linalg.norm(self._normals, axis=1) / 2
        chosen = _systematic_sample(areas, count, rng)
        weights = rng.dirichlet((1, 1, 1), count)
        points = np.einsum("pc,pcx->px", weights, self.triangles[chosen])
        normals = self._normals[chosen] / (2 * areas[chosen, None])
        return points, normals, self.triangle_solids[chosen], areas.sum() / count

    def on_edges(self, spacing: float, limit: int, rng: Generator) -> tuple[Array, Array, float]:
        """Sample the edges about `spacing` apart. Return the points, their edges and the length per point."""
        lengths = np.linalg.norm(self.edges[:, 1] - self.edges[:, 0], axis=1)
        ends, count = np.cumsum(lengths), min(int(lengths.sum() / spacing), limit)
        length = lengths.sum() / max(count, 1)
        positions = (np.arange(count) + rng.random()) * length
        chosen = np.searchsorted(ends, positions)
        along = ((ends[chosen] - positions) / lengths[chosen])[:, None]
        return along * self.edges[chosen, 0] + (1 - along) * self.edges[chosen, 1], chosen, length

    def is_lit(self, points: Array) -> Array:
        """Return whether each point is in the radar's line of sight."""
        pixels = np.rint(self._from_radar(points)[:, :2]).astype(int).clip(0, SHADOW_PIXELS - 1)
        front = self._visible_triangles[pixels[:, 0], pixels[:, 1]]
        normals = self._normals[front]
        # Measure to the nearest triangle's plane. Its range at the pixel's centre would make a slanted face shade
        # itself.
        behind = np.einsum("px,px->p", points - self.triangles[front, 0], normals) * np.sign(normals[:, RANGE])
        return np.asarray((front < 0) | (behind < SHADOW_SLACK * np.linalg.norm(normals, axis=1)))

    @cached_property
    def _normals(self) -> Array:
        """The triangles' normals, each as long as twice its triangle's area."""
        corners = self.triangles.swapaxes(0, 1)
        return np.cross(corners[1] - corners[0], corners[2] - corners[0])

    @cached_property
    def _visible_triangles(self) -> Array:
        return _z_buffer(self._from_radar(self.triangles), SHADOW_PIXELS)

    def _from_radar(self, points: Array) -> Array:
        """Convert points to cross-range and height in pixels of the shadow map, followed by depth."""
        low, high = (bound[[0, 2, 1]] for bound in (self.triangles.min((0, 1)), self.triangles.max((0, 1))))
        return np.asarray((points[..., [0, 2, 1]] - low) * ((SHADOW_PIXELS - 1) / np.maximum(high - low, 1e-9)))


def _systematic_sample(weights: Array, count: int, rng: Generator) -> Array:
    """Draw `count` indices, each occurring about in proportion to its weight."""
    positions = (np.arange(count) + rng.random()) * (weights.sum() / count) * 0.999999
    return np.asarray(np.searchsorted(np.cumsum(weights), positions))


@kernel
def _z_buffer(triangles: Array, side: int) -> Array:
    """Return the index of the nearest triangle at each pixel, or -1. A corner is a row, a column and a depth."""
    nearest, depths = np.full((side, side), -1), np.full((side, side), np.inf)
    for index in range(len(triangles)):
        (y0, x0, z0), (y1, x1, z1), (y2, x2, z2) = triangles[index]
        area = (y1 - y0) * (x2 - x0) - (y2 - y0) * (x1 - x0)
        if abs(area) < 1e-9:
            continue
        for y in range(max(int(np.ceil(min(y0, y1, y2))), 0), min(int(max(y0, y1, y2)) + 1, side)):
            for x in range(max(int(np.ceil(min(x0, x1, x2))), 0), min(int(max(x0, x1, x2)) + 1, side)):
                second = ((y - y0) * (x2 - x0) - (y2 - y0) * (x - x0)) / area
                third = ((y1 - y0) * (x - x0) - (y - y0) * (x1 - x0)) / area
                if min(second, third, 1 - second - third) >= -1e-9:
                    depth = z0 + second * (z1 - z0) + third * (z2 - z0)
                    if depth < depths[y, x]:
                        nearest[y, x], depths[y, x] = index, depth
    return nearest
