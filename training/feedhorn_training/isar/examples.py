"""The mix of simulated targets, scattering and radars that the bundled ISAR model's last stage learns from."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from feedhorn.core.arrays import Floats, Labels
from feedhorn.radar.isar.masks import BODY
from feedhorn_training.isar.displays import clutter_image, streaked
from feedhorn_training.isar.simulators.images import COARSE, SIDE, USUAL, Scene, simulate
from feedhorn_training.isar.simulators.others import TRAINING_OTHERS, Kind
from feedhorn_training.isar.simulators.satellites import FAMILIES, SET_LAYOUTS

LAYOUTS = [*SET_LAYOUTS * 2, *["assembly"] * 5, *["platform"] * 3]
SCATTERING = 10 * ["rough"] + 5 * ["sparse"] + 7 * ["glossy"] + ["filled", "centres"]
OTHER_SHARE, CLUTTER_SHARE = 0.2, 0.01  # the rest are satellites
COARSE_SHARE, STREAKED_SHARE = 0.15, 0.1


def example(rng: Generator) -> tuple[Floats, Labels, bool]:
    """An image's amplitudes, its mask, and whether it shows something other than a satellite."""
    draw = rng.random()
    if draw < CLUTTER_SHARE:
        return clutter_image(SIDE, rng), np.zeros((SIDE, SIDE), np.uint8), True
    if draw < CLUTTER_SHARE + OTHER_SHARE:
        return *other(rng), True
    return *satellite(rng), False


def satellite(rng: Generator) -> tuple[Floats, Labels]:
    radar = COARSE if rng.random() < COARSE_SHARE else USUAL
    scene = simulate(FAMILIES[rng.choice(LAYOUTS)](rng), rng.choice(SCATTERING), rng, radar)
    return _amplitudes(scene, rng), scene.mask


def other(rng: Generator, kinds: Sequence[Kind] = TRAINING_OTHERS) -> tuple[Floats, Labels]:
    """A target that is no satellite, and so all body. It is more often coarse and made of few points."""
    radar = COARSE if rng.random() < 0.35 else USUAL
    scattering = "centres" if rng.random() < 0.2 else rng.choice(SCATTERING)
    scene = simulate(kinds[int(rng.integers(len(kinds)))](rng), scattering, rng, radar)
    return _amplitudes(scene, rng), np.minimum(scene.mask, BODY)


def _amplitudes(scene: Scene, rng: Generator) -> Floats:
    return np.asarray(np.abs(streaked(scene.image, rng) if rng.random() < STREAKED_SHARE else scene.image))
