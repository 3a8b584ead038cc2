"""Times decompositions and the patch CNNs against their peers: `python -m benchmarks.polsar_methods DATA [PYTHON]`.

PYTHON is an interpreter that has polsartools, which needs GDAL's own bindings.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import nn

from benchmarks import inputs
from benchmarks.timing import Post, seconds
from feedhorn.core.arrays import Floats
from feedhorn.core.threads import default_cores
from feedhorn.radar.scenes.polarimetry import to_matrices
from feedhorn.radar.scenes.speckle import boxcar
from feedhorn.runtime.network import Network
from feedhorn_training.common.export import export_onnx, fused_float16
from feedhorn_training.polsar.networks.patch_cnn import PatchCnn, chen_tao, zhou
from harness.bodies import npy, zipped
from harness.servers import Server, feedhorn

H_A_ALPHA = "/v1/polsar/decompose?products=entropy,anisotropy,alpha&window=3"
REFINED_LEE = "/v1/polsar/decompose?products=t3&filter=refined-lee&window=7"
PEER = """
import os, sys, time, polsartools
for call, window in ((polsartools.h_a_alpha_fp, 3), (polsartools.filter_refined_lee, 7)):
    times = []
    for _ in range(3):
        start = time.perf_counter(); call(sys.argv[1], win=window, max_workers=os.cpu_count())
        times.append(time.perf_counter() - start)
    print("seconds", sorted(times)[1])
"""


def compare_decompositions(server: Server, t3: Floats, scene: Path, peer: str | None, folder: Path) -> None:
    matrices, body = to_matrices(boxcar(t3, 3)).astype(np.complex64), npy(t3)
    [eigh] = seconds(partial(np.linalg.eigh, matrices))
    print(f"NumPy's eigh alone: {eigh:.3f} s")
    theirs = [np.nan, np.nan]
    if peer:
        (copy := folder / "scene/T3").mkdir(parents=True)
        for path in (scene / "T3").iterdir():
            (copy / path.name).write_bytes(path.read_bytes())
        output = subprocess.run([peer, "-c", PEER, copy], check=True, capture_output=True, text=True).stdout
        theirs = [float(line.split()[1]) for line in output.splitlines() if line.startswith("seconds")]
        print(f"polsartools, folder to files: H/A/alpha {theirs[0]:.3f} s, refined Lee {theirs[1]:.3f} s")

    for form, content in {"npy": body, "zip": zipped(inputs.folder_of(t3))}.items():
        ours, lee = seconds(*(Post(server.port, route, content) for route in (H_A_ALPHA, REFINED_LEE)))
        print(
            f"H/A/alpha of {form}: {ours:.3f} s, {eigh / ours:.1f} times eigh, {theirs[0] / ours:.1f} times polsartools"
        )
        print(f"Refined Lee of {form}: {lee:.3f} s, {theirs[1] / lee:.1f} times polsartools")


class ByPatches(nn.Module):
    def __init__(self, network: PatchCnn) -> None:
        super().__init__()
        self.network = network

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        return self.network.of_patches(patches)


def compare_patches(name: str, network: PatchCnn, channels: int) -> None:
    """The networks alone on ONNX Runtime, for a tile of 128 x 128 on each core. Their weights are random."""
    tile, side = np.random.default_rng(0).random((1, channels, 128, 128), np.float32), network.side
    padded = np.pad(tile[0], [(0, 0), *[(side // 2, (side - 1) // 2)] * 2])
    windows = sliding_window_view(padded, (side, side), (1, 2)).transpose(1, 2, 0, 3, 4)
    dense = Network(export_onnx(fused_float16(network), tile, {}))
    patches = Network(
        export_onnx(fused_float16(ByPatches(network)), windows[0].copy(), {0: torch.export.Dim("patches")})
    )
    ways: dict[str, Callable[[object], object]] = {
        "dense": lambda _: dense(tile),
        "in batches of 128": lambda _: [patches(np.ascontiguousarray(row)) for row in windows],
        "one at a time": lambda _: [patches(np.ascontiguousarray(one[None])) for row in windows for one in row],
    }
    with ThreadPoolExecutor(cores := default_cores()) as pool:
        times = seconds(*(partial(lambda way: [*pool.map(way, range(cores))], way) for way in ways.values()))
    print(
        name, *(f"{way} {taken * 1e3:.0f} ms ({taken / times[0]:.1f})," for way, taken in zip(ways, times, strict=True))
    )


def main(data: Path, peer: str | None = None) -> None:
    scene, t3 = data / "polsar/flevoland", inputs.scene(data)
    with tempfile.TemporaryDirectory() as folder, feedhorn(Path(folder)) as server:
        compare_decompositions(server, t3, scene, peer, Path(folder))
    compare_patches("cnn6", zhou(6, 15), 6)
    compare_patches("sf-cnn", chen_tao(6, 15), 6)
    compare_patches("t3-cnn", chen_tao(9, 15), 9)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:3])
