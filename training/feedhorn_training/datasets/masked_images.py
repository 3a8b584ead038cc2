"""A folder of ISAR images and masks, read into memory at the network's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from PIL import Image
from tqdm import tqdm

from feedhorn.errors import BadInput
from feedhorn.radar.arrays import Array, Floats, Labels
from feedhorn.radar.isar_features import TwoScales, resized
from feedhorn.radar.masks import NAMES
from feedhorn.tasks.isar.evaluation import Pair, read_pair
from feedhorn.tasks.isar.reading import InputOptions
from feedhorn_training.datasets.displays import displayed, noise_image

NOISE_SHARE, MAX_SHIFT = 0.02, 8
PEAK = 1e4  # of amplitudes kept as float16


@dataclass(frozen=True)
class MaskedImages:
    images: Sequence[Array]  # float16 amplitudes, or the uint8 levels of a picture
    masks: Sequence[Labels]

    @classmethod
    def read(cls, pairs: Sequence[Pair], options: InputOptions, side: int) -> Self:
        images, masks, problems = [], [], []
        for pair in tqdm(pairs, "Reading", unit="image"):
            try:
                image, mask = read_pair(pair, options)
            except BadInput as error:
                problems.append(str(error))
                continue
            values = resized(image, side)
            is_picture = image.dtype == np.uint8
            images.append(
                values.round().astype(np.uint8)
                if is_picture
                else (values * PEAK / (values.max() or 1)).astype(np.float16)
            )
            masks.append(np.asarray(Image.fromarray(mask).resize((side, side), Image.Resampling.NEAREST)))
        if problems:
            raise BadInput("\n".join([f"Mend or move these files ({len(problems)} in all):", *problems[:20]]))
        return cls(images, masks)

    def batch(self, features: TwoScales, size: int, rng: Generator) -> tuple[Floats, Floats]:
        """Inputs, and each class's share of each 2 x 2 pixels."""
        images, masks = zip(
            *(self._view(index, rng) for index in rng.integers(len(self.images), size=size)), strict=True
        )
        classes = (np.stack(masks)[:, None] == np.arange(len(NAMES), dtype=np.uint8)[:, None, None]).view(np.uint8)
        rows = classes[:, :, ::2] + classes[:, :, 1::2]
        return np.stack([features(image) for image in images]), (rows[..., ::2] + rows[..., 1::2]) * np.float32(0.25)

    def _view(self, index: int, rng: Generator) -> tuple[Floats, Labels]:
        """With the radar on any side."""
        image, mask = self.images[index], self.masks[index]
        if rng.random() < NOISE_SHARE:
            return noise_image(len(mask), rng), np.zeros_like(mask)
        shift, (down, across), transposed = (
            rng.integers(-MAX_SHIFT, MAX_SHIFT + 1, 2),
            rng.choice([1, -1], 2),
            rng.integers(2),
        )
        image, mask = (
            np.roll((array.T if transposed else array)[::down, ::across], shift, (0, 1)) for array in (image, mask)
        )
        values = image.astype(np.float32, order="C")
        return values ** rng.uniform(0.7, 1.4) if image.dtype == np.uint8 else displayed(values, rng), mask
