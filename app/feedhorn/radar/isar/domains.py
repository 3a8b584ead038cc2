"""Tells what a complex matrix holds. An echo's power is spread evenly, and each transform gathers it."""

import numpy as np
import scipy

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import Samples
from feedhorn.radar.echoes.views import power
from feedhorn.radar.isar.focusing import entropy, steadying

GATHERED = 0.15  # a fall in entropy
LINES, BLOCKS = 32, 16
SHAPED = 0.025  # simulated noise stays below 0.01, and simulated satellites lie above 0.03


def compressed_axis(matrix: Samples) -> int | None:
    """The axis that is range already, if one is: along it the power is more gathered than its spectrum's."""
    gains = [_spread(scipy.fft.fft(matrix, axis=axis), axis) - _spread(matrix, axis) for axis in (0, 1)]
    return int(np.argmax(gains)) if max(gains) > GATHERED else None


def is_echo(matrix: Samples) -> bool:
    """As opposed to an image: some transform of it is sharper, and shows a shape.

    The transform of an oversampled image of noise is sharper too, but is a product of one window for each axis.
    An echo whose pulses have lost their phase shows its shape only once they are steadied.
    """
    few_lines = (lines[:: -(-len(lines) // LINES)] for lines in (matrix, matrix.T))
    if all(entropy(scipy.fft.fft(lines)) > entropy(lines) - GATHERED for lines in few_lines):
        return False  # the quick way out for most images
    transforms = [scipy.fft.fft(matrix, axis=axis) for axis in (0, 1)]
    transforms += [
        scipy.fft.fft(transforms[0]),
        *(scipy.fft.fft2(echo * steadying(echo)[:, None]) for echo in (matrix, matrix.T)),
    ]
    sharpest = min(transforms, key=entropy)
    return entropy(sharpest) < entropy(matrix) - GATHERED and _shapeliness(np.abs(sharpest)) > SHAPED


def from_profiles(profiles: Samples) -> Samples:
    """The echo whose image has the range cells in this order, with its band in the middle."""
    echo = scipy.fft.fft(scipy.fft.ifftshift(profiles, 1), norm="forward")
    spectrum = power(echo).sum(0)
    turned = scipy.fft.fftshift(spectrum)
    return np.asarray(scipy.fft.fftshift(echo, 1) if (turned - spectrum) @ np.hanning(len(spectrum)) > 0 else echo)


def _spread(matrix: Samples, axis: int) -> float:
    """The entropy of the power along one axis."""
    return entropy(np.sqrt(power(matrix).sum(1 - axis)))


def _shapeliness(amplitude: Array) -> float:
    """The share of a coarse picture's energy that no product of a row and a column explains."""
    for axis, size in enumerate(amplitude.shape):
        amplitude = np.add.reduceat(amplitude, np.arange(0, size, max(size // BLOCKS, 4)), axis)
    energies = np.linalg.svdvals(amplitude.astype(np.float64)) ** 2
    return float(1 - energies[0] / energies.sum())
