"""ISAR images and echoes with known answers."""

import io

import numpy as np
from PIL import Image

from feedhorn.radar.isar.imaging import Aperture, range_doppler, tapered
from feedhorn.radar.isar.masks import BODY, PANEL
from feedhorn_training.echoes.simulators.echoes import noise

MODEL = "isar-pix2pix"
SEGMENT, IMAGE = "/v1/isar/segment", "/v1/isar/image"


def outline(rows=256, columns=256, degrees=30):
    """A body between two wings, which rise to the right. Its sizes are for 256 pixels."""
    y, x = np.mgrid[-128 : 128 : rows * 1j, -128 : 128 : columns * 1j]
    turned = (x - 1j * y) * np.exp(-1j * np.radians(degrees))
    along, across = np.abs(turned.real), np.abs(turned.imag)
    return np.select([(along < 22) & (across < 34), (along < 105) & (across < 17)], [BODY, PANEL]).astype(np.uint8)


def speckled(mask, seed=0):
    """An echo, and its complex image, by other means than the simulator's."""
    rng = np.random.default_rng(seed)
    scene = np.array([0.02, 1, 0.35])[mask] * noise(mask.shape, rng)
    echo = np.fft.fft(np.fft.ifft(np.fft.ifftshift(scene), axis=0)).astype(np.complex64)
    return echo, range_doppler(tapered(echo, 3), mask.shape)


def turning(points, shape, aperture=Aperture(0.005, 0.005)):  # noqa: B008
    """The echo of points at these rows and columns from the image's middle, by the definition of its phase."""
    pulses, frequencies = shape
    angles = np.linspace(-0.5, 0.5, pulses)[:, None] * aperture.turn
    hertz = 1 + np.linspace(-0.5, 0.5, frequencies) * aperture.bandwidth  # in carriers; lengths are in half wavelengths
    echo = 0
    for row, column in points:
        across, along = (
            row * (pulses - 1) / pulses / aperture.turn,
            column * (frequencies - 1) / frequencies / aperture.bandwidth,
        )
        echo = echo + np.exp(-2j * np.pi * hertz * (along * np.cos(angles) - across * np.sin(angles)))
    return echo.astype(np.complex64)


def mean_iou(found, truth):
    return np.mean(
        [
            np.sum((found == part) & (truth == part)) / np.sum((found == part) | (truth == part))
            for part in (BODY, PANEL)
        ]
    )


def decoded(content):
    return np.asarray(
        Image.open(io.BytesIO(content)) if content.startswith(b"\x89PNG") else np.load(io.BytesIO(content))
    )


MASK = outline()
ECHO, COMPLEX = speckled(MASK)
AMPLITUDE = np.abs(COMPLEX)
