"""Finds near-duplicate chips, and splits off validation chips so that near-duplicates stay together."""

from collections.abc import Sequence

import numpy as np
from scipy import fft, ndimage
from scipy.cluster.hierarchy import DisjointSet
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.chips.target import ranked
from feedhorn.radar.chips.windows import central

SIDE, FFT_SIDE = 128, 80  # the middle of a chip is compared, at half resolution and with room to shift
CANDIDATES = 48
MIN_CORRELATION = 0.45  # repeats of real chips lie above 0.5, and other chips of the same class below 0.4


def duplicate_groups(chips: Sequence[Floats]) -> Array:
    """Return a group number for each chip, which its near-duplicates share at any crop, gain and stretch.

    A chip is correlated, at every shift, with the chips whose spectra have the most similar magnitudes.
    """
    spectra = np.stack([_spectrum(chip) for chip in chips])
    magnitudes = np.sqrt(np.abs(spectra)).reshape(len(chips), -1)
    search = NearestNeighbors(n_neighbors=min(CANDIDATES, len(chips) - 1))
    candidates = search.fit(normalize(magnitudes - magnitudes.mean(0))).kneighbors(return_distance=False)
    groups = DisjointSet(range(len(chips)))
    for index, others in enumerate(candidates):
        correlations = fft.irfft2(spectra[others] * spectra[index].conj()).max((1, 2))
        for other in others[correlations > MIN_CORRELATION]:
            groups.merge(index, other)
    return np.unique([groups[index] for index in range(len(chips))], return_inverse=True)[1]


def _spectrum(chip: Floats) -> Array:
    ranks = ranked(central(chip, SIDE))
    detail = (ndimage.gaussian_filter(ranks, 1) - ndimage.gaussian_filter(ranks, 4))[::2, ::2]
    return np.asarray(fft.rfft2(detail / (np.linalg.norm(detail) or 1), (FFT_SIDE, FFT_SIDE)))


def held_out(labels: Array, groups: Array, share: float, rng: np.random.Generator) -> Array:
    """Mark the chips to hold out: whole groups, until they make up `share` of each class's groups.

    Every class keeps a group for training, so a class with a single group has none held out.
    """
    members = np.zeros((groups.max() + 1, labels.max() + 1), bool)
    members[groups, labels] = True
    totals = members.sum(0)
    room = np.minimum(np.ceil(share * totals), totals - 1)
    chosen = []
    for group in rng.permutation(len(members)):
        if (room >= members[group]).all():
            room -= members[group]
            chosen.append(group)
    return np.isin(groups, chosen)
