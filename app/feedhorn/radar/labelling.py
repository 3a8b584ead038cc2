"""Turns a network's coarse class scores into a label for each pixel."""

import numpy as np

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Window
from feedhorn.radar.kernels import kernel


def best_classes(scores: Floats, stride: int, window: Window, class_ids: Labels) -> Labels:
    """Enlarge (classes, h, w) scores bilinearly by `stride`, and return the best class at each pixel of `window`."""
    rows, columns = window
    labels = np.empty((rows.stop - rows.start, scores.shape[2] * stride), np.uint8)
    _enlarge_and_choose(scores, stride, rows.start, class_ids, labels)
    return labels[:, columns]


@kernel
def _enlarge_and_choose(scores: Floats, stride: int, top: int, class_ids: Labels, labels: Labels) -> None:
    """Fill `labels` a row at a time, so that the enlarged scores never exist in memory."""
    classes, height, width = scores.shape
    padded_row = np.empty(width + 2, np.float32)
    blended = padded_row[1:-1]
    best = np.empty((stride, width), np.float32)
    winner = np.empty((stride, width), np.int32)
    for y in range(labels.shape[0]):
        position = max((top + y + 0.5) / stride - 0.5, 0.0)
        upper = int(position)
        down = np.float32(position - upper)
        best[:] = -np.inf
        winner[:] = class_ids[0]
        for index in range(classes):
            above, below = scores[index, upper], scores[index, min(upper + 1, height - 1)]
            for x in range(width):
                blended[x] = above[x] + down * (below[x] - above[x])
            padded_row[0], padded_row[-1] = blended[0], blended[-1]
            for phase in range(stride):
                shift = (phase + 0.5) / stride + 0.5
                _keep_best(padded_row[int(shift) :], shift % 1, np.int32(class_ids[index]), best[phase], winner[phase])
        for phase in range(stride):
            for x in range(width):
                labels[y, x * stride + phase] = winner[phase, x]


@kernel
def _keep_best(row: Floats, fraction: float, class_id: np.int32, best: Floats, winner: Array) -> None:
    right = np.float32(fraction)
    for x in range(len(best)):
        score = row[x] + right * (row[x + 1] - row[x])
        winner[x] = class_id if score > best[x] else winner[x]
        best[x] = max(score, best[x])


def softmax(scores: Floats) -> Floats:
    """Turn scores into probabilities along the first axis, in place."""
    scores -= scores.max(axis=0)
    np.exp(np.maximum(scores, -60, out=scores), out=scores)  # anything lower would be denormal, which is slow
    scores /= scores.sum(axis=0)
    return scores


def enlarged(scores: Floats, stride: int) -> Floats:
    """Enlarge (classes, h, w) scores by `stride`, with the same interpolation as `best_classes`."""
    if stride == 1:
        return scores
    for axis in (1, 2):
        size = scores.shape[axis]
        positions = ((np.arange(size * stride, dtype=np.float32) + 0.5) / stride - 0.5).clip(0, size - 1)
        before = positions.astype(np.intp)
        low, high = scores.take(before, axis), scores.take(np.minimum(before + 1, size - 1), axis)
        high -= low
        high *= (positions % 1)[:, None] if axis == 1 else positions % 1
        scores = np.add(low, high, out=low)
    return scores
