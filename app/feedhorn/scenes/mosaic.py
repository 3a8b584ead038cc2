"""Patches from all over a scene, as one small scene."""

from collections.abc import Sequence

import numpy as np

from feedhorn.core.arrays import Floats
from feedhorn.core.tiles import Window, clip, extent, intersection, relative, shifted, whole
from feedhorn.scenes.scene import Scene


def mosaic(scene: Scene, windows: Sequence[Window]) -> Scene:
    """The windows of one date below each other. They all have one shape."""
    height, width = extent(windows[0])
    shape = len(windows) * height, width

    def read(window: Window) -> Floats:
        planes, (rows, _) = np.zeros((scene.polarimetry.planes, *extent(window)), np.float32), clip(window, shape)
        for index in range(rows.start // height, -(-rows.stop // height)):
            place, (down, across) = shifted(whole((height, width)), index * height, 0), windows[index]
            common = intersection(window, place)
            source = shifted(relative(common, place), down.start, across.start)
            planes[:, *relative(common, window)] = scene.read(source)
        return planes

    return Scene(scene.polarimetry, shape, read, date=scene.date, level=scene.level)
