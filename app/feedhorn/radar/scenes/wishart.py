"""The Wishart classifier, and its clustering from the zones of the H/alpha plane (Lee et al. 1999)."""

import numpy as np

from feedhorn.core.arrays import Array, Floats
from feedhorn.radar.kernels import kernel
from feedhorn.radar.scenes.eigen import h_a_alpha
from feedhorn.radar.scenes.polarimetry import plane_views, span, to_matrices

# Cloude and Pottier's zones: for each band of entropy, where it starts, and the alphas that divide it.
ZONES = ((0.0, (42.5, 47.5)), (0.5, (40.0, 50.0)), (0.9, (55.0,)))
MECHANISMS = (
    *(f"low-entropy {name}" for name in ("surface", "dipole", "double bounce")),
    *(f"medium-entropy {name}" for name in ("surface", "volume", "double bounce")),
    *(f"high-entropy {name}" for name in ("volume", "multiple scattering")),
)
MOST, PER_ZONE = 8, 3  # clusters
ROUNDS, SETTLED = 10, 0.005
ALIKE = 0.2  # halves of one population lie at most about this far apart, in units of its own spread
LOADING = 1e-4  # of the power, so that a pure target's matrix has an inverse


def discriminants(centres: Array) -> tuple[Floats, Floats]:
    """Weights (classes, 9) and biases of minus the distance ln|C| + tr(C^-1 T) from each of (9, classes) centres."""
    inverses = np.linalg.inv(_regular(centres))
    weights = np.stack(plane_views(2 * inverses - inverses * np.eye(3)), axis=1)  # a term stands for its conjugate too
    return -weights.astype(np.float32), np.linalg.slogdet(inverses)[1].astype(np.float32)


def nearest(t3: Floats, weights: Floats, biases: Floats) -> Array:
    """For each pixel of (9, ...) planes, the index of its class."""
    indexes = np.zeros(t3.shape[1:], np.uint8)
    _choose(np.ascontiguousarray(t3).reshape(9, -1), weights, biases, indexes.reshape(-1))
    return indexes


def zones(t3: Floats) -> Array:
    """Indices into `MECHANISMS`."""
    entropy, _, alpha = h_a_alpha(t3)
    found, first = np.zeros(entropy.shape, np.intp), 0
    for start, alphas in ZONES:
        found = np.where(entropy >= start, first + np.digitize(alpha, alphas), found)
        first += len(alphas) + 1
    return found


def cluster(pixels: Floats) -> tuple[Floats, Array]:
    """(9, clusters) centres of (9, pixels) filtered matrices, and for each its zone plus 8 times its rank there.

    A zone starts as a dark, a middle and a bright cluster, since H and alpha are blind to power. A cluster drifts from
    the zone that it started in, so it goes by where its centre ends, the darkest first.
    """
    members, powers = zones(pixels) * PER_ZONE, np.log(span(pixels))
    volume = _log_determinants(pixels[:, :: 1 + pixels.shape[1] // 4000]).mean()
    for zone in np.unique(members):
        own = powers[members == zone]
        darkest, brightest = np.quantile(own, [0.02, 0.98])
        members[members == zone] += np.digitize(own, np.linspace(darkest, brightest, PER_ZONE + 1)[1:-1])
    while True:
        members = _settle(pixels, members)
        count = members.max()
        while pair := _pair_to_merge(pixels, members, volume):
            members = _renumbered(np.where(members == pair[1], pair[0], members))
        if members.max() == count:
            break
    centres = _centres(pixels, members)
    centres = centres[:, np.argsort(span(centres))]
    found = zones(centres)
    ranks = np.tril(found == found[:, None], -1).sum(axis=1)
    return centres, found + len(MECHANISMS) * ranks


def _settle(pixels: Floats, members: Array) -> Array:
    for _ in range(ROUNDS):
        before, members = _renumbered(members), nearest(pixels, *discriminants(_centres(pixels, members)))
        if np.mean(before != members) < SETTLED:
            break
    return _renumbered(members)


def _renumbered(members: Array) -> Array:
    return np.asarray((np.cumsum(np.bincount(members) > 0) - 1)[members])


def _centres(pixels: Floats, members: Array) -> Floats:
    counts = np.bincount(members)
    return np.array([np.bincount(members, plane)[counts > 0] / counts[counts > 0] for plane in pixels], np.float32)


def _pair_to_merge(pixels: Floats, members: Array, volume: float) -> tuple[int, int] | None:
    """The nearest two clusters that differ only by speckle, or are among too many. `volume` is the mean ln|T|."""
    centres = _centres(pixels, members)
    own, found, (a, b) = _log_determinants(centres), zones(centres), np.triu_indices(centres.shape[1], 1)
    spread = max(np.average(own, weights=np.bincount(members)) - volume, 1e-4)
    apart = (_log_determinants((centres[:, a] + centres[:, b]) / 2) - (own[a] + own[b]) / 2) / spread
    crowded = (found[a] == found[b]) & (np.bincount(found)[found[a]] > PER_ZONE)
    if not len(candidates := np.flatnonzero((apart < ALIKE) | crowded | (len(own) > MOST))):
        return None
    chosen = candidates[apart[candidates].argmin()]
    return a[chosen], b[chosen]


def _log_determinants(planes: Array) -> Array:
    return np.asarray(np.linalg.slogdet(_regular(planes))[1])


def _regular(planes: Array) -> Array:
    """Positive definite matrices, which measured ones need not be."""
    values, vectors = np.linalg.eigh(to_matrices(planes))
    values = np.maximum(values, LOADING * values[..., -1:])
    return np.asarray((vectors * values[..., None, :]) @ vectors.conj().swapaxes(-1, -2))


@kernel
def _choose(t3: Floats, weights: Floats, biases: Floats, indexes: Array) -> None:
    best = np.full(t3.shape[1], -np.inf, np.float32)
    for start in range(0, t3.shape[1], 1024):  # a stretch that stays in the cache for all classes
        for index in range(len(biases)):
            w = weights[index]
            for i in range(np.uint64(start), np.uint64(min(start + 1024, t3.shape[1]))):
                score = biases[index]
                for element in range(9):
                    score += w[element] * t3[element, i]
                indexes[i] = index if score > best[i] else indexes[i]
                best[i] = max(score, best[i])
