"""Compiles the Numba kernels of the bundled models and of `fit` in the background, once after an install.

The service answers meanwhile, and a request that comes first compiles what it needs by itself.
"""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

from feedhorn.core.processes import exit_with_parent
from feedhorn.settings import Settings

NICENESS = 19


@contextmanager
def precompiling(scratch: Path) -> Iterator[None]:
    """Compile in a process of low priority, which ends with this context at the latest."""
    process = get_context("spawn").Process(target=_precompile, args=(scratch, os.getpid()))
    process.start()
    reaper = threading.Thread(target=process.join)
    reaper.start()
    try:
        yield
    finally:
        process.kill()
        reaper.join()


def _precompile(scratch: Path, parent: int) -> None:
    exit_with_parent(parent)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.nice(NICENESS)
    from feedhorn.radar.kernels import is_first_run  # imported here, so that the supervisor stays small

    if is_first_run():
        _run_models_and_fit(scratch)


def _run_models_and_fit(scratch: Path) -> None:
    import numpy as np

    from feedhorn.radar.scenes.perceptron import Perceptron
    from feedhorn.radar.scenes.polarimetry import Polarimetry
    from feedhorn.runtime.engine import open_engine
    from feedhorn.tasks.trial import try_out

    with open_engine(Settings(device="cpu", models=None, data_dir=scratch)) as engine:
        for bundle in engine.catalog.installed.values():
            try_out(engine, bundle)
    Perceptron.fit(np.eye(2, dtype=np.float32), np.arange(2), Polarimetry("intensities", ("VV",)))
