"""Resamples an echo to the pulse rate and band of a model's radar, or says why that is impossible."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from feedhorn.errors import BadInput
from feedhorn.radar.echoes.echo import Echo, Radar, Samples
from feedhorn.radar.echoes.features import EchoViews

SHORTFALL = 0.03  # the share by which a pulse rate or a bandwidth may be below the model's
CARRIER_TOLERANCE = 0.1  # a change of carrier looks to a model like a change in the body's size and motion


def conform(echo: Echo, features: EchoViews, name: str) -> Echo:
    """Resample an echo to the model's radar, or raise `BadInput` with the reason why it cannot be."""
    radar, wanted = echo.radar, features.radar
    if features.only:
        if features.only not in echo.parts:
            raise BadInput(f"{name} has no {features.only} echo, and the model was trained on that part alone.")
        echo = echo.with_parts({features.only: echo.parts[features.only]})
    for part, samples in echo.parts.items():
        _check_signal(samples, f"The {part} echo of {name}")
    if radar.prf < (1 - SHORTFALL) * wanted.prf:
        raise BadInput(
            f"{name} has {radar.prf:g} pulses a second, and the model needs {wanted.prf:g} or more. "
            "Resampling cannot undo the aliasing of a slower radar."
        )
    ratio = Fraction(max(radar.prf / wanted.prf, 1)).limit_denominator(50) if radar.prf != wanted.prf else 1
    needed = int((features.pulses - 1) * ratio) + 1
    if echo.pulses < needed:
        raise BadInput(
            f"{name} is too short: it has {echo.pulses} pulses, and the model needs {needed} at {radar.prf:g} Hz, "
            f"which is {features.pulses / wanted.prf:g} s. Pulses are the first axis."
        )
    if echo.narrowband is not None:
        _check_carrier(radar.carrier, wanted, f"The narrowband echo of {name} is at {radar.carrier / 1e9:g} GHz")
    if echo.wideband is not None:
        echo = _crop_band(echo, echo.wideband, features, name)
    if ratio == 1:
        return echo
    decimated = {part: _decimate(samples, Fraction(ratio)) for part, samples in echo.parts.items()}
    return replace(echo.with_parts(decimated), radar=replace(echo.radar, prf=radar.prf / ratio))


def _check_signal(samples: Samples, subject: str) -> None:
    if samples.flat[0].imag or samples.imag.any():
        return
    if not samples.any():
        raise BadInput(f"{subject} is zero throughout. Leave out a part that was not recorded.")
    if np.ptp(samples.real):
        raise BadInput(f"{subject} is real-valued: its imaginary part is zero. Save the I/Q samples as I + jQ.")


def _check_carrier(carrier: float, wanted: Radar, fact: str) -> None:
    if abs(carrier / wanted.carrier - 1) > CARRIER_TOLERANCE + 1e-9:
        raise BadInput(
            f"{fact}, and the model needs a carrier within {CARRIER_TOLERANCE:.0%} of {wanted.carrier / 1e9:g} GHz. "
            "A body scatters differently in another band, so the echo cannot be resampled."
        )


def _crop_band(echo: Echo, wideband: Samples, features: EchoViews, name: str) -> Echo:
    """Keep only the frequencies of the model's band, or of the nearest band that is as wide."""
    radar, wanted, count = echo.radar, features.radar, wideband.shape[1]
    step, spare = radar.bandwidth / (count - 1), max(radar.bandwidth - wanted.bandwidth, 0) / 2
    if radar.bandwidth < (1 - SHORTFALL) * wanted.bandwidth:
        raise BadInput(
            f"{name} has a bandwidth of {radar.bandwidth / 1e9:g} GHz, and the model needs {wanted.bandwidth / 1e9:g} "
            "or more. Resampling cannot add range resolution. The narrowband echo alone can be classified."
        )
    if step > (widest := features.cell_rate / features.cells):
        raise BadInput(
            f"The frequencies of {name} are {step / 1e6:g} MHz apart, and the model needs at most {widest / 1e6:g}. "
            "Ranges that it must tell apart have folded onto each other."
        )
    centre = min(max(wanted.carrier, radar.carrier - spare), radar.carrier + spare)
    _check_carrier(centre, wanted, f"The band of {name} is centred on {radar.carrier / 1e9:g} GHz")
    if not spare:
        return echo
    kept = np.flatnonzero(abs(radar.frequencies(count) - centre) <= (wanted.bandwidth + step) / 2)
    return Echo(wideband[:, kept[0] : kept[-1] + 1], echo.narrowband, Radar(radar.prf, centre, (len(kept) - 1) * step))


def _decimate(samples: Samples, ratio: Fraction) -> Samples:
    """Lower the pulse rate. The filter passes twice the new band, since fast Dopplers alias in the training data."""
    from scipy.signal import firwin, resample_poly  # slow to import, and seldom needed

    down, up = ratio.as_integer_ratio()
    cutoff = min(1 / up, 2 / down, 0.999)
    taps = firwin(2 * round(12 / cutoff) + 1, cutoff, window=("kaiser", 5)).astype(np.float32)
    return np.asarray(resample_poly(samples, up, down, window=taps), np.complex64)
