"""Turns the `device` setting into devices that work."""

import logging
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import cycle, islice
from multiprocessing import get_context

from feedhorn.bundles.catalog import Catalog
from feedhorn.errors import DeviceUnavailable
from feedhorn.runtime.network import CPU, Network, cuda_is_installed

logger = logging.getLogger(__name__)


def select_devices(request: str) -> list[str]:
    """`cpu`, or `cuda:N` for each GPU asked for. Only `auto` falls back on the CPU, and it logs why."""
    if request == CPU:
        return [CPU]
    devices = [f"cuda:{index}" for index in (request.partition(":")[2] or "0").split(",")]
    try:
        _require(devices)
    except DeviceUnavailable as error:
        if request != "auto":
            raise
        logger.info("Device auto chose the CPU. %s", error)
        return [CPU]
    return devices


def assign_devices(devices: list[str], count: int) -> list[str]:
    """A device for each of `count` processes, assigned round-robin."""
    return list(islice(cycle(devices), count))


def _require(devices: list[str]) -> None:
    if not cuda_is_installed():
        raise DeviceUnavailable("CUDA needs onnxruntime-gpu in place of onnxruntime; this build has no CUDA provider.")
    # Probe in a temporary process, so that a supervisor holds no GPU memory and outlives a driver's crash.
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        try:
            list(process.map(_probe, devices))
        except BrokenProcessPool as error:
            raise DeviceUnavailable("The process that tried CUDA crashed. Check the NVIDIA driver.") from error


def _probe(device: str) -> None:
    Network(next(iter(Catalog().bundles.values())).weights(), device)
