"""Translational motion compensation of an echo (pulse by frequency): range alignment, then autofocus."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
import scipy

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.stopping import check_stopped
from feedhorn.radar.echoes.echo import Samples
from feedhorn.radar.echoes.views import power

MIN_ENTROPY_DROP = 0.12  # a correction must lower the entropy this much, which autofocus cannot do on pure speckle
OVERSAMPLING = 4  # profiles are aligned on this many points for each range cell
FORGETTING_FACTOR = 0.9  # the decay of the reference profile that each pulse is aligned with
MAX_ITERATIONS, TOLERANCE = 60, 1e-3
AUTOFOCUS_CELLS = 128  # autofocus uses only this many of the strongest range cells
MIN_PULSES = 8  # a shorter echo is not corrected
MIN_APERTURE = 32  # an echo is never shortened to fewer pulses
MIN_WALK = 0.3  # a walk of fewer range cells is not worth trying to undo

ImageFormer = Callable[[Samples], Samples]  # forms an image, whose shape does not depend on the number of pulses


def focused(echo: Samples, form: ImageFormer, may_shorten: bool) -> Samples:
    """Apply the simplest correction that makes the echo's image clearly sharper, if any does.

    If the target rotates too far for `form`, fewer pulses give a sharper image. With `may_shorten`, the middle half,
    the middle quarter and so on are tried.
    """
    corrected = _compensate(echo, form)
    margins = [
        (len(echo) - (len(echo) >> halvings)) // 2 for halvings in range(1, (len(echo) // MIN_APERTURE).bit_length())
    ]
    if not (may_shorten and margins):
        return corrected
    shortened = _sharpest([corrected, *(corrected[margin:-margin] for margin in margins)], form)
    margin = (len(echo) - len(shortened)) // 2
    return _sharpest([_compensate(echo[margin:-margin], form), shortened], form) if margin else corrected


def entropy(image: Samples) -> float:
    return _entropy(power(image))[0]


def range_walk(echo: Samples) -> Array:
    """Estimate each pulse's displacement in range cells, by correlating its profile with the aligned earlier ones."""
    size = scipy.fft.next_fast_len(OVERSAMPLING * echo.shape[1], real=True)
    spectra = scipy.fft.rfft(np.abs(scipy.fft.ifft(echo, size)))
    phase_slope = (2j * np.pi / size * np.arange(spectra.shape[1])).astype(np.complex64)
    reference, lags = spectra[0], np.zeros(len(echo))
    for pulse, spectrum in enumerate(spectra):
        check_stopped()
        lags[pulse] = lag = int(scipy.fft.irfft(spectrum * reference.conj(), size).argmax())
        reference = FORGETTING_FACTOR * reference + spectrum * np.exp(phase_slope * lag)
    return np.asarray(np.unwrap(lags, period=size) * echo.shape[1] / size)


def autofocused(echo: Samples) -> Samples:
    """Correct each pulse's phase by minimum-entropy autofocus, with a fixed-point iteration."""
    profiles = scipy.fft.ifft(echo)
    profiles = profiles.take(power(profiles).sum(0).argsort()[-AUTOFOCUS_CELLS:], 1)
    # Start as given or with a steady Doppler centroid, whichever is sharper: the latter undoes errors of any size.
    starts = np.ones(len(echo), np.complex64), centroid_tracking(echo)
    correction = min(starts, key=lambda start: entropy(scipy.fft.fft(profiles * start[:, None], axis=0)))
    last_entropy = np.inf
    for _ in range(MAX_ITERATIONS):
        image = scipy.fft.fft(profiles * correction[:, None], axis=0, overwrite_x=True)
        current_entropy, logarithms = _entropy(power(image))
        if last_entropy - current_entropy < TOLERANCE:
            break
        gradient = np.vecdot(
            profiles, scipy.fft.ifft(image * (logarithms - logarithms.min()), axis=0, overwrite_x=True)
        )
        correction, last_entropy = np.exp(1j * np.angle(gradient)), current_entropy
    # Entropy is blind to a shift in Doppler. Keep the centroid where it was or, if there was none, put it at 0.
    steps = np.vecdot(echo[:-1], echo[1:])
    before, after = steps.sum(), (steps * correction[1:] * correction[:-1].conj()).sum()
    shift = (np.angle(before) if abs(before) > 0.7 * abs(after) else 0) - np.angle(after)
    ramp = np.exp(1j * shift * np.arange(len(echo))).astype(np.complex64)
    return np.asarray(echo * (correction * ramp)[:, None])


def centroid_tracking(echo: Samples) -> Samples:
    """Return the phase factor for each pulse that holds the Doppler centroid at 0."""
    phases = np.append(0, np.angle(np.vecdot(echo[:-1], echo[1:]))).cumsum()
    return np.asarray(np.exp(-1j * phases), np.complex64)


def _compensate(echo: Samples, form: ImageFormer) -> Samples:
    """Return the sharpest of the echo as it is, autofocused, and autofocused after each of two range alignments."""
    if len(echo) < MIN_PULSES:
        return echo
    walk, pulses = range_walk(echo), np.arange(len(echo))
    smooth = np.polynomial.Polynomial.fit(pulses, walk, 3)(pulses)
    aligned = (_align(echo, cells) for cells in (smooth, walk) if np.ptp(cells) > MIN_WALK)
    return _sharpest(chain([echo], map(autofocused, chain([echo], aligned))), form)


def _sharpest(echoes: Iterable[Samples], form: ImageFormer) -> Samples:
    """Return the echo with the sharpest image. A later one must beat the best so far by `MIN_ENTROPY_DROP`."""
    best, least = None, np.inf
    for echo in echoes:
        if (blur := entropy(form(echo))) < least - MIN_ENTROPY_DROP:
            best, least = echo, blur
    assert best is not None
    return best


def _align(echo: Samples, cells: Array) -> Samples:
    """Shift each pulse's range profile onto the middle pulse's, given the displacements in `cells`."""
    band = np.arange(echo.shape[1]) / echo.shape[1] - 0.5
    phases = np.outer(cells - cells[len(cells) // 2], 2 * np.pi * band).astype(np.float32)
    return np.asarray(echo * (np.cos(phases) + 1j * np.sin(phases)))


def _entropy(powers: Floats) -> tuple[float, Floats]:
    """Return the entropy, and the logarithm of each pixel's share of the power, floored 30 dB below the mean."""
    check_stopped()  # every search for a sharper image calls this, so each can be cancelled
    shares = powers / (powers.sum() or 1)
    logarithms = np.log(shares + 1e-3 / shares.size)
    return -float((shares * logarithms).sum()), logarithms
