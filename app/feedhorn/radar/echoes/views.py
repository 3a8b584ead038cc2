"""The three views of an echo, and the two transforms behind them. A point of amplitude A peaks at A in each."""

import math
from functools import lru_cache

import numpy as np
import scipy

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.echoes.echo import LIGHT_SPEED, Echo, Samples
from feedhorn.radar.plots import Axis, Plot

MIN_DOPPLER_BINS = 128
MAX_SPECTRA = 4096  # a longer record's spectra skip pulses, unless they would then overlap by less than half


def hrrp(echo: Echo, min_cells: int = 0) -> Plot:
    """Compute the sequence of high-resolution range profiles (HRRP)."""
    profiles, ranges = _centred_profiles(echo, slice(None), min_cells)
    times = Axis("Time", "s", np.arange(echo.pulses) / echo.radar.prf)
    return Plot("Range profiles (HRRP)", np.abs(profiles), times, ranges)


def jtf(echo: Echo, length: int) -> Plot:
    """Compute the spectrogram (JTF) of the narrowband echo, or without one of the band's middle frequency."""
    signal = echo.narrowband
    if signal is None:
        signal = echo.parts["wideband"][:, echo.parts["wideband"].shape[1] // 2]
    hop = min(math.ceil(echo.pulses / MAX_SPECTRA), length // 2)
    instants = np.arange(0, echo.pulses, hop)
    spectra, dopplers = _centred_spectra(signal, instants, length, echo.radar.prf)
    return Plot("Time-frequency picture (JTF)", spectra, Axis("Time", "s", instants / echo.radar.prf), dopplers)


def rid(echo: Echo, instant: int, length: int, min_cells: int = 0) -> Plot:
    """Compute the range-instantaneous-Doppler image (RID) at one pulse."""
    first = max(instant - length // 2, 0)
    profiles, ranges = _centred_profiles(echo, slice(first, first + length), min_cells)
    spectra, dopplers = _centred_spectra(profiles.T, np.array([instant - first]), length, echo.radar.prf)
    title = f"Range-instantaneous-Doppler image (RID) at {instant / echo.radar.prf:g} s"
    return Plot(title, np.ascontiguousarray(spectra[:, 0].T), dopplers, ranges)


def range_profiles(wideband: Samples, cells: int) -> Samples:
    """Return (pulses, cells) range profiles. The cells span the unambiguous range from 0, in an FFT's order."""
    profiles: Samples = scipy.fft.ifft(wideband * _taper(wideband.shape[1]), cells, norm="forward", overwrite_x=True)
    return profiles


def doppler_spectra(signals: Samples, instants: Array, length: int, bins: int) -> Samples:
    """Return the (..., instants, bins) spectra of `length` pulses around each instant of (..., pulses) signals.

    The bins, whose number is even, span the pulse rate with 0 Hz at `bins // 2`. Past the record's ends the signal is
    zero.
    """
    pulses = instants[:, None] + np.arange(length) - length // 2
    weights = _taper(length) * ((pulses >= 0) & (pulses < signals.shape[-1]))
    weights[:, 1::2] *= -1  # moves 0 Hz to the middle bin
    spectra: Samples = scipy.fft.fft(signals.take(pulses, -1, mode="clip") * weights, bins, overwrite_x=True)
    return spectra


def power(samples: Samples) -> Floats:
    squares: Floats = np.square(samples.real) + np.square(samples.imag)
    return squares


def _centred_profiles(echo: Echo, pulses: slice, min_cells: int) -> tuple[Samples, Axis]:
    wideband = echo.parts["wideband"][pulses]
    cells, step = max(wideband.shape[1], min_cells), echo.radar.bandwidth / (wideband.shape[1] - 1)
    ranges = scipy.fft.fftshift(scipy.fft.fftfreq(cells, 2 * step / LIGHT_SPEED))
    return scipy.fft.fftshift(range_profiles(wideband, cells), 1), Axis("Range", "m", ranges)


def _centred_spectra(signals: Samples, instants: Array, length: int, prf: float) -> tuple[Floats, Axis]:
    length = min(length, signals.shape[-1])
    bins = max(MIN_DOPPLER_BINS, 2 * scipy.fft.next_fast_len(length))
    amplitudes = np.abs(doppler_spectra(signals, instants, length, bins))
    return amplitudes, Axis("Doppler", "Hz", scipy.fft.fftshift(scipy.fft.fftfreq(bins, 1 / prf)))


@lru_cache(64)
def _taper(length: int) -> Floats:
    """Return a Hamming window that sums to 1. Its sidelobes are 42 dB down."""
    weights = np.hamming(length)
    return np.asarray(weights / weights.sum(), np.float32)
