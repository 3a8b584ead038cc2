"""A chip as a small picture."""

import base64

import numpy as np
from PIL import Image

from feedhorn.core.arrays import Floats
from feedhorn.io.writers.encoding import png_bytes
from feedhorn.radar.chips.windows import central

SIDE, WHITE_QUANTILE, GAMMA = 128, 0.999, 0.6


def thumbnail(amplitude: Floats) -> str:
    """Return the middle of a chip as a PNG in a `data:` URL."""
    middle = np.nan_to_num(central(amplitude, SIDE), posinf=0)  # missing pixels are infinite
    levels = (middle / (np.quantile(middle, WHITE_QUANTILE) or 1)).clip(0, 1) ** GAMMA
    content = png_bytes(Image.fromarray((255 * levels).astype(np.uint8)))
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"
