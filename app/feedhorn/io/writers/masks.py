"""Encodes ISAR images and their masks as PNG, at their own size."""

import numpy as np
from PIL import Image

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.strips import by_strips
from feedhorn.io.writers.encoding import png_bytes
from feedhorn.radar.isar.masks import PALETTE

DYNAMIC_RANGE_DB = 40
OPACITY, SHADES = 0.45, 85  # the shades of all three classes fit one palette


def mask_png(mask: Labels) -> bytes:
    """Encode a mask as a palette PNG, whose pixel values are the mask's."""
    return _indexed_png(mask, PALETTE)


def image_png(image: Array) -> bytes:
    return png_bytes(Image.fromarray(grey(image)))


def overlay_png(image: Array, mask: Labels) -> bytes:
    """Encode the image as a PNG, with each part of the mask tinted."""
    shades = np.linspace(0, 255, SHADES)[:, None]
    tints = [np.repeat(shades, 3, 1), *(shades * (1 - OPACITY) + OPACITY * colour for colour in PALETTE[1:])]
    return _indexed_png(mask * SHADES + np.minimum(grey(image) // 3, SHADES - 1), np.vstack(tints).astype(np.uint8))


def grey(image: Array) -> Labels:
    """Convert to 8-bit grey levels, on a decibel scale below the peak. An 8-bit picture is returned unchanged."""
    if image.dtype == np.uint8:
        return image
    peak = image.max() or 1

    def levels(strip: Array) -> Labels:
        shares = 1 + np.log10(strip / peak + 1e-9) * (20 / DYNAMIC_RANGE_DB)
        return np.asarray(np.rint(255 * shares.clip(0, 1)), np.uint8)

    return by_strips(levels, image)


def _indexed_png(indices: Labels, palette: Array) -> bytes:
    picture = Image.fromarray(indices)
    picture.putpalette(palette.tobytes())
    return png_bytes(picture)
