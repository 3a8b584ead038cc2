"""Data augmentation for the perceptron, which imitates how a class may look far from its labels."""

import numpy as np
import scipy
from numpy.random import Generator

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.scenes.pixel_features import from_log_coherences, log_coherences, power_features
from feedhorn.radar.scenes.polarimetry import DIAGONAL, QUAD_POL, Polarimetry

GAIN, DRIFT = 0.7, 0.25  # the changes to overall brightness and to each feature, relative to a class's margin
TILT_RADIANS = 0.25  # the standard deviation of the orientation of built-up ground
TILT_LOSS_DB = 12  # the power that a double bounce loses for each radian of orientation


def vary(rows: Floats, targets: Array, centres: Floats, polarimetry: Polarimetry, rng: Generator) -> None:
    """Augment rows of `pixel_features` in place, given each one's class index and the classes' mean features.

    A class varies in proportion to its margin, so that similar crops stay apart while the sea may be far brighter or
    darker than its labels. Most changes are small and a few are large, which teaches the model to give unfamiliar
    ground the nearest class.
    """
    if polarimetry == QUAD_POL:
        is_built_up = _is_double_bounce(centres)[targets]
        rows[is_built_up] = _tilted(rows[is_built_up], rng)
    sizes = _margins(centres)[targets, None] * rng.standard_exponential((len(rows), 1), np.float32)
    rows += DRIFT * sizes * rng.standard_normal(rows.shape, np.float32)
    rows[:, power_features(polarimetry)] += GAIN * sizes * rng.standard_normal(sizes.shape, np.float32)


def _margins(centres: Floats) -> Floats:
    """Return each class's root mean square difference in features from the nearest other class."""
    distances = np.sort(scipy.spatial.distance.cdist(centres, centres), axis=1)
    return np.asarray(distances[:, min(1, len(centres) - 1)] / np.sqrt(centres.shape[1]), np.float32)


def _is_double_bounce(centres: Floats) -> Array:
    surface, double, volume = np.exp(centres[:, DIAGONAL].T)
    return np.asarray(double > np.maximum(surface, 2 * volume))


def _tilted(rows: Floats, rng: Generator) -> Floats:
    """Rotate built-up ground as if its streets ran another way, which also weakens its double bounce."""
    tilts = rng.normal(0, TILT_RADIANS, len(rows))
    cos, sin, gains = np.cos(2 * tilts), np.sin(2 * tilts), 10 ** (-TILT_LOSS_DB * abs(tilts) / 10)
    t11, t12_real, t12_imag, t13_real, t13_imag, t22, t23_real, t23_imag, t33 = from_log_coherences(rows.T, QUAD_POL)
    planes = [
        t11,
        cos * t12_real + sin * t13_real,
        cos * t12_imag + sin * t13_imag,
        cos * t13_real - sin * t12_real,
        cos * t13_imag - sin * t12_imag,
        cos**2 * t22 + sin**2 * t33 + 2 * cos * sin * t23_real,
        cos * sin * (t33 - t22) + (cos**2 - sin**2) * t23_real,
        t23_imag,
        sin**2 * t22 + cos**2 * t33 - 2 * cos * sin * t23_real,
    ]
    return log_coherences(np.asarray(gains * planes, np.float32), QUAD_POL).T
