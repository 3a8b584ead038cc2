"""`feedhorn check-device` runs each network as a GPU worker would, and compares it with the CPU."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import click
import numpy as np

from feedhorn.bundles.bundle import Bundle
from feedhorn.core.arrays import Floats
from feedhorn.core.tiles import Tiler, extent
from feedhorn.runtime.device_network import MAX_ROWS, MAX_VALUES, device_batcher
from feedhorn.runtime.engine import Engine, Model
from feedhorn.runtime.network import CPU, Network
from feedhorn.tasks.trial import run_sample

TOLERANCE = 0.01  # a score agrees with the CPU's if it differs by at most this share of the largest score
MIN_AGREEMENT = 0.99  # the share of scores that must agree
MAX_MEMORY_BYTES = 6 * 2**30  # the limit for all networks together
LARGE_SCENE = (4096, 4096)
LINE = "{:24} {:>14} {:>10} {:>9} {:>8} {:>10} {:>12} {:>8}"


def check_device(engine: Engine, device: str, names: Sequence[str], seconds: float) -> bool:
    """Print a line for each model, and return whether all agree with the CPU and fit. `engine` is on the CPU."""
    bundles = [*map(engine.catalog.get, names)] or [*engine.catalog.bundles.values()]
    click.echo(f"Device {device}" + ("" if device == CPU else f", of {', '.join(_ask_gpus('name,driver_version'))}"))
    click.echo(LINE.format("Model", "Row", "Difference", "First, ms", "One, ms", "Rows/s", "CPU core's", "MiB"))
    before = _used_bytes(device)
    batchers, failures = [], []
    for bundle in (bundle for bundle in bundles if bundle.manifest.sha256):
        reference = Network(bundle.weights())
        rows = _simulated_rows(engine, bundle, reference)
        batcher = device_batcher(bundle.weights(), device)
        batchers.append(batcher)  # a worker keeps every network loaded, so their memory adds up
        first, one = (_timed(partial(batcher, rows[:1]))[1] for _ in range(2))
        expected, cpu_seconds = _timed(partial(reference, rows))
        errors = np.abs(batcher(rows) - expected) / np.abs(expected).max()
        if np.mean(errors <= TOLERANCE) < MIN_AGREEMENT:
            failures.append(f"{bundle.name} disagrees with the CPU.")
        rates = _rows_per_second(batcher, rows, seconds), len(rows) / cpu_seconds
        used_mib = (_used_bytes(device) - before) / 2**20
        figures = (f"{value:,.0f}" for value in (1e3 * first, 1e3 * one, *rates, used_mib))
        click.echo(LINE.format(bundle.name, "x".join(map(str, rows.shape[1:])), f"{errors.max():.1e}", *figures))
    if _used_bytes(device) - before > MAX_MEMORY_BYTES:
        failures.append(f"The networks hold more than {MAX_MEMORY_BYTES // 2**30} GiB.")
    click.echo("\n".join(failures) or "Passed.")
    return not failures


def _simulated_rows(engine: Engine, bundle: Bundle, network: Network) -> Floats:
    """Make a batch from the network's input for the bundle's sample.

    A scene model's input is repeated to fill a GPU's tile. Any other is copied with increasing noise.
    """
    seen: list[Floats] = []

    def record(batch: Floats) -> Floats:
        seen.append(batch[0].copy())
        return network(batch)

    recording = replace(bundle)
    recording.loaded[CPU] = Model(recording, record)
    with engine.workspace() as workspace:
        run_sample(engine, recording, workspace)
    row = seen[0]
    if tiling := bundle.manifest.tiling:
        tiles = Tiler(fixed=True).plan(LARGE_SCENE, tiling.halo, tiling.alignment, tiling.pixels)
        height, width = extent(tiles[0].window)
        tile = row.take(range(height), 1, mode="wrap").take(range(width), 2, mode="wrap")
        return np.stack([tile] * max(MAX_VALUES // tile.size, 1))
    noise = np.random.default_rng(0).standard_normal((MAX_ROWS, *row.shape), np.float32)
    return np.stack([row + row.std() * index / MAX_ROWS * noise[index] for index in range(MAX_ROWS)])


def _timed(call: Callable[[], Floats]) -> tuple[Floats, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def _rows_per_second(network: Callable[[Floats], Floats], rows: Floats, seconds: float) -> float:
    """Measure the throughput with two callers, so that one's rows are queued while the other's run."""
    start = time.perf_counter()

    def call_until_the_end(_: int) -> int:
        count = len(network(rows))
        while time.perf_counter() < start + seconds:
            count += len(network(rows))
        return count

    with ThreadPoolExecutor(2) as callers:
        return sum(callers.map(call_until_the_end, range(2))) / (time.perf_counter() - start)


def _used_bytes(device: str) -> int:
    """Return the memory in use on all GPUs by all programs, or for the CPU this process's peak memory."""
    if device == CPU:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return sum(int(used) for used in _ask_gpus("memory.used") if used.isdigit()) * 2**20


def _ask_gpus(fields: str) -> list[str]:
    command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
    return [line.strip() for line in subprocess.check_output(command, text=True).splitlines()]
