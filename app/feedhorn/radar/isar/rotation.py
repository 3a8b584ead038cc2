"""Estimates a target's rotation as the one that makes the back-projected image sharpest."""

from dataclasses import replace

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.radar.echoes.echo import Samples
from feedhorn.radar.isar.focusing import MIN_ENTROPY_DROP, entropy
from feedhorn.radar.isar.imaging import Aperture, back_project

NO_TURN = 1e-3  # in radians: a rotation too small to show in the image
TURNS, CENTRES = np.geomspace(0.02, np.pi, 20), np.linspace(-0.3, 0.3, 13)


def sharpest_aperture(echo: Samples, bandwidth: float, turn: float | None) -> Aperture:
    """Estimate the centre of rotation, and the angle unless `turn` gives it, by a grid search and Nelder-Mead."""
    from scipy.optimize import minimize  # slow to import

    def blur(aperture: Aperture) -> float:
        return entropy(back_project(echo, echo.shape, aperture))

    default = Aperture(bandwidth, turn or NO_TURN)
    start = default if turn else min((Aperture(bandwidth, angle) for angle in TURNS), key=blur)
    start = min((replace(start, centre=centre) for centre in CENTRES.tolist()), key=blur)

    def near(steps: Array) -> Aperture:
        return Aperture(bandwidth, turn or float(start.turn * 1.1 ** steps[1]), float(start.centre + 0.02 * steps[0]))

    options = {"initial_simplex": np.eye(3, 2, -1), "xatol": 0.02, "fatol": 0.005, "maxfev": 80}
    found = minimize(lambda steps: blur(near(steps)), np.zeros(2), method="Nelder-Mead", options=options)
    return near(found.x) if found.fun < blur(default) - MIN_ENTROPY_DROP else default
