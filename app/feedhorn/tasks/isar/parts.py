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
    from rasterio import Affine, features  # slow to import

    parts = []
    if window := bounds(mask):
        target, corner = np.ascontiguousarray(mask[window]), Affine.translation(window[1].start, window[0].start)
        pieces = features.shapes(target, target > 0, connectivity=8, transform=corner)
        parts = [_part(int(value), [np.array(ring) for ring in polygon["coordinates"]]) for polygon, value in pieces]
    areas = {name: sum(part.area for part in parts if part.name == name) for name in NAMES[1:]}
    parts.sort(key=lambda part: (part.id, -part.area))
    return Parts(model=model, height=mask.shape[0], width=mask.shape[1], areas=areas, parts=parts)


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
