"""Work on a scene's filtered matrices, piece by piece."""

from collections.abc import Callable
from typing import TypeVar

from feedhorn.formats.scene import Scene
from feedhorn.formats.workspace import Workspace
from feedhorn.radar.arrays import Floats
from feedhorn.radar.speckle import Filter
from feedhorn.radar.tiles import Tile, Window, plan_tiles

PIECE_PIXELS = 2**16  # a piece stays in the cache

Result = TypeVar("Result")


def map_filtered(
    scene: Scene, speckle: Filter, workspace: Workspace, work: Callable[[Window, Floats], Result]
) -> list[Result]:
    """`work` gets each piece's place and its planes. The pieces are the same for any number of threads."""

    def run(tile: Tile) -> Result:
        return work(tile.core, speckle(scene.read(tile.window))[:, *tile.core_in_window])

    return workspace.threads.map(run, plan_tiles(scene.shape, speckle.halo, 1, max_pixels=PIECE_PIXELS))
