"""A cone as a few scattering centres, its nose and its edges, as the geometrical theory of diffraction has it."""

from dataclasses import dataclass

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import LIGHT_SPEED
from feedhorn_training.echoes.simulators.bodies import Cone
from feedhorn_training.echoes.simulators.diffraction import keller, ring


@dataclass(frozen=True)
class Centres:
    """Simple simulators give the centres strengths of their own, and may not hide those in shadow."""

    cone: Cone
    polarisation: float
    gains: tuple[complex, complex] = (1, 1)  # of the edges, from nose to tail
    far_side: float = 0  # the strength of an edge's shadowed side, relative to its lit side
    steady: bool = False  # whether the strengths are the same at all aspects

    def backscatter(self, aspects: Array, frequencies: Array) -> Array:
        ranges = self.cone.nose_centre * np.cos(aspects) - self.cone.nose
        fields = np.sqrt(np.pi) * self.cone.nose * np.exp(-4j * np.pi * np.outer(ranges, frequencies) / LIGHT_SPEED)
        seen_from = aspects.mean(keepdims=True) if self.steady else aspects
        for (corner, slopes), gain in zip(self.cone.body.edges(), self.gains, strict=False):
            sides = ring(corner, aspects, frequencies) + self.far_side * ring(corner.conjugate(), aspects, frequencies)
            fields += gain * keller(slopes, self.polarisation, seen_from)[:, None] * sides
        return np.asarray(fields)
