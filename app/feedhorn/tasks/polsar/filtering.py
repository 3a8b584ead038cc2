"""Work on a scene's filtered matrices, piece by piece."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from feedhorn.core.arrays import Array, Floats
from feedhorn.core.tiles import Tile, plan_tiles
from feedhorn.core.workspace import TileWork, Workspace
from feedhorn.radar.scenes.speckle import Filter
from feedhorn.scenes.scene import Scene

PIECE_PIXELS = 2**16  # a piece stays in the cache


@dataclass(frozen=True)
class Filtered:
    """The pieces are the same for any number of threads. Each method's function gets a piece's nine planes."""

    scene: Scene
    speckle: Filter
    workspace: Workspace

    def survey(self, work: Callable[[Floats], Sequence[Array]], progress: int) -> list[Sequence[Array]]:
        return self.workspace.threads.map(self._sweep(work, progress), self._tiles)

    def paint(self, work: Callable[[Floats], Array], new_canvas: Callable[[], Array]) -> Array:
        """The canvas, whose last two axes are the scene's, filled with each piece's values."""
        values_of = self._sweep(lambda t3: [work(t3)], 90)
        canvas = new_canvas()

        def fill(tile: Tile) -> None:
            [canvas[..., *tile.core]] = values_of(tile)

        self.workspace.threads.map(fill, self._tiles)
        return canvas

    @cached_property
    def _tiles(self) -> list[Tile]:
        return plan_tiles(self.scene.shape, self.speckle.halo, 1, max_pixels=PIECE_PIXELS)

    def _sweep(self, work: Callable[[Floats], Sequence[Array]], progress: int) -> TileWork:
        def run(tile: Tile) -> Sequence[Array]:
            return work(self.speckle(self.scene.read(tile.window))[:, *tile.core_in_window])

        return self.workspace.stages.sweep(run, self._tiles, progress)
