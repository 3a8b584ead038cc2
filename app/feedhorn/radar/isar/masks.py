"""Masks of a satellite's parts."""

import numpy as np
import scipy

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.tiles import Window

BACKGROUND, BODY, PANEL = range(3)
NAMES = ("background", "body", "panel")
PALETTE = np.array([(0, 0, 0), (0, 200, 80), (230, 40, 40)], np.uint8)
SPECK, HOLE = 0.004, 0.03  # of the target's area
LEAST = 2e-4  # of the image's area
ALL_NEIGHBOURS = np.ones((3, 3), bool)


def bounds(mask: Labels) -> Window | None:
    """Of all that is not background."""
    rows, columns = (np.flatnonzero(mask.any(axis)) for axis in (1, 0))
    return (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)) if rows.size else None


def clean(mask: Labels) -> None:
    """Removes specks and fills small holes, in place."""
    if not (window := bounds(mask)):
        return
    target = mask[window]
    area = np.count_nonzero(target)
    for part in (BODY, PANEL):
        pieces, _ = scipy.ndimage.label(target == part, ALL_NEIGHBOURS)
        if (specks := _smaller(pieces, max(SPECK * area, LEAST * mask.size))).size:
            target[np.isin(pieces, specks)] = BACKGROUND
    gaps, _ = scipy.ndimage.label(target == BACKGROUND)
    holes = np.setdiff1d(_smaller(gaps, HOLE * area), np.concatenate([gaps[0], gaps[-1], gaps[:, 0], gaps[:, -1]]))
    places = scipy.ndimage.find_objects(gaps) if holes.size else []
    for hole in holes:
        around = tuple(slice(span.start - 1, span.stop + 1) for span in places[hole - 1])
        target[around][gaps[around] == hole] = 1 + np.bincount(target[around].ravel())[1:].argmax()


def _smaller(pieces: Array, limit: float) -> Array:
    return 1 + np.flatnonzero(np.bincount(pieces.ravel())[1:] < limit)
