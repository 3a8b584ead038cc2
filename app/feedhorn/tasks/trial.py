"""Runs a bundle on its sample, so that no request waits for loading and a broken bundle is not offered."""

import sys
from dataclasses import replace

from feedhorn.bundles.bundle import Bundle
from feedhorn.core.tiles import extent
from feedhorn.core.workspace import Workspace
from feedhorn.io.sources.files import local_files
from feedhorn.runtime.batching import DeviceLane
from feedhorn.runtime.engine import Engine
from feedhorn.tasks import task_of

LARGE_SCENE = (4096, 4096)


def run_sample(engine: Engine, bundle: Bundle, workspace: Workspace) -> None:
    task = task_of(bundle)
    options = task.predict.options.parse({**task.signature(bundle.manifest).defaults, "model": bundle.name})
    task.predict.run(local_files([bundle.sample]), options, engine.pinned(bundle), workspace)


def try_out(engine: Engine, bundle: Bundle) -> None:
    with engine.workspace() as workspace:
        unlimited = replace(workspace, max_pixels=sys.maxsize, min_free_bytes=0)  # the limits are for uploads
        run_sample(engine, bundle, unlimited)
    if bundle.manifest.sha256 and isinstance(lane := engine.load(bundle).network, DeviceLane):
        tiling = bundle.manifest.tiling
        tiles = engine.tiler.plan(LARGE_SCENE, tiling.halo, tiling.alignment, tiling.pixels) if tiling else []
        lane.warm_up(extent(tiles[0].window) if tiles else None)
