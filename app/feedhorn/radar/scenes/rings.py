"""Weighted means over a ring of eight neighbours: the passes of an edge-avoiding a-trous filter.

Successive rings are turned against each other, so that together they favour no direction. Every sum runs in a fixed
order over a fixed set of neighbours, so a tile gives the same bits as the whole scene.

The loops go down an image a row at a time. They hold the rows that a ring spans in a circular buffer, with a margin of
zeros around each row, so they can write over their input and the borders need no special case. Indices into a buffer
are unsigned, because only then do the loops run on vectors.
"""

from functools import cache

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import fusing_kernel

NEIGHBOURS, HALF = 8, 4
# For each reach in rows or columns, the steps whose mirror images make up the ring.
STEPS = {
    1: ((0, 1), (1, 1)),
    2: ((1, 2),),
    3: ((0, 3), (2, 2)),
    4: ((0, 4), (3, 3)),
    7: ((3, 7),),
    14: ((0, 14), (10, 10)),
}


def guided_mean(
    values: Floats, valid: Floats, reach: int, guide: Floats, strictness: Floats, tolerance: float, out: Floats
) -> None:
    """Average (channels, H, W) values with the neighbours that are alike in a (features, H, W) guide.

    A neighbour weighs 1 / (1 + d^2)^2, where d is its squared distance in the guide, times the pixel's `strictness`,
    over `tolerance`. `valid` is 1 for data and 0 for nodata, which weighs nothing and comes out as zero. `out` may be
    `values` or `guide`.
    """
    _average(values, valid[None], _ring(reach), guide, strictness, np.float32(1 / tolerance), np.float32(1), out)


def plain_mean(values: Floats, valid: Floats, reach: int, own_weight: float = 1.0) -> Floats:
    """Average (channels, H, W) values with every neighbour that has data."""
    means = np.empty(values.shape, np.float32)
    _average(values, valid[None], _ring(reach), values[:0], valid, np.float32(0), np.float32(own_weight), means)
    return means


def roughness(features: Floats, valid: Floats, reach: int) -> Floats:
    """Return each pixel's mean squared distance from its neighbours that have data, as (H, W)."""
    distances = np.zeros(valid.shape, np.float32)
    _mean_distances(features, valid[None], _ring(reach), distances)
    return distances


@cache
def _ring(reach: int) -> Array:
    """Return the steps down and right to the neighbours, sorted, so that the last half mirrors the first."""
    steps = [step[::order] for step in STEPS[reach] for order in (1, -1)]
    return np.array(sorted({(a * down, b * right) for down, right in steps for a in (1, -1) for b in (1, -1)}))


