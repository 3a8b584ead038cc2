"""Areas and accuracies estimated from a sample that is stratified by a map's classes.

The estimators are equations 1 to 11 of Olofsson et al. (2014), doi 10.1016/j.rse.2014.02.015.
"""

from dataclasses import dataclass

import numpy as np

from feedhorn.core.arrays import Array

Z_95 = 1.96
MAX_VARIANCE = 0.25  # the largest variance of a single yes-or-no sample


@dataclass(frozen=True)
class Estimates:
    """Each estimate has a value and the half-width of its 95% interval along its last axis. NaN means undefined."""

    overall_accuracy: Array
    users_accuracy: Array
    producers_accuracy: Array
    areas: Array


def estimate(counts: Array, mapped: Array) -> Estimates:
    """Estimate from `counts[i, j]` samples of reference class j in map class i, whose area is `mapped[i]`.

    A map class without samples is left out, along with its area. One with a single sample has no variance to measure,
    and takes the largest possible.
    """
    sizes = counts.sum(axis=1, keepdims=True)
    mapped = np.where(sizes[:, 0] > 0, mapped, 0).astype(float)
    shares = counts / sizes.clip(1)
    variances = np.where(sizes > 1, shares * (1 - shares) / (sizes - 1).clip(1), MAX_VARIANCE)
    cell_variances = mapped[:, None] ** 2 * variances
    right, right_variances = mapped * shares.diagonal(), cell_variances.diagonal()
    areas, area_variances = mapped @ shares, cell_variances.sum(axis=0)
    divisors = np.where(areas > 0, areas, np.nan)
    producers = right / divisors
    producers_variances = (1 - producers) ** 2 * right_variances + producers**2 * (area_variances - right_variances)
    return Estimates(
        overall_accuracy=_with_margin(right.sum(), right_variances.sum()) / mapped.sum(),
        users_accuracy=np.where(sizes > 0, _with_margin(shares.diagonal(), variances.diagonal()), np.nan),
        producers_accuracy=_with_margin(producers, producers_variances / divisors**2),
        areas=_with_margin(areas, area_variances),
    )


def _with_margin(values: Array, variances: Array) -> Array:
    return np.stack([values, Z_95 * np.sqrt(variances)], axis=-1)
