"""MSTAR's test chips, as they are and under harder conditions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.stats import rankdata
from sklearn.datasets import load_sample_images

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.chips.windows import central
from feedhorn.tasks.chips.reading import ChipOptions
from feedhorn.tasks.classes import UNKNOWN
from feedhorn.tasks.folders import class_folders

SIDE = 128  # of the smallest chips
FOREIGN_COUNT = 300


@dataclass(frozen=True)
class Condition:
    name: str
    chips: Sequence[Floats]
    truth: Sequence[str]
    choices: Sequence[str] = ()  # the classes that a model chooses among; all if empty
    simulated: bool = False

    @classmethod
    def read(cls, mstar: Path, part: str) -> Self:
        pairs = [(name, file) for name, files in class_folders(mstar / part).items() for file in files]
        options = ChipOptions.parse({})
        return cls(part, [options.read(file) for _, file in pairs], [name for name, _ in pairs])

    def among(self, remark: str, choices: Sequence[str]) -> Self:
        return replace(self, name=f"{self.name}, among {remark}", choices=choices)

    def changed(self, remark: str, change: Callable[[Floats, np.random.Generator], Array]) -> Self:
        rng = np.random.default_rng(0)
        chips = [np.ascontiguousarray(change(chip, rng), np.float32) for chip in self.chips]
        return replace(self, name=f"{self.name}, {remark}", chips=chips)


def depressions(mstar: Path) -> list[Condition]:
    parts = (Condition.read(mstar, f"min_max/depression{angle}") for angle in (30, 45))
    return [part.among("its three classes", sorted(set(part.truth))) for part in parts]


def variants(mstar: Path) -> list[Condition]:
    """Other serial numbers, among all classes and among the four that A-ConvNet's paper chooses from."""
    part = Condition.read(mstar, "min_max/variants")
    return [part, part.among("BMP2, BRDM2, BTR70 and T72", ("BMP2", "BRDM2", "BTR70", "T72"))]


def noisy(test: Condition, snr_db: int) -> Condition:
    """White complex Gaussian noise, against the mean power of the central 64 x 64 pixels."""

    def add(chip: Floats, rng: np.random.Generator) -> Array:
        deviation = np.sqrt(np.mean(central(chip, 64) ** 2) * 10 ** (-snr_db / 10) / 2)
        return np.hypot(chip + rng.normal(0, deviation, chip.shape), rng.normal(0, deviation, chip.shape))

    return test.changed(f"simulated noise at {snr_db} dB", add)


def handled(test: Condition) -> list[Condition]:
    """What users do to chips."""
    return [
        test.changed("10 px off centre both ways", lambda chip, rng: np.roll(chip, rng.choice([-10, 10], 2), (0, 1))),
        test.changed("cut to 54 x 54", lambda chip, _: central(chip, 54)),
        test.changed(
            "histogram equalised", lambda chip, _: 255 * rankdata(chip, "max").reshape(chip.shape) // chip.size
        ),
        test.changed("turned by 90, 180 or 270 degrees", lambda chip, rng: np.rot90(chip, int(rng.integers(1, 4)))),
    ]


def swapped_clutter(test: Condition, masks: Condition, level_matched: bool) -> Condition:
    """Target and shadow stay. The rest is from a chip of another class, patched where its own target was."""
    rng, chips = np.random.default_rng(0), []
    for chip, mask, name in zip(test.chips, masks.chips, test.truth, strict=True):
        other = int(rng.choice(np.flatnonzero(np.array(test.truth) != name)))
        ground, hole = central(test.chips[other], SIDE), central(masks.chips[other], SIDE) > 0
        ground = np.where(ndimage.binary_dilation(hole, iterations=3), np.roll(ground, SIDE // 2, axis=1), ground)
        own, kept = central(chip, SIDE), central(mask, SIDE) > 0
        chips.append(np.where(kept, own, ground * (own[~kept].mean() / ground.mean() if level_matched else 1)))
    level = "at the chip's own level" if level_matched else "at its stored grey levels"
    return replace(test, name=f"{test.name}, another class's clutter {level}", chips=chips)


def foreign(data: Path, test: Condition) -> list[Condition]:
    rng = np.random.default_rng(0)

    def pieces(pictures: Sequence[Array]) -> list[Floats]:
        chosen = (pictures[index % len(pictures)] for index in range(FOREIGN_COUNT))
        corners = ((picture, rng.integers(np.subtract(picture.shape, SIDE))) for picture in chosen)
        return [picture[top : top + SIDE, left : left + SIDE].astype(np.float32) for picture, (top, left) in corners]

    scenes = [np.fromfile(path, "<f4").reshape(-1, 1024) for path in sorted(data.glob("polsar/*/T3/T11.bin"))]
    kinds = {
        "min_max/unknown": Condition.read(data / "mstar", "min_max/unknown").chips,
        "bare clutter, 64 x 64 corners of test chips": [
            chip[-64:, :64].copy() for chip in test.chips if len(chip) > 170
        ],
        "pieces of the AIRSAR scenes": pieces([np.sqrt(np.abs(scene)) for scene in scenes]),
        "pieces of two photographs": pieces([image.mean(axis=2) for image in load_sample_images().images]),
        "noise": pieces([draw(size=(1024, 1024)) for draw in (rng.uniform, rng.rayleigh, rng.exponential)]),
    }
    return [Condition(name, chips, [UNKNOWN] * len(chips), simulated=name == "noise") for name, chips in kinds.items()]
