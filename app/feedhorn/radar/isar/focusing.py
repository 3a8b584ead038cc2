"""Takes a target's movement along the line of sight out of an echo, pulse by frequency."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
import scipy

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.echoes.echo import Samples
from feedhorn.radar.echoes.views import power

WORTHWHILE = 0.12  # a fall in entropy; speckle alone can be talked into a smaller one
FINE = 4  # profiles are aligned on this many points for each range cell
MEMORY = 0.9  # of the profile that the next pulse is aligned with
MAX_SWEEPS, SETTLED = 60, 1e-3
STRONGEST = 128  # the range cells that autofocus looks at
MIN_PULSES, SHORTEST = 8, 32  # to correct, and to shorten to
STILL = 0.3  # a walk of fewer range cells is not worth trying to undo

Form = Callable[[Samples], Samples]  # from an echo to its image, of one shape whatever the pulses


def focused(echo: Samples, form: Form, may_shorten: bool) -> Samples:
    """The echo after the least correction that makes its image clearly sharper, or as it is.

    Where the target turns too far for `form`, fewer pulses are sharper: the middle half, or quarter, and so on.
    """
    corrected = _corrected(echo, form)
    margins = [
        (len(echo) - (len(echo) >> halvings)) // 2 for halvings in range(1, (len(echo) // SHORTEST).bit_length())
    ]
    if not (may_shorten and margins):
        return corrected
    shortened = _sharpest([corrected, *(corrected[margin:-margin] for margin in margins)], form)
    margin = (len(echo) - len(shortened)) // 2
    return _sharpest([_corrected(echo[margin:-margin], form), shortened], form) if margin else corrected


def entropy(image: Samples) -> float:
    return _entropy(power(image))[0]


def range_walk(echo: Samples) -> Array:
    """Each pulse's displacement in range cells, by correlating its profile with the aligned ones before it."""
    size = scipy.fft.next_fast_len(FINE * echo.shape[1], real=True)
    spectra = scipy.fft.rfft(np.abs(scipy.fft.ifft(echo, size)))
    turns = (2j * np.pi / size * np.arange(spectra.shape[1])).astype(np.complex64)
    reference, lags = spectra[0], np.zeros(len(echo))
    for pulse, spectrum in enumerate(spectra):
        lags[pulse] = lag = int(scipy.fft.irfft(spectrum * reference.conj(), size).argmax())
        reference = MEMORY * reference + spectrum * np.exp(turns * lag)
    return np.asarray(np.unwrap(lags, period=size) * echo.shape[1] / size)


def autofocused(echo: Samples) -> Samples:
    """With the phase for each pulse that makes the image's entropy least, found as a fixed point."""
    profiles = scipy.fft.ifft(echo)
    profiles = profiles.take(power(profiles).sum(0).argsort()[-STRONGEST:], 1)
    # Start as given or with a steady Doppler centroid, whichever is sharper: the latter undoes errors of any size.
    starts = np.ones(len(echo), np.complex64), steadying(echo)
    turns, last = min(starts, key=lambda start: entropy(scipy.fft.fft(profiles * start[:, None], axis=0))), np.inf
    for _ in range(MAX_SWEEPS):
        image = scipy.fft.fft(profiles * turns[:, None], axis=0, overwrite_x=True)
        now, logarithms = _entropy(power(image))
        if last - now < SETTLED:
            break
        pull = np.vecdot(profiles, scipy.fft.ifft(image * (logarithms - logarithms.min()), axis=0, overwrite_x=True))
        turns, last = np.exp(1j * np.angle(pull)), now
    # Entropy is blind to a shift in Doppler. Keep the centroid where it was or, if there was none, put it at 0.
    steps = np.vecdot(echo[:-1], echo[1:])
    before, after = steps.sum(), (steps * turns[1:] * turns[:-1].conj()).sum()
    shift = (np.angle(before) if abs(before) > 0.7 * abs(after) else 0) - np.angle(after)
    return np.asarray(echo * (turns * np.exp(1j * shift * np.arange(len(echo))).astype(np.complex64))[:, None])


def steadying(echo: Samples) -> Samples:
    """A factor for each pulse that holds the Doppler centroid at 0."""
    phases = np.append(0, np.angle(np.vecdot(echo[:-1], echo[1:]))).cumsum()
    return np.asarray(np.exp(-1j * phases), np.complex64)


def _corrected(echo: Samples, form: Form) -> Samples:
    if len(echo) < MIN_PULSES:
        return echo
    walk, pulses = range_walk(echo), np.arange(len(echo))
    smooth = np.polynomial.Polynomial.fit(pulses, walk, 3)(pulses)
    aligned = (_shifted(echo, cells) for cells in (smooth, walk) if np.ptp(cells) > STILL)
    return _sharpest(chain([echo], map(autofocused, chain([echo], aligned))), form)


def _sharpest(echoes: Iterable[Samples], form: Form) -> Samples:
    """Each must be clearly sharper than the best before it."""
    best, least = None, np.inf
    for echo in echoes:
        if (blur := entropy(form(echo))) < least - WORTHWHILE:
            best, least = echo, blur
    assert best is not None
    return best


def _shifted(echo: Samples, cells: Array) -> Samples:
    """With each pulse's profile where the middle one's is."""
    band = np.arange(echo.shape[1]) / echo.shape[1] - 0.5
    phases = np.outer(cells - cells[len(cells) // 2], 2 * np.pi * band).astype(np.float32)
    return np.asarray(echo * (np.cos(phases) + 1j * np.sin(phases)))


def _entropy(powers: Floats) -> tuple[float, Floats]:
    """And the logarithms of the pixels' shares, which are floored 30 dB below the mean."""
    shares = powers / (powers.sum() or 1)
    logarithms = np.log(shares + 1e-3 / shares.size)
    return -float((shares * logarithms).sum()), logarithms
