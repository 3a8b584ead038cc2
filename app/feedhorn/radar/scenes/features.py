"""What a PolSAR network sees of a scene."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.polarimetry import DIAGONAL, OFF_DIAGONAL
from feedhorn.radar.scenes.speckle import box_sum

POWER_RANGE = 1e4  # powers are clipped 40 dB either side of the reference
COHERENCE_GAIN = 3.0  # brings coherences to about the spread of the log powers


@dataclass(frozen=True)
class LogCoherence:
    """Ten channels from a boxcar mean of T3: three log powers, three complex coherences, and 1 for data.

    The mean skips nodata, and a nodata pixel is zero in every channel, like the padding around a scene.
    """

    name: ClassVar[str] = "log-coherence"
    channels: ClassVar[int] = 10

    window: int
    reference_powers: tuple[float, float, float]

    def __post_init__(self) -> None:
        if self.window not in range(1, 100, 2) or min(self.reference_powers) <= 0:
            raise ValueError("the window must be odd and below 100, and the reference powers positive")

    @classmethod
    def fit(cls, pixels: Floats, window: int = 3) -> Self:
        """Centre the powers on the medians of (9, pixels) training data."""
        medians = np.median(pixels[list(DIAGONAL)], axis=1)
        t11, t22, t33 = medians.clip(medians.max() / POWER_RANGE).tolist()
        return cls(window, (t11, t22, t33))

    @property
    def halo(self) -> int:
        return self.window // 2

    def __call__(self, t3: Floats) -> Floats:
        """(10, H, W) features of (9, H, W) planes whose nodata is zero."""
        features = np.empty((self.channels, *t3.shape[1:]), np.float32)
        _powers_and_coherences(t3, self.window, np.array(self.reference_powers, np.float32), features)
        np.log(features[:3], out=features[:3])  # NumPy's logarithm is vectorised and Numba's is not
        return features


@kernel
def _powers_and_coherences(t3: Floats, window: int, reference: Floats, out: Floats) -> None:
    _, height, width = t3.shape
    zero, one, gain = np.float32(0), np.float32(1), np.float32(COHERENCE_GAIN)
    low, high = np.float32(1 / POWER_RANGE), np.float32(POWER_RANGE)
    valid = out[9]
    for y in range(height):
        for x in range(width):
            valid[y, x] = t3[0, y, x] + t3[5, y, x] + t3[8, y, x] > zero

    padded_row = np.zeros(width + window - 1, np.float32)
    sums = np.empty((10, width), np.float32)
    count = sums[9]
    for y in range(height):
        for element in range(9):
            box_sum(t3[element], y, window, padded_row, sums[element])
        box_sum(valid, y, window, padded_row, count)
        has_data = valid[y]
        for channel, element in enumerate(DIAGONAL):
            total, ratio, power = sums[element], out[channel, y], reference[channel]
            for x in range(width):
                clipped = min(max(total[x] / (count[x] * power), low), high)
                ratio[x] = clipped if has_data[x] else one
            for x in range(width):  # from here on the row holds 1 / amplitude
                total[x] = one / np.sqrt(max(total[x], low * power))
        for pair, (real, row, column) in enumerate(OFF_DIAGONAL):
            first, second = sums[row], sums[column]
            for part in range(2):
                term, coherence = sums[real + part], out[3 + 2 * pair + part, y]
                for x in range(width):
                    coherence[x] = min(max(term[x] * first[x] * second[x], -one), one) * gain * has_data[x]
