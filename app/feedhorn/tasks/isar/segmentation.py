"""A mask of a satellite's parts, with how sure the model is of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from PIL import Image

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Shape, Window
from feedhorn.radar.isar.masks import BODY, NAMES, PANEL
from feedhorn.radar.labelling import enlarged, softmax

DECIMALS = 3


@dataclass(frozen=True)
class Segmentation:
    mask: Labels
    window: Window  # the part of the image that the scores cover
    scores: Floats  # (classes, rows, columns), at the network's resolution
    novelty: float = -np.inf  # the logit of the probability that the target is not a satellite
    unknown_above: float | None = None  # None for a model that cannot tell

    @property
    def familiar(self) -> bool | None:
        """Whether the target is like the training data. None if there is no target, or the model cannot tell."""
        if self.unknown_above is None or not self.mask[self.window].any():
            return None
        return self.novelty <= self.unknown_above

    @cached_property
    def confidence(self) -> dict[str, float | None]:
        """The confidence of each class, or None for a class that the mask lacks."""
        labels = nearest(self.mask[self.window], self.grid)
        regions = {part: labels == part for part in (BODY, PANEL)}
        return {NAMES[part]: self.confidence_in(at, part) if at.any() else None for part, at in regions.items()}

    @property
    def grid(self) -> Shape:
        """The shape of the grid over `window` on which confidence is measured."""
        return self._probabilities.shape[1], self._probabilities.shape[2]

    def confidence_in(self, region: Array, part: int) -> float:
        """Return a class's mean probability in a region of the grid, times the probability of a satellite."""
        found = self._probabilities[part][region]
        return round(float(found.sum() / max(found.size, 1) * scipy.special.expit(-self.novelty)), DECIMALS)

    @cached_property
    def _probabilities(self) -> Floats:
        return enlarged(softmax(self.scores.copy()), 2)


def nearest(labels: Labels, shape: Shape) -> Labels:
    if labels.shape == shape:
        return labels
    return np.array(Image.fromarray(labels).resize(shape[::-1], Image.Resampling.NEAREST))
