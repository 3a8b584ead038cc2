"""Ways to turn a satellite's surface into point scatterers. `cell` is the resolution, as a share of the image."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from feedhorn.core.arrays import Array
from feedhorn.radar.isar.masks import PANEL
from feedhorn_training.isar.simulators.pose import RANGE, Pose

SURFACE_POINTS, EDGE_POINTS, FILL_SIDE = 16_000, 6000, 256

Scatterers = tuple[Array, Array]  # positions, and mean powers


def rough(pose: Pose, cell: float, rng: Generator) -> Scatterers:
    """Diffuse surfaces with a specular lobe, broken edges and glints, with shadows."""
    gains = _solid_gains(pose, rng)
    points, normals, solids, area = pose.on_surface(SURFACE_POINTS, rng)
    cosines = np.abs(normals[:, RANGE])
    lobe = _from_decibels(rng.uniform(0, 20)) * np.exp((cosines - 1) / rng.uniform(0.003, 0.05))
    diffuse = rng.uniform(0.02, 0.4) + cosines ** rng.uniform(0.5, 2.5)
    is_outline = rng.random() < 0.2
    level = _from_decibels(rng.uniform(-25, -8)) if is_outline else 1
    groups = [(points, level * area * gains[solids] * (diffuse + lobe))]
    if is_outline or rng.random() < 0.8:
        points, edges, length = pose.on_edges(cell / 2, EDGE_POINTS, rng)
        strengths = _from_decibels(rng.normal(rng.uniform(-4, 8), rng.uniform(1, 6), len(pose.edges)))
        strengths *= rng.random(len(strengths)) > rng.uniform(0, 0.35)
        groups.append((points, length * cell * np.sqrt(gains)[pose.edge_solids[edges]] * strengths[edges]))
    corners = np.concatenate([pose.edges[:, 0], groups[0][0][:: SURFACE_POINTS // 50]])
    glints = corners[rng.integers(len(corners), size=rng.integers(40))]
    groups.append((glints, cell**2 * _from_decibels(rng.normal(rng.uniform(5, 22), 5, len(glints)))))
    points, powers = (np.concatenate(values) for values in zip(*groups, strict=True))
    return points, powers * _patchiness(points, rng) * pose.is_lit(points)


def sparse(pose: Pose, cell: float, rng: Generator) -> Scatterers:
    """Separate points on the faces, in rows or at random, and along the edges. Half the time nothing casts a shadow."""
    points, _, solids, area = pose.on_surface(SURFACE_POINTS, rng)
    spacing = max(rng.uniform(0.008, 0.035), 2 * np.sqrt(area))
    if rng.random() < 0.5:
        cubes = np.floor(points @ pose.attitude / spacing) @ [1, 1e3, 1e6]
        _, chosen, cube_of = np.unique(cubes, return_index=True, return_inverse=True)
        points = np.stack([np.bincount(cube_of, values) for values in points.T], 1) / np.bincount(cube_of)[:, None]
    else:
        chosen = rng.choice(len(points), int(len(points) * area / spacing**2) + 1, replace=False)
        points = points[chosen]
    edge_spacing = spacing * rng.uniform(0.3, 1)
    on_edges, edges, _ = pose.on_edges(edge_spacing, EDGE_POINTS if rng.random() < 0.7 else 0, rng)
    points, solids = np.concatenate([points, on_edges]), np.append(solids[chosen], pose.edge_solids[edges])
    powers = _solid_gains(pose, rng)[solids] * _from_decibels(rng.normal(0, rng.uniform(0, 6), len(points)))
    powers[len(chosen) :] *= _from_decibels(rng.uniform(0, 8))
    return points, powers * (pose.is_lit(points) | (rng.random() < 0.5))


def filled(pose: Pose, cell: float, rng: Generator) -> Scatterers:
    """Speckle over each part's whole outline, with no depth and no shadow, and maybe a bright rim and glints."""
    mask = pose.mask(FILL_SIDE)
    pixels, rim = np.argwhere(mask), ndimage.minimum_filter(mask, 3) != ndimage.maximum_filter(mask, 3)
    points = np.pad((pixels + rng.uniform(-0.5, 0.5, pixels.shape)) / FILL_SIDE - 0.5, ((0, 0), (0, 1)))
    levels = np.where(mask == PANEL, rng.uniform(-15, 3), 0) + rim * max(rng.uniform(-6, 12), 0)
    glints = rng.uniform(15, 32) * (rng.random(len(points)) < rng.uniform(0, 20) / (len(points) + 1))
    kept = rng.random(len(points)) < rng.choice([1, rng.uniform(0.05, 0.5)])
    return points, _from_decibels(levels[mask > 0] + glints) * _patchiness(points, rng) * kept