@fusing_kernel
def _average(
    values: Floats,
    valid: Floats,
    ring: Array,
    guide: Floats,
    strictness: Floats,
    scale: np.float32,
    own_weight: np.float32,
    out: Floats,
) -> None:
    height, width, reach, one = valid.shape[1], np.uint64(valid.shape[2]), ring[-1, 0], np.float32(1)
    value_rows, guide_rows = _buffer(len(values), width, reach), _buffer(len(guide), width, reach)
    valid_rows, distances = _buffer(len(valid), width, reach), _buffer(len(ring) // 2, width, reach)
    weights, norm = np.zeros((NEIGHBOURS, valid.shape[2]), np.float32), np.zeros(valid.shape[2], np.float32)
    for y in range(-reach, height):
        _push(values, y + reach, reach, value_rows)
        _push(guide, y + reach, reach, guide_rows)
        _push(valid, y + reach, reach, valid_rows)
        if y < 0:
            continue
        here, starts = _start(y, width, reach), _neighbour_starts(y, width, ring)
        _measure(guide_rows, here, starts, width, distances)
        for x in range(width):
            norm[x] = own_weight
        for k in range(NEIGHBOURS):
            there = starts[k]
            pair, start = _stored_distance(k, here, there)
            for x in range(width):
                distance = distances[pair, start + x] * strictness[y, x] * scale
                damping = one + distance * distance
                weight = valid_rows[0, there + x] / (damping * damping)
                weights[k, x] = weight
                norm[x] += weight
        for x in range(width):
            norm[x] = valid[0, y, x] / norm[x]
        for channel in range(len(values)):
            for x in range(width):
                total = own_weight * value_rows[channel, here + x]
                for k in range(NEIGHBOURS):
                    total += weights[k, x] * value_rows[channel, starts[k] + x]
                out[channel, y, x] = total * norm[x]


@fusing_kernel
def _mean_distances(features: Floats, valid: Floats, ring: Array, out: Floats) -> None:
    height, width, reach = valid.shape[1], np.uint64(valid.shape[2]), ring[-1, 0]
    feature_rows, valid_rows = _buffer(len(features), width, reach), _buffer(len(valid), width, reach)
    distances, count = _buffer(len(ring) // 2, width, reach), np.zeros(valid.shape[2], np.float32)
    for y in range(-reach, height):
        _push(features, y + reach, reach, feature_rows)
        _push(valid, y + reach, reach, valid_rows)
        if y < 0:
            continue
        here, starts = _start(y, width, reach), _neighbour_starts(y, width, ring)
        _measure(feature_rows, here, starts, width, distances)
        for x in range(width):
            count[x] = 0
        for k in range(NEIGHBOURS):
            there = starts[k]
            pair, start = _stored_distance(k, here, there)
            for x in range(width):
                out[y, x] += distances[pair, start + x] * valid_rows[0, there + x]
                count[x] += valid_rows[0, there + x]
        for x in range(width):
            out[y, x] /= max(count[x], np.float32(1))


@fusing_kernel
def _measure(rows: Floats, here: np.uint64, starts: tuple[np.uint64, ...], width: np.uint64, out: Floats) -> None:
    """Store a row's squared distances from the last half of its neighbours, none of which lies above it."""
    for pair in range(HALF):
        there = starts[HALF + pair]
        for x in range(width):
            out[pair, here + x] = 0
        for feature in range(len(rows)):
            for x in range(width):
                difference = rows[feature, here + x] - rows[feature, there + x]
                out[pair, here + x] += difference * difference


@fusing_kernel
def _stored_distance(k: int, here: np.uint64, there: np.uint64) -> tuple[int, np.uint64]:
    """Say where `_measure` put the distances from neighbour `k`. The first half were measured from the other end."""
    return (k - HALF, here) if k >= HALF else (HALF - 1 - k, there)


@fusing_kernel
def _buffer(channels: int, width: np.uint64, reach: int) -> Floats:
    return np.zeros((channels, (2 * reach + 1) * (np.int64(width) + 2 * reach)), np.float32)


@fusing_kernel
def _push(image: Floats, y: int, reach: int, rows: Floats) -> None:
    """Copy an image's row into a buffer. Below the image, a row is zeros."""
    width = np.uint64(image.shape[2])
    start = _start(y, width, reach)
    for channel in range(len(image)):
        for x in range(width):
            rows[channel, start + x] = image[channel, y, x] if y < image.shape[1] else np.float32(0)


@fusing_kernel
def _start(y: int, width: np.uint64, reach: int) -> np.uint64:
    """Return the index in a buffer of row `y`'s first pixel."""
    return np.uint64(y % (2 * reach + 1) * (np.int64(width) + 2 * reach) + reach)


@fusing_kernel
def _neighbour_starts(y: int, width: np.uint64, ring: Array) -> tuple[np.uint64, ...]:
    """Return the indices of the neighbours of a row's first pixel.

    They are a tuple, since a loop over one is unrolled and its sum stays in a register.
    """
    at = np.zeros(NEIGHBOURS, np.uint64)
    for k in range(NEIGHBOURS):
        at[k] = np.int64(_start(y + ring[k, 0], width, ring[-1, 0])) + ring[k, 1]
    return at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]
