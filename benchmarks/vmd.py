"""Times a sweep of the 2-D VMD against libvmd's: `python -m benchmarks.vmd`."""

import timeit

import numpy as np

from feedhorn.radar.chips.vmd import decompose
from harness.plain_vmd import libvmd

MODES, ALPHA, SWEEPS, TAU = 3, 1000, 30, 0.1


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
