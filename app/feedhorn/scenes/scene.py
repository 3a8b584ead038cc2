"""A scene: what it holds, where and when it lies, and its values by window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.chunks import ChunkedArray, chunk_shape, new_window_array
from feedhorn.core.tiles import Shape, Tile, Window, clip, extent, intersection, relative, shifted, whole, widened
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.radar.scenes.polarimetry import QUAD_POL, Polarimetry
from feedhorn.radar.scenes.speckle import multilook
from feedhorn.scenes.georeference import Georeference

LOOKED_PIXELS = 2**17  # input pixels that are multilooked at a time

Reader = Callable[[Window], Floats]


@dataclass(frozen=True)
class Scene:
    """A SAR image, or a stack of dates, that is read window by window.

    `read` returns a new (planes, rows, columns) array in linear power, with zeros at nodata and outside the scene.
    Transforms make a new scene that wraps `read`. A stack keeps its single dates in `layers`. A scene that was clipped
    from a larger one can be read past its own edge, within the window `surroundings`.
    """

    polarimetry: Polarimetry
    shape: Shape
    read: Reader
    georeference: Georeference = field(default_factory=Georeference)
    date: str | None = None
    layers: Sequence[Scene] = ()
    surroundings: Window | None = None
    level: int = 0  # in a preview, each pixel stands for 2**level rows and columns of the real scene

    @property
    def by_date(self) -> Sequence[Scene]:
        return self.layers or [self]

    @property
    def dates(self) -> list[str]:
        """The dates of a stack, in order. The list is empty for a single date."""
        return [str(layer.date) for layer in self.layers]

    def tiles(self, plan: Callable[[Shape, int, int], list[Tile]], halo: int, alignment: int = 1) -> list[Tile]:
        """Cut the scene into tiles with `plan`.

        A clipped scene's tiles get the same context and alignment as they would in the larger scene, so that both give
        the same result.
        """
        if not self.surroundings:
            return plan(self.shape, halo, alignment)
        rows, columns = intersection(widened(whole(self.shape), halo), self.surroundings)
        top = rows.start - (rows.start - self.surroundings[0].start) % alignment
        left = columns.start - (columns.start - self.surroundings[1].start) % alignment
        tiles = [
            Tile(shifted(tile.window, top, left), clip(shifted(tile.core, top, left), self.shape))
            for tile in plan((rows.stop - top, columns.stop - left), halo, alignment)
        ]
        return [tile for tile in tiles if min(extent(tile.core))]


def array_scene(planes: Floats, polarimetry: Polarimetry = QUAD_POL) -> Scene:
    """Make a scene of planes that are already in linear power, with zero for nodata."""
    shape = planes.shape[1], planes.shape[2]

    def read(window: Window) -> Floats:
        inside = clip(window, shape)
        values = new_window_array((len(planes),), window, inside, np.float32)
        if min(extent(inside)):
            values[:, *relative(inside, window)] = planes[:, *inside]
        return values

    return Scene(polarimetry, shape, read)


def clipped(scene: Scene, part: Window) -> Scene:
    top, left = part[0].start, part[1].start
    return replace(
        scene,
        shape=extent(part),
        read=lambda window: scene.read(shifted(window, top, left)),
        georeference=scene.georeference.starting_at(top, left),
        surroundings=shifted(whole(scene.shape), -top, -left),
    )


def unclipped(scene: Scene) -> Scene:
    """Return the larger scene that `scene` was clipped from, or `scene` itself."""
    return replace(clipped(scene, scene.surroundings), surroundings=None) if scene.surroundings else scene


def multilooked(scene: Scene, looks: Shape, workspace: Workspace) -> Scene:
    """Average each complete block of `looks` rows and columns into one pixel."""
    shape = scene.shape[0] // looks[0], scene.shape[1] // looks[1]
    if not min(shape):
        raise BadInput(
            f"The scene has only {scene.shape[0]} x {scene.shape[1]} pixels, fewer than the looks. Give fewer looks."
        )

    def compute(window: Window) -> Floats:
        rows, columns = (slice(axis.start * n, axis.stop * n) for axis, n in zip(window, looks, strict=True))
        return multilook(scene.read((rows, columns)), looks)

    # Chunks span whole rows, so that the scene is read once, from top to bottom.
    chunk = max(LOOKED_PIXELS // (scene.shape[1] * looks[0]), 1), shape[1]
    planes = ChunkedArray((scene.polarimetry.planes, *shape), np.float32, chunk, compute, workspace)
    return replace(scene, shape=shape, read=planes.read, georeference=scene.georeference.coarsened(looks))


def cached(scene: Scene, workspace: Workspace) -> Scene:
    """Cache the scene for random access, so that each part is read only once."""
    count = scene.polarimetry.planes
    chunk = chunk_shape((1, 1), scene.shape, count)
    planes = ChunkedArray((count, *scene.shape), np.float32, chunk, scene.read, workspace, kept_rows=scene.shape[0])
    return replace(scene, read=planes.read)
