"""ISAR images and their masks, held in memory at the network's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.radar.isar.features import TwoScales, resized
from feedhorn.radar.isar.masks import NAMES
from feedhorn.tasks.isar.evaluation import Pair, read_pair
from feedhorn.tasks.isar.reading import InputOptions
from feedhorn_training.common.reading import read_all
from feedhorn_training.isar.displays import displayed, noise_image
from feedhorn_training.isar.losses import Batch

NOISE_SHARE, MAX_SHIFT = 0.03, 8
PEAK = 1e4  # amplitudes are scaled to this peak, to be kept as float16


@dataclass(frozen=True)
class MaskedImages:
    images: Sequence[Array]  # float16 amplitudes, or the uint8 levels of a picture
    masks: Sequence[Labels]
    is_other: Sequence[bool]  # true for an image of something that is no satellite

    @classmethod
    def read(cls, pairs: Sequence[Pair], options: InputOptions, side: int) -> Self:
        read = read_all(lambda pair: compact(*read_pair(pair, options), side), pairs)
        return cls([image for image, _ in read], [mask for _, mask in read], [False] * len(read))

    def batch(self, features: TwoScales, size: int, rng: Generator) -> Batch:
        """A batch of augmented inputs, and their soft labels: each class's share of each 2 x 2 pixels."""
        indices = rng.integers(len(self.images), size=size)
        images, masks, is_other = zip(*(self._augment(index, rng) for index in indices), strict=True)
        one_hot = (np.stack(masks)[:, None] == np.arange(len(NAMES), dtype=np.uint8)[:, None, None]).view(np.uint8)
        rows = one_hot[:, :, ::2] + one_hot[:, :, 1::2]
        shares = (rows[..., ::2] + rows[..., 1::2]) * np.float32(0.25)
        inputs = np.stack([features(image) for image in images])
        return Batch(torch.from_numpy(inputs), torch.from_numpy(shares), torch.tensor(is_other))

    def _augment(self, index: int, rng: Generator) -> tuple[Floats, Labels, bool]:
        """An image and its mask, shifted, flipped and transposed at random, so that the radar is on any side."""
        image, mask = self.images[index], self.masks[index]
        if rng.random() < NOISE_SHARE:
            return noise_image(len(mask), rng), np.zeros_like(mask), False
        shift = rng.integers(-MAX_SHIFT, MAX_SHIFT + 1, 2)
        down, across = rng.choice([1, -1], 2)
        transposed = rng.integers(2)
        image, mask = (
            np.roll((array.T if transposed else array)[::down, ::across], shift, (0, 1)) for array in (image, mask)
        )
        values = image.astype(np.float32, order="C")
        if image.dtype == np.uint8:
            return values ** rng.uniform(0.7, 1.4), mask, self.is_other[index]
        return displayed(values, rng), mask, self.is_other[index]


def compact(image: Array, mask: Labels, side: int) -> tuple[Array, Labels]:
    """An image and its mask as `MaskedImages` holds them."""
    values = resized(image, side)
    mask = np.asarray(Image.fromarray(mask).resize((side, side), Image.Resampling.NEAREST))
    if image.dtype == np.uint8:
        return values.round().astype(np.uint8), mask
    return (values * PEAK / (values.max() or 1)).astype(np.float16), mask
