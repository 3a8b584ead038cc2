"""A chip as a small picture."""

import base64

import numpy as np
from PIL import Image

from feedhorn.formats.encoding import png_bytes
from feedhorn.radar.arrays import Floats

SIDE, WHITE, GAMMA = 128, 0.999, 0.6


def thumbnail(amplitude: Floats) -> str:
    """Of its middle, as a `data:` URL."""
    top, left = (max(size - SIDE, 0) // 2 for size in amplitude.shape)
    middle = amplitude[top : top + SIDE, left : left + SIDE].clip(0)
    levels = (middle / (np.quantile(middle, WHITE) or 1)).clip(0, 1) ** GAMMA
    content = png_bytes(Image.fromarray((255 * levels).astype(np.uint8)))
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"
