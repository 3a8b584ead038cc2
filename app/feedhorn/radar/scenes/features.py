"""The features that a network takes from a scene."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.guide import FEATURE_HALO, Guide
from feedhorn.radar.scenes.polarimetry import QUAD_POL, Polarimetry, has_data
from feedhorn.radar.scenes.speckle import box_sum

POWER_RANGE = 1e4  # powers are clipped 40 dB either side of the reference
COHERENCE_GAIN = 3.0  # brings coherences to about the spread of the log powers


@dataclass(frozen=True)
class LogCoherence:
    """Features of a boxcar mean: the log powers, both parts of each complex coherence, and a last channel of 1.

    The mean skips nodata, and a nodata pixel is zero in every channel, like the padding around a scene.
    """

    name: ClassVar[str] = "log-coherence"

    window: int
    reference_powers: tuple[float, ...]
    polarimetry: Polarimetry = QUAD_POL

    def __post_init__(self) -> None:
        if self.window not in range(1, 100, 2):
            raise ValueError("the window must be odd and below 100")
        if len(self.reference_powers) != len(self.polarimetry.diagonal) or min(self.reference_powers) <= 0:
            raise ValueError("each power needs a positive reference")

    @classmethod
    def fit(cls, pixels: Floats, polarimetry: Polarimetry = QUAD_POL, window: int = 3) -> Self:
        """Centre the powers on the medians of (planes, pixels) training data."""
        medians = np.median(pixels[list(polarimetry.diagonal)], axis=1)
        return cls(window, tuple(medians.clip(medians.max() / POWER_RANGE).tolist()), polarimetry)

    @property
    def channels(self) -> int:
        return self.polarimetry.planes + 1

    @property
    def halo(self) -> int:
        return self.window // 2

    def __call__(self, planes: Floats) -> Floats:
        """Return the (channels, H, W) features."""
        diagonal = np.array(self.polarimetry.diagonal)
        off_diagonal = np.array(self.polarimetry.off_diagonal, np.intp).reshape(-1, 3)
        features = np.empty((self.channels, *planes.shape[1:]), np.float32)
        features[-1] = has_data(planes)
        reference = np.array(self.reference_powers, np.float32)
        _powers_and_coherences(planes, diagonal, off_diagonal, self.window, reference, features)
        powers = features[: len(diagonal)]
        np.log(powers, out=powers)  # NumPy's logarithm is vectorised and Numba's is not
        return features


@dataclass(frozen=True)
class GuidedFeatures:
    """The features of a `Guide`: each pixel's log powers and coherences, and their means within its field."""

    name: ClassVar[str] = "edge-aware-means"
    halo: ClassVar[int] = FEATURE_HALO

    polarimetry: Polarimetry

    def __call__(self, planes: Floats) -> Floats:
        return Guide.of(planes, self.polarimetry).features


@dataclass(frozen=True)
class GuidedLogCoherence(LogCoherence):
    """The features of `LogCoherence`, followed by those of a `Guide`."""

    name: ClassVar[str] = "log-coherence-and-edge-aware-means"

    @property
    def halo(self) -> int:
        return max(super().halo, FEATURE_HALO)

    def __call__(self, planes: Floats, guide: Guide | None = None) -> Floats:
        guide = guide or Guide.of(planes, self.polarimetry)
        return np.concatenate([super().__call__(planes), guide.features])


@kernel
def _powers_and_coherences(
    planes: Floats, diagonal: Array, off_diagonal: Array, window: int, reference: Floats, out: Floats
) -> None:
    last, height, width = planes.shape
    one, gain = np.float32(1), np.float32(COHERENCE_GAIN)
    low, high = np.float32(1 / POWER_RANGE), np.float32(POWER_RANGE)
    padded_row = np.zeros(width + window - 1, np.float32)
    sums = np.empty((last + 1, width), np.float32)
    valid, count = out[last], sums[last]
    for y in range(height):
        for index in range(last):
            box_sum(planes[index], y, window, padded_row, sums[index])
        box_sum(valid, y, window, padded_row, count)
        is_data = valid[y]
        for channel, index in enumerate(diagonal):
            total, ratio, power = sums[index], out[channel, y], reference[channel]
            for x in range(width):
                clipped = min(max(total[x] / (count[x] * power), low), high)
                ratio[x] = clipped if is_data[x] else one
            for x in range(width):  # from here on the row holds 1 / amplitude
                total[x] = one / np.sqrt(max(total[x], low * power))
        for pair, (real, row, column) in enumerate(off_diagonal):
            first, second = sums[row], sums[column]
            for part in range(2):
                term, coherence = sums[real + part], out[len(diagonal) + 2 * pair + part, y]
                for x in range(width):
                    coherence[x] = min(max(term[x] * first[x] * second[x], -one), one) * gain * is_data[x]
