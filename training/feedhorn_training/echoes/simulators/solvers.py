"""Two further ways to integrate physical optics: on a mesh of flat triangles, and on an even grid of points."""

from dataclasses import dataclass

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import LIGHT_SPEED
from feedhorn_training.echoes.simulators.bodies import Body
from feedhorn_training.echoes.simulators.physical_optics import Patches, backscatter


@dataclass(frozen=True)
class Grid:
    body: Body
    step: float  # in metres, along the outline and around the widest ring

    def backscatter(self, aspects: Array, frequencies: Array) -> Array:
        rings = []
        for curve in self.body.outline:
            count = int(abs(curve(np.full(1, 0.5))[1][0]) / self.step) + 1
            middles, derivatives = curve((np.arange(count) + 0.5) / count)
            rings.append((middles, derivatives / count))
        points, steps = (np.concatenate(part)[:, None] for part in zip(*rings, strict=True))
        count = int(np.pi * points.imag.max() / self.step)  # around half the body, which is symmetric
        facing, widths = np.cos((np.arange(count) + 0.5) * np.pi / count), 2 * np.pi * points.imag / count

        def lit(aspect: float) -> Patches:
            ranges = points.real * np.cos(aspect) - points.imag * np.sin(aspect) * facing
            areas = (steps.imag * np.cos(aspect) + steps.real * np.sin(aspect) * facing) * widths
            return ranges.ravel(), areas.clip(0).ravel()

        return backscatter(map(lit, aspects), frequencies, np.abs(points).max())


@dataclass(frozen=True)
class Mesh:
    body: Body
    sides: int  # around the axis; each curve of the outline has a quarter as many segments
    impedance: float = 0  # the surface impedance relative to free space: 0 for metal, 1 for a perfect absorber

    def backscatter(self, aspects: Array, frequencies: Array) -> Array:
        triangles = self._triangles()
        normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        corners = (self._lit_corners(triangles, normals, aspect) for aspect in aspects)
        fields = backscatter(corners, frequencies, np.linalg.norm(triangles, axis=2).max())
        return np.asarray(fields / (4j * np.pi * frequencies / LIGHT_SPEED) ** 2)

    def _triangles(self) -> Array:
        """Return the (triangles, corners, xyz) mesh, wound so that the normals point inwards."""
        along = np.linspace(0, 1, self.sides // 4 + 1)
        outline = np.concatenate([curve(along[:-1])[0] for curve in self.body.outline])
        outline = np.append(outline, self.body.outline[-1](along[-1:])[0])
        turns = 2 * np.pi * (np.arange(self.sides + 1) + 0.3) / self.sides  # no two corners then share a range
        around = np.outer(outline.imag, np.exp(1j * turns))
        grid = np.stack([np.broadcast_to(outline.real[:, None], around.shape), around.real, around.imag], 2)
        first, behind, opposite, beside = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
        halves = np.stack([first, behind, opposite], 2)[:-1], np.stack([first, opposite, beside], 2)[1:]
        return np.concatenate(halves).reshape(-1, 3, 3)

    def _lit_corners(self, triangles: Array, normals: Array, aspect: float) -> Patches:
        """Return the range and weight of each lit triangle's corners.

        A triangle's integral is exactly a weighted sum over its corners, divided by the wavenumber squared.
        """
        sight = np.array([np.cos(aspect), -np.sin(aspect), 0])
        lit = normals @ sight > 0
        ranges, areas = triangles[lit] @ sight, normals[lit] @ sight
        loss = self.impedance * areas / np.linalg.norm(normals[lit], axis=1)
        spans = (ranges - np.roll(ranges, 1, 1)) * (ranges - np.roll(ranges, 2, 1))
        return ranges.ravel(), ((areas * (1 - loss) / (1 + loss))[:, None] / spans).ravel()
