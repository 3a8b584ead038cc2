"""Forms an ISAR image from an echo, pulse by frequency, of a turning target.

The image is Doppler by range, with both 0 at index `size // 2`. It spans what the echo's steps leave unambiguous, so a
larger `shape` only interpolates. A point of amplitude A peaks at A.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from feedhorn.core.arrays import Array
from feedhorn.core.stopping import check_stopped
from feedhorn.core.tiles import Shape
from feedhorn.radar.echoes.echo import Samples

NUFFT: dict[str, Any] = {"eps": 1e-3, "upsampfac": 1.25, "nthreads": 1}  # an error 60 dB down


@dataclass(frozen=True)
class Aperture:
    bandwidth: float  # from the first frequency to the last, as a share of the carrier
    turn: float  # from the first pulse to the last, in radians
    centre: float = 0  # the range about which the target turns, as a share of the image's width

    def wavenumbers(self, shape: Shape) -> tuple[Array, Array]:
        """Return each sample's cross-range and range wavenumber, in radians over the whole image."""
        pulses, frequencies = shape
        angles, band = np.linspace(-0.5, 0.5, pulses)[:, None] * self.turn, np.linspace(-0.5, 0.5, frequencies)
        relative_frequencies = 1 + band * self.bandwidth
        across = relative_frequencies * np.sin(angles) * (2 * np.pi * (pulses - 1) / self.turn)
        along = (relative_frequencies * np.cos(angles) - 1) * (2 * np.pi * (frequencies - 1) / self.bandwidth)
        return across.astype(np.float32).ravel(), along.astype(np.float32).ravel()


def tapered(echo: Samples, beta: float) -> Samples:
    """Apply a Kaiser window along both axes. A `beta` of 0 is no taper, and 6 puts the sidelobes 44 dB down."""
    windows = (np.kaiser(size, beta) for size in echo.shape)
    rows, columns = (window / window.sum() for window in windows)
    weighted: Samples = echo * rows.astype(np.float32)[:, None] * columns.astype(np.float32)
    return weighted


def range_doppler(echo: Samples, shape: Shape) -> Samples:
    """Form the range-Doppler image, which is sharp as long as no scatterer migrates by more than a cell."""
    check_stopped()
    image: Samples = scipy.fft.fftshift(
        scipy.fft.fft(scipy.fft.ifft(echo, shape[1], norm="forward"), shape[0], 0, overwrite_x=True)
    )
    return image


def back_project(echo: Samples, shape: Shape, aperture: Aperture) -> Samples:
    """Form the back-projected image with a non-uniform FFT. It stays sharp over wide rotations."""
    from finufft import nufft2d1  # slow to import

    across, along = aperture.wavenumbers(echo.shape)
    samples = echo
    if aperture.centre:  # move the centre of rotation, which keeps its range from pulse to pulse, to that range
        unturned = np.linspace(-np.pi, np.pi, echo.shape[1], dtype=np.float32) * (echo.shape[1] - 1)
        phases = aperture.centre * (unturned - along.reshape(echo.shape))
        samples = echo * (np.cos(phases) + 1j * np.sin(phases))
    check_stopped()
    image: Samples = nufft2d1(-across / shape[0], along / shape[1], samples.ravel(), shape, isign=1, **NUFFT)
    return image
