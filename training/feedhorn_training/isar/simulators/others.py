"""Targets other than satellites, from which a model learns to flag an unfamiliar target.

Wings and blades scatter as solar panels do, so that only the shape tells them apart.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from feedhorn_training.isar.simulators.solids import Solid, X, Y, Z, box, drum, plate, polygon


def aircraft(rng: Generator) -> list[Solid]:
    """A fuselage with swept or delta wings, a tail, a fin and engines."""
    diameter, sides = rng.uniform(0.5, 1.3), int(rng.choice([4, 6, 20]))
    nose, tail = rng.uniform([2, -3.5], [3.8, -2])
    pieces = [
        drum(tail * X, nose * X, diameter, sides),
        drum(nose * X, 5 * X, diameter, sides, 0.1),
        drum(tail * X, -5 * X, diameter, sides, rng.uniform(0.2, 0.9)),
    ]
    is_fighter = rng.random() < 0.5
    front, chord, span, sweep = rng.uniform(
        *(([0, 3, 2.3, 0.5], [2, 5, 4, 1.3]) if is_fighter else ([0.5, 1.2, 3.5, 0], [2, 2.5, 6, 0.8]))
    )
    taper, engines, has_tail = rng.uniform(0.1, 0.5), 0 if is_fighter else rng.integers(3), rng.random() < 0.9
    tail_span = span * rng.uniform(0.3, 0.65)
    for side in (Y, -Y):
        pieces.append(_aerofoil(front, chord, span * side, sweep, taper))
        if has_tail:
            pieces.append(_aerofoil(-3.5, 1.3, tail_span * side, sweep, taper))
        for reach in span * np.array([0.33, 0.6])[:engines]:
            at = (front - sweep * reach) * X + reach * side - 0.3 * Z
            pieces.append(drum(at - 0.4 * X, at + 0.7 * X, 0.45, 12))
    return [*pieces, _aerofoil(-3.2, 1.6, rng.uniform(1, 2.2) * Z, 0.7, 0.4)]


def ship(rng: Generator) -> list[Solid]:
    """A long hull with a bow, deckhouses and masts."""
    beam = rng.uniform(0.9, 2)
    pieces = [drum(-5 * X, 3 * X, beam, 4), drum(3 * X, 5 * X, beam, 4, 0.1)]
    for place in rng.uniform(-4.5, 3, rng.integers(1, 7)):
        size = rng.uniform([0.4, 0.5 * beam, 0.3], [2.5, beam, 1.5])
        pieces.append(box(size, place * X + (beam + size[2]) / 2 * Z))
        if rng.random() < 0.5:
            pieces.append(drum(place * X, place * X + rng.uniform(1.5, 3.5) * Z, 0.12, 4))
    return pieces


def debris(rng: Generator) -> list[Solid]:
    """Lumps, rods and shards in no order, from a tight heap to a wide cloud."""
    extent, size = rng.uniform(0.4, 1, 3), np.exp(rng.uniform(-3.5, -0.3))
    pieces = []
    for at in rng.normal(0, extent, (rng.integers(4, 40), 3)):
        corners, kind = at + rng.normal(0, size, (3, 3)), rng.random()
        if kind < 0.5:
            pieces.append(drum(corners[0], corners[1], size * rng.uniform(0.1, 1.5), 4))
        else:
            pieces.append(polygon(corners) if kind < 0.7 else box(size * rng.uniform(0.3, 1.5, 3), at))
    return pieces


def helicopter(rng: Generator) -> list[Solid]:
    """A cabin with a tail boom, skids and a rotor."""
    length, diameter, boom, radius = rng.uniform([1.2, 1.4, 4.5, 4], [2.2, 2.2, 6.5, 6])
    hub, count = (diameter / 2 + 0.6) * Z, rng.integers(2, 6)
    angles = rng.uniform(0, np.pi) + np.arange(count) * 2 * np.pi / count
    skids = [side - (diameter / 2 + 0.3) * Z for side in (Y, -Y)]
    return [
        drum(-length * X, length * X, diameter, 8),
        drum(length * X, (length + 1) * X, diameter, 8, 0.3),
        drum(-length * X, -boom * X, 0.7, 8, 0.4),
        _aerofoil(0.6 - boom, 0.7, 1.3 * Z, 0.5, 0.6),
        *(drum(skid - length * X, skid + length * X, 0.1, 4) for skid in skids),
        *(plate(hub, hub + radius * (np.cos(angle) * X + np.sin(angle) * Y), 0.35, 0) for angle in angles),
    ]


def lorry(rng: Generator) -> list[Solid]:
    """A cab and a load on a chassis with wheels."""
    length, height, axles = rng.uniform(4, 10), rng.uniform(0.8, 2.6), rng.integers(2, 5)
    hubs = [place * X + side for place in np.linspace(0.9, -0.85 * length, axles) for side in (Y, -Y)]
    return [
        box((1.8, 2.3, 2), X + 1.4 * Z),
        box((length, 2.4, height), -length / 2 * X + (0.6 + height / 2) * Z),
        box((length + 1.5, 1, 0.3), (1.5 - length) / 2 * X + 0.4 * Z),
        *(drum(hub - 0.2 * Y, hub + 0.2 * Y, 1, 12) for hub in hubs),
    ]


Kind = Callable[[Generator], list[Solid]]
TRAINING_OTHERS: tuple[Kind, ...] = (aircraft, aircraft, aircraft, ship, debris, debris)
LEFT_OUT_OTHERS: tuple[Kind, ...] = (helicopter, lorry)  # the bundled model is only tested on these


def _aerofoil(front: float, chord: float, span: np.ndarray, sweep: float, taper: float) -> Solid:
    tip = span + (front - sweep * np.linalg.norm(span)) * X
    return polygon([front * X, tip, tip - taper * chord * X, (front - chord) * X])
