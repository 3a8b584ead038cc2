"""Times a sweep of the 2-D VMD against libvmd's: `python -m benchmarks.vmd`."""

import timeit
from unittest import mock

import numpy as np
from libvmd.vmd import vmd2

from feedhorn.radar.arrays import Array, Floats
from feedhorn.radar.vmd import decompose

MODES, ALPHA, SWEEPS, TAU = 3, 1000, 30, 0.1


def libvmd(image: Floats, modes: int, alpha: float, sweeps: int, tau: float, hold_first: bool) -> tuple[Array, Array]:
    """With the arguments and results of `decompose`."""
    with mock.patch.dict(np.sctypeDict, complex_=np.complex128):  # a name that NumPy 2 dropped
        found, _, centres = vmd2(
            image.astype(float), modes, alpha, tau, DC=int(hold_first), init=0, tol=0, N=sweeps + 1
        )
    return np.moveaxis(found, 2, 0), centres[::-1].T


def seconds_per_sweep(side: int) -> list[float]:
    image = np.random.default_rng(0).random((side, side), np.float32)
    calls = [
        lambda: libvmd(image, MODES, ALPHA, SWEEPS, TAU, True),
        lambda: decompose(image, MODES, ALPHA, SWEEPS, TAU),
    ]
    return [min(timeit.repeat(call, number=1, repeat=7)) / SWEEPS for call in calls]


if __name__ == "__main__":
    for side in (64, 128, 512):
        theirs, ours = seconds_per_sweep(side)
        print(f"{side} x {side}: libvmd {theirs * 1e3:.3f} ms a sweep, ours {ours * 1e3:.4f} ms, {theirs / ours:.0f} x")
