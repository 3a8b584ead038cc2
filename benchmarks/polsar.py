"""Times PolSAR classification through HTTP: `python -m benchmarks.polsar DATA`."""

import os
import statistics
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np
from rasterio import Affine

from benchmarks.bodies import geotiff, npy, zipped
from benchmarks.servers import FEEDHORN, Server, running
from benchmarks.unet import export_unet
from feedhorn.radar.arrays import Floats
from feedhorn.radar.polarimetry import ELEMENTS, to_matrices

ROUTE = "/v1/polsar/classify?model=msr-unet-flevoland"
ROUNDS = 15
GRID = Affine.scale(10, -10)


def flevoland(data: Path) -> Floats:
    planes = [np.fromfile(data / f"polsar/flevoland/T3/T{name}.bin", "<f4") for name in ELEMENTS]
    return np.stack(planes).reshape(9, 750, 1024)


def folder_of(t3: Floats) -> dict[str, bytes]:
    config = f"Nrow\n{t3.shape[1]}\n---------\nNcol\n{t3.shape[2]}\n".encode()
    bands = {f"T3/T{name}.bin": plane.tobytes() for name, plane in zip(ELEMENTS, t3, strict=True)}
    return {"T3/config.txt": config, **bands}


def tenfold(t3: Floats) -> Floats:
    """Two by five copies, each rolled differently so that the zip cannot gain from the repeats."""
    return np.block([[np.roll(t3, 71 * (5 * row + column), axis=1) for column in range(5)] for row in range(2)])


def median_seconds(cases: Mapping[str, Callable[[], object]], rounds: int = ROUNDS) -> dict[str, float]:
    """The cases take turns, so that drift hits all alike. Two rounds first warm them up."""
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(2 + rounds):
        for name, case in cases.items():
            time.sleep(0.2)  # the last server's threads stop spinning, and it tidies up
            start = time.perf_counter()
            case()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds[2:]) for name, seconds in times.items()}


def feedhorn(folder: Path) -> AbstractContextManager[Server]:
    return running([FEEDHORN, "serve", "--device", "cpu", "--data-dir", str(folder), "--port"], folder / "feedhorn.log")


def compare_speed(small: bytes, large: bytes, folder: Path) -> None:
    weights, parameters = export_unet()
    (folder / "unet.onnx").write_bytes(weights)
    command = [sys.executable, "-m", "benchmarks.plain_endpoint", str(folder / "unet.onnx")]
    with feedhorn(folder) as ours, running(command, folder / "baseline.log") as baseline:
        cases = {
            "baseline": partial(baseline.request, "POST", "/classify", small),
            "small": partial(ours.request, "POST", ROUTE, small),
            "large": partial(ours.request, "POST", ROUTE, large),
        }
        plain, usual, tenfold = median_seconds(cases).values()
    print(f"Plain FastAPI with a {parameters / 1e6:.2f} M U-Net, Flevoland: {plain:.3f} s")
    print(f"Feedhorn, Flevoland: {usual:.3f} s, {plain / usual:.1f} times as fast")
    print(f"Feedhorn, 10 times the pixels: {tenfold:.3f} s, {tenfold / usual:.1f} times as long")


def compare_memory(small: bytes, large: bytes, folder: Path) -> None:
    peaks = []
    for body in (small, large):
        with feedhorn(folder) as server:
            time.sleep(3)  # until every worker is up
            idle = server.peak_anonymous_bytes(partial(time.sleep, 0.1))
            peaks.append(server.peak_anonymous_bytes(partial(server.request, "POST", ROUTE, body)))
    usual, tenfold = (peak / 2**20 for peak in peaks)
    print(f"Peak anonymous memory: idle {idle / 2**20:.0f} MiB, Flevoland {usual:.0f} MiB, ", end="")
    print(f"10 times the pixels {tenfold:.0f} MiB, {tenfold / usual:.2f} times as much")


def compare_formats(t3: Floats, folder: Path) -> None:
    inputs = {
        "npy, bands first": npy(t3),
        "npy, bands last": npy(np.ascontiguousarray(np.moveaxis(t3, 0, -1))),
        "npy, complex64 matrices": npy(to_matrices(t3).astype(np.complex64)),
        "zip, stored": zipped(folder_of(t3), zipfile.ZIP_STORED),
        "GeoTIFF, plain": geotiff(t3, transform=GRID),
        "GeoTIFF, tiled and deflated": geotiff(t3, transform=GRID, tiled=True, compress="deflate"),
        "npy, 64 x 64 pixels": npy(t3[:, :64, :64]),
    }
    with feedhorn(folder) as server:
        cases = {name: partial(server.request, "POST", ROUTE, body) for name, body in inputs.items()}
        for name in ("png", "npy", "json"):
            cases[f"npy to {name}"] = partial(server.request, "POST", f"{ROUTE}&format={name}", npy(t3))
        for name, seconds in median_seconds(cases, rounds=7).items():
            print(f"Feedhorn, {name}: {seconds:.3f} s")


def main(data: Path) -> None:
    t3 = flevoland(data)
    small, large = zipped(folder_of(t3)), zipped(folder_of(tenfold(t3)))
    print(f"{len(os.sched_getaffinity(0))} cores; zips of {len(small) / 1e6:.0f} and {len(large) / 1e6:.0f} MB")
    with tempfile.TemporaryDirectory() as folder:
        compare_speed(small, large, Path(folder))
        compare_memory(small, large, Path(folder))
        compare_formats(t3, Path(folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
