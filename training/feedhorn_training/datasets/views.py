"""Other ways that a target could have looked: from a steeper angle, with other fittings, on other ground."""

import numpy as np
from numpy.random import Generator

from feedhorn.radar.arrays import Array, Floats
from feedhorn_training.datasets.cutouts import Cutout
from feedhorn_training.datasets.resampling import cubic, grid, nearest, turned
from feedhorn_training.simulators.chips import ground, relief, rough_ground, speckle

MAX_SQUEEZE = 1.42  # of the range axis: from 17 to about 48 degrees of depression


def varied(cutout: Cutout, rng: Generator, side: int, mirror: bool = True) -> Floats:
    rows, columns = grid(side)
    if mirror and rng.random() < 0.5:
        columns = -columns
    squeeze = 1.0
    if rng.random() < 0.7:
        squeeze = rng.uniform(1, MAX_SQUEEZE) if rng.random() < 0.5 else rng.uniform(0.95, 1.05)
        rows, columns = _warp(rows, columns, squeeze, rng)
    if rng.random() < 0.25:
        rows, columns = _turn_turret(rows, columns, rng)
    chip: Array = cubic(cutout.amplitude, rows, columns)
    behind = nearest(cutout.behind[rng.integers(len(cutout.behind))], rows, columns)
    target = behind == 0
    if rng.random() < 0.8:
        chip = _fade(chip, target, rng)
    if rng.random() < 0.3:
        chip = _decorrelate(chip, target, rng)
    if rng.random() < 0.3 and target.any():
        chip = _refit(chip, target, rng)
    if rng.random() < 0.7:
        chip = _change_ground(chip, behind <= rng.uniform(0, 60) / squeeze**2, rng)
    if squeeze > 1.05 and rng.random() < 0.7:
        chip = _lay_over(chip, target, round(rng.uniform(5, 16) * (squeeze - 1)), rng)
    return chip.astype(np.float32, copy=False)


def _warp(rows: Floats, columns: Floats, squeeze: float, rng: Generator) -> tuple[Floats, Floats]:
    side = len(rows)
    rows = squeeze * (rows + rng.uniform(0, 0.8 + 2.5 * abs(squeeze - 1)) * relief(rng, side, 16))
    return turned(rows, columns + rng.uniform(0, 0.6) * relief(rng, side, 16), rng.normal(0, 0.09))


def _turn_turret(rows: Floats, columns: Floats, rng: Generator) -> tuple[Floats, Floats]:
    row, column = rng.normal(0, 3), rng.normal(0, 3)
    down, across = turned(rows - row, columns - column, rng.uniform(-1.5, 1.5))
    inside = down**2 + across**2 < rng.uniform(4, 7) ** 2
    return np.where(inside, row + down, rows), np.where(inside, column + across, columns)


def _fade(chip: Floats, target: Array, rng: Generator) -> Array:
    """Scatterers and whole parts grow stronger or weaker."""
    fine, coarse = (rng.uniform(0, 0.35) * relief(rng, len(chip), scale) for scale in (4, 12))
    return np.asarray(chip * np.exp(target * (fine + coarse + rng.normal(0, 0.2))))


def _decorrelate(chip: Floats, target: Array, rng: Generator) -> Array:
    share = rng.uniform(0.1, 0.5)
    return np.where(target, chip * np.abs((1 - share**2) ** 0.5 + share * speckle(rng, len(chip), 1.5)), chip)


def _refit(chip: Floats, target: Array, rng: Generator) -> Array:
    """Small parts go, or are added."""
    places, axis = np.flatnonzero(target), np.arange(len(chip), dtype=np.float32)
    for place in places[rng.integers(len(places), size=rng.integers(1, 4))].tolist():
        radius = rng.uniform(1, 3.5)
        part = np.outer(*(np.exp(-np.minimum(((axis - at) / radius) ** 2, 20)) for at in divmod(place, len(chip))))
        if rng.random() < 0.5:
            chip = chip * (1 - part) ** 2
        else:
            chip = np.abs(chip + rng.uniform(4, 20) * part * speckle(rng, len(chip), 1.8))
    return chip


def _change_ground(chip: Floats, kept: Array, rng: Generator) -> Array:
    log_level = rng.normal(0, 0.3) if rng.random() < 0.65 else rng.uniform(-1.5, 1.8)
    other = (ground if rng.random() < 0.85 else rough_ground)(rng, len(chip))
    return np.where(kept, chip, other * float(np.exp(log_level)))


def _lay_over(chip: Floats, target: Array, pixels: int, rng: Generator) -> Array:
    """From higher up, raised parts move towards the radar. Which parts are raised is not known, so it is drawn."""
    raised = target * np.clip(0.5 + relief(rng, len(chip), 4), 0, 0.9) * chip**2
    return np.asarray(np.sqrt(chip**2 - raised + np.roll(raised, pixels, axis=0)))
