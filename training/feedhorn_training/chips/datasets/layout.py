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
SHADOW_SIDE = 64  # the least square that holds a target and the start of its shadow
SHADOW_SHARE = 0.7  # of vehicles on open ground nearly all show a shadow, and of other chips about a tenth seem to
BRIGHT = 0.9  # a smoothed logit of ranks that speckle seldom reaches
MARGIN = 1.2  # of the square over a target with a shadow


@dataclass(frozen=True)
class Layout:
    """`spans` holds, for each class, the side of the square that three quarters of its targets fit in."""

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
        """The least multiple of 16 that holds the targets of every class."""
        side = 16 * math.ceil((MARGIN if self.shadows else 1) * max(self.spans.values()) / 16)
        return min(max(side, SHADOW_SIDE if self.shadows else MIN_SIDE), MAX_SIDE)

    def cut_by(self, side: int) -> list[str]:
        """The classes whose targets are too large for a square."""
        return [name for name, span in self.spans.items() if span > side]


def _has_shadow(chip: Floats) -> bool:
    """Whether there is a shadow above the target, or clearly on another side."""
    side = max(SHADOW_SIDE, round(MARGIN * _body_span(chip)))
    return has_shadow_above(chip, side) or locate(chip, side)[2] > 0


def _body_span(chip: Floats) -> float:
    """The height or the width of the largest bright patch."""
    return float(np.ptp(_bright_pixels(chip, least_share=1), axis=0).max())


def _span_from_middle(chip: Floats) -> float:
    """The side of the square around the chip's middle that holds nine tenths of its large bright patches."""
    offsets = np.abs(_bright_pixels(chip, least_share=0.2) - np.divide(chip.shape, 2))
    return 2 * float(np.quantile(offsets.max(axis=1), 0.9))


def _bright_pixels(chip: Floats, least_share: float) -> Array:
    """The places in bright patches of at least this share of the largest one's area. Without a patch, all places."""
    patches, _ = ndimage.label(ndimage.gaussian_filter(ranked(chip), 2) > BRIGHT)
    areas = np.bincount(patches.ravel())
    areas[0] = 0
    return np.argwhere(areas[patches] >= least_share * areas.max())
