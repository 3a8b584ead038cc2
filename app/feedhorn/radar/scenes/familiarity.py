"""Measures how much pixels resemble a model's training data, which is a form of novelty detection.

Each class's training pixels are clustered by k-means in feature space. Each cluster is stored as a ball: a centre, and
a radius that holds most of its pixels. A pixel is familiar if it lies inside any ball.
"""

from collections.abc import Iterable

import numpy as np
import scipy

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.features import COHERENCE_GAIN, POWER_RANGE
from feedhorn.radar.scenes.polarimetry import Polarimetry

WINDOW = 7
FAMILIAR = 0.5  # the familiarity on a ball's surface
FARTHEST = 100  # squared distance in radii, beyond which familiarity is as good as zero
MAX_BALLS, PER_CLASS, PIXELS_PER_BALL = 128, 24, 40
KEPT = 0.95  # the share of its training pixels that a ball holds
WIDEST = 1.5  # the largest radius, in median radii, since a ball of stray border pixels would hold any cover
LEAST_RADIUS = 0.404  # 1.8 dB in each power, since a few labels understate their class's spread


def signatures(means: Floats, polarimetry: Polarimetry) -> Floats:
    """Return the (pixels, planes) log powers and coherences of (planes, pixels) boxcar means."""
    least = polarimetry.span(means) / POWER_RANGE
    powers = {index: np.maximum(means[index], least) for index in polarimetry.diagonal}
    columns = [np.log(power) for power in powers.values()]
    for real, row, column in polarimetry.off_diagonal:
        coherence = means[real : real + 2] / np.sqrt(powers[row]) / np.sqrt(powers[column])
        columns += list(COHERENCE_GAIN * coherence.clip(-1, 1))
    return np.stack(columns).T


def enclose(classes: Iterable[Floats], polarimetry: Polarimetry) -> Array:
    """Fit balls to each class's (planes, pixels) means. Each row of the result is a centre and then a radius."""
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
    """Score (planes, pixels) means: 1 at a ball's centre, `FAMILIAR` on its surface, and near 0 far from all."""
    points = np.ascontiguousarray(signatures(means, polarimetry).T, np.float32)
    return np.asarray(np.float32(FAMILIAR) ** _least_distances(points, balls.astype(np.float32)))


@kernel
def _least_distances(points: Floats, balls: Floats) -> Floats:
    """Return each of (features, pixels) points' smallest squared distance to a ball's centre, in radii."""
    least = np.full(points.shape[1], FARTHEST, np.float32)
    for start in range(0, len(least), 1024):  # a stretch that stays in the cache for all balls
        own = least[start : start + 1024]
        squares = np.empty_like(own)
        for ball in balls:
            squared_distances(points, start, ball, squares)
            scale = np.float32(1) / (ball[-1] * ball[-1])
            for i in range(len(own)):
                own[i] = min(own[i], squares[i] * scale)
    return least


@kernel
def squared_distances(points: Floats, start: int, centre: Floats, out: Floats) -> None:
    """Fill `out` with the squared distances from `centre` of the (features, pixels) points from `start` on."""
    out[:] = 0
    for index in range(len(points)):
        values, middle = points[index, start : start + len(out)], centre[index]
        for i in range(len(out)):
            out[i] += (values[i] - middle) * (values[i] - middle)
