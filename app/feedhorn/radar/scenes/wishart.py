"""The Wishart classifier (Lee et al. 1994), and the zones of the H/alpha plane."""

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.eigen import h_a_alpha
from feedhorn.radar.scenes.polarimetry import plane_views, to_matrices

# Cloude and Pottier's zones: for each band of entropy, where it starts, and the alphas that divide it.
ZONES = ((0.0, (42.5, 47.5)), (0.5, (40.0, 50.0)), (0.9, (55.0,)))
LOADING = 1e-4  # the smallest eigenvalue relative to the largest, so that every matrix has an inverse


def discriminants(centres: Array) -> tuple[Floats, Floats]:
    """Express the Wishart distance to each of (9, classes) centres C as a linear function of a pixel's T.

    Return the (classes, 9) weights and the biases of -(ln|C| + tr(C^-1 T)).
    """
    inverses = np.linalg.inv(_regular(centres))
    weights = np.stack(plane_views(2 * inverses - inverses * np.eye(3)), axis=1)  # a term stands for its conjugate too
    return -weights.astype(np.float32), np.linalg.slogdet(inverses)[1].astype(np.float32)


def nearest(t3: Floats, weights: Floats, biases: Floats) -> Array:
    """Return the index of the nearest class for each pixel of (9, ...) planes."""
    indexes = np.zeros(t3.shape[1:], np.uint8)
    _choose(np.ascontiguousarray(t3).reshape(9, -1), weights, biases, indexes.reshape(-1))
    return indexes


def zones(t3: Floats) -> Array:
    """Return each pixel's zone of the H/alpha plane, numbered from 0 to 7 in the order of `ZONES`."""
    entropy, _, alpha = h_a_alpha(t3)
    found, first = np.zeros(entropy.shape, np.intp), 0
    for start, alphas in ZONES:
        found = np.where(entropy >= start, first + np.digitize(alpha, alphas), found)
        first += len(alphas) + 1
    return found


def _regular(planes: Array) -> Array:
    """Convert planes to matrices, and make those positive definite, which measured ones need not be."""
    values, vectors = np.linalg.eigh(to_matrices(planes))
    values = np.maximum(values, LOADING * values[..., -1:])
    return np.asarray((vectors * values[..., None, :]) @ vectors.conj().swapaxes(-1, -2))


@kernel
def _choose(t3: Floats, weights: Floats, biases: Floats, indexes: Array) -> None:
    best = np.full(t3.shape[1], -np.inf, np.float32)
    for start in range(0, t3.shape[1], 1024):  # a stretch that stays in the cache for all classes
        for index in range(len(biases)):
            w = weights[index]
            for i in range(np.uint64(start), np.uint64(min(start + 1024, t3.shape[1]))):
                score = biases[index]
                for element in range(9):
                    score += w[element] * t3[element, i]
                indexes[i] = index if score > best[i] else indexes[i]
                best[i] = max(score, best[i])
