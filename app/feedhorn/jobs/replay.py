"""Cuts an operation into steps without its knowing.

Each step runs the operation from its start. Stages that are stored pass at once. At the first sweep that is not, the
step does its block of that sweep, if it was given one, and ends. The step that finds no such sweep gives the result.
"""

import hashlib
import math
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any
from zipfile import ZipFile

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Tile, extent
from feedhorn.core.workspace import Stages, TileWork, Workspace
from feedhorn.jobs.folder import JobFolder, Sweep, publish
from feedhorn.jobs.stored_scene import load_scene, store_scene
from feedhorn.scenes.scene import Scene

OPENED = 5  # percent


class Pause(Exception):
    """Ends a step, which did its block or found a sweep to do."""

    def __init__(self, sweep: Sweep | None) -> None:
        self.sweep = sweep


class Replay(Stages):
    def __init__(self, folder: JobFolder, block_pixels: int, block: tuple[str, int] | None, scratch: Workspace) -> None:
        self._folder, self._block_pixels, self._block, self._scratch = folder, block_pixels, block, scratch
        self._progress = OPENED

    def scene(self, open_: Callable[[], Scene]) -> Scene:
        stored = self._folder.work / "scene"
        if not stored.exists():
            scene = open_()
            if math.prod(scene.shape) <= self._block_pixels:
                return scene
            (staged := self._scratch.new_path()).mkdir()
            store_scene(scene, staged, stored)
            try:
                publish(staged, stored)
            except OSError:
                if not stored.exists():  # else a worker that was given up for dead came first
                    raise
        return load_scene(stored)

    def sweep(self, work: TileWork, tiles: Sequence[Tile], progress: int = 90) -> TileWork:
        count = min(-(-sum(math.prod(extent(tile.core)) for tile in tiles) // self._block_pixels), len(tiles))
        if count <= 1:
            return work
        # Named by its tiles, so that a release which cuts otherwise does not take these blocks for its own.
        name = hashlib.sha256(repr((progress, count, tiles)).encode()).hexdigest()[:16]
        block_of = {tile.corner: index * count // len(tiles) for index, tile in enumerate(tiles)}
        if self._block and self._block[0] == name:
            index = self._block[1]
            if not self._folder.block(name, index).exists():
                self._store(work, [tile for tile in tiles if block_of[tile.corner] == index], name, index)
            raise Pause(None)
        start, self._progress = self._progress, progress
        if not all(self._folder.block(name, index).exists() for index in range(count)):
            raise Pause(None if self._block else Sweep(name=name, blocks=count, progress=(start, progress)))

        @lru_cache(4)
        def opened(index: int) -> Any:
            return np.load(self._folder.block(name, index))

        def stored(tile: Tile) -> list[Array]:
            block, prefix = opened(block_of[tile.corner]), _prefix(tile)
            return [block[key] for key in block.files if key.startswith(prefix)]

        return stored

    def _store(self, work: TileWork, tiles: Sequence[Tile], sweep: str, index: int) -> None:
        """A block is a file of its own: machines that wrote into one map would overwrite each other's pages."""
        staged, lock = self._scratch.new_path(), threading.Lock()

        def add(tile: Tile) -> None:
            for number, array in enumerate(work(tile)):
                self._scratch.check_room(array.nbytes * len(tiles))
                with lock, archive.open(f"{_prefix(tile)}{number}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)

        with ZipFile(staged, "w") as archive:
            self._scratch.threads.map(add, tiles)
        publish(staged, self._folder.block(sweep, index))


def _prefix(tile: Tile) -> str:
    return "{}-{}-".format(*tile.corner)
