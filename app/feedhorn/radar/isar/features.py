"""The input of an ISAR segmenter."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from PIL import Image

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.strips import by_strips

LARGE_PIXELS = 2**22
BRIGHT_QUANTILE = 0.998  # the quantile that counts as 1, so that a glint does not set the scale
DYNAMIC_RANGE = 300.0  # the logarithm reaches down to the brightness divided by this


@dataclass(frozen=True)
class TwoScales:
    """The image stretched to a square, on a linear and a logarithmic scale. Neither gain nor offset changes it."""

    name: ClassVar[str] = "two-scales"
    side: int = 256

    def __call__(self, image: Array) -> Floats:
        values = resized(image, self.side)
        sample = values[::2, ::2].ravel()
        darkest, bright = values.min(), np.sort(sample)[int(BRIGHT_QUANTILE * sample.size)]
        span = (bright - darkest) or (values.max() - darkest) or 1
        scales = np.empty((2, self.side, self.side), np.float32)
        linear, logarithmic = scales
        np.divide(values - darkest, span, out=linear)
        np.log(DYNAMIC_RANGE * linear + 1, out=logarithmic)
        logarithmic /= np.float32(np.log(DYNAMIC_RANGE))
        np.minimum(scales, 2, out=scales)
        return scales


def resized(image: Array, side: int) -> Floats:
    """Resize to a square. An 8-bit picture shrinks in 8 bits, which is quicker; all else is resized as float32."""
    if image.shape != (side, side):
        values = image if min(image.shape) > side else image.astype(np.float32, copy=False)
        if values.size > LARGE_PIXELS:  # Pillow too resizes the rows first, but would copy the whole image
            values = by_strips(lambda strip: _bilinear(strip, len(strip), side), values)
        image = _bilinear(values, side, side)
    return image.astype(np.float32, copy=False)


def _bilinear(image: Array, height: int, width: int) -> Array:
    return np.asarray(Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR))
