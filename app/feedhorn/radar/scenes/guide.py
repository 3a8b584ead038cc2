"""Where a scene's edges are, and smoothing that stops at them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.tiles import Window
from feedhorn.radar.scenes.pixel_features import pixel_features
from feedhorn.radar.scenes.polarimetry import Polarimetry
from feedhorn.radar.scenes.rings import guided_mean, plain_mean, roughness

NOISE_REACH, NOISE_PASSES = 3, (2, 7)
LEAST_NOISE = 0.2  # for each feature: fields vary even where a filter has taken the speckle out
OWN_WEIGHT = 3.0  # of a pixel among its eight neighbours, in the blur that the first pass takes its edges from

# Each pass has a reach in pixels, and a tolerance: the squared distance, as a share of the noise, that it smooths over.
MEAN_PASSES = ((1, 0.4), (2, 0.15), (4, 0.07), (7, 0.05))
SMOOTHING_PASSES = ((14, 0.02), (7, 0.03), (4, 0.05), (2, 0.1), (1, 0.2))
ENOUGH_FEATURES = 9  # with fewer, speckle passes for an edge more often, and the tolerances are wider

FEATURE_HALO = NOISE_REACH + sum(NOISE_PASSES) + sum(reach for reach, _ in MEAN_PASSES[1:])
SMOOTHING_HALO = sum(reach for reach, _ in SMOOTHING_PASSES)
HALO = FEATURE_HALO + SMOOTHING_HALO


@dataclass(frozen=True)
class Guide:
    """A tile's features, pixel by pixel and as edge-aware means. Nodata is zero in every array.

    Distances are measured against the speckle and texture nearby, so nothing needs fitting to a sensor or a scene.
    """

    features: Floats  # what a classifier takes: the pixels' features, then their means
    strictness: Floats  # one over the squared distance that noise puts between two pixels
    valid: Floats
    level: int = 0  # in a preview, each pixel stands for 2**level rows and columns, and passes reach as much less far

    @classmethod
    def of(cls, planes: Floats, polarimetry: Polarimetry, level: int = 0) -> Self:
        """Make a tile's guide, which is exact from `FEATURE_HALO` pixels inside the tile."""
        valid = (polarimetry.span(planes) > 0).astype(np.float32)
        pixels = pixel_features(planes, polarimetry)
        noise = roughness(pixels, valid, NOISE_REACH) + np.float32(LEAST_NOISE * len(pixels))
        strictness = np.reciprocal(noise)[None]  # edges hardly move a mean of reciprocals
        for reach in NOISE_PASSES:
            strictness = plain_mean(strictness, valid, reach)
        features = np.empty((2 * len(pixels), *valid.shape), np.float32)
        features[: len(pixels)] = pixels
        if level:
            features[len(pixels) :] = pixels  # there may be no pass
        means, source, edges = features[len(pixels) :], pixels, plain_mean(pixels, valid, 1, OWN_WEIGHT)
        for reach, tolerance in _at_level(MEAN_PASSES, level):
            guided_mean(source, valid, reach, edges, strictness[0], tolerance * _slack(pixels) ** 0.5, out=means)
            source = edges = means
        return cls(features, strictness[0], valid, level)

    @property
    def pixels(self) -> Floats:
        return self.features[: len(self.features) // 2]

    @property
    def means(self) -> Floats:
        return self.features[len(self.features) // 2 :]

    def cropped(self, window: Window) -> Self:
        features, strictness, valid = (
            np.ascontiguousarray(array[..., *window]) for array in (self.features, self.strictness, self.valid)
        )
        return replace(self, features=features, strictness=strictness, valid=valid)

    def smooth(self, probabilities: Floats) -> Floats:
        """Average finite (classes, H, W) probabilities within fields, in place, and zero them at nodata.

        The result is exact `SMOOTHING_HALO` pixels inside the part where both they and the guide are.
        """
        means, slack = self.means, _slack(self.means)
        for reach, tolerance in _at_level(SMOOTHING_PASSES, self.level):
            guided_mean(probabilities, self.valid, reach, means, self.strictness, tolerance * slack, out=probabilities)
        return probabilities


def halo_saved(level: int) -> int:
    """Return by how much the passes of a preview reach less far than `HALO`."""
    return sum(reach - (reach >> level) for reach, _ in (*MEAN_PASSES[1:], *SMOOTHING_PASSES))


def _at_level(passes: Sequence[tuple[int, float]], level: int) -> list[tuple[int, float]]:
    return [(reach >> level, tolerance) for reach, tolerance in passes if reach >> level]


def _slack(features: Floats) -> float:
    return max(ENOUGH_FEATURES / len(features), 1)
