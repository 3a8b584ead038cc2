"""The faults of a radar that change no echo's class."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from feedhorn.radar.echoes.echo import Echo
from feedhorn_training.echoes.simulators.echoes import noisy


def with_faults(echo: Echo, snr_db: float, rng: Generator) -> Echo:
    """Add noise, and at times an uneven band, a gain that fades and flickers, and lost pulses."""
    if echo.wideband is not None and rng.random() < 0.3:
        band = np.linspace(-1, 1, echo.wideband.shape[1], dtype=np.float32)
        tilt, taper, curvature = rng.uniform([-0.3, 0, -0.5], [0.3, 1.5, 0.5]).tolist()
        echo = replace(echo, wideband=echo.wideband * np.exp(tilt * band - (taper + 1j * curvature) * band**2))
    if rng.random() < 0.08:
        depth, first, last = rng.uniform(0, [0.3, 20, 20])
        fading = depth * np.sin(np.linspace(first, last, echo.pulses))
        gains = np.exp(fading + rng.normal(0, rng.uniform(0, 0.2), echo.pulses), dtype=np.float32)
        echo = echo.with_parts({part: (samples.T * gains).T for part, samples in echo.parts.items()})
    echo = noisy(echo, snr_db, rng)
    if rng.random() < 0.05:
        lost = rng.random(echo.pulses) < rng.uniform(0, 0.1)
        for samples in echo.parts.values():
            samples[lost] = 0
    return echo
