"""A Sentinel-1 scene's full size, in place and stored, and Orfeo ToolBox: `python -m benchmarks.satellite DATA`.

The scenes are one flood chip, mirrored over and over, as a tiled and deflated GeoTIFF of VV and VH in dB. Flevoland is
stored too, mirrored likewise, since its nine planes and 15 classes take longer to fit and to map.
"""

import os
import statistics
import sys
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import rasterio
import scipy
import tifffile
from PIL import Image

from benchmarks import inputs
from benchmarks.baselines import orfeo
from benchmarks.large_scene import post, write_mosaic
from benchmarks.page_requests import OpenScene
from benchmarks.timing import Post, as_form, print_header, print_row, seconds
from feedhorn.core.arrays import Array, Floats
from harness.servers import FEEDHORN, Server, anonymous_bytes, running

CHIP = "sentinel1/floods/India_900498_{}Hand.tif"
SIDE = 512
SIZES = {"4 Mpx": (4, 4), "110 Mpx": (17, 25), "440 Mpx": (33, 51)}  # in chips
ROUTE = "/v1/polsar/classify?model=flood&channels=VV,VH&path="
QUAD_POL_SIDES = (1414, 5000)  # the first is the largest that is mapped whole
DABS, ROUNDS = 5, 3  # of the brush for each class at first, and of refits at each level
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


def time_stored(server: Server, title: str, scene: Path, labels: Array, **options: str) -> None:
    """Print a row for a stored scene: the median and the worst over all levels, with a refit after each change."""
    with httpx.Client(base_url=server.url, trust_env=False, timeout=None) as http:
        start = time.perf_counter()
        description = http.post("/v1/scenes", params={"path": str(scene), **options}).raise_for_status().json()
        storing = f"{time.perf_counter() - start:.1f} s, {description['bytes'] / 1e9:.2f} GB"
        opened, times = OpenScene(http, description, labels), []
        opened.paint(DABS)
        for _ in range(ROUNDS):
            opened.refit(0)  # until each worker has started its helper process
            opened.paint(1)
        for level in [*range(description["levels"])] * ROUNDS:
            opened.paint(1)
            times.append((opened.look(level), *opened.refit(level)))
        figures = (f"{statistics.median(own):.2f} s, {max(own):.2f} s" for own in zip(*times, strict=True))
        print_row(title, storing, *figures)
        http.delete(f"/v1/scenes/{description['id']}")


def time_stored_scenes(server: Server, data: Path, scene: Path, truth: Array) -> None:
    print_header("Stored scene", "Storing", "Pan or zoom (median, worst)", "Fit", "Fit and map")
    time_stored(server, "440 Mpx, dual-pol, 2 classes", scene, truth + 1, channels="VV,VH")
    labels = np.array(Image.open(data / "polsar/flevoland/labels.png"))
    for side in QUAD_POL_SIDES:
        mosaic = write_mosaic(inputs.scene(data), side, scene.with_name("mosaic.npy"))
        time_stored(server, f"{side**2 / 1e6:.0f} Mpx, quad-pol, 15 classes", mosaic, labels)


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
            time_stored_scenes(server, data, scenes["440 Mpx"], truth)
            if orfeo.is_installed():
                peer = trained_orfeo(scenes["4 Mpx"], truth, folder).classify
                ours, theirs = seconds(Post(server.port, f"{ROUTE}{scenes['4 Mpx']}", b""), peer)
                print(f"\n4 Mpx: {ours:.2f} s, and {theirs:.2f} s in Orfeo ToolBox: {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
