"""Families of generic satellites with random proportions, in units of about the bus's width, and users' meshes."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import trimesh
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.radar.isar.masks import BODY, PANEL
from feedhorn_training.isar.simulators.solids import Solid, X, Y, Z, box, dish, drum, plate, polygon

FRAME = 0.03  # what lies this near to solar cells is their frame, as a share of the square root of their area

Satellite = list[Solid]
Count = int | np.integer


def twin_wing(rng: Generator) -> Satellite:
    """A bus between two long wings on yokes, with dishes."""
    size = rng.uniform([0.9, 0.8, 0.8], [2.2, 1.3, 1.3])
    wing = rng.uniform(0.05, 1), rng.uniform(1.5, 4.5), rng.uniform(0.7, 1.6), rng.uniform(0, np.pi), rng.integers(1, 6)
    wings = [piece for side in (Y, -Y) for piece in _wing(side * size / 2, side, *wing)]
    return [_bus(size, rng), *wings, *_fittings(size, rng.integers(5), rng), *_dishes(size, rng.integers(4), rng)]


def single_wing(rng: Generator) -> Satellite:
    """A long platform crowded with instruments, with one wing and maybe a boom."""
    size = rng.uniform([1.3, 0.8, 0.7], [3.2, 1.3, 1.3])
    side = X if rng.random() < 0.25 else Y
    root = side * size / 2 + (X - side * X) * rng.uniform(-0.4, 0.4) * size
    wing = rng.uniform(0, 1), rng.uniform(2, 7), rng.uniform(0.9, 2.4), rng.uniform(0, np.pi), rng.integers(1, 13)
    boom = drum(np.zeros(3), -side * rng.uniform(1.5, 4) + rng.normal(0, 0.4, 3), 0.07, 4)
    has_boom = rng.random() < 0.3
    extras = [*_fittings(size, rng.integers(2, 16), rng), *_dishes(size, rng.integers(3), rng)]
    if has_boom:
        extras.append(boom)
    return [_bus(size, rng), *_wing(root, side + rng.normal(0, 0.1, 3) * rng.integers(2), *wing), *extras]


def telescope(rng: Generator) -> Satellite:
    """A stepped tube with a door, and a broad panel along each side."""
    tube, tail, diameter = rng.uniform([1.5, 0.5, 1], [3.5, 1.5, 1.5])
    size = np.array([tail, diameter, diameter])
    wing = rng.uniform(0.05, 0.6), rng.uniform(0.6, 1.8), rng.uniform(1.3, 3.2), rng.uniform(0, np.pi), 1
    root = X * rng.uniform(0, 0.5) * tube
    wings = [piece for side in (Y, -Y) for piece in _wing(root + side / 2, side, *wing)]
    door = [dish(X * (tube + 0.4) + Z / 2, Z - X / 3, 1)] if rng.random() < 0.5 else []
    tubes = [drum(0 * X, X * tube, 1), drum(-X * tail / 2, X * tail / 2, diameter)]
    return [*tubes, *wings, *door, *_fittings(size, rng.integers(4), rng), *_dishes(size, rng.integers(2), rng)]


def station(rng: Generator) -> Satellite:
    """A row of cylinders and cones, with one or two pairs of wings."""
    joints = np.cumsum([0, *rng.uniform(0.5, 1.8, rng.integers(2, 5))])
    pieces = [
        drum(X * start, X * end, rng.uniform(0.7, 1.3), taper=float(rng.choice([1, 1, rng.uniform(0.3, 1)])))
        for start, end in pairwise(joints)
    ]
    for place in np.array([rng.uniform(0.05, 0.3), rng.uniform(0.7, 0.95)])[: rng.integers(1, 3)] * joints[-1]:
        wing = rng.uniform(0.1, 0.6), rng.uniform(1.5, 4), rng.uniform(0.6, 1.3), rng.uniform(0, np.pi), 4
        pieces += [piece for side in (Y, -Y) for piece in _wing(X * place + side * 0.35, side, *wing)]
    return pieces


def petals(rng: Generator) -> Satellite:
    """A prism with three to six panels spread around one end."""
    count, length, lean = rng.choice([3, 4, 4, 6]), rng.uniform(0.7, 2.5), rng.uniform(-0.6, 0.6) * rng.integers(2)
    wing = rng.uniform(0, 0.3), rng.uniform(1, 3), rng.uniform(0.6, 1.1) * min(4 / count, 1), 0, rng.integers(1, 4)
    sides = [np.cos(angle) * X + np.sin(angle) * Y for angle in np.arange(count) * 2 * np.pi / count]
    root, size = -Z * length * rng.choice([0, 0.5]), np.array([1, 1, length])
    wings = [piece for side in sides for piece in _wing(root + side / 2, side + lean * Z, *wing)]
    bus = drum(-Z * length / 2, Z * length / 2, 1, int(rng.choice([4, 6, 8, 20])))
    return [bus, *wings, *_fittings(size, rng.integers(4), rng), *_dishes(size, rng.integers(2), rng)]


def plain(rng: Generator) -> Satellite:
    """A bare box or cylinder with up to two bare plates."""
    size = rng.uniform(0.7, [2.8, 1.8, 1.4])
    wing = rng.uniform(0, 0.5) * rng.integers(2), rng.uniform(1, 4.5), rng.uniform(0.5, 1.6), rng.uniform(0, np.pi), 1
    sides = (Y, -Y)[: rng.choice(3, p=[0.1, 0.15, 0.75])]
    wings = [piece for side in sides for piece in _wing(side * size / 2, side, *wing)]
    return [_bus(size, rng), *(piece for piece in wings if piece.part == PANEL)]


def assembly(rng: Generator) -> Satellite:
    """No set layout: modules and booms that branch from a bus at right angles, with wings on any of them."""
    size = rng.uniform(0.7, [2.2, 1.4, 1.4])
    pieces, joints = [_bus(size, rng), *_fittings(size, rng.integers(5), rng)], [np.zeros(3)]
    signs = (1, -1) if rng.random() < 0.6 else (1,)  # symmetric about the bus, or not
    for _ in range(rng.integers(1, 4)):
        start, is_boom = joints[rng.integers(len(joints))], rng.random() < 0.5
        joints.append(start + _on_surface(size, rng)[1] * rng.uniform(1, 3.5 if is_boom else 2))
        diameter, sides = rng.uniform(0.1, 0.45) if is_boom else rng.uniform(0.5, 1.1), int(rng.choice([4, 20]))
        pieces += [drum(sign * start, sign * joints[-1], diameter, sides) for sign in signs]
    wing = rng.uniform(0.3, 0.9), rng.uniform(1.2, 4), rng.uniform(0.5, 1.7), rng.uniform(0, np.pi), rng.integers(1, 4)
    for _ in range(rng.integers(1, 3)):
        root, direction = joints[rng.integers(len(joints))], _on_surface(size, rng)[1]
        for sign, side in product(signs, (1, -1)[: rng.integers(1, 3)]):
            pieces += _wing(sign * root, sign * side * direction, *wing)
    return pieces


def platform(rng: Generator) -> Satellite:
    """A stack of modules with instruments and large antennas. Its wings are round, tapered, thick or crossed."""
    size = rng.uniform(0.7, [2.8, 1.5, 1.5])
    pieces = [_bus(size, rng), *_fittings(size, rng.integers(12), rng), *_dishes(size, rng.integers(3), rng)]
    for _ in range(rng.integers(4)):
        at, outward = _on_surface(size, rng)
        kind, tip = rng.random(), at + outward * rng.uniform(0.4, 1.4)
        if kind < 0.55:
            pieces.append(drum(at - 0.2 * outward, tip, rng.uniform(0.4, 1.2), int(rng.choice([4, 20])), 0.5 + kind))
        elif kind < 0.8:
            pieces += [drum(at, tip, 0.08, 4), dish(tip, outward + rng.normal(0, 0.5, 3), rng.uniform(1, 2.2))]
        else:
            pieces.append(drum(at, at + (outward + rng.normal(0, 0.3, 3)) * rng.uniform(1, 3), 0.06, 4))
    outline, offset = str(rng.choice(["round", "tapered", "thick", "crossed"])), X * size * rng.uniform(-0.4, 0.4)
    yoke, length, width, twist, lean = rng.uniform([0.05, 1.5, 0.7, 0, -0.4], [1.3, 5.5, 2, np.pi, 0.4])
    for side in (Y, -Y)[: rng.integers(1, 3)]:
        root, direction = offset + side * size / 2, side + lean * (abs(lean) > 0.25) * Z
        arm, wing = _wing(root, direction, yoke, length, width, twist, 1)
        pieces += [arm, *_reshaped(wing, outline)]
    return pieces


def truss(rng: Generator) -> Satellite:
    """A beam with modules at its middle, and wings fore and aft of each end, like an H."""
    half, module = rng.uniform([2.2, 1], [4, 2])
    wing = rng.uniform(0.1, 0.4), rng.uniform(1.5, 3), rng.uniform(0.7, 1.4), rng.uniform(0, np.pi), 2
    roots = [(end * half * Y, side) for end in (1, -1) for side in (X, -X)]
    beams = [box((0.35, 2 * half, 0.35)), drum(-X * module, X * module, 1), drum(0 * X, Z * rng.uniform(0.6, 1.6), 0.8)]
    return [*beams, *(piece for root, side in roots for piece in _wing(root, side, *wing))]


FAMILIES: dict[str, Callable[[Generator], Satellite]] = {
    family.__name__: family
    for family in (twin_wing, single_wing, telescope, station, petals, plain, assembly, platform, truss)
}
SET_LAYOUTS = ("twin_wing", "single_wing", "telescope", "station", "petals", "plain")
LEFT_OUT = "truss"  # the family that the bundled model is not trained on


def from_mesh(path: Path, panels: re.Pattern[str]) -> Satellite:
    """Load a satellite from a mesh file.

    A piece is a panel if `panels` matches its name or its material's. So is any frame that lies against such a piece.
    """
    with reporting_damage(path.name):
        meshes = [mesh for mesh in trimesh.load_scene(path).dump() if isinstance(mesh, trimesh.Trimesh) and mesh.area]
    materials = (getattr(getattr(mesh.visual, "material", None), "name", "") for mesh in meshes)
    names = [f"{mesh.metadata.get('name', '')} {material}" for mesh, material in zip(meshes, materials, strict=True)]
    parts = [PANEL if re.search(panels.pattern, name, re.IGNORECASE) else BODY for name in names]
    if set(parts) != {BODY, PANEL}:
        raise BadInput(f"--panels must match some but not all of the pieces of {path.name}: {'; '.join(names[:40])}.")
    cells = sum((mesh for mesh, part in zip(meshes, parts, strict=True) if part == PANEL), trimesh.Trimesh())
    near, reach = KDTree(trimesh.sample.sample_surface(cells, 100_000, seed=0)[0]), FRAME * np.sqrt(cells.area)
    solids = []
    for mesh, part in zip(meshes, parts, strict=True):
        is_near = near.query(mesh.vertices, distance_upper_bound=reach)[0] < reach
        is_panel = is_near[mesh.faces].all(axis=1) | (part == PANEL)
        for own_part, faces in ((BODY, mesh.faces[~is_panel]), (PANEL, mesh.faces[is_panel])):
            if len(faces):
                solids.append(Solid.of(trimesh.Trimesh(mesh.vertices, faces), own_part))
    return solids


def _bus(size: Array, rng: Generator) -> Solid:
    if rng.random() < 0.65:
        return box(size)
    return drum(-X * size / 2, X * size / 2, size[1], int(rng.choice([6, 8, 20, 20])))


def _wing(
    root: Array, direction: Array, yoke: float, length: float, width: float, twist: float, leaves: Count
) -> Satellite:
    """A yoke and a row of panels from `root` along `direction`. The families draw the other arguments as one tuple."""
    direction = direction / np.linalg.norm(direction)
    twist *= np.sign(direction.sum())  # so that opposite wings face the same way
    hinges = root + np.outer(yoke + np.linspace(0, length, leaves + 1), direction)
    arm = drum(root - 0.1 * direction, hinges[0], 0.08, 4)
    return [arm, *(plate(start, end, width, twist) for start, end in pairwise(hinges))]


def _reshaped(wing: Solid, outline: str) -> Satellite:
    """Replace a rectangular wing by panels of another outline."""
    first, second, third = wing.triangles[0]
    root, across, along = (first + second) / 2, second - first, third - second
    if outline == "round":
        radius = along * np.linalg.norm(across) / np.linalg.norm(along) * 0.8
        angles = np.arange(10)[:, None] * np.pi / 5
        return [polygon(root + radius * (1 - np.cos(angles)) + 0.8 * across * np.sin(angles))]
    if outline == "tapered":
        return [polygon([first, second, third - across / 4, third - 3 * across / 4])]
    if outline == "thick":
        normal = np.cross(across, along)
        matrix = np.stack([across, along, 0.06 * normal / np.linalg.norm(normal)], 1)
        return [replace(box((1, 1, 1)).moved(matrix, root + along / 2), part=PANEL)]
    leaf = np.array([first, second, second + along / 4, first + along / 4]) + along / 2
    return [wing, polygon(leaf + across), polygon(leaf - across)]


def _fittings(size: Array, count: Count, rng: Generator) -> Satellite:
    """Boxes, drums and antennas that stand on a bus."""
    pieces = []
    for _ in range(count):
        at, outward = _on_surface(size, rng)
        kind, extent = rng.random(), rng.uniform(0.15, 0.7, 3)
        if kind < 0.5:
            pieces.append(box(extent, at))
        elif kind < 0.85:
            pieces.append(
                drum(at - 0.15 * outward, at + extent[0] * outward, extent[1], 12, float(rng.choice([0.4, 1, 1.5])))
            )
        else:
            pieces.append(drum(at - 0.15 * outward, at + 2 * extent[0] * outward, 0.06, 4))
    return pieces


def _dishes(size: Array, count: Count, rng: Generator) -> Satellite:
    pieces = []
    for _ in range(count):
        at, outward = _on_surface(size, rng)
        mount = at + outward * rng.uniform(0.05, 0.6)
        pieces += [
            drum(at - 0.15 * outward, mount, 0.08, 4),
            dish(mount, outward + rng.normal(0, 0.6, 3), rng.uniform(0.4, 1.2)),
        ]
    return pieces


def _on_surface(size: ArrayLike, rng: Generator) -> tuple[Array, Array]:
    """Return a random point on a box of this size, and the outward normal there."""
    outward = np.eye(3)[rng.integers(3)] * rng.choice([-1, 1])
    return np.where(outward, outward / 2, rng.uniform(-0.4, 0.4, 3)) * size, outward
