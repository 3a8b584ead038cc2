"""Measures how targets lie in a set of chips, which decides the square that a network sees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.chips.target import has_shadow_above, locate, ranked

MIN_SIDE, MAX_SIDE = 32, 512
SHADOW_SIDE = 64  # the smallest square that holds a target and the start of its shadow
SHADOW_SHARE = 0.7  # nearly all vehicles on open ground show a shadow, and about a tenth of other chips seem to
BRIGHT = 0.9  # a smoothed logit of ranks that speckle seldom reaches
MARGIN = 1.2  # how much larger than a target with a shadow its square is


@dataclass(frozen=True)
class Layout:
    """Whether the targets cast shadows, and for each class the side of a square that holds 75% of its targets."""

    shadows: bool
    spans: dict[str, float]

    @classmethod
    def of(cls, classes: dict[str, Sequence[Floats]], shadows: bool | None = None) -> Self:
        """Measure a sample of each class's chips. `shadows` says whether targets cast shadows, if that is known."""
        if shadows is None:
            shadows = bool(np.mean([_has_shadow(chip) for chips in classes.values() for chip in chips]) > SHADOW_SHARE)
        span = _body_span if shadows else _span_from_middle
        return cls(shadows, {name: np.quantile([*map(span, chips)], 0.75) for name, chips in classes.items()})

    @property
    def side(self) -> int:
        """The smallest multiple of 16 that holds the targets of every class."""
        side = 16 * math.ceil((MARGIN if self.shadows else 1) * max(self.spans.values()) / 16)
        return min(max(side, SHADOW_SIDE if self.shadows else MIN_SIDE), MAX_SIDE)

    def cut_by(self, side: int) -> list[str]:
        """Return the classes whose targets are too large for a square of this side."""
        return [name for name, span in self.spans.items() if span > side]


def _has_shadow(chip: Floats) -> bool:
    """Return whether there is a shadow above the target, or clearly on another side."""
    side = max(SHADOW_SIDE, round(MARGIN * _body_span(chip)))
    return has_shadow_above(chip, side) or locate(chip, side)[2] > 0


def _body_span(chip: Floats) -> float:
    """Return the larger of the height and the width of the largest bright patch."""
    return float(np.ptp(_bright_pixels(chip, least_share=1), axis=0).max())


def _span_from_middle(chip: Floats) -> float:
    """Return the side of the central square that holds 90% of the pixels of the chip's large bright patches."""
    offsets = np.abs(_bright_pixels(chip, least_share=0.2) - np.divide(chip.shape, 2))
    return 2 * float(np.quantile(offsets.max(axis=1), 0.9))


def _bright_pixels(chip: Floats, least_share: float) -> Array:
    """Return the pixels of the bright patches with at least this share of the largest one's area.

    If there is no bright patch, all pixels are returned.
    """
    patches, _ = ndimage.label(ndimage.gaussian_filter(ranked(chip), 2) > BRIGHT)
    areas = np.bincount(patches.ravel())
    areas[0] = 0
    return np.argwhere(areas[patches] >= least_share * areas.max())
