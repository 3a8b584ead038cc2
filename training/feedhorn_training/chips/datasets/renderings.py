"""Augmentation by what happens to a chip on its way to a file: noise, clipping, stretching, 8 bits, JPEG, cropping."""

import numpy as np
import simplejpeg
from numpy.random import Generator

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.chips.windows import central
from feedhorn_training.chips.simulator import speckle


def rendered(chip: Floats, rng: Generator, side: int, noise_share: float) -> Floats:
    """Render a square chip, given in units of its clutter's median, in a random way.

    The noise level is set by the power in the middle square of `side` pixels.
    """
    if rng.random() < 0.3:
        chip = np.minimum(chip, rng.uniform(6, 20))
    if rng.random() < noise_share:
        snr_db = -2 + 17 * rng.random() ** 2
        power = float(np.mean(central(chip, side) ** 2)) * 10 ** (-snr_db / 10)
        chip = np.abs(chip + power**0.5 * speckle(rng, len(chip), 1.0 if rng.random() < 0.8 else 1.5))
    if rng.random() < 0.7:
        chip = _eight_bits(_stretched(chip, rng), rng)
    return np.ascontiguousarray(chip, np.float32)


def cropped(chip: Floats, rng: Generator, side: int) -> Floats:
    """Cut a square chip to about the network's `side` or less, and sometimes pad it again with black."""
    top, bottom, left, right = (len(chip) - rng.integers(5 * side // 8, 9 * side // 8, 4)) // 2
    chip = chip[top : len(chip) - bottom, left : len(chip) - right]
    return np.pad(chip, ((top, bottom), (left, right))) if rng.random() < 0.3 else chip


def _stretched(chip: Floats, rng: Generator) -> Array:
    """Apply a random contrast stretch to 0..1. The features see only ranks, so what matters is which values merge."""
    ordered = np.sort(chip[::2, ::2], axis=None)
    if rng.random() < 0.06:  # histogram equalisation
        return np.asarray(np.interp(chip, ordered[::25], np.linspace(0, 1, len(ordered[::25]))))
    top = chip.max() if rng.random() < 0.45 else ordered[int(len(ordered) * (1 - 10 ** rng.uniform(-2.7, -1.1)))]
    bottom = ordered[int(len(ordered) * 0.6 * rng.random() ** 2)] if rng.random() < 0.1 else 0
    linear = np.clip((chip - bottom) / max(top - bottom, 1e-9), 0, 1)
    return np.asarray(linear ** (2 ** rng.uniform(-2, 0.7)) if rng.random() < 0.3 else linear)


def _eight_bits(picture: Array, rng: Generator) -> Array:
    grey = np.ascontiguousarray(picture * 255 + 0.5, np.uint8)
    if rng.random() < 0.25:
        return grey
    jpeg = simplejpeg.encode_jpeg(grey[:, :, None], int(rng.integers(65, 96)), "GRAY")
    return np.asarray(simplejpeg.decode_jpeg(jpeg, "GRAY")[:, :, 0])
