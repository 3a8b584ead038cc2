"""`python -m benchmarks.isar`: the time of a request, against the full-width generator behind plain FastAPI."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.bodies import npy
from benchmarks.full_generator import FullGenerator
from benchmarks.load import milliseconds
from benchmarks.servers import FEEDHORN, Server, running
from feedhorn.formats.encoding import png_bytes
from feedhorn.formats.masks import grey
from feedhorn_training.export import export_onnx
from feedhorn_training.simulators.echoes import noise
from feedhorn_training.simulators.isar import Scene, simulate
from feedhorn_training.simulators.satellites import station

SEGMENT, IMAGE = "/v1/isar/segment", "/v1/isar/image"


def picture(scene: Scene, side: int) -> bytes:
    return png_bytes(Image.fromarray(grey(np.abs(scene.image))).resize((side, side)))


def compare(ours: Server, plain: Server, scene: Scene) -> None:
    for side in (128, 256, 512, 2048):
        body = picture(scene, side)
        own, theirs = milliseconds([(ours, SEGMENT, body), (plain, "/segment", body)])
        print(f"PNG of {side} x {side}: Feedhorn {own:.2f} ms, plain {theirs:.1f} ms, {theirs / own:.1f} times as fast")


def time_own_cases(ours: Server, scene: Scene) -> None:
    echo, tenfold = (
        npy(scene.echo),
        npy(noise((640, 640), np.random.default_rng(0)) + np.resize(scene.echo, (640, 640))),
    )
    cases = {
        "segment, float32 npy": (SEGMENT, npy(np.abs(scene.image))),
        "segment, complex npy": (SEGMENT, npy(scene.image)),
        "segment to JSON": (f"{SEGMENT}?format=json", picture(scene, 256)),
        "segment to an overlay": (f"{SEGMENT}?format=overlay", picture(scene, 256)),
        f"segment, an echo of {scene.echo.shape}": (SEGMENT, echo),
        "image of it": (IMAGE, echo),
        "image, with pulse_axis": (f"{IMAGE}?pulse_axis=0", echo),
        "image, focus=false": (f"{IMAGE}?focus=false", echo),
        "image, back-projection": (
            f"{IMAGE}?focus=false&method=back-projection&carrier=1e10&bandwidth=1e9&turn=6",
            echo,
        ),
        "image of 640 x 640": (IMAGE, tenfold),
    }
    for name, time in zip(cases, milliseconds([(ours, *case) for case in cases.values()]), strict=True):
        print(f"{name}: {time:.1f} ms")


def main() -> None:
    rng = np.random.default_rng(0)
    scene = simulate(station(rng), "rough", rng)
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "generator.onnx")  # random, since only its time counts
        weights.write_bytes(export_onnx(FullGenerator(), np.zeros((1, 3, 256, 256), np.float32), {}))
        with (
            running([FEEDHORN, "serve", "--data-dir", folder, "--port"], Path(folder, "ours.log")) as ours,
            running([sys.executable, "-m", "benchmarks.plain_isar", str(weights)], Path(folder, "plain.log")) as plain,
        ):
            compare(ours, plain, scene)
            time_own_cases(ours, scene)


if __name__ == "__main__":
    main()
