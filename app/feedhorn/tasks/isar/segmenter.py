"""From an image of any size to its mask."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Shape, Window
from feedhorn.errors import BadBundle
from feedhorn.radar.isar.features import TwoScales, resized
from feedhorn.radar.isar.masks import NAMES, bounds, clean
from feedhorn.radar.labelling import best_classes
from feedhorn.runtime.engine import Model, per_model
from feedhorn.tasks.preprocessing import load_features

CLOSE_UP = 2  # a second look covers this many times the target's extent
WORTH_A_LOOK = 0.7  # if that is no more than this share of the image's


@dataclass(frozen=True)
class Segmenter:
    """`network` takes (images, 2, side, side) to a score for each class at a fraction of that size."""

    features: TwoScales
    network: Callable[[Floats], Floats]

    def segment(self, image: Array) -> Labels:
        """Of float32 or uint8 values. A target that is small in a large image gets a second, closer look."""
        mask = self._look(image)
        if window := self._close_up(image, mask):
            mask[:] = 0
            mask[window] = self._look(np.ascontiguousarray(image[window]))
        return mask

    def _look(self, image: Array) -> Labels:
        scores = self.network(self.features(image)[None])[0]
        if len(scores) != len(NAMES):
            raise BadBundle("The network's scores do not fit the classes of a mask.")
        mask = _labels(scores, image.shape)
        clean(mask)
        return mask

    def _close_up(self, image: Array, mask: Labels) -> Window | None:
        shape, side = np.array(image.shape), self.features.side
        if side > WORTH_A_LOOK * shape.max():
            return None
        if found := bounds(mask):
            first, last = np.array([(span.start, span.stop) for span in found]).T
        else:  # it may have been too small to see
            first = last = (np.array(divmod(resized(image, side).argmax(), side)) + 0.5) * shape / side
        size = np.minimum(max(CLOSE_UP * (last - first).max(), side), shape).astype(int)
        top, left = np.clip((first + last - size) // 2, 0, shape - size).astype(int)
        return (slice(top, top + size[0]), slice(left, left + size[1])) if (size < WORTH_A_LOOK * shape).any() else None


@per_model
def segmenter_of(model: Model) -> Segmenter:
    return Segmenter(load_features(model.bundle, [TwoScales]), model.network)


def _labels(scores: Floats, shape: Shape) -> Labels:
    """Enlarged bilinearly by a whole factor, and from there to the nearest pixel."""
    stride = max(-(-min(shape) // scores.shape[1]), 2)
    whole = slice(0, stride * scores.shape[1])
    labels = best_classes(scores, stride, (whole, whole), np.arange(len(NAMES), dtype=np.uint8))
    if labels.shape == shape:
        return labels
    return np.array(Image.fromarray(labels).resize(shape[::-1], Image.Resampling.NEAREST))
