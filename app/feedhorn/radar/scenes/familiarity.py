"""Whether pixels resemble a model's training data: they lie in one of a few balls around it, in feature space."""

from collections.abc import Iterable

import numpy as np
import scipy

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.scenes.features import COHERENCE_GAIN, POWER_RANGE
from feedhorn.radar.scenes.polarimetry import Polarimetry

WINDOW = 7
FAMILIAR = 0.5
POINTS_AT_ONCE = 2048
MAX_BALLS, PER_CLASS, PIXELS_PER_BALL = 128, 24, 40
KEPT = 0.95  # of a ball's training pixels
WIDEST = 1.5  # times the median radius: a ball of stray border pixels would hold any cover
LEAST_RADIUS = 0.404  # 1.8 dB in each power; a few labels show less than their class's spread


def signatures(means: Floats, polarimetry: Polarimetry) -> Floats:
    """(pixels, planes) log powers and coherences of (planes, pixels) boxcar means."""
    least = polarimetry.span(means) / POWER_RANGE
    powers = {index: np.maximum(means[index], least) for index in polarimetry.diagonal}
    columns = [np.log(power) for power in powers.values()]
    for real, row, column in polarimetry.off_diagonal:
        coherence = means[real : real + 2] / np.sqrt(powers[row]) / np.sqrt(powers[column])
        columns += list(COHERENCE_GAIN * coherence.clip(-1, 1))
    return np.stack(columns, axis=1)


def enclose(classes: Iterable[Floats], polarimetry: Polarimetry) -> Array:
    """For each ball its centre and then its radius, by k-means on each class's (planes, pixels) means."""
    groups, balls = [signatures(means, polarimetry) for means in classes], []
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
    least = LEAST_RADIUS * np.sqrt(len(polarimetry.diagonal))
    found[:, -1] = np.maximum(np.minimum(found[:, -1], WIDEST * np.median(found[:, -1])), least)
    return found.round(2)


def familiarity(means: Floats, polarimetry: Polarimetry, balls: Array) -> Floats:
    """For (planes, pixels) means: 1 at the centre of a ball, `FAMILIAR` on its surface, and towards 0 far from all."""
    points = signatures(means, polarimetry)
    centres, radii = balls[:, :-1].astype(np.float32), balls[:, -1:].astype(np.float32)
    nearest = np.empty(len(points), np.float32)
    for start in range(0, len(points), POINTS_AT_ONCE):
        own = points[start : start + POINTS_AT_ONCE].T
        squares = (centres * centres).sum(axis=1, keepdims=True) - 2 * centres @ own + (own * own).sum(axis=0)
        nearest[start : start + POINTS_AT_ONCE] = (squares / (radii * radii)).min(axis=0)
    return np.asarray(np.float32(FAMILIAR) ** nearest.clip(0, 100))
