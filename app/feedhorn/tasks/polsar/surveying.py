"""Chooses the tiles that are sampled to find a scene's clusters."""

import math
from itertools import islice, product
from pathlib import Path

import numpy as np

from feedhorn.core.tiles import Tile, clip, plan_tiles, widened
from feedhorn.core.workspace import Workspace
from feedhorn.scenes.scene import Scene

WHOLE_PIXELS = 2_000_000  # a scene up to this size is surveyed whole
PATCHES, PATCH_SIDE = 64, 96


def is_surveyed_whole(scene: Scene) -> bool:
    return math.prod(scene.shape) <= WHOLE_PIXELS


def survey_tiles(scene: Scene, halo: int, max_pixels: int, workspace: Workspace) -> list[Tile]:
    """Return tiles that cover a small scene, or patches with data that are drawn from all over a large one."""
    if is_surveyed_whole(scene):
        return plan_tiles(scene.shape, halo, 1, max_pixels=max_pixels)

    def patch_at(top: int, left: int) -> Tile:
        core = clip((slice(top, top + PATCH_SIDE), slice(left, left + PATCH_SIDE)), scene.shape)
        return Tile(widened(core, halo), core)

    def draw(path: Path) -> None:
        corners = np.random.default_rng(0).permutation(list(product(*(range(0, n, PATCH_SIDE) for n in scene.shape))))
        np.save(path, sorted(islice(filter(has_data_at, corners.tolist()), PATCHES)))

    def has_data_at(corner: list[int]) -> bool:
        workspace.threads.check()
        return bool(scene.read(patch_at(*corner).core).any())

    return [patch_at(*corner) for corner in workspace.decoded(None, "patches", draw).tolist()]
