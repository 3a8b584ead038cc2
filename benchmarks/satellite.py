"""A Sentinel-1 scene's full size, read in place, and Orfeo ToolBox: `python -m benchmarks.satellite DATA`.

The scenes are one flood chip, mirrored over and over, as a tiled and deflated GeoTIFF of VV and VH in dB.
"""

import os
import sys
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import scipy
import tifffile

from benchmarks.baselines import orfeo
from benchmarks.large_scene import post
from benchmarks.timing import Post, as_form, print_header, print_row, seconds
from feedhorn.core.arrays import Floats
from harness.servers import FEEDHORN, Server, anonymous_bytes, running

CHIP = "sentinel1/floods/India_900498_{}Hand.tif"
SIDE = 512
SIZES = {"4 Mpx": (4, 4), "110 Mpx": (17, 25), "440 Mpx": (33, 51)}  # in chips
ROUTE = "/v1/polsar/classify?model=flood&channels=VV,VH&path="
UTM_GRID = [  # GeoTIFF's tags for pixels of 10 m in EPSG:32631
    (33550, "d", 3, (10, 10, 0), True),
    (33922, "d", 6, (0, 0, 0, 300_000, 5_800_000, 0), True),
    (34735, "H", 12, (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32631), True),
]


def write_scene(chip: Floats, chips: tuple[int, int], path: Path) -> Path:
    """Each of the four mirror images is compressed once."""
    pixels = np.moveaxis(chip, 0, 2)
    packed = [[zlib.compress(pixels[::down, ::across].tobytes()) for across in (1, -1)] for down in (1, -1)]
    tiles = (packed[row % 2][column % 2] for row, column in product(range(chips[0]), range(chips[1])))
    layout: dict[str, Any] = {
        "tile": (SIDE, SIDE),
        "compression": "zlib",
        "photometric": "minisblack",
        "planarconfig": "contig",
    }
    shape = chips[0] * SIDE, chips[1] * SIDE, 2
    tifffile.imwrite(path, tiles, shape=shape, dtype="f4", bigtiff=True, extratags=UTM_GRID, **layout)
    return path


def disk_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):
            total += 512 * path.stat().st_blocks
    return total


def watched(server: Server, home: Path, scene: Path, as_job: bool) -> list[str]:
    """The seconds until the result, and the peaks of anonymous memory and of the data folder's size."""
    memory = disk = 0
    with ThreadPoolExecutor(1) as pool:
        posting = pool.submit(post, server, f"{ROUTE}{scene}", None, as_job)
        while not posting.done():
            memory = max(memory, anonymous_bytes(server.process))
            with suppress(OSError):
                disk = max(disk, disk_bytes(home))
            time.sleep(0.2)
    return [f"{posting.result()[1]:.1f} s", f"{memory / 1e9:.2f} GB", f"{disk / 1e9:.2f} GB"]


def trained_orfeo(scene: Path, truth: Floats, folder: Path) -> orfeo.Orfeo:
    """It gets the 7 x 7 means of the channels, in dB."""
    with rasterio.open(scene) as source:
        means = 10 * np.log10(scipy.ndimage.uniform_filter(10 ** (source.read() / 10), (1, 7, 7)))
    peer = orfeo.Orfeo(means, (truth + 1).astype(np.uint8), folder)
    peer.train()
    return peer


def main(data: Path) -> None:
    with rasterio.open(data / CHIP.format("S1")) as scene, rasterio.open(data / CHIP.format("Label")) as labels:
        chip, truth = scene.read(), labels.read(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scenes = {size: write_scene(chip, chips, folder / f"{size[:-4]}.tif") for size, chips in SIZES.items()}
        command = [FEEDHORN, "serve", "--device=cpu", f"--data-dir={folder}/home", "--port"]
        with running(command, folder / "log", os.environ | {"FEEDHORN_INPUT_DIRS": name}) as server:
            parts = {
                part: (data / CHIP.format(kind)).read_bytes() for part, kind in (("file", "S1"), ("labels", "Label"))
            }
            Post(server.port, "/v1/polsar/fit?name=flood", *as_form(**parts))()
            post(server, f"{ROUTE}{scenes['4 Mpx']}", None, as_job=True)  # starts the process for steps
            print_header("Scene", "Sent as", "Time", "Anonymous memory", "Scratch space")
            for size, as_job in (("110 Mpx", False), ("440 Mpx", False), ("440 Mpx", True)):
                print_row(
                    size, "a job" if as_job else "a request", *watched(server, folder / "home", scenes[size], as_job)
                )
            part = Post(server.port, f"{ROUTE}{scenes['440 Mpx']}&bbox=400000,5700000,410000,5710000", b"")
            print(f"\nA bbox of 1 Mpx from 440 Mpx: {seconds(part)[0]:.2f} s")
            if orfeo.is_installed():
                peer = trained_orfeo(scenes["4 Mpx"], truth, folder).classify
                ours, theirs = seconds(Post(server.port, f"{ROUTE}{scenes['4 Mpx']}", b""), peer)
                print(f"4 Mpx: {ours:.2f} s, and {theirs:.2f} s in Orfeo ToolBox: {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
