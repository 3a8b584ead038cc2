"""Measures the size, orientation and confidence of each connected part of a mask, for the reply in JSON."""

import numpy as np
from pydantic import BaseModel, Field

from feedhorn.core.arrays import Array, Labels
from feedhorn.radar.isar.masks import NAMES, bounds
from feedhorn.tasks.isar.picture import Input, Picture
from feedhorn.tasks.isar.segmentation import Segmentation

DECIMALS = 2


class Part(BaseModel):
    """One connected piece. Lengths are in pixels."""

    id: int = Field(description="Its value in the mask.")
    name: str
    area: int
    confidence: float = Field(
        description="The share of its pixels expected to be right, times the probability that this is a satellite."
    )
    length: float = Field(description="The length of the narrowest rectangle around it.")
    width: float
    orientation: float = Field(description="The angle of its length from a row, anticlockwise, in (-90, 90] degrees.")
    outline: list[tuple[int, int]] = Field(
        description="A closed ring of pixel corners: x from the left, y from the top."
    )


class Parts(BaseModel):
    model: str
    input: Input = Field(description="What the file was taken for.")
    reading: str = Field(description="How the file was read, in words.")
    height: int
    width: int
    picture_height: int = Field(
        description="The overlay's height. An echo's mask is in proportion at the overlay's shape."
    )
    picture_width: int
    familiar: bool | None = Field(
        description="False for a target unlike the training data. Null if there is none, or if the model cannot tell."
    )
    confidence: dict[str, float | None] = Field(
        description="The confidence of each class over all its pieces, or null if it has none."
    )
    areas: dict[str, int] = Field(description="The pixels of each class, in all its pieces.")
    parts: list[Part] = Field(description="The bodies and then the panels, each from large to small.")


def describe(found: Segmentation, picture: Picture, model: str) -> Parts:
    parts = measure(found)
    return Parts(
        model=model,
        input=picture.input,
        reading=picture.reading,
        height=found.mask.shape[0],
        width=found.mask.shape[1],
        picture_height=picture.shape[0],
        picture_width=picture.shape[1],
        familiar=found.familiar,
        confidence=found.confidence,
        areas={name: sum(part.area for part in parts if part.name == name) for name in NAMES[1:]},
        parts=parts,
    )


def measure(found: Segmentation) -> list[Part]:
    from rasterio import features  # slow to import

    mask, parts = found.mask, []
    if window := bounds(mask):
        # Tracing holds the GIL, so runs of equal rows and of equal columns are traced as one.
        target, ys = _without_repeats(mask[window], window[0].start)
        turned, xs = _without_repeats(target.T, window[1].start)
        target = np.ascontiguousarray(turned.T)
        for polygon, value in features.shapes(target, target > 0, connectivity=8):
            corners = (np.array(ring, int).T for ring in polygon["coordinates"])
            rings = [np.column_stack([xs[x], ys[y]]) for x, y in corners]
            parts.append(_part(int(value), rings, found.confidence_in(_region(rings, found), int(value))))
    return sorted(parts, key=lambda part: (part.id, -part.area))


def _region(rings: list[Array], found: Segmentation) -> Array:
    """Mark the cells of the segmentation's grid that lie in a polygon, whose later rings are holes."""
    from rasterio import features

    rows, columns = found.window
    scale = np.divide(found.grid[::-1], (columns.stop - columns.start, rows.stop - rows.start))
    on_grid = [((ring - (columns.start, rows.start)) * scale).tolist() for ring in rings]
    return np.asarray(features.rasterize([{"type": "Polygon", "coordinates": on_grid}], found.grid, dtype="uint8") > 0)


def _without_repeats(rows: Labels, first: int) -> tuple[Labels, Array]:
    """Keep one of each run of equal rows, and give the runs' edges, counted from `first`."""
    starts = np.flatnonzero(np.append(True, (rows[1:] != rows[:-1]).any(axis=1)))
    return rows[starts], np.append(starts, len(rows)) + float(first)


def _part(value: int, rings: list[Array], confidence: float) -> Part:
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
        confidence=confidence,
        length=round(np.ptp(turned[best].real), DECIMALS),
        width=round(np.ptp(turned[best].imag), DECIMALS),
        orientation=round(90 - (90 - np.angle(sides[best], deg=True)) % 180, DECIMALS),
        outline=rings[0].astype(int).tolist(),
    )


def _ring_area(ring: Array) -> float:
    """Apply the shoelace formula to a closed ring of points."""
    x, y = ring.T
    return float(abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2)
