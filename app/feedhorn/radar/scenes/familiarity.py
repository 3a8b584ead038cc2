"""Whether pixels resemble a model's training data: they lie in one of a few balls around it, in feature space."""

from collections.abc import Iterable

import numpy as np
import scipy

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.scenes.features import COHERENCE_GAIN, POWER_RANGE
from feedhorn.radar.scenes.polarimetry import span

WINDOW = 7
MAX_BALLS, PER_CLASS, PIXELS_PER_BALL = 128, 24, 40
KEPT = 0.95  # of a ball's training pixels
WIDEST = 1.5  # times the median radius: a ball of stray border pixels would hold any cover
LEAST_RADIUS = 0.7  # 1.8 dB in all three powers; a few labels show less than their class's spread


def signatures(means: Floats) -> Floats:
    """(pixels, 9) log powers and coherences of (9, pixels) boxcar means."""
    powers = np.maximum(means[[0, 5, 8]], span(means) / POWER_RANGE)
    amplitudes = np.sqrt(powers)
    coherences = means[[1, 2, 3, 4, 6, 7]] / amplitudes[[0, 0, 0, 0, 1, 1]] / amplitudes[[1, 1, 2, 2, 2, 2]]
    return np.vstack([np.log(powers), COHERENCE_GAIN * coherences.clip(-1, 1)]).T


def enclose(classes: Iterable[Floats]) -> Array:
    """(balls, 10) centres and radii, by k-means on each class's (9, pixels) means."""
    groups, balls = [signatures(means) for means in classes], []
    for points in groups:
        count = max(min(len(points) // PIXELS_PER_BALL, PER_CLASS, MAX_BALLS // len(groups)), 1)
        centres = points[np.linspace(0, len(points) - 1, count).astype(int)]
        for _ in range(8):
            nearest = scipy.spatial.distance.cdist(points, centres).argmin(axis=1)
            members = [points[nearest == index] for index in np.unique(nearest)]
            centres = np.array([own.mean(axis=0) for own in members])
        for centre, own in zip(centres, members, strict=True):
            balls.append([*centre, np.quantile(scipy.spatial.distance.cdist(own, centre[None]), KEPT)])
    found = np.array(balls, float)
    found[:, 9] = np.maximum(np.minimum(found[:, 9], WIDEST * np.median(found[:, 9])), LEAST_RADIUS)
    return found.round(2)


def is_familiar(means: Floats, balls: Array) -> Array:
    return np.asarray((scipy.spatial.distance.cdist(signatures(means), balls[:, :9]) <= balls[:, 9]).any(axis=1))
