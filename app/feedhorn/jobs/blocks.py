"""A stage of a job, cut into blocks that any worker can compute and store."""

import hashlib
import math
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from zipfile import ZipFile

import numpy as np

from feedhorn.core.durable import publish
from feedhorn.core.tiles import Tile, extent
from feedhorn.core.workspace import Workspace
from feedhorn.jobs.folder import JobFolder
from feedhorn.pipeline.plan import Outputs, Stage, TileOutputs


class Blocks:
    """The blocks of one stage. Each has its own file, since machines cannot safely write to one mapped file."""

    def __init__(self, stage: Stage, folder: JobFolder, block_pixels: int) -> None:
        self.stage, self._folder = stage, folder
        tiles = stage.tiles
        pixels = stage.cost * sum(math.prod(extent(tile.core)) for tile in tiles)
        self.count = min(math.ceil(pixels / block_pixels), len(tiles))
        # The name depends on the tiles, so that a release which tiles differently does not reuse these blocks.
        self.name = hashlib.sha256(repr((stage.name, self.count, tiles)).encode()).hexdigest()[:16]
        self._block_of = {tile.corner: index * self.count // len(tiles) for index, tile in enumerate(tiles)}

    @property
    def are_stored(self) -> bool:
        return all(self._folder.block(self.name, index).exists() for index in range(self.count))

    def store(self, index: int, earlier: Outputs, workspace: Workspace) -> None:
        if self._folder.block(self.name, index).exists():
            return
        tiles = [tile for tile in self.stage.tiles if self._block_of[tile.corner] == index]
        staged, lock = workspace.new_path(), threading.Lock()

        def add(tile: Tile) -> None:
            for name, array in self.stage.work(earlier, tile).items():
                workspace.check_room(array.nbytes * len(tiles))
                with lock, archive.open(f"{_prefix(tile)}{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)

        with ZipFile(staged, "w") as archive:
            workspace.threads.map(add, tiles)
        publish(staged, self._folder.block(self.name, index))

    def reader(self) -> Callable[[Tile], TileOutputs]:
        """Return a function that loads a tile's stored outputs."""

        @lru_cache(4)
        def opened(index: int) -> Any:
            return np.load(self._folder.block(self.name, index))

        def stored(tile: Tile) -> TileOutputs:
            block, prefix = opened(self._block_of[tile.corner]), _prefix(tile)
            return {key.removeprefix(prefix): block[key] for key in block.files if key.startswith(prefix)}

        return stored


def _prefix(tile: Tile) -> str:
    return "{}-{}-".format(*tile.corner)