def glossy(pose: Pose, cell: float, rng: Generator) -> Scatterers:
    """Faces that fade as they turn from the radar, with no bright edges. Some returns bounce, and so come late."""
    points, normals, solids, _ = pose.on_surface(SURFACE_POINTS, rng)
    is_panel = pose.parts[solids] == PANEL
    shine = np.where(is_panel, *np.exp(rng.uniform(0, [3.5, 2.5])))
    floor = np.where(is_panel, *_from_decibels(rng.uniform([-28, -22], [-5, -5])))
    powers = (floor + np.abs(normals[:, RANGE]) ** shine) * _solid_gains(pose, rng)[solids] ** rng.uniform(0, 0.8)
    powers *= _from_decibels(rng.normal(0, rng.uniform(0, 7), len(points))) * pose.is_lit(points)
    is_late = ~is_panel & (rng.random(len(points)) < rng.uniform(-0.1, 0.04))
    points[is_late, RANGE] += rng.exponential(0.03, is_late.sum())
    return points, powers


def centres(pose: Pose, cell: float, rng: Generator) -> Scatterers:
    """A few dozen to a few hundred scattering centres along the edges, as in textbook point models. No shadows."""
    count = int(2 ** rng.uniform(5, 8.5))
    points, _, _ = pose.on_edges(1e-6, count, rng)
    if rng.random() < 0.5:
        points = np.concatenate([points, pose.on_surface(count // 2, rng)[0]])
    return points, _from_decibels(rng.normal(0, max(rng.uniform(-3, 9), 0), len(points)))


def facets(pose: Pose, cell: float, rng: Generator) -> Scatterers:
    """Physical optics on small square facets, crinkled on the body and nearly flat on the panels, with shadows."""
    points, normals, solids, _ = pose.on_surface(2 * SURFACE_POINTS, rng)
    crinkle = np.where(pose.parts[solids] == PANEL, rng.uniform(0.05, 0.2), rng.uniform(0.2, 0.5))
    normals = normals + crinkle[:, None] * rng.normal(size=normals.shape)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    across, cosines, up = normals.T
    side = rng.uniform(0.5, 1.5, len(points))  # in wavelengths
    return points, (side**2 * cosines * np.sinc(2 * side * across) * np.sinc(2 * side * up)) ** 2 * pose.is_lit(points)


MODELS: dict[str, Callable[[Pose, float, Generator], Scatterers]] = {
    model.__name__: model for model in (rough, sparse, filled, glossy, centres, facets)
}


def _solid_gains(pose: Pose, rng: Generator) -> Array:
    """Draw a random power gain for each solid. Panels are mostly fainter than the body."""
    spread = rng.normal(0, rng.uniform(0, 4), len(pose.parts))
    return _from_decibels(np.where(pose.parts == PANEL, rng.triangular(-20, -6, 4) + spread / 3, spread))


def _patchiness(points: Array, rng: Generator) -> Array:
    """Draw a smooth random gain, such as thermal blankets and fittings cause."""
    waves = rng.normal(0, rng.uniform(15, 90), (3, 8))
    ripples = np.cos((points @ waves + rng.uniform(0, 7, 8)).astype(np.float32))
    return _from_decibels(rng.uniform(0, 5) * ripples.sum(1) / 2)


def _from_decibels(levels: Array | float) -> Array:
    return np.asarray(np.exp(np.multiply(levels, np.log(10) / 10)))
