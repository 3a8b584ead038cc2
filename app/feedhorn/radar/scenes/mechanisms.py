"""H/alpha-Wishart clustering (Lee et al. 1999), with each pixel kept within its mechanism (Lee et al. 2004)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.radar.scenes.polarimetry import span
from feedhorn.radar.scenes.wishart import discriminants, nearest, zones

MECHANISMS = ("surface", "volume", "double bounce")
OF_ZONE = np.array([0, 1, 2, 0, 1, 2, 1, 2])  # dipoles count as volume, and multiple scattering as double bounce
WINDOW = 5  # the side of the boxcar filter that the matrices should have been through
MAX_CLUSTERS, ROUNDS = 16, 10
LEAST_SHARE = 0.001  # a cluster with a smaller share of the pixels is dropped, unless it is its mechanism's largest


def mechanisms(t3: Floats) -> Array:
    """Return each pixel's index into `MECHANISMS`, by its zone of the H/alpha plane."""
    return np.asarray(OF_ZONE[zones(t3)])


def cluster_id(mechanism: Array | int, rank: Array | int) -> Array | int:
    """Return a cluster's id in the map. `rank` counts a mechanism's clusters from 0, the darkest."""
    return 20 * mechanism + rank + 1


@dataclass(frozen=True)
class WishartClusters:
    """Up to 16 clusters, by mechanism and then from dark to bright. Each mechanism has one, even if it is empty."""

    centres: Floats  # (9, clusters)
    mechanisms: Array

    @classmethod
    def fit(cls, pixels: Floats) -> Self:
        """Cluster (9, pixels) filtered matrices.

        Each mechanism starts with a cluster for each of its zones. Its largest cluster is then split into a darker and
        a brighter half, until the mechanism has its share of the clusters.
        """
        found, groups = zones(pixels), []
        for mechanism in range(len(MECHANISMS)):
            own = OF_ZONE[found] == mechanism
            if not own.any():
                groups.append(pixels.mean(axis=1, keepdims=True))
                continue
            matrices, least = pixels[:, own], LEAST_SHARE * len(found)
            wanted = OF_ZONE.tolist().count(mechanism) + int((MAX_CLUSTERS - len(OF_ZONE)) * own.mean())
            centres, members = _settle(matrices, found[own], least)
            for _ in range(wanted - centres.shape[1]):
                largest, power = members == np.bincount(members).argmax(), span(matrices)
                members[largest & (power > np.median(power[largest]))] = centres.shape[1]
                centres, members = _settle(matrices, members, least)
            groups.append(centres[:, span(centres).argsort()])
        return cls(np.hstack(groups), np.repeat(range(len(groups)), [group.shape[1] for group in groups]))

    @property
    def ids(self) -> Labels:
        ranks = np.arange(len(self.mechanisms)) - np.searchsorted(self.mechanisms, self.mechanisms)
        return np.asarray(cluster_id(self.mechanisms, ranks), np.uint8)

    def label(self, t3: Floats) -> Labels:
        """Return each pixel's cluster id, or 0 at nodata, for filtered (9, H, W) planes."""
        labels, found = np.zeros(t3.shape[1:], np.uint8), mechanisms(t3)
        for mechanism in range(len(MECHANISMS)):
            own = np.flatnonzero(self.mechanisms == mechanism)
            choices = nearest(t3, *discriminants(self.centres[:, own])) + self.ids[own[0]]
            np.copyto(labels, choices, where=(found == mechanism) & (span(t3) > 0))
        return labels


def _settle(pixels: Floats, members: Array, least: float) -> tuple[Floats, Array]:
    """Iterate Wishart clustering from `members`, dropping clusters under `least` pixels. Return centres and members."""
    for _ in range(ROUNDS):
        counts = np.bincount(members)
        kept = counts >= min(least, int(counts.max()))
        centres = np.array([np.bincount(members, plane)[kept] / counts[kept] for plane in pixels], np.float32)
        members = nearest(pixels, *discriminants(centres))
    return centres, members
