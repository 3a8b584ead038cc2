"""A scene: what it holds, where and when it lies, and its values by window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.tiles import Shape, Window, blocks, clip, extent, relative
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.radar.scenes.polarimetry import QUAD_POL, Polarimetry
from feedhorn.radar.scenes.speckle import multilook
from feedhorn.scenes.georeference import Georeference

Reader = Callable[[Window], Floats]


@dataclass(frozen=True)
class Scene:
    """`read` gives a new array of a window's planes in linear power, zero at nodata and beyond the scene's edge.

    A scene is changed by wrapping its `read` in another. A stack has its single dates in `layers`.
    """

    polarimetry: Polarimetry
    shape: Shape
    read: Reader
    georeference: Georeference = field(default_factory=Georeference)
    date: str | None = None
    layers: Sequence["Scene"] = ()

    @property
    def by_date(self) -> Sequence["Scene"]:
        return self.layers or [self]

    @property
    def dates(self) -> list[str]:
        """Those of a stack, in order. A scene of one date has none."""
        return [str(layer.date) for layer in self.layers]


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


def multilooked(scene: Scene, looks: Shape, workspace: Workspace) -> Scene:
    """With a pixel for each whole group of so many rows and columns, computed once and kept on disk."""
    shape = scene.shape[0] // looks[0], scene.shape[1] // looks[1]
    if not min(shape):
        raise BadInput(f"The scene has {scene.shape[0]} x {scene.shape[1]} pixels, fewer than the looks. Ask for less.")

    def write(path: Path) -> None:
        planes = workspace.new_npy(path, (scene.polarimetry.planes, *shape), np.float32)

        def fill(window: Window) -> None:
            rows, columns = (slice(axis.start * n, axis.stop * n) for axis, n in zip(window, looks, strict=True))
            planes[:, *window] = multilook(scene.read((rows, columns)), looks)

        workspace.threads.map(fill, blocks(shape, pixels=2**17 // (looks[0] * looks[1])))

    read = array_scene(workspace.decoded(None, ("looks", looks, scene.date), write)).read
    return replace(scene, shape=shape, read=read, georeference=scene.georeference.coarsened(looks))
