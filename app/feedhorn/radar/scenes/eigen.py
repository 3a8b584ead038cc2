"""Cloude and Pottier's entropy, anisotropy and alpha, from eigenvalues in closed form."""

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.radar.kernels import kernel

TINY = 1e-6  # as a share of the span; float32 cannot tell closer eigenvalues apart


def h_a_alpha(t3: Floats) -> Floats:
    """Return entropy, anisotropy, and alpha in degrees, of (9, ...) planes. Negative eigenvalues count as zero."""
    shares, cosines = np.empty((2, 3, t3[0].size), np.float32)
    _eigensystem(np.ascontiguousarray(t3).reshape(9, -1), shares, cosines)
    entropy = (shares * np.log(np.maximum(shares, np.float32(1e-30)))).sum(0) / np.float32(-np.log(3))
    minor = shares[1] + shares[2]
    anisotropy = (shares[1] - shares[2]) / np.maximum(minor, np.float32(TINY)) * (minor > TINY)
    alpha = (shares * np.arccos(cosines)).sum(0) * np.float32(180 / np.pi)
    return np.stack([entropy.clip(0, 1), anisotropy, alpha.clip(0, 90)]).reshape(3, *t3.shape[1:])


@kernel
def _eigensystem(t3: Floats, shares: Floats, cosines: Floats) -> None:
    """Fill in each eigenvalue's share of the span, largest first, and the size of its vector's first component.

    The loop has no branches or trigonometry, so that it vectorises.
    """
    for i in range(t3.shape[1]):
        scale = 1 / max(np.float64(t3[0, i]) + t3[5, i] + t3[8, i], 1e-300)
        a, b, c = t3[0, i] * scale - 1 / 3, t3[5, i] * scale - 1 / 3, t3[8, i] * scale - 1 / 3
        ab_re, ab_im, ac_re, ac_im = t3[1, i] * scale, t3[2, i] * scale, t3[3, i] * scale, t3[4, i] * scale
        bc_re, bc_im = t3[6, i] * scale, t3[7, i] * scale
        ab, ac, bc = ab_re**2 + ab_im**2, ac_re**2 + ac_im**2, bc_re**2 + bc_im**2
        triple = (ab_re * bc_re - ab_im * bc_im) * ac_re + (ab_re * bc_im + ab_im * bc_re) * ac_im
        determinant = a * b * c - a * bc - b * ac - c * ab + 2 * triple
        spread = np.sqrt((a * a + b * b + c * c) / 6 + (ab + ac + bc) / 3 + 1e-60)

        # In units of the spread, the eigenvalues solve x^3 - 3x = skew. One lies well apart: Newton finds it.
        skew = min(abs(determinant) / (spread * spread * spread), 2.0)
        root = 1.7320508 + 0.134 * skew
        for _ in range(3):
            root -= (root * (root * root - 3) - skew) / (3 * root * root - 3)
        is_largest = determinant >= 0
        lone = root * spread if is_largest else -root * spread
        gap = spread * np.sqrt(max(12 - 3 * root * root, 0.0))
        upper, lower = (gap - lone) / 2, (-gap - lone) / 2

        # An eigenvector's first component follows from the minor that omits it. If eigenvalues are equal, one gets all.
        of_lone = ((lone - b) * (lone - c) - bc) / ((lone - upper) * (lone - lower))
        of_lone = min(max(of_lone, 0.0), 1.0) if spread > TINY else 1.0
        of_upper = ((upper - b) * (upper - c) - bc) / ((upper - lone) * gap)
        of_upper = min(max(of_upper, 0.0), 1 - of_lone) if gap > TINY else 1 - of_lone
        of_lower = max(1 - of_lone - of_upper, 0.0)

        first = max((lone if is_largest else upper) + 1 / 3, 0.0)
        second = max((upper if is_largest else lower) + 1 / 3, 0.0)
        third = max((lower if is_largest else lone) + 1 / 3, 0.0)
        total = 1 / (first + second + third)
        shares[0, i], shares[1, i], shares[2, i] = first * total, second * total, third * total
        cosines[0, i] = np.sqrt(np.float32(of_lone if is_largest else of_upper))
        cosines[1, i] = np.sqrt(np.float32(of_upper if is_largest else of_lower))
        cosines[2, i] = np.sqrt(np.float32(of_lower if is_largest else of_lone))


def dual_pol_h_alpha(c2: Floats) -> Floats:
    """Return entropy, anisotropy, and alpha in degrees, of a C2 with the co-polar channel first (Cloude 2007)."""
    difference, cross = (c2[0] - c2[3]) / (c2[0] + c2[3]), 2 * np.hypot(c2[1], c2[2]) / (c2[0] + c2[3])
    anisotropy = np.minimum(np.hypot(difference, cross), 1)  # the gap between the eigenvalues, as a share of their sum
    shares = np.stack([1 + anisotropy, 1 - anisotropy]) / 2
    entropy = -(shares * np.log2(np.maximum(shares, np.float32(1e-30)))).sum(axis=0)
    first_alpha = np.arctan2(cross, difference) * np.float32(90 / np.pi)
    return np.stack([entropy.clip(0, 1), anisotropy, shares[0] * first_alpha + shares[1] * (90 - first_alpha)])
