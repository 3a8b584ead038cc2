"""Tells whether a complex matrix is an echo, range profiles or an image.

An echo's power is spread evenly, and each Fourier transform towards the image concentrates it.
"""

import math
from collections.abc import Iterator

import numpy as np
import scipy

from feedhorn.radar.echoes.echo import Samples
from feedhorn.radar.echoes.views import power
from feedhorn.radar.isar.focusing import centroid_tracking, entropy

MIN_ENTROPY_DROP = 0.15  # the fall in entropy that counts as more concentrated
LINES, BLOCKS = 32, 16
MIN_STRUCTURE = 0.025  # simulated noise stays below 0.01, and simulated satellites lie above 0.03
HIGH_STRUCTURE = 0.4  # the structure of a target that fills its image
STRUCTURE_WEIGHT = 0.5  # the weight of the logarithm of structure, against entropy


def compressed_axis(matrix: Samples) -> int | None:
    """Return the axis that is already range-compressed, or None. A transform along it would spread the power."""
    gains = [_axis_entropy(scipy.fft.fft(matrix, axis=axis), axis) - _axis_entropy(matrix, axis) for axis in (0, 1)]
    return int(np.argmax(gains)) if max(gains) > MIN_ENTROPY_DROP else None


def is_echo(matrix: Samples) -> bool:
    """Return whether the matrix is an echo, which means that some transform of it is sharper and more structured.

    The two are weighed together, since entropy alone is misled by windows and padding. These concentrate the power of
    an echo, and of an oversampled image's spectrum, but add no structure. An echo whose pulses have lost their phase
    shows structure only after Doppler centroid tracking.
    """
    own_entropy, own_structure = entropy(matrix), max(_structure(matrix), MIN_STRUCTURE / 2)

    def is_clearer(entropy_rise: float, structure: float) -> bool:
        gain = STRUCTURE_WEIGHT * math.log(max(structure, MIN_STRUCTURE) / own_structure) - entropy_rise
        return structure > MIN_STRUCTURE and gain > MIN_ENTROPY_DROP

    # A quick test settles most images: transforming a few rows and columns blurs them beyond any gain in structure.
    few_lines = (lines[:: math.ceil(len(lines) / LINES)] for lines in (matrix, matrix.T))
    if not any(is_clearer(entropy(scipy.fft.fft(lines)) - entropy(lines), HIGH_STRUCTURE) for lines in few_lines):
        return False
    return any(is_clearer(entropy(image) - own_entropy, _structure(image)) for image in _transforms(matrix))


def from_profiles(profiles: Samples) -> Samples:
    """Transform range profiles back to an echo, with its band in the middle and the range cells' order kept."""
    echo = scipy.fft.fft(scipy.fft.ifftshift(profiles, 1), norm="forward")
    spectrum = power(echo).sum(0)
    shifted = scipy.fft.fftshift(spectrum)
    band_is_at_edges = (shifted - spectrum) @ np.hanning(len(spectrum)) > 0
    return np.asarray(scipy.fft.fftshift(echo, 1) if band_is_at_edges else echo)


def _transforms(matrix: Samples) -> Iterator[Samples]:
    """Yield the transforms that may make an image of the matrix."""
    along_columns = scipy.fft.fft(matrix, axis=0)
    yield along_columns
    yield scipy.fft.fft(matrix, axis=1)
    yield scipy.fft.fft(along_columns)
    del along_columns
    for echo in (matrix, matrix.T):
        yield scipy.fft.fft2(echo * centroid_tracking(echo)[:, None], overwrite_x=True)


def _axis_entropy(matrix: Samples, axis: int) -> float:
    """Return the entropy of the power along one axis."""
    return entropy(np.sqrt(power(matrix).sum(1 - axis)))


def _structure(matrix: Samples) -> float:
    """Return the share of a coarse picture's energy that its best rank-one approximation leaves out."""
    amplitude = np.abs(matrix)
    for axis, size in enumerate(amplitude.shape):
        amplitude = np.add.reduceat(amplitude, np.arange(0, size, max(size // BLOCKS, 4)), axis)
    energies = np.linalg.svdvals(amplitude.astype(np.float64)) ** 2
    return float(energies[1:].sum() / (energies.sum() or 1))
