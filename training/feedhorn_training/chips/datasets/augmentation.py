"""Augmentation of the target itself: a steeper depression angle, other fittings and other ground."""

import numpy as np
from numpy.random import Generator

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.chips.windows import NO_DATA, central, window_at
from feedhorn_training.chips.datasets.cutouts import Cutout
from feedhorn_training.chips.datasets.resampling import cubic, grid, nearest, rotated
from feedhorn_training.chips.simulator import ground, random_field, rough_ground, speckle

DEPRESSION, MAX_DEPRESSION = np.radians(17), np.radians(50)  # the training chips' depression, and the largest simulated


def plain_view(cutout: Cutout, rng: Generator, side: int, mirror: bool) -> Floats:
    """Return the chip with no augmentation other than random mirroring."""
    chip = central(cutout.amplitude, side)
    return chip[:, ::-1] if mirror and rng.random() < 0.5 else chip


def augmented_view(cutout: Cutout, donor: Cutout, rng: Generator, side: int, mirror: bool) -> Floats:
    """Return a randomly augmented view of the target. A patch of `donor`, of any class, may be pasted on."""
    rows, columns = grid(side)
    if mirror and rng.random() < 0.5:
        columns = -columns
    is_steep = rng.random() < 0.45
    depression = rng.uniform(DEPRESSION, MAX_DEPRESSION) if is_steep else DEPRESSION
    squeeze = float(np.cos(DEPRESSION) / np.cos(depression))  # how much the slant-range axis is compressed
    if is_steep or rng.random() < 0.55:
        rows, columns = _warp(rows, columns, squeeze * rng.uniform(0.96, 1.04), rng)
    if rng.random() < 0.25:
        rows, columns = _turn_turret(rows, columns, rng)
    chip: Array = cubic(cutout.amplitude, rows, columns)
    behind = nearest(cutout.behind[rng.integers(len(cutout.behind))], rows, columns)
    target = behind == 0
    for share, change in ((0.8, _fade), (0.3, _decorrelate), (0.3, _change_fittings), (0.2, _truncate)):
        if rng.random() < share and target.any():
            chip = change(chip, target, rng)
    if is_steep or rng.random() < 0.6:
        shadow = rng.uniform(5, 30) / squeeze if is_steep else rng.uniform(0, 120)
        chip = _change_ground(chip, behind <= shadow, rng)
    if rng.random() < 0.3 and target.any():
        chip = _paste_patch(chip, target, donor, rng)
    if is_steep and rng.random() < 0.8:
        height = rng.uniform(3, 11)  # in pixels
        chip = _add_layover(chip, target, round(height * (np.sin(depression) - np.sin(DEPRESSION) / squeeze)), rng)
    return chip.astype(np.float32, copy=False)


def _warp(rows: Floats, columns: Floats, squeeze: float, rng: Generator) -> tuple[Floats, Floats]:
    side = len(rows)
    strength = np.float32(rng.uniform(0, 0.8 + 2.5 * abs(squeeze - 1)))
    rows = np.float32(squeeze) * (rows + strength * random_field(rng, side, 16))
    return rotated(rows, columns + rng.uniform(0, 0.6) * random_field(rng, side, 16), rng.normal(0, 0.09))


def _turn_turret(rows: Floats, columns: Floats, rng: Generator) -> tuple[Floats, Floats]:
    row, column = rng.normal(0, 3), rng.normal(0, 3)
    down, across = rotated(rows - row, columns - column, rng.uniform(-1.5, 1.5))
    inside = down**2 + across**2 < rng.uniform(4, 7) ** 2
    return np.where(inside, row + down, rows), np.where(inside, column + across, columns)


def _fade(chip: Floats, target: Array, rng: Generator) -> Array:
    """Make scatterers and whole parts stronger or weaker."""
    fine, coarse = (rng.uniform(0, 0.35) * random_field(rng, len(chip), scale) for scale in (4, 12))
    return np.asarray(chip * np.exp(target * (fine + coarse + rng.normal(0, 0.2))))


def _decorrelate(chip: Floats, target: Array, rng: Generator) -> Array:
    share = rng.uniform(0.1, 0.5)
    return np.where(target, chip * np.abs((1 - share**2) ** 0.5 + share * speckle(rng, len(chip), 1.5)), chip)


def _change_fittings(chip: Floats, target: Array, rng: Generator) -> Array:
    """Remove or add a few small parts."""
    axis = np.arange(len(chip), dtype=np.float32)
    for _ in range(rng.integers(1, 4)):
        radius = rng.uniform(1, 3.5)
        part = np.outer(*(np.exp(-np.minimum(((axis - at) / radius) ** 2, 20)) for at in _random_pixel(target, rng)))
        if rng.random() < 0.5:
            chip = chip * (1 - part) ** 2
        else:
            chip = np.abs(chip + rng.uniform(4, 20) * part * speckle(rng, len(chip), 1.8))
    return chip


def _truncate(chip: Floats, target: Array, rng: Generator) -> Array:
    """Replace one end or side of the target with ground."""
    along = rotated(*grid(len(chip)), rng.uniform(0, 2 * np.pi))[0]
    ordered = np.sort(along[target])
    gone = target & (along > ordered[int(len(ordered) * rng.uniform(0.7, 0.98))])
    return np.where(gone, ground(rng, len(chip)), chip)


def _paste_patch(chip: Floats, target: Array, donor: Cutout, rng: Generator) -> Array:
    """Paste on a round piece of another target, so that no single part decides the class."""
    side, (rows, columns) = len(chip), grid(len(chip))
    (row, column), (from_row, from_column) = _random_pixel(target, rng), _random_pixel(donor.behind[0] == 0, rng)
    piece = window_at(donor.amplitude, from_row - row + side // 2, from_column - column + side // 2, side)
    inside = (rows - rows[row, 0]) ** 2 + (columns - columns[0, column]) ** 2 < rng.uniform(4, 9) ** 2
    return np.where(inside & (piece != NO_DATA), piece, chip)


def _random_pixel(region: Array, rng: Generator) -> tuple[int, int]:
    places = np.flatnonzero(region)
    return divmod(int(places[rng.integers(len(places))]), len(region))


def _change_ground(chip: Floats, kept: Array, rng: Generator) -> Array:
    log_level = rng.normal(0, 0.3) if rng.random() < 0.65 else rng.uniform(-1.5, 1.8)
    other = (ground if rng.random() < 0.85 else rough_ground)(rng, len(chip))
    return np.where(kept, chip, other * float(np.exp(log_level)))


def _add_layover(chip: Floats, target: Array, pixels: int, rng: Generator) -> Array:
    """Move raised parts towards the radar, as a steeper look does. Which parts are raised is chosen at random."""
    raised = target * np.clip(0.5 + random_field(rng, len(chip), 4), 0, 0.9) * chip**2
    return np.asarray(np.sqrt(chip**2 - raised + np.roll(raised, pixels, axis=0)))
