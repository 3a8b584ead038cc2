"""Turns the `device` setting into devices that work."""

import logging
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import cycle, islice
from multiprocessing import get_context

import numpy as np

from feedhorn.errors import DeviceUnavailable
from feedhorn.runtime.network import CPU, Network, cuda_is_installed

REQUIREMENTS = "cuDNN 9, an NVIDIA driver of version 580 or later, and compute capability 7.5 or more"

logger = logging.getLogger(__name__)


def select_devices(request: str) -> list[str]:
    """Return `cpu`, or `cuda:N` for each GPU asked for. Only `auto` falls back on the CPU, and it logs why."""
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
    """Assign the devices to `count` processes, round-robin."""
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
    """Run a convolution, since a session opens even without cuDNN, or on a GPU that it has no kernels for."""
    from feedhorn.runtime.graphs import one_convolution  # onnx is slow to import

    try:
        Network(one_convolution(), device)(np.ones((1, 1, 3, 3), np.float32))
    except DeviceUnavailable:
        raise
    except Exception as error:
        raise DeviceUnavailable(f"{device} cannot run a convolution: {error} It needs {REQUIREMENTS}.") from None
