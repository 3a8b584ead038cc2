"""A scene: what it holds, where and when it lies, and its values by window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.chunks import ChunkedArray, chunk_shape
from feedhorn.core.tiles import Shape, Tile, Window, clip, extent, intersection, relative, shifted, whole, widened
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.radar.scenes.polarimetry import QUAD_POL, Polarimetry
from feedhorn.radar.scenes.speckle import multilook
from feedhorn.scenes.georeference import Georeference

LOOKED_PIXELS = 2**17  # are multilooked at a time

Reader = Callable[[Window], Floats]


@dataclass(frozen=True)
class Scene:
    """`read` gives a new array of a window's planes in linear power, zero at nodata and beyond the scene's edge.

    A scene is changed by wrapping its `read` in another. A stack has its single dates in `layers`.
    A part of a larger scene reads on beyond its own edge, as far as `surroundings` reaches.
    """

    polarimetry: Polarimetry
    shape: Shape
    read: Reader
    georeference: Georeference = field(default_factory=Georeference)
    date: str | None = None
    layers: Sequence["Scene"] = ()
    surroundings: Window | None = None

    @property
    def by_date(self) -> Sequence["Scene"]:
        return self.layers or [self]

    @property
    def dates(self) -> list[str]:
        """Those of a stack, in order. A scene of one date has none."""
        return [str(layer.date) for layer in self.layers]

    def tiles(self, plan: Callable[[Shape, int, int], list[Tile]], halo: int, alignment: int = 1) -> list[Tile]:
        """Those that `plan` gives. A part's see what the whole scene's would, so its result is that of the whole."""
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
    """A scene of planes that are already in linear power, with zero for nodata."""
    shape = planes.shape[1], planes.shape[2]

    def read(window: Window) -> Floats:
        inside = clip(window, shape)
        values = (np.empty if inside == window else np.zeros)((len(planes), *extent(window)), np.float32)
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
    """The whole of which the scene is a part."""
    return replace(clipped(scene, scene.surroundings), surroundings=None) if scene.surroundings else scene


def multilooked(scene: Scene, looks: Shape, workspace: Workspace) -> Scene:
    """With a pixel for each whole group of so many rows and columns."""
    shape = scene.shape[0] // looks[0], scene.shape[1] // looks[1]
    if not min(shape):
        raise BadInput(f"The scene has {scene.shape[0]} x {scene.shape[1]} pixels, fewer than the looks. Ask for less.")

    def compute(window: Window) -> Floats:
        rows, columns = (slice(axis.start * n, axis.stop * n) for axis, n in zip(window, looks, strict=True))
        return multilook(scene.read((rows, columns)), looks)

    # Whole rows, so that the scene is read from top to bottom, once.
    chunk = max(LOOKED_PIXELS // (scene.shape[1] * looks[0]), 1), shape[1]
    planes = ChunkedArray((scene.polarimetry.planes, *shape), np.float32, chunk, compute, workspace)
    return replace(scene, shape=shape, read=planes.read, georeference=scene.georeference.coarsened(looks))


def cached(scene: Scene, workspace: Workspace) -> Scene:
    """For reading at random: each part is read once, and then kept."""
    count, height = scene.polarimetry.planes, scene.shape[0]
    chunk = chunk_shape((1, 1), scene.shape, count)
    return replace(
        scene, read=ChunkedArray((count, *scene.shape), np.float32, chunk, scene.read, workspace, height).read
    )
