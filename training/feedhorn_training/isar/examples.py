"""The mix of simulated targets, scattering and radars that the bundled ISAR model learns from."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.radar.isar.features import TwoScales
from feedhorn.radar.isar.masks import BACKGROUND, BODY
from feedhorn_training.isar.displays import clutter_image, displayed, noise_image, streaked
from feedhorn_training.isar.simulators.images import COARSE, SIDE, USUAL, simulate
from feedhorn_training.isar.simulators.others import TRAINING_OTHERS, Kind
from feedhorn_training.isar.simulators.satellites import FAMILIES, SET_LAYOUTS

LAYOUTS = [*SET_LAYOUTS * 2, *["assembly"] * 3, *["platform"] * 2]
SCATTERING = 10 * ["rough"] + 5 * ["sparse"] + 5 * ["glossy"] + ["filled", "centres"]
NOISE_SHARE, CLUTTER_SHARE, OTHER_SHARE = 0.015, 0.01, 0.08  # the rest are satellites
COARSE_SHARE, STREAKED_SHARE = 0.1, 0.1
GROUP_SIZE = 32
EXAMPLE = np.dtype([("features", np.float16, (2, SIDE, SIDE)), ("mask", np.uint8, (SIDE, SIDE)), ("is_other", bool)])


def satellite(rng: Generator) -> tuple[Floats, Labels]:
    radar = COARSE if rng.random() < COARSE_SHARE else USUAL
    scene = simulate(FAMILIES[rng.choice(LAYOUTS)](rng), rng.choice(SCATTERING), rng, radar)
    return _shown(scene.image, rng), scene.mask


def other(rng: Generator, kinds: Sequence[Kind] = TRAINING_OTHERS) -> tuple[Floats, Labels]:
    """A target that is no satellite, and so all body. It is more often coarse and made of few points."""
    radar = COARSE if rng.random() < 0.35 else USUAL
    scattering = "centres" if rng.random() < 0.3 else rng.choice(SCATTERING)
    scene = simulate(kinds[int(rng.integers(len(kinds)))](rng), scattering, rng, radar)
    return _shown(scene.image, rng), np.minimum(scene.mask, BODY)


def write_examples(path: Path, seed: Sequence[int]) -> Path:
    """Save a group of examples, as an array of `EXAMPLE`."""
    rng, features = np.random.default_rng(seed), TwoScales(SIDE)
    examples = np.zeros(GROUP_SIZE, EXAMPLE)
    for index, draw in enumerate(rng.random(GROUP_SIZE)):
        if draw < NOISE_SHARE:
            examples[index] = features(noise_image(SIDE, rng)), BACKGROUND, False
        elif draw < NOISE_SHARE + CLUTTER_SHARE:
            examples[index] = features(clutter_image(SIDE, rng)), BACKGROUND, True
        else:
            is_other = draw > 1 - OTHER_SHARE
            image, mask = other(rng) if is_other else satellite(rng)
            examples[index] = features(image), mask, is_other
    np.save(path, examples)
    return path


def _shown(image: Array, rng: Generator) -> Floats:
    return displayed(np.abs(streaked(image, rng) if rng.random() < STREAKED_SHARE else image), rng)
