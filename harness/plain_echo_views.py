"""An echo model's input computed with SciPy alone, as an oracle and a timing peer."""

import numpy as np
from scipy import fft, signal

from feedhorn.core.arrays import Array


def views(wideband: Array, narrowband: Array) -> Array:
    profiles = fft.ifft(wideband[:100] * signal.windows.hamming(101), 128)
    profiles = np.roll(profiles, 40 - np.argmax(np.sum(np.abs(profiles) ** 2, 0)), 1)[:, :80]
    hrrp = np.sum(np.abs(profiles.reshape(20, 5, 80)) ** 2, 1)
    jtf = np.stack([_spectrogram(narrowband[:100], length, 5, 64) for length in (12, 28, 64)])
    rid = _spectrogram(profiles.T, 24, 25, 24).swapaxes(0, 1)
    return np.concatenate([np.log10(1 + 1e4 * view / view.max()).ravel() / 4 for view in (hrrp, jtf, rid)])


def _spectrogram(signals: Array, length: int, hop: int, bins: int) -> Array:
    """Compute a spectrogram with the quicker of SciPy's two short-time transforms."""
    padded = np.pad(signals, [(0, 0)] * (signals.ndim - 1) + [(length // 2 - hop // 2,) * 2])
    window = signal.windows.hamming(length)
    _, _, spectra = signal.stft(
        padded, 1, window, length, length - hop, bins, return_onesided=False, boundary=None, padded=False
    )
    return np.asarray(fft.fftshift(np.abs(spectra) ** 2, -2).swapaxes(-1, -2)[..., : 100 // hop, :])
