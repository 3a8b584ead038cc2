"""Runs a bundle on its sample, to load and compile what it needs, and to find out whether it is broken."""

import sys
from dataclasses import replace

from feedhorn.bundles.bundle import Bundle
from feedhorn.core.workspace import Workspace
from feedhorn.io.sources.files import local_files
from feedhorn.runtime.engine import Engine
from feedhorn.runtime.network import CPU
from feedhorn.tasks import task_of


def run_sample(engine: Engine, bundle: Bundle, workspace: Workspace) -> None:
    task = task_of(bundle)
    options = task.predict.options.parse({**task.signature(bundle.manifest).defaults, "model": bundle.name})
    task.predict.run(local_files([bundle.sample]), options, engine.pinned(bundle), workspace)


def try_out(engine: Engine, bundle: Bundle) -> None:
    """Run a bundle on its sample. This uses the CPU, so that a GPU holds only the models that requests use."""
    tried = bundle
    if engine.device != CPU:
        engine, tried = engine.on_cpu(), replace(bundle)  # the copy's CPU network is freed afterwards
    with engine.workspace() as workspace:
        unlimited = replace(workspace, max_pixels=sys.maxsize, min_free_bytes=0)  # the limits are for uploads
        run_sample(engine, tried, unlimited)
    bundle.is_warm.set()
