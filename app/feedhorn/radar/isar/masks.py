"""Masks of a satellite's parts."""

import numpy as np
import scipy

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.tiles import Window

BACKGROUND, BODY, PANEL = range(3)
NAMES = ("background", "body", "panel")
PALETTE = np.array([(0, 0, 0), (0, 200, 80), (230, 40, 40)], np.uint8)
MAX_SPECK, MAX_HOLE = 0.004, 0.03  # smaller pieces and gaps are removed, as shares of the target's area
MIN_PIECE = 2e-4  # a piece below this share of the image's area is a speck too
ALL_NEIGHBOURS = np.ones((3, 3), bool)


def bounds(mask: Labels) -> Window | None:
    """Return the bounding box of everything but the background, or None for an empty mask."""
    rows, columns = (np.flatnonzero(mask.any(axis)) for axis in (1, 0))
    return (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)) if rows.size else None


def clean(mask: Labels) -> None:
    """Remove specks and fill small holes, in place."""
    if not (window := bounds(mask)):
        return
    target = mask[window]
    area = np.count_nonzero(target)
    for part in (BODY, PANEL):
        pieces, _ = scipy.ndimage.label(target == part, ALL_NEIGHBOURS)
        if (specks := _smaller_than(pieces, max(MAX_SPECK * area, MIN_PIECE * mask.size))).size:
            target[np.isin(pieces, specks)] = BACKGROUND
    gaps, _ = scipy.ndimage.label(target == BACKGROUND)
    holes = np.setdiff1d(
        _smaller_than(gaps, MAX_HOLE * area), np.concatenate([gaps[0], gaps[-1], gaps[:, 0], gaps[:, -1]])
    )
    boxes = scipy.ndimage.find_objects(gaps) if holes.size else []
    for hole in holes:
        around = tuple(slice(span.start - 1, span.stop + 1) for span in boxes[hole - 1])
        commonest_part = 1 + np.bincount(target[around].ravel())[1:].argmax()
        target[around][gaps[around] == hole] = commonest_part


def _smaller_than(pieces: Array, limit: float) -> Array:
    """Return the labels of the connected components that have fewer than `limit` pixels."""
    return 1 + np.flatnonzero(np.bincount(pieces.ravel())[1:] < limit)
