"""Measures the size and orientation of each connected part of a mask, for the reply in JSON."""

import numpy as np
from pydantic import BaseModel, Field

from feedhorn.core.arrays import Array, Labels
from feedhorn.radar.isar.masks import NAMES, bounds

DECIMALS = 2


class Part(BaseModel):
    """One connected piece. Lengths are in pixels."""

    id: int = Field(description="Its value in the mask.")
    name: str
    area: int
    length: float = Field(description="Of the narrowest rectangle around it.")
    width: float
    orientation: float = Field(description="Of its length, in degrees anticlockwise from a row: above -90, up to 90.")
    outline: list[tuple[int, int]] = Field(
        description="A closed ring of pixel corners: x from the left, y from the top."
    )


class Parts(BaseModel):
    model: str
    height: int
    width: int
    areas: dict[str, int] = Field(description="The pixels of each class, in all its pieces.")
    parts: list[Part] = Field(description="The bodies and then the panels, each from large to small.")


def describe(mask: Labels, model: str) -> Parts:
    from rasterio import features  # slow to import

    parts = []
    if window := bounds(mask):
        # Tracing holds the GIL, so runs of equal rows and of equal columns are traced as one.
        target, ys = _without_repeats(mask[window], window[0].start)
        turned, xs = _without_repeats(target.T, window[1].start)
        target = np.ascontiguousarray(turned.T)
        for polygon, value in features.shapes(target, target > 0, connectivity=8):
            rings = (np.array(ring, int).T for ring in polygon["coordinates"])
            parts.append(_part(int(value), [np.column_stack([xs[x], ys[y]]) for x, y in rings]))
    areas = {name: sum(part.area for part in parts if part.name == name) for name in NAMES[1:]}
    parts.sort(key=lambda part: (part.id, -part.area))
    return Parts(model=model, height=mask.shape[0], width=mask.shape[1], areas=areas, parts=parts)


def _without_repeats(rows: Labels, first: int) -> tuple[Labels, Array]:
    """Keep one of each run of equal rows, and give the runs' edges, counted from `first`."""
    starts = np.flatnonzero(np.append(True, (rows[1:] != rows[:-1]).any(axis=1)))
    return rows[starts], np.append(starts, len(rows)) + float(first)


def _part(value: int, rings: list[Array]) -> Part:
    """Measure a polygon whose first ring is its outline, and whose others are holes."""
    from scipy.spatial import ConvexHull

    outer, *holes = map(_ring_area, rings)
    hull = rings[0][ConvexHull(rings[0]).vertices] @ [1, -1j]  # as complex numbers, with y upwards
    sides = np.roll(hull, 1) - hull  # the narrowest rectangle lies along one of them
    turned = hull / (sides / np.abs(sides))[:, None]  # in each row, the hull with one side made horizontal
    best = np.ptp(turned.imag, axis=1).argmin()
    return Part(
        id=value,
        name=NAMES[value],
        area=round(outer - sum(holes)),
        length=round(np.ptp(turned[best].real), DECIMALS),
        width=round(np.ptp(turned[best].imag), DECIMALS),
        orientation=round(90 - (90 - np.angle(sides[best], deg=True)) % 180, DECIMALS),
        outline=rings[0].astype(int).tolist(),
    )


def _ring_area(ring: Array) -> float:
    """Apply the shoelace formula to a closed ring of points."""
    x, y = ring.T
    return float(abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2)
