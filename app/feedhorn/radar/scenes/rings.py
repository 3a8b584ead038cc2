"""Weighted means over a ring of eight neighbours: the passes of an edge-avoiding a-trous filter.

Successive rings are turned against each other, so that together they favour no direction. Every sum runs in a fixed
order over a fixed set of neighbours, so a tile gives the same bits as the whole scene.
"""

from functools import cache

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import kernel

# For each reach in rows or columns, the steps whose mirror images make up the ring.
STEPS = {
    1: ((0, 1), (1, 1)),
    2: ((1, 2),),
    3: ((0, 3), (2, 2)),
    4: ((0, 4), (3, 3)),
    7: ((3, 7),),
    14: ((0, 14), (10, 10)),
}


def guided_mean(values: Floats, valid: Floats, reach: int, guide: Floats, strictness: Floats) -> Floats:
    """Average (channels, H, W) values with the neighbours that are alike in a (features, H, W) guide.

    A neighbour weighs 1 / (1 + d^2)^2, where d is its squared distance in the guide times the pixel's `strictness`.
    `valid` is 1 for data and 0 for nodata, which weighs nothing and comes out as zero.
    """
    means = np.empty(values.shape, np.float32)
    _average(values, valid, _ring(reach), guide, strictness, np.float32(1), means)
    return means


def plain_mean(values: Floats, valid: Floats, reach: int, own_weight: float = 1.0) -> Floats:
    """Average (channels, H, W) values with every neighbour that has data."""
    means = np.empty(values.shape, np.float32)
    _average(values, valid, _ring(reach), values[:0], valid, np.float32(own_weight), means)
    return means


def roughness(features: Floats, valid: Floats, reach: int) -> Floats:
    """(H, W): each pixel's mean squared distance from its neighbours that have data."""
    distances = np.zeros(valid.shape, np.float32)
    _mean_distances(features, valid, _ring(reach), distances)
    return distances


@cache
def _ring(reach: int) -> Array:
    steps = [step[::order] for step in STEPS[reach] for order in (1, -1)]
    return np.array(sorted({(a * down, b * right) for down, right in steps for a in (1, -1) for b in (1, -1)}))


@kernel
def _overlap(right: int, width: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Where a row and its shifted neighbour start to overlap, and the length. Unsigned indices run on vectors."""
    return np.uint64(max(-right, 0)), np.uint64(max(right, 0)), np.uint64(max(width - abs(right), 0))


@kernel
def _distances(features: Floats, y: int, down: int, right: int, out: Floats) -> None:
    here, there, length = _overlap(right, len(out))
    out[:] = 0
    for index in range(len(features)):
        for x in range(length):
            difference = features[index, y, here + x] - features[index, y + down, there + x]
            out[here + x] += difference * difference


@kernel
def _mean_distances(features: Floats, valid: Floats, ring: Array, out: Floats) -> None:
    height, width = valid.shape
    distances, count = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(height):
        count[:] = 0
        for down, right in ring:
            if 0 <= y + down < height:
                _distances(features, y, down, right, distances)
                here, there, length = _overlap(right, width)
                for x in range(length):
                    out[y, here + x] += distances[here + x] * valid[y + down, there + x]
                    count[here + x] += valid[y + down, there + x]
        for x in range(width):
            out[y, x] /= max(count[x], np.float32(1))


@kernel
def _average(
    values: Floats, valid: Floats, ring: Array, guide: Floats, strictness: Floats, own_weight: np.float32, out: Floats
) -> None:
    height, width = valid.shape
    weights, total, one = np.empty(width, np.float32), np.empty(width, np.float32), np.float32(1)
    for y in range(height):
        total[:] = own_weight
        for channel in range(len(values)):
            for x in range(width):
                out[channel, y, x] = own_weight * values[channel, y, x]
        for down, right in ring:
            if not 0 <= y + down < height:
                continue
            _distances(guide, y, down, right, weights)
            here, there, length = _overlap(right, width)
            for x in range(length):
                distance = weights[here + x] * strictness[y, here + x]
                damping = one + distance * distance
                weight = valid[y + down, there + x] / (damping * damping)
                weights[here + x] = weight
                total[here + x] += weight
            for channel in range(len(values)):
                for x in range(length):
                    out[channel, y, here + x] += weights[here + x] * values[channel, y + down, there + x]
        for x in range(width):
            total[x] = valid[y, x] / total[x]
        for channel in range(len(values)):
            for x in range(width):
                out[channel, y, x] *= total[x]
