"""Simulated echoes."""

from functools import cache

import numpy as np

from feedhorn_training.echoes.simulators.bodies import CLASSES
from feedhorn_training.echoes.simulators.echoes import RADAR, Precession, Signature, noisy

MODEL = "echo-fusion"
ROUTE, VIEW = "/v1/echoes/classify", "/v1/echoes/view"
MOTION = Precession(elevation=23, angle=3, frequency=2, phase=1)


@cache
def signature(name, radar=RADAR, frequencies=101):
    return Signature(CLASSES[name].body, 20, 26, radar, frequencies)


def simulated(name="round_cone", snr_db=15, pulses=101, radar=RADAR, frequencies=101):
    """The variables of its file."""
    return noisy(signature(name, radar, frequencies).echo(MOTION, pulses), snr_db, np.random.default_rng(0)).parts
