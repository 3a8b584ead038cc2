"""Segments an ISAR image of any size with a model's preprocessing and network."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Shape, Window
from feedhorn.errors import BadBundle
from feedhorn.radar.isar.features import TwoScales, resized
from feedhorn.radar.isar.masks import NAMES, bounds, clean
from feedhorn.radar.labelling import best_classes
from feedhorn.runtime.engine import Model, per_model
from feedhorn.tasks.isar.segmentation import Segmentation, nearest
from feedhorn.tasks.preprocessing import load_features

CROP_FACTOR = 2  # a crop covers this many times the target's extent
MAX_CROP_SHARE = 0.7  # a crop that covers more of the image's extent than this would gain too little
MAX_MASK_PIXELS = 2**22  # a larger mask is drawn and cleaned at a lower resolution, still far above the network's


@dataclass(frozen=True)
class Segmenter:
    """An ISAR model. Its network maps (images, 2, side, side) to a score for each class, at a lower resolution.

    A further map may follow those. With `unknown_above`, it holds the novelty.
    """

    features: TwoScales
    network: Callable[[Floats], Floats]
    unknown_above: float | None = None

    def segment(self, image: Array) -> Segmentation:
        """Segment a float32 or uint8 image. A target that is small in a large image is segmented again in a crop."""
        whole = self._segment_once(image)
        if not (window := self._crop_window(image, whole.mask)):
            return whole
        crop = self._segment_once(image[window])
        whole.mask[:] = 0
        whole.mask[window] = crop.mask
        return replace(crop, mask=whole.mask, window=window)

    def _segment_once(self, image: Array) -> Segmentation:
        outputs = self.network(self.features(image)[None])[0]
        needed = len(NAMES) if self.unknown_above is None else len(NAMES) + 1
        if not needed <= len(outputs) <= len(NAMES) + 1:
            raise BadBundle("The network's scores do not fit the classes of a mask.")
        scores = outputs[: len(NAMES)]
        novelty = -np.inf if self.unknown_above is None else float(outputs[-1, 0, 0])
        step = math.ceil(math.sqrt(image.size / MAX_MASK_PIXELS))
        mask = _labels(scores, image[::step, ::step].shape)
        clean(mask)
        window = slice(0, image.shape[0]), slice(0, image.shape[1])
        return Segmentation(nearest(mask, image.shape), window, scores, novelty, self.unknown_above)

    def _crop_window(self, image: Array, mask: Labels) -> Window | None:
        """Return a window around the target, or None if that would be most of the image."""
        shape, side = np.array(image.shape), self.features.side
        if side > MAX_CROP_SHARE * shape.max():
            return None
        if found := bounds(mask):
            first, last = np.array([(span.start, span.stop) for span in found]).T
        else:  # the target may have been too small for the network to see
            brightest = np.array(divmod(resized(image, side).argmax(), side))
            first = last = (brightest + 0.5) * shape / side
        size = np.minimum(max(CROP_FACTOR * (last - first).max(), side), shape).astype(int)
        if (size >= MAX_CROP_SHARE * shape).all():
            return None
        top, left = np.clip((first + last - size) // 2, 0, shape - size).astype(int)
        return slice(top, top + size[0]), slice(left, left + size[1])


@per_model
def segmenter_of(model: Model) -> Segmenter:
    return Segmenter(load_features(model.bundle, [TwoScales]), model.network, model.bundle.manifest.unknown_above)


def _labels(scores: Floats, shape: Shape) -> Labels:
    """Pick each pixel's class. Scores are enlarged bilinearly by a whole factor, then labels by nearest neighbour."""
    stride = max(math.ceil(min(shape) / scores.shape[1]), 2)
    whole = slice(0, stride * scores.shape[1])
    labels = best_classes(scores, stride, (whole, whole), np.arange(len(NAMES), dtype=np.uint8))
    return nearest(labels, shape)
