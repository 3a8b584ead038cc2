"""Augmentation by the ways in which an ISAR image gets filtered, resampled, displayed and saved."""

import numpy as np
import simplejpeg
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy import ndimage

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.isar.imaging import range_doppler, tapered
from feedhorn_training.echoes.simulators.echoes import noise


def in_decibels(amplitude: Floats, depth_db: float, white: float = 0) -> Floats:
    """An 8-bit picture of what lies within `depth_db` of `white`, by default the peak."""
    return _eight_bits(1 + np.log(amplitude / (white or amplitude.max()) + 1e-9) * float(20 / np.log(10) / depth_db))


def in_linear(amplitude: Floats, white: float = 0, gamma: float = 1) -> Floats:
    return _eight_bits((amplitude / (white or amplitude.max())) ** gamma)


def displayed(amplitude: Floats, rng: Generator) -> Floats:
    if rng.random() < 0.12:  # several looks, or a simulator without speckle
        amplitude = np.sqrt(ndimage.gaussian_filter(np.square(amplitude), rng.uniform(0.5, 1.5)))
    if rng.random() < 0.12:  # with no more pixels than resolution cells
        size = (np.array(amplitude.shape) / rng.uniform(1.2, 3)).astype(int).tolist()
        amplitude = np.asarray(Image.fromarray(amplitude).resize(size, Image.Resampling.NEAREST))
    kind = rng.random()
    if kind < 0.35 or not amplitude.any():
        return np.square(amplitude) if kind < 0.03 else amplitude
    white = float(np.quantile(amplitude[::3, ::3], rng.uniform(0.99, 1))) if rng.random() < 0.4 else 0
    if kind < 0.75:
        picture = in_decibels(amplitude, rng.uniform(25, 60) if kind < 0.7 else rng.uniform(60, 110), white)
    else:
        picture = in_linear(amplitude, white, 1 if kind < 0.92 else rng.uniform(0.3, 0.8))
    if rng.random() < 0.1:
        content = simplejpeg.encode_jpeg(
            picture.astype(np.uint8, order="C")[..., None], int(rng.integers(60, 96)), "GRAY"
        )
        return np.asarray(simplejpeg.decode_jpeg(content, "GRAY")[..., 0], np.float32)
    return picture


def noise_image(side: int, rng: Generator) -> Floats:
    """An image of noise alone: mostly radar noise, at a random resolution."""
    if rng.random() < 0.2:
        shape = (int(side / 2 ** rng.uniform(0, 3)),) * 2
        return np.asarray(rng.random(shape) if rng.random() < 0.5 else rng.normal(6, 1, shape).clip(0), np.float32)
    return displayed(_speckle(side, 5, rng), rng)


def clutter_image(side: int, rng: Generator) -> Floats:
    """A scene with no single target: many overlapping shapes, speckled as in SAR or smooth as in a photograph."""
    picture = Image.new("L", (side, side), int(rng.integers(256)))
    draw, contrast = ImageDraw.Draw(picture), rng.uniform(0.5, 4)
    for radius in np.sort(side * 2 ** rng.uniform(-7, -1.5, int(2 ** rng.uniform(5, 8))))[::-1]:
        centre, level = rng.uniform(0, side, 2), int(255 * rng.random() ** contrast)
        if rng.random() < 0.3:
            draw.circle(centre.tolist(), radius, level)
        else:
            draw.polygon(rng.normal(centre, radius, (4, 2)).ravel().tolist(), level)
    amplitude = ndimage.gaussian_filter(np.asarray(picture, np.float32), rng.uniform(0, 3))
    return np.asarray(amplitude * _speckle(side, 2, rng) if rng.random() < 0.6 else amplitude)


def streaked(image: Array, rng: Generator) -> Array:
    """A complex image with streaks along Doppler from a few bright points, as vibration and poor focus leave."""
    amplitude, image = np.abs(image), image.copy()
    bright = np.argwhere(amplitude >= np.quantile(amplitude, 0.998))
    rows, columns = np.ogrid[: image.shape[0], : image.shape[1]]
    for row, column in rng.choice(bright, rng.integers(1, 7)):
        along = noise(rows.shape, rng) / (1 + np.abs(rows - row) / 2 ** rng.uniform(3, 8))
        across = np.exp(-np.square((columns - column) / rng.uniform(0.6, 2)))
        image += amplitude[row, column] * 10 ** rng.uniform(-1.7, -0.6) * along * across
    return image


def _speckle(side: int, octaves: float, rng: Generator) -> Floats:
    """The amplitudes of radar noise, with up to `2 ** octaves` pixels for each resolution cell."""
    echo = noise((int(side / 2 ** rng.uniform(0, octaves)),) * 2, rng)
    return np.asarray(np.abs(range_doppler(tapered(echo, rng.uniform(0, 7)), (side, side))))


def _eight_bits(levels: Array) -> Floats:
    return np.asarray(np.rint(255 * levels.clip(0, 1)), np.float32)
