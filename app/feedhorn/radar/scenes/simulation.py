"""Simulated scenes: uniform fields under Wishart speckle."""

from collections.abc import Mapping

import numpy as np

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.radar.scenes.polarimetry import QUAD_POL, Polarimetry


def field_layout(class_ids: list[int], width: int) -> Labels:
    """Return a grid of square fields, at most `width` pixels across, with each class at least once."""
    columns = int(np.ceil(np.sqrt(len(class_ids))))
    grid = np.resize(np.array(class_ids, np.uint8), (-(-len(class_ids) // columns), columns))
    return grid.repeat(width // columns, axis=0).repeat(width // columns, axis=1)


def speckled_scene(
    layout: Labels,
    means: Mapping[int, Array],
    looks: int,
    rng: np.random.Generator,
    polarimetry: Polarimetry = QUAD_POL,
) -> Floats:
    """Simulate one date's planes. A pixel averages `looks` Gaussian scattering vectors with its class's matrix."""
    planes = np.zeros((len(polarimetry.names), *layout.shape), np.float32)
    for class_id, mean in means.items():
        inside = layout == class_id
        powers, axes = np.linalg.eigh(polarimetry.matrices(mean))
        white = rng.standard_normal((np.count_nonzero(inside), len(powers), 2 * looks)).view(np.complex128) / np.sqrt(2)
        vectors = (axes * np.sqrt(powers.clip(0))) @ white
        planes[:, inside] = polarimetry.planes_of(vectors @ vectors.conj().swapaxes(1, 2) / looks)
    return planes
