"""Simulated SAR chips that show no vehicle: ground, reflectors, generic shapes and pictures of other kinds."""

from functools import cache

import numpy as np
from numpy.random import Generator

from feedhorn.core.arrays import Array, Floats

BANK_SIDE = 1024  # random fields are cut from a few large ones, which is far quicker than drawing them
RESOLUTIONS = (1.0, 1.5, 1.8, 2.2)  # in pixels


def speckle(rng: Generator, side: int, resolution: float) -> Array:
    """Complex Gaussian speckle of unit power, at one of `RESOLUTIONS`. At 1 it is white."""
    return _random_crop(_speckle_bank(resolution), rng, side)


def random_field(rng: Generator, side: int, scale: int) -> Floats:
    """A smooth field of unit variance, with features of about `scale` pixels."""
    return _random_crop(_field_bank(scale), rng, side)


def ground(rng: Generator, side: int) -> Floats:
    """The amplitude of textured clutter, with a median near 1."""
    texture = rng.uniform(0, 0.35) * random_field(rng, side, 2 ** int(rng.integers(1, 5)))
    return np.asarray(1.2 * np.abs(speckle(rng, side, RESOLUTIONS[rng.integers(1, 4)])) * np.exp(texture))


def rough_ground(rng: Generator, side: int) -> Floats:
    """Fields, bushes and their shadows."""
    field = random_field(rng, side, 2 ** int(rng.integers(2, 6)))
    level = np.tanh(rng.uniform(0.5, 6) * (field - rng.uniform(-1.5, 1.5)))
    return np.asarray(ground(rng, side) * np.exp(rng.uniform(0.2, 1) * level))


def foreign(rng: Generator, side: int) -> Floats:
    """A random outlier: a picture that no chip model should give a class."""
    kinds = (ground, rough_ground, _noise, _reflectors, _reflectors, _reflectors, _block, _picture, _picture)
    return kinds[rng.integers(len(kinds))](rng, side).astype(np.float32)


def boxy_target(rng: Generator, side: int, length: float, width: float, heading: float) -> Floats:
    """A speckled box with its shadow, on ground. Sizes are in pixels, and the radar is below."""
    box = _box(side, length, width, heading)
    return np.asarray(_with_shadow(ground(rng, side), box, 25) + 8 * box * np.abs(speckle(rng, side, 1.5)), np.float32)


def _noise(rng: Generator, side: int) -> Array:
    return rng.random((side, side), np.float32) ** rng.uniform(0.5, 3)


def _reflectors(rng: Generator, side: int) -> Array:
    """A few points and short edges with their sidelobes, either on one small object or far apart."""
    extent = rng.uniform(4, 18) if rng.random() < 0.8 else side * rng.uniform(0.5, 1)
    count = rng.integers(1, 9)
    offsets = np.arange(side) - side / 2 - rng.uniform(-extent / 2, extent / 2, (2, count, 1))
    widths = rng.uniform(1.3, 2.2) * np.where(rng.random((2, count, 1)) < 0.15, rng.uniform(1, 4), 1)
    cells, taper = offsets / widths, rng.uniform(0.25, 0.46)
    down, across = np.sinc(cells) + taper * (np.sinc(cells - 1) + np.sinc(cells + 1))
    strengths = 10 ** (rng.uniform(1, 2.8) - rng.uniform(0, 1.2, count)) * np.exp(2j * np.pi * rng.random(count))
    body = _box(side, min(extent, 18), min(extent, 18), rng.uniform(0, np.pi))
    clutter = _with_shadow(ground(rng, side), body, int(rng.integers(0, 30)))
    return np.asarray(np.abs(clutter * (1 + rng.uniform(0, 3) * body) + (down.T * strengths) @ across))


def _block(rng: Generator, side: int) -> Array:
    """A bright shape far smaller, larger or thinner than what fills a chip."""
    low, high = ((0.7, 0.02), (1.5, 0.7)) if rng.integers(2) else ((0.03, 0.03), (0.15, 0.12))
    length, width = side * rng.uniform(low, high)
    return boxy_target(rng, side, length, width, rng.uniform(0, np.pi))


def _picture(rng: Generator, side: int) -> Array:
    """Shading, flat shapes and stripes, as in photographs and drawings."""
    picture = sum(rng.random() ** 3 * random_field(rng, side, scale) for scale in (2, 8, 32)) * (rng.random() < 0.8)
    for _ in range(rng.integers(0, 5)):
        length, width = side * rng.random(2) ** 2 + 1
        shape = _box(side, length, width, rng.integers(2) * rng.uniform(0, np.pi))
        if rng.random() < 0.4:
            shape = np.hypot(*(np.indices(shape.shape) - side / 2)) < length / 2
        picture = np.where(np.roll(shape, rng.integers(-side // 4, side // 4, 2), (0, 1)), rng.normal(1, 2), picture)
    if rng.random() < 0.25:
        waves = np.sin(np.arange(side) * rng.random((2, 1)) ** 2 + rng.random((2, 1)))
        picture = picture + np.sign(np.outer(*waves)) * rng.random()
    picture = picture + rng.integers(2) * 0.3 * rng.random() * speckle(rng, side, 1.0).real
    return np.asarray(picture - picture.min() + 0.1)


def _box(side: int, length: float, width: float, heading: float) -> Array:
    offsets = np.arange(side, dtype=np.float32) - side / 2
    cos, sin = float(np.cos(heading)), float(np.sin(heading))
    along, across = np.add.outer(offsets * cos, offsets * sin), np.add.outer(-offsets * sin, offsets * cos)
    return np.asarray((np.abs(along) < length / 2) & (np.abs(across) < width / 2))


def _with_shadow(clutter: Floats, body: Array, length: int) -> Array:
    below = np.cumsum(body[::-1], axis=0)[::-1]
    beyond = np.zeros_like(below)
    beyond[: max(len(below) - length, 0)] = below[length:]
    return np.where(below > beyond, 0.3 * clutter, clutter)


def _random_crop(bank: Array, rng: Generator, side: int) -> Array:
    top, left = rng.integers(BANK_SIDE - side, size=2)
    return bank[top : top + side, left : left + side]


@cache
def _speckle_bank(resolution: float) -> Array:
    band = np.fft.fftfreq(BANK_SIDE) * resolution
    taper = (np.abs(band) <= 0.5) * (1 + 0.4 * (resolution > 1) * np.cos(2 * np.pi * band))
    return _filtered_noise(taper, seed=round(10 * resolution)).astype(np.complex64)


@cache
def _field_bank(scale: int) -> Floats:
    field = _filtered_noise(np.exp(-4 * (np.fft.fftfreq(BANK_SIDE) * scale) ** 2), seed=100 + scale)
    return np.asarray(np.sqrt(2) * field.real, np.float32)


def _filtered_noise(response: Array, seed: int) -> Array:
    real, imaginary = np.random.default_rng(seed).standard_normal((2, BANK_SIDE, BANK_SIDE))
    field: Array = np.fft.ifft2((real + 1j * imaginary) * np.outer(response, response))
    return field / float(field.std())
