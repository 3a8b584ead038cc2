"""A cone as a few scattering centres, its nose and its edges, as the geometrical theory of diffraction has it."""

from dataclasses import dataclass

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn_training.echoes.simulators.bodies import Cone
from feedhorn_training.echoes.simulators.diffraction import keller, optics, ring
from feedhorn_training.echoes.simulators.physical_optics import phase_factors


@dataclass(frozen=True)
class Centres:
    """By default the centres are those of physical optics.

    Simple simulators give them strengths of their own, and may not hide those in shadow.
    """

    cone: Cone
    polarisation: float | None = None  # with one, the edges diffract
    nose_gain: complex = 1
    edge_gains: tuple[complex, complex] = (1, 1)  # from nose to tail
    far_side: float = 0  # the strength of an edge's shadowed side, relative to its lit side
    steady: bool = False  # whether the strengths are the same at all aspects

    def backscatter(self, aspects: Array, frequencies: Array) -> Array:
        ranges = self.cone.nose_centre * np.cos(aspects) - self.cone.nose
        fields = np.complex64(-np.sqrt(np.pi) * self.cone.nose * self.nose_gain) * phase_factors(ranges, frequencies)
        seen_from = aspects.mean(keepdims=True) if self.steady else aspects
        for (corner, slopes), gain in zip(self.cone.body.edges(), self.edge_gains, strict=False):
            if self.polarisation is None:
                strengths = gain * optics(slopes, seen_from)
            else:
                strengths = gain * keller(slopes, self.polarisation, seen_from)
            fields += ring(corner, strengths, aspects, frequencies)
            if self.far_side:
                fields += ring(corner.conjugate(), self.far_side * strengths, aspects, frequencies)
        return np.asarray(fields)
