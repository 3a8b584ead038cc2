"""An ISAR image as it was read or formed, and the shape in which people are shown it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from PIL import Image

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.memory import need
from feedhorn.core.tiles import Shape
from feedhorn.io.writers.masks import image_png, overlay_png
from feedhorn.radar.echoes.echo import Samples

MIN_SIDE, MAX_SIDE = 512, 2048  # the limits on the side of an echo's picture
PIXEL_BYTES = 36  # the memory that forming an image takes for each pixel

Input = Literal["image", "echo"]


@dataclass(frozen=True)
class Picture:
    image: Array  # complex, float32 amplitudes, or uint8 levels
    reading: str  # how the file was read, in whole sentences
    shape: Shape  # the shape in which it is shown
    form_again: Callable[[Shape], Samples] | None = None  # forms an echo's image again, in a larger shape

    @property
    def input(self) -> Input:
        return "echo" if self.form_again else "image"

    @property
    def headers(self) -> dict[str, str]:
        return {"Feedhorn-Input": self.input, "Feedhorn-Reading": self.reading}

    @cached_property
    def amplitudes(self) -> Array:
        return np.abs(self.image) if self.image.dtype.kind == "c" else self.image

    def png(self) -> bytes:
        return image_png(self._shown())

    def overlay_png(self, mask: Labels) -> bytes:
        if mask.shape != self.shape:
            rows, columns = map(_nearest_indices, mask.shape, self.shape, strict=True)
            mask = mask[rows][:, columns]
        return overlay_png(self._shown(), mask)

    def _shown(self) -> Array:
        if self.shape == self.image.shape:
            return self.amplitudes
        need("picture", PIXEL_BYTES * self.shape[0] * self.shape[1])
        if self.form_again and np.greater_equal(self.shape, self.image.shape).all():
            return np.abs(self.form_again(self.shape))
        return np.asarray(Image.fromarray(self.amplitudes).resize(self.shape[::-1], Image.Resampling.BILINEAR))


def shape_to_show(shape: Shape, axes: Mapping[str, Array], oversample: int | None) -> Shape:
    """Return the shape of an echo's picture: a square, or true to scale if `axes` has the metres of both axes.

    Up to `MAX_SIDE`, no pixel is lost. A user who chose `oversample` gets the image's own shape.
    """
    if oversample:
        return shape
    extent = np.array([len(axis) * (axis[1] - axis[0]) for axis in axes.values()] if len(axes) == 2 else [1, 1])
    scale = min((np.maximum(shape, MIN_SIDE) / extent).max(), MAX_SIDE / extent.max())
    height, width = np.rint(scale * extent).clip(1).astype(int).tolist()
    return height, width


def _nearest_indices(size: int, shown: int) -> Array:
    """Return the nearest of the image's pixels for each shown pixel. The two grids coincide at `size // 2`."""
    return np.asarray(np.rint((np.arange(shown) - shown // 2) * size / shown + size // 2).clip(0, size - 1), np.intp)
