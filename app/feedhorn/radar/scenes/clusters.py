"""Unsupervised mapping for any polarimetry: k-means on edge-aware means, with brightness weighted down."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import scipy

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.core.tiles import Tile
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.familiarity import squared_distances
from feedhorn.radar.scenes.guide import Guide
from feedhorn.radar.scenes.mechanisms import MECHANISMS, WINDOW, mechanisms
from feedhorn.radar.scenes.pixel_features import power_features
from feedhorn.radar.scenes.polarimetry import Polarimetry
from feedhorn.radar.scenes.rings import roughness
from feedhorn.radar.scenes.samples import scattered
from feedhorn.radar.scenes.speckle import means_at

SAMPLE_PIXELS = 24_000
# The weight of brightness, which changes with slope and incidence more than the ratios of powers do.
BRIGHTNESS = {"t3": 0.15, "c2": 0.6, "intensities": 0.6}
# Only this share of the pixels, the most homogeneous, places the centres. Field borders would attract their own.
CALM_SHARE, CALM_REACH = 0.4, 3
WARD_PIXELS, ROUNDS = 2500, 15
MAJORITY = 2 / 3  # a cluster is named after a mechanism only if this share of its pixels has it


@dataclass(frozen=True)
class Survey:
    """A random sample of a scene's pixels for clustering, which is the same however the scene is tiled."""

    rows: Floats
    roughness: Floats
    matrices: Floats  # (pixels, planes) boxcar means
    priorities: Array

    @classmethod
    def of(cls, planes: Floats, guide: Guide, features: Floats, tile: Tile) -> Self:
        """Sample the core of a tile, given the planes, guide and `cluster_features` of its window."""
        corner = np.array([axis.start for axis in tile.core_in_window])
        places = np.argwhere(guide.valid[tile.core_in_window]) + corner
        priorities = scattered(places + [axis.start for axis in tile.window])
        kept = priorities.argpartition(min(SAMPLE_PIXELS, len(places)) - 1)[:SAMPLE_PIXELS]
        ys, xs = places[kept].T
        rough = roughness(guide.means, guide.valid, CALM_REACH) * guide.strictness
        return cls(features[:, ys, xs].T, rough[ys, xs], means_at(planes, ys, xs, WINDOW).T, priorities[kept])

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """Merge samples into one of bounded size, which can be merged again."""
        kept = np.concatenate([part.priorities for part in parts]).argsort()[:SAMPLE_PIXELS]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts])[kept] for field in fields(cls)))


@dataclass(frozen=True)
class Clusters:
    """The centres and names of a scene's clusters, ordered from dark to bright."""

    centres: Floats
    names: tuple[str, ...]

    @classmethod
    def fit(cls, survey: Survey, polarimetry: Polarimetry, count: int = 16) -> Self:
        """Find at most `count` clusters, up to 255, in a survey that is not empty."""
        calm = survey.rows[survey.roughness <= np.quantile(survey.roughness, CALM_SHARE)].astype(np.float64)
        centres = _k_means(calm, _ward_centres(calm[:WARD_PIXELS], count))
        members, _ = scipy.cluster.vq.vq(survey.rows, centres)
        groups = {index: survey.matrices[members == index].T for index in np.unique(members)}
        order = sorted(groups, key=lambda index: np.median(polarimetry.span(groups[index])))
        names = [f"{number}: {_description(groups[index], polarimetry)}" for number, index in enumerate(order, 1)]
        return cls(centres[order].astype(np.float32), tuple(names))

    def label(self, features: Floats) -> Labels:
        """Return each pixel's cluster number, counted from 1, given its `cluster_features`."""
        labels = np.empty(features.shape[1:], np.uint8)
        _nearest(features.reshape(len(features), -1), self.centres, labels.reshape(-1))
        return labels


def cluster_features(guide: Guide, polarimetry: Polarimetry) -> Floats:
    """Return the features to cluster on. They do not depend on the tiling from `HALO` pixels inside a tile."""
    features, powers = guide.smooth(guide.means.copy()), power_features(polarimetry)
    features[powers] -= (1 - BRIGHTNESS[polarimetry.kind]) / len(powers) * sum(features[powers])
    return features


@kernel
def _nearest(features: Floats, centres: Floats, labels: Labels) -> None:
    for start in range(0, len(labels), 1024):  # a stretch that stays in the cache for all centres
        own = labels[start : start + 1024]
        least, squares = np.full(len(own), np.inf, np.float32), np.empty(len(own), np.float32)
        own[:] = 1
        for number, centre in enumerate(centres):
            squared_distances(features, start, centre, squares)
            for i in range(len(own)):
                own[i] = number + 1 if squares[i] < least[i] else own[i]
                least[i] = min(squares[i], least[i])


def _ward_centres(rows: Array, count: int) -> Array:
    """Return initial centres by Ward's clustering, which unlike a random start is robust to luck and rounding."""
    if len(rows) == 1:
        return rows
    hierarchy = scipy.cluster.hierarchy
    return _means(rows, hierarchy.fcluster(hierarchy.ward(rows), count, "maxclust"))


def _k_means(rows: Array, centres: Array) -> Array:
    for _ in range(ROUNDS):
        centres = _means(rows, scipy.cluster.vq.vq(rows, centres, check_finite=False)[0])
    return centres


def _means(rows: Array, members: Array) -> Array:
    counts = np.bincount(members)
    return np.stack([np.bincount(members, column)[counts > 0] / counts[counts > 0] for column in rows.T], axis=1)


def _description(matrices: Floats, polarimetry: Polarimetry) -> str:
    """Describe a cluster by the median powers of its (planes, pixels) matrices, and for quad-pol its mechanism."""
    single = polarimetry.one_period
    pooled = np.hstack(np.split(matrices, polarimetry.periods))
    pooled = pooled[:, single.span(pooled) > 0]
    if single.kind != "t3":
        powers = zip(single.channels, single.diagonal, strict=True)
        return ", ".join(f"{channel} {_decibels(pooled[index])}" for channel, index in powers)
    shares = np.bincount(mechanisms(pooled)) / pooled.shape[1]
    name = MECHANISMS[shares.argmax()] if shares.max() >= MAJORITY else "mixed scattering"
    return f"{name}, {_decibels(single.span(pooled))}"


def _decibels(powers: Array) -> str:
    return f"{round(10 * np.log10(max(float(np.median(powers)), 1e-30)))} dB"
